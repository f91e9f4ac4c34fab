""" "Why?" in Chromium, and `trace` held against the log's own records."""

import json
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pytest
from browser import DESK, PHONE, chromium, fits_its_width
from conftest import Rickbrain
from consoles import console, search
from live import Home, Host, is_trading, tick_feed, until
from playwright.sync_api import Page, expect
from programs import TRADER, write_bars, write_program

BAR = timedelta(minutes=5)
REFUSALS = ("signal_refused", "instruction_refused")
SIGNALS = """timestamp,symbol,state,confidence
2025-01-02T03:00:00Z,BTCUSD,1,0.9
2025-01-14T21:05:00Z,BTCUSD,1,0.9
2025-01-15T03:00:00Z,BTCUSD,0,0.9
"""


def when(text: str) -> datetime:
    return datetime.fromisoformat(text)


def minute(text: str) -> str:
    """As the tables show it."""
    return f"{when(text):%F %H:%M}"


def follow(page: Page, selector: str) -> None:
    with page.expect_navigation():
        page.locator(selector).first.click()


@dataclass
class Run:
    """A recorded run, as `log show` has it."""

    rickbrain: Rickbrain
    log: Path

    def records(self, *types: str) -> list[Any]:
        return self.rickbrain.json_lines(
            "log", "show", "--log", self.log, "--type", ",".join(types)
        )

    def ask(self, text: object) -> Any:
        return self.rickbrain.json("trace", text, "--log", self.log)

    def halts(self) -> list[tuple[str, str, str | None]]:
        """Each one's type, beginning and end."""
        standing: dict[str, str] = {}
        spells: list[tuple[str, str, str | None]] = []
        for record in self.records("halted", "halt_lifted"):
            kind = f"{record['data']['kind']}_halt"
            if record["type"] == "halted":
                standing.setdefault(kind, record["at"])
            else:
                spells.append((kind, standing.pop(kind), record["at"]))
        return spells + [(kind, since, None) for kind, since in standing.items()]


@pytest.fixture(scope="module")
def three(rickbrain: Rickbrain, shared: Path, tmp_path_factory: pytest.TempPathFactory) -> Run:
    """The scientist, `regime` and a program on two symbols, under limits that halt them."""
    folder, market = tmp_path_factory.mktemp("three"), shared / "data" / "market"
    program = write_program(folder / "trader.py", TRADER.replace("lots=0.1", "risk_pct=0.004"))
    arguments: list[object] = [market / "btcusd_m5_2025.csv", market / "ethusd_m5_2023_2025.csv.gz"]
    arguments += ["--symbol", "BTCUSD", "--symbol", "ETHUSD"]
    arguments += ["--from", "2025-01-15", "--to", "2025-03-15", "--log", folder / "log"]
    for strategy in ("scientist", "regime", program):
        arguments += ["--strategy", strategy]
    for setting in (
        "max_daily_loss_pct=0.009",
        "max_overall_drawdown_pct=0.04",
        "allow_short=true",
    ):
        arguments += ["--set", setting]
    rickbrain.run("backtest", *arguments, "--stops-at-low")
    return Run(rickbrain, folder / "log")


@pytest.fixture(scope="module")
def signals(rickbrain: Rickbrain, shared: Path, tmp_path_factory: pytest.TempPathFactory) -> Run:
    folder = tmp_path_factory.mktemp("signals")
    (folder / "signals.csv").write_text(SIGNALS)
    prices = [shared / "data" / "market" / "btcusd_m5_2025.csv", "--symbol", "BTCUSD"]
    given = ["--signals", folder / "signals.csv", "--to", "2025-01-20"]
    rickbrain.run("backtest", *prices, *given, "--log", folder / "log")
    return Run(rickbrain, folder / "log")


def test_the_time_of_each_entry_and_exit_finds_its_trade(three: Run) -> None:
    trades = three.records("position_opened", "position_closed")
    strategies = {one["data"]["strategy"] for one in trades if one["type"] == "position_opened"}
    assert strategies == {"scientist", "regime", "trader"}
    for record in trades:
        data, answer = record["data"], three.ask(minute(record["data"]["time"]))
        trace = data.get("opened_by", record["trace_id"])
        found = [(one["type"], one["position"], one["trace_id"]) for one in answer["happened"]]
        assert (record["type"], data["position"], trace) in found, record
        # The story that is told in full is of a trade of that very minute.
        told = [one for one in answer["records"] if one["type"].startswith("position_")]
        assert minute(data["time"]) in {minute(one["data"]["time"]) for one in told}
        if record["type"] == "position_opened":
            assert not any(data["symbol"] in sentence for sentence in answer["why_not"]), record


