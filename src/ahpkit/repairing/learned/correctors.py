"""The SVR and MLP correctors: encoding matrices, and training on first use with the "fast" or the paper's settings."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.neural_network import MLPRegressor
lazy from sklearn.svm import SVR

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError, require_choice
from ahpkit.matrix.least_squares import fit_log_least_squares
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_upper_triangle
from ahpkit.matrix.validation import require_valid_seed
from ahpkit.progress import show_progress, track_progress
from ahpkit.repairing.learned.training_data import SCALE, MatrixPairs, draw_split

type Learner = Literal["svr", "mlp"]
type Optimiser = Literal["fast", "paper"]

LEARNERS: tuple[Learner, ...] = get_args(Learner.__value__)
ORDERS = range(3, 13)

_MAX_GRADE_INDEX = len(SCALE.grades) - 1
_BATCH_SIZE = 2000
_HIDDEN_UNITS = (80,)
_DECAYS = (0.003, 0.03)
_SVR_EPSILON = 1 / 32  # Half a grade: an error that small rounds to the target grade.
_TUNED_OUTPUT_COUNT = 4
# The paper's settings. Its error is read as the mean squared error.
_PAPER_TARGET_MSE = 0.01
_PAPER_LEARNING_RATE = 1e-4
_PAPER_MOMENTUM = 1e-3
_PAPER_SVR_GRID = (1, 3, 10, 30, 100)
_PAPER_MAX_EPOCHS = 2_000_000
_EPOCHS_BETWEEN_CHECKS = 20


@dataclass(frozen=True, eq=False)
class Corrector:
    """A trained corrector for matrices of one order. If `sorts_items`, its inputs are sorted by weight."""

    model: TrainedModel
    sorts_items: bool

    def correct(self, matrices: Floats) -> Floats:
        """Return the corrected matrices (count, n, n), on Saaty's scale."""
        order = _compute_item_order(matrices, self.sorts_items)
        outputs = self.model.predict(_encode_matrices(_permute_items(matrices, order)))
        grades = SCALE.grades[np.clip(np.rint(outputs * _MAX_GRADE_INDEX), 0, _MAX_GRADE_INDEX).astype(int)]
        return _permute_items(build_reciprocal_matrices(grades, matrices.shape[-1]), np.argsort(order))


def correct_matrices(
    matrices: Floats, method: Learner, *, optimiser: Optimiser = "fast", seed: int = 0
) -> Floats:
    """Return a learned corrector's raw output for complete, reciprocal matrices (..., n, n).

    The output lies on Saaty's scale. Its CR is usually below 0.1, but nothing guarantees that. "svr" is one
    support vector regression for each pair, and "mlp" a network with 80 logistic hidden units. The "paper"
    optimiser uses the published settings, which stop sooner and change the weights more. `seed` fixes the
    training matrices and the network's initial weights.

    >>> from ahpkit.matrix.priorities import priorities
    >>> matrix = priorities({("a", "b"): 3, ("b", "c"): 3, ("a", "c"): 2}).matrix
    >>> bool(priorities(matrix).cr > 0.1 > priorities(correct_matrices(matrix, "svr")).cr)
    True
    """
    n = matrices.shape[-1]
    validate_training(n, method, optimiser, seed)
    if np.isnan(matrices).any():
        raise AhpError("A learned corrector needs a judgment for every pair. Complete the matrix first.")
    stack = matrices.reshape(-1, n, n)
    corrected = np.empty(stack.shape)
    for start in track_progress(range(0, len(stack), _BATCH_SIZE), "Correcting"):
        batch = slice(start, start + _BATCH_SIZE)
        corrected[batch] = _get_cached_corrector(n, method, optimiser, seed).correct(stack[batch])
    return corrected.reshape(matrices.shape)


def validate_training(n: int, method: str, optimiser: str, seed: int) -> None:
    require_choice("learned corrector", method, LEARNERS)
    require_choice("optimiser", optimiser, get_args(Optimiser.__value__))
    if n not in ORDERS:
        raise AhpError(
            f"The learned correctors take {ORDERS[0]} to {ORDERS[-1]} items; got {n}. Use the exact method."
        )
    require_valid_seed(seed)


