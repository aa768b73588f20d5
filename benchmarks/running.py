"""Runs a whole command as a user would, and measures it."""

import atexit
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile, mkdtemp
from threading import Event, Thread

import psutil

AFTERWORD = Path(sys.executable).with_name("afterword")

_SAMPLE_S = 1.0

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    wall_s: float = 0
    cpu_s: float = 0
    peak_mib: float = 0
    """The command and its children together, with shared pages counted once (PSS). Sampled each second."""

    def __add__(self, later: "Run") -> "Run":
        return Run(self.wall_s + later.wall_s, self.cpu_s + later.cpu_s, max(self.peak_mib, later.peak_mib))

    def cells(self) -> dict[str, float]:
        return {"Wall s": self.wall_s, "CPU s": self.cpu_s, "Peak MiB": round(self.peak_mib)}


def forget_own_settings() -> None:
    """No benchmark may reach the database, bucket or mail server that its caller works with."""
    for name in [name for name in os.environ if name.startswith("AFTERWORD_") and name != "AFTERWORD_MODELS"]:
        del os.environ[name]
    # Settings are also looked for in the current folder, where an empty file ends the search.
    folder = Path(mkdtemp())
    atexit.register(shutil.rmtree, folder)
    (folder / "afterword.toml").touch()
    os.chdir(folder)


def timed(command: Command, environment: Mapping[str, str] | None = None) -> Run:
    ended, samples_mib = Event(), [0.0]

    def watch(root: psutil.Process) -> None:
        while not ended.wait(_SAMPLE_S):
            with suppress(psutil.Error):
                family = [root, *root.children(recursive=True)]
                samples_mib.append(sum(member.memory_full_info().pss for member in family) / 2**20)

    with TemporaryFile("w+") as said:
        started, used_s = time.perf_counter(), _children_cpu_s()
        variables = {**os.environ, **(environment or {})}
        child = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stdout=said, stderr=said)
        Thread(target=watch, args=[psutil.Process(child.pid)], daemon=True).start()
        status = child.wait()
        wall_s = time.perf_counter() - started
        ended.set()
        if status:
            said.seek(0)
            sys.exit(f"{command[0]} ended with status {status}:\n{said.read()[-4000:]}")
    return Run(wall_s, _children_cpu_s() - used_s, max(samples_mib))


def process(source: Path, out: Path, *options: str, **environment: str) -> Run:
    """`afterword process` with a fresh home folder, unless one is named."""
    shutil.rmtree(out, ignore_errors=True)
    with TemporaryDirectory() as home:
        return timed(
            [AFTERWORD, "process", source, "--out", out, *options], {"AFTERWORD_HOME": home, **environment}
        )


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
