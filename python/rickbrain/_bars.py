"""A window of closed bars."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ._indicators import Indicators, Values


class Bars(Indicators):
    """Closed bars as read-only NumPy arrays, oldest first. Prices are bids."""

    __slots__ = ("_table", "close", "high", "low", "open", "volume")

    def __init__(self, table: Values) -> None:
        table.flags.writeable = False
        self._table = table
        self.open: Values = table[1]
        self.high: Values = table[2]
        self.low: Values = table[3]
        self.close: Values = table[4]
        self.volume: Values = table[5]

    @property
    def time(self) -> NDArray[np.datetime64]:
        """When each bar opened, in UTC."""
        return np.asarray(self._table[0].astype(np.int64), dtype="datetime64[ms]")

    def __len__(self) -> int:
        return len(self.close)

    def _source(self) -> Bars:
        return self


class Chart:
    """Each window is a view of rows that are never written again, so a kept one stays true."""

    def __init__(self, history: int) -> None:
        self._history, self._table, self._end = history, np.empty((6, 0)), 0
        self.bars = Bars(self._table[:, :0])

    @property
    def is_full(self) -> bool:
        return self._end >= self._history

    def take(self, rows: Sequence[Sequence[float]], replace: bool) -> None:
        if replace or self._end + len(rows) > self._table.shape[1]:
            kept = self.bars._table[:, : 0 if replace else None]
            self._table, self._end = np.empty((6, 4 * self._history + len(rows))), kept.shape[1]
            self._table[:, : self._end] = kept
        self._table[:, self._end : self._end + len(rows)].T[:] = rows
        self._end += len(rows)
        self.bars = Bars(self._table[:, max(0, self._end - self._history) : self._end])
