"""Takes in a whole meeting from disk. The same input and options always give the same meeting."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from afterword.domain.documents import to_json
from afterword.domain.errors import UnusableInput
from afterword.domain.files import Blob
from afterword.domain.intake import Heading, Input, Place
from afterword.domain.meeting import Chunk, Options
from afterword.meetings.commands import require_current_version
from afterword.meetings.home import Home
from afterword.pipeline.machines import PIPELINE_VERSION, STAGES
from afterword.store import meetings as rows
from afterword.store.files import blob_of
from afterword.workflow import control

T = TypeVar("T")


def start_meeting(
    connection: Connection, meeting_id: str, heading: Heading, options: Options, *, open_for_ms: int = 0
) -> None:
    """With `open_for_ms`, the call is still going on, and closes by itself after that long."""
    rows.insert_meeting(connection, meeting_id, heading, options, open_for_ms=open_for_ms)
    control.create(connection, meeting_id, PIPELINE_VERSION, STAGES)


def submit(home: Home, source: Input, options: Options) -> str:
    """Store the meeting, or find it and let it go on. Returns its id."""
    blobs = _for_each_file(source, blob_of)
    placed = _placed(source, blobs)
    identity = (source.heading, placed, options.identity())
    meeting_id = hashlib.sha256(
        to_json(tuple[Heading, list[tuple[Place, Chunk]], Options], identity)
    ).hexdigest()[:16]
    with home.engine.connect() as connection:
        known = rows.meeting_exists(connection, meeting_id)
    if not known:
        _copy_sources(home, meeting_id, source, blobs)
        try:
            with home.engine.begin() as connection:
                start_meeting(connection, meeting_id, source.heading, options)
                rows.insert_chunks(connection, meeting_id, placed)
        except IntegrityError:
            known = True  # the same command, started twice
    if known:
        with home.engine.begin() as connection:
            require_current_version(connection, meeting_id)
            rows.save_options(connection, meeting_id, options)
            control.resume(connection, meeting_id)
    return meeting_id


def store_sources(home: Home, meeting_id: str, source: Input) -> list[tuple[Place, Chunk]]:
    """For an input that is not kept anywhere else."""
    return _placed(source, _for_each_file(source, home.storage.of(meeting_id, durable=True).write))


def _placed(source: Input, blobs: dict[Path, Blob]) -> list[tuple[Place, Chunk]]:
    return [(one.place, Chunk(one.name, blobs[one.path] if one.path else None)) for one in source.chunks]


def restore_sources(home: Home, meeting_id: str, source: Input) -> bool:
    """Copy the input in again if its stored copy is damaged. True if it was."""
    with home.engine.connect() as connection:
        parts = rows.source_parts(connection, meeting_id)
    if all(map(home.storage.of(meeting_id).is_intact, parts)):
        return False
    blobs = _for_each_file(source, home.storage.of(meeting_id).write)
    if not parts <= {part for blob in blobs.values() for part in blob.parts}:
        return False
    with home.engine.begin() as connection:
        control.resume(connection, meeting_id)
        rows.save_has_sources(connection, meeting_id, True)
    return True


def _copy_sources(home: Home, meeting_id: str, source: Input, expected: dict[Path, Blob]) -> None:
    for path, blob in _for_each_file(source, home.storage.of(meeting_id).write).items():
        if blob != expected[path]:
            raise UnusableInput(f"{path} changed while it was being read.", "Wait until it is complete.")


def _for_each_file(source: Input, action: Callable[[Path], T]) -> dict[Path, T]:
    paths = list(dict.fromkeys(chunk.path for chunk in source.chunks if chunk.path))
    try:
        with ThreadPoolExecutor(4) as pool:  # hashing and copying release the GIL
            return dict(zip(paths, pool.map(action, paths), strict=True))
    except OSError as error:
        raise UnusableInput(
            f"{error.filename} cannot be read: {error.strerror}.", "Check its permissions."
        ) from error
