"""The odds of a challenge where they are known, through the bridge and the simulated broker."""

from pathlib import Path
from typing import Any

import pytest
from casino import DEVIATION, edge_for, write_gambler, write_market, write_rules

#: With targets of 10% and 5%, and a guard at 9%.
FAIR = 9 / 19 * 9 / 14
STOP = 0.025


def challenge(
    rickbrain: Any, folder: Path, sharpe: float, volatility: float, *options: object
) -> Any:
    """Fifty years of a bet each day, with exactly this Sharpe ratio."""
    bars = write_market(folder / "bars.csv", 50, 1, edge_for(sharpe), is_exact=True)
    risk = f"{volatility / 365**0.5 / DEVIATION * STOP:.6f}"
    sized = ("--set", f"risk_per_trade_pct={risk}", "--risk", risk, "--config", write_rules(folder))
    params = [f"--param={one}" for one in ("calendar=1", "share_of_days=1", f"stop={STOP}")]
    strategy = ("--strategy", write_gambler(folder / "gambler"), *params)
    data = (bars, "--symbol", "BTCUSD", "--paths", 0)
    found = rickbrain.json("lab", "challenge", *data, *sized, *strategy, *options)
    assert found["resampled"]["volatility"] == pytest.approx(volatility, rel=0.05)
    return found


def test_without_drift_or_costs_three_in_ten_are_funded(rickbrain: Any, tmp_path: Path) -> None:
    found = challenge(rickbrain, tmp_path, 0, 0.2, "--days", 1_500, "--every", 60)
    for odds in (found, found["resampled"], found["no_skill"]):
        print(odds["funded_rate"], odds["funded_interval"])
        assert odds["funded_interval"]["low"] < FAIR < odds["funded_interval"]["high"]
        assert odds["funded_rate"] == pytest.approx(FAIR, abs=0.08)
    assert found["luck_given_time"] == pytest.approx(FAIR)
    assert found["pass_rate"] == pytest.approx(9 / 19, abs=0.08)
    assert found["verdict"]["words"].startswith("Do not pay")
    # The firm bears the losses.
    assert found["no_skill"]["mean_net"] > 0


# The figures are those of a separate model: both phases within one year, and within three.
@pytest.mark.parametrize(
    "sharpe, volatility, known",
    [
        (0.5, 0.10, (0.22, 0.55)),
        (0.5, 0.15, (0.40, 0.49)),
        (1.0, 0.10, (0.39, 0.79)),
        (1.0, 0.15, (0.57, 0.66)),
    ],
)
def test_a_planted_sharpe_ratio_gives_the_known_odds(
    rickbrain: Any, tmp_path: Path, sharpe: float, volatility: float, known: tuple[float, float]
) -> None:
    found = challenge(rickbrain, tmp_path, sharpe, volatility, "--days", 1_095, "--every", 120)
    # The bridge compounds, and takes the target within the day, so it gets there a little sooner.
    for odds, error in ((found["resampled"], 0.08), (found, 0.13)):
        funded = (odds["funded_in_one_year"], odds["funded_in_three_years"])
        print(sharpe, volatility, funded)
        assert funded == pytest.approx(known, abs=error)
    assert found["verdict"]["is_favourable"], found["verdict"]
