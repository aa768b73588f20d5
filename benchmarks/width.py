"""Everything, for meetings of other shapes, at two lengths. The cost of a further minute should not grow."""

from collections.abc import Iterator

from benchmarks.bench import Bench, Row
from benchmarks.meetings import Recipe
from benchmarks.running import process
from benchmarks.word_error import error_rate, read_lines, word_errors

ROWS = {
    "1": Recipe(people=1, seed=3),
    "2": Recipe(people=2, seed=3),
    "6": Recipe(seed=3),
    "25": Recipe(people=25, seed=3),
    "100": Recipe(people=100, seed=3),
    "high-only": Recipe(layers=("high",), seed=3),
    "h264": Recipe(codec="h264", seed=3),
    "shared-video": Recipe(screen="video", seed=3),
    "toggle": Recipe(toggle=True, seed=3),
}
MINUTES = (1, 4)


def measure(bench: Bench, name: str) -> Iterator[Row]:
    out, figures = bench.work / f"width-{name}", {}
    for minutes in MINUTES:
        folder = bench.meeting(ROWS[name], minutes)
        run = process(folder, out)
        figures[f"{minutes} min, wall s"] = run.wall_s
    errors = word_errors(read_lines(folder / "truth.json"), read_lines(out / "transcript.json"))
    yield {"Row": name, **figures, "Peak MiB": round(run.peak_mib), "WER %": 100 * error_rate(errors)}
