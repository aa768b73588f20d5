"""A real `afterword serve` on loopback, in a fresh home."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from afterword.meetings.arrival import pushing
from afterword.meetings.home import Home, open_home
from afterword.meetings.people import tokens
from afterword.meetings.settings import Settings


@dataclass(frozen=True)
class Running:
    home: Home
    web: psutil.Process
    server: pushing.Server
    token: str

    def get(self, path: str) -> Any:
        return self.server.call("GET", path).json()

    def cpu_seconds(self) -> float:
        return sum(self.web.cpu_times()[:2])


@contextmanager
def serving(workers: int) -> Iterator[Running]:
    with TemporaryDirectory() as folder:
        home = open_home(Settings(home=Path(folder)))
        token = tokens.create_token(home, "benchmark", user_id=None)
        command = [sys.executable, "-m", "afterword", "serve", "--port", "0", "--workers", str(workers)]
        environment = os.environ | {"AFTERWORD_HOME": folder}
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as web:
            assert web.stdout is not None
            try:
                with closing(pushing.Server(web.stdout.readline().split()[-1], token)) as server:
                    server.call("GET", "/meetings")
                    yield Running(home, psutil.Process(web.pid), server, token)
            finally:
                web.terminate()


def timed_ms(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000
