"""Meetings, newest first. A page costs the same however many there are, and however deep it lies."""

import re
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from afterword.domain.documents import from_json
from afterword.domain.errors import UnusableInput
from afterword.domain.meeting import Meeting
from afterword.domain.outputs import RecordingOutput
from afterword.meetings.home import Home
from afterword.meetings.people.access import Caller, visible_to
from afterword.meetings.report import make_report
from afterword.pipeline.machines import MeetingStatus
from afterword.store.meetings import load_outlines
from afterword.store.tables import meetings
from afterword.workflow.views import FlowView, read_flows

MAX_PAGE = 200
_CURSOR = re.compile(r"([0-9]{1,15})-([0-9a-z]+)")


@dataclass(frozen=True, slots=True)
class Listed:
    id: str
    title: str
    status: MeetingStatus
    progress: float
    duration_ms: int
    created_ms: int
    """In Unix time."""
    started_at: datetime | None
    participants: tuple[str, ...]
    """Their names."""
    has_poster: bool


@dataclass(frozen=True, slots=True)
class Page:
    meetings: list[Listed]
    next: str | None
    """Pass it as `after` for the next page. None on the last."""


def list_meetings(home: Home, caller: Caller, *, limit: int = 50, after: str | None = None) -> Page:
    newest = sa.select(meetings.c.id, meetings.c.created_ms).where(visible_to(caller))
    if after:
        newest = newest.where(_older_than(after))
    newest = newest.order_by(meetings.c.created_ms.desc(), meetings.c.id.desc())
    with home.engine.connect() as connection:
        found = connection.execute(newest.limit(limit + 1)).all()
        ids = [row.id for row in found[:limit]]
        outlines, flows = load_outlines(connection, ids), read_flows(connection, ids)
    return Page(
        [
            _listed(outlines[row.id], flows[row.id], row.created_ms)
            for row in found
            if row.id in outlines and row.id in flows and flows[row.id].stages  # unless deleted meanwhile
        ],
        f"{found[limit - 1].created_ms}-{ids[-1]}" if len(found) > limit else None,
    )


def _older_than(cursor: str) -> sa.ColumnElement[bool]:
    match = _CURSOR.fullmatch(cursor)
    if match is None:
        raise UnusableInput("`after` is not the mark of a page.", "Pass the `next` of the page before.")
    created_ms = int(match[1])
    return (meetings.c.created_ms <= created_ms) & (
        (meetings.c.created_ms < created_ms) | (meetings.c.id < match[2])
    )


def _listed(outline: Meeting, flow: FlowView, created_ms: int) -> Listed:
    report, recording = make_report(outline, flow), flow.stages["recording"].output
    return Listed(
        id=outline.id,
        title=outline.title,
        status=report.status,
        progress=report.progress,
        duration_ms=report.duration_ms,
        created_ms=created_ms,
        started_at=outline.started_at,
        participants=tuple(person.name for person in outline.participants),
        has_poster=bool(recording and from_json(RecordingOutput, recording).poster),
    )
