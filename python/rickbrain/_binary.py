"""Finding and running the `rickbrain` command."""

from __future__ import annotations

import os
import shutil
import subprocess
import sysconfig


class Error(RuntimeError):
    """The command has refused its input, or failed."""


def command() -> str:
    """The one that is named, or the wheel's own, or the first on the path."""
    folders = [sysconfig.get_path("scripts"), os.environ.get("PATH", "")]
    found = os.environ.get("RICKBRAIN_BIN") or shutil.which(
        "rickbrain", path=os.pathsep.join(folders)
    )
    if found is None:
        raise Error(
            "the rickbrain command is not installed; install the wheel, or set RICKBRAIN_BIN"
        )
    return found


def failure(stderr: str) -> Error:
    return Error(stderr[max(stderr.find("error: "), 0) :].removeprefix("error: ").strip())


def run(*arguments: str) -> str:
    done = subprocess.run([command(), *arguments], capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        raise failure(done.stderr)
    return done.stdout
