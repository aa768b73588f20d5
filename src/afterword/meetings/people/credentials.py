"""Secrets that stand for a caller: sessions, API tokens, invitations and the key of the first run."""

import secrets
from dataclasses import dataclass, fields
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy import Connection

from afterword.meetings.home import Home
from afterword.store.digests import digest
from afterword.store.service_tables import credentials
from afterword.store.tables import users
from afterword.workflow.tables import now_ms

DAY_MS = 86_400_000


class Kind(StrEnum):
    SESSION = "session"
    FULL = "full"
    INGEST = "ingest"
    METRICS = "metrics"
    INVITATION = "invitation"
    SETUP = "setup"


@dataclass(frozen=True, slots=True)
class Credential:
    id: str
    kind: Kind
    name: str
    user_id: str | None
    meeting_id: str | None
    participant: str | None
    created_ms: int
    expires_ms: int | None
    login: str | None
    user_name: str | None
    admin: bool | None
    """The last three describe the user, if there is one."""


_VALID = (
    sa.select(
        *(credentials.c[field.name] for field in fields(Credential)[:-3]),
        users.c.login,
        users.c.name,
        users.c.admin,
    )
    .select_from(credentials.outerjoin(users))
    .where(sa.or_(credentials.c.expires_ms.is_(None), credentials.c.expires_ms > now_ms()))
)
_BY_DIGEST = _VALID.where(credentials.c.digest == sa.bindparam("digest"))


def issue(
    connection: Connection,
    kind: Kind,
    name: str = "",
    *,
    days: float | None = None,
    user_id: str | None = None,
    meeting_id: str | None = None,
    participant: str | None = None,
) -> tuple[str, str]:
    """The new credential's id, and its secret, which cannot be shown again."""
    # The prefix lets secret scanners know it, and keeps a command line from taking it for an option.
    credential_id, secret = secrets.token_hex(6), f"aw_{secrets.token_urlsafe(32)}"
    connection.execute(
        credentials.insert().values(
            id=credential_id,
            digest=digest(secret),
            kind=kind,
            name=name,
            user_id=user_id,
            meeting_id=meeting_id,
            participant=participant,
            created_ms=now_ms(),
            expires_ms=None if days is None else now_ms() + round(days * DAY_MS),
        )
    )
    return credential_id, secret


def look_up(connection: Connection, secret: str) -> Credential | None:
    row = connection.execute(_BY_DIGEST, {"digest": digest(secret)}).first()
    return Credential(row[0], Kind(row[1]), *row[2:]) if row else None


def listed(connection: Connection, *conditions: sa.ColumnElement[bool]) -> list[Credential]:
    rows = connection.execute(_VALID.where(*conditions).order_by(credentials.c.created_ms))
    return [Credential(row[0], Kind(row[1]), *row[2:]) for row in rows]


def revoke(connection: Connection, *conditions: sa.ColumnElement[bool]) -> int:
    """How many there were."""
    return connection.execute(credentials.delete().where(*conditions)).rowcount


def forget_expired(home: Home) -> None:
    with home.engine.begin() as connection:
        revoke(connection, credentials.c.expires_ms <= now_ms())
