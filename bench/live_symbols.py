"""Live hosts on 200 symbols at 1,000 ticks a second: from a bar's close to its order, on disk.

The feed is sped up, so that about every second all symbols close a bar at one instant.
It passes a midnight, so both hosts close a segment and save a snapshot while they trade.
"""

import argparse
import itertools
import json
import os
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from _measure import measure, require_at_least, require_at_most
from hosts import RULES, THRESHOLDS, Host, is_running, percentiles, running

BAR_SECONDS = 300
TICKS_A_BAR = 5
# Over a bar a second, since the feed stands still while the brain answers.
SPEED = 340
# As many as correlations look back over.
HISTORY_BARS = 30 * 288
MIDNIGHT = int(datetime(2030, 1, 9, tzinfo=UTC).timestamp())
SPEC = (
    "{ digits: 2, contract_size: 1, volume_min: 0.01, volume_step: 0.01, volume_max: 100,"
    " leverage: 100, max_allowed_spread: 5 }"
)


def iso(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def ticks(seed: int, start: int, end: int) -> Iterator[str]:
    """A random walk. No tick comes before the timer, which so closes all bars in one step."""
    dice, bid = random.Random(seed), 1_000.0
    for bar in range(start - HISTORY_BARS * BAR_SECONDS, end, BAR_SECONDS):
        count = TICKS_A_BAR if bar >= start else 2
        for share in [(place + dice.uniform(0.05, 1)) / count for place in range(count)]:
            bid += dice.gauss(0, count**-0.5)
            yield f"{int((bar + share * BAR_SECONDS) * 1_000)},{bid:.2f},{bid + 0.05:.2f}\n"


def set_up(home: Path, symbols: int, start: int, end: int) -> list[object]:
    """Writes the config and the prices, and gives the options of the feed."""
    measure("init", home)
    names = [f"S{number}" for number in range(symbols)]
    specs = "".join(f"  {name}: {SPEC}\n" for name in names)
    rules = f"{RULES}max_requests_per_day: 1000000\nsymbols:\n{specs}"
    (home / "compliance.yaml").write_text(rules)
    regime = {"half_lives_hours": [2, 4, 8], "jump_penalty": 1, "neutral_hours": 24}
    (home / "thresholds.json").write_text(json.dumps(THRESHOLDS | {"regime": regime}))
    feed: list[object] = ["--from", iso(start)]
    for seed, name in enumerate(names):
        file = home / f"{name}.csv"
        file.write_text("timestamp,bid,ask\n" + "".join(ticks(seed, start, end)))
        feed += ["--feed", file, "--symbol", name]
    return feed


def warm_up(home: Path, feed: list[object], start: int) -> None:
    """A muscle that has once heard the brain waits for it, so no bar goes by before it is back."""
    with running(home, "muscle", *feed) as muscle:
        muscle.wait_for(lambda status: status["clock"] >= iso(start - 1), pause=0.2)
        with running(home, "brain"):
            muscle.wait_for(lambda status: status["strategies"], pause=0.2)


def stolen_seconds() -> float:
    """For which this machine's processors have waited for its host's."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def syncs_until_the_end(muscle: Host) -> list[float]:
    syncs = []
    with (muscle.home / "sync").open("wb", 0) as file:
        while muscle.process.poll() is None:
            time.sleep(0.13)
            began = time.perf_counter()
            file.write(bytes(200))
            os.fdatasync(file)
            syncs.append((time.perf_counter() - began) * 1e3)
    if muscle.process.returncode != 0:
        raise SystemExit(muscle.output.read_text()[-2000:])
    return syncs


def closes_and_delays(output: Path) -> tuple[list[datetime], list[float]]:
    """An order's delay counts from when all bars of its close are on disk."""
    closes: dict[str, datetime] = {}
    closed: dict[str, datetime] = {}
    delays = []
    lines = (line for line in output.read_text().splitlines() if line.startswith("{"))
    for line in map(json.loads, lines):
        at = datetime.fromisoformat(line["timestamp"])
        if line["event"] == "bar_closed":
            closed[line["trace_id"]] = closes.setdefault(line["at"], at)
        elif line["event"] == "order_requested" and "buy" in line["message"]:
            delays.append((at - closed[line["trace_id"]]).total_seconds() * 1e3)
    return list(closes.values()), delays


def share_of_budget(symbols: int, close_count: int) -> float:
    """The p99 against 10 ms and four median fsyncs."""
    start = MIDNIGHT - close_count // 2 * BAR_SECONDS
    with tempfile.TemporaryDirectory() as directory:
        home = Path(directory)
        feed = set_up(home, symbols, start, start + (close_count + 1) * BAR_SECONDS)
        warm_up(home, feed, start)
        os.sync()
        stolen_before = stolen_seconds()
        with running(home, "muscle", *feed, "--speed", SPEED, level="debug") as muscle:
            muscle.wait_for(is_running)
            with running(home, "brain"):
                syncs = syncs_until_the_end(muscle)
        print(f"the machine's host held it up for {stolen_seconds() - stolen_before:.1f} s")
        closes, delays = closes_and_delays(muscle.output)

    (median, worst), (sync_median, sync_worst) = percentiles(delays), percentiles(syncs)
    print(f"fsync, of {len(syncs)}: median {sync_median:.2f} ms, p99 {sync_worst:.2f} ms")
    print(
        f"bar close to order, of {len(delays)} at {len(closes)} closes of {symbols} symbols:"
        f" median {median:.2f} ms, p99 {worst:.2f} ms, worst {max(delays):.2f} ms"
    )
    pauses = [(later - earlier).total_seconds() for earlier, later in itertools.pairwise(closes)]
    rate = symbols * TICKS_A_BAR / statistics.median(pauses)
    require_at_least("thousands of ticks a second", rate / 1e3, symbols * TICKS_A_BAR / 1e3)
    require_at_least("entries", len(delays), symbols * close_count // 100)
    return worst / (10 + 4 * sync_median)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--symbols", type=int, default=200)
    # A close's entries share one delay, so with a hundred closes the p99 would be the worst.
    parser.add_argument("--closes", type=int, default=480)
    size = parser.parse_args()
    share = share_of_budget(size.symbols, size.closes)
    require_at_most("that p99 against 10 ms and four median fsyncs", share, 1)


if __name__ == "__main__":
    main()
