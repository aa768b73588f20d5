"""Decodes a minute of sound and puts each packet where its timestamp says.

Packets follow on sample by sample for as long as their timestamps roughly agree, so jitter makes no
clicks. Shortly before each whole minute they are put exactly right. The tasks on both sides of that minute
see the same packets there, so their pieces join.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import cast

import av
import numpy as np
from av.audio.codeccontext import AudioCodecContext
from numpy.typing import NDArray

from afterword.domain.clock import PIECE_MS
from afterword.domain.files import Files
from afterword.domain.prepared import LEVEL_STEP_MS
from afterword.domain.scanned import SOUND_OVERHANG_MS, Take
from afterword.media.reels import Coding, Row, packets_of, read_table
from afterword.media.samples import RATE, Samples, add_at, fold, resample

_WARM_UP_US = 700_000
_PIN_BEFORE_US = 50_000
_LOOK_AHEAD_US = (SOUND_OVERHANG_MS - 200) * 1000
_TOLERANCE_MS = 15
_FADE_MS = 6
_RUN_ON_MS = 18
# Wilder samples are not sound, and would overflow the arithmetic.
_LOUDEST = 2.0**16
_RATES = range(4_000, 384_001)


@dataclass(frozen=True, slots=True)
class Placed:
    samples: Samples
    """From the minute's start to the block in which its last take ends."""
    damaged: tuple[str, ...]
    usable: bool


