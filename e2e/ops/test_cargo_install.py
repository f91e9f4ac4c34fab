"""`cargo install --git`, from a repository of the tracked files as they stand."""

import os
import shutil
from pathlib import Path

from components import ROOT, run
from manual_pages import build_command
from newcomer import try_out


def publish(repository: Path) -> str:
    """Cargo cannot fetch from a shallow clone, which the checkout may be. Gives the commit."""
    run("git", "init", "--quiet", repository)
    git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=a@example.com")
    for name in run("git", "ls-files", cwd=ROOT).stdout.splitlines():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, repository / name)
    run(*git, "add", "--force", ".")
    run(*git, "commit", "--quiet", "--message", "Release")
    return run(*git, "rev-parse", "--short=12", "HEAD").stdout.strip()


def test_cargo_installs_it_from_git(tmp_path: Path) -> None:
    """Every crate of the project is compiled from the clone. Only other people's are reused."""
    repository, target, built = tmp_path / "repository", tmp_path / "target", ROOT / "target/debug"
    commit = publish(repository)
    if built.exists():
        skip = shutil.ignore_patterns("*rickbrain*", "suite-*", "incremental", "examples")
        shutil.copytree(built, target / "debug", ignore=skip)
    run(
        *("cargo", "install", "--git", repository.as_uri(), "rickbrain", "--locked", "--debug"),
        *("--root", tmp_path, "--target-dir", target),
        cwd=tmp_path,
    )
    # The README's first command, while other people's crates are at hand.
    places = {"CARGO_TARGET_DIR": str(target), "TMPDIR": str(tmp_path)}
    demo = run(*build_command("cargo run"), cwd=repository, env=places)
    assert "Replay is identical" in demo.stdout
    shutil.rmtree(target)
    clones = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "git"
    assert try_out(tmp_path / "bin/rickbrain", tmp_path, ROOT, repository, clones) == commit
