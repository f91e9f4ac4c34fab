"""Relaying, following, restoring and lab work, on a real cluster of three."""

import base64
import hashlib
import io
import json
import shutil
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest
from background import EAGER
from components import Nats, Process, login, open_to_others, run
from conftest import Rickbrain
from live import Home, Host, until

FEED = ("--feed", "synthetic", "--from", "2025-01-01")


@pytest.fixture(scope="module")
def nats(tmp_path_factory: pytest.TempPathFactory, free_port: Callable[[], int]) -> Iterator[Nats]:
    with ExitStack() as stack:
        yield Nats(stack, tmp_path_factory.mktemp("nats"), free_port)


class Client:
    """The binary, logged in as the user that each command is meant for."""

    def __init__(self, rickbrain: Rickbrain, nats: Nats, stack: ExitStack) -> None:
        self.rickbrain, self.url, self.stack = rickbrain, nats.url, stack

    def start(self, *arguments: Any, **options: Any) -> Process:
        command = (self.rickbrain.path, *arguments, "--nats", self.url)
        return Process(self.stack, *command, env=login(arguments[0]), **options)

    def once(self, *arguments: Any, code: int = 0) -> Any:
        command = (self.rickbrain.path, *arguments, "--nats", self.url, "--once", "--json")
        done = run(*command, code=code, env=login(arguments[0]))
        return done.stderr if code else json.loads(done.stdout)

    def verified(self, log: Path) -> dict[str, Any]:
        """Each stream's hash, and how many signed seals it has."""
        streams = self.rickbrain.json("log", "verify", "--log", log)["streams"]
        return {one["stream"]: (one["head"], one["signed_segments"]) for one in streams}

    def trade(self, home: Home, to: str, *more: object) -> None:
        options = ("--config", home.path, "--listen", "127.0.0.1:0", "--speed", "max")
        self.rickbrain.run("run", *options, *FEED, "--to", to, *more)


@pytest.fixture
def client(rickbrain: Rickbrain, nats: Nats) -> Iterator[Client]:
    with ExitStack() as stack:
        yield Client(rickbrain, nats, stack)


def number(data: io.BytesIO) -> int:
    first = data.read(1)[0]
    return first if first < 251 else int.from_bytes(data.read(2 ** (first - 250)), "little")


def published(nats: Nats, account: str) -> dict[str, list[tuple[int, int]]]:
    """For each role, where each batch begins and ends, read as schemas/nats.md says."""
    name = f"rickbrain-log-{account}"
    seqs = range(1, until(lambda: nats.stream(name))["state"]["last_seq"] + 1)
    gets = [(f"$JS.API.STREAM.MSG.GET.{name}", b'{"seq":%d}' % seq) for seq in seqs]
    spans: dict[str, list[tuple[int, int]]] = {}
    parts = {}
    for answer in nats.ask("follow", gets):
        role = answer["message"]["subject"].split(".")[3]
        payload = base64.b64decode(answer["message"]["data"])
        if role == "part":
            parts[hashlib.sha256(payload).digest()] = payload
            continue
        data = io.BytesIO(payload[1:])
        if payload[0] == 2:
            data = io.BytesIO(b"".join(parts[data.read(32)] for _ in range(number(data))))
        _, after, _ = number(data), number(data), data.read(32)
        for _ in range(number(data)):
            number(data), data.read(number(data))
        spans.setdefault(role, []).append((after, number(data)))
    return spans


def test_a_follower_equals_the_source_through_a_failover_and_an_outage(
    client: Client, nats: Nats, start: Callable[..., Host], tmp_path: Path
) -> None:
    rickbrain, name = client.rickbrain, "rickbrain-log-main"
    home, copy = Home(rickbrain, tmp_path / "home"), tmp_path / "copies/main"
    (home.path / "thresholds.json").write_text(EAGER)
    host = start(home, "run", *FEED, "--speed", 40_000)
    host.wait_for("started")
    key = home.ask("log", "key")["public_key"]
    relaying = ("relay", "--log", home.log, "--account", "main")
    # Two at once, and neither may publish what the other has.
    relays = [client.start(*relaying) for _ in range(2)]
    follower = client.start("follow", "--into", copy.parent, "--account", "main", "--key", key)

    def messages() -> int:
        return until(lambda: nats.stream(name))["state"]["last_seq"]

    until(lambda: messages() > 10 and list(copy.glob("muscle-*/*.seg")))
    stream = until(lambda: nats.stream(name))
    assert len(stream["cluster"]["replicas"]) == 2
    nats.kill(stream["node"])
    killed_at, before = time.monotonic(), messages()
    until(lambda: messages() > before + 2)
    print(f"relaying again {time.monotonic() - killed_at:.1f} s after the leader was killed")

    nats.kill(*nats.nodes)
    seen = len(host.lines)
    host.wait_for("position_closed", host.lines.index(host.wait_for("position_opened", seen)))
    host.wait_for_status(lambda status: status["health"] == "healthy")
    host.stop()
    source = client.verified(home.log)
    assert client.verified(copy) != source

    relays[0].kill()
    nats.start(0, 1, 2)
    until(lambda: client.verified(copy) == source)
    assert not follower.said("fork") and not follower.said("passed over")
    for role, spans in published(nats, "main").items():
        (head,) = [head for stream, (head, _) in source.items() if stream.startswith(role)]
        assert [after for after, _ in spans] + [head["seq"]] == [0] + [end for _, end in spans]
    assert client.once(*relaying)["records_added"] == 0
    print(f"{sum(head['seq'] for head, _ in source.values())} records in {messages()} messages")


