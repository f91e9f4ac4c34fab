"""Servers outside the brain, real and stand-in, and config directories that name them."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from live import Home, until

START_SECONDS_MAX = 300
DAY = "2025-03-03"
# The agents speak on every bar.
AWAKE = {
    "gate": {"swing_distance_atr": 1000, "expansion_min": 0},
    "entropy": {"entropy_min_fold": 0.3, "entropy_collapse_threshold": 0.3},
}


@contextmanager
def serving(command: list[object], ready_url: str, **options: Any) -> Iterator[bytes]:
    """Runs a real server, and gives what it answers at `ready_url`."""

    def answer() -> bytes | None:
        assert server.poll() is None, command
        try:
            with urlopen(ready_url, timeout=START_SECONDS_MAX) as response:
                return bytes(response.read())
        except OSError:
            return None

    words = [str(part) for part in command]
    with subprocess.Popen(words, start_new_session=True, **options) as server:
        try:
            yield until(answer, START_SECONDS_MAX)
        finally:
            # Ollama runs its model in a child.
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


@contextmanager
def stand_in(answer: Callable[[str, Any], tuple[int, object]]) -> Iterator[str]:
    """`answer` gets the path and the JSON body, and gives a status and a JSON body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = answer(self.path, json.loads(sent or "null"))
            content = b"" if status == 204 else json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def do_POST(self) -> None:
            self.do_GET()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def completion(support: int, reasoning: str = "as told") -> tuple[int, object]:
    message = {"content": json.dumps({"reasoning": reasoning, "support": support})}
    usage = {"prompt_tokens": 300, "completion_tokens": 20}
    return 200, {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}


def llm(url: str, more: str = "") -> str:
    keys = f'name = "local"\nprotocol = "openai"\nurl = "{url}/v1"\nmodel = "small"'
    return f"[[services.llm]]\n{keys}\n{more}\n"


def openbb(url: str, more: str = "", version: int = 5) -> str:
    return f'[services.openbb]\nurl = "{url}"\npreset = "openbb-{version}"\n{more}\n'


def home(rickbrain: Any, path: Path, thresholds: Any, services: str, **rules: object) -> Home:
    made = Home(rickbrain, path, **rules)
    (path / "thresholds.json").write_text(json.dumps(thresholds))
    with (path / "host.toml").open("a") as file:
        file.write(services)
    return made


def synthetic(speed: object, to: str = "2026-01-01") -> list[object]:
    return ["run", "--feed", "synthetic", "--speed", speed, "--from", DAY, "--to", to]


def data(of: Home, types: str) -> list[Any]:
    return [record["data"] for record in of.records(types)]
