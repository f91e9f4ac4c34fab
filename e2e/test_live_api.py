"""The HTTP API, over real sockets."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from conftest import Rickbrain
from live import Home, Host, is_trading, signal_body, tick_feed, until
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

ROOT = Path(__file__).parent.parent
SCOPES = ["read", "signal", "operate", "replicate"]
SIGNAL, PING = "/api/v1/signal", "/api/v1/ping"
Start = Callable[..., Host]


class Muscle:
    """A muscle alone, with a token for each scope."""

    def __init__(self, home: Home, start: Start, speed: float = 5) -> None:
        self.home, self.tokens = home, {scope: home.token(scope, scope) for scope in SCOPES}
        self.host = start(home, "muscle", *tick_feed(home.path, speed))
        self.hash = self.host.wait_for_status(is_trading)["config_hash"]

    def signal(self, name: str, state: int = 1, **more: object) -> tuple[int, Any]:
        body = signal_body(self.hash, name, state) | more
        return self.host.http(SIGNAL, self.tokens["signal"], body)

    def ping(self, config_hash: str | None = None) -> tuple[int, Any]:
        body = {"config_hash": config_hash or self.hash, "sender": "test", "current_state": 0}
        return self.host.http(PING, self.tokens["signal"], body)

    def websocket(self, path: str, scope: str) -> Any:
        headers = {"Authorization": f"Bearer {self.tokens[scope]}"}
        return connect(f"ws://{self.host.address}{path}", additional_headers=headers)

    def raw(self, data: bytes) -> socket.socket:
        host, port = self.host.address.split(":")
        connection = socket.create_connection((host, int(port)), timeout=30)
        connection.sendall(data)
        return connection


@pytest.fixture
def home(rickbrain: Rickbrain, tmp_path: Path) -> Home:
    return Home(rickbrain, tmp_path / "home")


@pytest.fixture
def muscle(home: Home, start: Start) -> Muscle:
    return Muscle(home, start)


def outcome(answer: tuple[int, Any]) -> tuple[int, str, str | None]:
    return answer[0], answer[1]["action_taken"], answer[1]["rejection_reason"]


def test_a_signal_trades_once_however_often_it_is_sent(muscle: Muscle) -> None:
    assert outcome(muscle.signal("flat", 0)) == (200, "NONE", None)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(muscle.signal, ["mine"] * 8))
    assert outcome(answers[0]) == (200, "ORDER_SENT", None) and answers[0][1]["order_ticket"]
    assert answers == [answers[0]] * 8
    assert outcome(muscle.signal("another")) == (200, "NONE", None)
    assert len(muscle.home.records("order_requested")) == 1

    code, pong = muscle.ping()
    assert (code, pong["status"], pong["position_symbol"]) == (200, "ALIVE", "BTCUSD")
    assert pong["active_trades"][0]["sl"] == pong["position_sl"] < pong["active_trades"][0]["entry"]
    assert outcome(muscle.signal("out", 0)) == (200, "SL_TIGHTENED", None)
    code, story = muscle.host.http("/api/v1/traces/mine", muscle.tokens["read"])
    assert code == 200 and answers[0][1]["trace_id"] in json.dumps(story)
    assert muscle.host.http("/api/v1/traces/nobody", muscle.tokens["read"])[0] == 404


def test_a_host_keeps_outlines_and_an_index_that_the_command_shares(
    home: Home, start: Start
) -> None:
    first = Muscle(home, start)
    first.signal("mine")
    first.host.stop()
    host = start(home, "muscle", *tick_feed(home.path, 5))
    host.wait_for_status(is_trading)
    until(lambda: list(home.log.glob("outlines/muscle-*/*")))
    code, story = host.http("/api/v1/traces/mine", first.tokens["read"])
    assert code == 200 and list(home.log.glob("index-*/extract"))
    assert home.rickbrain.json("trace", "mine", "--log", home.log)["trace_id"] == story["trace_id"]


def test_a_ping_of_zero_lets_go_even_if_the_last_one_said_the_same(muscle: Muscle) -> None:
    body = {"config_hash": muscle.hash, "states": {"BTCUSD": 0}}
    muscle.host.http(PING, muscle.tokens["signal"], body)
    assert outcome(muscle.signal("in"))[1] == "ORDER_SENT"
    _, pong = muscle.host.http(PING, muscle.tokens["signal"], body)
    assert pong["active_trades"][0]["status"] == "TIGHT"


def test_each_refusal_has_its_status(muscle: Muscle) -> None:
    http, token = muscle.host.http, muscle.tokens["signal"]
    assert outcome(muscle.signal("short", -1)) == (400, "REJECTED", "short_not_supported")
    assert outcome(muscle.signal("a", config_hash="0" * 12)) == (409, "REJECTED", "E-CONFIG-DESYNC")
    assert outcome(muscle.signal("b", entropy_factor=0.1)) == (403, "REJECTED", "low_entropy")
    assert outcome(muscle.signal("c", timestamp="2031-03-03T00:00:00Z"))[2] == "stale_signal"
    assert outcome(muscle.signal("d", symbol="DOGE")) == (403, "REJECTED", "unknown_symbol")
    for wrong in [{"state": 2}, {"confidence": 1.5}, {"confidence": "high"}, {"trace_id": ""}]:
        code, problem = http(SIGNAL, token, signal_body(muscle.hash, "e") | wrong)
        assert code == 422 and next(iter(wrong)) in problem["detail"]
    for garbage in [b"{", b"[]", b"\xff\xfe", b"{}", b'{"a":' * 3_000]:
        assert http(SIGNAL, token, garbage)[0] == 422
    assert http(SIGNAL, token, b" " * 66_000)[0] == 413
    assert (http("/nowhere")[0], http(SIGNAL, token)[0]) == (404, 405)
    for claim, code in [(muscle.hash, 200), ("0" * 12, 409)]:
        answer = http("/api/v1/config_sync", token, {"config_hash": claim})
        assert (answer[0], answer[1]["config_hash"]) == (code, muscle.hash)

    assert muscle.home.ask("halt", "--reason", "lunch")["halts"] == ["operator"]
    assert (outcome(muscle.signal("f"))[:2], muscle.ping()[0]) == ((423, "REJECTED"), 423)
    assert http("/health")[1]["status"] == "degraded"
    assert muscle.home.ask("resume")["halts"] == []
    assert [one["data"]["reason"] for one in muscle.home.records("commanded")] == ["lunch", ""]
    muscle.home.rickbrain.run("account", "switch", "--config", muscle.home.path, code=1)

    muscle.ping("0" * 12)
    assert http("/health")[0] == 503
    muscle.ping()
    assert http("/health")[0] == 200


def test_the_thirteenth_signal_of_a_minute_is_refused_with_one_alert(
    home: Home, start: Start
) -> None:
    muscle = Muscle(home, start, speed=1)
    codes = [muscle.signal(f"flat-{number}", 0)[0] for number in range(20)]
    assert codes == [200] * 12 + [429] * 8
    muscle.host.wait_for("alert", code="rate_limit")
    assert len(home.records("alert")) == 1


def test_a_caller_speaks_for_500_symbols_at_once(home: Home, start: Start) -> None:
    names = [f"SYMBOL.WITH.A.LONG.NAME.{number:07}" for number in range(500)]
    home.set_rules(symbols={name: {"like": "BTCUSD"} for name in names})
    muscle = Muscle(home, start, speed=1)
    with ThreadPoolExecutor(len(names)) as pool:
        answers = pool.map(lambda name: muscle.signal("close", 0, symbol=name)[0], names)
        assert Counter(answers) == {200: 500}
    ping = {"config_hash": muscle.hash, "states": dict.fromkeys(names, 0)}
    assert muscle.host.http("/api/v1/ping", muscle.tokens["signal"], ping)[0] == 200
    assert (len(home.records("signal")), home.records("alert")) == (500, [])


def test_a_silent_strategy_is_suspended_until_it_pings(home: Home, start: Start) -> None:
    home.set_rules(suspend_after_seconds=5)
    muscle = Muscle(home, start)
    muscle.ping()
    muscle.host.wait_for("suspended")
    assert outcome(muscle.signal("late")) == (503, "SUSPENDED", "suspended")
    assert muscle.host.http("/health")[1]["suspend_active"]
    muscle.ping()
    assert outcome(muscle.signal("alive"))[:2] == (200, "ORDER_SENT")


def test_every_token_is_tried_on_every_route(muscle: Muscle) -> None:
    paths = json.loads((ROOT / "schemas/openapi.json").read_text())["paths"]
    revoked = muscle.home.token(",".join(SCOPES), "gone")
    muscle.home.ask("token", "revoke", "gone")
    assert len(paths) >= 12
    for path, operations in paths.items():
        ((method, operation),) = operations.items()
        needed = [scope for way in operation["security"] for scope in way["token"]]
        assert bool(needed) == (path != "/health")
        bearers = muscle.tokens | {"none": None, "made up": "rb_" + "0" * 64, "revoked": revoked}
        for name, token in bearers.items():
            code, _ = muscle.host.http(path.format(id="x"), token, {} if method == "post" else None)
            assert str(code) in operation["responses"], (path, name)
            refusal = 403 if name in SCOPES else 401
            is_allowed = not needed or name in needed
            assert code not in (401, 403) if is_allowed else code == refusal, (path, name)


def test_revoking_a_token_closes_its_socket(muscle: Muscle) -> None:
    with muscle.websocket("/api/v1/events", "read") as events, pytest.raises(ConnectionClosed):
        events.recv(30)
        muscle.home.ask("token", "revoke", "read")
        for _ in range(1_000):
            events.recv(30)


def megabytes(host: Host) -> float:
    status = Path(f"/proc/{host.process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1_000


def test_floods_and_garbage_grow_nothing_and_leave_the_operator_a_way_in(muscle: Muscle) -> None:
    assert outcome(muscle.signal("open"))[1] == "ORDER_SENT"
    head = f"POST {SIGNAL} HTTP/1.1\r\nAuthorization: Bearer {muscle.tokens['signal']}\r\n"
    slow_body = muscle.raw(f"{head}Content-Length: 99\r\n\r\n{{".encode())
    assert b" 408 " in slow_body.recv(99)
    assert b" 400 " in muscle.raw(b"?" + os.urandom(99).replace(b"\n", b"") + b"\0\r\n\r\n").recv(
        99
    )
    assert b" 431 " in muscle.raw(b"GET / HTTP/1.1\r\nX: " + b"x" * 16_384).recv(99)
    assert muscle.raw(b"\x16" + os.urandom(99)).recv(99)[:1] in (b"", b"\x15")

    deaf = [muscle.websocket("/api/v1/events?after=start", "read") for _ in range(16)]
    with pytest.raises(InvalidStatus, match="429"):
        muscle.websocket("/api/v1/events", "read")
    idle = [muscle.raw(b"GET /health HT") for _ in range(700)]
    with contextlib.suppress(ConnectionResetError):
        assert idle[0].recv(1) == b""
    with ThreadPoolExecutor(8) as pool:
        flood = [pool.submit(muscle.signal, f"flood-{number}") for number in range(3_000)]
        until(flood[300].done)
        muscle.home.ask("flatten")
        muscle.host.wait_for("position_closed")
        assert not flood[-1].done(), "the position was closed only after the flood"
    codes = Counter(answer.result()[0] for answer in flood)
    assert codes[429] > 2_900 and len(muscle.home.records("signal")) < 60
    assert megabytes(muscle.host) < 100
    for connection in idle + [consumer.socket for consumer in deaf]:
        connection.close()

    muscle.host.stop()
    files = (muscle.home.path / "secrets").iterdir()
    secrets = [*muscle.tokens.values(), *(file.read_text().strip() for file in files)]
    said = muscle.home.rickbrain.run("log", "show", "--log", muscle.home.log, "--json").stdout
    said += json.dumps(muscle.host.lines) + json.dumps([answer.result() for answer in flood])
    said += "".join(
        file.name + file.read_text() for file in (muscle.home.path / "tokens").iterdir()
    )
    assert not [secret for secret in secrets if secret in said]


def test_the_example_strategy_trades_with_the_muscle_alone(home: Home, start: Start) -> None:
    environment = os.environ | {"RICKBRAIN_TOKEN": home.token("read,signal", "cross")}
    host = start(home, "muscle", "--feed", "synthetic", "--speed", 6_000)
    host.wait_for_status(lambda status: status["clock"] > "2030")
    command = [sys.executable, ROOT / "examples/strategy.py", host.address, "BTCUSD"]
    with subprocess.Popen(
        command, env=environment | {"PYTHONPATH": str(ROOT / "python")}
    ) as strategy:
        try:
            host.wait_for("position_closed")
        finally:
            strategy.kill()
    host.stop()
    assert home.records("position_opened")[0]["data"]["strategy"] == "cross"
    assert home.replays()
