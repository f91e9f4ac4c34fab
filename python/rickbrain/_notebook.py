"""Backtests from Python. A class runs in this very process, so it sees the notebook's variables,
and its errors are ordinary exceptions."""

from __future__ import annotations

import contextlib
import html
import inspect
import json
import linecache
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _binary
from ._log import read_csv
from ._market import plain
from ._session import Session, line_of
from ._strategy import Strategy

if TYPE_CHECKING:
    import pandas as pd

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Result:
    #: What `backtest --json` prints.
    summary: dict[str, Any]
    #: A row for each position.
    trades: pd.DataFrame = field(repr=False)
    #: By time: daily, after deals, and hourly while exposed.
    equity: pd.DataFrame = field(repr=False)
    #: A whole HTML page.
    report: str = field(repr=False)

    def __repr__(self) -> str:
        trades, profit = self.summary["trades"], self.summary["profit"]
        line = f"<Result of {self.summary['source']}: {trades} trades, profit {profit:,.2f}>"
        return "\n".join([line, *(warning["message"] for warning in self.summary["warnings"])])

    def _repr_html_(self) -> str:
        return framed(self.report)


def backtest(
    strategy: type[Strategy] | Location,
    data: Mapping[str, pd.DataFrame | Location],
    *,
    params: Mapping[str, Any] | None = None,
    config: Location | None = None,
    set: Mapping[str, Any] | None = None,
    start: str | date | None = None,
    end: str | date | None = None,
    tz: str | None = None,
    stamped: str | None = None,
    calendar: Location | None = None,
    log: Location | None = None,
) -> Result:
    """Trade `data` with a class, a file or a built-in's name. Keywords are the command's options.

    A frame has open, high, low and close, and the times at which its bars open as its index or as a
    column. `tz` says what times without a zone mean, and `stamped="end"` that they end their bars.
    """
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        results = {name: folder / name for name in ("trades", "equity", "report")}
        options = {"config": config, "tz": tz, "calendar": calendar, "log": log, **results}
        options |= {"stamped": stamped, "from": moment(start), "to": moment(end)}
        printed = run(["backtest"], strategy, data, folder, options, params, set)
        return Result(
            json.loads(printed),
            read_csv(results["trades"], ["opened_at", "closed_at"]),
            read_csv(results["equity"], ["time"]).set_index("time"),
            results["report"].read_text(encoding="utf-8"),
        )


def framed(page: str) -> str:
    """Its charts run, but it has an origin of its own, and so cannot reach the notebook."""
    style = "width:100%;height:80vh;border:0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def run(
    command: list[str],
    strategy: type[Strategy] | Location,
    data: Mapping[str, pd.DataFrame | Location],
    folder: Path,
    options: Mapping[str, Any],
    params: Mapping[str, Any] | None,
    keys: Mapping[str, Any] | None,
) -> str:
    """What the command prints as JSON. `folder` is for its files."""
    arguments = [*command, "--json", *_prices(data, folder, options.get("tz"))]
    arguments += [f"--{name}={value}" for name, value in options.items() if value is not None]
    for option, changes in (("param", params), ("set", keys)):
        for key, value in (changes or {}).items():
            arguments.append(f"--{option}={key}={json.dumps(value, default=plain)}")
    if isinstance(strategy, type) and issubclass(strategy, Strategy):
        return _serve(strategy, arguments, folder)
    if isinstance(strategy, (str, os.PathLike)):
        return _binary.run(*arguments, f"--strategy={os.fspath(strategy)}")
    raise TypeError("give a class that derives from Strategy, a file or a name")


def moment(time: str | date | None) -> str | None:
    if isinstance(time, datetime):
        return time.isoformat() + ("" if time.tzinfo else "Z")
    return None if time is None else str(time)


def _prices(data: Mapping[str, pd.DataFrame | Location], folder: Path, tz: str | None) -> list[str]:
    arguments = []
    for index, (symbol, prices) in enumerate(data.items()):
        file = folder / f"prices-{index}.csv"
        if isinstance(prices, (str, os.PathLike)):
            file = Path(prices).expanduser().absolute()
        else:
            _with_time(symbol, prices, tz).to_csv(file, index=False)
        arguments += [str(file), f"--symbol={symbol}"]
    return arguments


def _with_time(symbol: str, frame: pd.DataFrame, tz: str | None) -> pd.DataFrame:
    import pandas as pd

    if isinstance(frame.columns, pd.MultiIndex):
        frame = frame.droplevel(list(range(1, frame.columns.nlevels)), axis="columns")
        if frame.columns.has_duplicates:
            raise ValueError(f"the frame for {symbol} holds several symbols")
    if isinstance(frame.index, pd.DatetimeIndex):
        frame = (
            frame.drop(columns="timestamp", errors="ignore").rename_axis("timestamp").reset_index()
        )
    elif not isinstance(frame.index, pd.RangeIndex) and frame.index.name is not None:
        frame = frame.reset_index()
    if tz is not None and any(isinstance(kind, pd.DatetimeTZDtype) for kind in frame.dtypes):
        raise ValueError(f"the frame for {symbol} has a zone of its own, so leave tz out")
    return frame


def _source(kind: type[Strategy]) -> str:
    """For the log alone. Python keeps no class's source in a notebook, but keeps its cell."""
    with contextlib.suppress(OSError, TypeError):
        return inspect.getsource(kind)
    methods = (one for one in vars(kind).values() if inspect.isfunction(one))
    cells = ("".join(linecache.getlines(method.__code__.co_filename)) for method in methods)
    return next(cells, "") or f"# {kind.__name__}, whose source Python did not keep\n"


def _serve(kind: type[Strategy], arguments: list[str], folder: Path) -> str:
    program = folder / "strategy" / f"{kind.__name__}.py"
    program.parent.mkdir()
    program.write_text(_source(kind), encoding="utf-8")
    key, printed, told = secrets.token_hex(16), folder / "stdout", folder / "stderr"
    with (
        socket.create_server(("127.0.0.1", 0), backlog=socket.SOMAXCONN) as listener,
        printed.open("wb") as stdout,
        told.open("wb") as stderr,
        subprocess.Popen(
            [_binary.command(), *arguments, f"--strategy={program}"],
            stdout=stdout,
            stderr=stderr,
            env={**os.environ, "RICKBRAIN_NOTEBOOK": f"{listener.getsockname()[1]} {key}"},
        ) as host,
    ):
        try:
            listener.settimeout(0.05)
            while host.poll() is None:
                try:
                    connection = listener.accept()[0]
                except TimeoutError:
                    continue
                # The lab calls once for each trial, and the others wait their turn.
                _answer(kind, connection, key)
        finally:
            host.kill()
    if host.returncode != 0:
        raise _binary.failure(told.read_text(encoding="utf-8"))
    # How each file was read, and in what zone.
    print(
        told.read_text(encoding="utf-8").replace(f"{folder}{os.sep}", ""), end="", file=sys.stderr
    )
    return printed.read_text(encoding="utf-8")


def _answer(kind: type[Strategy], connection: socket.socket, key: str) -> None:
    with connection, connection.makefile("rb") as lines:
        connection.settimeout(5)
        if not secrets.compare_digest(lines.readline(100).strip(), key.encode()):
            return
        connection.settimeout(None)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        session = Session(kind, json.loads(lines.readline()))
        connection.sendall(line_of(session.ready()))
        session.serve(connection.recv, connection.sendall)
