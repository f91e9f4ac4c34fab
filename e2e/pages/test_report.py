"""The HTML report of real runs, as Chromium lays it out."""

from pathlib import Path

import pytest
from browser import DESK, PHONE, chromium, fits_its_width
from conftest import Rickbrain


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
    assert report.stat().st_size < 400_000
    with chromium(width) as page:
        requests: list[str] = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert requests == [report.as_uri()]
        assert fits_its_width(page) and page.locator("script").count() == 0
        assert f"{float(summary['final_balance']):,.2f}" in page.locator(".card").first.inner_text()
        assert page.locator("#trades tbody tr").count() == summary["trades"]
        assert page.locator("#months .year").count() == 5
        for series in ("equity", "drawdown", "price"):
            drawn = page.locator(f".chart path.series.{series}").bounding_box()
            assert drawn and drawn["width"] > width / 2 and drawn["height"] > 50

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
