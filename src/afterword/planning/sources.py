"""From the reels of a source's runs to its clips and takes, each within one minute of the meeting clock."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from afterword.domain.clock import PIECE_MS, Span, merge_spans
from afterword.domain.prepared import Clip
from afterword.domain.scanned import FREEZE_MS, Reel, Take
from afterword.planning.stretches import common, within, without

# Chunks that a server cut from one stream meet within a few frames.
_SEAM_MS = 250


@dataclass(frozen=True, eq=False)
class Strand:
    """One stream of one run."""

    name: str
    reels: tuple[Reel, ...]
    window: Span
    """Nothing outside it may be used."""
    run_end_ms: int
    order: int
    """Its place among the run's streams of sound, or of pictures."""

    @cached_property
    def span(self) -> Span:
        return Span(self.reels[0].span.start_ms, max(reel.span.end_ms for reel in self.reels))


def plan_takes(ranks: Sequence[Sequence[Sequence[Strand]]]) -> dict[int, list[Take]]:
    """Each minute's takes. `ranks` holds groups of strands; groups of one rank are heard together.

    Within a group a later strand takes over from an earlier one. A rank is heard only where no rank before it
    has a strand, even a muted one.
    """
    takes: dict[int, list[Take]] = defaultdict(list)
    outranked: list[Span] = []
    for groups in ranks:
        for group in groups:
            for strand, spans in _shares(group, [[strand.span] for strand in group]):
                heard = [rest for span in spans for rest in _subtract(span, outranked)]
                for minute, take in _takes_of(strand, heard):
                    takes[minute].append(take)
        spans = [span for group in groups for strand in group for span in _within(strand.span, strand.window)]
        outranked = merge_spans([*outranked, *spans], bridge_ms=_SEAM_MS)
    return takes


def _takes_of(strand: Strand, heard: Sequence[Span]) -> Iterator[tuple[int, Take]]:
    reels: dict[int, list[Reel]] = defaultdict(list)
    for reel in strand.reels:
        # A reel also serves the minute that its overhang reaches into.
        for minute in range(reel.minute, min(reel.minute + 1, (reel.span.end_ms - 1) // PIECE_MS) + 1):
            reels[minute].append(reel)
    spans: dict[int, list[Span]] = defaultdict(list)
    for span in heard:
        for part in _by_minute(span):
            spans[part.start_ms // PIECE_MS].append(part)
    for minute, parts in spans.items():
        if tables := tuple(reel.table for reel in reels[minute]):
            yield minute, Take(strand.name, tables, tuple(parts))


def plan_clips(strands: Sequence[Strand], *, hold: bool) -> tuple[list[Clip], list[tuple[str, Span]]]:
    """Clips in time order, and by name the stretches that no keyframe precedes.

    With `hold`, a frame stays up through any pause in its run.
    """
    strands = sorted(strands, key=lambda strand: strand.span.start_ms)
    lines: dict[Strand, _Line] = {}
    shown, blind = [], []
    for before, strand in zip([None, *strands], strands, strict=False):
        line = lines[strand] = lines[before] if before and _continues(before, strand) else _Line()
        line.extend(strand.reels)
        spans = _shown(strand, hold)
        first_ms = spans[-1].end_ms if line.first_key_ms is None else line.first_key_ms
        shown.append([part for span in spans for part in _within(span, Span(first_ms, span.end_ms))])
        lost = _within(Span(spans[0].start_ms, first_ms), strand.window)
        blind += [(strand.name, span) for span in lost if span.length_ms > _SEAM_MS or not shown[-1]]
    clips = [
        lines[strand].clip(part)
        for strand, spans in _shares(strands, shown)
        for span in spans
        for part in _by_minute(span)
    ]
    return sorted(clips, key=lambda clip: clip.span), blind


def _shown(strand: Strand, hold: bool) -> list[Span]:
    if hold:
        return [Span(strand.span.start_ms, max(strand.span.end_ms, strand.run_end_ms))]
    return merge_spans((burst.span for reel in strand.reels for burst in reel.bursts), bridge_ms=FREEZE_MS)


def _continues(before: Strand, strand: Strand) -> bool:
    """Whether a chunk that does not start on a keyframe can be decoded on from the one before it."""
    first = strand.reels[0]
    return (
        first.keyframes_ms[:1] != (first.span.start_ms,)
        and first.codec == before.reels[-1].codec
        and abs(first.span.start_ms - before.span.end_ms) <= _SEAM_MS
        and before.window.end_ms >= before.span.end_ms
    )


class _Line:
    """Reels that one decoder reads in order."""

    def __init__(self) -> None:
        self._reels: list[Reel] = []
        self._starts_ms: list[int] = []
        self._keys: list[tuple[int, int]] = []

    def extend(self, reels: Iterable[Reel]) -> None:
        for reel in reels:
            self._keys += [(at_ms, len(self._reels)) for at_ms in reel.keyframes_ms]
            self._starts_ms.append(reel.span.start_ms)
            self._reels.append(reel)

    @property
    def first_key_ms(self) -> int | None:
        return self._keys[0][0] if self._keys else None

    def clip(self, span: Span) -> Clip:
        first_key = max(0, bisect_right(self._keys, span.start_ms, key=lambda key: key[0]) - 1)
        keys = self._keys[first_key : bisect_left(self._keys, span.end_ms, key=lambda key: key[0])]
        reels = self._reels[keys[0][1] : max(keys[-1][1] + 1, bisect_left(self._starts_ms, span.end_ms))]
        seen = [reel for reel in reels if reel.look]
        look = next(
            (reel for reel in reversed(seen) if reel.minute <= span.start_ms // PIECE_MS), seen[0]
        ).look
        assert look is not None
        frames = sum(
            burst.packets * burst.span.overlap_ms(span) / burst.span.length_ms
            for reel in reels
            for burst in reel.bursts
        )
        return Clip(
            span,
            look.width,
            look.height,
            round(frames),
            tuple(at_ms for at_ms, _ in keys),
            reels[0].codec,
            tuple(reel.table for reel in reels),
            look.rotation,
            look.pixel_aspect,
            look.pixel_format,
            look.hdr,
            reels[0].setup,
        )


def _shares(strands: Sequence[Strand], spans: Sequence[Sequence[Span]]) -> list[tuple[Strand, list[Span]]]:
    """Each strand's spans within its window, less those of any strand that starts later."""
    kept = [
        (strand, inside)
        for strand, own in zip(strands, spans, strict=True)
        if (inside := [part for span in own for part in _within(span, strand.window)])
    ]
    kept.sort(key=lambda pair: pair[1][0].start_ms)
    shares = []
    for number, (strand, own) in enumerate(kept):
        rivals = bisect_left(kept, own[-1].end_ms, number + 1, key=lambda pair: pair[1][0].start_ms)
        later = merge_spans(span for _, others in kept[number + 1 : rivals] for span in others)
        shares.append((strand, [rest for span in own for rest in _subtract(span, later)]))
    return shares


def _within(span: Span, window: Span) -> list[Span]:
    """Either may be empty."""
    return [common(span, window)] if span.overlap_ms(window) else []


def _subtract(span: Span, merged: Sequence[Span]) -> list[Span]:
    return without(span, within(merged, span))


def _by_minute(span: Span) -> Iterator[Span]:
    for start_ms in range(span.start_ms // PIECE_MS * PIECE_MS, span.end_ms, PIECE_MS):
        yield common(span, Span(start_ms, start_ms + PIECE_MS))
