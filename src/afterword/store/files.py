"""Files by checksum, in a local folder or an S3 bucket.

A part's name is its SHA-256, so a late writer can only write the same bytes again or a part that nobody
names. That is all the fencing that files need.
"""

import hashlib
import io
import os
import re
import shutil
from bisect import bisect_right
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, S3Store

from afterword.domain.errors import DamagedFile, Outage
from afterword.domain.files import PART_BYTES, Blob

if TYPE_CHECKING:
    from obstore.store import RetryConfig

_S3_CODE = re.compile(r"<Code>(\w+)</Code>")


def split_parts(content: bytes | Path) -> Iterator[bytes]:
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as stream:
        yield from iter(partial(stream.read, PART_BYTES), b"")


def checksum(part: bytes) -> str:
    return hashlib.sha256(part).hexdigest()


def blob_of(content: bytes | Path, name_part: Callable[[bytes], str] = checksum) -> Blob:
    """The name that `write` would give. By default nothing is stored."""
    parts = [(len(part), name_part(part)) for part in split_parts(content)]
    return Blob(sum(size for size, _ in parts), tuple(name for _, name in parts))


@contextmanager
def _reaching_storage() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        if code := _S3_CODE.search(str(error)):
            raise Outage(
                f"The file storage answered {code[1]}.",
                "Check it, AFTERWORD_STORAGE_URL and the AWS_* variables.",
            ) from error
        cause = str(error).splitlines()[0]
        raise Outage(
            f"The file storage is unreachable or full: {cause}.", "Free space or bring it back."
        ) from error


class RecentParts:
    """The parts that one thread last read or wrote. A runner's tasks come back to them again and again."""

    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._parts: dict[str, bytes] = {}

    def take(self, path: str) -> bytes | None:
        part = self._parts.pop(path, None)
        self._room += len(part or b"")
        return part

    def put(self, path: str, part: bytes) -> None:
        self.take(path)
        self._parts[path] = part
        self._room -= len(part)
        while self._room < 0:
            self.take(next(iter(self._parts)))


class Storage:
    def __init__(self, store: ObjectStore) -> None:
        self._store = store

    @classmethod
    def local(cls, folder: Path) -> "Storage":
        return cls(LocalStore(folder, mkdir=True))

    @classmethod
    def at(cls, url: str | None, home: Path) -> "Storage":
        """S3's credentials, region and endpoint come from the usual `AWS_*` variables."""
        if url is None:
            return cls.local(home / "files")
        # Outages are waited out above this layer, where the wait is visible.
        retries: RetryConfig = {"max_retries": 3, "retry_timeout": timedelta(seconds=20)}
        # An endpoint that the operator wrote with http:// is meant: MinIO and SeaweedFS start that way.
        with _reaching_storage():
            return cls(S3Store.from_url(url, retry_config=retries, client_options={"allow_http": True}))

    def of(
        self, meeting_id: str, *, durable: bool = False, recent: RecentParts | None = None
    ) -> "MeetingFiles":
        """`durable` flushes each write to disk: for sources, which cannot be made again."""
        return MeetingFiles(self._store, meeting_id, durable, recent)


class MeetingFiles:
    """Implements `domain.files.Files`, and remembers in `written` which parts it stored."""

    def __init__(
        self, store: ObjectStore, meeting_id: str, durable: bool, recent: RecentParts | None
    ) -> None:
        self._store = store
        self._folder = meeting_id
        self._durable = durable
        self._recent = recent
        root = store.prefix if isinstance(store, LocalStore) else None
        self._local_folder = Path(root, meeting_id) if root else None
        self.written: set[str] = set()

    def write(self, content: bytes | Path) -> Blob:
        return blob_of(content, self.write_part)

    def write_part(self, part: bytes) -> str:
        name = checksum(part)
        with _reaching_storage():
            self._store.put(f"{self._folder}/{name}", part, use_multipart=False)
            if self._durable and self._local_folder:
                _flush(self._local_folder / name, self._local_folder, self._local_folder.parent)
        self.written.add(name)
        if self._recent:
            self._recent.put(f"{self._folder}/{name}", part)
        return name

    def read_part(self, name: str) -> bytes:
        if self._recent is None:
            return self._fetch(name)
        path = f"{self._folder}/{name}"
        part = self._recent.take(path) or self._fetch(name)
        self._recent.put(path, part)
        return part

    def _fetch(self, name: str) -> bytes:
        with _reaching_storage():
            try:
                part = bytes(self._store.get(f"{self._folder}/{name}").bytes())
            except FileNotFoundError as error:
                # A worker with a mistyped bucket must not have finished work thrown away as damaged.
                if "NoSuchBucket" in str(error):
                    raise
                raise DamagedFile(name) from None
        if checksum(part) != name:
            raise DamagedFile(name)
        return part

    def read(self, blob: Blob) -> bytes:
        return b"".join(map(self.read_part, blob.parts))

    def open(self, *blobs: Blob) -> BinaryIO:
        return io.BufferedReader(_PartReader(self, blobs))

    def is_intact(self, name: str) -> bool:
        try:
            self._fetch(name)
        except DamagedFile:
            return False
        return True

    def sweep(self, kept: Container[str], older_than: timedelta) -> None:
        """Remove the parts that are not `kept`, and the halves of parts whose writer was killed."""
        cutoff = datetime.now(UTC) - older_than
        self.remove(name for name, at in self.stored_parts().items() if name not in kept and at <= cutoff)
        # A local store stages a write as "name#1", and hides such names from its own listing.
        for half in self._local_folder.glob("*#*") if self._local_folder else ():
            with suppress(FileNotFoundError):
                if half.stat().st_mtime <= cutoff.timestamp():
                    half.unlink()

    def remove_all(self) -> None:
        self.remove(self.stored_parts())
        if self._local_folder:
            shutil.rmtree(self._local_folder, ignore_errors=True)

    def stored_parts(self) -> dict[str, datetime]:
        """Each part, and when it was last written."""
        with _reaching_storage():
            listed = self._store.list(f"{self._folder}/").collect()
        return {entry["path"].rpartition("/")[2]: entry["last_modified"] for entry in listed}

    def remove(self, names: Iterable[str]) -> None:
        with _reaching_storage():
            if self._local_folder:
                for name in names:
                    (self._local_folder / name).unlink(missing_ok=True)
            elif paths := [f"{self._folder}/{name}" for name in names]:
                self._store.delete(paths)  # a thousand to a request


def _flush(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class _PartReader(io.RawIOBase):
    def __init__(self, files: MeetingFiles, blobs: Iterable[Blob]) -> None:
        sized = [
            (name, min(PART_BYTES, blob.size - number * PART_BYTES))
            for blob in blobs
            for number, name in enumerate(blob.parts)
        ]
        self._files = files
        self._names = [name for name, _ in sized]
        self._offsets = [0, *accumulate(size for _, size in sized)]
        self._position = 0
        self._held: tuple[int, bytes] = (-1, b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._offsets[-1]}[whence]
        self._position = max(0, origin + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        number = bisect_right(self._offsets, self._position) - 1
        if number >= len(self._names):
            return 0
        if self._held[0] != number:
            self._held = (number, self._files.read_part(self._names[number]))
        start = self._position - self._offsets[number]
        taken = memoryview(self._held[1])[start : start + len(buffer)]
        buffer[: len(taken)] = taken
        self._position += len(taken)
        return len(taken)
