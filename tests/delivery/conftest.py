import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from afterword.domain.meeting import Options
from afterword.importers.detect import read_input
from afterword.meetings.arrival.intake import submit
from afterword.meetings.home import open_home
from afterword.meetings.sending import outlets_for
from afterword.meetings.settings import Settings
from afterword.store.sends import list_sends
from afterword.store.shares import list_shares
from afterword.store.tables import participants
from tests.delivery.servers import Receiver, mail_server
from tests.support.loopback import answering
from tests.support.standins import hummed_meeting
from tests.support.stepping import step_through

SENDING = Options(send=True)


@dataclass
class Finished:
    """A meeting that was processed without sending. Anna organised it, and Boris took part."""

    source: Path
    folder: Path
    id: str = ""

    def run(self, options=SENDING, *, attended=False, **settings):
        """What running the command again does, with these settings."""
        self.home = open_home(Settings(home=self.folder, **settings))
        options = replace(options, outlets=outlets_for(self.home.settings, attended=attended))
        self.id = submit(self.home, read_input(self.source, self.folder), options)
        return self.go_on()

    def go_on(self):
        report = step_through(self.home, self.id)
        self.stages = {stage.name: stage for stage in report.stages}
        return report

    def set_email(self, participant, email):
        with self.home.engine.begin() as connection:
            connection.execute(
                participants.update().where(participants.c.id == participant).values(email=email)
            )

    def sends(self):
        with self.home.engine.connect() as connection:
            return list_sends(connection, self.id)

    def shares(self):
        with self.home.engine.connect() as connection:
            return list_shares(connection, self.id)


@pytest.fixture(scope="session")
def _processed(tmp_path_factory):
    root = tmp_path_factory.mktemp("delivery")
    finished = Finished(hummed_meeting(root / "meeting", seconds=4), root / "home")
    assert finished.run(Options()).status == "complete"
    finished.home.engine.dispose()
    return finished


@pytest.fixture
def meeting(_processed, tmp_path):
    copy = Finished(_processed.source, shutil.copytree(_processed.folder, tmp_path / "copy"), _processed.id)
    copy.home = open_home(Settings(home=copy.folder))
    return copy


@pytest.fixture
def inbox():
    with mail_server() as inbox:
        yield inbox


@pytest.fixture
def receiver():
    receiver = Receiver()
    with answering(receiver) as receiver.url:
        yield receiver
