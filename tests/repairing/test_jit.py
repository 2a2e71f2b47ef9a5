import _thread
import signal
import subprocess
import sys
import threading

import numba
import numpy as np
import pytest

from ahpkit.repairing import repair
from ahpkit.repairing.exact import jit, solver
from tests.published import HOUSE
from tests.repairing.brute_force import generate_matrix


def test_search_results_are_equal_interpreted_compiled_and_mixed(monkeypatch):
    rng = np.random.default_rng(0)
    stack = np.array([generate_matrix(rng, 6, missing_count=k % 2, off_scale=k % 3) for k in range(6)])
    results = []
    for max_interpreted_steps in (0, 20_000, np.inf):
        monkeypatch.setattr(solver, "RUNNER", jit.SearchRunner(max_interpreted_steps))
        results.append([repair(stack, objective=objective).changes for objective in ("fewest", "smallest")])
    assert results[0] == results[1] == results[2]


def test_large_stack_skips_interpreter(monkeypatch):
    monkeypatch.setattr(solver, "RUNNER", jit.SearchRunner(100_000))
    monkeypatch.setattr(solver.RUNNER, "_search_interpreted", lambda arrays: pytest.fail("interpreted"))
    assert repair(np.array([HOUSE] * 2)).optimal.all()


def test_small_repair_imports_no_heavy_library():
    code = (
        "import sys, ahpkit; from ahpkit.repairing import worst_answers;"
        f"m = {HOUSE.tolist()}; ahpkit.repair(m).changes[0].reason; worst_answers(m);"
        "print(sorted({'numba', 'scipy', 'sklearn', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"


def test_search_without_cache_directory_compiles_in_memory(monkeypatch):
    def njit(signature=None, cache=False, **options):
        if cache:
            raise RuntimeError("cannot cache function 'search': no locator available")
        return lambda function: lambda *arrays: jit.SearchRunner(np.inf).search(arrays)

    monkeypatch.setattr(numba, "njit", njit)
    monkeypatch.setattr(solver, "RUNNER", jit.SearchRunner(0))
    assert repair(HOUSE).matrix[2, 6] == 1


def test_long_search_stops_on_keyboard_interrupt(monkeypatch, request):
    # A background job inherits an ignored SIGINT, with which `interrupt_main` does nothing.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous_handler))
    monkeypatch.setattr(solver, "RUNNER", jit.SearchRunner(0))
    repair(HOUSE)
    matrix = generate_matrix(np.random.default_rng(1), 30, 0.25, 0.3)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        repair(matrix, objective="smallest", budget=10**15)
