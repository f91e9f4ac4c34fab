"""Each host in a network namespace of its own, a cut link, and a real mail server. Needs root."""

import csv
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import pytest
from conftest import Rickbrain
from live import Home, Host, pair, until

MUSCLE_ADDRESS = "10.213.0.1:8080"
PASSWORD = "a-mail-password"
PANIC = timedelta(hours=8)
# An early partial close gives the muscle something to manage while it is alone.
RULES = {
    "suspend_panic_close_minutes": 8 * 60,
    "suspend_after_seconds": 10,
    "partial_close_at_r": 0.2,
}


def run(*command: object) -> str:
    words = [str(part) for part in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture
def inside() -> Iterator[dict[str, tuple[str, ...]]]:
    """For each host, the words that run a command in its namespace."""
    names = {side: f"rickbrain-{side}-{os.getpid()}" for side in ("muscle", "brain")}
    for name in names.values():
        run("ip", "netns", "add", name)
    try:
        ends = [("name", "wire", "netns", name) for name in names.values()]
        run("ip", "link", "add", *ends[0], "type", "veth", "peer", *ends[1])
        for number, name in enumerate(names.values(), 1):
            run("ip", "-n", name, "address", "add", f"10.213.0.{number}/24", "dev", "wire")
            run("ip", "-n", name, "link", "set", "wire", "up")
            run("ip", "-n", name, "link", "set", "lo", "up")
        yield {side: ("ip", "netns", "exec", name) for side, name in names.items()}
    finally:
        for name in names.values():
            run("ip", "netns", "delete", name)


@pytest.fixture
def mail_server(tmp_path: Path, inside: dict[str, tuple[str, ...]]) -> Iterator[Callable[[], None]]:
    """Starts mailpit beside the muscle, insisting on STARTTLS and a password."""
    key, certificate, users = tmp_path / "mail.key", tmp_path / "mail.pem", tmp_path / "users"
    run(
        *("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=localhost"),
        *("-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=CA:FALSE"),
        *("-keyout", key, "-out", certificate),
    )
    users.write_text(f"trader:{PASSWORD}\n")
    command = [
        *inside["muscle"],
        "mailpit",
        "--smtp",
        "127.0.0.1:2587",
        "--listen",
        "127.0.0.1:8025",
    ]
    command += ["--smtp-tls-cert", certificate, "--smtp-tls-key", key, "--smtp-auth-file", users]
    command += [
        "--quiet",
        "--smtp-require-starttls",
        "--disable-version-check",
        "--smtp-disable-rdns",
    ]
    servers: list[subprocess.Popen[bytes]] = []
    yield lambda: servers.append(subprocess.Popen(command))
    for server in servers:
        server.terminate()
        server.wait()


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text)


def pick_trade(home: Home, market: list[object], directory: Path) -> tuple[datetime, datetime]:
    """A trade that is managed early and held long, and the soonest entry after such a one."""
    log, file = directory / "backtest", directory / "trades.csv"
    home.ask("backtest", *market, "--log", log, "--trades", file)
    orders = home.rickbrain.json_lines("log", "show", "--log", log, "--type", "order_requested")
    trades = list(csv.DictReader(file.read_text().splitlines()))
    fitting = []
    for trade, following in zip(trades, trades[1:], strict=False):
        opened = moment(trade["opened_at"])
        ages = [moment(one["at"]) - opened for one in orders if moment(one["at"]) > opened]
        is_long = moment(trade["closed_at"]) - opened > PANIC + timedelta(hours=2)
        if is_long and timedelta(hours=2) < min(ages) < PANIC and opened.month > 3:
            fitting.append((opened, moment(following["opened_at"])))
    return min(fitting, key=lambda times: times[1] - times[0])


def test_a_cut_link_suspends_mails_panics_and_heals(
    rickbrain: Rickbrain,
    shared: Path,
    tmp_path: Path,
    start: Callable[..., Host],
    inside: dict[str, tuple[str, ...]],
    mail_server: Callable[[], None],
) -> None:
    muscle, brain = (Home(rickbrain, tmp_path / side, **RULES) for side in ("muscle", "brain"))
    pair(muscle, brain, MUSCLE_ADDRESS)
    file = shared / "data/market/btcusd_m5_2025.csv"
    opens, would_open_again = pick_trade(muscle, [file, "--symbol", "BTCUSD"], tmp_path)
    environment = {
        "SMTP_SERVER": "localhost",
        "SMTP_PORT": "2587",
        "SMTP_USER": "trader",
        "SMTP_PASS": PASSWORD,
        "ALERT_EMAIL_RECIPIENT": "trader@example.com",
        "SSL_CERT_FILE": str(tmp_path / "mail.pem"),
    }
    thinking = start(brain, "brain", under=inside["brain"])
    feed = ["--feed", file, "--symbol", "BTCUSD", "--speed", 9_000]
    feed += ["--from", f"{opens - timedelta(hours=3):%FT%TZ}", "--listen", MUSCLE_ADDRESS]
    trading = start(muscle, "muscle", *feed, under=inside["muscle"], environment=environment)

    def status() -> Any:
        options = ["--json", "--config", muscle.path]
        return json.loads(run(*inside["muscle"], rickbrain.path, "status", *options))

    def subjects() -> list[str]:
        script = "import urllib.request as u; print(u.build_opener(u.ProxyHandler({}))"
        script += ".open('http://127.0.0.1:8025/api/v1/messages?limit=500').read().decode())"
        inbox = json.loads(run(*inside["muscle"], sys.executable, "-c", script))
        return [message["Subject"] for message in inbox["messages"]]

    assert moment(trading.wait_for("position_opened")["at"]) == opens
    rule = "table inet cut { chain in { type filter hook input priority 0; iifname wire drop; }; }"
    for side in inside.values():
        run(*side, "nft", rule)
    suspended = trading.wait_for("suspended")
    until(lambda: status()["suspend_active"])
    # The first try finds no mail server, and trading does not wait for one.
    trading.wait_for("mail_failed")
    mail_server()
    closed = trading.wait_for("position_closed")
    until(lambda: moment(status()["clock"]) > would_open_again + timedelta(hours=2))
    healed = moment(status()["clock"])
    for side in inside.values():
        run(*side, "nft", "delete table inet cut")
    until(lambda: (now := status())["link"]["connected"] and not now["suspend_active"])
    until(lambda: any("Panic close" in subject for subject in subjects()))
    trading.stop()
    thinking.stop()

    since, panicked = moment(suspended["at"]), moment(closed["at"])
    assert timedelta(0) <= panicked - since - PANIC <= timedelta(minutes=5)
    orders = [
        (moment(one["at"]), *one["data"]["action"]) for one in muscle.records("order_requested")
    ]
    assert {action for at, action in orders if since < at < since + PANIC} == {"close", "move_stop"}
    signals = [one for one in brain.records("signal") if one["data"]["state"] == "long"]
    assert not [one for one in signals if since < moment(one["data"]["time"]) < healed]
    assert not [at for at, action in orders if action == "buy" and since < at <= healed]
    assert muscle.heads() == brain.heads() and brain.replays()
    bars = [one["data"]["bar"] for one in muscle.records("bar_closed")]
    taken = [one["data"]["data"].get("bar") for one in brain.records("received")]
    assert [bar for bar in taken if bar] == bars

    letters = subjects()
    assert sum("SUSPEND" in subject for subject in letters) == 1
    assert any("equity" in subject for subject in letters), "no daily summary"
    assert PASSWORD not in json.dumps(trading.lines)
