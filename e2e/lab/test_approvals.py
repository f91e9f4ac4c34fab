"""Promotion, lifting a halt and pruning, with signatures from the real ssh-keygen."""

import base64
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest
from markets import random_walk, write, zigzag
from operator_desk import Desk, new_key, sign

FEED = ("--symbol", "BTCUSD", "--speed", "max", "--listen", "127.0.0.1:0")


@pytest.fixture(scope="module")
def walk(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return random_walk(tmp_path_factory.mktemp("market") / "walk.csv", 90, 4)


def sweep(desk: Desk, bars: Path, *options: object) -> str:
    data = (bars, "--symbol", "BTCUSD", "--log", desk.log, "--random-runs", 1)
    return str(desk.json("lab", "sweep", *data, *(options or ("--set=gate.awake_bars=6",)))["run"])


def ask(desk: Desk, run: str) -> Any:
    return desk.json("lab", "promote", run, "--over-failed-gate")


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_a_promotion_and_the_way_back(
    rickbrain: Any, tmp_path: Path, walk: Path, kind: str
) -> None:
    desk = Desk(rickbrain, tmp_path, kind)
    run, before = sweep(desk, walk), desk.config_hash()
    assert "FAIL" in desk.run("lab", "promote", run, code=1).stdout
    assert not (desk.config / "staging").exists()
    request = ask(desk, run)
    assert "FAILED    Deflated Sharpe" in Path(request["file"]).read_text()
    assert desk.config_hash() == before
    assert "Overruled: Deflated Sharpe" in desk.approve(request).stdout
    assert desk.config_hash() != before
    desk.approve(desk.json("lab", "promote", "--back"))
    assert desk.config_hash() == before
    assert "works only once" in desk.approve(request, code=1).stderr


def test_each_size_of_key_approves_or_is_refused_by_name(
    rickbrain: Any, tmp_path: Path, walk: Path
) -> None:
    desk = Desk(rickbrain, tmp_path)
    run, signers = sweep(desk, walk), desk.config / "allowed_signers"
    for number, kind in enumerate(["ecdsa -b 384", "ecdsa -b 521", "rsa -b 2048", "rsa -b 4608"]):
        desk.key = new_key(tmp_path / f"key-{number}", kind)
        signers.write_text(f"operator {desk.key.with_suffix('.pub').read_text()}")
        other, request = ask(desk, run), ask(desk, run)
        assert "another request" in desk.approve(request, sign(other, desk.key), code=1).stderr
        desk.approve(request)
        desk.approve(desk.json("lab", "promote", "--back"))

    good, weak = signers.read_text(), new_key(tmp_path / "weak", "rsa -b 1024")
    # OpenSSH 10 makes no DSA key, so this one is only well formed.
    dsa = b"".join(len(part).to_bytes(4, "big") + part for part in [b"ssh-dss", *[b"\x05"] * 4])
    for public, cause in [
        (weak.with_suffix(".pub").read_text(), "line 2: this RSA key has 1024 bits"),
        (f"ssh-dss {base64.b64encode(dsa).decode()}", "line 2: a key of type ssh-dss"),
    ]:
        signers.write_text(f"{good}old {public}")
        assert cause in desk.run("lab", "promote", run, "--over-failed-gate", code=2).stderr
        signers.write_text(f'{good}old namespaces="git" {public}')
        ask(desk, run)


def test_what_is_refused(rickbrain: Any, tmp_path: Path, walk: Path) -> None:
    desk = Desk(rickbrain, tmp_path)
    run, before = sweep(desk, walk), desk.config_hash()
    other, request = ask(desk, run), ask(desk, run)
    token = tmp_path / "token"
    token.write_text(desk.run("token", "create", "--scope", "operate").stdout)
    assert "nothing else can approve" in desk.approve(request, token, code=1).stderr
    assert "another request" in desk.approve(request, sign(other, desk.key), code=1).stderr

    # Naming a directory that does list the key changes nothing.
    (tmp_path / "elsewhere").mkdir()
    stranger = Desk(rickbrain, tmp_path / "elsewhere")
    approve = ("approve", request["approval"], "--signature", sign(request, stranger.key))
    assert "is not in allowed_signers" in stranger.run(*approve, "--log", desk.log, code=1).stderr
    unlisted = sign(request, new_key(tmp_path / "unlisted"))
    assert "is not in allowed_signers" in desk.approve(request, unlisted, code=1).stderr

    staged = desk.config / "staging" / "thresholds.json"
    staged.write_text(staged.read_text().replace('"awake_bars": 6', '"awake_bars": 7'))
    assert "staging/thresholds.json has changed" in desk.approve(request, code=1).stderr
    assert [one["stage"] for one in desk.json("approve")["approvals"]] == ["armed", "invalidated"]
    assert desk.config_hash() == before


def test_of_racing_processes_one_wins(rickbrain: Any, tmp_path: Path, walk: Path) -> None:
    desk = Desk(rickbrain, tmp_path)
    request = ask(desk, sweep(desk, walk))
    approve = [rickbrain.path, "approve", request["approval"], "--config", desk.config]
    approve += ["--signature", sign(request, desk.key)]
    racers = [subprocess.Popen(approve) for _ in range(6)]
    assert sorted(racer.wait() for racer in racers) == [0, 1, 1, 1, 1, 1]
    assert len(desk.records("approval_claimed")) == len(desk.records("promoted")) == 1


def test_a_promoted_model_trades_replays_and_drifts(rickbrain: Any, tmp_path: Path) -> None:
    desk, model = Desk(rickbrain, tmp_path), tmp_path / "regime.json"
    bars = zigzag(tmp_path / "edge.csv", 180, 2)
    training = (bars, "--symbol", "BTCUSD", "--to", "2024-03-01")
    digest = desk.json("lab", "train", "regime", *training, "--out", model)["digest"]
    assert "flatter it" in desk.run("backtest", *training, "--model", model).stderr
    eager = ("--set=gate.swing_distance_atr=100", "--set=hysteresis.entry_confidence_min=0.6")
    desk.approve(ask(desk, sweep(desk, bars, "--model", model, "--from", "2024-03-01", *eager)))
    assert (desk.config / "models" / f"{digest}.json").read_text() == model.read_text()

    desk.run("run", "--feed", bars, *FEED, "--from", "2024-06-10", "--to", "2024-06-18T23:55:00Z")
    assert desk.records("position_opened")
    assert not desk.json("lab", "drift")["drifted"]
    assert desk.json("lab", "scorecard", code=1)["enough_trades_by"] > "2025"

    wild = write(tmp_path / "wild.csv", 20, 3, lambda day: 0.5 if day % 0.2 < 0.1 else -0.5)
    desk.run("backtest", wild, "--symbol", "BTCUSD", "--log", tmp_path / "wild")
    for stream in desk.log.glob("lab-*"):
        shutil.copytree(stream, tmp_path / "wild" / stream.name)
    readings = desk.json("lab", "drift", "--log", tmp_path / "wild", code=1)["readings"]
    assert any(one["drifted"] and "bar range" in one["tested"]["name"] for one in readings)

    shutil.rmtree(desk.config / "models")
    assert rickbrain.json("replay", "--log", desk.log)["identical"]


def test_a_halt_outlasts_pruning_and_yields_to_a_signature(rickbrain: Any, tmp_path: Path) -> None:
    desk, backup = Desk(rickbrain, tmp_path), tmp_path / "backup"
    bars, rules = random_walk(tmp_path / "walk.csv", 40, 5), desk.config / "compliance.yaml"
    # An account with almost no room, and a strategy that trades too much.
    rules.write_text(rules.read_text().replace("kill_at_fraction: 0.9", "kill_at_fraction: 0.01"))
    eager = {
        "regime": {"neutral_hours": 24, "jump_penalty": 0, "half_lives_hours": [2, 3, 4]},
        "gate": {"swing_distance_atr": 100, "expansion_min": 1.05},
        "hysteresis": {"entry_confidence_min": 0.6, "exit_confidence_max": 0.55},
    }
    (desk.config / "thresholds.json").write_text(json.dumps(eager))

    def trade(until: str) -> None:
        desk.run("run", "--feed", bars, *FEED, "--from", "2024-01-17", "--to", until)

    def overall(kind: str) -> list[Any]:
        return [one for one in desk.records(kind) if one["data"]["kind"] == "overall"]

    trade("2024-01-22")
    rickbrain.run("log", "backup", "--log", desk.log, "--to", backup)
    trade("2024-01-31")
    [halt], trades = overall("halted"), desk.records("position_closed")
    assert halt["at"] < "2024-01-21T12"

    request = desk.json("log", "prune", "--backup", backup, "--keep-days", 7)
    backup.rename(tmp_path / "away")
    assert "stays claimed" in desk.approve(request, code=1).stderr
    assert not list(desk.log.glob("*/*.kept"))
    (tmp_path / "away").rename(backup)
    desk.run("approve", request["approval"])
    # The backup ends on the 22nd, so later days stay, old though they are.
    assert "2024-01-21T12" < desk.records("path_quote")[0]["at"] < "2024-01-23"
    assert desk.records("position_closed") == trades
    rickbrain.run("log", "verify", "--log", desk.log)
    rickbrain.run("trace", trades[0]["data"]["position"], "--log", desk.log)
    rickbrain.run("log", "backup", "--log", desk.log, "--to", backup)

    shutil.rmtree(desk.log / "snapshots")
    trade("2024-02-01")
    assert (desk.records("position_closed"), overall("halt_lifted")) == (trades, [])
    assert (
        "must lie between" in desk.run("approve", "lift-halt", "--kill-level=90000", code=2).stderr
    )
    desk.approve(desk.json("approve", "lift-halt", "--kill-level", 95000))
    trade("2024-02-04")
    assert len(overall("halt_lifted")) == 1 and desk.records("position_closed") != trades
    assert desk.records("standing")[-1]["data"]["overall"]["kill"] == 95000
    assert rickbrain.json("replay", "--log", desk.log)["identical"]

    shutil.rmtree(next(desk.log.glob("lab-*")))
    assert "signed approval" in rickbrain.run("log", "verify", "--log", desk.log, code=1).stderr