def test_a_lost_host_is_restored_and_a_fork_is_followed(
    client: Client, nats: Nats, tmp_path: Path
) -> None:
    rickbrain, copies = client.rickbrain, tmp_path / "copies"
    home, old = Home(rickbrain, tmp_path / "home"), tmp_path / "old"
    # The config is recorded, so this makes a commit that no one message can hold.
    for file in (home.path / "compliance.yaml", home.path / "thresholds.json"):
        file.write_bytes(file.read_bytes().ljust(256 << 10, b"\n"))
    relaying = ("relay", "--log", home.log, "--account", "lost")
    following = ("follow", "--into", copies, "--account", "lost")
    client.trade(home, "2025-01-02")
    client.once(*relaying)
    source = client.verified(home.log)
    assert until(lambda: nats.stream("rickbrain-log-lost"))["state"]["num_subjects"] > 2

    home.log.rename(old)
    restore = (rickbrain.path, "log", "restore", "--from", nats.url, "--log", home.log, "--account")
    assert "these are" in run(*restore, "misspelt", code=2, env=login("follow")).stderr
    run(*restore, "lost", env=login("follow"))
    assert client.verified(home.log) == source
    client.trade(home, "2025-01-03")
    assert home.replays() and client.once(*relaying)["records_added"] > 0
    client.once(*following)
    first = client.verified(home.log)
    assert client.verified(copies / "lost") == first
    assert open_to_others(copies / "lost") == open_to_others(home.log) == []
    run("chmod", "-R", "o=rX", copies)

    from_old = ("relay", "--log", old, "--account", "lost")
    assert client.once(*from_old)["records_added"] == 0, "an old copy is merely behind"
    client.trade(home, "2025-01-03", "--log", old)
    client.once(*from_old)
    client.once(*following)
    held = client.verified(copies / "lost")
    assert {name: it for name, it in held.items() if ".fork-" not in name} == client.verified(old)
    assert [it for name, it in held.items() if ".fork-" in name] == list(first.values())
    assert open_to_others(copies / "lost") == []


def test_followers_take_nothing_that_they_cannot_verify(
    client: Client, nats: Nats, tmp_path: Path
) -> None:
    homes = [Home(client.rickbrain, tmp_path / name) for name in ("one", "two")]
    for home in homes:
        client.trade(home, "2025-01-01T01:00:00Z")
        client.once("relay", "--log", home.log, "--account", home.path.name)
    mixed = client.once("relay", "--log", homes[1].log, "--account", "one", code=2)
    assert "under another name" in mixed

    junk = [("rickbrain.log.one.muscle", b"\x01junk")]
    assert "Permissions Violation" in next(nats.ask("follow", junk))
    assert next(nats.ask("relay", junk))["seq"]
    client.trade(homes[0], "2025-01-01T02:00:00Z")
    client.once("relay", "--log", homes[0].log, "--account", "one")
    both = ("follow", "--account", "one", "--account", "two", "--into")
    client.once(*both, tmp_path / "copies")
    for home in homes:
        assert client.verified(tmp_path / "copies" / home.path.name) == client.verified(home.log)

    key = homes[0].ask("log", "key")["public_key"]
    assert "none of the keys" in client.once(*both, tmp_path / "pinned", "--key", key, code=1)
    assert client.verified(tmp_path / "pinned/one") == client.verified(homes[0].log)

    everything = (client.rickbrain.path, "follow", "--into", tmp_path / "all", "--once", "--nats")
    assert "refuses the login" in run(*everything, nats.url, code=2).stderr
    secret = run(*everything, nats.url.replace("//", "//me:s3cret@"), code=2).stderr
    assert "NATS_PASSWORD" in secret and "s3cret" not in secret


def test_a_lone_server_that_has_lost_its_disk_is_filled_again(
    client: Client, tmp_path: Path, free_port: Callable[[], int]
) -> None:
    home, port = Home(client.rickbrain, tmp_path / "home"), free_port()
    client.url = f"127.0.0.1:{port}"
    client.trade(home, "2025-01-01T01:00:00Z")
    relay = client.start("relay", "--log", home.log, "--account", "lone")
    relay.wait_for("Waiting for NATS")
    client.start("follow", "--into", tmp_path)
    for hour in (2, 3):
        store = ("--jetstream", "--store_dir", tmp_path / f"store-{hour}")
        server = Process(client.stack, "nats-server", "-a", "127.0.0.1", "-p", port, *store)
        client.trade(home, f"2025-01-01T0{hour}:00:00Z")
        source = client.verified(home.log)
        until(lambda: list(tmp_path.glob("lone/brain-*")))
        until(lambda source=source: client.verified(tmp_path / "lone") == source)
        server.kill()
    assert relay.said("one replica")


