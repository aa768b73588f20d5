"""Measures the direction in which Parakeet's encoder goes deaf: python -m scripts.build_deafness CORPUS

It cuts a made-up meeting of the corpus's readers, who never pause for long, into stretches, and compares
those that get no word with the rest. The benchmarks' long file has other readers.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from afterword.domain.speech import SPEECH_RATE
from afterword.meetings.settings import Settings
from afterword.speech.encoder import DEAFNESS
from afterword.speech.features import log_mel
from afterword.speech.models import LocalModels
from afterword.speech.parakeet import Parakeet
from benchmarks.long_meeting import build_long_meeting
from scripts.acoustics import decode

MINUTES = 40
STRETCH_S = 14


def main(corpus: Path) -> None:
    with TemporaryDirectory() as folder:
        build_long_meeting(corpus, Path(folder, "meeting.webm"), MINUTES, seed=1)
        sound = decode(Path(folder, "meeting.webm"))
    parakeet = LocalModels(Settings().models, lambda *_: None).recognizer()
    assert isinstance(parakeet, Parakeet)
    deaf, heard = [], []
    for stretch in np.array_split(sound, len(sound) // (STRETCH_S * SPEECH_RATE)):
        state = parakeet.encoder.begin(log_mel(stretch))
        (heard if parakeet.read(parakeet.encoder.finish(state)) else deaf).append(state.mean(axis=0))
    np.save(DEAFNESS, np.mean(deaf, axis=0) - np.mean(heard, axis=0))
    print(f"{len(deaf)} stretches got no word, and {len(heard)} did.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
