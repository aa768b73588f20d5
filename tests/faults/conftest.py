import hashlib
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import suppress

import psutil
import pytest

from afterword.importers.detect import read_input
from afterword.meetings.arrival.intake import submit
from afterword.meetings.export import EXPORTED
from afterword.meetings.home import open_home
from afterword.meetings.results import Results
from afterword.meetings.settings import Settings
from afterword.store.meetings import newest_meeting_ids
from afterword.worker import batch
from afterword.workflow.tables import tasks
from tests.faults.launch import OPTIONS
from tests.support.homes import environment, eventually, settled
from tests.support.standins import hummed_file, standin_workshop


def checksums(home, meeting_id):
    results = Results(home, meeting_id)
    names = set(results.names()) & set(EXPORTED)
    return {name: hashlib.sha256(results.open(name).read()).hexdigest() for name in names}


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    return hummed_file(tmp_path_factory.mktemp("source") / "call.webm", seconds=12)


@pytest.fixture(scope="session")
def clean_run(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    home = open_home(Settings(home=folder, jobs=1))
    done = batch.process(home, source, folder / "out", OPTIONS, workshop=standin_workshop(home.settings))
    return home, done.report.id


@pytest.fixture(scope="session")
def functions(clean_run):
    """The names of each stage's task functions."""
    found = defaultdict(set)
    with clean_run[0].engine.connect() as connection:
        for row in connection.execute(tasks.select()):
            found[row.stage].add(row.function.rpartition(":")[2])
    return found


@pytest.fixture(scope="session")
def clean_checksums(clean_run):
    found = checksums(*clean_run)
    assert found.keys() == set(EXPORTED)
    return found


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


class Scene:
    """Real worker processes on one database, and what must hold whatever is done to them."""

    def __init__(self, home, folder, source, clean_checksums):
        self.home, self.source, self.clean_checksums = home, source, clean_checksums
        self.pooled = home.settings.database_url is not None
        self.folder, self.orders, self.out = folder, folder / "orders", folder / "out"
        self.orders.mkdir()
        self.processes = []

    def launch(self, mode, variables=None, **settings):
        paths = [] if mode == "worker" else [self.source, self.out]
        with (self.folder / f"log-{len(self.processes)}").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "tests.faults.launch", mode, self.orders, *paths],
                env=environment(self.home.settings, **{"jobs": 1} | settings) | (variables or {}),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self.processes.append(process)
        return process

    def machine(self, name):
        """Settings for another machine. In a pool it shares no disk with the others."""
        return {"home": self.folder / name} if self.pooled else {}

    def process(self, **settings):
        return self.launch("process", **settings).communicate()[0].strip()

    def submit(self):
        self.id = submit(self.home, read_input(self.source, self.folder), OPTIONS)

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("log-*"))

    def tell(self, order):
        (self.orders / order).touch()

    def untell(self, order):
        (self.orders / order).unlink()

    def journal(self, name):
        path = self.orders / name
        return path.read_text().splitlines() if path.exists() else []

    def holder(self):
        """The runner that a `hold` order has stopped in its task."""
        return int(eventually(lambda: self.journal("holding"))[-1])

    def repeated(self):
        """The functions of the jobs that were started more than once."""
        return sorted(
            entry.split()[0] for entry, count in Counter(self.journal("started")).items() if count > 1
        )

    def only_meeting(self):
        with self.home.engine.connect() as connection:
            (meeting_id,) = newest_meeting_ids(connection, 10)
        return meeting_id

    def end(self):
        """Kills the workers alone: their runners have to follow by themselves."""
        for process in self.processes:
            process.kill()
            process.wait()
            process.stdout.close()

    def assert_no_overlap_and_no_orphan(self):
        self.end()
        assert self.journal("overlaps") == []
        runners = [int(pid) for pid in self.journal("runners")]
        assert runners
        eventually(lambda: not any(map(is_running, runners)), within_s=30)

    def assert_ends_well(self):
        meeting_id = self.only_meeting()
        report = settled(self.home, meeting_id)
        assert report.status == "complete", report
        assert checksums(self.home, meeting_id) == self.clean_checksums
        self.assert_no_overlap_and_no_orphan()


@pytest.fixture
def scene(any_home, tmp_path, source, clean_checksums):
    scene = Scene(any_home, tmp_path, source, clean_checksums)
    yield scene
    scene.end()
    print(scene.logs()[-6000:])
