"""The contract of every registered method and every result, whatever the mathematics."""

import pickle
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import ahpkit
from ahpkit.decision.scoring import SCORING_METHODS
from ahpkit.group.aggregators.registry import AGGREGATORS
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, count_pairs, get_pair_endpoints
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priority_methods import PRIORITY_METHODS
from ahpkit.matrix.scales import parse_scale

MATRIX_METHODS = {
    **{name: partial(ahpkit.priorities, method=name) for name in PRIORITY_METHODS},
    "repair": ahpkit.repair,
    "complete": ahpkit.complete,
    "complete by least squares": partial(ahpkit.complete, method="least-squares"),
}
PANEL_METHODS = {
    **{name: partial(ahpkit.aggregate, how=name) for name in AGGREGATORS},
    **{kernel: partial(ahpkit.fit_dpm, kernel=kernel) for kernel in ("gaussian", "cauchy", "quartic")},
    "maximum likelihood": partial(ahpkit.fit_dpm, alpha=0),
    "fitted spread": partial(ahpkit.fit_dpm, spread="fitted"),
}
ALL_METHODS = MATRIX_METHODS | PANEL_METHODS
# The discrete model rounds to its grades, so it does not reproduce continuous ratios.
EXACT_METHODS = [*MATRIX_METHODS, *(name for name in AGGREGATORS if name != "dpm")]


def generate_stack(name="", n=5, missing=False):
    """Generate eight matrices that the method `name` accepts."""
    rng = np.random.default_rng(n)
    rows, columns = get_pair_endpoints(n)
    log_priorities = rng.normal(0, 0.5, n) + rng.normal(0, 0.3, (8, n))
    logs = log_priorities[:, rows] - log_priorities[:, columns] + rng.normal(0, 0.7, (8, count_pairs(n)))
    # Continuous ratios avoid tied repairs, whose tie-break by item name depends on the order.
    ratios = np.exp(logs) if name == "repair" else parse_scale("saaty").round(np.exp(logs))
    if missing and (name not in PRIORITY_METHODS or PRIORITY_METHODS[name].supports_missing):
        ratios[np.arange(8), rng.integers(count_pairs(n), size=8)] = np.nan
    return build_reciprocal_matrices(ratios, n)


def create_decision_study():
    price = ahpkit.Measure({"X": 3, "Y": 5}, better="less")
    weights = {name: {"X": 1, "Y": 2} for name in "BCD"}
    model = ahpkit.Model.hierarchy("Goal", list("ABCD"), ["X", "Y"], measures={"A": price}, weights=weights)
    return model.study({"Goal": generate_stack(n=4)}, respondent_weights=np.arange(1.0, 9))


def find_mutable_values(value, path, visited):
    """Yield the path of each writeable array and mutable mapping among the public attributes."""
    if id(value) in visited or path.count(".") > 7:
        return
    visited[id(value)] = value
    if isinstance(value, MutableMapping) or (isinstance(value, np.ndarray) and value.flags.writeable):
        yield path
    children = {}
    if type(value).__module__.startswith("ahpkit"):
        for name in (name for name in dir(value) if not name.startswith("_")):
            with suppress(ahpkit.AhpError):
                # A property that computes a new value on each access exposes no state.
                if (child := getattr(value, name)) is getattr(value, name):
                    children[name] = child
    elif isinstance(value, Mapping):
        children = value
    elif isinstance(value, tuple | list):
        children = dict(enumerate(value[:3]))
    for name, child in children.items():
        yield from find_mutable_values(child, f"{path}.{name}", visited)


def assert_deeply_immutable(result):
    """Assert that every array reachable from `result`, and from its unpickled copy, is read-only."""
    assert list(find_mutable_values(result, "result", {})) == []
    assert list(find_mutable_values(pickle.loads(pickle.dumps(result)), "copy", {})) == []


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("name", MATRIX_METHODS)
def test_method_with_stack_matches_single_matrices(name, missing):
    stack = generate_stack(name, missing=missing)
    batch = MATRIX_METHODS[name](stack.reshape(2, 4, 5, 5))
    results = [MATRIX_METHODS[name](matrix) for matrix in stack]
    assert batch.weights.reshape(8, 5) == pytest.approx(
        np.array([result.weights for result in results]), abs=1e-8
    )
    assert batch.cr.ravel() == pytest.approx([result.cr for result in results], abs=1e-8)


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("name", ALL_METHODS)
def test_method_with_permuted_items_permutes_weights(name, missing):
    stack, order = generate_stack(name, missing=missing), [3, 0, 4, 2, 1]
    permuted = ALL_METHODS[name](stack[:, order][:, :, order])
    assert permuted.weights == pytest.approx(ALL_METHODS[name](stack).weights[..., order], abs=1e-5)


