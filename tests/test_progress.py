import io
import sys
import threading

import pytest

from ahpkit import progress


class FakeTerminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.is_displayed = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "[bold]Working" in text:
            self.is_displayed.set()
        return super().write(text)


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    progress._get_display.cache_clear()
    yield FakeTerminal()
    progress._get_display.cache_clear()


def test_progress_of_slow_task_is_displayed_without_markup_and_stops(terminal, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(progress, "_DISPLAY_DELAY_SECONDS", 0)
    assert [terminal.is_displayed.wait(30) for _ in progress.track_progress([1, 2], "[bold]Working")] == [
        True,
        True,
    ]
    assert not progress._get_display().live.is_started


def test_progress_of_fast_task_prints_nothing(terminal, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(progress, "_DISPLAY_DELAY_SECONDS", 600)
    assert list(progress.track_progress([1, 2], "Working")) == [1, 2]
    assert terminal.getvalue() == ""
