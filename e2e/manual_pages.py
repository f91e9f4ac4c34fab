"""The manual's pages, cut into prose and fenced blocks."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
ROAD = sorted((ROOT / "docs/road").glob("*.md"))
FENCED = re.compile(r"^( *)(?P<fence>`{3,}|~{3,})(.*?)\n(.*?)^ *(?P=fence) *$", re.M | re.S)

#: The README's commands that compile, and the file that runs each.
BUILDS = {
    "cargo run": "e2e/ops/test_cargo_install.py",
    "cargo test": ".ci/suites/20-cargo-test",
    "pip install": "e2e/ops/test_wheel.py",
}


@dataclass(frozen=True)
class Part:
    #: None for prose.
    language: str | None
    text: str


def parts(page: Path) -> list[Part]:
    text, found, start = page.read_text(encoding="utf-8"), [], 0
    for block in FENCED.finditer(text):
        indent, _, language, body = block.groups()
        found.append(Part(None, text[start : block.start()]))
        found.append(Part(language, re.sub(f"(?m)^{indent}", "", body)))
        start = block.end()
    return [*found, Part(None, text[start:])]


def blocks(page: Path, language: str) -> list[str]:
    return [part.text for part in parts(page) if part.language == language]


def build_command(start: str) -> list[str]:
    """The README's one command that starts so."""
    lines = "".join(blocks(README, "sh")).splitlines()
    (line,) = (line for line in lines if line.startswith(start))
    return shlex.split(line, comments=True)
