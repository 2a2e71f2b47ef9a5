import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from ahpkit import AhpError, priorities
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_upper_triangle
from ahpkit.repairing import NoRepair, repair
from tests.published import HOUSE, HOUSE_ITEMS
from tests.repairing.brute_force import SAATY, compute_cr, generate_matrix

CYCLE = build_reciprocal_matrices(np.array([2, 1 / 2, 2]), 3)


def test_repair_preserves_input_unchanged_judgments_and_missing_pairs():
    matrix = generate_matrix(np.random.default_rng(0), 7, 0.2, 0.3, missing_count=2, off_scale=15)
    original = matrix.copy()
    result = repair(matrix)
    assert np.array_equal(matrix, original, equal_nan=True)
    assert np.array_equal(result.matrix, priorities(result.matrix).matrix, equal_nan=True)
    is_unchanged = result.matrix == priorities(original).matrix
    assert (~is_unchanged & ~np.isnan(original)).sum() == 2 * len(result.changes) > 0
    assert np.isnan(result.matrix).sum() == 4
    assert all(change.new in SAATY for change in result.changes)
    assert not result.matrix.flags.writeable


def test_repair_weights_and_cr_match_priorities():
    result = repair(pd.DataFrame(HOUSE, HOUSE_ITEMS, HOUSE_ITEMS))
    before, after = priorities(HOUSE), priorities(result.matrix)
    assert (result.cr_before, result.cr) == pytest.approx((before.cr, after.cr), rel=1e-13)
    assert np.allclose(
        [result.weights_before, result.weights], [before.weights, after.weights], atol=1e-14, rtol=0
    )
    assert result.ranking_moved == (np.argsort(before.weights) != np.argsort(after.weights)).any()
    assert result.to_frame()[["a", "b", "old", "new"]].to_numpy().tolist() == [["c", "g", 6, 1]]
    assert result.total_change == pytest.approx(np.log(6))
    assert pickle.loads(pickle.dumps(result)).changes == result.changes


@pytest.mark.parametrize("matrix", [[[1]], [[1, 7.5], [1 / 7.5, 1]], np.ones((4, 4))])
def test_repair_of_acceptable_matrix_changes_nothing(matrix):
    result = repair(matrix)
    assert np.array_equal(result.matrix, matrix)
    assert (result.changes, result.ties, result.next_best, result.optimal, result.ranking_moved) == (
        (),
        (),
        (),
        True,
        False,
    )
    assert "nothing needs to change" in repr(result)


def test_repair_of_stack_equals_single_repairs():
    rng = np.random.default_rng(1)
    stack = np.array([generate_matrix(rng, 4, 0.05, 0.4, missing_count=k % 2) for k in range(12)]).reshape(
        3, 4, 4, 4
    )
    result = repair(stack)
    assert result.cr.shape == result.optimal.shape == result.ranking_moved.shape == (3, 4)
    assert any(any(row) for row in result.ties)
    for i, j in np.ndindex(3, 4):
        proposal = repair(stack[i, j])
        assert result.changes[i][j] == result[i, j].changes == result[i][j].changes == proposal.changes
        assert [tie.changes for tie in result.ties[i][j]] == [tie.changes for tie in proposal.ties]
        assert result[i, j].caption == proposal.caption
    assert len(result.to_frame()) == result.change_count.sum()


def test_repair_of_stack_reports_unrepaired_matrices():
    unconnected = build_reciprocal_matrices(np.array([3, np.nan, np.nan]), 3)
    result = repair(np.array([CYCLE, unconnected, np.ones((3, 3))]), locked=[(0, 1), (0, 2), (2, 1)])
    assert result.status.tolist() == ["impossible", "unconnected", "acceptable"]
    assert result.optimal.tolist() == [False, False, True]
    assert np.array_equal(result.matrix, result.original, equal_nan=True)
    assert "no permitted repair exists: 1" in result.caption
    with pytest.raises(AhpError, match="compare item 1 with item 3"):
        repair(unconnected)
    with pytest.raises(NoRepair, match="No repair exists"):
        repair(CYCLE, locked=[(0, 1), (0, 2), (2, 1)])


