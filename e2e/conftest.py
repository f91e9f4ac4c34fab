"""What every end-to-end test may ask for: the binary, the outside data and free ports."""

import json
import os
import socket
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from live import Host
from stand import Stand

TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Rickbrain:
    """The binary under test."""

    path: Path

    def run(self, *arguments: object, code: int = 0) -> subprocess.CompletedProcess[str]:
        """Runs one command, which must exit with `code`."""
        command = [str(part) for part in (self.path, *arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
        assert done.returncode == code, f"{command}\n{done.stdout[-2000:]}\n{done.stderr}"
        return done

    def json(self, *arguments: object, code: int = 0) -> Any:
        return json.loads(self.run(*arguments, "--json", code=code).stdout)

    def json_lines(self, *arguments: object) -> list[Any]:
        return [json.loads(line) for line in self.run(*arguments, "--json").stdout.splitlines()]


def path_from_environment(name: str) -> Path:
    """A missing variable fails the test, so that nothing is skipped silently."""
    if not (value := os.environ.get(name)):
        pytest.fail(f"set {name}, or run .ci/run e2e")
    return Path(value).resolve(strict=True)


@pytest.fixture(scope="session")
def rickbrain() -> Rickbrain:
    return Rickbrain(path_from_environment("RICKBRAIN_BIN"))


@pytest.fixture(scope="session")
def shared() -> Path:
    return path_from_environment("RICKBRAIN_SHARED")


@pytest.fixture(scope="session")
def free_port() -> Callable[[], int]:
    def find() -> int:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return probe.getsockname()[1]

    return find


@pytest.fixture
def start() -> Iterator[Callable[..., Host]]:
    """Starts hosts, and leaves none behind."""
    hosts: list[Host] = []

    def start_one(*arguments: Any, **options: Any) -> Host:
        hosts.append(Host(*arguments, **options))
        return hosts[-1]

    yield start_one
    for host in hosts:
        host.kill()


@pytest.fixture
def stand(rickbrain: Rickbrain, tmp_path: Path, free_port: Callable[[], int]) -> Iterator[Stand]:
    built = path_from_environment("RICKBRAIN_TERMINAL")
    stand = Stand(rickbrain.path, built, tmp_path, (free_port(), free_port()))
    yield stand
    stand.close()
