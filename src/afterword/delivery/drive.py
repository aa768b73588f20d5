"""Puts files on a WebDAV drive and gets their links."""

import time
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, BinaryIO
from xml.etree import ElementTree

import httpx2

from afterword.delivery.addresses import DriveAddress
from afterword.delivery.connections import CONNECT_TIMEOUT_S, web_client
from afterword.delivery.settings import DeliverySettings
from afterword.domain.delivery import LONGEST_ANSWER_S
from afterword.domain.errors import Hopeless, Problem

_BLOCK_BYTES = 1 << 20
# Under the 100 MB cap of common proxies. Nextcloud takes up to 10,000 chunks of 5 MB to 5 GB.
NEXTCLOUD_CHUNK_BYTES = 64 << 20
_ASSEMBLY_POLL_S = 5
_GATEWAY_TIMEOUTS = (504, 524)
_PUBLIC_LINK = "3"

_SIZE = b'<propfind xmlns="DAV:"><prop><getcontentlength/></prop></propfind>'
_YANDEX_PUBLISH = (
    b'<propertyupdate xmlns="DAV:"><set><prop>'
    b'<public_url xmlns="urn:yandex:disk:meta">true</public_url>'
    b"</prop></set></propertyupdate>"
)
_XML = {"Content-Type": "application/xml; charset=utf-8"}

_LASTING = {
    401: "Check the login in AFTERWORD_WEBDAV_URL: Nextcloud and Yandex Disk want an app password.",
    402: "The drive allows WebDAV only on a paid plan.",
    403: "Check that this login may write to the folder and share it.",
    404: "Check the path in AFTERWORD_WEBDAV_URL.",
    405: "Check that AFTERWORD_WEBDAV_URL is a WebDAV address, and not that of the drive's web page.",
    413: "Raise the largest upload that the drive and its proxy allow.",
    507: "The drive is full. Free some space.",
}

Path = tuple[str, ...]


@contextmanager
def open_drive(settings: DeliverySettings) -> Iterator["Drive"]:
    if settings.webdav_url is None:
        raise Hopeless("This worker has no drive.", "Set AFTERWORD_WEBDAV_URL on every worker.")
    address = DriveAddress.parse(settings.webdav_url.get_secret_value())
    with web_client("The drive", settings.delivery_ca_file, answer_timeout_s=15) as client:
        if address.login:
            client.auth = (address.login.user, address.login.password)
        yield Drive(client, address, settings)


