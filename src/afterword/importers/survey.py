"""What an input holds, and when. It is read as preparation would read it, with nothing stored or decoded."""

from dataclasses import dataclass
from itertools import pairwise

from afterword.domain.clock import Span, merge_spans
from afterword.domain.intake import Input
from afterword.domain.limits import MAX_MEETING_MS
from afterword.domain.meeting import Chunk, Layer, Participant, TrackKind
from afterword.domain.scanned import Stretch
from afterword.media.probe import FilesInPlace
from afterword.media.scan import scan
from afterword.planning.runs import arrange
from afterword.planning.stretches import common

_SEAM_MS = 500


@dataclass(frozen=True, slots=True)
class SurveyedTrack:
    participant: str | None
    kind: TrackKind
    layer: Layer | None
    chunks: int
    codecs: list[str]
    spans: list[Span]
    gaps: list[Span]


@dataclass(frozen=True, slots=True)
class Survey:
    source: str
    title: str
    duration_ms: int
    participants: tuple[Participant, ...]
    tracks: list[SurveyedTrack]
    warnings: list[str]


def survey(source: str, found: Input) -> Survey:
    files = FilesInPlace()
    tracks, _ = arrange(
        (one.place, Chunk(one.name, files.write(one.path) if one.path else None)) for one in found.chunks
    )
    warnings = list(found.heading.notices)
    surveyed = []
    for track in tracks:
        spans: list[Span] = []
        codecs = []
        for run in track.runs:
            scanned = scan(files, Stretch(track.kind, run.start_ms, run.stream, run.chunks, whole=True))
            warnings += scanned.warnings or (
                () if scanned.reels else [f"{run.chunks[0].name} has no samples."]
            )
            window = run.keep or Span(0, MAX_MEETING_MS)
            for reel in scanned.reels:
                look = f" {reel.look.width}×{reel.look.height}" if reel.look else ""
                codecs += [reel.codec + look] if look or not reel.video else []
                spans += (
                    common(burst.span, window) for burst in reel.bursts if burst.span.overlap_ms(window)
                )
        spans = merge_spans(spans, bridge_ms=_SEAM_MS)
        gaps = [Span(one.end_ms, other.start_ms) for one, other in pairwise(spans)]
        count = sum(len(run.chunks) for run in track.runs)
        surveyed.append(
            SurveyedTrack(
                track.participant, track.kind, track.layer, count, list(dict.fromkeys(codecs)), spans, gaps
            )
        )
    people = found.heading.participants
    order = {person.id: at for at, person in enumerate(people)}
    surveyed.sort(key=lambda one: (order.get(one.participant or "", -1), list(TrackKind).index(one.kind)))
    duration_ms = max((one.spans[-1].end_ms for one in surveyed if one.spans), default=0)
    return Survey(source, found.heading.title, duration_ms, people, surveyed, list(dict.fromkeys(warnings)))
