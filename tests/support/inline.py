"""Runs stages in the test's own process, through the engine's real replay, with no database or runner."""

from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from afterword.domain.meeting import Chunk, Run
from afterword.pipeline.tools import Tools
from afterword.store.files import Storage
from afterword.workflow.replay import StageStatus, replay


@dataclass
class Inline:
    """Keeps results between calls of `run`, as the database would. `ran` lists the last call's tasks."""

    folder: Path
    models: object = None
    llm: object = None
    recognisers: object = None
    results: dict = field(default_factory=dict)
    ran: list = field(default_factory=list)
    warnings: list = field(default_factory=list)

    def __post_init__(self):
        self.files = Storage.local(self.folder / "files").of("meeting")

    def run_of(self, start_ms, *paths, **fields):
        return Run(start_ms, tuple(Chunk(path.name, self.files.write(path)) for path in paths), **fields)

    def run(self, stages, meeting):
        """Each stage's value by name. A stage that gives up raises `AssertionError` with its reason."""
        self.ran = []
        while True:
            verdicts = replay(stages, meeting, self.results, generations={})
            jobs = {key: job for verdict in verdicts for key, job in verdict.open_jobs.items()}
            if not jobs:
                break
            for key, job in jobs.items():
                self.results[key] = self._call(job)
        for verdict in verdicts:
            assert verdict.status not in (StageStatus.FAILED, StageStatus.STALLED), verdict.reason
        self.warnings = [warning for verdict in verdicts for warning in verdict.warnings]
        return {verdict.stage.name: verdict.value for verdict in verdicts}

    def _call(self, job):
        task = job.task
        self.ran.append(task.function.__name__)
        with TemporaryDirectory() as scratch:
            tools = Tools(
                self.files, Path(scratch), self.models, lambda: self.llm, recognisers=lambda: self.recognisers
            )
            return task.call(job.argument, tools)
