"""The transcript as someone who corrects it sees it, with its history."""

import hashlib
from dataclasses import dataclass

from afterword.domain.edits import Deed, Review
from afterword.domain.errors import NotFound
from afterword.domain.notes import Notes
from afterword.domain.transcript import Line, Word
from afterword.meetings.editing.desk import desk_of
from afterword.meetings.home import Home
from afterword.meetings.results import Results
from afterword.planning.edits.journal import undone_numbers
from afterword.planning.edits.machine import machine_key
from afterword.planning.edits.replay import Corrected
from afterword.store import edits


@dataclass(frozen=True, slots=True)
class SheetLine:
    id: str
    speaker: str | None
    start_ms: int
    end_ms: int
    text: str
    words: tuple[Word, ...]
    revision: str
    """Send it back with a correction, so that nobody else's is overwritten."""
    edited: bool
    confirmed: bool
    """A person chose its speaker."""


@dataclass(frozen=True, slots=True)
class SheetSpeaker:
    id: str
    name: str
    confirmed: bool


@dataclass(frozen=True, slots=True)
class Sheet:
    version: str
    language: str | None
    speakers: list[SheetSpeaker]
    lines: list[SheetLine]
    review: list[Review]
    notes: Notes | None
    notes_outdated: bool


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    number: int
    action: Deed
    author: str
    at_ms: int
    """Unix time."""
    start_ms: int | None
    before: str
    after: str
    count: int
    undone: bool


@dataclass(frozen=True, slots=True)
class MachineVersion:
    key: str
    kept_ms: int | None
    """Unix time. None for a current text that nobody has corrected yet."""
    current: bool


def sheet_version(results: Results) -> str:
    """Changes whenever the sheet does."""
    draft = results.draft
    last_ms = draft.journal[-1].at_ms if draft.journal else 0
    state = (draft.corrected.machine.key, len(draft.journal), last_ms, results.flow.stages["summary"].output)
    return hashlib.sha256(repr(state).encode()).hexdigest()[:32]


def read_sheet(results: Results) -> Sheet:
    now = results.draft.corrected
    return Sheet(
        sheet_version(results),
        now.transcript.language,
        sheet_speakers(now),
        [sheet_line(now, line) for line in now.lines.values()],
        now.review,
        results.notes,
        results.notes_outdated,
    )


def sheet_line(now: Corrected, line: Line) -> SheetLine:
    patch = now.standing.patches.get(line.id)
    return SheetLine(
        line.id,
        line.speaker,
        line.start_ms,
        line.end_ms,
        line.text,
        line.words,
        now.revision(line),
        edited=bool(patch and (patch.written or patch.struck)),
        confirmed=bool(patch and patch.speaker),
    )


def sheet_speakers(now: Corrected) -> list[SheetSpeaker]:
    return [SheetSpeaker(one.id, one.name, one.id in now.cast.vouched) for one in now.speakers]


def read_history(
    home: Home, meeting_id: str, *, before: int | None = None, limit: int = 100
) -> list[HistoryEntry]:
    """Newest first."""
    journal = desk_of(home.engine, meeting_id).journal()
    undone = undone_numbers(journal)
    return [
        HistoryEntry(
            edit.number,
            edit.change.caption.action,
            edit.author.name,
            edit.at_ms,
            edit.change.caption.start_ms,
            edit.change.caption.before,
            edit.change.caption.after,
            edit.change.caption.count,
            edit.number in undone,
        )
        for edit in reversed(journal[: before and before - 1][-limit:])
    ]


def machine_versions(home: Home, results: Results) -> list[MachineVersion]:
    """Oldest first."""
    with home.engine.connect() as connection:
        kept: dict[str, int | None] = dict(edits.kept_machine_texts(connection, results.outline.id))
    current = machine_key(results.machine_text.transcript) if results.machine_text else None
    if current:
        kept.setdefault(current, None)
    return [MachineVersion(key, kept_ms, key == current) for key, kept_ms in kept.items()]


def machine_document(home: Home, results: Results, key: str) -> bytes:
    """A `transcript.json` with no correction in it. `key` may be "current"."""
    if (made := results.machine_text) and key in ("current", machine_key(made.transcript)):
        with results.repairing():
            return results.files.read(made.transcript)
    with home.engine.connect() as connection:
        if key not in edits.kept_machine_texts(connection, results.outline.id):
            raise NotFound(f"This meeting has no machine transcript {key!r}.")
        return edits.load_machine_text(connection, results.outline.id, key)
