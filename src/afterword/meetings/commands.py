"""Retry, wake, rename, cancel, delete and upgrade."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from afterword.domain.errors import Conflict, NotFound
from afterword.meetings.choices import with_current_model
from afterword.meetings.editing.retrying import before_retry
from afterword.meetings.home import Home
from afterword.meetings.sending import remove_saved_mail, with_current_outlets
from afterword.pipeline.machines import DELIVERY_STAGES, PIPELINE_VERSION, STAGES
from afterword.store import meetings as rows
from afterword.workflow import control, versions, views

_STOP_WAIT_S = 5

_OPTIONS_OF_STAGE = {
    "recording": {"layout", "quality"},
    "transcript": {"language", "recogniser"},
    "speakers": {"speakers"},
    "summary": {"writer"},
}
_READERS_OF_SOURCES = {"prepare", "recording", "transcript", "speakers"}


def require_sources(connection: Connection, meeting_id: str) -> None:
    if not rows.has_sources(connection, meeting_id):
        raise Conflict(
            "This meeting's raw chunks have been deleted, as AFTERWORD_KEEP_CHUNKS_DAYS asks.",
            "Its results stay as they are. To make them anew, send it as a new meeting.",
        )


def require_current_version(connection: Connection, meeting_id: str) -> None:
    """Also locks the meeting for the rest of the transaction."""
    flow = control.lock(connection, meeting_id)
    if flow is None:
        raise rows.no_such_meeting(meeting_id)
    if flow.version != PIPELINE_VERSION:
        raise Conflict(
            f"This meeting is pinned to pipeline version {flow.version}, not {PIPELINE_VERSION}.",
            f"Run `afterword upgrade {meeting_id}` first.",
        )


def require_stage(stage: str) -> None:
    names = [declared.name for declared in STAGES]
    if stage not in names:
        raise NotFound(f"There is no stage {stage!r}.", f"The stages are {', '.join(names)}.")


def retry(home: Home, meeting_id: str, stage: str, changes: Mapping[str, Any] | None = None) -> int:
    """Run a stage again, with `changes` to the options that it reads. Returns the attempt's number."""
    require_stage(stage)
    changes = changes or {}
    for name in changes.keys() - _OPTIONS_OF_STAGE.get(stage, set()):
        reader = next((other for other, read in _OPTIONS_OF_STAGE.items() if name in read), "no stage")
        raise Conflict(f"The {stage} stage does not use the option {name!r}.", f"It belongs to {reader}.")
    with home.engine.begin() as connection:
        require_current_version(connection, meeting_id)
        if stage in _READERS_OF_SOURCES:
            require_sources(connection, meeting_id)
        stored = rows.load_outline(connection, meeting_id).options
        options = replace(with_current_model(stored, stage, home.settings), **changes)
        if stage in DELIVERY_STAGES and stored.send:
            options = with_current_outlets(options, home.settings)
        if options != stored:
            rows.save_options(connection, meeting_id, options)
            control.revise(connection, meeting_id)
        before_retry(home, connection, meeting_id, stage)
        return control.retry(connection, meeting_id, stage, afresh=options == stored)


def wake(home: Home, meeting_id: str, stage: str) -> None:
    """Have a waiting stage look again now."""
    require_stage(stage)
    with home.engine.begin() as connection:
        control.wake(connection, meeting_id, stage)


def rename(home: Home, meeting_id: str, title: str) -> None:
    with home.engine.begin() as connection:
        # Mail that has not gone out takes the title. No worker may be left to replay another version's plan.
        if (flow := control.lock(connection, meeting_id)) and flow.version == PIPELINE_VERSION:
            control.touch(connection, meeting_id)
        rows.save_title(connection, meeting_id, title)


def cancel(home: Home, meeting_id: str) -> None:
    """Finished work stays, and a retry goes on from it. A meeting with nothing left to do is not changed."""
    with home.engine.begin() as connection:
        if control.lock(connection, meeting_id) is None:
            raise rows.no_such_meeting(meeting_id)
        flow = views.read_flows(connection, [meeting_id])[meeting_id]
        if not flow.is_idle or not rows.load_outline(connection, meeting_id).finished:
            control.cancel(connection, meeting_id)


def delete(home: Home, meeting_id: str) -> None:
    """Rows go last, so that a delete that was cut short can be repeated."""
    cancel(home, meeting_id)
    deadline = time.monotonic() + _STOP_WAIT_S
    while time.monotonic() < deadline and _still_runs(home, meeting_id):
        time.sleep(0.1)
    files = home.storage.of(meeting_id)
    files.remove_all()
    remove_saved_mail(home, meeting_id)
    with home.engine.begin() as connection:
        control.delete(connection, meeting_id)
        rows.delete_meeting(connection, meeting_id)
    files.remove_all()  # whatever arrived in between


def _still_runs(home: Home, meeting_id: str) -> bool:
    with home.engine.connect() as connection:
        return any(flow.has_open_tasks for flow in views.read_flows(connection, [meeting_id]).values())


def upgrade(home: Home, meeting_id: str, *, recompute: bool) -> versions.Compatibility:
    """Pin the meeting to this version, if its sources and stored results can be used here."""
    files = home.storage.of(meeting_id)
    with home.engine.connect() as connection:
        rows.load_outline(connection, meeting_id)
        pinned = views.read_flows(connection, [meeting_id])[meeting_id].version
        sources = rows.source_parts(connection, meeting_id)
        stored = versions.stored_results(connection, meeting_id)
    if pinned > PIPELINE_VERSION:
        raise Conflict(
            f"This meeting is from the newer pipeline version {pinned}.", "Upgrade Afterword here."
        )
    found = versions.check(stored, files.is_intact)
    if found.unusable_keys:
        counts = ", ".join(f"{count} of {stage}" for stage, count in found.unusable_by_stage.items())
        if not all(map(files.is_intact, sources)):
            raise Conflict(
                f"This version cannot use some stored results ({counts}), and the sources are not all there.",
                "Leave the meeting as it is: its finished results stay readable.",
            )
        if not recompute:
            raise Conflict(
                f"This version cannot use some stored results ({counts}).",
                "Add --recompute to make them again. People's corrections are kept.",
            )
    with home.engine.begin() as connection:
        if not versions.move(connection, meeting_id, PIPELINE_VERSION, STAGES, found):
            raise Conflict(
                "A worker is still running one of this meeting's tasks.", "Stop that worker first."
            )
    return found
