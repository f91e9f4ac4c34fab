"""A Python strategy beside backtesting.py in one run, on the same H1 bars, per CPU second.

Ours is the whole `rickbrain backtest` from a log, with its Python process: starting both, the
firm's rules and the broker. Theirs is `Backtest.run` alone, on bars in memory, for
each symbol in turn. Both use the Python in RICKBRAIN_PEER_PYTHON, which has the packages in
`peer-requirements.txt`.

The aim is for ten years of twelve symbols. No real files span the same ten, so those prices are
made up. They reach no stop, so ours needs no second run. Twelve real files follow, on which it
does. They span different years, and so have half as many bars a close.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path
from typing import NamedTuple

from _measure import cheapest, market_file, measure, require_at_least
from _universe import catalogue

REPEATS = 5
RULE = Path(__file__).parent / "cross"
PAIRS = ("AUDUSD", "EURGBP", "EURJPY", "EURUSD", "GBPUSD", "USDCAD", "USDJPY")
SYMBOLS = (*PAIRS, "GER40.cash", "US100.cash", "US500.cash", "XAGUSD", "XAUUSD")
FIRST_DAY, DAYS = date(2015, 1, 1), 3_653
# The H1 files with under seven years. The other twelve have eight to twelve.
SHORT = ("AAPL_H1.csv.gz", "US100.cash_H1.csv.gz")
# The real pairs that price these do not span the whole run.
RATES = ("--set=exchange_rates.EUR=1.1", "--set=exchange_rates.JPY=0.009")
# We leave out the daily bars that stray among a file's hours, and the firm refuses a few entries.
APART_MAX = {"bars": 0.002, "trades": 0.05}


class File(NamedTuple):
    path: Path
    symbol: str
    zone: str


def made_up(folder: Path) -> list[File]:
    files = []
    for symbol in catalogue():
        if symbol.name in SYMBOLS:
            files.append(File(folder / f"{symbol.name}.csv", symbol.name, "UTC"))
            lines = symbol.bar_lines(symbol.bars(DAYS, FIRST_DAY, 3_600))
            files[-1].path.write_text("".join(lines))
    return files


def real() -> list[File]:
    folder = market_file("").with_name("universe")
    index = csv.DictReader((folder / "index.csv").read_text().splitlines())
    rows = [row for row in index if "_H1" in row["file"] and row["file"] not in SHORT]
    return [File(folder / row["file"], row["symbol"], row["tz"]) for row in rows]


def rate(run: dict[str, float]) -> float:
    return run["bars"] / run["cpu_seconds"]


def times_theirs(files: list[File], log: Path) -> float:
    for file in files:
        measure("import", file.path, "--symbol", file.symbol, "--tz", file.zone, "--log", log)
    backtest = ("backtest", "--from-log", log, "--no-record", *RATES, "--strategy")
    python = Path(os.environ["RICKBRAIN_PYTHON"])
    peer = [python, RULE / "theirs.py", *(file.path for file in files)]

    # They take turns, so that a slow minute of the machine falls on both.
    our_runs, their_runs = [], []
    for _ in range(REPEATS):
        our_runs.append(measure(*backtest, RULE / "ours.py"))
        their_runs.append(json.loads(subprocess.check_output(peer, stderr=subprocess.DEVNULL)))
    run, theirs = cheapest(our_runs), min(their_runs, key=lambda one: one["cpu_seconds"])
    ours = {**run.result, "cpu_seconds": run.cpu_seconds}

    for name, one in (("RickBrain", ours), ("backtesting.py", theirs)):
        print(f"{name}: {rate(one):,.0f} a CPU second, {one['bars']} bars, {one['trades']} trades")
    is_alike = all(abs(ours[what] / theirs[what] - 1) <= most for what, most in APART_MAX.items())
    if len(files) != 12 or not is_alike:
        sys.exit("the two did not do the same work")
    return rate(ours) / rate(theirs)


def main() -> None:
    if "RICKBRAIN_PEER_PYTHON" not in os.environ:
        sys.exit("set RICKBRAIN_PEER_PYTHON to a Python that has bench/peer-requirements.txt")
    os.environ["RICKBRAIN_PYTHON"] = os.environ["RICKBRAIN_PEER_PYTHON"]
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        ratio = times_theirs(made_up(home), home / "made-up")
        print(f"on real files, times backtesting.py: {times_theirs(real(), home / 'real'):.2f}")
    require_at_least("on ten years, times backtesting.py", ratio, 1.0)


if __name__ == "__main__":
    main()
