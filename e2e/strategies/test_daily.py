"""The examples on real prices. A D1 bar closes while its market is shut."""

from pathlib import Path

import pandas as pd
import pytest
from conftest import Rickbrain

MARKETS = {
    "EURUSD": ("EURUSD_H4", "ny+7"),
    "XAUUSD": ("XAUUSD_H4", "ny+7"),
    "NVDA": ("NVDA_D1", "America/New_York"),
}


def test_a_daily_ranking_trades_fx_gold_and_a_share(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path
) -> None:
    arguments: list[object] = ["--from", "2019-01-01", "--to", "2024-01-01"]
    for symbol, (name, zone) in MARKETS.items():
        arguments += [shared / f"data/universe/{name}.csv.gz", "--symbol", symbol, "--tz", zone]
    log, file = tmp_path / "log", tmp_path / "trades.csv"
    summary = rickbrain.json(
        "backtest", *arguments, "--strategy", "ranking", "--log", log, "--trades", file
    )
    (result,) = summary["strategies"]
    assert all(result["symbols"][symbol]["trades"] >= 10 for symbol in MARKETS)
    assert not {"market_closed", "stale_signal", "no_quote"} & set(result["refused"])
    assert rickbrain.json("replay", "--log", log)["identical"]

    trades = pd.read_csv(file)
    opened = pd.to_datetime(trades["opened_at"], format="ISO8601").dt.tz_convert("America/New_York")
    is_share = trades["symbol"] == "NVDA"
    assert opened[is_share].dt.strftime("%H:%M").between("09:30", "09:40").all()
    server = opened[~is_share].dt.tz_localize(None) + pd.Timedelta(hours=7)
    assert (server.dt.day_of_week < 5).all() and (server.dt.day_of_week == 0).any()

    # The share is bought at the next day's open, and not at the close on which it was decided.
    days = pd.read_csv(shared / "data/universe/NVDA_D1.csv.gz", index_col=0, parse_dates=True)
    opens = days["open"][opened[is_share].dt.tz_localize(None).dt.normalize()].to_numpy()
    assert trades["entry_price"][is_share].to_numpy() == pytest.approx(opens, rel=0.002)


def test_two_examples_share_gold_and_each_trade_explains_itself(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path
) -> None:
    log, file = tmp_path / "log", tmp_path / "trades.csv"
    summary = rickbrain.json(
        *("backtest", shared / "data/universe/XAUUSD_H4.csv.gz", "--symbol", "XAUUSD"),
        *("--tz", "ny+7", "--from", "2024-01-01", "--log", log, "--trades", file),
        *("--strategy", "breakout", "--strategy", "mean_reversion"),
        *("--param", "shorts=true", "--set", "allow_short=true"),
    )
    trades = pd.read_csv(file)
    by_strategy = trades.groupby("strategy")
    assert by_strategy["side"].nunique().to_dict() == {"breakout": 2, "mean_reversion": 2}
    profits = {one["strategy"]: one["net_profit"] for one in summary["strategies"]}
    assert profits == pytest.approx(by_strategy["net_profit"].sum().to_dict(), abs=0.5)
    assert sum(profits.values()) == pytest.approx(summary["profit"], abs=0.01)
    assert (trades["mae_r"] <= 0).all() and (trades["mfe_r"] >= 0).all()
    assert (trades.query("exit_reason == 'initial_stop'")["mae_r"] <= -0.99).all()

    short = trades.query("strategy == 'breakout' and side == 'short'").iloc[0]
    story = rickbrain.run("trace", short["position"], "--log", log).stdout
    assert "broke" in story and "sold" in story and str(short["target"]) in story

    assert "Difference          0.00" in rickbrain.run("compare", "--log", log).stdout
    rickbrain.run("init", tmp_path / "longs")
    what_if = ("replay", "--log", log, "--with-config", tmp_path / "longs")
    printed = rickbrain.run(*what_if).stdout
    assert "as it was: Order: sell" in printed and "Costs" in printed
    listed = "- { name: breakout, program: strategies/breakout.py, symbols: [XAUUSD] }"
    (tmp_path / "longs/strategies.yaml").write_text(listed)
    assert "backtest --from-log" in rickbrain.run(*what_if, code=2).stderr
