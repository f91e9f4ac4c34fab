"""RickBrain beside NautilusTrader in one run, on the same bars and ticks, per CPU second.

The peers' script comes with the outside data. RICKBRAIN_PEER_PYTHON names a Python 3.12 that has
the packages in `peer-requirements.txt`.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from _measure import cheapest, market_file, measure, require_at_least

REPEATS = 5


def peers_on(bars: Path, ticks: Path) -> dict[str, dict[str, int]]:
    """Writes `ticks`."""
    if "RICKBRAIN_PEER_PYTHON" not in os.environ:
        sys.exit("set RICKBRAIN_PEER_PYTHON to a Python that has bench/peer-requirements.txt")
    script = Path(os.environ["RICKBRAIN_SHARED"], "peers", "peer_speed.py")
    command = [os.environ["RICKBRAIN_PEER_PYTHON"], str(script), str(bars), str(ticks)]
    rates: dict[str, dict[str, int]] = json.loads(subprocess.check_output(command))
    return rates


def main() -> None:
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        files = {"bars": market_file("btcusd_m5_2025.csv"), "ticks": Path(scratch, "ticks.csv")}
        peers = peers_on(files["bars"], files["ticks"])
        for peer, rate in peers.items():
            print(f"{peer}: {rate['per_cpu_s']:,} a CPU second, over {rate['events']:,}")
        for rows, file in files.items():
            measure("import", file, "--symbol", "BTCUSD", "--log", Path(scratch, rows))

        for rows, is_recorded, floor in [
            ("ticks", False, 10),
            ("ticks", True, 5),
            ("bars", False, 3),
        ]:
            backtest = ("backtest", "--from-log", Path(scratch, rows))
            logs = [Path(scratch, f"run-{repeat}") for repeat in range(REPEATS)]
            sinks = [("--log", log) if is_recorded else ("--no-record",) for log in logs]
            run = cheapest(measure(*backtest, *sink) for sink in sinks)
            theirs = peers[f"nautilus_{rows}"]
            if run.result[rows] != theirs["events"] or run.result["trades"] == 0:
                sys.exit(f"the run did not trade the peer's {rows}: {run.result}")
            what = f"{rows}, {'recorded' if is_recorded else 'not recorded'}"
            ours = run.result[rows] / run.cpu_seconds
            print(f"{what}: {ours:,.0f} a CPU second, {run.result['trades']} trades")
            ratios.append((f"{what}, times NautilusTrader", ours / theirs["per_cpu_s"], floor))
    print(", ".join(f"{ratio:.1f}" for _, ratio, _ in ratios), "times NautilusTrader")
    for ratio in ratios:
        require_at_least(*ratio)


if __name__ == "__main__":
    main()
