"""A strategy's side of the line protocol, which `schemas/programs.md` describes."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import sys
import threading
import time
import traceback
import types
from collections.abc import Callable, Iterable
from datetime import datetime, timezone
from typing import Any, NoReturn

from ._bars import Chart
from ._market import Exit, Fill, Market, Position, Refusal, Turn, Waiting, plain
from ._strategy import Param, Strategy

PROTOCOL = 1
# With their minutes.
TIMEFRAMES = {"M5": 5, "M15": 15, "M30": 30, "H1": 60, "H4": 240, "D1": 1440}
HISTORY_MAX = 10_000
MEMORY_BYTES_MAX = 65_536

Message = dict[str, Any]


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def _fields(message: Message) -> Message:
    times = ("time", "opened_at", "expires")
    return {
        name: _time(value) if name in times and value else value
        for name, value in message.items()
        if name not in ("symbol", "type")
    }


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
        self.turn = Turn(datetime.fromtimestamp(0, timezone.utc))
        self.markets = {
            symbol: Market(
                symbol,
                terms["tick_size"],
                [Chart(one["history"]) for one in self.charts],
                self.turn,
            )
            for symbol, terms in start["symbols"].items()
        }
        strategy.markets = dict(self.markets)

    def ready(self) -> Message:
        params = {
            name: {"value": getattr(self.strategy, name), "choices": param.choices}
            for name, param in self.params.items()
        }
        return {"type": "ready", "charts": self.charts, "params": params}

    def answer(self, message: Message) -> Message:
        turn, markets, strategy = self.turn, self.markets, self.strategy
        turn.time, turn.instructions, turn.notes, turn.counts = _time(message["time"]), [], {}, {}
        for update in message["charts"]:
            markets[update["symbol"]]._charts[update["chart"]].take(
                update["bars"], update["replace"]
            )
        for market in markets.values():
            market.position = market.waiting = None
        for held in message["positions"]:
            markets[held["symbol"]].position = Position(**_fields(held))
        for entry in message["waiting"]:
            markets[entry["symbol"]].waiting = Waiting(**_fields(entry))

        for notice in message["notices"]:
            market = markets[notice["symbol"]]
            if notice["type"] == "refusal":
                strategy.on_refusal(market, Refusal(**_fields(notice)))
            elif notice["type"] == "fill":
                strategy.on_fill(market, Fill(**_fields(notice)))
            else:
                strategy.on_exit(market, Exit(**_fields(notice)))
        strategy.on_bars([markets[symbol] for symbol in message["closed"]])

        answer = {"type": "answer", "time": message["time"], "instructions": turn.instructions}
        return {**answer, "notes": turn.notes, "memory": self._changed_memory()}

    def _changed_memory(self) -> Message | None:
        if not self.strategy.memory and self.memory == "{}":
            return None
        try:
            memory = json.dumps(self.strategy.memory, default=plain, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise ValueError(f"self.memory must be JSON: {error}") from None
        if len(memory) > MEMORY_BYTES_MAX or not memory.startswith("{"):
            raise ValueError(f"self.memory must be a dict of {MEMORY_BYTES_MAX} bytes at most")
        # It is the same from here on as it would be after a restart.
        self.strategy.memory = json.loads(memory)
        is_changed, self.memory = memory != self.memory, memory
        return self.strategy.memory if is_changed else None


def send(connection: socket.socket, message: Message) -> None:
    connection.sendall(json.dumps(message, default=plain, allow_nan=False).encode() + b"\n")


def converse(
    connection: socket.socket,
    lines: Iterable[bytes],
    session: Session,
    on_message: Callable[[bool], None] = lambda _: None,
) -> None:
    """Until the host hangs up. `on_message` hears when thinking starts and ends."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    send(connection, session.ready())
    on_message(False)
    for line in lines:
        on_message(True)
        send(connection, session.answer(json.loads(line)))
        on_message(False)


def strategy_of(module: types.ModuleType) -> type[Strategy]:
    """The one class of the file that no other derives from."""
    kinds = {
        one for one in vars(module).values() if isinstance(one, type) and issubclass(one, Strategy)
    }
    kinds = {kind for kind in kinds if kind.__module__ == module.__name__} or kinds - {Strategy}
    last = [kind for kind in kinds if not any(kind in other.__mro__[1:] for other in kinds)]
    if len(last) != 1:
        names = ", ".join(sorted(kind.__name__ for kind in last)) or "none"
        raise TypeError(f"{module.__file__} must have one rickbrain.Strategy, and has {names}")
    return last[0]


def _users_lines(frames: Iterable[traceback.FrameSummary]) -> str:
    own = [frame for frame in frames if not frame.filename.startswith("<")]
    return "".join(traceback.format_list(own))


def _in_words(error: BaseException) -> str:
    lines = _users_lines(traceback.extract_tb(error.__traceback__))
    heading = "Traceback (most recent call last):\n" if lines else ""
    told = heading + lines + "".join(traceback.format_exception_only(type(error), error))
    return told if error.__cause__ is None else f"{_in_words(error.__cause__)}That caused:\n{told}"


class Watchdog:
    """Says where a strategy hangs, which the host cannot see."""

    def __init__(self, connection: socket.socket, start: Message) -> None:
        self.connection, self.start = connection, start
        self.seconds: float = start["start_seconds"]
        self.due: float | None = time.monotonic() + self.seconds
        threading.Thread(target=self._watch, daemon=True).start()

    def follow(self, is_thinking: bool) -> None:
        self.seconds = self.start["answer_seconds"]
        self.due = time.monotonic() + self.seconds if is_thinking else None

    def pause(self) -> None:
        self.due = None
        send(self.connection, {"type": "paused"})

    def _watch(self) -> None:
        while (due := self.due) is None or time.monotonic() < due:
            time.sleep(0.05)
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        where = _users_lines(traceback.extract_stack(frame))
        self.fail(f"it gave no answer within {self.seconds} s, and was here:\n{where}")

    def fail(self, problem: str) -> NoReturn:
        with contextlib.suppress(OSError):
            error = problem.rstrip()[-100_000:].encode(errors="replace").decode()
            send(self.connection, {"type": "failed", "error": error})
        os._exit(1)


def run_process(
    connection: socket.socket,
    lines: Iterable[bytes],
    start: Message,
    load: Callable[[], types.ModuleType],
) -> None:
    watchdog = Watchdog(connection, start)
    # A machine that runs out of memory is to end this process, and not a host.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")

    def debug() -> None:
        if not start["live"] and os.environ.get("PYTHONBREAKPOINT") != "0":
            import pdb

            watchdog.pause()
            pdb.Pdb().set_trace(sys._getframe(1))

    sys.breakpointhook = debug
    try:
        converse(connection, lines, Session(strategy_of(load()), start), watchdog.follow)
    except BaseException as error:
        watchdog.fail(f"it raised an error:\n{_in_words(error)}")
