"""What the host starts. It imports the module and the strategy from the text that was hashed, so a
file that has been saved since changes nothing."""

import importlib
import importlib.machinery
import importlib.util
import json
import linecache
import os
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


def main() -> None:
    host, port = os.environ.pop("RICKBRAIN_ADDRESS").rsplit(":", 1)
    connection = socket.create_connection((host, int(port)))
    connection.sendall(os.environ.pop("RICKBRAIN_KEY").encode() + b"\n")
    lines = connection.makefile("rb")
    start = json.loads(lines.readline())
    python = start["python"]

    # Whatever lies in the working directory was not recorded.
    sys.path[:] = [entry for entry in sys.path if entry]
    sys.meta_path.insert(0, Recorded("<rickbrain>", python["module"]))
    try:
        serve = importlib.import_module("rickbrain._serve")
    except ImportError as error:
        sys.exit(f"{error} in {sys.executable}; run `{sys.executable} -m pip install numpy`")

    # It comes last, so a strategy that is called random.py still gets Python's own.
    own = Recorded(python["directory"], python["sources"])
    sys.meta_path.append(own)

    def load() -> types.ModuleType:
        module = importlib.util.module_from_spec(own.spec("__strategy__", python["program"]))
        sys.modules[module.__name__] = module
        own.exec_module(module)
        return module

    serve.run_process(connection, lines, start, load)


if __name__ == "__main__":
    main()
