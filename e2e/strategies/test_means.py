"""A mean that is carried from bar to bar is, to the last bit, what a program just started has."""

import pickle
import random

import pytest
from rickbrain._bars import Bars, Chart

WALKS = {
    "gold": (2_000.0, 0.003, 2),
    # It crosses 1.0 again and again, where a mean gains a digit.
    "parity": (1.0, 0.0002, 5),
    "coin": (0.0005, 0.02, 8),
    "all but flat": (1.1, 0.000002, 5),
    "wild": (100.0, 1.5, 8),
}


def means(bars: Bars | Chart, period: int) -> list[float]:
    return [bars.sma(period), bars.ema(period), bars.atr(period), bars.rsi(period)]


@pytest.mark.parametrize("history, period", [(2, 1), (15, 14), (100, 14), (300, 200)])
@pytest.mark.parametrize("walk", WALKS)
def test_a_restart_changes_no_mean(walk: str, history: int, period: int) -> None:
    (level, step, digits), chance = WALKS[walk], random.Random(1)
    chart, close, away, kept = Chart(history), level, 0.0, []
    for index in range(1_500):
        away = 0.98 * away + chance.gauss(0, step)
        opened, close = close, max(round(level * 2**away, digits), 1e-8)
        chart._take([[index, opened, max(opened, close), min(opened, close), close, 1]], False)
        # A strategy may ask on some bars only.
        if index >= period and chance.random() < (0.95 if index % 500 < 400 else 0.1):
            kept.append((chart.bars, means(chart, period)))
    assert len(kept) > 900
    for bars, carried in kept:
        assert means(pickle.loads(pickle.dumps(bars)), period) == carried
    for bars, carried in chance.sample(kept, 50):
        assert means(bars, period) == carried


def test_the_mean_of_a_price_that_stands_is_that_price() -> None:
    chart = Chart(100)
    for index in range(300):
        chart._take([[index, *4 * [1.08123], 0]], False)
        assert index < 30 or means(chart, 30) == [1.08123, 1.08123, 0, 50]


def test_a_window_that_is_too_short_is_refused_after_a_longer_one_too() -> None:
    chart = Chart(20)
    chart._take(5 * [6 * [1.0]], False)
    early = chart.bars
    chart._take(15 * [6 * [1.0]], False)
    for name in ("sma", "ema", "atr", "rsi"):
        getattr(chart, name)(10)
        with pytest.raises(ValueError, match="there are 5"):
            getattr(early, name)(10)
