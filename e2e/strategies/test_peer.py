"""The same rules in RickBrain and in backtesting.py, trade for trade, on real H1 prices.

Costs are off and no rule of the account's binds. A trade is known by the bar on which it filled.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import backtesting
import pandas as pd
import pytest
from conftest import Rickbrain
from peer import levels

HERE = Path(__file__).parent
MANUAL = HERE.parents[1] / "docs/backtest.md"
FILES = {
    "US500_H1": ("US500.cash", 3, "UTC"),
    "XAGUSD_H1": ("XAGUSD", 4, "UTC"),
    "GBPUSD_H1": ("GBPUSD", 5, "ny+7"),
}
RULES = """
initial_balance: 100000000
max_daily_loss_pct: 0.5
max_overall_drawdown_pct: 0.9
drawdown_type: static
allow_short: true
symbols:
  {symbol}: {{ digits: {digits}, tick_size: {tick:.8f}, sessions: [], gap_atr: 0, volume_min: 0.01,
    spread: 0, slippage: 0, commission_pct: 0, swap_long_points: 0, swap_short_points: 0 }}
"""


@dataclass(frozen=True)
class Trade:
    is_long: bool
    entered: int
    entry: float
    left: int
    exit: float


def theirs(bars: pd.DataFrame, rule: str, digits: int) -> list[Trade]:
    high, low, close = (bars[name].to_numpy() for name in ("high", "low", "close"))

    class Theirs(backtesting.Strategy):
        def init(self) -> None:
            pass

        def next(self) -> None:
            end = len(self.data)
            if self.position or end < levels.WINDOW:
                return
            window = slice(end - levels.WINDOW, end)
            if entry := getattr(levels, rule)(high[window], low[window], close[window], digits):
                for order in self.orders:
                    order.cancel()
                enter = self.buy if entry.is_long else self.sell
                enter(size=1, limit=entry.limit, sl=entry.stop, tp=entry.target)

    made = backtesting.Backtest(bars.rename(columns=str.title), Theirs, cash=1e9).run()["_trades"]
    columns = made[["Size", "EntryBar", "EntryPrice", "ExitBar", "ExitPrice"]].itertuples(False)
    return [Trade(size > 0, *rest) for size, *rest in columns]


def ours(rickbrain: Rickbrain, file: Path, bars: pd.DataFrame, rule: str, at: Path) -> list[Trade]:
    symbol, digits, zone = FILES[file.name.split(".")[0]]
    (at / "thresholds.json").write_text("{}")
    (at / "compliance.yaml").write_text(
        RULES.format(symbol=symbol, digits=digits, tick=0.1**digits)
    )
    summary = rickbrain.json(
        *("backtest", file, "--symbol", symbol, "--tz", zone, "--config", at),
        *("--strategy", HERE / "peer/ours.py", "--trades", at / "trades.csv"),
        *("--param", f"rule={rule}", "--param", f"digits={digits}"),
    )
    (result,) = summary["strategies"]
    assert (result["shrunk"], result["closed"]) == ({}, {})
    assert set(result["refused"]) <= {"stop_on_wrong_side", "target_on_wrong_side"}

    def bar_of(times: pd.Series) -> list[int]:
        clock = pd.to_datetime(times, utc=True, format="ISO8601")
        if zone == "ny+7":
            clock = clock.dt.tz_convert("America/New_York").dt.tz_localize(None)
            clock += pd.Timedelta(hours=7)
        return list(bars.index.searchsorted(clock.dt.tz_localize(None), "right") - 1)

    made = pd.read_csv(at / "trades.csv").query("exit_reason != 'end_of_data'")
    entries = (made["side"] == "long", bar_of(made["opened_at"]), made["entry_price"])
    return list(map(Trade, *entries, bar_of(made["closed_at"]), made["exit_price"]))


def convention(
    bars: pd.DataFrame, entry: levels.Entry, our: Trade | None, their: Trade | None
) -> str | None:
    """Which of the manual's conventions gives our trade, where backtesting.py made another."""
    way, filled = (1 if entry.is_long else -1), bars.iloc[(our or their).entered]

    def reaches(price: float, level: float, direction: int) -> bool:
        return direction * way * (price - level) >= 0

    if our is None:
        is_past = reaches(filled.open, entry.stop, -1)
        return "opens beyond" if is_past or reaches(filled.open, entry.target, 1) else None
    if their is None or our.entry != their.entry:
        return None
    if entry.limit and our.left == our.entered:
        worst, best = (filled.low, filled.high)[::way]
        if reaches(worst, entry.stop, -1):
            return "same bar" if our.exit == entry.stop else None
        proof = best if our.entry == filled.open else filled.close
        return "same bar" if our.exit == entry.target and reaches(proof, entry.target, 1) else None
    return None


def compare(bars: pd.DataFrame, rule: str, digits: int, *both: list[Trade]) -> Counter[str]:
    our_trades, their_trades = ({trade.entered: trade for trade in made} for made in both)
    counts: Counter[str] = Counter()
    # Until this bar, one of the two holds a position that an unequal trade has left it with.
    apart_until = -1
    for bar in sorted(our_trades | their_trades):
        our, their = our_trades.get(bar), their_trades.get(bar)
        if our == their:
            counts["equal"] += 1
            continue
        window = bars.iloc[bar - levels.WINDOW : bar]
        entry = getattr(levels, rule)(*window[["high", "low", "close"]].to_numpy().T.copy(), digits)
        is_knock_on = bar <= apart_until and None in (our, their)
        cause = "knock-on" if is_knock_on else convention(bars, entry, our, their)
        assert cause, f"no convention explains {our} and {their}, on {entry} at {bars.index[bar]}"
        counts[cause] += 1
        apart_until = max(apart_until, *(trade.left for trade in (our, their) if trade))
    return counts


@pytest.mark.filterwarnings("ignore:::backtesting", "ignore::UserWarning")
@pytest.mark.parametrize("rule", ["breakout", "pullback"])
@pytest.mark.parametrize("name", FILES)
def test_each_unequal_trade_has_its_convention(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path, name: str, rule: str
) -> None:
    file, digits = shared / f"data/universe/{name}.csv.gz", FILES[name][1]
    bars = pd.read_csv(file, index_col=0, parse_dates=True)
    made = ours(rickbrain, file, bars, rule, tmp_path)
    assert min(Counter(trade.is_long for trade in made)[side] for side in (True, False)) > 300

    counts = compare(bars, rule, digits, made, theirs(bars, rule, digits))
    cells = [counts[cause] for cause in ("equal", "same bar", "opens beyond", "knock-on")]
    row = f"| {FILES[name][0]} | {rule} | {' | '.join(f'{count:,}' for count in cells)} |"
    assert row in MANUAL.read_text(), row
