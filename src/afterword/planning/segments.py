"""The plan of the video, as data: segments that each render on their own.

A segment is one task and one encode. It may hold many scenes, so nothing that happens in the meeting changes
the number of tasks, and a late chunk changes only the segments near it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from afterword.domain.clock import Span, merge_spans
from afterword.domain.meeting import Layout, Options, Participant
from afterword.domain.prepared import Clip, Picture, Prepared
from afterword.planning.cast import FLICKER_MS, Person, Source, gather_cast
from afterword.planning.layers import Choice, Detail, Take, choose_layers, clips_for, join_takes, sharpen
from afterword.planning.layouts import Rect
from afterword.planning.profiles import PROFILES, Profile
from afterword.planning.raster import segment_spans
from afterword.planning.shots import Shot, Turn, direct
from afterword.planning.slots import Role, Seat, seat
from afterword.planning.stretches import common, during, within, without

_SLOW_FPS = 15
_SLIDES_FPS = 20
"""Twice the pace of thumbnails beside a still stage."""


@dataclass(frozen=True, slots=True)
class Slot:
    rect: Rect
    role: Role
    name: str
    feed: int | None
    """Its place in `Segment.feeds`. Outside the feed's takes, the slot shows the name tile."""
    talk: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Scene:
    span: Span
    slots: tuple[Slot, ...]
    fps: int
    qp: int


@dataclass(frozen=True, slots=True)
class Segment:
    span: Span
    canvas: Rect
    ceiling_kbps: int
    thrifty: bool
    """Allows a cheaper scaler for cameras, coarser rounding, and fewer frames for thumbnails."""
    scenes: tuple[Scene, ...]
    feeds: tuple[tuple[Take, ...], ...]


@dataclass(frozen=True, slots=True)
class FileSegment:
    """A stretch of a single file, which keeps its own shape and frame times."""

    take: Take
    canvas: Rect
    ceiling_kbps: int
    high_definition: bool
    """Whether players would take the source's colours as BT.709 if it does not say."""
    most_fps: int
    qp: int


def plan_segments(prepared: Prepared, participants: Iterable[Participant], options: Options) -> list[Segment]:
    """During the call, only the segments that nothing still to come can change."""
    profile = PROFILES[options.quality]
    cast = gather_cast(prepared, participants)
    shots, turns = direct(cast, prepared.duration_ms, options.layout, stage_run_up_ms=profile.stage_run_up_ms)
    return [
        _segment(span, cast, during(shots, span), during(turns, span), options.layout, profile)
        for span in segment_spans(prepared)
    ]


