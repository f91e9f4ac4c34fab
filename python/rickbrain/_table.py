"""One chart's bars in memory, and the means that follow them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ._smoothing import Follower, Values, follower

TIME, OPEN, HIGH, LOW, CLOSE, VOLUME = range(6)
ROW_BYTES = 48
# Moving to a new table costs as much as some hundred bars do.
_SPARE_ROWS_MIN = 1_024

ByPeriod = dict[int, Follower]


class Table:
    """Rows are only ever added, so a window that a strategy keeps stays true."""

    __slots__ = ("atrs", "bytes", "capacity", "columns", "emas", "history", "rows", "rsis", "smas")

    def __init__(self, history: int, rows: Values) -> None:
        self.history = history
        self.capacity = len(rows) + max(3 * history, _SPARE_ROWS_MIN)
        self.rows: Values = np.zeros((self.capacity, 6))
        self.rows[: len(rows)] = rows
        self.bytes = self.rows.data.cast("B")
        frozen = self.rows.view()
        frozen.flags.writeable = False
        self.columns: list[Values] = list(frozen.T)
        self.smas: ByPeriod = {}
        self.emas: ByPeriod = {}
        self.atrs: ByPeriod = {}
        self.rsis: ByPeriod = {}

    def window(self, end: int) -> Values:
        return self.rows[max(0, end - self.history) : end]

    def sma(self, period: int) -> Follower:
        return follower(self.columns[CLOSE], 0, period, period, 0.0)

    def ema(self, period: int) -> Follower:
        return follower(self.columns[CLOSE], 0, self.history, period, 2 / (period + 1))

    def atr(self, period: int) -> Follower:
        high, low, close = (self.columns[column].data for column in (HIGH, LOW, CLOSE))

        def true_range(row: int) -> float:
            top, bottom, before = high[row], low[row], close[row - 1]
            return (top if top > before else before) - (bottom if bottom < before else before)

        return self._wilders(true_range, period)

    def rsi(self, period: int) -> Follower:
        close = self.columns[CLOSE].data
        gain = self._wilders(lambda row: max(close[row] - close[row - 1], 0.0), period)
        motion = self._wilders(lambda row: abs(close[row] - close[row - 1]), period)
        return lambda end: 100 * (gain(end) / moved) if (moved := motion(end)) > 0 else 50.0

    def _wilders(self, value_of: Callable[[int], float], period: int) -> Follower:
        """Of a value that needs the row before, and is worked out only once it is wanted."""
        column, length = np.zeros(self.capacity), self.history - 1
        values: memoryview[float] = column.data  # type: ignore[assignment]
        mean, known = follower(column, 1, length, period, 1 / period), 1

        def follow(end: int) -> float:
            nonlocal known
            while known < end:
                values[known] = value_of(known)
                known += 1
            return mean(end)

        return follow
