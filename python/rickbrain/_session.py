"""A strategy's side of the protocol, which `schemas/programs.md` describes."""

from __future__ import annotations

import json
import struct
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from ._market import Exit, Fill, Market, Position, Refusal, Turn, Waiting, plain
from ._strategy import Param, Strategy
from ._table import BAR_COLUMNS, Indicator

PROTOCOL = 1
# With their minutes.
TIMEFRAMES = {"M5": 5, "M15": 15, "M30": 30, "H1": 60, "H4": 240, "D1": 1440}
HISTORY_MAX = 10_000
MEMORY_BYTES_MAX = 65_536
CARRIED_MAX = 16
NOTICES = {"refusal": ("on_refusal", Refusal), "fill": ("on_fill", Fill), "exit": ("on_exit", Exit)}

# The time, where the closed bars end, and where the message does.
HEAD = struct.Struct("<qII")
READ_BYTES = 65_536

Message = dict[str, Any]

_write = json.JSONEncoder(default=plain, allow_nan=False).encode
_read = json.JSONDecoder().decode


def line_of(message: Message) -> bytes:
    return _write(message).encode() + b"\n"


def _made(kind: Any, message: Message) -> Any:
    for name in ("time", "opened_at", "expires"):
        if text := message.get(name):
            message[name] = datetime.fromisoformat(text.replace("Z", "+00:00"))
    return tuple.__new__(kind, map(message.__getitem__, kind._fields))


def _chart(wanted: Any, history: Any, bar_minutes: int) -> Message:
    """Of several timeframes, the first that such bars can make. The host refuses any other."""
    choices = list(wanted) if isinstance(wanted, (tuple, list)) and wanted else [wanted]
    for timeframe in choices:
        if str(timeframe).upper() not in TIMEFRAMES:
            raise ValueError(f"timeframe {timeframe!r} is none of {', '.join(TIMEFRAMES)}")
    fitting = (one for one in choices if TIMEFRAMES[one.upper()] % bar_minutes == 0)
    timeframe = next(fitting, choices[0])
    if not isinstance(history, int) or not 1 <= history <= HISTORY_MAX:
        raise ValueError(f"history {history!r} is not a whole number from 1 to {HISTORY_MAX}")
    return {"timeframe": timeframe.upper(), "history": history}


