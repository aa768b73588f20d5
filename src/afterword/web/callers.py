"""Dependencies that say who is calling. A route names the one that it needs, and gets nothing without it."""

from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from afterword.domain.errors import NotFound
from afterword.meetings.home import Home
from afterword.meetings.people import access, sessions
from afterword.meetings.people.access import Caller, Right, Role
from afterword.meetings.refusals import Forbidden, NotSignedIn
from afterword.web.guard import SAFE_METHODS

_bearer = HTTPBearer(
    auto_error=False, description="An API token, or the secret of a share link or invitation."
)


async def _home(request: Request) -> Home:
    home: Home = request.app.state.home
    return home


CurrentHome = Annotated[Home, Depends(_home)]


def _visitor(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Caller | None:
    home = request.app.state.home
    if bearer:
        return access.identify(home, bearer.credentials)
    secret = request.cookies.get(_cookie_name(request))
    caller = access.identify(home, secret) if secret else None
    # A browser names the page's origin with every change, and `Guard` has turned away all but our own.
    if caller and request.method not in SAFE_METHODS and "origin" not in request.headers:
        raise Forbidden("A session cookie works only from Afterword's own pages.", "Use an API token.")
    return caller


Visitor = Annotated[Caller | None, Depends(_visitor)]


async def _anyone_known(visitor: Visitor) -> Caller:
    if visitor is None:
        raise NotSignedIn(
            "The token or session is missing, wrong, expired or revoked.",
            "Sign in, or send `Authorization: Bearer TOKEN`.",
        )
    return visitor


Known = Annotated[Caller, Depends(_anyone_known)]


async def _member(caller: Known) -> Caller:
    access.require_role(caller, Role.ADMIN, Role.USER)
    return caller


async def _admin(caller: Known) -> Caller:
    access.require_role(caller, Role.ADMIN)
    return caller


async def _maker(caller: Known) -> Caller:
    access.require_role(caller, Role.ADMIN, Role.USER, Role.INGEST)
    return caller


Member = Annotated[Caller, Depends(_member)]
Admin = Annotated[Caller, Depends(_admin)]
Maker = Annotated[Caller, Depends(_maker)]


def _readable(meeting_id: str, request: Request, caller: Known) -> str:
    access.require(request.app.state.home, caller, meeting_id, Right.READ)
    return meeting_id


def _changeable(meeting_id: str, request: Request, caller: Known) -> str:
    access.require(request.app.state.home, caller, meeting_id, Right.CHANGE)
    return meeting_id


def _feedable(meeting_id: str, request: Request, caller: Known) -> str:
    participant = request.path_params.get("participant")
    access.require(request.app.state.home, caller, meeting_id, Right.FEED, participant)
    return meeting_id


# Each is the id of the meeting in the path's {meeting_id}.
Readable = Annotated[str, Depends(_readable)]
Changeable = Annotated[str, Depends(_changeable)]
Feedable = Annotated[str, Depends(_feedable)]


def _link_holder(home: Home, token: str, role: Role) -> Caller:
    caller = access.identify(home, token)
    if caller is None or caller.role is not role:
        raise NotFound("This link is wrong, expired or revoked.", "Ask the meeting's owner for a new one.")
    return caller


def _shared(token: str, home: CurrentHome) -> str:
    return str(_link_holder(home, token, Role.VIEWER).meeting_id)


def _invited(token: str, home: CurrentHome) -> Caller:
    return _link_holder(home, token, Role.GUEST)


# For links, whose secret is the path's {token}: the shared meeting's id, and the guest.
Shared = Annotated[str, Depends(_shared)]
Invited = Annotated[Caller, Depends(_invited)]


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def site_of(request: Request) -> str:
    """What the links that we hand back to the caller start with."""
    return str(request.app.state.home.settings.public_url or request.base_url).rstrip("/")


def sign_in(request: Request, response: Response, login: str, password: str) -> None:
    home: Home = request.app.state.home
    user_id = sessions.check_password(home, login, password, address_of(request))
    response.set_cookie(
        _cookie_name(request),
        sessions.start_session(home, user_id),
        max_age=round(home.settings.session_days * 86_400),
        secure=_is_https(request),
        httponly=True,
        samesite="lax",
    )


def sign_out(request: Request, response: Response) -> None:
    sessions.end_session(request.app.state.home, request.cookies.get(_cookie_name(request), ""))
    response.delete_cookie(_cookie_name(request), secure=_is_https(request), httponly=True)


def _is_https(request: Request) -> bool:
    public = request.app.state.home.settings.public_url
    by_public_name = public and public.scheme == "https" and request.url.hostname == public.host
    return request.scope["scheme"] == "https" or bool(by_public_name)


def _cookie_name(request: Request) -> str:
    # The prefix keeps a neighbouring subdomain from planting a session of its own.
    return "__Host-afterword" if _is_https(request) else "afterword"
