"""What has to follow a corrected transcript: who speaks when, and the lines that notes cite."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from afterword.domain.clock import Span, merge_spans
from afterword.domain.notes import Item, Notes
from afterword.domain.transcript import Line, Turn
from afterword.planning.edits.replay import Corrected, hull
from afterword.planning.edits.retiming import spelling
from afterword.planning.lines import MAX_LINE_MS
from afterword.planning.stretches import within, without

Cited = TypeVar("Cited", bound=Item)

_LINE_START = re.compile(r"L(\d+)")
_SLACK_MS = 700


def correct_turns(now: Corrected, turns: Sequence[Turn]) -> tuple[Turn, ...]:
    """A line that went to someone else takes its time along. A removed line takes it away."""
    if not now.standing.patches and not now.standing.people:
        return tuple(turns)
    lost: defaultdict[str, list[Span]] = defaultdict(list)
    kept: defaultdict[str, list[Span]] = defaultdict(list)
    talk: defaultdict[str, list[Span]] = defaultdict(list)
    for heard_as, span, speaker in _attributions(now):
        stays = heard_as is not None and speaker == now.cast.shown_as.get(heard_as)
        if heard_as:
            (kept if stays else lost)[heard_as].append(span)
        if speaker and not stays:
            talk[speaker].append(span)
    cuts = {speaker: merge_spans(spans) for speaker, spans in lost.items()}
    spoken = {speaker: merge_spans(kept[speaker]) for speaker in lost}
    for heard_as, spans in spoken.items():
        # An interjection that stays lies within the time of a line that went.
        talk[now.cast.shown_as[heard_as]] += [span for span in spans if within(cuts[heard_as], span)]
    for turn in turns:
        pieces = [Span(turn.start_ms, turn.end_ms)]
        if gone := within(cuts.get(turn.speaker, []), pieces[0]):
            pieces = [piece for piece in without(pieces[0], gone) if within(spoken[turn.speaker], piece)]
        talk[now.cast.shown_as.get(turn.speaker, turn.speaker)] += pieces
    listed = {speaker.id for speaker in now.speakers}
    return tuple(
        sorted(
            Turn(span.start_ms, span.end_ms, speaker)
            for speaker in talk.keys() & listed
            for span in merge_spans(talk[speaker])
        )
    )


def _attributions(now: Corrected) -> Iterator[tuple[str | None, Span, str | None]]:
    """Stretches of speech, each with the machine's speaker before it and the one who is shown after it."""
    machine = now.machine
    for line in now.lines.values():
        span, placement = Span(line.start_ms, line.end_ms), now.placements.get(line.id)
        if placement is None:
            yield machine.lines[now.origins[line.id]].speaker, span, line.speaker
        elif not placement.taken or not _is_mostly_in(span, hull([one.word for one in placement.taken])):
            yield None, span, line.speaker
    for line_id, placement in now.placements.items():
        shown = now.lines.get(line_id)
        for number in placement.words_by_line:
            words = [heard.word for heard in placement.taken if heard.line == number]
            yield machine.lines[number].speaker, hull(words), shown.speaker if shown else None


def _is_mostly_in(span: Span, other: Span) -> bool:
    return 2 * span.overlap_ms(other) > span.length_ms


def recite(notes: Notes, now: Corrected) -> Notes:
    """Where a cited line is gone, cite the one that is now at its time, which its id tells."""

    def cite(items: tuple[Cited, ...]) -> tuple[Cited, ...]:
        return tuple(replace(item, sources=_sources(item, now)) for item in items)

    return replace(
        notes,
        topics=cite(notes.topics),
        decisions=cite(notes.decisions),
        actions=cite(notes.actions),
        questions=cite(notes.questions),
    )


def _sources(item: Item, now: Corrected) -> tuple[str, ...]:
    found = (one if one in now.lines else _successor(one, item, now.transcript.lines) for one in item.sources)
    return tuple(dict.fromkeys(filter(None, found)))


def _successor(gone: str, item: Item, lines: Sequence[Line]) -> str | None:
    at_ms = int(start[1]) if (start := _LINE_START.match(gone)) else item.start_ms
    first = bisect_left(lines, at_ms - 2 * MAX_LINE_MS, key=lambda line: line.start_ms)
    last = bisect_right(lines, at_ms, key=lambda line: line.start_ms)
    said = set(map(spelling, item.text.split()))

    def fit(line: Line) -> tuple[int, int, int]:
        apart_ms = max(_SLACK_MS, line.start_ms - at_ms, at_ms + _SLACK_MS - line.end_ms)
        shared = len(said.intersection(map(spelling, line.text.split())))
        return -apart_ms, shared, -abs(line.start_ms - at_ms)

    best = max(lines[max(0, first - 1) : last + 4], key=fit, default=None)
    return best.id if best else None
