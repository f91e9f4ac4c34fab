"""Alerts against mailpit, a real ntfy server, and a stand-in for the other services."""

import json
import re
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

import pytest
from components import Mail, Process, fetch, run
from conftest import Rickbrain
from live import Home, Host, is_trading, signal_body, tick_feed, until
from programs import write_program
from webhooks import FORMS, HANG, SECRET, Answer, Webhooks

FreePort = Callable[[], int]
GOOD = ("ann@example.com", "bob@example.com")
HALTED = "Halted by"
MARKUP = (
    "@everyone <!channel> <@U1> /start <b>x</b> &lt; *bold* [bank](https://example.com/a) "
    "<https://example.com|bank> ```  ```` =?utf-8?q?=0D=0A?= é😀"
)


class Desk:
    """A muscle on a paper feed, started as often as a test likes."""

    def __init__(self, home: Home, start: Callable[..., Host]) -> None:
        self.home, self.start_host, self.feed = home, start, tick_feed(home.path, 5)
        self.token, self.entries = home.token("signal"), 0

    def start(self, environment: dict[str, str], command: str = "muscle") -> None:
        self.environment = environment
        self.host = self.start_host(self.home, command, *self.feed, environment=environment)
        self.hash = self.host.wait_for_status(is_trading)["config_hash"]

    def add_failing_program(self, problem: str) -> None:
        body = "def on_bar(self, market):\n    pass\nraise ValueError(open({!r}).read())"
        (file := self.home.path / "problem.txt").write_text(problem)
        write_program(self.home.path / "strategies/mine.py", body.format(str(file)))
        listed = {"name": "mine", "program": "strategies/mine.py", "symbols": ["BTCUSD"]}
        (self.home.path / "strategies.yaml").write_text(json.dumps([listed]))

    def buy(self) -> None:
        self.entries += 1
        body = signal_body(self.hash, f"entry-{self.entries}")
        answer = self.host.http("/api/v1/signal", self.token, body)[1]
        assert answer["action_taken"] == "ORDER_SENT", answer

    def channel(self, name: str) -> Any:
        return next(one for one in self.host.status()["channels"] if one["name"] == name)

    def settle(self) -> None:
        until(lambda: not any(one["waiting"] for one in self.host.status()["channels"]))

    def say(self, *arguments: object, code: int = 0) -> str:
        command = (self.home.rickbrain.path, *arguments, "--config", self.home.path)
        done = run(*command, code=code, env=self.environment)
        return done.stdout + done.stderr

    def doctor(self, *options: str, code: int = 0) -> dict[str, Any]:
        report, _ = json.JSONDecoder().raw_decode(self.say("doctor", "--json", *options, code=code))
        return {one["check"]: one for one in report["checks"]}


@pytest.fixture
def stack() -> Iterator[ExitStack]:
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def desk(rickbrain: Rickbrain, tmp_path: Path, start: Callable[..., Host]) -> Desk:
    return Desk(Home(rickbrain, tmp_path / "home", suspend_after_seconds=600), start)


@pytest.fixture
def mail(stack: ExitStack, tmp_path: Path, free_port: FreePort) -> Mail:
    return Mail(stack, tmp_path, free_port, "--smtp-allowed-recipients", r"@example\.com$")


@pytest.fixture
def hooks(stack: ExitStack) -> Webhooks:
    return Webhooks(stack)


def to(mail: Mail, *recipients: str) -> dict[str, str]:
    return mail.environment | {"ALERT_EMAIL_RECIPIENT": ", ".join(recipients)}


def inbox(mail: Mail, address: str) -> list[str]:
    letters = fetch(mail.port, "/api/v1/messages")["messages"][::-1]
    return [one["Subject"] for one in letters if address in [to["Address"] for to in one["To"]]]


def news(texts: list[str]) -> list[str]:
    return sorted(re.findall(f"{HALTED}|Bought|Closed long", " ".join(texts)))


