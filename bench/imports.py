"""The memory of an import and of a backtest from files, and refusals, all under a cap of 500 MB.

The cap is on the address space, so it counts the binary and all that is reserved. It needs about
7 GB of disk in /var/tmp. With --small, the largest files have 5 million ticks.
"""

import csv
import itertools
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import _market_files as files
from _measure import BINARY, Run, measure, require_at_most

CAP = ("prlimit", "--as=500000000", "--nofile=32")
GROWTH_MAX = 1.2
IS_SMALL = sys.argv[1:] == ["--small"]
TICKS_MAX = 5_000_000 if IS_SMALL else 100_000_000
CATALOGUE = Path(__file__).parent.parent / "crates/config/catalogue/symbols.csv"

Writer = Callable[[Path, int], None]
FORMS: list[tuple[Writer, int]] = [
    (files.sorted_ticks, TICKS_MAX),
    (files.shuffled_ticks, TICKS_MAX),
    (files.newest_first_ticks, 5_000_000),
    (files.gzip_ticks, 5_000_000),
    (files.zip_ticks, 5_000_000),
    (files.folder_of_ticks, 5_000_000),
    (files.parquet_ticks, 5_000_000),
    (files.shuffled_bars, 2_000_000),
    (files.json_bars, 2_000_000),
]


def capped(scratch: Path, *arguments: object) -> tuple[Run, float]:
    """With its peak memory by GNU time, since a child of Python starts with Python's peak."""
    peak = scratch / "peak"
    run = measure(*arguments, under=("time", "-f", "%M", "-o", str(peak), *CAP))
    return run, int(peak.read_text()) * 1024 / 1e6


def clear(scratch: Path) -> None:
    shutil.rmtree(scratch)
    scratch.mkdir()


