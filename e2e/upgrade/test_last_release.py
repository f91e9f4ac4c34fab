"""The last release's own hosts and Expert Advisor, upgraded by the changelog's steps.

The muscle listens off loopback, as an installed one does, and has a position open throughout.
"""

import contextlib
import json
import math
import os
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import rickbrain as module
from conftest import Rickbrain, path_from_environment
from live import signal_body, until
from network import ADDRESS, own_network
from relay import Relay
from stand import HOUR_MS, SECOND_MS, Stand, milliseconds

START_MS = milliseconds("2025-06-03T08:00:05Z")
MUSCLE = f"{ADDRESS}:8080"
# `stop` returns at once, as NSSM's may.
SERVICE = """#!/bin/bash
cd "$(dirname "$0")"
if [[ $1 == start ]]; then
  LD_PRELOAD={built}/preload.so TERMINAL_CLOCK={root}/clock \\
    ./rickbrain {side} --config {home} </dev/null >>host.log 2>&1 &
  echo $! >pid
else
  kill "$(<pid)"
fi
"""


class Machine:
    """One host, with the last release installed as a service."""

    def __init__(self, stand: Stand, side: str, home: Path) -> None:
        self.folder, self.home, self.log = stand.root / f"{side}-machine", home, home / "log"
        self.folder.mkdir()
        self.installed = Rickbrain(Path(shutil.copy(stand.binary, self.folder / "rickbrain")))
        self.service, self.plan = self.folder / "service", self.folder / "deploy.toml"
        script = SERVICE.format(built=stand.built, root=stand.root, side=side, home=home)
        self.service.write_text(script)
        self.service.chmod(0o755)
        self.plan.write_text(
            f'host = "{side}"\nprogram = "rickbrain"\nconfig = "{home}"\nstate = "state"\n'
            f'stop = ["{self.service}", "stop"]\nstart = ["{self.service}", "start"]\n'
            "watch_seconds = 2\n"
        )

    def status(self) -> Any:
        command = [self.installed.path, "status", "--json", "--config", self.home]
        return json.loads(subprocess.run(command, capture_output=True).stdout or "{}")

    def deploy(self, new: Rickbrain) -> None:
        options = ("--plan", self.plan, "--binary", new.path, "--one-way", "--accept-changes")
        ending = new.json("deploy", *options)
        assert ending["outcome"] == "deployed", ending

    def records(self, reader: Rickbrain) -> list[Any]:
        return reader.json_lines("log", "show", "--log", self.log)

    def own(self, reader: Rickbrain, kind: str) -> list[Any]:
        shown = reader.json_lines("log", "show", "--log", self.log, "--type", kind)
        return [record for record in shown if record["stream"].startswith("muscle")]


