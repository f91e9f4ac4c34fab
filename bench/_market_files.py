"""Market files of any size and form, written a block of rows at a time, since Python is slow."""

import gzip
import random
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from _parquet import write_parquet

TICK_HEADER = b"timestamp,bid,ask\n"
# A block of ticks is 1,000 seconds, so its times share all but their last six digits.
BLOCK_TICKS = 2_500
FIRST_BLOCK = 1_735_689
MILLISECONDS = range(0, 1_000_000, 1_000_000 // BLOCK_TICKS)
_dice = random.Random(0)
BIDS = [60_000 + _dice.randrange(50) for _ in MILLISECONDS]
TICK_TAILS = [b"%06d,%d,%d\n" % (ms, b, b + 2) for ms, b in zip(MILLISECONDS, BIDS, strict=True)]


def blocks(ticks: int) -> range:
    return range(FIRST_BLOCK, FIRST_BLOCK + ticks // BLOCK_TICKS)


def lines(numbers: Iterable[int], tails: list[bytes] = TICK_TAILS) -> Iterator[bytes]:
    yield TICK_HEADER
    for number in numbers:
        yield (b"%d" % number).join([b"", *tails])


def write(path: Path, chunks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(chunks)


def write_gzip(path: Path, chunks: Iterable[bytes], level: int = 1) -> None:
    with gzip.open(path, "wb", compresslevel=level) as file:
        file.writelines(chunks)


def sorted_ticks(path: Path, count: int) -> None:
    write(path, lines(blocks(count)))


def newest_first_ticks(path: Path, count: int) -> None:
    write(path, lines(reversed(blocks(count)), TICK_TAILS[::-1]))


def shuffled_ticks(path: Path, count: int) -> None:
    """Every stretch of the file reaches over the whole period."""
    dice = random.Random(1)
    heads = [b"%d" % number for number in dice.sample(blocks(count), len(blocks(count)))]
    with path.open("wb") as file:
        file.write(TICK_HEADER)
        file.writelines(tail.join(heads) + tail for tail in dice.sample(TICK_TAILS, BLOCK_TICKS))


def gzip_ticks(path: Path, count: int) -> None:
    write_gzip(path, lines(blocks(count)))


def zip_ticks(path: Path, count: int) -> None:
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("ticks.csv", "w") as file,
    ):
        file.writelines(lines(blocks(count)))


def folder_of_ticks(path: Path, count: int) -> None:
    """A file for each eight hours or so, which overlaps the next."""
    path.mkdir()
    for start in range(0, len(blocks(count)), 30):
        write(path / f"{start}.csv", lines(blocks(count)[start : start + 31]))


def parquet_ticks(path: Path, count: int) -> None:
    def group(numbers: range) -> list[Sequence[int]]:
        times = range(numbers.start * 1_000_000, numbers.stop * 1_000_000, MILLISECONDS.step)
        return [times, BIDS * len(numbers), [bid + 2 for bid in BIDS] * len(numbers)]

    groups = (
        group(blocks(count)[start : start + 40]) for start in range(0, len(blocks(count)), 40)
    )
    write_parquet(path, ["timestamp", "bid", "ask"], groups)


def bar_cells(count: int) -> Iterator[bytes]:
    """M1 bars, by a stride that shuffles them."""
    for index in range(count):
        minute = index * 1_000_003 % count
        bid = BIDS[minute % BLOCK_TICKS]
        time = 1_500_000_000 + 60 * minute
        yield b"%d,%d,%d,%d,%d,%d" % (time, bid, bid + 60, bid - 60, bid + 1, minute % 977)


def shuffled_bars(path: Path, count: int) -> None:
    write(path, (cells + b"\n" for cells in bar_cells(count)))


def json_bars(path: Path, count: int) -> None:
    path.write_bytes(b"[[" + b"],[".join(bar_cells(count)) + b"]]")
