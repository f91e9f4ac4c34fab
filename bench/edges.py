"""What the strategies that come with RickBrain are worth: the tables of docs/results.md."""

import csv
import sys
from typing import Any

from _measure import market_file, measure

UNIVERSE = market_file("").with_name("universe")
# One file for each symbol, but for NVDA, whose daily bars make no H4.
COINS = ["BTCUSD_H1", "ETHUSD_H1"]
INDICES = ["US500_H1", "US100_H1", "US30_H1", "GER40_H1"]
PAIRS = ["EURJPY_H1", "EURUSD_H4", "GBPUSD_H4", "USDJPY_H4", "USDCHF_H4", "EURGBP_H4", "USDCAD_H4"]
FILES = [*COINS, *INDICES, *PAIRS, "UKOIL_H1", "XAGUSD_H1", "XAUUSD_H4", "AAPL_H1"]
FEE = 540


def universe(names: list[str]) -> list[object]:
    with (UNIVERSE / "index.csv").open() as index:
        about = {row["file"].removesuffix(".csv.gz"): row for row in csv.DictReader(index)}
    arguments: list[object] = ["--from", "2018-01-01"]
    for row in map(about.__getitem__, names):
        arguments += [UNIVERSE / row["file"], "--symbol", row["symbol"], "--tz", row["tz"]]
    return arguments


ALL = [*universe(FILES), "--set", "symbols.AAPL.splits.2020-08-31=4"]
BTC = [*map(market_file, ("btcusd_m5_2020_2024.csv.gz", "btcusd_m5_2025.csv")), "--symbol=BTCUSD"]
RUNS = {
    "scientist": BTC,
    "regime-coins": [*universe(COINS), "--strategy", "regime"],
    "regime": [*ALL, "--strategy", "regime", "--param", "timeframe=H4"],
    **{name: [*ALL, "--strategy", name] for name in ("breakout", "mean_reversion", "ranking")},
}


def between(interval: Any, form: str) -> str:
    return f"({interval['low']:{form}} to {interval['high']:{form}})"


def walk_forward(name: str) -> None:
    run = measure("lab", "walk-forward", *RUNS[name], "--test-days", 365, "--random-runs", 9)
    found, gate = run.result["evaluation"], run.result["gate"]
    tested, failed = (
        found["out_of_sample"],
        [one for one in gate["checks"] if one["mark"] == "fail"],
    )
    score = tested["score"]
    cells = [
        f"{score['sharpe']:.2f} {between(tested['intervals']['sharpe'], '.2f')}",
        f"{score['total_return']:+.1%} | {-score['max_drawdown']:.1%} | {score['trades']}",
        f"{found['random_entries']['median']['sharpe']:.2f}",
        f"{tested['buy_and_hold']['sharpe']:.2f}",
        f"{gate['deflated_sharpe']:.2f} of {gate['trials_counted']} | {len(failed)}",
    ]
    print(f"| {name} | {' | '.join(cells)} | {run.cpu_seconds:.0f} s of CPU", found["tested"])
    print(run.result["verdict"]["words"], [one["name"] for one in failed], flush=True)


def challenge(name: str) -> None:
    run = measure("lab", "challenge", *RUNS[name], "--fee", FEE, "--risk", 0.01, "--paths", 0)
    found = run.result
    funded = [
        f"{odds['funded_rate']:.0%} {between(odds['funded_interval'], '.0%')}"
        for odds in (found, found["resampled"], found["no_skill"], found["buy_and_hold"])
    ]
    cells = [
        f"{found['resampled']['volatility']:.1%} | {found['pass_rate']:.0%}",
        *funded,
        f"{found['payout_rate']:.0%} | {found['mean_net']:+.0f}",
    ]
    print(f"| {name} | {' | '.join(cells)} | {run.cpu_seconds:.0f} s of CPU")
    print(*found["verdict"].values(), found["resampled"]["pass_rate"], flush=True)


def ablate() -> None:
    found = measure("lab", "ablate", *BTC).result
    print(*found["verdict"].values(), found["whole"])
    for part in found["parts"]:
        earns = f"{part['earns']:+.1%} {between(part['interval'], '+.1%')}"
        without = f"{part['without']['sharpe']:.2f} | {part['without']['trades']}"
        print(f"| {part['name']} | {part['kind']} | {earns} | {without} |", flush=True)


def main() -> None:
    for name in sys.argv[1:] or RUNS:
        walk_forward(name)
        challenge(name)
        if name == "scientist":
            ablate()


if __name__ == "__main__":
    main()
