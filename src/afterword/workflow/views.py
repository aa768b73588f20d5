"""Read-only looks at flows, workers, queues and alerts."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from afterword.workflow.blueprint import Alert
from afterword.workflow.presence import TAKEOVER_LEASES, Identity
from afterword.workflow.replay import StageStatus
from afterword.workflow.tables import OPEN, TaskState, alerts, flows, now_ms, stages, tasks, workers


@dataclass(frozen=True, slots=True)
class StageView:
    name: str
    status: StageStatus
    reason: str | None
    warnings: list[str]
    output: bytes | None
    output_ms: int | None
    """When the output was last found whole and current. None for an offered part."""
    attempts: int
    work_done_s: float
    work_total_s: float
    seconds: float
    started_ms: int | None
    ended_ms: int | None


@dataclass(frozen=True, slots=True)
class FlowView:
    version: int
    cancelled: bool
    outdated: bool
    """A change awaits its replay, so the stages may not show it yet."""
    has_open_tasks: bool
    has_failed_tasks: bool
    stages: dict[str, StageView]

    @property
    def is_idle(self) -> bool:
        return not (self.outdated or self.has_open_tasks)


@dataclass(frozen=True, slots=True)
class WorkerView(Identity):
    heartbeat_ms: int
    running: int


@dataclass(frozen=True, slots=True)
class QueueView:
    queue: str
    depth: int
    oldest_ms: int


def _has_tasks(*states: TaskState) -> sa.Exists:
    return sa.exists().where(tasks.c.flow_id == flows.c.id, tasks.c.state.in_(states))


_OUTDATED = sa.or_(flows.c.plan_due_ms.is_not(None), flows.c.planner_id.is_not(None))


def read_flows(connection: Connection, flow_ids: Collection[str]) -> dict[str, FlowView]:
    # Flows are read before stages: the stages are then at least as new as a flow that looks up to date.
    flags = (flows.c.version, flows.c.cancelled, _OUTDATED, _has_tasks(*OPEN), _has_tasks(TaskState.FAILED))
    found = connection.execute(sa.select(flows.c.id, *flags).where(flows.c.id.in_(flow_ids)))
    views = {
        row[0]: FlowView(row[1], bool(row[2]), bool(row[3]), bool(row[4]), bool(row[5]), {}) for row in found
    }
    for row in connection.execute(stages.select().where(stages.c.flow_id.in_(list(views)))).mappings():
        values: dict[str, Any] = {field.name: row[field.name] for field in fields(StageView)}
        values["status"] = StageStatus(row["status"])
        views[row["flow_id"]].stages[row["name"]] = StageView(**values)
    return views


def busy_flows() -> sa.Select[*tuple[Any, ...]]:
    """The ids of the flows that have work to do, as a query to join or count."""
    return sa.select(flows.c.id).where(flows.c.cancelled.is_(False), sa.or_(_OUTDATED, _has_tasks(*OPEN)))


def live_workers(connection: Connection) -> list[WorkerView]:
    running = sa.select(sa.func.count()).where(tasks.c.worker_id == workers.c.id).scalar_subquery()
    columns = [workers.c[field.name] for field in fields(WorkerView)[:-1]]
    alive = now_ms() - workers.c.heartbeat_ms <= workers.c.lease_ms * TAKEOVER_LEASES
    found = connection.execute(sa.select(*columns, running.label("running")).where(alive))
    return [WorkerView(**row) for row in found.mappings()]


def unserved_queues(connection: Connection, flow_id: str, version: int) -> list[str] | None:
    """The flow's queues that no live worker takes from. None if no worker runs its version at all."""
    able = [
        each
        for each in live_workers(connection)
        if each.version == version and each.only_flow in (None, flow_id)
    ]
    if not able:
        return None
    waiting = sa.select(tasks.c.queue).where(tasks.c.flow_id == flow_id, tasks.c.state == TaskState.QUEUED)
    return sorted(
        set(connection.scalars(waiting.distinct())) - {queue for each in able for queue in each.queues}
    )


def queue_depths(connection: Connection) -> list[QueueView]:
    """Tasks that are due. Those that wait for their next check or try are not counted."""
    depth = sa.select(tasks.c.queue, sa.func.count(), now_ms() - sa.func.min(tasks.c.due_ms))
    due = depth.where(tasks.c.state == TaskState.QUEUED, tasks.c.due_ms <= now_ms())
    return [QueueView(*row) for row in connection.execute(due.group_by(tasks.c.queue))]


def recent_alerts(connection: Connection, *, limit: int = 100) -> list[Alert]:
    newest = alerts.select().order_by(alerts.c.raised_ms.desc()).limit(limit)
    return [Alert(**row) for row in connection.execute(newest).mappings()]
