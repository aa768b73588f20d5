"""A worker's hold on one runner."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from afterword.workflow.host import kill_group, take_lock
from afterword.workflow.messages import Lease, Order, Outcome, Progress, Workshop

# One runner per core, so libraries must not start a thread per core as well.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
# Left alone, glibc hands each large buffer back to the kernel, and the next one faults in page by page.
_KEEP_MEMORY = {"hugetlb": 1, "mmap_threshold": 32 << 20, "trim_threshold": 64 << 20, "top_pad": 16 << 20}
_MALLOC = {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{name}={value}" for name, value in _KEEP_MEMORY.items())}


class RunnerDied(Exception):
    pass


class Child:
    def __init__(self, workshop: Workshop, lock_path: Path) -> None:
        self._lock_path = lock_path
        ours, theirs = socket.socketpair()
        with ours, theirs, take_lock(lock_path) as lock:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "afterword.workflow.runner", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=(theirs.fileno(), lock.fileno()),
                process_group=0,
                env=_MALLOC | os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
            lock.write(str(self._process.pid))
            lock.flush()
            self._pipe = Connection(ours.detach())
        self.send(workshop)

    def send(self, message: Workshop | Order | Lease | None) -> None:
        """None withdraws the lease: an idle runner needs none."""
        with suppress(OSError):  # `receive` reports a dead runner
            self._pipe.send(message)

    def receive(self, timeout_s: float) -> Outcome | Progress | None:
        with suppress(EOFError, OSError):
            if self._pipe.poll(timeout_s):
                message: Outcome | Progress = self._pipe.recv()
                return message
            if self.is_alive():
                return None
        raise RunnerDied

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def memory_bytes(self) -> int:
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).memory_info().rss
        return 0

    def stop(self) -> str:
        """Returns, with the way that the runner ended, only when its whole process group has stopped."""
        kill_group(self._process.pid)
        code = self._process.wait()
        self._pipe.close()
        take_lock(self._lock_path).close()
        return (signal.strsignal(-code) if code < 0 else None) or f"exit status {code}"
