"""What the benchmarks share: the binary, the outside data, and one command's cost."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARY = Path(os.environ.get("RICKBRAIN_BIN", "target/release/rickbrain"))


def market_file(name: str) -> Path:
    if "RICKBRAIN_SHARED" not in os.environ:
        sys.exit("set RICKBRAIN_SHARED to the folder of outside data")
    return Path(os.environ["RICKBRAIN_SHARED"], "data", "market", name)


@dataclass(frozen=True)
class Run:
    result: Any
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float


def measure(*arguments: object, under: tuple[str, ...] = (), binary: Path = BINARY) -> Run:
    """Runs `rickbrain ARGUMENTS --json`, which must succeed."""
    command = [*under, str(binary), *map(str, arguments), "--json"]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall_seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode != 0:
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Run(json.load(output), wall_seconds, cpu_seconds, usage.ru_maxrss * 1024 / 1e6)


def require_at_most(what: str, value: float, limit: float) -> None:
    print(f"{what}: {value:.3g} (limit {limit:g})")
    if value > limit:
        sys.exit(f"{what} is over its limit")


def require_at_least(what: str, value: float, floor: float) -> None:
    print(f"{what}: {value:.3g} (floor {floor:g})")
    if value < floor:
        sys.exit(f"{what} is under its floor")


def cheapest(runs: Iterable[Run]) -> Run:
    """Other work on the machine only ever adds to a run's CPU time."""
    return min(runs, key=lambda run: run.cpu_seconds)
