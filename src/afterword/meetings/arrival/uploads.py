"""One file that arrives in pieces, over as many requests and restarts as it takes.

Its parts go straight into the folder of the meeting that it will become, so finishing copies nothing. No
sweep visits that folder before the meeting exists, and the meeting is made in the transaction that names the
last part.
"""

import shutil
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PureWindowsPath

import sqlalchemy as sa
from sqlalchemy import Connection

from afterword.domain.documents import from_json, to_json
from afterword.domain.errors import Conflict, NotFound, UnusableInput
from afterword.domain.files import PART_BYTES, Blob
from afterword.domain.intake import Heading
from afterword.domain.meeting import Chunk
from afterword.importers.manifest import Text
from afterword.importers.plain import WHOLE_FILE
from afterword.meetings.arrival.orders import Choices, Order, new_meeting_id, order_from, place_order
from afterword.meetings.home import Home
from afterword.meetings.people.access import Caller
from afterword.meetings.people.credentials import DAY_MS
from afterword.meetings.refusals import TooLarge
from afterword.meetings.settings import Settings
from afterword.store import meetings as rows
from afterword.store.service_tables import upload_tails, uploads
from afterword.workflow.tables import now_ms

KEPT_MS = 7 * DAY_MS
"""An upload that nobody touches for this long is given up."""

_ZIP = b"PK\x03\x04"


class UploadState(StrEnum):
    RECEIVING = "receiving"
    UNPACKING = "unpacking"
    DONE = "done"
    """The meeting exists, under the upload's id."""
    FAILED = "failed"


class FileChoices(Choices):
    filename: Text = "recording"
    title: Text | None = None


@dataclass(frozen=True, slots=True)
class FileOrder:
    order: Order
    filename: str
    title: str | None


@dataclass(frozen=True, slots=True)
class Upload:
    id: str
    uploader: str
    wanted: FileOrder
    metadata: str
    length: int
    received: int
    parts: tuple[str, ...]
    state: UploadState
    problem: str | None
    changed_ms: int


def max_upload_bytes(settings: Settings) -> int:
    return round(settings.max_upload_gb * 10**9)


def begin(home: Home, caller: Caller, length: int, choices: FileChoices, metadata: str) -> Upload:
    if length == 0:
        raise UnusableInput("The file is empty.", "Check that it was saved or copied to its end.")
    if length > max_upload_bytes(home.settings):
        raise TooLarge(
            f"The file is larger than {home.settings.max_upload_gb:g} GB.",
            "An administrator can raise AFTERWORD_MAX_UPLOAD_GB.",
        )
    if home.settings.storage_url is None and length > shutil.disk_usage(home.settings.home).free:
        raise TooLarge("The server's disk has no room for this file.", "Ask an administrator to free space.")
    filename = PureWindowsPath(choices.filename).name.lstrip(".") or "recording"  # it knows both slashes
    wanted = FileOrder(order_from(home, caller, choices), filename, choices.title or None)
    upload_id = new_meeting_id()
    with home.engine.begin() as connection:
        connection.execute(
            uploads.insert().values(
                id=upload_id,
                uploader=caller.key,
                order=to_json(FileOrder, wanted).decode(),
                metadata=metadata,
                length=length,
                received=0,
                parts="",
                state=UploadState.RECEIVING,
                changed_ms=now_ms(),
            )
        )
        return load(connection, upload_id)


def _no_such_upload() -> NotFound:
    return NotFound("There is no such upload.", "Start it again.")


def load(connection: Connection, upload_id: str) -> Upload:
    row = connection.execute(uploads.select().where(uploads.c.id == upload_id)).first()
    if row is None:
        raise _no_such_upload()
    return Upload(
        row.id,
        row.uploader,
        from_json(FileOrder, row.order),
        row.metadata,
        row.length,
        row.received,
        tuple(row.parts.split()),
        UploadState(row.state),
        row.problem,
        row.changed_ms,
    )


def find(home: Home, caller: Caller, upload_id: str) -> Upload:
    """Only for whoever began it."""
    with home.engine.connect() as connection:
        upload = load(connection, upload_id)
    if upload.uploader != caller.key:
        raise _no_such_upload()
    return upload


