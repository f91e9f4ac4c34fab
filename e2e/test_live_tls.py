"""The API and the console off loopback, for our commands, the Python module, curl and a browser."""

import contextlib
import hashlib
import json
import os
import ssl
import subprocess
from collections.abc import Callable, Iterator
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path

import pytest
import rickbrain as module
from conftest import Rickbrain
from live import Home, Host, pair, tick_feed, until
from network import ADDRESS, own_network
from relay import Relay

Start = Callable[..., Host]
API, CONSOLE = f"{ADDRESS}:8080", f"{ADDRESS}:8083"
STATUS = "/api/v1/status"


@pytest.fixture
def home(rickbrain: Rickbrain, tmp_path: Path) -> Iterator[Home]:
    with own_network():
        yield Home(rickbrain, tmp_path / "home")


def serve(home: Home, start: Start, settings: str = "", listen: str = API) -> Host:
    (home.path / "host.toml").write_text(settings)
    host = start(home, "run", "--listen", listen, *tick_feed(home.path, 20))
    host.wait_for("link_up")
    return host


def from_afar(home: Home, token: str, *arguments: object, **more: object) -> tuple[int, str]:
    """A command on a machine that has a token and nothing else."""
    bare = home.path.parent / "bare"
    bare.mkdir(exist_ok=True)
    command = [str(part) for part in (home.rickbrain.path, *arguments)]
    environment = os.environ | {"RICKBRAIN_TOKEN": token} | {k: str(v) for k, v in more.items()}
    done = subprocess.run(command, cwd=bare, env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def curl(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = ["curl", "--silent", "--noproxy", "*", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def shown(address: str) -> bytes:
    host, port = address.split(":")
    return ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate((host, int(port))))


def issue(folder: Path, name: str, authority: str | None = None) -> Path:
    """An authority's own certificate, or one that it signs for ADDRESS."""
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
    if authority:
        command += ["-CA", f"{authority}.pem", "-CAkey", f"{authority}.key"]
        command += ["-addext", f"subjectAltName=IP:{ADDRESS}"]
        command += ["-addext", "basicConstraints=CA:FALSE"]
    command += ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / f"{name}.pem"


def test_off_loopback_nothing_is_served_in_clear_and_every_caller_pins(
    rickbrain: Rickbrain, home: Home, start: Start, tmp_path: Path
) -> None:
    host, token = serve(home, start), home.token("read,operate")
    for path, body in [("/health", None), (STATUS, None), ("/api/v1/halt", {})]:
        code, answer = host.http(path, token, body)
        assert (code, answer["error"]) == (426, "tls_required")
    assert (
        home.ask("status")["halts"] == home.ask("status", "--url", f"https://{API}")["halts"] == []
    )

    ours, other = tmp_path / "ours.pem", tmp_path / "other.pem"
    printed = home.ask("certificate", "--out", ours)
    assert printed["sha256"] == hashlib.sha256(shown(API)).hexdigest()
    Home(rickbrain, tmp_path / "other").ask("certificate", "--out", other)
    bearer = ("-H", f"Authorization: Bearer {token}", f"https://{API}{STATUS}")
    assert json.loads(curl("--cacert", ours, *bearer).stdout)["host"] == "muscle"
    assert curl("--cacert", other, *bearer).returncode == 60

    # As a redirection in Windows PowerShell saves it.
    ours.write_text(printed["certificate"], encoding="utf-16", newline="\r\n")
    # As scripts spelt it before there was TLS.
    for url in (API, f"http://{API}"):
        assert from_afar(home, token, "status", "--url", url, RICKBRAIN_CERTIFICATE=ours)[0] == 0
        for pin in ((), ("--certificate", other)):
            code, said = from_afar(home, token, "halt", "--url", url, *pin)
            assert code == 1 and "was sent nothing" in said, said
    assert module.Host(API, token, ours).get(STATUS).body["halts"] == []
    for certificate in (other, None):
        stranger = module.Host(API, token, certificate)
        with pytest.raises(module.Error, match="was sent nothing"):
            stranger.post("/api/v1/halt", {})
        with pytest.raises(module.Error, match="was sent nothing"):
            next(stranger.events())
    assert next(module.Host(API, token, ours).events(after="start"))["type"] == "config_loaded"

    # A deploy's user may read neither secret.
    operator = (home.path / "secrets/operator.token").read_text().strip()
    (home.path / "secrets").rename(tmp_path / "hidden")
    assert from_afar(home, operator, "halt", "--config", home.path)[0] == 0
    (tmp_path / "hidden").rename(home.path / "secrets")
    host.stop()
    serve(home, start)
    assert module.Host(API, token, ours).get(STATUS).body["halts"] == ["operator"]


def test_a_paired_brain_commands_its_muscle_with_no_further_step_and_shows_a_relay_no_token(
    rickbrain: Rickbrain, home: Home, start: Start, tmp_path: Path
) -> None:
    brain, token = Home(rickbrain, tmp_path / "brain"), home.token("operate")
    with contextlib.closing(Relay(API)) as relay:
        pair(home, brain, relay.address)
        muscle = start(home, "muscle", "--listen", API, *tick_feed(home.path, 20))
        start(brain, "brain").wait_for("link_up")
        until(lambda: home.ask("status")["stage"] == "running")
        assert from_afar(home, token, "halt", "--config", brain.path)[0] == 0
        assert home.ask("status")["halts"] == ["operator"] and not relay.holds(token)
        # The relay does find one that is sent in clear.
        assert module.Host(relay.address, token).get(STATUS).status == 426 and relay.holds(token)
    muscle.stop()


def test_the_users_certificate_is_served_and_renewed_and_a_broken_one_stops_nothing(
    home: Home, start: Start
) -> None:
    authority, token = issue(home.path, "authority"), home.token("read")
    host = serve(home, start, '[tls]\ncertificate = "mine.pem"\nkey = "mine.key"\n')
    assert "mine.pem" in host.wait_for("bad_certificate")["message"]
    checks = {one["check"]: one for one in home.ask("doctor", code=1)["checks"]}
    assert checks["tls"]["verdict"] == "failed" and home.ask("status")["stage"] == "running"

    for _ in ("issued", "renewed"):
        mine = issue(home.path, "mine", "authority")
        assert shown(API) == ssl.PEM_cert_to_DER_cert(mine.read_text())
        assert home.ask("status")["stage"] == "running"
    status = ("status", "--url", f"https://{API}")
    assert from_afar(home, token, *status, SSL_CERT_FILE=authority)[0] == 0
    assert from_afar(home, token, *status)[0] == 1

    # A file with the whole chain pins the host, and not everybody whom its authority has signed.
    chain = home.path / "chain.pem"
    chain.write_text(mine.read_text() + authority.read_text())
    assert from_afar(home, token, *status, "--certificate", chain)[0] == 0
    assert module.Host(API, token, chain).get(STATUS).status == 200
    issue(home.path, "mine", "authority")
    assert "was sent nothing" in from_afar(home, token, *status, "--certificate", chain)[1]
    with pytest.raises(module.Error, match="was sent nothing"):
        module.Host(API, token, chain).get(STATUS)


@pytest.mark.parametrize("slip", ['certificate = "mine.pem"', 'names = ["münchen"]'])
def test_a_slip_in_the_settings_stops_no_start(home: Home, start: Start, slip: str) -> None:
    assert (
        "host.toml" in serve(home, start, f"[tls]\n{slip}").wait_for("bad_certificate")["message"]
    )
    verdicts = {one["check"]: one["verdict"] for one in home.ask("doctor", code=1)["checks"]}
    assert verdicts["tls"] == "failed" and shown(API)


def test_plain_http_is_for_loopback_and_for_a_proxy_that_the_owner_names(
    home: Home, start: Start
) -> None:
    host = serve(home, start, "allow_wildcard = true\n", listen="0.0.0.0:8080")
    health = ("--output", "/dev/null", "--write-out", "%{http_code}")
    assert curl(*health, "http://127.0.0.1:8080/health").stdout in ("200", "503")
    assert curl(*health, f"http://{API}/health").stdout == "426"
    host.stop()
    serve(home, start, "[tls]\nallow_plain = true\n")
    assert curl(*health, f"http://{API}/health").stdout in ("200", "503")


@pytest.mark.parametrize("by_itself", [False, True])
def test_the_console_sends_a_bookmark_on_to_tls_and_keeps_its_cookie_there(
    home: Home, start: Start, by_itself: bool
) -> None:
    host = serve(home, start, "" if by_itself else f'[console]\nlisten = "{CONSOLE}"\n')
    token, form = home.token("read"), {"Content-Type": "application/x-www-form-urlencoded"}
    with contextlib.ExitStack() as stack:
        if by_itself:
            command = ["console", "--json", "--log", home.log, "--config", home.path]
            command = [str(part) for part in (home.rickbrain.path, *command, "--listen", CONSOLE)]
            console = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(console.kill)
            about = json.loads(console.stdout.readline())
        else:
            about = host.wait_for("console") | home.ask("certificate")
        assert about["url"] == f"https://{CONSOLE}/"

        def ask(connection: HTTPConnection, *request: object) -> tuple[int, dict[str, str]]:
            with contextlib.closing(connection):
                connection.request(*request)
                answer = connection.getresponse()
                return answer.status, dict(answer.getheaders())

        code, headers = ask(HTTPConnection(CONSOLE), "GET", "/trades?page=2")
        assert (code, headers["location"]) == (307, f"https://{CONSOLE}/trades?page=2")
        sign_in = ("POST", "/sign-in", f"token={token}", form)
        assert ask(HTTPConnection(CONSOLE), *sign_in)[0] == 426
        tls = ssl.create_default_context(cadata=about["certificate"])
        cookie = ask(HTTPSConnection(CONSOLE, context=tls), *sign_in)[1]["set-cookie"]
        assert cookie.endswith("; Secure")
        page = ("GET", "/", None, {"Cookie": cookie.split(";")[0]})
        assert ask(HTTPSConnection(CONSOLE, context=tls), *page)[0] == 200
        assert ask(HTTPConnection(CONSOLE), *page)[0] == 307
