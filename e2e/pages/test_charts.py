"""Charts and tables, which must work alike in a report, in the console and in a notebook."""

import csv
import random
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest
from background import running
from browser import DESK, PHONE, chromium, fits_its_width
from conftest import Rickbrain
from consoles import console
from live import until
from playwright.sync_api import Locator, Page, expect

START, DAYS = 1_893_456_000, 40
MINUTES = {"M5": 5, "M15": 15, "M30": 30, "H1": 60, "H4": 240, "D1": 1_440}
WORDS = "</script><img src=x onerror=alert(1)>'\"&amp;"
TRAILING = f"""
from rickbrain import Strategy

class Trailing(Strategy):
    timeframe = "H4"
    history = 6

    def on_bar(self, market):
        close = market.bars.close[-1]
        market.note(last=close, spread=market.bars.high[-1] - market.bars.low[-1])
        if market.position is None:
            market.note(**{{{WORDS!r}: {WORDS!r}}})
            market.buy(stop=close - 900, target=close + 2_500, risk_pct=0.001)
        elif close - 900 > market.position.stop:
            market.move(stop=close - 900)
"""
FLIPPING = """
from rickbrain import Strategy

class Flipping(Strategy):
    timeframe = "H1"
    history = 2

    def on_bar(self, market):
        close = market.bars.close[-1]
        if market.position is not None:
            market.close()
        elif close > market.bars.close[-2]:
            market.buy(stop=close - 900, risk_pct=0.001)
        else:
            market.sell(stop=close + 900, risk_pct=0.001)
"""
HOLDING = """
from rickbrain import Strategy

class Holding(Strategy):
    timeframe = "M5"
    history = 2

    def on_bar(self, market):
        if market.position is None:
            market.buy(stop=110_000, target=160_000)
        elif market.position.stop < 111_000:
            market.move(stop=111_000)
"""
NOTING = """
from rickbrain import Strategy

class Noting(Strategy):
    timeframe = "D1"
    history = 2

    def on_bar(self, market):
        market.note(last=market.bars.close[-1])
"""
BOTH = pytest.mark.parametrize("where", ["report", "console"])

Bars = dict[int, tuple[float, float, float, float]]


@dataclass(frozen=True)
class Run:
    bars: Bars
    report: Path
    url: str
    trades: list[dict[str, str]]
    records: list[dict[str, Any]]
    summary: dict[str, Any]


def seconds(text: str) -> int:
    return int(datetime.fromisoformat(text.rstrip("Z")).replace(tzinfo=UTC).timestamp())


def write_bars(path: Path) -> Bars:
    dice, close, bars = random.Random(path.name), 60_000.0, {}
    for time in range(START, START + DAYS * 86_400, 300):
        first, close = close, round(close + dice.gauss(0.5, 45), 2)
        high, low = max(first, close) + dice.random() * 30, min(first, close) - dice.random() * 30
        bars[time] = (first, round(high, 2), round(low, 2), close)
    rows = (",".join(map(str, (time, *prices))) for time, prices in bars.items())
    path.write_text("\n".join(["time,open,high,low,close", *rows]))
    return bars


def configure(rickbrain: Rickbrain, config: Path, **programs: tuple[str, str]) -> None:
    rickbrain.run("init", config)
    for name, (source, _) in programs.items():
        (config / f"{name}.py").write_text(source)
    listed = (
        f"- {{ name: {name}, program: {name}.py, symbols: [{symbols}] }}\n"
        for name, (_, symbols) in programs.items()
    )
    (config / "strategies.yaml").write_text("".join(listed))


@pytest.fixture(scope="module")
def run(rickbrain: Rickbrain, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Run]:
    """One strategy trails its stops on BTCUSD, and another trades ETHUSD every other hour."""
    folder = tmp_path_factory.mktemp("charts")
    log, report, trades = folder / "log", folder / "report.html", folder / "trades.csv"
    configure(rickbrain, folder, trailing=(TRAILING, "BTCUSD"), flipping=(FLIPPING, "ETHUSD"))
    bars, _ = write_bars(folder / "btc.csv"), write_bars(folder / "eth.csv")
    command = ["backtest", folder / "btc.csv", "--symbol", "BTCUSD", "--config", folder]
    command += [folder / "eth.csv", "--symbol", "ETHUSD", "--set", "allow_short=true"]
    summary = rickbrain.json(*command, "--log", log, "--report", report, "--trades", trades)
    kinds = (f"--type={kind}" for kind in ("position_opened", "exit_planned", "standing"))
    records = rickbrain.json_lines("log", "show", "--log", log, *kinds)
    with console(rickbrain, log) as url:
        rows = list(csv.DictReader(trades.read_text().splitlines()))
        yield Run(bars, report, url, rows, records, summary)


