"""On a live muscle's long log: the start of a new build, the console's, and `trace`.

The log has 100 symbols that tick twice a second each, in commits of under a second, and a few
positions that are always open. With --full it has 100 million records, and takes minutes to make.
Without it, a fiftieth of that shows that the benchmark still works.
"""

import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from _measure import BINARY, measure, require_at_most

GUARD_SECONDS_MAX = 5
TRACE_MS_MAX = 20
SYMBOLS = 100
RULES = """max_daily_loss_pct: 0.05
max_overall_drawdown_pct: 0.30
drawdown_type: static
risk_per_trade_pct: 0.002
allow_short: true
symbols:
"""
SPEC = "digits: 2, contract_size: 1, volume_min: 0.01, volume_step: 0.01, volume_max: 100"
# Where there is room in memory, the half a million syncs of making the log cost nothing.
MEMORY = Path("/dev/shm")
MEMORY_BYTES_MIN = 3 << 30


def make_home(home: Path, records: int) -> None:
    has_room = MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > MEMORY_BYTES_MIN
    with tempfile.TemporaryDirectory(dir=MEMORY if has_room else None) as scratch:
        made = Path(scratch, "home")
        measure("init", made)
        specs = (f"  S{number}: {{ {SPEC}, leverage: 100 }}\n" for number in range(SYMBOLS))
        (made / "compliance.yaml").write_text(RULES + "".join(specs))
        (made / "strategies.yaml").write_text("- { name: cron, http: true, heartbeat: false }\n")
        run = measure("simulate", "--long-run", records, "--home", made)
        shutil.rmtree(made / "log" / "snapshots")
        shutil.copytree(made, home)
    os.sync()
    megabytes = sum(file.stat().st_size for file in home.glob("log/*/*.seg")) / 1e6
    print(f"{records:,} records in {megabytes:,.0f} MB, made in {run.wall_seconds:.0f} s")


def write_crash(home: Path) -> list[object]:
    """A feed that jumps far past the stop of an open position."""
    muscle = measure("state", "--log", home / "log").result["muscle"]
    held = max(muscle["positions"], key=lambda position: float(position["volume"]))
    bid = float(held["entry_price"]) * (0.1 if held["side"] == "long" else 1.9)
    end = datetime.fromisoformat(muscle["last_record_at"])
    times = (end + timedelta(milliseconds=1 + 100 * number) for number in range(6_000))
    rows = (f"{at.isoformat(timespec='milliseconds')},{bid:.2f},{bid + 1:.2f}\n" for at in times)
    (home / "crash.csv").write_text("timestamp,bid,ask\n" + "".join(rows))
    return ["--feed", home / "crash.csv", "--symbol", held["symbol"]]


