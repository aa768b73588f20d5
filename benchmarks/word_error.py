"""The word error rate (WER). Case and punctuation do not count; spelling, numerals and fillers do."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jiwer

Lines = list[dict[str, Any]]


def plain_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:'[^\W_]+)*", text.lower().replace("ё", "е").replace("’", "'"))


def word_errors(truth: Iterable[dict[str, Any]], found: Iterable[dict[str, Any]]) -> Counter[str]:
    """Both are lines in time order, each with a `speaker` and a `text`."""
    texts: defaultdict[str | None, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, lines in enumerate((truth, found)):
        for line in lines:
            texts[line["speaker"]][side].extend(plain_words(line["text"]))
    said, heard = ([" ".join(pair[side]) for pair in texts.values()] for side in (0, 1))
    scored = jiwer.process_words(said, heard)
    words = scored.hits + scored.substitutions + scored.deletions
    return Counter(words=words, wrong=scored.substitutions, missed=scored.deletions, added=scored.insertions)


def error_rate(counts: Counter[str]) -> float:
    return (counts["wrong"] + counts["missed"] + counts["added"]) / counts["words"]


def as_one_text(lines: Lines) -> Lines:
    """Without speakers, and with overlapping lines' words in time order."""
    parts = [part for line in lines for part in line.get("words") or [line]]
    return [
        {"speaker": None, "text": part["text"]} for part in sorted(parts, key=lambda p: p.get("start_ms", 0))
    ]


def read_lines(path: Path) -> Lines:
    return json.loads(path.read_bytes())["lines"]