def test_a_bad_recipient_costs_the_others_nothing_and_loses_nothing(desk: Desk, mail: Mail) -> None:
    everything, bad = ["Bought", "Closed long", HALTED], "cat@example.con"
    desk.start(to(mail, GOOD[0], bad, GOOD[1]))
    desk.buy()
    until(lambda: inbox(mail, GOOD[0]) and inbox(mail, GOOD[1]))
    desk.home.ask("flatten")
    until(lambda: desk.channel(bad)["refused"] == 3)
    until(lambda: len(desk.home.records("delivered")) == 6)
    assert [news(inbox(mail, address)) for address in GOOD] == [everything] * 2
    assert len(desk.host.logged("mail_refused", channel=bad)) <= 3
    assert not desk.host.logged("mail_failed")
    assert re.search(f"{bad}: FAILING: .*550.*; 3 refused", desk.say("status"))
    assert desk.doctor(code=1)[f"host to {bad}"]["verdict"] == "failed"

    bought, *rest = inbox(mail, GOOD[0])
    (opened,) = (one["data"] for one in desk.home.records("position_opened"))
    (closed,) = (one["data"] for one in desk.home.records("position_closed"))
    assert re.match(r"\[RickBrain\] Paper: Bought BTCUSD, long: .* lots at .*, stop ", bought)
    figures = [opened[key] for key in ("volume", "entry_price", "initial_stop")]
    assert [float(figure) for figure in re.findall(r"[\d.]+", bought)] == figures
    (sold,) = (subject for subject in rest if "Closed long BTCUSD by the operator" in subject)
    figures = [
        opened["volume"],
        closed["exit_price"],
        pytest.approx(closed["net_profit"], abs=0.01),
    ]
    assert [float(figure) for figure in re.findall(r"-?[\d.]+", sold)] == figures

    # First with the same mistake, then with it mended, then with nothing left to send.
    for third in (bad, "cat@example.com", "dan@example.com"):
        desk.host.kill()
        desk.start(to(mail, GOOD[0], third, GOOD[1]))
        desk.settle()
        if third == "cat@example.com":
            until(lambda: len(desk.home.records("mailed")) == 3)
    assert [news(inbox(mail, address)) for address in GOOD] == [everything] * 2
    assert sorted(inbox(mail, "cat@example.com"))[0] == "[RickBrain] 2 fills"
    assert news(inbox(mail, "cat@example.com")) == [HALTED]
    assert inbox(mail, "dan@example.com") == []
    assert desk.home.replays()


def test_an_alert_outlasts_a_wrong_password(desk: Desk, mail: Mail) -> None:
    desk.start(mail.environment | {"SMTP_PASS": SECRET})
    desk.home.ask("halt")
    assert "535" in desk.host.wait_for("mail_refused")["message"]
    desk.host.stop()
    assert SECRET not in json.dumps(desk.host.lines)
    desk.start(mail.environment)
    assert news(until(mail.subjects)) == [HALTED]


def test_the_greeting_names_the_machine(desk: Desk, mail: Mail) -> None:
    def greeting(**more: str) -> str:
        desk.environment = mail.environment | more
        desk.doctor("--mail")
        return fetch(mail.port, "/api/v1/message/latest/headers")["Received"][0].split()[1]

    machine = socket.gethostname().lower().replace("_", "-")
    assert greeting() == ("example.com" if machine.startswith("localhost") else machine)
    assert greeting(SMTP_HELO_NAME="vps.example.com") == "vps.example.com"


def test_no_mail_goes_to_a_server_whose_certificate_is_not_trusted(desk: Desk, mail: Mail) -> None:
    desk.environment = dict(mail.environment)
    del desk.environment["SSL_CERT_FILE"]
    assert "certificate" in desk.doctor("--mail", code=1)["mail"]["detail"]
    assert mail.subjects() == []


def test_text_stays_text_in_every_form(desk: Desk, mail: Mail, hooks: Webhooks) -> None:
    problem = f"{MARKUP}\r\nBcc: eve@example.com\r\n{'😀' * 2_000} the very end"
    desk.add_failing_program(problem)
    desk.start(mail.environment | hooks.environment(*FORMS), "run")

    until(lambda: mail.subjects() and all(map(hooks.shown, FORMS)))
    for form in FORMS:
        shown = hooks.shown(form)[0]
        assert (MARKUP.replace("`", "'") if form == "discord" else MARKUP) in shown
        assert r"\nBcc" in shown
        assert "[...]" in shown and "the very end" in shown and "rickbrain trace" in shown
    letter = fetch(mail.port, "/api/v1/message/latest")
    assert MARKUP in letter["Text"] and not letter["HTML"] and not letter["Bcc"]


