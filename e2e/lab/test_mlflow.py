"""Runs on a real MLflow server, which is down at first, or set up against us."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

from markets import planted_edge

START_SECONDS_MAX = 240


def fetch(url: str, body: Any = None) -> bytes:
    data = None if body is None else json.dumps(body).encode()
    with urlopen(Request(url, data, {"Content-Type": "application/json"}), timeout=30) as answer:
        return bytes(answer.read())


@contextmanager
def mlflow(folder: Path, port: int, *options: str) -> Iterator[None]:
    command = ["mlflow", "server", "--backend-store-uri", "sqlite:///runs.db", "--workers", "1"]
    command += ["--host", "127.0.0.1", "--port", str(port), *options]
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(command, cwd=folder, env=os.environ | quiet, start_new_session=True)
    try:
        deadline = time.monotonic() + START_SECONDS_MAX
        while True:
            try:
                fetch(f"http://127.0.0.1:{port}/health")
                break
            except OSError:
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.5)
        yield
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_an_outage_loses_nothing(
    rickbrain: Any, tmp_path: Path, free_port: Callable[[], int]
) -> None:
    port, bars = free_port(), planted_edge(tmp_path / "edge.csv", 120, 1)
    url, log = f"http://127.0.0.1:{port}", ("--log", tmp_path / "log")
    data = (bars, "--symbol", "BTCUSD", "--mlflow", url)
    sweep = ("lab", "sweep", *data, "--vary", "gate.awake_bars=6,12", "--seed", 7)
    done = rickbrain.run(*sweep, *log, "--json")
    run = json.loads(done.stdout)
    assert "did not reach" in done.stderr
    rickbrain.run("lab", "runs", "export", "--mlflow", url, *log, code=1)

    with mlflow(tmp_path, port):
        odds = rickbrain.json("lab", "challenge", *data, "--every", 30, "--paths", 2, *log)
        assert rickbrain.json("lab", "runs", "export", "--mlflow", url, *log)["exported"] == []
        # As after a crash between sending a run and noting that.
        assert f"is at {url}" in rickbrain.run(*sweep).stderr

        api = f"{url}/api/2.0/mlflow"
        found = json.loads(fetch(f"{api}/experiments/get-by-name?experiment_name=rickbrain"))
        experiment = found["experiment"]["experiment_id"]
        runs = json.loads(fetch(f"{api}/runs/search", {"experiment_ids": [experiment]}))["runs"]
        challenge, swept = sorted(runs, key=lambda one: one["info"]["run_name"])
        folder = f"{api}-artifacts/artifacts/{experiment}/{swept['info']['run_id']}/artifacts"
        page = fetch(f"{folder}/report.html").decode()

    def values(remote: Any, kind: str) -> dict[str, Any]:
        return {one["key"]: one["value"] for one in remote["data"][kind]}

    parameters, metrics = values(swept, "params"), values(swept, "metrics")
    assert swept["info"]["status"] == "FINISHED"
    assert (parameters["seed"], parameters["code_version"]) == ("7", run["version"])
    assert all(parameters[name] == run[name] for name in ("data_digest", "config_hash"))
    assert parameters["config.gate.awake_bars"] == str(run["trials"][0]["changes"][0][1])
    sharpe = run["evaluation"]["out_of_sample"]["metrics"]["sharpe"]
    assert metrics["out_of_sample.metrics.sharpe"] == sharpe
    assert metrics["deflated_sharpe"] == run["gate"]["deflated_sharpe"]
    assert values(challenge, "metrics")["pass_rate"] == odds["pass_rate"]
    assert "Evidence gate" in page and "<svg" in page


def test_a_server_that_makes_it_hard(
    rickbrain: Any, tmp_path: Path, free_port: Callable[[], int]
) -> None:
    port, bars = free_port(), planted_edge(tmp_path / "edge.csv", 120, 1)
    url, log = f"http://127.0.0.1:{port}", ("--log", tmp_path / "log")
    api, export = f"{url}/api/2.0/mlflow", ("lab", "runs", "export", *log, "--mlflow")
    challenge = ("lab", "challenge", bars, "--symbol", "BTCUSD", "--every", 60, "--paths", 1, *log)
    first, second = (rickbrain.json(*challenge, "--seed", seed)["run"] for seed in (1, 2))

    def call(name: str, body: Any = None) -> Any:
        return json.loads(fetch(f"{api}/{name}", body))

    direct = ("--no-serve-artifacts", "--default-artifact-root", str(tmp_path / "store"))
    with mlflow(tmp_path, port, *direct, "--allowed-hosts", f"127.0.0.1:{port}"):
        refused = rickbrain.run(*export, f"http://localhost:{port}", code=1).stderr
        assert refused.count(f"--allowed-hosts localhost:{port}") == 1

        # A parameter cannot change, so the first run fails for good.
        experiment = call("experiments/create", {"name": "rickbrain"})
        tags = [{"key": "rickbrain.run", "value": first}]
        copy = call("runs/create", experiment | {"tags": tags})["run"]["info"]["run_id"]
        call("runs/log-parameter", {"run_id": copy, "key": "seed", "value": "other"})
        said = rickbrain.run(*export, url, code=1).stderr
        assert f"run {first[:12]} did not reach" in said and "Changing param values" in said
        assert f"Run {second[:12]} is at {url}, without its files" in said

        call("experiments/delete", experiment)
        assert [one["run"] for one in rickbrain.json(*export, url)["exported"]] == [first]
        found = call("experiments/get-by-name?experiment_name=rickbrain-2")["experiment"]
        (sent,) = call("runs/search", {"experiment_ids": [found["experiment_id"]]})["runs"]
    assert sent["info"]["status"] == "FINISHED" and sent["data"]["metrics"]