class Session:
    """One strategy, from `start` on."""

    def __init__(self, kind: type[Strategy], start: Message) -> None:
        if start["protocol"] != PROTOCOL:
            raise RuntimeError(f"the host speaks protocol {start['protocol']}, not {PROTOCOL}")
        # Its own __init__ can then read its parameters and its memory.
        self.strategy = strategy = kind.__new__(kind)
        strategy.markets, strategy.memory = {}, {}
        self.params = {
            name: param for name in dir(kind) if isinstance(param := getattr(kind, name), Param)
        }
        for name, value in start["params"].items():
            if name in self.params:
                setattr(strategy, name, self.params[name].accept(name, value))
        strategy.memory.update(json.loads(json.dumps(start["memory"])))
        kind.__init__(strategy)
        # What __init__ sets there are first values, and a restart must not go back to them.
        strategy.memory.update(start["memory"])
        self.memory = json.dumps(start["memory"])

        bar_minutes = start.get("bar_minutes") or 1
        self.charts = [_chart(strategy.timeframe, strategy.history, bar_minutes)]
        if strategy.second_timeframe is not None:
            history = strategy.second_history or strategy.history
            self.charts.append(_chart(strategy.second_timeframe, history, bar_minutes))
        self.turn, histories = Turn(), [one["history"] for one in self.charts]
        self.markets = {
            symbol: Market(symbol, terms["tick_size"], histories, self.turn)
            for symbol, terms in start["symbols"].items()
        }
        strategy.markets = dict(self.markets)
        self.carried: tuple[Indicator, ...] = ()
        #: The message that is being answered, for a watchdog.
        self.open_question: bytes | None = None

    def ready(self) -> Message:
        params = {
            name: {"value": getattr(self.strategy, name), "choices": param.choices}
            for name, param in self.params.items()
        }
        return {"type": "ready", "charts": self.charts, "params": params, "packed": True}

    def serve(self, receive: Callable[[int], bytes], send: Callable[[bytes], object]) -> None:
        """Until the host hangs up. Calls are dear, so the usual close makes few."""
        turn, strategy, markets = self.turn, self.strategy, list(self.markets.values())
        read_head, head_size, new = HEAD.unpack_from, HEAD.size, tuple.__new__
        row_bytes, read_closed, write_row = self._layout()
        while message := receive(READ_BYTES):
            if len(message) < head_size or len(message) < (head := read_head(message))[2]:
                if not (message := _completed(message, receive)):
                    return
                head = read_head(message)
            self.open_question = message
            turn.milliseconds, bars_end, size = head
            notices = self._take(_read(message[bars_end:].decode())) if size > bars_end else ()

            closed = []
            for number, bars_held, row in read_closed(message[head_size:bars_end]):
                market = markets[number]
                if market._end == market._table.capacity:
                    market._move(market._end, self.carried)
                write_row(market._table.bytes, market._end * row_bytes, row)
                market._end += 1
                if market._held:
                    market.position = new(Position, market._held + (bars_held,))
                closed.append(market)

            for notice in notices:
                self._tell(notice)
            strategy.on_bars(closed)
            has_news = turn.instructions or turn.notes or strategy.memory or self.memory != "{}"
            if turn.wanted and (carry := self._carry_wanted()):
                row_bytes, read_closed, write_row = self._layout()
                send(self._answer(carry))
            else:
                send(self._answer([]) if has_news else b"\n")
            self.open_question = None

    def _layout(self) -> tuple[int, Callable[[bytes], Iterable[Any]], Callable[..., None]]:
        """A closed bar has its symbol's number, its position's `bars_held`, and a table's row."""
        size = 8 * (BAR_COLUMNS + len(self.carried))
        return size, struct.Struct(f"<II{size}s").iter_unpack, struct.Struct(f"{size}s").pack_into

    def _carry_wanted(self) -> list[Indicator]:
        """Gives those that are new, and makes room for them in every row."""
        new = [one for one in self.turn.wanted if one not in self.carried]
        self.turn.wanted.clear()
        if new := new[: CARRIED_MAX - len(self.carried)]:
            self.carried += tuple(new)
            for market in self.markets.values():
                market._move(market._end, self.carried)
        return new

    def _take(self, changes: Message) -> list[Message]:
        """Gives the notices, which must wait for the bars."""
        for update in changes.get("charts", ()):
            market = self.markets[update["symbol"]]
            chart = market._second if update["chart"] else market
            assert chart is not None
            chart._take(update["bars"], update["replace"])
        for symbol, held in changes.get("positions", ()):
            market = self.markets[symbol]
            market.position = position = held and _made(Position, held)
            market._held = position[:-1] if position else ()
        for symbol, entry in changes.get("waiting", ()):
            self.markets[symbol].waiting = entry and _made(Waiting, entry)
        notices: list[Message] = changes.get("notices", [])
        return notices

    def _tell(self, notice: Message) -> None:
        name, kind = NOTICES[notice["type"]]
        hook = getattr(self.strategy, name)
        if getattr(hook, "__func__", None) is not getattr(Strategy, name):
            hook(self.markets[notice["symbol"]], _made(kind, notice))

    def _answer(self, carry: list[Indicator]) -> bytes:
        turn, memory = self.turn, self._changed_memory()
        if not turn.instructions and not turn.notes and memory is None and not carry:
            return b"\n"
        said = {"instructions": turn.instructions, "notes": turn.notes, "memory": memory}
        turn.instructions, turn.notes, turn.counts = [], {}, {}
        return line_of({"type": "answer", "time": turn.time.isoformat(), **said, "carry": carry})

    def _changed_memory(self) -> Message | None:
        if not self.strategy.memory and self.memory == "{}":
            return None
        try:
            memory = _write(self.strategy.memory)
        except (TypeError, ValueError) as error:
            raise ValueError(f"self.memory must be JSON: {error}") from None
        if len(memory) > MEMORY_BYTES_MAX or not memory.startswith("{"):
            raise ValueError(f"self.memory must be a dict of {MEMORY_BYTES_MAX} bytes at most")
        # It is the same from here on as it would be after a restart.
        self.strategy.memory = _read(memory)
        is_changed, self.memory = memory != self.memory, memory
        return self.strategy.memory if is_changed else None


def _completed(start: bytes, receive: Callable[[int], bytes]) -> bytes:
    """A message that comes in pieces. It is empty if the host hangs up first."""
    message = bytearray(start)
    while len(message) < HEAD.size or len(message) < HEAD.unpack_from(message)[2]:
        if not (piece := receive(READ_BYTES)):
            return b""
        message += piece
    return bytes(message)
