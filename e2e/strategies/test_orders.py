"""Instructions over HTTP, the routes that go with them, and the operator's part."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from conftest import Rickbrain
from live import Home, Host, is_trading, tick_feed, until

LISTED = """
- { name: cron, http: true, heartbeat: false }
- { name: other, http: true, heartbeat: false, symbols: [BTCUSD], risk_per_trade_pct: 0.001 }
"""


class Account:
    def __init__(self, home: Home, start: Callable[..., Host]) -> None:
        (home.path / "strategies.yaml").write_text(LISTED)
        self.home, self.start, self.feed = home, start, tick_feed(home.path, 5)
        self.tokens = {name: home.token("read,signal", name) for name in ("cron", "other", "stray")}
        self.open()
        self.price = self.get("bars?symbol=BTCUSD&count=1")["bars"][0]["close"]

    def open(self) -> None:
        self.host = self.start(self.home, "muscle", *self.feed)
        self.host.wait_for_status(is_trading)

    def get(self, path: str) -> Any:
        code, answer = self.host.http(f"/api/v1/{path}", self.tokens["cron"])
        assert code == 200, answer
        return answer

    def order(self, name: str, action: str, by: str = "cron", **fields: object) -> tuple[int, Any]:
        body = {"trace_id": name, "symbol": "BTCUSD", "action": action, **fields}
        return self.host.http("/api/v1/orders", self.tokens[by], body)

    def outcome(self, *arguments: str, **fields: Any) -> tuple[int, str]:
        code, answer = self.order(*arguments, **fields)
        return code, answer["rejection_reason"] or answer["action_taken"]

    def operate(self, *arguments: object, code: int = 0) -> str:
        target = ("--config", self.home.path, "--url", f"http://{self.host.address}")
        done = self.home.rickbrain.run(*arguments, *target, code=code)
        return done.stdout + done.stderr


@pytest.fixture
def account(rickbrain: Rickbrain, tmp_path: Path, start: Callable[..., Host]) -> Account:
    return Account(Home(rickbrain, tmp_path / "home", allow_short="true"), start)


def test_a_short_lives_its_life_and_no_retry_doubles_anything(account: Account) -> None:
    stop, target = round(account.price + 2_000), round(account.price - 3_000)

    def sell(_: object = None) -> tuple[int, Any]:
        return account.order("in", "sell", stop=stop, target=target, lots=1_000, tag="mine")

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(sell, range(8)))
    code, sold = answers[0]
    assert answers == [answers[0]] * 8 and (code, sold["action_taken"]) == (200, "ORDER_SENT")
    assert (sold["stop"], sold["target"], sold["limited_by"]) == (stop, target, "risk_per_trade")
    assert 900 < sold["lots"] * (stop - sold["price"]) <= 1_000
    assert account.outcome("in", "sell", stop=stop + 1) == (409, "trace_id_reused")
    assert account.outcome("again", "sell", stop=stop) == (403, "position_open")
    assert account.outcome("up", "buy", "other", stop=target) == (403, "opposite_open")
    assert account.outcome("loose", "move", stop=stop + 1) == (403, "stop_would_loosen")
    assert account.outcome("tight", "move", stop=stop - 500) == (200, "MOVED")
    ping = {"config_hash": sold["config_hash"]}
    assert (
        account.host.http("/api/v1/ping", account.tokens["cron"], ping)[1]["position_side"]
        == "short"
    )

    half = account.order("half", "close", fraction=0.5)[1]
    until(lambda: account.get("positions")["positions"][0]["volume"] == half["lots"])
    account.host.stop()
    account.open()
    assert sell() == answers[0] and account.order("half", "close", fraction=0.5)[1] == half
    (held,) = account.get("positions?strategy=cron")["positions"]
    assert (held["side"], held["volume"], held["stop"]) == ("short", half["lots"], stop - 500)
    assert account.get("positions?strategy=other")["positions"] == []

    assert account.outcome("out", "close", config_hash="0" * 12) == (200, "CLOSING")
    (trade,) = until(lambda: account.get("trades")["trades"])
    assert (trade["side"], trade["exit_reason"], trade["tag"]) == ("short", "strategy", "mine")
    assert trade["volume"] == sold["lots"] and len(account.home.records("position_opened")) == 1
    account.host.stop()
    assert account.home.replays()


def test_a_waiting_entry_outlives_a_crash_and_not_a_halt(account: Account) -> None:
    far = {"limit": round(account.price - 5_000), "stop": round(account.price - 6_000)}
    for name in ("cron", "other"):
        assert account.outcome("wait", "buy", name, **far) == (200, "WAITING")
    account.host.kill()
    account.open()
    assert len(account.get("positions")["waiting"]) == 2
    assert "Waiting" in account.operate("status")

    account.operate("halt", "--strategy", "other")
    assert [one["strategy"] for one in account.get("positions")["waiting"]] == ["cron"]
    assert account.outcome("no", "buy", "other", stop=far["stop"]) == (423, "strategy_halted")
    assert account.outcome("gone", "cancel") == (200, "CANCELLED")
    assert account.outcome("yes", "buy", stop=far["stop"]) == (200, "ORDER_SENT")
    assert "no strategy has" in account.operate("halt", "--strategy", "nobody", code=1)
    account.operate("resume", "--strategy", "other")
    code, bought = account.order("now", "buy", "other", stop=far["stop"])
    assert code == 200 and bought["lots"] == 0.01

    assert "has several" in account.operate("close", "BTCUSD", code=2)
    account.operate("close", bought["order_ticket"])
    (trade,) = until(lambda: account.get("trades?strategy=other")["trades"])
    assert trade["exit_reason"] == "operator"
    assert [one["strategy"] for one in account.get("positions")["positions"]] == ["cron"]
    assert account.host.status()["halts"] == []


def test_what_is_wrong_is_named_and_changes_nothing(account: Account) -> None:
    stop = round(account.price - 2_000)
    for fields, word in [
        ({}, "stop"),
        ({"stop": stop, "take_profit": 1}, "take_profit"),
        ({"stop": stop, "risk_pct": 1.5}, "0.005 for 0.5%"),
        ({"stop": stop, "lots": 1, "risk_pct": 0.01}, "give one"),
        ({"stop": stop, "fraction": 0.5}, "does not go with"),
        ({"stop": -1}, "above 0"),
        ({"stop": 1e300}, "stop"),
    ]:
        code, problem = account.order("a", "buy", **fields)
        assert code == 422 and word in problem["detail"]
    assert account.outcome("b", "sell", stop=stop) == (403, "stop_on_wrong_side")
    assert account.outcome("c", "buy", "stray", stop=stop) == (403, "not_listed")
    assert account.outcome("d", "buy", stop=stop, config_hash="0") == (409, "E-CONFIG-DESYNC")
    assert account.outcome("e", "close") == (200, "NONE")
    assert account.home.records("order_requested") == []

    for query in ("bars", "bars?symbol=BTCUSD&timeframe=W1", "trades?count=0", "positions?x=1"):
        assert account.host.http(f"/api/v1/{query}", account.tokens["cron"])[0] in (400, 422)
    fives = account.get("bars?symbol=BTCUSD&count=24")["bars"]
    hours = account.get("bars?symbol=BTCUSD&timeframe=H1&count=2")["bars"]
    for hour, pieces in zip(hours, (fives[:12], fives[12:]), strict=True):
        assert (hour["time"], hour["close"]) == (pieces[0]["time"], pieces[-1]["close"])
        assert hour["high"] == max(piece["high"] for piece in pieces)
