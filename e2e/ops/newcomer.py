"""A first use of an installed binary, which may need nothing from the checkout."""

import json
import os
import sys
from pathlib import Path

import numpy
from components import run
from programs import write_bars

HIDE = 'while [ "$1" != -- ]; do mount -t tmpfs none "$1"; shift; done; shift; exec "$@"'


class Alone:
    """Runs commands in a mount namespace of their own, where `sources` are empty folders."""

    def __init__(self, folder: Path, *sources: Path) -> None:
        self.folder, self.sources = folder, sources
        assert not any(self("ls", "-A", source) for source in sources)

    def __call__(self, *command: object) -> str:
        hidden = ("unshare", "--mount", "sh", "-ec", HIDE, "sh", *self.sources, "--")
        return run(*hidden, *command, cwd=self.folder).stdout


def try_out(program: Path, folder: Path, *sources: Path) -> str:
    """Gives its commit."""
    alone = Alone(folder, *sources)
    assert "Replay is identical" in alone(program, "demo")
    alone(program, "init", "home")
    feed = ("--feed", "synthetic", "--speed", "max", "--from", "2025-01-01", "--to", "2025-01-03")
    alone(program, "run", "--config", "home", "--listen", "127.0.0.1:0", *feed)

    # A Python that has NumPy, and has never heard of RickBrain.
    run(Path(sys.base_prefix, "bin/python3"), "-m", "venv", "--without-pip", folder / "numpy")
    run("uv", "pip", "install", "--python", folder / "numpy", f"numpy=={numpy.__version__}")
    backtest = ("backtest", "--from-log", "prices", "--strategy", "home/strategies/breakout.py")
    alone(program, "import", write_bars(folder / "btc.csv", 60), "--symbol=BTCUSD", "--log=prices")
    path = f"PATH={folder}/numpy/bin:{os.defpath}"
    assert json.loads(alone("env", path, program, *backtest, "--json"))["strategies"][0]["asked"]

    version = alone(program, "--version").split()[1]
    starts = alone(program, "log", "show", "--log", "home/log", "--type", "started", "--json")
    assert [json.loads(line)["data"]["version"] for line in starts.splitlines()] == [version] * 2
    return version.split("+")[1]
