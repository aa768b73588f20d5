"""Share links. A token is seen once, when it is made: only its hash is stored."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy import Connection

from afterword.domain.errors import NotFound
from afterword.domain.wording import one_line
from afterword.store.digests import digest
from afterword.store.share_tables import shares
from afterword.workflow.tables import now_ms

_ACTIVE = sa.and_(shares.c.revoked_ms.is_(None), shares.c.expires_ms > now_ms())
_COLUMNS = (*(column for column in shares.c if column.name != "token_hash"), _ACTIVE.label("active"))


@dataclass(frozen=True, slots=True)
class Share:
    id: str
    """Names the link in lists. It opens nothing."""
    meeting_id: str
    label: str
    created_ms: int
    expires_ms: int
    revoked_ms: int | None
    """All three in Unix time."""
    active: bool


def create_share(
    connection: Connection, meeting_id: str, label: str, valid_for: timedelta
) -> tuple[Share, str]:
    """The link and its token."""
    # Hexadecimal, since mail programs leave a trailing "-" or "_" out of a link in plain text.
    token = secrets.token_hex(24)
    inserted = shares.insert().values(
        id=secrets.token_hex(8),
        meeting_id=meeting_id,
        token_hash=digest(token),
        label=one_line(label),
        created_ms=now_ms(),
        expires_ms=now_ms() + valid_for // timedelta(milliseconds=1),
    )
    connection.execute(inserted)
    made = connection.execute(sa.select(*_COLUMNS).where(shares.c.token_hash == digest(token))).one()
    return Share(*made), token


def find_share(connection: Connection, token: str) -> Share | None:
    """None alike for a token that is unknown, expired or revoked."""
    row = connection.execute(
        sa.select(*_COLUMNS).where(shares.c.token_hash == digest(token), _ACTIVE)
    ).first()
    return Share(*row) if row else None


def list_shares(connection: Connection, meeting_id: str) -> list[Share]:
    listed = sa.select(*_COLUMNS).where(shares.c.meeting_id == meeting_id)
    return [Share(*row) for row in connection.execute(listed.order_by(shares.c.created_ms, shares.c.id))]


def revoke_share(connection: Connection, meeting_id: str, share_id: str) -> None:
    """Safe to repeat."""
    this = shares.update().where(shares.c.meeting_id == meeting_id, shares.c.id == share_id)
    if not connection.execute(
        this.values(revoked_ms=sa.func.coalesce(shares.c.revoked_ms, now_ms()))
    ).rowcount:
        raise NotFound("This meeting has no such share link.")


def discard_share(connection: Connection, share_id: str) -> None:
    """For a link whose token reached nobody."""
    connection.execute(shares.delete().where(shares.c.id == share_id))


def share_url(public_url: object, token: str) -> str:
    return f"{str(public_url).rstrip('/')}/s/{token}"
