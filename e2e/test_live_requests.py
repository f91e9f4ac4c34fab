"""A request does what was asked, or says that it did not."""

from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import Rickbrain
from live import Home, Host, is_trading, tick_feed
from test_live_api import PING, Muscle

Start = Callable[..., Host]


@pytest.fixture
def home(rickbrain: Rickbrain, tmp_path: Path) -> Home:
    return Home(rickbrain, tmp_path / "home")


def holding(home: Home, start: Start) -> Muscle:
    muscle = Muscle(home, start)
    assert muscle.signal("entry")[1]["action_taken"] == "ORDER_SENT"
    muscle.host.wait_for_status(lambda status: status["positions"])
    return muscle


def test_an_unknown_field_is_refused_and_a_documented_one_is_not(home: Home, start: Start) -> None:
    muscle = Muscle(home, start)
    for field in ("stop_loss", "take_profit", "lots", "price"):
        status, answer = muscle.signal("sized", **{field: 0.01})
        assert status == 422 and field in answer["detail"]
    for route, scope in [("flatten", "operate"), ("halt", "operate"), ("ping", "signal")]:
        body = {"symbol": "BTCUSD"} | ({"config_hash": muscle.hash} if route == "ping" else {})
        assert muscle.host.http(f"/api/v1/{route}", muscle.tokens[scope], body)[0] == 422
    assert home.records("signal,commanded,heartbeat") == []

    names = "sender timestamp_utc status last_received_tick_id current_state trace_id"
    ping = dict.fromkeys(names.split(), 1) | {"config_hash": muscle.hash}
    assert muscle.host.http(PING, muscle.tokens["signal"], ping)[0] == 200
    documented = {"fusion_method": "mean", "strategy_id": 7, "entropy_factor": 0.9}
    assert muscle.signal("plain", **documented)[1]["action_taken"] == "ORDER_SENT"


def test_an_id_belongs_to_its_symbol_and_names_one_entry(home: Home, start: Start) -> None:
    muscle = holding(home, start)
    assert muscle.signal("entry")[1]["action_taken"] == "ORDER_SENT"
    status, answer = muscle.signal("entry", confidence=0.95)
    assert (status, answer["rejection_reason"]) == (409, "trace_id_reused")

    assert muscle.signal("bar-7", 0, symbol="ETHUSD")[1]["action_taken"] == "NONE"
    assert muscle.signal("bar-7", 0)[1]["action_taken"] == "SL_TIGHTENED"
    assert muscle.signal("bar-7", 1)[0] == 409
    taken = [(one["data"]["symbol"], one["data"]["state"]) for one in home.records("signal")]
    assert taken == [("BTCUSD", "long"), ("ETHUSD", "flat"), ("BTCUSD", "flat")]


def test_an_exit_is_taken_under_the_entrys_id_and_another_hash(home: Home, start: Start) -> None:
    muscle = holding(home, start)
    status, answer = muscle.signal("entry", 0, config_hash="000000000000")
    assert (status, answer["action_taken"]) == (200, "SL_TIGHTENED")


def test_a_second_muscle_leaves_the_first_one_reachable(home: Home, start: Start) -> None:
    Muscle(home, start)
    second = start(home, "muscle", *tick_feed(home.path, 5))
    assert second.process.wait(30) != 0
    assert home.ask("halt")["halts"] == ["operator"]


@pytest.mark.parametrize("deleted", ["log", "log/muscle-*/*.seg"])
def test_a_host_whose_log_is_deleted_alerts_and_keeps_its_halt(
    home: Home, start: Start, deleted: str
) -> None:
    muscle = Muscle(home, start)
    home.ask("halt")
    path = max(home.path.glob(deleted))
    path.rename(home.path / "deleted")
    muscle.host.wait_for("alert", code="records_lost")
    assert muscle.host.wait_for_status(is_trading)["halts"] == ["operator"]
    muscle.host.stop()
    assert home.ask("log", "repair")["set_aside"] == []
