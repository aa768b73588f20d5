"""How busy the service is. Everything is read from the database, so one scrape covers the whole pool."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import product

import sqlalchemy as sa
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from afterword.meetings.home import Home
from afterword.meetings.people.credentials import DAY_MS
from afterword.pipeline.machines import STAGES
from afterword.pipeline.tools import Queue
from afterword.store.service_tables import load_samples
from afterword.store.tables import meetings
from afterword.workflow import views
from afterword.workflow.replay import StageStatus
from afterword.workflow.tables import alerts, flows, now_ms, stages

SAMPLE_MS = 30_000
HISTORY_MS = 7 * DAY_MS


@dataclass(frozen=True, slots=True)
class Load:
    at_ms: int
    """In Unix time."""
    recording: int
    processing: int
    queued: int


def current_load(connection: Connection) -> Load:
    counted = sa.select(sa.func.count()).select_from(meetings)
    cancelled = sa.exists().where(flows.c.id == meetings.c.id, flows.c.cancelled)
    recording = counted.where(meetings.c.closes_ms > now_ms(), ~cancelled)
    processing = counted.where(meetings.c.closes_ms <= now_ms(), meetings.c.id.in_(views.busy_flows()))
    return Load(
        connection.scalars(sa.select(now_ms())).one(),
        connection.scalars(recording).one(),
        connection.scalars(processing).one(),
        sum(queue.depth for queue in views.queue_depths(connection)),
    )


def record_load(home: Home) -> None:
    with home.engine.connect() as connection:
        load = current_load(connection)
    sample = asdict(load) | {"at_ms": load.at_ms // SAMPLE_MS * SAMPLE_MS}
    # Another web process may have taken this sample.
    with suppress(IntegrityError), home.engine.begin() as connection:
        connection.execute(load_samples.insert(), sample)
        connection.execute(load_samples.delete().where(load_samples.c.at_ms < load.at_ms - HISTORY_MS))


def load_history(home: Home, last_ms: int) -> list[Load]:
    """Oldest first, ending with this moment. There are no samples of the time when no web process ran."""
    recent = load_samples.select().where(load_samples.c.at_ms > now_ms() - last_ms)
    with home.engine.connect() as connection:
        past = [Load(*row) for row in connection.execute(recent.order_by(load_samples.c.at_ms))]
        return [*past, current_load(connection)]


class Metrics(Collector):
    """Sums are gauges, not counters: they fall when a meeting is deleted."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def collect(self) -> Iterator[Metric]:
        with self._home.engine.connect() as connection:
            load, workers = current_load(connection), views.live_workers(connection)
            unresolved = sa.select(sa.func.count()).where(alerts.c.resolved_ms.is_(None))
            for name, meaning, value in (
                ("meetings_recording", "Meetings whose call goes on.", load.recording),
                ("meetings_processing", "Ended meetings with work left.", load.processing),
                ("workers", "Workers with a fresh heartbeat.", len(workers)),
                ("tasks_running", "Tasks in hand.", sum(worker.running for worker in workers)),
                ("alerts", "Stopped stages that wait for a person.", connection.scalars(unresolved).one()),
            ):
                yield GaugeMetricFamily(f"afterword_{name}", meaning, value=value)
            yield from _queues(connection)
            yield from _stages(connection)


def _queues(connection: Connection) -> Iterator[Metric]:
    depth = GaugeMetricFamily("afterword_queue_depth", "Tasks that are due.", labels=["queue"])
    age = GaugeMetricFamily("afterword_queue_age_seconds", "The oldest due task's wait.", labels=["queue"])
    found = {view.queue: view for view in views.queue_depths(connection)}
    for queue in Queue:
        view = found.get(queue, views.QueueView(queue, 0, 0))
        depth.add_metric([queue], view.depth)
        age.add_metric([queue], view.oldest_ms / 1000)
    yield from (depth, age)


def _stages(connection: Connection) -> Iterator[Metric]:
    count = GaugeMetricFamily("afterword_stages", "Stored meetings' stages.", labels=["stage", "status"])
    work = GaugeMetricFamily("afterword_stage_seconds", "Their time at work.", labels=["stage", "status"])
    retries = GaugeMetricFamily(
        "afterword_stage_retries", "Their repeated tasks.", labels=["stage", "status"]
    )
    sums = (sa.func.count(), sa.func.sum(stages.c.seconds), sa.func.sum(stages.c.retries))
    grouped = sa.select(stages.c.name, stages.c.status, *sums).group_by(stages.c.name, stages.c.status)
    found = {(name, status): values for name, status, *values in connection.execute(grouped)}
    for labels in product((stage.name for stage in STAGES), StageStatus):
        for family, value in zip((count, work, retries), found.get(labels, (0, 0, 0)), strict=True):
            family.add_metric(labels, value)
    yield from (count, work, retries)
