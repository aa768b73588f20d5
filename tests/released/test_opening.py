"""What people stored with a released version opens, whole, in this one. Never remake a home that is here."""

import json
import shutil
from pathlib import Path

import pytest

from afterword.meetings import commands
from afterword.meetings.home import open_home
from afterword.meetings.settings import Settings
from afterword.pipeline.machines import PIPELINE_VERSION
from tests.released.make_home import KEPT_FILES
from tests.support.homes import settled
from tests.support.service import serving
from tests.support.standins import standin_worker

HOMES = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.mark.parametrize("archive", HOMES, ids=lambda path: path.stem)
def test_its_results_corrections_accounts_and_links_are_all_there_and_it_can_be_rerun(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    keys = json.loads((tmp_path / "expected/keys.json").read_bytes())
    home, path = open_home(Settings(home=tmp_path)), f"/meetings/{keys['meeting']}"

    with serving(home) as service:
        api = service.client(keys["token"])
        for name in KEPT_FILES:
            assert api.get(f"{path}/files/{name}").content == (tmp_path / "expected" / name).read_bytes(), (
                name
            )
        report = service.browser("anna@example.org").get(f"/api/v1{path}").json()
        assert (report["status"], report["mail_held"]) == ("complete", True)
        assert service.client(keys["link"]).get(f"{path}/transcript").is_success
        assert len(api.get(f"{path}/edits").json()) == 2
        assert api.get("/search?q=ПЯТНИЦА").json()["meetings"]

        # Results that this version cannot use are allowed only together with a new pipeline version.
        commands.upgrade(home, keys["meeting"], recompute=report["pipeline_version"] < PIPELINE_VERSION)
        with standin_worker(home):
            # The same goes for a plan that wants other jobs: it would redo the meeting at its next change.
            stages = settled(home, keys["meeting"]).stages
            if report["pipeline_version"] == PIPELINE_VERSION:
                assert [stage.seconds for stage in stages] == [stage["seconds"] for stage in report["stages"]]
            commands.retry(home, keys["meeting"], "transcript")
            assert settled(home, keys["meeting"]).status == "complete"
        assert "выпустить версию" in api.get(f"{path}/files/transcript.txt").text
