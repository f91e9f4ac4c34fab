"""Chromium, for the report and the console."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, expect, sync_playwright

DESK, PHONE = 1280, 360
# What Safari leaves of an iPhone 14's screen.
FIRST_SCREEN = {"width": 390, "height": 664}

expect.set_options(timeout=60_000)


@contextmanager
def chromium(width: int, *options: str) -> Iterator[Page]:
    """A page on which a script error, a dialog or a blocked resource fails the test.

    The same holds for further pages of `page.context`.
    """
    assert (program := shutil.which("chromium")), "install chromium"
    complaints: list[str] = []

    def watch(page: Page) -> None:
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Policy" in line.text and complaints.append(line.text))

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=options)
        size = {"width": width, "height": 900}
        context = browser.new_context(viewport=size, ignore_https_errors=True)
        context.on("page", watch)
        yield context.new_page()
        browser.close()
    assert not complaints


def fits_its_width(page: Page) -> bool:
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
