"""What a bar and a tick cost among all of FTMO's symbols, among five, and in NautilusTrader.

The five get as many more days as gives them the same number of rows. The aim is for the scientist
as it comes. A restless one follows, which holds a third of the symbols at once: that shows what
positions cost. RICKBRAIN_PEER_PYTHON names a Python 3.12 that has the packages in
`peer-requirements.txt`.
"""

import argparse
import csv
import itertools
import json
import tempfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from _measure import cheapest, measure, require_at_least, require_at_most
from _peers import ask_peer
from _universe import Symbol, bar_counts, catalogue, dollar_rates

FEW = ("AAPL", "BTCUSD", "EURUSD", "US100.cash", "XAUUSD")
PEER_SYMBOLS = 50
# So small a risk that no floor, margin or budget keeps a position out.
RULES = {
    "initial_balance": 10_000_000,
    "max_daily_loss_pct": 0.05,
    "max_overall_drawdown_pct": 0.10,
    "drawdown_type": "static",
    "risk_per_trade_pct": 0.00001,
    "max_signals_per_minute": 600,
    "max_requests_per_day": 100_000,
}
# A short warm-up and a loose gate.
RESTLESS = {
    "entropy": {"entropy_min_fold": 0.02, "entropy_collapse_threshold": 0.01},
    "gate": {"swing_distance_atr": 50, "expansion_min": 0.01},
    "regime": {"half_lives_hours": [6, 12, 24], "jump_penalty": 2, "neutral_hours": 24},
    "agents": {name: {"weight": 0} for name in ("tradability", "trend", "volume")},
}


@dataclass(frozen=True)
class Universe:
    """Its files and its logs, under `home`."""

    home: Path
    symbols: list[Symbol]
    days: int

    def log(self, rows: str) -> Path:
        return self.home / f"{rows}-{len(self.symbols)}"

    def files(self, rows: str) -> Path:
        return self.home / f"{rows}-{len(self.symbols)}-files"

    def store(self, rows: str, keep_files: bool = False) -> None:
        if self.log(rows).exists():
            return
        self.files(rows).mkdir()
        for symbol in self.symbols:
            file = self.files(rows) / f"{symbol.name}.csv"
            lines = symbol.bar_lines if rows == "bars" else symbol.tick_lines
            with file.open("w") as output:
                output.writelines(lines(symbol.bars(self.days)))
            measure("import", file, "--symbol", symbol.name, "--log", self.log(rows))
            if not keep_files:
                file.unlink()


@dataclass(frozen=True)
class Cost:
    rows: int
    seconds_a_row: float
    exposed_share: float
    mean_positions: float


