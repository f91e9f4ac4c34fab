"""Inputs that once gave a wrong number. The readers' own are in the market-data crate's tests."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from conftest import Rickbrain

Trades = list[dict[str, str]]
Backtest = Callable[..., tuple[Any, Trades]]
NEW_YORK = "zone_prices_ny.csv --symbol BTCUSD --tz America/New_York --signals"


@pytest.fixture
def backtest(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Backtest:
    monkeypatch.chdir(shared / "faults/inputs")

    def run(words: str, *others: object) -> tuple[Any, Trades]:
        file = tmp_path / "trades.csv"
        summary = rickbrain.json("backtest", *words.split(), *others, "--trades", file)
        return summary, list(csv.DictReader(file.read_text().splitlines()))

    return run


def codes(summary: Any) -> set[str]:
    return {warning["code"] for warning in summary["warnings"]}


def test_signals_are_on_their_prices_clock(backtest: Backtest) -> None:
    summary, (trade,) = backtest(f"{NEW_YORK} zone_signals_ny.csv")
    assert trade["opened_at"] == "2025-06-06T14:30:00Z"
    assert summary["profit"] == backtest(f"{NEW_YORK} zone_signals_offset.csv")[0]["profit"] < 0
    summary, trades = backtest(f"{NEW_YORK} zone_signals_date_only.csv")
    assert not trades and "rows_left_out" in codes(summary)


def test_drawdown_counts_from_a_high_inside_the_day(backtest: Backtest) -> None:
    summary, _ = backtest(
        "drawdown.csv --symbol EURUSD --signals drawdown_signals.csv --config cfg_free"
    )
    assert summary["max_drawdown_intraday"] == pytest.approx(99_750 / 100_625 - 1)


@pytest.mark.parametrize("long_breaks", ["true", "false"])
def test_gold_is_flat_before_good_friday(backtest: Backtest, long_breaks: str) -> None:
    summary, (trade,) = backtest(
        "good_friday.csv --symbol XAUUSD --signals good_friday_signals.csv",
        *("--config", "cfg_flat_weekend", f"--set=close_before_long_break={long_breaks}"),
    )
    assert trade["closed_at"] == "2025-04-17T20:40:00Z" and not summary["breaches"]


def test_a_split_and_a_dividend_count_once_declared(
    backtest: Backtest, rickbrain: Rickbrain
) -> None:
    share = "--symbol AAPL --signals stock_signals.csv"
    assert "4:1" in rickbrain.run("backtest", "split.csv", *share.split(), code=2).stderr
    summary, _ = backtest(f"split.csv {share} --set symbols.AAPL.splits.2020-08-31=4")
    assert -150 < summary["profit"] < -50 and not summary["breaches"]

    without, (trade,) = backtest(f"dividend.csv {share}")
    paid, _ = backtest(f"dividend.csv {share} --set symbols.AAPL.dividends.2020-08-31=0.82")
    assert paid["profit"] - without["profit"] == pytest.approx(0.82 * float(trade["volume"]))
    assert codes(without) - codes(paid) == {"dividends_left_out"}

    early = ("dividend.csv", "--symbol", "AAPL", "--signals", "stock_signals_early.csv")
    assert "AAPL before 2020-08-26T16:00:00Z" in rickbrain.run("backtest", *early).stdout


def test_negative_prices_are_refused(backtest: Backtest, rickbrain: Rickbrain) -> None:
    oil = "negative.csv --symbol USOIL --signals negative_signals.csv --config cfg_oil"
    assert "negative" in rickbrain.run("backtest", *oil.split(), code=2).stderr.split(": ", 2)[2]


def test_yen_are_converted(backtest: Backtest) -> None:
    signals = "--symbol USDJPY --signals usdjpy_signals.csv --config"
    for files, config, lots in [
        ("usdjpy.csv", "cfg_currency", "3.6"),
        ("usdjpy.csv", "cfg_no_currency", "3.6"),
        ("drawdown.csv usdjpy.csv --symbol EURUSD", "cfg_eur_account", "4.1"),
    ]:
        assert backtest(f"{files} {signals} {config}")[1][0]["volume"] == lots


def test_gold_is_not_held_past_its_prices(backtest: Backtest, shared: Path, tmp_path: Path) -> None:
    signals, market = tmp_path / "signals.csv", shared / "data/market"
    signals.write_text("timestamp,symbol,state,confidence\n2025-10-27T17:00Z,XAUUSD,1,1\n")
    gold = (market / "xauusd_m5_2025_mt5.csv", "--symbol=XAUUSD", "--signals", signals)
    alone, trades = backtest("--from 2025-10-01", *gold)
    both, same = backtest(
        "--from 2025-10-01", *gold, market / "btcusd_m5_2025.csv", "--symbol=BTCUSD"
    )
    assert both["profit"] == alone["profit"] and same[0]["closed_at"] == trades[0]["closed_at"]
    assert "prices_end_early" in codes(both) - codes(alone)


def test_gold_in_a_terminals_other_layouts_is_on_the_servers_clock(
    backtest: Backtest, rickbrain: Rickbrain, shared: Path, tmp_path: Path
) -> None:
    export, file = shared / "data/market/xauusd_m5_2025_mt5.csv", tmp_path / "gold.csv"
    rows = [line.split("\t") for line in export.read_text().splitlines()[1:]]
    command = ("import", file, "--symbol", "XAUUSD", "--log", tmp_path / "log")
    file.write_text("".join(f"{row[0]},{row[1][:5]},{','.join(row[2:7])}\n" for row in rows))
    assert rickbrain.json(*command)["stream"] == rickbrain.json(*command, "--tz", "ny+7")["stream"]

    plain = (f"{row[0].replace('.', '-')} {row[1]},{','.join(row[2:7])}\n" for row in rows)
    file.write_text("time,open,high,low,close,volume\n" + "".join(plain))
    assert "--tz Europe/Athens" in rickbrain.run(*command, code=2).stderr


def test_swap_in_points_needs_its_unit(backtest: Backtest, rickbrain: Rickbrain) -> None:
    refusal = rickbrain.run("config", "check", "--config", "cfg_swap_points", code=2).stderr
    assert "swap_long_points" in refusal
