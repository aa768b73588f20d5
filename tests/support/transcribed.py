"""Meetings whose machine text is given, stored as the stages would store it."""

import uuid

from afterword.domain.documents import to_json
from afterword.domain.intake import Heading
from afterword.domain.meeting import Options
from afterword.domain.outputs import TranscriptOutput
from afterword.domain.transcript import Transcript, Turn
from afterword.meetings.arrival.intake import start_meeting
from afterword.store.tables import meetings
from afterword.workflow.replay import StageStatus
from afterword.workflow.tables import flows, now_ms, stages


def transcribed(home, transcript, *, title="Talk", owner=None, meeting_id=None):
    meeting_id = meeting_id or uuid.uuid4().hex[:16]
    with home.engine.begin() as connection:
        start_meeting(connection, meeting_id, Heading(title), Options())
        connection.execute(meetings.update().where(meetings.c.id == meeting_id).values(owner=owner))
        connection.execute(flows.update().where(flows.c.id == meeting_id).values(plan_due_ms=None))
        connection.execute(
            stages.update().where(stages.c.flow_id == meeting_id).values(status=StageStatus.DONE)
        )
    set_machine_text(home, meeting_id, transcript)
    return meeting_id


def set_machine_text(home, meeting_id, transcript):
    files = home.storage.of(meeting_id)
    turns = tuple(Turn(line.start_ms, line.end_ms, line.speaker) for line in transcript.lines if line.speaker)
    made = TranscriptOutput(
        files.write(to_json(Transcript, transcript)), files.write(to_json(tuple[Turn, ...], turns))
    )
    of_text = stages.update().where(
        stages.c.flow_id == meeting_id, stages.c.name.in_(["transcript", "speakers"])
    )
    with home.engine.begin() as connection:
        connection.execute(of_text.values(output=to_json(TranscriptOutput, made), output_ms=now_ms()))
