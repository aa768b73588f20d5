"""Signing in, and creating the first administrator."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from afterword.domain.errors import Hopeless
from afterword.meetings.people import accounts
from afterword.meetings.people.passwords import MIN_PASSWORD_LENGTH
from afterword.meetings.refusals import NotSignedIn, Throttled
from afterword.web import callers
from afterword.web.callers import CurrentHome
from afterword.web.pages.rendering import go_to, page
from afterword.web.problems import status_of

router = APIRouter()

Field = Annotated[str, Form(max_length=2000)]

# Browsers read "//host" and "/\host" as another site, and drop tabs and line breaks first.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/login")
def login_page(request: Request, home: CurrentHome, then: str = "/") -> Response:
    if accounts.needs_setup(home):
        return go_to("/setup")
    return page(request, "login", then=then, login="", refusal=None)


@router.post("/login")
def log_in(request: Request, login: Field, password: Field, then: Field = "/") -> Response:
    response = go_to(then if _OWN_PATH.fullmatch(then) else "/")
    try:
        callers.sign_in(request, response, login, password)
    except (NotSignedIn, Throttled) as refusal:
        return page(request, "login", status=status_of(refusal), then=then, login=login, refusal=str(refusal))
    return response


@router.post("/logout")
def log_out(_: callers.Member, request: Request) -> Response:
    response = go_to("/login")
    callers.sign_out(request, response)
    return response


@router.get("/setup")
def setup_page(request: Request, home: CurrentHome, key: str = "") -> Response:
    if not accounts.needs_setup(home):
        return go_to("/")
    return _setup_form(request, key if accounts.is_setup_key(home, key) else None)


@router.post("/setup")
def set_up(
    request: Request, home: CurrentHome, key: Field, login: Field, password: Field, name: Field = ""
) -> Response:
    try:
        accounts.create_first_admin(home, key, login, password, name=name)
    except Hopeless as refusal:
        return _setup_form(request, key, login, name, refusal)
    response = go_to("/")
    callers.sign_in(request, response, login, password)
    return response


def _setup_form(
    request: Request, key: str | None, login: str = "", name: str = "", refusal: Hopeless | None = None
) -> Response:
    status = status_of(refusal) if refusal else 200
    return page(
        request,
        "setup",
        status=status,
        refusal=refusal,
        shortest=MIN_PASSWORD_LENGTH,
        key=key,
        login=login,
        person=name,
    )
