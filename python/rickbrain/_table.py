"""One chart's bars in memory, and the indicators that are known of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ._smoothing import Values

TIME, OPEN, HIGH, LOW, CLOSE, VOLUME = range(6)
BAR_COLUMNS = 6
# Moving to a new table costs as much as some hundred bars do.
_SPARE_ROWS_MIN = 1_024

#: A name and a period.
Indicator = tuple[str, int]
if TYPE_CHECKING:
    #: For each period, its value by the row before which the window ends. 0 is not known.
    ByPeriod = dict[int, memoryview[float]]


class Table:
    """Rows are only ever added, so a window that a strategy keeps stays true.

    After its bar, a row has the indicators that the host has `carried`. Others are added to
    `wanted` as they are asked for.
    """

    def __init__(
        self, history: int, bars: Values, carried: tuple[Indicator, ...], wanted: list[Indicator]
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
        self.smas: ByPeriod = {}
        self.emas: ByPeriod = {}
        self.atrs: ByPeriod = {}
        self.rsis: ByPeriod = {}
        self._known = {"sma": self.smas, "ema": self.emas, "atr": self.atrs, "rsi": self.rsis}
        for column, (name, period) in enumerate(carried, BAR_COLUMNS):
            self._known[name][period] = by_end[:, column].data  # type: ignore[assignment]

    def window(self, end: int) -> Values:
        return self.bars[max(0, end - self.history) : end]

    def keep(self, name: str, period: int, end: int, value: float) -> float:
        known = self._known[name]
        if period not in known:
            known[period] = np.zeros(self.capacity + 1).data  # type: ignore[assignment]
            self.wanted.append((name, int(period)))
        known[period][end] = value
        return value
