"""Sound as arrays of shape (channels, samples), and the conversions between rates and channel counts."""

from itertools import chain
from typing import cast

import av
import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

RATE = 48_000
LAYOUTS = {1: "mono", 2: "stereo"}
FOLD_MARGIN_MS = 300
"""`fold` gives the same result for a sample whatever lies further from it than this."""


def frame_of(samples: Samples, rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", LAYOUTS[len(samples)])
    frame.sample_rate = rate
    return frame


def resample(samples: Samples, rate: int, new_rate: int) -> Samples:
    """Without delay: the first sample keeps its time."""
    if rate == new_rate:
        return samples
    resampler = av.AudioResampler("fltp", LAYOUTS[len(samples)], new_rate, threads=1)
    # A second at a time is five times as fast as a minute at once, which leaves the processor's cache.
    seconds = (frame_of(samples[:, first : first + rate], rate) for first in range(0, samples.shape[1], rate))
    frames = (frame for second in chain(seconds, [None]) for frame in resampler.resample(second))
    result = np.zeros((len(samples), samples.shape[1] * new_rate // rate), np.float32)
    at = 0
    for frame in frames:
        add_at(result, cast(Samples, frame.to_ndarray()), at)
        at += frame.samples
    return result


def add_at(target: Samples, samples: Samples, at: int) -> None:
    """Add what fits of `samples`, starting at an index that may lie outside `target`."""
    start, end = max(0, at), min(target.shape[1], at + samples.shape[1])
    if start < end:
        target[:, start:end] += samples[:, start - at : end - at]


def ramp(values: NDArray[np.floating], size: int) -> Samples:
    """A block of `size` samples for each value, which it reaches at its end."""
    before = np.concatenate([values[:1], values[:-1]]).astype(np.float32)
    rise = np.arange(1, size + 1, dtype=np.float32) / size
    return cast(Samples, (before[:, None] + (values.astype(np.float32) - before)[:, None] * rise).ravel())


def fold(samples: Samples, block: int) -> Samples:
    """One channel, as loud as the loudest. `samples` is whole blocks of a tenth of a second.

    A plain average would cancel a channel that is wired the wrong way round, and bury one voice among many
    empty channels.
    """
    if all(np.array_equal(samples[0], channel) for channel in samples[1:]):
        return samples[:1]

    def product(one: Samples, other: Samples) -> NDArray[np.float64]:
        sums = np.einsum("ij,ij->i", one.reshape(-1, block), other.reshape(-1, block)).astype(np.float64)
        return np.convolve(sums, np.ones(3))[1:-1]

    powers = [product(channel, channel) for channel in samples]
    total = samples[0].copy()
    for channel, power in zip(samples[1:], powers[1:], strict=True):
        opposed = product(total, channel) < -0.5 * np.sqrt(product(total, total) * power)
        total += channel * ramp(np.where(opposed, -1.0, 1.0), block) if opposed.any() else channel
    gain = np.sqrt((np.max(powers, axis=0) + 1e-12) / (product(total, total) + len(samples) ** 2 * 1e-12))
    return np.atleast_2d(total * ramp(np.minimum(gain, 1), block))
