import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from afterword.cli.main import app
from tests.importers.conftest import microphone, near


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)])


def test_inspect_shows_who_has_what_and_where_the_gaps_are(tmp_path):
    microphone(tmp_path / "0.webm", [])
    chunks = [
        {"file": name, "start_ms": ms} for name, ms in [("0.webm", 0), ("gone.webm", 3000), ("0.webm", 9000)]
    ]
    people = [{"id": "a", "name": "[red]Анна"}, {"id": "b", "name": "Boris"}]
    manifest = {
        "participants": people,
        "tracks": [{"participant": "a", "kind": "microphone", "chunks": chunks}],
    }
    (tmp_path / "meeting.json").write_text(json.dumps(manifest))

    shown, (track,) = inspect(tmp_path).stdout, json.loads(inspect(tmp_path, "--json").stdout)["tracks"]

    assert [list(gap.values()) for gap in track["gaps"]] == [near(3000, 9000)]
    for words in (
        "[red]Анна  microphone  ███",
        "···",
        "gap 0:03-0:09",
        "With no track: Boris",
        "gone.webm is missing",
    ):
        assert words in shown


def test_a_name_that_the_locale_cannot_spell_is_printed_as_utf_8(tmp_path):
    microphone(tmp_path / "0.webm", [])
    track = {"participant": "a", "kind": "microphone", "chunks": [{"file": "0.webm", "start_ms": 0}]}
    manifest = {"title": "Планёрка", "participants": [{"id": "a", "name": "Анна"}], "tracks": [track]}
    (tmp_path / "meeting.json").write_text(json.dumps(manifest))
    in_ascii = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    shown = subprocess.check_output(
        [sys.executable, "-m", "afterword", "inspect", tmp_path, "--json"], env=in_ascii
    )

    assert json.loads(shown)["title"] == "Планёрка"


def test_inspect_ends_with_status_2_when_nothing_can_be_played(tmp_path):
    (tmp_path / "talk.mp4").write_text("not media")

    result = inspect(tmp_path / "talk.mp4")

    assert (result.exit_code, "nothing to play" in result.stdout) == (2, True)


@pytest.mark.corpus
def test_tracks_that_were_split_from_a_real_jitsi_recording_keep_their_offsets(corpus, tmp_path):
    for track in (corpus / "media/conference").glob("jitsi_*"):
        (tmp_path / track.name).symlink_to(track)

    found = json.loads(inspect(tmp_path, "--json").stdout)

    assert [track["spans"][0]["start_ms"] for track in found["tracks"]] == near(0, 9680)
    assert [found["duration_ms"]] == near(44_760)
