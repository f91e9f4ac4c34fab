"""NautilusTrader with an EMA cross on each symbol of a folder:  bars|ticks FOLDER

Ticks go to its built-in Rust strategy. That takes no bars, so those go to one in Python. Each
symbol is a dollar CFD, which spares it exchange rates. Only the run is timed, on data in memory.
"""

import csv
import json
import sys
import time
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from _universe import BAR_SECONDS, TICKS_PER_BAR
from nautilus_trader import (  # type: ignore[import-not-found]
    backtest,
    common,
    execution,
    indicators,
    model,
    trading,
)

FAST_BARS, SLOW_BARS = 48, 240
REPEATS = 2
VENUE = model.Venue("SIM")
LOT, DEPTH = model.Quantity.from_int(1), model.Quantity.from_int(1_000)


def rows_of(file: Path) -> Iterator[list[str]]:
    with file.open() as text:
        next(text)
        yield from csv.reader(text)


def instrument_of(file: Path) -> Any:
    symbol = model.Symbol(file.stem.replace(".", "_"))
    digits = len(next(rows_of(file))[1].partition(".")[2])
    terms = (digits, 0, model.Price(10**-digits, digits), LOT, 0, 0)
    dollar = model.Currency.from_str("USD")
    name = model.InstrumentId(symbol, VENUE)
    return model.Cfd(name, symbol, model.AssetClass.EQUITY, dollar, *terms)


def bar_type(instrument: Any) -> Any:
    return model.BarType.from_str(f"{instrument.id}-5-MINUTE-LAST-EXTERNAL")


def bars_of(file: Path, instrument: Any) -> Iterator[Any]:
    kind = bar_type(instrument)
    for start, *prices, volume in rows_of(file):
        closed = (int(start) + BAR_SECONDS) * 10**9
        size = model.Quantity.from_str(volume)
        yield model.Bar(kind, *map(model.Price.from_str, prices), size, closed, closed)


def ticks_of(file: Path, instrument: Any) -> Iterator[Any]:
    name, price = instrument.id, model.Price.from_str
    for milliseconds, bid, ask in rows_of(file):
        at = int(milliseconds) * 10**6
        yield model.QuoteTick(name, price(bid), price(ask), DEPTH, DEPTH, at, at)


class BarCross(trading.Strategy):  # type: ignore[misc]
    instruments: list[Any]

    def on_start(self) -> None:
        self.averages = {}
        self.longs: set[Any] = set()
        for instrument in self.instruments:
            kind = bar_type(instrument)
            pair = [indicators.ExponentialMovingAverage(bars) for bars in (FAST_BARS, SLOW_BARS)]
            self.averages[instrument.id] = pair
            for average in pair:
                self.register_indicator_for_bars(kind, average)
            self.subscribe_bars(kind)

    def on_bar(self, bar: Any) -> None:
        name = bar.bar_type.instrument_id
        fast, slow = self.averages[name]
        if (fast.value > slow.value) != (name in self.longs):
            self.longs ^= {name}
            side = model.OrderSide.BUY if name in self.longs else model.OrderSide.SELL
            self.submit_order(self.order_factory.market(name, side, LOT))


def engine_for(rows: str, instruments: list[Any], data: list[Any]) -> Any:
    quiet = common.LoggerConfig(bypass_logging=True)
    engine = backtest.BacktestEngine(
        backtest.BacktestEngineConfig(logging=quiet, run_analysis=False)
    )
    engine.add_venue(
        VENUE,
        model.OmsType.NETTING,
        model.AccountType.MARGIN,
        [model.Money.from_str("10000000 USD")],
        fee_model=execution.MakerTakerFeeModel(Decimal("0.0002"), Decimal("0.0004")),
    )
    for instrument in instruments:
        engine.add_instrument(instrument)
    engine.add_data(data)
    if rows == "bars":
        strategy = BarCross()
        strategy.instruments = instruments
        engine.add_strategy(strategy)
        return engine
    periods = (TICKS_PER_BAR * FAST_BARS, TICKS_PER_BAR * SLOW_BARS)
    for place, instrument in enumerate(instruments):
        name = model.StrategyId(f"Cross-{place:03}")
        config = trading.EmaCrossConfig(instrument.id, LOT, *periods, name, f"{place:03}")
        engine.add_builtin_strategy("EmaCross", config)
    return engine


def main() -> None:
    rows, files = sys.argv[1], sorted(Path(sys.argv[2]).iterdir())
    instruments = [instrument_of(file) for file in files]
    read = bars_of if rows == "bars" else ticks_of
    data = [row for pair in zip(files, instruments, strict=True) for row in read(*pair)]
    seconds = []
    for _ in range(REPEATS):
        engine = engine_for(rows, instruments, data)
        started = time.process_time()
        engine.run()
        seconds.append(time.process_time() - started)
        orders = engine.cache.orders()
        filled = {order.instrument_id for order in orders if order.filled_qty > 0}
        engine.dispose()
    counts = {"rows": len(data), "orders": len(orders), "symbols_traded": len(filled)}
    print(json.dumps(counts | {"cpu_seconds": min(seconds)}))


if __name__ == "__main__":
    main()