def test_repair_breaks_tie_by_name_in_any_item_order():
    names = np.array(["Cost", "Risk", "Time"])
    for order in map(list, permutations(range(3))):
        result = repair(CYCLE[np.ix_(order, order)], items=names[order])
        assert [{change.a, change.b} for change in result.changes] == [{"Cost", "Risk"}]
        assert len({proposal.items[proposal.weights.argmax()] for proposal in (result, *result.ties)}) == 3
        assert "can't single out one answer" in result.caption
        assert "2 other repairs are just as small" in result.caption


def test_repair_reports_ties_beyond_initial_capacity():
    # Each item beats the next three in a cycle, so the number of ties is a multiple of 7.
    steps = (np.arange(7) - np.arange(7)[:, None]) % 7
    result = repair(np.array([1, 2, 2, 2, 1 / 2, 1 / 2, 1 / 2])[steps])
    assert result.optimal
    assert len(result.ties) > 16
    assert (len(result.ties) + 1) % 7 == 0


def test_repair_accepts_locked_pair_in_either_order():
    result = repair(HOUSE, items=HOUSE_ITEMS, locked=[("g", "c")])
    assert result.matrix[2, 6] == 6
    assert result.changes == repair(HOUSE, items=HOUSE_ITEMS).next_best[0].changes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "exakt"}, "Did you mean 'exact'"),
        ({"objective": "least"}, "Unknown objective"),
        ({"max_cr": 10}, "For 10 %, give 0.1"),
        ({"max_cr": float("nan")}, "from 0 to 1"),
        ({"max_cr": "0.1"}, "from 0 to 1"),
        ({"budget": 0}, "positive number of steps"),
        ({"locked": ("a", "b")}, "list of pairs"),
        ({"locked": None}, "list of pairs"),
        ({"locked": np.eye(8, dtype=bool)}, "list of pairs"),
        ({"locked": [("a", "z")]}, "Unknown item 'z'"),
        ({"locked": [("a", "a")]}, "against itself"),
        ({"locked": [(0, 8)]}, "indices run from 0 to 7"),
        ({"random_index": "mine"}, "Unknown random index"),
        ({"seed": 3}, "Omit them"),
        ({"method": "svr", "locked": [("a", "b")]}, "cannot lock judgments"),
        ({"method": "mlp", "scale": "saaty9"}, "other than Saaty's"),
    ],
)
def test_repair_with_invalid_option_raises_error(options, message):
    with pytest.raises(AhpError, match=message):
        repair(HOUSE, items=HOUSE_ITEMS, **options)


def test_repair_with_ambiguous_numeric_lock_raises_error():
    with pytest.raises(AhpError, match="name or an index"):
        repair({(1, 2): 2, (2, 3): 2, (3, 1): 2}, locked=[(1, 2)])


@pytest.mark.parametrize("method", ["svr", "mlp"])
def test_learned_repair_preserves_missing_pairs_and_acceptable_matrices(method):
    rng = np.random.default_rng(2)
    stack = np.array(
        [generate_matrix(rng, 4, 0.02, 0.3, missing_count=k % 2, off_scale=1) for k in range(20)]
    )
    result = repair(stack, method)
    is_acceptable = compute_cr(stack) <= 0.1
    assert 0 < is_acceptable.sum() < 20
    assert (compute_cr(result.matrix) <= 0.1).all()
    assert not result.changed[is_acceptable].any()
    assert not result.optimal[~is_acceptable].any()
    assert np.array_equal(np.isnan(result.matrix), np.isnan(stack))
    assert np.isin(get_upper_triangle(result.matrix)[result.changed], SAATY).all()


def test_learned_repair_above_max_cr_is_finished_exactly():
    result = repair(generate_matrix(np.random.default_rng(3), 4), "svr", max_cr=0.001)
    assert result.finished_exactly
    assert not result.optimal
    assert compute_cr(result.matrix) <= 0.001
    assert "the exact method finished" in result.caption
