"""Logs and their copies are private to their owner and group, whatever the umask."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from components import open_to_others, run
from conftest import Rickbrain
from live import Home

HOST, READER, READERS = 61_001, 61_002, 61_003


@pytest.fixture
def home(rickbrain: Rickbrain) -> Iterator[Home]:
    """Where other users can reach it, which they cannot in pytest's own folders."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Home(Rickbrain(Path(shutil.copy(rickbrain.path, folder))), Path(folder) / "home")


def command(home: Home, *arguments: object, **options: Any) -> str:
    return run(home.rickbrain.path, *arguments, umask=0, **options).stderr


def trading(home: Home, day: int) -> tuple[object, ...]:
    feed = ("--feed", "synthetic", "--speed", "max", "--from", "2025-01-01")
    place = ("--config", home.path, "--listen", "127.0.0.1:0")
    return ("run", *place, *feed, "--to", f"2025-01-{day:02}")


def user(number: int, *groups: int) -> dict[str, Any]:
    return {"user": number, "group": number, "extra_groups": groups, "cwd": "/"}


def open_as_the_first_release_did(top: Path) -> None:
    run("chmod", "-R", "u=rwX,go=rX", top)


def test_all_that_is_made_of_a_log_is_private(home: Home) -> None:
    diary, backup, restored, pack = (home.path / name for name in ("diary", "b", "r", "pack"))
    run("sh", "-c", f'"$@" 2>{diary}', "sh", home.rickbrain.path, *trading(home, 3), umask=0)
    command(home, "log", "outline", "--log", home.log)
    command(home, "log", "backup", "--log", home.log, "--to", backup)
    command(home, "log", "restore", "--from", backup, "--log", restored)
    command(home, "log", "pack", "--log", home.log, "--day", "2025-01-01", "--out", pack)
    command(home, "trace", "--log", home.log, "2025-01-01T12:00:00Z")
    made = {path.name.split("-")[0] for path in home.log.iterdir()}
    assert {"muscle", "brain", "snapshots", "outlines", "index"} <= made
    for place in (home.log, diary, backup, restored, pack):
        assert open_to_others(place) == []

    for place in (home.log, backup):
        open_as_the_first_release_did(place)
    command(home, *trading(home, 4))
    command(home, "log", "backup", "--log", home.log, "--to", backup)
    assert open_to_others(home.log) == open_to_others(backup) == []


def test_files_that_are_not_the_logs_stay_as_they_are(home: Home) -> None:
    command(home, *trading(home, 2))
    notes, elsewhere = home.log / "notes.txt", home.path / "elsewhere.txt"
    notes.touch()
    elsewhere.touch()
    elsewhere.chmod(0o644)
    open_as_the_first_release_did(home.log)
    (link := home.log / "snapshots/link").symlink_to(elsewhere)
    command(home, *trading(home, 3))
    assert sorted(open_to_others(home.log)) == [home.log, notes, link]


@pytest.mark.parametrize("is_member", [True, False])
def test_a_group_goes_on_reading_and_nobody_else(home: Home, is_member: bool) -> None:
    command(home, *trading(home, 2))
    open_as_the_first_release_did(home.log)
    run("chown", "-R", f"{HOST}:{READERS}", home.path)
    run("find", home.log, "-type", "d", "-exec", "chmod", "g+s", "{}", "+")
    said = command(home, *trading(home, 3), **user(HOST, *[READERS] * is_member))

    # The system would drop the setgid bit of a directory that a stranger to its group changes.
    assert ("log_not_private" in said) != is_member
    assert [path for path in open_to_others(home.log) if is_member or path.is_file()] == []
    assert home.log.stat().st_mode & stat.S_ISGID
    command(home, "log", "verify", "--log", home.log, **user(READER, READERS))
    assert "ermission denied" in command(
        home, "log", "verify", "--log", home.log, code=1, **user(READER)
    )


def test_the_logs_group_can_read_what_root_adds(home: Home) -> None:
    home.log.mkdir(0o750)
    os.chown(home.log, HOST, READERS)
    command(home, *trading(home, 2))
    command(home, "log", "verify", "--log", home.log, **user(READER, READERS))


def test_a_host_that_may_not_close_its_log_starts_and_says_so(home: Home) -> None:
    command(home, *trading(home, 2))
    run("chown", "-R", HOST, home.path)
    run("chown", "-R", f"0:{READERS}", home.log)
    run("chmod", "-R", "ug=rwX,o=rX", home.log)
    said = command(home, *trading(home, 3), **user(HOST, READERS))
    assert "log_not_private" in said and '"event":"started"' in said
