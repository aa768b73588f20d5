"""What the web process does between requests. Several of them may do it at once."""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

import structlog
from fastapi import FastAPI
from starlette.concurrency import run_in_threadpool

from afterword.meetings import metrics, retention
from afterword.meetings.arrival import unpacking, uploads
from afterword.meetings.editing import search
from afterword.meetings.home import Home
from afterword.meetings.people import credentials

log = structlog.get_logger()

_STOP_WAIT_S = 3  # a chore that is cut short is taken up again later


@asynccontextmanager
async def doing_chores(app: FastAPI) -> AsyncIterator[None]:
    home: Home = app.state.home
    stopping = threading.Event()
    chores: list[tuple[Callable[[Home], object], float]] = [
        (partial(unpacking.unpack_next, stopping=stopping), 1),
        (search.catch_up, 3),
        (metrics.record_load, metrics.SAMPLE_MS / 1000),
        (retention.apply_retention, 60),
        (uploads.give_up_forgotten, 3600),
        (credentials.forget_expired, 3600),
    ]
    threads = [
        threading.Thread(target=_repeat, args=(partial(chore, home), pause_s, stopping), daemon=True)
        for chore, pause_s in chores
    ]
    for thread in threads:
        thread.start()
    yield
    stopping.set()
    for thread in threads:
        await run_in_threadpool(thread.join, _STOP_WAIT_S)


def _repeat(chore: Callable[[], object], pause_s: float, stopping: threading.Event) -> None:
    failing = False
    while not stopping.is_set():
        try:
            chore()
            failing = False
        except Exception as error:  # An outage is waited out, and logged once.
            if not failing:
                log.error("a chore failed and will be tried again", exc_info=error)
            failing = True
        stopping.wait(pause_s)
