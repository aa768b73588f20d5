"""Deletes what the operator has asked not to keep. With neither setting, nothing."""

import sqlalchemy as sa
import structlog
from sqlalchemy import Connection

from afterword.domain.errors import Outage
from afterword.meetings import commands
from afterword.meetings.home import Home
from afterword.meetings.people.credentials import DAY_MS
from afterword.meetings.report import read_report
from afterword.pipeline.machines import MeetingStatus
from afterword.pipeline.prepare import PREPARE
from afterword.store import meetings as rows
from afterword.store.tables import meetings
from afterword.workflow import control
from afterword.workflow.replay import StageStatus
from afterword.workflow.tables import now_ms, stages, tasks

log = structlog.get_logger()


def apply_retention(home: Home) -> None:
    if days := home.settings.keep_results_days:
        for meeting_id in _ended_before(home, days):
            commands.delete(home, meeting_id)
            log.info("retention deleted a meeting", meeting=meeting_id)
    if days := home.settings.keep_chunks_days:
        unfinished = sa.exists().where(
            stages.c.flow_id == meetings.c.id, stages.c.status.not_in((StageStatus.DONE, StageStatus.SKIPPED))
        )
        for meeting_id in _ended_before(home, days, ~meetings.c.sources_removed, ~unfinished):
            _remove_sources(home, meeting_id)


def _ended_before(home: Home, days: float, *conditions: sa.ColumnElement[bool]) -> list[str]:
    cutoff_ms = now_ms() - round(days * DAY_MS)
    old = sa.select(meetings.c.id).where(meetings.c.created_ms < cutoff_ms, meetings.c.closes_ms < cutoff_ms)
    with home.engine.connect() as connection:
        return list(connection.scalars(old.where(*conditions)))


def _remove_sources(home: Home, meeting_id: str) -> None:
    """Only of a complete meeting: until then, its chunks are the only copy of the call."""
    with home.engine.begin() as connection:
        if control.lock(connection, meeting_id) is None:
            return
        if read_report(connection, meeting_id).status is not MeetingStatus.COMPLETE:
            return
        rows.save_has_sources(connection, meeting_id, False)
        spent = _raw_parts(connection, meeting_id)
    try:
        home.storage.of(meeting_id).remove(spent)
    except Outage:
        with home.engine.begin() as connection:
            rows.save_has_sources(connection, meeting_id, True)  # so that the next round tries again
        raise
    log.info("retention deleted raw chunks", meeting=meeting_id)


def _raw_parts(connection: Connection, meeting_id: str) -> set[str]:
    """The chunks, and the copies of each person's tracks that preparation made of them."""
    raw, shared_with_results = rows.source_parts(connection, meeting_id), set[str]()
    stored = sa.select(tasks.c.stage, tasks.c.files).where(tasks.c.flow_id == meeting_id)
    for stage, files in connection.execute(stored):
        (raw if stage == PREPARE.name else shared_with_results).update(files.split())
    return raw - shared_with_results
