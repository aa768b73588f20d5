"""Signing in from a script on our own pages."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from afterword.domain.limits import MAX_NAME_LENGTH
from afterword.meetings.people.passwords import MAX_PASSWORD_LENGTH
from afterword.web import callers

router = APIRouter(tags=["Session"])


class SignIn(BaseModel):
    login: Annotated[str, Field(max_length=MAX_NAME_LENGTH)]
    password: Annotated[str, Field(max_length=MAX_PASSWORD_LENGTH)]


@router.post("/session", status_code=204)
def sign_in(body: SignIn, request: Request, response: Response) -> None:
    """Sets the session cookie. Programs use an API token instead."""
    callers.sign_in(request, response, body.login, body.password)


@router.delete("/session", status_code=204)
def sign_out(_: callers.Member, request: Request, response: Response) -> None:
    callers.sign_out(request, response)
