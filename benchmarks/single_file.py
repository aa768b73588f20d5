"""One file to a transcript with speakers, by each voice model, beside faster-whisper plus pyannote.audio."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from afterword.domain.transcript import Turn
from afterword.meetings.settings import Settings
from afterword.speech.hub import folder_name
from afterword.speech.models import DETECTOR, RECOGNISER
from afterword.speech.voices import BUILT_IN, CAMPP, CAMPP_FILE
from benchmarks import peers
from benchmarks.bench import Bench, Row
from benchmarks.diarization_error import Errors, diarization_errors, read_rttm
from benchmarks.running import Run, process
from benchmarks.transcript import ami_words
from benchmarks.word_error import Lines, as_one_text, error_rate, read_lines, word_errors

ROWS = ("readers", "ES2004a", "clips")


@dataclass(frozen=True)
class Talk:
    turns: Sequence[Turn]
    words: Lines


def measure(bench: Bench, name: str) -> Iterator[Row]:
    truths = _truths(bench, name)
    out, peer = bench.work / f"file-{name}", None
    out.mkdir(exist_ok=True)
    # A peer's start-up would be most of its time on the clips, so they go through one process, unhurried.
    if bench.peers:
        peer, found = peers.pyannote(list(truths), out)
        heard = [[] for _ in found]
        if name != "clips":
            transcribing, heard[0] = peers.whisper(*truths, out)
            peer += transcribing
        talks = [Talk(turns_of(turns), words) for turns, words in zip(found, heard, strict=True)]
        yield {
            "Row": name,
            "System": "Peers",
            **peer.cells(),
            **score(list(truths.values()), talks),
            "Speed": None,
        }
    for model in (BUILT_IN, CAMPP):
        runs, talks = zip(*(run_afterword(bench, path, out, model) for path in truths), strict=True)
        run = sum(runs, Run())
        speed = peer.wall_s / run.wall_s if peer and name != "clips" else None
        figures = {**run.cells(), **score(list(truths.values()), talks), "Speed": speed}
        yield {"Row": name, "System": f"Afterword, {model}", **figures}


def run_afterword(
    bench: Bench, path: Path, out: Path, model: str, *, everything: bool = False
) -> tuple[Run, Talk]:
    options = () if everything else ("--only", "transcript")
    no_hub = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(bench.work / "no-hub")}
    run = process(path, out, *options, AFTERWORD_MODELS=str(_models_with(model, bench.work)), **no_hub)
    return run, Talk(read_rttm(out / "speakers.rttm"), as_one_text(read_lines(out / "transcript.json")))


def score(truths: Sequence[Talk], found: Sequence[Talk]) -> Row:
    pairs = list(zip(truths, found, strict=True))
    words = sum((word_errors(a.words, b.words) for a, b in pairs if a.words and b.words), Counter[str]())
    counts = (sum(len({turn.speaker for turn in talk.turns}) for talk in side) for side in (found, truths))
    return {
        "WER %": 100 * error_rate(words) if words else None,
        "DER %": 100 * Errors.pooled([diarization_errors(a.turns, b.turns) for a, b in pairs]).rate,
        "Speakers": "{} of {}".format(*counts),
    }


def turns_of(lines: Lines) -> list[Turn]:
    return [Turn(line["start_ms"], line["end_ms"], line["speaker"]) for line in lines]


def truth_of_long_file(path: Path) -> Talk:
    lines = read_lines(path.with_suffix(".json"))
    return Talk(turns_of(lines), as_one_text(lines))


def _truths(bench: Bench, name: str) -> dict[Path, Talk]:
    if name == "readers":
        path = bench.long_file(round(bench.minutes), seed=1)
        return {path: truth_of_long_file(path)}
    return {
        path: Talk(read_rttm(path.with_suffix(".rttm")), [] if name == "clips" else ami_words(path))
        for path in sorted((bench.corpus / "meetings").glob("*.flac"))
        if path.stem.startswith("ES2004a") == (name == "ES2004a")
    }


def _models_with(model: str, work: Path) -> Path:
    """A model folder that leaves no choice. CAM++ is the peers' own file, so both hear with the same."""
    folder = work / f"models-{model}"
    if not folder.exists():
        folder.mkdir()
        for name in (RECOGNISER, DETECTOR):
            (folder / name).symlink_to(Settings().models / name)
        if model == CAMPP:
            peers.install()
            (folder / folder_name(CAMPP_FILE)).mkdir()
            (folder / folder_name(CAMPP_FILE) / CAMPP_FILE.name).symlink_to(peers.CAMPP)
    return folder
