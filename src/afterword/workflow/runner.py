"""The runner: a worker's child process, in a process group of its own, that does one task at a time."""

import gc
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue

from afterword.workflow.messages import Done, Failed, Lease, Order, Outcome, Progress, Workshop
from afterword.workflow.tasks import NotYet, find_task

_NICENESS = 5  # pages and heartbeats come before rendering


def perform(order: Order, workshop: Workshop) -> Outcome:
    try:
        tools, written = workshop.equip(order)
        result = find_task(order.function).call(order.argument, tools)
        return result if isinstance(result, NotYet) else Done(result, tuple(sorted(written)))
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        return workshop.explain(error) or Failed(reason, trace=traceback.format_exc())


class _Runner:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._sending = threading.Lock()
        self._orders: SimpleQueue[Order] = SimpleQueue()
        self._lease_until: float | None = None

    def serve(self) -> None:
        workshop: Workshop = self._pipe.recv()
        threading.Thread(target=self._listen, daemon=True).start()
        workshop.open(lambda label, done, total: self._send(Progress(label, done, total)))
        while True:
            self._send(perform(self._orders.get(), workshop))
            # Libraries leave large buffers in cycles, and the collector counts objects, not bytes.
            gc.collect()
            gc.freeze()  # What outlives a task is code and models, which need no second look.

    def _send(self, message: Outcome | Progress) -> None:
        with self._sending:
            self._pipe.send(message)

    def _listen(self) -> None:
        held: Order | None = None
        with suppress(EOFError, OSError):
            while self._pipe.poll(self._lease_left()):
                message: Order | Lease | None = self._pipe.recv()
                if isinstance(message, Order):
                    held = message
                else:
                    self._lease_until = message.until if message else None
                # A runner that was slow to start finds lapsed leases first, and their renewals behind them.
                if (left := self._lease_left()) == 0:
                    continue
                # The kernel's own timer ends a runner whose threads are stuck, or that wakes from a freeze.
                signal.setitimer(signal.ITIMER_REAL, 0 if left is None else left + 0.5)
                if held:
                    self._orders.put(held)
                    held = None
        _end_group()

    def _lease_left(self) -> float | None:
        return None if self._lease_until is None else max(0, self._lease_until - time.monotonic())


def _end_group() -> None:
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    os.nice(_NICENESS)
    # A service manager sends SIGTERM to every process at once. The worker decides when its runners stop.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(EOFError, BrokenPipeError, ConnectionResetError):
        _Runner(Connection(int(sys.argv[1]))).serve()
    _end_group()


if __name__ == "__main__":
    main()
