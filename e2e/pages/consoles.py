"""Consoles to look at, and accounts behind them."""

import http.client
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from background import running
from conftest import Rickbrain
from live import Home, Host, is_trading, pair, tick_feed
from playwright.sync_api import Page
from relay import Relay

Start = Callable[..., Host]
MARKUP = "=1+1<img src=x onerror=alert(1)></td><script>alert(2)</script>\x1b[2J\x9b\u202e"
SERVED = '[console]\nlisten = "127.0.0.1:0"\n'
CALLERS = ("swing", "trend", "carry")


@contextmanager
def console(rickbrain: Rickbrain, log: Path, *options: object) -> Iterator[str]:
    command = ["console", "--log", log, "--listen", "127.0.0.1:0", "--json", *options]
    with running(rickbrain, *command) as process:
        yield json.loads(process.stdout.readline())["url"]


def ask(
    url: str, method: str = "GET", body: str | None = None, **headers: str
) -> http.client.HTTPResponse:
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.netloc, timeout=30)
    form = {} if body is None else {"Content-Type": "application/x-www-form-urlencoded"}
    connection.request(method, f"{address.path}?{address.query}", body, form | headers)
    return connection.getresponse()


def search(page: Page, text: object) -> None:
    page.get_by_role("searchbox").fill(str(text))
    with page.expect_navigation():
        page.keyboard.press("Enter")


def sign_in(page: Page, token: str) -> None:
    """On the form."""
    page.get_by_label("Token").fill(token)
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()


class Account:
    """Paper trading by three callers of the API. A brain serves the console, at `url`."""

    def __init__(
        self, rickbrain: Rickbrain, root: Path, start: Start, paired: bool = False, **rules: object
    ) -> None:
        self.start, self.home = start, self._home(rickbrain, root / "muscle", rules)
        self.feed = tick_feed(root, 5)
        if paired:
            self.brain_home = self._home(rickbrain, root / "brain", rules)
            self.relay = Relay("")
            pair(self.home, self.brain_home, self.relay.address)
            self.start_muscle()
            self.brain = start(self.brain_home, "brain")
        else:
            self.muscle = self.brain = start(self.home, "run", *self.feed)
        self.url = self.brain.wait_for("console")["url"]
        self.muscle.wait_for_status(lambda now: is_trading(now) and now["link"]["connected"])

    @staticmethod
    def _home(rickbrain: Rickbrain, path: Path, rules: dict[str, object]) -> Home:
        home = Home(rickbrain, path, **rules)
        own = {"http": True, "heartbeat": False, "risk_per_trade_pct": 0.002}
        listed = [{"name": name, **own} for name in CALLERS]
        (path / "strategies.yaml").write_text(json.dumps(listed))
        (path / "host.toml").write_text(SERVED)
        return home

    def start_muscle(self) -> None:
        self.muscle = self.start(self.home, "muscle", *self.feed)
        self.relay.target = self.muscle.address

    def buy(self, strategy: str, **more: object) -> Any:
        """Gives the position, as the status has it."""
        token = self.home.token("read,signal", strategy)
        bars = self.muscle.http("/api/v1/bars?symbol=BTCUSD&count=1", token)[1]["bars"]
        levels = {
            "stop": round(bars[0]["close"] - 2_000),
            "target": round(bars[0]["close"] + 4_000),
        }
        order = {"trace_id": "in", "symbol": "BTCUSD", "action": "buy", **levels, **more}
        code, answer = self.muscle.http("/api/v1/orders", token, order)
        assert (code, answer["action_taken"]) == (200, "ORDER_SENT"), answer
        self.muscle.wait_for_status(lambda _: strategy in self.held())
        return self.held()[strategy]

    def held(self) -> dict[str, Any]:
        return {one["strategy"]: one for one in self.muscle.status()["positions"]}

    def commands(self) -> list[Any]:
        records = self.home.records("commanded")
        return [one["data"] for one in records if one["stream"].startswith("muscle")]
