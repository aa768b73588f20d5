"""Turns an uploaded archive into a meeting. Importers may open media, so that runs in a child process."""

import pickle
import re
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa
import structlog

from afterword.domain.errors import DamagedFile, Hopeless, NotFound, Outage
from afterword.domain.wording import one_line
from afterword.importers.detect import read_input
from afterword.meetings.arrival.intake import store_sources
from afterword.meetings.arrival.orders import place_order
from afterword.meetings.arrival.uploads import Upload, UploadState, load
from afterword.meetings.home import Home, open_home
from afterword.store import meetings as rows
from afterword.store.service_tables import uploads
from afterword.workflow.tables import now_ms

log = structlog.get_logger()

_BEAT_S = 0.5
_SILENCE_MS = 20_000
_TRY_LATER = 75  # EX_TEMPFAIL
_NAME_BYTES = 255
_FOLDER = "Meeting"  # an importer may take the title from it


def _change(upload_id: str) -> sa.Update:
    return uploads.update().where(uploads.c.id == upload_id, uploads.c.state == UploadState.UNPACKING)


def unpack_next(home: Home, stopping: threading.Event) -> None:
    """One whose process has gone silent is taken over: doing it twice does no harm."""
    due = (uploads.c.state == UploadState.UNPACKING, uploads.c.changed_ms < now_ms() - _SILENCE_MS)
    with home.engine.connect() as connection:
        upload_id = connection.scalar(sa.select(uploads.c.id).where(*due).limit(1))
    if upload_id is None:
        return
    command = [sys.executable, "-P", "-m", __name__, upload_id]
    with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as child:
        assert child.stdin is not None
        with child.stdin:
            pickle.dump(home.settings, child.stdin)
        while child.poll() is None:
            with home.engine.begin() as connection:
                connection.execute(_change(upload_id).values(changed_ms=now_ms()))
            if stopping.wait(_BEAT_S):
                child.terminate()
                return
    if child.returncode == _TRY_LATER:
        log.warning("an upload will be unpacked later", meeting=upload_id)
    elif child.returncode:
        _fail(home, upload_id, "Unpacking this file crashed. The server's log says why.")


def _fail(home: Home, upload_id: str, problem: str) -> None:
    failed = _change(upload_id).values(
        state=UploadState.FAILED, problem=one_line(problem), changed_ms=now_ms()
    )
    with home.engine.begin() as connection:
        first = connection.execute(failed).rowcount
    if first:
        home.storage.of(upload_id).remove_all()


def _unpack(home: Home, upload: Upload, scratch: Path) -> None:
    files, wanted = home.storage.of(upload.id), upload.wanted
    archive = scratch / _FOLDER / wanted.filename.encode()[-_NAME_BYTES:].decode(errors="ignore")
    archive.parent.mkdir()
    (scratch / "unpacked").mkdir()
    with archive.open("wb") as copy:
        copy.writelines(map(files.read_part, upload.parts))
    source = read_input(archive, scratch / "unpacked")
    placed = store_sources(home, upload.id, source)
    heading = replace(source.heading, title=wanted.title or source.heading.title)
    with home.engine.begin() as connection:
        if connection.execute(
            _change(upload.id).values(state=UploadState.DONE, changed_ms=now_ms())
        ).rowcount:
            place_order(connection, upload.id, heading, wanted.order)
            rows.insert_chunks(connection, upload.id, placed)
        made, sources = rows.meeting_exists(connection, upload.id), rows.source_parts(connection, upload.id)
    if made:
        files.remove(set(upload.parts) - sources)
    else:
        files.remove_all()


def _main(upload_id: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TRY_LATER))
    home = open_home(pickle.load(sys.stdin.buffer))
    with suppress(NotFound), home.scratch() as scratch:
        with home.engine.connect() as connection:
            upload = load(connection, upload_id)
        try:
            _unpack(home, upload, scratch)
        except (Hopeless, DamagedFile) as problem:
            # The sender knows the file by its own name, and has no business with the server's paths.
            _fail(home, upload_id, re.sub(rf"{re.escape(str(scratch))}/\w+/", "", str(problem)))
        except OSError as error:
            _fail(home, upload_id, f"The server could not unpack this file: {error.strerror}.")
        except Outage:
            sys.exit(_TRY_LATER)


if __name__ == "__main__":
    _main(sys.argv[1])
