"""SpeechKit as a waiting state."""

import json
import os
import signal
import subprocess
import sys

import pytest

from afterword.domain.meeting import Options, Product
from afterword.importers.detect import read_input
from afterword.meetings import commands
from afterword.meetings.arrival.intake import submit
from afterword.meetings.home import open_home
from afterword.meetings.results import Results
from afterword.meetings.settings import Settings
from afterword.workflow.tables import tasks
from afterword.workflow.views import recent_alerts
from tests.delivery.servers import SECRET, Receiver
from tests.recognisers.services import KEY, SpeechKit
from tests.support.homes import environment, eventually, flow_of, settled
from tests.support.loopback import answering
from tests.support.service import serving
from tests.support.standins import hummed_meeting, standin_worker
from tests.support.stepping import step_through

WORKER = """
import signal
from afterword.meetings.home import open_home
from afterword.meetings.settings import load_settings
from tests.support.standins import standin_worker
with standin_worker(open_home(load_settings())):
    signal.pause()
"""


class Waiting:
    def __init__(self, folder, asr_url, webhook_url):
        outside = {
            "asr_url": asr_url,
            "asr_api_key": KEY,
            "webhook_url": webhook_url,
            "webhook_secret": SECRET,
        }
        self.home = open_home(Settings(home=folder / "home", asr="speechkit", **outside))
        options = Options((Product.TRANSCRIPT,), send=True, recogniser=self.home.settings.recogniser())
        source = read_input(hummed_meeting(folder / "meeting", seconds=4, cameras=False), folder)
        self.id = submit(self.home, source, options)

    def go_on(self):
        step_through(self.home, self.id)
        return self.stage()

    def stage(self):
        return flow_of(self.home, self.id).stages["transcript"]

    def pass_the_deadline(self):
        with self.home.engine.begin() as connection:
            waits = tasks.update().where(tasks.c.waiting_since_ms.is_not(None))
            connection.execute(waits.values(waiting_since_ms=1, due_ms=0))
        return self.go_on()

    def speakers(self):
        return [line.speaker for line in Results(self.home, self.id).content.transcript.lines]


@pytest.fixture
def service():
    return SpeechKit(done=False)


@pytest.fixture
def receiver():
    return Receiver()


@pytest.fixture
def meeting(tmp_path, service, receiver):
    with answering(service) as asr_url, answering(receiver) as webhook_url:
        yield Waiting(tmp_path, asr_url, webhook_url)


def test_it_finishes_after_its_worker_is_killed_during_the_wait_with_one_submission(meeting, service):
    worker = subprocess.Popen([sys.executable, "-c", WORKER], env=environment(meeting.home.settings))
    try:
        eventually(lambda: service.checks and meeting.stage().status == "waiting")
    finally:
        os.kill(worker.pid, signal.SIGKILL)
        worker.wait()
    service.done = True

    with standin_worker(meeting.home):
        report = settled(meeting.home, meeting.id)

    assert report.status == "complete"
    assert meeting.speakers() == ["anna", "boris"]
    assert len(service.submissions) == 1


def test_only_an_authenticated_callback_wakes_the_wait(meeting, service):
    assert meeting.go_on().status == "waiting"
    with meeting.home.engine.begin() as connection:  # so that no poll can come due by itself
        connection.execute(
            tasks.update().values(due_ms=tasks.c.due_ms + 3_600_000).where(tasks.c.waiting_since_ms > 0)
        )
    service.done = True
    path = f"/meetings/{meeting.id}/stages/transcript/wake"

    with serving(meeting.home) as web:
        assert web.client().post(path).status_code == 401
        assert meeting.go_on().status == "waiting"
        assert [web.client(web.token(name=name)).post(path).status_code for name in "ab"] == [204, 204]

    assert meeting.go_on().status == "done"


def test_a_service_stuck_in_progress_raises_one_alert_and_a_retry_takes_its_late_answer(
    meeting, service, receiver
):
    meeting.go_on()

    stage = meeting.pass_the_deadline()

    assert stage.status == "stalled"
    assert "still working on op1" in stage.reason
    meeting.go_on()
    with meeting.home.engine.connect() as connection:
        (alert,) = recent_alerts(connection)
    assert receiver.heard() == ["alert.raised transcript", "meeting.failed"]
    assert alert.id in json.dumps(receiver.accepted)

    service.done = True
    commands.retry(meeting.home, meeting.id, "transcript")

    assert (meeting.go_on().status, len(service.submissions)) == ("done", 1)


def test_a_failed_operation_is_submitted_again_once_for_each_retry(meeting, service):
    service.done, service.errors = True, {"op1", "op2"}

    seen = [(meeting.go_on().status, len(service.submissions))]
    for _ in range(2):
        commands.retry(meeting.home, meeting.id, "transcript")
        seen.append((meeting.go_on().status, len(service.submissions)))

    assert seen == [("stalled", 1), ("stalled", 2), ("done", 3)]
    assert meeting.speakers() == ["anna", "boris"]
