"""Runs the plan of the `summary` stage on a transcript alone, in this process and with no stored meeting."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from afterword.domain.documents import from_json, to_json
from afterword.domain.errors import Hopeless, Problem
from afterword.domain.llm import LanguageModel, Writer
from afterword.domain.notes import Notes
from afterword.domain.transcript import Transcript
from afterword.pipeline.summary import plan_notes
from afterword.pipeline.tools import Queue, Tools
from afterword.pipeline.writing import Source
from afterword.speech.models import LocalModels
from afterword.store.files import Storage
from afterword.workflow.replay import StageStatus, replay
from afterword.workflow.stages import Failure, OnFailure, Stage
from afterword.workflow.tasks import Job


def make_notes(
    transcript: Transcript,
    writer: Writer | None,
    llm: Callable[[], LanguageModel],
    tell: Callable[[str], None],
) -> Notes:
    """`tell` gets progress and warnings."""
    stage = Stage("summary", "notes", lambda step, source: plan_notes(step, source, writer), OnFailure.FAIL)
    results: dict[str, bytes | Failure] = {}
    with TemporaryDirectory() as name:
        folder = Path(name)
        files = Storage.local(folder).of("notes")
        tools = Tools(files, folder, LocalModels(folder, lambda label, done, total: None), llm)
        source = Source(files.write(to_json(Transcript, transcript)), ())
        calls = 0
        while (verdict := replay([stage], source, results, generations={})[0]).status is StageStatus.RUNNING:
            for key, job in verdict.open_jobs.items():
                if job.task.queue == Queue.LIGHT:
                    tell(f"Request {(calls := calls + 1)} to the language model")
                results[key] = _run(job, tools, tell)
        if verdict.status is not StageStatus.DONE:
            raise Problem(f"No notes could be made. {verdict.reason}") from verdict.crash
        for warning in verdict.warnings:
            tell(f"Warning: {warning}")
        return from_json(Notes, files.read(verdict.value))


def _run(job: Job[Any], tools: Tools, tell: Callable[[str], None], tries: int = 1) -> bytes | Failure:
    task = job.task
    try:
        return cast("bytes", task.call(job.argument, tools))  # No task of this plan waits.
    except Problem as problem:
        if isinstance(problem, Hopeless) or tries == task.retry.tries:
            return Failure(str(problem))
        tell(f"{problem.problem} Trying again.")
    time.sleep(task.retry.delay_after(tries).total_seconds())
    return _run(job, tools, tell, tries + 1)
