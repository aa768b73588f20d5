"""Listens to overlapping 10 s windows, each on its own: who of up to three voices talks, and how they sound.

A window's voices are *local*: the segmenter does not know that voice 0 of one window is voice 2 of the next.
A *snippet* is some of one local voice's speech with the pauses and the overlap cut out.
"""

import io
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from afterword.domain.speech import SPEECH_RATE, Floats, Segmenter, VoiceEncoder
from afterword.planning.voice_windows import STEP_MS
from afterword.speech.segmenter import (
    FRAME_SAMPLES,
    FRAME_STEP_SAMPLES,
    SPEAKER_SETS,
    WINDOW_FRAMES,
    window_at,
)

FIRST_FRAME_SAMPLE = (FRAME_SAMPLES - FRAME_STEP_SAMPLES) // 2
"""The segmenter's frames overlap. Each speaks for the step in its middle."""
LOCAL_VOICES = 3
STEP_SAMPLES = STEP_MS * SPEECH_RATE // 1000

SNIPPET = np.dtype([("window", "i4"), ("voice", "i1"), ("first", "i2"), ("end", "i2"), ("talk_s", "f4")])
"""`first` and `end` bound the frames that it speaks for. `talk_s` is 0 if it was heard only in overlap."""

_TALKING = np.array(
    [[voice in voices for voice in range(LOCAL_VOICES)] for voices in SPEAKER_SETS], np.float32
)
_SILENT_PEAK = 1e-4
_MOST_SNIPPETS = 6
_AUDIBLE_FRAMES = 6  # 0.1 s
_EMBEDDABLE_FRAMES = 18  # 0.3 s
_SPLIT_FRAMES = 47  # 0.8 s
_PAUSE_FRAMES = 3


@dataclass(frozen=True, slots=True)
class Windows:
    """What was heard in consecutive windows."""

    activity: NDArray[np.uint8]
    """[window, frame, local voice]: the probability that it talks, times 255."""
    snippets: NDArray[np.void]
    """Of type `SNIPPET`, in window order."""
    embeddings: NDArray[np.float16]
    """One row for each snippet."""

    def to_bytes(self) -> bytes:
        packed = io.BytesIO()
        np.savez(packed, activity=self.activity, snippets=self.snippets, embeddings=self.embeddings)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Windows":
        with np.load(io.BytesIO(packed)) as arrays:
            return cls(**arrays)

    @classmethod
    def joined(cls, parts: Iterable[tuple[int, "Windows"]], count: int) -> "Windows":
        """Lay each part at the number of its first window. The rest of the `count` windows are silent."""
        activity = np.zeros((count, WINDOW_FRAMES, LOCAL_VOICES), np.uint8)
        snippets, embeddings = [np.zeros(0, SNIPPET)], []
        for first, part in parts:
            activity[first : first + len(part.activity)] = part.activity
            if len(part.snippets):
                snippets.append(part.snippets.copy())
                snippets[-1]["window"] += first
                embeddings.append(part.embeddings)
        stacked = np.concatenate(embeddings) if embeddings else np.zeros(0, np.float16)
        return cls(activity, np.concatenate(snippets), stacked)


@dataclass(frozen=True, slots=True)
class _Cut:
    voice: int
    frames: NDArray[np.intp]
    alone: bool
    first: int = 0
    end: int = WINDOW_FRAMES


def listen(samples: Floats, count: int, segmenter: Segmenter, encoder: VoiceEncoder) -> Windows:
    """The first `count` windows of `samples`, which silence extends where they fall short."""
    activity = np.zeros((count, WINDOW_FRAMES, LOCAL_VOICES), np.uint8)
    snippets, embeddings = [], []
    every = (window_at(samples, number * STEP_SAMPLES) for number in range(count))
    audible = {number: window for number, window in enumerate(every) if np.abs(window).max() >= _SILENT_PEAK}
    heard = segmenter.probabilities(list(audible.values()))
    for (number, window), probabilities in zip(audible.items(), heard, strict=True):
        activity[number] = np.rint((probabilities @ _TALKING).clip(0, 1) * 255)
        sound = window[FIRST_FRAME_SAMPLE:][: WINDOW_FRAMES * FRAME_STEP_SAMPLES].reshape(WINDOW_FRAMES, -1)
        for cut in _split_at_pauses(_local_voices(probabilities.argmax(axis=1))):
            repeated = np.resize(cut.frames, max(len(cut.frames), _EMBEDDABLE_FRAMES))
            embeddings.append(encoder.embed(sound[repeated].ravel()))
            talk_s = len(cut.frames) * FRAME_STEP_SAMPLES / SPEECH_RATE if cut.alone else 0
            snippets.append((number, cut.voice, cut.first, cut.end, talk_s))
    return Windows(activity, np.array(snippets, SNIPPET), np.array(embeddings, np.float16))


def _local_voices(classes: NDArray[np.intp]) -> list[_Cut]:
    cuts = []
    for voice in range(LOCAL_VOICES):
        alone = np.flatnonzero(classes == voice + 1)
        heard = np.flatnonzero(_TALKING[classes, voice])
        if len(alone) >= _EMBEDDABLE_FRAMES:
            cuts.append(_Cut(voice, alone, alone=True))
        elif len(heard) >= _AUDIBLE_FRAMES:
            cuts.append(_Cut(voice, heard, alone=False))
    return cuts


def _split_at_pauses(cuts: list[_Cut]) -> list[_Cut]:
    """The segmenter sometimes takes two people for one, so each side of a long pause is embedded apart."""
    while cuts and len(cuts) < _MOST_SNIPPETS:
        pause, at, which = max((*_longest_pause(cut.frames), which) for which, cut in enumerate(cuts))
        if pause < _PAUSE_FRAMES:
            break
        cut = cuts.pop(which)
        middle = int(cut.frames[at - 1] + cut.frames[at]) // 2
        cuts.append(_Cut(cut.voice, cut.frames[:at], cut.alone, cut.first, middle))
        cuts.append(_Cut(cut.voice, cut.frames[at:], cut.alone, middle, cut.end))
    return cuts


def _longest_pause(frames: NDArray[np.intp]) -> tuple[int, int]:
    """Its length, and how many of the frames come before it. Both sides stay long enough to embed well."""
    if len(frames) < 2 * _SPLIT_FRAMES:
        return 0, 0
    pauses = np.diff(frames)[_SPLIT_FRAMES - 1 : len(frames) - _SPLIT_FRAMES] - 1
    return int(pauses.max()), int(pauses.argmax()) + _SPLIT_FRAMES