def train_corrector(n: int, method: Learner, optimiser: Optimiser, seed: int) -> Corrector:
    """Train a corrector on the training and validation sets of `draw_split`."""
    split = draw_split(n, seed)
    sorts_items = optimiser == "fast"
    training = _build_dataset(split.training, sorts_items)
    validation = _build_dataset(split.validation, sorts_items)
    return Corrector(_TRAINERS[method, optimiser](training, validation, seed), sorts_items)


_get_cached_corrector = lru_cache(maxsize=4 * len(ORDERS))(train_corrector)


def _build_dataset(examples: MatrixPairs, sorts_items: bool) -> Dataset:
    order = _compute_item_order(examples.matrices, sorts_items)
    return Dataset(*(_encode_matrices(_permute_items(matrices, order)) for matrices in examples))


def _encode_matrices(matrices: Floats) -> Floats:
    """Encode the upper triangles as the paper's grades 1 to 17, scaled to [0, 1]."""
    return SCALE.find_nearest_index(np.log(get_upper_triangle(matrices))) / _MAX_GRADE_INDEX


def _compute_item_order(matrices: Floats, sorts_items: bool) -> Ints:
    """Sort each matrix's items by weight, so that a correction is invariant to their input order."""
    if not sorts_items:
        return np.broadcast_to(np.arange(matrices.shape[-1]), matrices.shape[:-1])
    log_weights = fit_log_least_squares(matrices)
    # Discrete grades often tie two items. The judgments weighted by the opponents' log weights break the tie.
    tiebreak = (np.log(matrices) * log_weights[:, None, :]).sum(axis=-1)
    return np.lexsort((tiebreak.round(9), -log_weights.round(9)))


def _permute_items(matrices: Floats, order: Ints) -> Floats:
    return matrices[np.arange(len(matrices))[:, None, None], order[:, :, None], order[:, None, :]]


class Dataset(NamedTuple):
    """Inputs and targets, both (count, pairs) and scaled to [0, 1]."""

    inputs: Floats
    targets: Floats


class TrainedModel(NamedTuple):
    """A prediction function, and the number of regressions fitted or of optimizer iterations."""

    predict: Callable[[Floats], Floats]
    iterations: int


def _compute_mse(outputs: Floats, targets: Floats) -> float:
    return float(np.mean((outputs - targets) ** 2))


def _fit_svr(data: Dataset, output_index: int, gamma: float, c: float) -> Any:
    regressor = SVR(kernel="rbf", gamma=gamma, C=c, epsilon=_SVR_EPSILON)
    return regressor.fit(data.inputs, data.targets[:, output_index])


def _predict_outputs(regressors: list[Any], inputs: Floats) -> Floats:
    return np.column_stack([regressor.predict(inputs) for regressor in regressors])


def _train_fast_svr(training: Dataset, validation: Dataset, seed: int) -> TrainedModel:
    """Grid-search gamma and C on a subset of the outputs, then fit every output with the best values."""
    pair_count = training.inputs.shape[1]
    output_indices = np.unique(np.linspace(0, pair_count - 1, _TUNED_OUTPUT_COUNT).astype(int))
    grid = list(product(np.array([0.5, 2, 8]) / pair_count, (1, 3, 10)))

    def compute_validation_error(setting: tuple[float, float]) -> float:
        regressors = [_fit_svr(training, k, *setting) for k in output_indices]
        return _compute_mse(
            _predict_outputs(regressors, validation.inputs), validation.targets[:, output_indices]
        )

    best = min(track_progress(grid, "Tuning the support vector corrector"), key=compute_validation_error)
    combined = Dataset(*map(np.vstack, zip(training, validation, strict=True)))
    all_indices = track_progress(range(pair_count), "Training the support vector corrector")
    regressors = [_fit_svr(combined, k, *best) for k in all_indices]
    return TrainedModel(partial(_predict_outputs, regressors), len(grid) * len(output_indices) + pair_count)


