"""What a message says, and that people's words stay text in it."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from email.header import decode_header, make_header

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from afterword.delivery.messages import Envelope, Link, notes_message, recording_message
from afterword.domain.delivery import Letter, Occasion, Recipient, RecordingNews
from afterword.domain.files import Blob
from afterword.domain.notes import Action, Item, Notes
from afterword.domain.outputs import RecordingOutput, SummaryOutput
from afterword.domain.wording import one_line
from tests.delivery.servers import body, parse

BLOB = Blob(1, ("",))
URL = "https://meet.example.org/s/abc"
ANNA, BORIS = Recipient("Anna", "anna@example.org"), Recipient("Boris", "boris@example.org")
OCCASION = Occasion(
    "m1", "Weekly sync", datetime(2027, 1, 4, tzinfo=UTC), 3_900_000, ("Anna", "Boris"), 9, ANNA
)
LETTER = Letter(OCCASION, BORIS, SummaryOutput(BLOB, BLOB))
ENVELOPE = Envelope(
    Recipient("Afterword", "notes@example.org"), "<1@example.org>", Link(URL, OCCASION.started_at)
)
NOTES = Notes(
    "The launch moves.",
    topics=(Item("Launch", ("L0",), 0),),
    decisions=(Item("Ship on Monday.", ("L1",), 65_900),),
    actions=(Action("Write the post.", ("L2",), 3_700_000, "Boris", "Friday"),),
    questions=(),
    kind="written",
    language="en",
)


@pytest.mark.parametrize("kind", ["plain", "html"])
def test_each_item_links_to_its_moment(kind):
    text = body(parse(notes_message(LETTER, ENVELOPE, NOTES, None)), kind)

    assert re.findall(rf"{URL}\?t=(\d+)", text) == ["65", "3700", "0"]
    assert all(part in text for part in ("Ship on Monday.", "1:01:40", "Friday", "A language model wrote"))
    assert "4 January 2027 · 1 h 5 min · Anna, Boris and 7 more" in text
    assert "open questions" not in text.lower()


def test_russian_notes_come_in_a_russian_message_that_any_server_carries():
    content = notes_message(LETTER, ENVELOPE, replace(NOTES, language="ru"), "Привет".encode())

    message = parse(content)
    assert content.isascii()
    assert message["Subject"] == "Конспект: Weekly sync"
    assert all(part in body(message, "html") for part in ("Решения", "4 января 2027", 'lang="ru"'))
    assert next(message.iter_attachments()).get_content() == "Привет"
    assert message["Reply-To"].addresses[0].addr_spec == ANNA.address


@given(st.text(min_size=1, max_size=300).map(one_line).filter(bool))
@example("=?utf-8?q?x=0ABcc:_eve@example.org?=")
@example('Смирнова, Анна "Аня" <eve@example.org>, ' * 6 + "и другие")
@example("Doe, John <eve@example.org>, " * 9 + "and others")
@example("{0} {{ 7 * 7 }} %s")
@example("ж" * 300)
def test_any_name_or_title_stays_text_in_the_headers(text):
    letter = Letter(replace(OCCASION, title=text), Recipient(text, BORIS.address), LETTER.news)

    content = notes_message(letter, ENVELOPE, NOTES, None)

    message = parse(content)
    assert [address.addr_spec for address in message["To"].addresses] == [BORIS.address]
    assert str(make_header(decode_header(dict(message.raw_items())["To"]))) == f"{text} <{BORIS.address}>"
    assert message["Subject"] == f"Notes: {text}"
    assert message.keys() == parse(notes_message(LETTER, ENVELOPE, NOTES, None)).keys()
    assert max(map(len, content.splitlines())) <= 998


def test_markup_in_titles_names_and_notes_is_shown_and_not_obeyed():
    markup = '"><script>alert(1)</script>'
    letter = Letter(
        replace(OCCASION, title=markup, names=(markup,)), Recipient(markup, "b@example.org"), LETTER.news
    )
    notes = replace(NOTES, overview=markup, actions=(Action(markup, (), 0, markup, markup),))

    message = parse(notes_message(letter, ENVELOPE, notes, None))

    assert "<script" not in body(message, "html")
    assert body(message, "html").count("&lt;script&gt;") == 8
    assert body(message, "plain").count(markup) == 6


@pytest.mark.parametrize(
    ("video", "link", "drive", "expected"),
    [
        (BLOB, ENVELOPE.link, {}, [f"Watch the video: {URL}", f"Listen to the audio: {URL}/files/audio.m4a"]),
        (
            None,
            ENVELOPE.link,
            {"audio.m4a": "https://d/a"},
            [f"Listen to the audio: {URL}", "Audio: https://d/a"],
        ),
        (None, None, {"audio.m4a": "https://d/a"}, ["Listen to the audio: https://d/a"]),
        (BLOB, None, {}, []),
    ],
)
def test_the_recording_mail_links_only_to_what_exists(video, link, drive, expected):
    news = RecordingNews(RecordingOutput(video, BLOB, video), drive, None, None)
    poster = b"jpeg" if video else None

    content = recording_message(
        Letter(OCCASION, ANNA, news), replace(ENVELOPE, link=link), news, "en", poster
    )

    message = parse(content)
    assert [line for line in body(message, "plain").splitlines() if "https:" in line] == expected
    pictures = [part["Content-ID"].strip("<>") for part in message.walk() if part["Content-ID"]]
    assert re.findall('src="cid:(.*?)"', body(message, "html")) == pictures
    assert len(pictures) == bool(video)


def test_an_organizers_address_in_cyrillic_does_not_reach_the_others_headers():
    occasion = replace(LETTER.occasion, organizer=replace(ANNA, address="анна@example.org"))

    assert notes_message(replace(LETTER, occasion=occasion), ENVELOPE, NOTES, None).isascii()
