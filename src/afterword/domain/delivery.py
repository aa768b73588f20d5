"""What leaves the installation, as stages ask for it. No value holds a server's address or a secret."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Protocol

from afterword.domain.files import Blob
from afterword.domain.outputs import RecordingOutput, SummaryOutput

ADDRESS_REFUSED = "The mail server refused this address:"
"""Opens the failure that concerns one recipient and says nothing about the others."""
LONGEST_ANSWER_S = 3600
"""A drive may check a large file for this long before it answers."""


@dataclass(frozen=True, slots=True)
class Recipient:
    name: str
    address: str


@dataclass(frozen=True, slots=True)
class Occasion:
    """The head of a message."""

    meeting_id: str
    title: str
    started_at: datetime | None
    duration_ms: int
    names: tuple[str, ...]
    """Of the first few participants."""
    head_count: int
    organizer: Recipient | None


@dataclass(frozen=True, slots=True)
class RecordingNews:
    recording: RecordingOutput
    drive_links: dict[str, str]
    """By file name."""
    language: str | None
    transcript: Blob | None
    """Tells the language when nobody named it."""


@dataclass(frozen=True, slots=True)
class Letter:
    occasion: Occasion
    to: Recipient
    news: SummaryOutput | RecordingNews
    type: Literal["letter"] = "letter"

    @property
    def kind(self) -> str:
        return "notes" if isinstance(self.news, SummaryOutput) else "recording"

    @property
    def id(self) -> str:
        """The same for every try and every rerun."""
        named = f"{self.occasion.meeting_id}\n{self.kind}\n{self.to.address.lower()}"
        return hashlib.sha256(named.encode()).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Greeting:
    """Connect to the mail server and log in, so that a dead one is found once and not by every letter."""

    type: Literal["greeting"] = "greeting"


@dataclass(frozen=True, slots=True)
class Upload:
    folder: str
    name: str
    content: Blob
    type: Literal["upload"] = "upload"


@dataclass(frozen=True, slots=True)
class Event:
    id: str
    name: str
    at_ms: int
    data: dict[str, Any]
    type: Literal["event"] = "event"


Errand = Letter | Greeting | Upload | Event


@dataclass(frozen=True, slots=True)
class Receipt:
    link: str = ""
    """Of an upload."""
    saved_to: str = ""
    """Where a person finds a letter that was saved instead of sent."""


class Courier(Protocol):
    def run(self, errand: Errand) -> Receipt:
        """One try. Raises `Problem`, or `Hopeless` when another cannot help."""