def imports(scratch: Path) -> None:
    streams: dict[int, str] = {}
    for write, most in FORMS:
        form, peaks = write.__name__.replace("_", " "), []
        for count in (most // 10, most):
            write(scratch / "rows", count)
            options = ("--symbol", "BTCUSD", "--log", scratch / "log")
            run, peak = capped(scratch, "import", scratch / "rows", *options)
            print(f"{form}, {count:,}: {run.cpu_seconds:.2f} s of CPU, {peak:.1f} MB")
            # The stream is named by the digest of its rows.
            stream = run.result["stream"]
            if run.result["rows"] != count or streams.setdefault(count, stream) != stream:
                sys.exit(f"{form} gave other rows than were written")
            peaks.append(peak)
            clear(scratch)
        require_at_most(f"memory for ten times the {form}", peaks[1] / peaks[0], GROWTH_MAX)


def backtests(scratch: Path) -> None:
    """All of every file is read and its first minutes played. Playing has its own benchmark."""
    rows = csv.reader(line for line in CATALOGUE.read_text().splitlines() if line[0] != "#")
    symbols = [row[0] for row in rows][1:]
    peaks = []
    for count in (10_000, 100_000):
        arguments: list[object] = ["backtest", "--to", "2025-01-01T00:00:00Z"]
        for number, symbol in enumerate(symbols):
            files.sorted_ticks(scratch / f"{number}.csv", count)
            arguments += [scratch / f"{number}.csv", "--symbol", symbol]
        run, peak = capped(scratch, *arguments)
        what = f"backtest of {len(symbols)} files of {count:,} ticks"
        print(f"{what}: {run.cpu_seconds:.2f} s of CPU, {peak:.1f} MB")
        peaks.append(peak)
        clear(scratch)
    require_at_most("memory for ten times a backtest's ticks", peaks[1] / peaks[0], GROWTH_MAX)


def too_many_bytes(path: Path) -> None:
    files.sorted_ticks(path, files.BLOCK_TICKS)
    os.truncate(path, 257 << 30)


def too_many_lines(path: Path) -> None:
    """Blank ones, as two billion rows would take ten minutes."""
    blanks = itertools.repeat(b"\n" * 1_000_000, 2_000)
    files.write(path, itertools.chain([files.TICK_HEADER, b"1735689600,1,2\n"], blanks))


def endless_line(path: Path) -> None:
    files.write(path, itertools.repeat(b"9" * 1_000_000, 600))


def endless_json_row(path: Path) -> None:
    files.write(path, itertools.chain([b"[["], itertools.repeat(b"9," * 500_000, 600)))


def packed_too_well(path: Path) -> None:
    rows = itertools.repeat(b"1735689600,1,2\n" * 100_000, 400)
    files.write_gzip(path, itertools.chain([files.TICK_HEADER], rows), level=6)


def bad_rows(path: Path) -> None:
    files.write(path, [*files.lines(files.blocks(10_000)), b"1735689600,x,2\n" * 10_000_000])


def too_many_quotes_at_once(path: Path) -> None:
    path.mkdir()
    files.sorted_ticks(path / "0.csv", files.BLOCK_TICKS)
    rows = (b"1735689600,60000.%08d,60001\n" % number for number in range(1_500_000))
    files.write(path / "1.csv", itertools.chain([files.TICK_HEADER], rows))


def too_many_files(path: Path) -> None:
    path.mkdir()
    for number in range(100_001):
        (path / f"{number}.csv").touch()


def too_many_members(path: Path) -> None:
    """A zip whose directory lists one empty member under three million names."""
    count, member = 3_000_000, struct.pack("<4sH20xHH", b"PK\3\4", 20, 0, 0)
    entry = struct.pack("<4sHH20xH16x", b"PK\1\2", 20, 20, 7)
    directory = b"".join(entry + b"%07d" % number for number in range(count))
    places = (count, count, len(directory), len(member))
    end64 = struct.pack("<4sQHH8x4Q", b"PK\6\6", 44, 45, 45, *places)
    locator = struct.pack("<4sIQI", b"PK\6\7", 0, len(member) + len(directory), 1)
    files.write(
        path, [member, directory, end64, locator, b"PK\5\6\0\0\0\0" + b"\xff" * 12 + b"\0\0"]
    )


REFUSALS: list[tuple[Callable[[Path], None], str]] = [
    (too_many_bytes, "more than 256 GiB"),
    (endless_line, "longer than 64 KiB"),
    (endless_json_row, "longer than 64 KiB"),
    (packed_too_well, "over 200 times its size"),
    (bad_rows, "Unusable rows: 100001"),
    (too_many_quotes_at_once, "more than 1000000 different quotes"),
    (too_many_files, "more than 100000 files"),
    (too_many_members, "more than 100000 files"),
    (too_many_lines, "more than 2000000000 lines"),
]


def require_refusal(scratch: Path, what: str, code: int, words: str, *under: str) -> None:
    log = scratch / "log"
    command = [*under, *CAP, str(BINARY), "import", str(scratch / "rows"), "--symbol", "BTCUSD"]
    ended = subprocess.run([*command, "--log", log], capture_output=True, text=True, check=False)
    if ended.returncode != code or words not in ended.stderr or log.exists():
        sys.exit(f"{what} was not refused: exit {ended.returncode}, {ended.stderr}")
    print(f"{what}: refused")
    clear(scratch)


def refusals(scratch: Path) -> None:
    for write, words in REFUSALS:
        if write is too_many_lines and IS_SMALL:
            print("not run with --small: too many lines")
            continue
        write(scratch / "rows")
        require_refusal(scratch, write.__name__.replace("_", " "), 2, words)
    files.sorted_ticks(scratch / "rows", 2_000_000)
    full = ("env", "--ignore-signal=XFSZ", "prlimit", "--fsize=1000000")
    require_refusal(scratch, "a disk that fills", 1, "make room there", *full)


def main() -> None:
    # Rows in a temporary folder that is memory would slip past the cap.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.environ["TMPDIR"] = folder
        scratch = Path(folder, "scratch")
        scratch.mkdir()
        for benchmark in (imports, backtests, refusals):
            benchmark(scratch)


if __name__ == "__main__":
    main()
