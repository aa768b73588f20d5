"""Everything that `afterword process` makes, from a 30-second file to an 8-hour one."""

from collections import Counter
from collections.abc import Iterator
from statistics import median
from tempfile import TemporaryDirectory

from afterword.domain.clock import Span
from afterword.speech.voices import BUILT_IN, CAMPP
from benchmarks.bench import Bench, Row
from benchmarks.long_meeting import GUEST
from benchmarks.meetings import Recipe
from benchmarks.running import AFTERWORD, process, timed
from benchmarks.single_file import Talk, run_afterword, score, truth_of_long_file
from benchmarks.word_error import error_rate, read_lines, word_errors

SHORT_ROWS = ("help", "30s")
LONG_ROWS = {"tenth": (48, BUILT_IN), "tenth-cam++": (48, CAMPP), "8h": (480, BUILT_IN)}

_REPEATS = 5


def measure_short(bench: Bench, name: str) -> Iterator[Row]:
    if name == "help":
        times_s = [timed([AFTERWORD, "--help"]).wall_s for _ in range(_REPEATS)]
    else:
        clips = sorted((bench.corpus / "meetings").glob("trn*.flac"))[-_REPEATS:]
        with TemporaryDirectory() as home:
            timed([AFTERWORD, "status"], {"AFTERWORD_HOME": home})  # The tables are made once, at first use.
            times_s = [process(clip, bench.work / "short", AFTERWORD_HOME=home).wall_s for clip in clips]
    yield {"Row": name, "Median s": median(times_s), "Slowest s": max(times_s)}


def measure_hour(bench: Bench, name: str) -> Iterator[Row]:
    """The peers are not run again: their times on the shorter meeting are scaled up."""
    folder, out = bench.meeting(Recipe(seed=2), minutes=60), bench.work / "hour"
    run = process(folder, out)
    errors = word_errors(read_lines(folder / "truth.json"), read_lines(out / "transcript.json"))
    figures = {"Row": name, **run.cells(), "WER %": 100 * error_rate(errors)}
    if len(bench.peer_runs) == 2:
        peers_s = sum(peer.wall_s for peer in bench.peer_runs.values()) * 60 / bench.minutes
        figures |= {"Peers' sum s": peers_s, "Speed": peers_s / run.wall_s}
    yield figures


def measure_long(bench: Bench, name: str) -> Iterator[Row]:
    minutes, model = LONG_ROWS[name]
    path = bench.long_file(minutes, seed=0)
    truth = truth_of_long_file(path)
    run, found = run_afterword(bench, path, bench.work / f"long-{name}", model, everything=True)
    yield {"Row": name, **run.cells(), **score([truth], [found]), "Guest": _fate_of_guest(truth, found)}


def _fate_of_guest(truth: Talk, found: Talk) -> str:
    """The speaker who got most of the guest's talk: that share, and how much of the speaker the guest is."""
    guest = [Span(turn.start_ms, turn.end_ms) for turn in truth.turns if turn.speaker == GUEST]
    shared_ms, talk_ms = Counter[str](), Counter[str]()
    for turn in found.turns:
        span = Span(turn.start_ms, turn.end_ms)
        shared_ms[turn.speaker] += sum(map(span.overlap_ms, guest))
        talk_ms[turn.speaker] += span.length_ms
    ((speaker, ms),) = shared_ms.most_common(1)
    return f"{ms / sum(span.length_ms for span in guest):.0%} found, {ms / talk_ms[speaker]:.0%} pure"
