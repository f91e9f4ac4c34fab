"""Smoothed means of a window."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

_SCALES = [float(10**power) for power in range(23)]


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


def rounded_mean(values: Values, period: int, alpha: float) -> float:
    """`last_smoothed` to ten digits, so that the host's way of summing it gives the very same."""
    mean = last_smoothed(values, period, alpha)
    scale = next((scale for scale in _SCALES if mean * scale >= 1e9), _SCALES[-1])
    return round(mean * scale) / scale
