"""What corrections need done when a stage runs again. The caller holds the meeting's lock."""

from contextlib import suppress

from sqlalchemy import Connection

from afterword.domain.documents import from_json, to_json
from afterword.domain.edits import Corrections, Standing
from afterword.domain.errors import DamagedFile
from afterword.domain.transcript import Transcript
from afterword.meetings.home import Home
from afterword.meetings.report import read_flow
from afterword.meetings.results import current_machine_text
from afterword.planning.edits.journal import add_up
from afterword.planning.edits.machine import MachineText, machine_key
from afterword.store import edits
from afterword.store.meetings import load_outline, save_corrected
from afterword.workflow import control

_MAKERS_OF_TEXT = ("prepare", "transcript", "speakers")


def before_retry(home: Home, connection: Connection, meeting_id: str, stage: str) -> None:
    if stage in _MAKERS_OF_TEXT:
        with suppress(DamagedFile):  # the retry is what mends it
            _keep_machine_text(home, connection, meeting_id)
    if stage in (*_MAKERS_OF_TEXT, "summary"):
        refresh_notes(home, connection, meeting_id)


def refresh_notes(
    home: Home, connection: Connection, meeting_id: str, standing: Standing | None = None
) -> None:
    """Hand the present corrections to the `summary` stage, which runs again if they change its text."""
    standing = standing or add_up(edits.load_journal(connection, meeting_id, ()))
    handed = None
    if standing.patches or standing.people:
        voices = [one.voice for one in standing.patches.values()] + [
            one.voice for one in standing.people.values()
        ]
        keys = sorted({voice.machine for voice in voices if voice})
        corrections = Corrections(
            standing, {key: edits.load_talk(connection, meeting_id, key) for key in keys}
        )
        handed = home.storage.of(meeting_id, durable=True).write(to_json(Corrections, corrections))
    if handed != load_outline(connection, meeting_id).corrected:
        save_corrected(connection, meeting_id, handed)
        control.revise(connection, meeting_id)


def _keep_machine_text(home: Home, connection: Connection, meeting_id: str) -> None:
    made = current_machine_text(read_flow(connection, meeting_id))
    if made and (key := machine_key(made.transcript)) not in edits.kept_machine_texts(connection, meeting_id):
        document = home.storage.of(meeting_id).read(made.transcript)
        participants = load_outline(connection, meeting_id).participants
        talk = MachineText(key, from_json(Transcript, document), participants).talk
        edits.keep_machine_text(connection, meeting_id, key, talk, document)
