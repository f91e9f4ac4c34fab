"""The first screen of a phone, and an overview of a whole catalogue."""

import itertools
import json
import random
import re
from pathlib import Path

import pytest
from browser import DESK, FIRST_SCREEN, PHONE, chromium, fits_its_width
from conftest import Rickbrain
from consoles import CALLERS, Account, Start, console, sign_in
from playwright.sync_api import Locator, expect

SYMBOLS = 166


def overlap(parts: Locator) -> bool:
    """Of their text, which may reach beyond its box."""
    boxes = parts.evaluate_all("""(all) => all.map((one) => {
        const range = new Range();
        range.selectNodeContents(one);
        return range.getBoundingClientRect().toJSON();
    })""")
    return any(
        min(a["right"], b["right"]) - max(a["left"], b["left"]) > 1
        and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 3
        for a, b in itertools.combinations(boxes, 2)
    )


def test_the_first_screen_has_life_both_floors_and_each_position_whole(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    account = Account(rickbrain, tmp_path, start)
    for name in CALLERS:
        account.buy(name)
    with chromium(PHONE) as page:
        page.set_viewport_size(FIRST_SCREEN)
        page.goto(f"{account.url}sign-in")
        sign_in(page, account.home.token("read,operate", "phone"))
        expect(page.locator(".pulse")).to_have_text("Live")
        expect(page.locator("#positions li")).to_have_count(3)
        for part in page.locator(".pulse, #floors .figure, #commands a, #positions li > *").all():
            expect(part).to_be_in_viewport(ratio=1)
        assert fits_its_width(page)
        for width in (PHONE, FIRST_SCREEN["width"], 800, DESK):
            page.set_viewport_size({"width": width, "height": 900})
            assert not overlap(page.locator("#positions li > *")), width
            assert fits_its_width(page)

        # Once the host has stopped, the page and the log speak of the same instant.
        account.muscle.stop()
        state = rickbrain.json("state", "--log", account.home.log)["muscle"]
        standing, [quote] = state["standing"], state["quotes"]
        with console(rickbrain, account.home.log) as url:
            page.goto(url)
            rooms = [standing["equity"] - standing[name]["floor"] for name in ("daily", "overall")]
            figures = [f"{amount:,.2f}" for amount in (standing["equity"], *rooms)]
            expect(page.locator("#floors .figure")).to_have_text(figures)
            for held in state["positions"]:
                shown = page.locator(f"#position-{held['position']}")
                levels = [held["entry_price"], quote["bid"], held["stop"], held["target"]]
                expect(shown.locator("div > span")).to_have_text([f"{one:.2f}" for one in levels])
                expect(shown.locator(".size")).to_have_text(f"{held['volume']} lots")
                expect(shown.locator(".profit")).to_have_text(f"{held['floating']:+,.2f}")
                away = held["stop"] / quote["bid"] - 1
                expect(shown.locator(".stop small")).to_have_text(f"stop {away:+.2%}")


def test_a_refresh_leaves_the_keyboard_where_it_was(
    rickbrain: Rickbrain, tmp_path: Path, start: Start
) -> None:
    account = Account(rickbrain, tmp_path, start)
    account.buy("swing")
    with chromium(DESK) as page:
        page.goto(account.url)
        link = page.locator("#positions").get_by_role("link", name="swing")
        link.focus()
        page.evaluate("window.focused = document.activeElement")
        page.wait_for_function("() => !focused.isConnected")
        expect(link).to_be_focused(timeout=1_000)


@pytest.fixture(scope="module")
def catalogue(rickbrain: Rickbrain, tmp_path_factory: pytest.TempPathFactory) -> tuple[Path, dict]:
    """Every symbol has prices, and one in five is traded."""
    folder, chance = tmp_path_factory.mktemp("catalogue"), random.Random(23)
    rickbrain.run("init", folder)
    names = [f"SHARE{number:03}" for number in range(SYMBOLS)]
    spec = {"digits": 2, "contract_size": 1, "volume_min": 1, "volume_step": 1}
    spec |= {"volume_max": 10_000, "leverage": 10, "spread": 0.02, "max_allowed_spread": 1}
    with (folder / "compliance.yaml").open("a") as file:
        file.write(f"\nsymbols: {json.dumps(dict.fromkeys(names, spec))}\n")
    start, arguments = 1_893_974_400, []
    for name in names:
        closes = itertools.accumulate((chance.gauss(0, 0.1) for _ in range(1_200)), initial=100)
        rows = [
            f"{start + 300 * at},{a:.2f},{max(a, b) + 0.05:.2f},{min(a, b) - 0.05:.2f},{b:.2f}\n"
            for at, (a, b) in enumerate(itertools.pairwise(closes))
        ]
        (folder / f"{name}.csv").write_text("time,open,high,low,close\n" + "".join(rows))
        arguments += [folder / f"{name}.csv", "--symbol", name]
    signals = ["timestamp,symbol,state,confidence"]
    for turn, name in enumerate(names[::5]):
        signals += [f"{start + 300 * (900 + 8 * turn)},{name},1,1"]
    (folder / "signals.csv").write_text("\n".join(signals))
    arguments += ["--signals", folder / "signals.csv", "--config", folder, "--log", folder / "log"]
    return folder / "log", rickbrain.json(
        "backtest", *arguments, "--set", "risk_per_trade_pct=0.0005"
    )


@pytest.mark.parametrize("width", [DESK, PHONE])
def test_an_overview_of_166_symbols_is_as_short_as_one_of_a_few(
    rickbrain: Rickbrain, catalogue: tuple[Path, dict], width: int
) -> None:
    log, summary = catalogue
    assert summary["trades"] > 8
    with console(rickbrain, log) as url, chromium(width) as page:
        page.goto(url)
        expect(page.locator("#symbols tbody tr")).to_have_count(8)
        assert page.locator(".market").count() == 1 and fits_its_width(page)
        assert page.evaluate("document.documentElement.scrollHeight") < 4 * 900

        page.get_by_label("Symbol", exact=True).select_option("SHARE101")
        page.get_by_role("button", name="Show", exact=True).click()
        page.get_by_role("link", name="Week").click()
        expect(page.locator(".market h2")).to_contain_text("SHARE101")

        page.get_by_role("link", name=f"All {SYMBOLS} symbols").click()
        expect(page.locator("#symbols tbody tr")).to_have_count(SYMBOLS)
        results = page.locator("#symbols td:last-child").all_inner_texts()
        total = sum(float(re.sub(",", "", text)) for text in results if text)
        assert total == pytest.approx(summary["profit"], abs=0.005 * SYMBOLS)
        assert fits_its_width(page)
        page.get_by_role("link", name="Day").click()
        expect(page.locator(".market")).to_have_count(1)
