import numpy as np
import pytest

from ahpkit.errors import AhpError
from ahpkit.experiments.favret_rodriguez_labat import evaluate_correctors
from ahpkit.matrix.priorities import priorities
from ahpkit.repairing.learned import correct_matrices
from ahpkit.repairing.learned.correctors import train_corrector
from ahpkit.repairing.learned.training_data import MEAN_CR, SCALE, draw_examples, draw_split
from tests.published import HOUSE


def compute_cr(matrices):
    return priorities(matrices, random_index="wharton").cr


def is_on_scale(matrices):
    return np.isclose(matrices[..., None], SCALE.grades).any(axis=-1).all()


@pytest.fixture(scope="module")
def trial():
    return evaluate_correctors([4, 6, 8], seed=11)


@pytest.mark.parametrize("n", MEAN_CR)
def test_draw_split_matches_published_mean_cr(n):
    split = draw_split(n, 0)
    assert [len(subset.matrices) for subset in split] == [560, 140, 300]
    assert compute_cr(split.test.matrices).mean() == pytest.approx(MEAN_CR[n], abs=0.001)
    for matrices, ideals in split:
        assert compute_cr(matrices).min() > 0.1 > compute_cr(ideals).max()
        assert is_on_scale(matrices) and is_on_scale(ideals)


@pytest.mark.parametrize("n", [3, 4, 8])
def test_draw_split_test_set_is_disjoint_from_training(n):
    split = draw_split(n, 0)
    training_matrices = {matrix.tobytes() for subset in split[:2] for matrix in subset.matrices}
    assert not any(matrix.tobytes() in training_matrices for matrix in split.test.matrices)


def test_correctors_exceed_published_success_and_reduction(trial):
    assert trial.published_success[:2, 2] == pytest.approx([0.91, 0.7933])
    assert (1 - trial.success[:2] <= (1 - trial.published_success[:2]) / 2).all()
    assert (trial.reduction[:2] > trial.published_reduction[:2]).all()


def test_correctors_preserve_weights_and_change_more_than_exact_repair(trial):
    assert trial.weight_distance[:2].max() < 0.04  # Flattening to all ones moves more than 0.2.
    assert (trial.success[2] == 1).all()
    assert (trial.changes[2] < trial.changes[:2].min(axis=0) / 2).all()


def test_evaluate_correctors_measures_raw_output(trial):
    test = draw_split(4, 11).test.matrices
    raw = correct_matrices(test, "mlp", seed=11)
    assert trial.cr_after[1, 0] == pytest.approx(compute_cr(raw).mean())
    assert trial.changes[1, 0] == pytest.approx((~np.isclose(raw, test)).sum() / 2 / 300)


@pytest.mark.parametrize("method", ["svr", "mlp"])
@pytest.mark.parametrize("n", [3, 12])
def test_correct_matrices_at_extreme_orders_succeeds(method, n):
    matrices = draw_examples(n, 100, np.random.default_rng(5)).matrices
    corrected = correct_matrices(matrices, method)
    assert is_on_scale(corrected)
    assert (compute_cr(corrected) < 0.1).mean() > 0.9
    assert np.abs(priorities(corrected).weights - priorities(matrices).weights).mean() < 0.1 / n


@pytest.mark.parametrize("method", ["svr", "mlp"])
def test_correct_matrices_is_invariant_to_item_order_and_stacking(method):
    order = [4, 7, 0, 2, 6, 1, 5, 3]
    single = correct_matrices(HOUSE, method)
    stacked = correct_matrices(np.array([[HOUSE[np.ix_(order, order)], HOUSE]]), method)
    assert stacked[0, 0] == pytest.approx(single[np.ix_(order, order)])
    assert np.array_equal(stacked[0, 1], single)
    assert compute_cr(single) < 0.1


def test_train_corrector_is_deterministic():
    test = draw_split(4, 0).test.matrices
    assert np.array_equal(train_corrector(4, "mlp", "fast", 0).correct(test), correct_matrices(test, "mlp"))


def test_evaluate_correctors_with_paper_optimiser_succeeds():
    trial = evaluate_correctors([4], optimiser="paper")
    assert trial.iterations[0, 0] == 6  # As in the paper: the first gamma and C suffice for each element.
    assert trial.iterations[1, 0] > 500
    assert (trial.success > 0.9).all()


def test_backpropagation_stops_on_keyboard_interrupt(monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("sklearn.neural_network.MLPRegressor._backprop", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        train_corrector(4, "mlp", "paper", 0)


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (np.ones((13, 13)), {}, "3 to 12 items"),
        (np.full((4, 4), np.nan), {}, "every pair"),
        (HOUSE, {"method": "svm"}, "Did you mean 'svr'"),
        (HOUSE, {"optimiser": "adam"}, "Unknown optimiser"),
        (HOUSE, {"seed": -1}, "seed"),
    ],
)
def test_correct_matrices_with_invalid_input_raises_error(matrix, options, message):
    with pytest.raises(AhpError, match=message):
        correct_matrices(matrix, **{"method": "svr"} | options)
