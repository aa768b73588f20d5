"""Sends a meeting to another Afterword, through the same API that a conferencing server uses."""

import hashlib
import time
import zipfile
from base64 import b64encode
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import httpx2

from afterword.domain.documents import to_json
from afterword.domain.errors import Conflict, Hopeless, Problem, UnusableInput
from afterword.domain.files import PART_BYTES
from afterword.domain.intake import Input, InputChunk
from afterword.importers.manifest import MANIFEST, read_manifest
from afterword.store.files import blob_of

REQUEST_BYTES = 8 * PART_BYTES  # under the 100 MB that proxies often allow
PATIENCE_S = 120
_USUAL_CHUNK_MS = 5000
_TUS = {"Tus-Resumable": "1.0.0"}

Progress = Callable[[int, int], None]
"""Bytes sent, and bytes in all."""


class Server:
    """Every call that it makes is safe to repeat, so it waits out a restart or a dropped connection."""

    def __init__(self, url: str, token: str) -> None:
        self.site = url.strip().rstrip("/").removesuffix("/api/v1")
        if not self.site.lower().startswith(("http://", "https://")):
            raise UnusableInput(f"{url!r} is not a web address.", "Start it with https:// or http://.")
        if not (token.isascii() and token.strip().isprintable() and token.strip()):
            raise UnusableInput(
                "That is not a token.", "`afterword token create NAME --scope ingest` makes one."
            )
        headers = {"Authorization": f"Bearer {token.strip()}"}
        try:
            self._client = httpx2.Client(base_url=f"{self.site}/api/v1", headers=headers, timeout=120)
        except httpx2.InvalidURL as error:
            raise UnusableInput(f"{url!r} is not a web address: {error}.") from error
        self._reached = False

    def close(self) -> None:
        self._client.close()

    def call(self, method: str, path: str, **options: Any) -> httpx2.Response:
        deadline, pause_s = time.monotonic() + PATIENCE_S, 0.25
        while True:
            try:
                response = self._client.request(method, path, **options)
            except httpx2.TransportError as error:
                cause = str(error) or type(error).__name__
            else:
                if response.status_code < 500 and response.status_code != 429:
                    self._reached = True
                    return _accepted(response)
                cause = _explanation(response)
            # An address that has never answered is more likely mistyped than restarting.
            if not self._reached or time.monotonic() > deadline:
                raise Problem(
                    f"{self.site} does not answer: {cause.rstrip('.')}.", "Check it and push again."
                )
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, 5)


def _accepted(response: httpx2.Response) -> httpx2.Response:
    if not response.is_success:
        kind = {409: Conflict, 413: UnusableInput, 422: UnusableInput}.get(response.status_code, Hopeless)
        raise kind(f"The server refused: {_explanation(response)}")
    return response


def _explanation(response: httpx2.Response) -> str:
    if response.headers.get("content-type") == "application/problem+json" and response.content:
        return str(response.json()["detail"])
    moved = f", to {response.headers['location']}" if response.has_redirect_location else ""
    return f"{response.status_code} {response.reason_phrase}{moved}."


def push(server: Server, path: Path, choices: Mapping[str, Any], progress: Progress) -> str:
    """The meeting's id. A meeting folder goes chunk by chunk, and anything else as one upload."""
    path = path.absolute().parent if path.name == MANIFEST else path.resolve()
    try:
        if path.is_file():
            return upload(server, path, choices, progress)
        if not path.is_dir():
            raise UnusableInput(f"There is no file or folder {path}.", "Check the path.")
        if (path / MANIFEST).is_file():
            source = read_manifest(path)
            if all(chunk.path and chunk.path.stat().st_size <= REQUEST_BYTES for chunk in source.chunks):
                return _send_chunks(server, source, choices, progress)
            files = {path / MANIFEST, *(chunk.path for chunk in source.chunks if chunk.path)}
        else:
            files = {file for file in path.rglob("*") if file.is_file() and not file.is_symlink()}
        with TemporaryDirectory() as scratch:
            return upload(server, _zipped(path, files, Path(scratch)), choices, progress)
    except OSError as error:
        raise UnusableInput(f"{error.filename or path}: {error.strerror}.") from error


