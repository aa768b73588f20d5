"""Turns the segmenter's windows into stretches of speech."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from afterword.domain.clock import Span
from afterword.domain.speech import SPEECH_RATE, Floats, Segmenter
from afterword.speech.segmenter import (
    FRAME_SAMPLES,
    FRAME_STEP_SAMPLES,
    WINDOW_FRAMES,
    WINDOW_SAMPLES,
    window_at,
)

STEP_MS = 20
STEP_SAMPLES = STEP_MS * SPEECH_RATE // 1000

_WINDOW_STEPS = WINDOW_SAMPLES // STEP_SAMPLES
_FRAME_OF_STEP = (
    np.rint(((np.arange(_WINDOW_STEPS) + 0.5) * STEP_SAMPLES - FRAME_SAMPLES / 2) / FRAME_STEP_SAMPLES)
    .clip(0, WINDOW_FRAMES - 1)
    .astype(int)
)
# The segmenter is least sure near a window's ends, where its neighbour knows better.
_TRUST = np.minimum(np.arange(1, _WINDOW_STEPS + 1), np.arange(_WINDOW_STEPS, 0, -1))
_SPEECH_PROBABILITY = 0.5


def find_speech(samples: Floats, windows_ms: Iterable[int], segmenter: Segmenter) -> NDArray[np.bool_]:
    """For each `STEP_MS` of `samples`, whether somebody talks. Only the given windows are heard."""
    steps = len(samples) // STEP_SAMPLES
    votes, weights = np.zeros((2, steps + _WINDOW_STEPS))
    firsts = [ms // STEP_MS for ms in windows_ms]
    windows = [window_at(samples, first * STEP_SAMPLES) for first in firsts]
    for first, probabilities in zip(firsts, segmenter.probabilities(windows), strict=True):
        votes[first : first + _WINDOW_STEPS] += _TRUST * (1 - probabilities[_FRAME_OF_STEP, 0])
        weights[first : first + _WINDOW_STEPS] += _TRUST
    return votes[:steps] > _SPEECH_PROBABILITY * weights[:steps]


def spans_of(talking: NDArray[np.bool_], start_ms: int, within: Span) -> tuple[Span, ...]:
    """The steps from `start_ms` that are true, as stretches of the meeting clock."""
    edges_ms = start_ms + STEP_MS * np.flatnonzero(np.diff(talking, prepend=False, append=False))
    pairs = edges_ms.clip(within.start_ms, within.end_ms).reshape(-1, 2).tolist()
    return tuple(Span(start, end) for start, end in pairs if start < end)
