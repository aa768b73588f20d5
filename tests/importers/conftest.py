import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from afterword.domain.clock import Span
from afterword.domain.meeting import Chunk, Meeting
from afterword.importers.detect import read_input
from afterword.media.frames import read_frames
from afterword.media.sound import read_samples
from afterword.meetings.arrival import pushing
from afterword.meetings.home import open_home
from afterword.meetings.settings import Settings
from afterword.pipeline.prepare import PREPARE
from afterword.planning.runs import arrange
from afterword.store.meetings import load_meeting
from tests.support.inline import Inline
from tests.support.media import RATE, beep_times, beeps, flash_times, flashes, write_media
from tests.support.service import serving, zipped


def microphone(path, at_ms, *, length_ms=3000, stamped_ms=0, **options):
    """`stamped_ms` is where the file's own clock starts."""
    codec = {".m4a": "aac", ".flac": "flac", ".wav": "pcm_s16le"}.get(path.suffix, "libopus")
    retime = (lambda _, ms: ms + stamped_ms) if stamped_ms else None
    return write_media(path, sound=beeps(length_ms, at_ms), audio_codec=codec, retime=retime, **options)


def camera(path, at_ms, *, length_ms=3000, stamped_ms=0, **options):
    codec = "libx264" if path.suffix == ".mp4" else "libvpx"
    return write_media(
        path,
        frames=flashes(length_ms, at_ms),
        video_codec=codec,
        retime=lambda _, ms: ms + stamped_ms,
        **options,
    )


def near(*times_ms):
    return pytest.approx(list(times_ms), abs=30)


@dataclass
class Imported:
    heading: object
    duration_ms: int
    found: dict
    """The times of the beeps or flashes of each (name, kind)."""

    @property
    def notices(self):
        return " ".join(self.heading.notices)


@pytest.fixture
def read(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    return lambda path: read_input(path, Path(tempfile.mkdtemp(dir=scratch)))


@pytest.fixture(scope="package")
def uploaded(tmp_path_factory):
    home = open_home(Settings(home=tmp_path_factory.mktemp("home")))
    with serving(home) as service, closing(pushing.Server(service.url, service.token())) as server:

        def upload(path):
            meeting_id = pushing.upload(
                server, zipped(path, tmp_path_factory.mktemp("zip")), {}, lambda *_: None
            )
            with home.engine.connect() as connection:
                return load_meeting(connection, meeting_id)

        yield upload


@pytest.fixture
def imported(read, uploaded, tmp_path_factory):
    """Reads an input and prepares it, as `process` would. An upload must give the same."""

    def run(path):
        source, inline = read(path), Inline(tmp_path_factory.mktemp("store"))
        files, people = inline.files, source.heading.participants
        tracks, _ = arrange(
            (one.place, Chunk(one.name, one.path and files.write(one.path))) for one in source.chunks
        )
        stored = uploaded(path)
        assert (stored.participants, stored.tracks) == (people, tracks)
        prepared = inline.run([PREPARE], Meeting("meeting", "", people, tracks))["prepare"]
        whole, names = Span(0, prepared.duration_ms), {person.id: person.name for person in people}
        found = {
            (names.get(one.participant), one.kind.value): beep_times(
                read_samples(files, one.pieces, whole, RATE)
            )
            for one in prepared.sounds
        }
        found |= {
            (names.get(one.participant), f"{one.kind} picture"): flash_times(
                list(read_frames(files, one.clips, whole))
            )
            for one in prepared.pictures
        }
        return Imported(source.heading, prepared.duration_ms, found)

    return run
