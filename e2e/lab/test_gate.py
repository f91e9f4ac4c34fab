"""How often the evidence gate passes luck, and how often a real edge."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from casino import edge_for, write_gambler, write_market, write_rules

COMMISSION = 0.0002


def gates(
    rickbrain: Any, folder: Path, seeds: range, years: int, edge: float, commission: float
) -> list[Any]:
    """Each seed has its own market and calendar. It is swept, and then walked forward."""
    config, gambler = write_rules(folder, commission), write_gambler(folder / "gambler")

    def both(seed: int) -> Any:
        bars = write_market(folder / f"{seed}.csv", years, seed, edge)
        data = (bars, "--symbol", "BTCUSD", "--config", config, "--log", folder / f"log-{seed}")
        strategy = ("--strategy", gambler, "--param", f"calendar={seed}", "--random-runs", 0)
        swept = rickbrain.json("lab", "sweep", *data, *strategy)
        walked = rickbrain.json("lab", "walk-forward", *data, *strategy, "--test-days", 365)
        return swept, walked

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(both, seeds))


def failures(run: Any) -> list[str]:
    """But for the reproduction, which only a promotion tries."""
    return [one["name"].split(",")[0] for one in run["gate"]["checks"] if one["mark"] == "fail"]


def passes(runs: list[Any]) -> int:
    sharpes = [run["evaluation"]["out_of_sample"]["score"]["sharpe"] for run in runs]
    print(f"{runs[0]['kind']}: mean Sharpe ratio {sum(sharpes) / len(runs):.2f} out of sample")
    print(Counter(name for run in runs for name in failures(run) or ["none"]))
    assert all(run["verdict"]["is_favourable"] == (not failures(run)) for run in runs)
    return sum(not failures(run) for run in runs)


def test_of_200_strategies_without_skill_at_most_ten_pass(rickbrain: Any, tmp_path: Path) -> None:
    # A short history without costs is where luck does best.
    swept, walked = zip(*gates(rickbrain, tmp_path, range(200), 3, 0, 0), strict=True)
    assert passes(swept) + passes(walked) <= 10


def test_most_with_a_net_sharpe_ratio_of_two_over_ten_years_pass(
    rickbrain: Any, tmp_path: Path
) -> None:
    edge = edge_for(2, 0.7, COMMISSION)
    swept, walked = zip(*gates(rickbrain, tmp_path, range(20), 10, edge, COMMISSION), strict=True)
    assert min(passes(swept), passes(walked)) > 10
