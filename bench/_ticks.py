"""Any number of ticks along the path of real bars, imported into a log."""

import csv
import gzip
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from _measure import measure

BAR_SECONDS = 300
STEP_SECONDS = 5


def read_bars(path: Path) -> Iterator[dict[str, str]]:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        yield from csv.DictReader(file)


def lines_along(bar: dict[str, str], repeats: int) -> Iterator[str]:
    """A price every five seconds from open to low, high and close, each quoted `repeats` times."""
    start = int(datetime.fromisoformat(bar["timestamp"]).timestamp())
    corners = [float(bar[name]) for name in ("open", "low", "high", "close")]
    milliseconds = [f"{1_000 * repeat // repeats:03}" for repeat in range(repeats)]
    for offset in range(0, BAR_SECONDS, STEP_SECONDS):
        leg, share = divmod(3 * offset, BAR_SECONDS)
        bid = corners[leg] + (corners[leg + 1] - corners[leg]) * share / BAR_SECONDS
        second, prices = str(start + offset), f",{bid:.1f},{bid + 1:.1f}\n"
        yield second + (prices + second).join(milliseconds) + prices


def import_ticks(bars: Iterator[dict[str, str]], log: Path, repeats: int = 1) -> None:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write("timestamp,bid,ask\n")
        for bar in bars:
            file.writelines(lines_along(bar, repeats))
        file.flush()
        measure("import", file.name, "--symbol", "BTCUSD", "--log", log)
