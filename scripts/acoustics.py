"""Reads a corpus folder's read speech, and makes it sound as if it came from other rooms and microphones."""

import json
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from afterword.domain.speech import SPEECH_RATE, Floats


@dataclass(frozen=True)
class ReadClip:
    speaker: str
    path: Path
    text: str = ""

    def samples(self) -> Floats:
        """Without the silence before and after."""
        sound = decode(self.path)
        frames = sound[: len(sound) // 160 * 160].reshape(-1, 160)
        power = np.convolve((frames**2).mean(axis=1), np.ones(5), "same")
        loud = np.flatnonzero(power > np.quantile(power, 0.95) / 300)
        return frames[loud[0] : loud[-1] + 1].ravel()


def read_clips(corpus: Path) -> list[ReadClip]:
    folder = corpus / "speech"
    entries = map(json.loads, (folder / "clips.jsonl").read_text(encoding="utf-8").splitlines())
    return [ReadClip(entry["speaker"], folder / entry["path"], entry.get("text", "")) for entry in entries]


def decode(path: Path) -> Floats:
    with av.open(path) as container:
        return _mono(list(container.decode(audio=0)))


def rms(sound: Floats) -> float:
    return float(np.sqrt(np.mean(sound**2)))


def at_speed(sound: Floats, speed: float) -> Floats:
    """As on tape: the pitch and the formants move too, which makes another person of it."""
    size = 1600 * (len(sound) // 1600 + 1)
    return np.fft.irfft(np.fft.rfft(sound, size), round(size / speed))[: int(len(sound) / speed)]


@dataclass(frozen=True)
class Channel:
    """The way from a mouth to the recording: a room's echoes and a microphone's colour."""

    echoes: Floats
    gains_db: Floats

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Channel":
        reverberation_s, direct_db = rng.uniform(0.15, 0.8), rng.uniform(-4, 18)
        seconds = np.arange(int(reverberation_s * SPEECH_RATE)) / SPEECH_RATE
        echoes = rng.standard_normal(len(seconds)) * 1000 ** (-seconds / reverberation_s)
        echoes *= 10 ** (-direct_db / 20) / np.linalg.norm(echoes)
        echoes[0] = 1
        return cls(echoes.astype(np.float32), rng.normal(0, 4, 8).astype(np.float32))

    def carry(self, sound: Floats) -> Floats:
        """The result is as long and as loud as `sound`."""
        size = 1 << (len(sound) + len(self.echoes)).bit_length()
        bands_hz = np.geomspace(80, SPEECH_RATE / 2, len(self.gains_db))
        gains = 10 ** (np.interp(np.fft.rfftfreq(size, 1 / SPEECH_RATE), bands_hz, self.gains_db) / 20)
        response = np.fft.rfft(self.echoes, size) * gains.astype(np.float32)
        carried = np.fft.irfft(np.fft.rfft(sound, size) * response)[: len(sound)]
        return carried * (rms(sound) / rms(carried))


def noise(length: int, rng: np.random.Generator) -> Floats:
    """Of a random colour between white and brown, with an RMS of 1."""
    size = 1 << 16
    hz = np.fft.rfftfreq(size, 1 / SPEECH_RATE).clip(60)
    loop = np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) * hz ** -rng.uniform(0, 1)).astype(np.float32)
    return np.resize(loop / rms(loop), length)


def through_opus(sound: Floats, bit_rate: int) -> Floats:
    encoder = av.AudioCodecContext.create("libopus", "w")
    encoder.sample_rate, encoder.layout, encoder.format = SPEECH_RATE, "mono", "flt"
    encoder.bit_rate, encoder.options = bit_rate, {"application": "voip", "compression_level": "2"}
    frame = av.AudioFrame.from_ndarray(sound[None], format="flt", layout="mono")
    frame.sample_rate = SPEECH_RATE
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    decoder = av.AudioCodecContext.create("libopus", "r")
    decoder.extradata = encoder.extradata
    return _mono([decoded for packet in packets for decoded in decoder.decode(packet)])[: len(sound)]


def _mono(frames: list[av.AudioFrame]) -> Floats:
    resampler = av.AudioResampler("flt", "mono", SPEECH_RATE)
    blocks = [out.to_ndarray()[0] for frame in [*frames, None] for out in resampler.resample(frame)]
    return np.concatenate(blocks, dtype=np.float32)
