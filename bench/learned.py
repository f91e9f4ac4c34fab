"""The learned models: how long they take to train, and what they are worth out of sample."""

import os
import tempfile
from statistics import mean
from typing import Any

from _measure import market_file, measure, require_at_most

CORES = 2
TARGET_SECONDS = 15 * 60
SEEDS = range(5)
BTC = ("btcusd_m5_2020_2024.csv.gz", "btcusd_m5_2025.csv")
# The files, and the days of a training window. ETH has three years in all.
MARKETS = {"BTCUSD": (BTC, 730), "ETHUSD": (("ethusd_m5_2023_2025.csv.gz",), 365)}
JUDGES = ("encoder", "low entropy", "high volatility")


def time_training(kind: str) -> None:
    data = (market_file(BTC[0]), "--symbol", "BTCUSD")
    with tempfile.TemporaryDirectory() as folder:
        run = measure("lab", "train", kind, *data, "--out", folder)
    print(
        f"{kind}, five years: {run.wall_seconds:.0f} s, {run.cpu_seconds:.0f} s of CPU,"
        f" {run.peak_megabytes:.0f} MB; {run.result['fit'][kind]}"
    )
    require_at_most("its share of the time allowed", run.wall_seconds / TARGET_SECONDS, 1)


def spread(values: list[float], form: str) -> str:
    return f"{mean(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def print_scores(name: str, scores: list[Any]) -> None:
    forms = {"sharpe": ".2f", "total_return": "+.1%", "max_drawdown": ".1%", "trades": ".0f"}
    cells = [spread([score[key] for score in scores], form) for key, form in forms.items()]
    print(f"| {name} | {' | '.join(cells)} |")


def walk_forward(kind: str, symbol: str) -> None:
    files, train_days = MARKETS[symbol]
    data = (*map(market_file, files), "--symbol", symbol, "--train", kind, "--random-runs", 0)
    windows = ("--train-days", train_days, "--test-days", 365)
    runs = [measure("lab", "walk-forward", *data, *windows, "--seed", seed) for seed in SEEDS]
    found = [run.result["evaluation"] for run in runs]
    print(f"{kind} on {symbol}, tested on {found[0]['tested']}")
    print_scores("learned", [one["out_of_sample"]["score"] for one in found])
    for rival in dict(found[0]["rivals"]):
        print_scores(rival, [dict(one["rivals"])[rival] for one in found])
    if foresight := found[0]["foresight"]:
        print(f"{foresight['falls']} falls in {foresight['samples']} samples")
        for index, judge in enumerate(JUDGES):
            print(
                f"AUC, {judge}:", spread([one["foresight"]["aucs"][index] for one in found], ".3f")
            )
    for run in runs:
        failed = [one["name"] for one in run.result["gate"]["checks"] if one["mark"] == "fail"]
        sharpe = run.result["evaluation"]["out_of_sample"]["score"]["sharpe"]
        print(f"Sharpe {sharpe:.2f} in {run.wall_seconds:.0f} s; fails {failed}", flush=True)


def main() -> None:
    os.environ["RAYON_NUM_THREADS"] = str(CORES)
    for kind in ("gate", "allocator"):
        time_training(kind)
        for symbol in MARKETS:
            walk_forward(kind, symbol)


if __name__ == "__main__":
    main()
