"""One meeting from start to end, with a worker of its own: what `afterword process` does."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import structlog
from sqlalchemy.exc import OperationalError

from afterword.domain.documents import to_json
from afterword.domain.errors import DamagedFile, Outage, UnusableInput
from afterword.domain.intake import Input
from afterword.domain.meeting import Meeting, Options, Product
from afterword.importers.detect import read_input
from afterword.meetings.arrival.intake import restore_sources, submit
from afterword.meetings.export import EXPORTED, Exporter, make_folder
from afterword.meetings.home import Home
from afterword.meetings.report import Report, make_report, read_flow
from afterword.meetings.results import Results
from afterword.pipeline.tools import Queue
from afterword.store.meetings import load_outline
from afterword.worker.assembly import HEAVY_QUEUES, make_worker
from afterword.worker.logs import set_up_logs
from afterword.worker.workshop import MeetingWorkshop
from afterword.workflow.messages import Progress
from afterword.workflow.views import FlowView

_MAX_REPAIRS = len(EXPORTED) + 1


@dataclass(frozen=True, slots=True)
class Watchers:
    on_report: Callable[[Report], None] = lambda _: None
    on_progress: Callable[[Progress], None] = lambda _: None


@dataclass(frozen=True, slots=True)
class Processed:
    report: Report
    report_json: str
    written: Sequence[Path] = ()
    kept: Sequence[Path] = ()
    """Files in the folder that someone had changed, under their new names."""


def process(
    home: Home,
    path: Path,
    out: Path,
    options: Options | None = None,
    watchers: Watchers = Watchers(),
    workshop: MeetingWorkshop | None = None,
) -> Processed:
    """Process a folder or file and write its results into `out`. Called again, it resumes."""
    with home.scratch() as scratch:
        source = read_input(path, scratch)
        _protect_input(out, source)
        make_folder(out)
        meeting_id = submit(home, source, options or Options())
        return finish(home, meeting_id, out, watchers, workshop, source)


def finish(
    home: Home,
    meeting_id: str,
    out: Path | None,
    watchers: Watchers,
    workshop: MeetingWorkshop | None = None,
    source: Input | None = None,
) -> Processed:
    """Work on a stored meeting until it has nothing left to do. `source` can mend its stored copy."""
    if not structlog.is_configured():  # Its default would print every task on the caller's standard output.
        set_up_logs(logging.WARNING)
    with home.engine.connect() as connection:
        outline = load_outline(connection, meeting_id)
    accepts = HEAVY_QUEUES if outline.options.wants(Product.TRANSCRIPT) else (Queue.MEDIA,)
    exporter = Exporter(out) if out else None
    with make_worker(
        home, accepts=accepts, only_meeting=meeting_id, on_progress=watchers.on_progress, workshop=workshop
    ):
        for repairs_left in reversed(range(_MAX_REPAIRS)):
            report, flow = _follow(home, outline, watchers.on_report)
            if (
                repairs_left
                and source
                and flow.has_failed_tasks
                and restore_sources(home, meeting_id, source)
            ):
                continue
            if exporter is None:
                break
            try:
                exporter.write_results(Results(home, meeting_id))
                return Processed(report, exporter.write_report(report), exporter.written, exporter.kept)
            except DamagedFile:
                if not repairs_left:
                    raise
            except OSError as error:
                raise Outage(
                    f"The results cannot be written to {out}: {error.strerror}.",
                    "Mend that and run the same command again: the work is kept.",
                ) from error
    return Processed(report, to_json(Report, report).decode())


def _follow(home: Home, outline: Meeting, on_report: Callable[[Report], None]) -> tuple[Report, FlowView]:
    while True:
        try:
            with home.engine.connect() as connection:
                flow = read_flow(connection, outline.id)
        except OperationalError:  # the worker waits it out too, and logs it
            time.sleep(1)
            continue
        report = make_report(outline, flow)
        on_report(report)
        if flow.is_idle:
            return report, flow
        left_s = sum(stage.work_total_s - stage.work_done_s for stage in flow.stages.values())
        time.sleep(0.25 if left_s > 5 else 0.03)  # closely only near the end, where a person would notice


def _protect_input(out: Path, source: Input) -> None:
    targets = {(out / name).resolve() for name in EXPORTED}
    for chunk in source.chunks:
        if chunk.path and chunk.path.name in EXPORTED and chunk.path.resolve() in targets:
            raise UnusableInput(
                f"A result would replace the input {chunk.path}.", "Choose another --out folder."
            )
