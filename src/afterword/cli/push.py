"""`afterword push`."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from afterword.cli.options import Language, Only, Speakers, parse_products
from afterword.domain.errors import UnusableInput
from afterword.domain.meeting import Layout, Quality


def push(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="Anything that `process` takes.")],
    to: Annotated[str, typer.Option(metavar="URL", help="Where `afterword serve` runs.")],
    token: Annotated[
        str | None,
        typer.Option(
            envvar="AFTERWORD_TOKEN", help="Better given as AFTERWORD_TOKEN, which `ps` does not show."
        ),
    ] = None,
    title: Annotated[str | None, typer.Option(help="In place of the input's own.")] = None,
    only: Only = None,
    language: Language = None,
    speakers: Speakers = None,
    layout: Annotated[
        Layout | None, typer.Option(case_sensitive=False, help="How the video is laid out.")
    ] = None,
    quality: Annotated[Quality | None, typer.Option(case_sensitive=False, help="Speed or sharpness.")] = None,
    send: Annotated[bool, typer.Option(help="Have the server mail the participants when it is done.")] = True,
    hold_mail: Annotated[
        bool, typer.Option("--hold-mail", help="Send no mail until someone releases it.")
    ] = False,
) -> None:
    """Send a meeting to a server, and print its id there."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    from afterword.meetings.arrival import pushing

    if token is None:
        raise UnusableInput(
            "The server will ask for a token.",
            "Set AFTERWORD_TOKEN to what `afterword token create NAME --scope ingest` prints there.",
        )
    given = {
        "title": title,
        "only": ",".join(parse_products(only)),
        "language": language,
        "speakers": speakers,
        "layout": layout,
        "quality": quality,
        "send": send,
        "hold_mail": hold_mail,
    }
    columns = ("Sending", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with (
        closing(pushing.Server(to, token)) as server,
        Progress(
            *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
        ) as bar,
    ):
        task = bar.add_task("", total=None)
        meeting_id = pushing.push(
            server,
            source,
            {name: value for name, value in given.items() if value is not None},
            lambda sent, total: bar.update(task, completed=sent, total=total),
        )
    print(meeting_id)
