"""Halt, resume, close and flatten from a phone: with the right token, a wrong one, and none."""

import contextlib
import shutil
import socket
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from browser import FIRST_SCREEN, PHONE, chromium, fits_its_width
from conftest import Rickbrain
from consoles import CALLERS, MARKUP, Account, Start, ask, console, sign_in
from live import is_trading, until
from playwright.sync_api import Page, expect
from relay import HANDSHAKE

KEY = "localStorage.getItem('own-key')"
VERBS = ("halt", "resume", "close", "flatten")


def signed_in(page: Page, url: str, token: str) -> Page:
    page.goto(f"{url}sign-in")
    sign_in(page, token)
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    return page


def confirm(page: Page, button: str, reason: str = "") -> str:
    assert fits_its_width(page)
    page.get_by_label("Reason").fill(reason)
    page.get_by_role("button", name=button).click()
    said = page.locator("#outcome .banner").inner_text()
    # Neither this nor going back to it gives the command again.
    page.reload()
    page.locator("#outcome").get_by_role("link", name="Overview").click()
    return said


def post(page: Page, verb: str, ticket: int, key: str = KEY) -> int:
    """As the form would, from the console's own origin."""
    fields = f"{{key: {key}}}" if verb != "close" else f"{{key: {key}, ticket: {ticket}}}"
    return page.evaluate(
        f"fetch('/{verb}', {{method: 'POST', body: new URLSearchParams({fields})}})"
        ".then((answer) => answer.status)"
    )


@pytest.mark.parametrize("paired", [False, True])
def test_each_command_is_confirmed_done_and_recorded_under_its_tokens_name(
    rickbrain: Rickbrain, tmp_path: Path, start: Start, paired: bool
) -> None:
    account = Account(rickbrain, tmp_path, start, paired)
    tickets = {name: account.buy(name)["ticket"] for name in CALLERS}
    with chromium(PHONE) as page:
        signed_in(page, account.url, account.home.token("read,operate", "phone"))
        for name in ("Halt", "Resume", "Flatten", f"Close position {tickets['swing']}"):
            page.get_by_role("link", name=name).click()
            page.get_by_role("link", name="Cancel").click()
        assert account.commands() == []

        page.get_by_role("link", name="Halt").click()
        assert "stopped by the operator" in confirm(page, "Halt", MARKUP[:62])
        assert account.muscle.status()["halts"] == ["operator"]
        expect(page.locator("#warnings")).to_contain_text("Halted by the operator")
        expect(page.locator(".pulse")).to_have_text("Halted")
        expect(page.locator("#alerts")).to_contain_text(MARKUP[:62])

        page.get_by_role("link", name="Resume").click()
        assert "No halt is in force" in confirm(page, "Resume")
        assert account.muscle.status()["halts"] == []

        page.get_by_role("link", name="Halt").click()
        offered = page.locator("option").all_inner_texts()
        assert offered == ["the whole account", *sorted(CALLERS)]
        page.locator("select").select_option("trend")
        assert "the operator for trend" in confirm(page, "Halt")
        expect(page.locator("#warnings")).to_contain_text("Halted: trend")
        for verb in ("halt", "resume"):
            page.goto(f"{account.url}{verb}?strategy=swing")
            expect(page.locator("select")).to_have_value("swing")
        page.goto(f"{account.url}resume")
        assert "No halt is in force" in confirm(page, "Resume")

        page.get_by_role("link", name=f"Close position {tickets['trend']}").click()
        expect(page.locator("#command .positions li")).to_contain_text(["trend"])
        assert "Closing that position" in confirm(page, "Close it")
        until(lambda: sorted(account.held()) == ["carry", "swing"])
        expect(page.locator("#positions li")).to_have_count(2)

        page.get_by_role("link", name="Flatten").click()
        expect(page.locator("#command .positions li")).to_have_count(2)
        assert "closing our positions" in confirm(page, "Flatten", "away for a week")
        until(lambda: not account.held())
        expect(page.locator("#positions")).to_contain_text("None.")

        page.goto(f"{account.url}close?ticket={tickets['trend']}")
        expect(page.locator("#command")).to_contain_text("no open position of ours")
        assert "Nothing was done" in confirm(page, "Close it")

    close = {"close": {"position": tickets["trend"], "force": False}}
    of_trend = [{"halt_strategy": "trend"}, {"resume_strategy": "trend"}]
    given = account.commands()
    assert [one["command"] for one in given] == [
        "halt",
        "resume",
        *of_trend,
        close,
        "flatten",
        close,
    ]
    assert {one["by"] for one in given} == {"phone"}
    assert [one["reason"] for one in given if one["reason"]] == [MARKUP[:62], "away for a week"]