@contextmanager
def running(*arguments: object) -> Iterator["subprocess.Popen[bytes]"]:
    command = [str(part) for part in (BINARY, *arguments, "--listen", "127.0.0.1:0", "--json")]
    environment = os.environ | {"RICKBRAIN_LOG_LEVEL": "error"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(process: "subprocess.Popen[bytes]", condition: Callable[[], object]) -> None:
    began = time.perf_counter()
    while not condition():
        if process.poll() is not None or time.perf_counter() - began > 300:
            sys.exit(f"{process.args!r} ended, or never got there")
        time.sleep(0.02)


def usage_of(process: "subprocess.Popen[bytes]") -> str:
    user, system = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    seconds = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    status = Path(f"/proc/{process.pid}/status").read_text()
    kibibytes = int(status.split("VmHWM:")[1].split()[0])
    return f"{seconds:.2f} s of CPU, {kibibytes * 1024 / 1e6:.0f} MB"


def ask(home: Path, path: str) -> Any:
    """None until the muscle has said where it listens."""
    noted = home / ".muscle-address"
    if not noted.exists() or not (address := noted.read_text()):
        return None
    token = (home / "secrets" / "operator.token").read_text().strip()
    headers = {"Authorization": f"Bearer {token}"}
    request = urllib.request.Request(f"http://{address}/api/v1/{path}", headers=headers)
    with urllib.request.urlopen(request, timeout=120) as answer:
        return json.load(answer)


@contextmanager
def guarding(home: Path, feed: list[object], what: str) -> Iterator[float]:
    """Starts a muscle on a copy of the log. Gives the time until its kill switch has acted."""
    copy = home / "copy"
    shutil.copytree(home / "log", copy, copy_function=os.link)
    open_segment = max(copy.glob("muscle-*/*.seg"))
    for file in (open_segment, *copy.glob("witness.*")):
        file.unlink()
        shutil.copy(home / "log" / file.relative_to(copy), file)
    (home / ".muscle-address").unlink(missing_ok=True)
    began = time.perf_counter()
    with running("muscle", "--config", home, "--log", copy, *feed) as muscle:
        wait_until(muscle, lambda: "daily" in (ask(home, "status") or {}).get("halts", []))
        seconds = time.perf_counter() - began
        print(f"a new build guards {what}: {seconds:.2f} s ({usage_of(muscle)})")
        yield seconds
    shutil.rmtree(copy)


def time_console(log: Path) -> None:
    began = time.perf_counter()
    with running("console", "--log", log) as console:
        assert console.stdout
        url = json.loads(console.stdout.readline())["url"]

        def has_loaded() -> bool:
            with urllib.request.urlopen(f"{url}alerts", timeout=60) as answer:
                return b"Reading the log" not in answer.read()

        wait_until(console, has_loaded)
        print(f"the console has read it: {time.perf_counter() - began:.2f} s ({usage_of(console)})")


def summed_up(what: str, milliseconds: list[float]) -> float:
    middle = statistics.median(milliseconds)
    print(
        f"{what}, of {len(milliseconds)}: median {middle:.1f} ms, worst {max(milliseconds):.1f} ms"
    )
    return middle


def time_traces(log: Path, positions: list[str]) -> float:
    first = measure("trace", positions[0], "--log", log)
    print(f"the first trace builds the index: {first.wall_seconds:.2f} s")
    runs = [measure("trace", position, "--log", log) for position in positions]
    summed_up("trace, CPU time", [1e3 * run.cpu_seconds for run in runs])
    return summed_up("trace, whole process", [1e3 * run.wall_seconds for run in runs])


def time_api_traces(home: Path, positions: list[str]) -> float:
    def milliseconds(position: str) -> float:
        began = time.perf_counter()
        ask(home, f"traces/{position}")
        return 1e3 * (time.perf_counter() - began)

    milliseconds(positions[0])
    return summed_up("trace through the API", [milliseconds(one) for one in positions])


def closed_positions(home: Path) -> list[str]:
    """About 60, from all over the log."""
    measure("log", "trades", "--log", home / "log", "--out", home / "trades.csv")
    with (home / "trades.csv").open(encoding="utf-8-sig") as file:
        positions = [row["position"] for row in csv.DictReader(file)]
    return positions[:: max(1, len(positions) // 60)]


def main() -> None:
    is_full = sys.argv[1:] == ["--full"]
    if not is_full:
        print("not run here: the log of 100 million records, which takes --full")
    with tempfile.TemporaryDirectory() as scratch:
        home, log = Path(scratch, "home"), Path(scratch, "home", "log")
        make_home(home, 100_000_000 if is_full else 2_000_000)
        feed, positions = write_crash(home), closed_positions(home)
        with guarding(home, feed, "without outlines, as after an older release") as without:
            pass
        measure("log", "outline", "--log", log)
        megabytes = sum(file.stat().st_size for file in log.glob("outlines/*/*")) / 1e6
        print(f"the outlines take {megabytes:.1f} MB")
        with guarding(home, feed, "with the outlines that a host keeps") as with_outlines:
            api_ms = time_api_traces(home, positions)
        time_console(log)
        trace_ms = time_traces(log, positions)
    require_at_most("s until a new build guards", with_outlines, GUARD_SECONDS_MAX)
    require_at_most("median ms for a trace", trace_ms, TRACE_MS_MAX)
    require_at_most("median ms for a trace through the API", api_ms, TRACE_MS_MAX)
    require_at_most("s until it guards without outlines", without, GUARD_SECONDS_MAX)


if __name__ == "__main__":
    main()
