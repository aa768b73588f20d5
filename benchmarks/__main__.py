"""Makes seeded meetings from a corpus folder, and runs Afterword beside its peers.

    python -m benchmarks CORPUS                           every table: two to four hours on two cores
    python -m benchmarks CORPUS video:fast,best tracks    some tables, or some of their rows

The video peer is the `ffmpeg` on the path. The speech peers install themselves, apart from Afterword.
"""

import argparse
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import library, notes, single_file, tracks, transcript, video, whole, width
from benchmarks.bench import Bench, Row, print_table
from benchmarks.running import AFTERWORD, forget_own_settings, timed

TABLES: dict[str, tuple[Callable[[Bench, str], Iterator[Row]], Collection[str]]] = {
    "video": (video.measure, video.ROWS),
    "tracks": (tracks.measure, tracks.ROWS),
    "file": (single_file.measure, single_file.ROWS),
    "short": (whole.measure_short, whole.SHORT_ROWS),
    "hour": (whole.measure_hour, ("six-cameras",)),
    "long": (whole.measure_long, whole.LONG_ROWS),
    "width": (width.measure, width.ROWS),
    "library": (library.measure, library.ROWS),
    "words": (transcript.measure, transcript.ROWS),
    "notes": (notes.measure, notes.ROWS),
}


def _choice(text: str) -> tuple[str, list[str]]:
    table, _, named = text.partition(":")
    rows = named.split(",") if named else []
    if table not in TABLES or not set(rows) <= set(TABLES[table][1]):
        raise argparse.ArgumentTypeError(f"there is no {text}; see --help")
    return table, rows


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="\n".join(f"{name}:{','.join(rows)}" for name, (_, rows) in TABLES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("tables", nargs="*", type=_choice, metavar="TABLE[:ROW,...]")
    parser.add_argument("--minutes", type=float, default=10, help="of the meetings that the peers get")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep inputs and results here, and reuse the inputs"
    )
    asked = parser.parse_args()
    with TemporaryDirectory() as temporary:
        bench = Bench(
            asked.corpus.resolve(), (asked.keep or Path(temporary)).resolve(), asked.minutes, not asked.alone
        )
        bench.work.mkdir(parents=True, exist_ok=True)
        forget_own_settings()
        timed([AFTERWORD, "fetch-models"])
        for table, named in asked.tables or [(table, []) for table in TABLES]:
            measure, rows = TABLES[table]
            print(f"\n## {table}\n")
            print_table(row for name in named or rows for row in measure(bench, name))


if __name__ == "__main__":
    main()