def plan_file_segments(prepared: Prepared, picture: Picture, options: Options) -> list[FileSegment]:
    profile = PROFILES[options.quality]
    shown_ms: Counter[tuple[int, int]] = Counter()
    for clip in picture.clips:
        shown_ms[clip.width, clip.height] += clip.span.length_ms
    ((width, height), _), *_ = shown_ms.most_common(1)
    # The profile limits the area, not the shape: a portrait or very wide picture gets as many pixels.
    scale = min(1, (profile.canvas.width * profile.canvas.height / (width * height)) ** 0.5)
    canvas = Rect(0, 0, max(2, round(width * scale) // 2 * 2), max(2, round(height * scale) // 2 * 2))
    high_definition = max(width, height) >= 1280 and picture.clips[0].codec != "vp8"
    takes = (Take(span, clips_for(picture.clips, span)) for span in segment_spans(prepared))
    return [
        FileSegment(take, canvas, profile.ceiling_kbps, high_definition, profile.file_fps, profile.grid_qp)
        for take in takes
    ]


def can_be_copied(picture: Picture) -> bool:
    """Whether browsers play the stream as it is."""
    first = picture.clips[0]
    return (
        first.codec == "h264"
        and first.pixel_format in ("yuv420p", "yuvj420p")
        and not first.hdr
        and len({(clip.setup, clip.width, clip.height) for clip in picture.clips}) == 1
        and first.span.start_ms <= first.keyframes_ms[0] < FLICKER_MS
    )


def _segment(
    span: Span,
    cast: Sequence[Person],
    shots: Sequence[Shot],
    turns: Sequence[Turn],
    layout: Layout,
    profile: Profile,
) -> Segment:
    around = Span(span.start_ms - FLICKER_MS, span.end_ms + FLICKER_MS)
    cast = [person for person in cast if within(person.present, around) or person.screen.on]
    parts = {common(shot.span, span): shot for shot in shots}
    seatings = [(part, seat(cast, shot, part, layout, profile.canvas)) for part, shot in parts.items()]
    sharp = _sharp_turns(seatings, turns, profile)
    choices: dict[Source, list[Choice]] = defaultdict(list)
    scenes = []
    numbers: dict[Source, int] = {}
    for part, seats in seatings:
        slots, clips = [], list[Clip]()
        for place in seats:
            feed = None
            if source := place.source:
                for stretch, detail in _details(place, part, len(seats), sharp[source], profile):
                    for choice in choose_layers(source, stretch, place.rect, detail):
                        feed = numbers.setdefault(source, len(numbers))
                        choices[source].append(choice)
                        clips += during(choice.layer.clips, choice.span)
            slots.append(Slot(place.rect, place.role, place.name, feed, tuple(place.talk)))
        scenes.append(Scene(part, tuple(slots), _fps(clips, seats, profile), _qp(seats, profile)))
    feeds = tuple(join_takes(choices[source]) for source in numbers)
    return Segment(
        span, profile.canvas, profile.ceiling_kbps, not profile.always_sharpest, tuple(scenes), feeds
    )


def _sharp_turns(
    seatings: Sequence[tuple[Span, Sequence[Seat]]], turns: Sequence[Turn], profile: Profile
) -> dict[Source, list[Span]]:
    """When the speakers in the grid get their sharp layer. The stage and the screens always do."""
    wishes = [
        (turn.person.camera, common(turn.span, part), place.rect)
        for part, seats in seatings
        for turn in during(turns, part)
        for place in seats
        if place.role is Role.GRID and place.source is turn.person.camera
    ]
    grid_ms = sum(
        part.length_ms for part, seats in seatings if any(place.role is Role.GRID for place in seats)
    )
    sharp = defaultdict(list)
    for source, span in sharpen(wishes, profile.sharp_decoders * grid_ms):
        sharp[source].append(span)
    return sharp


def _details(
    place: Seat, span: Span, tiles: int, sharp: Iterable[Span], profile: Profile
) -> list[tuple[Span, Detail]]:
    if profile.always_sharpest:
        return [(span, Detail.SHARPEST)]
    one_of_a_pair = place.role is Role.GRID and tiles <= 2 and profile.sharp_decoders > 0
    if place.role in (Role.SCREEN, Role.STAGE) or one_of_a_pair:
        return [(span, Detail.SHARP)]
    turns = within(merge_spans(sharp), span)
    details = [(turn, Detail.SHARP) for turn in turns] + [
        (rest, Detail.CHEAP) for rest in without(span, turns)
    ]
    return sorted(details, key=lambda pair: pair[0])


def _fps(clips: Iterable[Clip], seats: Iterable[Seat], profile: Profile) -> int:
    """Slow sources are shown on a slower beat, so that their frames fall together and fewer are encoded."""
    quick = any(clip.frames * 1000 > (_SLOW_FPS + 2) * clip.span.length_ms for clip in clips)
    if quick:
        return profile.fps
    return _SLIDES_FPS if any(place.role is Role.STRIP for place in seats) else _SLOW_FPS


def _qp(seats: Iterable[Seat], profile: Profile) -> int:
    roles = {place.role for place in seats}
    if Role.SCREEN in roles:
        return profile.screen_qp
    return profile.stage_qp if Role.STAGE in roles else profile.grid_qp
