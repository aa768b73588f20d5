"""People's corrections to a transcript."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from afterword.domain.documents import to_json
from afterword.domain.edits import Author, Change, Subject
from afterword.domain.errors import UnusableInput
from afterword.domain.limits import MAX_NAME_LENGTH
from afterword.domain.transcript import Transcript
from afterword.meetings.editing import sheet
from afterword.meetings.editing.corrections import Changed, correct
from afterword.meetings.editing.desk import Draft
from afterword.meetings.editing.sheet import HistoryEntry, MachineVersion, Sheet, SheetLine
from afterword.meetings.results import Results
from afterword.planning.edits import changes, journal
from afterword.web.callers import Changeable, CurrentHome, Known, Readable

router = APIRouter(prefix="/meetings/{meeting_id}", tags=["Corrections"])

_JSON = "application/json"
_Phrase = Annotated[str, Field(max_length=MAX_NAME_LENGTH)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class LineCorrection(_Body):
    text: str | None = Field(None, description="An empty text removes the line.")
    speaker: str | None = Field(None, description="A speaker's id. The line's own confirms it.")
    new_speaker: str | None = Field(None, description="The name of someone who is not listed yet.")
    revision: str | None = Field(None, description="As it was read. The answer is 409 if it has changed.")


class SpeakerCorrection(_Body):
    name: str | None = None
    merge_into: str | None = None
    confirmed: Literal[True] | None = None


class Finding(_Body):
    find: _Phrase
    match_case: bool = False
    whole_words: bool = True

    def wanted(self) -> changes.Finding:
        return changes.Finding(self.find, self.match_case, self.whole_words)


class Replacement(Finding):
    replace: _Phrase


class Undoing(_Body):
    edit: int | None = Field(None, ge=1, description="Without it, the caller's last edit.")


class Decision(_Body):
    decision: Literal["accept", "discard"]


@dataclass(frozen=True, slots=True)
class Matches:
    count: int
    lines: list[str]


_Apply = Callable[[Callable[[Draft], Change | None]], Changed]


async def _apply(meeting: Changeable, caller: Known, home: CurrentHome) -> _Apply:
    return lambda plan: correct(home, meeting, Author(caller.key, caller.name), plan)


Apply = Annotated[_Apply, Depends(_apply)]


@router.get("/transcript", response_model=Sheet)
def get_transcript(meeting: Readable, caller: Known, request: Request, home: CurrentHome) -> Response:
    """The corrected lines with their revisions, what is up for review, and the notes."""
    results = Results(home, meeting)
    headers = {"ETag": f'"{sheet.sheet_version(results)}"', "Cache-Control": "private, no-cache"}
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    whole = sheet.read_sheet(results)
    # A review quotes the machine's words, which a correction may be there to keep from a link's readers.
    shown = whole if caller.is_member else replace(whole, review=[])
    return Response(to_json(Sheet, shown), headers=headers, media_type=_JSON)


@router.get("/lines/{line_id}")
def get_line(meeting: Readable, line_id: str, home: CurrentHome) -> SheetLine:
    now = Results(home, meeting).draft.corrected
    return sheet.sheet_line(now, changes.line_named(now, line_id))


@router.patch("/lines/{line_id}")
def correct_line(apply: Apply, line_id: str, body: LineCorrection) -> Changed:
    asked = changes.LineEdit(**body.model_dump())
    return apply(lambda draft: changes.edit_line(draft.corrected, line_id, asked))


@router.patch("/speakers/{speaker_id:path}")
def correct_speaker(apply: Apply, speaker_id: str, body: SpeakerCorrection) -> Changed:
    """Rename a speaker, confirm them as they are, or merge them into another."""
    if (into := body.merge_into) is not None and body.name is None:
        return apply(lambda draft: changes.merge_speakers(draft.corrected, speaker_id, into))
    if into is None and (body.name is not None or body.confirmed):
        return apply(lambda draft: changes.name_speaker(draft.corrected, speaker_id, body.name))
    raise UnusableInput("It is not clear what to do with the speaker.", "Send name, merge_into or confirmed.")


@router.get("/matches")
def find_matches(meeting: Readable, finding: Annotated[Finding, Query()], home: CurrentHome) -> Matches:
    """What a replacement would change."""
    pattern = finding.wanted().pattern()
    lines = Results(home, meeting).draft.corrected.lines
    found = {name: count for name, line in lines.items() if (count := len(pattern.findall(line.text)))}
    return Matches(sum(found.values()), list(found))


@router.post("/replace")
def replace_text(apply: Apply, body: Replacement) -> Changed:
    """All the replacements are one edit."""
    return apply(lambda draft: changes.replace_text(draft.corrected, body.wanted(), body.replace))


@router.post("/undo")
def undo(apply: Apply, caller: Known, body: Undoing | None = None) -> Changed:
    return apply(lambda draft: journal.undo(draft.journal, caller.key, body.edit if body else None))


@router.post("/review/{kind}/{subject_id:path}")
def decide(apply: Apply, kind: Subject, subject_id: str, body: Decision) -> Changed:
    """Keep a correction that is up for review, or give its place back to the machine."""
    accept = body.decision == "accept"
    return apply(lambda draft: changes.decide(draft.corrected, kind, subject_id, accept=accept))


@router.get("/edits")
def list_edits(
    meeting: Changeable,
    home: CurrentHome,
    before: Annotated[int | None, Query(ge=1)] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[HistoryEntry]:
    """Newest first."""
    return sheet.read_history(home, meeting, before=before, limit=limit)


@router.get("/machine-transcripts")
def list_machine_transcripts(meeting: Changeable, home: CurrentHome) -> list[MachineVersion]:
    return sheet.machine_versions(home, Results(home, meeting))


@router.get("/machine-transcripts/{key}", response_model=Transcript)
def get_machine_transcript(meeting: Changeable, key: str, home: CurrentHome) -> Response:
    """With no correction in it. The key `current` names the latest."""
    return Response(sheet.machine_document(home, Results(home, meeting), key), media_type=_JSON)
