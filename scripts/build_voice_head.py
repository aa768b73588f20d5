"""Rebuilds the head of the built-in voice embedding: python -m scripts.build_voice_head CORPUS

The head is a linear discriminant. Of all that the recogniser's early layers hear, it keeps what differs
between people, and drops what differs between one person's words, rooms and microphones.
"""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from rich.progress import track

from afterword.domain.speech import SPEECH_RATE, Floats
from afterword.meetings.settings import load_settings
from afterword.speech.encoder import VOICE_LAYERS
from afterword.speech.features import log_mel
from afterword.speech.models import LocalModels
from afterword.speech.sessions import Session, open_session
from afterword.speech.voices import HEAD
from scripts.acoustics import Channel, ReadClip, at_speed, noise, read_clips, rms, through_opus

SPEEDS = (0.8, 0.9, 1.0, 1.1, 1.2)
DIMENSIONS = 128
WORDING_WEIGHT = 2.0
SHRINKAGE = 1.0


@dataclass(frozen=True)
class Example:
    speaker: str
    speed: float
    thirds: Floats
    """The layers' outputs, averaged over each third of a few seconds of speech."""


def frame_outputs(graph: Path) -> Session:
    """The voice graph without its last node, which averages over time."""
    model = onnx.load(graph)
    (frames, _) = model.graph.node.pop().input
    model.graph.output[0].CopyFrom(onnx.helper.make_tensor_value_info(frames, onnx.TensorProto.FLOAT, None))
    with TemporaryDirectory() as folder:
        onnx.save(model, Path(folder, "frames.onnx"))
        return open_session(Path(folder, "frames.onnx"))


def disguised(sound: Floats, rng: np.random.Generator) -> Floats:
    if rng.random() < 0.8:
        sound = Channel.random(rng).carry(sound)
    if rng.random() < 0.8:
        sound = sound + noise(len(sound), rng) * (rms(sound) * 10 ** (-rng.uniform(5, 30) / 20))
    if rng.random() < 0.3:
        sound = through_opus(sound, int(rng.choice([12_000, 16_000, 24_000])))
    return sound


def examples(clips: Iterable[ReadClip], layers: Session) -> Iterator[Example]:
    rng = np.random.default_rng(0)
    for clip in clips:
        samples = clip.samples()
        for speed in SPEEDS:
            sound = at_speed(samples, speed)
            for part in np.array_split(sound, max(1, round(len(sound) / SPEECH_RATE / rng.uniform(1.5, 4)))):
                (frames,) = layers(log_mel(disguised(part, rng)))
                thirds = np.stack([third.mean(axis=0) for third in np.array_split(frames, 3)])
                yield Example(clip.speaker, speed, thirds)


def fit(heard: list[Example]) -> tuple[Floats, Floats]:
    """The mean to subtract, and the projection. Each speed of a speaker counts as another person."""
    _, people = np.unique([f"{example.speaker} {example.speed}" for example in heard], return_inverse=True)
    thirds = np.stack([example.thirds for example in heard])
    whole = thirds.mean(axis=1)
    mean, deviation = whole.mean(axis=0), whole.std(axis=0)
    wording = ((thirds - whole[:, None]) / deviation).reshape(-1, len(mean))
    whole = (whole - mean) / deviation
    centres = np.stack([whole[people == person].mean(axis=0) for person in range(people.max() + 1)])
    within = _covariance(whole - centres[people]) + WORDING_WEIGHT * _covariance(wording)
    within[np.diag_indices_from(within)] += SHRINKAGE * within.diagonal().mean()
    # Those who talk more have surer centres, but must not drown the many who say one sentence.
    centres *= np.bincount(people).astype(np.float32)[:, None] ** 0.25
    # With fewer people than dimensions, the eigenproblem is smaller when posed among the people.
    directions = np.linalg.solve(within, centres.T)
    strengths, mixes = np.linalg.eigh(centres @ directions)
    projection = directions @ (mixes[:, -DIMENSIONS:] / np.sqrt(strengths[-DIMENSIONS:]))
    return mean, projection / deviation[:, None]


def _covariance(rows: Floats) -> Floats:
    return rows.T @ rows / np.float32(len(rows))


def save(path: Path, mean: Floats, projection: Floats) -> None:
    np.savez(path, mean=mean, projection=(projection / np.abs(projection).max()).astype(np.float16))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with speech/clips.jsonl")
    parser.add_argument("--out", type=Path, default=HEAD)
    arguments = parser.parse_args()
    models = LocalModels(load_settings().models, lambda label, done, total: None)
    layers = frame_outputs(models.parakeet_folder() / VOICE_LAYERS)
    save(arguments.out, *fit(list(examples(track(read_clips(arguments.corpus), "Listening"), layers))))


if __name__ == "__main__":
    main()
