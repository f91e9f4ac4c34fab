"""The installers, units, secrets and backups, in a folder. Nothing here changes this system."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest
from components import OPS, Mail, Process, open_to_others, run
from conftest import Rickbrain
from live import Home, until

PWSH = ("pwsh", "-NoProfile", "-NonInteractive")
ROLES = ["backup", "brain", "deploy", "follow", "lab", "relay", "watchdog"]


class Vps:
    def __init__(self, rickbrain: Rickbrain, folder: Path) -> None:
        self.root, self.recovery, release = (
            folder / "root",
            folder / "recovery.key",
            folder / "release",
        )
        self.etc, self.units = self.root / "etc/rickbrain", self.root / "etc/systemd/system"
        shutil.copytree(OPS, release / "ops")
        shutil.copy(rickbrain.path, release / "rickbrain")
        run("age-keygen", "-o", self.recovery)
        self.recovery_key = run("age-keygen", "-y", self.recovery).stdout.strip()
        options = ("--recovery-key", self.recovery_key, "--root", self.root)
        self.install = lambda: run(release / "ops/linux/install.sh", *options)
        self.install()

    def credentials(self, role: str, folder: Path) -> dict[str, str]:
        """What systemd does with the unit's LoadCredential lines."""
        folder.mkdir()
        unit = (self.units / f"rickbrain-{role}.service").read_text()
        for name, path in re.findall(r"^LoadCredential=(\w+):/(.+)", unit, re.MULTILINE):
            shutil.copy(self.root / path, folder / name)
        path = f"{self.root}/opt/rickbrain/bin:{os.environ['PATH']}"
        return {"CREDENTIALS_DIRECTORY": str(folder), "PATH": path}

    def as_user(self, role: str) -> dict[str, Any]:
        name = f"rickbrain-{role}"
        users, groups = (
            [line.split(":") for line in (self.root / "etc" / file).read_text().splitlines()]
            for file in ("passwd", "group")
        )
        (user,) = [row for row in users if row[0] == name]
        extra = [int(row[2]) for row in groups if name in row[3].split(",")]
        return {
            "user": int(user[2]),
            "group": int(user[3]),
            "extra_groups": extra,
            "cwd": self.root,
        }


@pytest.fixture(scope="module")
def vps(rickbrain: Rickbrain, tmp_path_factory: pytest.TempPathFactory) -> Vps:
    return Vps(rickbrain, tmp_path_factory.mktemp("vps"))


@pytest.fixture
def stack() -> Iterator[ExitStack]:
    with ExitStack() as opened:
        yield opened


def sops(key: Path, *arguments: object, code: int = 0) -> str:
    return run("sops", *arguments, code=code, env={"SOPS_AGE_KEY_FILE": str(key)}).stdout


def test_systemd_accepts_the_units_and_finds_them_closed(vps: Vps, rickbrain: Rickbrain) -> None:
    analyze = ("systemd-analyze", f"--root={vps.root}")
    units = sorted(path.name for path in vps.units.iterdir() if path.is_file())
    verified = run(*analyze, "verify", "--recursive-errors=no", "--man=no", *units)
    assert (len(units), verified.stdout + verified.stderr) == (11, "")
    assert "\nUMask=0027\n" in (vps.units / "rickbrain-.service.d/hardening.conf").read_text()
    site = dict(re.findall(r"^(\w+)=(.*)", (vps.etc / "site.env").read_text(), re.MULTILINE))
    for name in [name for name in units if name.endswith(".service")]:
        # Out of 100, where a plain service has 96.
        run(*analyze, "security", "--offline=yes", "--threshold=20", name)
        text = (vps.units / name).read_text().replace("\\\n", "")
        assert "UMask" not in text, "the drop-in's must hold"
        (role,) = re.findall(r"^User=rickbrain-(\w+)", text, re.MULTILINE)
        assert set(re.findall(r"^LoadCredential=.*/(\w+)\.", text, re.MULTILINE)) <= {role}
        words = shlex.split(re.findall(r"^ExecStart=(.*)", text, re.MULTILINE)[0])
        words = [re.sub(r"\$\{(\w+)\}", lambda found: site[found[1]], word) for word in words]
        for place in [
            place
            for place, word in enumerate(words)
            if word.endswith("bin/rickbrain") or word == "rickbrain"
        ]:
            rickbrain.run(*words[place + 1 :], "--help")


