"""What coordination costs, how a pool scales, and how soon a killed command is back at work.

    .ci/with-pool python -m benchmarks.engine CORPUS [tasks] [pool] [kills] [--minutes 10]

`tasks` runs jobs that do nothing through one runner. `pool` gives a six-camera meeting to one worker and then
to two, each pinned to a core of its own. `kills` kills `afterword process` six times. Linux only.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import sqlalchemy as sa

from afterword.domain.meeting import Options
from afterword.importers.detect import read_input
from afterword.meetings.arrival.intake import submit
from afterword.meetings.home import Home, open_home
from afterword.meetings.report import read_report
from afterword.worker.logs import set_up_logs
from afterword.workflow.tables import TaskState, tasks
from afterword.workflow.views import live_workers
from benchmarks.meetings import Recipe, build_meeting
from tests.support.homes import environment, eventually, flow_of, fresh_settings
from tests.workflow.toy import Toy, stage, work

AFTERWORD = [sys.executable, "-m", "afterword"]
JOBS = 2000
KILLS = 6


def _postgres_cpu_s() -> float:
    servers = [process for process in psutil.process_iter(["name"]) if process.info["name"] == "postgres"]
    return sum(sum(process.cpu_times()[:4]) for process in servers)


def _wait_until_idle(home: Home, flow_id: str) -> None:
    while not flow_of(home, flow_id).is_idle:
        time.sleep(0.25)


def cost_of_tasks(folder: Path) -> None:
    for backend in ("sqlite", "pool"):
        with fresh_settings(backend, folder / backend) as settings:
            toy = Toy(open_home(settings), settings.home)
            toy.start(stage("nothing", *(work.job(str(number)) for number in range(JOBS))))
            before = time.perf_counter(), time.process_time(), _postgres_cpu_s()
            with toy.worker():
                _wait_until_idle(toy.home, "flow")
            after = time.perf_counter(), time.process_time(), _postgres_cpu_s()
            wall, worker, server = (
                (end - start) / JOBS * 1000 for start, end in zip(before, after, strict=True)
            )
            print(f"{backend}: {wall:.1f} ms a task; CPU: worker {worker:.1f} ms, PostgreSQL {server:.1f} ms")
            toy.home.engine.dispose()


def _time_pool(meeting: Path, folder: Path, workers: int) -> float:
    with fresh_settings("pool", folder / "sender") as settings, ExitStack() as stack:
        home = open_home(settings)
        stack.callback(home.engine.dispose)
        meeting_id = submit(home, read_input(meeting, folder), Options())
        started = time.perf_counter()
        for number, core in enumerate(sorted(os.sched_getaffinity(0))[:workers]):
            command = ["taskset", "--cpu-list", str(core), *AFTERWORD, "worker", "--jobs", "1"]
            own = environment(settings, home=folder / f"worker-{workers}-{number}")
            worker = stack.enter_context(subprocess.Popen(command, env=own, stderr=subprocess.DEVNULL))
            stack.callback(worker.terminate)
        _wait_until_idle(home, meeting_id)
        seconds = time.perf_counter() - started
        with home.engine.connect() as connection:
            status = read_report(connection, meeting_id).status
            count = connection.scalar(sa.select(sa.func.count()).select_from(tasks))
            present = len(live_workers(connection))
        print(f"{present} worker(s): {seconds:.1f} s, {count} tasks, {status}", flush=True)
        return seconds


def pool_speed_up(meeting: Path, folder: Path) -> None:
    one, two = (_time_pool(meeting, folder, workers) for workers in (1, 2))
    print(f"two workers are {one / two:.2f} times as fast as one")


def kills(meeting: Path, folder: Path) -> None:
    def command(name: str) -> list[str]:
        return [*AFTERWORD, "process", str(meeting), "--out", str(folder / name), "--json"]

    with fresh_settings("sqlite", folder / "clean-home") as settings:
        started = time.perf_counter()
        subprocess.run(command("clean"), env=environment(settings), capture_output=True, check=True)
        clean_s = time.perf_counter() - started
    with fresh_settings("sqlite", folder / "killed-home") as settings:
        with closing(open_home(settings).engine.connect()) as connection:
            running = sa.select(tasks.c.attempt_id).where(tasks.c.state == TaskState.RUNNING)
            back_after_s = []
            for _ in range(KILLS):
                dead, started = set(connection.scalars(running)), time.perf_counter()
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                with subprocess.Popen(command("killed"), env=environment(settings), **quiet) as process:
                    eventually(lambda dead=dead: set(connection.scalars(running)) - dead)
                    back_after_s.append(time.perf_counter() - started)
                    time.sleep(clean_s / (KILLS + 2))
                    if process.poll() is not None:
                        sys.exit("The command ended before it could be killed. Use a longer meeting.")
                    process.kill()
        subprocess.run(command("killed"), env=environment(settings), capture_output=True, check=True)
    clean, killed = (json.loads((folder / name / "report.json").read_bytes()) for name in ("clean", "killed"))
    different = [name for name, checksum in clean["files"].items() if killed["files"].get(name) != checksum]
    print(f"clean run {clean_s:.1f} s; after {KILLS} kills, files that differ: {different or 'none'}")
    print(f"back at work after at most {max(back_after_s[1:]):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("rows", nargs="*", default=["tasks", "pool", "kills"])
    parser.add_argument("--minutes", type=float, default=10)
    arguments = parser.parse_args()
    set_up_logs(logging.WARNING)
    for row in arguments.rows:
        with TemporaryDirectory() as name:
            folder = Path(name)
            if row == "tasks":
                cost_of_tasks(folder)
            else:
                meeting = build_meeting(
                    arguments.corpus, folder / "meeting", Recipe(minutes=arguments.minutes)
                )
                {"pool": pool_speed_up, "kills": kills}[row](meeting, folder)


if __name__ == "__main__":
    main()
