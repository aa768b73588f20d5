from concurrent.futures import ThreadPoolExecutor

from afterword.workflow import control
from afterword.workflow.stages import OnFailure, Stage
from tests.support.homes import eventually, one_backend
from tests.workflow.toy import ask_a_slow_server, stage, work


def test_a_stage_stalls_with_one_alert_when_its_tries_run_out_and_only_success_resets_the_count(toy):
    first = stage("first", work.job("good"), work.job("bad"))
    toy.start(first, stage("second", work.job("later"), after=first), stage("apart", work.job("other")))
    toy.tell("bad.fail")
    with toy.worker():
        stages = toy.settled()
        assert [stages[name].status for name in ("first", "second", "apart")] == [
            "stalled",
            "pending",
            "done",
        ]
        assert (stages["first"].reason, stages["first"].attempts) == ("ValueError: it broke", 3)
        assert [(alert.stage, alert.resolved_ms) for alert in toy.alerts()] == [("first", None)]
        assert (toy.calls().count("bad"), toy.calls().count("alert-first")) == (3, 1)

        toy.command(control.retry, "first")
        assert toy.settled()["first"].status == "stalled"
        assert max(row.failures for row in toy.task_rows()) == 4

        toy.untell("bad.fail")
        toy.command(control.retry, "first")
        assert toy.settled()["second"].output == b'["LATER"]'
    assert toy.calls().count("good") == 1
    assert {row.failures for row in toy.task_rows()} == {0}
    assert all(alert.resolved_ms for alert in toy.alerts())


def test_a_stage_that_is_part_done_behind_a_stalled_one_is_pending_not_waiting(toy):
    first = stage("first", work.job("bad"))
    toy.start(
        first,
        Stage(
            "second", "toy", lambda step, _: [step.one(work.job("own")), step.result(first)], OnFailure.STALL
        ),
    )
    toy.tell("bad.hopeless")
    with toy.worker():
        assert toy.settled()["second"].status == "pending"
    assert "own" in toy.calls()


def test_later_stages_go_on_without_a_stage_whose_policy_allows_it(toy):
    optional = stage("optional", work.job("bad"), on_failure=OnFailure.GO_ON)
    toy.start(optional, stage("next", work.job("later"), after=optional))
    toy.tell("bad.hopeless")
    with toy.worker():
        stages = toy.settled()
    assert (stages["optional"].status, stages["next"].status) == ("failed", "done")
    assert toy.calls().count("bad") == 1


@one_backend
def test_a_runner_that_dies_or_overruns_uses_up_tries(toy):
    toy.start(stage("dies", work.job("fatal")))
    toy.tell("fatal.die")
    with toy.worker():
        assert "died" in toy.settled()["dies"].reason
    assert toy.calls().count("fatal") == 3

    toy.start(stage("hangs", work.job("slow", work_s=0.1)), flow_id="other")
    toy.tell("slow.hold")
    with toy.worker(base_time_s=0, time_factor=10):
        assert "time limit of 1 s" in toy.settled("other")["hangs"].reason


def test_a_task_is_given_the_time_that_it_may_spend_waiting_for_a_server(toy):
    toy.start(stage("asks", ask_a_slow_server.job("slow", work_s=0.1)))
    toy.tell("slow.hold")
    with toy.worker(base_time_s=0, time_factor=10):
        assert "time limit of 3 s" in toy.settled()["asks"].reason


def test_a_stopped_worker_puts_its_task_back_without_using_a_try(toy):
    toy.start(stage("only", work.job("slow")))
    toy.tell("slow.hold")
    with toy.worker():
        eventually(toy.calls)
    assert [(row.state, row.failures) for row in toy.task_rows()] == [("queued", 0)]


def test_ten_retries_at_once_start_one_attempt(toy):
    toy.start(stage("only", work.job("piece")))
    with toy.worker():
        toy.settled()
        toy.tell("piece.hold")
        with ThreadPoolExecutor(10) as pool:
            attempts = list(pool.map(lambda _: toy.command(control.retry, "only"), range(10)))
        assert toy.look()["only"].output == b'["PIECE"]'
        toy.untell("piece.hold")
        assert toy.settled()["only"].attempts == 2
    assert attempts == [2] * 10
    assert toy.calls() == ["piece", "piece"]
    assert len(toy.task_rows()) == 1


def test_a_rerun_does_not_repeat_an_effect_on_the_outside_world(toy):
    toy.start(stage("mail", work.job("letter", once="anna"), work.job("draft")))
    with toy.worker():
        toy.settled()
        toy.command(control.retry, "mail")
        toy.settled()
    assert sorted(toy.calls()) == ["draft", "draft", "letter"]


def test_a_plan_that_crashes_stalls_its_own_stage_only(toy):
    toy.start(
        Stage("broken", "toy", lambda step, _: 1 / 0, OnFailure.STALL), stage("apart", work.job("other"))
    )
    with toy.worker():
        stages = toy.settled()
    assert "ZeroDivisionError" in stages["broken"].reason
    assert stages["apart"].status == "done"
