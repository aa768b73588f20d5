"""Signing in and out. Guesses are counted in the database, which restarts and other processes share."""

import secrets

import sqlalchemy as sa

from afterword.meetings.home import Home
from afterword.meetings.people import credentials
from afterword.meetings.people.accounts import as_login
from afterword.meetings.people.credentials import Kind
from afterword.meetings.people.passwords import is_password
from afterword.meetings.refusals import NotSignedIn, Throttled
from afterword.store.digests import digest
from afterword.store.service_tables import credentials as credential_rows
from afterword.store.service_tables import sign_in_attempts as attempts
from afterword.store.tables import users
from afterword.workflow.tables import now_ms

WINDOW_MINUTES = 15
# The tightest limit is on the pair, so that one stranger cannot lock a person out.
TRIES_AT_A_LOGIN_FROM_AN_ADDRESS = 5
TRIES_FROM_AN_ADDRESS = 30
TRIES_AT_A_LOGIN = 100


def check_password(home: Home, login: str, password: str, address: str) -> str:
    """The user's id. `address` is where the request came from."""
    login = as_login(login)
    at_login, from_address = attempts.c.login == digest(login), attempts.c.address == address
    attempt_id = secrets.token_hex(8)
    # The try is stored before it is counted and judged, so that parallel guesses count each other.
    with home.engine.begin() as connection:
        connection.execute(attempts.delete().where(attempts.c.at_ms < now_ms() - WINDOW_MINUTES * 60_000))
        connection.execute(
            attempts.insert().values(id=attempt_id, login=digest(login), address=address, at_ms=now_ms())
        )
    limits = (
        (at_login & from_address, TRIES_AT_A_LOGIN_FROM_AN_ADDRESS),
        (from_address, TRIES_FROM_AN_ADDRESS),
        (at_login, TRIES_AT_A_LOGIN),
    )
    with home.engine.connect() as connection:
        counted = sa.select(sa.func.count()).select_from(attempts)
        throttled = any(connection.scalars(counted.where(which)).one() > most for which, most in limits)
        user = connection.execute(users.select().where(users.c.login == login)).first()
    if throttled:
        _forget(home, attempts.c.id == attempt_id)
        raise Throttled(
            "There have been too many wrong passwords.",
            f"Try again in {WINDOW_MINUTES} minutes.",
            WINDOW_MINUTES * 60,
        )
    if not is_password(password, user.password_hash if user else None) or user is None:
        raise NotSignedIn("The login or the password is wrong.")
    _forget(home, at_login & from_address)
    return str(user.id)


def _forget(home: Home, which: sa.ColumnElement[bool]) -> None:
    with home.engine.begin() as connection:
        connection.execute(attempts.delete().where(which))


def start_session(home: Home, user_id: str) -> str:
    """The cookie's value."""
    with home.engine.begin() as connection:
        days = home.settings.session_days
        _, secret = credentials.issue(connection, Kind.SESSION, days=days, user_id=user_id)
    return secret


def end_session(home: Home, secret: str) -> None:
    this = (credential_rows.c.digest == digest(secret), credential_rows.c.kind == Kind.SESSION)
    with home.engine.begin() as connection:
        credentials.revoke(connection, *this)
