"""Corrections over HTTP."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from afterword.domain.edits import Author
from afterword.domain.meeting import Options, Product
from afterword.importers.detect import read_input
from afterword.meetings import commands
from afterword.meetings.arrival.intake import submit
from afterword.meetings.editing.corrections import correct
from afterword.meetings.home import open_home
from afterword.planning.edits.changes import LineEdit, edit_line
from afterword.store.shares import create_share
from afterword.worker import batch
from tests.edits.bench import said, transcript_of
from tests.support.homes import settled
from tests.support.standins import hummed_file, standin_worker, standin_workshop
from tests.support.transcribed import set_machine_text, transcribed

TALK = transcript_of(said("speaker-1", 0, "Ask Meyer about it."), said("speaker-2", 5000, "Meyer is away."))


@pytest.fixture
def meeting(any_home):
    return transcribed(any_home, TALK)


def texts(api, meeting):
    return [line["text"] for line in api.get(f"/meetings/{meeting}/files/transcript.json").json()["lines"]]


def test_every_export_shows_a_correction_at_once(api, meeting):
    changed = api.patch(
        f"/meetings/{meeting}/lines/L0", json={"text": "Ask\nMaya.", "speaker": "speaker-2"}
    ).json()
    api.patch(f"/meetings/{meeting}/speakers/speaker-2", json={"name": "Boris"}).raise_for_status()

    assert [(line["text"], line["edited"], line["confirmed"]) for line in changed["lines"]] == [
        ("Ask Maya.", True, True)
    ]
    for name in ("json", "vtt", "srt", "txt", "md"):
        exported = api.get(f"/meetings/{meeting}/files/transcript.{name}").text
        assert "Ask Maya." in exported
        assert "Boris" in exported
    assert "speaker-1" not in api.get(f"/meetings/{meeting}/files/speakers.rttm").text


def test_of_many_people_who_edit_one_line_one_wins_and_the_rest_are_told(api, meeting):
    line = f"/meetings/{meeting}/lines/L0"
    revision = api.get(line).json()["revision"]

    with ThreadPoolExecutor(6) as pool:
        answers = list(
            pool.map(lambda n: api.patch(line, json={"text": f"Try {n}", "revision": revision}), range(6))
        )

    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 5
    winner = texts(api, meeting)[0]
    assert all(winner in answer.text for answer in answers)
    assert api.patch(line, json={"text": winner, "revision": revision}).json()["edit"] is None


def test_editing_reading_and_searching_at_once_all_get_their_answers(api, meeting):
    path = f"/meetings/{meeting}"
    calls = [
        lambda n: api.patch(f"{path}/lines/L0", json={"text": f"Try {n}"}),
        lambda n: api.get(f"{path}/files/transcript.txt"),
        lambda n: api.get("/search?q=try"),
    ]

    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda n: calls[n % 3](n), range(45)))

    assert {answer.status_code for answer in answers} == {200}
    assert len(api.get(f"{path}/edits").json()) == 15


def test_an_edit_through_another_server_at_the_same_moment_is_not_overwritten(any_home, api, meeting):
    other_server = open_home(any_home.settings)

    def plan(draft):
        api.patch(f"/meetings/{meeting}/lines/L0", json={"text": "Ask Maya."}).raise_for_status()
        return edit_line(draft.corrected, "L0", LineEdit(speaker="speaker-2"))

    (line,) = correct(other_server, meeting, Author("b", "Boris"), plan).lines
    other_server.engine.dispose()

    assert (line.text, line.speaker) == ("Ask Maya.", "speaker-2")


def test_the_history_says_who_did_what_and_what_was_undone(service, api):
    anna = service.user("anna")
    path = f"/meetings/{transcribed(service.home, TALK, owner=anna.id)}"
    as_anna = service.client(service.token(anna))
    assert as_anna.get(f"{path}/matches", params={"find": "meyer"}).json() == {
        "count": 2,
        "lines": ["L0", "L5000"],
    }
    as_anna.post(f"{path}/replace", json={"find": "meyer", "replace": "Maya"})
    api.patch(f"{path}/speakers/speaker-2", json={"merge_into": "speaker-1"})

    undone = as_anna.post(f"{path}/undo").json()

    assert [line["text"] for line in undone["lines"]] == [line.text for line in TALK.lines]
    history = api.get(f"{path}/edits").json()
    assert [(one["action"], one["author"], one["after"], one["undone"]) for one in history] == [
        ("undo", "anna", "meyer", False),
        ("merge", "tests", "Speaker 1", False),
        ("replace", "anna", "Maya", True),
    ]
    assert api.get(f"{path}/edits", params={"before": 3, "limit": 1}).json() == history[1:2]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("lines/L1", {"text": "x"}, 404),
        ("lines/L0", {}, 422),
        ("lines/L0", {"txet": "x"}, 422),
        ("lines/L0", {"text": "x" * 5001}, 422),
        ("lines/L0", {"text": "x", "speaker": "nobody"}, 422),
        ("speakers/speaker-1", {"name": " "}, 422),
        ("speakers/speaker-1", {"merge_into": "nobody"}, 404),
    ],
)
def test_a_bad_correction_changes_nothing(api, meeting, path, body, status):
    assert api.patch(f"/meetings/{meeting}/{path}", json=body).status_code == status
    assert api.get(f"/meetings/{meeting}/edits").json() == []


def test_the_machine_text_outlives_its_files_but_a_share_link_shows_only_the_corrected(service, api, meeting):
    home, path = service.home, f"/meetings/{meeting}"
    api.patch(f"{path}/lines/L0", json={"text": "Ask her about it."})
    home.storage.of(meeting).remove_all()
    set_machine_text(home, meeting, transcript_of(said("speaker-1", 0, "Task Meyer about it.")))
    with home.engine.begin() as connection:
        viewer = service.client(create_share(connection, meeting, "Link", timedelta(days=1))[1])

    first, _ = api.get(f"{path}/machine-transcripts").json()

    assert api.get(f"{path}/machine-transcripts/{first['key']}").json()["lines"][1]["speaker"] == "speaker-2"
    assert "Task Meyer" in api.get(f"{path}/machine-transcripts/current").text
    assert "Task Meyer" in api.get(f"{path}/transcript").json()["review"][0]["machine"]
    assert "Meyer" not in viewer.get(f"{path}/transcript").raise_for_status().text
    assert [
        viewer.get(f"{path}/{name}").status_code for name in ("edits", "machine-transcripts/current")
    ] == [403] * 2
    assert viewer.patch(f"{path}/lines/L0", json={"text": "x"}).status_code == 403
    api.post(f"{path}/review/line/L0", json={"decision": "discard"})
    assert texts(api, meeting) == ["Task Meyer about it."]


def test_a_page_that_polls_is_sent_the_transcript_only_when_it_has_changed(api, meeting):
    known = {"If-None-Match": api.get(f"/meetings/{meeting}/transcript").headers["etag"]}
    assert api.get(f"/meetings/{meeting}/transcript", headers=known).status_code == 304

    api.patch(f"/meetings/{meeting}/speakers/speaker-1", json={"confirmed": True})

    assert api.get(f"/meetings/{meeting}/transcript", headers=known).json()["speakers"][0]["confirmed"]


def test_a_meeting_that_was_deleted_and_processed_again_has_none_of_the_old_edits(any_home, api, meeting):
    api.patch(f"/meetings/{meeting}/lines/L0", json={"text": "Old."})
    commands.delete(any_home, meeting)

    transcribed(any_home, TALK, meeting_id=meeting)

    assert texts(api, meeting)[0] == "Ask Meyer about it."


def test_a_correction_made_before_the_first_notes_is_in_them(any_home, api, tmp_path):
    meeting = submit(
        any_home, read_input(hummed_file(tmp_path / "talk.webm"), tmp_path), Options(only=(Product.SUMMARY,))
    )
    early = transcript_of(said(None, 500, "anna anna anna"))
    set_machine_text(any_home, meeting, early)
    decision = "We decided to ship on Friday."
    api.patch(f"/meetings/{meeting}/lines/L500", json={"text": decision}).raise_for_status()

    with standin_worker(any_home):
        settled(any_home, meeting)

    sheet = api.get(f"/meetings/{meeting}/transcript").json()
    assert (sheet["lines"][0]["text"], sheet["lines"][0]["speaker"]) == (decision, "speaker-1")
    assert ([item["sources"] for item in sheet["notes"]["decisions"]], sheet["notes_outdated"]) == (
        [["L500"]],
        False,
    )


def test_corrections_and_notes_survive_real_reruns_and_reach_the_next_export(any_home, api, tmp_path):
    def process():
        return batch.process(any_home, source, tmp_path / "out", workshop=standin_workshop(any_home.settings))

    def sheet_after(stage, **options):
        api.post(f"/meetings/{meeting}/stages/{stage}/retry", json=options).raise_for_status()
        settled(any_home, meeting)
        return api.get(f"/meetings/{meeting}/transcript").json()

    source = hummed_file(tmp_path / "talk.webm")
    meeting = process().report.id
    first = api.get(f"/meetings/{meeting}/transcript").json()
    decision = "We decided to ship the zebra release on Friday."
    api.patch(f"/meetings/{meeting}/lines/{first['lines'][0]['id']}", json={"text": decision})
    api.patch(f"/meetings/{meeting}/speakers/{first['lines'][-1]['speaker']}", json={"name": "Boris B."})
    assert not first["notes_outdated"]
    assert api.get(f"/meetings/{meeting}/transcript").json()["notes_outdated"]

    with standin_worker(any_home):
        sheets = [sheet_after("summary"), sheet_after("speakers", speakers=1), sheet_after("transcript")]

    for sheet in sheets:
        names = {speaker["id"]: speaker["name"] for speaker in sheet["speakers"]}
        (noted,) = sheet["notes"]["decisions"]
        assert not sheet["notes_outdated"]
        assert [line["text"] for line in sheet["lines"] if line["id"] in noted["sources"]] == [decision]
        assert names[sheet["lines"][-1]["speaker"]] == "Boris B."
        assert " ".join(line["text"] for line in sheet["lines"][1:]) == " ".join(
            line["text"] for line in first["lines"][1:]
        )
    process()
    assert json.loads((tmp_path / "out/transcript.json").read_text())["lines"][0]["text"] == decision
