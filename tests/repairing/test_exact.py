from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_upper_triangle
from ahpkit.matrix.panel import Panel
from ahpkit.repairing import NoRepair, repair
from ahpkit.repairing.exact.solver import solve_repair
from tests.published import HOUSE, HOUSE_ITEMS
from tests.repairing.brute_force import SAATY, compute_cr, find_best_repairs, generate_matrix, measure_changes

COARSE = np.array([1 / 9, 1 / 3, 1, 3, 9])
WITHOUT_EQUAL = np.array([1 / 5, 1 / 2, 2, 5])
HIGHEST_CR = {3: 0.6, 4: 0.3, 5: 0.17, 6: 0.13}  # Keeps brute force quick.


def to_sorted_tuples(matrices):
    return sorted(tuple(np.nan_to_num(matrix).round(8).flat) for matrix in matrices)


def assert_equals_brute_force(matrix, objective="fewest", grades=SAATY, **options):
    expected = find_best_repairs(matrix, objective, grades=grades, **options)
    result = repair(matrix[None], objective=objective, scale=grades, **options)[0]
    assert result.status == ("repaired" if expected else "impossible")
    assert result.optimal == bool(expected)
    if expected:
        assert to_sorted_tuples([result.matrix, *(tie.matrix for tie in result.ties)]) == to_sorted_tuples(
            expected
        )
        assert result.cr == pytest.approx(compute_cr(np.array(expected)).min(), abs=1e-8)
    return result


@pytest.mark.parametrize("n", [3, 4, 5, 6])
@pytest.mark.parametrize("objective", ["fewest", "smallest"])
@pytest.mark.parametrize(
    "option", ["none", "direction", "locks", "scale", "missing_count", "off scale", "max cr"]
)
def test_repair_and_ties_equal_brute_force(option, objective, n):
    rng = np.random.default_rng([n, *option.encode(), *objective.encode()])
    for _ in range(10):
        generator_options, options = {}, {}
        if option == "direction":
            options = {"keep_direction": True}
        elif option == "locks":
            options = {"locked": [pair for pair in combinations(range(n), 2) if rng.random() < 0.3]}
        elif option == "scale":
            generator_options = options = {"grades": COARSE if n > 4 or rng.random() < 0.5 else WITHOUT_EQUAL}
        elif option == "missing_count":
            generator_options = {"missing_count": n - 3}
        elif option == "off scale":
            generator_options = {"off_scale": 2}
        elif option == "max cr":
            options = {"max_cr": 0.085}
        assert_equals_brute_force(
            generate_matrix(rng, n, 0.1, HIGHEST_CR[n], **generator_options), objective, **options
        )


@pytest.mark.parametrize("keep_direction", [False, True])
def test_deep_search_on_short_scale_equals_brute_force(keep_direction):
    rng, grades = np.random.default_rng(1), np.array([1 / 3, 1, 3])
    results = [
        assert_equals_brute_force(
            generate_matrix(rng, 6, 0.2, 0.4, grades=grades, missing_count=k % 2),
            grades=grades,
            keep_direction=keep_direction,
            max_cr=0.08,
        )
        for k in range(5)
    ]
    assert max(result.change_count for result in results) >= 4


@pytest.mark.parametrize("objective", ["fewest", "smallest"])
def test_repair_with_many_locks_is_optimal_or_impossible(objective):
    rng, pairs = np.random.default_rng(2), list(combinations(range(5), 2))
    statuses = set()
    for _ in range(15):
        locked = [pairs[k] for k in rng.permutation(10)[:6]]
        matrix = generate_matrix(rng, 5, 0.2, 0.8, grades=COARSE)
        statuses.add(str(assert_equals_brute_force(matrix, objective, COARSE, locked=locked).status))
    assert statuses == {"repaired", "impossible"}


