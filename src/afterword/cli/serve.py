"""`afterword serve`."""

import gc
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from afterword.meetings.home import Home

SETUP_FILE = "setup-link.txt"


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    workers: Annotated[
        int,
        typer.Option(
            metavar="N", min=0, max=256, help="Worker processes, which share the cores. 0: web only."
        ),
    ] = 1,
) -> None:
    """Run the web app and the API, and workers beside them. A worker that dies is started again."""
    from pydantic import HttpUrl

    from afterword.meetings.arrival.orders import Choices
    from afterword.meetings.home import open_home
    from afterword.meetings.settings import load_settings
    from afterword.web.server import listen, make_server
    from afterword.worker.logs import set_up_logs
    from afterword.worker.supervisor import supervising

    set_up_logs()
    # A long transcript is many small objects without cycles, and collecting took a third of opening one.
    gc.set_threshold(50_000)
    settings = load_settings()
    Choices().options(settings)  # a half-set recogniser or language model would refuse every meeting
    home = open_home(settings)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        here = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        if settings.public_url is None and settings.smtp_url is None:
            # Mail that is only saved is read on this machine, so its links can point here.
            settings = settings.model_copy(update={"public_url": HttpUrl(here)})
        with supervising(settings, workers):
            server = make_server(home)
            print(f"Afterword is at {here}", flush=True)
            _offer_setup(home, str(home.settings.public_url or here).rstrip("/"))
            server.run([listener])


def _offer_setup(home: "Home", site: str) -> None:
    """Standard output that is not a terminal is someone's log, so there the link goes into a private file."""
    from afterword.meetings.people import accounts

    path = home.settings.home / SETUP_FILE
    path.unlink(missing_ok=True)
    if accounts.needs_setup(home):
        link = f"{site}/setup?key={accounts.new_setup_key(home)}"
        path.touch(mode=0o600)
        path.write_text(link + "\n")
        where = link if sys.stdout.isatty() else f"the link in {path}"
        print(f"To create the administrator, open {where}", flush=True)
