"""The default `lab challenge` on six years of BTC, beside the last release's, which has one phase.

That one, in RICKBRAIN_LAST_RELEASE, takes a quarter of an hour of CPU. It is ended once it has used
enough to settle the ratio, which is then a lower bound.
"""

import argparse
import math
import os
import resource
import signal
import subprocess
import tempfile

from _measure import market_file, measure, require_at_least
from _release import last_release

TIMES = 10
# The kernel holds a process to its limit by a coarser clock than the one that it reports.
MARGIN = 1.2
FILES = ("btcusd_m5_2020_2024.csv.gz", "btcusd_m5_2025.csv")


def cpu_seconds_within(limit: int, command: list[str]) -> tuple[float, bool]:
    """What the command used, and whether it was ended at the limit."""

    def set_limit() -> None:
        # At the hard limit it is killed, and leaves no core file.
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))

    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(command, stdout=output, stderr=output, preexec_fn=set_limit)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        seconds = usage.ru_utime + usage.ru_stime
        was_ended = child.returncode == -signal.SIGKILL
        if child.returncode != 0 and not was_ended:
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read().decode()}")
    return seconds, was_ended


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--since", default="2020-01-01", help="a later date makes a smaller run")
    since, released = parser.parse_args().since, last_release()
    data = [*map(market_file, FILES), "--symbol", "BTCUSD", "--from", since]
    with tempfile.TemporaryDirectory() as our_log, tempfile.TemporaryDirectory() as their_log:
        ours = measure("lab", "challenge", *data, "--log", our_log)
        parts = ("history", "bootstrapped", "presets", "resampled", "no_skill", "buy_and_hold")
        if lacking := [part for part in parts if not ours.result[part]]:
            raise SystemExit(f"the report lacks {lacking}")
        print(
            f"this build, all phases, sizes, presets and baselines: {ours.wall_seconds:.1f} s,"
            f" {ours.cpu_seconds:.1f} s of CPU, {ours.peak_megabytes:.0f} MB",
            flush=True,
        )
        command = [str(part) for part in (released, "lab", "challenge", *data, "--log", their_log)]
        limit = math.ceil(ours.cpu_seconds * TIMES * MARGIN)
        seconds, was_ended = cpu_seconds_within(limit, command)
    ending = "was ended, unfinished, after" if was_ended else "took"
    print(f"the last release, one phase: {ending} {seconds:.1f} s of CPU")
    bound = ", at least" if was_ended else ""
    require_at_least(f"times as fast as the last release{bound}", seconds / ours.cpu_seconds, TIMES)


if __name__ == "__main__":
    main()
