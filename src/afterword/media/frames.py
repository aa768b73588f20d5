"""Reads `Clip`s: as frames for drawing, or as packets for copying.

Frames come as they were coded, with their colour tags. The clip says how to turn and stretch them.
"""

import io
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import cast

import av
import numpy as np
from av.container import OutputContainer
from av.stream import Stream
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from afterword.domain.clock import Span
from afterword.domain.files import Blob, Files
from afterword.domain.prepared import Clip
from afterword.media.reels import Coding, Row, packets_of, read_table
from afterword.planning.stretches import common

_TIME_BASE = Fraction(1, 90_000)


def read_frames(files: Files, clips: Sequence[Clip], span: Span) -> Iterator[tuple[int, av.VideoFrame]]:
    """Each frame with the meeting time from which it shows, in order.

    Every clip opens with the frame that is showing where it, or `span`, begins, and gives it that time.
    """
    touched = [clip for clip in clips if clip.span.overlap_ms(span)]
    for line in _lines(touched):
        parts = [common(span, clip.span) for clip in line]
        frames = _decode(files, _rows(files, _reels(line), parts[0].start_ms, parts[-1].end_ms))
        showing, coming = None, next(frames, None)
        for part in parts:
            while coming and coming[0] <= part.start_ms:
                showing, coming = coming, next(frames, None)
            if showing:
                yield part.start_ms, showing[1]
            while coming and coming[0] < part.end_ms:
                yield coming
                showing, coming = coming, next(frames, None)


def _lines(clips: Sequence[Clip]) -> list[list[Clip]]:
    """Clips that share reels are decoded in one go."""
    lines: list[list[Clip]] = []
    for clip in clips:
        if (
            lines
            and clip.reels[0] in lines[-1][-1].reels
            and clip.keyframes_ms[0] < lines[-1][-1].span.end_ms
        ):
            lines[-1].append(clip)
        else:
            lines.append([clip])
    return lines


def _reels(clips: Iterable[Clip]) -> list[Blob]:
    return list(dict.fromkeys(reel for clip in clips for reel in clip.reels))


def _rows(files: Files, reels: Sequence[Blob], start_ms: int, end_ms: int) -> list[tuple[Coding, Row]]:
    """From the last keyframe at or before `start_ms` to the last packet that is shown before `end_ms`."""
    tables = [read_table(files, reel) for reel in reels]
    rows = [(coding, row) for coding, table_rows in tables for row in table_rows]
    keys = [number for number, (_, row) in enumerate(rows) if row.key and row.at_us // 1000 <= start_ms]
    needed = [number for number, (_, row) in enumerate(rows) if row.at_us // 1000 < end_ms]
    end = len(rows) if tables[-1][0].decode_timed else max(needed, default=-1) + 1
    return rows[max(keys, default=0) : end]


def _decode(files: Files, rows: Sequence[tuple[Coding, Row]]) -> Iterator[tuple[int, av.VideoFrame]]:
    latest_ms = None
    in_turn = deque(row.at_us for coding, row in rows if coding.decode_timed)
    for frame in _frames(files, rows):
        while frame.key_frame and in_turn and in_turn[0] < (frame.pts or 0):
            in_turn.popleft()  # Those frames were lost.
        at_ms = (in_turn.popleft() if in_turn else frame.pts or 0) // 1000
        latest_ms = at_ms if latest_ms is None else max(latest_ms, at_ms)
        yield latest_ms, frame


def _frames(files: Files, rows: Sequence[tuple[Coding, Row]]) -> Iterator[av.VideoFrame]:
    decoder, current = None, None
    for (coding, row), packet in zip(rows, packets_of(files, (row for _, row in rows)), strict=True):
        # A chunk that carries on from the one before may not know its settings until its first keyframe.
        if decoder is None or (row.key and coding != current):
            yield from _feed(decoder, None) if decoder else ()
            decoder, current = cast(VideoCodecContext, coding.new_decoder()), coding
        yield from _feed(decoder, packet)
    yield from _feed(decoder, None) if decoder else ()


def _feed(decoder: VideoCodecContext, packet: "av.Packet[Stream] | None") -> list[av.VideoFrame]:
    try:
        return decoder.decode(packet)
    except av.FFmpegError:
        return []


def add_copy_stream(output: OutputContainer, files: Files, clip: Clip) -> VideoStream:
    """A stream that takes the packets of `read_packets` as they are."""
    coding, _ = read_table(files, clip.reels[0])
    settings = dict(coding.options)
    width, height = (clip.height, clip.width) if clip.rotation % 180 else (clip.width, clip.height)
    aspect = Fraction(*clip.pixel_aspect)
    # PyAV opens an encoder for any stream that was not made from a template.
    template = cast(VideoStream, av.open(io.BytesIO(), "w", format="mp4").add_stream(clip.codec))
    stream = output.add_stream_from_template(template, opaque=True, time_base=_TIME_BASE)
    context = stream.codec_context
    context.width, context.height, context.pix_fmt = round(width / aspect), height, clip.pixel_format
    context.sample_aspect_ratio = aspect
    context.extradata = bytes.fromhex(coding.extradata_hex) or None
    for tag in ("color_range", "color_primaries", "color_trc", "colorspace"):
        setattr(context, tag, int(settings[tag]))
    if clip.rotation:
        stream.set_display_rotation(clip.rotation)
    return stream


def read_packets(files: Files, clips: Sequence[Clip]) -> Iterator["av.Packet[Stream]"]:
    """The packets of clips that follow on, from the first keyframe, timed on the meeting clock."""
    rows = [row for _, row in _rows(files, _reels(clips), clips[0].span.start_ms, clips[-1].span.end_ms)]
    stated = np.array([row.at_us for row in rows]) * 9 // 100
    order = np.argsort(stated, kind="stable")
    steps = np.arange(len(rows))
    # A muxer wants times that differ, and decoding times that rise and never pass the time of showing.
    shown = np.maximum.accumulate(stated[order] - steps) + steps
    places = np.argsort(order)
    depth = int((steps - places).max())
    step = int(shown[1] - shown[0]) if len(rows) > 1 else 1
    decoded = np.concatenate([shown[0] - step * np.arange(depth, 0, -1), shown])
    lengths = np.diff(shown, append=max(clips[-1].span.end_ms * 90, shown[-1] + 1))
    for number, packet in enumerate(packets_of(files, rows)):
        packet.time_base = _TIME_BASE
        packet.pts, packet.dts = int(shown[places[number]]), int(decoded[number])
        packet.duration = int(lengths[number])
        yield packet