def exposure(trades: Path, start: str, end: str) -> tuple[float, float]:
    """The share of the run with a position open, and the mean number that are open."""
    with trades.open() as file:
        changes = sorted(
            (datetime.fromisoformat(trade[column]).timestamp(), step)
            for trade in csv.DictReader(file)
            for column, step in (("opened_at", 1), ("closed_at", -1))
        )
    held = exposed = position_seconds = 0.0
    for (at, step), (until, _) in itertools.pairwise(changes):
        held += step
        exposed += (until - at) * (held > 0)
        position_seconds += (until - at) * held
    span = (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    return exposed / span, position_seconds / span


def costs_of(universes: list[Universe], rows: str, config: Path, repeats: int) -> list[Cost]:
    """The universes take turns, so that a change in the machine's speed falls on all."""
    commands = [
        ("backtest", "--from-log", it.log(rows), "--no-record", "--config", config)
        # Each then plays its rows once, where chance would decide between twice and thrice.
        + ("--stops-at-low", "--trades", f"{it.log(rows)}-trades.csv")
        for it in universes
    ]
    turns = [[measure(*command) for command in commands] for _ in range(repeats)]
    costs = []
    for universe, runs in zip(universes, zip(*turns, strict=True), strict=True):
        run = cheapest(runs)
        trades = Path(f"{universe.log(rows)}-trades.csv")
        count = run.result[rows]
        held = exposure(trades, run.result["from"], run.result["to"])
        costs.append(cost := Cost(count, run.cpu_seconds / count, *held))
        print(
            f"{len(universe.symbols):>3} symbols, {universe.days} days, {count:,} {rows}:"
            f" {cost.seconds_a_row * 1e9:,.0f} ns each, {run.result['trades']:,} trades,"
            f" {cost.mean_positions:.1f} open on average, any for {cost.exposed_share:.0%}"
            " of the time"
        )
        if run.result["halts"]:
            raise SystemExit(f"the run was halted: {run.result['halts']}")
    return costs


def spread_over(symbols: list[Symbol], count: int) -> list[Symbol]:
    return [symbols[place * len(symbols) // count] for place in range(count)]


def write_config(folder: Path, rules: dict[str, object], thresholds: object) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    lines = (f"{key}: {json.dumps(value)}\n" for key, value in (RULES | rules).items())
    (folder / "compliance.yaml").write_text("".join(lines))
    (folder / "thresholds.json").write_text(json.dumps(thresholds))
    return folder


def times_the_peer(universe: Universe, rows: str, ours: Cost) -> float:
    peer = ask_peer("_peer_universe.py", rows, universe.files(rows))
    if peer["rows"] != ours.rows or peer["symbols_traded"] < len(universe.symbols):
        raise SystemExit(f"the peer did not trade our {ours.rows:,} {rows}: {peer}")
    theirs: float = peer["cpu_seconds"] / peer["rows"]
    print(f"NautilusTrader on those: {theirs * 1e9:,.0f} ns each, {peer['orders']:,} orders")
    return theirs / ours.seconds_a_row


def compare(home: Path, options: argparse.Namespace) -> None:
    listed = catalogue()
    rules: dict[str, object] = {"exchange_rates": dollar_rates(listed)}
    usual = write_config(home / "usual", rules, {})
    restless = write_config(home / "restless", rules | {"loss_cooldown_hours": 0}, RESTLESS)
    many = Universe(home, spread_over(listed, options.symbols or len(listed)), options.days)
    total = next(itertools.islice(bar_counts(many.symbols), options.days - 1, None))
    five = [symbol for symbol in listed if symbol.name in FEW]
    days = next(day for day, count in enumerate(bar_counts(five), 1) if count >= total)
    few = Universe(home, five, days)
    shared = Universe(home, spread_over(listed, min(PEER_SYMBOLS, len(many.symbols))), options.days)

    floors, limits = [], []
    for rows in options.rows:
        shared.store(rows, keep_files=True)
        few.store(rows)
        many.store(rows)
        among_few, among_many, ours = costs_of([few, many, shared], rows, usual, options.repeats)
        what = f"cost of {rows} among {len(many.symbols)} over that among 5"
        limits.append((what, among_many.seconds_a_row / among_few.seconds_a_row, 1.5))
        floors.append((f"{rows}, time with a position", among_many.exposed_share, 0.5))
        floors.append((f"{rows}, positions open on average", among_many.mean_positions, 5))
        if not options.no_peer:
            what = f"{rows} of {len(shared.symbols)}, times NautilusTrader"
            floors.append((what, times_the_peer(shared, rows, ours), 1))
        among_few, among_many = costs_of([few, many], rows, restless, options.repeats)
        print(f"restless: {among_many.seconds_a_row / among_few.seconds_a_row:.2f} times the cost")
    for limit in limits:
        require_at_most(*limit)
    for floor in floors:
        require_at_least(*floor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=42, help="of prices; the first are a warm-up")
    parser.add_argument("--symbols", type=int, help="in place of the whole catalogue")
    parser.add_argument("--rows", nargs="+", choices=("bars", "ticks"), default=("bars", "ticks"))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave logs and config here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        size = f"{options.symbols or 'all'}-symbols-{options.days}-days"
        compare(options.keep / size if options.keep else Path(scratch), options)


if __name__ == "__main__":
    main()
