"""API tokens. One that belongs to no user is the server's own, and only the command line makes those."""

from dataclasses import dataclass

import sqlalchemy as sa

from afterword.domain.errors import NotFound, UnusableInput
from afterword.domain.limits import MAX_NAME_LENGTH
from afterword.domain.scopes import Scope
from afterword.domain.wording import one_line
from afterword.meetings.home import Home
from afterword.meetings.people import credentials
from afterword.meetings.people.access import Caller, Role
from afterword.meetings.people.credentials import Kind
from afterword.store.service_tables import credentials as rows


@dataclass(frozen=True, slots=True)
class Token:
    id: str
    name: str
    scope: Scope
    login: str | None
    created_ms: int
    expires_ms: int | None


def create_token(
    home: Home, name: str, scope: Scope = Scope.FULL, *, user_id: str | None, days: float | None = None
) -> str:
    """The secret, which cannot be shown again."""
    name = one_line(name)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise UnusableInput(f"A token's name has 1 to {MAX_NAME_LENGTH} characters.", "Say what will use it.")
    if scope is Scope.METRICS and user_id is not None:
        raise UnusableInput(
            "A metrics token belongs to the server, not to a person.",
            "Make it with `afterword token create NAME --scope metrics`.",
        )
    with home.engine.begin() as connection:
        return credentials.issue(connection, Kind(scope), name, user_id=user_id, days=days)[1]


def list_tokens(home: Home, caller: Caller) -> list[Token]:
    """The caller's own, or all for an administrator."""
    with home.engine.connect() as connection:
        found = credentials.listed(connection, _managed_by(caller))
    return [
        Token(one.id, one.name, Scope(one.kind), one.login, one.created_ms, one.expires_ms) for one in found
    ]


def revoke_token(home: Home, caller: Caller, token_id: str) -> None:
    with home.engine.begin() as connection:
        if not credentials.revoke(connection, _managed_by(caller), rows.c.id == token_id):
            raise NotFound(
                f"There is no token with the id {token_id!r}.", "The list of tokens gives the ids."
            )


def _managed_by(caller: Caller) -> sa.ColumnElement[bool]:
    tokens = rows.c.kind.in_(list(Scope))
    if caller.role is Role.ADMIN:
        return tokens
    return tokens & (rows.c.user_id == caller.user_id) if caller.role is Role.USER else sa.false()
