"""The real programs around a host: a mail server, a NATS cluster, and any other process."""

import json
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO
from urllib.request import ProxyHandler, build_opener

from live import until

ROOT = Path(__file__).resolve().parents[2]
OPS = ROOT / "ops"


def run(*command: object, code: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
    words = [str(part) for part in command]
    options["env"] = os.environ | options.get("env", {})
    done = subprocess.run(words, capture_output=True, text=True, timeout=1_200, **options)
    assert done.returncode == code, f"{words}\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
    return done


def open_to_others(top: Path) -> list[Path]:
    assert top.exists()
    return [path for path in (top, *top.rglob("*")) if path.stat().st_mode & 0o007]


def fetch(port: int, path: str) -> Any:
    """None while nothing answers."""
    with suppress(OSError):
        return json.load(build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}"))
    return None


class Process:
    """With its children, until `stack` closes. `lines` is its standard error."""

    def __init__(self, stack: ExitStack, *command: object, **options: Any) -> None:
        options["env"] = os.environ | options.get("env", {})
        self.lines: list[str] = []
        self.process = subprocess.Popen(
            [str(part) for part in command],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **options,
        )
        self.reader = threading.Thread(target=self._read)
        self.reader.start()
        stack.callback(self.kill)

    def _read(self) -> None:
        for line in self.process.stderr:
            self.lines.append(line)

    def said(self, text: str) -> list[str]:
        return [line for line in self.lines if text in line]

    def wait_for(self, text: str, times: int = 1) -> str:
        until(lambda: len(self.said(text)) >= times or not self.reader.is_alive())
        assert len(self.said(text)) >= times, self.lines[-5:]
        return self.said(text)[times - 1]

    def kill(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Mail:
    """Mailpit, which insists on STARTTLS and a password."""

    def __init__(
        self, stack: ExitStack, folder: Path, free_port: Callable[[], int], *options: str
    ) -> None:
        key, certificate, users = folder / "mail.key", folder / "mail.pem", folder / "mail.users"
        run(
            *("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=localhost"),
            *("-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=CA:FALSE"),
            *("-keyout", key, "-out", certificate),
        )
        users.write_text("guard:s3cret\n")
        smtp, self.port = free_port(), free_port()
        Process(
            stack,
            *("mailpit", "--smtp", f"127.0.0.1:{smtp}", "--listen", f"127.0.0.1:{self.port}"),
            *("--smtp-tls-cert", certificate, "--smtp-tls-key", key, "--smtp-auth-file", users),
            *("--smtp-require-starttls", "--disable-version-check", "--smtp-disable-rdns"),
            *("--quiet", *options),
        )
        until(lambda: fetch(self.port, "/api/v1/messages"))
        self.environment = {
            "SMTP_SERVER": "localhost",
            "SMTP_PORT": str(smtp),
            "SMTP_USER": "guard",
            "SMTP_PASS": "s3cret",
            "ALERT_EMAIL_RECIPIENT": "trader@example.com",
            "SSL_CERT_FILE": str(certificate),
        }

    def subjects(self) -> list[str]:
        return [one["Subject"] for one in fetch(self.port, "/api/v1/messages")["messages"]][::-1]


def login(user: str) -> dict[str, str]:
    return {"NATS_USER": user, "NATS_PASSWORD": f"pass-of-{user}"}


class Nats:
    """Three servers, on the config that is shipped."""

    def __init__(self, stack: ExitStack, folder: Path, free_port: Callable[[], int]) -> None:
        self.stack, self.folder, ports = stack, folder, set()
        until(lambda: ports.add(free_port()) or len(ports) == 9)
        self.clients, self.routes, self.monitors = ([ports.pop() for _ in "abc"] for _ in "abc")
        self.url = ",".join(f"nats://127.0.0.1:{port}" for port in self.clients)
        self.nodes: dict[int, Process] = {}
        self.start(0, 1, 2)
        until(self.is_whole)

    def is_whole(self) -> bool:
        """At a first start, two servers now and then elect a leader and leave the third out."""
        for _ in range(50):
            reports = [fetch(monitor, "/jsz") or {} for monitor in self.monitors]
            if any(len(one.get("meta_cluster", {}).get("replicas", [])) == 2 for one in reports):
                return True
            time.sleep(0.1)
        self.kill(0, 1, 2)
        self.start(0, 1, 2)
        return False

    def start(self, *nodes: int) -> None:
        routes = ", ".join(f"nats://127.0.0.1:{port}" for port in self.routes)
        for node in nodes:
            settings = {
                "NATS_NODE": f"n{node}",
                "NATS_LISTEN": f'"127.0.0.1:{self.clients[node]}"',
                "NATS_CLUSTER_LISTEN": f'"127.0.0.1:{self.routes[node]}"',
                "NATS_ROUTES": f"[{routes}]",
                "NATS_STORE": f'"{self.folder}/n{node}"',
            }
            for user in ("relay", "follow", "lab"):
                settings[f"NATS_{user.upper()}_PASSWORD"] = login(user)["NATS_PASSWORD"]
            # Monitoring takes the clients' address.
            options = ("-c", OPS / "nats/server.conf", "-m", self.monitors[node])
            self.nodes[node] = Process(self.stack, "nats-server", *options, env=settings)
            self.nodes[node].wait_for("Server is ready")

    def kill(self, *nodes: int) -> None:
        for node in nodes:
            self.nodes.pop(node).kill()

    def stream(self, name: str) -> Any:
        """As its leader sees it, or None."""
        for node in self.nodes:
            report = fetch(self.monitors[node], "/jsz?streams=true&consumers=true") or {}
            for account in report.get("account_details", []):
                for one in account.get("stream_detail", []):
                    if one["name"] == name and one["cluster"].get("leader") == f"n{node}":
                        return one | {"node": node}
        return None

    @contextmanager
    def connected(self, user: str) -> Iterator[tuple[socket.socket, BinaryIO]]:
        """The bare protocol, so that the tests do not read through the code that they check."""
        with socket.create_connection(("127.0.0.1", self.clients[min(self.nodes)]), 60) as link:
            hello = {"verbose": False, "user": user, "pass": login(user)["NATS_PASSWORD"]}
            link.sendall(f"CONNECT {json.dumps(hello)}\r\nSUB _INBOX.test 1\r\n".encode())
            yield link, link.makefile("rb")

    def may_publish(self, user: str, subject: str) -> bool:
        with self.connected(user) as (link, wire):
            link.sendall(f"PUB {subject} 0\r\n\r\nPING\r\n".encode())
            return next(line for line in wire if line.startswith((b"PONG", b"-ERR"))) == b"PONG\r\n"

    def ask(self, user: str, requests: list[tuple[str, bytes]]) -> Iterator[Any]:
        with self.connected(user) as (link, wire):
            for subject, body in requests:
                link.sendall(f"PUB {subject} _INBOX.test {len(body)}\r\n".encode() + body + b"\r\n")
                while not (line := wire.readline()).startswith((b"MSG", b"-ERR")):
                    assert line, "the server hung up"
                    link.sendall(b"PONG\r\n" if line.startswith(b"PING") else b"")
                is_refused = line.startswith(b"-ERR")
                yield line.decode() if is_refused else json.loads(wire.read(int(line.split()[-1])))
