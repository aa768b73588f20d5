"""A small application for the engine, whose tasks do what files in a folder tell them to."""

import os
import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import sqlalchemy as sa

from afterword.workflow import control, views
from afterword.workflow.blueprint import Snapshot
from afterword.workflow.messages import Failed
from afterword.workflow.slot import Limits
from afterword.workflow.stages import OnFailure, Stage
from afterword.workflow.tables import tasks
from afterword.workflow.tasks import NotYet, Retry, Wait, task
from afterword.workflow.worker import Worker
from tests.support.homes import eventually, flow_of

QUICKLY = Retry(tries=3, first_delay=timedelta(milliseconds=20), growth=2)


def _obey(name, folder):
    """Whether the task may succeed, as of the moment that it was called."""
    ready = not (folder / f"{name}.unready").exists()
    with (folder / "calls").open("a") as calls:
        calls.write(name + "\n")
    while (folder / f"{name}.hold").exists():
        time.sleep(0.01)
    if (folder / f"{name}.die").exists():
        os.abort()
    if (folder / f"{name}.hopeless").exists():
        raise PermissionError("not allowed")
    if (folder / f"{name}.fail").exists():
        raise ValueError("it broke")
    return ready


@task("heavy", retry=QUICKLY)
def work(name: str, folder: Path) -> str:
    _obey(name, folder)
    return name.upper()


@task("heavy", retry=QUICKLY, wait=Wait(every=timedelta(hours=1), deadline=timedelta(hours=9)))
def poll_rarely(name: str, folder: Path) -> str | NotYet:
    return name if _obey(name, folder) else NotYet("Still working.")


@task("heavy", retry=QUICKLY, wait=Wait(every=timedelta(milliseconds=50), deadline=timedelta(seconds=3)))
def poll_briefly(name: str, folder: Path) -> str | NotYet:
    return name if _obey(name, folder) else NotYet("Still working.")


@task("heavy", retry=Retry(tries=1), patience=timedelta(seconds=2))
def ask_a_slow_server(name: str, folder: Path) -> str:
    _obey(name, folder)
    return name


def stage(name, *jobs, after=None, on_failure=OnFailure.STALL):
    def plan(step, subject):
        if after:
            step.optional(after)
        return step.need(jobs)

    return Stage(name, "toy", plan, on_failure, stored_as=list[str])


@dataclass
class Workshop:
    folder: Path

    def open(self, report):
        pass

    def equip(self, order):
        return self.folder, ()

    def explain(self, error):
        return Failed(str(error), retry_can_help=False) if isinstance(error, PermissionError) else None


@dataclass
class Toy:
    """The blueprint, and the test's handle on it."""

    home: object
    folder: Path
    stages: tuple = ()
    version: int = 1

    def load(self, connection, flow_id):
        return Snapshot(flow_id)

    def announce(self, subject, change):
        return [work.job(f"alert-{alert.stage}", once=alert.id) for alert in change.alerts]

    def sweep(self, flow_id, kept, older_than):
        raise AssertionError("nothing here is an hour old")

    def start(self, *stages, flow_id="flow"):
        self.stages = stages or self.stages
        self.command(control.create, self.version, self.stages, flow_id=flow_id)

    def command(self, function, *arguments, flow_id="flow"):
        with self.home.engine.begin() as connection:
            return function(connection, flow_id, *arguments)

    def worker(self, seats=(("heavy",),), **limits):
        return Worker(
            self.home.engine,
            self,
            Workshop(self.folder),
            seats,
            self.folder / "workers",
            limits=Limits(**limits),
        )

    def tell(self, *orders):
        for order in orders:
            (self.folder / order).touch()

    def untell(self, order):
        (self.folder / order).unlink()

    def calls(self):
        path = self.folder / "calls"
        return path.read_text().split() if path.exists() else []

    def look(self, flow_id="flow"):
        return flow_of(self.home, flow_id).stages

    def settled(self, flow_id="flow"):
        eventually(lambda: flow_of(self.home, flow_id).is_idle)
        return self.look(flow_id)

    def task_rows(self):
        with self.home.engine.connect() as connection:
            return connection.execute(sa.select(tasks).where(tasks.c.stage != "")).all()

    def alerts(self):
        with self.home.engine.connect() as connection:
            return views.recent_alerts(connection)