class Terminal:
    """It goes on at about the pace of real time."""

    def __init__(self, stand: Stand, stack: contextlib.ExitStack) -> None:
        self.stand, self.turn, done = stand, threading.Lock(), threading.Event()
        stand.open_terminal(START_MS)
        stand.tell("symbol BTCUSD leverage 20")
        past = range(START_MS - 120 * HOUR_MS, START_MS, 100 * SECOND_MS)
        times = [*past, *range(START_MS, START_MS + HOUR_MS, SECOND_MS // 4)]
        bids = ((at, round(60_000 + 700 * math.sin(at / HOUR_MS), 2)) for at in times)
        stand.tape("BTCUSD", ((at, bid, round(bid + 15, 2)) for at, bid in bids))

        def keep_time() -> None:
            while not done.wait(0.1):
                with self.turn:
                    stand.follow(stand.now_ms + 100, step_ms=50)

        clock = threading.Thread(target=keep_time)
        clock.start()
        stack.callback(clock.join)
        stack.callback(done.set)

    def restart(self, is_new: bool) -> None:
        expert = "RickBrain.so" if is_new else "RickBrain-last.so"
        switches = (f"set service {int(is_new)}", f"set expert_may_block {int(not is_new)}")
        with self.turn:
            for command in ("stop", f"expert {expert}", *switches):
                self.stand.tell(command)
            self.stand.tell(f"start {self.stand.terminal_port}")

    def truth(self) -> Any:
        with self.turn:
            return self.stand.ask("state")


@pytest.fixture
def old(tmp_path: Path) -> Iterator[Stand]:
    binary, built = map(path_from_environment, ("RICKBRAIN_LAST_RELEASE", "RICKBRAIN_TERMINAL"))
    with own_network(), contextlib.closing(Stand(binary, built, tmp_path, (8090, 8080))) as stand:
        yield stand


def is_whole(status: Any) -> bool:
    return status.get("health") == "healthy" and status["link"]["connected"]


def test_a_pair_with_an_open_position_is_upgraded_and_loses_no_record(
    rickbrain: Rickbrain, old: Stand
) -> None:
    new, last = rickbrain, Rickbrain(old.binary)
    old.configure(mode="active", login=5001, server="Test Broker-Demo", backfill_hours=120)
    old.approve_active()
    brain_home, settings = old.pair_brain(), old.home / "host.toml"
    settings.write_text(settings.read_text().replace("127.0.0.1:8080", MUSCLE))
    token = last.json("token", "create", "--scope", "read,signal", "--config", old.home)["token"]
    muscle, brain = Machine(old, "muscle", old.home), Machine(old, "brain", brain_home)

    with contextlib.ExitStack() as stack:
        relay = stack.enter_context(contextlib.closing(Relay(MUSCLE)))
        peers = brain_home / "peers.toml"
        peers.write_text(peers.read_text().replace("127.0.0.1:8080", relay.address))
        terminal = Terminal(old, stack)
        terminal.restart(is_new=False)
        # Only the first start needs the waiver.
        script = muscle.service.read_text()
        muscle.service.write_text(script.replace(" --config", " --waive-shadow test --config"))
        for machine in (muscle, brain):
            subprocess.run([machine.service, "start"], check=True)
            stack.callback(subprocess.run, [machine.service, "stop"])
        muscle.service.write_text(script)
        config_hash = until(lambda: is_whole(status := muscle.status()) and status)["config_hash"]
        caller = module.Host(relay.address, token)

        def enter() -> Any:
            answer = caller.post("/api/v1/signal", signal_body(config_hash, os.urandom(4).hex()))
            return answer.body["order_ticket"] or time.sleep(5)

        until(enter)
        before = until(lambda: (status := muscle.status())["positions"] and status)
        link_token = (brain_home / "secrets/link.token").read_text().strip()
        secrets = [link_token, "Test Broker-Demo", "max_daily_loss_pct"]
        assert all(map(relay.holds, secrets)), "the last release shows a relay all of these"
        held = {machine: machine.records(last) for machine in (muscle, brain)}

        last.run("log", "backup", "--log", muscle.log, "--to", old.root / "backup")
        muscle.deploy(new)
        terminal.restart(is_new=True)
        until(lambda: muscle.status()["mt5_connected"])
        brain.deploy(new)
        after = until(lambda: is_whole(status := muscle.status()) and status)

        [position] = before["positions"]
        for key in ("ticket", "volume", "stop", "entry_price", "strategy", "trace_id"):
            assert [one[key] for one in after["positions"]] == [position[key]]
        assert after["standing"]["daily"] == before["standing"]["daily"]
        assert after["version"] == brain.status()["version"] != before["version"]
        assert len(terminal.truth()["requests"]) == 1

        # The step for an outside caller, and the brain's own commands, which need none.
        new.run("certificate", "--out", old.root / "muscle.pem", "--config", old.home)
        assert caller.get("/api/v1/status").status == 426
        sealed = module.Host(MUSCLE, token, old.root / "muscle.pem")
        assert sealed.get("/api/v1/status").status == 200
        operator = (old.home / "secrets/operator.token").read_text().strip()
        environment = os.environ | {"RICKBRAIN_TOKEN": operator}
        subprocess.run([new.path, "flatten", "--config", brain_home], env=environment, check=True)
        until(lambda: not muscle.status()["positions"])
        truth = terminal.truth()
        assert (truth["positions"], len(truth["requests"])) == ([], 2)
        assert not relay.holds(operator)

    until(lambda: not muscle.status() and not brain.status())
    for machine, records in held.items():
        named = ("stream", "seq", "at", "type", "trace_id")
        kept = {tuple(one[key] for key in named) for one in machine.records(new)}
        assert len(records) > 1_000 and {tuple(one[key] for key in named) for one in records} < kept
        streams = new.json("log", "verify", "--log", machine.log)["streams"]
        assert [one["stream"] for one in streams if "." in one["stream"]] == [], "set aside"
        assert [path for path in machine.log.rglob("*") if path.stat().st_mode & 0o007] == []
        print(f"{machine.folder.name}: {len(records)} records before, {len(kept)} after")
    [opened], [closed] = (muscle.own(new, f"position_{kind}") for kind in ("opened", "closed"))
    assert closed["data"]["opened_by"] == opened["trace_id"]
    assert closed["data"]["net_profit"] == pytest.approx(truth["balance"] - 100_000)
    assert muscle.own(new, "book_corrected") == []
