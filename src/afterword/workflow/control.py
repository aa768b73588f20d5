"""Commands. Each takes the caller's connection, so one transaction spans the caller's tables and ours."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, Row

from afterword.workflow.replay import UNDER_WAY, StageStatus
from afterword.workflow.stages import Stage
from afterword.workflow.tables import TaskState, flows, now_ms, stages, tasks

_MIN_PLAN_PAUSE_MS = 1000
_PLAN_PAUSE_FACTOR = 20  # holds routine replays to a twentieth of a core for each flow
_PAUSE_MS = _MIN_PLAN_PAUSE_MS + flows.c.plan_cost_ms * _PLAN_PAUSE_FACTOR

# Built once: these run for every chunk and every task, and building costs more than running.
_UPDATE = flows.update().where(flows.c.id == sa.bindparam("flow"))
_LOCK = _UPDATE.values(revision=flows.c.revision).returning(flows)
_PLAN_NOW = _UPDATE.values(plan_due_ms=now_ms())
_PLAN_SOON = _UPDATE.values(plan_due_ms=sa.func.coalesce(flows.c.plan_due_ms, now_ms() + _PAUSE_MS))

UNFINISHED = (StageStatus.PENDING, *UNDER_WAY)


def create(connection: Connection, flow_id: str, version: int, declared: Sequence[Stage[Any]]) -> None:
    connection.execute(flows.insert().values(id=flow_id, version=version, plan_due_ms=now_ms()))
    rows = [{"flow_id": flow_id, "name": stage.name, "status": StageStatus.PENDING} for stage in declared]
    connection.execute(stages.insert(), rows)


def lock(connection: Connection, flow_id: str) -> Row[*tuple[Any, ...]] | None:
    """An UPDATE, since SQLite has no row locks: there it takes the write lock."""
    return connection.execute(_LOCK, {"flow": flow_id}).first()


def touch(connection: Connection, flow_id: str, *, urgent: bool = True) -> None:
    """Say that the subject or a result has changed. Changes that are not urgent share one later replay."""
    connection.execute(_PLAN_NOW if urgent else _PLAN_SOON, {"flow": flow_id})


def revise(connection: Connection, flow_id: str, **values: object) -> None:
    """Change the flow, void any replay that is under way, and ask for a new one."""
    revised = flows.update().where(flows.c.id == flow_id)
    connection.execute(revised.values(revision=flows.c.revision + 1, plan_due_ms=now_ms(), **values))


def wake(connection: Connection, flow_id: str, stage: str) -> None:
    """Check a stage's waits now. A check that is under way is followed by another at once."""
    lock(connection, flow_id)
    of_stage = tasks.update().where(tasks.c.flow_id == flow_id, tasks.c.stage == stage)
    waiting = sa.and_(tasks.c.state == TaskState.QUEUED, tasks.c.waiting_since_ms.is_not(None))
    connection.execute(of_stage.where(waiting).values(due_ms=now_ms()))
    connection.execute(of_stage.where(tasks.c.state == TaskState.RUNNING).values(woken=True))


def retry(connection: Connection, flow_id: str, stage: str, *, afresh: bool = True) -> int:
    """Start a stage again and return its attempt number. While it is unfinished, that attempt stands.

    A stopped stage keeps its finished pieces. A finished one is computed `afresh`; without that, only the
    jobs whose arguments have changed run.
    """
    flow = lock(connection, flow_id)
    this = (stages.c.flow_id == flow_id, stages.c.name == stage)
    row = connection.execute(sa.select(stages).where(*this)).one()
    if flow and flow.cancelled:
        revise(connection, flow_id, cancelled=False)
    if row.status in UNFINISHED:
        wake(connection, flow_id, stage)
        return int(row.attempts)
    revise(connection, flow_id)
    _reopen_failed(connection, flow_id, tasks.c.stage == stage)
    restarted = stages.update().where(*this)
    connection.execute(
        restarted.values(
            status=StageStatus.RUNNING,
            reason=None,
            attempts=row.attempts + 1,
            generation=row.generation + (afresh and row.status == StageStatus.DONE),
            started_ms=now_ms(),
            ended_ms=None,
        )
    )
    return int(row.attempts + 1)


def resume(connection: Connection, flow_id: str) -> None:
    """Go on after a cancel, and give everything that failed another try. Finished work stays."""
    revise(connection, flow_id, cancelled=False)
    _reopen_failed(connection, flow_id)


def _reopen_failed(connection: Connection, flow_id: str, *conditions: sa.ColumnElement[bool]) -> None:
    # The count of failures stays: only success resets it. The replay queues those that are still wanted.
    failed = tasks.update().where(tasks.c.flow_id == flow_id, tasks.c.state == TaskState.FAILED, *conditions)
    connection.execute(
        failed.values(state=TaskState.PARKED, due_ms=now_ms(), waiting_since_ms=None, interruptions=0)
    )


def cancel(connection: Connection, flow_id: str) -> None:
    """Running tasks are killed by their workers within a heartbeat, and stay claimed until then."""
    revise(connection, flow_id, cancelled=True)
    queued = tasks.update().where(tasks.c.flow_id == flow_id, tasks.c.state == TaskState.QUEUED)
    connection.execute(queued.values(state=TaskState.PARKED))


def repair(connection: Connection, flow_id: str, checksum: str) -> bool:
    """Have the task that stored a damaged file run again. False if no task stored it."""
    touch(connection, flow_id)
    makers = (tasks.c.flow_id == flow_id, tasks.c.files.contains(checksum, autoescape=True))
    done = tasks.update().where(*makers, tasks.c.state == TaskState.DONE)
    connection.execute(done.values(state=TaskState.PARKED, result=None, result_checksum=None))
    return bool(connection.scalar(sa.select(sa.exists().where(*makers))))


def delete(connection: Connection, flow_id: str) -> None:
    connection.execute(flows.delete().where(flows.c.id == flow_id))
