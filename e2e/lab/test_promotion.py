"""A trader's own strategy, from its file through the evidence gate to a host."""

import json
import shutil
from pathlib import Path
from typing import Any

import gambler
from casino import edge_for, write_gambler, write_market, write_rules
from operator_desk import Desk

COMMISSION = 0.0002
PROGRAM = """\
from gambler import DAY_MS, draw, side
from rickbrain import Param, Strategy

class Calendar(Strategy):
    timeframe, history = "D1", 1
    habit = Param(0, [0, 1, 2])

    def on_bar(self, market):
        day, close = int(market.time.timestamp()) * 1000 // DAY_MS, market.bars.close[-1]
        if market.position is not None:
            market.close()
        if draw(7, self.habit, day) < 0.7:
            enter = market.buy if side(7, day) > 0 else market.sell
            enter(stop=close * (1 - 0.08 * side(7, day)))
"""


def furnish(rickbrain: Any, folder: Path, years: int) -> tuple[Desk, tuple[object, ...]]:
    desk = Desk(rickbrain, folder)
    write_rules(desk.config, COMMISSION)
    bars = write_market(folder / "bars.csv", years, 7, edge_for(2, 0.7, COMMISSION))
    (folder / "mine").mkdir()
    (folder / "mine/planted.py").write_text(PROGRAM)
    shutil.copy(gambler.__file__, folder / "mine")
    return desk, (bars, "--symbol", "BTCUSD")


def test_a_planted_edge_passes_is_promoted_and_trades(rickbrain: Any, tmp_path: Path) -> None:
    desk, data = furnish(rickbrain, tmp_path, 10)
    options = ("--strategy", tmp_path / "mine/planted.py", "--test-days", 365, "--random-runs", 3)
    run = desk.json("lab", "walk-forward", *data, *options, "--log", desk.log)
    assert run["verdict"]["is_favourable"] and run["evaluation"]["random_entries"]["as_good"] == 0
    shutil.rmtree(tmp_path / "mine")

    request = desk.json("lab", "promote", run["run"])
    assert request["gate"]["passed"] and not (desk.config / "strategies.yaml").exists()
    assert "the scientist no longer trades" in Path(request["file"]).read_text()
    desk.approve(request)
    candidate = run["evaluation"]["candidate"]
    listed = json.loads((desk.config / "strategies.yaml").read_text().removeprefix("- "))
    assert listed["params"] == {"habit": candidate["changes"][0][1]}
    assert desk.config_hash() == candidate["config_hash"]

    feed = ("--feed", *data, "--from", "1989-06-01", "--to", "1989-07-01", "--speed", "max")
    desk.run("run", *feed, "--listen", "127.0.0.1:0")
    opened = [one["data"]["strategy"] for one in desk.records("position_opened")]
    assert len(opened) > 10 and set(opened) == {"planted"}

    # A host that has seen the file would stop without it, so the way back lists the scientist.
    desk.approve(desk.json("lab", "promote", "--back"))
    assert '"builtin":"scientist"' in (desk.config / "strategies.yaml").read_text()


def promote(desk: Desk, data: tuple[object, ...], program: Path, code: int = 0) -> Any:
    options = ("--strategy", program, "--random-runs", 0, "--log", desk.log)
    run = desk.json("lab", "sweep", *data, *options)["run"]
    asked = desk.run("lab", "promote", run, "--over-failed-gate", "--json", code=code)
    return asked.stderr if code else json.loads(asked.stdout)


def install(desk: Desk, request: Any) -> None:
    said = desk.approve(request).stdout
    assert f"Config {desk.config_hash()} is in production" in said


def test_a_new_version_keeps_its_limits_and_leaves_the_others_alone(
    rickbrain: Any, tmp_path: Path
) -> None:
    desk, data = furnish(rickbrain, tmp_path, 1)
    mine, listing = tmp_path / "mine/planted.py", desk.config / "strategies.yaml"
    shutil.copytree(mine.parent, desk.config / "strategies/planted")
    own = "name: planted, program: strategies/planted/planted.py, symbols: [ETHUSD, BTCUSD]"
    other = "- { name: other, program: strategies/breakout.py, symbols: [XAUUSD] }\n"
    mine.write_text(PROGRAM.replace("0.7", "0.5"))

    listing.write_text(f"- {{ {own} }}\n- {{ {own.replace('name: planted', 'name: twin')} }}\n")
    assert "the program of twin too" in promote(desk, data, mine, code=2)
    assert "only Python is copied" in promote(desk, data, write_gambler(tmp_path / "binary"), 2)

    listing.write_text(f"- {{ {own}, risk_per_trade_pct: 0.002 }}\n{other}")
    request = promote(desk, data, mine)
    for line in ("other goes on, and was not in the test", "planted was not tested on ETHUSD"):
        assert line in Path(request["file"]).read_text()
    install(desk, request)
    new, kept = (json.loads(line[2:]) for line in listing.read_text().splitlines())
    assert (new["risk_per_trade_pct"], new["symbols"]) == (0.002, ["ETHUSD", "BTCUSD"])
    assert kept["program"] == "strategies/breakout.py"


def test_no_file_of_another_version_is_left_to_change_the_hash(
    rickbrain: Any, tmp_path: Path
) -> None:
    desk, data = furnish(rickbrain, tmp_path, 1)
    mine, package = tmp_path / "mine/planted.py", tmp_path / "mine/tools"
    mine.write_text(f"import tools\n{PROGRAM}")
    package.mkdir()
    (package / "first.py").write_text("")
    install(desk, promote(desk, data, mine))
    before = desk.config_hash()
    (package / "second.py").write_text("")
    install(desk, promote(desk, data, mine))
    install(desk, desk.json("lab", "promote", "--back"))
    assert desk.config_hash() == before

    (desk.config / "strategies/planted/math.py").write_text("")
    mine.write_text(f"import math\n{PROGRAM}")
    assert "would import strategies/planted/math.py" in promote(desk, data, mine, code=2)
