"""From an empty directory to shadow trading, at a broker with a euro account and its own names."""

import json
import random
import shutil
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import pytest
from conftest import Rickbrain
from stand import HOUR_MS, SECOND_MS, Stand, Tick, milliseconds, rfc3339, wait_until

START_MS = milliseconds("2025-06-06T12:00:05Z")
PAYROLLS_MS = milliseconds("2025-06-06T12:30:00Z")
DOLLAR = 0.875
WEEKDAYS = " ".join(f"{day} 3900 85800" for day in range(1, 6))


@dataclass(frozen=True)
class Market:
    name: str
    price: float
    digits: int
    currencies: str
    terms: str


MARKETS = [
    Market("NAS100", 21_600, 2, "USD USD", f"rate {DOLLAR} leverage 15 swap_points -400"),
    Market("DE40.c", 24_300, 2, "EUR EUR", "leverage 20 swap_mode 5 swap_points -6 triple_day 5"),
    Market(
        "USDJPY.r", 144, 3, "USD JPY", f"rate {DOLLAR / 144} forex 1 contract 100000 leverage 30"
    ),
    Market("XAUUSD.r", 3_350, 2, "XAU USD", f"rate {DOLLAR} contract 100 leverage 15"),
    Market("BTCUSD", 104_000, 2, "BTC USD", f"rate {DOLLAR} leverage 2"),
]


def ticks(market: Market) -> Iterator[Tick]:
    chance, bid = random.Random(market.name), market.price
    for time_ms in range(START_MS - 100 * HOUR_MS, START_MS + 2 * HOUR_MS, 30 * SECOND_MS):
        bid += market.price * chance.uniform(-2e-4, 2e-4)
        yield time_ms, round(bid, market.digits), round(bid * 1.00005, market.digits)


@pytest.fixture
def broker(stand: Stand) -> Stand:
    """Nothing has been written yet, and no Expert Advisor runs."""
    for folder in (stand.home, stand.root / "MQL5"):
        shutil.rmtree(folder)
    stand.open_terminal(START_MS)
    stand.tell("currency EUR")
    stand.tell("set translated 1")
    stand.tell(f"release {PAYROLLS_MS} USD low Nonfarm Payrolls")
    for market in MARKETS:
        stand.tell(f"symbol {market.name} digits {market.digits} volume_max 100 {market.terms}")
        stand.tell(f"currencies {market.name} {market.currencies}")
        stand.tape(market.name, ticks(market))
        if market.name != "BTCUSD":
            stand.tell(f"sessions {market.name} {WEEKDAYS}")
    return stand


def init(stand: Stand, *arguments: object) -> tuple[int, str]:
    """Does what it asks of the user while it waits."""
    options = ("--from-terminal", "--port", stand.terminal_port, *arguments)
    process = stand.spawn("init", stand.home, *options)
    wait_until(lambda: "Waiting" in stand.output("init") or process.poll(), "init")
    if not (stand.root / "MQL5").exists():
        shutil.copytree(stand.home / "MQL5", stand.root / "MQL5")
        stand.tell(f"start {stand.terminal_port}")
    stand.follow_until(lambda: process.poll() is not None, "init")
    return process.returncode, stand.output("init")


class Strategy:
    def __init__(self, rickbrain: Rickbrain, stand: Stand) -> None:
        home = ("--config", stand.home)
        self.stand = stand
        self.token = rickbrain.json(
            "token", "create", "--name", "mine", "--scope", "signal", *home
        )["token"]
        self.hash = rickbrain.json("config", "hash", *home)["config_hash"]

    def post(self, route: str, **body: object) -> Any:
        connection = HTTPConnection("127.0.0.1", self.stand.api_port, timeout=30)
        text = json.dumps(body | {"config_hash": self.hash})
        connection.request(
            "POST", f"/api/v1/{route}", text, {"Authorization": f"Bearer {self.token}"}
        )
        answer = json.load(connection.getresponse())
        connection.close()
        return answer

    def buy(self, symbol: str) -> Any:
        """The reason for a refusal, or None."""
        self.post("ping")
        name = f"entry-{self.stand.now_ms}"
        answer = self.post("signal", symbol=symbol, state=1, confidence=0.8, trace_id=name)
        return answer.get("rejection_reason")


