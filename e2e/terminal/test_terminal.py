"""The real Expert Advisor in the test terminal, with the hosts as separate processes.

These need the terminal that `mql5/test` builds; `.ci/run terminal` builds it too.
"""

import csv
import hmac
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow.parquet
import pytest
from conftest import Rickbrain
from stand import (
    BAR_MS,
    HOUR_MS,
    PATIENCE_SECONDS,
    SECOND_MS,
    Stand,
    Tick,
    milliseconds,
    rfc3339,
    wait_until,
)

ACCOUNT = {"login": 5001, "server": "Test Broker-Demo"}
BTC_TERMS = "symbol BTCUSD commission_share 0.000325 slippage 5 swap_points -8000"
BACKFILL_MS = 1_500 * HOUR_MS
SPREAD = 15


@pytest.fixture(scope="module")
def btc(shared: Path) -> list[Tick]:
    """Each real bar as open, low, high and close, with more ticks where more was traded."""
    ticks = []
    with (shared / "data/market/btcusd_m5_2025.csv").open() as file:
        for bar in csv.DictReader(file):
            repeats = min(round(float(bar["volume"]) / 200), 12)
            path = [bar["open"], bar["low"], bar["high"], *[bar["close"]] * (1 + repeats)]
            start_ms, gap_ms = milliseconds(bar["timestamp"]), 270_000 // len(path)
            for index, bid in enumerate(map(float, path)):
                ticks.append((start_ms + 1_000 + index * gap_ms, bid, round(bid + SPREAD, 2)))
    return ticks


def attach(stand: Stand, btc: list[Tick], start_ms: int, hours: float) -> None:
    stand.open_terminal(start_ms)
    stand.tell(BTC_TERMS)
    period = range(start_ms - BACKFILL_MS, start_ms + round(hours * HOUR_MS))
    stand.tape("BTCUSD", (tick for tick in btc if tick[0] in period))
    stand.tell(f"start {stand.terminal_port}")


def data(stand: Stand, kind: str) -> list[Any]:
    return [record["data"] for record in stand.records(kind)]


def assert_replays(rickbrain: Rickbrain, log: Path) -> None:
    rickbrain.run("log", "verify", "--log", log)
    assert rickbrain.json("replay", "--log", log)["identical"]


def assert_same_balance(stand: Stand, status: Any) -> None:
    """By deals alone: a correction from a snapshot would hide a lost one."""
    theirs = Decimal(str(stand.ask("state")["balance"]))
    parts = (
        deal[part] for deal in data(stand, "deal") for part in ("profit", "commission", "swap")
    )
    assert sum(Decimal(str(part)) for part in parts) == theirs
    assert Decimal(str(status["standing"]["balance"])) == theirs
    assert data(stand, "book_corrected") == []


def shortest_full_trade(rickbrain: Rickbrain, stand: Stand, btc: list[Tick]) -> tuple[int, int]:
    """When a backtest of these ticks opens and closes a trade that is halved and then trailed."""
    ticks, trades, log = (stand.root / name for name in ("ticks.csv", "trades.csv", "backtest"))
    ticks.write_text("time_msc,bid,ask\n" + "".join("{},{},{}\n".format(*tick) for tick in btc))
    rickbrain.run("backtest", ticks, "--symbol", "BTCUSD", "--trades", trades, "--log", log)
    plans = rickbrain.json_lines("log", "show", "--log", log, "--type", "exit_planned")
    halved = {plan["data"]["opened_by"] for plan in plans if plan["data"]["keep"]}
    periods = [
        (milliseconds(trade["opened_at"]), milliseconds(trade["closed_at"]))
        for trade in csv.DictReader(trades.read_text().splitlines())
        if trade["trace_id"] in halved and trade["exit_reason"] in ("trailing_stop", "tight_stop")
    ]
    warm = (period for period in periods if period[0] > btc[0][0] + BACKFILL_MS + 4 * HOUR_MS)
    return min(warm, key=lambda period: period[1] - period[0])


