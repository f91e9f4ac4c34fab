"""The first release's Expert Advisor files and active muscle, taken over by this build.

They were stored with a position open and the operator's halt in force. The test terminal keeps
nothing on disk, so each test gives a new one the same account.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest
from conftest import Rickbrain
from stand import SECOND_MS, Stand, milliseconds

STORED = Path(__file__).parents[2] / "crates/cli/tests/fixtures/v1"
OPENED_MS = milliseconds("2025-06-05T16:01:03.150Z")
STOPPED_MS = milliseconds("2025-06-05T16:01:20Z")
INTENT, STOP = 8990841833911222272, 62894.17


@pytest.fixture
def upgraded(stand: Stand) -> Stand:
    for name, place in [("muscle", stand.home), ("Files", stand.root / "MQL5/Files")]:
        shutil.rmtree(place)
        shutil.copytree(STORED / "terminal" / name, place)
    stand.configure(mode="active", login=5001, server="Test Broker-Demo", backfill_hours=80)
    stand.open_terminal(milliseconds("2025-06-05T16:00:05Z"))
    stand.tell("symbol BTCUSD commission_share 0.000325 slippage 5 swap_points -8000")
    with (STORED / "prices.csv").open() as file:
        bids = [
            (milliseconds(bar["timestamp"]) + 1_000 + minute * 60_000, float(bar[part]))
            for bar in csv.DictReader(file)
            for minute, part in enumerate(["open", "low", "high", "close"])
        ]
    stand.tape("BTCUSD", ((time_ms, bid, bid + 15) for time_ms, bid in bids))
    stand.follow(OPENED_MS, 50)
    stand.tell(f"open BTCUSD buy 0.63 {STOP} {INTENT}")
    stand.follow(STOPPED_MS, 50)
    stand.tell(f"start {stand.terminal_port}")
    return stand


def test_the_expert_advisor_guards_alone_by_its_old_files(upgraded: Stand) -> None:
    upgraded.tell("position 5000000002 stop 0")
    upgraded.follow(STOPPED_MS + 90 * SECOND_MS, SECOND_MS)
    state = upgraded.ask("state")
    assert "SUSPENDED" in state["chart"] and "everything closes at 95500.00" in state["chart"]
    assert [position["stop"] for position in state["positions"]] == [STOP]

    # The stored rules give the muscle 45 minutes, from when the old Expert Advisor last heard it.
    for minutes, held in [(45, 1), (46, 0)]:
        upgraded.follow(STOPPED_MS + minutes * 60 * SECOND_MS, SECOND_MS)
        assert len(upgraded.ask("state")["positions"]) == held


def test_the_muscle_keeps_its_stop_floors_and_halt_and_sees_the_trade_out(
    rickbrain: Rickbrain, upgraded: Stand
) -> None:
    before = json.loads((STORED / "printed/terminal/state.json").read_text())["muscle"]
    muscle = upgraded.start_muscle()
    upgraded.follow_until(lambda: "is SYNCED" in (upgraded.status()["terminal"] or ""), "the sync")
    status = upgraded.status()
    assert status["halts"] == before["halts"] == ["operator"]
    for figure in ("balance", "daily", "overall"):
        assert status["standing"][figure] == before["standing"][figure]
    assert [position["stop"] for position in status["positions"]] == [STOP]

    upgraded.run("flatten", "--config", upgraded.home)
    upgraded.follow_until(lambda: not upgraded.status()["positions"], "the close")
    upgraded.stop(muscle)
    truth = upgraded.ask("state")
    assert truth["positions"] == [] and len(truth["requests"]) == 1
    [opened], [closed] = (upgraded.records(kind) for kind in ("position_opened", "position_closed"))
    assert closed["data"]["opened_by"] == opened["trace_id"]
    assert closed["data"]["net_profit"] == pytest.approx(truth["balance"] - 100_000)
    assert upgraded.records("book_corrected") == []
    assert rickbrain.json("replay", "--log", upgraded.home / "log")["first_difference"] is None
