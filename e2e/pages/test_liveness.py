"""Whatever stops the figures, every open page says so, and says how old they are."""

import queue
import re
import shutil
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from browser import PHONE, chromium
from conftest import Rickbrain
from consoles import SERVED, Account, Start, console
from live import Home, pair, until
from playwright.sync_api import Page, expect
from relay import Relay
from stand import HOUR_MS, SECOND_MS, Stand, milliseconds

PROMISED_SECONDS = 15
PATHS = ["", "trace?id=100001", "symbols", "trades", "day", "alerts", "lab", "nowhere"]
AGE = re.compile(r"figures of \d{4}-\d\d-\d\d \d\d:\d\d UTC, \d+ (s|min|h|d)\b.* ago")


# Each page notes for itself when a banner first shows, so the test's own pace does not count.
WATCH = """
    window.firstShown = {};
    new MutationObserver(() => {
        for (const headline of document.querySelectorAll("#truth [role=alert]:not([hidden])")) {
            firstShown[headline.textContent] ??= Date.now() / 1000;
        }
    }).observe(document, { subtree: true, childList: true, attributes: true });
"""


@contextmanager
def opened(*urls: str) -> Iterator[list[list[Page]]]:
    """A tab for each page of the first console, and two for each other. All say that it is live."""
    with chromium(PHONE) as first:
        first.context.add_init_script(WATCH)

        def open_tab(address: str) -> Page:
            page = first.context.new_page()
            page.goto(address)
            expect(page.locator(".pulse")).to_have_text("Live")
            page.evaluate("firstShown = {}")
            return page

        yield [
            [open_tab(url + path) for path in PATHS[: 2 if at else None]]
            for at, url in enumerate(urls)
        ]


def all_say(pages: list[Page], words: str, since: float) -> None:
    delays = []
    for page in pages:
        expect(page.locator("#truth [role=alert]:visible", has_text=words)).to_be_in_viewport()
        assert not page.locator(".pulse.live").is_visible()
        shown = page.evaluate("firstShown")
        delays.append(min(at for text, at in shown.items() if words in text) - since)
    print(f"{len(pages)} pages said {words!r} within {max(delays):.1f} s")
    assert min(delays) > 0 and max(delays) < PROMISED_SECONDS


def are_stale(pages: list[Page]) -> None:
    for page in pages:
        expect(page.locator(".pulse")).to_have_text("Not live")
        expect(page.locator("#condition")).to_contain_text(AGE)


def are_live_again(pages: list[Page]) -> None:
    for page in pages:
        expect(page.locator(".pulse")).to_have_text("Live")
        expect(page.locator("#truth [role=alert]:visible")).to_have_count(0)


def test_a_killed_muscle(rickbrain: Rickbrain, tmp_path: Path, start: Start) -> None:
    account = Account(rickbrain, tmp_path, start, paired=True)
    account.buy("swing")
    with (
        console(rickbrain, account.home.log) as beside_it,
        console(rickbrain, account.brain_home.log) as beside_the_brain,
        opened(account.url, beside_it, beside_the_brain) as (of_brain, of_log, of_copy),
    ):
        of_brain[0].mouse.wheel(0, 2_000)
        killed_at = time.time()
        account.muscle.kill()
        all_say(of_brain + of_copy, "The muscle does not answer", killed_at)
        all_say(of_log, "The muscle is not running", killed_at)
        are_stale(of_brain + of_log + of_copy)
        expect(of_brain[0].locator("#positions .price")).to_contain_text(re.compile(r"\d+ s old"))
        account.start_muscle()
        are_live_again(of_brain + of_log + of_copy)


