"""Adds this version's home to those that every later one must open: python -m tests.released.make_home"""

import json
import shutil
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from afterword.meetings.arrival import pushing
from afterword.meetings.home import open_home
from afterword.meetings.settings import Settings
from tests.support.homes import settled
from tests.support.service import serving
from tests.support.standins import hummed_meeting, standin_worker

KEPT_FILES = ("recording.mp4", "audio.m4a", "transcript.json", "summary.json")


def fill(folder, source):
    home = open_home(Settings(home=folder))
    with serving(home) as service, standin_worker(home):
        token = service.token(service.user("anna@example.org"))
        api = service.client(token)
        with closing(pushing.Server(service.url, token)) as server:
            meeting = pushing.push(server, source, {"quality": "fast", "hold_mail": True}, lambda *_: None)
        assert settled(home, meeting).status == "complete"
        path = f"/meetings/{meeting}"
        line = api.get(f"{path}/transcript").json()["lines"][0]["id"]
        api.patch(
            f"{path}/lines/{line}", json={"text": "Мы решили выпустить версию в пятницу."}
        ).raise_for_status()
        api.patch(f"{path}/speakers/boris", json={"name": "Борис"}).raise_for_status()
        api.post(f"{path}/stages/summary/retry").raise_for_status()
        settled(home, meeting)
        link = api.post(f"{path}/shares", json={"days": 3650}).json()["token"]
        expected = folder / "expected"
        expected.mkdir()
        for name in KEPT_FILES:
            (expected / name).write_bytes(api.get(f"{path}/files/{name}").raise_for_status().content)
        (expected / "keys.json").write_text(json.dumps({"meeting": meeting, "token": token, "link": link}))
    home.engine.dispose()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        fill(Path(scratch, "home"), hummed_meeting(Path(scratch, "call"), seconds=4))
        shutil.make_archive(str(Path(__file__).with_name(version("afterword"))), "zip", Path(scratch, "home"))
