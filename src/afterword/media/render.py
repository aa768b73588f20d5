"""Draws a planned segment and encodes it. Only what has changed is drawn, so a still picture is cheap."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import ceil
from pathlib import Path

from afterword.domain.files import Files
from afterword.media import labels
from afterword.media.canvas import Canvas, Matrix, Planes
from afterword.media.encoder import Encoder
from afterword.media.feed import Feed, Still
from afterword.media.scaler import Scaler, placement
from afterword.planning.layouts import Rect, gutter
from afterword.planning.segments import FileSegment, Scene, Segment, Slot
from afterword.planning.slots import Role
from afterword.planning.stretches import holds

LONGEST_FRAME_MS = 400
"""A still picture is repeated this often, because players stall or seek badly across longer frames."""
_STRIP_MS = 100
"""Even an unchanged frame takes most of the time to encode, so thumbnails alone ask for one no more often."""
_STRIP_LEAD_MS = 55


def render_segment(files: Files, segment: Segment, path: Path) -> None:
    # WebRTC sends BT.601. Keeping it, and saying so in the stream, saves converting every frame.
    canvas = Canvas(segment.canvas, Matrix.BT601)
    feeds = [Feed(files, takes) for takes in segment.feeds]
    with Encoder(path, canvas, segment.span, segment.ceiling_kbps, fine=not segment.thrifty) as encoder:
        for scene in segment.scenes:
            for ms in _draw(canvas, scene, feeds, thrifty=segment.thrifty):
                encoder.add(ms, scene.qp)


def _draw(canvas: Canvas, scene: Scene, feeds: Sequence[Feed], *, thrifty: bool) -> Iterator[int]:
    """Yields the time whenever the canvas holds a new frame."""
    canvas.fill(canvas.rect, labels.BACKGROUND)
    large: list[_Tile] = []
    strip: list[_Tile] = []
    for slot in scene.slots:
        fine = slot.role is Role.SCREEN or not (thrifty or slot.role is Role.STRIP)
        tile = _Tile(canvas, slot, None if slot.feed is None else feeds[slot.feed], fine=fine)
        (strip if thrifty and slot.role is Role.STRIP else large).append(tile)
    last_ms, added_ms = scene.span.end_ms - 1, scene.span.start_ms - LONGEST_FRAME_MS
    for beat in range(ceil(scene.span.length_ms * scene.fps / 1000)):
        ms = scene.span.start_ms + beat * 1000 // scene.fps
        # Tiles look half their interval ahead, to be early as often as late.
        changed = sum(tile.update(min(ms + 500 // scene.fps, last_ms)) for tile in large)
        if changed or ms - added_ms >= _STRIP_MS:
            changed += sum(tile.update(min(ms + _STRIP_LEAD_MS, last_ms)) for tile in strip)
        if changed or ms - added_ms >= LONGEST_FRAME_MS:
            added_ms = ms
            yield ms


def render_file_segment(files: Files, segment: FileSegment, path: Path) -> None:
    canvas = Canvas(segment.canvas, Matrix.BT709 if segment.high_definition else Matrix.BT601)
    canvas.fill(canvas.rect, "black")
    feed, window = Feed(files, [segment.take]), _Window(canvas, canvas.rect, "black", fine=True)
    span, shown = segment.take.span, None
    # A little less than a frame, so that a source at the limit loses nothing to jitter.
    shortest_ms = 750 // segment.most_fps
    with Encoder(path, canvas, span, segment.ceiling_kbps) as encoder:
        ms = span.start_ms
        while ms == span.start_ms or ms < span.end_ms - shortest_ms:
            if (still := feed.at(ms)) and still is not shown:
                window.show(shown := still)
            encoder.add(ms, segment.qp)
            earliest_ms, latest_ms = ms + shortest_ms, ms + LONGEST_FRAME_MS
            waiting = feed.at(earliest_ms - 1) is not shown
            due_ms = latest_ms if feed.next_ms is None else min(feed.next_ms, latest_ms)
            ms = earliest_ms if waiting and due_ms > earliest_ms + shortest_ms else due_ms


class _Window:
    """A rectangle that shows frames of any shape."""

    def __init__(self, canvas: Canvas, rect: Rect, backdrop: str, *, fine: bool) -> None:
        self._canvas, self._rect, self._backdrop = canvas, rect, backdrop
        self._scaler = Scaler(canvas.matrix, fine=fine)
        self.covered: Rect | None = None

    def show(self, still: Still) -> None:
        target = placement(still.frame, still.clip, self._rect)
        if target != self.covered:
            self._canvas.fill(self._rect, self._backdrop)
            self.covered = target
        self._canvas.paste(self._scaler.scale(still.frame, still.clip.rotation, target), target.x, target.y)


class _Tile:
    def __init__(self, canvas: Canvas, slot: Slot, feed: Feed | None, *, fine: bool) -> None:
        self._canvas, self._slot, self._feed = canvas, slot, feed
        screen = slot.role is Role.SCREEN
        self._window = _Window(canvas, slot.rect, labels.BACKGROUND if screen else labels.TILE, fine=fine)
        self._name = labels.drawable(slot.name)
        self._labels: dict[bool, Planes] = {}
        self._shown: Still | None = None
        self._talking: bool | None = None

    def update(self, ms: int) -> bool:
        """Whether anything was drawn."""
        slot, canvas = self._slot, self._canvas
        still = self._feed.at(ms) if self._feed else None
        talking = holds(slot.talk, ms)
        if still is self._shown and talking == self._talking:
            return False
        if still is None:
            canvas.paste(self._stand_in, slot.rect.x, slot.rect.y)
            self._window.covered = None
        elif still is not self._shown:
            self._window.show(still)
        if talking != self._talking and slot.rect != canvas.rect:
            canvas.outline(
                slot.rect, gutter(canvas.rect) // 4 * 2, labels.MARK if talking else labels.BACKGROUND
            )
        self._label(talking)
        self._shown, self._talking = still, talking
        return True

    def _label(self, talking: bool) -> None:
        slot, rect = self._slot, self._slot.rect
        if slot.role is Role.OTHERS:
            return
        if talking not in self._labels:
            # A screen's label is small, because its corner may hold what is being shown.
            height = rect.height // 4 if slot.role is Role.SCREEN else rect.height
            image = labels.label(
                self._name, rect.width, max(height, self._canvas.rect.height // 6), talking=talking
            )
            self._labels[talking] = self._canvas.convert(image)
        planes = self._labels[talking]
        self._canvas.paste(planes, rect.x, rect.y + rect.height - len(planes[0]))

    @cached_property
    def _stand_in(self) -> Planes:
        draw = labels.count_tile if self._slot.role is Role.OTHERS else labels.name_tile
        return self._canvas.convert(draw(self._name, self._slot.rect.width, self._slot.rect.height))
