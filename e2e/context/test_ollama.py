"""A real Ollama, which ignores the limit that OpenAI asks for. Its tiny model cannot think."""

import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from conftest import path_from_environment
from outside import AWAKE, DAY, data, home, llm, serving, synthetic

# No answer is this short, so one that stops here shows that our limit was ignored.
OWN_LIMIT = 4


@pytest.fixture(scope="module")
def url(tmp_path_factory: pytest.TempPathFactory, free_port: Callable[[], int]) -> Iterator[str]:
    folder, address = tmp_path_factory.mktemp("ollama"), f"127.0.0.1:{free_port()}"
    own = os.environ | {"HOME": str(folder), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    model = path_from_environment("CONTEXT_TOOLS") / "model.gguf"
    limits = f"PARAMETER num_thread 1\nPARAMETER num_predict {OWN_LIMIT}\n"
    (folder / "Modelfile").write_text(f"FROM {model}\n{limits}")
    with serving(["ollama", "serve"], f"http://{address}", env=own):
        subprocess.run(["ollama", "create", "small"], cwd=folder, env=own, check=True)
        yield f"http://{address}"


def reply(rickbrain: Any, start: Any, path: Path, url: str, more: str) -> Any:
    thresholds = AWAKE | {"llm": {"mode": "active", "timeout_seconds": 120}}
    site = home(rickbrain, path, thresholds, llm(url, f"daily_requests = 1\n{more}"))
    start(site, *synthetic("max", f"{DAY}T23:00:00Z")).wait(300)
    (replied,) = data(site, "replied")
    return replied


def test_the_token_limit_binds(rickbrain: Any, start: Any, tmp_path: Path, url: str) -> None:
    replied = reply(rickbrain, start, tmp_path / "a", url, "answer_tokens = 16")
    assert OWN_LIMIT < replied["answer_tokens"] <= 16


def test_a_refusal_is_told_in_its_words(
    rickbrain: Any, start: Any, tmp_path: Path, url: str
) -> None:
    refused = reply(rickbrain, start, tmp_path / "a", url, 'thinking = "high"')
    assert refused["outcome"]["failed"]["detail"] == 'HTTP 400: "small" does not support thinking'