def test_three_processes_enter_halve_trail_and_exit(
    rickbrain: Rickbrain, stand: Stand, btc: list[Tick]
) -> None:
    opens_ms, closes_ms = shortest_full_trade(rickbrain, stand, btc)
    start_ms = opens_ms // BAR_MS * BAR_MS - 4 * HOUR_MS
    # An order waits for the terminal's next step, of up to 20 s.
    stand.set_rules("order_timeout_seconds: 60")
    stand.configure(mode="active", **ACCOUNT)
    stand.approve_active()
    brain_home = stand.pair_brain()
    attach(stand, btc, start_ms + 5 * SECOND_MS, (closes_ms - start_ms) / HOUR_MS + 1)
    muscle = stand.start_muscle("--waive-shadow", "a test terminal")
    brain = stand.start("brain", brain_home)
    wait_until(lambda: stand.status()["stage"] == "running", "the hosts to meet")
    stand.await_terminal()
    for bar_ms in range(start_ms + BAR_MS, closes_ms + 2 * BAR_MS, BAR_MS):
        stand.follow(bar_ms + 3 * SECOND_MS)
        stand.await_brain()
    status = stand.status()
    stand.stop(muscle)
    stand.stop(brain)

    closed_bars = data(stand, "bar_closed")
    assert sum(bar["backfill"] and bar["bar"]["minutes"] == 5 for bar in closed_bars) == 18_000
    [opened], [closed] = data(stand, "position_opened"), data(stand, "position_closed")
    assert opened["strategy"] == "brain" and abs(milliseconds(opened["time"]) - opens_ms) < BAR_MS
    assert closed["reason"] in ("trailing_stop", "tight_stop")

    truth = stand.ask("state")
    _, entry, half, rest = truth["deals"]
    buy, *later = truth["requests"]
    assert {request["retcode"] for request in truth["requests"]} == {10009}
    assert entry["entry"] == 0 and 0 < buy["stop"] < entry["price"]
    assert half["volume"] == pytest.approx(entry["volume"] / 2, abs=0.01)
    assert half["price"] > entry["price"] and half["reason"] == 3, "by the Expert Advisor"
    stops = [request["stop"] for request in later if request["action"] == 6]
    assert sum(stop > entry["price"] for stop in stops) >= 2, "break-even, and then trailing"
    assert stops == sorted(set(stops))
    assert rest["reason"] == 4 and rest["price"] <= stops[-1], "by the stop"
    assert half["volume"] + rest["volume"] == pytest.approx(entry["volume"])
    assert truth["positions"] == [] and data(stand, "alert") == []

    assert_same_balance(stand, status)
    assert_replays(rickbrain, stand.home / "log")
    assert_replays(rickbrain, brain_home / "log")
    print(f"{rfc3339(opens_ms)} to {rfc3339(closes_ms)}: {len(stops)} stops, {truth['balance']}")


def test_every_real_tick_arrives_once_through_two_kills(
    rickbrain: Rickbrain, stand: Stand, shared: Path
) -> None:
    table = pyarrow.parquet.read_table(shared / "data/market/eurusd_ticks_2025_09_mt5.parquet")
    rows = zip(*(table[name].to_pylist() for name in ("time_msc", "bid", "ask")), strict=True)
    # The file has the server's time, which in September is three hours ahead.
    ticks = [(time_ms - 3 * HOUR_MS, round(bid, 5), round(ask, 5)) for time_ms, bid, ask in rows]
    stand.configure(mode="off", symbols=["EURUSD"])
    stand.open_terminal(ticks[0][0])
    stand.tell("symbol EURUSD digits 5 contract 100000")
    stand.tape("EURUSD", ticks)
    stand.tell(f"start {stand.terminal_port}")
    muscle = stand.start_muscle()
    stand.await_terminal()

    stand.follow(ticks[60_000][0], 25 * SECOND_MS)
    muscle.kill()
    muscle.wait()
    stand.follow(stand.now_ms + 10 * 60 * SECOND_MS)
    muscle = stand.start_muscle()
    stand.await_terminal()
    stand.follow(ticks[200_000][0], BAR_MS)
    stand.tell("kill")
    stand.tell(f"start {stand.terminal_port}")
    stand.follow(ticks[-1][0] + BAR_MS, BAR_MS)
    # A muscle that stops leaves unread ticks for its next start.
    last = ("log", "show", "--log", stand.home / "log", "--type", "tick", "--json", "--from")
    newest = rfc3339(ticks[-1][0])
    wait_until(lambda: newest[:23] in stand.run(*last, newest), "the last tick")
    stand.stop(muscle)

    recorded = [(milliseconds(one["time"]), one["bid"], one["ask"]) for one in data(stand, "tick")]
    assert len(recorded) == len(ticks) == 434_926
    assert recorded == ticks
    assert len(data(stand, "terminal_connected")) == 3
    assert stand.ask("state")["requests"] == []
    assert_replays(rickbrain, stand.home / "log")


def naps_of(process: int) -> int:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split("\nvoluntary_ctxt_switches:")[1].split()[0])


def test_the_terminals_clock_waits_for_the_answer_to_its_heartbeat(stand: Stand) -> None:
    """If it went on at any other command, it would leave a muscle on a slow disk hours behind."""
    secret = (stand.root / "MQL5/Files/RickBrain/secret.txt").read_bytes().strip()
    start_ms = milliseconds("2025-06-03T10:00:00Z")
    stand.open_terminal(start_ms)
    stand.tell(f"start {stand.terminal_port}")
    address = ("127.0.0.1", stand.terminal_port)
    with ThreadPoolExecutor() as pool, socket.create_server(address) as server:
        server.settimeout(PATIENCE_SECONDS)
        following = pool.submit(stand.follow, start_ms + HOUR_MS, BAR_MS)
        connection, _ = server.accept()
        connection.settimeout(PATIENCE_SECONDS)
        with connection, connection.makefile() as lines:
            _, _, nonce = lines.readline().split()
            proof = hmac.new(secret, f"muscle {nonce} 1".encode(), "sha256").hexdigest()
            connection.sendall(f"CHALLENGE 1 {proof}\n".encode())
            assert "BEAT\n" in lines
            beat_ms = stand.shown_ms()
            connection.sendall(b"CALENDAR 0 1\n")
            # It naps between looks at its socket, so twenty naps later it has seen that line.
            naps = naps_of(stand.terminal.pid)
            wait_until(lambda: naps_of(stand.terminal.pid) > naps + 20, "the terminal to look")
            assert stand.shown_ms() == beat_ms
            connection.sendall(b"BEAT\n")
            assert "BEAT\n" in lines
            assert (stand.shown_ms() - beat_ms) // BAR_MS == 1
    following.result()


