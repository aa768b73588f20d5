"""Takes in a live meeting's chunks, in any order and any number of times."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from sqlalchemy import Connection

from afterword.domain.errors import Conflict, Hopeless, NotFound, UnusableInput
from afterword.domain.files import Blob
from afterword.domain.intake import Place
from afterword.domain.meeting import Chunk
from afterword.meetings.arrival.live import chunks_have_come
from afterword.meetings.commands import require_sources
from afterword.meetings.home import Home
from afterword.store import live
from afterword.store import meetings as rows
from afterword.store.batching import Batcher
from afterword.workflow import control

MAX_CHUNK_BYTES = 256 << 20
MAX_CHUNK_NUMBER = 9_999_999


@dataclass(frozen=True, slots=True)
class _Arrival:
    meeting_id: str
    place: Place
    blob: Blob


class ChunkIntake:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._batcher: Batcher[_Arrival, bool] = Batcher(partial(_record, home))

    def add(self, meeting_id: str, place: Place, blob: Blob) -> bool:
        """False for a repeat. Store the blob durably first: if it is refused, the sweep removes it."""
        try:
            return self._batcher.submit(_Arrival(meeting_id, place, blob))
        except NotFound:  # it was deleted while the bytes were on their way
            self._home.storage.of(meeting_id).remove_all()
            raise


def _record(home: Home, arrivals: Sequence[_Arrival]) -> list[bool | Exception]:
    outcomes: dict[int, bool | Exception] = {}
    # Every process locks meetings in the same order, so that none can deadlock.
    ordered = sorted(enumerate(arrivals), key=lambda pair: pair[1].meeting_id)
    with home.engine.begin() as connection:
        for meeting_id, group in groupby(ordered, key=lambda pair: pair[1].meeting_id):
            control.lock(connection, meeting_id)
            changed = False
            for number, arrival in group:
                try:
                    outcomes[number] = is_new = _insert(connection, arrival)
                    changed |= is_new
                except Hopeless as refusal:
                    outcomes[number] = refusal
            if changed:
                chunks_have_come(connection, meeting_id, home.settings)
    return [outcomes[number] for number in range(len(arrivals))]


def _insert(connection: Connection, arrival: _Arrival) -> bool:
    """A refusal has written nothing."""
    place = arrival.place
    name = "/".join(filter(None, (place.participant, place.kind, place.layer, place.run, str(place.number))))
    row = rows.chunk_row(arrival.meeting_id, place, Chunk(name, arrival.blob))
    found = live.surroundings(connection, row)
    if found is None:
        raise rows.no_such_meeting(arrival.meeting_id)
    if found.sources_removed:
        require_sources(connection, arrival.meeting_id)
    if not found.has_participant:
        raise UnusableInput(
            f"{place.participant!r} is not a participant of this meeting.",
            "Add them with PUT /meetings/{id}/participants/{participant}, and send the chunk again.",
        )
    if found.parts is None:
        live.insert_chunk(connection, row)
        return True
    if (found.parts, found.start_ms) != (row["parts"], place.start_ms):
        difference = "other bytes" if found.parts != row["parts"] else "another start_ms"
        raise Conflict(
            f"The chunk {name} is already here with {difference}.",
            "The first one stands. After a restart of the recorder, number its chunks under a new `run`.",
        )
    return False
