"""A meeting that arrives while people talk. Every call here is safe to repeat."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from afterword.domain.errors import UnusableInput
from afterword.domain.intake import Heading
from afterword.domain.limits import MAX_PARTICIPANTS
from afterword.domain.meeting import Participant
from afterword.meetings.arrival.orders import Choices, new_meeting_id, order_from, place_order
from afterword.meetings.commands import require_sources
from afterword.meetings.home import Home
from afterword.meetings.people.access import Caller
from afterword.meetings.settings import Settings
from afterword.store import live
from afterword.store import meetings as rows
from afterword.workflow import control


def open_meeting(
    home: Home, caller: Caller, heading: Heading, choices: Choices, key: str | None = None
) -> str:
    """The meeting's id. With a `key`, the caller's repeat finds the same meeting."""
    order = order_from(home, caller, choices)
    meeting_id = hashlib.sha256(f"{caller.key}\n{key}".encode()).hexdigest()[:24] if key else new_meeting_id()
    try:
        with home.engine.begin() as connection:
            place_order(connection, meeting_id, heading, order, open_for_ms=_ms(home.settings.quiet_minutes))
    except IntegrityError:
        if not key:
            raise
    return meeting_id


def put_participant(home: Home, meeting_id: str, participant_id: str, given: Mapping[str, Any]) -> bool:
    """True for a new one. `given` has fields of `Participant`; those left out stay as they are."""
    with home.engine.begin() as connection:
        control.lock(connection, meeting_id)
        people = rows.load_outline(connection, meeting_id).participants
        before = next((person for person in people if person.id == participant_id), None)
        person = replace(before or Participant(participant_id, participant_id), **given)
        person = replace(person, name=person.name or participant_id, email=person.email or None)
        if before is None:
            if len(people) >= MAX_PARTICIPANTS:
                raise UnusableInput(f"A meeting has at most {MAX_PARTICIPANTS} participants.")
            live.insert_participant(connection, meeting_id, person, len(people))
        else:
            live.update_participant(connection, meeting_id, person)
        if person != before:
            require_sources(connection, meeting_id)  # names are drawn into the video
            control.touch(connection, meeting_id, urgent=False)
    return before is None


def chunks_have_come(connection: Connection, meeting_id: str, settings: Settings) -> None:
    """Put off the closing, or bring it about if they were the last. The caller holds the meeting's lock."""
    finished_ms, expected = live.ending(connection, meeting_id)
    whole = bool(expected) and _close_if_whole(connection, meeting_id, expected)
    if finished_ms is None:
        live.close_in(connection, meeting_id, _ms(settings.quiet_minutes))
    elif expected and not whole:
        live.close_in(connection, meeting_id, _ms(settings.finish_wait_minutes))
    control.touch(connection, meeting_id, urgent=whole)


def finish(home: Home, meeting_id: str, chunks: int | None = None) -> None:
    """The call has ended. With `chunks`, the meeting stays open a little longer if fewer have come."""
    with home.engine.begin() as connection:
        if control.lock(connection, meeting_id) is None:
            raise rows.no_such_meeting(meeting_id)
        was_open = not rows.load_outline(connection, meeting_id).finished
        first = live.mark_finished(connection, meeting_id)
        if chunks is None:
            live.close_in(connection, meeting_id, 0)
        elif not _close_if_whole(connection, meeting_id, chunks):
            live.expect_chunks(connection, meeting_id, chunks)
            if first:
                live.close_in(connection, meeting_id, _ms(home.settings.finish_wait_minutes))
        if was_open or first:
            control.touch(connection, meeting_id)


def _close_if_whole(connection: Connection, meeting_id: str, expected: int) -> bool:
    whole = rows.count_chunks(connection, meeting_id) >= expected
    if whole:
        live.expect_chunks(connection, meeting_id, None)
        live.close_in(connection, meeting_id, 0)
    return whole


def _ms(minutes: float) -> int:
    return max(1, round(minutes * 60_000))
