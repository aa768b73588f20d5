import io
import random
import shutil
import socket
from pathlib import Path

import pytest
from tusclient.client import TusClient

from afterword.domain.errors import Conflict, UnusableInput
from afterword.domain.files import PART_BYTES
from afterword.meetings.arrival import pushing, uploads
from afterword.meetings.people import access
from afterword.store.meetings import load_meeting, source_parts
from afterword.store.service_tables import uploads as upload_rows
from tests.service.calls import TUS, begin_upload, id_of, offset_of, push, send_piece
from tests.support.homes import eventually
from tests.support.service import serving

CONTENT = random.Random(2).randbytes(PART_BYTES + 300_000)


def arrived(home, meeting_id):
    with home.engine.connect() as connection:
        meeting = load_meeting(connection, meeting_id)
    return meeting, home.storage.of(meeting_id).read(meeting.tracks[0].runs[0].chunks[0].blob)


def test_a_tus_client_goes_on_after_the_web_app_has_restarted(any_home):
    metadata = {"filename": "C:\\Calls\\Планёрка.mp4", "speakers": "3", "language": "Russian"}
    with serving(any_home) as service:
        headers = {"Authorization": f"Bearer {service.token()}"}
        client = TusClient(f"{service.url}/api/v1/uploads", headers)
        first = client.uploader(file_stream=io.BytesIO(CONTENT), chunk_size=3_000_000, metadata=metadata)
        first.upload(stop_at=6_000_000)
        path = first.url.removeprefix(service.url)
    with serving(any_home) as service:
        second = client.uploader(
            file_stream=io.BytesIO(CONTENT), chunk_size=2_500_000, url=service.url + path
        )
        assert second.offset == 6_000_000
        second.upload()

    meeting, content = arrived(any_home, path.rpartition("/")[2])
    assert content == CONTENT
    assert (meeting.title, meeting.options.speakers, meeting.options.language) == ("Планёрка", 3, "ru")
    assert meeting.finished
    assert len(any_home.storage.of(meeting.id).stored_parts()) == 2


def test_what_came_before_a_connection_broke_is_kept(service, api, home):
    upload = id_of(begin_upload(api, 5000))
    head = (
        f"PATCH /api/v1/uploads/{upload} HTTP/1.1\r\nHost: localhost\r\nTus-Resumable: 1.0.0\r\n"
        f"Authorization: {api.headers['authorization']}\r\nUpload-Offset: 0\r\nExpect: 100-continue\r\n"
        "Content-Type: application/offset+octet-stream\r\nContent-Length: 5000\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", api.base_url.port)) as connection:
        connection.sendall(head.encode())
        assert b"100 Continue" in connection.recv(100)
        connection.sendall(CONTENT[:1234])
        assert offset_of(api, upload) == 0

    assert eventually(lambda: offset_of(api, upload)) == 1234
    assert send_piece(api, upload, 1234, CONTENT[1234:5000]).headers["upload-offset"] == "5000"
    assert arrived(home, upload)[1] == CONTENT[:5000]


def test_of_two_requests_at_one_offset_only_the_first_counts(home):
    upload = uploads.begin(home, access.OPERATOR, 6, uploads.FileChoices(), "")
    moved = uploads.append(home, upload, b"abc")

    with pytest.raises(Conflict):
        uploads.append(home, upload, b"xy")

    uploads.append(home, moved, b"def")
    assert arrived(home, upload.id)[1] == b"abcdef"


