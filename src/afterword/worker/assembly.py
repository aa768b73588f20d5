"""Puts a worker together from settings."""

import pickle
from collections.abc import Callable, Collection
from dataclasses import replace

from afterword.meetings.home import Home
from afterword.meetings.settings import Settings
from afterword.pipeline.blueprint import MeetingBlueprint
from afterword.pipeline.tools import Queue
from afterword.worker.capacity import runners_here
from afterword.worker.workshop import MeetingWorkshop
from afterword.workflow.messages import Progress
from afterword.workflow.slot import Limits
from afterword.workflow.worker import Worker

_LIGHT_RUNNERS = 3
HEAVY_QUEUES = (Queue.MEDIA, Queue.SPEECH)


def workshop_for(settings: Settings) -> MeetingWorkshop:
    return MeetingWorkshop(
        settings.home,
        settings.storage_url,
        settings.models,
        llm_url=str(settings.llm_url) if settings.llm_url else None,
        llm_api_key=settings.llm_key(),
        packed_settings=pickle.dumps(settings),
    )


def blueprint_for(home: Home) -> MeetingBlueprint:
    return MeetingBlueprint(home.engine, home.storage, has_webhook=home.settings.webhook_url is not None)


def make_worker(
    home: Home,
    *,
    jobs: int | None = None,
    accepts: Collection[Queue] = HEAVY_QUEUES,
    only_meeting: str | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
    workshop: MeetingWorkshop | None = None,
) -> Worker:
    settings = home.settings
    jobs = jobs or settings.jobs or runners_here(speech=Queue.SPEECH in accepts)
    return Worker(
        home.engine,
        blueprint_for(home),
        replace(workshop, packed_settings=pickle.dumps(settings)) if workshop else workshop_for(settings),
        [(*accepts, Queue.GENERAL)] * jobs + [(Queue.LIGHT,)] * _LIGHT_RUNNERS,
        home.workers_folder,
        limits=Limits(lease_s=settings.lease_seconds, memory_bytes=settings.task_memory_mb << 20),
        only_flow=only_meeting,
        on_progress=on_progress,
    )
