"""An outside strategy: long while a fast average of the closes is above a slow one.

It says only 0 or 1. The muscle sizes the trade, sets the stop and keeps the firm's rules.

    pip install websockets
    export RICKBRAIN_TOKEN=$(rickbrain token create --scope read,signal --name cross --config DIR)
    python examples/strategy.py 127.0.0.1:8080 BTCUSD
"""

import json
import os
import sys
import threading
import time
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlencode

from websockets.sync.client import connect

ADDRESS, SYMBOL = sys.argv[1:]
HEADERS = {"Authorization": f"Bearer {os.environ['RICKBRAIN_TOKEN']}"}


def call(method: str, path: str, body: object = None) -> Any:
    """A refusal is an answer too, so the status code is left to the body."""
    connection = HTTPConnection(ADDRESS, timeout=10)
    connection.request(method, path, json.dumps(body) if body else None, HEADERS)
    return json.load(connection.getresponse())


def beat(config_hash: str) -> None:
    """After 30 silent seconds the muscle suspends a strategy, and later closes its trades."""
    while True:
        call("POST", "/api/v1/ping", {"config_hash": config_hash})
        time.sleep(5)


def main() -> None:
    # A real strategy pins the hash that it was tested with, so that a changed rule stops it.
    config_hash = call("GET", "/health")["config_hash"]
    threading.Thread(target=beat, args=[config_hash], daemon=True).start()
    query = urlencode({"type": "bar_closed", "symbol": SYMBOL})
    fast = slow = 0.0
    state = 0
    with connect(f"ws://{ADDRESS}/api/v1/events?{query}", additional_headers=HEADERS) as events:
        for record in map(json.loads, events):
            bar = record["data"]["bar"]
            if bar["minutes"] != 5:
                continue
            fast += (bar["close"] - fast) * (2 / 13 if fast else 1)
            slow += (bar["close"] - slow) * (2 / 49 if slow else 1)
            if state != int(fast > slow) and not record["data"]["backfill"]:
                state = int(fast > slow)
                signal = {
                    "state": state,
                    "symbol": SYMBOL,
                    "confidence": 0.9,
                    "config_hash": config_hash,
                    "trace_id": f"cross-{SYMBOL}-{bar['time']}",
                }
                answer = call("POST", "/api/v1/signal", signal)
                print(bar["time"], state, answer["action_taken"], answer["detail"], flush=True)


if __name__ == "__main__":
    main()
