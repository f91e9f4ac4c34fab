"""A strategy as a process of its own: finding its class, and saying where it fails."""

from __future__ import annotations

import contextlib
import os
import socket
import sys
import threading
import time
import traceback
import types
from collections.abc import Callable, Iterable
from functools import partial
from typing import NoReturn

from ._session import Message, Session, line_of
from ._strategy import Strategy


def strategy_of(module: types.ModuleType) -> type[Strategy]:
    """The one class of the file that no other derives from."""
    kinds = {
        one for one in vars(module).values() if isinstance(one, type) and issubclass(one, Strategy)
    }
    kinds = {kind for kind in kinds if kind.__module__ == module.__name__} or kinds - {Strategy}
    last = [kind for kind in kinds if not any(kind in other.__mro__[1:] for other in kinds)]
    if len(last) != 1:
        names = ", ".join(sorted(kind.__name__ for kind in last)) or "none"
        raise TypeError(f"{module.__file__} must have one rickbrain.Strategy, and has {names}")
    return last[0]


def _users_lines(frames: Iterable[traceback.FrameSummary]) -> str:
    own = [frame for frame in frames if not frame.filename.startswith("<")]
    return "".join(traceback.format_list(own))


def _in_words(error: BaseException) -> str:
    lines = _users_lines(traceback.extract_tb(error.__traceback__))
    heading = "Traceback (most recent call last):\n" if lines else ""
    told = heading + lines + "".join(traceback.format_exception_only(type(error), error))
    return told if error.__cause__ is None else f"{_in_words(error.__cause__)}That caused:\n{told}"


class Line:
    """To the host: by its connection, or by the pipes that it offers, which cost less."""

    def __init__(self, connection: socket.socket) -> None:
        self.receive: Callable[[int], bytes] = connection.recv
        self.send: Callable[[bytes], object] = connection.sendall

    def say_ready(self, ready: Message, offered: list[Message] | None) -> None:
        pipes = _open_pipes(*offered) if offered else None
        self.send(line_of({**ready, "piped": pipes is not None}))
        if pipes is not None:
            self.receive, self.send = partial(os.read, pipes[0]), partial(_write_all, pipes[1])


def _open_pipes(questions: Message, answers: Message) -> tuple[int, int] | None:
    """In a container, such a path may lead nowhere, or to another's file."""
    with contextlib.suppress(OSError):
        if all(os.readlink(pipe["path"]) == pipe["link"] for pipe in (questions, answers)):
            return os.open(questions["path"], os.O_RDONLY), os.open(answers["path"], os.O_WRONLY)
    return None


def _write_all(pipe: int, data: bytes) -> None:
    while (count := os.write(pipe, data)) < len(data):
        data = data[count:]


class Watchdog:
    """Says where a strategy hangs, which the host cannot see. It looks now and then at what is
    being done, so that no bar has to read a clock."""

    def __init__(self, line: Line, start: Message) -> None:
        self.line, self.start = line, start
        #: None while it starts, and while it ends.
        self.session: Session | None = None
        self.excused: object = None
        threading.Thread(target=self._watch, daemon=True).start()

    def _task(self) -> object:
        return self.start if self.session is None else self.session.open_question

    def pause(self) -> None:
        self.excused = self._task()
        self.line.send(line_of({"type": "paused"}))

    def _watch(self) -> None:
        task, since = self._task(), time.monotonic()
        while True:
            time.sleep(0.05)
            seconds = self.start["start_seconds" if task is self.start else "answer_seconds"]
            if task is not self._task() or task is None or task is self.excused:
                task, since = self._task(), time.monotonic()
            elif time.monotonic() - since >= seconds:
                break
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        where = _users_lines(traceback.extract_stack(frame))
        self.fail(f"it gave no answer within {seconds} s, and was here:\n{where}")

    def fail(self, problem: str) -> NoReturn:
        with contextlib.suppress(OSError):
            error = problem.rstrip()[-100_000:].encode(errors="replace").decode()
            self.line.send(line_of({"type": "failed", "error": error}))
        os._exit(1)


def run_process(
    connection: socket.socket, start: Message, load: Callable[[], types.ModuleType]
) -> None:
    line = Line(connection)
    watchdog = Watchdog(line, start)
    # A machine that runs out of memory is to end this process, and not a host.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")

    def debug() -> None:
        if not start["live"] and os.environ.get("PYTHONBREAKPOINT") != "0":
            import pdb

            watchdog.pause()
            pdb.Pdb().set_trace(sys._getframe(1))

    sys.breakpointhook = debug
    try:
        session = Session(strategy_of(load()), start)
        line.say_ready(session.ready(), start.get("pipes"))
        watchdog.session = session
        session.serve(line.receive, line.send)
    except BaseException as error:
        watchdog.fail(f"it raised an error:\n{_in_words(error)}")
    # Python frees nothing that a thread holds as it ends, and the strategy may have files to flush.
    watchdog.session = None
