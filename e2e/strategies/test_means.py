"""A mean that the host carries is, to the last bit, what a program just started works out."""

import pickle
import random

import pandas as pd
import pytest
import rickbrain as rb
from programs import START
from rickbrain._bars import Chart

# The level, a bar's move, and the digits.
WALKS = {
    "gold": (2_000.0, 0.003, 2),
    # It crosses 1.0 again and again, where a mean gains a digit.
    "parity": (1.0, 0.0002, 5),
    "coin": (0.0005, 0.02, 8),
    "all but flat": (1.1, 0.000002, 5),
}
NAMES = ("sma", "ema", "atr", "rsi")


def means(bars: rb.Bars | rb.Market, period: int) -> list[float]:
    return [getattr(bars, name)(period) for name in NAMES]


def frame_of(closes: list[float]) -> pd.DataFrame:
    times = pd.date_range(START, periods=len(closes), freq="5min", name="time")
    frame = pd.DataFrame({"open": closes[:1] + closes[:-1], "close": closes}, times)
    return frame.assign(high=frame.max(axis=1), low=frame.min(axis=1))


def walk_of(level: float, step: float, digits: int) -> pd.DataFrame:
    chance, away, closes = random.Random(1), 0.0, []
    for _ in range(2_000):
        away = 0.98 * away + chance.gauss(0, step)
        closes.append(round(level * 2**away, digits))
    return frame_of(closes)


@pytest.mark.parametrize("bars_kept, period", [(2, 1), (15, 14), (100, 14), (300, 200)])
@pytest.mark.parametrize("walk", WALKS)
def test_a_restart_changes_no_mean(walk: str, bars_kept: int, period: int) -> None:
    kept, carried = [], []

    class Watcher(rb.Strategy):
        timeframe, history = "M5", bars_kept

        def on_bar(self, market: rb.Market) -> None:
            carried.append(market._table.emas[period][market._end] > 0)
            kept.append((market.bars, means(market, period)))

    rb.backtest(Watcher, {"BTCUSD": walk_of(*WALKS[walk])})
    assert sum(carried) > 0.98 * len(kept) > 1_600
    for bars, seen in kept:
        assert means(pickle.loads(pickle.dumps(bars)), period) == seen == means(bars, period)


def test_each_symbol_has_its_own_means_however_many_are_asked_for_and_however_late() -> None:
    kept = []

    class Greedy(rb.Strategy):
        timeframe, history, second_timeframe, second_history = "M5", 40, "M15", 30

        def on_bar(self, market: rb.Market) -> None:
            for bars in (market.bars, market.second):
                periods = range(2, 3 + len(kept) // 500)
                kept.append((bars, {period: means(bars, period) for period in periods}))

    rb.backtest(Greedy, {"BTCUSD": walk_of(*WALKS["gold"]), "ETHUSD": walk_of(90, 0.01, 2)[:900]})
    assert len(kept[-1][1]) * len(NAMES) > 16
    for bars, seen in kept[::7]:
        fresh = pickle.loads(pickle.dumps(bars))
        assert {period: means(fresh, period) for period in seen} == seen


def test_the_mean_of_a_price_that_stands_is_that_price() -> None:
    seen = set()

    class Watcher(rb.Strategy):
        timeframe = "M5"

        def on_bar(self, market: rb.Market) -> None:
            seen.add(tuple(means(market, 30)))

    rb.backtest(Watcher, {"BTCUSD": frame_of(400 * [1_081.23])})
    assert seen == {(1_081.23, 1_081.23, 0, 50)}


def test_a_window_that_is_too_short_is_refused_after_a_longer_one_too() -> None:
    chart = Chart(20, {})
    chart._take(5 * [6 * [1.0]], False)
    early = chart.bars
    chart._take(15 * [6 * [1.0]], False)
    for name in NAMES:
        getattr(chart, name)(10)
        with pytest.raises(ValueError, match="there are 5"):
            getattr(early, name)(10)
