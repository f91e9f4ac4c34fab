"""Somebody who does what a page says, in order. Whatever they cannot follow fails the test.

| A block | Is |
|---|---|
| `sh` | run line by line in bash |
| `text` | held against what the block before it printed |
| any that begins `# FILE` | saved as that file |
| any that begins `# in FILE, change this line` | put in place of the line with the same key |
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from manual_pages import BUILDS, README, build_command, parts
from stand import HOUR_MS, PATIENCE_SECONDS, SECOND_MS, Stand, milliseconds, wait_until

START_MS = milliseconds("2025-06-03T08:00:05Z")
CONSOLE = "http://127.0.0.1:8083/"
#: What each command that goes on running prints once it is up.
READY = {
    "rickbrain console": re.escape(CONSOLE),
    "rickbrain run": "listens on",
    "rickbrain init .* --from-terminal": "Waiting",
}
#: A command outside a fenced block would not be run.
LOOSE_COMMAND = re.compile(
    r"`(rickbrain|cargo|pip|python|ssh-keygen)\s|```|~~~|\n\n {4}|<pre|<code"
)


def lacking(shown: str, printed: str) -> str | None:
    """The first shown line that is not printed after the one before it."""
    lines = iter(printed.splitlines())
    for line in shown.splitlines():
        pattern = ".*".join(map(re.escape, line.split("…")))
        if not any(re.fullmatch(pattern, real) for real in lines):
            return line
    return None


def fetch(url: str) -> str:
    with suppress(OSError):
        return (
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read().decode()
        )
    return ""


class Reader:
    def __init__(self, stand: Stand, ticks: list[tuple[int, float, float]]) -> None:
        self.stand, self.ticks, self.folder = stand, ticks, stand.root / "work"
        self.folder.mkdir()
        (stand.root / "bin").mkdir()
        (stand.root / "bin/rickbrain").symlink_to(stand.binary)
        self.variables = os.environ | {"PATH": f"{stand.root / 'bin'}:{os.environ['PATH']}"}
        #: What the reader types where a page has a placeholder.
        self.own = {"LOGIN": "5001"}
        self.running: list[tuple[subprocess.Popen[str], Path]] = []
        self.has_terminal = False
        #: The last block's last command, and all that the block printed.
        self.last, self.printed = "", ""

    def follow(self, page: Path) -> None:
        by_hand: dict[str, Callable[[], None]] = {
            "Drag RickBrain onto a chart": self.attach,
            "running for 24 hours": self.wait_a_day,
            CONSOLE + ", shows": self.look_at_the_console,
            "with Ctrl-C": self.interrupt,
        }
        for part in parts(page):
            head, _, body = part.text.partition("\n")
            if part.language is None:
                assert not LOOSE_COMMAND.search(part.text), (
                    f"a command outside a block: {part.text}"
                )
                for phrase in re.findall("|".join(by_hand), " ".join(part.text.split())):
                    by_hand[phrase]()
            elif part.language == "sh":
                self.printed = "".join(self.type(page, line) for line in part.text.splitlines())
            elif part.language == "text":
                self.compare(part.text)
            elif edited := re.fullmatch(r"# in (\S+), change this line", head):
                self.edit(self.folder / edited[1], body.strip())
            elif saved := re.fullmatch(r"# (\S+\.\w+)", head):
                (self.folder / saved[1]).write_text(part.text)
            else:
                raise AssertionError(f"a block that nobody runs: {part.text}")

    def type(self, page: Path, line: str) -> str:
        for placeholder, value in self.own.items():
            line = re.sub(rf"\b{re.escape(placeholder)}\b", value, line)
        words, self.last = shlex.split(line, comments=True), line
        if page == README and any(words == build_command(start) for start in BUILDS):
            return ""
        if words[0] == "export":
            self.variables.update(word.split("=", 1) for word in words[1:])
            return ""

        process, output = self.start(line)
        for command, sign in READY.items():
            if re.match(command, line):
                self.await_start(process, output, sign)
                return output.read_text()
        self.wait(lambda: process.poll() is not None, line)
        printed = output.read_text()
        assert process.returncode == 0, f"{line}\n{printed}"
        if request := re.search(r"requests/(\w+)\.txt", printed):
            self.own["ID"] = request[1]
        return printed

    def start(self, line: str) -> tuple[subprocess.Popen[str], Path]:
        """Whatever concerns the account runs on the terminal's clock."""
        stand, variables = self.stand, dict(self.variables)
        if "--from-terminal" in line:
            self.open_terminal()
        if self.has_terminal and re.match(r"rickbrain .*\baccount\b", line):
            variables |= stand.clock()
        output = stand.root / f"{len(stand.processes)}.log"
        with output.open("w") as log:
            process = subprocess.Popen(
                # Tests that run in the background would hand on an ignored Ctrl-C.
                ["env", "--default-signal=INT", "bash", "-c", f"exec {line}"],
                cwd=self.folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                text=True,
                # With no terminal to ask on, ssh-keygen takes an empty passphrase.
                start_new_session=True,
            )
        stand.processes.append(process)
        return process, output

    def wait(self, is_done: Callable[[], object], what: str) -> None:
        if self.has_terminal and "account" in self.last:
            self.stand.follow_until(is_done, what)
        else:
            wait_until(is_done, what, seconds=10 * PATIENCE_SECONDS)

    def await_start(self, process: subprocess.Popen[str], output: Path, sign: str) -> None:
        def is_up() -> object:
            assert process.poll() is None, output.read_text()
            return re.search(sign, output.read_text())

        wait_until(is_up, self.last)
        self.running.append((process, output))
        if self.last.startswith("rickbrain console"):
            self.look_at_the_console()
        elif self.last.startswith("rickbrain run"):
            self.stand.home = self.folder / re.findall(r"--config (\S+)", self.last)[0]
            self.wait(lambda: '"healthy"' in fetch("http://127.0.0.1:8080/health"), self.last)

    def compare(self, shown: str) -> None:
        """A host that has only just started is asked again, as its owner would."""

        def agrees() -> bool:
            self.printed = self.type(README, self.last)
            return lacking(shown, self.printed) is None

        if self.last.startswith("rickbrain status"):
            with suppress(AssertionError):
                wait_until(agrees, "the status")
        line = lacking(shown, self.printed)
        assert line is None, f"{self.last}\ndoes not print\n{line}\nbut\n{self.printed}"

    def edit(self, file: Path, line: str) -> None:
        text, count = re.subn(rf"(?m)^{line.split()[0]} .*$", line, file.read_text())
        assert count == 1, f"{file} has no such line as {line}"
        file.write_text(text)

    def open_terminal(self) -> None:
        shutil.rmtree(self.stand.root / "MQL5")
        self.stand.open_terminal(START_MS)
        self.stand.tell("symbol BTCUSD leverage 20 listed 1")
        self.stand.tape("BTCUSD", self.ticks)
        self.has_terminal = True

    def attach(self) -> None:
        init, output = self.running.pop()
        shutil.copytree(self.folder / "account/MQL5", self.stand.root / "MQL5", dirs_exist_ok=True)
        self.stand.tell("start 8090")
        self.stand.follow_until(lambda: init.poll() is not None, "init")
        assert init.returncode == 0, output.read_text()

    def wait_a_day(self) -> None:
        self.stand.follow_until(lambda: self.stand.records("chart_history"), "the strategy's bars")
        self.pass_hours(25)

    def pass_hours(self, count: int) -> None:
        """The clock stands still just after each bar closes, until the brain has answered."""
        stand = self.stand
        for _ in range(count):
            hour, answers = stand.now_ms // HOUR_MS + 1, len(stand.records("answered", "brain"))
            stand.follow(hour * HOUR_MS + 10 * SECOND_MS)
            # The server is three hours ahead of UTC, and the road's strategy takes H4 bars.
            if (hour + 3) % 4 == 0:
                wait_until(
                    lambda had=answers: stand.records("answered", "brain")[had:], "an answer"
                )
            stand.await_brain()

    def look_at_the_console(self) -> None:
        wait_until(lambda: "floor" in fetch(CONSOLE).lower(), "the console")

    def interrupt(self) -> None:
        assert self.running, "nothing runs that Ctrl-C could stop"
        while self.running:
            process, output = self.running.pop()
            assert process.poll() is None, output.read_text()
            process.send_signal(signal.SIGINT)
            # A host stops in good order. The console has nothing to finish.
            ends = (0, -signal.SIGINT) if "rickbrain console" in str(process.args) else (0,)
            assert process.wait(PATIENCE_SECONDS) in ends, output.read_text()
