"""Terminal progress bars, displayed only for tasks that run longer than a second."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import cache

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_DISPLAY_DELAY_SECONDS = 1.0


@cache
def _get_display() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def show_progress(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show `description` once the block has run for a second. Yield a function that advances one step."""
    if not (sys.stderr and sys.stderr.isatty() and threading.current_thread() is threading.main_thread()):
        yield lambda: None
        return
    display = _get_display()
    # A single step would stand at 0 % until it is over, so its bar pulses instead.
    task_id = display.add_task(description, total=None if total == 1 else total, visible=False)

    def start_display() -> None:
        display.update(task_id, visible=True)
        display.start()

    timer = threading.Timer(_DISPLAY_DELAY_SECONDS, start_display)
    timer.start()
    try:
        yield lambda: display.advance(task_id)
    finally:
        timer.cancel()
        timer.join()
        display.remove_task(task_id)
        if display.live.is_started and not any(other.visible for other in display.tasks):
            display.stop()


def track_progress[T](steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterate over `steps` inside `show_progress`."""
    with show_progress(description, len(steps) if isinstance(steps, Sized) else total) as advance:
        for step in steps:
            yield step
            advance()