@pytest.mark.parametrize("name", PANEL_METHODS)
def test_method_with_permuted_respondents_is_unchanged(name):
    stack = generate_stack(name, missing=True)
    assert PANEL_METHODS[name](stack[::-1]).weights == pytest.approx(
        PANEL_METHODS[name](stack).weights, abs=1e-6
    )


@pytest.mark.parametrize("n", [1, 2, 3, 9])
@pytest.mark.parametrize("name", EXACT_METHODS)
def test_method_with_consistent_input_recovers_weights(name, n):
    weights = np.random.default_rng(n).dirichlet(np.full(n, 3))
    result = ALL_METHODS[name](np.tile(weights[:, None] / weights, (4, 1, 1)))
    assert np.abs(result.weights - weights).max() < 1e-9


@pytest.mark.parametrize("name", ALL_METHODS)
def test_method_keeps_input_unchanged_and_returns_immutable_result(name):
    stack = generate_stack(name, missing=True)
    original = stack.copy()
    result = ALL_METHODS[name](stack)
    np.testing.assert_array_equal(stack, original)
    assert stack.flags.writeable
    assert_deeply_immutable(result)
    assert result.weights.sum(axis=-1) == pytest.approx(1)
    np.testing.assert_array_equal(result.weights, ALL_METHODS[name](stack).weights)


RESULT_FACTORIES = {
    "single repair": lambda: ahpkit.repair(generate_stack(n=4)[0], max_cr=0.02),
    "single completion": lambda: ahpkit.complete({("A", "B"): 2, ("B", "C"): 3}),
    "plan": lambda: ahpkit.plan(generate_stack()),
    "study": create_decision_study,
    "repair_study": lambda: ahpkit.repair_study(create_decision_study()),
    **{
        name: lambda name=name: ahpkit.analyze(create_decision_study(), synthesis=name)
        for name in SCORING_METHODS
    },
}


@pytest.mark.parametrize("name", RESULT_FACTORIES)
def test_result_and_its_unpickled_copy_expose_nothing_mutable(name):
    assert_deeply_immutable(RESULT_FACTORIES[name]())


def test_analysis_of_example_files_exposes_nothing_mutable(examples):
    paths = sorted(examples.glob("*.yaml"))
    assert paths
    for path in paths:
        assert list(find_mutable_values(ahpkit.analyze(path), path.stem, {})) == []


def test_panel_and_aggregate_leave_caller_arrays_writeable():
    values, weights = np.array([3.0]), np.ones(8)
    assert not Panel.from_judgments(2, 1, [0], [0], [1], values).value.flags.writeable
    ahpkit.aggregate(generate_stack(), respondent_weights=weights)
    assert values.flags.writeable
    assert weights.flags.writeable


@pytest.mark.parametrize("name", ALL_METHODS)
def test_result_with_labelled_input_keeps_names_and_renders(name):
    result = ALL_METHODS[name]({("Cost", "Time"): 3, ("Time", "Risk"): 2, ("Cost", "Risk"): 1 / 2})
    assert result.items == ("Cost", "Time", "Risk")
    assert result.caption.split()[0] in repr(result)
    assert result.caption.split()[0] in result._repr_html_()
    assert result.to_frame().ndim == 2
    assert result.plot().axes


@pytest.mark.parametrize("name", ALL_METHODS)
@pytest.mark.parametrize(
    "matrix", [[[1, 0], [1, 1]], [[1, 4], [4, 1]], [[1, 2, 3]], {("A", "B"): 2, ("C", "D"): 2}]
)
def test_method_with_invalid_matrix_raises_ahp_error(name, matrix):
    with pytest.raises(ahpkit.AhpError):
        ALL_METHODS[name](matrix)


def test_package_resolves_every_public_name():
    assert all(getattr(ahpkit, name) is not None for name in ahpkit.__all__)
    assert callable(ahpkit.repair)