def require_offset(upload: Upload, offset: int) -> None:
    if offset != upload.received:
        raise Conflict(
            f"The upload stands at byte {upload.received}, not {offset}.",
            "Ask with HEAD, and go on from there.",
        )


def append(home: Home, upload: Upload, content: bytes) -> Upload:
    """Store bytes for good. They must not cross the end of a part, or of the file."""
    received, parts, state = upload.received + len(content), upload.parts, UploadState.RECEIVING
    own_tail = upload_tails.c.upload_id == upload.id
    fills_a_part = received % PART_BYTES == 0 or received == upload.length
    if fills_a_part:
        with home.engine.connect() as connection:
            pieces = sa.select(upload_tails.c.content).where(own_tail).order_by(upload_tails.c.position)
            part = b"".join([*connection.scalars(pieces), content])
        parts += (home.storage.of(upload.id, durable=True).write_part(part),)
    if received == upload.length:
        state = UploadState.UNPACKING if _needs_an_importer(home, upload, parts[0]) else UploadState.DONE
    # Two requests may hold one upload, when the first one's connection is dead but not yet closed.
    unmoved = uploads.update().where(
        uploads.c.id == upload.id,
        uploads.c.received == upload.received,
        uploads.c.state == UploadState.RECEIVING,
    )
    changed_ms = 0 if state is UploadState.UNPACKING else now_ms()  # 0: nobody is unpacking it yet
    moved = unmoved.values(received=received, parts=" ".join(parts), state=state, changed_ms=changed_ms)
    with home.engine.begin() as connection:
        if connection.execute(moved).rowcount:
            if fills_a_part:
                connection.execute(upload_tails.delete().where(own_tail))
            else:
                tail = {"upload_id": upload.id, "position": upload.received, "content": content}
                connection.execute(upload_tails.insert(), tail)
            if state is UploadState.DONE:
                _make_meeting(connection, upload, Blob(received, parts))
            return load(connection, upload.id)
        given_up = not connection.scalar(sa.select(sa.exists().where(uploads.c.id == upload.id)))
        given_up = given_up and not rows.meeting_exists(connection, upload.id)
    if given_up:
        home.storage.of(upload.id).remove_all()
        raise _no_such_upload()
    raise Conflict("Another request has added to this upload.", "Ask with HEAD, and go on from there.")


def _needs_an_importer(home: Home, upload: Upload, first_part: str) -> bool:
    # A Matroska sound file may hold a track for each person, as Jitsi's recorder writes it.
    several_tracks = upload.wanted.filename.lower().endswith(".mka")
    return several_tracks or home.storage.of(upload.id).read_part(first_part).startswith(_ZIP)


def _make_meeting(connection: Connection, upload: Upload, blob: Blob) -> None:
    wanted = upload.wanted
    heading = Heading(wanted.title or PureWindowsPath(wanted.filename).stem)
    place_order(connection, upload.id, heading, wanted.order)
    rows.insert_chunks(connection, upload.id, [(WHOLE_FILE, Chunk(wanted.filename, blob))])


def give_up(home: Home, upload_id: str) -> None:
    """A meeting that it has already become stays."""
    unfinished = uploads.update().where(uploads.c.id == upload_id, uploads.c.state != UploadState.DONE)
    with home.engine.begin() as connection:
        stopped = connection.execute(unfinished.values(state=UploadState.FAILED)).rowcount
    if stopped:
        home.storage.of(upload_id).remove_all()
    with home.engine.begin() as connection:
        connection.execute(uploads.delete().where(uploads.c.id == upload_id))


def give_up_forgotten(home: Home) -> None:
    forgotten = (uploads.c.state != UploadState.UNPACKING, uploads.c.changed_ms < now_ms() - KEPT_MS)
    with home.engine.connect() as connection:
        upload_ids = connection.scalars(sa.select(uploads.c.id).where(*forgotten)).all()
    for upload_id in upload_ids:
        give_up(home, upload_id)
