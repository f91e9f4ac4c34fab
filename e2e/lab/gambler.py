"""A program that bets each day on the side that its calendar gives, and has an edge only where
`casino.py` has planted that calendar in the market.

It speaks the line protocol itself, or thousands of trials would spend their time importing NumPy.
"""

import json
import os
import socket
import zlib

DAY_MS = 86_400_000
PARAMS = {
    "calendar": {"value": 0, "choices": []},
    # Each sits out other days, so all are equally good and a search can only find luck.
    "habit": {"value": 0, "choices": [0, 1, 2, 3]},
    "share_of_days": {"value": 0.7, "choices": []},
    "stop": {"value": 0.08, "choices": []},
}


def draw(*numbers: int) -> float:
    """From 0 to 1, and always the same for the same numbers."""
    mixed = zlib.crc32(repr(numbers).encode()) * 0x9E3779B97F4A7C15 % 2**64
    return (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9 % 2**64 / 2**64


def side(calendar: int, day: int) -> int:
    return 1 if draw(calendar, day) < 0.5 else -1


def main() -> None:
    host, port = os.environ["RICKBRAIN_ADDRESS"].rsplit(":", 1)
    connection = socket.create_connection((host, int(port)))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(os.environ["RICKBRAIN_KEY"].encode() + b"\n")
    lines = connection.makefile("rb")
    given = json.loads(lines.readline())["params"]
    params = {name: given.get(name, one["value"]) for name, one in PARAMS.items()}
    ready = {"type": "ready", "charts": [{"timeframe": "D1", "history": 1}], "params": PARAMS}
    connection.sendall(json.dumps(ready).encode() + b"\n")
    for line in lines:
        asked = json.loads(line)
        [chart] = asked["charts"]
        symbol, (opened, _, _, _, close, _) = chart["symbol"], chart["bars"][-1]
        day, told = opened // DAY_MS + 1, []
        if asked["positions"]:
            told.append({"symbol": symbol, "action": "close"})
        if draw(params["calendar"], params["habit"], day) < params["share_of_days"]:
            sign = side(params["calendar"], day)
            stop = round(close * (1 - sign * params["stop"]), 2)
            told.append({"symbol": symbol, "action": "buy" if sign > 0 else "sell", "stop": stop})
        answer = {"type": "answer", "time": asked["time"], "instructions": told}
        connection.sendall(json.dumps(answer).encode() + b"\n")


if __name__ == "__main__":
    main()
