"""A running host's HTTP API, for a strategy that runs outside it. `docs/api.md` has the routes."""

from __future__ import annotations

import contextlib
import ipaddress
import json
import os
import re
import ssl
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from ._binary import Error

ANSWER_SECONDS = 15
FIRST_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.S)


class Answer(NamedTuple):
    """A refusal is an answer too."""

    status: int
    body: Any


class Host:
    """Only loopback is called in clear. Elsewhere the token goes to no other than the holder of
    `certificate`, the file that `rickbrain certificate --out` wrote on the host. Without one, the
    system's authorities must vouch for the host's name.

    The token and the certificate default to RICKBRAIN_TOKEN and RICKBRAIN_CERTIFICATE.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:8080",
        token: str | None = None,
        certificate: str | os.PathLike[str] | None = None,
    ) -> None:
        url = urlsplit(address if "://" in address else f"http://{address}")
        if url.scheme not in ("http", "https") or not url.hostname:
            raise Error(f"{address!r} is not an address such as 127.0.0.1:8080")
        token = token or os.environ.get("RICKBRAIN_TOKEN")
        certificate = certificate or os.environ.get("RICKBRAIN_CERTIFICATE")
        self._place = url.netloc
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self._tls: ssl.SSLContext | None = None
        if certificate:
            self._tls = _pinning(Path(certificate))
        elif url.scheme == "https" or not _is_loopback(url.hostname):
            self._tls = ssl.create_default_context()

    def get(self, path: str) -> Answer:
        return self._call("GET", path, None)

    def post(self, path: str, body: object) -> Answer:
        return self._call("POST", path, json.dumps(body))

    def events(self, **query: str) -> Iterator[Any]:
        """Records as they are committed. It needs the `websockets` package."""
        from websockets.sync.client import connect

        url = f"{'wss' if self._tls else 'ws'}://{self._place}/api/v1/events?{urlencode(query)}"
        with (
            self._explained(),
            connect(url, ssl=self._tls, additional_headers=self._headers, proxy=None) as records,
        ):
            yield from map(json.loads, records)

    def _call(self, method: str, path: str, body: str | None) -> Answer:
        connection = (
            HTTPSConnection(self._place, timeout=ANSWER_SECONDS, context=self._tls)
            if self._tls
            else HTTPConnection(self._place, timeout=ANSWER_SECONDS)
        )
        with self._explained(), contextlib.closing(connection):
            connection.request(method, path, body, self._headers)
            answer = connection.getresponse()
            return Answer(answer.status, json.load(answer))

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ssl.SSLCertVerificationError as cause:
            raise Error(
                f"{self._place} is not a host that is known here, and was sent nothing "
                f"({cause.verify_message}); give `certificate` what `rickbrain certificate` "
                "prints on that host"
            ) from cause
        except (OSError, HTTPException, json.JSONDecodeError) as cause:
            raise Error(f"no host answers at {self._place}: {cause}") from cause


def _pinning(file: Path) -> ssl.SSLContext:
    """Believes the file's first certificate, under any name, and not the chain behind it."""
    try:
        saved = file.read_bytes()
        first = FIRST_CERTIFICATE.search(saved.decode(json.detect_encoding(saved), "replace"))
        if first is None:
            raise Error(f"{file}: it holds no certificate as PEM")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=first.group())
    except OSError as cause:
        raise Error(f"{file}: {cause}") from cause
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
