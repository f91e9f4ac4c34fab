"""The usual indicators, each as its value at the last closed bar.

They read only the bars at hand, so a restart changes none. One that is smoothed starts from the
mean of its first `period` values, as TA-Lib's does, and so depends a little on `history`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._bars import Bars

Values = NDArray[np.float64]


@lru_cache(maxsize=256)
def _weights(length: int, period: int, alpha: float) -> Values:
    decay = np.cumprod(np.concatenate(([1.0], np.full(length - period, 1 - alpha))))[::-1]
    return np.concatenate((np.full(period, decay[0] / period), alpha * decay[1:]))


def _last_smoothed(values: Values, period: int, alpha: float) -> float:
    return float((values * _weights(len(values), period, alpha)).sum())


def _smoothed(values: Values, period: int, alpha: float) -> Values:
    level = float(values[:period].mean())
    levels = [level]
    for value in values[period:].tolist():
        level += alpha * (value - level)
        levels.append(level)
    return np.array(levels)


def _share(part: Values, whole: Values) -> Values:
    return np.asarray(np.divide(part, whole, out=np.zeros_like(part), where=whole > 0))


class Indicators(ABC):
    @abstractmethod
    def _source(self) -> Bars: ...

    def _bars(self, name: str, period: int, needed: int) -> Bars:
        bars = self._source()
        if not isinstance(period, (int, np.integer)) or period < 1:
            raise ValueError(f"{name} needs a whole number of bars from 1 up, not {period!r}")
        if len(bars) < needed:
            raise ValueError(
                f"{name}({period}) needs {needed} bars, and there are {len(bars)}; raise `history`"
            )
        return bars

    def sma(self, period: int) -> float:
        """The mean close."""
        return float(self._bars("sma", period, period).close[-period:].mean())

    def ema(self, period: int) -> float:
        return _last_smoothed(self._bars("ema", period, period).close, period, 2 / (period + 1))

    def std(self, period: int) -> float:
        """The standard deviation of the close, over the population."""
        return float(self._bars("std", period, period).close[-period:].std())

    def bollinger(self, period: int = 20, width: float = 2.0) -> tuple[float, float, float]:
        """The lower band, the mean and the upper band."""
        mean, reach = self.sma(period), width * self.std(period)
        return mean - reach, mean, mean + reach

    def highest(self, period: int) -> float:
        """The highest high, the last bar included."""
        return float(self._bars("highest", period, period).high[-period:].max())

    def lowest(self, period: int) -> float:
        """The lowest low, the last bar included."""
        return float(self._bars("lowest", period, period).low[-period:].min())

    def roc(self, period: int) -> float:
        """The change of the close, as a fraction."""
        close = self._bars("roc", period, period + 1).close
        return float(close[-1] / close[-1 - period] - 1)

    def atr(self, period: int = 14) -> float:
        """Wilder's average true range."""
        return _last_smoothed(
            _true_range(self._bars("atr", period, period + 1)), period, 1 / period
        )

    def rsi(self, period: int = 14) -> float:
        """Wilder's, from 0 to 100. It is 50 where price has not moved."""
        changes = np.diff(self._bars("rsi", period, period + 1).close)
        gain = _last_smoothed(np.maximum(changes, 0), period, 1 / period)
        motion = _last_smoothed(np.abs(changes), period, 1 / period)
        return 100 * gain / motion if motion > 0 else 50.0

    def adx(self, period: int = 14) -> float:
        """Wilder's strength of trend, from 0 to 100."""
        bars = self._bars("adx", period, 2 * period)
        up, down = np.diff(bars.high), -np.diff(bars.low)
        plus = _smoothed(np.where((up > down) & (up > 0), up, 0.0), period, 1 / period)
        minus = _smoothed(np.where((down > up) & (down > 0), down, 0.0), period, 1 / period)
        return 100 * _last_smoothed(_share(np.abs(plus - minus), plus + minus), period, 1 / period)

    def macd(self, fast: int = 12, slow: int = 26, signal: int = 9) -> tuple[float, float, float]:
        """The line, its signal, and the first less the second."""
        if not 0 < fast < slow or signal < 1:
            raise ValueError("macd needs 0 < fast < slow, and a signal from 1 up")
        close = self._bars("macd", slow, slow + signal - 1).close
        line = _smoothed(close[slow - fast :], fast, 2 / (fast + 1))
        line -= _smoothed(close, slow, 2 / (slow + 1))
        smoothed = _last_smoothed(line, signal, 2 / (signal + 1))
        return float(line[-1]), smoothed, float(line[-1]) - smoothed


def _true_range(bars: Bars) -> Values:
    before = bars.close[:-1]
    return np.asarray(np.maximum(bars.high[1:], before) - np.minimum(bars.low[1:], before))
