"""Seeded pairs of signal files on real prices: one stamped at its bar's end, one at its start."""

import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
from conftest import Rickbrain

PAIRS = 100
# A rule's bars, and how many days it trades.
LENGTHS = {"15min": 20, "1h": 60, "4h": 120, "1D": 270}


def states(close: pd.Series, chance: random.Random) -> pd.Series:
    """Rules that follow price, as most do. One that fades it loses by the leak."""
    bars = chance.randint(2, 12)
    match chance.choice(["average", "momentum", "breakout"]):
        case "average":
            return close > close.rolling(2 * bars).mean()
        case "momentum":
            return close > close.shift(bars)
    up, down = close > close.rolling(bars).max().shift(), close < close.rolling(bars).min().shift()
    return up.astype(float).where(up | down).ffill() > 0


def test_leaking_files_are_flagged_and_honest_ones_are_not(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path
) -> None:
    market, closes = shared / "data/market", {}
    for symbol, name, zone in [
        ("BTCUSD", "btcusd_m5_2025.csv", "UTC"),
        ("ETHUSD", "ethusd_m5_2023_2025.csv.gz", "UTC"),
        ("XAUUSD", "xauusd_m5_2025_mt5.csv", "Europe/Athens"),
    ]:
        log = tmp_path / symbol
        rickbrain.run("import", market / name, "--symbol", symbol, "--tz", zone, "--log", log)
        if symbol == "XAUUSD":
            frame = pd.read_csv(market / name, sep="\t")
            times = pd.to_datetime(frame["<DATE>"] + " " + frame["<TIME>"])
            closes[symbol] = frame["<CLOSE>"].set_axis(times)
        else:
            frame = pd.read_csv(market / name, index_col=0, parse_dates=True)
            closes[symbol] = frame["close"].tz_localize(None)

    def flags(seed: int) -> list[bool]:
        chance = random.Random(seed)
        symbol, length = chance.choice(sorted(closes)), chance.choice(sorted(LENGTHS))
        close, days = closes[symbol], pd.Timedelta(days=LENGTHS[length])
        start = chance.choice(close[: close.index[-1] - days].index).ceil("D")
        state = states(close.resample(length).last().dropna(), chance).astype(int)
        state = (state[state.diff() != 0] if chance.random() < 0.5 else state)[start : start + days]
        found = []
        for delay in (pd.Timedelta(length), pd.Timedelta(0)):
            file = tmp_path / f"{seed}.csv"
            rows = {"timestamp": state.index + delay, "symbol": symbol, "state": state.to_numpy()}
            pd.DataFrame(rows).assign(confidence=1).to_csv(file, index=False, date_format="%F %T")
            period = (f"--from={start:%F}", f"--to={start + days:%F}")
            summary = rickbrain.json(
                "backtest", "--from-log", tmp_path / symbol, "--signals", file, *period
            )
            found.append(any(one["code"] == "hindsight" for one in summary["warnings"]))
        return found

    with ThreadPoolExecutor(2) as pool:
        honest, leaking = map(sum, zip(*pool.map(flags, range(PAIRS)), strict=True))
    print(f"flagged: {leaking} leaking and {honest} honest files of {PAIRS} each")
    assert leaking >= 95 and honest <= 5