def test_five_markets_reach_shadow_trading_with_nothing_typed(
    rickbrain: Rickbrain, broker: Stand
) -> None:
    code, said = init(broker, "--symbol", "US100,GER40,USDJPY,gold,BTC")
    assert code == 0 and "100000.00 EUR, with the server's clock at ny+7" in said, said
    checked = rickbrain.json("config", "check", "--config", broker.home)
    names = [market.name for market in MARKETS]
    assert checked["symbols"] == sorted(names)
    assert (checked["rates_needed"], checked["remarks"]) == ({}, [])

    strategy = Strategy(rickbrain, broker)
    muscle = broker.start_muscle("--listen", f"127.0.0.1:{broker.api_port}")
    broker.await_terminal()
    broker.follow(START_MS + 6 * 60 * SECOND_MS, 5 * SECOND_MS)

    def open_position(symbol: str) -> None:
        assert strategy.buy(symbol) is None, symbol
        broker.follow(broker.now_ms + 35 * SECOND_MS, 5 * SECOND_MS)

    for symbol in ["NAS100", "DE40.c", "XAUUSD.r", "BTCUSD"]:
        open_position(symbol)
    broker.follow(PAYROLLS_MS, 5 * SECOND_MS)
    assert strategy.buy("USDJPY.r") == "news_blackout"
    broker.follow(PAYROLLS_MS + 16 * 60 * SECOND_MS, 5 * SECOND_MS)
    open_position("USDJPY.r")
    assert broker.status()["mode"] == "shadow"
    broker.stop(muscle)

    opened = [record["data"] for record in broker.records("position_opened")]
    assert sorted(one["symbol"] for one in opened) == sorted(names)
    euros = {"DE40.c": 1, "USDJPY.r": 100_000 * DOLLAR / 144, "XAUUSD.r": 100 * DOLLAR}
    for one in (record["data"] for record in broker.records("risk_approved")):
        risk = (one["ask"] - one["stop"]) * one["volume"] * euros.get(one["symbol"], DOLLAR)
        # The rest is commission, which for the coin is a tenth of it.
        assert 0.85 * one["risk"] < risk <= one["risk"] <= 505, one
    assert broker.ask("state")["requests"] == []
    assert rickbrain.json("replay", "--log", broker.home / "log")["identical"]
    rickbrain.run("backtest", "--from-log", broker.home / "log", "--config", broker.home)


def test_init_says_what_it_cannot_know_and_overwrites_no_work(broker: Stand) -> None:
    broker.tell("symbol GOLD")
    for symbols, words in [
        ("gold", "gold could be XAUUSD.r or GOLD"),
        ("UK100", "no symbol UK100"),
        ("GOLD", "no price for GOLD"),
    ]:
        code, said = init(broker, "--symbol", symbols, "--preset", "the5ers")
        assert code == 1 and words in said, said

    broker.tell("symbol DE40.c listed 1")
    (broker.home / "host.toml").write_text("low_disk_mb = 1\n")
    code, said = init(broker)
    assert code == 0 and "The rules are the5ers" in said and 'symbols = ["DE40.c"]' in said, said
    assert (broker.home / "host.toml").read_text() == "low_disk_mb = 1\n"
    code, said = init(broker)
    assert code == 2 and "never overwrites" in said, said


