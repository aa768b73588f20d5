import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import sqlalchemy as sa

from afterword.domain.files import PART_BYTES
from afterword.domain.limits import MAX_PARTICIPANTS
from afterword.domain.meeting import Options, Quality
from afterword.importers.manifest import read_manifest
from afterword.meetings.arrival import pushing
from afterword.meetings.export import EXPORTED
from afterword.store.meetings import closing_time_ms, load_meeting
from afterword.worker import batch
from afterword.workflow.tables import TaskState, tasks
from tests.service.calls import new_meeting, put_chunk, status_of, with_settings
from tests.speakers.tones import hum
from tests.support.homes import eventually, settled
from tests.support.media import cut_into_chunks, flashes, write_media
from tests.support.service import serving
from tests.support.standins import standin_worker, standin_workshop


def stored(home, meeting):
    with home.engine.connect() as connection:
        return load_meeting(connection, meeting)


def warnings_of(client, meeting):
    return " ".join(client.get(f"/meetings/{meeting}").json()["warnings"])


def test_a_repeated_chunk_is_stored_once_and_a_different_one_is_a_conflict(any_home):
    with serving(any_home) as service:
        api = service.client(service.token())
        meeting = new_meeting(api)
        with ThreadPoolExecutor(6) as pool:
            statuses = sorted(pool.map(lambda _: put_chunk(api, meeting).status_code, range(6)))
        other_bytes, other_time = put_chunk(api, meeting, 0, b"noise"), put_chunk(api, meeting, start_ms=5)
        other_run = put_chunk(api, meeting, 0, b"after a reload", start_ms=9000, run="b")

    assert statuses == [200] * 5 + [201]
    assert (other_bytes.status_code, other_time.status_code, other_run.status_code) == (409, 409, 201)
    assert other_bytes.headers["content-type"] == "application/problem+json"
    (track,) = stored(any_home, meeting).tracks
    contents = [any_home.storage.of(meeting).read(run.chunks[0].blob) for run in track.runs]
    assert contents == [b"sound", b"after a reload"]


def test_in_a_burst_each_chunk_gets_its_own_answer(api, home):
    meetings = [new_meeting(api) for _ in range(3)]

    def send(number):
        who = "anna" if number % 2 else "nobody"
        return put_chunk(api, meetings[number % 3], number, participant=who, start_ms=number).status_code

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(send, range(36))) == [422, 201] * 18
    assert [run.start_ms for run in stored(home, meetings[1]).tracks[0].runs] == list(range(1, 36, 6))


def test_a_chunk_of_several_parts_and_an_empty_one_keep_their_bytes(api, home):
    meeting, content = new_meeting(api), random.Random(1).randbytes(PART_BYTES + 5)

    put_chunk(api, meeting, 1, b"")
    put_chunk(api, meeting, 0, iter([content[:77], content[77:]]))

    (run,) = stored(home, meeting).tracks[0].runs
    assert [home.storage.of(meeting).read(chunk.blob) for chunk in run.chunks] == [content, b""]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"start_ms": 1_800_000_000_000}, "24 hours"),
        ({"start_ms": -1}, "start_ms"),
        ({"startMs": 0}, "startMs"),
        ({"run": "a"}, "needs a start_ms"),
        ({"start_ms": 0, "layer": "huge"}, "layer"),
        ({"start_ms": 0, "participant": "nobody"}, "not a participant"),
    ],
)
def test_a_chunk_that_cannot_be_placed_is_refused_with_the_cause(api, home, query, cause):
    meeting = new_meeting(api)

    refused = put_chunk(api, meeting, **query)

    assert (refused.status_code, stored(home, meeting).tracks) == (422, ())
    assert cause in refused.json()["detail"]


def test_bodies_past_their_limits_are_refused_whether_or_not_they_state_a_length(api, home, monkeypatch):
    monkeypatch.setattr("afterword.meetings.arrival.chunks.MAX_CHUNK_BYTES", 1000)
    meeting = new_meeting(api)

    stated, unstated = (
        put_chunk(api, meeting, 0, bytes(1001)),
        put_chunk(api, meeting, 0, iter([bytes(600)] * 2)),
    )
    heading = api.post("/meetings", json={"title": "x" * 3_000_000})

    assert [one.status_code for one in (stated, unstated, heading)] == [413] * 3
    assert "1,000 bytes" in stated.json()["detail"]
    assert stored(home, meeting).tracks == ()


def test_json_that_curl_sends_as_a_form_is_refused_with_the_cure(api):
    as_form = {"Content-Type": "application/x-www-form-urlencoded"}

    refused = api.post("/meetings", content=b'{"participants": []}', headers=as_form)

    assert (refused.status_code, "application/json" in refused.json()["detail"]) == (415, True)


def test_people_join_late_up_to_the_limit_and_a_change_keeps_the_other_fields(api):
    meeting = new_meeting(api, participants=[{"id": number} for number in range(MAX_PARTICIPANTS - 1)])
    late = f"/meetings/{meeting}/participants/room%2Fй"

    api.put(late, json={"name": "Вера", "email": "vera@example.org"}).raise_for_status()
    api.put(late, json={"name": "Вера\r\nBcc: x"}).raise_for_status()
    put_chunk(api, meeting, participant="room%2Fй").raise_for_status()

    assert api.put(f"/meetings/{meeting}/participants/more").status_code == 422
    assert api.get(f"/meetings/{meeting}").json()["participants"][-1] == {
        "id": "room/й",
        "name": "Вера Bcc: x",
        "email": "vera@example.org",
        "shared_microphone": False,
    }