def test_a_link_that_is_cut_without_a_word(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    account = Account(rickbrain, tmp_path, start, paired=True)
    account.buy("swing")
    mirrors_relay = Relay(account.muscle.address)
    with (
        console(rickbrain, account.home.log) as beside_it,
        opened(account.url, mirror_of(account, mirrors_relay), beside_it) as tabs,
    ):
        of_brain, of_mirror, of_muscle = tabs
        cut_at = time.time()
        account.relay.flowing.clear()
        all_say(of_brain, "The muscle does not answer", cut_at)
        all_say(of_muscle + of_mirror, "The brain does not answer", cut_at)
        are_stale(of_brain)
        # There the figures still move.
        expect(of_muscle[0].locator("#condition")).to_contain_text("last price")
        account.relay.flowing.set()
        are_live_again(of_brain + of_mirror + of_muscle)

        cut_at = time.time()
        mirrors_relay.flowing.clear()
        all_say(of_mirror, "The muscle does not answer", cut_at)
        are_stale(of_mirror)


def mirror_of(account: Account, relay: Relay) -> str:
    """Gives its console's address."""
    mirror = Home(account.home.rickbrain, account.home.path.with_name("mirror"))
    (mirror.path / "host.toml").write_text(SERVED)
    pair(account.home, mirror, relay.address, "--mirror")
    return account.start(mirror, "mirror").wait_for("console")["url"]


def test_a_mirror_tells_of_a_muscle_that_waits_to_start(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    account = Account(rickbrain, tmp_path, start, paired=True)
    account.buy("swing")
    with chromium(PHONE) as page:
        page.goto(mirror_of(account, account.relay))
        are_live_again([page])
        account.brain.kill()
        account.muscle.kill()
        shutil.rmtree(account.home.log)
        account.start_muscle()
        expect(page.locator("#condition")).to_contain_text("The muscle is starting")
        are_stale([page])


def test_a_log_that_lags_behind_the_muscle_is_not_live(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    """The host's word is current and its records are not, as behind a slow link."""
    account = Account(rickbrain, tmp_path, start, paired=True)
    account.buy("swing")
    account.brain.stop()
    vitals = account.brain_home.log / "muscle.vitals"
    vitals.symlink_to(account.home.log / vitals.name)
    with console(rickbrain, account.brain_home.log) as url, chromium(PHONE) as page:
        page.goto(url)
        expect(page.locator("#condition")).to_contain_text("Catching up")
        are_stale([page])


def test_a_muscle_that_needs_no_brain_is_live_without_one(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    account = Account(rickbrain, tmp_path, start)
    account.muscle.stop()
    start(account.home, "muscle", *account.feed)
    with console(rickbrain, account.home.log) as url, chromium(PHONE) as page:
        page.goto(url)
        are_live_again([page])


@pytest.mark.parametrize("mishap", ["set connected 0", "kill", "hang", "set terminal_allows 0"])
def test_a_terminal_that_is_off_line(rickbrain: Rickbrain, stand: Stand, mishap: str) -> None:
    start_ms, account = milliseconds("2025-06-03T08:00:05Z"), {"server": "Test Broker-Demo"}
    stand.configure(mode="active", symbols=["BTCUSD"], backfill_hours=1, login=5001, **account)
    stand.approve_active()
    brain = stand.pair_brain()
    with (brain / "host.toml").open("a") as settings:
        settings.write(SERVED)
    stand.open_terminal(start_ms)
    stand.tell("symbol BTCUSD")
    times = range(start_ms - HOUR_MS, start_ms + HOUR_MS, SECOND_MS)
    stand.tape("BTCUSD", ((time_ms, 60_000, 60_015) for time_ms in times))
    stand.tell(f"start {stand.terminal_port}")
    stand.start("brain", brain)
    stand.start_muscle("--waive-shadow", "a test terminal")
    stand.await_terminal()
    [url] = until(lambda: re.findall(r'"url":"(.+?)"', stand.output("brain")))

    with (
        console(rickbrain, stand.home / "log") as beside_it,
        in_real_time(stand) as tell,
        opened(url, beside_it) as (of_brain, of_muscle),
    ):
        expect(of_brain[0].locator("#mode")).to_have_text("real orders")
        lost_at = time.time()
        if mishap == "hang":
            stand.terminal.send_signal(signal.SIGSTOP)
            try:
                all_say(of_brain + of_muscle, "The terminal has fallen silent", lost_at)
            finally:
                stand.terminal.send_signal(signal.SIGCONT)
        elif "allows" in mishap:
            tell(mishap)
            all_say(of_brain + of_muscle, "Algo trading is off", lost_at)
            tell("set terminal_allows 1")
        else:
            tell(mishap)
            all_say(of_brain + of_muscle, "The broker is away", lost_at)
            are_stale(of_brain + of_muscle)
            tell(f"start {stand.terminal_port}" if mishap == "kill" else "set connected 1")
        are_live_again(of_brain + of_muscle)


@contextmanager
def in_real_time(stand: Stand) -> Iterator[Callable[[str], None]]:
    """The terminal's clock runs no faster than the wall's. Gives what tells it something."""
    commands: queue.Queue[str | None] = queue.Queue()

    def run() -> None:
        while True:
            try:
                command = commands.get(timeout=0.25)
            except queue.Empty:
                command = "step 250"
            if command is None:
                return
            stand.tell(command)

    with ThreadPoolExecutor(1) as pool:
        ran = pool.submit(run)
        try:
            yield commands.put
        finally:
            commands.put(None)
        ran.result()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
def test_a_host_that_takes_its_console_with_it(
    rickbrain: Rickbrain, tmp_path: Path, start: Start, how: signal.Signals
) -> None:
    account = Account(rickbrain, tmp_path, start)
    account.buy("swing")
    with console(rickbrain, account.home.log) as apart, opened(account.url, apart) as (its, other):
        gone_at = time.time()
        account.muscle.process.send_signal(how)
        all_say(its, "The console does not answer", gone_at)
        for page in its:
            expect(page.locator("#lost")).to_contain_text(re.compile(r"It last did \d+ s ago"))
            expect(page.locator(".pulse")).to_be_hidden()
        is_orderly = how == signal.SIGTERM
        all_say(other, "No host runs" if is_orderly else "The muscle is not running", gone_at)
        are_stale(other)


def test_neither_a_lab_run_nor_a_copy_brings_a_dead_log_to_life(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path, start: Start
) -> None:
    account = Account(rickbrain, tmp_path, start)
    account.muscle.kill()
    log = shutil.copytree(account.home.log, tmp_path / "copy")
    prices = [shared / "data/market/btcusd_m5_2025.csv", "--symbol", "BTCUSD", "--to", "2025-02-15"]
    with console(rickbrain, log) as url, chromium(PHONE) as page:
        page.goto(f"{url}lab")
        page.evaluate("""() => {
            window.pulses = new Set();
            setInterval(() => pulses.add(document.querySelector(".pulse").textContent), 20);
        }""")
        are_stale([page])
        rickbrain.run("lab", "challenge", *prices, "--log", log)
        expect(page.locator("#runs tbody")).to_contain_text("pass")
        are_stale([page])
        assert "Live" not in page.evaluate("[...pulses]")
