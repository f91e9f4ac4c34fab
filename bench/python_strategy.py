"""A Python strategy beside backtesting.py in one run, on the same H1 bars, per CPU second.

Ours is the whole `rickbrain backtest` with its Python process: reading the files, the firm's rules,
the broker and the second run. Theirs is `Backtest.run` alone, on each symbol in turn. Both use the
Python in RICKBRAIN_PEER_PYTHON, which has the packages in `peer-requirements.txt`.
"""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

from _measure import cheapest, market_file, measure, require_at_least

REPEATS = 3
RULE = Path(__file__).parent / "cross"
# The H1 files with under seven years. The other twelve have eight to twelve.
SHORT = ("AAPL_H1.csv.gz", "US100.cash_H1.csv.gz")
# The pairs that price these do not span the whole run.
RATES = ("--set=exchange_rates.EUR=1.1", "--set=exchange_rates.JPY=0.009")
# We leave out the daily bars that stray among a file's hours, and the firm refuses a few entries.
APART_MAX = {"bars": 0.002, "trades": 0.05}


def rate(run: dict[str, float]) -> float:
    return run["bars"] / run["cpu_seconds"]


def main() -> None:
    if "RICKBRAIN_PEER_PYTHON" not in os.environ:
        sys.exit("set RICKBRAIN_PEER_PYTHON to a Python that has bench/peer-requirements.txt")
    python = os.environ["RICKBRAIN_PYTHON"] = os.environ["RICKBRAIN_PEER_PYTHON"]
    folder = market_file("").with_name("universe")
    index = csv.DictReader((folder / "index.csv").read_text().splitlines())
    rows = [row for row in index if "_H1" in row["file"] and row["file"] not in SHORT]
    files = [folder / row["file"] for row in rows]
    options = [f"--{name}={row[name]}" for row in rows for name in ("symbol", "tz")]
    backtest = ("backtest", *files, *options, *RATES, "--strategy", RULE / "ours.py")

    # They take turns, so that a slow minute of the machine falls on both.
    our_runs, their_runs = [], []
    for _ in range(REPEATS):
        our_runs.append(measure(*backtest))
        their_runs.append(json.loads(subprocess.check_output([python, RULE / "theirs.py", *files])))
    run, theirs = cheapest(our_runs), min(their_runs, key=lambda one: one["cpu_seconds"])
    ours = {**run.result, "cpu_seconds": run.cpu_seconds}

    for name, one in (("RickBrain", ours), ("backtesting.py", theirs)):
        print(f"{name}: {rate(one):,.0f} a CPU second, {one['bars']} bars, {one['trades']} trades")
    is_alike = all(abs(ours[what] / theirs[what] - 1) <= most for what, most in APART_MAX.items())
    if len(files) != 12 or not is_alike:
        sys.exit("the two did not do the same work")
    require_at_least("times backtesting.py", rate(ours) / rate(theirs), 1.0)


if __name__ == "__main__":
    main()
