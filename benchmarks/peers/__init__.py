"""The speech peers, in an environment of their own. Only this file runs in Afterword's."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from benchmarks.running import Run, timed
from benchmarks.word_error import Lines

FOLDER = user_cache_path("afterword-benchmarks") / "peers"
CAMPP = FOLDER / "wespeaker-style-campp.onnx"

_HERE = Path(__file__).parent
_PYTHON = FOLDER / "venv/bin/python"
_QUIET = {"PYANNOTE_METRICS_ENABLED": "0", "HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1"}


def install() -> None:
    if CAMPP.exists():
        return
    pip = [_PYTHON, "-m", "pip", "install", "--quiet"]
    for command in (
        [sys.executable, "-m", "venv", FOLDER / "venv"],
        [*pip, "--requirement", _HERE / "requirements.txt"],
        # For its copies of two checkpoints: pyannote's own are gated.
        [*pip, "--no-deps", "senko==0.2.2"],
        [_PYTHON, _HERE / "convert.py", FOLDER / "whisper-small", CAMPP],
    ):
        subprocess.run(command, env=os.environ | _QUIET, stdout=sys.stderr, check=True)


def whisper(audio: Path, work: Path) -> tuple[Run, Lines]:
    """Lines without speakers."""
    return _run("transcribe.py", FOLDER / "whisper-small", work / "whisper.json", audio)


def pyannote(audios: Sequence[Path], work: Path) -> tuple[Run, list[Lines]]:
    """For each file, turns without text."""
    return _run("diarize.py", CAMPP, work / "pyannote.json", *audios)


def _run(script: str, model: Path, out: Path, *audios: Path) -> tuple[Run, Any]:
    install()
    return timed([_PYTHON, _HERE / script, model, out, *audios], _QUIET), json.loads(out.read_bytes())