@pytest.mark.parametrize("paired", [False, True])
def test_no_command_is_taken_without_the_muscles_operate_token(
    rickbrain: Rickbrain, tmp_path: Path, start: Start, paired: bool
) -> None:
    account = Account(rickbrain, tmp_path, start, paired)
    ticket, url = account.buy("swing")["ticket"], account.url
    served_from = account.brain_home if paired else account.home

    def is_refused(page: Page, status: int, key: str = KEY) -> None:
        page.goto(url)
        expect(page.locator("#positions li")).to_have_count(1)
        assert [post(page, verb, ticket, key) for verb in VERBS] == [status] * 4

    def is_offered_nothing(page: Page, status: int, why: str) -> None:
        is_refused(page, status)
        assert page.locator("#commands a, a.close").count() == 0
        for verb in VERBS:
            assert page.goto(f"{url}{verb}?ticket={ticket}").status == status
            expect(page.locator("main")).to_contain_text(why)

    with chromium(PHONE) as page:
        is_offered_nothing(page, 401, "Sign in with a token")
        sign_in(page, "rb_" + "0" * 64)
        expect(page.get_by_role("alert")).to_contain_text("That token is not known here")
        is_offered_nothing(page, 401, "Sign in with a token")

        # A brain's own operator commands the brain alone.
        signed_in(page, url, served_from.token("read,operate" if paired else "read,signal", "desk"))
        is_offered_nothing(page, 403, "the operate scope")

        token = account.home.token("operate", "phone")
        bearer = {"Authorization": f"Bearer {token}"}
        assert [ask(f"{url}{verb}", "POST", "", **bearer).status for verb in VERBS] == [401] * 4
        signed_in(page, url, token)
        is_refused(page, 403, key="'guessed'")
        account.home.ask("token", "revoke", "phone")
        expect(page.get_by_role("link", name="Sign in")).to_be_visible()
        is_offered_nothing(page, 401, "Your session has ended")
    assert (account.commands(), list(account.held())) == ([], ["swing"])


