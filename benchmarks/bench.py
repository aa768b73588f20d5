"""What every table is given: the corpus, a folder for inputs and results, and a way to print rows."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchmarks.long_meeting import build_long_meeting
from benchmarks.meetings import Recipe, build_meeting
from benchmarks.running import Run

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Bench:
    corpus: Path
    work: Path
    minutes: float
    peers: bool
    peer_runs: dict[str, Run] = field(default_factory=dict)
    """On the test meeting, by peer."""

    def meeting(self, recipe: Recipe, minutes: float | None = None) -> Path:
        recipe = replace(recipe, minutes=float(minutes or self.minutes))
        folder = self.work / f"meeting-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}"
        return folder if (folder / "truth.json").exists() else build_meeting(self.corpus, folder, recipe)

    def long_file(self, minutes: int, seed: int) -> Path:
        path = self.work / f"long-{minutes}-{seed}.webm"
        if not path.with_suffix(".json").exists():
            build_long_meeting(self.corpus, path, minutes, seed)
        return path


def print_table(rows: Iterable[Row]) -> None:
    """In Markdown, a row as soon as it is measured."""
    for number, row in enumerate(rows):
        if not number:
            print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
        print(f"| {' | '.join(map(_cell, row.values()))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
    return "" if value is None else str(value)
