"""Resumable uploads: tus 1.0.0, with its creation, expiration and termination extensions."""

from base64 import b64decode
from dataclasses import dataclass
from email.utils import formatdate
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException, Request, Response
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from afterword.domain.errors import UnusableInput
from afterword.domain.wording import validation_problems
from afterword.meetings.arrival import uploads
from afterword.meetings.arrival.uploads import FileChoices, Upload, UploadState
from afterword.web.api.receiving import body_parts
from afterword.web.callers import CurrentHome, Maker
from afterword.web.guard import allow_body

router = APIRouter(tags=["Uploads"])

VERSION = "1.0.0"
_PIECE = "application/offset+octet-stream"


class TusEnvelope:
    """Two rules of tus that no route can keep: every answer names the version, and POST may stand in."""

    def __init__(self, app: ASGIApp, path: str) -> None:
        self._app = app
        self._path = path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_version(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Tus-Resumable"] = VERSION
            await send(message)

        is_tus = scope["type"] == "http" and scope["path"].startswith(self._path)
        if is_tus and scope["method"] == "POST":
            scope["method"] = Headers(scope=scope).get("x-http-method-override", "POST").upper()
        await self._app(scope, receive, send_with_version if is_tus else send)


async def _speaks_tus(
    _: Maker, tus_resumable: Annotated[str | None, Header(examples=[VERSION])] = None
) -> None:
    if tus_resumable != VERSION:
        raise HTTPException(412, f"Send `Tus-Resumable: {VERSION}`.", {"Tus-Version": VERSION})


def _own_upload(upload_id: str, caller: Maker, home: CurrentHome) -> Upload:
    return uploads.find(home, caller, upload_id)


_TUS = [Depends(_speaks_tus)]
OwnUpload = Annotated[Upload, Depends(_own_upload)]


@dataclass(frozen=True, slots=True)
class UploadView:
    state: UploadState
    length: int
    received: int
    meeting: str | None
    """Its id, once the state is `done`."""
    problem: str | None


@router.options("/uploads", status_code=204)
async def describe_uploads(home: CurrentHome, response: Response) -> None:
    response.headers["Tus-Version"] = VERSION
    response.headers["Tus-Extension"] = "creation,expiration,termination"
    response.headers["Tus-Max-Size"] = str(uploads.max_upload_bytes(home.settings))


@router.post("/uploads", status_code=201, response_class=Response, dependencies=_TUS)
def begin_upload(
    caller: Maker,
    request: Request,
    home: CurrentHome,
    upload_length: Annotated[int, Header(ge=0)],
    upload_metadata: Annotated[
        str,
        Header(
            max_length=8192, description="`filename`, `title` and a meeting's options, as tus encodes them."
        ),
    ] = "",
) -> Response:
    """For one audio or video file, or a zip of a meeting folder or of another recorder's export."""
    upload = uploads.begin(home, caller, upload_length, _choices(upload_metadata), upload_metadata)
    # A path alone is right behind any proxy.
    location = f"{request.url.path}/{upload.id}"
    return Response(status_code=201, headers=_standing(upload) | {"Location": location})


def _choices(metadata: str) -> FileChoices:
    pairs = (pair.strip().partition(" ") for pair in metadata.split(","))
    try:
        given = {key: b64decode(value, validate=True).decode() for key, _, value in pairs if value}
        return FileChoices.model_validate(given)
    except ValidationError as error:
        raise UnusableInput(f"Upload-Metadata: {validation_problems(error)}") from error
    except ValueError as error:
        raise HTTPException(400, "Each value in Upload-Metadata must be UTF-8 text in base64.") from error


def _standing(upload: Upload) -> dict[str, str]:
    headers = {"Upload-Offset": str(upload.received)}
    if upload.state is UploadState.RECEIVING:
        headers["Upload-Expires"] = formatdate((upload.changed_ms + uploads.KEPT_MS) / 1000, usegmt=True)
    return headers


@router.head("/uploads/{upload_id}", response_class=Response, dependencies=_TUS)
async def find_offset(upload: OwnUpload) -> Response:
    metadata = {"Upload-Metadata": upload.metadata} if upload.metadata else {}
    return Response(headers=_standing(upload) | {"Upload-Length": str(upload.length)} | metadata)


@router.patch(
    "/uploads/{upload_id}",
    status_code=204,
    dependencies=_TUS,
    openapi_extra={"requestBody": {"content": {_PIECE: {"schema": {"format": "binary"}}}}},
)
async def add_to_upload(
    upload: OwnUpload, upload_offset: Annotated[int, Header(ge=0)], request: Request, home: CurrentHome
) -> Response:
    """Any size will do. Multiples of 8 MiB are stored with the least work."""
    if request.headers.get("content-type") != _PIECE:
        raise HTTPException(415, f"Send `Content-Type: {_PIECE}`.")
    uploads.require_offset(upload, upload_offset)
    allow_body(request, upload.length - upload.received)
    async for part in body_parts(request, offset=upload.received, keep_broken=True):
        upload = await run_in_threadpool(uploads.append, home, upload, part)
    return Response(status_code=204, headers=_standing(upload))


@router.delete("/uploads/{upload_id}", status_code=204, dependencies=_TUS)
def give_up_upload(upload: OwnUpload, home: CurrentHome) -> None:
    """A meeting that it has already become stays."""
    uploads.give_up(home, upload.id)


@router.get("/uploads/{upload_id}")
async def get_upload(upload: OwnUpload) -> UploadView:
    """A media file is `done` with its last byte. An archive is unpacked first."""
    meeting = upload.id if upload.state is UploadState.DONE else None
    return UploadView(upload.state, upload.length, upload.received, meeting, upload.problem)
