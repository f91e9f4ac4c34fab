"""The console, as Chromium shows it."""

import csv
import json
import re
from collections.abc import Callable
from pathlib import Path

import pytest
from background import EAGER, running
from browser import DESK, PHONE, chromium, fits_its_width
from conftest import Rickbrain
from consoles import MARKUP, ask, console, search
from live import until
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def demo(rickbrain: Rickbrain, tmp_path_factory: pytest.TempPathFactory) -> tuple[Path, dict]:
    log = tmp_path_factory.mktemp("console") / "log"
    return log, rickbrain.json("demo", "--days", 60, "--log", log)


@pytest.mark.parametrize("width", [DESK, PHONE])
def test_from_the_chart_to_a_trade_its_trace_and_its_day(
    rickbrain: Rickbrain, demo: tuple[Path, dict], width: int
) -> None:
    log, summary = demo
    with console(rickbrain, log) as url, chromium(width) as page:
        requests: list[str] = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{url}?days=0")
        expect(page.locator(".pulse")).to_have_text("Backtest")
        standing = summary["standing"]
        for floor in ("daily", "overall"):
            room = standing["equity"] - standing[floor]["floor"]
            expect(page.locator("#floors .card", has_text=f"{floor} floor")).to_contain_text(
                f"{room:,.2f}"
            )
        for series in (".candles", "path.series.equity"):
            drawn = page.locator(f".chart {series}").first.bounding_box()
            assert drawn and drawn["width"] > width / 3
        assert page.locator(".chart .mark.entry").count() == summary["trades"]
        assert fits_its_width(page)

        page.get_by_role("link", name="Trades", exact=True).click()
        expect(page.locator("#trades tbody tr")).to_have_count(summary["trades"])
        page.locator("#trades tbody a").first.click()
        trace = page.locator("#trace-id").inner_text()
        story = rickbrain.json("trace", trace, "--log", log)["records"]
        assert page.locator(".story summary").all_inner_texts() == [one["text"] for one in story]
        assert fits_its_width(page)

        page.locator(".story .position_opened summary").click()
        page.locator(".story .position_opened a").click()
        opened = next(one for one in story if one["type"] == "position_opened")
        expect(page.locator(".steps [aria-current]")).to_contain_text(opened["text"])
        expect(page.locator("#beliefs")).to_contain_text(f"{opened['data']['position']}: ")
        page.wait_for_load_state()
        page.keyboard.press("ArrowLeft")
        expect(page.locator(".steps [aria-current]")).to_contain_text("Fill: bought")
        expect(page.locator("#beliefs")).not_to_contain_text(f"{opened['data']['position']}: ")
        assert fits_its_width(page)

        for name in (trace[:8], opened["data"]["position"]):
            search(page, name)
            expect(page.locator("#trace-id")).to_have_text(trace)
        search(page, "2030-01-01 10:05")
        [why_not] = rickbrain.json("trace", "2030-01-01 10:05", "--log", log)["why_not"]
        expect(page.locator(".why-not")).to_have_text(why_not)
        search(page, MARKUP[:62])
        expect(page.locator("main [role=alert]")).to_contain_text(MARKUP[:62])
        assert all(request.startswith(url) for request in requests)


def test_a_lab_run_appears_with_its_report(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path
) -> None:
    prices = [shared / "data" / "market" / "btcusd_m5_2025.csv", "--symbol", "BTCUSD"]
    with console(rickbrain, tmp_path) as url, chromium(PHONE) as page:
        page.goto(f"{url}lab")
        expect(page.locator("#runs")).to_contain_text("None")
        run = rickbrain.json("lab", "challenge", *prices, "--to", "2025-02-15", "--log", tmp_path)
        expect(page.locator("#runs tbody")).to_contain_text(f"{run['pass_rate']:.1%} pass")
        assert fits_its_width(page)
        for name in ("Overview", "Day"):
            page.get_by_role("link", name=name).click()
            expect(page.locator("main")).to_have_text(re.compile("no account, only 1 lab run.$"))
        page.get_by_role("link", name="1 lab run").click()
        page.locator("#runs a").click()
        expect(page.locator("#report h1")).to_contain_text(f"Run {run['run'][:8]}")
        assert fits_its_width(page)


def test_foreign_hosts_and_origins_are_refused_and_nothing_is_written(
    rickbrain: Rickbrain, demo: tuple[Path, dict]
) -> None:
    def files() -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in demo[0].rglob("*")}

    before = files()
    with console(rickbrain, demo[0]) as url:
        until(lambda: ask(f"{url}trace?id=nothing").status == 404)
        answers = [
            (200, ask(url)),
            (403, ask(url, Host="other.example")),
            (403, ask(url, Origin="http://other.example")),
            (405, ask(url, "POST")),
            (404, ask(f"{url}trace?id=nothing")),
            (400, ask(f"{url}day?date=soon")),
        ]
        for status, answer in answers:
            assert answer.status == status
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
            assert answer.headers["X-Content-Type-Options"] == "nosniff"
    assert files() == before


