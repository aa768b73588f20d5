"""What a conferencing server or a recording browser sends."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Header, Path, Query, Request, Response
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from afterword.domain.errors import UnusableInput
from afterword.domain.files import PART_BYTES, Blob
from afterword.domain.intake import Place
from afterword.domain.limits import MAX_MEETING_MS, MAX_NAME_LENGTH
from afterword.domain.meeting import Layer, TrackKind
from afterword.domain.wording import one_line
from afterword.importers.manifest import HeadingEntry, PersonEntry
from afterword.meetings.arrival import chunks, live
from afterword.meetings.arrival.orders import Choices
from afterword.meetings.people.access import Role
from afterword.meetings.refusals import Forbidden
from afterword.web.api.receiving import body_parts
from afterword.web.callers import CurrentHome, Feedable, Known, Maker
from afterword.web.guard import allow_body

router = APIRouter(tags=["Live meetings"])

_RAW_BODY = {"requestBody": {"content": {"application/octet-stream": {"schema": {"format": "binary"}}}}}


def _plain_id(text: str) -> str:
    if not one_line(text):
        raise ValueError("is blank")
    return one_line(text)


ParticipantId = Annotated[str, Path(max_length=MAX_NAME_LENGTH), AfterValidator(_plain_id)]


class NewMeeting(HeadingEntry, Choices):
    """`meeting.json` without its tracks, and the options."""


class Finish(BaseModel):
    model_config = ConfigDict(extra="forbid")

    chunks: Annotated[int, Field(ge=0, le=10**9)] | None = Field(
        None,
        description="How many were sent in all. The results wait a set time for those still on their way.",
    )


@dataclass(frozen=True, slots=True)
class Created:
    id: str


@router.post("/meetings", status_code=201)
def create_meeting(
    body: NewMeeting,
    caller: Maker,
    home: CurrentHome,
    idempotency_key: Annotated[
        str | None, Header(description="Such as your own id of the call. A repeat gives the same meeting.")
    ] = None,
) -> Created:
    return Created(live.open_meeting(home, caller, body.heading("Meeting"), body, idempotency_key))


@router.put("/meetings/{meeting_id}/participants/{participant:path}", status_code=204)
def put_participant(
    meeting: Feedable,
    participant: ParticipantId,
    caller: Known,
    home: CurrentHome,
    body: PersonEntry | None = None,
) -> None:
    """Adds a late joiner, or changes the fields that are given."""
    given = body.model_dump(exclude_unset=True) if body else {}
    if caller.role is Role.GUEST and "email" in given:
        raise Forbidden("Only the host says who gets the notes by mail.", "Leave `email` out.")
    live.put_participant(home, meeting, participant, given)


@router.put(
    "/meetings/{meeting_id}/chunks/{participant:path}/{kind}/{number}",
    status_code=201,
    response_class=Response,
    responses={200: {"description": "The same chunk was already here."}},
    openapi_extra=_RAW_BODY,
)
async def put_chunk(
    meeting: Feedable,
    participant: ParticipantId,
    kind: Literal["microphone", "camera", "screen", "screen_audio"],
    number: Annotated[int, Path(ge=0, le=chunks.MAX_CHUNK_NUMBER)],
    request: Request,
    home: CurrentHome,
    start_ms: Annotated[
        float | None,
        Query(ge=0, allow_inf_nan=False, description="Left out, the chunk continues the one before it."),
    ] = None,
    layer: Annotated[Layer | Literal[""], Query(description="Names one quality of the same picture.")] = "",
    run: Annotated[str, Query(max_length=100, description="A new one starts the numbers again.")] = "",
) -> Response:
    """Safe to repeat and to send out of order. 2xx means that the chunk is on disk for good."""
    # A misspelt start_ms would silently join the chunk to the one before it.
    if unknown := request.query_params.keys() - {"start_ms", "layer", "run"}:
        raise UnusableInput(f"There is no parameter {min(unknown)!r}.", "Use start_ms, layer and run.")
    start = _checked_start(start_ms, number)
    place = Place(participant, TrackKind(kind), layer or None, one_line(run), number, start)
    allow_body(request, chunks.MAX_CHUNK_BYTES)
    files, whole_parts, rest = home.storage.of(meeting, durable=True), [], b""
    async for part in body_parts(request):
        if len(part) == PART_BYTES:
            whole_parts.append(await run_in_threadpool(files.write_part, part))
        else:
            rest = part

    def store() -> bool:
        parts = (*whole_parts, *files.write(rest).parts)
        intake: chunks.ChunkIntake = request.app.state.chunk_intake
        return intake.add(meeting, place, Blob(len(whole_parts) * PART_BYTES + len(rest), parts))

    is_new = await run_in_threadpool(store)
    return Response(status_code=201 if is_new else 200)


def _checked_start(start_ms: float | None, number: int) -> int | None:
    if start_ms is None and number == 0:
        raise UnusableInput("Chunk 0 needs a start_ms, since there is no chunk before it to continue.")
    if start_ms is not None and start_ms >= MAX_MEETING_MS:
        raise UnusableInput(
            f"start_ms lies past the limit of {MAX_MEETING_MS // 3_600_000} hours.",
            "Count milliseconds from the meeting's start.",
        )
    return None if start_ms is None else round(start_ms)


@router.post("/meetings/{meeting_id}/finish", status_code=204)
def finish_meeting(meeting: Feedable, home: CurrentHome, body: Finish | None = None) -> None:
    """The call has ended. Safe to repeat. A chunk that comes later still mends the results."""
    live.finish(home, meeting, body.chunks if body else None)
