"""The speech models, as stages see them. Sound is mono float32 at `SPEECH_RATE`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias

from afterword.domain.transcript import Word

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float32]"

SPEECH_RATE = 16_000
SAMPLES_PER_MS = SPEECH_RATE // 1000


class Progress(Protocol):
    def __call__(self, label: str, done: int, total: int) -> None:
        """Tell the user about a long one-time job, such as a download. Each call restarts the time limit."""


class Recognizer(Protocol):
    def words(
        self, samples: Floats, language: str | None = None, confidence: float = 0, wake: bool = True
    ) -> list[Word]:
        """Recognise at most 20 s of speech. Times count from its first sample.

        With a `language` from `domain.languages`, the words are written in its alphabet. If they are less
        probable on average than `confidence`, there are none. With `wake`, a model that has heard
        nothing is made to listen again.
        """


class Segmenter(Protocol):
    def probabilities(self, windows: Sequence[Floats]) -> Iterable[Floats]:
        """For each 10 s window, by frame, the probability of each set of local speakers."""


class VoiceEncoder(Protocol):
    def embed(self, samples: Floats) -> Floats:
        """A unit vector that is close for stretches of the same voice."""


class SpeechModels(Protocol):
    """Each model is fetched and loaded on first use, and then stays loaded."""

    def recognizer(self) -> Recognizer: ...

    def segmenter(self) -> Segmenter: ...

    def best_voice_model(self) -> str:
        """The name of the best voice model that can be had here."""

    def voice_encoder(self, name: str) -> VoiceEncoder: ...
