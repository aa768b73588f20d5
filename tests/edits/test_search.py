"""Search over HTTP."""

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from afterword.meetings import commands
from afterword.meetings.editing.search import search
from tests.edits.bench import said, transcript_of
from tests.support.homes import eventually
from tests.support.transcribed import set_machine_text, transcribed

LINES = {
    0: "Ёлку купим ЗАВТРА, а бюджет утвердим потом.",
    10_000: "The companies' budgets aren't final.",
    20_000: "Final café <b>budget</b> is 1500 🙂 euros.",
    30_000: "Мой отчёт готов.",
}
TALK = transcript_of(*(said("speaker-1", ms, text) for ms, text in LINES.items()))


def hits(api, query, **more):
    found = api.get("/search", params={"q": query, **more}).raise_for_status().json()
    return [hit for meeting in found["meetings"] for hit in meeting["hits"]]


def marked(api, query):
    return [hit["text"][start:end] for hit in hits(api, query) for start, end in hit["matches"]]


def test_words_are_found_in_any_case_and_form_and_marked_where_they_stand(any_home, api):
    transcribed(any_home, TALK)
    expected = {
        "елка завтра": ["Ёлку", "ЗАВТРА"],
        "БЮДЖЕТОМ": ["бюджет"],
        "отчеты": ["отчёт"],
        "утвер": ["утвердим"],
        "company": ["companies"],
        "aren’t": ["aren't"],
        "CAFE euro": ["café", "euros"],
        "budget final": ["budgets", "final", "Final", "budget"],
        '"final café"': ["Final", "café"],
        '"café final"': [],
        "150": [],
        "budget завтра": [],
    }

    assert {query: marked(api, query) for query in expected} == expected
    assert [(hit["line"], hit["start_ms"], hit["speaker"]) for hit in hits(api, "1500")] == [
        ("L20000", 20_000, "Speaker 1")
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    st.lists(st.sampled_from([*"\"'*:^-()&|!\\%_ ", "\u0301", "ﷺ", "½"])).map("".join),
    st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=8),
)
def test_nothing_that_can_be_typed_is_taken_for_syntax(any_home, api, signs, anything):
    if not hits(api, "1500"):
        transcribed(any_home, TALK)

    hits(api, f"{signs}{anything} NEAR(a OR b) NOT {signs}")

    punctuation = "".join(sign for sign in signs if not sign.isalnum())
    assert marked(api, f"{punctuation} 1500 {punctuation}") == ["1500"]


def test_search_shows_corrections_undos_and_new_machine_text_at_once(any_home, api):
    meeting = transcribed(any_home, TALK)
    assert hits(api, "отчёт")

    api.patch(f"/meetings/{meeting}/lines/L30000", json={"text": "Мой доклад готов."})
    api.patch(f"/meetings/{meeting}/speakers/speaker-1", json={"name": "Вера"})
    assert (hits(api, "отчёт"), hits(api, "доклад")[0]["speaker"]) == ([], "Вера")

    api.post(f"/meetings/{meeting}/undo", json={"edit": 1})
    assert (marked(api, "отчёт"), hits(api, "доклад")) == (["отчёт"], [])

    set_machine_text(any_home, meeting, transcript_of(said("speaker-1", 0, "zebra")))
    assert (marked(api, "zebra"), hits(api, "отчёт")) == (["zebra"], [])


def test_people_find_only_the_meetings_that_they_may_read(service, api):
    anna, boris = service.user("anna"), service.user("boris")
    ids = [transcribed(service.home, TALK, owner=user.id) for user in (anna, boris, anna)]
    as_anna = service.client(service.token(anna))

    assert [one["id"] for one in as_anna.get("/search?q=budget").json()["meetings"]] == [ids[2], ids[0]]
    assert hits(as_anna, "budget", meeting=ids[1]) == []
    assert len(api.get("/search?q=budget").json()["meetings"]) == 3


def test_pages_give_each_meeting_once_with_its_first_hits(any_home, api):
    talk = transcript_of(*(said("speaker-1", at * 1000, "again") for at in range(5)))
    ids = [transcribed(any_home, talk) for _ in range(22)]
    eventually(lambda: not api.get("/search?q=again").json()["pending"])

    first = api.get("/search?q=again").json()
    second = api.get("/search", params={"q": "again", "after": first["next"]}).json()

    found = first["meetings"] + second["meetings"]
    assert ([one["id"] for one in found], second["next"]) == (ids[::-1], None)
    assert (found[0]["count"], [hit["start_ms"] for hit in found[0]["hits"]]) == (5, [0, 1000, 2000])
    assert len(hits(api, "again", meeting=ids[3])) == 5


@pytest.mark.usefixtures("service")
def test_the_index_fills_with_no_query_and_keeps_nothing_of_a_deleted_meeting(any_home):
    def count(rows):
        with any_home.engine.connect() as connection:
            return connection.scalar(sa.text(f"SELECT count(*) FROM {rows}"))

    meeting = transcribed(any_home, TALK)
    eventually(lambda: count("search_lines") == len(LINES))

    commands.delete(any_home, meeting)

    assert (count("search_lines"), count("search_meetings")) == (0, 0)
    if any_home.engine.dialect.name == "sqlite":
        assert count("search_terms('1500')") == 0


def test_a_damaged_transcript_is_counted_and_does_not_hide_the_others(any_home):
    whole, damaged = transcribed(any_home, TALK), transcribed(any_home, TALK)
    any_home.storage.of(damaged).remove_all()

    found = search(any_home, "1500", sa.true())

    assert ([meeting.id for meeting in found.meetings], found.pending) == ([whole], 1)