def test_repair_of_house_matrix_changes_one_judgment():
    result = repair(HOUSE, items=HOUSE_ITEMS)
    assert [(change.a, change.b, change.old, change.new) for change in result.changes] == [("c", "g", 6, 1)]
    assert (round(result.cr_before, 3), round(result.cr, 3), result.optimal, result.ties) == (
        0.169,
        0.088,
        True,
        (),
    )


@pytest.mark.parametrize(("table", "failing", "changes"), [("saaty", 67, 70), ("ahpsurvey", 70, 73)])
def test_repair_of_city200_matches_brute_force_counts(data, table, failing, changes):
    signed = pd.read_csv(data / "ahpsurvey" / "city200.csv").to_numpy(float)
    result = repair(
        build_reciprocal_matrices(np.where(signed < 0, -signed, 1 / signed), 5), random_index=table
    )
    assert ((result.status == "repaired").sum(), result.change_count.sum()) == (failing, changes)
    assert result.optimal.all()
    assert result.cr.max() <= 0.1


@pytest.mark.parametrize("survey", ["tonsil-patients", "edible-cities", "esg-dissertation"])
def test_repair_of_real_surveys_is_optimal(data, survey):
    for _, rows in pd.read_csv(data / survey / "tidy.csv").groupby("comparison"):
        respondent_index, respondents = pd.factorize(rows.respondent)
        item, items = pd.factorize(pd.concat([rows.a, rows.b]))
        panel = Panel.from_judgments(
            len(items), len(respondents), respondent_index, *np.split(item, 2), rows.value.to_numpy()
        )
        result = repair(panel.to_matrices()[0])
        connected = result.status != "unconnected"
        assert result.optimal[connected].all()
        assert (compute_cr(result.matrix[connected]) <= 0.1).all()
        assert (result.status == "repaired").sum() > 20


@pytest.mark.parametrize("n", range(3, 10))
def test_repair_of_random_matrices_is_optimal(n):
    rng = np.random.default_rng(n)
    result = repair(np.array([generate_matrix(rng, n) for _ in range(200)]))
    assert result.optimal.all()
    assert (compute_cr(result.matrix) <= 0.1).all()


@pytest.mark.parametrize("objective", ["fewest", "smallest"])
@pytest.mark.parametrize("budget", [1, 30_000, 300_000])
def test_repair_with_small_budget_is_valid_with_correct_bound(objective, budget):
    rng = np.random.default_rng(3)
    stack = np.array(
        [generate_matrix(rng, 9, 0.2, 0.3, missing_count=k % 3, off_scale=k % 2) for k in range(8)]
    )
    best, limited = repair(stack, objective=objective), repair(stack, objective=objective, budget=budget)
    optimum, achieved = (
        result.change_count if objective == "fewest" else result.total_change for result in (best, limited)
    )
    assert best.optimal.all()
    assert not limited.optimal.all()
    assert (compute_cr(limited.matrix) <= 0.1).all()
    assert (limited.lower_bound <= optimum + 1e-7).all()
    assert achieved.sum() <= 1.25 * optimum.sum()
    assert np.allclose(limited.total_change[limited.optimal], best.total_change[limited.optimal])
    assert "ran out of steps" in limited[int(limited.optimal.argmin())].caption


@pytest.mark.parametrize("objective", ["fewest", "smallest"])
@pytest.mark.parametrize(
    ("n", "missing_count", "max_cr"), [(15, 0, 0.1), (15, 0, 0), (45, 800, 0.01), (70, 0, 0.1)]
)
def test_repair_of_large_matrix_is_valid(objective, n, missing_count, max_cr):
    matrix = generate_matrix(
        np.random.default_rng(n), n, 0.02 if missing_count else 0.2, 0.3, missing_count=missing_count
    )
    result = repair(matrix, max_cr=max_cr, objective=objective, budget=5_000_000)
    assert compute_cr(result.matrix) <= max_cr + 1e-12
    assert np.isin(get_upper_triangle(result.matrix)[result.changed], SAATY).all()
    assert np.array_equal(np.isnan(result.matrix), np.isnan(matrix))
    assert 0 < result.lower_bound <= measure_changes(matrix, result.matrix)[objective == "smallest"] + 1e-6


