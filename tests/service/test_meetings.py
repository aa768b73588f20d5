"""Finished meetings: their files, retries, lists, metrics, retention and deletion."""

import random
import shutil
from dataclasses import replace
from urllib.parse import unquote

import pytest
import sqlalchemy as sa
from prometheus_client.parser import text_string_to_metric_families
from pydantic import HttpUrl

from afterword.domain.documents import to_json
from afterword.domain.files import PART_BYTES
from afterword.domain.intake import Heading
from afterword.domain.llm import Writer
from afterword.domain.meeting import Options
from afterword.domain.outputs import RecordingOutput
from afterword.domain.scopes import Scope
from afterword.meetings import commands, metrics, retention
from afterword.meetings.arrival import orders
from afterword.meetings.arrival.intake import start_meeting
from afterword.meetings.export import EXPORTED
from afterword.meetings.home import open_home
from afterword.meetings.people import access
from afterword.meetings.people.credentials import DAY_MS
from afterword.meetings.results import Results
from afterword.meetings.settings import Settings
from afterword.store.meetings import load_outline, source_parts
from afterword.store.tables import meetings
from afterword.workflow.tables import flows, stages, tasks
from tests.notes.chat_server import claim, rows_in, says, serve_chat
from tests.service.calls import new_meeting, push, put_chunk, with_settings
from tests.support.homes import flow_of, settled
from tests.support.service import serving
from tests.support.standins import standin_worker


@pytest.fixture
def home(processed, tmp_path):
    home = open_home(Settings(home=shutil.copytree(processed[0], tmp_path / "home")))
    yield home
    home.engine.dispose()


@pytest.fixture
def meeting(processed):
    return processed[1]


def test_ranges_of_a_file_are_its_bytes_even_across_parts(api, home, meeting):
    content = random.Random(3).randbytes(PART_BYTES + 1000)
    output = RecordingOutput(home.storage.of(meeting).write(content), None, None)
    with home.engine.begin() as connection:
        recording = stages.update().where(stages.c.name == "recording")
        connection.execute(recording.values(output=to_json(RecordingOutput, output)))

    def get(asked, **headers):
        answer = api.get(f"/meetings/{meeting}/files/recording.mp4", headers={"Range": asked} | headers)
        return answer.status_code, answer.content, answer.headers.get("content-range")

    size, head = len(content), api.head(f"/meetings/{meeting}/files/recording.mp4")
    assert (head.headers["content-length"], head.headers["content-type"]) == (str(size), "video/mp4")
    assert get("bytes=0-0") == (206, content[:1], f"bytes 0-0/{size}")
    assert get(f"bytes={PART_BYTES - 5}-{PART_BYTES + 4}")[1] == content[PART_BYTES - 5 : PART_BYTES + 5]
    assert get("bytes=-7") == get(f"bytes={size - 7}-") == get(f"bytes={size - 7}-{size * 2}")
    assert get("bytes=-7", **{"If-Range": head.headers["etag"]})[:2] == (206, content[-7:])
    assert get("bytes=-7", **{"If-Range": '"older"'}) == get("bytes=9-2") == (200, content, None)
    assert get(f"bytes={size}-")[::2] == (416, f"bytes */{size}")
    assert get("", **{"If-None-Match": head.headers["etag"]})[0] == 304


def test_a_title_stays_text_in_the_name_of_a_download(api, meeting):
    api.patch(f"/meetings/{meeting}", json={"title": '../Итоги";\r\nSet-Cookie: a=b'}).raise_for_status()

    answer = api.get(f"/meetings/{meeting}/files/summary.md", params={"download": True})

    kind, _, name = answer.headers["content-disposition"].split("; ")
    assert (kind, "set-cookie" in answer.headers) == ("attachment", False)
    assert unquote(name) == "filename*=UTF-8''_Итоги_; Set-Cookie_ a=b - summary.md"


