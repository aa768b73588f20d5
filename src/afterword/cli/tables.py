"""Reports as tables on standard output."""

from collections.abc import Iterable

from rich.console import Console
from rich.filesize import decimal
from rich.table import Column, Table
from rich.text import Text

from afterword.domain.clock import clock_time
from afterword.meetings.report import Report
from afterword.pipeline.machines import MeetingStatus
from afterword.worker.batch import Processed
from afterword.workflow.replay import STOPPED, UNDER_WAY, StageStatus

_COLOURS: dict[str, str] = {
    StageStatus.DONE: "green",
    MeetingStatus.COMPLETE: "green",
    StageStatus.PENDING: "dim",
    MeetingStatus.PARTIAL: "yellow",
    **dict.fromkeys(STOPPED, "red"),
}


def _console() -> Console:
    """Titles and reasons are text, never markup. A pipe gets whole lines."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 10_000
    return console


def _table(*headers: str) -> Table:
    columns = (
        Column(name.strip(), justify="right" if name[0] == " " else "left", overflow="fold")
        for name in headers
    )
    return Table(*columns, box=None, pad_edge=False, header_style="dim")


def _status(status: str) -> Text:
    return Text(status, style=_COLOURS.get(status, "cyan"))


def show_report(report: Report, stuck: str | None = None) -> None:
    console = _console()
    facts = f"  {clock_time(report.duration_ms)}  {report.id}  "
    console.print(Text(report.title, style="bold"), Text(facts, style="dim"), _status(report.status), sep="")
    table = _table("Stage", "Status", " Attempts", " Work")
    for stage in report.stages:
        if stage.status is not StageStatus.SKIPPED:
            status = _status(stage.status)
            status.append(f" {stage.progress:.0%}" if stage.status is StageStatus.RUNNING else "")
            status.append(f": {stage.reason}" if stage.status in UNDER_WAY and stage.reason else "")
            table.add_row(stage.name, status, str(stage.attempts), f"{stage.seconds:.1f} s")
    console.print("", table, sep="\n")
    notes = [*report.warnings, *([stuck] if stuck else [])]
    if notes:
        console.print()
    for note in notes:
        console.print(Text("Warning: ", style="yellow"), note, sep="", soft_wrap=True)


def show_ending(done: Processed, seconds: float) -> None:
    show_report(done.report)
    if not done.written:
        return
    console = _console()
    table = _table("Result", " Size")
    for path in done.written:
        table.add_row(str(path), decimal(path.stat().st_size))
    console.print("", table, "", sep="\n")
    for path in done.kept:
        console.print(f"A file that had been changed is kept as {path}.", soft_wrap=True)
    again = (
        ""
        if done.report.status is MeetingStatus.COMPLETE
        else " Run the same command to try what stopped again."
    )
    folder = done.written[-1].parent.absolute()
    console.print(f"Took {seconds:.1f} s. The results are in {folder}.{again}", soft_wrap=True)


def show_meetings(reports: Iterable[tuple[Report, str | None]]) -> None:
    table = _table("Meeting", "Title", " Length", "Status", "Note")
    table.columns[0].no_wrap = True
    for report, stuck in reports:
        stopped = [stage.name for stage in report.stages if stage.status in STOPPED]
        note = stuck or (f"Stopped: {', '.join(stopped)}" if stopped else "")
        table.add_row(report.id, report.title, clock_time(report.duration_ms), _status(report.status), note)
    _console().print(table if table.row_count else "There are no meetings yet. Try `afterword demo`.")
