"""`repair`: validate the input, and pass each inconsistent matrix to the selected method."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError, require_choice
from ahpkit.matrix.completion import complete
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.graph import require_connected
from ahpkit.matrix.random_index import RandomIndex
from ahpkit.matrix.scales import ScaleLike, parse_scale
from ahpkit.matrix.validation import MatrixLike, validate_matrices
from ahpkit.messages import Option
from ahpkit.progress import track_progress
from ahpkit.repairing.constraints import (
    DEFAULT_BUDGET,
    TOLERANCE,
    LockedPairs,
    Objective,
    RepairMethod,
    RepairOptions,
    build_lock_mask,
)
from ahpkit.repairing.results import NoRepair, Repair
lazy from ahpkit.repairing.exact.solver import prepare_searches, solve_repair
lazy from ahpkit.repairing.learned import correct_matrices


def repair(
    matrix: MatrixLike,
    method: RepairMethod = "exact",
    max_cr: float = CR_THRESHOLD,
    *,
    objective: Objective = "fewest",
    keep_direction: bool = False,
    locked: LockedPairs = (),
    scale: ScaleLike = "saaty",
    random_index: RandomIndex = "saaty",
    items: Sequence[str] | None = None,
    budget: int = DEFAULT_BUDGET,
    optimiser: Literal["fast", "paper"] = "fast",
    seed: int = 0,
) -> Repair:
    """Propose changes that bring the CR of a matrix, or of each in a stack, to `max_cr` or below.

    Each changed judgment becomes a grade of the scale. The others keep their exact values, and missing
    pairs stay missing. The input is not modified.

    Parameters
    ----------
    matrix : array (..., n, n), DataFrame or {(a, b): ratio}
    method : {"exact", "svr", "mlp"}
        "exact" finds a provably optimal repair. The others are the learned correctors of Favret, Rodríguez
        and Labat, for 3 to 12 items on Saaty's scale. They change many more judgments, and an output
        above `max_cr` is passed to the exact method.
    objective : {"fewest", "smallest"}
        Minimize the number of changes, and break ties by the total change in logs; or the reverse.
    keep_direction : never reverse a preference. A judgment may change to or from 1.
    locked : pairs that must not change, each as two names or two indices
    scale : a name such as "saaty9", or the grades themselves
    random_index : the table by which CI is divided
    items : names for the rows of an unlabeled array
    budget : the maximum number of steps, roughly multiplications, for each matrix
    optimiser, seed : the training of a learned corrector; "paper" uses the published settings

    Raises
    ------
    NoRepair
        If a single matrix has no repair. In a stack it is left unchanged, and `status` gives the reason.

    Examples
    --------
    >>> judgments = {"AB": 3, "BC": 2, "AC": 1 / 2, "AD": 3, "BD": 1, "DC": 2}
    >>> result = repair({tuple(pair): ratio for pair, ratio in judgments.items()})
    >>> print(*result.changes, result.summary, result.optimal, sep="\\n")
    A against C: 1/2 to 2
    1 change brings CR from 0.317 to 0.057.
    True
    """
    require_choice("repair method", method, get_args(RepairMethod.__value__))
    matrices, names, _ = validate_matrices(matrix, items)
    lock_mask, grades = build_lock_mask(locked, names), parse_scale(scale)
    options = RepairOptions(names, max_cr, objective, keep_direction, lock_mask, grades, random_index, budget)
    training: dict[str, Any] = {}
    if method != "exact":
        _validate_learned_options(method, options)
        training = {"optimiser": optimiser, "seed": seed}
    elif (optimiser, seed) != ("fast", 0):
        raise AhpError(
            t"{Option('optimiser')} and {Option('seed')} train svr and mlp. Omit them for the exact method."
        )
    result = _repair_matrices(matrices, method, options, training)
    if matrices.ndim == 2 and result.status == "unconnected":
        require_connected(~np.isnan(matrices), names)
    if matrices.ndim == 2 and result.status in ("impossible", "not found"):
        raise NoRepair(result.summary)
    return result


def _validate_learned_options(method: RepairMethod, options: RepairOptions) -> None:
    saaty_grades = parse_scale("saaty").grades
    unsupported = {
        "lock judgments": options.locked.any(),
        "keep each judgment's direction": options.keep_direction,
        "minimize the total change": options.objective != "fewest",
        "use a scale other than Saaty's": not np.array_equal(options.scale.grades, saaty_grades),
    }
    if feature := next((feature for feature, is_requested in unsupported.items() if is_requested), None):
        raise AhpError(f"The {method} corrector cannot {feature}. Use the exact method, or omit that option.")


def _repair_matrices(
    matrices: Floats, method: RepairMethod, options: RepairOptions, training: dict[str, Any]
) -> Repair:
    original = matrices.reshape(-1, *matrices.shape[-2:])
    weights_before, cr_before = options.compute_weights_and_cr(original)
    repaired, weights, cr = original.copy(), weights_before.copy(), cr_before.copy()
    optimal = cr <= options.max_cr
    status = np.where(optimal, "acceptable", np.where(np.isnan(cr), "unconnected", "repaired"))
    failing = remaining = np.flatnonzero(cr > options.max_cr)
    lower_bound, finished_exactly = np.zeros(len(cr)), np.zeros(len(cr), bool)
    if method != "exact" and len(failing):
        # A learned corrector needs every cell, so missing pairs are imputed for it and then removed again.
        corrected = correct_matrices(complete(original[failing]).matrix, method, **training)
        repaired[failing] = np.where(np.isnan(original[failing]), np.nan, corrected)
        remaining = failing[options.compute_weights_and_cr(repaired[failing])[1] > options.max_cr]
        lower_bound[failing], finished_exactly[remaining] = 1, True
    ties = {}
    if len(remaining) > 1:
        prepare_searches(len(remaining), len(options.items))
    for k in track_progress(remaining.tolist(), "Repairing"):
        solution = solve_repair(repaired[k], options)
        if method == "exact":
            optimal[k] = solution.is_proved and len(solution.matrices) > 0
            lower_bound[k] = solution.lower_bound
            if len(solution.matrices) > 1:
                ties[k] = solution.matrices[1:]
        if len(solution.matrices):
            repaired[k] = solution.matrices[0]
        else:
            repaired[k], status[k] = original[k], "impossible" if solution.is_proved else "not found"
    if len(failing):
        if method != "exact":
            # Rounding a judgment that is a grade up to floating-point error is not a change.
            repaired = np.where(np.abs(np.log(repaired / original)) < TOLERANCE, original, repaired)
        weights[failing], cr[failing] = options.compute_weights_and_cr(repaired[failing])
    arrays = original, repaired, weights, cr, weights_before, cr_before
    outcomes = status, optimal, lower_bound, finished_exactly
    result = Repair(options.items, *arrays, *outcomes, method, options, training, ties)
    # Indexing restores the input's leading dimensions.
    return result if matrices.ndim == 3 else result[np.arange(len(cr)).reshape(matrices.shape[:-2])]
