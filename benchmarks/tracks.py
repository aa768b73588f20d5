"""Six microphones to a named transcript, beside faster-whisper on their mix, which it is given ready made.

A word under the wrong name is two errors for Afterword. The peer is not asked for names.
"""

from collections.abc import Iterator

from benchmarks import peers
from benchmarks.bench import Bench, Row
from benchmarks.meetings import Recipe
from benchmarks.running import process
from benchmarks.video import mix_with_ffmpeg
from benchmarks.word_error import as_one_text, error_rate, read_lines, word_errors

ROWS = ("en", "ru")


def measure(bench: Bench, name: str) -> Iterator[Row]:
    folder, out = bench.meeting(Recipe(language=name, layers=())), bench.work / f"tracks-{name}"
    truth, speed = read_lines(folder / "truth.json"), None
    run = process(folder, out, "--only", "transcript")
    if bench.peers:
        peer, heard = peers.whisper(mix_with_ffmpeg(folder, out / "mix.wav"), out)
        if name == "en":
            bench.peer_runs["faster-whisper"] = peer
        speed, errors = peer.wall_s / run.wall_s, word_errors(as_one_text(truth), heard)
        yield {
            "Row": name,
            "System": "faster-whisper",
            **peer.cells(),
            "WER %": 100 * error_rate(errors),
            "Speed": None,
        }
    errors = word_errors(truth, read_lines(out / "transcript.json"))
    yield {
        "Row": name,
        "System": "Afterword",
        **run.cells(),
        "WER %": 100 * error_rate(errors),
        "Speed": speed,
    }
