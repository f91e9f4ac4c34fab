"""One symbol, as a strategy sees it and acts on it.

Each action checks its arguments at once, so that an error points at the line that gave them.
"""

from __future__ import annotations

import json
import math
from datetime import datetime, timedelta, timezone
from typing import Any, Literal, NamedTuple

import numpy as np

from ._bars import Bars, Chart
from ._table import Wanted

Side = Literal["long", "short"]
Expiry = datetime | timedelta | np.datetime64 | np.timedelta64

INSTRUCTIONS_MAX = 16
NOTE_BYTES_MAX = 4_096
NUMBER_MAX = 9e10
TAG_BYTES_MAX = 31
EPOCH = datetime.fromtimestamp(0, timezone.utc)


class Position(NamedTuple):
    side: Side
    lots: float
    entry: float
    stop: float
    target: float | None
    opened_at: datetime
    ticket: int
    tag: str | None
    #: Bars that have closed since it opened.
    bars_held: int


class Waiting(NamedTuple):
    """An entry that has not filled yet."""

    side: Side
    limit: float | None
    trigger: float | None
    stop: float
    target: float | None
    risk_pct: float | None
    lots: float | None
    expires: datetime | None
    tag: str | None


class Refusal(NamedTuple):
    #: None for a waiting entry that was dropped.
    action: str | None
    #: A stable code, such as `news_blackout` or `expired`.
    reason: str
    detail: str


class Fill(NamedTuple):
    ticket: int
    time: datetime
    side: Side
    lots: float
    price: float


class Exit(NamedTuple):
    ticket: int
    time: datetime
    price: float
    #: After all costs.
    profit: float
    reason: str


class Turn:
    """What all markets share while one message is answered."""

    def __init__(self) -> None:
        self.milliseconds = 0
        self.instructions: list[dict[str, Any]] = []
        self.notes: dict[str, dict[str, Any]] = {}
        self.counts: dict[str, int] = {}
        #: Indicators that had to be worked out here, and that the host might carry.
        self.wanted: Wanted = {}

    @property
    def time(self) -> datetime:
        return EPOCH + timedelta(0, 0, 0, self.milliseconds)


def plain(value: Any) -> Any:
    """For `json.dumps`: NumPy's values and times, as JSON has them."""
    if isinstance(value, (datetime, np.datetime64)):
        return str(value)
    if isinstance(value, (np.generic, np.ndarray)):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be kept as JSON")


# `json.dumps` and `json.loads` make one of these for each call that has options.
_write_note = json.JSONEncoder(default=plain).encode
# An indicator that is NaN is worth seeing, and JSON has no such number.
_read_note = json.JSONDecoder(parse_constant=str).decode


def _number(name: str, value: Any, below: float = NUMBER_MAX) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float, np.integer, np.floating)):
        raise TypeError(f"{name} must be one number, not a {type(value).__name__}")
    if not 1e-8 <= value < below:
        hint = "; write 0.005 for 0.5%" if below == 1 else ""
        raise ValueError(f"{name} is {value}, and must lie between 0 and {below:g}{hint}")
    return float(value)


def _numbers(**given: Any) -> dict[str, Any]:
    return {name: _number(name, value) for name, value in given.items() if value is not None}


