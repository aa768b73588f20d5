"""People's accounts. Whoever calls these has checked that the caller is an administrator, or that person."""

import secrets
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from afterword.domain.errors import Conflict, NotFound, UnusableInput
from afterword.domain.limits import MAX_NAME_LENGTH
from afterword.domain.wording import one_line
from afterword.meetings.home import Home
from afterword.meetings.people import credentials
from afterword.meetings.people.credentials import Kind
from afterword.meetings.people.passwords import hash_password
from afterword.meetings.refusals import Forbidden
from afterword.store.service_tables import credentials as credential_rows
from afterword.store.tables import users
from afterword.workflow.tables import now_ms

_SETUP_DAYS = 1
_USERS = sa.select(users.c.id, users.c.login, users.c.name, users.c.admin, users.c.created_ms)
_SETUP_KEYS = credential_rows.c.kind == Kind.SETUP


@dataclass(frozen=True, slots=True)
class User:
    id: str
    login: str
    """Usually an email address."""
    name: str
    admin: bool
    created_ms: int


def as_login(typed: str) -> str:
    return one_line(typed).casefold()


def create_user(home: Home, login: str, password: str, *, name: str = "", admin: bool = False) -> User:
    password_hash = hash_password(password)
    with home.engine.begin() as connection:
        return _insert_user(connection, login, password_hash, name, admin)


def _insert_user(connection: Connection, typed: str, password_hash: str, name: str, admin: bool) -> User:
    login, name = as_login(typed), one_line(name) or one_line(typed)
    if not login or max(len(login), len(name)) > MAX_NAME_LENGTH:
        raise UnusableInput(f"A login and a name have 1 to {MAX_NAME_LENGTH} characters.")
    values = {"id": secrets.token_hex(8), "login": login, "name": name, "admin": admin}
    try:
        connection.execute(users.insert().values(password_hash=password_hash, created_ms=now_ms(), **values))
    except IntegrityError as error:
        raise Conflict(f"There is already an account {login!r}.", "Choose another login.") from error
    if admin:
        credentials.revoke(connection, _SETUP_KEYS)
    return User(*connection.execute(_USERS.where(users.c.login == login)).one())


def list_users(home: Home) -> list[User]:
    with home.engine.connect() as connection:
        return [User(*row) for row in connection.execute(_USERS.order_by(users.c.login))]


def find_user(home: Home, login: str) -> User:
    with home.engine.connect() as connection:
        row = connection.execute(_USERS.where(users.c.login == as_login(login))).first()
    if row is None:
        raise NotFound(f"There is no account {login!r}.", "`afterword user list` shows the accounts.")
    return User(*row)


def set_password(home: Home, user_id: str, password: str, *, keep_session: str | None = None) -> None:
    """Signs the person out everywhere, except in the session whose credential id is given."""
    password_hash = hash_password(password)
    with home.engine.begin() as connection:
        connection.execute(users.update().where(users.c.id == user_id).values(password_hash=password_hash))
        sessions = (credential_rows.c.user_id == user_id, credential_rows.c.kind == Kind.SESSION)
        credentials.revoke(connection, *sessions, credential_rows.c.id != (keep_session or ""))


def set_admin(home: Home, user_id: str, admin: bool) -> None:
    with home.engine.begin() as connection:
        if not admin:
            _spare_the_last_administrator(connection, user_id)
        connection.execute(users.update().where(users.c.id == user_id).values(admin=admin))


def delete_user(home: Home, user_id: str) -> None:
    """Their sessions and tokens go too. Their meetings stay, for administrators."""
    with home.engine.begin() as connection:
        _spare_the_last_administrator(connection, user_id)
        connection.execute(users.delete().where(users.c.id == user_id))


def _spare_the_last_administrator(connection: Connection, user_id: str) -> None:
    locked = users.update().where(users.c.admin).values(admin=True).returning(users.c.id)
    if connection.scalars(locked).all() == [user_id]:
        raise Conflict("This is the only administrator.", "Make another one first.")


def needs_setup(home: Home) -> bool:
    with home.engine.connect() as connection:
        return not connection.scalar(sa.select(sa.exists().where(users.c.admin)))


def new_setup_key(home: Home) -> str:
    """For the operator's eyes only: its holder can create the first administrator."""
    with home.engine.begin() as connection:
        return credentials.issue(connection, Kind.SETUP, days=_SETUP_DAYS)[1]


def is_setup_key(home: Home, key: str) -> bool:
    with home.engine.connect() as connection:
        found = credentials.look_up(connection, key)
    return found is not None and found.kind is Kind.SETUP and needs_setup(home)


def create_first_admin(home: Home, key: str, login: str, password: str, *, name: str = "") -> User:
    refusal = Forbidden(
        "This set-up link is wrong, old or already used.",
        "Start `afterword serve` again for a new one, or run `afterword user add LOGIN --admin`.",
    )
    if not is_setup_key(home, key):
        raise refusal
    password_hash = hash_password(password)
    with home.engine.begin() as connection:
        if not credentials.revoke(connection, _SETUP_KEYS):
            raise refusal
        return _insert_user(connection, login, password_hash, name, admin=True)
