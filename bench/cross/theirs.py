"""The rule of `ours.py` in backtesting.py, on each file that is named. Prints one JSON object."""

import json
import sys
import time
import warnings

import pandas as pd
from backtesting import Backtest, Strategy  # type: ignore


def ema(values: pd.Series, period: int) -> pd.Series:
    return values.ewm(span=period, adjust=False, min_periods=500).mean()


class Cross(Strategy):  # type: ignore[misc]
    def init(self) -> None:
        self.fast = self.I(ema, self.data.Close.s, 20)
        self.slow = self.I(ema, self.data.Close.s, 100)

    def next(self) -> None:
        is_rising = self.fast[-1] > self.slow[-1]
        if is_rising and not self.position:
            self.buy(size=1, sl=0.9 * self.data.Close[-1])
        elif not is_rising and self.position:
            self.position.close()


def main() -> None:
    warnings.simplefilter("ignore")
    bars, trades, cpu_seconds = 0, 0, 0.0
    for file in sys.argv[1:]:
        frame = pd.read_csv(file, index_col=0).rename(columns=str.title)
        frame.index = pd.to_datetime(frame.index, unit="s" if frame.index.dtype == int else None)
        test = Backtest(frame, Cross, cash=10**7, finalize_trades=True)
        started = time.process_time()
        result = test.run()
        cpu_seconds += time.process_time() - started
        bars, trades = bars + len(frame), trades + int(result["# Trades"])
    print(json.dumps({"bars": bars, "trades": trades, "cpu_seconds": cpu_seconds}))


if __name__ == "__main__":
    main()
