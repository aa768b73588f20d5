"""Transcripts of random words with the frequencies of real speech."""

import random
from dataclasses import replace
from itertools import accumulate

from afterword.domain.transcript import Line, Speaker, Transcript, Word

LINE_MS = 4_800
WORDS_IN_A_LINE = 13

_chance = random.Random(0)
_SYLLABLES = [first + second for first in "бвгдклмнпрст" for second in "аеиоу"]
VOCABULARY = [
    "".join(_chance.choices(_SYLLABLES, k=2 + (rank > 50) + (rank > 500))) for rank in range(30_000)
]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))
_SPEAKERS = tuple(Speaker(f"speaker-{number}", f"Speaker {number}") for number in range(1, 7))


def random_transcript(hours: float, *, timed_words: bool) -> Transcript:
    lines = []
    for start_ms in range(0, round(hours * 3_600_000), LINE_MS):
        texts = _chance.choices(VOCABULARY, cum_weights=_ZIPF, k=WORDS_IN_A_LINE)
        starts = range(start_ms, start_ms + LINE_MS, 350) if timed_words else ()
        words = tuple(Word(text, ms, ms + 350) for text, ms in zip(texts, starts, strict=False))
        speaker = _chance.choice(_SPEAKERS).id
        lines.append(Line(f"L{start_ms}", speaker, start_ms, start_ms + 4550, " ".join(texts), words))
    return Transcript("ru", _SPEAKERS, tuple(lines))


def heard_again(transcript: Transcript) -> Transcript:
    """Every word moves, one in twenty changes, and the speakers' ids change places."""
    ids = [speaker.id for speaker in transcript.speakers]
    lines = []
    for line in transcript.lines:
        words = tuple(
            Word("иначе" if _chance.random() < 0.05 else word.text, word.start_ms + 40, word.end_ms + 40)
            for word in line.words
        )
        speaker, start_ms = ids[ids.index(line.speaker or "") - 1], line.start_ms + 40
        text = " ".join(word.text for word in words)
        lines.append(Line(f"L{start_ms}", speaker, start_ms, line.end_ms + 40, text, words))
    return replace(transcript, lines=tuple(lines))
