"""Chromium, for the report and the console."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright

DESK, PHONE = 1280, 360


@contextmanager
def chromium(width: int) -> Iterator[Page]:
    """A page on which a script error, a dialog or a blocked resource fails the test."""
    assert (program := shutil.which("chromium")), "install chromium"
    complaints: list[str] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": width, "height": 900})
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Policy" in line.text and complaints.append(line.text))
        yield page
        browser.close()
    assert not complaints


def fits_its_width(page: Page) -> bool:
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