def test_a_damaged_file_is_never_served_and_is_made_again(api, home, meeting):
    address = f"/meetings/{meeting}/files/audio.m4a"
    whole = api.get(address).content
    (home.settings.home / "files" / meeting / Results(home, meeting).media["audio.m4a"].parts[0]).write_text(
        "x"
    )

    assert api.get(address).status_code == 503
    with standin_worker(home):
        settled(home, meeting)
    assert api.get(address).content == whole


def test_a_repeated_retry_is_one_attempt_and_a_wrong_option_is_named(api, meeting):
    def retry(stage, **options):
        return api.post(f"/meetings/{meeting}/stages/{stage}/retry", json=options)

    first = retry("recording", layout="grid").json()

    assert first == retry("recording", layout="grid").json() == {"stage": "recording", "attempt": 2}
    assert "belongs to speakers" in retry("recording", speakers=3).json()["detail"]
    assert [retry("mixing").status_code, retry("speakers", speaker=3).status_code] == [404, 422]
    assert api.post(f"/meetings/{meeting}/cancel").json()["status"] == "cancelled"


def test_a_retry_takes_up_a_model_that_has_been_put_right_and_keeps_the_template(home, meeting):
    def retry(changes=None, **settings):
        commands.retry(
            replace(home, settings=home.settings.model_copy(update=settings)), meeting, "summary", changes
        )
        with home.engine.connect() as connection:
            return load_outline(connection, meeting).options.writer

    first = retry({"writer": Writer("mistyped", 4096, "lecture", "Attend to the terms.")})

    assert retry() == first
    assert retry(llm_model="right", llm_context_tokens=8192) == replace(
        first, model="right", context_tokens=8192
    )


def test_renaming_a_meeting_of_another_pipeline_version_leaves_no_work_that_nobody_takes(api, home, meeting):
    with home.engine.begin() as connection:
        connection.execute(flows.update().values(version=0, plan_due_ms=None))

    api.patch(f"/meetings/{meeting}", json={"title": "Renamed"}).raise_for_status()

    assert api.get(f"/meetings/{meeting}").json()["title"] == "Renamed"
    assert not flow_of(home, meeting).outdated


def test_a_callback_makes_a_waiting_check_due_now(api, home, meeting):
    transcript = tasks.c.stage == "transcript"
    with home.engine.begin() as connection:
        connection.execute(
            tasks.update().where(transcript).values(state="queued", waiting_since_ms=1, due_ms=2**60)
        )
    assert metrics.load_history(home, 0)[-1].queued == 0

    api.post(f"/meetings/{meeting}/stages/transcript/wake").raise_for_status()

    assert metrics.load_history(home, 0)[-1].queued > 0


def test_held_mail_goes_out_when_it_is_released_and_deleting_leaves_no_file(service, api, home, hummed):
    meeting = push(service.url, service.token(), hummed, only="summary", hold_mail=True)
    with standin_worker(home):
        assert settled(home, meeting).status == "complete"
        assert api.get(f"/meetings/{meeting}/mail").json() == []
        assert [api.post(f"/meetings/{meeting}/mail/release").json()["was_held"] for _ in "12"] == [
            True,
            False,
        ]
        settled(home, meeting)
    recipients = {send["recipient"] for send in api.get(f"/meetings/{meeting}/mail").json()}
    assert recipients == {"anna@example.org", "boris@example.org"}

    assert list(home.settings.home.rglob(f"*{meeting}*/*.eml"))

    api.delete(f"/meetings/{meeting}").raise_for_status()

    assert put_chunk(api, meeting).status_code == api.get(f"/meetings/{meeting}").status_code == 404
    assert list(home.settings.home.rglob(f"*{meeting}*")) == []


