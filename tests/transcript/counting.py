"""People who count aloud in notes, one note for each number, and stand-in models that understand them."""

import numpy as np

from afterword.domain.speech import SPEECH_RATE
from afterword.domain.transcript import Word
from afterword.speech.segmenter import FRAME_SAMPLES, FRAME_STEP_SAMPLES, SPEAKER_SETS, WINDOW_FRAMES

WORD_MS = 300
EVERY_MS = 370
_PER_MS = SPEECH_RATE // 1000


def count(seconds, *stretches, level=0.2):
    """Each stretch is (start in ms, numbers below 300), spoken without a pause that a detector would see."""
    sound = np.zeros(seconds * SPEECH_RATE, np.float32)
    time = np.arange(WORD_MS * _PER_MS) / SPEECH_RATE
    for start_ms, numbers in stretches:
        for place, number in enumerate(numbers):
            first = (start_ms + place * EVERY_MS) * _PER_MS
            sound[first : first + len(time)] = level * np.cos(2 * np.pi * (400 + 12 * number) * time)
    return sound


def _loud(samples, step, floor=0):
    peaks = np.abs(samples[: len(samples) // step * step]).reshape(-1, step).max(1)
    return peaks > max(peaks.max() / 4, floor)


class CountingModels:
    """`spell(numbers, language)` gives the texts of one pass, with None for a word that is skipped."""

    def __init__(self, spell=lambda numbers, language: map(str, numbers)):
        self.spell = spell
        self.heard_ms = 0
        self.windows = 0
        self.noise_floor = 0

    def recognizer(self):
        return self

    def segmenter(self):
        return self

    def words(self, samples, language=None, confidence=0, wake=True):
        """A note that is cut short is misheard."""
        assert len(samples) <= 20 * SPEECH_RATE
        self.heard_ms += len(samples) // _PER_MS
        edges_ms = 10 * np.flatnonzero(np.diff(_loud(samples, 10 * _PER_MS), prepend=False, append=False))
        notes = edges_ms.reshape(-1, 2).tolist()
        peaks_hz = [
            np.abs(np.fft.rfft(samples[a * _PER_MS : b * _PER_MS], SPEECH_RATE)).argmax() for a, b in notes
        ]
        texts = self.spell([round((hz - 400) / 12) for hz in peaks_hz], language)
        return [
            Word(text if end - start >= WORD_MS - 20 else "fragment", start, end)
            for text, (start, end) in zip(texts, notes, strict=True)
            if text
        ]

    def probabilities(self, windows):
        return map(self._probabilities, windows)

    def _probabilities(self, window):
        self.windows += 1
        loud = _loud(window[FRAME_SAMPLES // 2 :], FRAME_STEP_SAMPLES, self.noise_floor)[:WINDOW_FRAMES]
        talking = np.convolve(loud, np.ones(7), "same") > 0
        return np.eye(len(SPEAKER_SETS), dtype=np.float32)[talking.astype(int)]
