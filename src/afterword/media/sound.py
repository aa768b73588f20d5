"""Stores and reads `SoundPiece`s.

A piece is a row of blocks, one for each `LEVEL_STEP_MS`. A block is a 16-bit FLAC frame at 48 kHz with a
scale of its own, so that very quiet sound keeps its detail and very loud sound is not clipped. Silence takes
no room.
"""

from collections.abc import Sequence

import av
import numpy as np

from afterword.domain.clock import Span
from afterword.domain.files import Files
from afterword.domain.prepared import LEVEL_STEP_MS, SILENCE_DB, SoundPiece
from afterword.media.samples import FOLD_MARGIN_MS, LAYOUTS, RATE, Samples, fold, resample

BLOCK = RATE * LEVEL_STEP_MS // 1000
_ENTRY = np.dtype([("size", "<u4"), ("exponent", "i1")])
# However quiet a block is, its peak gets this many bits.
_LEAST_BITS = 9
# With nothing left to search for, it is a quarter faster than level 2 and a twentieth larger.
_FLAC = {
    "frame_size": str(BLOCK),
    "compression_level": "0",
    **dict.fromkeys(("min_prediction_order", "max_prediction_order"), "1"),
    **dict.fromkeys(("min_partition_order", "max_partition_order"), "2"),
}


def write_piece(files: Files, start_ms: int, samples: Samples) -> SoundPiece | None:
    """`samples` is whole blocks. None if all are silent."""
    if len(samples) == 2 and np.array_equal(samples[0], samples[1]):
        samples = samples[:1]
    blocks = samples.reshape(len(samples), -1, BLOCK)
    power = np.einsum("cij,cij->ci", blocks, blocks).max(axis=0) / BLOCK
    levels_db = np.round(10 * np.log10(np.maximum(power, 10 ** (SILENCE_DB / 10)))).astype(int)
    audible = np.flatnonzero(levels_db > SILENCE_DB)
    if not len(audible):
        return None
    encoder = av.CodecContext.create("flac", "w")
    encoder.sample_rate, encoder.layout, encoder.format = RATE, LAYOUTS[len(samples)], "s16"
    encoder.options = _FLAC
    entries = np.zeros(len(levels_db), _ENTRY)
    packets = []
    for number in audible:
        block = blocks[:, number]
        peak_bits = int(np.frexp(np.abs(block).max() * 1.0001)[1])
        exponent = min(max(-15, peak_bits - 15), peak_bits - _LEAST_BITS)
        entries["exponent"][number] = exponent
        whole = np.rint(block.T * np.float32(2.0**-exponent)).astype(np.int16, order="C")
        frame = av.AudioFrame.from_ndarray(whole.reshape(1, -1), "s16", encoder.layout)
        frame.sample_rate = RATE
        packets += encoder.encode(frame)
    packets = [packet for packet in (*packets, *encoder.encode(None)) if packet.size]
    entries["size"][audible] = [packet.size for packet in packets]
    stored = files.write(b"".join([entries.tobytes(), *map(bytes, packets)]))
    span = Span(start_ms, start_ms + len(levels_db) * LEVEL_STEP_MS)
    return SoundPiece(span, stored, tuple(levels_db.tolist()), len(samples))


def read_blocks(files: Files, pieces: Sequence[SoundPiece], first: int, end: int) -> Samples:
    """Blocks `first` up to `end` of the meeting clock, at `RATE`, in as many channels as the pieces have."""
    span = Span(first * LEVEL_STEP_MS, end * LEVEL_STEP_MS)
    pieces = [piece for piece in pieces if piece.span.overlap_ms(span)]
    result = np.zeros((max((piece.channels for piece in pieces), default=1), end - first, BLOCK), np.float32)
    for piece in pieces:
        content = files.read(piece.samples)
        entries = np.frombuffer(content, _ENTRY, piece.span.length_ms // LEVEL_STEP_MS)
        decoder = av.CodecContext.create("flac", "r")
        decoder.thread_count = 1
        at = entries.nbytes
        for number, (size, exponent) in enumerate(entries.tolist(), piece.span.start_ms // LEVEL_STEP_MS):
            if size and first <= number < end:
                packet = av.Packet(size)
                packet.update(content[at : at + size])
                (frame,) = decoder.decode(packet)
                result[:, number - first] = frame.to_ndarray().reshape(BLOCK, -1).T * np.float32(
                    2.0**exponent
                )
            at += size
    return result.reshape(len(result), -1)


def read_samples(files: Files, pieces: Sequence[SoundPiece], span: Span, rate: int) -> Samples:
    """Mono sound of exactly the span's length, at the source's own level. `rate` is a multiple of 10.

    A sample is the same whichever span it is asked through.
    """
    first = (span.start_ms - FOLD_MARGIN_MS) // LEVEL_STEP_MS - 1
    end = (span.end_ms + FOLD_MARGIN_MS) // LEVEL_STEP_MS + 2
    mono = resample(fold(read_blocks(files, pieces, first, end), BLOCK), RATE, rate)
    start = (span.start_ms - first * LEVEL_STEP_MS) * rate // 1000
    return mono[0, start : start + span.length_ms * rate // 1000]