@contextmanager
def opened(run: Run, where: str, path: str, width: int = DESK) -> Iterator[Page]:
    with chromium(width) as page:
        if where == "console":
            page.goto(f"{run.url}trades")
            expect(page.locator(".tally")).to_contain_text(f"{len(run.trades)} trades")
        page.goto(run.url + path if where == "console" else run.report.as_uri())
        yield page
        assert fits_its_width(page) and page.locator("img").count() == 0


@contextmanager
def price_chart(run: Run, where: str, width: int = DESK) -> Iterator[Locator]:
    end = START + DAYS * 86_400
    path = f"chart?symbol=BTCUSD&from={START}&to={end}&focus_from=0&focus_to=0"
    with opened(run, where, path, width) as page:
        figure = page.locator("#price-BTCUSD")
        figure.scroll_into_view_if_needed()
        yield figure


def spot(figure: Locator, share: float) -> tuple[float, float]:
    figure.scroll_into_view_if_needed()
    box = figure.evaluate("one => one.querySelector('.frame').getBoundingClientRect().toJSON()")
    return box["x"] + box["width"] * share, box["y"] + box["height"] / 2


def readout(figure: Locator) -> tuple[str, dict[str, str]]:
    expect(figure.locator(".readout")).to_be_visible()
    heading, rows = figure.locator(".readout").evaluate(
        """box => [box.firstChild.textContent, [...box.querySelectorAll("div")].map(
            (row) => [...row.children].map((cell) => cell.textContent))]"""
    )
    return heading, dict(rows)


def under(figure: Locator, share: float) -> tuple[str, dict[str, str]]:
    figure.page.mouse.move(*spot(figure, share))
    return readout(figure)


def times_of(heading: str) -> range:
    """Of the M5 bars in the candle."""
    start, timeframe = heading.split(" UTC, ")
    return range(seconds(start), seconds(start) + MINUTES[timeframe] * 60, 300)


def assert_true_candle(bars: Bars, heading: str, values: dict[str, str]) -> None:
    opens, highs, lows, closes = zip(*(bars[time] for time in times_of(heading)), strict=True)
    shown = [float(values[name]) for name in ("open", "high", "low", "close")]
    assert shown == [opens[0], max(highs), min(lows), closes[-1]], heading


def in_view(figure: Locator) -> tuple[int, int]:
    figure.evaluate("() => new Promise(requestAnimationFrame)")
    first, last = re.findall(r"\d{4}-\S+ \S+", figure.locator(".span").inner_text())
    return seconds(first), seconds(last)


def length(figure: Locator) -> int:
    first, last = in_view(figure)
    return last - first


def prices_along(figure: Locator, path: str) -> list[float]:
    """Of a stepped line, as the labels of the price axis give them."""
    ticks, outline = figure.evaluate(
        """(figure, path) => [
            [...figure.querySelector(".pane").querySelectorAll(".value")].map(
                (label) => [+label.getAttribute("y"), +label.textContent.replaceAll(",", "")]),
            figure.querySelector(path).getAttribute("d")]""",
        path,
    )
    (y0, low), (y1, high) = ticks[0], ticks[-1]
    heights = map(float, re.findall(r"[ V](-?[\d.]+)H", outline))
    return [low + (high - low) * (y - y0) / (y1 - y0) for y in heights]


