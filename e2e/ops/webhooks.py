"""A stand-in for ntfy, Telegram, Slack and Discord. It refuses what their documents refuse."""

import json
import re
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

SECRET = "Zq81hush"
FORMS = ("ntfy", "telegram", "slack", "discord", "webhook")


@dataclass
class Answer:
    status: int
    body: object = ""
    headers: dict[str, str] = field(default_factory=dict)


HANG = Answer(0)
TAKEN = {
    "ntfy": Answer(200, {"id": "hwQ2YpKdmg", "event": "message"}),
    "telegram": Answer(200, {"ok": True, "result": {"message_id": 1}}),
    "slack": Answer(200, "ok"),
    "discord": Answer(200, {"id": "1"}),
    "webhook": Answer(204),
}


@dataclass
class Call:
    at: float
    target: str
    headers: Message
    body: bytes
    #: What a reader sees, if it was taken.
    shown: str | None = None


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def json_of(call: Call, *keys: str) -> Any:
    assert call.headers["Content-Type"] == "application/json"
    sent = json.loads(call.body)
    assert set(sent) <= set(keys), "a field that the service does not have"
    return sent


def ntfy(call: Call) -> str:
    assert call.headers["Authorization"] == f"Bearer tk_{SECRET}"
    assert call.headers["Content-Type"].startswith("text/plain"), "Markdown would be rendered"
    assert len(call.body) < 4_096, "it would become an attachment"
    assert 1 <= int(call.headers["Priority"]) <= 5
    return call.body.decode()


def telegram(call: Call) -> str:
    assert call.target.endswith(f"/bot123:{SECRET}/sendMessage")
    sent = json_of(call, "chat_id", "text", "entities", "link_preview_options")
    assert sent["chat_id"] == "-100" and 1 <= units(sent["text"]) <= 4_096
    whole = {"type": "pre", "offset": 0, "length": units(sent["text"])}
    assert sent["entities"] == [whole], "@names and /commands outside it would be live"
    assert sent["link_preview_options"]["is_disabled"] is True
    return sent["text"]


def slack(call: Call) -> str:
    sent = json_of(call, "text", "mrkdwn", "unfurl_links", "unfurl_media")
    assert [sent[key] for key in ("mrkdwn", "unfurl_links", "unfurl_media")] == [False] * 3
    assert not re.search("[<>]|&(?!amp;|lt;|gt;)", sent["text"]), "a mention or a link"
    shown = sent["text"].replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    assert 1 <= units(shown) <= 4_000
    return shown


def discord(call: Call) -> str:
    assert parse_qs(urlsplit(call.target).query) == {"thread_id": ["7"], "wait": ["true"]}
    sent = json_of(call, "content", "allowed_mentions", "flags")
    assert units(sent["content"]) <= 2_000
    assert sent["allowed_mentions"] == {"parse": []} and sent["flags"] == 4
    before, fenced, after = sent["content"].split("```")
    assert before == after == "" and fenced.startswith("\n"), "Markdown would be rendered"
    return fenced.strip("\n")


def webhook(call: Call) -> str:
    sent = json_of(call, "id", "kind", "subject", "text")
    assert sent["kind"] in ("critical", "warning", "fill", "summary")
    return sent["text"]


READERS = dict(zip(FORMS, (ntfy, telegram, slack, discord, webhook), strict=True))


class Webhooks:
    """A channel gets the answers in its `script` first, and is served as it should be then."""

    def __init__(self, stack: ExitStack) -> None:
        self.calls: dict[str, list[Call]] = defaultdict(list)
        self.script: dict[str, list[Answer]] = defaultdict(list)
        self.faults: list[str] = []
        self.closing, owner = threading.Event(), self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                answer = owner.answer(Call(time.monotonic(), self.path, self.headers, body))
                if answer is HANG:
                    owner.closing.wait()
                    return
                text = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
                with suppress(OSError):
                    self.send_response(answer.status)
                    for header in (answer.headers | {"Content-Length": str(len(text))}).items():
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(text.encode())

            def log_message(self, *_: object) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        for step in (server.server_close, server.shutdown, self.closing.set):
            stack.callback(step)

    def answer(self, call: Call) -> Answer:
        name = call.target.split("/")[1]
        form = name.split("_")[0]
        try:
            assert all(value.isascii() for value in call.headers.values())
            shown = READERS[form](call)
            answer = self.script[name].pop(0) if self.script[name] else TAKEN[form]
            call.shown = shown if 200 <= answer.status < 300 else None
        except (AssertionError, KeyError, ValueError) as fault:
            self.faults.append(f"{name}: {fault!r} in {call.body!r}")
            answer = Answer(400)
        self.calls[name].append(call)
        return answer

    def environment(self, *names: str) -> dict[str, str]:
        """For channels such as `slack` and `slack_team`."""
        variables = {}
        for name in names:
            url = f"{self.url}/{name}"
            own = {
                "ntfy": {"URL": f"{url}/{SECRET}", "TOKEN": f"tk_{SECRET}"},
                "telegram": {"URL": url, "TOKEN": f"123:{SECRET}", "CHAT": "-100"},
                "discord": {"URL": f"{url}/{SECRET}?thread_id=7"},
            }.get(name.split("_")[0], {"URL": f"{url}/{SECRET}"})
            variables |= {f"ALERT_{name.upper()}_{key}": value for key, value in own.items()}
        return variables

    def shown(self, name: str) -> list[str]:
        assert not self.faults, self.faults[0]
        return [call.shown for call in self.calls[name] if call.shown]
