"""A meeting's result files, as they are now."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TypeVar

from afterword.domain.documents import from_json
from afterword.domain.errors import DamagedFile, NotFound
from afterword.domain.files import Blob
from afterword.domain.notes import Notes
from afterword.domain.outputs import RecordingOutput, SummaryOutput, TranscriptOutput
from afterword.domain.transcript import Transcript, Turn
from afterword.meetings import formats
from afterword.meetings.editing.desk import Draft, desk_of
from afterword.meetings.home import Home
from afterword.meetings.report import read_flow
from afterword.planning.edits.following import correct_turns, recite
from afterword.store.meetings import load_outline
from afterword.workflow import control
from afterword.workflow.replay import StageStatus
from afterword.workflow.views import FlowView

T = TypeVar("T")

MEDIA_TYPES = {
    "recording.mp4": "video/mp4",
    "audio.m4a": "audio/mp4",
    "poster.jpg": "image/jpeg",
    **formats.MEDIA_TYPES,
}


def current_machine_text(flow: FlowView) -> TranscriptOutput | None:
    """With speakers, unless that stage has given nothing yet or has failed on newer text."""
    speakers, transcript = flow.stages["speakers"], flow.stages["transcript"]
    overtaken = speakers.status is StageStatus.FAILED and (transcript.ended_ms or 0) > (
        speakers.output_ms or 0
    )
    stored = (None if overtaken else speakers.output) or transcript.output
    return from_json(TranscriptOutput, stored) if stored else None


class Results:
    """One look at a meeting: what it has shown once does not change."""

    def __init__(self, home: Home, meeting_id: str) -> None:
        self._home = home
        self.files = home.storage.of(meeting_id)
        with home.engine.connect() as connection:
            self.outline = load_outline(connection, meeting_id)
            self.flow = read_flow(connection, meeting_id)
        self.machine_text = current_machine_text(self.flow)
        # Not `cached_property`: Python 3.11 gives all instances one lock, which deadlocks with a desk's.
        self._draft: Draft | None = None
        self._content: formats.Content | None = None

    def output(self, stage: str, kind: type[T]) -> T | None:
        stored = self.flow.stages[stage].output
        return from_json(kind, stored) if stored else None

    @property
    def media(self) -> dict[str, Blob]:
        made = self.output("recording", RecordingOutput) or RecordingOutput(None, None, None)
        named = {"recording.mp4": made.video, "audio.m4a": made.audio, "poster.jpg": made.poster}
        return {name: blob for name, blob in named.items() if blob}

    @property
    def draft(self) -> Draft:
        """The machine's text with people's corrections."""
        if self.machine_text is None:
            raise NotFound("This meeting has no transcript.", "Its report says which stages are done.")
        if self._draft is None:
            text = self.machine_text.transcript
            desk = desk_of(self._home.engine, self.outline.id)
            self._draft = desk.draft(self.outline, text, lambda: self.document(Transcript, text))
        return self._draft

    @property
    def notes(self) -> Notes | None:
        """Their sources are lines of the transcript as it is now."""
        summary = self.output("summary", SummaryOutput)
        return recite(self.document(Notes, summary.notes), self.draft.corrected) if summary else None

    @property
    def notes_outdated(self) -> bool:
        summary = self.output("summary", SummaryOutput)
        return summary is not None and summary.transcript != self.draft.blob

    @property
    def content(self) -> formats.Content | None:
        if self.machine_text and self._content is None:
            corrected = self.draft.corrected
            turns = correct_turns(corrected, self.document(tuple[Turn, ...], self.machine_text.turns))
            self._content = formats.Content(self.outline.title, corrected.transcript, turns, self.notes)
        return self._content

    def document(self, kind: type[T], blob: Blob) -> T:
        with self.repairing():
            return from_json(kind, self.files.read(blob))

    def names(self) -> list[str]:
        return [*self.media, *(formats.available(self.content) if self.content else ())]

    def open(self, name: str) -> BinaryIO:
        """Read it within `repairing`."""
        if name in self.media:
            return self.files.open(self.media[name])
        if name in formats.MEDIA_TYPES and self.content:
            return io.BytesIO(formats.render(name, self.content))
        raise NotFound(f"This meeting has no {name}.", "Its report says which stages are done.")

    @contextmanager
    def repairing(self) -> Iterator[None]:
        """A stage is not done without its data: a damaged file sends the task that made it back to work."""
        try:
            yield
        except DamagedFile as damage:
            with self._home.engine.begin() as connection:
                control.repair(connection, self.outline.id, damage.checksum)
            raise