def test_a_repeated_create_with_a_key_gives_the_same_meeting_to_the_same_caller_only(service, api):
    def create(client):
        return client.post("/meetings", json={"participants": []}, headers={"Idempotency-Key": "7"}).json()

    assert create(api) == create(api) != create(service.client(service.token(service.user("vera"))))


def test_finish_waits_for_the_announced_chunks_and_a_closed_meeting_never_reopens(any_home):
    with serving(any_home) as service:
        api = service.client(service.token())
        meeting = new_meeting(api)
        put_chunk(api, meeting, 0)
        api.post(f"/meetings/{meeting}/finish", json={"chunks": 3}).raise_for_status()
        statuses = []
        for number in (0, 2, 1, 3):
            put_chunk(api, meeting, number).raise_for_status()
            statuses.append(status_of(api, meeting))
        api.post(f"/meetings/{meeting}/finish", json={"chunks": 3}).raise_for_status()

        assert statuses == ["recording", "recording", "processing", "processing"]
        assert (status_of(api, meeting), warnings_of(api, meeting)) == ("processing", "")


def test_the_wait_for_announced_chunks_ends_and_the_report_says_what_is_missing(home):
    with serving(with_settings(home, finish_wait_minutes=0.002)) as service:
        api = service.client(service.token())
        meeting = new_meeting(api)
        put_chunk(api, meeting, 0)
        api.post(f"/meetings/{meeting}/finish", json={"chunks": 2})

        eventually(lambda: "Only 1 of the 2" in warnings_of(api, meeting))
        put_chunk(api, meeting, 1)
        assert warnings_of(api, meeting) == ""


def test_each_chunk_puts_off_the_closing_of_a_quiet_meeting(api, home):
    meeting = new_meeting(api)
    with home.engine.connect() as connection:
        before = closing_time_ms(connection, meeting)
        put_chunk(api, meeting)
        assert closing_time_ms(connection, meeting) > before


def test_a_meeting_that_nobody_finishes_closes_itself_and_is_processed(home, hummed):
    with serving(with_settings(home, quiet_minutes=0.02)) as service, standin_worker(home):
        api = service.client(service.token())
        meeting, empty = new_meeting(api, only=["recording"]), new_meeting(api)
        put_chunk(api, meeting, 0, (hummed / "anna/mic.webm").read_bytes())

        eventually(lambda: (status_of(api, meeting), status_of(api, empty)) == ("complete", "failed"))
        assert "closed itself" in warnings_of(api, meeting)


@pytest.fixture
def two_minutes(tmp_path):
    """Anna's browser sends slices of one stream. Boris joins late, and his server sends whole files."""
    folder = tmp_path / "call"
    turns = [("anna", at, at + 3) for at in (1, 30, 58, 100, 133)]
    microphone = write_media(folder / "anna.webm", sound=np.repeat(hum(turns, 140), 3))
    slices = [{"file": path.name} for path in cut_into_chunks(microphone, 14)]
    slices[0]["start_ms"] = 0
    write_media(folder / "boris.webm", sound=np.repeat(hum([("boris", 1, 4)], 5), 3))
    write_media(folder / "camera.webm", frames=flashes(2000, fps=2))
    tracks = [
        ("anna", "microphone", slices),
        ("boris", "microphone", [{"file": "boris.webm", "start_ms": ms} for ms in (10_000, 70_000, 125_000)]),
        ("boris", "camera", [{"file": "camera.webm", "start_ms": 10_000}]),
    ]
    manifest = {
        "participants": [{"id": "anna", "name": "Anna"}, {"id": "boris", "name": "Boris"}],
        "tracks": [dict(zip(("participant", "kind", "chunks"), track, strict=True)) for track in tracks],
    }
    (folder / "meeting.json").write_text(json.dumps(manifest))
    return folder


def finished_tasks(home, meeting, stage):
    done = (tasks.c.flow_id == meeting, tasks.c.stage == stage, tasks.c.state == TaskState.DONE)
    with home.engine.connect() as connection:
        return set(connection.scalars(sa.select(tasks.c.key).where(*done)))


def test_chunks_that_repeat_swap_and_come_late_give_the_files_that_process_gives(
    service, api, home, two_minutes, tmp_path
):
    chunks = list(read_manifest(two_minutes).chunks)
    late = chunks.pop(16)  # Boris's last words
    chunks += chunks[::3]
    random.Random(4).shuffle(chunks)
    meeting = new_meeting(api, title="call", participants=[{"id": "anna", "name": "Anna"}], quality="fast")
    api.put(f"/meetings/{meeting}/participants/boris", json={"name": "Boris"})

    with standin_worker(home), closing(pushing.Server(service.url, service.token())) as server:
        for chunk in chunks:
            pushing.send_chunk(server, meeting, chunk)
        assert settled(home, meeting).status == "recording"
        assert "anna" in api.get(f"/meetings/{meeting}/files/transcript.txt").text
        done_during_the_call = finished_tasks(home, meeting, "recording")
        api.post(f"/meetings/{meeting}/finish")
        assert settled(home, meeting).status == "complete"
        without_the_late_chunk = api.get(f"/meetings/{meeting}/files/transcript.txt").text
        pushing.send_chunk(server, meeting, late)
        assert settled(home, meeting).status == "complete"

    options = Options(quality=Quality.FAST)
    batch.process(home, two_minutes, tmp_path / "out", options, workshop=standin_workshop(home.settings))
    served = {name: api.get(f"/meetings/{meeting}/files/{name}").content for name in EXPORTED}
    assert [name for name in EXPORTED if served[name] != (tmp_path / "out" / name).read_bytes()] == []
    assert served["transcript.txt"].decode() != without_the_late_chunk
    assert done_during_the_call & finished_tasks(home, meeting, "recording")
