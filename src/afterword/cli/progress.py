"""Progress on standard error: bars on a terminal, plain lines anywhere else."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

from afterword.domain.clock import clock_time
from afterword.meetings.report import NEARLY_DONE, Report, StageReport
from afterword.workflow.messages import Progress
from afterword.workflow.replay import StageStatus

if TYPE_CHECKING:
    import rich.progress

_SIDE_JOB_SHOWN_S = 3


class Display(Protocol):
    def report(self, report: Report) -> None: ...

    def side_job(self, progress: Progress) -> None:
        """A download or a conversion, which happens once on a machine."""


@contextmanager
def show_progress() -> Iterator[Display]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description:<11}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[state]}", style="dim", markup=False),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=4
    ) as bars:
        yield _Bars(bars)


class _Pace:
    """Time left, from the pace since this command first saw the job: a resumed one starts part done."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[float, float]] = {}

    def time_left(self, name: str, share: float) -> str:
        since, share_then = self._first.setdefault(name, (time.monotonic(), share))
        if share <= share_then:
            self._first[name] = (since if share == share_then else time.monotonic(), share)
            return ""
        left_s = (time.monotonic() - since) * (1 - share) / (share - share_then)
        return f"{clock_time(round(left_s * 1000))} left" if left_s >= 1 else ""


def _state(stage: StageReport, pace: _Pace) -> str:
    if stage.status is StageStatus.RUNNING:
        return stage.reason or pace.time_left(stage.name, stage.progress)
    return (
        f"waiting: {stage.reason}" if stage.status is StageStatus.WAITING and stage.reason else stage.status
    )


class _Bars:
    def __init__(self, bars: "rich.progress.Progress") -> None:
        self._bars = bars
        self._rows: dict[str, rich.progress.TaskID] = {}
        self._side_jobs: dict[str, float] = {}
        self._pace = _Pace()
        self._show("reading", 0, "the input")

    def _show(self, name: str, share: float, state: str, *, visible: bool = True) -> None:
        if name not in self._rows:
            self._rows[name] = self._bars.add_task(name, total=1, state="")
        self._bars.update(self._rows[name], completed=share, state=state, visible=visible)

    def report(self, report: Report) -> None:
        self._show("reading", 1, "", visible=False)
        for stage in report.stages:
            shown = stage.status is not StageStatus.SKIPPED
            self._show(stage.name, stage.progress, _state(stage, self._pace), visible=shown)
        for label, seen in list(self._side_jobs.items()):
            self._bars.update(self._rows[label], visible=time.monotonic() - seen < _SIDE_JOB_SHOWN_S)

    def side_job(self, progress: Progress) -> None:
        if not progress.done and self._side_jobs:  # a second runner, waiting for the first one's download
            return
        share = progress.done / max(1, progress.total)
        self._show(progress.label, share, self._pace.time_left(progress.label, share))
        self._side_jobs[progress.label] = time.monotonic()


class _Lines:
    """One line for each change of state, and for each tenth of the way."""

    def __init__(self) -> None:
        self._said: dict[str, object] = {}
        self._pace = _Pace()

    def _say(self, name: str, mark: object, text: str) -> None:
        if self._said.get(name) != mark:
            self._said[name] = mark
            print(f"{name}: {text}".rstrip(", "), file=sys.stderr, flush=True)

    def report(self, report: Report) -> None:
        for stage in report.stages:
            state = _state(stage, self._pace)
            if stage.status is StageStatus.RUNNING:
                if stage.progress >= NEARLY_DONE and not stage.reason:  # Its next jobs may not be named yet.
                    continue
                self._say(
                    stage.name, (int(stage.progress * 10), stage.reason), f"{stage.progress:.0%}, {state}"
                )
            elif stage.status not in (StageStatus.PENDING, StageStatus.SKIPPED):
                self._say(stage.name, state, state)

    def side_job(self, progress: Progress) -> None:
        share = progress.done / max(1, progress.total)
        self._say(progress.label, int(share * 10), f"{share:.0%}")
