"""A window of closed bars."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._indicators import Indicators
from ._smoothing import Values
from ._table import BAR_COLUMNS, CLOSE, HIGH, LOW, OPEN, TIME, VOLUME, Indicator, Table, Wanted


class Bars(Indicators):
    """Closed bars as read-only NumPy arrays, oldest first. Prices are bids."""

    __slots__ = ()

    def __init__(self, table: Table, end: int) -> None:
        self._table, self._end = table, end

    @property
    def time(self) -> NDArray[np.datetime64]:
        """When each bar opened, in UTC."""
        return np.asarray(self._column(TIME).astype(np.int64), dtype="datetime64[ms]")

    @property
    def open(self) -> Values:
        return self._column(OPEN)

    @property
    def high(self) -> Values:
        return self._column(HIGH)

    @property
    def low(self) -> Values:
        return self._column(LOW)

    @property
    def close(self) -> Values:
        return self._column(CLOSE)

    @property
    def volume(self) -> Values:
        return self._column(VOLUME)

    def __len__(self) -> int:
        return min(self._end, self._table.history)

    def __reduce__(self) -> tuple[Any, ...]:
        return _bars_of, (self._table.history, self._table.window(self._end))


def _bars_of(history: int, rows: Values) -> Bars:
    return Bars(Table(history, rows, (), {}), len(rows))


class Chart(Indicators):
    """The latest window. The session writes a bar that has just closed into its table itself."""

    __slots__ = ()

    def __init__(self, history: int, wanted: Wanted) -> None:
        self._table, self._end = Table(history, np.empty((0, BAR_COLUMNS)), (), wanted), 0

    @property
    def bars(self) -> Bars:
        return Bars(self._table, self._end)

    def _is_full(self) -> bool:
        return self._end >= self._table.history

    def _take(self, rows: Sequence[Sequence[float]], replace: bool) -> None:
        """There are no more of them than its history."""
        if replace or self._end + len(rows) > self._table.capacity:
            self._move(0 if replace else self._end, self._table.carried)
        if rows:
            self._table.bars[self._end : self._end + len(rows)] = rows
            self._end += len(rows)

    def _move(self, end: int, carried: tuple[Indicator, ...]) -> None:
        """To a new table, with the window that ends there."""
        old, kept = self._table, self._table.window(end)
        self._table, self._end = Table(old.history, kept, carried, old.wanted), len(kept)
