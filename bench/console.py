"""The console on five years of BTC: time to read the log, memory, and time for each page."""

import itertools
import json
import re
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from _measure import BINARY, market_file, measure, require_at_most
from _ticks import import_ticks, read_bars

REPEATS = 5
BARS = market_file("btcusd_m5_2020_2024.csv.gz")
BARS_A_DAY = 288
TICKS_A_PRICE = 200


def fetch(url: str) -> tuple[float, str]:
    started = time.perf_counter()
    with urllib.request.urlopen(url, timeout=60) as answer:
        return time.perf_counter() - started, answer.read().decode()


def time_pages(url: str) -> float:
    """Prints each page's best time, and returns the worst of them."""
    trace = re.findall(r'href="/(trace[^"]+)"', fetch(f"{url}trades")[1])[0]
    pages = ["", "?days=0", "trades", trace, "trace?id=2024-12-20T10:05", "day?date=2024-12-20"]
    slowest = 0.0
    for page in pages:
        seconds, text = min(fetch(url + page) for _ in range(REPEATS))
        print(f"/{page[:28]:<30}{seconds * 1e3:6.1f} ms {len(text) / 1e3:5.0f} kB")
        slowest = max(slowest, seconds)
    return slowest


@contextmanager
def console_of(log: Path) -> Iterator[tuple[str, int]]:
    """Its address and its process, once it has read the log."""
    command = [str(BINARY), "console", "--log", str(log), "--listen", "127.0.0.1:0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as console:
        try:
            assert console.stdout
            url = json.loads(console.stdout.readline())["url"]
            while "Reading the log" in fetch(f"{url}alerts")[1]:
                time.sleep(0.05)
            yield url, console.pid
        finally:
            console.kill()


def serve_five_years(log: Path) -> None:
    measure("backtest", BARS, "--symbol", "BTCUSD", "--log", log)
    records = measure("log", "verify", "--log", log).result["records"]
    started = time.perf_counter()
    with console_of(log) as (url, process):
        loading = time.perf_counter() - started
        print(f"{records:,} records read in {loading:.1f} s")
        slowest = time_pages(url)
        status = Path(f"/proc/{process}/status").read_text()
    require_at_most("peak MB", int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 1e6, 200)
    require_at_most("slowest page against reading the log", slowest / loading, 0.1)


def serve_beside_a_busy_day(ticks: Path, log: Path) -> None:
    """The overview has the way out of a position, so it must not wait for a day's ticks."""
    import_ticks(itertools.islice(read_bars(BARS), BARS_A_DAY), ticks, TICKS_A_PRICE)
    count = measure("backtest", "--from-log", ticks, "--log", log).result["ticks"]
    with console_of(log) as (url, _), ThreadPoolExecutor(1) as beside:
        day = beside.submit(fetch, f"{url}day?date=2020-01-01T23:00")
        waits = [fetch(url)[0]]
        while not day.done():
            waits.append(fetch(url)[0])
            time.sleep(0.01)
    seconds, wait = day.result()[0], max(waits)
    print(f"a day of {count:,} ticks: {seconds:.2f} s; the overview beside it: {wait * 1e3:.0f} ms")
    require_at_most("that overview against the day", wait / seconds, 0.2)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        serve_five_years(Path(scratch, "years"))
        serve_beside_a_busy_day(Path(scratch, "ticks"), Path(scratch, "day"))


if __name__ == "__main__":
    main()
