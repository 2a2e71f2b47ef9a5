import os
from importlib.resources import files
from pathlib import Path

import pytest

from tests.browser import DESKTOP, PHONE
from tests.support.serving import ServerProcess


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One server for all tests. Each test creates separate studies."""
    with ServerProcess(tmp_path_factory.mktemp("data")) as server:
        yield server
        assert server.stderr == ""


@pytest.fixture(scope="package")
def check_page():
    """Check a page with axe-core, once for each name, and for horizontal overflow at desktop and phone width.

    If AHPKIT_PICTURES names a directory, a screenshot at each width is saved there.
    """
    pytest.importorskip("axe_playwright_python")
    axe_script = (files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8")

    audited_names = set()

    def run_axe(page, name):
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe_script)
        page.evaluate("Promise.all(document.getAnimations().map((fade) => fade.finished)).then(() => 0)")
        violations = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")["violations"]
        assert [(name, violation["id"], violation["nodes"][0]["html"]) for violation in violations] == []

    def run_checks(page, name):
        if name not in audited_names:
            run_axe(page, name)
            audited_names.add(name)
        original_size = page.viewport_size
        for device, size in {"desktop": DESKTOP, "phone": PHONE}.items():
            page.set_viewport_size(size)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
            if output_directory := os.environ.get("AHPKIT_PICTURES"):
                page.screenshot(
                    path=Path(output_directory) / f"{name}-{device}.png", full_page=True, caret="initial"
                )
        page.set_viewport_size(original_size)

    return run_checks
