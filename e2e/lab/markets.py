"""Seeded M5 bars: random walks, and markets with an edge planted in them."""

import math
import random
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2024, 1, 1, tzinfo=UTC)
BARS_A_DAY = 288
STEPS_A_BAR = 3
# Of one step's log return: 2% a day.
DEVIATION = 0.02 / math.sqrt(BARS_A_DAY * STEPS_A_BAR)


def write(
    path: Path,
    days: int,
    seed: int,
    daily_drift: Callable[[float], float],
    activity: Callable[[float], float] = lambda _: 1.0,
) -> Path:
    chance, price, stir = random.Random(seed), 60_000.0, 0.0
    with path.open("w") as file:
        file.write("timestamp,open,high,low,close,volume\n")
        for index in range(days * BARS_A_DAY):
            stir = 0.98 * stir + 0.07 * chance.gauss()
            drift = daily_drift(index / BARS_A_DAY) / BARS_A_DAY / STEPS_A_BAR
            path_of_bar = [price]
            for _ in range(STEPS_A_BAR):
                price *= 1 + drift + DEVIATION * math.exp(stir) * chance.gauss()
                path_of_bar.append(price)
            time = START + timedelta(minutes=5 * index)
            prices = (path_of_bar[0], max(path_of_bar), min(path_of_bar), price)
            usual = 400 * activity(index / BARS_A_DAY)
            volume = round(usual * math.exp(stir) * chance.uniform(0.5, 1.5))
            file.write(f"{time.isoformat()},{','.join(f'{one:.2f}' for one in prices)},{volume}\n")
    return path


def random_walk(path: Path, days: int, seed: int) -> Path:
    return write(path, days, seed, lambda _: 0.0)


def zigzag(path: Path, days: int, seed: int) -> Path:
    """Rises for five days and falls for five: plain regimes to train on."""
    return write(path, days, seed, lambda day: 0.04 if day % 10 < 5 else -0.04)


def planted_edge(path: Path, days: int, seed: int) -> Path:
    """Rises for seven days and gives it back in three: following it pays, and holding does not.

    The ripple makes the swing points at which the strategy enters.
    """

    def drift(day: float) -> float:
        return (0.06 if day % 10 < 7 else -0.14) + 0.15 * math.sin(2 * math.pi * day / 1.25)

    return write(path, days, seed, drift)


def planted_precursor(path: Path, days: int, seed: int) -> Path:
    """Falls 6% in some hours, and volume surges in the four before."""
    falls = set(random.Random(seed).sample(range(days * 24), days))
    surges = {hour - lead for hour in falls for lead in range(1, 5)}
    return write(
        path,
        days,
        seed,
        lambda day: -1.44 if int(day * 24) in falls else 0.0626,
        lambda day: 6.0 if int(day * 24) in surges else 1.0,
    )


def planted_signals(folder: Path, days: int, seed: int, shuffled: bool) -> tuple[Path, Path]:
    """Bars, and an entry every other day. The doubtful ones win, and the confident ones lose.

    The plain rule has it the wrong way round: the best share is all of the first, and none of the
    second. Shuffled, confidence says nothing.
    """
    chance = random.Random(seed)
    wins = [chance.random() < 0.5 for _ in range(days // 2 + 1)]

    def drift(day: float) -> float:
        return (0.08 if wins[int(day // 2)] else -0.08) * (1 if day % 2 < 1 else -1)

    rows = ["timestamp,symbol,state,confidence"]
    for turn, doubts in enumerate(chance.sample(wins, len(wins)) if shuffled else wins):
        entry = START + timedelta(days=2 * turn)
        rows.append(f"{entry.isoformat()},BTCUSD,1,{0.85 if doubts else 0.95}")
        rows.append(f"{(entry + timedelta(hours=22)).isoformat()},BTCUSD,0,0")
    signals = folder / "signals.csv"
    signals.write_text("\n".join(rows) + "\n")
    return write(folder / "bars.csv", days, seed, drift), signals
