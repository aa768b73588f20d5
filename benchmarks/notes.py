"""Scores the built-in notes against the summaries that annotators wrote for the AMI Meeting Corpus."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from statistics import mean
from typing import Any

from rouge_score.rouge_scorer import RougeScorer

from afterword.domain.notes import Item
from afterword.domain.transcript import Line, Speaker, Transcript
from afterword.summary.quotes import quote_notes
from afterword.summary.terms import stems_of
from benchmarks.bench import Bench, Row

ROWS = ("tuning", "held-out")
TUNING = ("ES2004a", "ES2004b", "ES2004c")
WORDS = 200
FOUND_SHARE = 1 / 3
"""An annotation counts as found when one item has this share of its subject words, and at least two."""


def transcript_of(meeting: dict[str, Any]) -> Transcript:
    lines = tuple(
        Line(
            f"l{number}",
            segment["speaker"],
            round(segment["start"] * 1000),
            round(segment["end"] * 1000),
            re.sub(r"(?<=[A-Z])_", "", segment["text"]),  # AMI spells TV as T_V_.
        )
        for number, segment in enumerate(meeting["segments"])
    )
    return Transcript("en", tuple(Speaker(*entry) for entry in meeting["speakers"].items()), lines)


def rouge_1(texts: Iterable[str], abstract: Iterable[str]) -> float:
    summary = " ".join(" ".join(texts).split()[:WORDS])
    return RougeScorer(["rouge1"], use_stemmer=True).score(" ".join(abstract), summary)["rouge1"].fmeasure


def longest_turns(transcript: Transcript) -> list[str]:
    turns = groupby(transcript.lines, key=lambda line: line.speaker)
    return sorted((" ".join(line.text for line in lines) for _, lines in turns), key=len, reverse=True)


def stems(text: str) -> frozenset[str]:
    return stems_of(text, "en")


def found(annotations: Iterable[str], items: Sequence[Item]) -> int:
    return sum(
        any(len(wanted & stems(item.text)) >= max(2, FOUND_SHARE * len(wanted)) for item in items)
        for wanted in map(stems, annotations)
    )


def measure(bench: Bench, name: str) -> Iterator[Row]:
    scores, counts = defaultdict(list), Counter[str]()
    for path in sorted((bench.corpus / "summaries").glob("*.json")):
        if (path.stem in TUNING) != (name == "tuning"):
            continue
        meeting = json.loads(path.read_bytes())
        transcript, human = transcript_of(meeting), meeting["human_summary"]
        notes = quote_notes(transcript)
        for system, texts in {
            "Notes": [notes.overview, *(item.text for item in notes.items)],
            "Longest turns": longest_turns(transcript),
            "Longest lines": sorted((line.text for line in transcript.lines), key=len, reverse=True),
        }.items():
            scores[system].append(100 * rouge_1(texts, human["abstract"]))
        for kind, items in (("decisions", notes.decisions), ("actions", notes.actions)):
            counts[f"Annotated {kind}"] += len(human[kind])
            counts[f"Listed {kind}"] += len(items)
            counts[f"Found {kind}"] += found(human[kind], items)
    yield {"Row": name, **{f"{system}, ROUGE-1 %": mean(own) for system, own in scores.items()}, **counts}
