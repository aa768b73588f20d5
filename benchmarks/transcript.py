"""The word errors of `afterword process --only transcript`, on the material that is hard for it.

With tracks, each person's words are scored against what that person said, so a word under the wrong name is
two errors. A single file is scored as one text.
"""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, Row
from benchmarks.room import build_room
from benchmarks.running import process
from benchmarks.word_error import Lines, as_one_text, error_rate, read_lines, word_errors

LEAKS_DB = {"room": None, "room-20dB": -20, "room-12dB": -12}
ROWS = (*LEAKS_DB, "ami-tuning", "ami-test")
AMI_TUNING = {"dev00", "dev01", "trn00", "trn03", "trn04", "trn05"}


def measure(bench: Bench, name: str) -> Iterator[Row]:
    counts: Counter[str] = Counter()
    out = bench.work / f"words-{name}"
    for source, truth in _cases(bench, name):
        process(source, out, "--only", "transcript")
        found = read_lines(out / "transcript.json")
        counts += word_errors(truth, as_one_text(found) if source.is_file() else found)
    kinds = {kind.title(): counts[kind] for kind in ("words", "wrong", "missed", "added")}
    yield {"Row": name, "WER %": 100 * error_rate(counts), **kinds}


def ami_words(recording: Path) -> Lines:
    words = json.loads(recording.with_suffix(".words.json").read_bytes())["words"]
    return as_one_text([{"text": word["word"], "start_ms": word["start"] * 1000} for word in words])


def _cases(bench: Bench, name: str) -> Iterator[tuple[Path, Lines]]:
    if name in LEAKS_DB:
        folder = build_room(bench.corpus, bench.work / name, leak_db=LEAKS_DB[name])
        yield folder, read_lines(folder / "truth.json")
        return
    for path in sorted((bench.corpus / "meetings").glob("*.flac")):
        if path.with_suffix(".words.json").exists() and (path.stem in AMI_TUNING) == (name == "ami-tuning"):
            yield path, ami_words(path)
