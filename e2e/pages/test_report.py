"""The HTML report of real runs, as Chromium lays it out."""

import json
import random
from pathlib import Path

import pytest
from browser import DESK, PHONE, chromium, fits_its_width
from conftest import Rickbrain
from consoles import console
from playwright.sync_api import expect

SWINGING = """
from rickbrain import Strategy

class Swinging(Strategy):
    timeframe = "D1"
    history = 50

    def on_bar(self, market):
        close = market.bars.close[-1]
        market.note(mean=market.sma(50))
        if market.position is not None:
            market.close()
        elif close > market.bars.high[:-1].max() * 1.015:
            market.buy(stop=close * 0.9, target=close * 1.2, lots=0.1)
"""


@pytest.fixture(scope="module")
def five_years(
    rickbrain: Rickbrain, shared: Path, tmp_path_factory: pytest.TempPathFactory
) -> tuple[Path, dict]:
    report = tmp_path_factory.mktemp("report") / "report.html"
    file = shared / "data" / "market" / "btcusd_m5_2020_2024.csv.gz"
    return report, rickbrain.json("backtest", file, "--symbol", "BTCUSD", "--report", report)


@pytest.mark.parametrize("width", [DESK, PHONE])
def test_five_years_are_small_whole_and_fit(five_years: tuple[Path, dict], width: int) -> None:
    report, summary = five_years
    assert report.stat().st_size < 1_100_000
    with chromium(width) as page:
        requests: list[str] = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert requests == [report.as_uri()]
        assert fits_its_width(page)
        assert f"{float(summary['final_balance']):,.2f}" in page.locator(".card").first.inner_text()
        expect(page.locator(".tally")).to_contain_text(f"{summary['trades']} trades")
        assert page.locator("#months .year").count() == 5
        for series in (".series.equity", ".series.drawdown", ".candles"):
            drawn = page.locator(f".chart {series}").bounding_box()
            assert drawn and drawn["width"] > width / 2 and drawn["height"] > 50
        expect(page.locator(".market .span b")).to_have_text("W1" if width == DESK else "MN")

        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_a_gap_through_the_floor_is_shown_as_a_breach(rickbrain: Rickbrain, tmp_path: Path) -> None:
    bars, signals, report = tmp_path / "bars.csv", tmp_path / "signals.csv", tmp_path / "r.html"
    start, levels = 1_893_974_400, [60_000] * 1_020 + [50_000] * 200
    rows = (f"{start + 300 * i},{p},{p + 200},{p - 200},{p}\n" for i, p in enumerate(levels))
    bars.write_text("time,open,high,low,close\n" + "".join(rows))
    signals.write_text(f"timestamp,symbol,state,confidence\n{start + 300 * 1_008},BTCUSD,1,1\n")
    rickbrain.run("backtest", bars, "--symbol", "BTCUSD", "--signals", signals, "--report", report)
    with chromium(PHONE) as page:
        page.goto(report.as_uri())
        assert "The account is lost" in page.locator(".banner").first.inner_text()
        assert page.locator("#equity .chart .mark.breach").first.is_visible()
        assert "below" in page.locator("#standing .card").first.inner_text()
        assert fits_its_width(page)


def test_only_its_own_script_runs_and_without_that_it_has_outlines(
    five_years: tuple[Path, dict], tmp_path: Path
) -> None:
    report, summary = five_years
    altered = tmp_path / "altered.html"
    altered.write_bytes(report.read_bytes().replace(b"<script>", b"<script> "))
    with chromium(PHONE) as page:
        # A page of its own, since the browser's complaint is expected.
        other = page.context.browser.new_page()
        other.goto(altered.as_uri())
        assert other.locator(".chart").count() == 0

        plain = page.context.browser.new_page(java_script_enabled=False)
        plain.goto(report.as_uri())
        for name in ("equity-chart", "drawdown-chart", "price-BTCUSD"):
            drawn = plain.locator(f"#{name} .sketch path").bounding_box()
            assert drawn and drawn["width"] > PHONE and drawn["height"] > 50
        assert plain.locator("#trades tbody tr:visible").count() == summary["trades"]