@BOTH
def test_candles_and_notes_are_those_of_the_bars_at_every_zoom(run: Run, where: str) -> None:
    with price_chart(run, where) as figure:
        for share in (0.3, 0.55, 0.8):
            heading, values = under(figure, share)
            assert_true_candle(run.bars, heading, values)
            # The server's day begins at 22:00 UTC in winter.
            assert heading.endswith("H4") and times_of(heading)[0] % 14_400 == 7_200
            assert float(values["last"]) == float(values["close"])
            spread = float(values["high"]) - float(values["low"])
            assert float(values["spread"]) == pytest.approx(spread)
        panes = figure.locator(".pane")
        assert [pane.locator(".series.note").count() for pane in panes.all()] == [1, 1]
        expect(panes.last).to_contain_text("spread")

        labels = panes.first.locator(".value").all_text_contents()
        figure.page.keyboard.down("Control")
        for _ in range(14):
            figure.page.mouse.wheel(0, -100)
        expect(figure.locator(".span b")).to_have_text("M5")
        assert panes.first.locator(".value").all_text_contents() != labels
        assert_true_candle(run.bars, *under(figure, 0.5))
        figure.get_by_role("button", name="Zoom to H4 candles").click()
        expect(figure.locator(".span b")).to_have_text("H4")
        figure.get_by_role("button", name="spread").click()
        expect(panes).to_have_count(1)


@BOTH
def test_a_stops_path_is_the_logs_and_a_note_stays_text(run: Run, where: str) -> None:
    def stops(trade: dict[str, str]) -> dict[int, float]:
        own = (one for one in run.records if str(one["data"].get("position")) == trade["position"])
        return {
            seconds(one["at"]): one["data"].get("stop") or one["data"]["initial_stop"]
            for one in own
        }

    trailed = (one for one in run.trades if one["strategy"] == "trailing")
    trade = max(trailed, key=lambda one: len(stops(one)))
    moves, own = stops(trade), f"[data-position='{trade['position']}']"
    path = list(dict.fromkeys(moves.values()))
    assert len(path) > 2
    with opened(run, where, "trades") as page:
        page.get_by_label("Filter by strategy").select_option("trailing")
        page.locator(f"#position-{trade['position']} a").click()
        figure = page.locator("#price-BTCUSD")
        expect(figure.locator(f".mark.exit{own}")).to_be_attached()
        assert length(figure) < DAYS * 86_400 / 3
        assert prices_along(figure, f".stop{own}") == pytest.approx(path, abs=3)
        target = prices_along(figure, f".target{own}")
        assert target == pytest.approx([float(trade["target"])] * len(path), abs=3)

        figure.locator(".chart").focus()
        page.mouse.move(*spot(figure, 0))
        told, noted = set(), []
        while (times := times_of((shown := readout(figure))[0])).stop < seconds(trade["closed_at"]):
            if times.start >= seconds(trade["opened_at"]):
                stop = moves[max(time for time in moves if time < times.stop)]
                assert float(shown[1]["stop"]) == stop
                told.add(stop)
            # An entry may wait five minutes for the market to open.
            elif 0 <= seconds(trade["opened_at"]) - times.stop <= 300:
                noted.append(shown[1][WORDS])
            page.keyboard.press("ArrowRight")
        assert len(told) > 1 and noted == [WORDS]


@BOTH
def test_equity_under_the_pointer_is_the_logs(run: Run, where: str) -> None:
    standings = (one for one in run.records if one["type"] == "standing")
    known = {
        (seconds(one["at"][:16]), one["data"]["equity"], one["data"]["daily"]["floor"])
        for one in standings
    }
    with opened(run, where, "?days=0") as page:
        for share in (0.2, 0.5, 0.9):
            heading, values = under(page.locator("#equity-chart"), share)
            amounts = (float(values[name].replace(",", "")) for name in ("equity", "daily floor"))
            assert (seconds(heading[:16]), *amounts) in known
        if where == "report":
            [depth] = under(page.locator("#drawdown-chart"), 0.6)[1].values()
            assert 100 * run.summary["max_drawdown_intraday"] - 0.01 <= float(depth[:-1]) < 0


