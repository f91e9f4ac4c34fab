"""Traders' programs on two hosts, through the real Expert Advisor in the test terminal."""

import json
import math
import random
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from conftest import Rickbrain
from stand import BAR_MS, HOUR_MS, SECOND_MS, Stand, Tick, milliseconds, rfc3339, wait_until

ACCOUNT = {"login": 5001, "server": "Test Broker-Demo"}
DAY_MS = 24 * HOUR_MS
SPREAD = 15
# The server's day ends at 21:00 UTC in summer.
MIDNIGHT_MS = milliseconds("2025-06-03T21:00:00Z")

TRADER = """\
from rickbrain import Strategy

class Trader(Strategy):
    timeframe = "M15"
    history = 20

    def on_bar(self, market):
        close, atr, held = market.bars.close[-1], market.atr(10), market.position
        if held is None and close > market.sma(8):
            market.buy(stop=close - 2 * atr, target=close + 2 * atr, lots=0.1)
        elif held is None:
            limit = close + atr / 5
            market.sell(limit=limit, stop=limit + 2 * atr, target=close - 2 * atr, lots=0.1)
        elif held.bars_held == 2:
            market.move(stop=held.stop + (atr if held.side == "long" else -atr) / 4)
        elif held.bars_held == 3:
            market.close(0.5)
"""

READER = """\
from rickbrain import Strategy

class Reader(Strategy):
    timeframe = "D1"
    history = 200
    second_timeframe = "M30"
    second_history = 10_000

    def on_bar(self, market):
        days, halves = market.bars, market.second
        market.note(
            counts=[len(days.close), len(halves.close)],
            first=[days.open[0], halves.open[0]],
            last=[days.open[-1], days.high[-1], days.low[-1], days.close[-1]],
        )
"""


