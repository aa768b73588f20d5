"""People who hum one note each, and stand-in models that hear notes."""

import wave

import numpy as np

from afterword.domain.speech import SPEECH_RATE
from afterword.domain.transcript import Word
from afterword.speech.segmenter import FRAME_STEP_SAMPLES, SPEAKER_SETS, WINDOW_FRAMES
from afterword.speech.windows import FIRST_FRAME_SAMPLE

NOTES_HZ = {"anna": 400, "boris": 1000, "vera": 1600, "gleb": 2200}


def hum(turns, seconds):
    """`turns` are (name, start in seconds, end in seconds)."""
    time = np.arange(seconds * SPEECH_RATE) / SPEECH_RATE
    sound = np.zeros(len(time), np.float32)
    for name, start, end in turns:
        span = slice(int(start * SPEECH_RATE), int(end * SPEECH_RATE))
        loudness = 0.25 + 0.08 * np.sin(2 * np.pi * 2.5 * time[span])  # A steady note would pass for hum.
        sound[span] += loudness * np.sin(2 * np.pi * NOTES_HZ[name] * time[span])
    return sound


def write_wav(path, sound):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SPEECH_RATE, 0, "NONE", ""))
        file.writeframes((sound * 32767).astype("<i2").tobytes())
    return path


def _loudness(sound, frame):
    """[frame, person]"""
    waves = np.exp(2j * np.pi * np.outer(np.arange(frame), list(NOTES_HZ.values())) / SPEECH_RATE)
    return np.abs(sound[: len(sound) // frame * frame].reshape(-1, frame) @ waves) / frame


class ToneModels:
    def __init__(self, voice_model="cam++"):
        self.voice_model = voice_model
        self.encoders_used = set()

    def recognizer(self):
        return self

    def segmenter(self):
        return self

    def best_voice_model(self):
        return self.voice_model

    def voice_encoder(self, name):
        self.encoders_used.add(name)
        return self

    def words(self, samples, language=None, confidence=0, wake=True):
        """The loudest person says their name every 400 ms."""
        return [
            Word(list(NOTES_HZ)[heard.argmax()], number * 400, number * 400 + 400)
            for number, heard in enumerate(_loudness(samples, 6400))
            if heard.max() > 0.06
        ]

    def probabilities(self, windows):
        return map(self._probabilities, windows)

    def _probabilities(self, window):
        talking = _loudness(window[FIRST_FRAME_SAMPLE:], FRAME_STEP_SAMPLES)[:WINDOW_FRAMES] > 0.05
        local = talking[:, np.argsort(-talking.sum(axis=0))[:3]]
        classes = [SPEAKER_SETS.index(tuple(np.flatnonzero(frame)[:2])) for frame in local]
        return np.eye(len(SPEAKER_SETS), dtype=np.float32)[classes]

    def embed(self, samples):
        heard = _loudness(samples, FRAME_STEP_SAMPLES).mean(axis=0)
        return (heard / np.linalg.norm(heard)).astype(np.float32)
