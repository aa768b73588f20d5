"""Search over corrected transcripts. The index catches up before each query, and between queries."""

import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from afterword.domain.errors import DamagedFile, NotFound, Outage
from afterword.domain.transcript import Transcript
from afterword.meetings.home import Home
from afterword.meetings.results import Results
from afterword.planning.queries import index_terms, parse_query
from afterword.store import search_index as index
from afterword.store.tables import meetings
from afterword.workflow import control

_MEETINGS_ON_A_PAGE = 20
_HITS_SHOWN = 3
_HITS_READ = 10_000
_CATCH_UP_S = 2


@dataclass(frozen=True, slots=True)
class Hit:
    line: str
    start_ms: int
    speaker: str | None
    """A name."""
    text: str
    matches: list[tuple[int, int]]
    """Where in `text` each match starts and ends, in code points."""


@dataclass(frozen=True, slots=True)
class FoundMeeting:
    id: str
    title: str
    created_ms: int
    count: int
    """Of lines that match."""
    hits: list[Hit]


@dataclass(frozen=True, slots=True)
class Found:
    meetings: list[FoundMeeting]
    next: int | None
    """Pass it as `after` for older meetings."""
    pending: int
    """Meetings whose latest text is not in the index yet."""


def search(
    home: Home,
    typed: str,
    visible: sa.ColumnElement[bool],
    *,
    meeting_id: str | None = None,
    after: int | None = None,
) -> Found:
    """Newest meeting first, each with its first hits. With `meeting_id`, all the hits of that one."""
    query = parse_query(typed)
    if not query.words:
        return Found([], None, 0)
    among = sa.and_(visible, meetings.c.id == meeting_id) if meeting_id else visible
    pending = catch_up(home, among)
    with home.engine.connect() as connection:
        numbers = index.find_numbers(connection, query, among, after, _HITS_READ)
        by_slot: defaultdict[int, list[int]] = defaultdict(list)
        for number in numbers:
            by_slot[index.slot_of(number)].append(number)
        # Where reading stopped, the last meeting may lack hits. It opens the next page.
        whole = len(by_slot) - (len(numbers) == _HITS_READ)
        slots = list(by_slot)[: min(_MEETINGS_ON_A_PAGE, max(1, whole))]
        shown = {slot: by_slot[slot][::-1][: None if meeting_id else _HITS_SHOWN] for slot in slots}
        entries = index.load_entries(connection, [number for some in shown.values() for number in some])
        headings = index.load_headings(connection, slots)
    found = []
    for heading in headings:
        hits = [
            Hit(
                one.line,
                index.start_ms_of(number),
                heading.names.get(one.speaker),
                one.text,
                query.offsets(one.text),
            )
            for number in shown[heading.slot]
            if (one := entries.get(number))
        ]
        found.append(
            FoundMeeting(heading.id, heading.title, heading.created_ms, len(by_slot[heading.slot]), hits)
        )
    more = len(slots) < len(by_slot) or len(numbers) == _HITS_READ
    return Found(found, slots[-1] if more else None, pending)


def catch_up(home: Home, among: sa.ColumnElement[bool] | None = None) -> int:
    """Index what has changed, for a few seconds at most. Returns how many meetings are left."""
    deadline = time.monotonic() + _CATCH_UP_S
    with home.engine.connect() as connection:
        new = index.lacking_slots(connection)
    for meeting_id in new:
        with home.engine.begin() as connection:
            if control.lock(connection, meeting_id):
                index.give_slot(connection, meeting_id)
    with home.engine.connect() as connection:
        behind = index.meetings_behind(connection, sa.true() if among is None else among)
    left = len(behind)
    for one in behind:
        if time.monotonic() > deadline:
            break
        # A text that cannot be read just now is counted, and must not keep the others from being found.
        with suppress(DamagedFile, Outage, NotFound):
            _index(home, one)
            left -= 1
    return left


def _index(home: Home, behind: index.Behind) -> None:
    results = Results(home, behind.meeting_id)
    transcript = results.draft.corrected.transcript if results.machine_text else Transcript(None, (), ())
    ties: Counter[int] = Counter()
    wanted = {}
    for line in transcript.lines:
        number = index.line_number(behind.slot, line.start_ms, ties[line.start_ms])
        wanted[number] = index.Entry(line.id, line.speaker, line.text)
        ties[line.start_ms] += 1
    with home.engine.connect() as connection:
        had = index.indexed_lines(connection, behind.slot)
    removed = [number for number, entry in had.items() if wanted.get(number) != entry]
    added = [
        (number, entry, index_terms(entry.text))
        for number, entry in wanted.items()
        if had.get(number) != entry
    ]
    names = {speaker.id: speaker.name for speaker in transcript.speakers}
    with home.engine.begin() as connection:
        index.update_meeting(connection, behind, names, removed, added)
