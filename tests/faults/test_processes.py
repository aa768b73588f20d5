"""Workers and runners are killed, frozen, starved and doubled."""

import os
import signal

import sqlalchemy as sa

from afterword.meetings import commands
from afterword.workflow.tables import tasks
from tests.faults.conftest import is_running
from tests.support.homes import eventually, one_backend, settled


def test_kill_9_before_and_after_every_transition(scene):
    assert scene.launch("process-dying").communicate()[0].strip() == "complete"

    with scene.home.engine.connect() as connection:
        keys = connection.scalars(sa.select(tasks.c.key)).all()
    kills = set(scene.journal("kills"))
    steps = ["create", "take over", *(f"{step} {key}" for key in keys for step in ("claim", "finish"))]
    assert {f"{step} {moment}" for step in steps for moment in ("before", "after")} <= kills
    assert any(kill.startswith("plan") for kill in kills)
    scene.assert_ends_well()


def test_a_killed_command_resumes_without_waiting_for_a_lease_and_repeats_only_the_task_in_hand(scene):
    scene.tell("detect_speech.hold")
    first = scene.launch("process", lease_seconds=3600)
    scene.holder()
    first.kill()
    first.wait()
    eventually(lambda: not is_running(scene.holder()))
    scene.untell("detect_speech.hold")

    assert scene.process(lease_seconds=3600) == "complete"
    assert len(scene.repeated()) == 1
    scene.assert_ends_well()


def test_a_frozen_worker_is_replaced_and_does_no_harm_when_it_wakes(scene):
    scene.tell("detect_speech.hold")
    scene.submit()
    frozen = scene.launch("worker", lease_seconds=4, **scene.machine("first"))
    runner = scene.holder()
    freeze_outside_a_transaction(scene, frozen)
    other = scene.launch("worker", **scene.machine("second"))
    eventually(lambda: scene.holder() != runner)
    assert not is_running(runner)

    frozen.send_signal(signal.SIGCONT)
    eventually(lambda: '"accepted": false' in scene.logs())
    scene.untell("detect_speech.hold")
    settled(scene.home, scene.id)
    other.kill()
    commands.retry(scene.home, scene.id, "summary")  # only the woken worker is left to do it
    scene.assert_ends_well()


def freeze_outside_a_transaction(scene, worker):
    """SQLite cannot take its write lock away from a frozen process, so the test holds it meanwhile."""
    with scene.home.engine.begin() as connection:
        connection.execute(tasks.update().where(sa.false()).values(woken=False))
        worker.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, worker.pid, os.WSTOPPED)


@one_backend
def test_a_frozen_runner_of_a_dead_worker_is_killed_before_its_task_starts_again(scene):
    scene.tell("detect_speech.hold")
    scene.submit()
    dead = scene.launch("worker", lease_seconds=4)
    runner = scene.holder()
    freeze_outside_a_transaction(scene, dead)
    os.killpg(runner, signal.SIGSTOP)
    scene.launch("worker")
    eventually(lambda: scene.holder() != runner)
    assert not is_running(runner)
    scene.untell("detect_speech.hold")
    scene.assert_ends_well()


@one_backend
def test_a_runner_that_the_kernel_kills_is_replaced(scene):
    scene.tell("detect_speech.hold")
    scene.submit()
    scene.launch("worker")
    runner = scene.holder()
    os.kill(runner, signal.SIGKILL)
    eventually(lambda: scene.holder() != runner)
    scene.untell("detect_speech.hold")
    scene.assert_ends_well()


@one_backend
def test_a_runner_past_its_memory_cap_is_stopped_and_tried_again(scene):
    scene.tell("speech.hoard")
    scene.submit()
    scene.launch("worker", task_memory_mb=500)
    eventually(lambda: "passed its memory cap of 500 MiB" in scene.logs())
    scene.untell("speech.hoard")
    scene.assert_ends_well()


@one_backend
def test_sigterm_lets_the_task_in_hand_finish_and_takes_no_other(scene):
    scene.tell("detect_speech.hold")
    scene.submit()
    worker = scene.launch("worker")
    os.kill(scene.holder(), signal.SIGTERM)  # as a service manager does, to every process
    worker.terminate()
    eventually(lambda: "worker stopping" in scene.logs())
    started = scene.journal("started")
    scene.untell("detect_speech.hold")
    assert worker.wait() == 0
    assert scene.journal("started") == started

    assert scene.process() == "complete"
    assert scene.repeated() == []
    scene.assert_ends_well()


def test_cancel_stops_the_runner_and_its_children(scene):
    scene.tell("detect_speech.hold")
    scene.submit()
    scene.launch("worker")
    scene.holder()
    commands.cancel(scene.home, scene.id)
    assert settled(scene.home, scene.id).status == "cancelled"
    eventually(lambda: not any(is_running(int(pid)) for pid in scene.journal("runners")), within_s=10)

    scene.untell("detect_speech.hold")
    commands.retry(scene.home, scene.id, "transcript")
    scene.assert_ends_well()


def test_two_commands_on_one_input_share_one_meeting(scene):
    both = [scene.launch("process") for _ in range(2)]
    assert [process.communicate()[0].strip() for process in both] == ["complete"] * 2
    assert scene.repeated() == []
    assert not list(scene.out.glob("*kept*"))
    scene.assert_ends_well()
