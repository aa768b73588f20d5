"""The stages of a meeting, in order, and what their states add up to."""

from collections.abc import Mapping
from dataclasses import replace
from enum import StrEnum
from typing import Any

from afterword.domain.outputs import PrepareOutput
from afterword.domain.prepared import Prepared
from afterword.pipeline.mail import NOTES_MAIL, RECORDING_MAIL
from afterword.pipeline.prepare import PREPARE
from afterword.pipeline.publish import PUBLISH
from afterword.pipeline.recording import RECORDING
from afterword.pipeline.speakers import SPEAKERS
from afterword.pipeline.summary import SUMMARY
from afterword.pipeline.transcript import TRANSCRIPT
from afterword.workflow.replay import STOPPED, UNDER_WAY, StageStatus
from afterword.workflow.stages import Stage

PIPELINE_VERSION = 1
"""Raise it whenever a task's version, a stored type, the jobs of a plan or the list of stages changes."""


def _extent(prepared: Prepared) -> PrepareOutput:
    return PrepareOutput(prepared.duration_ms, bool(prepared.sounds), bool(prepared.pictures))


STAGES: tuple[Stage[Any], ...] = (
    replace(PREPARE, stored_as=PrepareOutput, stored_part=_extent),
    RECORDING,
    TRANSCRIPT,
    SPEAKERS,
    SUMMARY,
    PUBLISH,
    RECORDING_MAIL,
    NOTES_MAIL,
)
DELIVERY_STAGES = (PUBLISH.name, RECORDING_MAIL.name, NOTES_MAIL.name)


class MeetingStatus(StrEnum):
    RECORDING = "recording"
    PROCESSING = "processing"
    COMPLETE = "complete"
    PARTIAL = "partial"
    FAILED = "failed"
    CANCELLED = "cancelled"


def outcome(stages: Mapping[str, StageStatus]) -> MeetingStatus:
    """Of a finished call. `complete` takes every stage's word for it, never an empty queue."""
    # Held mail waits for a person, who may never come: the meeting itself is finished.
    held = {(stage.name, StageStatus.WAITING) for stage in (RECORDING_MAIL, NOTES_MAIL)}
    states = {status for _, status in stages.items() - held}
    if states.intersection(UNDER_WAY):
        return MeetingStatus.PROCESSING
    if states.isdisjoint(STOPPED):
        return MeetingStatus.PROCESSING if StageStatus.PENDING in states else MeetingStatus.COMPLETE
    delivered = StageStatus.DONE in (stages[RECORDING.name], stages[TRANSCRIPT.name])
    return MeetingStatus.PARTIAL if delivered else MeetingStatus.FAILED
