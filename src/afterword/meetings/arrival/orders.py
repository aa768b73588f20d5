"""A meeting that someone asks the service for: its options, and whose it is."""

import secrets
from dataclasses import dataclass
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy import Connection

from afterword.domain.intake import Heading
from afterword.domain.limits import MAX_PARTICIPANTS
from afterword.domain.meeting import Layout, Options, Product, Quality
from afterword.importers.detect import EXAMPLE
from afterword.importers.manifest import Text, read_manifest
from afterword.meetings.arrival.intake import start_meeting, store_sources
from afterword.meetings.choices import spoken_language, writer_for
from afterword.meetings.home import Home
from afterword.meetings.people.access import Caller
from afterword.meetings.people.accounts import as_login
from afterword.meetings.sending import outlets_for
from afterword.meetings.settings import Settings
from afterword.store import meetings as rows
from afterword.store.tables import users


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Speakers = Annotated[int, Field(ge=1, le=MAX_PARTICIPANTS, description="How many speak in a single file.")]


class Choices(BaseModel):
    only: Annotated[list[Product], Field(min_length=1), BeforeValidator(_listed)] = list(Product)
    language: Text | None = Field(None, description="The spoken language. Detected if left out.")
    speakers: Speakers | None = None
    layout: Layout = Layout.AUTO
    quality: Quality = Quality.BALANCED
    send: bool = Field(True, description="Mail, publish and call webhooks when done.")
    hold_mail: bool = Field(False, description="Send no mail until a person releases it.")
    template: Text | None = Field(None, description="For notes that a language model writes.")
    notes_language: Text | None = None

    def options(self, settings: Settings) -> Options:
        recogniser = settings.recogniser()
        return Options(
            only=tuple(product for product in Product if product in self.only),
            language=spoken_language(self.language, recogniser),
            recogniser=recogniser,
            speakers=self.speakers,
            layout=self.layout,
            quality=self.quality,
            send=self.send,
            hold_mail=self.hold_mail,
            outlets=outlets_for(settings),
            writer=writer_for(settings, self.template, self.notes_language),
        )


@dataclass(frozen=True, slots=True)
class Order:
    options: Options
    user_id: str | None
    sender: str | None


def order_from(home: Home, caller: Caller, choices: Choices) -> Order:
    return Order(choices.options(home.settings), caller.user_id, caller.sender)


def new_meeting_id() -> str:
    return secrets.token_hex(12)


def place_order(
    connection: Connection, meeting_id: str, heading: Heading, order: Order, *, open_for_ms: int = 0
) -> None:
    """What a token of the server's own sends belongs to the organiser, if that address has an account."""
    start_meeting(connection, meeting_id, heading, order.options, open_for_ms=open_for_ms)
    owner = order.user_id or _organizers_account(connection, heading)
    rows.save_owner(connection, meeting_id, owner, order.sender)


def _organizers_account(connection: Connection, heading: Heading) -> str | None:
    email = next((one.email for one in heading.participants if one.id == heading.organizer), None)
    account = sa.select(users.c.id).where(users.c.login == as_login(email or ""))
    return connection.scalars(account).one_or_none()


def add_example(home: Home, caller: Caller) -> str:
    """The bundled meeting, as the caller's own. It mails nobody."""
    order, meeting_id = order_from(home, caller, Choices(send=False)), new_meeting_id()
    source = read_manifest(EXAMPLE)
    placed = store_sources(home, meeting_id, source)
    with home.engine.begin() as connection:
        place_order(connection, meeting_id, source.heading, order)
        rows.insert_chunks(connection, meeting_id, placed)
    return meeting_id
