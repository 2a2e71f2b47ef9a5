"""Running the search in the interpreter until a step limit is reached, and compiled by Numba after that."""

import gc
import inspect
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np
lazy import numba
lazy from numba.extending import register_jitable

from ahpkit.progress import show_progress
from ahpkit.repairing.exact import branch_and_bound as kernels

# In the interpreter, this many steps take about as long as loading Numba and its cached code.
_MAX_INTERPRETED_STEPS = 3_000_000
# Compiled code does not handle signals, so a search with a larger budget runs in a worker thread.
_MAX_UNINTERRUPTIBLE_STEPS = 1_000_000_000
# The entry point and its callees must share these, or Numba compiles a callee once for each variant.
_COMPILER_OPTIONS: frozendict[str, Any] = frozendict(
    error_model="numpy", no_cfunc_wrapper=True, no_rewrites=True, _nrt=False
)


class SearchRunner:
    """Runs `kernels.search`. Both modes run the same code, so the mode affects only the speed."""

    def __init__(self, max_interpreted_steps: float = _MAX_INTERPRETED_STEPS) -> None:
        self._interpreted_budget = max_interpreted_steps
        self._compiled: Callable[..., None] | None = None
        self._lock = threading.Lock()

    def expect_steps(self, step_count: float) -> None:
        """Compile at the next search if `step_count` steps exceed the remaining interpreter budget."""
        if step_count > self._interpreted_budget:
            self._interpreted_budget = 0

    def search(self, arrays: tuple[Any, ...]) -> None:
        """Run the search, which writes the state (the last of `arrays`) and the solutions in place."""
        state = arrays[-1][0]
        # Numba types a read-only array differently, and the arrays of a result are read-only.
        arrays = tuple(array if array.flags.writeable else array.copy() for array in arrays)
        may_interpret = self._compiled is None and self._interpreted_budget > 0
        if may_interpret and self._search_interpreted(arrays):
            return
        with self._lock:
            if self._compiled is None:
                self._compiled = _compile_search(arrays)
        if state["budget"] - state["steps"] <= _MAX_UNINTERRUPTIBLE_STEPS:
            self._compiled(*arrays)
            return
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(self._compiled, *arrays)
            try:
                while wait([future], timeout=0.1).not_done:
                    pass
            except BaseException:
                state["budget"] = 0
                raise
        future.result()

    def _search_interpreted(self, arrays: tuple[Any, ...]) -> bool:
        """Run on copies within the remaining interpreter budget, and write them back if that suffices."""
        copies = [_convert_records(array) if array.dtype.names else array.copy() for array in arrays]
        [state] = copies[-1]
        start, budget = state.steps, state.budget
        state.budget = min(budget, start + self._interpreted_budget)
        try:
            with np.errstate(all="ignore"):
                kernels.search(*copies)
        except ArithmeticError, ValueError:  # Python raises where compiled code yields an infinity or NaN.
            return False
        self._interpreted_budget -= state.steps - start
        if state.budget <= state.steps and state.budget < budget:
            return False
        state.budget = budget
        arrays[-1][0] = tuple(vars(state).values())
        for array, copy in zip(arrays, copies, strict=True):
            if not array.dtype.names:
                array[...] = copy
        return True


def _convert_records(array: Any) -> Any:
    """Return an object array with the fields as attributes, which Python reads much faster than a record's."""
    objects = [SimpleNamespace(zip(array.dtype.names, row, strict=True)) for row in array.ravel().tolist()]
    return np.array(objects, object).reshape(array.shape)


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Numba allocates millions of long-lived objects while it compiles, which each collection would traverse."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _compile_search(arrays: tuple[Any, ...]) -> Callable[..., None]:
    with show_progress("Compiling the repair search, once after installing"), _pause_garbage_collection():
        for name, function in inspect.getmembers(kernels, inspect.isfunction):
            if name.startswith("_"):
                register_jitable(**_COMPILER_OPTIONS)(function)
        signature = tuple(map(numba.typeof, arrays))
        try:
            cached = numba.njit(cache=True, nogil=True, **_COMPILER_OPTIONS)(kernels.search)
            try:
                cached.compile(signature)
            except Exception:  # A corrupt cache file is a pickle, and loading it can raise anything.
                cached.recompile()  # Resets the cache index.
                cached.compile(signature)
            cached.disable_compile()
            return cached
        except RuntimeError, OSError:  # No cache directory is writable.
            return numba.njit(signature, nogil=True, **_COMPILER_OPTIONS)(kernels.search)


RUNNER = SearchRunner()
