"""The learned gate and allocator, from a file of prices to a promoted model's replayed day."""

import json
import shutil
from pathlib import Path
from statistics import mean
from typing import Any

import pytest
from markets import planted_precursor, planted_signals, zigzag
from operator_desk import Desk

BTC = ("--symbol", "BTCUSD")
EAGER = (
    *("--set=gate.swing_distance_atr=100", "--set=hysteresis.entry_confidence_min=0.6"),
    "--set=hysteresis.exit_confidence_max=0.55",
)


def test_the_gate_and_a_planted_precursor(rickbrain: Any, tmp_path: Path) -> None:
    bars = planted_precursor(tmp_path / "bars.csv", 240, 1)
    windows = ("--train-days", 110, "--test-days", 110, "--random-runs", 0)
    run = rickbrain.json("lab", "walk-forward", bars, *BTC, "--train", "gate", *windows)
    encoder, *plain = run["evaluation"]["foresight"]["aucs"]
    print(f"AUC {encoder:.3f}, beside {plain}")
    assert encoder > 0.9 and max(plain) < 0.65


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_allocator_and_planted_signals(rickbrain: Any, tmp_path: Path, shuffled: bool) -> None:
    bars, signals = planted_signals(tmp_path, 360, 1, shuffled)
    data, model, log = (bars, *BTC, "--signals", signals), tmp_path / "model.json", tmp_path / "log"
    rickbrain.run(
        "lab", "train", "allocator", *data, "--to", "2024-07-01", "--rounds", 25, "--out", model
    )
    rickbrain.run("backtest", *data, "--from", "2024-07-01", "--model", model, "--log", log)
    choices = rickbrain.json_lines("log", "show", "--log", log, "--type", "allocated")
    trades = rickbrain.json_lines("log", "show", "--log", log, "--type", "position_closed")
    shares = {
        confidence: mean(
            one["data"]["multiplier"]
            for one in choices
            if one["data"]["situation"]["confidence"] == confidence
        )
        for confidence in (0.85, 0.95)
    }
    winners = mean(one["data"]["net_profit"] > 0 for one in trades)
    print(f"shares {shares}; {winners:.2f} of {len(trades)} trades won")
    if shuffled:
        assert abs(winners - 0.5) < 0.15
    else:
        assert shares[0.85] > 0.9 and shares[0.95] < 0.1


def test_an_allocator_with_an_edge_passes_the_evidence_gate(rickbrain: Any, tmp_path: Path) -> None:
    desk, (bars, signals) = Desk(rickbrain, tmp_path), planted_signals(tmp_path, 360, 1, False)
    data = (bars, *BTC, "--signals", signals, "--set=risk_per_trade_pct=0.005", "--log", desk.log)
    options = ("--train", "allocator", "--rounds", 15, "--test-days", 180, "--random-runs", 0)
    run = desk.json("lab", "walk-forward", *data, *options)
    assert run["evaluation"]["signal_overlap"] == 1
    assert desk.json("lab", "promote", run["run"])["gate"]["passed"]


@pytest.mark.parametrize("kind", ["gate", "allocator"])
def test_only_the_seed_and_the_period_decide_the_weights(
    rickbrain: Any, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, kind: str
) -> None:
    def digest(days: int, seed: int, threads: int) -> str:
        monkeypatch.setenv("RAYON_NUM_THREADS", str(threads))
        data = (zigzag(tmp_path / "bars.csv", days, 2), *BTC, "--to", "2024-03-01", *EAGER)
        options = ("--rounds", 3, "--seed", seed, "--out", tmp_path)
        return str(rickbrain.json("lab", "train", kind, *data, *options)["digest"])

    assert digest(60, 1, threads=1) == digest(70, 1, threads=2) != digest(60, 2, threads=2)


def test_both_are_promoted_trade_and_replay(rickbrain: Any, tmp_path: Path) -> None:
    desk, bars = Desk(rickbrain, tmp_path), zigzag(tmp_path / "bars.csv", 150, 2)
    models = ("--train", "allocator", "--train", "gate", "--rounds", 5, "--random-runs", 0)
    windows = ("--to", "2024-05-15", "--train-days", 60, "--test-days", 60, "--log", desk.log)
    run = desk.json("lab", "walk-forward", bars, *BTC, *EAGER, *models, *windows)
    assert len(run["evaluation"]["rivals"]) == 6
    request = desk.json("lab", "promote", run["run"], "--over-failed-gate")
    checks = {check["name"]: check["mark"] for check in request["gate"]["checks"]}
    assert checks["Reproduced by this build"] == checks["Test days unseen in training"] == "pass"
    assert "Sharpe against the best simple rule's" in checks
    desk.approve(request)

    feed = ("run", "--feed", bars, *BTC, "--speed", "max", "--listen", "127.0.0.1:0")
    desk.run(*feed, "--from", "2024-05-15", "--to", "2024-05-25")
    assert {one["data"]["danger"]["passed"] for one in desk.records("forecast")} == {True, False}
    opened = desk.records("position_opened")[0]
    story = rickbrain.run("trace", opened["data"]["position"], "--log", desk.log).stdout
    assert "Learned gate open" in story and "Learned allocator takes" in story
    shared = {".gitignore", "allowed_signers", "compliance.yaml", "thresholds.json"}
    assert desk.seen_by_git() == shared | {"models", "strategies"}

    gate, allocator = (
        desk.config / "models" / f"{digest}.json"
        for _, digest in sorted(
            json.loads((desk.config / "thresholds.json").read_text())["models"].items(),
            reverse=True,
        )
    )
    sound, starts = gate.read_text(), desk.records("started")
    for damaged in (
        sound[: len(sound) // 2],
        sound.replace("0.1", "0.2", 1),
        allocator.read_text(),
    ):
        gate.write_text(damaged)
        assert gate.name in desk.run(*feed, code=2).stderr
    assert desk.records("started") == starts

    shutil.rmtree(desk.config / "models")
    assert rickbrain.json("replay", "--log", desk.log, "--day", opened["at"][:10])["identical"]
    assert rickbrain.json("replay", "--log", desk.log)["identical"]
