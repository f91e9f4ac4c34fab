"""The usual indicators, each as its value at the last closed bar.

They read only the bars at hand, so a restart changes none. One that is smoothed starts from the
mean of its first `period` values, as TA-Lib's does, and so depends a little on `history`.

The host sends `sma`, `ema`, `atr` and `rsi` with nearly every bar, as they are defined here.
"""

from __future__ import annotations

import math

import numpy as np

from ._smoothing import Values, last_smoothed, rounded_mean, smoothed
from ._table import CLOSE, HIGH, LOW, Table


def _share(part: Values, whole: Values) -> Values:
    return np.asarray(np.divide(part, whole, out=np.zeros_like(part), where=whole > 0))


class Indicators:
    """Of the window that ends before row `_end`."""

    __slots__ = ("_end", "_table")
    _table: Table
    _end: int

    def _require(self, name: str, period: int, needed: int) -> None:
        if not isinstance(period, (int, np.integer)) or period < 1:
            raise ValueError(f"{name} needs a whole number of bars from 1 up, not {period!r}")
        if self._end < needed or self._table.history < needed:
            count = min(self._end, self._table.history)
            raise ValueError(
                f"{name}({period}) needs {needed} bars, and there are {count}; raise `history`"
            )

    def _column(self, column: int) -> Values:
        table, end = self._table, self._end
        return table.columns[column][end - table.history if end > table.history else 0 : end]

    def _last(self, name: str, period: int, column: int) -> Values:
        self._require(name, period, period)
        return self._table.columns[column][self._end - period : self._end]

    def sma(self, period: int) -> float:
        """The mean close."""
        return self._table.smas[period][self._end] or self._sma(period)

    def _sma(self, period: int) -> float:
        value = rounded_mean(self._last("sma", period, CLOSE), period, 0.0)
        return self._table.keep("sma", period, self._end, value)

    def ema(self, period: int) -> float:
        return self._table.emas[period][self._end] or self._ema(period)

    def _ema(self, period: int) -> float:
        self._require("ema", period, period)
        value = rounded_mean(self._column(CLOSE), period, 2 / (period + 1))
        return self._table.keep("ema", period, self._end, value)

    def std(self, period: int) -> float:
        """The standard deviation of the close, over the population."""
        close = self._last("std", period, CLOSE)
        apart = close - np.add.reduce(close) / period
        return math.sqrt(np.add.reduce(apart * apart) / period)

    def bollinger(self, period: int = 20, width: float = 2.0) -> tuple[float, float, float]:
        """The lower band, the mean and the upper band."""
        mean, reach = self.sma(period), width * self.std(period)
        return mean - reach, mean, mean + reach

    def highest(self, period: int) -> float:
        """The highest high, the last bar included."""
        return float(self._last("highest", period, HIGH).max())

    def lowest(self, period: int) -> float:
        """The lowest low, the last bar included."""
        return float(self._last("lowest", period, LOW).min())

    def roc(self, period: int) -> float:
        """The change of the close, as a fraction."""
        self._require("roc", period, period + 1)
        close = self._table.columns[CLOSE]
        return float(close[self._end - 1] / close[self._end - 1 - period] - 1)

    def atr(self, period: int = 14) -> float:
        """Wilder's average true range."""
        return self._table.atrs[period][self._end] or self._atr(period)

    def _atr(self, period: int) -> float:
        self._require("atr", period, period + 1)
        high, low, before = self._column(HIGH)[1:], self._column(LOW)[1:], self._column(CLOSE)[:-1]
        value = rounded_mean(np.maximum(high, before) - np.minimum(low, before), period, 1 / period)
        return self._table.keep("atr", period, self._end, value)

    def rsi(self, period: int = 14) -> float:
        """Wilder's, from 0 to 100. It is 50 where price has not moved."""
        return self._table.rsis[period][self._end] or self._rsi(period)

    def _rsi(self, period: int) -> float:
        self._require("rsi", period, period + 1)
        close = self._column(CLOSE)
        change = close[1:] - close[:-1]
        gain = rounded_mean(np.maximum(change, 0.0), period, 1 / period)
        motion = rounded_mean(np.abs(change), period, 1 / period)
        value = 100 * (gain / motion) if motion > 0 else 50.0
        return self._table.keep("rsi", period, self._end, value)

    def adx(self, period: int = 14) -> float:
        """Wilder's strength of trend, from 0 to 100."""
        self._require("adx", period, 2 * period)
        up, down = np.diff(self._column(HIGH)), -np.diff(self._column(LOW))
        plus = smoothed(np.where((up > down) & (up > 0), up, 0.0), period, 1 / period)
        minus = smoothed(np.where((down > up) & (down > 0), down, 0.0), period, 1 / period)
        return 100 * last_smoothed(_share(np.abs(plus - minus), plus + minus), period, 1 / period)

    def macd(self, fast: int = 12, slow: int = 26, signal: int = 9) -> tuple[float, float, float]:
        """The line, its signal, and the first less the second."""
        if not 0 < fast < slow or signal < 1:
            raise ValueError("macd needs 0 < fast < slow, and a signal from 1 up")
        self._require("macd", slow, slow + signal - 1)
        close = self._column(CLOSE)
        line = smoothed(close[slow - fast :], fast, 2 / (fast + 1))
        line -= smoothed(close, slow, 2 / (slow + 1))
        level = last_smoothed(line, signal, 2 / (signal + 1))
        return float(line[-1]), level, float(line[-1]) - level