def doctor(stand: Stand, *arguments: object) -> dict[str, Any]:
    process = stand.start("doctor", stand.home, "--json", *arguments)
    stand.follow_until(lambda: process.poll() is not None, "the doctor")
    report, _ = json.JSONDecoder().raw_decode(stand.output("doctor"))
    assert process.returncode == (0 if report["ok"] else 1)
    return {check["check"]: check for check in report["checks"]}


def refusal(stand: Stand, *arguments: object) -> str:
    muscle = stand.start("muscle", stand.home, *arguments)
    stand.follow_until(lambda: muscle.poll() is not None, "a refusal")
    assert muscle.returncode == 2
    return stand.output("muscle")


def test_from_a_fresh_terminal_through_shadow_to_the_guard_alone(
    rickbrain: Rickbrain, stand: Stand, btc: list[Tick]
) -> None:
    stand.set_rules("suspend_panic_close_minutes: 15")
    stand.configure()
    attach(stand, btc, milliseconds("2025-06-03T10:00:05Z"), hours=2)
    checks = doctor(stand, "--round-trip", 5001)
    assert all(check["verdict"] != "failed" for check in checks.values()), checks
    assert checks["BTCUSD history"]["detail"] == "18000 M5 bars"
    assert "UTC+03:00" in checks["server clock"]["detail"]
    assert checks["round trip: balance"]["verdict"] == "ok"

    muscle = stand.start_muscle()
    stand.await_terminal()
    # A stray caller waits its turn, and disturbs nothing.
    with socket.create_connection(("127.0.0.1", stand.terminal_port)) as stray:
        stray.sendall(b"GET / HTTP/1.1\r\n\r\n")
        stand.follow(stand.now_ms + HOUR_MS // 2)
    assert stand.status()["mode"] == "shadow"
    assert "Expert Advisor is WATCHING" in doctor(stand)["terminal"]["detail"]
    stand.stop(muscle)
    assert data(stand, "terminal_lost") == []

    stand.configure(mode="active", **ACCOUNT)
    assert "this log holds 0." in refusal(stand)
    stand.configure(mode="active", **ACCOUNT | {"login": 5002})
    stand.approve_active()
    assert "it is on account 5001" in refusal(stand, "--waive-shadow", "the wrong account")

    # A position of ours that this log has never seen.
    stand.tell(f"open BTCUSD buy 0.1 100000 {2**62 + 7}")
    stand.configure(mode="active", **ACCOUNT)
    assert "signed approval for account 5001" in refusal(stand, "--waive-shadow", "unsigned")
    assert stand.approve_active()["scorecard"]["enough_trades_by"]
    muscle = stand.start_muscle("--waive-shadow", "a test terminal")
    stand.follow_until(lambda: "is SYNCED" in (stand.status()["terminal"] or ""), "the sync")
    wait_until(lambda: "today's floor 95000.00" in stand.output("muscle"), "the floors")
    assert len(stand.status()["positions"]) == 1
    muscle.kill()
    muscle.wait()
    died_ms = stand.now_ms
    for seconds, held in [(15 * 60 + 20, 1), (15 * 60 + 40, 0)]:
        stand.follow(died_ms + seconds * SECOND_MS, SECOND_MS)
        assert len(stand.ask("state")["positions"]) == held

    muscle = stand.start_muscle()
    stand.await_terminal()
    status = stand.status()
    stand.stop(muscle)
    assert [closed["reason"] for closed in data(stand, "position_closed")][-1] == "panic_close"
    assert_same_balance(stand, status)
    assert_replays(rickbrain, stand.home / "log")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"mode": "live"}, "`off`, `shadow`, `active`"),
        ({"mode": "active"}, "needs `login` and `server`"),
        ({"login": 5001}, "login and server go together"),
        ({"symbols": []}, "must list 1 to"),
        ({"symbols": ["BTCUSD", "BTCUSD"]}, "BTCUSD twice"),
        ({"symbols": ["BTCUSD.x"]}, "BTCUSD.x has no spec"),
        ({"port": 0}, "host.toml"),
        ({"backfill_hours": 2**31}, "8000 at most"),
    ],
)
def test_a_mistake_in_the_settings_stops_the_start(
    rickbrain: Rickbrain, stand: Stand, keys: dict[str, object], cause: str
) -> None:
    stand.configure(**keys)
    assert cause in rickbrain.run("muscle", "--config", stand.home, code=2).stderr