def test_each_service_is_left_alone_for_as_long_as_it_asks(desk: Desk, hooks: Webhooks) -> None:
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset-After": "3.5"}
    hooks.script |= {
        "telegram": [Answer(429, {"ok": False, "parameters": {"retry_after": 3}})],
        "slack": [Answer(429, "rate_limited", {"Retry-After": "3"})],
        "discord": [Answer(429, {"message": "You are being rate limited.", "retry_after": 3.5})],
        "discord_spent": [Answer(200, {"id": "1"}, spent)],
        "webhook": [Answer(503, "", {"Retry-After": "3"})],
        # It names no time, so the pauses double.
        "ntfy": [Answer(429, {"code": 42901, "error": "limit reached"})] * 2,
    }
    names = list(hooks.script)
    desk.start(hooks.environment(*names))
    desk.buy()
    desk.home.ask("halt")
    until(lambda: len(desk.home.records("mailed")) == 2 or hooks.faults)
    for name in names:
        assert news(hooks.shown(name)) == ["Bought", HALTED]
        first, second, *later = hooks.calls[name]
        assert (later[0] if name == "ntfy" else second).at - first.at >= 3, name


def test_one_that_hangs_or_refuses_holds_up_no_other_and_shows_no_secret(
    desk: Desk, hooks: Webhooks, stack: ExitStack, free_port: FreePort
) -> None:
    elsewhere = Webhooks(stack)
    refusals = {
        "telegram_shut": Answer(403, {"ok": False, "description": "Forbidden: bot was blocked"}),
        "slack_old": Answer(410, "channel_is_archived"),
        "discord_deleted": Answer(404, {"message": "Unknown Webhook", "code": 10015}),
        "ntfy_quoting": Answer(401, {"error": f"no such token: tk_{SECRET} for %2F{SECRET}"}),
        "webhook_moved": Answer(307, "", {"Location": f"{elsewhere.url}/webhook/{SECRET}"}),
    }
    hooks.script |= {name: [answer] * 9 for name, answer in refusals.items()}
    hooks.script["discord_hanging"] = [HANG]
    environment = hooks.environment(*hooks.script, *FORMS)
    desk.start(environment | {"ALERT_WEBHOOK_DOWN_URL": f"http://127.0.0.1:{free_port()}/{SECRET}"})
    desk.buy()
    until(lambda: all(hooks.calls[name] for name in (*refusals, "discord_hanging")))
    desk.home.ask("halt")
    until(lambda: all(news(hooks.shown(form)) == ["Bought", HALTED] for form in FORMS))
    assert not desk.host.logged("mail_failed", channel="discord_hanging"), "they waited for it"
    until(lambda: news(hooks.shown("discord_hanging")) == ["Bought", HALTED])

    assert [len(hooks.calls[form]) for form in FORMS] == [2] * len(FORMS)
    tries = {name: len(hooks.calls[name]) for name in refusals}
    assert tries == dict.fromkeys(refusals, 2) | {"discord_deleted": 1}
    assert not elsewhere.calls
    status, doctor = desk.say("status"), desk.say("doctor", "--alerts", code=1)
    for words in ("403 Forbidden: bot was", "410 channel_is_archived", "404 Unknown", "307 is a"):
        assert words in status and words in doctor and words in json.dumps(desk.host.lines)
    assert re.search("webhook_down: FAILING: .*refused.*; 2 waiting", status)
    records = desk.home.rickbrain.run("log", "show", "--log", desk.home.log, "--json").stdout
    assert '"channel":"slack"' in records
    assert SECRET not in status + doctor + records + json.dumps(desk.host.lines)


