"""Real statements give the totals that they state, and real backtests their own verdicts."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pytest
from conftest import Rickbrain

HEADING = (
    "Time Deal Symbol Type Direction Volume Price Order Commission Swap Profit Balance Comment"
)


@pytest.mark.parametrize(
    ("name", "net_profit", "trades", "drawdown"),
    [
        ("mt5_history_2025.xlsx", -49.67, 9, 291.18),
        ("mt5_history_2016.html", 1333.77, 8, 274.42),
        ("mt5_tester_en_xauusd.xlsx", 36877.30, 401, 2875.78),
        ("mt5_tester_en_gbpusd.html", 1301.40, 179, 369.60),
        ("mt4_statement_eur.htm", 24.17, 130, 64.01),
        ("ftmo_journal_2022_semicolons.csv", 5158.02, 27, None),
        ("ftmo_journal_2026_commas_excerpt.csv", -447.01, 10, None),
    ],
)
def test_a_statement_gives_its_stated_totals(
    rickbrain: Rickbrain,
    shared: Path,
    name: str,
    net_profit: float,
    trades: int,
    drawdown: float | None,
) -> None:
    review = rickbrain.json("review", shared / "data/statements" / name)
    assert (review["net_profit"], review["trades"]) == (net_profit, trades)
    assert drawdown is None or review["balance_drawdown"] == drawdown
    assert review["verdict"] != "passed"


def test_a_grid_that_passes_on_closed_deals_fails_with_prices(
    rickbrain: Rickbrain, shared: Path
) -> None:
    report = shared / "data/statements/mt5_tester_en_xauusd.xlsx"
    priced = ("review", report, shared / "data/universe/XAUUSD_H1.csv.gz", "--tz", "ny+7")
    assert rickbrain.json("review", report)["verdict"] == "pass_unproven"
    review = rickbrain.json(*priced)
    assert (review["verdict"], review["breaches"][0]["kind"]) == ("breached", "daily")

    # The tester states an equity drawdown of 9,818 on 10,000, from its own broker's prices.
    trailing = ["phase=funded", "drawdown_type=trailing", "trailing_basis=equity"]
    review = rickbrain.json(*priced, *(f"--set={change}" for change in trailing))
    assert (10_000 - review["closest_to_overall_floor"]) / 10 == pytest.approx(9_818, rel=0.02)


def test_ftmos_journal_fits_prices_on_the_servers_clock_alone(
    rickbrain: Rickbrain, shared: Path
) -> None:
    journal = shared / "data/statements/ftmo_journal_2022_semicolons.csv"
    prices = shared / "data/market/btcusd_m5_2020_2024.csv.gz"
    priced = ("review", journal, prices, "--symbol", "BTCUSD")
    assert rickbrain.json(*priced)["warnings"] == []
    refused = rickbrain.run(*priced, "--statement-tz", "Europe/Prague", code=2)
    assert "lie outside its prices" in refused.stderr


def mt5_report(deals: list[Any]) -> str:
    rows, balance = [HEADING.split()], 100_000.0
    for deal in deals:
        ((entry, fill),) = deal["kind"].items()
        time = datetime.fromisoformat(deal["time"]).astimezone(ZoneInfo("America/New_York"))
        amounts = [deal["commission"], deal["swap"], deal["profit"]]
        balance += sum(amounts)
        rows.append(
            [
                f"{time.replace(tzinfo=None) + timedelta(hours=7):%Y.%m.%d %H:%M:%S}",
                str(deal["ticket"]),
                fill["symbol"],
                "buy" if (fill["side"] == "long") == (entry == "entry") else "sell",
                "in" if entry == "entry" else "out",
                *(str(fill[key]) for key in ("volume", "price", "position")),
                *(f"{amount:.2f}" for amount in [*amounts, balance]),
            ]
        )
    return "<table>" + "".join(f"<tr><td>{'<td>'.join(row)}" for row in rows) + "</table>"


@pytest.mark.parametrize(
    ("prices", "symbol"), [("xauusd_m5_2025_mt5.csv", "XAUUSD"), ("btcusd_m5_2025.csv", "BTCUSD")]
)
def test_a_report_of_a_backtest_comes_as_near_the_floors_as_it_did(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path, prices: str, symbol: str
) -> None:
    # A target out of reach, so that the review runs to the end as the backtest does.
    run = (shared / "data/market" / prices, "--symbol", symbol, "--set", "profit_target_pct=0.9")
    summary = rickbrain.json("backtest", *run, "--log", tmp_path / "log")
    records = rickbrain.json_lines("log", "show", "--log", tmp_path / "log", "--type", "deal")
    report = tmp_path / "report.html"
    report.write_text(mt5_report([record["data"] for record in records]), encoding="utf-16")

    review = rickbrain.json("review", report, *run)
    assert summary["closing_deals"] > summary["trades"] > 0
    assert (review["verdict"], review["breaches"]) == ("unfinished", summary["breaches"])
    assert review["trades"] == summary["closing_deals"]
    assert review["net_profit"] == summary["profit"]
    assert review["balance_drawdown"] == summary["balance_drawdown"]
    assert review["days_traded"] == summary["standing"]["days_traded"]
    for key in ("closest_to_daily_floor", "closest_to_overall_floor"):
        assert review[key] == summary[key]
