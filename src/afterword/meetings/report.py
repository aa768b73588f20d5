"""Where a meeting stands. `Report` is the shape of `report.json`."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from afterword.domain.documents import from_json
from afterword.domain.meeting import Meeting
from afterword.domain.outputs import PrepareOutput
from afterword.pipeline.machines import STAGES, MeetingStatus, outcome
from afterword.pipeline.prepare import PREPARE
from afterword.store.meetings import load_outline, no_such_meeting
from afterword.workflow.replay import STOPPED, StageStatus
from afterword.workflow.views import FlowView, StageView, read_flows, unserved_queues

NEARLY_DONE = 0.99


@dataclass(frozen=True, slots=True)
class StageReport:
    name: str
    machine: str
    status: StageStatus
    attempts: int
    seconds: float
    """Time at work, summed over runners."""
    progress: float
    reason: str | None
    """Why it stopped, waits or was skipped."""
    started_ms: int | None
    ended_ms: int | None
    """Both in Unix time."""


@dataclass(frozen=True, slots=True)
class Report:
    id: str
    title: str
    status: MeetingStatus
    duration_ms: int
    progress: float
    warnings: tuple[str, ...]
    stages: tuple[StageReport, ...]
    pipeline_version: int


def read_flow(connection: Connection, meeting_id: str) -> FlowView:
    flow = read_flows(connection, [meeting_id]).get(meeting_id)
    if flow is None:
        raise no_such_meeting(meeting_id)
    return flow


def read_report(connection: Connection, meeting_id: str) -> Report:
    return make_report(load_outline(connection, meeting_id), read_flow(connection, meeting_id))


def make_report(outline: Meeting, flow: FlowView) -> Report:
    stages = [(stage.machine, flow.stages[stage.name]) for stage in STAGES if stage.name in flow.stages]
    views = [view for _, view in stages]
    status = _status(outline, flow)
    prepared = flow.stages[PREPARE.name].output
    warnings = [*outline.notices, *(warning for view in views for warning in view.warnings)]
    warnings += [f"The {view.name} stage stopped. {view.reason}" for view in views if view.status in STOPPED]
    total_s = sum(view.work_total_s for view in views)
    begun = flow.stages[PREPARE.name].status is StageStatus.DONE and total_s > 0
    progress = min(NEARLY_DONE, sum(view.work_done_s for view in views) / total_s) if begun else 0
    return Report(
        id=outline.id,
        title=outline.title,
        status=status,
        duration_ms=from_json(PrepareOutput, prepared).duration_ms if prepared else 0,
        progress=1 if status is MeetingStatus.COMPLETE else round(progress, 3),
        warnings=tuple(dict.fromkeys(warnings)),
        stages=tuple(_stage_report(machine, view) for machine, view in stages),
        pipeline_version=flow.version,
    )


def _status(outline: Meeting, flow: FlowView) -> MeetingStatus:
    if flow.cancelled:
        return MeetingStatus.CANCELLED
    if not outline.finished:
        return MeetingStatus.RECORDING
    if flow.outdated:
        return MeetingStatus.PROCESSING
    return outcome({name: view.status for name, view in flow.stages.items()})


def _stage_report(machine: str, view: StageView) -> StageReport:
    share = min(NEARLY_DONE, view.work_done_s / view.work_total_s) if view.work_total_s else 0
    return StageReport(
        name=view.name,
        machine=machine,
        status=view.status,
        attempts=view.attempts,
        seconds=round(view.seconds, 2),
        progress=1 if view.status is StageStatus.DONE else round(share, 3),
        reason=view.reason,
        started_ms=view.started_ms,
        ended_ms=view.ended_ms,
    )


def why_stuck(connection: Connection, report: Report) -> str | None:
    """Says so when no running worker can take a meeting that has work to do."""
    if report.status not in (MeetingStatus.RECORDING, MeetingStatus.PROCESSING):
        return None
    queues = unserved_queues(connection, report.id, report.pipeline_version)
    if queues is None:
        return f"No worker of pipeline version {report.pipeline_version} is running."
    return f"No running worker takes {' or '.join(queues)} work." if queues else None


def without_details(report: Report) -> Report:
    """For holders of a share link: warnings and reasons name recipients and the operator's servers."""
    return replace(report, warnings=(), stages=tuple(replace(stage, reason=None) for stage in report.stages))