def test_each_role_reads_only_its_own(vps: Vps) -> None:
    sealed = {role: (vps.etc / f"sealed/{role}.env").read_text() for role in ROLES}
    vps.install()
    for role in ROLES:
        file = vps.etc / f"sealed/{role}.env"
        assert file.read_text() == sealed[role], "installing again replaced a secret"
        assert f"RICKBRAIN_ROLE={role}" in sops(vps.recovery, "--decrypt", file)
        sops(vps.etc / "keys/brain.key", "--decrypt", file, code=0 if role == "brain" else 128)
    for role in ("brain", "console", "lab", "watchdog"):
        rights = [
            ("-r", "etc/rickbrain/config/compliance.yaml", True),
            ("-r", f"etc/rickbrain/keys/{role}.key", False),
            ("-r", "etc/rickbrain/sealed/deploy.env", False),
            ("-r", "var/lib/rickbrain/log", role != "watchdog"),
            ("-w", "var/lib/rickbrain/log", role == "brain"),
            ("-x", "var/lib/rickbrain-backup", role == "watchdog"),
            ("-w", "opt/rickbrain/bin/rickbrain", False),
        ]
        for right, path, has_it in rights:
            run("test", right, path, code=0 if has_it else 1, **vps.as_user(role))


def test_both_hosts_start_from_sealed_secrets(
    vps: Vps, rickbrain: Rickbrain, stack: ExitStack, tmp_path: Path, free_port: Callable[[], int]
) -> None:
    windows, address = tmp_path / "RickBrain", f"127.0.0.1:{free_port()}"
    shutil.copytree(OPS / "windows", windows / "bin")
    shutil.copy(rickbrain.path, windows / "bin/rickbrain")
    set_up = f"Initialize-Muscle {windows} {address} {vps.recovery_key} ftmo-swing"
    run(*PWSH, "-Command", f"Import-Module {windows}/bin/Muscle.psm1; {set_up}")
    mail = Mail(stack, tmp_path, free_port)
    for name, value in mail.environment.items():
        entry = (f'["{name}"]', json.dumps(value))
        sops(windows / "keys/muscle.key", "set", windows / "sealed/muscle.env", *entry)

    def on_windows(role: str, *arguments: object) -> tuple[object, ...]:
        script = windows / "bin/Invoke-WithSecrets.ps1"
        return (*PWSH, "-File", script, role, *arguments, "--config", windows / "config", "--json")

    def on_vps(*arguments: object) -> tuple[object, ...]:
        command = (vps.root / "opt/rickbrain/bin/with-secrets", "rickbrain", *arguments)
        return (*command, "--config", vps.etc / "config", "--json")

    environment = vps.credentials("brain", tmp_path / "credentials")
    request = json.loads(run(*on_vps("pair"), env=environment).stdout)
    reply = json.loads(run(*on_windows("muscle", "pair", request["code"])).stdout)
    run(*on_vps("pair", reply["code"]), env=environment)
    muscle = Process(stack, *on_windows("muscle", "muscle", "--feed", "synthetic"))
    place = ("--log", tmp_path / "log", "--listen", "127.0.0.1:0")
    brain = Process(stack, *on_vps("brain", *place), env=environment)
    muscle.wait_for("link_up")
    brain.wait_for('"event":"started"')
    assert json.loads(run(*on_windows("deploy", "status")).stdout)["link"]["connected"]
    run(*on_windows("muscle", "status"), code=2)
    other_build = run(*on_windows("deploy", shutil.which("sh"), "-c", "printenv RICKBRAIN_TOKEN"))
    assert other_build.stdout.strip(), "another build is run with the role's secrets"
    run(*on_windows("deploy", "halt"))
    assert until(mail.subjects), "the muscle logs in with the password that sops gave it"

    held = Path(f"/proc/{brain.process.pid}/environ").read_text().split("\0")
    (key,) = [line.split("=")[1] for line in held if line.startswith("RICKBRAIN_HOST_KEY=")]
    assert not [line for line in held if line.startswith(("SMTP_", "RICKBRAIN_TERMINAL_SECRET"))]
    run("grep", "-rqF", "-e", key, "-e", "SMTP_PASS=s3cret", vps.root, tmp_path, code=1)

    sealed = tmp_path / "credentials/sealed"
    edit = ("set", "--input-type", "dotenv", "--output-type", "dotenv", sealed)
    sops(vps.recovery, *edit, '["LLM_KEY"]', json.dumps("a $(b) 'c' \"d\" =e"))
    show = (vps.root / "opt/rickbrain/bin/with-secrets", "printenv", "LLM_KEY")
    assert run(*show, env=environment).stdout == "a $(b) 'c' \"d\" =e\n"
    sops(vps.recovery, *edit, '["ALERT_SLACK_URL"]', '"https://example.com/s3cret"')
    assert "must not hold ALERT_SLACK_URL" in run(*show, env=environment, code=2).stderr
    sops(vps.recovery, *edit, '["SMTP_PASS"]', '"s3cret"')
    assert "must not hold SMTP_PASS" in run(*show, env=environment, code=2).stderr


