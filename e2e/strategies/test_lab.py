"""Traders' programs in the lab."""

import os
import sys
from pathlib import Path
from typing import Any

import pandas as pd
import pytest
import rickbrain as rb
from conftest import Rickbrain
from programs import FIRST_LINE, write_bars, write_program

DIPS = """
period = Param(10, [5, 10])
stop_atr = Param(2.0, [2.0, 4.0])
takes_profit = Param(True)
unread = Param(1)

def on_bar(self, market):
    print("a line for every bar")
    close, atr = market.bars.close[-1], market.atr(10)
    if market.position is None and close > market.sma(self.period):
        target = close + 3 * atr if self.takes_profit else None
        market.buy(stop=close - self.stop_atr * atr, target=target)
    elif market.position is not None and market.position.bars_held >= 12:
        market.close()
"""
SHORT = ("--gap-days", 1, "--random-runs", 2)


@pytest.fixture
def data(tmp_path: Path) -> tuple[object, ...]:
    program = write_program(tmp_path / "dips.py", DIPS)
    return write_bars(tmp_path / "btc.csv", days=40), "--symbol", "BTCUSD", "--strategy", program


def test_a_sweep_tries_its_own_choices_and_each_trial_is_its_backtest(
    rickbrain: Rickbrain, data: tuple[object, ...], tmp_path: Path
) -> None:
    log, days = ("--log", tmp_path / "log"), ("--from", "2025-03-06")
    printed = rickbrain.run("lab", "sweep", *data, *days, *SHORT, *log)
    assert "a line for every bar" not in printed.stderr and "Behind that stand" in printed.stdout
    run = rickbrain.json("lab", "sweep", *data, *days, *SHORT, *log)
    assert len({one["decisions_hash"] for one in run["trials"]}) == 4
    assert run["gate"]["trials_counted"] == 4 and printed.stdout.startswith(run["verdict"]["words"])
    best = run["trials"][0]
    params = [f"--param={key.rsplit('.', 1)[1]}={value}" for key, value in best["changes"]]
    backtest = rickbrain.json("backtest", *data, *days, "--to", run["searched"]["to"], *params)
    for figure in ("decisions_hash", "config_hash", "final_balance"):
        assert best[figure] == backtest[figure]

    found = run["evaluation"]
    assert found["random_entries"]["median"]["trades"] > 0
    assert found["doubled_costs"]["total_return"] < found["unstressed"]["total_return"]
    # It would replace the scientist, which cannot trade these bars and is no version of it.
    assert (
        found["in_production"] is found["signal_overlap"] is found["without_entropy_gate"] is None
    )
    assert not any("Overlap" in check["name"] for check in run["gate"]["checks"])

    Path(str(data[-1])).unlink()
    assert rickbrain.json("lab", "runs", "reproduce", run["run"], *log)["identical"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere each trial starts a new Python")
def test_trials_share_a_python_and_nothing_that_they_did_in_it(
    rickbrain: Rickbrain, tmp_path: Path
) -> None:
    parents = tmp_path / "parents"
    body = f"""
        unread = Param(1)

        def __init__(self):
            assert not hasattr(sys.modules["numpy"], "spoilt")
            sys.modules["numpy"].spoilt = True
            # It is never closed, so only an orderly end writes it.
            self.file = open({str(parents)!r}, "a")
            print(os.getppid(), file=self.file)

        def on_bar(self, market):
            pass
        """
    program, prices = write_program(tmp_path / "mine.py", body), write_bars(tmp_path / "b.csv", 5)
    sweep = ("lab", "sweep", prices, "--symbol=BTCUSD", "--strategy", program, "--holdout=0")
    assert len(rickbrain.json(*sweep, "--vary=unread=1..40")["trials"]) == 40
    lines = parents.read_text().split()
    assert len(lines) >= 40 and len(set(lines)) <= (os.cpu_count() or 1) + 2
    assert not any(Path("/proc", parent).exists() for parent in lines)


@pytest.mark.parametrize("name, words", [("SIGKILL", "SIGKILL"), ("SIGSTOP", "no answer within")])
def test_a_trial_that_dies_or_freezes_says_so_and_is_not_left_behind(
    rickbrain: Rickbrain, tmp_path: Path, name: str, words: str
) -> None:
    body = f"""
        fatal = Param(0, [0, 1])

        def on_bar(self, market):
            if self.fatal:
                with open({str(tmp_path / "pid")!r}, "w") as file:
                    print(os.getpid(), file=file)
                os.kill(os.getpid(), signal.{name})
        """
    program, prices = write_program(tmp_path / "mine.py", body), write_bars(tmp_path / "b.csv", 5)
    sweep = ("lab", "sweep", prices, "--symbol=BTCUSD", "--strategy", program, "--holdout=0")
    assert words in rickbrain.run(*sweep, "--set=strategies.mine.answer_seconds=1", code=1).stderr
    command = Path("/proc", (tmp_path / "pid").read_text().strip(), "cmdline")
    assert not command.exists() or command.read_text() == ""


def test_parameters_and_config_are_varied_by_name(
    rickbrain: Rickbrain, data: tuple[object, ...]
) -> None:
    def sweep(*options: object) -> Any:
        return rickbrain.json("lab", "sweep", *data, "--holdout", 0, *options)

    fixed = sweep("--param", "period=7")["trials"]
    assert [[key for key, _ in one["changes"]] for one in fixed] == 2 * [
        ["strategies.dips.params.stop_atr"]
    ]
    both = sweep("--vary", "unread=1,2", "--vary", "risk_per_trade_pct=0.002,0.004")
    assert len(both["trials"]) == 4 and "params.unread` changed no decision" in both["warnings"][0]
    for axis, cause in [
        ("peroid=1,2", "none of the strategy's parameters"),
        ("strategies.dips.params.peroid=1,2", "none of the strategy's parameters"),
        ("entropy.entropy_min_fold=0.6,0.7", "is the scientist's"),
    ]:
        assert cause in rickbrain.run("lab", "sweep", *data, *SHORT, "--vary", axis, code=2).stderr
    failure = rickbrain.run("lab", "sweep", *data, *SHORT, "--vary", "period=5,500", code=1).stderr
    assert 'dips.py", line' in failure and 'dips: {"period":500}' in failure
    training = ("lab", "train", "gate", *data, "--out", "unwritten.json")
    assert "changes nothing" in rickbrain.run(*training, code=2).stderr


def test_another_version_of_a_listed_strategy_is_held_to_it(
    rickbrain: Rickbrain, data: tuple[object, ...], tmp_path: Path
) -> None:
    rickbrain.run("init", home := tmp_path / "home")
    write_program(home / "strategies/dips.py", DIPS.replace("close > ", "close < "))
    listed = "- { name: dips, program: strategies/dips.py, symbols: [BTCUSD] }"
    (home / "strategies.yaml").write_text(listed)
    options = ("--config", home, *SHORT, "--vary", "period=10")
    found = rickbrain.json("lab", "sweep", *data, *options)["evaluation"]
    assert found["in_production"] != found["out_of_sample"]["score"]
    same = rickbrain.json("lab", "sweep", *data[:-2], *options)["evaluation"]
    assert found["signal_overlap"] < same["signal_overlap"] == 1
    assert same["in_production"] == same["out_of_sample"]["score"] == found["in_production"]


@pytest.mark.parametrize(
    "line, code, said",
    [
        ("market.buy(stop=50_000 + os.urandom(1)[0])", 2, "two different answers to the same bars"),
        ("1 / 0", 1, f'mine.py", line {FIRST_LINE + 1}'),
    ],
)
def test_a_program_that_cannot_be_judged_records_nothing(
    rickbrain: Rickbrain, data: tuple[object, ...], tmp_path: Path, line: str, code: int, said: str
) -> None:
    program = write_program(tmp_path / "mine.py", f"def on_bar(self, market):\n    {line}")
    log = tmp_path / "log"
    for command in ("walk-forward", "challenge", "ablate"):
        options = (*SHORT, "--train-days", 14) if command == "walk-forward" else ()
        refusal = rickbrain.run(
            "lab", command, *data[:-1], program, *options, "--log", log, code=code
        )
        assert said in refusal.stderr and not log.exists()


def test_each_exit_and_switch_is_left_out_in_turn(
    rickbrain: Rickbrain, data: tuple[object, ...]
) -> None:
    parts = {one["name"]: one for one in rickbrain.json("lab", "ablate", *data)["parts"]}
    changed = {name for name, one in parts.items() if one["changed_a_decision"]}
    assert changed == {"dips.takes_profit", "targets", "closes"} and "moved stops" in parts
    assert parts["targets"]["without"] == parts["dips.takes_profit"]["without"]


def test_a_notebook_walks_a_class_forward_and_gets_its_odds(tmp_path: Path) -> None:
    frame = pd.read_csv(write_bars(tmp_path / "btc.csv", days=30), index_col=0, parse_dates=True)
    periods = set()

    class Above(rb.Strategy):
        timeframe, history = "H4", 10
        period = rb.Param(5, [3, 5])

        def on_bar(self, market: rb.Market) -> None:
            periods.add(self.period)
            close = market.bars.close[-1]
            if market.position is None and close > market.sma(self.period):
                market.buy(stop=close - 1_000, target=close + 1_000)

    prices = {"BTCUSD": frame}
    walked = rb.walk_forward(Above, prices, vary={"period": range(4, 8, 3)}, gap_days=1)
    assert periods == {4, 5, 7} and walked.summary["configs"] == 2
    odds = rb.challenge(Above, prices, fee=540, days=10, every=10, paths=0, risk=[0.01])
    assert odds.summary["payouts"]["fee"] == 540 and odds.summary["funded_rate"] is not None
    assert repr(odds).startswith("Do not pay") and 'id="verdict"' in odds.report
