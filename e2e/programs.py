"""Small markets and programs, written where a test needs them."""

import math
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from textwrap import dedent, indent

START = datetime(2025, 3, 3, tzinfo=UTC)
HEAD = """\
import os, signal, sys, time
from rickbrain import Param, Strategy

class Mine(Strategy):
    timeframe = "H1"
    history = 20

"""
#: The line of a program on which its body starts.
FIRST_LINE = HEAD.count("\n") + 1


def write_bars(file: Path, days: int, minutes: int = 60, seed: int = 1) -> Path:
    """Waves with noise around 60,000, for BTCUSD."""
    chance, price, rows = random.Random(seed), 60_000.0, ["timestamp,open,high,low,close,volume"]
    noise = 15 * math.sqrt(minutes)
    for index in range(days * 1_440 // minutes):
        wave = 60_000 + 1_500 * math.sin(index * minutes / 700)
        opened, price = price, wave + chance.gauss(0, noise)
        high = max(opened, price) + chance.uniform(0, noise)
        low = min(opened, price) - chance.uniform(0, noise)
        at = START + timedelta(minutes=index * minutes)
        rows.append(f"{at:%FT%TZ},{opened:.2f},{high:.2f},{low:.2f},{price:.2f},100")
    file.write_text("\n".join(rows))
    return file


def write_program(file: Path, body: str) -> Path:
    """`body` is what the class has beside its timeframe and history."""
    file.parent.mkdir(exist_ok=True)
    file.write_text(HEAD + indent(dedent(body).lstrip("\n"), "    "))
    return file


# Long and short, at market and with a limit, with targets, moves and closes.
TRADER = """
def on_bar(self, market):
    close, atr, held = market.bars.close[-1], market.atr(10), market.position
    self.memory["bars"] = self.memory.get("bars", 0) + 1
    market.note(count=self.memory["bars"], mean=round(market.sma(20), 2))
    if held is None and close > market.sma(20):
        market.buy(stop=close - 3 * atr, target=close + 3 * atr, lots=0.1, tag="up")
    elif held is None:
        limit = close + atr / 4
        market.sell(limit=limit, stop=limit + 3 * atr, target=close - 3 * atr, lots=0.1)
    elif held.bars_held == 2:
        market.close(0.5)
    elif held.bars_held == 4 and held.side == "long":
        market.move(stop=max(held.stop, close - 2 * atr))
    elif held.bars_held >= 8:
        market.close()
"""
