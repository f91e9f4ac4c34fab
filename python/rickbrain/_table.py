"""One chart's bars in memory, and the indicators that are known of them."""

from __future__ import annotations

from collections import defaultdict
from functools import partial

import numpy as np

from ._smoothing import Values

TIME, OPEN, HIGH, LOW, CLOSE, VOLUME = range(6)
BAR_COLUMNS = 6
# Moving to a new table costs as much as some hundred bars do.
_SPARE_ROWS_MIN = 1_024

#: A name and a period.
Indicator = tuple[str, int]
#: In the order in which they were first asked for.
Wanted = dict[Indicator, None]


def _unknown(count: int) -> memoryview[float]:
    return np.zeros(count).data  # type: ignore[return-value]


class Table:
    """Rows are only ever added, so a window that a strategy keeps stays true.

    After its bar, a row has the indicators that the host has `carried`. `emas[period][end]` is
    that of the window which ends before row `end`, or 0 if it is not known; so with the others.
    """

    def __init__(
        self, history: int, bars: Values, carried: tuple[Indicator, ...], wanted: Wanted
    ) -> None:
        self.history, self.carried, self.wanted = history, carried, wanted
        self.capacity = len(bars) + max(3 * history, _SPARE_ROWS_MIN)
        by_end = np.zeros((self.capacity + 1, BAR_COLUMNS + len(carried)))
        self.bytes = by_end[1:].data.cast("B")
        self.bars: Values = by_end[1:, :BAR_COLUMNS]
        self.bars[: len(bars)] = bars
        frozen = self.bars.view()
        frozen.flags.writeable = False
        self.columns: list[Values] = list(frozen.T)
        self._known: dict[str, dict[int, memoryview[float]]] = {
            name: defaultdict(partial(_unknown, len(by_end)))
            for name in ("sma", "ema", "atr", "rsi")
        }
        self.smas, self.emas, self.atrs, self.rsis = self._known.values()
        for column, (name, period) in enumerate(carried, BAR_COLUMNS):
            self._known[name][period] = by_end[:, column].data  # type: ignore[assignment]

    def window(self, end: int) -> Values:
        return self.bars[max(0, end - self.history) : end]

    def keep(self, name: str, period: int, end: int, value: float) -> float:
        self._known[name][period][end] = value
        self.wanted[name, int(period)] = None
        return value
