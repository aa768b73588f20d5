"""The task behind mail, publishing and webhooks, with two kinds of patience."""

from datetime import timedelta

from afterword.domain.delivery import LONGEST_ANSWER_S, Errand, Receipt, Upload
from afterword.domain.meeting import Meeting
from afterword.pipeline.tools import Queue, Tools
from afterword.workflow.stages import Skip
from afterword.workflow.tasks import Job, Retry, task

_PATIENCE = timedelta(seconds=LONGEST_ANSWER_S)


# Half an hour in all, which outlasts a server's restart and the usual greylisting.
@task(Queue.LIGHT, retry=Retry(tries=7, first_delay=timedelta(seconds=5), growth=3), patience=_PATIENCE)
def deliver(errand: Errand, tools: Tools) -> Receipt:
    return tools.courier().run(errand)


@task(Queue.LIGHT, retry=Retry(tries=3, first_delay=timedelta(seconds=1), growth=2), patience=_PATIENCE)
def deliver_while_someone_waits(errand: Errand, tools: Tools) -> Receipt:
    return tools.courier().run(errand)


def errand_job(meeting: Meeting, errand: Errand, *, once: str | None = None) -> Job[Receipt]:
    chosen = deliver_while_someone_waits if meeting.options.outlets.attended else deliver
    work_s = 0.1 + (errand.content.size / 20e6 if isinstance(errand, Upload) else 0)
    return chosen.job(errand, work_s=work_s, once=once)


def require_sending(meeting: Meeting) -> None:
    if not meeting.options.send:
        raise Skip("Sending was not asked for.")