class Market(Chart):
    """Its indicators are those of `bars`."""

    def __init__(self, symbol: str, tick_size: float, histories: list[int], turn: Turn) -> None:
        super().__init__(histories[0], turn.wanted)
        self.symbol, self.tick_size = symbol, tick_size
        self.position: Position | None = None
        self.waiting: Waiting | None = None
        #: The position's fields but for `bars_held`, or none.
        self._held: tuple[Any, ...] = ()
        self._second = Chart(histories[1], {}) if len(histories) > 1 else None
        self._turn = turn

    def __repr__(self) -> str:
        return f"<Market {self.symbol} at {self.time}>"

    @property
    def time(self) -> datetime:
        """When the bars that are being decided on closed, in UTC."""
        return self._turn.time

    @property
    def second(self) -> Bars:
        """The closed bars of `second_timeframe`."""
        if self._second is None:
            raise AttributeError("set second_timeframe in the strategy's class first")
        return self._second.bars

    @property
    def ready(self) -> bool:
        """Whether it has its whole history. One that is passed to `on_bar` always has."""
        return self._is_full() and (self._second is None or self._second._is_full())

    def buy(
        self,
        *,
        stop: float,
        target: float | None = None,
        risk_pct: float | None = None,
        lots: float | None = None,
        limit: float | None = None,
        trigger: float | None = None,
        expires: Expiry | None = None,
        tag: str | None = None,
        entropy: float | None = None,
    ) -> None:
        """Open a long position. `expires` is a time, or a span from now."""
        prices = _numbers(target=target, lots=lots, limit=limit, trigger=trigger)
        self._enter("buy", stop, prices, risk_pct, expires, tag, entropy)

    def sell(
        self,
        *,
        stop: float,
        target: float | None = None,
        risk_pct: float | None = None,
        lots: float | None = None,
        limit: float | None = None,
        trigger: float | None = None,
        expires: Expiry | None = None,
        tag: str | None = None,
        entropy: float | None = None,
    ) -> None:
        """Open a short position. To get out of a long one, use `close`."""
        prices = _numbers(target=target, lots=lots, limit=limit, trigger=trigger)
        self._enter("sell", stop, prices, risk_pct, expires, tag, entropy)

    def close(self, fraction: float = 1.0) -> None:
        """Close the position, or a part of it, at market."""
        if _number("fraction", fraction) > 1:
            raise ValueError(f"fraction is {fraction}, and may be 1 at most")
        self._give("close", {"fraction": float(fraction)})

    def move(self, *, stop: float | None = None, target: float | None = None) -> None:
        """Tighten the stop, set the target, or both."""
        if stop is None and target is None:
            raise TypeError("move needs a stop, a target or both")
        self._give("move", _numbers(stop=stop, target=target))

    def cancel(self) -> None:
        """Drop the waiting entry."""
        self._give("cancel", {})

    def note(self, **values: Any) -> None:
        """Keep these with the bar's answer, for the trace."""
        noted = {**self._turn.notes.get(self.symbol, {}), **values}
        text = _write_note(noted)
        if len(text) > NOTE_BYTES_MAX:
            raise ValueError(f"a bar's notes may take {NOTE_BYTES_MAX} bytes as JSON")
        self._turn.notes[self.symbol] = _read_note(text)

    def _enter(
        self,
        action: str,
        stop: float,
        fields: dict[str, Any],
        risk_pct: float | None,
        expires: Expiry | None,
        tag: str | None,
        entropy: float | None,
    ) -> None:
        fields["stop"] = _number("stop", stop)
        if risk_pct is not None:
            fields["risk_pct"] = _number("risk_pct", risk_pct, below=1)
        for one, other in (("risk_pct", "lots"), ("limit", "trigger")):
            if one in fields and other in fields:
                raise TypeError(f"give {one} or {other}, not both")
        if expires is not None:
            fields["expires"] = self._expiry(expires).isoformat()
        if tag is not None:
            is_fit = isinstance(tag, str) and tag.isprintable() and tag == tag.strip()
            if not is_fit or not 1 <= len(tag.encode()) <= TAG_BYTES_MAX:
                raise ValueError(f"a tag is 1 to {TAG_BYTES_MAX} printable bytes, not {tag!r}")
            fields["tag"] = tag
        if entropy is not None:
            if math.isnan(entropy) or not 0 <= entropy <= 1:
                raise ValueError(f"entropy is {entropy}, and must be from 0 to 1")
            fields["entropy"] = float(entropy)
        self._give(action, fields)

    def _expiry(self, expires: Expiry) -> datetime:
        if isinstance(expires, (np.datetime64, np.timedelta64)):
            unit = "datetime64[ms]" if isinstance(expires, np.datetime64) else "timedelta64[ms]"
            expires = expires.astype(unit).item()
        if isinstance(expires, datetime):
            return expires if expires.tzinfo else expires.replace(tzinfo=timezone.utc)
        if isinstance(expires, timedelta):
            return self.time + expires
        raise TypeError(f"expires is a datetime or a timedelta, not {expires!r}")

    def _give(self, action: str, fields: dict[str, Any]) -> None:
        count = self._turn.counts[self.symbol] = self._turn.counts.get(self.symbol, 0) + 1
        if count > INSTRUCTIONS_MAX:
            raise RuntimeError(f"over {INSTRUCTIONS_MAX} instructions for {self.symbol} on one bar")
        self._turn.instructions.append({"symbol": self.symbol, "action": action, **fields})
