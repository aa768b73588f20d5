"""Share links, invitations and mail. All of it is for the meeting's owner and administrators."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from afterword.importers.manifest import Id, Text
from afterword.meetings.people import invitations
from afterword.meetings.people.invitations import Invitation
from afterword.meetings.release import release_mail
from afterword.meetings.sending import read_saved_mail
from afterword.store import shares
from afterword.store.sends import Send, list_sends
from afterword.store.shares import Share
from afterword.web.callers import Changeable, CurrentHome, site_of
from afterword.web.downloads import disposition

router = APIRouter(tags=["Sharing"])


class NewShare(BaseModel):
    label: Text = Field("", description="Who or what the link is for.")
    days: Annotated[float, Field(gt=0, le=3650)] | None = None


class NewGuest(BaseModel):
    name: Id
    email: Text | None = None


@dataclass(frozen=True, slots=True)
class Link:
    """Shown once: only a hash of the token is kept."""

    id: str
    url: str
    token: str
    expires_ms: int | None


@dataclass(frozen=True, slots=True)
class GuestLink(Link):
    participant: str


@dataclass(frozen=True, slots=True)
class Release:
    was_held: bool


@router.post("/meetings/{meeting_id}/shares", status_code=201)
def create_share(
    meeting: Changeable, request: Request, home: CurrentHome, body: NewShare | None = None
) -> Link:
    """A read-only link that needs no account."""
    wanted = body or NewShare()
    valid_for = timedelta(days=wanted.days or home.settings.share_days)
    with home.engine.begin() as connection:
        share, token = shares.create_share(connection, meeting, wanted.label, valid_for)
    return Link(share.id, shares.share_url(site_of(request), token), token, share.expires_ms)


@router.get("/meetings/{meeting_id}/shares")
def list_shares(meeting: Changeable, home: CurrentHome) -> list[Share]:
    """Those in mail too."""
    with home.engine.connect() as connection:
        return shares.list_shares(connection, meeting)


@router.delete("/meetings/{meeting_id}/shares/{share_id}", status_code=204)
def revoke_share(meeting: Changeable, share_id: str, home: CurrentHome) -> None:
    with home.engine.begin() as connection:
        shares.revoke_share(connection, meeting, share_id)


@router.post("/meetings/{meeting_id}/invitations", status_code=201)
def invite_guest(meeting: Changeable, body: NewGuest, request: Request, home: CurrentHome) -> GuestLink:
    """Adds a participant. The token lets its holder send that participant's chunks, and read nothing."""
    made, token = invitations.invite(home, meeting, body.name, body.email)
    return GuestLink(made.id, f"{site_of(request)}/join/{token}", token, made.expires_ms, made.participant)


@router.get("/meetings/{meeting_id}/invitations")
def list_invitations(meeting: Changeable, home: CurrentHome) -> list[Invitation]:
    return invitations.list_invitations(home, meeting)


@router.delete("/meetings/{meeting_id}/invitations/{invitation_id}", status_code=204)
def revoke_invitation(meeting: Changeable, invitation_id: str, home: CurrentHome) -> None:
    invitations.revoke_invitation(home, meeting, invitation_id)


@router.get("/meetings/{meeting_id}/mail")
def list_mail(meeting: Changeable, home: CurrentHome) -> list[Send]:
    """Each message and webhook, with its latest outcome."""
    with home.engine.connect() as connection:
        return list_sends(connection, meeting)


@router.get(
    "/meetings/{meeting_id}/mail/{send_id}",
    response_class=Response,
    responses={200: {"content": {"message/rfc822": {}}}},
)
def get_saved_mail(meeting: Changeable, send_id: str, home: CurrentHome) -> Response:
    """A message that was saved because no mail server is set."""
    headers = {"Content-Disposition": disposition("", "message.eml", download=True)}
    return Response(read_saved_mail(home, meeting, send_id), headers=headers, media_type="message/rfc822")


@router.post("/meetings/{meeting_id}/mail/release")
def release_held_mail(meeting: Changeable, home: CurrentHome) -> Release:
    """Safe to repeat."""
    return Release(release_mail(home, meeting))
