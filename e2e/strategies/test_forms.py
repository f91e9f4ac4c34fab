"""Packed bars, in pipes or not, tell a program just what the plain lines do."""

import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd
import pytest
import rickbrain as rb
from programs import write_bars

SYMBOLS = ("ETHUSD", "BTCUSD")
# Both programs note down all that they know, and trade by it.
SHARED = """
import json, os, socket

def decide(symbol, hour, close, held):
    if held is None and hour % 3 == 0:
        return "buy", {"limit": close - 150, "stop": close - 900, "lots": 0.05, "tag": symbol}
    if held is None:
        return ("sell", {"stop": close + 900}) if hour % 7 == 0 else None
    if held["bars_held"] in (2, 9):
        return "close", {"fraction": 0.5 if held["bars_held"] == 2 else 1}
    return ("move", {"target": close + 500}) if held["bars_held"] == 4 else None

def write_down(hour, closed, known, notices):
    with open(SEEN, "a") as file:
        print(json.dumps([hour, closed, known, notices], default=str), file=file)
"""
PLAIN = """
from datetime import datetime
host, port = os.environ["RICKBRAIN_ADDRESS"].split(":")
line = socket.create_connection((host, int(port))).makefile("rw", 1)
print(os.environ["RICKBRAIN_KEY"], file=line, flush=True)
windows = {symbol: [[], []] for symbol in json.loads(line.readline())["symbols"]}
charts = [{"timeframe": "H1", "history": HISTORY}, {"timeframe": "H4", "history": 3}]
print(json.dumps({"type": "ready", "charts": charts}), file=line, flush=True)

def fields(one):
    timed = {k: datetime.fromisoformat(v) for k, v in one.items() if k in ("time", "opened_at")}
    return {k: v for k, v in (one | timed).items() if k not in ("symbol", "type")}

while text := line.readline():
    asked, told, known = json.loads(text), [], {}
    hour = int(datetime.fromisoformat(asked["time"]).timestamp()) // 3600
    for one in asked["charts"]:
        window = windows[one["symbol"]][one["chart"]]
        rows = ([] if one["replace"] else window) + one["bars"]
        window[:] = rows[-charts[one["chart"]]["history"] :]
    for symbol, both in windows.items():
        held, waiting = (
            next((fields(one) for one in asked[name] if one["symbol"] == symbol), None)
            for name in ("positions", "waiting")
        )
        known[symbol] = [[[len(rows), rows[:1], rows[-3:]] for rows in both], held, waiting]
        if symbol in asked["closed"] and (wish := decide(symbol, hour, both[0][-1][4], held)):
            told.append({"symbol": symbol, "action": wish[0], **wish[1]})
    write_down(hour, asked["closed"], known, [fields(one) for one in asked["notices"]])
    answer = {"type": "answer", "time": asked["time"], "instructions": told}
    print(json.dumps(answer), file=line, flush=True)
"""
PACKED = """
from rickbrain import Strategy

class Packed(Strategy):
    history, second_timeframe, second_history, notices = HISTORY, "H4", 3, []

    def on_fill(self, market, notice):
        self.notices = [*self.notices, notice._asdict()]

    on_exit = on_refusal = on_fill

    def on_bars(self, markets):
        hour, known = int(markets[0].time.timestamp()) // 3600, {}
        for symbol, market in self.markets.items():
            held, waiting = (one and one._asdict() for one in (market.position, market.waiting))
            both = [
                list(zip(b.time.astype(int).tolist(), b.open, b.high, b.low, b.close, b.volume))
                for b in (market.bars, market.second)
            ]
            known[symbol] = [[[len(rows), rows[:1], rows[-3:]] for rows in both], held, waiting]
            if market in markets and (wish := decide(symbol, hour, both[0][-1][4], held)):
                getattr(market, wish[0])(**wish[1])
        write_down(hour, [market.symbol for market in markets], known, self.notices)
        self.notices = []
"""


# The longer history makes a first message that no pipe holds at once.
@pytest.mark.parametrize("history", [1, 1_500])
def test_each_form_tells_the_same(tmp_path: Path, history: int) -> None:
    days, data = history // 24 + 12, {}
    for seed, symbol in enumerate(SYMBOLS):
        file = write_bars(tmp_path / f"{symbol}.csv", days, seed=seed)
        data[symbol] = pd.read_csv(file, index_col=0, parse_dates=True)
    # One starts late, and has holes in which only the other closes.
    data["ETHUSD"] = data["ETHUSD"][30:].loc[lambda frame: frame.index.hour % 11 != 5]

    def seen_by(name: str, body: str, is_class: bool = False) -> list[Any]:
        seen, program = tmp_path / f"{name}.seen", tmp_path / name
        text = f"#!{sys.executable}\nSEEN, HISTORY = {str(seen)!r}, {history}\n{SHARED}{body}"
        program.write_text(text)
        program.chmod(0o755)
        cell: dict[str, Any] = {}
        exec(text if is_class else "", cell)
        rb.backtest(cell["Packed"] if is_class else program, data)
        return [json.loads(line) for line in seen.read_text().splitlines()]

    plain = seen_by("plain", PLAIN)
    reasons = {notice.get("reason") for *_, notices in plain for notice in notices}
    assert reasons >= {None, "shorts_not_allowed", "strategy"} and len(plain) > 250
    assert {len(closed) for _, closed, *_ in plain} == {1, 2}
    assert seen_by("piped.py", PACKED) == plain
    assert seen_by("cell", PACKED, is_class=True) == plain
