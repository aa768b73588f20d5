"""Recognisers other than the built-in one, as stages see them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from afterword.domain.speech import Floats
from afterword.domain.transcript import Word

ANSWER_TIMEOUT_S = 300


class RecogniserName(StrEnum):
    BUILTIN = "builtin"
    WHISPER = "whisper"
    OPENAI = "openai"
    SPEECHKIT = "speechkit"


@dataclass(frozen=True, slots=True)
class Recogniser:
    """Stored with the meeting, so it holds no URL or key."""

    name: RecogniserName
    model: str


@dataclass(frozen=True, slots=True)
class Dictation:
    """A recogniser's answer. Times count from the first sample."""

    text: str
    """With punctuation."""
    words: tuple[Word, ...]
    """Often bare, and spelt otherwise than in `text`. Empty from a service that gives no times."""
    language: str | None


class Transcriber(Protocol):
    gives_word_times: bool
    """As far as is known: a server shows that it does not by its first answer."""

    def transcribe(self, samples: Floats, language: str | None) -> list[Dictation]: ...


class PollingTranscriber(Protocol):
    def submit(self, samples: Floats, language: str | None) -> str:
        """The id of the service's task."""

    def result(self, ticket: str) -> list[Dictation] | None:
        """None while the service is at work."""


class Recognisers(Protocol):
    """Both raise `Hopeless` on a worker that is not set up for the recogniser."""

    def transcriber(self, recogniser: Recogniser) -> Transcriber: ...

    def polling(self, recogniser: Recogniser) -> PollingTranscriber: ...
