"""`deploy` and `watchdog`, on a host that a small script runs as a service manager would."""

import json
import os
import shlex
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from components import Mail, Process, run
from conftest import Rickbrain
from live import Home, Host, is_trading, pair, signal_body, tick_feed, until
from programs import TRADER, write_program
from stand import Stand

# The host holds the lock for as long as it lives.
SERVICE = """#!/bin/bash
cd "$(dirname "$0")"
if [[ $1 == start ]]; then
  exec 9>lock && flock 9
  bin/rickbrain {arguments} </dev/null >>host.log 2>&1 &
  echo $! >pid
else
  flock --nonblock lock true || kill "$(<pid)"
  flock lock true
fi
"""
# As NSSM 2.24: `stop` gives up while the host is still ending, and `start` is refused until the
# manager has noticed that it has. The host hears of the stop only once `await_turn` returns.
HASTY_SERVICE = """#!/bin/bash
cd "$(dirname "$0")"
if [[ $1 == stop ]]; then
  touch pending
  ({await_turn}; ./service stop; touch ended) </dev/null >/dev/null 2>&1 &
elif [[ ! -e pending ]]; then
  exec ./service start
elif [[ -e ended ]]; then
  rm pending ended
fi
echo "Unexpected status SERVICE_STOP_PENDING" >&2
exit 1
"""
# It passes every check and runs well, but has another secret than the Expert Advisor.
DEAF = f"export RICKBRAIN_TERMINAL_SECRET={'ab' * 32}"
SAYS_ANOTHER_VERSION = """[[ $1 != version ]] || { "$real" "$@" | sed s/+/+other/; exit; }"""
SAYS_PROTOCOL_99 = (
    """[[ $1 != version ]] || { "$real" "$@" | sed -E 's/(protocol":")[0-9]+/\\199/'; exit; }"""
)
# It passes every check, starts, writes to the log, and dies.
CRASHES = """[[ $1 != run ]] || exec 2> >(grep -qm1 '"event":"started"'; kill -9 $$)"""
SAYS_FORMAT_1 = (
    """[[ $1 != version ]] || { "$real" "$@" | sed -E 's/("log_format":)[0-9]+/\\11/'; exit; }"""
)


