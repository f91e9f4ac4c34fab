"""The release archives, and the workflows that make them."""

import re
import zipfile
from pathlib import Path

from components import OPS, ROOT, run
from conftest import Rickbrain
from newcomer import try_out

# The first version of each that does not run on Node 20.
ACTIONS = {"checkout": 5, "download-artifact": 7, "setup-python": 6, "upload-artifact": 6}


def test_the_archive_works_alone(rickbrain: Rickbrain, tmp_path: Path) -> None:
    archive = Path(run(OPS / "package.sh", rickbrain.path, tmp_path).stdout.strip())
    run("sha256sum", "--check", f"{archive.name}.sha256", cwd=tmp_path)
    run("tar", "-xf", archive, cwd=tmp_path)
    unpacked = tmp_path / archive.name.removesuffix(".tar.gz")
    assert (unpacked / "docs/runbook.md").exists()
    commit = try_out(unpacked / "rickbrain", tmp_path, ROOT)
    assert run("git", "cat-file", "-t", commit, cwd=ROOT).stdout == "commit\n"


def test_a_windows_muscle_is_packed_as_a_zip(rickbrain: Rickbrain, tmp_path: Path) -> None:
    """A script stands in for the Windows binary, which cannot run here."""
    version = rickbrain.json("version")["version"]
    stand_in = tmp_path / "rickbrain.exe"
    stand_in.write_text(f"#!/bin/sh\necho rickbrain {version} muscle windows-x86_64 format-1\n")
    stand_in.chmod(0o755)
    archive = run(OPS / "package.sh", stand_in, tmp_path).stdout.strip()
    name = f"rickbrain-muscle-{version.split('+')[0]}-windows-x86_64"
    wanted = {f"{name}/rickbrain.exe", f"{name}/ops/windows/Install-Muscle.ps1"}
    assert archive.endswith(f"{name}.zip") and wanted <= set(zipfile.ZipFile(archive).namelist())


def test_the_binary_runs_on_the_oldest_c_library_that_is_promised(rickbrain: Rickbrain) -> None:
    run(OPS / "check-glibc.sh", rickbrain.path)
    assert "needs glibc" in run(OPS / "check-glibc.sh", rickbrain.path, "2.9", code=1).stderr


def test_no_workflow_uses_a_retiring_image_or_node_20() -> None:
    text = "".join(path.read_text() for path in (ROOT / ".github/workflows").iterdir())
    images = set(re.findall(r"\b(?:ubuntu|windows)-(?:\d[\d.]+|latest)", text))
    assert images == {"ubuntu-24.04", "windows-2025"}
    used = re.findall(r"uses: (?:actions/)?([^.\s]\S*)@v?(\S+)", text)
    assert used and all(int(version) >= ACTIONS[name] for name, version in used), used