def waves(from_ms: int, until_ms: int, hold_ms: int) -> list[Tick]:
    """Each price is quoted twice, so that an order gets it with or without a delay."""
    chance, ticks = random.Random(3), []
    for time_ms in range(from_ms, until_ms, hold_ms):
        wave = 60_000 + 700 * math.sin((time_ms - MIDNIGHT_MS) / HOUR_MS * 1.1)
        bid = round(wave + chance.gauss(0, 25), 2)
        for delay_ms in (SECOND_MS, hold_ms // 2):
            ticks.append((time_ms + delay_ms, bid, round(bid + SPREAD, 2)))
    return ticks


def install(homes: list[Path], program: str) -> None:
    listed = {"name": "mine", "program": "mine.py", "symbols": ["BTCUSD"]}
    for home in homes:
        (home / "mine.py").write_text(program)
        (home / "strategies.yaml").write_text(json.dumps([listed]))


def attach(stand: Stand, start_ms: int, ticks: list[Tick]) -> None:
    stand.open_terminal(start_ms)
    stand.tell("symbol BTCUSD leverage 20 commission_share 0.000325")
    stand.tape("BTCUSD", ticks)
    stand.tell(f"start {stand.terminal_port}")


@contextmanager
def running(stand: Stand, brain_home: Path, *arguments: object) -> Iterator[None]:
    hosts = [stand.start_muscle(*arguments), stand.start("brain", brain_home)]
    wait_until(lambda: stand.status()["stage"] == "running", "the hosts to meet")
    stand.await_terminal()
    yield
    for host in hosts:
        stand.stop(host)


def await_answers(stand: Stand, count: int) -> None:
    wait_until(lambda: len(stand.records("answered", "brain")) == count, "the program")
    stand.await_brain()


def shown(rickbrain: Rickbrain, log: Path, kind: str) -> list[Any]:
    records = rickbrain.json_lines("log", "show", "--log", log, "--type", kind)
    return [record["data"] for record in records]


def told(rickbrain: Rickbrain, log: Path) -> list[Any]:
    return [(one["time"], one["directive"]) for one in shown(rickbrain, log, "instruction")]


def test_one_file_says_the_same_in_a_backtest_and_through_the_expert_advisor(
    rickbrain: Rickbrain, stand: Stand, monkeypatch: pytest.MonkeyPatch
) -> None:
    start_ms, end_ms = MIDNIGHT_MS - 7 * HOUR_MS + 10 * SECOND_MS, MIDNIGHT_MS + 5 * HOUR_MS
    ticks = waves(MIDNIGHT_MS - 5 * DAY_MS, end_ms + BAR_MS, 100 * SECOND_MS)
    # An order waits for the terminal's next step, of up to 20 s.
    stand.set_rules("allow_short: true", "order_timeout_seconds: 60")
    stand.configure(mode="active", backfill_hours=120, **ACCOUNT)
    brain_home = stand.pair_brain()
    install([stand.home, brain_home], TRADER)
    stand.approve_active()
    attach(stand, start_ms, ticks)
    with running(stand, brain_home, "--waive-shadow", "a test terminal"):
        stand.follow_until(lambda: stand.records("chart_history"), "the program to start")
        closes = range(start_ms - 10 * SECOND_MS + 3 * BAR_MS, end_ms + 1, 3 * BAR_MS)
        for count, close_ms in enumerate(closes, 1):
            stand.follow(close_ms + 10 * SECOND_MS)
            await_answers(stand, count)
        stand.follow(ticks[-1][0])

    prices, backtest = stand.root / "ticks.csv", stand.root / "backtest"
    prices.write_text("time_msc,bid,ask\n" + "".join("{},{},{}\n".format(*one) for one in ticks))
    options = ("--symbol", "BTCUSD", "--from", rfc3339(start_ms), "--log", backtest)
    rickbrain.run("backtest", prices, *options, "--config", brain_home)
    expected, live = told(rickbrain, backtest), stand.home / "log"
    assert {next(iter(directive)) for _, directive in expected} == {"buy", "sell", "close", "move"}
    assert told(rickbrain, live) == expected

    def trades(log: Path) -> tuple[list[Any], list[str]]:
        parts = ("side", "volume", "initial_stop", "target")
        opened = [[one[part] for part in parts] for one in shown(rickbrain, log, "position_opened")]
        reasons = (one["reason"] for one in shown(rickbrain, log, "position_closed"))
        return opened, [reason for reason in reasons if reason != "end_of_data"]

    opened, reasons = trades(backtest)
    assert trades(live) == (opened, reasons)
    truth = stand.ask("state")
    assert {request["retcode"] for request in truth["requests"]} == {10009}
    entries = [one for one in truth["requests"] if one["position"] == 0]
    sent = [(("long", "short")[one["type"]], 0.1, one["stop"], one["target"]) for one in entries]
    assert sent == [tuple(one) for one in opened]
    moves = [one for one in truth["requests"] if one["action"] == 6]
    assert moves and {one["target"] for one in moves} <= {one["target"] for one in entries}
    # The broker itself has closed a long and a short at their targets.
    at_targets = [deal["type"] for deal in truth["deals"] if deal["reason"] == 5]
    assert set(at_targets) == {0, 1} and len(at_targets) == reasons.count("target")
    assert stand.records("alert") == stand.records("book_corrected") == []

    monkeypatch.setenv("RICKBRAIN_PYTHON", "/nowhere")
    monkeypatch.setenv("PATH", "")
    for home in (stand.home, brain_home):
        (home / "mine.py").unlink()
    for log in (live, brain_home / "log", backtest):
        assert rickbrain.json("replay", "--log", log)["identical"]


@pytest.mark.parametrize("is_added_later", [False, True])
def test_a_long_history_comes_from_the_terminal_in_time_for_the_first_bar(
    rickbrain: Rickbrain, stand: Stand, is_added_later: bool
) -> None:
    """Added to hosts that have run before, it gets no M5 backfill, yet sees the whole day."""
    ticks = waves(MIDNIGHT_MS - 215 * DAY_MS, MIDNIGHT_MS + HOUR_MS, 2 * BAR_MS)
    stand.configure(backfill_hours=48)
    brain_home = stand.pair_brain()
    attach(stand, MIDNIGHT_MS - HOUR_MS, ticks)
    if is_added_later:
        with running(stand, brain_home):
            stand.follow(stand.now_ms + 2 * BAR_MS)
            stand.await_brain()
    install([stand.home, brain_home], READER)
    with running(stand, brain_home):
        stand.follow_until(lambda: len(stand.records("chart_history")) == 2, "the charts")
        stand.follow(MIDNIGHT_MS + 10 * SECOND_MS)
        await_answers(stand, 1)

    def bids_since(from_ms: int) -> list[float]:
        return [bid for time_ms, bid, _ in ticks if from_ms <= time_ms < MIDNIGHT_MS]

    [answer] = stand.records("answered", "brain")
    day = bids_since(MIDNIGHT_MS - DAY_MS)
    assert json.loads(answer["data"]["notes"][0][1]) == {
        "counts": [200, 10_000],
        # 200 days before, the server was on winter time.
        "first": [
            bids_since(MIDNIGHT_MS - 200 * DAY_MS + HOUR_MS)[0],
            bids_since(MIDNIGHT_MS - 5_000 * HOUR_MS)[0],
        ],
        "last": [day[0], max(day), min(day), day[-1]],
    }
    assert rickbrain.json("replay", "--log", stand.home / "log")["identical"]


def test_regime_reads_the_terminals_charts_and_decides_as_in_a_backtest(
    rickbrain: Rickbrain, stand: Stand
) -> None:
    """The backfill is too short for it, but long enough for the volatility that sizes its entry."""
    start_ms, end_ms = MIDNIGHT_MS - HOUR_MS // 6, MIDNIGHT_MS + HOUR_MS
    ticks = [
        (time_ms, round(bid + rise, 2), round(ask + rise, 2))
        for time_ms, bid, ask in waves(MIDNIGHT_MS - 170 * DAY_MS, end_ms + HOUR_MS, BAR_MS)
        for rise in [max(time_ms - MIDNIGHT_MS + 10 * DAY_MS, 0) / HOUR_MS * 150]
    ]
    stand.set_rules("target_volatility_pct: 0.1")
    stand.configure(backfill_hours=150)
    brain_home = stand.pair_brain()
    for home in (stand.home, brain_home):
        (home / "strategies.yaml").write_text(
            "- { name: coins, builtin: regime, symbols: [BTCUSD] }"
        )
    attach(stand, start_ms, ticks)
    with running(stand, brain_home):
        stand.follow_until(lambda: len(stand.records("chart_history")) == 2, "the charts")
        for count, close_ms in enumerate((MIDNIGHT_MS, end_ms), 1):
            stand.follow(close_ms + 10 * SECOND_MS)
            await_answers(stand, count)

    prices, backtest, live = stand.root / "ticks.csv", stand.root / "backtest", stand.home / "log"
    prices.write_text("time_msc,bid,ask\n" + "".join("{},{},{}\n".format(*one) for one in ticks))
    period = ("--from", rfc3339(start_ms), "--to", rfc3339(end_ms + BAR_MS))
    options = ("--symbol", "BTCUSD", "--config", brain_home, "--log", backtest)
    rickbrain.run("backtest", prices, *period, *options)
    assert told(rickbrain, live) == told(rickbrain, backtest)
    [approved] = shown(rickbrain, live, "risk_approved")
    assert (approved["strategy"], approved["limited_by"]) == ("coins", "volatility_share")
    assert len(shown(rickbrain, live, "position_opened")) == 1 and stand.records("alert") == []
    for log in (live, brain_home / "log"):
        assert rickbrain.json("replay", "--log", log)["identical"]


def test_the_doctor_examines_a_symbol_that_only_a_strategy_names(stand: Stand) -> None:
    stand.configure(symbols=["ETHUSD"], backfill_hours=1)
    install([stand.home], TRADER)
    attach(stand, MIDNIGHT_MS, waves(MIDNIGHT_MS - DAY_MS, MIDNIGHT_MS + HOUR_MS, 4 * SECOND_MS))
    doctor = stand.start("doctor", stand.home, "--json", "--terminal")
    stand.follow_until(lambda: doctor.poll() is not None, "the doctor")
    report, _ = json.JSONDecoder().raw_decode(stand.output("doctor"))
    details = {check["check"]: check["detail"] for check in report["checks"]}
    assert details["BTCUSD history"] == "12 M5 bars"


def test_a_strategys_symbols_count_towards_the_terminals_limit(stand: Stand) -> None:
    stand.configure(symbols=[f"S{number}" for number in range(500)])
    install([stand.home], TRADER)
    with pytest.raises(subprocess.CalledProcessError) as refused:
        stand.run("muscle", "--config", stand.home)
    assert "it names 501 symbols" in refused.value.stderr