def _zipped(folder: Path, files: set[Path], scratch: Path) -> Path:
    archive = scratch / f"{folder.name}.zip"
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as writer:
        for file in sorted(files):
            writer.write(file, folder.name / file.relative_to(folder.resolve()))
    return archive


def open_meeting(server: Server, source: Input, choices: Mapping[str, Any], key: str) -> str:
    heading = source.heading
    body = {
        "title": heading.title,
        "started_at": heading.started_at.isoformat() if heading.started_at else None,
        "organizer": heading.organizer,
        "participants": [asdict(person) for person in heading.participants],
        **choices,
    }
    return str(server.call("POST", "/meetings", json=body, headers={"Idempotency-Key": key}).json()["id"])


def send_chunk(server: Server, meeting_id: str, chunk: InputChunk) -> int:
    """Its size."""
    assert chunk.path is not None
    place, content = chunk.place, chunk.path.read_bytes()
    query = {"start_ms": place.start_ms, "layer": place.layer, "run": place.run}
    participant = quote(place.participant or "", safe="").replace(".", "%2E")
    server.call(
        "PUT",
        f"/meetings/{meeting_id}/chunks/{participant}/{place.kind}/{place.number}",
        params={name: value for name, value in query.items() if value is not None},
        content=content,
    )
    return len(content)


def _send_chunks(server: Server, source: Input, choices: Mapping[str, Any], progress: Progress) -> str:
    # The same folder and options give the same meeting, so a push that was cut short can be run again.
    blobs = [(chunk.place, blob_of(chunk.path)) for chunk in source.chunks if chunk.path]
    key = hashlib.sha256(to_json(object, [source.heading, blobs, choices])).hexdigest()
    meeting_id = open_meeting(server, source, choices, key)
    sent, total = 0, sum(blob.size for _, blob in blobs)
    pool = ThreadPoolExecutor(4)
    try:
        for size in pool.map(lambda chunk: send_chunk(server, meeting_id, chunk), in_order_of_time(source)):
            sent += size
            progress(sent, total)
    finally:
        pool.shutdown(cancel_futures=True)
    server.call("POST", f"/meetings/{meeting_id}/finish", json={"chunks": len(source.chunks)})
    return meeting_id


def in_order_of_time(source: Input) -> list[InputChunk]:
    """As near as the folder tells, so that the server can work while the rest is on its way."""
    at_ms, timed = 0, []
    for chunk in source.chunks:
        at_ms = at_ms + _USUAL_CHUNK_MS if chunk.place.start_ms is None else chunk.place.start_ms
        timed.append((at_ms, chunk))
    return [chunk for _, chunk in sorted(timed, key=lambda pair: pair[0])]


def upload(server: Server, file: Path, choices: Mapping[str, Any], progress: Progress) -> str:
    size = file.stat().st_size
    metadata = ",".join(
        f"{name} {b64encode(str(value).encode(errors='replace')).decode()}"
        for name, value in {"filename": file.name, **choices}.items()
    )
    begun = server.call(
        "POST", "/uploads", headers=_TUS | {"Upload-Length": str(size), "Upload-Metadata": metadata}
    )
    address, offset = f"/uploads/{begun.headers['location'].rpartition('/')[2]}", 0
    with file.open("rb") as content:
        while offset < size:
            content.seek(offset)
            piece = content.read(min(REQUEST_BYTES, size - offset))
            if not piece:
                raise UnusableInput(f"{file} changed while it was being read.", "Wait until it is complete.")
            headers = _TUS | {"Upload-Offset": str(offset), "Content-Type": "application/offset+octet-stream"}
            try:
                answer = server.call("PATCH", address, headers=headers, content=piece)
            except Conflict:  # a try that broke off was kept in part
                answer = server.call("HEAD", address, headers=_TUS)
            offset = int(answer.headers["upload-offset"])
            progress(offset, size)
    while (standing := server.call("GET", address).json())["state"] == "unpacking":
        time.sleep(0.5)
    if standing["meeting"] is None:
        raise UnusableInput(standing["problem"])
    return str(standing["meeting"])