@BOTH
def test_mouse_buttons_and_keys_zoom_and_pan(run: Run, where: str) -> None:
    def drag(start: float, end: float) -> None:
        page.mouse.move(*spot(figure, start))
        page.mouse.down()
        page.mouse.move(*spot(figure, end), steps=3)
        expect(figure).to_have_attribute("data-busy", "")
        page.mouse.up()
        expect(figure).not_to_have_attribute("data-busy", "")

    with price_chart(run, where) as figure:
        page, whole = figure.page, length(figure)
        drag(0.5, 0.75)
        assert length(figure) == pytest.approx(whole / 4, rel=0.02)
        before = in_view(figure)[0]
        drag(0.25, 0.75)
        assert before - in_view(figure)[0] == pytest.approx(whole / 8, rel=0.02)
        page.keyboard.press("Shift+ArrowRight")
        assert in_view(figure)[0] == pytest.approx(before, abs=3_600)
        page.keyboard.press("+")
        assert length(figure) == pytest.approx(whole / 8, rel=0.02)
        figure.get_by_role("button", name="Zoom out").click()
        assert length(figure) == pytest.approx(whole / 4, rel=0.02)
        figure.get_by_role("button", name="Show all").click()
        assert length(figure) == whole
        page.mouse.move(*spot(figure, 0.5))
        page.mouse.wheel(0, -100)
        assert length(figure) == whole


@BOTH
def test_fingers_zoom_and_pan_and_still_scroll_the_page(run: Run, where: str) -> None:
    def swipe(*fingers: tuple[float, float, float]) -> None:
        """Each from where it starts across the chart, so many pixels right and down."""
        starts = [spot(figure, share) for share, _, _ in fingers]
        for step in range(11):
            points = [
                {"id": index, "x": x + right * step / 10, "y": y + down * step / 10}
                for index, ((x, y), (_, right, down)) in enumerate(
                    zip(starts, fingers, strict=True)
                )
            ]
            kind = "touchMove" if step else "touchStart"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    with price_chart(run, where, PHONE) as figure:
        page = figure.page
        page.set_viewport_size({"width": PHONE, "height": 500})
        screen = page.context.new_cdp_session(page)
        screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 2})
        whole = length(figure)
        swipe((0.5, 0, 0))
        assert_true_candle(run.bars, *readout(figure))
        swipe((0.4, -60, 0), (0.6, 60, 0))
        assert length(figure) < whole / 2
        before = in_view(figure)
        swipe((0.3, 100, 0))
        assert in_view(figure)[0] < before[0]
        before, scrolled = in_view(figure), page.evaluate("scrollY")
        swipe((0.5, 0, 100 if scrolled else -100))
        until(lambda: page.evaluate("scrollY") != scrolled)
        assert in_view(figure) == before


@BOTH
@pytest.mark.parametrize("width", [DESK, PHONE])
def test_all_trades_sort_and_filter(run: Run, where: str, width: int) -> None:
    def expect_tally(**wanted: str) -> None:
        kept = [one for one in run.trades if wanted.items() <= one.items()]
        nets = [float(one["net_profit"]) for one in kept]
        won = sum(net > 0 for net in nets)
        words = f"{len(kept)} of {len(run.trades)} trades, {won} won, net {sum(nets):+,.2f}"
        expect(page.locator(".tally")).to_have_text(words)

    def first(column: str) -> list[float]:
        tickets = rows.evaluate_all("rows => rows.map((row) => row.id.slice(9))")
        return [float(by_ticket[ticket][column]) for ticket in tickets]

    by_ticket = {one["position"]: one for one in run.trades}
    assert len(run.trades) > 200
    with opened(run, where, "trades", width) as page:
        rows = page.locator("#trades tbody tr")
        for head, column in (("Net", "net_profit"), ("R", "r_multiple"), ("Entry", "entry_price")):
            values = sorted(float(one[column]) for one in run.trades)
            for in_order in (values, values[::-1]):
                page.locator("#trades th button", has_text=re.compile(f"^{head}$")).click()
                assert first(column) == in_order[:50]
        page.locator("#trades .more").click()
        expect(rows).to_have_count(len(run.trades))

        page.get_by_label("Filter by side").select_option("short")
        expect_tally(side="short")
        page.get_by_label("Filter by result").select_option("lost")
        assert max(first("net_profit")) < 0
        for name, value in (("symbol", "BTCUSD"), ("strategy", "flipping")):
            row = page.locator(f"#by-{name} tr", has_text=value)
            net = sum(float(one["net_profit"]) for one in run.trades if one[name] == value)
            expect(row).to_contain_text(f"{net:+,.2f}")
            row.get_by_role("link").click()
            expect_tally(**{name: value})
        page.get_by_label("Filter by strategy").select_option("")
        page.get_by_label("Filter by exit").select_option("the initial stop")
        expect_tally(exit_reason="initial_stop")
        if where == "console":
            page.reload()
            expect_tally(exit_reason="initial_stop")
            page.goto(f"{run.url}trades?symbol=ETHUSD")
            expect_tally(symbol="ETHUSD")


