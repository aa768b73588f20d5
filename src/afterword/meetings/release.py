"""Lets held mail go."""

from dataclasses import replace

from afterword.meetings.commands import require_current_version
from afterword.meetings.editing.retrying import refresh_notes
from afterword.meetings.home import Home
from afterword.meetings.sending import with_current_outlets
from afterword.store import meetings as rows
from afterword.workflow import control


def release_mail(home: Home, meeting_id: str) -> bool:
    """The notes are first remade from any corrections. False, with nothing changed, if no mail is held."""
    with home.engine.begin() as connection:
        require_current_version(connection, meeting_id)
        options = rows.load_outline(connection, meeting_id).options
        if options.hold_mail:
            released = with_current_outlets(replace(options, hold_mail=False), home.settings)
            rows.save_options(connection, meeting_id, released)
            refresh_notes(home, connection, meeting_id)
            control.revise(connection, meeting_id)
    return options.hold_mail
