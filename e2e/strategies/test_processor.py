"""A backtest shares one processor with a quick program, and lets go of one that has work to do."""

import json
import os
from pathlib import Path

from conftest import Rickbrain
from programs import write_bars, write_program

# It trains on every 400th bar, with a thread and a child that it starts then.
TRAINER = """
seen = []

def on_bar(self, market):
    import json, subprocess, threading

    count = lambda pid=0: len(os.sched_getaffinity(pid))
    self.seen.append(count())
    if len(self.seen) % 400 == 0:
        thread = threading.Thread(target=time.sleep, args=(0.5,))
        thread.start()
        with subprocess.Popen(["sleep", "0.5"]) as child:
            time.sleep(0.3)
            working = [count(), count(thread.native_id), count(child.pid)]
        print("training", json.dumps([min(self.seen[-400:]), working]))
"""


def test_what_a_program_starts_has_every_processor(rickbrain: Rickbrain, tmp_path: Path) -> None:
    data = (write_bars(tmp_path / "btc.csv", days=36), "--symbol", "BTCUSD")
    done = rickbrain.run("backtest", *data, "--strategy", write_program(tmp_path / "m.py", TRAINER))
    told = [line.removeprefix("training") for line in done.stderr.splitlines() if "train" in line]
    every = len(os.sched_getaffinity(0))
    assert [json.loads(line) for line in told] == [[1, 3 * [every]], [every, 3 * [every]]]