class Site:
    def __init__(self, rickbrain: Rickbrain, folder: Path, free_port: Callable[[], int]) -> None:
        self.rickbrain, self.folder, self.stack = rickbrain, folder, ExitStack()
        self.home = Home(rickbrain, folder / "config", suspend_after_seconds=600)
        self.address, self.mail = f"127.0.0.1:{free_port()}", Mail(self.stack, folder, free_port)
        self.terminal_port = free_port()
        (self.home.path / "host.toml").write_text(
            f'[muscle]\nlisten = "{self.address}"\n[terminal]\nport = {self.terminal_port}\n'
        )
        self.program, self.rules = folder / "bin/rickbrain", folder / "rules"
        self.program.parent.mkdir()
        shutil.copy(rickbrain.path, self.program)
        run("git", "init", "--quiet", self.rules)
        for name in ("compliance.yaml", "thresholds.json"):
            shutil.copy(self.home.path / name, self.rules)
        self.commit()

    def commit(self, **rules: object) -> None:
        file = self.rules / "compliance.yaml"
        kept = [line for line in file.read_text().splitlines() if line.split(":")[0] not in rules]
        file.write_text("\n".join(kept + [f"{key}: {value}" for key, value in rules.items()]))
        git = ("git", "-C", self.rules, "-c", "user.name=test", "-c", "user.email=a@example.com")
        run(*git, "add", ".")
        run(*git, "commit", "--quiet", "--message", "Change the rules")

    def start(self, host: str, *options: object, watch_seconds: int = 1) -> None:
        self.service = self.folder / "service"
        words = [str(word) for word in (host, "--config", "config", *options)]
        self.service.write_text(SERVICE.format(arguments=shlex.join(words)))
        self.service.chmod(0o755)
        self.plan = self.folder / "deploy.toml"
        self.plan.write_text(
            f'host = "{host}"\nprogram = "bin/rickbrain"\nconfig = "config"\nstate = "state"\n'
            f'repository = "{self.rules.as_uri()}"\nwatch_seconds = {watch_seconds}\n'
            f'stop = ["{self.service}", "stop"]\nstart = ["{self.service}", "start"]\n'
        )
        self.stack.callback(run, self.service, "stop")
        run(self.service, "start")
        until(lambda: self.status().get("stage") == "running")

    def set_plan(self, **keys: object) -> None:
        kept = [line for line in self.plan.read_text().splitlines() if line.split()[0] not in keys]
        lines = kept + [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        self.plan.write_text("\n".join(lines))

    def manage_hastily(self, await_turn: str) -> None:
        hasty = self.folder / "hasty"
        hasty.write_text(HASTY_SERVICE.format(await_turn=await_turn))
        hasty.chmod(0o755)
        self.set_plan(stop=[str(hasty), "stop"], start=[str(hasty), "start"])

    def attach(self, stand: Stand, *switches: str) -> None:
        """The real Expert Advisor, at about the pace of real time, in a market without prices."""
        secret = "MQL5/Files/RickBrain/secret.txt"
        shutil.copy(self.home.path / secret, stand.root / secret)
        stand.open_terminal(round(time.time() * 1_000))
        for command in ("symbol BTCUSD slippage 5", *switches, f"start {self.terminal_port}"):
            stand.tell(command)
        done = threading.Event()

        def keep_time() -> None:
            while not done.wait(0.1):
                stand.follow(stand.now_ms + 100, step_ms=50)

        clock = threading.Thread(target=keep_time)
        clock.start()
        self.stack.callback(clock.join)
        self.stack.callback(done.set)
        until(lambda: self.status()["expert_connected"])

    def call(self, path: str, token: str, body: object = None) -> Any:
        data = json.dumps(body).encode() if body else None
        request = Request(
            f"http://{self.address}{path}", data, {"Authorization": f"Bearer {token}"}
        )
        return json.load(build_opener(ProxyHandler({})).open(request))

    def status(self) -> Any:
        token = (self.home.path / "secrets/operator.token").read_text().strip()
        try:
            return self.call("/api/v1/status", token)
        except OSError:
            return {}

    def build(self, name: str, fault: str) -> Path:
        path = self.folder / name
        path.write_text(f'#!/bin/bash\nreal={self.rickbrain.path}\n{fault}\nexec "$real" "$@"\n')
        path.chmod(0o755)
        return path

    def ask(self, *arguments: object, code: int = 0) -> Any:
        done = run(self.program, *arguments, "--json", code=code, env=self.mail.environment)
        return json.loads(done.stdout) if done.stdout else done.stderr

    def deploy(self, *options: object, code: int = 0) -> Any:
        return self.ask("deploy", "--plan", self.plan, *options, code=code)

    def records(self) -> list[str]:
        shown = self.rickbrain.run("log", "show", "--log", self.home.log, "--json")
        return shown.stdout.splitlines()


@pytest.fixture
def site(rickbrain: Rickbrain, tmp_path: Path, free_port: Callable[[], int]) -> Iterator[Site]:
    made = Site(rickbrain, tmp_path, free_port)
    with made.stack:
        yield made


def test_a_broken_build_is_rolled_back_with_one_mail_and_no_loss(site: Site) -> None:
    site.start("run", *tick_feed(site.folder, 1), watch_seconds=6)
    config_hash = until(lambda: is_trading(status := site.status()) and status)["config_hash"]
    site.call("/api/v1/signal", site.home.token("signal"), signal_body(config_hash, "long"))
    (position,) = until(lambda: site.status()["positions"])
    before, broken = site.records(), site.build("broken", CRASHES)
    site.commit(loss_cooldown_hours=9)

    ending = site.deploy("--binary", broken, code=1)
    assert (ending["outcome"], ending["mailed"]) == ("rolled_back", True), ending
    assert "decides the last day alike" in "".join(ending["changes"])
    assert site.program.read_bytes() == site.rickbrain.path.read_bytes()
    status = site.status()
    assert (status["stage"], status["config_hash"]) == ("running", config_hash)
    assert [one["ticket"] for one in status["positions"]] == [position["ticket"]]

    assert "just rolled back" in site.deploy("--binary", broken, code=1)["reason"]
    assert site.deploy("--binary", broken, "--force", code=1)["outcome"] == "rolled_back"
    (subject,) = site.mail.subjects()
    assert "rolled back" in subject

    run(site.service, "stop")
    after = site.records()
    assert set(before) < set(after) and site.home.replays() and site.home.heads()
    starts = [one for one in site.home.records("started") if one["stream"].startswith("muscle")]
    assert len(starts) == 5, "the broken build's own records are kept too"
    assert len(site.home.records("position_opened")) == 1
    print(f"records: {len(before)} before, {len(after)} after")


def test_neither_an_absent_broker_nor_the_brains_old_config_fails_a_deploy(
    site: Site, start: Callable[..., Host]
) -> None:
    brain = Home(site.rickbrain, site.folder / "brain", suspend_after_seconds=600)
    pair(site.home, brain, site.address)
    start(brain, "brain")
    site.start("muscle")
    first = until(lambda: (status := site.status())["link"]["connected"] and status)
    assert (first["health"], first["mt5_connected"]) == ("critical", False)
    assert site.deploy()["outcome"] == "unchanged"
    site.commit(loss_cooldown_hours=9)
    checked = site.deploy("--check")
    assert "+loss_cooldown_hours: 9" in "".join(checked["changes"])
    assert site.status()["config_hash"] == first["config_hash"]

    assert site.deploy()["outcome"] == "deployed"
    wanted = site.rickbrain.json("config", "hash", "--config", site.rules)["config_hash"]
    assert site.status()["config_hash"] == wanted != first["config_hash"]
    until(lambda: site.status()["config_mismatch"])
    assert site.deploy("--back")["outcome"] == "deployed"
    assert site.status()["config_hash"] == first["config_hash"]

    site.home.set_rules(loss_cooldown_hours=1)
    assert "changed on this machine" in site.deploy(code=1)["reason"]
    site.commit(loss_cooldown_hours=1)
    assert site.deploy()["outcome"] == "deployed"
    assert site.mail.subjects() == []


def test_programs_are_deployed_with_their_imports_and_taken_back(site: Site) -> None:
    program = write_program(site.rules / "strategies/mine.py", f"import first\n{TRADER}")
    (program.parent / "first.py").touch()
    listed = "- { name: mine, program: strategies/mine.py, symbols: [BTCUSD] }"
    (site.rules / "strategies.yaml").write_text(listed)
    site.commit()
    site.start("run", "--feed", "synthetic", "--from", "2025-01-01")
    assert site.deploy()["outcome"] == "deployed"
    first = site.status()["config_hash"]

    program.write_text(program.read_text().replace("import first", "import second"))
    (program.parent / "first.py").rename(program.parent / "second.py")
    site.commit()
    assert "+    import second" in "".join(site.deploy("--check")["changes"])
    assert site.deploy()["outcome"] == "deployed"
    wanted = site.rickbrain.json("config", "hash", "--config", site.rules)["config_hash"]
    assert site.status()["config_hash"] == wanted != first
    assert site.deploy("--back")["outcome"] == "deployed"
    assert site.status()["config_hash"] == first
    until(lambda: len(site.home.records("declared")) == 3)
    assert site.home.records("program_failed") == []


def test_what_fails_a_check_never_touches_the_host(site: Site) -> None:
    site.start("run", "--feed", "synthetic", "--from", "2025-01-01")
    pid = (site.folder / "pid").read_text()
    says = '[[ $1 != version ]] || {{ "$real" "$@" | sed {}; exit; }}'
    builds = {
        "does not say what it is": "exit 3",
        "cannot replay": "[[ $1 != replay ]] || exit 101",
        "--accept-changes": """[[ $1 != replay ]] || { echo '{"identical":false}'; exit 1; }""",
        "--one-way": says.format("'s/\"log_format\":/&9/'"),
        "muscle-only": says.format("s/full/muscle/"),
    }
    for words, fault in builds.items():
        assert words in str(site.deploy("--binary", site.build("bad", fault), code=1))
    assert "cannot be pulled" in site.deploy("--branch", "nowhere", code=1)
    site.commit(kill_at_fraction=90)
    assert "kill_at_fraction" in site.deploy(code=1)
    assert (site.folder / "pid").read_text() == pid and site.mail.subjects() == []


def test_no_option_starts_a_build_that_cannot_read_the_log(site: Site) -> None:
    site.start("run", "--feed", "synthetic", "--from", "2025-01-01")
    pid = (site.folder / "pid").read_text()
    older = site.build("older", f"{SAYS_FORMAT_1}\n[[ $1 != state ]] || exit 1")
    ending = site.deploy("--binary", older, "--one-way", "--accept-changes", "--force", code=1)
    assert ending["outcome"] == "refused" and "cannot read the log" in ending["reason"]
    assert (site.folder / "pid").read_text() == pid

    # The log is readable at the check, and no longer once the host has stopped.
    once = f'[[ $1 != state ]] || mkdir "{site.folder}/asked" || exit 1'
    started = f'[[ $1 != run ]] || touch "{site.folder}/started"'
    late = site.build("late", f"{SAYS_FORMAT_1}\n{once}\n{started}")
    assert site.deploy("--binary", late, "--one-way", code=1)["outcome"] == "rolled_back"
    assert site.status()["stage"] == "running" and not (site.folder / "started").exists()


def test_a_deploy_that_was_cut_short_is_undone(site: Site) -> None:
    site.start("muscle", watch_seconds=600)
    first = site.status()["config_hash"]
    site.commit(loss_cooldown_hours=9)
    deploy = Process(site.stack, site.program, "deploy", "--plan", site.plan)
    until(lambda: site.status().get("config_hash", first) != first)
    assert "under way" in site.deploy(code=1)
    deploy.process.kill()
    deploy.process.wait()
    site.plan.write_text(site.plan.read_text().replace("= 600", "= 1"))
    assert "cut short" in site.deploy(code=1)["reason"]
    assert site.status()["config_hash"] == first and len(site.mail.subjects()) == 1


def test_a_stop_that_returns_early_ends_with_a_running_host(site: Site) -> None:
    site.start("muscle")
    first = site.status()["config_hash"]
    site.manage_hastily("sleep 2")
    site.commit(loss_cooldown_hours=9)
    assert site.deploy()["outcome"] == "deployed"
    deployed = site.status()
    assert deployed["stage"] == "running" and deployed["config_hash"] != first

    # The way back meets the same service manager.
    unwell = site.build("unwell", SAYS_ANOTHER_VERSION)
    assert site.deploy("--binary", unwell, code=1)["outcome"] == "rolled_back"
    assert site.status()["config_hash"] == deployed["config_hash"]


def test_nothing_is_switched_while_a_silent_host_holds_its_log(site: Site) -> None:
    site.start("muscle")
    site.commit(loss_cooldown_hours=9)
    (lock,), rules = site.home.log.glob(".muscle-*.lock"), site.home.path / "compliance.yaml"
    linger = f"{{ flock 8; touch held; sleep 3; cp {rules} last; }} 8>{lock} &>/dev/null &"
    stop = f"cd {site.folder}; ./service stop; {linger} until [[ -e held ]]; do sleep 0.01; done"
    site.set_plan(stop=["bash", "-c", stop])
    before = rules.read_text()
    assert site.deploy()["outcome"] == "deployed"
    assert (site.folder / "last").read_text() == before != rules.read_text()


def test_a_host_that_ends_after_its_stop_was_given_up_is_started_again(site: Site) -> None:
    site.start("muscle", watch_seconds=5)
    first, pid = site.status()["config_hash"], (site.folder / "pid").read_text()
    site.commit(loss_cooldown_hours=9)
    site.set_plan(stop=["false"], stop_seconds=1)
    assert "still running" in site.deploy(code=1)["reason"]
    assert (site.folder / "pid").read_text() == pid and site.status()["stage"] == "running"

    said = site.folder / "said"
    site.manage_hastily(f"until grep -q Keeping {said}; do sleep 0.1; done")
    deploy = shlex.join(map(str, (site.program, "deploy", "--plan", site.plan, "--json")))
    ending = json.loads(run("bash", "-c", f"{deploy} 2>{said}", code=1).stdout)
    assert ending["outcome"] == "refused" and (site.folder / "pid").read_text() != pid
    assert (site.status()["stage"], site.status()["config_hash"]) == ("running", first)


def test_a_one_way_deploy_that_fails_leaves_its_host_running(site: Site) -> None:
    site.start("run", "--feed", "synthetic", "--from", "2025-01-01")
    older = site.build("older", f"{SAYS_FORMAT_1}\n[[ $1 != state ]] || exit 1")
    older.replace(site.program)
    once = f'[[ $1 != run ]] || ! mkdir "{site.folder}/crashed" || exit 1'
    site.set_plan(start_seconds=8)
    deploy = ("deploy", "--plan", site.plan, "--binary", site.build("newer", once), "--one-way")
    assert site.rickbrain.json(*deploy, code=1)["outcome"] == "stranded"
    assert site.status()["stage"] == "running"


@pytest.mark.parametrize("broker", ["connected 1", "connected 0"])
def test_a_build_that_cannot_talk_to_the_terminal_is_rolled_back(
    stand: Stand, site: Site, broker: str
) -> None:
    site.start("muscle")
    site.set_plan(start_seconds=10)
    site.attach(stand, f"set {broker}")
    until(lambda: (site.status()["terminal"] is None) == (broker == "connected 0"))
    site.commit(loss_cooldown_hours=9)
    assert site.deploy()["outcome"] == "deployed", "neither market nor broker is the build's fault"

    ending = site.deploy("--binary", site.build("deaf", DEAF), code=1)
    assert ending["outcome"] == "rolled_back" and "cannot talk to the terminal" in ending["reason"]
    assert site.program.read_bytes() == site.rickbrain.path.read_bytes()
    until(lambda: site.status()["expert_connected"])
    (subject,) = site.mail.subjects()
    assert "rolled back" in subject


def test_a_build_for_another_expert_advisor_goes_in_only_one_way(stand: Stand, site: Site) -> None:
    site.start("muscle")
    site.attach(stand)
    later = site.build("later", f"{SAYS_PROTOCOL_99}\n{DEAF}")
    refusal = site.deploy("--binary", later, code=1)
    assert refusal["outcome"] == "refused" and "--one-way" in refusal["reason"]
    ending = site.deploy("--binary", later, "--one-way")
    assert ending["outcome"] == "deployed" and "Expert Advisor" in "".join(ending["changes"])
    assert (site.status()["stage"], site.status()["expert_connected"]) == ("running", False)


def test_a_webhook_is_not_handed_to_the_programs_that_a_deploy_runs(site: Site) -> None:
    site.start("muscle")
    site.mail.environment["ALERT_SLACK_URL"] = "http://127.0.0.1:1/s3cret"
    build = site.build("nosy", f"echo ${{ALERT_SLACK_URL-unset}} >>{site.folder / 'seen'}")
    site.deploy("--check", "--binary", build)
    assert set((site.folder / "seen").read_text().split()) == {"unset"}


def test_the_watchdog_mails_an_outage_once_and_its_end(site: Site) -> None:
    site.start("muscle")
    stamp = site.folder / "done"
    stamp.touch()
    watch = ("watchdog", f"muscle={site.address}", "--state", site.folder / "outages.json")
    watch += ("--backup-stamp", stamp, "--grace", 0)
    assert site.ask(*watch)["ok"], "an absent broker is the muscle's own to report"
    run(site.service, "stop")
    for _ in range(2):
        assert "no host answers" in site.ask(*watch, code=1)["checks"][0]["problem"]
    run(site.service, "start")
    until(lambda: site.status().get("stage") == "running")
    os.utime(stamp, (0, stamp.stat().st_mtime - 16 * 60))
    site.ask(*watch, code=1)
    mailed = [subject.removeprefix("[RickBrain] ") for subject in site.mail.subjects()]
    assert mailed == ["muscle is down", "muscle is up again", "backup is down"]
