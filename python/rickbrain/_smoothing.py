"""Means of a moving window, at a cost that does not grow with the window.

A mean that is carried from bar to bar gathers rounding errors, which depend on when the carrying
began. A restart must change no value. So a mean is defined as the window's weighted sum, rounded to
ten digits, and the carried one stands in only while its error is too small to change those.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
#: Gives the mean of the window that ends before a row.
Follower = Callable[[int], float]

# Scaled by a power of ten, a mean lies between these, and is rounded to a whole number.
_LEAST, _MOST = 1e9, 1e10
_SCALES = [float(10**power) for power in range(23)]
# A sum with this has no bits left for a fraction.
_ROUNDER = 1.5 * 2**52
# No value is negative, so no term exceeds its sum, and each operation errs by a rounding at most.
_ROUNDING = _MOST * 2**-53
_STEP_ERROR = 16 * _ROUNDING
# Of two sums by NumPy: the one from which the carrying began, and the one that it stands in for.
_START_ERROR = 128 * _ROUNDING
# The square of how far from a whole number a mean may lie, after each step.
_LEEWAYS = [(0.5 - _START_ERROR - steps * _STEP_ERROR) ** 2 for steps in range(1, 1_024)]
# Carrying over more bars costs more than a new sum.
_STEPS_MAX = 12


@lru_cache(maxsize=256)
def _weights(length: int, period: int, alpha: float) -> Values:
    decay = np.cumprod(np.concatenate(([1.0], np.full(length - period, 1 - alpha))))[::-1]
    return np.concatenate((np.full(period, decay[0] / period), alpha * decay[1:]))


def last_smoothed(values: Values, period: int, alpha: float) -> float:
    """From the mean of the first `period` values, each later one pulls it `alpha` of the way."""
    return float((values * _weights(len(values), period, alpha)).sum())


def smoothed(values: Values, period: int, alpha: float) -> Values:
    level = float(values[:period].mean())
    levels = [level]
    for value in values[period:].tolist():
        level += alpha * (value - level)
        levels.append(level)
    return np.array(levels)


def follower(column: Values, first: int, length: int, period: int, alpha: float) -> Follower:
    """Of `last_smoothed` over up to `length` rows, none before `first` and none negative.

    Every window that it is asked for must have `period` rows.
    """
    following = _follow(column, first, length, period, alpha)
    next(following)
    return following.send


def _follow(
    column: Values, first: int, length: int, period: int, alpha: float
) -> Generator[float, int, None]:
    """A generator, since Python reads nothing faster than a local."""
    values: memoryview[float] = column.data  # type: ignore[assignment]
    kept, smoothed_count = 1 - alpha, length - period
    seed_weight = float(_weights(length, period, alpha)[0])
    least, most, rounder, steps_max = _LEAST, _MOST, _ROUNDER, _STEPS_MAX
    mean = 0.0
    wanted = yield mean
    while True:
        end, start = wanted, max(first, wanted - length)
        terms = column[start:end] * _weights(end - start, period, alpha)
        mean = float(np.add.reduce(terms))
        scale = next((scale for scale in _SCALES if mean * scale >= least), _SCALES[-1])
        # The window's first `period` values make the seed, and the others the tail.
        seed = float(np.add.reduce(terms[:period])) * scale
        tail = mean * scale - seed
        is_carried = end - start == length and least < mean * scale < most
        mean = (mean * scale + rounder - rounder) / scale
        entering, seeding = alpha * scale, seed_weight * scale
        leaving = entering * (seed_weight * period)

        while wanted == end:
            wanted = yield mean
        if not is_carried or not 0 < wanted - end <= steps_max:
            continue
        # A row is read only once it is wanted, and so has been written.
        rows = values[end:], values[end - smoothed_count :], values[start:]
        for new, passed, dropped, leeway in zip(*rows, _LEEWAYS, strict=False):
            tail = kept * tail + (entering * new - leaving * passed)
            seed += seeding * (passed - dropped)
            end += 1
            scaled = seed + tail
            whole = scaled + rounder - rounder
            off = scaled - whole
            if not (off * off < leeway and least < whole and whole < most):
                break
            while wanted == end:
                wanted = yield whole / scale
            if wanted < end or wanted - end > steps_max:
                break