def test_the_off_site_backup_restores_and_spares_an_earlier_one(
    vps: Vps, rickbrain: Rickbrain, tmp_path: Path
) -> None:
    home, remote = Home(rickbrain, tmp_path / "home"), tmp_path / "remote"
    environment = vps.credentials("backup", tmp_path / "credentials")
    edit = (
        "set",
        "--input-type",
        "dotenv",
        "--output-type",
        "dotenv",
        tmp_path / "credentials/sealed",
    )
    sops(vps.recovery, *edit, '["RCLONE_CONFIG_OFFSITE_TYPE"]', '"local"')
    tools = vps.root / "opt/rickbrain/bin"

    def trade_and_back_up(to: str, state: str) -> None:
        feed = ("--feed", "synthetic", "--speed", "max", "--from", "2025-01-01", "--to", to)
        rickbrain.run("run", "--config", home.path, "--listen", "127.0.0.1:0", *feed)
        backup = (tools / "backup-offsite", home.log, tmp_path / state, f"offsite:{remote}")
        run(tools / "with-secrets", *backup, env=environment, umask=0)

    trade_and_back_up("2025-01-02", "state")
    trade_and_back_up("2025-01-03", "state")
    heads, (folder,) = home.heads(), remote.iterdir()
    assert open_to_others(remote) == open_to_others(tmp_path / "state") == []
    shutil.rmtree(home.log)
    (tmp_path / "new").mkdir()
    (tmp_path / "new/folder").write_text("2099-01-01T000000")
    trade_and_back_up("2025-01-02", "new")
    shutil.rmtree(home.log)
    assert (folder / "LATEST").read_text() == "b\n"
    rickbrain.run("log", "verify", "--log", folder / "a")
    rickbrain.run("log", "restore", "--from", folder / "b", "--log", home.log)
    assert home.heads() == heads


def test_the_firewall_and_rotation_files_are_accepted(vps: Vps, tmp_path: Path) -> None:
    run(OPS / "linux/harden.sh", "--root", tmp_path)
    # In a network namespace of its own, which ends with the command.
    load = f"nft -f {tmp_path}/etc/nftables.conf && nft list ruleset"
    assert run("unshare", "--net", "sh", "-c", load).stdout.count("policy drop") == 2

    rules = (vps.root / "etc/logrotate.d/rickbrain").read_text()
    (tmp_path / "rotate").write_text(rules.replace("\n/var/log", f"\n{vps.root}/var/log"))
    diary = vps.root / "var/log/rickbrain/brain.log"
    diary.write_text("a line\n")
    run("logrotate", "--force", "--state", tmp_path / "state", tmp_path / "rotate")
    assert (diary.read_text(), diary.with_suffix(".log.1").read_text()) == ("", "a line\n")
    assert open_to_others(diary.parent) == []


def test_powershell_parses_every_script_and_blocks_every_other_address() -> None:
    check = """
        $scripts = Get-ChildItem *.ps*1
        $errors = foreach ($script in $scripts) {
            $found = $null
            $parser = [Management.Automation.Language.Parser]
            $null = $parser::ParseFile($script, [ref]$null, [ref]$found)
            $found | ForEach-Object { "$_" }
        }
        Import-Module ./Muscle.psm1
        $others = Get-OtherAddress 100.64.0.2, 100.64.0.1, 100.64.1.0
        $scripts.Count, @($errors), $others | ConvertTo-Json
    """
    ranges = ["0.0.0.0-100.64.0.0", "100.64.0.3-100.64.0.255", "100.64.1.1-255.255.255.255"]
    printed = run(*PWSH, "-Command", check, cwd=OPS / "windows").stdout
    assert json.loads(printed) == [5, [], ranges]


@pytest.mark.parametrize(("version", "code"), [((2, 24, 0), 1), ((2, 24, 101), 0), ((2, 25, 0), 0)])
def test_an_nssm_that_stops_waiting_is_refused(version: tuple[int, int, int], code: int) -> None:
    parts = "FileMajorPart={}; FileMinorPart={}; FileBuildPart={}".format(*version)
    check = f"Import-Module ./Muscle.psm1; Assert-Nssm @{{FileName='nssm.exe'; {parts}}}"
    done = run(*PWSH, "-Command", check, cwd=OPS / "windows", code=code)
    assert ("is too old" in done.stderr) == bool(code)


def test_nothing_may_dial_the_muscle_but_the_brain_and_it_dials_nothing() -> None:
    text = (OPS / "tailscale-policy.hujson").read_text()
    rules = json.loads(re.sub(r"^\s*//.*", "", text, flags=re.MULTILINE))["acls"]
    flows = {(source, target) for one in rules for source in one["src"] for target in one["dst"]}
    assert not [flow for flow in flows if "*" in "".join(flow)]
    touching = {flow for flow in flows if "muscle" in "".join(flow)}
    assert touching == {("tag:brain", "tag:muscle:8080"), ("group:operators", "tag:muscle:3389")}
