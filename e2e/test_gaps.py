"""The gap rule on real gold, with a gap put after each Friday in turn."""

import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pytest
from conftest import Rickbrain
from test_risk import MANUAL, PRESETS, assert_in_manual

GOLD = "data/market/xauusd_m5_2025_mt5.csv"
ZONE = "Europe/Athens"
GAP_ATRS = 2.9
FRIDAY = 4
RULE_OFF = ("--set", "symbols.XAUUSD.gap_atr=0")


@dataclass(frozen=True)
class Weekend:
    prices: Path
    signals: Path
    monday: date
    friday: date


def daily_atrs(rows: list[list[str]]) -> dict[date, float]:
    """Wilder's, as each day ends. It shares no code with the product."""
    atrs, atr, close = {}, 0.0, float(rows[0][2])
    for count, (day, group) in enumerate(groupby(rows, lambda row: row[0]), 1):
        bars = list(group)
        high = max(close, *(float(bar[3]) for bar in bars))
        low = min(close, *(float(bar[4]) for bar in bars))
        atr += (high - low - atr) / min(count, 14)
        atrs[date.fromisoformat(day.replace(".", "-"))], close = atr, float(bars[-1][5])
    return atrs


def buy_every_hour(file: Path, first: date, days: int) -> None:
    start = datetime(first.year, first.month, first.day, tzinfo=ZoneInfo(ZONE))
    times = (start + timedelta(hours=hour) for hour in range(24 * days))
    rows = "".join(f"{time.isoformat()},XAUUSD,1,1\n" for time in times)
    file.write_text("timestamp,symbol,state,confidence\n" + rows)


@pytest.fixture(scope="module")
def weekends(shared: Path, tmp_path_factory: pytest.TempPathFactory) -> list[Weekend]:
    header, *rows = csv.reader((shared / GOLD).read_text().splitlines(), delimiter="\t")
    atrs, directory, made = daily_atrs(rows), tmp_path_factory.mktemp("gaps"), []
    days = list(atrs)
    span = (days[0] + timedelta(days=offset) for offset in range(7, (days[-1] - days[0]).days))
    for friday in (day for day in span if day.weekday() == FRIDAY):
        first, last, end = (f"{friday + timedelta(days):%Y.%m.%d}" for days in (-45, 0, 3))
        # Good Friday's gap comes after Thursday.
        gap = GAP_ATRS * atrs[max(day for day in days if day <= friday)]
        before = [row for row in rows if first <= row[0] <= last]
        after = [row for row in rows if last < row[0] <= end]
        # It takes the place of the gap that the market made.
        fall = gap + float(after[0][2]) - float(before[-1][5])
        lines = [header, *before]
        for row in after:
            lines.append([*row[:2], *(f"{float(one) - fall:.2f}" for one in row[2:6]), *row[6:]])
        files = (directory / f"{friday}{ending}.csv" for ending in ("", "-signals"))
        weekend = Weekend(*files, friday - timedelta(days=4), friday)
        weekend.prices.write_text("\n".join(map("\t".join, lines)))
        buy_every_hour(weekend.signals, weekend.monday, 5)
        made.append(weekend)
    return made


def configure(rickbrain: Rickbrain, directory: Path, preset: str) -> tuple[object, ...]:
    rickbrain.run("init", directory, "--preset", preset)
    return ("--symbol", "XAUUSD", "--tz", ZONE, "--config", directory)


@pytest.mark.parametrize("preset", PRESETS)
def test_no_fridays_gap_breaches_a_preset(
    rickbrain: Rickbrain, shared: Path, weekends: list[Weekend], tmp_path: Path, preset: str
) -> None:
    options = configure(rickbrain, tmp_path / "config", preset)

    def trade(weekend: Weekend, *more: str) -> Any:
        week = ("--signals", weekend.signals, "--from", weekend.monday)
        return rickbrain.json("backtest", weekend.prices, *options, *week, *more)

    with ThreadPoolExecutor(2) as pool:
        ruled = list(pool.map(trade, weekends))
        unruled = list(pool.map(lambda weekend: trade(weekend, *RULE_OFF), weekends))
    breached = [one.friday for one, run in zip(weekends, ruled, strict=True) if run["breaches"]]
    assert breached == []
    assert f"the {len(weekends)} Fridays" in MANUAL.read_text(encoding="utf-8")
    closest = min(run["closest_to_daily_floor"] for run in ruled)
    without = sum(bool(run["breaches"]) for run in unruled)

    def results(*more: object) -> str:
        common = ("backtest", shared / GOLD, *options, *more)
        runs = rickbrain.json(*common, *RULE_OFF), rickbrain.json(*common)
        return " / ".join(f"{run['profit'] / run['initial_balance']:+.2%}" for run in runs)

    always = tmp_path / "always.csv"
    buy_every_hour(always, date(2025, 1, 1), 365)
    cells = [f"{without} / 0", f"{closest:,.0f}", results(), results("--signals", always)]
    assert_in_manual(preset, cells)
