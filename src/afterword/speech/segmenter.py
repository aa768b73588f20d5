"""pyannote's segmentation model: who of up to three local speakers talks in each frame of a window."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from afterword.domain.speech import SPEECH_RATE, Floats
from afterword.speech.features import at_usual_level
from afterword.speech.sessions import open_session

WINDOW_SAMPLES = 10 * SPEECH_RATE
WINDOW_FRAMES = 589
FRAME_STEP_SAMPLES = 270
FRAME_SAMPLES = 991
"""Frame `i` covers this many samples from `i * FRAME_STEP_SAMPLES`."""
SPEAKER_SETS = ((), (0,), (1,), (2,), (0, 1), (0, 2), (1, 2))
"""The local speakers that each column of the probabilities stands for."""

_BATCH = 4  # a quarter faster than one, and more gain nothing


class PyannoteSegmenter:
    def __init__(self, path: Path) -> None:
        self._session = open_session(path)

    def probabilities(self, windows: Sequence[Floats]) -> Iterator[Floats]:
        for first in range(0, len(windows), _BATCH):
            batch = np.stack([at_usual_level(window) for window in windows[first : first + _BATCH]])
            (logarithms,) = self._session(batch[:, None])
            yield from np.exp(logarithms)


def window_at(samples: Floats, first: int) -> Floats:
    """Silence extends it where `samples` falls short."""
    window = samples[first : first + WINDOW_SAMPLES]
    return window if len(window) == WINDOW_SAMPLES else np.pad(window, (0, WINDOW_SAMPLES - len(window)))