def test_a_running_host_serves_it_live_and_markup_stays_text(
    rickbrain: Rickbrain, tmp_path: Path, free_port: Callable[[], int]
) -> None:
    rickbrain.run("init", tmp_path)
    address, log = f"127.0.0.1:{free_port()}", tmp_path / "log"
    (tmp_path / "thresholds.json").write_text(EAGER)
    (tmp_path / "host.toml").write_text(f'[console]\nlisten = "{address}"\n')
    paper = ["--feed", "synthetic", "--speed", 600, "--listen", "127.0.0.1:0"]
    with running(rickbrain, "run", "--config", tmp_path, *paper), chromium(DESK) as page:
        until(lambda: (log / "snapshots").exists())
        page.goto(f"http://{address}/")
        page.evaluate("window.neverReloaded = true")
        expect(page.locator("#decisions")).to_contain_text("2030-01-01")
        expect(page.locator(".pulse")).to_have_text("Live")
        expect(page.locator("#records")).not_to_have_text(page.locator("#records").inner_text())

        rickbrain.run("halt", "--config", tmp_path, "--reason", MARKUP)
        expect(page.locator("#warnings")).to_contain_text("Halted by the operator")
        expect(page.locator("#alerts")).to_contain_text(MARKUP[:62])
        assert page.evaluate("window.neverReloaded")
        link = page.locator("#alerts tr", has_text="Command").locator("a").get_attribute("href")
        for path in (link, "/"):
            page.goto(f"http://{address}{path}")
            assert MARKUP[:62] in page.locator("main").inner_text()
            assert page.locator("main :is(img, script)").count() == 0
            assert not re.search("[\x1b\x9b\u202e]", page.content())

    for form in ([], ["--json"]):
        shown = rickbrain.run("log", "show", "--log", log, "--type", "commanded", *form).stdout
        assert MARKUP[:62] in shown and not re.search("[\x1b\x9b\u202e]", shown)
    assert json.loads(shown)["data"]["reason"] == MARKUP


def test_a_name_that_is_markup_or_a_formula_stays_text_in_the_report_and_in_csv(
    rickbrain: Rickbrain, shared: Path, tmp_path: Path
) -> None:
    symbol, config, log = "=1+<img src=x onerror=alert(1)>", tmp_path / "config", tmp_path / "log"
    rickbrain.run("init", config)
    spec = {"digits": 2, "contract_size": 1, "volume_min": 0.01, "volume_step": 0.01}
    spec |= {"volume_max": 5, "leverage": 1, "spread": 15, "max_allowed_spread": 100}
    with (config / "compliance.yaml").open("a") as file:
        file.write(f"\nsymbols: {json.dumps({symbol: spec})}\n")
    report, trades = tmp_path / "report.html", tmp_path / "out" / "positions.csv"
    backtest = ["backtest", shared / "data" / "market" / "btcusd_m5_2025.csv", "--to", "2025-02-01"]
    backtest += ["--symbol", symbol, "--config", config, "--log", log]
    rickbrain.run(*backtest, "--report", report, "--trades", trades)
    rickbrain.run("log", "export", "--log", log, "--out", trades.parent, "--format", "csv")
    cells = set()
    for path in trades.parent.iterdir():
        cells.update(*csv.reader(path.read_text().splitlines()))
    assert f"'{symbol}" in cells and not any(cell.startswith("=") for cell in cells)
    with console(rickbrain, log) as url, chromium(DESK) as page:
        for address in (report.as_uri(), url):
            page.goto(address)
            expect(page.locator("#trades tbody tr").first).to_contain_text(symbol)
            assert page.locator("img").count() == 0


@pytest.mark.parametrize("address", ["?days=abc", "trace", "day?show=all", "trades?first=-1", "no"])
def test_a_bad_address_gets_words_and_a_way_on(
    rickbrain: Rickbrain, demo: tuple[Path, dict], address: str
) -> None:
    with console(rickbrain, demo[0]) as url, chromium(PHONE) as page:
        page.goto(url + address)
        assert not re.search("deserialize|invalid|missing field", page.locator("body").inner_text())
        assert page.locator("main").inner_text()
        page.get_by_role("link", name="Overview").click()
        expect(page.locator("#floors")).to_be_visible()


def test_the_search_box_keeps_what_was_not_found(
    rickbrain: Rickbrain, demo: tuple[Path, dict]
) -> None:
    with console(rickbrain, demo[0]) as url, chromium(PHONE) as page:
        page.goto(url)
        search(page, 'yesterday"><b>')
        expect(page.get_by_role("searchbox")).to_have_value('yesterday"><b>')


@pytest.mark.parametrize("width", [DESK, PHONE])
def test_a_day_steps_in_place_and_loses_no_key(
    rickbrain: Rickbrain, demo: tuple[Path, dict], width: int
) -> None:
    with console(rickbrain, demo[0]) as url, chromium(width) as page:
        page.set_viewport_size({"width": width, "height": 500})
        page.goto(f"{url}day?date=2030-01-20")
        expect(page.locator("#number")).to_contain_text(re.compile("^1 of"))
        page.evaluate("scrollTo(0, 200)")
        for key in ["ArrowRight"] * 12 + ["ArrowLeft"] * 2:
            page.keyboard.press(key)
        expect(page.locator("#number")).to_contain_text(re.compile("^11 of"))
        page.locator("#next").focus()
        scrolled = page.evaluate("scrollY")
        for _ in range(3):
            page.keyboard.press("Enter")
        expect(page.locator("#number")).to_contain_text(re.compile("^14 of"))
        assert page.evaluate("scrollY") == scrolled > 0
        marked_at = page.locator(".market .present").first.bounding_box()["x"]
        page.reload()
        expect(page.locator("#number")).to_contain_text(re.compile("^14 of"))
        page.get_by_role("link", name="Last").click()
        expect(page.locator("#next")).not_to_have_attribute("href", re.compile("."))
        assert page.locator(".market .present").first.bounding_box()["x"] > marked_at + width / 3
