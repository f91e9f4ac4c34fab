"""Hosts that are killed, lose their logs, or start from old copies."""

import contextlib
import random
import shutil
import time
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from threading import Thread
from typing import Any

import pytest
from conftest import Rickbrain
from live import Home, Host, is_trading, most_open_at_once, pair, signal_body, tick_feed, until

KILLS = 50
PLACED = 10008


class Pair:
    """Both hosts on ticks, with an outside strategy that trades when it is told to."""

    def __init__(
        self, rickbrain: Rickbrain, directory: Path, start: Callable[..., Host], port: int
    ) -> None:
        rules = {"loss_cooldown_hours": 0, "max_signals_per_minute": 60}
        self.homes = {
            side: Home(rickbrain, directory / side, **rules) for side in ("muscle", "brain")
        }
        address = f"127.0.0.1:{port}"
        pair(self.homes["muscle"], self.homes["brain"], address)
        self.token = self.homes["muscle"].token("signal,operate")
        self.options = {"muscle": [*tick_feed(directory, 20, 4), "--listen", address], "brain": []}
        self.launch, self.hosts, self.lines, self.signals = start, {}, [], 0
        self.start("brain")
        self.start("muscle")

    def start(self, side: str) -> None:
        self.hosts[side] = self.launch(self.homes[side], side, *self.options[side])

    def kill(self, side: str) -> None:
        self.hosts[side].kill()
        self.lines += self.hosts[side].lines

    def ready(self) -> Any:
        def is_ready(status: Any) -> bool:
            return is_trading(status) and status["link"]["connected"]

        return self.hosts["muscle"].wait_for_status(is_ready)

    def post(self, route: str, body: object) -> Any:
        return self.hosts["muscle"].http(f"/api/v1/{route}", self.token, body)

    def buy(self, config_hash: str) -> None:
        self.signals += 1
        with contextlib.suppress(OSError, HTTPException):
            self.post("ping", {"config_hash": config_hash})
            self.post("signal", signal_body(config_hash, f"signal-{self.signals}"))

    def replicated(self) -> None:
        def ends(side: str) -> dict[str, int]:
            return {end["stream"]: end["seq"] for end in self.hosts[side].status()["streams"]}

        written = ends("muscle")
        until(lambda: all(ends("brain").get(name, 0) >= seq for name, seq in written.items()))

    def stop(self) -> None:
        self.ready()
        for side in ("muscle", "brain"):
            self.hosts[side].stop()
            self.lines += self.hosts[side].lines
        assert all(home.replays() for home in self.homes.values())


@pytest.fixture
def hosts(
    rickbrain: Rickbrain, tmp_path: Path, start: Callable[..., Host], free_port: Callable[[], int]
) -> Pair:
    return Pair(rickbrain, tmp_path, start, free_port())


def test_fifty_kills_double_no_entry_and_lose_no_record(hosts: Pair) -> None:
    chance, is_halted, halts_tested = random.Random(1), False, 0
    for _ in range(KILLS):
        status, muscle = hosts.ready(), hosts.hosts["muscle"]
        if is_halted:
            assert "operator" in status["halts"]
            halts_tested += 1
        known, is_halted = len(muscle.lines), bool(status["positions"])
        if is_halted:
            assert hosts.post("flatten", {})[0] == 200
        else:
            assert hosts.post("resume", {})[0] == 200
            Thread(target=hosts.buy, args=[status["config_hash"]]).start()
        with contextlib.suppress(AssertionError):
            until(lambda: muscle.logged("order_requested", known), seconds=1)  # noqa: B023
        # Nothing is awaited: this only scatters the kills over the order's life.
        time.sleep(chance.choice([0, 0, 0.05, 0.3]))
        side = chance.choice(["muscle", "muscle", "brain"])
        hosts.kill(side)
        hosts.start(side)
    hosts.stop()

    muscle = hosts.homes["muscle"]
    assert muscle.heads() == hosts.homes["brain"].heads()
    assert most_open_at_once(muscle.records("deal")) == 1
    logged = {(line["record"], line["event"]) for line in hosts.lines if "record" in line}
    stored = muscle.records(",".join({event for _, event in logged}))
    assert logged <= {(f"{one['stream']}:{one['seq']}", one["type"]) for one in stored}

    in_flight, interrupted = False, 0
    for one in muscle.records("started,order_requested,order_result"):
        if one["stream"].startswith("muscle"):
            interrupted += in_flight and one["type"] == "started"
            in_flight = one["type"] == "order_requested" or one["data"].get("retcode") == PLACED
    trades = len(muscle.records("position_opened"))
    print(f"{interrupted} kills met an order in flight; {trades} trades, {halts_tested} halts")
    assert interrupted >= 8 and trades >= 4 and halts_tested >= 4


