"""Files from real browsers, phones and servers, from start to end: by `process`, and again by upload."""

import json
from contextlib import closing

import pytest

from afterword.meetings.arrival import pushing
from afterword.meetings.home import open_home
from afterword.meetings.results import Results
from afterword.meetings.settings import Settings
from afterword.worker import batch
from tests.support.homes import settled
from tests.support.media import RATE, decode_sound
from tests.support.service import serving, zipped
from tests.support.standins import standin_worker, standin_workshop


@pytest.mark.corpus
def test_each_gives_its_true_length_and_the_same_results_either_way(corpus, tmp_path):
    entries = json.loads((corpus / "media/files.json").read_bytes())
    lengths_s = {
        entry.get("file") or entry["folder"]: entry["span_s"] for entry in entries if "span_s" in entry
    }
    home = open_home(Settings(home=tmp_path / "home", jobs=1))
    assert len(lengths_s) >= 17

    with (
        serving(home) as service,
        closing(pushing.Server(service.url, service.token())) as server,
        standin_worker(home),
    ):
        for name, length_s in lengths_s.items():
            path, out = corpus / "media" / name, tmp_path / name
            report = batch.process(home, path, out, workshop=standin_workshop(home.settings)).report
            sent = settled(home, pushing.upload(server, zipped(path, tmp_path), {}, lambda *_: None))

            assert (report.status, sent.status) == ("complete", "complete"), name
            assert report.duration_ms / 1000 == pytest.approx(length_s, abs=0.07), name
            assert Results(home, report.id).media == Results(home, sent.id).media, name
            if (out / "audio.m4a").exists():
                assert decode_sound(out / "audio.m4a").shape[1] / RATE == pytest.approx(length_s, abs=0.1), (
                    name
                )

        empty = pushing.upload(server, corpus / "media/other/header_only_no_samples.wav", {}, lambda *_: None)
        assert "no samples" in settled(home, empty).stages[0].reason
