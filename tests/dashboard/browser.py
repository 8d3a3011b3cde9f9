import os
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support import program

WIDTHS = {"phone": 360, "desktop": 1280}
expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-background-networking"])


@contextmanager
def visit(browser, url, width="desktop", **options):
    """Fails on a script's error, and on anything loaded from elsewhere."""
    page, faults = browser.new_page(viewport={"width": WIDTHS[width], "height": 800}, **options), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(url.rsplit("/", 1)[0]) or faults.append(request.url))
    page.goto(url)
    yield page
    page.close()
    assert faults == []


def assert_fits(page, name):
    """With SCREENSHOTS naming a folder, the page's picture is kept there."""
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=True)