def test_repair_of_eleven_items_is_independent_of_item_order():
    # A search this deep inherits least-squares models, which the brute-force orders seldom do.
    rng = np.random.default_rng(6)
    stack = np.array([generate_matrix(rng, 11, 0.2, 0.28, missing_count=k % 4) for k in range(12)])
    order = rng.permutation(11)
    result, permuted = repair(stack), repair(stack[:, order][:, :, order])
    assert result.optimal.all()
    assert result.change_count.max() >= 8
    assert np.array_equal(result.change_count, permuted.change_count)
    assert np.allclose(result.total_change, permuted.total_change)


def test_search_that_cannot_complete_stops_early():
    matrix = generate_matrix(np.random.default_rng(7), 18, 0.28, 0.3)
    options = repair(matrix, budget=30_000_000).options
    solution = solve_repair(matrix, options)
    assert not solution.is_proved
    assert solution.steps < options.budget / 3
    assert 1 < solution.lower_bound < solution.cost[0]


def test_repair_accepts_cr_equal_to_max_cr():
    result = repair(HOUSE)
    assert np.array_equal(repair(HOUSE, max_cr=float(result.cr)).matrix, result.matrix)
    stricter = repair(HOUSE, max_cr=float(result.cr) - 1e-15)
    assert stricter.cr < result.cr
    assert stricter.optimal


def test_repair_with_max_cr_zero_restores_consistency():
    weights = np.array([8.0, 4, 2, 1, 4])
    consistent = weights[:, None] / weights
    corrupted = consistent.copy()
    corrupted[0, 2], corrupted[2, 0] = 1 / 7, 7
    result = repair(corrupted, max_cr=0)
    assert np.array_equal(result.matrix, consistent)
    assert (result.cr, result.optimal) == (0, True)


@pytest.mark.parametrize("objective", ["fewest", "smallest"])
def test_repair_with_extreme_ratios_is_optimal(objective):
    result = repair(
        build_reciprocal_matrices(np.array([1e12, 1e-12, 3, 1e12, 1e-9, 2]), 4), objective=objective
    )
    assert result.optimal
    assert compute_cr(result.matrix) <= 0.1


def test_repair_with_locked_cycle_raises_no_repair():
    matrix = generate_matrix(np.random.default_rng(4), 9)
    for i, j in [(0, 1), (1, 2), (2, 0)]:
        matrix[i, j], matrix[j, i] = 9, 1 / 9
    with pytest.raises(NoRepair, match=r"No repair exists.*Unlock an answer"):
        repair(matrix, locked=[(0, 1), (1, 2), (0, 2)])


def test_next_best_equals_brute_force():
    rng = np.random.default_rng(5)
    all_matrices = build_reciprocal_matrices(COARSE[np.indices([5] * 6).reshape(6, -1).T], 4)
    all_matrices = all_matrices[compute_cr(all_matrices) <= 0.1]
    for _ in range(10):
        matrix = generate_matrix(rng, 4, grades=COARSE)
        result = repair(matrix, scale=COARSE)
        changed_sets = [set(np.flatnonzero(proposal.changed)) for proposal in (result, *result.ties)]
        changed = [
            set(np.flatnonzero(row))
            for row in ~np.isclose(get_upper_triangle(all_matrices), get_upper_triangle(matrix))
        ]
        costs = [measure_changes(matrix, trial) for trial in all_matrices]
        assert result.search_next_best(result.options.budget)[1]
        assert not result.search_next_best(1)[1]
        for other in [*result.next_best, None][:3]:
            new = [
                cost
                for cost, pairs in zip(costs, changed, strict=True)
                if not any(old <= pairs for old in changed_sets)
            ]
            assert (measure_changes(matrix, other.matrix) if other else None) == min(new, default=None)
            if other:
                changed_sets.append(set(np.flatnonzero(other.changed)))