def test_two_hours_of_ticks_are_candles(rickbrain: Rickbrain, tmp_path: Path) -> None:
    ticks, report = tmp_path / "ticks.csv", tmp_path / "report.html"
    bids = {1_893_974_400 + second: 60_000 + second * 37 % 501 for second in range(0, 7_200, 10)}
    ticks.write_text("time,bid,ask\n" + "".join(f"{t},{p},{p + 15}\n" for t, p in bids.items()))
    rickbrain.run("backtest", ticks, "--symbol", "BTCUSD", "--report", report)
    with chromium(DESK) as page:
        page.goto(report.as_uri())
        expect(page.locator(".market .span b")).to_have_text("M5")
        outlines = (one.get_attribute("d") for one in page.locator(".candles path").all())
        assert sum(outline.count("z") for outline in outlines) in (23, 24)


def test_166_symbols_stay_bounded_and_readable(rickbrain: Rickbrain, tmp_path: Path) -> None:
    names, report = [f"S{number:03}" for number in range(166)], tmp_path / "report.html"
    spec = {"digits": 2, "contract_size": 1, "volume_min": 0.01, "volume_step": 0.01}
    spec |= {"volume_max": 5, "leverage": 10, "spread": 0.1, "max_allowed_spread": 100}
    rickbrain.run("init", tmp_path)
    with (tmp_path / "compliance.yaml").open("a") as file:
        file.write(f"\nsymbols: {json.dumps(dict.fromkeys(names, spec))}\n")
    (tmp_path / "swinging.py").write_text(SWINGING)
    command: list[object] = ["backtest", "--strategy", tmp_path / "swinging.py"]
    for name in names:
        dice, close, rows = random.Random(name), 1_000.0, ["time,open,high,low,close"]
        for day in range(5 * 365):
            first, close = close, close * (1 + dice.gauss(0, 0.01))
            prices = (first, max(first, close) * 1.004, min(first, close) * 0.996, close)
            rows.append(str(1_577_836_800 + day * 86_400) + "".join(f",{p:.2f}" for p in prices))
        (tmp_path / f"{name}.csv").write_text("\n".join(rows))
        command += [tmp_path / f"{name}.csv", "--symbol", name]
    summary = rickbrain.json(*command, "--config", tmp_path, "--report", report)
    assert report.stat().st_size < 3_000_000
    with chromium(PHONE) as page:
        page.goto(report.as_uri())
        assert fits_its_width(page) and page.evaluate("document.body.scrollHeight") < 12_000
        expect(page.locator(".market:visible")).to_have_count(1)
        page.get_by_label("Symbol to chart").select_option("S165")
        expect(page.locator(".market:visible #price-S165 .candles")).to_be_visible()
        worst = min(summary["by_symbol"].items(), key=lambda one: one[1]["net_profit"])[0]
        page.locator("#by-symbol").get_by_role("button", name="Net").click()
        page.locator("#by-symbol tbody a").first.click()
        page.locator("#trades tbody a").first.click()
        expect(page.locator(f"#price-{worst}.zoomed")).to_be_visible()


def test_a_guard_that_found_nothing_open_and_an_account_that_has_ended(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path
) -> None:
    file, report = shared / "data" / "market" / "ethusd_m5_2023_2025.csv.gz", tmp_path / "r.html"
    summary = rickbrain.json("backtest", file, "--symbol", "ETHUSD", "--report", report)
    [halt] = summary["halts"]
    assert (halt["kind"], halt["open_positions"]) == ("overall", 0)
    with chromium(DESK) as page:
        page.goto(report.as_uri())
        expect(page.locator("#guards")).to_contain_text("ended trading, with no position open")
        expect(page.locator(".card", has_text="Phase")).to_contain_text(
            f"ended by our overall guard on {halt['at'][:10]}"
        )


def test_a_lab_report_leads_with_its_verdict_and_fits_a_phone(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path
) -> None:
    log, report = tmp_path / "my log", tmp_path / "lab.html"
    prices = [shared / "data" / "market" / "btcusd_m5_2025.csv", "--symbol", "BTCUSD"]
    options = ["--to", "2025-02-15", "--log", log, "--report", report]
    run = rickbrain.json("lab", "challenge", *prices, *options)
    with console(rickbrain, log) as url, chromium(PHONE) as page:
        for address in (report.as_uri(), f"{url}lab?run={run['run']}"):
            page.goto(address)
            expect(page.locator("#verdict")).to_contain_text(run["verdict"]["words"])
            assert page.locator("#verdict:first-child + h1").count() == 1
            edges = "cells => cells.map((cell) => cell.getBoundingClientRect().right)"
            assert max(page.locator("td").evaluate_all(edges)) <= PHONE and fits_its_width(page)
        expect(page.locator("main code").last).to_contain_text(f"--log '{log}'")