def test_a_sweep_over_two_workers_survives_one(
    client: Client, nats: Nats, shared: Path, tmp_path: Path
) -> None:
    config = Home(client.rickbrain, tmp_path / "home").path
    (config / "thresholds.json").write_text(EAGER)
    data = (shared / "data/market/btcusd_m5_2025.csv", "--symbol", "BTCUSD", "--config", config)
    data += ("--to", "2025-03-01", "--json")
    sweep = ("lab", "sweep", *data, "--gap-days", 2, "--random-runs", 3)

    def holds_a_job() -> bool:
        consumers = (nats.stream("rickbrain-jobs") or {}).get("consumer_detail", [])
        return any(one["num_ack_pending"] for one in consumers)

    doomed = client.start("lab", "worker")
    with (tmp_path / "spread.json").open("w") as out:
        spread = client.start(*sweep, stdout=out)
    # Frozen, so that it surely dies in the middle of a job, and after it has finished one.
    for job in range(2, 7):
        doomed.wait_for("Running a job", job)
        doomed.process.send_signal(signal.SIGSTOP)
        until(lambda: "(stopped)" in Path(f"/proc/{doomed.process.pid}/status").read_text())
        if holds_a_job():
            break
        doomed.process.send_signal(signal.SIGCONT)
    survivor = client.start("lab", "worker")
    survivor.wait_for("Taking the trials")
    doomed.kill()

    local = client.rickbrain.run(*sweep).stdout
    assert spread.process.wait(600) == 0, spread.lines
    assert survivor.said("Taking over") and len(survivor.said("Fetching the prices")) == 1

    def report(text: str) -> Any:
        return json.loads(text) | {"started_at": None}

    assert report((tmp_path / "spread.json").read_text()) == report(local)
    assert len(report(local)["trials"]) == 27

    challenge = ("lab", "challenge", *data, "--days", 10, "--every", 20, "--paths", 1)
    remote = run(client.rickbrain.path, *challenge, "--nats", nats.url, env=login("lab"))
    assert report(remote.stdout) == report(client.rickbrain.run(*challenge).stdout)

    program = shutil.copy(config / "strategies/breakout.py", tmp_path / "mine.py")
    own = (
        "lab",
        "sweep",
        *data,
        "--strategy",
        program,
        "--vary",
        "lookback=10,30",
        "--gap-days",
        2,
    )
    jobs = len(survivor.said("Running a job"))
    remote = run(client.rickbrain.path, *own, "--nats", nats.url, env=login("lab"))
    assert report(remote.stdout) == report(client.rickbrain.run(*own).stdout)
    assert len(survivor.said("Running a job")) > jobs


def test_only_the_lab_may_acknowledge_and_only_jobs_in_either_form(nats: Nats) -> None:
    def may(user: str, subject: str) -> bool:
        return nats.may_publish(user, f"$JS.ACK.{subject}.worker.1.2.3.4.5")

    for before in ("", "_.account.", "domain.account."):
        assert may("lab", f"{before}rickbrain-jobs")
        assert not may("lab", f"{before}rickbrain-log-main")
        assert not may("follow", f"{before}rickbrain-jobs")


def test_a_job_that_cannot_be_acknowledged_is_not_run_and_fails_its_run(
    client: Client, shared: Path, tmp_path: Path, free_port: Callable[[], int]
) -> None:
    port, settings = free_port(), tmp_path / "server.conf"
    lab = {"user": "lab", "password": login("lab")["NATS_PASSWORD"]}
    users = [lab | {"permissions": {"publish": {"deny": "$JS.ACK.>"}}}]
    settings.write_text(json.dumps({"authorization": {"users": users}}, indent=1))
    options = (
        "-c",
        settings,
        "-a",
        "127.0.0.1",
        "-p",
        port,
        "--jetstream",
        "--store_dir",
        tmp_path,
    )
    Process(client.stack, "nats-server", *options).wait_for("Server is ready")
    client.url = f"127.0.0.1:{port}"
    worker = client.start("lab", "worker")
    data = (shared / "data/market/btcusd_m5_2025.csv", "--symbol", "BTCUSD", "--to", "2025-02-01")
    asker = client.start("lab", "challenge", *data, "--days", 10, "--every", 20, "--paths", 1)
    for process in (asker, worker):
        process.wait_for("takes no acknowledgement")
        assert process.process.wait(600) == 1
    assert not worker.said("Running a job")