@dataclass(frozen=True, slots=True)
class Drive:
    client: httpx2.Client
    address: DriveAddress
    settings: DeliverySettings

    def folder_exists(self) -> bool:
        url = self.address.url(*self.address.folder, "")
        answer = self._ask("PROPFIND", url, (207, 404), content=_SIZE, headers=_XML | {"Depth": "0"})
        return answer.status_code == 207

    def store(
        self, folder: str, name: str, content: BinaryIO, size: int, progress: Callable[[int], None]
    ) -> str:
        """Replaces a file of that name. Returns the link."""
        path = (*self.address.folder, folder, name)
        url = self.address.url(*path)
        self._make_folder(path[:-1])
        if size > NEXTCLOUD_CHUNK_BYTES and (uploads := self._nextcloud_uploads()):
            self._put_in_chunks(uploads, url, content, size, progress)
        else:
            self._put(url, content, size, progress, {})
        if (stored := self._stored_size(url)) != str(size):
            raise Problem(f"The drive kept {stored or 'none'} of the {size} bytes of {name}.")
        match self.settings.webdav_links:
            case "nextcloud":
                return _checked_link(self._nextcloud_link(path))
            case "yandex":
                answer = self._ask("PROPPATCH", url, (207,), content=_YANDEX_PUBLISH, headers=_XML)
                return _checked_link(_document(answer).findtext(".//{urn:yandex:disk:meta}public_url"))
            case "private":
                return url

    def _stored_size(self, url: str) -> str | None:
        found = self._ask("PROPFIND", url, (207, 404, 423), content=_SIZE, headers=_XML | {"Depth": "0"})
        return _document(found).findtext(".//{DAV:}getcontentlength") if found.status_code == 207 else None

    def _make_folder(self, path: Path) -> None:
        """MKCOL makes one level. It answers 405 if that exists, and 409 if its parent does not."""
        url = self.address.url(*path, "")
        if self._ask("MKCOL", url, (201, 405, 409) if len(path) > 1 else (201, 405)).status_code == 409:
            self._make_folder(path[:-1])
            self._ask("MKCOL", url, (201, 405))

    def _put(
        self, url: str, content: BinaryIO, size: int, progress: Callable[[int], None], headers: dict[str, str]
    ) -> None:
        def blocks() -> Iterator[bytes]:
            for start in range(0, size, _BLOCK_BYTES):
                yield content.read(min(_BLOCK_BYTES, size - start))
                progress(content.tell())

        # With no stated length the body would be chunked, which PHP behind FastCGI stores as an empty file.
        headers = headers | {"Content-Length": str(size), "Content-Type": "application/octet-stream"}
        self._ask("PUT", url, (200, 201, 204), content=blocks(), headers=headers, timeout=_storing_timeout())

    def _nextcloud_uploads(self) -> Path | None:
        folder = self.address.folder
        for at in range(len(folder) - 3):
            if folder[at : at + 3] == ("remote.php", "dav", "files"):
                return (*folder[: at + 2], "uploads", folder[at + 3])
        return None

    def _put_in_chunks(
        self, uploads: Path, url: str, content: BinaryIO, size: int, progress: Callable[[int], None]
    ) -> None:
        """Nextcloud's chunked upload, version 2. It removes an abandoned one itself, after a day."""
        folder = (*uploads, f"afterword-{uuid.uuid4()}")
        headers = {"Destination": url, "OC-Total-Length": str(size)}
        self._ask("MKCOL", self.address.url(*folder), (201,), headers=headers)
        for number, start in enumerate(range(0, size, NEXTCLOUD_CHUNK_BYTES), 1):
            length = min(NEXTCLOUD_CHUNK_BYTES, size - start)
            self._put(self.address.url(*folder, f"{number:05}"), content, length, progress, headers)
        whole = self.address.url(*folder, ".file")
        deadline = time.monotonic() + LONGEST_ANSWER_S
        moved = self._ask(
            "MOVE", whole, (201, 204, *_GATEWAY_TIMEOUTS), headers=headers, timeout=_storing_timeout()
        )
        # When a proxy tires of waiting, Nextcloud goes on joining the chunks.
        while moved.is_error and self._stored_size(url) != str(size) and time.monotonic() < deadline:
            time.sleep(_ASSEMBLY_POLL_S)

    def _nextcloud_link(self, path: Path) -> str | None:
        if "remote.php" not in path:
            raise Hopeless(
                "AFTERWORD_WEBDAV_URL is not a Nextcloud address.",
                "Write it as https://user:password@host/remote.php/dav/files/user/folder.",
            )
        at = path.index("remote.php")
        # The user's files lie under remote.php/dav/files/USER, or under the older remote.php/webdav.
        own_path = "/" + "/".join(path[at + (4 if path[at + 1] == "dav" else 2) :])
        api = self.address.url(*path[:at], "ocs", "v2.php", "apps", "files_sharing", "api", "v1", "shares")
        headers = {"OCS-APIRequest": "true"}
        listed = self._ask("GET", api, (200,), params={"path": own_path}, headers=headers)
        for share in _document(listed).iterfind("data/element"):
            if share.findtext("share_type") == _PUBLIC_LINK:
                return share.findtext("url")
        last_day = datetime.now(UTC) + timedelta(days=self.settings.share_days + 1)
        wanted = {"path": own_path, "shareType": _PUBLIC_LINK, "expireDate": last_day.date().isoformat()}
        made = self._ask(
            "POST", api, (200, 400, 403, 404), data=wanted | {"permissions": "1"}, headers=headers
        )
        if made.status_code != 200:
            raise Hopeless(
                f"Nextcloud made no public link: {_document(made).findtext('meta/message')}.",
                "Check its sharing policy against AFTERWORD_SHARE_DAYS, or unset AFTERWORD_WEBDAV_LINKS.",
            )
        return _document(made).findtext("data/url")

    def _ask(self, method: str, url: str, expected: Collection[int], **request: Any) -> httpx2.Response:
        answer = self.client.request(method, url, **request)
        status = answer.status_code
        if status in expected:
            return answer
        problem = f"The drive answered {status} to {method}."
        if status < 400:
            raise Hopeless(problem, "Set AFTERWORD_WEBDAV_URL to the drive's own WebDAV address.")
        raise Hopeless(problem, _LASTING[status]) if status in _LASTING else Problem(problem)


def _storing_timeout() -> httpx2.Timeout:
    return httpx2.Timeout(50, connect=CONNECT_TIMEOUT_S, read=LONGEST_ANSWER_S)


def _document(answer: httpx2.Response) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(answer.content)
    except ElementTree.ParseError as error:
        raise Problem(f"The drive's answer to {answer.request.method} is not XML.") from error


def _checked_link(link: str | None) -> str:
    if not link or not link.strip().startswith(("https://", "http://")):
        raise Hopeless("The drive gave no public link.", "Check AFTERWORD_WEBDAV_LINKS.")
    return link.strip()
