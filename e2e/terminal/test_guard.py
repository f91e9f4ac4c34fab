"""Guarding alone, from `init --guard` on, for somebody who trades by hand in the test terminal."""

import json
import shutil
import subprocess
from collections.abc import Callable
from http.client import HTTPConnection
from typing import Any

import pytest
from conftest import Rickbrain
from stand import HOUR_MS, SECOND_MS, Stand, milliseconds, wait_until

START_MS = milliseconds("2025-06-03T08:00:05Z")
# The muscle is given no spec for the share, and no catalogue has one.
LISTED, SHARE = "XAUUSD", "ACME"


class Trader:
    """Has followed docs/road/3-guard.md up to the start of the host."""

    def __init__(self, stand: Stand, console_port: int) -> None:
        self.stand, self.console_port = stand, console_port
        for folder in (stand.home, stand.root / "MQL5"):
            shutil.rmtree(folder)
        stand.open_terminal(START_MS)
        stand.tell("no_releases")
        stand.tell(f"symbol {LISTED} digits 2 contract 100 leverage 15 listed 1")
        stand.tell(f"currencies {LISTED} XAU USD")
        times = range(START_MS - HOUR_MS, START_MS + 4 * HOUR_MS, 2 * SECOND_MS)
        stand.tape(LISTED, ((time_ms, 3_350.0, 3_350.2) for time_ms in times))

        options = ("--guard", "--from-terminal", "--port", stand.terminal_port)
        init = stand.spawn("init", stand.home, *options)
        wait_until(lambda: "Waiting" in stand.output("init") or init.poll(), "init")
        shutil.copytree(stand.home / "MQL5", stand.root / "MQL5")
        stand.tell(f"start {stand.terminal_port}")
        stand.follow_until(lambda: init.poll() is not None, "init")
        assert "To guard it: rickbrain run" in stand.output("init"), stand.output("init")
        self.edit_host(":8083", f":{console_port}")
        self.edit_host("[terminal]", "low_disk_mb = 1\n[terminal]")
        stand.tell(f"symbol {SHARE} digits 2 contract 100 leverage 10 volume_max 100")
        stand.tell(f"currencies {SHARE} USD USD")

    def edit_host(self, old: str, new: str) -> None:
        path = self.stand.home / "host.toml"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def spawn(self, *options: str) -> subprocess.Popen[str]:
        listen = ("--listen", f"127.0.0.1:{self.stand.api_port}")
        return self.stand.start("run", self.stand.home, *listen, *options)

    def run(self, *options: str) -> subprocess.Popen[str]:
        host = self.spawn(*options)
        wait_until(lambda: "awaiting_terminal" in self.stand.output("run") or host.poll(), "run")
        assert host.poll() is None, self.stand.output("run")
        self.stand.await_terminal()
        return host

    def watch_share(self, price: float, seconds: int = 10) -> None:
        for _ in range(seconds // 2):
            self.stand.tell(f"quote {SHARE} {price} {price}")
            self.stand.follow(self.stand.now_ms + 2 * SECOND_MS, SECOND_MS // 2)

    def buy_share(self) -> None:
        """Each point is 1,000, and there is no stop."""
        self.watch_share(100)
        self.stand.tell(f"open {SHARE} buy 10 0 0 by hand")
        self.watch_share(100)

    def held(self) -> list[Any]:
        return list(self.stand.ask("state")["positions"])

    def alerts(self) -> list[Any]:
        return [record["data"] for record in self.stand.records("alert")]

    def first_page(self) -> str:
        connection = HTTPConnection("127.0.0.1", self.console_port, timeout=30)
        connection.request("GET", "/")
        page = connection.getresponse().read().decode()
        connection.close()
        return page


@pytest.fixture
def trader(stand: Stand, free_port: Callable[[], int]) -> Trader:
    return Trader(stand, free_port())


def test_it_warns_as_the_floor_nears_and_touches_nothing_until_the_kill_level(
    rickbrain: Rickbrain, trader: Trader
) -> None:
    stand = trader.stand
    assert rickbrain.json("config", "check", "--config", stand.home)["remarks"] == []
    host = trader.run()
    trader.buy_share()
    stand.tell(f"open {LISTED} sell 0.01 3400 777 another Expert Advisor")
    stand.tell(f"pending {LISTED} buy 0.01 0 0 by hand")
    # Longer than any strategy may be silent before its alert.
    trader.watch_share(100, seconds=7 * 60)
    assert (trader.alerts(), stand.status()["health"]) == ([], "healthy")

    # The console is a moment behind, so only a last price of its own shows that it has caught up.
    for price in (97.7, 99, 97.7, 96.4, 99, 95.9, 96.5):
        trader.watch_share(price)
    assert [alert["floor_near"]["percent"] for alert in trader.alerts()] == [50, 75, 90]
    assert (len(trader.held()), stand.ask("state")["requests"]) == (2, [])
    screen = rickbrain.run("status", "--config", stand.home).stdout
    assert "ACME 10 lots at 100, NO STOP, profit -3500.00; your own" in screen, screen
    assert "only guarded" in screen and "Link" not in screen, screen
    stand.follow_until(lambda: "-3,500.00" in trader.first_page(), "the console")
    page = trader.first_page()
    assert all(part in page for part in ("Room to lose", "999.80", "Your own positions", SHARE))
    assert '<div id="warnings"></div>' in page
    assert "at the closest 899.80 above" in page
    assert "STAY OPEN" in rickbrain.run("flatten", "--config", stand.home).stdout
    trader.watch_share(96.5)
    assert len(trader.held()) == 2

    trader.watch_share(95.45)
    state = stand.ask("state")
    assert (state["positions"], state["orders"]) == ([], 0)
    assert 95_000 < state["balance"] <= 95_500
    assert stand.status()["halts"] == ["daily", "operator"]
    trader.buy_share()
    assert trader.held() == []

    stand.stop(host)
    log = ("--log", stand.home / "log")
    streams = rickbrain.json("log", "verify", *log)["streams"]
    assert [one["stream"].split("-")[0] for one in streams] == ["muscle"]
    assert rickbrain.json("replay", *log)["identical"]


def test_the_expert_advisor_goes_on_guarding_without_the_host(trader: Trader) -> None:
    host = trader.run()
    trader.buy_share()
    trader.stand.stop(host)
    trader.stand.tell(f"step {3 * HOUR_MS}")
    trader.watch_share(96)
    assert len(trader.held()) == 1
    trader.watch_share(95.45)
    assert trader.held() == []


def test_guarding_does_not_admit_the_account_to_trading(trader: Trader) -> None:
    stand = trader.stand
    stand.stop(trader.run("--waive-shadow", "it is only a guard"))
    (stand.home / "strategies.yaml").write_text(json.dumps([{"name": "mine", "http": True}]))
    for options, need in [((), "24 hours of shadow"), (("--waive-shadow", "haste"), "approval")]:
        assert trader.spawn(*options).wait(60) == 2
        assert need in stand.output("run")


def test_in_shadow_it_says_that_nothing_is_guarded(rickbrain: Rickbrain, trader: Trader) -> None:
    home = ("--config", trader.stand.home)
    trader.edit_host('mode = "active"', 'mode = "shadow"')
    assert "Nothing is guarded" in rickbrain.run("config", "check", *home).stdout
    trader.run()
    assert "nothing guards the account" in trader.alerts()[0]["terminal"]["problem"]
    assert "NOTHING IS GUARDED" in rickbrain.run("status", *home).stdout
    wait_until(lambda: "Nothing is guarded" in trader.first_page(), "the console")
