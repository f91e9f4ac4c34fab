"""The wheel, in a fresh virtual environment outside the checkout."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

from components import OPS, ROOT, run
from manual_pages import README, ROAD, blocks, build_command
from newcomer import Alone

NOTEBOOK = [
    """
import numpy as np, pandas as pd, rickbrain
times = pd.date_range("2025-01-01", periods=4_000, freq="h", tz="UTC")
close = 60_000 + 3_000 * np.sin(np.arange(4_000) / 150)
frame = pd.DataFrame({"Open": close, "High": close + 40, "Low": close - 40, "Close": close}, times)
""",
    next(block for block in blocks(ROAD[0], "python") if block.startswith("# mine.py")),
    """
result = rickbrain.backtest(Breakout, {"BTCUSD": frame}, params={"lookback": 30}, log="run")
assert len(result.trades) == result.summary["trades"] > 10 and len(result.equity) > 100
assert "class Breakout" in str(rickbrain.Log("run").records("config_loaded").iloc[0].tolist())
frame.to_csv("btc.csv", index_label="time")
result
""",
]
RUN_IT = """
import sys, nbclient, nbformat
notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sys.argv[1:])))
nbclient.execute(notebook)
print(notebook.cells[-1].outputs[-1].data["text/html"])
"""


def test_the_wheel_runs_a_notebooks_backtest(tmp_path: Path) -> None:
    wheel = Path(run(OPS / "wheel.sh", tmp_path).stdout.strip())
    run("sha256sum", "--check", f"{wheel.name}.sha256", cwd=tmp_path)
    assert "rickbrain/py.typed" in zipfile.ZipFile(wheel).namelist()
    programs = tmp_path / "venv/bin"
    run(Path(sys.base_prefix, "bin/python3"), "-m", "venv", programs.parent)
    pinned = ("--constraint", ROOT / "e2e/requirements.txt", "ipykernel", "nbclient")
    run(shutil.which("uv"), "pip", "install", "--python", programs.parent, wheel, *pinned)

    alone = Alone(tmp_path, ROOT)
    bare = ("env", "-u", "RICKBRAIN_BIN", f"PATH={os.defpath}")
    page = alone(*bare, programs / "python", "-c", RUN_IT, *NOTEBOOK)
    assert page.startswith("<iframe") and "By strategy and symbol" in page

    # The README's way to install, into an environment that has nothing.
    programs = tmp_path / "fresh/bin"
    run(Path(sys.base_prefix, "bin/python3"), "-m", "venv", programs.parent)
    path = {"PATH": f"{programs}:{os.environ['PATH']}"}
    run(*build_command("pip install"), cwd=ROOT, env=path)
    (tmp_path / "mine.py").write_text(blocks(README, "python")[0])
    command = ("backtest", "btc.csv", "--symbol", "BTCUSD", "--strategy", "mine.py")
    assert "mine BTCUSD" in alone(*bare, programs / "rickbrain", *command)