def place_takes(files: Files, takes: Sequence[Take], start_ms: int, *, stereo: bool) -> Placed:
    length_ms = max(take.spans[-1].end_ms for take in takes) - start_ms
    per_ms = RATE // 1000
    total = np.zeros((1, -(-length_ms // LEVEL_STEP_MS) * LEVEL_STEP_MS * per_ms), np.float32)
    damaged, usable = [], False
    for take in takes:
        for coding, rows in _rows_of(files, take, start_ms):
            decoded = _decode(files, coding, rows)
            usable |= bool(decoded)
            # A codec may need a packet or two before its first sound.
            if len(rows) - len({id(row) for row, _ in decoded}) > min(2, len(rows) - 1):
                damaged.append(take.name)
            for _, alike in groupby(decoded, lambda pair: _shape(pair[1])):
                from_ms, samples = _lay_out(list(alike), start_ms, stereo)
                if len(samples) > len(total):
                    total = np.vstack([total, total])
                for span in take.spans:
                    first, end = (max(0, ms - from_ms) * per_ms for ms in (span.start_ms, span.end_ms))
                    add_at(total, samples[:, first:end], (from_ms - start_ms) * per_ms + first)
    return Placed(total, tuple(dict.fromkeys(damaged)), usable)


def _rows_of(files: Files, take: Take, start_ms: int) -> Iterator[tuple[Coding, list[Row]]]:
    since_us = take.spans[0].start_ms * 1000 - _WARM_UP_US
    until_us = (start_ms + PIECE_MS + SOUND_OVERHANG_MS) * 1000
    for coding, tables in groupby((read_table(files, table) for table in take.tables), lambda pair: pair[0]):
        rows = [row for _, table_rows in tables for row in table_rows if row.at_us < until_us]
        first = next(
            (number for number, row in enumerate(rows) if row.at_us + row.length_us > since_us), None
        )
        if first is not None:
            yield coding, rows[max(0, first - 2) :]


def _shape(frame: av.AudioFrame) -> tuple[int, int, str]:
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name


def _decode(files: Files, coding: Coding, rows: Sequence[Row]) -> list[tuple[Row, av.AudioFrame]]:
    decoder = cast(AudioCodecContext, coding.new_decoder())
    decoded = []
    for row, packet in zip(rows, packets_of(files, rows), strict=True):
        try:
            decoded += [(row, frame) for frame in decoder.decode(packet) if frame.sample_rate in _RATES]
        except av.FFmpegError:
            continue
    return decoded


def _join(frames: Sequence[av.AudioFrame]) -> Samples:
    fifo, converter, blocks = av.AudioFifo(), av.AudioResampler("flt", threads=1), []
    for frame in frames:
        frame.pts = None
        fifo.write(frame)
        if fifo.samples >= RATE or frame is frames[-1]:
            blocks += [block.to_ndarray() for block in converter.resample(fifo.read())]
    samples = cast(Samples, np.concatenate(blocks, axis=1).reshape(-1, frames[0].layout.nb_channels).T)
    if not -_LOUDEST < samples.min() <= samples.max() < _LOUDEST:
        return np.where(np.abs(samples) < _LOUDEST, samples, np.float32(0))
    return samples


def _lay_out(decoded: list[tuple[Row, av.AudioFrame]], start_ms: int, stereo: bool) -> tuple[int, Samples]:
    """The frames at `RATE`, and the meeting time of the first sample."""
    rate = decoded[0][1].sample_rate
    samples = _join([frame for _, frame in decoded])
    offsets = np.cumsum([0, *(frame.samples for _, frame in decoded)])
    # Only a packet's first frame has a time of its own.
    heads = [n for n, (row, _) in enumerate(decoded) if n == 0 or row is not decoded[n - 1][0]]
    times_us = np.array([decoded[number][0].at_us for number in heads])
    stretches = _stretches(times_us, offsets[heads], rate, start_ms)
    bounds = [*(offset for offset, _ in stretches), samples.shape[1]]
    # Whole seconds are whole samples at any rate, so every minute's task resamples in the same phase.
    from_s = max(start_ms // 1000 - 1, (int(times_us.min()) - _PIN_BEFORE_US) // 1_000_000)
    end = max(until + shift for (_, shift), until in zip(stretches, bounds[1:], strict=True))
    to_s = min((start_ms + PIECE_MS) // 1000 + 1, end // rate + 1)
    block = rate // 10
    length = -(-max(1, to_s - from_s) * rate // block) * block
    line = np.zeros((len(samples), length), np.float32)
    fade = rate * _FADE_MS // 1000
    rise = np.linspace(0, 1, fade + 2, dtype=np.float32)[1:-1]
    for number, (first, until) in enumerate(pairwise(bounds)):
        shift = stretches[number][1]
        following = number + 1 < len(stretches)
        if following:
            # Yield to the next stretch. Across a small slip, run on into it, so that the fades overlap.
            slip = stretches[number + 1][1] - shift
            until += slip + fade if slip < rate * _RUN_ON_MS // 1000 else 0
        part = samples[:, first : max(first, until)].copy()
        if number:
            part[:, :fade] *= rise[: part.shape[1]]
        if following:
            part[:, ::-1][:, :fade] *= rise[: part.shape[1]]
        add_at(line, part, first + shift - from_s * rate)
    if not (stereo and len(line) == 2):
        line = fold(line, block)
    return from_s * 1000, resample(line, rate, RATE)


def _stretches(
    times_us: NDArray[np.int64], offsets: NDArray[np.int64], rate: int, start_ms: int
) -> list[tuple[int, int]]:
    """Where each unbroken stretch begins among the decoded samples, and the shift to its true place."""
    stated = (times_us * rate + 500_000) // 1_000_000 - offsets
    # Browsers stamp packets as they come, so a stamp may be late but never early: trust the earliest.
    horizon = np.searchsorted(np.maximum.accumulate(times_us), times_us + _LOOK_AHEAD_US)
    horizon = np.maximum(horizon, np.arange(len(times_us)) + 1)
    windows = np.column_stack([np.arange(len(times_us)), horizon]).ravel()
    shifts = np.minimum.reduceat(np.append(stated, 0), windows)[::2].tolist()
    pins = {
        int(np.count_nonzero(times_us <= minute_ms * 1000 - _PIN_BEFORE_US)) - 1
        for minute_ms in (start_ms, start_ms + PIECE_MS)
        if times_us[-1] >= minute_ms * 1000 - _PIN_BEFORE_US
    }
    tolerance = rate * _TOLERANCE_MS // 1000
    stretches = [(0, shifts[0])]
    for number, shift in enumerate(shifts):
        if abs(shift - stretches[-1][1]) > (0 if number in pins else tolerance):
            stretches.append((int(offsets[number]), shift))
    return stretches