def test_the_rules_of_tus_are_kept(service, api):
    begun = begin_upload(api, 10, filename="a.wav")
    upload = id_of(begun)
    address = f"/uploads/{upload}"
    answers = {
        204: service.client().options("/uploads"),
        200: api.head(address, headers=TUS),
        400: api.post("/uploads", headers=TUS | {"Upload-Length": "1", "Upload-Metadata": "title ?"}),
        401: service.client().head(address, headers=TUS),
        409: send_piece(api, upload, 3, b"abc"),
        412: api.head(address, headers={"Tus-Resumable": "0.2.2"}),
        413: send_piece(api, upload, 0, bytes(11)),
        415: api.patch(address, headers=TUS | {"Upload-Offset": "0"}, content=b"abc"),
    }

    assert [answer.status_code for answer in answers.values()] == list(answers)
    assert {answer.headers["tus-resumable"] for answer in answers.values()} == {"1.0.0"}
    assert answers[204].headers["tus-version"] == answers[412].headers["tus-version"] == "1.0.0"
    assert answers[200].headers["cache-control"] == "no-store"
    assert answers[200].headers["upload-metadata"] == begun.request.headers["upload-metadata"]
    assert (offset_of(api, upload), answers[200].headers["upload-length"]) == (0, "10")
    assert api.post(address, headers=TUS | {"X-HTTP-Method-Override": "DELETE"}).status_code == 204
    assert api.head(address, headers=TUS).status_code == 404


@pytest.mark.parametrize(
    ("length", "metadata", "status", "cause"),
    [(10**12, {}, 413, "100 GB"), (0, {}, 422, "empty"), (5, {"language": "Klingon"}, 422, "Klingon")],
)
def test_an_upload_that_cannot_work_is_refused_before_its_first_byte(api, length, metadata, status, cause):
    refused = begin_upload(api, length, **metadata)

    assert refused.status_code == status
    assert cause in refused.json()["detail"]


def test_forgotten_uploads_are_removed_and_the_meetings_of_finished_ones_stay(api, home):
    forgotten, finished, fresh = (id_of(begin_upload(api, size)) for size in (len(CONTENT), 3, 9))
    send_piece(api, forgotten, 0, CONTENT[:-1])
    send_piece(api, finished, 0, b"abc")
    with home.engine.begin() as connection:
        connection.execute(upload_rows.update().where(upload_rows.c.id != fresh).values(changed_ms=1))

    uploads.give_up_forgotten(home)

    assert [api.get(f"/uploads/{one}").status_code for one in (forgotten, finished, fresh)] == [404, 404, 200]
    assert home.storage.of(forgotten).stored_parts() == {}
    assert arrived(home, finished)[1] == b"abc"


def test_a_zip_of_a_meeting_folder_becomes_that_meeting_and_is_not_kept(any_home, hummed, tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "Call", "zip", hummed))
    with serving(any_home) as service:
        meeting_id = push(service.url, service.token(), archive)

    meeting, content = arrived(any_home, meeting_id)
    assert (meeting.title, len(meeting.tracks)) == ("Humming", 4)
    assert content == (hummed / "anna/camera.webm").read_bytes()
    with any_home.engine.connect() as connection:
        assert any_home.storage.of(meeting_id).stored_parts().keys() == source_parts(connection, meeting_id)


def test_a_zip_that_holds_no_meeting_fails_with_the_cause_and_leaves_nothing(service, api, home, tmp_path):
    (tmp_path / "call").mkdir()
    (tmp_path / "call/meeting.json").write_text("{,}")
    archive = Path(shutil.make_archive(tmp_path / "call", "zip", tmp_path / "call"))

    with pytest.raises(UnusableInput, match="not valid JSON"):
        push(service.url, service.token(), archive)

    assert api.get("/meetings").json()["meetings"] == []
    eventually(lambda: not any((home.settings.home / "files").iterdir()))


def test_a_folder_with_a_chunk_too_large_for_one_request_is_pushed_as_an_upload(
    service, home, hummed, monkeypatch
):
    monkeypatch.setattr(pushing, "REQUEST_BYTES", 20_000)

    meeting, _ = arrived(home, push(service.url, service.token(), hummed, title="Mine", hold_mail=True))

    assert (meeting.title, len(meeting.tracks), meeting.options.hold_mail) == ("Mine", 4, True)
