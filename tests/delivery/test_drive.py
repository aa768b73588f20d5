"""Against wsgidav. What Nextcloud and Yandex Disk add to WebDAV is played by thin layers over it."""

import io
import os
import shutil
import tracemalloc
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from afterword.delivery.checks import check_drive
from afterword.delivery.drive import NEXTCLOUD_CHUNK_BYTES, open_drive
from afterword.delivery.file_names import file_name
from afterword.delivery.settings import DeliverySettings
from afterword.domain.errors import Hopeless, Problem
from tests.delivery.servers import drive_server


def store(url, content=b"video", folder="Sync", **settings):
    with open_drive(DeliverySettings(webdav_url=url, **settings)) as drive:
        return drive.store(folder, "recording.mp4", io.BytesIO(content), len(content), lambda done: None)


def layer(answer):
    """`answer(method, path, environ)` gives (status, text) for the requests that it takes."""

    def wrap(app):
        def serve(environ, start):
            if answered := answer(environ["REQUEST_METHOD"], environ["PATH_INFO"], environ):
                environ["wsgi.input"].read()
                start(f"{answered[0]} Answer", [("Content-Length", str(len(answered[1])))])
                return [answered[1].encode()]
            return app(environ, start)

        return serve

    return wrap


@pytest.mark.parametrize("title", ["../../up", "..", "Q&A #3: 50%2F50? +1", "Планёрка " * 40, "a\\b\r\nc"])
def test_any_title_makes_one_folder_inside_the_chosen_one(tmp_path, title):
    with drive_server(tmp_path / "drive") as url:
        store(f"{url}/Мои встречи", b"old", file_name(title))
        store(f"{url}/Мои встречи", b"newer", file_name(title))

    (stored,) = tmp_path.rglob("*.mp4")
    assert stored == tmp_path / "drive" / "Мои встречи" / file_name(title) / "recording.mp4"
    assert stored.read_bytes() == b"newer"


def test_a_large_file_is_streamed(tmp_path):
    content = os.urandom(1 << 20) * 48
    with drive_server(tmp_path / "drive") as url:
        store(url)
        tracemalloc.start()
        store(url, content)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()

    assert (tmp_path / "drive/Sync/recording.mp4").read_bytes() == content
    assert peak < 8 << 20


def test_the_check_tells_a_missing_folder_from_a_wrong_password(tmp_path):
    with drive_server(tmp_path / "drive") as url:
        assert check_drive(DeliverySettings(webdav_url=url)).endswith("is there.")
        assert "is not there" in check_drive(DeliverySettings(webdav_url=f"{url}/new"))
        with pytest.raises(Hopeless, match="Check the login"):
            check_drive(DeliverySettings(webdav_url=url.replace("word", "x")))

    assert list((tmp_path / "drive").iterdir()) == []


@pytest.mark.parametrize(
    ("status", "kind", "message"),
    [
        (507, Hopeless, "full"),
        (402, Hopeless, "paid plan"),
        (302, Hopeless, "own WebDAV"),
        (503, Problem, "503"),
        (201, Problem, "kept 3 of"),
    ],
)
def test_an_upload_that_did_not_arrive_is_never_taken_for_done(tmp_path, status, kind, message):
    (tmp_path / "Sync").mkdir()
    (tmp_path / "Sync/recording.mp4").write_bytes(b"old")
    dropping = layer(lambda method, *_: (status, "") if method == "PUT" else None)
    with drive_server(tmp_path, wrap=dropping) as url, pytest.raises(Problem, match=message) as failed:
        store(url)

    assert failed.type is kind


def test_yandex_disk_is_asked_for_a_public_link(tmp_path):
    def yandex(method, path, environ):
        if method == "PROPPATCH" and b'"urn:yandex:disk:meta">true<' in environ["wsgi.input"].read():
            link = f'<public_url xmlns="urn:yandex:disk:meta">\n https://yadi.sk/d{path}\n</public_url>'
            inner = f"<d:response><d:propstat><d:prop>{link}</d:prop></d:propstat></d:response>"
            return 207, f'<d:multistatus xmlns:d="DAV:">{inner}</d:multistatus>'
        return None

    with drive_server(tmp_path, wrap=layer(yandex)) as url:
        assert store(url, webdav_links="yandex") == "https://yadi.sk/d/Sync/recording.mp4"


@pytest.mark.parametrize("joined", [201, 504], ids=["in time", "after a proxy gave up"])
def test_nextcloud_gets_a_large_file_in_chunks_and_makes_one_expiring_link(tmp_path, joined):
    links, chunks = [], []
    link = "<share_type>3</share_type><url>https://cloud.example.org/s/1</url>"

    def nextcloud(method, path, environ):
        if path == "/cloud/ocs/v2.php/apps/files_sharing/api/v1/shares" and environ["HTTP_OCS_APIREQUEST"]:
            if method == "POST":
                links.append(dict(parse_qsl(environ["wsgi.input"].read().decode())))
                return 200, f"<ocs><data>{link}</data></ocs>"
            return 200, f"<ocs><data>{f'<element>{link}</element>' * len(links)}</data></ocs>"
        if "/uploads/" in path:
            target = tmp_path / unquote(urlsplit(environ["HTTP_DESTINATION"]).path).partition("/dav/")[2]
            if method == "MOVE":
                with target.open("wb") as whole:
                    for chunk in sorted((tmp_path / path.partition("/dav/")[2]).parent.iterdir()):
                        chunks.append(chunk.stat().st_size)
                        whole.write(chunk.read_bytes())
                return joined, ""
        return None

    for folder in ("files/anna", "uploads/anna"):
        (tmp_path / folder).mkdir(parents=True)
    content = os.urandom(1 << 20) * (NEXTCLOUD_CHUNK_BYTES >> 20) + b"end"
    with drive_server(tmp_path, mount="/cloud/remote.php/dav", wrap=layer(nextcloud)) as url:
        address = f"{url}/cloud/remote.php/dav/files/anna/Calls"
        made = [store(address, each, webdav_links="nextcloud") for each in (b"first", content)]

    assert made == ["https://cloud.example.org/s/1"] * 2
    (asked,) = links
    assert asked.pop("expireDate")
    assert asked == {"path": "/Calls/Sync/recording.mp4", "shareType": "3", "permissions": "1"}
    assert chunks == [NEXTCLOUD_CHUNK_BYTES, 3]
    assert (tmp_path / "files/anna/Calls/Sync/recording.mp4").read_bytes() == content
    shutil.rmtree(tmp_path)
