"""Two rules, which RickBrain and backtesting.py both trade. Each sees a window of closed bars."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

WINDOW = 50
Values = NDArray[np.float64]


class Entry(NamedTuple):
    is_long: bool
    limit: float | None
    stop: float
    target: float


def breakout(high: Values, low: Values, close: Values, digits: int) -> Entry | None:
    way = int(close[-1] > high[:-1].max()) - int(close[-1] < low[:-1].min())
    risk = way * 2 * (high - low).mean()
    stop, target = round(close[-1] - risk, digits), round(close[-1] + 2 * risk, digits)
    return Entry(way > 0, None, stop, target) if way else None


def pullback(high: Values, low: Values, close: Values, digits: int) -> Entry | None:
    way = 1 if close[-1] > close.mean() else -1
    unit = way * (high - low).mean()
    limit, stop, target = (round(close[-1] + steps * unit, digits) for steps in (-1, -3, 2))
    return Entry(way > 0, limit, stop, target)
