import random
import time
from collections import Counter
from dataclasses import replace

import sqlalchemy as sa

from afterword.importers.detect import read_input
from afterword.meetings.arrival.intake import submit
from afterword.workflow.tables import tasks
from afterword.workflow.views import busy_flows
from tests.faults.conftest import checksums
from tests.faults.launch import OPTIONS
from tests.support.homes import eventually, settled
from tests.support.media import write_media
from tests.support.standins import hummed_voice

KILLS = 20


def test_three_workers_that_are_killed_at_random_lose_and_double_nothing(scene):
    chance, meetings = random.Random(7), 60 if scene.pooled else 200  # a pool's take twice as long
    voices = [hummed_voice([(name, 0.1, 1.9)], 2) for name in ("anna", "boris", "vera", "gleb")]
    inputs = [
        read_input(write_media(scene.folder / f"{number}.webm", sound=voice), scene.folder)
        for number, voice in enumerate(voices)
    ]
    undisturbed = scene.launch("worker")
    reports = [settled(scene.home, submit(scene.home, source, OPTIONS)) for source in inputs]
    undisturbed.terminate()
    undisturbed.wait()
    expected = [checksums(scene.home, report.id) for report in reports]
    assert len({each["transcript.txt"] for each in expected}) == len(inputs)

    kinds = {}
    for number in range(meetings):
        kind = chance.randrange(len(inputs))
        numbered = replace(inputs[kind].heading, notices=(f"meeting {number}",))
        kinds[submit(scene.home, replace(inputs[kind], heading=numbered), OPTIONS)] = kind
    jobs = len(scene.journal("started")) // len(inputs) * (meetings + len(inputs))

    workers = [scene.launch("worker", **scene.machine(f"machine-{number}")) for number in range(3)]
    for after_jobs in sorted(chance.sample(range(jobs * 9 // 10), KILLS)):
        eventually(lambda after_jobs=after_jobs: len(scene.journal("started")) > after_jobs)
        time.sleep(chance.random() / 10)
        victim = chance.randrange(3)
        workers[victim].kill()
        workers[victim] = scene.launch("worker", **scene.machine(f"machine-{victim}"))

    with scene.home.engine.connect() as connection:
        eventually(lambda: not connection.execute(busy_flows()).all(), within_s=400)
        assert Counter(connection.scalars(sa.select(tasks.c.state))) == {"done": jobs}
    assert len(kinds) == meetings
    for meeting_id, kind in kinds.items():
        assert settled(scene.home, meeting_id).status == "complete"
        assert checksums(scene.home, meeting_id) == expected[kind]
    assert jobs < len(scene.journal("started")) <= jobs + KILLS
    scene.assert_no_overlap_and_no_orphan()
