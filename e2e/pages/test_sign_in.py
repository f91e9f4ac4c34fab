"""Signing in and out, directly and through nginx."""

import shutil
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from browser import PHONE, chromium, fits_its_width
from conftest import Rickbrain
from consoles import Account, Start, ask, console, sign_in
from live import Home, until
from playwright.sync_api import expect

NAME = "desk.example"
NAMED = ("--allow-host", NAME)
RESOLVING = f"--host-resolver-rules=MAP {NAME} 127.0.0.1"
LINK = "trace?id=2030-01-01%2010:05&symbol=BTCUSD"


@pytest.fixture
def home(rickbrain: Rickbrain, tmp_path: Path) -> Home:
    home = Home(rickbrain, tmp_path / "home")
    rickbrain.run("demo", "--days", 2, "--log", home.log)
    return home


def test_under_another_name_it_takes_a_read_token_until_that_is_revoked(home: Home) -> None:
    assert "token" in home.rickbrain.run("console", "--log", home.log, *NAMED, code=2).stderr
    with console(home.rickbrain, home.log, *NAMED, "--config", home.path) as url:
        assert ask(f"{url}trades", Host=NAME).status == 401
        assert ask(url, Authorization=f"Bearer {home.token('operate')}").status == 403
        assert ask(url, Authorization=f"Bearer {home.token('read')}").status == 200
        with chromium(PHONE) as page:
            page.goto(url)
            sign_in(page, home.token("read", "phone"))
            expect(page.locator("#floors")).to_be_visible()
            page.goto(url + LINK)
            home.ask("token", "revoke", "phone")
            expect(page.get_by_role("alert")).to_contain_text("Your session has ended")


def test_a_shared_link_survives_a_wrong_token_and_signing_out_ends_the_session(home: Home) -> None:
    with (
        console(home.rickbrain, home.log, *NAMED, "--config", home.path) as url,
        chromium(PHONE) as page,
    ):
        page.goto(url + LINK)
        assert page.get_by_role("alert").count() == 0
        for token, why in [("rb_0", "is not known here"), (home.token("signal"), "lacks the read")]:
            sign_in(page, token)
            expect(page.get_by_role("alert")).to_contain_text(why)
            assert fits_its_width(page) and ask(page.url).status == 200
        sign_in(page, home.token("read"))
        assert page.url == url + LINK
        heading = page.locator("h1").inner_text()

        page.goto(f'data:text/html,<a href="{(url + LINK).replace("%", "%25")}">From a mail</a>')
        page.get_by_role("link").click()
        expect(page.locator("h1")).to_have_text(heading)

        [cookie] = page.context.cookies()
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()
        assert page.context.cookies() == []
        assert ask(url, Cookie=f"{cookie['name']}={cookie['value']}").status == 401


def test_a_session_expires_however_busy_its_page_is(home: Home) -> None:
    (home.path / "host.toml").write_text("[console]\nsession_seconds = 8\n")
    with (
        console(home.rickbrain, home.log, *NAMED, "--config", home.path) as url,
        chromium(PHONE) as page,
    ):
        page.goto(f"{url}trades")
        sign_in(page, home.token("read"))
        expect(page.locator("h1").first).to_have_text("Trades")
        expect(page.get_by_role("alert")).to_contain_text("Your session has ended")
        sign_in(page, home.token("read"))
        assert page.url == f"{url}trades"


@contextmanager
def nginx(folder: Path, port: int, upstream: str, directives: str) -> Iterator[str]:
    """It speaks TLS to the browser, and plain HTTP to the console. Gives its URL."""
    assert (program := shutil.which("nginx")), "install nginx"
    key, certificate, config = folder / "key.pem", folder / "certificate.pem", folder / "nginx.conf"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={NAME}"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    config.write_text(f"""
        daemon off; master_process off; pid {folder}/nginx.pid; events {{}}
        http {{ access_log off; server {{
            listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};
            location / {{ proxy_pass http://{urlsplit(upstream).netloc}; {directives} }}
        }} }}""")

    def is_listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, "-e", "stderr", "-c", config]) as process:
        try:
            until(is_listening)
            yield f"https://{NAME}:{port}/"
        finally:
            process.kill()


# As nginx comes, as most guides have it, and as docs/console.md does.
@pytest.mark.parametrize("host", [None, "$host", "$http_host"])
def test_through_a_reverse_proxy(
    rickbrain: Rickbrain,
    tmp_path: Path,
    start: Start,
    free_port: Callable[[], int],
    host: str | None,
) -> None:
    account = Account(rickbrain, tmp_path, start)
    ticket, home = account.buy("swing")["ticket"], account.home
    directives = f"proxy_set_header Host {host};" if host else ""
    with chromium(PHONE, RESOLVING) as page, ExitStack() as console_alive:
        direct = console_alive.enter_context(
            console(rickbrain, home.log, *NAMED, "--config", home.path)
        )
        with nginx(tmp_path, free_port(), direct, directives) as url:
            assert page.goto(f"{url}trace?id={ticket}").status == 401
            sign_in(page, home.token("read,operate", "phone"))
            expect(page.locator("h1")).to_contain_text(f"Position {ticket}")
            [cookie] = page.context.cookies()
            assert cookie["secure"] and cookie["httpOnly"]

            page.goto(f"{url}halt")
            page.get_by_role("button", name="Halt").click()
            expect(page.locator("#outcome")).to_contain_text("Halted")
            assert account.commands() == [{"command": "halt", "by": "phone", "reason": ""}]

            # The proxy goes on answering, with a page of its own.
            console_alive.close()
            expect(page.locator("#lost")).to_be_visible()


def test_a_proxy_before_a_console_that_asks_for_no_token_is_turned_away(
    home: Home, tmp_path: Path, free_port: Callable[[], int]
) -> None:
    directives = "proxy_set_header X-Forwarded-For $remote_addr;"
    with (
        console(home.rickbrain, home.log) as direct,
        nginx(tmp_path, free_port(), direct, directives) as url,
        chromium(PHONE, RESOLVING) as page,
    ):
        assert page.goto(url).status == 403
        expect(page.locator("body")).to_contain_text("--allow-host")
