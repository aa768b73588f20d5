"""The library, a meeting's pages, and the recorder."""

from typing import Any

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response

from afterword.domain.errors import NotFound
from afterword.domain.languages import LANGUAGES
from afterword.meetings.arrival.orders import add_example
from afterword.meetings.home import Home
from afterword.meetings.people.access import Caller
from afterword.store.meetings import load_outline
from afterword.store.tables import meetings
from afterword.web.callers import Changeable, CurrentHome, Invited, Member, Shared
from afterword.web.pages.rendering import go_to, page
from afterword.workflow.tables import now_ms

router = APIRouter()

HOST = "host"
"""The participant id of whoever starts a recording in the browser."""


def _facts(home: Home, meeting_id: str) -> dict[str, Any]:
    """What a page's script starts from."""
    times = sa.select(meetings.c.created_ms, now_ms()).where(meetings.c.id == meeting_id)
    with home.engine.connect() as connection:
        outline = load_outline(connection, meeting_id)
        created_ms, at_ms = connection.execute(times).one()
    return {
        "id": meeting_id,
        "title": outline.title,
        "createdMs": created_ms,
        "elapsedMs": at_ms - created_ms,
        "open": not outline.finished,
        "files": f"/api/v1/meetings/{meeting_id}/files",
    }


@router.get("/")
def library(request: Request, caller: Member, q: str = "") -> Response:
    return page(request, "library", caller, query=q)


@router.post("/example")
def open_example(caller: Member, home: CurrentHome) -> Response:
    return go_to(f"/meetings/{add_example(home, caller)}")


@router.get("/meetings/{meeting_id}")
def meeting_page(request: Request, meeting: Changeable, caller: Member, home: CurrentHome) -> Response:
    can_ask = home.settings.llm_url is not None
    return page(request, "meeting", caller, meeting=_facts(home, meeting), can_ask=can_ask)


@router.get("/s/{token}")
def shared_page(request: Request, meeting: Shared, token: str, home: CurrentHome) -> Response:
    facts = _facts(home, meeting) | {"token": token, "files": f"/s/{token}/files"}
    return page(request, "meeting", meeting=facts, can_ask=False)


@router.get("/meetings/{meeting_id}/processing")
def processing_page(request: Request, meeting: Changeable, caller: Member, home: CurrentHome) -> Response:
    return page(request, "processing", caller, meeting=_facts(home, meeting), spoken=list(LANGUAGES))


@router.get("/meetings/{meeting_id}/sharing")
def sharing_page(request: Request, meeting: Changeable, caller: Member, home: CurrentHome) -> Response:
    return page(request, "sharing", caller, meeting=_facts(home, meeting), days=home.settings.share_days)


@router.get("/record")
def new_recording(request: Request, caller: Member) -> Response:
    return _recorder(request, caller, {"id": None, "title": "", "open": True, "participant": HOST})


@router.get("/meetings/{meeting_id}/record")
def resume_recording(request: Request, meeting: Changeable, caller: Member, home: CurrentHome) -> Response:
    with home.engine.connect() as connection:
        if all(person.id != HOST for person in load_outline(connection, meeting).participants):
            raise NotFound("This meeting was not started in the browser's recorder.")
    return _recorder(request, caller, _facts(home, meeting) | {"participant": HOST})


@router.get("/join/{token}")
def join_recording(request: Request, guest: Invited, token: str, home: CurrentHome) -> Response:
    facts = _facts(home, str(guest.meeting_id)) | {"participant": guest.participant, "token": token}
    return _recorder(request, guest, facts)


@router.get("/join/{token}/state")
def recording_state(guest: Invited, home: CurrentHome) -> dict[str, bool]:
    """Lets a guest's browser stop recording when the host ends the meeting."""
    return {"open": _facts(home, str(guest.meeting_id))["open"]}


def _recorder(request: Request, caller: Caller, facts: dict[str, Any]) -> Response:
    return page(request, "record", caller, meeting=facts, person=caller.name)