@pytest.mark.parametrize("feed", ["a few hours a day", "days that are not the server's"])
def test_a_note_stays_with_its_bar(rickbrain: Rickbrain, tmp_path: Path, feed: str) -> None:
    days = range(START, START + 900 * 86_400, 86_400)
    hours = (14, 15, 16) if feed == "a few hours a day" else (0,)
    times = [day + hour * 3_600 for day in days for hour in hours]
    rows = (f"{time},{p},{p + 9},{p - 9},{p + 1}" for p, time in enumerate(times, 60_000))
    bars, program, report = tmp_path / "bars.csv", tmp_path / "noting.py", tmp_path / "r.html"
    bars.write_text("\n".join(["time,open,high,low,close", *rows]))
    program.write_text(NOTING)
    rickbrain.run("backtest", bars, "--symbol", "BTCUSD", "--strategy", program, "--report", report)
    with chromium(DESK) as page:
        page.goto(report.as_uri())
        figure = page.locator("#price-BTCUSD")
        for timeframe in ("W1", "D1"):
            expect(figure.locator(".span b")).to_have_text(timeframe)
            values = under(figure, 0.5)[1]
            assert float(values["last"]) == float(values["close"])
            figure.get_by_role("button", name="Zoom to D1 candles").click()


def test_a_notebook_shows_working_charts(run: Run) -> None:
    from rickbrain._notebook import framed

    with chromium(DESK) as page:
        page.set_content(framed(run.report.read_text(encoding="utf-8")))
        assert page.locator("iframe").get_attribute("sandbox") == "allow-scripts"
        report = page.frame_locator("iframe")
        report.locator("#by-symbol").get_by_role("link", name="BTCUSD").click()
        report.locator("#trades tbody a").nth(2).click()
        figure = report.locator("#price-BTCUSD")
        expect(figure).to_have_class(re.compile("zoomed"))
        figure.locator(".chart").hover()
        assert_true_candle(run.bars, *readout(figure))


def test_an_open_position_is_drawn_and_a_zoom_outlives_a_refresh(
    rickbrain: Rickbrain, tmp_path: Path, free_port: Callable[[], int]
) -> None:
    configure(rickbrain, tmp_path, holding=(HOLDING, "BTCUSD"))
    address = f"127.0.0.1:{free_port()}"
    (tmp_path / "host.toml").write_text(f'[console]\nlisten = "{address}"\n')
    paper = ["--feed", "synthetic", "--speed", 1_500, "--listen", "127.0.0.1:0"]
    with running(rickbrain, "run", "--config", tmp_path, *paper), chromium(DESK) as page:
        until(lambda: (tmp_path / "log" / "snapshots").exists())
        page.goto(f"http://{address}/")
        figure = page.locator("#price-BTCUSD")
        expect(figure.locator(".level")).to_have_text(["stop 111000.00", "target 160000.00"])
        expect(figure.locator(".chart .mark.entry")).to_have_count(1)
        expect(figure.locator(".chart .mark.exit")).to_have_count(0)
        assert prices_along(figure, ".chart path.stop") == pytest.approx([110_000, 111_000], abs=50)
        assert prices_along(figure, ".chart path.target")[-1] == pytest.approx(160_000, abs=50)

        until(lambda: length(figure) > 3 * 3_600)
        figure.get_by_role("button", name="Zoom in").click()
        figure.get_by_role("button", name="Earlier").click()
        before = in_view(figure)
        figure.evaluate("one => one.classList.add('old')")
        expect(page.locator("#price-BTCUSD.zoomed:not(.old)")).to_be_visible()
        assert in_view(figure) == before
