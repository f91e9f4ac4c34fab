"""A config directory, and an operator with a real SSH key."""

import subprocess
from pathlib import Path
from typing import Any


def new_key(path: Path, kind: str = "ed25519") -> Path:
    """`kind` may go on with a size, as in `rsa -b 3072`."""
    subprocess.run(["ssh-keygen", "-q", "-t", *kind.split(), "-N", "", "-f", path], check=True)
    return path


def sign(request: Any, key: Path) -> Path:
    signature = Path(request["file"] + ".sig")
    signature.unlink(missing_ok=True)
    command = ["ssh-keygen", "-q", "-Y", "sign", "-n", "rickbrain", "-f", key, request["file"]]
    subprocess.run(command, check=True)
    return signature


class Desk:
    def __init__(self, rickbrain: Any, folder: Path, kind: str = "ed25519") -> None:
        self.rickbrain, self.config, self.log = rickbrain, folder / "host", folder / "host" / "log"
        rickbrain.run("init", self.config)
        self.key = new_key(folder / "key", kind)
        public = self.key.with_suffix(".pub").read_text()
        (self.config / "allowed_signers").write_text(f"operator {public}")

    def run(self, *arguments: object, code: int = 0) -> Any:
        return self.rickbrain.run(*arguments, "--config", self.config, code=code)

    def json(self, *arguments: object, code: int = 0) -> Any:
        return self.rickbrain.json(*arguments, "--config", self.config, code=code)

    def approve(self, request: Any, signature: Path | None = None, code: int = 0) -> Any:
        signature = signature or sign(request, self.key)
        return self.run("approve", request["approval"], "--signature", signature, code=code)

    def config_hash(self) -> str:
        return str(self.json("config", "hash")["config_hash"])

    def seen_by_git(self) -> set[str]:
        git = ["git", "-C", str(self.config)]
        subprocess.run([*git, "init", "-q"], check=True)
        files = subprocess.check_output([*git, "ls-files", "-o", "--exclude-standard"], text=True)
        return {path.split("/")[0] for path in files.splitlines()}

    def records(self, kind: str) -> list[Any]:
        return list(self.rickbrain.json_lines("log", "show", "--log", self.log, "--type", kind))