@contextlib.contextmanager
def other_site(html: str) -> Iterator[tuple[int, list[str]]]:
    """Gives its port, and the cookies that it is sent."""
    cookies: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            cookies.extend(self.headers.get_all("Cookie", []))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(html.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_port, cookies
        finally:
            server.shutdown()


def test_no_other_site_can_cause_a_command(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    account = Account(rickbrain, tmp_path, start)
    account.buy("swing")
    flatten = f"{account.url}flatten"
    html = f'<form method="post" action="{flatten}"><input name="key"><button>Post</button></form>'
    html += f'<a href="{flatten}">Link</a>'
    with other_site(html) as (port, cookies), chromium(PHONE) as page:
        signed_in(page, account.url, account.home.token("read,operate", "phone"))
        key = page.evaluate(KEY)
        # To a browser the first is another site, and the second is the same site on another port.
        for host in ("localhost", "127.0.0.1"):
            page.goto(f"http://{host}:{port}/")
            page.locator("input").fill(key)
            page.get_by_role("button", name="Post").click()
            expect(page.locator("body")).to_contain_text("Other sites may not call the console")
            page.goto(f"http://{host}:{port}/")
            page.get_by_role("link", name="Link").click()
            expect(page.locator("#command h1")).to_have_text("Close every position, and halt?")

        # The second was sent the cookie, which commands nothing by itself.
        form = ask(flatten, Cookie=cookies[-1])
        assert "frame-ancestors 'none'" in form.headers["Content-Security-Policy"]
        assert form.status == 200 and key not in form.read().decode()
        assert ask(flatten, "POST", "key=", Cookie=cookies[-1]).status == 403
    assert (account.commands(), list(account.held())) == ([], ["swing"])


def test_a_console_apart_commands_the_account_that_it_shows_and_no_other(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    account = Account(rickbrain, tmp_path, start, paired=True)
    account.buy("swing")
    token, own, demo = account.home.token("read,operate", "phone"), tmp_path / "own", tmp_path / "d"
    # All that an installed console has: it may read none of the brain's secrets.
    (own / "tokens").mkdir(parents=True)
    shutil.copy(account.brain_home.path / "peers.toml", own)
    rickbrain.run("demo", "--days", 1, "--log", demo)
    with (
        console(rickbrain, demo, "--config", own) as of_a_backtest,
        console(rickbrain, account.brain_home.log, "--config", own) as of_the_account,
        console(rickbrain, account.brain_home.log) as without_config,
        chromium(PHONE) as page,
    ):
        page.set_viewport_size(FIRST_SCREEN)
        page.goto(f"{without_config}flatten")
        expect(page.get_by_role("alert")).to_contain_text("This console only reads")

        signed_in(page, of_the_account, token)
        signed_in(page, of_a_backtest, token)
        expect(page.locator("#commands")).to_contain_text("may hold another account")
        page.get_by_role("link", name="Flatten").click()
        assert "Nothing was done" in confirm(page, "Flatten")
        assert account.commands() == []

        # Signing in to one has not signed it out of the other.
        page.goto(f"{of_the_account}halt")
        assert "Halted" in confirm(page, "Halt")
        account.muscle.kill()
        expect(page.locator("#commands")).to_contain_text("A command would not get through now")
        expect(page.locator(".pulse")).to_have_text("Not live")
        page.get_by_role("link", name="Flatten").click()
        expect(page.get_by_label("Close now")).to_be_visible()
        assert "Nothing was done" in confirm(page, "Flatten")
    assert [one["command"] for one in account.commands()] == ["halt"]


def test_a_close_waits_out_a_ban_unless_it_is_insisted_on(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    account = Account(rickbrain, tmp_path, start)
    first, second = (account.buy(name)["ticket"] for name in CALLERS[:2])
    # A release that nobody knew of catches both in its blackout.
    account.muscle.stop()
    account.home.set_rules(news_trading_forbidden="true")
    calendar = tmp_path / "calendar.csv"
    calendar.write_text("DateTime,Currency,Impact,Event\n2031-03-04T00:14:00+00:00,USD,High,CPI\n")
    account.muscle = start(account.home, "run", *account.feed, "--calendar", calendar)
    account.muscle.wait_for_status(is_trading)
    url = account.muscle.wait_for("console")["url"]
    with chromium(PHONE) as page:
        signed_in(page, url, account.home.token("read,operate", "phone"))
        page.get_by_role("link", name=f"Close position {first}").click()
        expect(page.locator("#command")).to_contain_text(
            "bans closing for news until 2031-03-04 00:29"
        )
        confirm(page, "Close it")
        expect(page.locator(f"#position-{first}")).to_contain_text("closing")
        page.get_by_role("link", name="Flatten").click()
        assert "so those positions close then" in confirm(page, "Flatten")
        expect(page.locator("#warnings")).to_contain_text("Flatten waits")
        assert len(account.held()) == 2
        page.get_by_role("link", name="Resume").click()
        expect(page.locator("#command")).to_contain_text("Flatten has not finished")
        page.get_by_role("link", name="Cancel").click()

        page.get_by_role("link", name=f"Close position {second}").click()
        page.get_by_label("Close now").check()
        confirm(page, "Close it")
        until(lambda: [one["ticket"] for one in account.held().values()] == [first])
        page.get_by_role("link", name="Flatten").click()
        page.get_by_label("Close now").check()
        confirm(page, "Flatten")
        until(lambda: not account.held())


def test_a_position_can_be_closed_after_its_strategy_is_taken_off_the_list(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    account = Account(rickbrain, tmp_path, start)
    ticket = account.buy("swing")["ticket"]
    account.muscle.stop()
    (account.home.path / "strategies.yaml").write_text("[]")
    account.muscle = start(account.home, "run", *account.feed)
    account.muscle.wait_for_status(is_trading)
    with chromium(PHONE) as page:
        signed_in(page, account.muscle.wait_for("console")["url"], account.home.token("operate"))
        expect(page.locator(".pulse")).to_have_text("Live")
        expect(page.get_by_role("link", name="Flatten")).to_be_visible()
        page.get_by_role("link", name=f"Close position {ticket}").click()
        confirm(page, "Close it")
        until(lambda: not account.held())
        expect(page.get_by_role("link", name="Flatten")).to_be_hidden()


def test_a_browser_that_hangs_up_finds_what_became_of_its_command(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    account = Account(rickbrain, tmp_path, start, paired=True)
    with chromium(PHONE) as page:
        signed_in(page, account.url, account.home.token("operate", "phone"))
        page.get_by_role("link", name="Halt").click()
        confirm(page, "Halt")
        account.relay.flowing.clear()
        page.evaluate(f"""fetch("/resume", {{
            method: "POST", body: new URLSearchParams({{key: {KEY}}}),
            signal: AbortSignal.timeout(500)
        }}).catch(() => {{}})""")
        page.goto(f"{account.url}outcome")
        expect(page.locator("#outcome")).to_contain_text("Your last command: resume")
        account.relay.flowing.set()
        expect(page.locator("#outcome h1")).not_to_have_text("Sent")
        is_taken = page.locator("#outcome h1").inner_text() == "Recorded"
    assert account.muscle.status()["halts"] == ([] if is_taken else ["operator"])


def test_whatever_takes_the_muscles_port_is_sent_no_token(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    account = Account(rickbrain, tmp_path, start)
    token, port = account.home.token("operate"), int(account.muscle.address.split(":")[1])
    with console(rickbrain, account.home.log, "--config", account.home.path) as url:
        assert ask(f"{url}sign-in", "POST", f"token={token}").status == 303
        account.muscle.stop()
        with socket.create_server(("127.0.0.1", port)) as squatter:
            squatter.settimeout(60)
            with squatter.accept()[0] as call:
                heard = call.recv(1 << 16)
    assert heard[0] == HANDSHAKE and token.encode() not in heard
