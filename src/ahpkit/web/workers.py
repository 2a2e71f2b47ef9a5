"""Low-priority worker processes, which exit with the server even if it is killed."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Future, ProcessPoolExecutor
from contextlib import suppress
from functools import partial

from starlette.requests import ClientDisconnect, Request

from ahpkit.errors import AhpError
from ahpkit.web import limits
from ahpkit.web.option_labels import format_page_text


class Worker:
    """A process that runs one job at a time. It starts with the first job, and restarts after a crash."""

    def __init__(self, niceness: int) -> None:
        self._niceness = niceness
        self._lock = asyncio.Lock()
        self._is_stopped = False
        self._executor: ProcessPoolExecutor | None = None

    async def run_job[T](self, job: Callable[..., T], *args: object, request: Request | None = None) -> T:
        """Return ``job(*args)``, or skip the job if the client of `request` disconnects before it starts."""
        async with self._lock:
            if request and await request.is_disconnected():
                raise ClientDisconnect
            executor, future = self._submit_job(partial(_call_job, job, *args))
            return await asyncio.to_thread(_wait_for_result, executor, future)

    def stop(self) -> None:
        """Kill the process, even during a job, and reject further jobs."""
        self._is_stopped = True
        if self._executor:
            self._executor.kill_workers()

    def _submit_job[T](self, job: Callable[[], T]) -> tuple[ProcessPoolExecutor, Future[T]]:
        if self._is_stopped:
            raise AhpError("The server is stopping.")
        if self._executor:
            with suppress(RuntimeError):  # Raised if its process has crashed or was killed.
                return self._executor, self._executor.submit(job)
        # A forked child would inherit threads and sockets.
        self._executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _initialize_process)
        other_processes = set(multiprocessing.active_children())
        future = self._executor.submit(job)
        # The initializer may run after NumPy has started its threads, which on Linux keep their priority.
        for process in set(multiprocessing.active_children()) - other_processes:
            if hasattr(os, "setpriority") and process.pid:
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + self._niceness)
        return self._executor, future


def _wait_for_result[T](executor: ProcessPoolExecutor, future: Future[T]) -> T:
    try:
        return future.result(limits.JOB_TIMEOUT_SECONDS)
    except (TimeoutError, BrokenExecutor, CancelledError) as error:
        executor.kill_workers()
        reason = "took too long" if isinstance(error, TimeoutError) else "stopped, perhaps out of memory"
        raise AhpError(f"The calculation {reason}. Try again, or with fewer data.") from None


def _call_job[T](job: Callable[..., T], *args: object) -> T:
    try:
        return job(*args)
    except AhpError as error:
        # A subclass with other constructor arguments cannot be unpickled, which would break the executor.
        raise AhpError(format_page_text(error.message)) from None


def _initialize_process() -> None:
    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server handles Ctrl-C.
    threading.Thread(target=exit_with_parent, daemon=True).start()