def test_a_question_is_answered_from_the_corrected_transcript_when_a_model_is_set(api, home, meeting):
    question = {"question": "Who hums?"}
    assert "AFTERWORD_LLM_URL" in api.post(f"/meetings/{meeting}/ask", json=question).json()["detail"]

    line = api.get(f"/meetings/{meeting}/files/transcript.json").json()["lines"][0]["id"]
    api.patch(f"/meetings/{meeting}/lines/{line}", json={"text": "The kettle hums."}).raise_for_status()

    def quotes_the_first_line(request):
        line, text = rows_in(request)[0]
        return says({"statements": [claim(text, line)]})

    with (
        serve_chat() as chat,
        serving(with_settings(home, llm_url=HttpUrl(chat.url), llm_model="m")) as service,
    ):
        chat.script = [quotes_the_first_line]
        answer = service.client(service.token()).post(f"/meetings/{meeting}/ask", json=question).json()

    assert [statement["text"] for statement in answer["statements"]] == ["The kettle hums."]


def test_pages_of_the_list_neither_skip_nor_repeat_meetings_made_in_one_instant(any_home):
    with any_home.engine.begin() as connection:
        for number in range(25):
            start_meeting(connection, f"m{number:02}", Heading(str(number)), Options())
        connection.execute(meetings.update().values(created_ms=sa.cast(meetings.c.title, sa.Integer) // 10))
    with serving(any_home) as service:
        api, seen, after = service.client(service.token()), [], ""
        while after is not None:
            page = api.get("/meetings", params={"limit": 4, "after": after}).json()
            seen, after = [*seen, *(int(one["title"]) for one in page["meetings"])], page["next"]
            new_meeting(api)

    assert seen == list(reversed(range(25)))


def test_metrics_count_meetings_and_name_none(service, api, home, meeting):
    new_meeting(api, title="Secret plans")
    orders.add_example(home, access.OPERATOR)

    text = service.client(service.token(None, Scope.METRICS)).get(f"{service.url}/metrics").text

    families = text_string_to_metric_families(text)
    values = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    assert values["afterword_meetings_recording",] == values["afterword_meetings_processing",] == 1
    assert values["afterword_stages", "recording", "done"] == 1
    assert values["afterword_stage_seconds", "recording", "done"] > 0
    assert values["afterword_queue_depth", "speech"] == values["afterword_alerts",] == 0
    assert "Secret" not in text
    assert meeting not in text
    assert (
        service.client(service.token(service.user("anna"))).get(f"{service.url}/metrics").status_code == 403
    )


def test_retention_takes_only_what_it_is_told_to_and_only_when_it_is_old(api, home, meeting):
    unprocessed, going_on = new_meeting(api), new_meeting(api)
    put_chunk(api, unprocessed)
    results = [api.get(f"/meetings/{meeting}/files/{name}").content for name in EXPORTED]
    with home.engine.begin() as connection:
        connection.execute(meetings.update().values(created_ms=meetings.c.created_ms - 10 * DAY_MS))
        ended = meetings.update().where(meetings.c.id != going_on)
        connection.execute(ended.values(closes_ms=meetings.c.created_ms))
        sources = source_parts(connection, meeting)

    retention.apply_retention(home)
    retention.apply_retention(with_settings(home, keep_chunks_days=11, keep_results_days=11))
    assert sources <= home.storage.of(meeting).stored_parts().keys()

    retention.apply_retention(with_settings(home, keep_chunks_days=9))
    assert not sources & home.storage.of(meeting).stored_parts().keys()
    assert home.storage.of(unprocessed).stored_parts()
    assert api.post(f"/meetings/{meeting}/stages/recording/retry").status_code == 409
    assert put_chunk(api, meeting, 7).status_code == 409
    api.post(f"/meetings/{meeting}/stages/summary/retry").raise_for_status()
    with standin_worker(home, only_meeting=meeting):
        assert settled(home, meeting).status == "complete"
    assert [api.get(f"/meetings/{meeting}/files/{name}").content for name in EXPORTED] == results

    retention.apply_retention(with_settings(home, keep_results_days=9))
    assert [one["id"] for one in api.get("/meetings").json()["meetings"]] == [going_on]
    assert home.storage.of(meeting).stored_parts() == {}
