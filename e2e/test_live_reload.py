"""Editing the files of hosts that are running."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from conftest import Rickbrain
from live import Home, Host, is_trading, pair, signal_body, tick_feed

Start = Callable[..., Host]
PROGRAM = """\
from rickbrain import Strategy
import words

class Noter(Strategy):
    timeframe = "M5"
    history = 5

    def on_bar(self, market):
        self.memory["bars"] = self.memory.get("bars", 0) + 1
        market.note(word=words.WORD, bars=self.memory["bars"])
"""


@pytest.fixture
def home(rickbrain: Rickbrain, tmp_path: Path) -> Home:
    return Home(rickbrain, tmp_path / "home", risk_per_trade_pct=0.002)


def said(home: Home, command: str, *arguments: str, code: int = 0) -> str:
    done = home.rickbrain.run(command, *arguments, "--config", home.path, code=code)
    return done.stdout + done.stderr


def kinds_of(home: Home, side: str, types: str) -> list[str]:
    return [one["type"] for one in home.records(types) if one["stream"].startswith(side)]


def is_in_step(status: Any) -> bool:
    strategies = status["strategies"]
    return bool(strategies) and all(one["config_matches"] for one in strategies)


def test_an_edit_shows_in_status_and_a_reload_sizes_the_next_trade_by_it(
    home: Home, start: Start
) -> None:
    host = start(home, "muscle", *tick_feed(home.path, 20))
    old, token = host.wait_for_status(is_trading)["config_hash"], home.token("signal")

    def trade(config_hash: str) -> float:
        order = signal_body(config_hash, f"under-{config_hash}")
        assert host.http("/api/v1/signal", token, order)[1]["action_taken"] == "ORDER_SENT"
        return host.wait_for_status(lambda status: status["positions"])["positions"][0]["volume"]

    large = trade(old)
    assert host.status()["changed_files"] == [] and "already runs" in said(home, "reload")
    home.set_rules(risk_per_trade_pct=0.0005, loss_cooldown_hours=0)
    assert "compliance.yaml is not what runs; `rickbrain reload`" in said(home, "status")
    assert host.http("/api/v1/reload", token, {})[0] == 403
    [answer] = home.ask("reload", "--reason", "calmer")["hosts"]
    status, new = answer["status"], home.ask("config", "hash")["config_hash"]
    assert (answer["former_config_hash"], status["config_hash"]) == (old, new)
    assert status["changed_files"] == [] and status["mt5_connected"] and status["positions"]
    assert host.http("/api/v1/signal", token, signal_body(old, "stale"))[0] == 409

    home.ask("close", "BTCUSD")
    host.wait_for_status(lambda status: not status["positions"])
    assert trade(new) == pytest.approx(large / 4, rel=0.25)
    host.stop()
    order = home.records("commanded")[0]["data"]
    assert order == {"command": "reload", "by": "operator", "reason": "calmer"}
    expected = ["config_loaded", "started", "config_loaded"]
    assert kinds_of(home, "muscle", "config_loaded,started") == expected and home.replays()


def test_files_that_are_unfit_or_need_a_restart_change_nothing(home: Home, start: Start) -> None:
    host = start(home, "run", *tick_feed(home.path, 20))
    running = host.wait_for_status(is_trading)["config_hash"]
    rules = (home.path / "compliance.yaml").read_text()
    edits = [
        ({"risk_per_trade_pct": 5}, "risk_per_trade_pct"),
        ({"risk_per_trad_pct": 0.001}, "risk_per_trad_pct"),
        ({"server_zone": "UTC"}, "another server_zone takes a restart"),
        ({"initial_balance": 50_000}, "another initial_balance takes a restart"),
    ]
    for edit, cause in edits:
        home.set_rules(**edit)
        refusal = said(home, "reload", code=1)
        assert "the muscle runs on with its old config" in refusal and cause in refusal, refusal
        assert host.status()["changed_files"] == ["compliance.yaml"]
        (home.path / "compliance.yaml").write_text(rules)
    (home.path / "strategies.yaml").write_text("[]")
    assert "only guarding takes a restart" in said(home, "reload", code=1)
    for number in range(18):
        (home.path / f"big{number}.py").write_text("#" * 1_000_000)
    big = [{"name": f"s{n}", "program": f"big{n}.py", "symbols": ["BTCUSD"]} for n in range(18)]
    (home.path / "strategies.yaml").write_text(json.dumps(big))
    assert "8 MiB in all" in said(home, "reload", code=1)
    (home.path / "strategies.yaml").unlink()

    (home.path / "host.toml").write_text("# Only a comment.\n")
    assert host.status()["changed_files"] == []
    (home.path / "host.toml").write_text("low_disk_mb = 1\n")
    assert "host.toml is not what runs; a restart" in said(home, "status")
    assert "host.toml has changed, and that takes a restart" in said(home, "reload")
    assert host.status()["config_hash"] == running and home.records("commanded") == []


def test_a_strategy_is_added_and_edited_and_a_slip_in_it_leaves_the_old_one_running(
    home: Home, start: Start
) -> None:
    host = start(home, "run", *tick_feed(home.path, 150))
    host.wait_for_status(is_trading)

    def await_notes(word: str) -> list[Any]:
        def notes() -> list[Any]:
            written = (one["data"]["notes"] for one in home.records("answered"))
            return [json.loads(note) for some in written for _, note in some]

        host.wait_for_status(lambda _: word in [note["word"] for note in notes()])
        return notes()

    (home.path / "noter.py").write_text(PROGRAM)
    (home.path / "words.py").write_text("WORD = 'first'")
    (home.path / "strategies.yaml").write_text(
        "- { name: noter, program: noter.py, symbols: [BTCUSD] }"
    )
    assert host.status()["changed_files"] == ["strategies.yaml"]
    [only_line] = said(home, "reload").splitlines()
    assert "now runs config" in only_line
    await_notes("first")

    (home.path / "words.py").write_text("WORD = 'slip")
    assert host.status()["changed_files"] == ["words.py"]
    assert "SyntaxError" in said(home, "reload", code=1)
    (home.path / "words.py").write_text("WORD = 'second'")
    said(home, "reload")
    notes = await_notes("second")
    assert [note["bars"] for note in notes] == list(range(1, len(notes) + 1))
    host.wait_for_status(is_in_step)
    host.stop()
    assert home.records("alert,program_failed,suspended") == [] and home.replays()
    assert kinds_of(home, "muscle", "started") == ["started"]


def test_two_hosts_open_nothing_until_both_have_reloaded(
    rickbrain: Rickbrain, home: Home, start: Start, tmp_path: Path, free_port: Callable[[], int]
) -> None:
    other, address = Home(rickbrain, tmp_path / "brain"), f"127.0.0.1:{free_port()}"
    shutil.copy(home.path / "compliance.yaml", other.path)
    pair(home, other, address)
    muscle = start(home, "muscle", "--listen", address, *tick_feed(home.path, 20))
    brain = start(other, "brain")
    muscle.wait_for_status(lambda status: is_trading(status) and is_in_step(status))

    home.set_rules(risk_per_trade_pct=0.001)
    assert "copy them and reload there" in said(home, "reload")
    assert muscle.status()["config_mismatch"]
    shutil.copy(home.path / "compliance.yaml", other.path)
    assert "The brain now runs" in said(other, "reload")
    assert muscle.wait_for_status(is_in_step)["config_hash"] == brain.status()["config_hash"]
    brain.stop()
    muscle.stop()
    assert home.records("alert,suspended") == [] and home.replays() and other.replays()


def test_what_the_muscle_took_is_told_although_the_brain_beside_it_refuses(
    home: Home, start: Start
) -> None:
    start(home, "muscle", *tick_feed(home.path, 20)).wait_for_status(is_trading)
    brain = start(home, "brain", "--log", home.path / "brain")
    brain.wait_for_status(lambda status: status["stage"] == "running")
    (home.path / "slip.py").write_text("import")
    (home.path / "strategies.yaml").write_text("- { name: a, program: slip.py, symbols: [BTCUSD] }")
    told = said(home, "reload", code=1)
    assert "The muscle now runs" in told and "the brain runs on with its old config" in told, told
