"""The test terminal and the hosts as processes, all on the terminal's clock."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

SECOND_MS = 1_000
BAR_MS = 300_000
HOUR_MS = 3_600_000
PATIENCE_SECONDS = 60

# UTC in milliseconds, bid and ask.
Tick = tuple[int, float, float]


def milliseconds(text: str) -> int:
    return round(datetime.fromisoformat(text).timestamp() * 1_000)


def rfc3339(time_ms: int) -> str:
    return datetime.fromtimestamp(time_ms / 1_000, UTC).isoformat(timespec="milliseconds")


def wait_until(is_done: Callable[[], object], what: str, seconds: int = PATIENCE_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    while not is_done():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.002)


class Stand:
    """One terminal, and the muscle's directory as `init` wrote it."""

    def __init__(self, binary: Path, built: Path, root: Path, ports: tuple[int, int]) -> None:
        self.binary, self.built, self.root = binary, built, root
        self.terminal_port, self.api_port = ports
        self.home = root / "muscle"
        self.processes: list[subprocess.Popen[str]] = []
        self.now_ms = 0
        self.run("init", self.home)
        shutil.copytree(self.home / "MQL5", root / "MQL5")

    def run(self, *arguments: object) -> str:
        command = [str(part) for part in (self.binary, *arguments)]
        # A command that should be refused, and is not, may run for ever.
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300)
        return done.stdout

    def configure(self, **terminal: object) -> None:
        keys = {"port": self.terminal_port, **terminal}
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
        head = f'low_disk_mb = 1\n[muscle]\nlisten = "127.0.0.1:{self.api_port}"\n'
        (self.home / "host.toml").write_text(f"{head}[terminal]\n{lines}")

    def approve_active(self) -> Any:
        """Signs for the configured account, and gives the request."""
        key, home = self.root / "operator", ("--config", self.home)
        if not key.exists():
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        (self.home / "allowed_signers").write_text(
            f"operator {key.with_suffix('.pub').read_text()}"
        )
        request = json.loads(self.run("approve", "active", *home, "--json"))
        sign = ["ssh-keygen", "-q", "-Y", "sign", "-n", "rickbrain", "-f", key, request["file"]]
        subprocess.run(sign, check=True)
        self.run("approve", request["approval"], "--signature", f"{request['file']}.sig", *home)
        return request

    def pair_brain(self) -> Path:
        """Gives its directory, which has the muscle's rules."""
        home = self.root / "brain"
        self.run("init", home)
        shutil.copy(self.home / "compliance.yaml", home)
        (home / "host.toml").write_text('low_disk_mb = 1\n[brain]\nlisten = "127.0.0.1:0"\n')
        request = json.loads(self.run("pair", "--config", home, "--json"))["code"]
        reply = json.loads(self.run("pair", request, "--config", self.home, "--json"))["code"]
        self.run("pair", reply, "--config", home)
        return home

    def set_rules(self, *lines: str) -> None:
        """Replaces the preset's line for each key."""
        path, keys = self.home / "compliance.yaml", tuple(line.split(":")[0] for line in lines)
        kept = [line for line in path.read_text().splitlines() if not line.startswith(keys)]
        path.write_text("\n".join([*kept, *lines]))

    def open_terminal(self, start_ms: int) -> None:
        """A funded account on a server at ny+7, in 2025. Neither MQL5 program runs yet."""
        arguments = [self.built / "terminal", self.built / "RickBrain.so", self.root / "MQL5/Files"]
        with (self.root / "terminal.log").open("w") as log:
            self.terminal = subprocess.Popen(
                [*arguments, str(start_ms)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self.processes.append(self.terminal)
        self.terminal.stdout.readline()
        self.tell("offset 0 7200")
        self.tell(f"offset {milliseconds('2025-03-09T07:00:00Z')} 10800")
        self.tell(f"offset {milliseconds('2025-11-02T06:00:00Z')} 7200")
        self.tell("transfer 100000")
        # A calendar with nothing in it counts as none.
        for week in range(10):
            self.tell(f"release {start_ms + week * 7 * 24 * HOUR_MS} EUR low Survey")
        self.tell(f"clock {self.root / 'clock'}")

    def ask(self, command: str) -> Any:
        self.terminal.stdin.write(command + "\n")
        self.terminal.stdin.flush()
        answer = self.terminal.stdout.readline()
        assert answer, (self.root / "terminal.log").read_text()
        return json.loads(answer)

    def tell(self, command: str) -> None:
        self.now_ms = self.ask(command)

    def shown_ms(self) -> int:
        """The terminal's time, even while it follows."""
        return int.from_bytes((self.root / "clock").read_bytes(), sys.byteorder)

    def tape(self, symbol: str, ticks: Iterable[Tick]) -> None:
        path = self.root / "tape"
        path.write_text("".join(f"{time_ms} {bid} {ask}\n" for time_ms, bid, ask in ticks))
        self.tell(f"tape {symbol} {path}")

    def follow(self, until_ms: int, step_ms: int = 20 * SECOND_MS) -> None:
        self.tell(f"follow {step_ms} {until_ms}")

    def follow_until(self, is_done: Callable[[], object], what: str) -> None:
        """In small steps, for as long as the other processes need."""

        def step() -> object:
            self.follow(self.now_ms + 100, step_ms=50)
            time.sleep(0.02)
            return is_done()

        wait_until(step, what)

    def start(self, command: str, home: Path, *arguments: object) -> subprocess.Popen[str]:
        return self.spawn(command, "--config", home, *arguments)

    def clock(self) -> dict[str, str]:
        """The variables that put a process on the terminal's clock."""
        paths = {"LD_PRELOAD": self.built / "preload.so", "TERMINAL_CLOCK": self.root / "clock"}
        return {name: str(path) for name, path in paths.items()}

    def spawn(self, command: str, *arguments: object) -> subprocess.Popen[str]:
        """What it prints goes to COMMAND.log."""
        with (self.root / f"{command}.log").open("w") as log:
            process = subprocess.Popen(
                [str(part) for part in (self.binary, command, *arguments)],
                stdin=subprocess.DEVNULL,
                env=os.environ | self.clock(),
                stdout=log,
                stderr=log,
                text=True,
            )
        self.processes.append(process)
        return process

    def output(self, command: str) -> str:
        return (self.root / f"{command}.log").read_text()

    def start_muscle(self, *arguments: object) -> subprocess.Popen[str]:
        muscle = self.start("muscle", self.home, *arguments)

        def has_started() -> bool:
            assert muscle.poll() is None, self.output("muscle")
            return "awaiting_terminal" in self.output("muscle")

        wait_until(has_started, "the muscle")
        return muscle

    def await_terminal(self) -> None:
        self.follow_until(lambda: self.status()["mt5_connected"], "the terminal")

    def await_brain(self) -> None:
        def has_answered() -> bool:
            status = self.status()
            return milliseconds(status["clock"]) == self.now_ms and status["link"]["lag_ms"] == 0

        wait_until(has_answered, "the brain")

    def status(self) -> Any:
        token = (self.home / "secrets/operator.token").read_text().strip()
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.api_port}/api/v1/status",
            headers={"Authorization": f"Bearer {token}"},
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.load(answer)

    def records(self, kind: str, host: str = "muscle") -> list[Any]:
        """From the muscle's log, which has a copy of the brain's stream."""
        shown = self.run("log", "show", "--log", self.home / "log", "--type", kind, "--json")
        records = (json.loads(line) for line in shown.splitlines())
        return [record for record in records if record["stream"].startswith(host)]

    def stop(self, host: subprocess.Popen[str]) -> None:
        host.send_signal(signal.SIGINT)
        assert host.wait(PATIENCE_SECONDS) == 0

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.communicate()
