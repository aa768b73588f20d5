"""Plain forms for users, tokens and one's own password."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from afterword.domain.errors import Hopeless, NotFound
from afterword.domain.scopes import Scope
from afterword.meetings.home import Home
from afterword.meetings.people import accounts, sessions, tokens
from afterword.meetings.people.access import Caller
from afterword.meetings.people.passwords import MIN_PASSWORD_LENGTH
from afterword.web.callers import Admin, CurrentHome, Member, address_of
from afterword.web.pages.entrance import Field
from afterword.web.pages.rendering import go_to, page
from afterword.web.problems import status_of

router = APIRouter()

Checkbox = Annotated[bool, Form()]


def _users(request: Request, home: Home, caller: Caller, refusal: Hopeless | None = None) -> Response:
    status, users = status_of(refusal) if refusal else 200, accounts.list_users(home)
    return page(
        request, "users", caller, status=status, users=users, refusal=refusal, shortest=MIN_PASSWORD_LENGTH
    )


@router.get("/users")
def users_page(request: Request, caller: Admin, home: CurrentHome) -> Response:
    return _users(request, home, caller)


@router.post("/users")
def add_user(
    request: Request,
    caller: Admin,
    home: CurrentHome,
    login: Field,
    password: Field,
    name: Field = "",
    admin: Checkbox = False,
) -> Response:
    try:
        accounts.create_user(home, login, password, name=name, admin=admin)
    except Hopeless as refusal:
        return _users(request, home, caller, refusal)
    return go_to("/users")


@router.post("/users/{user_id}")
def change_user(
    request: Request,
    caller: Admin,
    home: CurrentHome,
    user_id: str,
    password: Field = "",
    admin: Checkbox = False,
    remove: Checkbox = False,
) -> Response:
    try:
        if remove:
            accounts.delete_user(home, user_id)
            return go_to("/users")
        if password:
            accounts.set_password(home, user_id, password, keep_session=caller.credential_id)
        accounts.set_admin(home, user_id, admin)
    except Hopeless as refusal:
        return _users(request, home, caller, refusal)
    return go_to("/users")


def _account(
    request: Request,
    home: Home,
    caller: Caller,
    *,
    secret: str | None = None,
    refusal: Hopeless | None = None,
    changed: bool = False,
) -> Response:
    values = {"secret": secret, "refusal": refusal, "changed": changed, "shortest": MIN_PASSWORD_LENGTH}
    status = (403 if status_of(refusal) == 401 else status_of(refusal)) if refusal else 200
    return page(request, "account", caller, status=status, tokens=tokens.list_tokens(home, caller), **values)


@router.get("/account")
def account_page(request: Request, caller: Member, home: CurrentHome) -> Response:
    return _account(request, home, caller)


@router.post("/account/password")
def change_password(request: Request, caller: Member, home: CurrentHome, old: Field, new: Field) -> Response:
    try:
        user = next((user for user in accounts.list_users(home) if user.id == caller.user_id), None)
        if user is None:
            raise NotFound("This token belongs to no account.")
        sessions.check_password(home, user.login, old, address_of(request))
        accounts.set_password(home, user.id, new, keep_session=caller.credential_id)
    except Hopeless as refusal:
        return _account(request, home, caller, refusal=refusal)
    return _account(request, home, caller, changed=True)


@router.post("/account/tokens")
def add_token(
    request: Request, caller: Member, home: CurrentHome, name: Field, scope: Annotated[Scope, Form()]
) -> Response:
    try:
        secret = tokens.create_token(home, name, scope, user_id=caller.user_id)
    except Hopeless as refusal:
        return _account(request, home, caller, refusal=refusal)
    return _account(request, home, caller, secret=secret)


@router.post("/account/tokens/{token_id}/revoke")
def revoke_token(caller: Member, home: CurrentHome, token_id: str) -> Response:
    tokens.revoke_token(home, caller, token_id)
    return go_to("/account")