@pytest.mark.parametrize("side", ["muscle", "brain"])
def test_a_deleted_log_comes_back_from_the_other_host(hosts: Pair, side: str) -> None:
    hosts.buy(hosts.ready()["config_hash"])
    hosts.post("halt", {})
    hosts.replicated()
    before = hosts.hosts["muscle"].wait_for_status(lambda status: status["positions"])
    hosts.replicated()
    hosts.kill(side)
    shutil.rmtree(hosts.homes[side].log)
    hosts.start(side)

    hosts.hosts[side].wait_for("restored")
    after = hosts.ready()
    assert after["halts"] == ["operator"]
    assert [one["ticket"] for one in after["positions"]] == [before["positions"][0]["ticket"]]
    hosts.stop()
    assert len(hosts.homes[side].heads()) == 2
    assert hosts.homes["muscle"].heads() == hosts.homes["brain"].heads()


@pytest.mark.parametrize("halted_in", ["the lost history", "the fork"])
def test_an_old_copy_forks_and_forgets_no_halt(hosts: Pair, tmp_path: Path, halted_in: str) -> None:
    log = hosts.homes["muscle"].log
    hosts.ready()
    hosts.kill("muscle")
    shutil.copytree(log, tmp_path / "old")
    hosts.start("muscle")
    hosts.ready()
    hosts.post("halt" if halted_in == "the lost history" else "resume", {"reason": "before"})
    hosts.replicated()
    hosts.kill("brain")
    hosts.kill("muscle")
    shutil.rmtree(log)
    shutil.copytree(tmp_path / "old", log)
    hosts.start("muscle")
    assert hosts.hosts["muscle"].wait_for_status(lambda it: it["stage"] == "running")["halts"] == []
    hosts.post("halt" if halted_in == "the fork" else "resume", {"reason": "meanwhile"})
    hosts.start("brain")

    hosts.hosts["muscle"].wait_for("alert", code="forked")
    assert hosts.ready()["halts"] == ["operator"]
    hosts.stop()
    muscle = hosts.homes["muscle"]
    heads = muscle.heads()
    (fork,) = (name for name in heads if ".fork-" in name)
    assert {name: heads[name] for name in heads if name != fork} == hosts.homes["brain"].heads()
    show = ["log", "show", "--log", log, "--type", "commanded", "--stream"]
    for stream, reason in [("muscle", "before"), (fork, "meanwhile")]:
        commands = muscle.rickbrain.json_lines(*show, stream)
        assert [one["data"]["reason"] for one in commands] == [reason]


def test_a_flipped_bit_is_repaired_from_the_other_host(hosts: Pair) -> None:
    home = hosts.homes["muscle"]
    hosts.ready()
    hosts.post("halt", {})
    hosts.stop()
    segment = min(home.log.glob("muscle-*/*.seg"))
    damaged = bytearray(segment.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    segment.write_bytes(damaged)
    home.rickbrain.run("log", "verify", "--log", home.log, code=1)

    assert len(home.rickbrain.json("log", "repair", "--log", home.log)["set_aside"]) == 1
    hosts.start("brain")
    hosts.start("muscle")
    hosts.hosts["muscle"].wait_for("alert", code="forked")
    assert hosts.ready()["halts"] == ["operator"]
    hosts.stop()
    assert hosts.homes["brain"].heads().items() <= home.heads().items()
