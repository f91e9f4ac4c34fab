"""A reload on an account that is trading, through the real Expert Advisor."""

import json
from pathlib import Path
from typing import Any

from conftest import Rickbrain
from stand import HOUR_MS, SECOND_MS, Stand, milliseconds

START_MS = milliseconds("2025-06-03T08:00:05Z")
ACCOUNT = {"login": 5001, "server": "Test Broker-Demo"}


def reload(stand: Stand) -> Any:
    return json.loads(stand.run("reload", "--config", stand.home, "--json"))["hosts"][0]["status"]


def list_strategy(home: Path, *symbols: str) -> None:
    listed = {"name": "mine", "http": True, "heartbeat": False, "symbols": symbols}
    (home / "strategies.yaml").write_text(json.dumps([listed]))


def test_the_guard_never_lets_go_and_then_holds_the_account_to_the_new_limit(
    rickbrain: Rickbrain, stand: Stand
) -> None:
    stand.configure(mode="active", symbols=["XAUUSD"], backfill_hours=1, **ACCOUNT)
    list_strategy(stand.home, "XAUUSD")
    stand.approve_active()
    stand.open_terminal(START_MS)
    stand.tell("symbol XAUUSD digits 2 contract 100 leverage 15")
    stand.tell("currencies XAUUSD XAU USD")
    stand.tell("symbol BTCUSD")
    fall_ms = START_MS + 120 * SECOND_MS
    times = range(START_MS - HOUR_MS, START_MS + HOUR_MS, SECOND_MS)
    gold = ((time_ms, 3_350.0 if time_ms < fall_ms else 3_322.0) for time_ms in times)
    stand.tape("XAUUSD", ((time_ms, bid, bid + 0.2) for time_ms, bid in gold))
    stand.tape("BTCUSD", ((time_ms, 60_000, 60_015) for time_ms in times))
    stand.tell(f"start {stand.terminal_port}")
    muscle = stand.start_muscle("--waive-shadow", "a test terminal")
    stand.await_terminal()
    # The fall costs 2,820: within the old limit, and past the new one's kill level of 2,700.
    stand.tell("open XAUUSD buy 1 0 0 by hand")
    stand.follow_until(lambda: "everything closes at 95500" in stand.ask("state")["chart"], "rules")

    stand.set_rules("max_daily_loss_pct: 0.03")
    list_strategy(stand.home, "XAUUSD", "BTCUSD")
    # The terminal stands still meanwhile, so nothing here was learnt from it anew.
    status = reload(stand)
    assert status["mt5_connected"] and status["standing"]["daily"]["kill"] == 97_300
    assert len(status["other_positions"]) == 1
    stand.follow_until(lambda: "everything closes at 97300" in stand.ask("state")["chart"], "rules")

    stand.follow(fall_ms + 10 * SECOND_MS, SECOND_MS // 2)
    stand.follow_until(lambda: stand.status()["halts"] == ["daily"], "the kill switch")
    assert stand.ask("state")["positions"] == []
    stand.stop(muscle)
    assert [len(stand.records(kind)) for kind in ("started", "terminal_connected")] == [1, 1]
    assert stand.records("terminal_lost") == []
    assert {tick["data"]["symbol"] for tick in stand.records("tick")} == {"XAUUSD", "BTCUSD"}
    assert rickbrain.json("replay", "--log", stand.home / "log")["identical"]


def test_active_takes_no_default_for_the_firms_terms_by_a_reload_either(
    rickbrain: Rickbrain, stand: Stand
) -> None:
    stand.configure(mode="active", **ACCOUNT)
    stand.approve_active()
    stand.open_terminal(START_MS)
    stand.start_muscle("--waive-shadow", "a test terminal")
    rules = stand.home / "compliance.yaml"
    kept = [line for line in rules.read_text().splitlines() if "daily_loss_base" not in line]
    rules.write_text("\n".join(kept))
    refusal = rickbrain.run("reload", "--config", stand.home, code=1).stderr
    assert "takes no default for daily_loss_base" in refusal
