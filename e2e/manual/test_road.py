"""Every block of the README and of the trader's road, as written, in an empty folder."""

import math
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from conftest import Rickbrain, path_from_environment
from manual_pages import BUILDS, README, ROAD, ROOT, build_command
from network import own_network
from reader import START_MS, Reader
from stand import HOUR_MS, SECOND_MS, Stand, Tick


def rising_market() -> list[Tick]:
    """Enough history for the road's strategy, and new highs for it to buy."""
    ticks = []
    for time_ms in range(START_MS - 600 * HOUR_MS, START_MS + 30 * HOUR_MS, 30 * SECOND_MS):
        hours = (time_ms - START_MS) / HOUR_MS
        bid = round(60_000 + 50 * hours + 20 * math.sin(hours * 9), 2)
        ticks.append((time_ms, bid, round(bid + 5, 2)))
    return ticks


@pytest.fixture
def reader(rickbrain: Rickbrain, tmp_path: Path) -> Iterator[Reader]:
    """In a network of its own, the pages' ports are free and nothing else can be called."""
    with own_network():
        built = path_from_environment("RICKBRAIN_TERMINAL")
        stand = Stand(rickbrain.path, built, tmp_path, (8090, 8080))
        yield Reader(stand, rising_market())
        stand.close()


@pytest.fixture
def phone(reader: Reader) -> Iterator[list[bytes]]:
    """What the reader's ntfy topic is sent."""
    received: list[bytes] = []

    class Topic(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            received.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Topic) as server:
        reader.own["https://ntfy.sh/YOUR-TOPIC"] = f"http://127.0.0.1:{server.server_port}/topic"
        threading.Thread(target=server.serve_forever).start()
        yield received
        server.shutdown()


def test_the_readme(reader: Reader) -> None:
    reader.follow(README)
    assert "Instruction from mine: buy BTCUSD" in reader.printed
    assert "mine" in (reader.folder / "report.html").read_text()
    reader.interrupt()


def test_the_road(reader: Reader, phone: list[bytes]) -> None:
    assert len(ROAD) == 4
    for page in ROAD:
        reader.follow(page)
    assert any(b"Paper: Bought BTCUSD" in alert for alert in phone), phone

    assert ",mine," in (reader.folder / "shadow.csv").read_text()

    # It ends with real orders.
    stand = reader.stand
    reader.pass_hours(4)
    stand.follow_until(lambda: stand.ask("state")["positions"], "a position at the broker")
    reader.interrupt()


@pytest.mark.parametrize(("start", "runner"), BUILDS.items())
def test_a_suite_that_compiles_runs_the_readmes_command(start: str, runner: str) -> None:
    """A test takes it from the README. A suite's script has it, with options added."""
    python = runner.endswith(".py")
    use = (
        f'build_command("{start}")' if python else " ".join([*build_command(start), "--workspace"])
    )
    assert use in (ROOT / runner).read_text()


def test_cargo_test_covers_the_workspace_without_being_told() -> None:
    manifest = (ROOT / "Cargo.toml").read_text()
    assert "default-members" not in manifest and "[package]" not in manifest


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```powershell\nrickbrain version\n```", "nobody runs"),
        ("```python\nprint(1)\n```", "nobody runs"),
        ("Run `rickbrain version`.", "outside a block"),
        ("> ```sh\n> true\n> ```", "outside a block"),
        ("1. Run:\n\n   ```sh\n   rickbrain version --no-such-flag\n   ```", "no-such-flag"),
        ("```sh\nprintf 'a\\nb\\n'\n```\n```text\nb\na\n```", "does not print"),
    ],
)
def test_a_block_cannot_escape(reader: Reader, tmp_path: Path, page: str, complaint: str) -> None:
    (tmp_path / "page.md").write_text(page)
    with pytest.raises(AssertionError, match=complaint):
        reader.follow(tmp_path / "page.md")