def test_each_channel_gets_the_kinds_that_it_chose(desk: Desk, mail: Mail, hooks: Webhooks) -> None:
    kinds = {"ALERT_EMAIL_KINDS": "critical", "ALERT_SLACK_TRADES_KINDS": "fill, summary"}
    desk.start(mail.environment | hooks.environment("slack", "slack_trades") | kinds)
    desk.buy()
    desk.home.ask("halt")
    until(lambda: len(desk.home.records("mailed")) == 2)
    assert news(mail.subjects()) == [HALTED] and news(hooks.shown("slack_trades")) == ["Bought"]
    assert news(hooks.shown("slack")) == ["Bought", HALTED]


def test_the_doctor_sends_a_test_through_each(desk: Desk, mail: Mail, hooks: Webhooks) -> None:
    desk.environment = to(mail, *GOOD) | hooks.environment(*FORMS)
    assert {"mail", *FORMS} <= set(desk.doctor()) and not mail.subjects() and not hooks.calls
    desk.doctor("--mail")
    assert len(mail.subjects()) == 2 and not hooks.calls
    desk.doctor("--alerts")
    assert len(mail.subjects()) == 4
    assert all("Alerts will reach you here." in "".join(hooks.shown(form)) for form in FORMS)
    desk.environment = to(mail, "cat@example.con", GOOD[0])
    assert "cat@example.con did not" in desk.doctor("--alerts", code=1)["mail"]["detail"]
    assert len(mail.subjects()) == 5


def test_the_watchdog_tells_the_others_once_although_one_refuses(
    rickbrain: Rickbrain, tmp_path: Path, mail: Mail, hooks: Webhooks, free_port: FreePort
) -> None:
    environment = to(mail, "cat@example.con", GOOD[0]) | hooks.environment("telegram")
    watch = ("watchdog", f"muscle=127.0.0.1:{free_port()}", "--state", tmp_path / "outages.json")
    first, _ = (run(rickbrain.path, *watch, "--grace", 0, code=1, env=environment) for _ in "ab")
    assert "not sent to cat@example.con" in first.stderr
    assert mail.subjects() == ["[RickBrain] muscle is down"] and len(hooks.shown("telegram")) == 1


def test_a_real_ntfy_server_refuses_limits_and_delivers(
    desk: Desk, stack: ExitStack, tmp_path: Path, free_port: FreePort
) -> None:
    port, token = free_port(), "tk_" + "a" * 29
    hashed = run("ntfy", "user", "hash", input="secret\nsecret\n").stdout.strip()
    settings = {
        "listen-http": f"127.0.0.1:{port}",
        "auth-file": str(tmp_path / "users.db"),
        "auth-default-access": "read-only",
        "auth-users": [f"owner:{hashed}:admin"],
        "auth-tokens": [f"owner:{token}"],
        "visitor-request-limit-burst": 2,
        "visitor-request-limit-replenish": "2s",
    }
    (tmp_path / "ntfy.yml").write_text(json.dumps(settings))
    Process(stack, "ntfy", "serve", "--config", tmp_path / "ntfy.yml")
    until(lambda: fetch(port, "/v1/health"))
    url = f"http://127.0.0.1:{port}/{SECRET}"

    def messages() -> list[Any] | None:
        try:
            return list(map(json.loads, build_opener(ProxyHandler({})).open(f"{url}/json?poll=1")))
        except OSError:
            return None

    desk.environment = {"ALERT_NTFY_URL": url}
    assert "HTTP 403 forbidden" in desk.doctor("--alerts", code=1)["ntfy"]["detail"]
    desk.add_failing_program("😀" * 2_000 + "*the end*")
    # Six channels send the one alert at once, which is more than it lets through.
    own = {"URL": url, "TOKEN": token}
    desk.start({f"ALERT_NTFY_{n}_{key}": own[key] for n in range(6) for key in own}, "run")
    assert "HTTP 429" in desk.host.wait_for("mail_failed")["message"]
    until(lambda: desk.home.records("mailed"))
    taken = [one for one in until(messages) if "*the end*" in one["message"]]
    assert [(one["title"], one["priority"]) for one in taken] == [("RickBrain warning", 4)] * 6
    assert not any("attachment" in one or "content_type" in one for one in taken)
