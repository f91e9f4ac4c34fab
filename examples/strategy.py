"""An outside strategy: long while a fast average of the closes is above a slow one.

It says only 0 or 1. The muscle sizes the trade, sets the stop and keeps the firm's rules.

    pip install websockets      # beside the rickbrain wheel
    export RICKBRAIN_TOKEN=$(rickbrain token create --scope read,signal --name cross --config DIR)
    python examples/strategy.py 127.0.0.1:8080 BTCUSD

For a muscle off loopback, RICKBRAIN_CERTIFICATE names what `rickbrain certificate --out` wrote.
"""

import sys
import threading
import time

from rickbrain import Host

ADDRESS, SYMBOL = sys.argv[1:]
MUSCLE = Host(ADDRESS)


def beat(config_hash: str) -> None:
    """After 30 silent seconds the muscle suspends a strategy, and later closes its trades."""
    while True:
        MUSCLE.post("/api/v1/ping", {"config_hash": config_hash})
        time.sleep(5)


def main() -> None:
    # A real strategy pins the hash that it was tested with, so that a changed rule stops it.
    config_hash = MUSCLE.get("/health").body["config_hash"]
    threading.Thread(target=beat, args=[config_hash], daemon=True).start()
    fast = slow = 0.0
    state = 0
    for record in MUSCLE.events(type="bar_closed", symbol=SYMBOL):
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
            answer = MUSCLE.post("/api/v1/signal", signal).body
            print(bar["time"], state, answer["action_taken"], answer["detail"], flush=True)


if __name__ == "__main__":
    main()
