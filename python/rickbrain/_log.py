"""A log's records, bars and trades, for pandas."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from . import _binary

if TYPE_CHECKING:
    import pandas as pd


def read_csv(file: Path, times: list[str]) -> pd.DataFrame:
    import pandas as pd

    texts = {name: str for name in ("symbol", "strategy", "tag")}
    frame = pd.read_csv(file, dtype=texts, keep_default_na=False, na_values=[""])
    for name in frame.columns.intersection(list(texts)):
        # The file guards a spreadsheet against text that starts like a formula.
        frame[name] = frame[name].str.replace(r"^'(?=[=+@-])", "", regex=True)
    for name in times:
        frame[name] = pd.to_datetime(frame[name], utc=True, format="ISO8601")
    return frame


class Log:
    """The directory of a backtest's `--log`, or of a host's, which may be running."""

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = Path(directory)

    def records(self, kind: str, symbol: str | None = None) -> pd.DataFrame:
        """A row for each record of this type, such as `instruction`, with its fields as columns."""
        import pandas as pd

        only = [f"--symbol={symbol}"] if symbol else []
        printed = _binary.run(
            "log", "show", "--json", f"--log={self.directory}", f"--type={kind}", *only
        )
        rows = [json.loads(line) for line in printed.split("\n") if line]
        places = ["at", "stream", "seq", "trace_id"]
        flat = [{**row["data"], **{name: row[name] for name in places}} for row in rows]
        frame = pd.json_normalize(flat) if flat else pd.DataFrame(columns=places)
        frame["at"] = pd.to_datetime(frame["at"], utc=True, format="ISO8601")
        return frame

    def bars(self, symbol: str | None = None) -> pd.DataFrame:
        """By the time at which each opened: M5 bars or, of a coarser feed, its own."""
        import pandas as pd

        closed = self.records("bar_closed", symbol).rename(
            columns=lambda name: name.removeprefix("bar.")
        )
        frames = [closed[closed["minutes"] == 5]] if len(closed) else []
        fed = self.records("bar", symbol)
        frames += [fed[5 % fed["minutes"] != 0]] if len(fed) else []
        columns = ["time", "symbol", "minutes", "open", "high", "low", "close", "volume"]
        bars = pd.concat(frames)[columns] if frames else pd.DataFrame(columns=columns)
        bars["time"] = pd.to_datetime(bars["time"], utc=True, format="ISO8601")
        return bars.set_index("time").sort_index(kind="stable")

    def trades(self) -> pd.DataFrame:
        """As a backtest's trades file."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "trades.csv"
            _binary.run("log", "trades", f"--log={self.directory}", f"--out={file}")
            return read_csv(file, ["opened_at", "closed_at"])