def _train_paper_svr(training: Dataset, validation: Dataset, seed: int) -> TrainedModel:
    """For each output, try gamma and C from 1 to 100 until the validation error is below 0.01."""
    regressors, iterations = [], 0
    for k in track_progress(range(training.inputs.shape[1]), "Training the support vector corrector"):
        trials = []
        for gamma, c in product(_PAPER_SVR_GRID, repeat=2):
            regressor = _fit_svr(training, k, gamma, c)
            mse = _compute_mse(regressor.predict(validation.inputs), validation.targets[:, k])
            trials.append((mse, regressor))
            if mse < _PAPER_TARGET_MSE:
                break
        regressors.append(min(trials, key=lambda trial: trial[0])[1])
        iterations += len(trials)
    return TrainedModel(partial(_predict_outputs, regressors), iterations)


def _create_mlp(seed: int, **settings: Any) -> Any:
    rng = np.random.RandomState(np.random.MT19937(seed))
    return MLPRegressor(hidden_layer_sizes=_HIDDEN_UNITS, activation="logistic", random_state=rng, **settings)


@contextmanager
def _handle_training_warnings() -> Iterator[None]:
    """Suppress ConvergenceWarning, and raise the KeyboardInterrupt that scikit-learn turns into a warning."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("error", "Training interrupted")
        try:
            yield
        except UserWarning as warning:
            raise KeyboardInterrupt from warning


def _train_fast_mlp(training: Dataset, validation: Dataset, seed: int) -> TrainedModel:
    """Train by L-BFGS with two strengths of weight decay, and select by the error on the validation set."""
    mean = training.inputs.mean(axis=0)

    def standardize(inputs: Floats) -> Floats:
        return (inputs - mean) * 4  # About unit variance, without which L-BFGS stalls.

    inputs, validation_inputs = standardize(training.inputs), standardize(validation.inputs)
    networks = [_create_mlp(seed, solver="lbfgs", alpha=decay, max_iter=300, tol=1e-7) for decay in _DECAYS]
    with _handle_training_warnings():
        for network in track_progress(networks, "Training the network"):
            network.fit(inputs, training.targets)
    best = min(networks, key=lambda model: _compute_mse(model.predict(validation_inputs), validation.targets))
    iterations = sum(model.n_iter_ for model in networks)
    return TrainedModel(lambda new_inputs: best.predict(standardize(new_inputs)), iterations)


def _train_paper_mlp(training: Dataset, validation: Dataset, seed: int) -> TrainedModel:
    """Backpropagate with the paper's rate and momentum until the validation error is below 0.01."""
    count = len(training.inputs)
    network = _create_mlp(
        seed,
        solver="sgd",
        alpha=0,
        batch_size=count,
        # The paper's rate applies to each matrix's gradient, and scikit-learn's to their mean.
        learning_rate_init=_PAPER_LEARNING_RATE * count,
        momentum=_PAPER_MOMENTUM,
        nesterovs_momentum=False,
        shuffle=False,
        max_iter=_EPOCHS_BETWEEN_CHECKS,
        n_iter_no_change=_PAPER_MAX_EPOCHS,
        warm_start=True,
    )
    epochs = 0
    with _handle_training_warnings(), show_progress("Training the network by backpropagation"):
        while epochs < _PAPER_MAX_EPOCHS:
            network.fit(*training)
            epochs += _EPOCHS_BETWEEN_CHECKS
            if _compute_mse(network.predict(validation.inputs), validation.targets) < _PAPER_TARGET_MSE:
                break
    return TrainedModel(network.predict, epochs)


_TRAINERS = {
    ("svr", "fast"): _train_fast_svr,
    ("svr", "paper"): _train_paper_svr,
    ("mlp", "fast"): _train_fast_mlp,
    ("mlp", "paper"): _train_paper_mlp,
}
