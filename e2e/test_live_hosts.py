"""Two hosts and a mirror, paired from empty directories."""

import json
import subprocess
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

import pytest
from conftest import Rickbrain
from live import Home, Host, is_trading, pair, signal_body, tick_feed, until
from websockets.sync.client import connect

Start = Callable[..., Host]


def test_a_real_month_is_traded_as_the_backtest_trades_it(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path, start: Start, free_port: Callable[[], int]
) -> None:
    muscle, brain, mirror = (Home(rickbrain, tmp_path / name) for name in ("m", "b", "r"))
    address = f"127.0.0.1:{free_port()}"
    pair(muscle, brain, address)
    pair(muscle, mirror, address, "--mirror")
    file = shared / "data/market/btcusd_m5_2025.csv"
    month = ["--symbol", "BTCUSD", "--from", "2025-05-01", "--to", "2025-06-01"]

    followers = [start(brain, "brain"), start(mirror, "mirror")]
    start(muscle, "muscle", "--feed", file, *month, "--speed", "max", "--listen", address).wait(280)
    for host in followers:
        host.stop()

    assert len(muscle.heads()) == 2
    assert muscle.heads() == brain.heads() == mirror.heads()
    assert muscle.replays() and brain.replays()
    rickbrain.run("backtest", file, *month, "--log", tmp_path / "backtest")
    expected = rickbrain.json_lines(
        "log", "show", "--log", tmp_path / "backtest", "--type", "position_opened"
    )
    opened = brain.records("position_opened")
    assert len(opened) >= 3
    for live, tested in zip(opened, expected, strict=True):
        # Live, the next bar has opened by the time a signal comes, and the stop hangs from that.
        stop = pytest.approx(tested["data"]["initial_stop"], rel=1e-4)
        assert live["data"] == tested["data"] | {"initial_stop": stop}


def test_a_stranger_is_told_why_it_is_turned_away(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    muscle, stranger = Home(rickbrain, tmp_path / "m"), Home(rickbrain, tmp_path / "s")
    address = start(muscle, "muscle", *tick_feed(tmp_path, 1)).address
    unpaired = start(stranger, "brain", "--muscle", address)
    assert "not the paired one" in unpaired.wait_for("link_down")["message"]
    unpaired.stop()

    pair(muscle, stranger, address)
    muscle.ask("token", "revoke", "paired-brain")
    assert "does not know our token" in start(stranger, "brain").wait_for("link_down")["message"]
    assert not any(name.startswith("muscle") for name in stranger.heads())


def test_a_brain_with_another_config_is_critical_until_it_is_mended(
    rickbrain: Rickbrain, tmp_path: Path, start: Start, free_port: Callable[[], int]
) -> None:
    muscle, brain = Home(rickbrain, tmp_path / "m"), Home(rickbrain, tmp_path / "b")
    address = f"127.0.0.1:{free_port()}"
    pair(muscle, brain, address)
    brain.set_rules(risk_per_trade_pct=0.02)
    thinking = start(brain, "brain")
    trading = start(muscle, "muscle", *tick_feed(tmp_path, 1), "--listen", address)
    trading.wait_for("alert", code="config_mismatch")
    until(lambda: trading.http("/health")[0] == 503)

    thinking.stop()
    (brain.path / "compliance.yaml").write_text((muscle.path / "compliance.yaml").read_text())
    start(brain, "brain")
    until(lambda: trading.http("/health")[1]["status"] == "healthy")
    assert "connected" in rickbrain.run("status", "--config", brain.path).stdout


def test_a_stop_sees_an_order_through_and_seals_the_log(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    home = Home(rickbrain, tmp_path / "home")
    token, host = home.token("signal"), start(home, "run", *tick_feed(tmp_path, 1, 3))
    body = signal_body(host.wait_for_status(is_trading)["config_hash"], "last")
    caller = Thread(target=host.http, args=["/api/v1/signal", token, body])
    caller.start()
    host.wait_for("order_requested")
    host.stop()
    caller.join()

    assert len(home.records("position_opened")) == 1
    for stream in rickbrain.json("log", "verify", "--log", home.log)["streams"]:
        assert stream["sealed_seq"] == stream["head"]["seq"] and stream["signers"]
    always = {"timestamp", "level", "logger_name", "event", "trace_id"}
    assert all(always <= line.keys() for line in host.lines if line["event"])
    assert host.wait_for("signal")["trace_id"] == host.wait_for("position_opened")["trace_id"]


def test_consumers_resume_with_nothing_lost_or_doubled(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    home = Home(rickbrain, tmp_path / "home")
    headers = {"Authorization": f"Bearer {home.token('read')}"}
    muscle = start(home, "muscle", *tick_feed(tmp_path, 50))
    muscle.wait_for_status(is_trading)
    brain = start(home, "brain", "--log", tmp_path / "copy")
    brain.wait_for("link_up")

    def by_socket(host: Host) -> Callable[[str], list[Any]]:
        def take(after: str) -> list[Any]:
            url = f"ws://{host.address}/api/v1/events?type=tick&after={after}"
            with connect(url, additional_headers=headers, max_queue=None) as events:
                return [json.loads(events.recv(30)) for _ in range(60)]

        return take

    def by_command(after: str) -> list[Any]:
        options = ["--log", home.log, "--type", "tick", "--after", after, "--follow", "--json"]
        with subprocess.Popen([rickbrain.path, "log", "tail", *options], stdout=-1) as tail:
            lines = [json.loads(tail.stdout.readline()) for _ in range(60)]
            tail.kill()
        return lines

    seen: list[Any] = []
    for take in [by_socket(muscle), by_command, by_socket(brain)] * 2:
        seen += take(seen[-1]["position"] if seen else "start")
    assert [one["seq"] for one in seen] == [one["seq"] for one in home.records("tick")[:360]]


def test_a_running_host_pings_its_dead_man_and_warns_of_its_disk(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    paths = []

    class Monitor(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            paths.append(self.path)
            self.send_error(404, explain="No check is named hush")

    with HTTPServer(("127.0.0.1", 0), Monitor) as monitor:
        Thread(target=monitor.serve_forever, daemon=True).start()
        home = Home(rickbrain, tmp_path / "home")
        url = f"http://127.0.0.1:{monitor.server_port}/ping/hush"
        settings = f'low_disk_mb = 1_000_000_000\n[muscle]\ndead_man_url = "{url}"'
        (home.path / "host.toml").write_text(settings)
        host = start(home, "run", *tick_feed(tmp_path, 1), environment={"NO_PROXY": "*"})
        assert "No check is named (key)" in host.wait_for("dead_man_failed")["message"]
        host.wait_for("alert", code="low_disk")
        monitor.shutdown()
    assert paths == ["/ping/hush"] and "hush" not in json.dumps(host.lines)
    verdicts = {one["check"]: one["verdict"] for one in home.ask("doctor", code=1)["checks"]}
    assert (verdicts["config"], verdicts["log"]) == ("ok", "failed")
