"""Who is calling, and what they may do. Every rule of access is in this file."""

from dataclasses import dataclass
from enum import StrEnum

import sqlalchemy as sa

from afterword.meetings.home import Home
from afterword.meetings.people import credentials
from afterword.meetings.people.credentials import Credential, Kind
from afterword.meetings.refusals import Forbidden
from afterword.store.meetings import no_such_meeting
from afterword.store.shares import find_share
from afterword.store.tables import meetings


class Role(StrEnum):
    ADMIN = "admin"
    USER = "user"
    INGEST = "ingest"
    MONITOR = "monitor"
    GUEST = "guest"
    """Holds an invitation to add one participant's tracks to one meeting."""
    VIEWER = "viewer"
    """Holds a share link."""


class Right(StrEnum):
    READ = "read"
    CHANGE = "change"
    FEED = "feed"
    """Add participants and chunks, finish, and wake a waiting stage."""


@dataclass(frozen=True, slots=True)
class Caller:
    role: Role
    name: str
    """Fit to show, as the author of a correction for one."""
    user_id: str | None = None
    """None for a token of the server's own, and for a link."""
    credential_id: str | None = None
    meeting_id: str | None = None
    participant: str | None = None

    @property
    def is_member(self) -> bool:
        return self.role in (Role.ADMIN, Role.USER)

    @property
    def key(self) -> str:
        """The same in a person's every session, and for a token's replacement."""
        return self.sender or self.user_id or f"server:{self.name}"

    @property
    def sender(self) -> str | None:
        """An ingest token goes by its name, so that its replacement can go on with its meetings."""
        return f"{self.user_id or ''}/{self.name}" if self.role is Role.INGEST else None


OPERATOR = Caller(Role.ADMIN, "the command line")

_LIMITS = {
    Role.USER: "Only an administrator can do this.",
    Role.INGEST: "An ingest token can only create meetings, add participants and chunks, and finish.",
    Role.MONITOR: "A metrics token can only read /metrics.",
    Role.GUEST: "An invitation only lets its holder add their own tracks.",
    Role.VIEWER: "A share link is read-only, and for one meeting.",
}
_OWNERSHIP = sa.select(meetings.c.owner, meetings.c.sender, meetings.c.closes_ms).where(
    meetings.c.id == sa.bindparam("id")
)


def identify(home: Home, secret: str) -> Caller | None:
    """The holder of a session, a token, an invitation or a share link."""
    with home.engine.connect() as connection:
        if credential := credentials.look_up(connection, secret):
            return _holder(credential)
        if share := find_share(connection, secret):
            return Caller(Role.VIEWER, share.label, meeting_id=share.meeting_id)
    return None


def _holder(held: Credential) -> Caller | None:
    match held.kind:
        case Kind.SESSION | Kind.FULL:
            role = Role.ADMIN if held.admin or held.user_id is None else Role.USER
            return Caller(role, held.user_name or held.name, held.user_id, held.id)
        case Kind.INGEST:
            return Caller(Role.INGEST, held.name, held.user_id, held.id)
        case Kind.METRICS:
            return Caller(Role.MONITOR, held.name, None, held.id)
        case Kind.INVITATION:
            return Caller(Role.GUEST, held.name, None, held.id, held.meeting_id, held.participant)
        case Kind.SETUP:
            return None


def require_role(caller: Caller, *roles: Role) -> None:
    if caller.role not in roles:
        raise Forbidden(_LIMITS[caller.role])


def require(
    home: Home, caller: Caller, meeting_id: str, right: Right, participant: str | None = None
) -> None:
    """Someone else's meeting looks like one that does not exist. `participant` is the one being fed."""
    with home.engine.connect() as connection:
        meeting = connection.execute(_OWNERSHIP, {"id": meeting_id}).first()
    if meeting is None:
        raise no_such_meeting(meeting_id)
    match caller.role:
        case Role.ADMIN:
            known = allowed = True
        case Role.USER:
            known = allowed = meeting.owner == caller.user_id
        case Role.INGEST:
            opened_for_it = meeting.sender is None and meeting.owner == caller.user_id and meeting.closes_ms
            known, allowed = meeting.sender == caller.sender or bool(opened_for_it), right is Right.FEED
        case Role.GUEST:
            known = caller.meeting_id == meeting_id
            allowed = right is Right.FEED and participant == caller.participant
        case Role.VIEWER:
            known, allowed = caller.meeting_id == meeting_id, right is Right.READ
        case Role.MONITOR:
            known = allowed = False
    if not known:
        raise no_such_meeting(meeting_id)
    if not allowed:
        raise Forbidden(_LIMITS[caller.role])


def visible_to(caller: Caller) -> sa.ColumnElement[bool]:
    """The meetings that the caller may read, as a condition on their table."""
    match caller.role:
        case Role.ADMIN:
            return sa.true()
        case Role.USER:
            return meetings.c.owner == caller.user_id
        case Role.VIEWER:
            return meetings.c.id == caller.meeting_id
        case Role.INGEST | Role.GUEST | Role.MONITOR:
            return sa.false()
