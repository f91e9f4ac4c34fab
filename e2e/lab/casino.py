"""Daily markets in which `gambler.py` has a known Sharpe ratio, and a config to trade them on."""

import math
import random
import sys
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from statistics import fmean, pstdev

from gambler import side

#: Of a day's return.
DEVIATION = 0.01
STEPS_A_DAY = 12
FIRST_DAY = 3_653
RULES = """\
max_daily_loss_pct: 0.05
daily_loss_base: initial
daily_reset_zone: UTC
server_zone: UTC
max_overall_drawdown_pct: 0.10
drawdown_type: static
min_trading_days: 4
allow_short: true
phases:
  challenge: {{ profit_target_pct: 0.10 }}
  verification: {{ profit_target_pct: 0.05 }}
symbols:
  BTCUSD: {{ spread: 0, slippage: 0, commission_pct: {commission}, swap_long_pct_year: 0,
    swap_short_pct_year: 0, sessions: [], leverage: 100, volume_max: 1000, gap_atr: 0 }}
"""


def write_rules(folder: Path, commission: float = 0.0) -> Path:
    """FTMO's targets and floors, on a market that never closes and has no other cost."""
    folder.mkdir(exist_ok=True)
    (folder / "compliance.yaml").write_text(RULES.format(commission=f"{commission:.6f}"))
    if not (folder / "thresholds.json").exists():
        (folder / "thresholds.json").write_text("{}")
    return folder


def write_gambler(file: Path) -> Path:
    """As an executable, since a .py file would be taken for a class of the module's."""
    source = Path(__file__).with_name("gambler.py").read_text()
    file.write_text(f"#!{sys.executable} -S\n{source}")
    file.chmod(0o755)
    return file


def edge_for(sharpe: float, share_of_days: float = 1.0, commission: float = 0.0) -> float:
    """The mean return of a bet that gives this Sharpe ratio, after its two commissions."""
    return sharpe * DEVIATION / math.sqrt(365 * share_of_days) + 2 * commission


def write_market(file: Path, years: int, seed: int, edge: float, is_exact: bool = False) -> Path:
    """Days of Student's t(5), which go `edge` further the way that calendar `seed` says.

    If `is_exact`, the days have that very mean and deviation, and not only in expectation.
    """
    chance, days = random.Random(seed), []
    for _ in range(365 * years):
        scale = math.sqrt(3 / chance.gammavariate(2.5, 2) / STEPS_A_DAY)
        days.append(list(accumulate(scale * chance.gauss() for _ in range(STEPS_A_DAY))))
    ends = [steps[-1] for steps in days]
    mean, deviation = (fmean(ends), pstdev(ends)) if is_exact else (0.0, 1.0)
    price, rows = 10_000.0, ["timestamp,open,high,low,close,volume"]
    for day, steps in enumerate(days, FIRST_DAY):
        drift = edge - DEVIATION * mean / deviation
        gains = (
            DEVIATION * step / deviation + drift * count / STEPS_A_DAY
            for count, step in enumerate(steps, 1)
        )
        path = [price, *(round(price * (1 + side(seed, day) * gain), 2) for gain in gains)]
        time, price = datetime.fromtimestamp(day * 86_400, UTC), path[-1]
        rows.append(f"{time:%FT%TZ},{path[0]},{max(path)},{min(path)},{price},100")
    file.write_text("\n".join(rows))
    return file
