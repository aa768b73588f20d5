"""A letter as an email, in HTML and text. Pure, but for the clock."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import format_datetime
from functools import cache
from typing import Any, cast

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from afterword.delivery.phrases import Phrases, phrases_for
from afterword.domain.clock import clock_time
from afterword.domain.delivery import Letter, Recipient, RecordingNews
from afterword.domain.headings import headings_for
from afterword.domain.notes import Notes
from afterword.domain.wording import one_line

# Headers are encoded here and left alone after: Python's refolding can turn a name into more addresses.
_POLICY = policy.SMTPUTF8.clone(cte_type="7bit", refold_source="none")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9 '-]{1,60}")
_CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    expires_at: datetime


@dataclass(frozen=True, slots=True)
class Envelope:
    sender: Recipient
    message_id: str
    link: Link | None
    """The recipient's own share link."""


def notes_message(letter: Letter, envelope: Envelope, notes: Notes, transcript: bytes | None) -> bytes:
    """`transcript` is text to attach."""
    say, headings = phrases_for(notes.language), headings_for(notes.language)
    sections = [
        (headings.decisions, notes.decisions),
        (headings.actions, notes.actions),
        (headings.questions, notes.questions),
        (headings.topics, notes.topics),
    ]
    message = _message(
        letter,
        envelope,
        say,
        say.notes_subject,
        notes=notes,
        headings=headings,
        sections=[(name, items) for name, items in sections if items],
        attached=transcript is not None,
    )
    if transcript is not None:
        message.add_attachment(
            transcript, "text", "plain", filename="transcript.txt", params={"charset": "utf-8"}
        )
    return message.as_bytes()


def recording_message(
    letter: Letter, envelope: Envelope, news: RecordingNews, language: str | None, poster: bytes | None
) -> bytes:
    """With no language known yet, the title and the organizer's name decide."""
    say = phrases_for(
        language or ("ru" if _CYRILLIC.search(letter.occasion.title + letter.to.name) else None)
    )
    own, video, audio = envelope.link, news.recording.video, news.recording.audio
    # The page plays the video, or the audio when there is nothing else.
    audio_here = own and (f"{own.url}/files/audio.m4a" if video else own.url)
    buttons = [
        (say.watch, video and (own.url if own else news.drive_links.get("recording.mp4"))),
        (say.listen, audio and (audio_here or news.drive_links.get("audio.m4a"))),
    ]
    labels = {"recording.mp4": say.video, "audio.m4a": say.audio}
    poster_id = f"poster.{envelope.message_id.strip('<>')}"
    message = _message(
        letter,
        envelope,
        say,
        say.recording_subject,
        buttons=[(label, url) for label, url in buttons if url],
        on_drive=[(labels[name], url) for name, url in news.drive_links.items() if own],
        poster_id=poster and poster_id,
    )
    if poster:
        page = cast("EmailMessage", message.get_body(("html",)))
        page.add_related(poster, "image", "jpeg", cid=f"<{poster_id}>", disposition="inline")
    return message.as_bytes()


def _message(letter: Letter, envelope: Envelope, say: Phrases, subject: str, **values: Any) -> EmailMessage:
    occasion = letter.occasion
    headers = {
        "From": _mailbox(envelope.sender),
        "To": _mailbox(letter.to),
        "Subject": _encoded(subject.format(occasion.title), "Subject"),
        "Date": format_datetime(datetime.now(UTC)),
        "Message-ID": envelope.message_id,
        "Auto-Submitted": "auto-generated",  # holds back out-of-office replies
    }
    # An address in another alphabet would make everyone's message need a server that takes such headers.
    if (host := occasion.organizer) and host.address != letter.to.address and host.address.isascii():
        headers["Reply-To"] = _mailbox(host)
    names, others = ", ".join(occasion.names), occasion.head_count - len(occasion.names)
    facts = [
        say.day(occasion.started_at) if occasion.started_at else "",
        say.length(occasion.duration_ms),
        say.and_more.format(names, others) if others else names,
    ]
    values |= {"letter": letter, "say": say, "link": envelope.link, "facts": " · ".join(filter(None, facts))}
    message = EmailMessage(_POLICY)
    for name, value in headers.items():
        message.set_raw(name, value)
    text, page = (_templates().get_template(f"{letter.kind}.{end}").render(values) for end in ("txt", "html"))
    message.set_content(text)
    message.add_alternative(page, subtype="html")
    return message


def _encoded(text: str, header: str) -> str:
    text = one_line(text)
    return Header(text, None if text.isascii() and "=?" not in text else "utf-8", header_name=header).encode()


def _mailbox(person: Recipient) -> str:
    name = one_line(person.name)
    if not _PLAIN_NAME.fullmatch(name):
        name = Header(name, "utf-8", header_name="Reply-To").encode()
    return f"{name} <{person.address}>"


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("afterword.delivery"),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"clock": clock_time, "one_line": one_line}
    return environment
