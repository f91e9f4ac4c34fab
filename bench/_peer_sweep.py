"""vectorbt on a thousand pairs of EMA lengths, long with a trailing stop:  BARS.csv

The averages, the signals, the portfolios and their profits are timed. Reading the file and
compiling are not.
"""

import itertools
import json
import sys
import time
from typing import Any

import pandas as pd  # type: ignore[import-untyped, unused-ignore]
import vectorbt  # type: ignore[import-not-found]

PAIRS = list(itertools.product(range(48, 348, 12), range(400, 2_400, 50)))
# All at once would take gigabytes.
PAIRS_AT_ONCE = 20
STOP, FEE = 0.02, 0.000325


def sweep(bars: Any, pairs: list[tuple[int, int]]) -> tuple[int, float]:
    """The number of orders, and the best profit."""
    lengths = {length for pair in pairs for length in pair}
    average = {length: bars.close.ewm(span=length, adjust=False).mean() for length in lengths}
    orders, best = 0, float("-inf")
    for first in range(0, len(pairs), PAIRS_AT_ONCE):
        some = enumerate(pairs[first : first + PAIRS_AT_ONCE])
        is_above = pd.DataFrame({at: average[fast] > average[slow] for at, (fast, slow) in some})
        portfolios = vectorbt.Portfolio.from_signals(
            bars.close,
            entries=is_above & ~is_above.shift(fill_value=False),
            exits=~is_above,
            open=bars.open,
            high=bars.high,
            low=bars.low,
            sl_stop=STOP,
            sl_trail=True,
            fees=FEE,
            freq="5min",
        )
        orders += int(portfolios.orders.count().sum())
        best = max(best, portfolios.total_profit().max())
    return orders, best


def main() -> None:
    bars = pd.read_csv(sys.argv[1], index_col="timestamp", parse_dates=True)
    sweep(bars, PAIRS[:PAIRS_AT_ONCE])
    started = time.process_time()
    orders, best = sweep(bars, PAIRS)
    seconds = time.process_time() - started
    found = {"trials": len(PAIRS), "orders": orders, "best_profit": best, "cpu_seconds": seconds}
    print(json.dumps(found))


if __name__ == "__main__":
    main()
