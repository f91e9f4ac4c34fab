"""Every real file of the universe, in its own zone and in a wrong one."""

import csv
from pathlib import Path

import pytest
from conftest import Rickbrain

RATES = {"JPY": 0.007, "CHF": 1.1, "CAD": 0.75, "GBP": 1.3, "EUR": 1.1}
FIXED = [f"--set=exchange_rates.{currency}={rate}" for currency, rate in RATES.items()]
SPLIT = "symbols.AAPL.splits.2020-08-31=4"
# Five hours to either side. The server's offset is +02:00 in winter and +03:00 in summer.
WRONG = {"UTC": ["+05:00", "-05:00"], "ny+7": ["+07:00", "+08:00", "-02:00", "-03:00"]}


@pytest.fixture(scope="module")
def universe(shared: Path) -> list[dict[str, str]]:
    folder = shared / "data/universe"
    rows = csv.DictReader((folder / "index.csv").read_text().splitlines())
    return [row | {"file": str(folder / row["file"])} for row in rows]


@pytest.mark.parametrize("index", range(24))
def test_the_breakout_trades_each_file(
    rickbrain: Rickbrain, universe: list[dict[str, str]], index: int
) -> None:
    assert len(universe) == 24
    row = universe[index]
    command = ["backtest", row["file"], "--symbol", row["symbol"], "--tz", row["tz"], *FIXED]
    command += ["--strategy", "breakout"]
    if row["symbol"] == "AAPL":
        assert SPLIT in rickbrain.run(*command, code=2).stderr
        command += ["--set", SPLIT]
    assert rickbrain.json(*command)["trades"] >= 10


def test_a_zone_five_hours_wrong_is_refused_wherever_the_market_closes(
    rickbrain: Rickbrain, universe: list[dict[str, str]]
) -> None:
    closing = [row for row in universe if "_H1" in row["file"] and row["feed"] != "Binance"]
    assert len(closing) == 12
    for row in closing:
        for zone in WRONG[row["tz"]]:
            command = ("backtest", row["file"], "--symbol", row["symbol"], f"--tz={zone}", *FIXED)
            refusal = rickbrain.run(*command, "--strategy", "breakout", code=2).stderr
            assert f"as in --tz {row['tz']}" in refusal, refusal


def test_a_strategys_h4_bars_are_the_servers(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path
) -> None:
    program, inputs = tmp_path / "reader.py", shared / "faults/inputs"
    program.write_text(
        "from rickbrain import Strategy\n"
        "class Reader(Strategy):\n"
        "    timeframe, history = 'H4', 15\n"
        "    def on_bar(self, market):\n"
        "        print(f'ATR {market.atr(14):.4f}')\n"
    )
    prices = (inputs / "h4_alignment.csv", "--symbol", "EURUSD", "--config", inputs / "cfg_free")
    printed = rickbrain.run("backtest", *prices, "--strategy", program).stderr.splitlines()
    assert {line for line in printed if line.startswith("ATR")} == {"ATR 0.0040"}
