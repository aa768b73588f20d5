"""Looking at meetings, and steering their work."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict

from afterword.domain.meeting import Layout, Participant, Quality
from afterword.domain.recognisers import RecogniserName
from afterword.importers.manifest import Id, Text
from afterword.meetings import commands, listing
from afterword.meetings.arrival.orders import Speakers
from afterword.meetings.choices import spoken_language, writer_for
from afterword.meetings.home import Home
from afterword.meetings.report import Report, make_report, read_flow, read_report, why_stuck, without_details
from afterword.store.meetings import count_chunks, load_outline
from afterword.web.callers import Changeable, CurrentHome, Feedable, Known, Member, Readable

router = APIRouter(tags=["Meetings"])


@dataclass(frozen=True, slots=True)
class MeetingView(Report):
    """The report, and what the meeting was given. A share link sees no addresses, warnings or reasons."""

    started_at: datetime | None
    organizer: str | None
    participants: tuple[Participant, ...]
    chunks: int
    mail_held: bool
    stuck: str | None


class Renaming(BaseModel):
    title: Id


class NewOptions(BaseModel):
    """Each belongs to one stage. Those left out stay as they are; null goes back to the default."""

    model_config = ConfigDict(extra="forbid")

    language: Text | None = None
    recogniser: RecogniserName | None = None
    speakers: Speakers | None = None
    layout: Layout = Layout.AUTO
    quality: Quality = Quality.BALANCED
    template: Text | None = None
    notes_language: Text | None = None

    def changes(self, home: Home) -> dict[str, Any]:
        given = self.model_dump(exclude_unset=True, exclude={"template", "notes_language"})
        if "language" in given:
            given["language"] = spoken_language(self.language, home.settings.recogniser(self.recogniser))
        if "recogniser" in given:
            given["recogniser"] = home.settings.recogniser(self.recogniser)
        if self.template or self.notes_language:
            given["writer"] = writer_for(home.settings, self.template, self.notes_language)
        return given


@dataclass(frozen=True, slots=True)
class Attempt:
    stage: str
    attempt: int


@router.get("/meetings")
def list_meetings(
    caller: Member,
    home: CurrentHome,
    limit: Annotated[int, Query(ge=1, le=listing.MAX_PAGE)] = 50,
    after: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
) -> listing.Page:
    """The caller's meetings, newest first."""
    return listing.list_meetings(home, caller, limit=limit, after=after)


@router.get("/meetings/{meeting_id}")
def get_meeting(meeting: Readable, caller: Known, home: CurrentHome) -> MeetingView:
    with home.engine.connect() as connection:
        outline = load_outline(connection, meeting)
        report = make_report(outline, read_flow(connection, meeting))
        chunks, stuck = count_chunks(connection, meeting), why_stuck(connection, report)
    people = outline.participants
    if not caller.is_member:
        report, stuck = without_details(report), None
        people = tuple(Participant(person.id, person.name) for person in people)
    return MeetingView(
        **{name: getattr(report, name) for name in Report.__slots__},
        started_at=outline.started_at,
        organizer=outline.organizer,
        participants=people,
        chunks=chunks,
        mail_held=outline.options.hold_mail,
        stuck=stuck,
    )


@router.patch("/meetings/{meeting_id}", status_code=204)
def rename_meeting(meeting: Changeable, body: Renaming, home: CurrentHome) -> None:
    commands.rename(home, meeting, body.title)


@router.delete("/meetings/{meeting_id}", status_code=204)
def delete_meeting(meeting: Changeable, home: CurrentHome) -> None:
    """With its chunks, results, corrections and links."""
    commands.delete(home, meeting)


@router.post("/meetings/{meeting_id}/cancel")
def cancel_meeting(meeting: Changeable, home: CurrentHome) -> Report:
    """Finished work stays, and a retry of any stage goes on from it."""
    commands.cancel(home, meeting)
    with home.engine.connect() as connection:
        return read_report(connection, meeting)


@router.post("/meetings/{meeting_id}/stages/{stage}/retry", status_code=202)
def retry_stage(
    meeting: Changeable, stage: str, home: CurrentHome, body: NewOptions | None = None
) -> Attempt:
    """Runs a stopped or finished stage again. A repeat while it runs returns the same attempt."""
    return Attempt(stage, commands.retry(home, meeting, stage, body.changes(home) if body else None))


@router.post("/meetings/{meeting_id}/stages/{stage}/wake", status_code=204)
def wake_stage(meeting: Feedable, stage: str, home: CurrentHome) -> None:
    """For an outside service's callback: a waiting stage checks now, not at its next poll."""
    commands.wake(home, meeting, stage)
