"""The installed command, in processes of its own."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from afterword.meetings.export import EXPORTED
from tests.support.homes import eventually
from tests.support.media import flashes, write_media
from tests.support.standins import hummed_meeting

COMMAND = [sys.executable, "-m", "afterword"]


@pytest.fixture
def afterword(tmp_path, monkeypatch):
    monkeypatch.setenv("AFTERWORD_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return lambda *words: subprocess.run([*COMMAND, *words], capture_output=True, text=True, check=False)


@pytest.mark.models
def test_the_demo_gives_every_result_and_a_second_run_does_no_work(afterword, tmp_path):
    first = afterword("demo")
    out = tmp_path / "afterword-demo"

    assert first.returncode == 0, first.stderr
    assert str(out) in first.stdout
    assert "\x1b" not in first.stdout + first.stderr
    assert {path.name for path in out.iterdir()} == {*EXPORTED, "report.json"}
    transcript, notes = (
        json.loads((out / f"{name}.json").read_bytes()) for name in ("transcript", "summary")
    )
    assert len({line["speaker"] for line in transcript["lines"]}) == 3
    assert all(notes[section] for section in ("topics", "decisions", "actions", "questions"))

    report = json.loads((out / "report.json").read_bytes())
    assert json.loads(afterword("demo", "--json").stdout) == report


def test_a_meeting_is_processed_listed_rerun_and_deleted(afterword, tmp_path):
    write_media(tmp_path / "тихое [red]видео.webm", frames=flashes(2000))
    done = afterword("process", "тихое [red]видео.webm", "--out", "out", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"], report["duration_ms"]) == (0, "complete", 2000)
    assert "recording.mp4" in report["files"]
    assert "audio.m4a" not in report["files"]
    assert "тихое [red]видео" in afterword("status").stdout

    (tmp_path / "out/transcript.txt").write_text("typed by a person")
    again = afterword("retry", report["id"], "recording", "--quality", "fast", "--out", "out")
    assert (again.returncode, again.stdout.splitlines()[0]) == (0, "recording: attempt 2")
    assert (tmp_path / "out/transcript.kept-1.txt").read_text() == "typed by a person"

    assert afterword("delete", report["id"], "--yes").returncode == 0
    assert afterword("status", report["id"]).returncode == 2
    assert not list((tmp_path / "home/files").iterdir())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.mp4"], "There is no file"),
        (["empty"], "meeting.json"),
        (["letter.mp4"], "letter.mp4"),
        (["out/recording.mp4"], "would replace the input"),
        (["letter.mp4", "--language", "klingon"], "klingon"),
        (["letter.mp4", "--only", "video"], "--only"),
    ],
)
def test_unusable_input_gets_exit_2_and_a_message(afterword, tmp_path, words, cause):
    (tmp_path / "out").mkdir()
    (tmp_path / "empty").mkdir()
    for name in ("letter.mp4", "out/recording.mp4"):
        (tmp_path / name).write_text("Dear all, this is no video.")

    refused = afterword("process", *words, "--out", "out")

    assert refused.returncode == 2
    assert cause in refused.stderr.splitlines()[-1]
    assert "Traceback" not in refused.stderr
    assert (tmp_path / "out/recording.mp4").read_text().startswith("Dear all")


def test_ctrl_c_on_a_terminal_ends_cleanly_and_the_same_command_goes_on(afterword, tmp_path):
    words = ["process", hummed_meeting(tmp_path / "call"), "--out", "out", "--only", "recording"]
    screen, terminal = pty.openpty()
    command = subprocess.Popen(
        [*COMMAND, *words],
        stdout=terminal,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    os.close(terminal)
    shown = b""
    while b"recording" not in shown:
        shown += os.read(screen, 4096)
    runners = eventually(psutil.Process(command.pid).children)
    command.send_signal(signal.SIGINT)
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as rest:
        while more := rest.read(4096):
            shown += more

    assert command.wait() == 130
    assert "━" in shown.decode()
    assert "run the same command" in shown.decode()
    assert "Traceback" not in shown.decode()
    assert not any(runner.is_running() for runner in runners)
    assert afterword(*words).returncode == 0


def test_planning_and_help_load_no_media_or_model_library():
    probe = "import sys, afterword.cli.main, afterword.worker.batch; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout

    assert not {"av", "numpy", "onnxruntime", "PIL", "huggingface_hub"} & set(loaded.split())


def test_the_python_example_in_the_manual_prints_only_what_it_says(tmp_path):
    manual = (Path(__file__).parents[1] / "docs/using.md").read_text("utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    write_media(tmp_path / "call.webm", frames=flashes(2000))

    ran = subprocess.run(
        [sys.executable, "-c", example], cwd=tmp_path, capture_output=True, text=True, check=True
    )

    assert (ran.stdout.split()[:2], ran.stderr) == (["complete", "results/recording.mp4"], "")
