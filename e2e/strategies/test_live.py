"""Programs on live hosts, with a paper feed."""

import json
import os
import random
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from conftest import Rickbrain
from live import Home, Host, is_trading, pair, tick_feed, until
from programs import FIRST_LINE, START, TRADER, write_bars, write_program

Start = Callable[..., Host]


def furnish(home: Home, bodies: dict[str, str], **keys: object) -> None:
    listed = []
    for name, body in bodies.items():
        write_program(home.path / f"strategies/{name}.py", body)
        listed.append({"name": name, "program": f"strategies/{name}.py", "symbols": ["BTCUSD"]})
    (home.path / "strategies.yaml").write_text(json.dumps([one | keys for one in listed]))


def told(rickbrain: Rickbrain, log: Path, strategy: str = "mine") -> list[Any]:
    records = rickbrain.json_lines("log", "show", "--log", log, "--type", "instruction")
    own = (one["data"] for one in records if one["data"]["strategy"] == strategy)
    return [(one["time"], one["symbol"], one["directive"]) for one in own]


def test_one_file_says_the_same_in_a_backtest_and_across_two_hosts(
    rickbrain: Rickbrain,
    tmp_path: Path,
    start: Start,
    free_port: Callable[[], int],
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    muscle, brain = (Home(rickbrain, tmp_path / name, allow_short="true") for name in "mb")
    address = f"127.0.0.1:{free_port()}"
    pair(muscle, brain, address)
    for home in (muscle, brain):
        furnish(home, {"mine": TRADER})
    prices = write_bars(tmp_path / "btc.csv", days=14, minutes=5)
    days = ["--symbol", "BTCUSD", "--from", "2025-03-05", "--to", "2025-03-16"]

    follower = start(brain, "brain")
    feed = ("--feed", prices, *days, "--speed", "max", "--listen", address)
    start(muscle, "muscle", *feed, environment={"RICKBRAIN_PYTHON": "/nowhere"}).wait(120)
    follower.stop()
    program, log = brain.path / "strategies/mine.py", tmp_path / "backtest"
    options = ("--strategy", program, "--set", "allow_short=true", "--log", log)
    rickbrain.run("backtest", prices, *days, *options)

    expected = told(rickbrain, log)
    assert {next(iter(directive)) for *_, directive in expected} == {"buy", "sell", "close", "move"}
    assert told(rickbrain, muscle.log) == expected

    monkeypatch.setenv("RICKBRAIN_PYTHON", "/nowhere")
    monkeypatch.setenv("PATH", "")
    program.unlink()
    assert muscle.heads() == brain.heads() and muscle.replays() and brain.replays()
    assert rickbrain.json("replay", "--log", log)["identical"]


LIMIT_BUYER = """
timeframe, history = "M5", 1

def on_bar(self, market):
    close = market.bars.close[-1]
    if market.position:
        market.move(stop=max(market.position.stop + 1, close - 250))
    elif market.waiting:
        market.cancel()
    else:
        market.buy(limit=close - 20, stop=close - 300, target=close + 150, lots=0.01)
"""


def test_ticks_that_share_a_second_fill_on_paper_as_in_a_backtest(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    home, prices = Home(rickbrain, tmp_path / "home"), tmp_path / "ticks.csv"
    furnish(home, {"mine": LIMIT_BUYER})
    dice, bid, lines = random.Random(1), 60_000, ["timestamp,bid,ask\n"]
    for second in range(0, 48 * 3_600, 60):
        for _ in range(4):
            bid += dice.randint(-30, 30)
            lines.append(f"{int(START.timestamp()) + second},{bid},{bid + 5}\n")
    prices.write_text("".join(lines))
    data = ["--symbol", "BTCUSD", "--from", "2025-03-03T03:00:00Z"]
    start(home, "run", "--feed", prices, *data, "--speed", "max").wait(120)
    log, program = tmp_path / "backtest", home.path / "strategies/mine.py"
    rickbrain.run("backtest", prices, *data, "--strategy", program, "--log", log)

    def trades(log: Path) -> list[Any]:
        closed = rickbrain.json_lines("log", "show", "--log", log, "--type", "position_closed")
        return [(one["data"]["time"], one["data"]["net_profit"]) for one in closed]

    on_paper = trades(home.log)
    assert len(on_paper) > 20 and on_paper == trades(log)[: len(on_paper)]


def test_a_restart_changes_no_instruction(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    home = Home(rickbrain, tmp_path / "home", allow_short="true")
    furnish(home, {"mine": TRADER})
    prices = write_bars(tmp_path / "btc.csv", days=6, minutes=5)
    data = ["--symbol", "BTCUSD", "--from", "2025-03-05"]
    for end in ("2025-03-05T15:30:00Z", "2025-03-06T22:10:00Z", "2025-03-08T00:30:00Z"):
        start(home, "run", "--feed", prices, *data, "--to", end, "--speed", "max").wait(120)
    log = tmp_path / "backtest"
    rickbrain.run("backtest", prices, *data, "--to", end, "--config", home.path, "--log", log)

    assert told(rickbrain, home.log) == told(rickbrain, log) != []
    memories = [json.loads(one["data"]["memory"])["bars"] for one in home.records("answered")]
    assert memories == list(range(1, len(memories) + 1))
    assert home.replays()


def test_regime_beside_a_program_says_the_same_across_restarts_as_in_a_backtest(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    home = Home(rickbrain, tmp_path / "home")
    furnish(home, {"mine": STEADY})
    listing = home.path / "strategies.yaml"
    coins = {"name": "coins", "builtin": "regime", "symbols": ["BTCUSD"]}
    listing.write_text(json.dumps([*json.loads(listing.read_text()), coins]))
    assert "chosen in hindsight" in home.ask("config", "check")["remarks"][0]
    prices = write_bars(tmp_path / "btc.csv", days=18, minutes=5)
    data = ["--symbol", "BTCUSD", "--from", "2025-03-11"]
    for end in ("2025-03-13T15:30:00Z", "2025-03-16T22:10:00Z", "2025-03-19T00:30:00Z"):
        start(home, "run", "--feed", prices, *data, "--to", end, "--speed", "max").wait(120)
    log = tmp_path / "backtest"
    rickbrain.run("backtest", prices, *data, "--to", end, "--config", home.path, "--log", log)

    expected = told(rickbrain, log, "coins")
    assert {next(iter(directive)) for *_, directive in expected} == {"buy", "close"}
    assert told(rickbrain, home.log, "coins") == expected
    assert told(rickbrain, home.log) != [] and home.replays()


STEADY = """
def on_bar(self, market):
    if market.position is None:
        market.buy(stop=market.bars.close[-1] - 8_000, lots=0.01)
    elif market.position.bars_held >= 2:
        market.close()
"""
FAULTS = {
    "raises": ("1 / 0", "ZeroDivisionError"),
    "hangs": ("time.sleep(600)", "no answer within 1 s"),
    "floods": ("while True: market.cancel()", "over 16 instructions"),
    "prints": ("while True: print('x' * 1_000)", "no answer within 1 s"),
    "dies": ("os.kill(os.getpid(), signal.SIGKILL)", "SIGKILL"),
}


def failing(statement: str) -> str:
    """It opens a position, and then fails on every bar, after giving an order."""
    return f"""
    def on_bar(self, market):
        if market.position is None:
            return market.buy(stop=market.bars.close[-1] - 8_000, lots=0.01)
        market.close()
        {statement}
    """


def test_a_bad_program_harms_neither_the_account_nor_its_neighbour(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    home = Home(rickbrain, tmp_path / "home")
    greedy = STEADY.replace("0.01", "1_000")
    bad = {name: failing(statement) for name, (statement, _) in FAULTS.items()}
    furnish(home, {"mine": STEADY, "greedy": greedy, **bad}, answer_seconds=1)
    prices = write_bars(tmp_path / "btc.csv", days=4, minutes=5)
    days = ["--symbol", "BTCUSD", "--from", "2025-03-05", "--to", "2025-03-05T12:30:00Z"]
    host = start(home, "run", "--feed", prices, *days, "--speed", "max")
    host.wait(120)
    log = tmp_path / "backtest"
    rickbrain.run("backtest", prices, *days, "--config", home.path, "--strategy=mine", "--log", log)
    assert told(rickbrain, home.log) == told(rickbrain, log) != []

    alerts = (one["data"].get("program_failed") for one in home.records("alert"))
    problems = {one["strategy"]: one["problem"] for one in alerts if one}
    assert problems.keys() == FAULTS.keys()
    for name, (_, words) in FAULTS.items():
        assert words in problems[name] and "on the bar that closed 2025-03-05" in problems[name]
        assert name == "dies" or f'{name}.py", line {FIRST_LINE + 4}' in problems[name]
        # Half an answer is no answer, so its `close` was never given.
        assert {next(iter(one)) for *_, one in told(rickbrain, home.log, name)} == {"buy"}
    for approved in (one["data"] for one in home.records("risk_approved")):
        assert approved["volume"] * (approved["price"] - approved["stop"]) <= 1_010
    assert sum(len(line["message"]) for line in host.lines) < 2_000_000
    assert not home.records("halted") and home.replays()


def test_a_program_that_is_killed_comes_back_with_its_memory_and_position(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    home = Home(rickbrain, tmp_path / "home")
    body = """
    timeframe = "M5"

    def on_bar(self, market):
        self.memory["bars"] = self.memory.get("bars", 0) + 1
        market.note(pid=os.getpid(), bars=self.memory["bars"], held=market.position is not None)
        if market.position is None:
            market.buy(stop=market.bars.close[-1] - 5_000, lots=0.01)
    """
    furnish(home, {"mine": body})
    host = start(home, "run", *tick_feed(tmp_path, speed=300, tick_seconds=5))
    host.wait_for_status(lambda status: is_trading(status) and status["positions"])

    def notes() -> list[Any]:
        return [json.loads(one["data"]["notes"][0][1]) for one in home.records("answered")]

    first = notes()[0]["pid"]
    os.kill(first, signal.SIGKILL)
    until(lambda: notes()[-1]["pid"] != first)
    host.wait_for_status(lambda status: not any(one["suspended"] for one in status["strategies"]))
    host.stop()
    assert [note["bars"] for note in notes()] == list(range(1, len(notes()) + 1))
    assert notes()[-1]["held"] and len(home.records("position_opened")) == 1
    assert "mine" in [one["data"]["strategy"] for one in home.records("suspended")]
    with pytest.raises(ProcessLookupError):
        os.kill(notes()[-1]["pid"], 0)