def test_other_times_agree_with_the_logs_refusals_halts_and_positions(three: Run) -> None:
    halts, refusals = three.halts(), three.records(*REFUSALS)
    assert {"daily_halt", "overall_halt"} <= {kind for kind, _, _ in halts}
    assert {one["type"] for one in refusals} == set(REFUSALS)
    opened = {one["data"]["position"]: one["data"] for one in three.records("position_opened")}
    closed = {one["data"]["position"]: one["data"] for one in three.records("position_closed")}
    chance, first = random.Random(23), when("2025-01-15T00:05:00Z")
    times = [first + timedelta(minutes=chance.randrange(58 * 1_440)) for _ in range(120)]
    times += [when(minute(one["at"]) + "Z") for one in chance.sample(refusals, 60)]
    edges = [when(edge) for _, *both in halts for edge in both if edge]
    times += [edge + step * BAR for edge in edges for step in (-2, 0, 1)]

    def named(one: Any, data: Any) -> tuple[str, ...]:
        return one["type"], one["at"], one["trace_id"], data["strategy"], data["symbol"]

    logged = {named(one, one["data"]) for one in refusals}
    for time in times:
        answer = three.ask(f"{time:%Y.%m.%d %H:%M:%S}")
        start = time.replace(minute=time.minute // 5 * 5, second=0, microsecond=0)
        time = time.replace(microsecond=0)

        said = {named(one, one) for one in answer["happened"] if one["type"] in REFUSALS}
        assert {one for one in logged if start <= when(one[1]) <= start + BAR} <= said <= logged

        met = {one for one in halts if when(one[1]) <= start + BAR}
        met = {one for one in met if one[2] is None or time < when(one[2])}
        stated = {(one["type"], one["at"], one["until"]) for one in answer["obstacles"]}
        assert {one for one in stated if one[0] != "account_lost"} == met, time
        if any(when(since) <= time for _, since, _ in met):
            assert all(re.search("halted by|had ended", one) for one in answer["why_not"]), time
            assert answer["why_not"] or answer["happened"]
        elif not met and not said:
            assert not any("halted" in sentence for sentence in answer["why_not"]), time

        held = {key for key, one in opened.items() if when(one["time"]) < start}
        held = {key for key in held if time < when(closed[key]["time"])}
        assert {one["position"] for one in answer["open"]} - {None} == held, time


def test_each_exit_that_was_asked_for_names_who_asked(three: Run) -> None:
    causes = {"tight_stop": "signal", "strategy": "instruction", "kill_switch": "halted"}
    causes |= {"moved_stop": "instruction"}
    before = {"signal": ["fusion"], "instruction": ["consulted", "answered"], "halted": []}
    exits = [one["data"] for one in three.records("position_closed")]
    assert set(causes) <= {one["reason"] for one in exits}
    for data in (one for one in exits if one["reason"] in causes):
        story = three.rickbrain.json(
            "trace", data["position"], "--symbol", data["symbol"], "--log", three.log
        )
        cause = causes[data["reason"]]
        assert cause in [one["type"] for one in story["exit_causes"]], data
        told = " ".join(one["type"] for one in story["records"]).split("position_opened")[1]
        assert " ".join([*before[cause], cause, "exit_planned"]) in told, data


@pytest.mark.parametrize("width", [DESK, PHONE])
def test_a_signals_entry_and_refusal_are_found_by_their_times(signals: Run, width: int) -> None:
    with console(signals.rickbrain, signals.log) as url, chromium(width) as page:
        page.goto(url)
        search(page, "2025-01-14 21:05")
        expect(page.locator("#happened")).to_contain_text("signals-file in BTCUSD. Entry: bought")
        assert "No entry" not in page.locator("main").inner_text()
        assert fits_its_width(page)
        follow(page, "#happened a")
        expect(page.locator("h1")).to_have_text("Position 100001")
        search(page, "2025-01-02 03:00")
        expect(page.locator(".why-not")).to_contain_text("too little history")


def test_a_halt_comes_before_the_gate(three: Run) -> None:
    since = next(since for kind, since, _ in three.halts() if kind == "overall_halt")
    with console(three.rickbrain, three.log) as url, chromium(PHONE) as page:
        page.goto(url)
        search(page, "2025-03-14 14:10")
        lead = page.locator("main header .banner").first
        expect(lead).to_contain_text(f"halted by the overall loss guard, from {minute(since)}")
        expect(page.locator(".why-not")).to_contain_text(["halted", "halted"])
        expect(page.locator("#reasons")).to_contain_text("scientist in ETHUSD")
        assert fits_its_width(page)
        follow(page, ".obstacle a")
        expect(page.locator(".story .halted")).to_be_visible()


def test_a_tight_stop_links_the_signal_that_caused_it(signals: Run) -> None:
    with console(signals.rickbrain, signals.log) as url, chromium(DESK) as page:
        page.goto(f"{url}trace?id=100001")
        expect(page.locator("main header")).to_contain_text("closed by the tight stop")
        expect(page.locator(".exit-cause")).to_contain_text("Signal 0 from signals-file")
        expect(page.locator(".story .signal + .exit_planned")).to_contain_text("Trail tightly")
        follow(page, ".exit-cause a")
        expect(page.locator("#trace-id")).to_have_text(signals.records("signal")[-1]["trace_id"])


def test_times_are_taken_as_typed_and_a_failure_gives_a_hint(signals: Run) -> None:
    with console(signals.rickbrain, signals.log) as url, chromium(PHONE) as page:
        assert (landed := page.goto(f"{url}trace")) and landed.ok
        expect(page.locator("#hint")).to_be_visible()
        for text in ("2025.01.15 01:05", "2025-01-15 1:05", "2025-01-15 01:05 UTC"):
            search(page, text)
            expect(page.locator("h1")).to_have_text("What happened at 2025-01-15 01:05 UTC")
        follow(page, "#open a:has-text('Position 100001')")
        expect(page.locator("h1")).to_have_text("Position 100001")
        search(page, minute(signals.records("position_closed")[0]["data"]["time"]))
        expect(page.locator("#happened")).to_contain_text("Exit: position 100001")
        for text, cause in (("01/02/2025 10:05", "either way round"), ("soon", "no trace")):
            search(page, text)
            expect(page.locator("main [role=alert]")).to_contain_text(cause)
            expect(page.locator("#hint")).to_contain_text("2025.03.04 10:05")


def test_a_position_is_not_missing_while_the_log_is_being_read(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path
) -> None:
    (tmp_path / "late.csv").write_text(
        SIGNALS.splitlines()[0] + "\n2024-12-20T10:00:00Z,BTCUSD,1,0.9"
    )
    prices = [shared / "data" / "market" / "btcusd_m5_2020_2024.csv.gz", "--symbol", "BTCUSD"]
    rickbrain.run(
        "backtest", *prices, "--signals", tmp_path / "late.csv", "--log", tmp_path / "log"
    )

    def is_caught_reading(page: Page) -> bool:
        with console(rickbrain, tmp_path / "log") as url:
            answer = page.goto(f"{url}trace?id=100001")
            assert answer and answer.ok
            page.evaluate("window.neverReloaded = true")
            expect(page.locator("h1")).to_have_text("Position 100001")
            assert page.evaluate("window.neverReloaded")
            return "still being read" in answer.text()

    with chromium(DESK) as page:
        until(lambda: is_caught_reading(page))


def test_many_symbols_are_chosen_from_on_the_page(rickbrain: Rickbrain, tmp_path: Path) -> None:
    home, symbols = Home(rickbrain, tmp_path / "home"), [f"S&{number}" for number in range(166)]
    spec = {"digits": 2, "contract_size": 1, "volume_min": 0.01, "volume_step": 0.01}
    spec |= {"volume_max": 5, "leverage": 1, "spread": 15, "max_allowed_spread": 100}
    home.set_rules(symbols=json.dumps(dict.fromkeys(symbols, spec)))
    arguments: list[object] = ["--config", home.path, "--log", home.log]
    for seed, symbol in enumerate(symbols):
        arguments += [write_bars(tmp_path / f"{seed}.csv", 1, 5, seed), "--symbol", symbol]
    rickbrain.run("backtest", *arguments)
    assert "--symbol" in rickbrain.run("trace", "2025-03-03 10:05", "--log", home.log).stdout
    with console(rickbrain, home.log) as url, chromium(PHONE) as page:
        page.goto(f"{url}trace?id=2025-03-03 10:05")
        page.get_by_text("Ask about one of 166 symbols").wait_for()
        assert (box := page.locator("main header").bounding_box()) and box["height"] < 300
        page.get_by_text("Ask about one of 166 symbols").click()
        assert fits_its_width(page) and "--symbol" not in page.content()
        follow(page, "#symbols a:text-is('S&77')")
        expect(page.locator(".why-not")).to_contain_text("No entry in S&77")


class Paper:
    """A live paper host, with a caller over HTTP."""

    def __init__(self, home: Home, start: Callable[..., Host]) -> None:
        (home.path / "strategies.yaml").write_text("- { name: cron, http: true, heartbeat: false }")
        self.home, self.start, self.token = home, start, home.token("read,signal", "cron")
        self.run, self.feed = Run(home.rickbrain, home.log), tick_feed(home.path, 60)
        self.open()

    def open(self) -> None:
        self.host = self.start(self.home, "muscle", *self.feed)
        self.host.wait_for_status(is_trading)

    def buy(self, name: str) -> Any:
        order = {"trace_id": name, "symbol": "BTCUSD", "action": "buy", "stop": 50_000}
        return self.host.http("/api/v1/orders", self.token, order)[1]

    def operate(self, *arguments: object) -> None:
        target = ("--config", self.home.path, "--url", f"http://{self.host.address}")
        self.home.rickbrain.run(*arguments, *target)

    def now(self) -> str:
        """A time after all that has been recorded so far, and before all that is to come."""

        def after(time: str) -> str:
            return self.host.wait_for_status(lambda now: when(now["clock"]) > when(time))["clock"]

        after(between := after(self.host.status()["clock"]))
        return between

    def obstacles(self, time: str) -> list[Any]:
        code, answer = self.host.http(f"/api/v1/traces/{quote(time)}?symbol=BTCUSD", self.token)
        assert code == 200, answer
        return [one for one in answer["obstacles"] if when(one["at"]) <= when(time)]


@pytest.fixture
def paper(rickbrain: Rickbrain, tmp_path: Path, start: Callable[..., Host]) -> Paper:
    return Paper(Home(rickbrain, tmp_path / "home"), start)


def test_a_position_opened_over_http_and_the_commands_that_ended_it(paper: Paper) -> None:
    ticket = paper.buy("in")["order_ticket"]
    [opened] = until(lambda: paper.run.records("position_opened"))
    paper.operate("flatten", "--reason", "going away")
    until(lambda: paper.run.records("position_closed"))
    paper.operate("resume")
    with console(paper.home.rickbrain, paper.home.log) as url, chromium(DESK) as page:
        page.goto(url)
        search(page, minute(opened["data"]["time"]))
        expect(page.locator("#happened")).to_contain_text(f"as position {ticket}")
        expect(page.locator("#happened")).to_contain_text("cron in BTCUSD")
        assert "No entry" not in page.locator("main").inner_text()
        expect(page.locator(".exit-cause")).to_contain_text("flatten by operator: going away")
        search(page, paper.run.records("commanded")[-1]["trace_id"])
        expect(page.locator(".story .commanded summary")).to_have_text("Command resume by operator")


def test_halts_outlast_a_restart_and_end_when_lifted(paper: Paper) -> None:
    ticket = paper.buy("in")["order_ticket"]
    paper.operate("close", ticket)
    until(lambda: paper.run.records("position_closed"))
    assert [one["type"] for one in paper.run.ask(ticket)["exit_causes"]] == ["commanded"]
    paper.operate("halt", "--reason", "lunch")
    paper.operate("halt", "--strategy", "cron")
    paper.host.stop()
    paper.open()
    assert paper.buy("halted")["rejection_reason"] == "halted"
    halted = paper.now()
    paper.operate("resume")
    alone = paper.now()
    paper.operate("resume", "--strategy", "cron")
    free = paper.now()
    until(lambda: when(paper.run.records("bar_closed")[-1]["at"]) > when(free) + BAR)

    [(_, since, lifted)] = paper.run.halts()
    account, strategy = paper.obstacles(halted)
    assert (account["type"], account["at"], account["until"]) == ("operator_halt", since, lifted)
    assert "lunch" in account["text"] and strategy["strategy"] == "cron"
    assert [one["type"] for one in paper.obstacles(alone)] == ["strategy_halted"]
    assert paper.obstacles(free) == []


def test_a_halt_is_not_blamed_for_a_refusal_that_came_before_it(paper: Paper) -> None:
    def refuse_then_halt(name: int) -> tuple[datetime, datetime]:
        order = {"trace_id": str(name), "symbol": "BTCUSD", "action": "buy", "stop": 90_000}
        paper.operate("resume")
        paper.now()
        assert paper.host.http("/api/v1/orders", paper.token, order)[0] == 403
        paper.now()
        paper.operate("halt")
        at = (paper.run.records(kind)[-1]["at"] for kind in ("instruction_refused", "halted"))
        return tuple(map(when, at))

    def bar(time: datetime) -> float:
        return time.timestamp() // BAR.total_seconds()

    refused, _ = next(at for at in map(refuse_then_halt, range(9)) if bar(at[0]) == bar(at[1]))
    until(lambda: when(paper.run.records("bar_closed")[-1]["at"]) > refused + BAR)
    [why_not] = paper.run.ask(refused.isoformat())["why_not"]
    assert "stop" in why_not and "halted" not in why_not


def test_a_host_that_only_guards_says_so(paper: Paper) -> None:
    paper.host.stop()
    (paper.home.path / "strategies.yaml").write_text("[]")
    paper.open()
    assert [one["type"] for one in paper.obstacles(paper.now())] == ["guard_only"]
