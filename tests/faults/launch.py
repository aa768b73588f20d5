"""`afterword worker` and `afterword process`, with the saboteur passed in.

python -m tests.faults.launch worker|process|process-dying ORDERS [INPUT OUT]
"""

import os
import signal
import sys
import threading
from pathlib import Path

from afterword.domain.meeting import Options, Quality
from afterword.meetings.arrival import intake
from afterword.meetings.home import open_home
from afterword.meetings.settings import load_settings
from afterword.worker import batch
from afterword.worker.assembly import make_worker
from afterword.worker.daemon import run_until_stopped
from afterword.worker.logs import set_up_logs
from afterword.workflow import attempts, planner, presence
from tests.faults.sabotage import Saboteur, note

OPTIONS = Options(quality=Quality.FAST)


def process(orders, source, out, prepare=lambda home: None):
    home = open_home(load_settings())
    prepare(home)
    workshop = Saboteur.for_settings(home.settings, orders)
    return batch.process(home, Path(source), Path(out), OPTIONS, workshop=workshop).report.status


def die_at_the_next_new_transition(home, orders):
    """Kill -9 this process just before or just after the first commit that no earlier life died at."""
    current = threading.local()
    journal = orders / "kills"
    passed = set(journal.read_text().splitlines()) if journal.exists() else set()

    def label(owner, name, describe):
        function = getattr(owner, name)

        def labelled(*arguments, **options):
            result = function(*arguments, **options)
            current.transition = describe(result, *arguments)
            return result

        setattr(owner, name, labelled)

    label(intake, "start_meeting", lambda *_: "create")
    label(attempts, "claim", lambda attempt, *_: attempt and f"claim {attempt.key}")
    label(attempts, "finish", lambda _, __, attempt, *___: f"finish {attempt.key}")
    label(planner._Saver, "save", lambda change, *_: f"plan {'-'.join(change.after.values())}")
    label(presence, "retire", lambda *_: "take over")
    commit = home.engine.dialect.do_commit

    def die_once(moment):
        transition = getattr(current, "transition", None)
        if transition and f"{transition} {moment}" not in passed:
            note(orders, "kills", f"{transition} {moment}")
            os.kill(os.getpid(), signal.SIGKILL)

    def commit_or_die(connection):
        die_once("before")
        commit(connection)
        die_once("after")
        current.transition = None

    home.engine.dialect.do_commit = commit_or_die


def main(mode, orders, *paths):
    orders = Path(orders)
    set_up_logs()
    if mode == "worker":
        home = open_home(load_settings())
        run_until_stopped(make_worker(home, workshop=Saboteur.for_settings(home.settings, orders)))
    elif mode == "process":
        print(process(orders, *paths))
    else:
        # Each life is a fork, which spares it the imports.
        while life := os.fork():
            if (code := os.waitstatus_to_exitcode(os.waitpid(life, 0)[1])) != -signal.SIGKILL:
                sys.exit(code)
        print(process(orders, *paths, prepare=lambda home: die_at_the_next_new_transition(home, orders)))


if __name__ == "__main__":
    main(*sys.argv[1:])
