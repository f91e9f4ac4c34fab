"""A thousand trials over thresholds and risk, on a year of M5 bars and two cores.

Beside them run the last release, in RICKBRAIN_LAST_RELEASE, and vectorbt, in RICKBRAIN_PEER_PYTHON.
"""

import os
import tempfile
from pathlib import Path

from _measure import BINARY, Run, market_file, measure, require_at_least
from _peers import ask_peer
from _release import last_release

CORES = 2
TRIALS = 1_000
BARS = market_file("btcusd_m5_2025.csv")
GRID = (
    "hysteresis.entry_confidence_min=0.7..0.9:0.05",
    "entropy.entropy_min_fold=0.55..0.75:0.05",
    "hysteresis.confirmation_bars_required=1..4",
    "hysteresis.exit_confidence_max=0.3,0.5",
    "risk_per_trade_pct=0.005..0.015:0.0025",
)


def sweep(name: str, binary: Path) -> Run:
    options = ["--symbol", "BTCUSD", "--holdout", 0, *(f"--vary={axis}" for axis in GRID)]
    with tempfile.TemporaryDirectory() as log:
        run = measure("lab", "sweep", BARS, *options, "--log", log, binary=binary)
    if len(run.result["trials"]) != TRIALS:
        raise SystemExit(f"{name} made {len(run.result['trials'])} trials")
    print(
        f"{name}, {TRIALS:,} trials, recorded: {run.wall_seconds:.1f} s,"
        f" {run.cpu_seconds:.1f} s of CPU, {run.peak_megabytes:.0f} MB"
    )
    return run


def main() -> None:
    os.environ["RAYON_NUM_THREADS"] = str(CORES)
    released = last_release()
    ours, former = sweep("this build", BINARY), sweep("the last release", released)
    peer = ask_peer("_peer_sweep.py", BARS)
    if peer["trials"] != TRIALS or peer["orders"] < TRIALS:
        raise SystemExit(f"the peer did not trade: {peer}")
    print(
        f"vectorbt, {TRIALS:,} EMA crosses with a stop: {peer['cpu_seconds']:.1f} s of CPU, without"
        f" compiling; ours takes {ours.cpu_seconds / peer['cpu_seconds']:.2f} times that.\n"
        "It does far less: two averages, one stop and a fee, with no firm's rules, sizing, margin,"
        " swap, Sharpe ratio or record."
    )
    for clock, ratio in (
        ("CPU time", former.cpu_seconds / ours.cpu_seconds),
        ("the clock", former.wall_seconds / ours.wall_seconds),
    ):
        require_at_least(f"times as fast as the last release, by {clock}", ratio, 3)


if __name__ == "__main__":
    main()
