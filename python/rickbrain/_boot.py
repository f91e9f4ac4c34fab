"""What the host starts. It imports the module and the strategy from the text that was hashed, so a
file that has been saved since changes nothing."""

import contextlib
import gc
import importlib
import importlib.machinery
import importlib.util
import json
import linecache
import os
import signal
import socket
import sys
import types
from collections.abc import Sequence


class Recorded:
    def __init__(self, directory: str, sources: dict[str, str]) -> None:
        self.directory, self.sources = directory, sources

    def find_spec(
        self, name: str, _path: Sequence[str] | None, _target: object = None, /
    ) -> importlib.machinery.ModuleSpec | None:
        stem = name.replace(".", "/")
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in self.sources:
                return self.spec(name, path)
        if any(path.startswith(f"{stem}/") for path in self.sources):
            return importlib.machinery.ModuleSpec(name, None, is_package=True)
        return None

    def spec(self, name: str, path: str) -> importlib.machinery.ModuleSpec:
        spec = importlib.machinery.ModuleSpec(
            name,
            self,  # type: ignore[arg-type]
            origin=os.path.join(self.directory, *path.split("/")),
            loader_state=self.sources[path],
            is_package=path.endswith("/__init__.py"),
        )
        spec.has_location = True
        return spec

    def create_module(self, _spec: object) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        file, text = module.__spec__.origin, module.__spec__.loader_state
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
        exec(compile(text, file, "exec"), module.__dict__)


def dial(address: str, key: str) -> tuple[socket.socket, bytes]:
    """With the host's first line, which is empty if it has hung up."""
    host, port = address.rsplit(":", 1)
    connection = socket.socket()
    connection.connect((host, int(port)))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(key.encode() + b"\n")
    with connection.makefile("rb") as lines:
        return connection, lines.readline()


def await_copy(copy: int) -> None:
    """If it has failed, this process ends as it did, so that the host can tell how."""
    code = os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])
    if code < 0:
        with contextlib.suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    if code != 0:
        os._exit(code)


def main() -> None:
    address, key = os.environ.pop("RICKBRAIN_ADDRESS"), os.environ.pop("RICKBRAIN_KEY")
    connection, line = dial(address, key)
    start = json.loads(line)

    # Whatever lies in the working directory was not recorded.
    sys.path[:] = [entry for entry in sys.path if entry]
    sys.meta_path.insert(0, Recorded("<rickbrain>", start["python"]["module"]))
    try:
        serve = importlib.import_module("rickbrain._serve")
    except ImportError as error:
        sys.exit(f"{error} in {sys.executable}; run `{sys.executable} -m pip install numpy`")
    # What has been imported lasts to the end, so no collection need look at it.
    gc.freeze()

    # Each of the lab's trials gets a copy of this process, which has run no strategy.
    while start["python"]["forks"] and (copy := os.fork()):
        connection.close()
        await_copy(copy)
        try:
            connection, line = dial(address, key)
            start = json.loads(line)
        except (OSError, ValueError):
            os._exit(0)

    # It comes last, so a strategy that is called random.py still gets Python's own.
    python = start["python"]
    own = Recorded(python["directory"], python["sources"])
    sys.meta_path.append(own)

    def load() -> types.ModuleType:
        module = importlib.util.module_from_spec(own.spec("__strategy__", python["program"]))
        sys.modules[module.__name__] = module
        own.exec_module(module)
        return module

    serve.run_process(connection, start, load)


if __name__ == "__main__":
    main()
