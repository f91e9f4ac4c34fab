"""The Python module as a notebook uses it: what a strategy sees, hears and gets back."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import rickbrain as rb
import talib
from programs import START, TRADER, write_bars, write_program


@pytest.fixture
def frame(tmp_path: Path) -> pd.DataFrame:
    assert os.environ["RICKBRAIN_BIN"]
    return pd.read_csv(write_bars(tmp_path / "btc.csv", days=12), index_col=0, parse_dates=True)


def test_it_sees_closed_bars_alone_cut_on_the_servers_clock(frame: pd.DataFrame) -> None:
    seen: list[tuple[Any, rb.Bars, rb.Bars]] = []

    class Watcher(rb.Strategy):
        timeframe, history, second_timeframe, second_history = "H4", 10, "D1", 2

        def on_bar(self, market: rb.Market) -> None:
            seen.append((market.time, market.bars, market.second))

    rb.backtest(Watcher, {"BTCUSD": frame})
    # The United States go on summer time on 9 March, and with them the server.
    server = frame.index.tz_convert("America/New_York").tz_localize(None) + timedelta(hours=7)
    assert len(seen) > 55 and {time.hour % 4 for time, _, _ in seen} == {1, 2}
    for time, *charts in seen:
        now = pd.Timestamp(time).tz_convert("America/New_York").tz_localize(None)
        for bars, span, count in zip(charts, ("4h", "1D"), (10, 2), strict=True):
            past = frame.assign(start=frame.index.tz_localize(None)).groupby(server.floor(span))
            wanted = past.agg({"open": "first", "high": "max", "low": "min", "close": "last"})
            wanted = wanted[wanted.index + pd.Timedelta(span) <= now + timedelta(hours=7)][-count:]
            got = np.stack([bars.open, bars.high, bars.low, bars.close], axis=1)
            assert got.tolist() == wanted.to_numpy().tolist(), (time, span)


@pytest.mark.parametrize("seconds", [10, 300, 3_600])
@pytest.mark.parametrize("limit, jump", [(None, 61_000), (59_500, 59_400), (59_500, 58_000)])
def test_what_the_next_price_does_is_not_known_as_the_bar_closes(
    tmp_path: Path, seconds: int, limit: int | None, jump: int
) -> None:
    """At 06:00 sharp, a price reaches the target, or the limit, or passes the limit's stop."""
    times = pd.date_range(START, periods=9 * 3_600 // seconds, freq=f"{seconds}s", name="time")
    price = np.where(times.hour < 6, 60_000, jump)
    columns = ("bid", "ask") if seconds == 10 else ("open", "high", "low", "close")
    pd.DataFrame(dict.fromkeys(columns, price), times).to_csv(tmp_path / "jump.csv")
    seen = {}

    class Watcher(rb.Strategy):
        timeframe, history = "H1", 2

        def on_bar(self, market: rb.Market) -> None:
            held = market.position and market.position.bars_held
            seen[market.time.hour] = (held, market.waiting is not None)
            if market.time.hour == 3:
                market.buy(stop=59_000, target=60_500, limit=limit, lots=0.1)

    rb.backtest(Watcher, {"BTCUSD": tmp_path / "jump.csv"})
    assert seen[6] == ((None, True) if limit else (3, False))
    assert seen[7] == (1 if jump == 59_400 else None, False)


def test_the_indicators_are_ta_libs(frame: pd.DataFrame) -> None:
    seen: list[rb.Bars] = []

    class Watcher(rb.Strategy):
        history = 250

        def on_bar(self, market: rb.Market) -> None:
            seen.append(market.bars)

    rb.backtest(Watcher, {"BTCUSD": frame})
    assert len(seen) == 12 * 24 - 249
    for bars in seen:
        high, low, close = (np.array(values) for values in (bars.high, bars.low, bars.close))
        pairs = [
            (bars.sma(30), talib.SMA(close, 30)),
            (bars.ema(30), talib.EMA(close, 30)),
            (bars.std(30), talib.STDDEV(close, 30)),
            (bars.highest(30), talib.MAX(high, 30)),
            (bars.lowest(30), talib.MIN(low, 30)),
            (bars.roc(30), talib.ROCP(close, 30)),
            (bars.rsi(), talib.RSI(close, 14)),
            (bars.atr(), talib.ATR(high, low, close, 14)),
            (bars.adx(), talib.ADX(high, low, close, 14)),
            *zip(bars.bollinger(), talib.BBANDS(close, 20)[::-1], strict=True),
            *zip(bars.macd(), talib.MACD(close), strict=True),
        ]
        assert [our for our, _ in pairs] == pytest.approx([their[-1] for _, their in pairs], 1e-6)


def test_refusals_fills_and_exits_come_back(frame: pd.DataFrame) -> None:
    heard: list[Any] = []

    class Once(rb.Strategy):
        history = 1

        def on_bar(self, market: rb.Market) -> None:
            close, hour = market.bars.close[-1], (market.time - START) // timedelta(hours=1)
            if hour == 1:
                market.sell(stop=close + 5_000)
            elif hour == 2:
                market.buy(limit=close - 9_000, stop=close - 10_000, expires=timedelta(hours=2))
            elif hour == 5:
                market.buy(stop=close - 5_000, lots=0.05, tag="=1+1")
            elif hour == 7:
                market.close()
            heard.extend(state for state in (market.waiting, market.position) if state)

        def on_refusal(self, market: rb.Market, refusal: rb.Refusal) -> None:
            heard.append(refusal)

        def on_fill(self, market: rb.Market, fill: rb.Fill) -> None:
            heard.append(fill)

        def on_exit(self, market: rb.Market, exit: rb.Exit) -> None:
            heard.append(exit)

    result = rb.backtest(Once, {"BTCUSD": frame})
    refused, *waiting, dropped, fill, first, second, left = heard
    assert (refused.action, refused.reason) == ("sell", "shorts_not_allowed")
    assert waiting[0].expires == START + timedelta(hours=4) and dropped.reason == "expired"
    assert (fill.side, fill.lots, first.bars_held, second.bars_held) == ("long", 0.05, 1, 2)
    assert (first.entry, first.tag, left.reason) == (fill.price, "=1+1", "strategy")
    (trade,) = result.trades.itertuples()
    assert (trade.entry_price, trade.exit_price) == (fill.price, left.price)
    assert trade.net_profit == pytest.approx(left.profit, abs=0.005)
    assert result.equity["equity"].iloc[-1] == pytest.approx(100_000 + left.profit, abs=0.005)
    assert trade.tag == "=1+1"


def test_a_file_and_a_cell_on_a_frame_trade_alike(
    rickbrain: Any, frame: pd.DataFrame, tmp_path: Path
) -> None:
    program, shorts = write_program(tmp_path / "mine.py", TRADER), {"allow_short": True}
    by_file = rb.backtest(program, {"BTCUSD": tmp_path / "btc.csv"}, set=shorts, log=tmp_path / "l")
    cell: dict[str, Any] = {}
    exec(program.read_text(), cell)
    yahoo = frame.tz_convert("Asia/Tokyo").rename(columns=str.title)
    by_frame = rb.backtest(cell["Mine"], {"BTCUSD": yahoo}, set=shorts)
    assert set(by_file.trades["side"]) == {"long", "short"}
    assert by_frame.summary["decisions_hash"] == by_file.summary["decisions_hash"]

    log = rb.Log(tmp_path / "l")
    assert log.trades().equals(by_file.trades)
    assert log.bars("BTCUSD")["close"].tolist() == frame["close"].tolist()
    assert len(log.records("answered")) == 12 * 24 - 19


def test_an_error_in_a_cell_is_an_ordinary_exception(frame: pd.DataFrame) -> None:
    class Broken(rb.Strategy):
        def on_bar(self, market: rb.Market) -> None:
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        rb.backtest(Broken, {"BTCUSD": frame})
    with pytest.raises(rb.Error, match="no `close` column"):
        rb.backtest(Broken, {"BTCUSD": frame.drop(columns="close")})
    with pytest.raises(rb.Error, match="cannot make the H1 bars"):
        rb.backtest(Broken, {"BTCUSD": frame[::4]})


def test_a_program_in_any_language_speaks_the_protocol(
    rickbrain: Any, frame: pd.DataFrame, tmp_path: Path
) -> None:
    page = (Path(__file__).parents[2] / "schemas/programs.md").read_text()
    program = tmp_path / "once.sh"
    program.write_text(page.split("```bash\n")[1].split("```")[0])
    program.chmod(0o755)
    result = rb.backtest(program, {"BTCUSD": frame})
    assert result.trades[["strategy", "volume"]].to_numpy().tolist() == [["once", 0.01]]
