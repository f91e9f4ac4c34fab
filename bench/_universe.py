"""Seeded prices for the catalogue's symbols, in their own sessions, as bars and as ticks."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from _measure import measure

FIRST_DAY = date(2025, 6, 2)
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
BAR_SECONDS = 300
TICKS_PER_BAR = 20
# A bar's deviation, and how hard it is drawn back, so that years of prices stay near their level.
DEVIATION_MIN = 0.0005
REVERSION = 0.0001


class Bar(NamedTuple):
    start: int
    open: float
    high: float
    low: float
    close: float
    volume: int


@dataclass(frozen=True)
class Symbol:
    name: str
    spec: dict[str, Any]

    @property
    def level(self) -> float:
        """The catalogue has no prices, but states its spread limit in price and in basis points."""
        return float(self.spec["max_allowed_spread"] / self.spec["max_allowed_spread_bp"] * 1e4)

    def bar_starts(self, day: date) -> Iterator[int]:
        name = self.spec["session_zone"]
        zone, ahead = ("America/New_York", 7) if name in ("server", "ny+7") else (name, 0)
        midnight = datetime.combine(day, time(), ZoneInfo(zone)) - timedelta(hours=ahead)
        starts: set[int] = set()
        for session in self.spec["sessions"]:
            days, hours = session.split()
            if WEEKDAYS.index(days[:3]) <= day.weekday() <= WEEKDAYS.index(days[-3:]):
                opens, closes = (
                    midnight + timedelta(hours=int(clock[:2]), minutes=int(clock[3:]))
                    for clock in hours.split("-")
                )
                starts.update(range(int(opens.timestamp()), int(closes.timestamp()), BAR_SECONDS))
        return iter(sorted(starts))

    def bars(self, days: int, first_day: date = FIRST_DAY, seconds: int = BAR_SECONDS) -> list[Bar]:
        dice = random.Random(self.name)
        # A market with a wide spread moves more, or no stop would lie outside the spread.
        deviation = max(DEVIATION_MIN, min(self.spec["spread_bp"], 40) / 2e4)
        deviation *= math.sqrt(seconds / BAR_SECONDS)
        level = close = self.level
        bars = []
        for day in range(days):
            starts = self.bar_starts(first_day + timedelta(day))
            for start in dict.fromkeys(second - second % seconds for second in starts):
                first = close
                close *= math.exp(dice.gauss(REVERSION * math.log(level / close), deviation))
                high = max(first, close) * (1 + deviation * dice.random())
                low = min(first, close) * (1 - deviation * dice.random())
                bars.append(Bar(start, first, high, low, close, dice.randrange(50, 500)))
        return bars

    def bar_lines(self, bars: Iterable[Bar]) -> Iterator[str]:
        line = "%d" + f",%.{self.spec['digits']}f" * 4 + ",%d\n"
        yield "timestamp,open,high,low,close,volume\n"
        yield from (line % bar for bar in bars)

    def tick_lines(self, bars: Iterable[Bar]) -> Iterator[str]:
        """From each open to the low, the high and the close. Symbols tick at different times."""
        line = "%d" + f",%.{self.spec['digits']}f" * 2 + "\n"
        spread = max(self.level * self.spec["spread_bp"] / 1e4, 10 ** -self.spec["digits"])
        pause = BAR_SECONDS * 1_000 // TICKS_PER_BAR
        delay = random.Random(self.name).randrange(pause)
        steps = [
            (delay + tick * pause, *divmod(3 * tick, TICKS_PER_BAR))
            for tick in range(TICKS_PER_BAR)
        ]
        yield "timestamp,bid,ask\n"
        for bar in bars:
            path = (bar.open, bar.low, bar.high, bar.close)
            for offset, leg, share in steps:
                bid = path[leg] + (path[leg + 1] - path[leg]) * share / TICKS_PER_BAR
                yield line % (bar.start * 1_000 + offset, bid, bid + spread)


def catalogue() -> list[Symbol]:
    listed = measure("config", "symbols").result
    return [Symbol(name, entry["spec"]) for name, entry in listed.items()]


def dollar_rates(symbols: Iterable[Symbol]) -> dict[str, float]:
    """For a part of the catalogue that lacks a currency's pair."""
    rates = {}
    for symbol in symbols:
        base, quote = symbol.spec["base_currency"], symbol.spec["profit_currency"]
        if base == "USD":
            rates[quote] = round(1 / symbol.level, 6)
        elif base and quote == "USD":
            rates[base] = round(symbol.level, 6)
    return rates


def bar_counts(symbols: list[Symbol]) -> Iterator[int]:
    """Of all the symbols together, after one day, two days, and so on."""
    days = (FIRST_DAY + timedelta(day) for day in itertools.count())
    return itertools.accumulate(
        sum(1 for symbol in symbols for _ in symbol.bar_starts(day)) for day in days
    )
