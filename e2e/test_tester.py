"""The figures that MetaTrader's tester gives too.

The formulas here first give what two real reports of the tester state, from their own deals. Then
they are held against a backtest on real prices.
"""

import csv
import re
import zipfile
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import pytest
from conftest import Rickbrain


@dataclass(frozen=True)
class Deal:
    closes: bool
    net: float


def drawdowns(values: list[float]) -> dict[str, float]:
    falls = [
        (peak - value, peak) for peak, value in zip(accumulate(values, max), values, strict=True)
    ]
    return {
        "": max(fall for fall, _ in falls),
        "_absolute": values[0] - min(values),
        "_relative": max(fall / peak for fall, peak in falls),
    }


def figures(deposit: float, deals: list[Deal]) -> dict[str, float]:
    nets, trades = [deal.net for deal in deals], sum(deal.closes for deal in deals)
    gained, lost = sum(net for net in nets if net > 0), sum(net for net in nets if net < 0)
    falls = drawdowns(list(accumulate(nets, initial=deposit)))
    return {f"balance_drawdown{kind}": value for kind, value in falls.items()} | {
        "closing_deals": trades,
        "gross_profit": gained,
        "gross_loss": lost,
        "profit_factor": gained / -lost,
        "expected_payoff": (gained + lost) / trades,
    }


def report_rows(path: Path) -> list[list[str]]:
    """Each row's cells that hold anything."""
    if path.suffix == ".html":
        rows = path.read_text(encoding="utf-16").split("<tr")
        cells = [re.findall(r"<td[^>]*>(.*?)</td>", row, re.S) for row in rows]
        return [[text for cell in row if (text := re.sub("<[^>]+>", "", cell))] for row in cells]
    with zipfile.ZipFile(path) as book:
        parts = [book.read(f"xl/{name}.xml") for name in ("sharedStrings", "worksheets/sheet1")]
    strings, sheet = (part.decode("utf-16" if b"\0" in part else "utf-8") for part in parts)
    words = [re.sub("<[^>]+>", "", one) for one in re.findall("<si>(.*?)</si>", strings, re.S)]
    cells = [re.findall(r"<c ([^>]*[^/])>\s*<v>(.*?)</v>", row) for row in sheet.split("<row")]
    texts = [[words[int(one)] if 't="s"' in kind else one for kind, one in row] for row in cells]
    return [[text for text in row if text] for row in texts]


def number(text: str) -> float:
    return float(re.split(r"[(%]", text)[0].replace(" ", ""))


@pytest.mark.parametrize("name", ["mt5_tester_en_gbpusd.html", "mt5_tester_en_xauusd.xlsx"])
def test_the_formulas_give_what_the_tester_states(shared: Path, name: str) -> None:
    rows = report_rows(shared / "data/statements" / name)
    stated = {label: value for row in rows for label, value in zip(row, row[1:], strict=False)}
    dealt = [row for row in rows if len(row) >= 12 and row[4] in ("in", "out")]
    deals = [Deal(row[4] == "out", sum(map(number, row[8:11]))) for row in dealt]
    found = figures(number(stated["Initial Deposit:"]), deals)
    found["balance_drawdown_relative"] *= 100
    for key, label in {
        "closing_deals": "Total Trades:",
        "gross_profit": "Gross Profit:",
        "gross_loss": "Gross Loss:",
        "profit_factor": "Profit Factor:",
        "expected_payoff": "Expected Payoff:",
        "balance_drawdown": "Balance Drawdown Maximal:",
        "balance_drawdown_absolute": "Balance Drawdown Absolute:",
        "balance_drawdown_relative": "Balance Drawdown Relative:",
    }.items():
        assert found[key] == pytest.approx(number(stated[label]), abs=0.006), label


def test_a_backtest_follows_them_deal_by_deal_and_quote_by_quote(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path
) -> None:
    log, file = tmp_path / "log", tmp_path / "trades.csv"
    summary = rickbrain.json(
        *("backtest", shared / "data/market/btcusd_m5_2025.csv", "--symbol", "BTCUSD"),
        *("--to", "2025-06-01", "--log", log, "--trades", file),
    )
    trades = list(csv.DictReader(file.read_text().splitlines()))
    kinds = [f"--type={kind}" for kind in ("deal", "path_quote", "broker_snapshot")]
    records = rickbrain.json_lines("log", "show", "--log", log, "--stream", "muscle", *kinds)

    deals, equity = [], [summary["initial_balance"]]
    balance, lots, entry, swap, bid = equity[0], 0.0, 0.0, 0.0, 0.0
    for record in records:
        data = record["data"]
        if record["type"] == "path_quote":
            bid = data["bid"]
        elif record["type"] == "broker_snapshot":
            swap = sum(position["swap"] for position in data["positions"])
        else:
            ((kind, fill),) = data["kind"].items()
            deals.append(Deal(kind == "exit", data["profit"] + data["swap"] + data["commission"]))
            balance, swap = balance + deals[-1].net, swap - data["swap"]
            lots += fill["volume"] if kind == "entry" else -fill["volume"]
            entry = fill["price"] if kind == "entry" else entry
        equity.append(balance + lots * (bid - entry) + swap)

    expected = figures(equity[0], deals)
    expected |= {f"equity_drawdown{kind}": value for kind, value in drawdowns(equity).items()}
    assert summary["closing_deals"] > len(trades) >= 10, "some close in two parts"
    for key, value in expected.items():
        is_ratio = key.endswith(("_relative", "_factor"))
        assert summary[key] == pytest.approx(value, abs=1e-6 if is_ratio else 0.02), key
