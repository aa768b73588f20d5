"""The `afterword` command. Commands import what they need when they run, so that `--help` is instant."""

import io
import sys

import typer

from afterword.cli import accounts, doctor, inspect, mail, meetings, process, push, serve, summarize, worker
from afterword.cli.exits import ExitStatus
from afterword.domain.errors import NotFound, Problem, UnusableInput

app = typer.Typer(
    help="Turns a meeting into a video, a transcript with speakers, and notes.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    process.process,
    process.demo,
    inspect.inspect,
    summarize.summarize,
    serve.serve,
    push.push,
    meetings.status,
    meetings.retry,
    meetings.cancel,
    meetings.delete,
    mail.mail,
    meetings.upgrade,
    worker.worker,
    worker.fetch_models,
    doctor.doctor,
):
    app.command()(command)
app.add_typer(accounts.token, name="token")
app.add_typer(accounts.user, name="user")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Names come in any script, whatever the locale can spell.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        app()
    except Problem as problem:
        print(f"afterword: {problem}", file=sys.stderr)
        sys.exit(ExitStatus.UNUSABLE if isinstance(problem, UnusableInput | NotFound) else ExitStatus.FAILED)
    except Exception as error:
        from sqlalchemy.exc import OperationalError  # here, to keep it out of `--help`

        if not isinstance(error, OperationalError):
            raise
        cause = str(error.orig).strip().partition("\n")[0]
        print(
            f"afterword: The database failed: {cause}. Mend that and run the command again.", file=sys.stderr
        )
        sys.exit(ExitStatus.FAILED)
