"""Fixtures that drive the system's Chromium. A test module loads them with

pytest_plugins = ["tests.browser"]

Such a module may import this one first, so it is marked PYTEST_DONT_REWRITE.
"""

import os
import shutil
from dataclasses import dataclass, field

import pytest

DESKTOP = {"width": 1200, "height": 800}
PHONE = {"width": 360, "height": 740}
_EXECUTABLE_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")


def _skip_or_fail(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI must run the browser tests")
    pytest.skip(reason)


# Playwright keeps an event loop running in this thread, so it must not outlive the module that uses it.
@pytest.fixture(scope="module")
def browser():
    """A headless Chromium."""
    executable = next(filter(None, map(shutil.which, _EXECUTABLE_NAMES)), None)
    if executable is None:
        _skip_or_fail("Chromium is not on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        _skip_or_fail("Playwright is not installed")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable)
        yield chromium
        chromium.close()


@dataclass
class Tab:
    """A page, with each URL that it requested and each error that it logged or threw."""

    page: object
    requests: list = field(default_factory=list)
    errors: list = field(default_factory=list)


@pytest.fixture
def new_tab(browser):
    """Open a tab with its own cookies: ``new_tab(viewport=PHONE, java_script_enabled=False).page``."""
    contexts = []

    def open_tab(**options):
        contexts.append(browser.new_context(**{"viewport": DESKTOP, **options}))
        tab = Tab(contexts[-1].new_page())
        tab.page.on("request", lambda request: tab.requests.append(request.url))
        tab.page.on("console", lambda entry: tab.errors.append(entry.text) if entry.type == "error" else None)
        tab.page.on("pageerror", lambda error: tab.errors.append(str(error)))
        return tab

    yield open_tab
    for context in contexts:
        context.close()
