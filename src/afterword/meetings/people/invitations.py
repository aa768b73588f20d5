"""Links that let a guest with no account add their own tracks to one meeting."""

import secrets
from dataclasses import dataclass

from afterword.domain.errors import NotFound
from afterword.meetings.arrival.live import put_participant
from afterword.meetings.home import Home
from afterword.meetings.people import credentials
from afterword.meetings.people.credentials import Kind
from afterword.store.service_tables import credentials as rows

VALID_DAYS = 2  # the longest meeting, and time to send what a dropped connection held back


@dataclass(frozen=True, slots=True)
class Invitation:
    id: str
    participant: str
    name: str
    expires_ms: int | None


def invite(home: Home, meeting_id: str, name: str, email: str | None = None) -> tuple[Invitation, str]:
    """Adds the guest as a participant. The secret cannot be shown again."""
    participant = f"guest-{secrets.token_hex(4)}"
    put_participant(home, meeting_id, participant, {"name": name, "email": email})
    with home.engine.begin() as connection:
        invitation_id, secret = credentials.issue(
            connection, Kind.INVITATION, name, days=VALID_DAYS, meeting_id=meeting_id, participant=participant
        )
    return next(one for one in list_invitations(home, meeting_id) if one.id == invitation_id), secret


def list_invitations(home: Home, meeting_id: str) -> list[Invitation]:
    with home.engine.connect() as connection:
        found = credentials.listed(connection, rows.c.meeting_id == meeting_id)
    return [Invitation(one.id, str(one.participant), one.name, one.expires_ms) for one in found]


def revoke_invitation(home: Home, meeting_id: str, invitation_id: str) -> None:
    """The guest and their tracks stay."""
    with home.engine.begin() as connection:
        if not credentials.revoke(connection, rows.c.meeting_id == meeting_id, rows.c.id == invitation_id):
            raise NotFound("This meeting has no such invitation.")