def test_init_takes_no_weekend_spread_for_usual_and_names_what_it_leaves_out(
    rickbrain: Rickbrain, broker: Stand
) -> None:
    def offer(name: str, currencies: str, terms: str, quote: str) -> None:
        broker.tell(f"symbol {name} listed 1 {terms}")
        broker.tell(f"currencies {name} {currencies}")
        broker.tell(f"quote {name} {quote}")

    pair = "digits 5 forex 1 contract 100000 leverage 30"
    offer("EURGBP", "EUR GBP", f"{pair} rate 1.18", "0.84500 0.84503")
    code, said = init(broker, "--symbol", "EURGBP")
    assert code == 1 and "no price for EURUSD" in said, said

    offer("EURUSD", "EUR USD", f"{pair} rate {DOLLAR}", "1.14200 1.14260")
    offer("GAS", "USD USD", f"digits 3 rate {DOLLAR} swap_points -18", "2.800 2.805")
    offer("TIGHT", "USD USD", f"digits 2 rate {DOLLAR}", "50000.00 50000.01")
    offer("TINY", "USD USD", f"digits 6 rate {DOLLAR} contract 10000000", "0.000100 0.000101")
    code, said = init(broker)
    assert code == 0 and "Symbols: EURGBP, EURUSD, GAS, TIGHT\nTINY cannot be taken" in said, said
    specs = rickbrain.run("config", "symbols", "EURUSD", "GAS", "--config", broker.home).stdout
    assert "max_allowed_spread: 0.0005 " in specs and "max_allowed_spread_bp: 4 " in specs, specs
    assert "swap_long_points: -18" in specs
    # A quote of one tick must not make every ordinary spread too wide.
    tight = rickbrain.json("config", "symbols", "TIGHT", "--config", broker.home)["TIGHT"]
    assert tight["spec"]["max_allowed_spread_bp"] == 4
    assert "Quoted 5.26 basis points wide" in (broker.home / "compliance.yaml").read_text()


class Feed(BaseHTTPRequestHandler):
    """As FTMO's is said to answer. It fails at first, as a real one may."""

    asked: list[str]

    def do_GET(self) -> None:
        self.asked.append(self.path)
        item = {"title": "Stocks", "impact": "low", "instrument": "EUR", "restriction": True}
        days = [PAYROLLS_MS - 24 * HOUR_MS, PAYROLLS_MS + HOUR_MS // 2]
        body = json.dumps({"items": [item | {"date": rfc3339(time_ms)} for time_ms in days]})
        if len(self.asked) == 1:
            body = json.dumps({"message": f"Too many requests for s3cret at {self.path}"})
        self.send_response(200 if len(self.asked) > 1 else 429)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


def test_a_host_takes_news_from_a_file_and_a_url_when_the_terminal_has_none(
    rickbrain: Rickbrain, broker: Stand
) -> None:
    Feed.asked = []
    server = HTTPServer(("127.0.0.1", 0), Feed)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    broker.tell("set calendar 0")
    assert init(broker, "--symbol", "GER40,USDJPY")[0] == 0
    url = f"http://127.0.0.1:{server.server_port}/news?key=s3cret&from={{from}}&to={{until}}"
    host = broker.home / "host.toml"
    named = f'[calendar]\nfiles = ["news.csv"]\nurl = "{url}"'
    host.write_text(host.read_text().replace("[calendar]", named))

    strategy = Strategy(rickbrain, broker)
    muscle = broker.start_muscle("--listen", f"127.0.0.1:{broker.api_port}")
    broker.await_terminal()
    broker.follow(START_MS + 3 * 60 * SECOND_MS, 5 * SECOND_MS)
    assert strategy.buy("DE40.c") == "calendar_missing"
    row = f"{rfc3339(PAYROLLS_MS)},JPY,High,Outlook"
    (broker.home / "news.csv").write_text(f"DateTime,Currency,Impact,Event\n{row}\n")
    broker.follow(PAYROLLS_MS - 60 * SECOND_MS, 5 * SECOND_MS)
    broker.follow_until(lambda: len(broker.records("calendar_added")) == 2, "both calendars")
    assert strategy.buy("USDJPY.r") == "news_blackout"
    broker.follow(PAYROLLS_MS + HOUR_MS // 2, 5 * SECOND_MS)
    assert (strategy.buy("DE40.c"), strategy.buy("USDJPY.r")) == ("news_blackout", None)
    broker.stop(muscle)
    server.shutdown()
    server.server_close()

    assert Feed.asked == ["/news?key=s3cret&from=2025-06-05&to=2025-06-19"] * 2
    alerts = [record["data"] for record in broker.records("alert")]
    unread = [alert["calendar_unread"] for alert in alerts if "calendar_unread" in alert]
    problems = {one["source"]: one["problem"] for one in unread}
    assert (len(unread), sorted(problems)) == (2, ["news.csv", "url"])
    assert problems["url"].startswith("HTTP 429 Too many requests for (key) at ")
    assert "s3cret" not in json.dumps(alerts) + broker.output("muscle")
