"""One seat in a worker: claims a task, watches the runner that does it, and stores the outcome."""

import shutil
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import structlog
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from afterword.workflow import attempts
from afterword.workflow.attempts import Attempt, Scope
from afterword.workflow.child import Child, RunnerDied
from afterword.workflow.messages import Failed, Interrupted, Lease, Order, Outcome, Progress, Workshop
from afterword.workflow.presence import Identity, beat
from afterword.workflow.tasks import find_task

log = structlog.get_logger()

_WATCH_S = 0.1


@dataclass(frozen=True, slots=True)
class Limits:
    lease_s: float = 30
    memory_bytes: int = 4 << 30
    base_time_s: float = 120
    time_factor: float = 40
    """A task may take `base_time_s` plus this many times its expected work."""

    @property
    def beat_s(self) -> float:
        return min(1, self.lease_s / 6)


@dataclass
class Crew:
    """What the threads of one worker share."""

    engine: Engine
    me: Identity
    workshop: Workshop
    limits: Limits
    folder: Path
    on_progress: Callable[[Progress], None]
    on_outcome: Callable[[], None]
    aborted: threading.Event = field(default_factory=threading.Event)


class Slot:
    def __init__(self, crew: Crew, scope: Scope, number: int) -> None:
        self._crew = crew
        self._scope = scope
        self._lock_path = crew.folder / f"runner-{number}.lock"
        self._scratch = crew.folder / f"scratch-{number}"
        self._child: Child | None = None
        self._next_attempt_id = uuid.uuid4().hex
        self._claim_in_doubt = False
        self._unsaved: tuple[Attempt, Outcome, float] | None = None

    def start_runner(self) -> Child:
        if self._child and not self._child.is_alive():
            self.stop_runner()
        if self._child is None:
            self._child = Child(self._crew.workshop, self._lock_path)
        return self._child

    def stop_runner(self) -> str:
        child, self._child = self._child, None
        return child.stop() if child else ""

    def work_once(self) -> bool:
        """False if there was nothing to do. After an error, the next call picks up where this one was."""
        self.save_outcome()
        with self._crew.engine.connect() as connection:
            if not (self._claim_in_doubt or attempts.any_due(connection, self._scope)):
                return False
        # Both come before the claim: with a full disk, the task is better left to another machine.
        child = self.start_runner()
        self._scratch.mkdir(exist_ok=True)
        started = time.monotonic()
        self._claim_in_doubt = True
        with self._crew.engine.begin() as connection:
            beat(connection, self._crew.me)
            attempt = attempts.claim(connection, self._scope, self._crew.me.id, self._next_attempt_id)
        self._claim_in_doubt, self._next_attempt_id = False, uuid.uuid4().hex
        if attempt is None:
            return False
        self._unsaved = (attempt, Interrupted(), 0)
        outcome = self._watch(child, attempt, started)
        self._unsaved = (attempt, outcome, time.monotonic() - started)
        shutil.rmtree(self._scratch, ignore_errors=True)
        self.save_outcome()
        return True

    def save_outcome(self) -> None:
        if self._unsaved is None:
            return
        attempt, outcome, seconds = self._unsaved
        with self._crew.engine.begin() as connection:
            accepted = attempts.finish(connection, attempt, outcome, seconds)
        self._unsaved = None
        self._crew.on_outcome()
        entry = log.bind(flow=attempt.flow_id, stage=attempt.stage, attempt=attempt.id, task=attempt.function)
        if isinstance(outcome, Failed):
            entry.warning(
                "task failed", tries=attempt.failures + 1, reason=outcome.reason, trace=outcome.trace
            )
        else:
            entry.info(
                "task ended", outcome=type(outcome).__name__, accepted=accepted, seconds=round(seconds, 2)
            )

    def _watch(self, child: Child, attempt: Attempt, claimed_at: float) -> Outcome:
        limits = self._crew.limits
        allowed_s = limits.base_time_s + limits.time_factor * attempt.work_s
        allowed_s += find_task(attempt.function).patience.total_seconds()
        deadline, renewed_at, checked_at = claimed_at + allowed_s, claimed_at, claimed_at
        child.send(Lease(renewed_at + limits.lease_s))
        child.send(Order(attempt.flow_id, attempt.function, attempt.argument, self._scratch))
        while True:
            try:
                message = child.receive(_WATCH_S)
            except RunnerDied:
                ending = self.stop_runner()
                if time.monotonic() >= renewed_at + limits.lease_s:
                    return Interrupted()
                return Failed(f"The process doing this work died ({ending}), perhaps for lack of memory.")
            now = time.monotonic()
            if isinstance(message, Progress):
                deadline = now + allowed_s
                self._crew.on_progress(message)
            elif message is not None:
                child.send(None)
                return message
            if verdict := self._reason_to_stop(child, now > deadline, allowed_s):
                self.stop_runner()
                return verdict
            if now - checked_at >= limits.beat_s:
                checked_at = now
                holds = self._renew(attempt)
                if holds is False:
                    self.stop_runner()
                    return Interrupted()
                if holds and time.monotonic() < renewed_at + limits.lease_s:  # a lapsed lease stays lapsed
                    renewed_at = now
                    child.send(Lease(renewed_at + limits.lease_s))

    def _reason_to_stop(self, child: Child, overdue: bool, allowed_s: float) -> Outcome | None:
        cap = self._crew.limits.memory_bytes
        if self._crew.aborted.is_set():
            return Interrupted()
        if overdue:
            return Failed(f"The work passed its time limit of {allowed_s:.0f} s.")
        if child.memory_bytes() > cap:
            return Failed(f"The work passed its memory cap of {cap >> 20} MiB.")
        return None

    def _renew(self, attempt: Attempt) -> bool | None:
        """None when the database cannot say. The runner then works on for the rest of its lease."""
        try:
            with self._crew.engine.begin() as connection:
                beat(connection, self._crew.me)
                return attempts.may_go_on(connection, attempt)
        except DBAPIError:
            return None
