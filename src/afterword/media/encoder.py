"""H.264 for one segment, made so that all segments of a recording join by stream copy."""

from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.video.frame import PictureType
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc

from afterword.domain.clock import Span
from afterword.media.canvas import Canvas

TIME_BASE = Fraction(1, 90_000)
TICKS_PER_MS = 90
KEYFRAME_MS = 6000
# No B-frames (`ultrafast` has none): with them, segments of variable rate do not join. `stitchable` keeps the
# headers the same whatever the quantiser.
_X264 = "cabac=1:deblock=0,0:subme=1:keyint=infinite:stitchable=1:force-cfr=1"
_KEEP_DETAIL = "dct-decimate=0:deadzone-inter=16"  # 0.8 dB, for a sixth more bits
_METER_MS = 2000
_COARSEST_QP = 45


class Encoder:
    """Writes the canvas as it is at each call of `add`. Times in the file count from the span's start.

    Rate control would cost half as much again, so the quantiser is constant. The ceiling is kept by starting
    afresh with a coarser one whenever two seconds have gone over it.
    """

    def __init__(
        self, path: Path, canvas: Canvas, span: Span, ceiling_kbps: int, *, fine: bool = False
    ) -> None:
        self._settings = f"{_X264}:{_KEEP_DETAIL}" if fine else _X264
        self._canvas, self._span, self._ceiling_kbps = canvas, span, ceiling_kbps
        self._container = av.open(path, "w", "mp4", options={"fflags": "+bitexact"})
        self._stream = self._container.add_stream("libx264", 30, time_base=TIME_BASE)
        self._codec: av.VideoCodecContext | None = None
        self._held: av.Packet[av.VideoStream] | None = None
        self._qp = self._coarser = 0
        self._keyframe_ms = self._metered_from_ms = span.start_ms
        self._metered_bytes = 0

    def add(self, ms: int, qp: int) -> None:
        self._meter(ms)
        qp = min(qp + self._coarser, _COARSEST_QP)
        frame = self._canvas.frame()
        frame.pts, frame.time_base = (ms - self._span.start_ms) * TICKS_PER_MS, TIME_BASE
        if self._codec is None or qp != self._qp:
            self._codec, self._qp, self._keyframe_ms = self._open(qp), qp, ms
        elif ms - self._keyframe_ms >= KEYFRAME_MS and self._span.end_ms - ms >= KEYFRAME_MS // 2:
            frame.pict_type, self._keyframe_ms = PictureType.I, ms
        for packet in self._codec.encode(frame):
            self._metered_bytes += packet.size
            self._write_held(frame.pts)
            self._held = packet

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._container:
            if failure is None:  # muxing again after a failed write, as on a full disk, crashes FFmpeg
                self._write_held(self._span.length_ms * TICKS_PER_MS)

    def _meter(self, ms: int) -> None:
        if (length_ms := ms - self._metered_from_ms) >= _METER_MS:
            load = self._metered_bytes * 8 / length_ms / self._ceiling_kbps
            if load > 1:
                self._coarser += 6 if load > 2 else 3
            elif load < 0.4:
                self._coarser = max(0, self._coarser - 3)
            self._metered_from_ms, self._metered_bytes = ms, 0

    def _open(self, qp: int) -> av.VideoCodecContext:
        codec = av.CodecContext.create("libx264", "w") if self._codec else self._stream.codec_context
        assert isinstance(codec, av.VideoCodecContext)
        codec.width, codec.height, codec.pix_fmt = (
            self._canvas.rect.width,
            self._canvas.rect.height,
            "yuv420p",
        )
        codec.time_base, codec.framerate, codec.thread_count = TIME_BASE, Fraction(30), 1
        codec.colorspace, codec.color_range = self._canvas.matrix.tag, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        codec.flags |= av.codec.context.Flags.global_header
        # With `zerolatency` each frame comes straight back, so an encoder can be dropped at any time.
        codec.options = {
            "preset": "ultrafast",
            "tune": "zerolatency",
            "x264-params": f"{self._settings}:qp={qp}",
        }
        return codec

    def _write_held(self, until: int) -> None:
        """A frame's length is known only when the next one comes."""
        if self._held is not None and self._held.pts is not None:
            self._held.stream, self._held.duration = self._stream, until - self._held.pts
            self._container.mux(self._held)
