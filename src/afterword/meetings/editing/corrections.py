"""Adds a person's correction to a meeting's journal."""

from collections.abc import Callable
from dataclasses import dataclass

import sqlalchemy as sa

from afterword.domain.edits import Author, Change, Review
from afterword.meetings.editing.desk import Draft, desk_of
from afterword.meetings.editing.retrying import refresh_notes
from afterword.meetings.editing.sheet import SheetLine, SheetSpeaker, sheet_line, sheet_speakers
from afterword.meetings.home import Home
from afterword.meetings.results import Results
from afterword.planning.edits.journal import add_up
from afterword.planning.edits.replay import Corrected
from afterword.store import edits
from afterword.store.meetings import no_such_meeting
from afterword.workflow import control
from afterword.workflow.replay import StageStatus


@dataclass(frozen=True, slots=True)
class Changed:
    edit: int | None
    """Its number in the history. None if there was nothing to change."""
    count: int
    lines: list[SheetLine]
    """Those that are new or different."""
    removed: list[str]
    speakers: list[SheetSpeaker]
    review: list[Review]


def correct(home: Home, meeting_id: str, author: Author, plan: Callable[[Draft], Change | None]) -> Changed:
    """`plan` is one of `planning.edits.changes`. It is asked again if another process gets in first."""
    with desk_of(home.engine, meeting_id).lock:
        while True:
            results = Results(home, meeting_id)
            before = results.draft
            if (change := plan(before)) is None:
                return _difference(before.corrected, before.corrected, None, 0)
            if _append(home, results, author, change):
                after = Results(home, meeting_id).draft.corrected
                return _difference(before.corrected, after, len(before.journal) + 1, change.caption.count)


def _append(home: Home, results: Results, author: Author, change: Change) -> bool:
    meeting_id, journal, machine = results.outline.id, results.draft.journal, results.draft.corrected.machine
    assert results.machine_text is not None
    with results.repairing(), home.engine.begin() as connection:
        if control.lock(connection, meeting_id) is None:
            raise no_such_meeting(meeting_id)
        if connection.scalar(sa.select(edits.last_edit_number(sa.literal(meeting_id)))) != len(journal):
            return False
        if machine.key not in edits.kept_machine_texts(connection, meeting_id):
            document = results.files.read(results.machine_text.transcript)
            edits.keep_machine_text(connection, meeting_id, machine.key, machine.talk, document)
        edit = edits.append_edit(connection, meeting_id, len(journal) + 1, author, change)
        if results.flow.stages["summary"].status is StageStatus.PENDING:
            refresh_notes(home, connection, meeting_id, add_up((*journal, edit)))
    return True


def _difference(before: Corrected, after: Corrected, number: int | None, count: int) -> Changed:
    had, has = before.standing.patches, after.standing.patches
    lines = [
        sheet_line(after, line)
        for name, line in after.lines.items()
        if (line is not (was := before.lines.get(name)) and line != was) or had.get(name) is not has.get(name)
    ]
    removed = [name for name in before.lines if name not in after.lines]
    return Changed(number, count, lines, removed, sheet_speakers(after), after.review)
