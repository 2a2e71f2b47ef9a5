"""Finding a matrix's most inconsistent judgments, and explaining each by a path of other judgments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.errors import AhpError
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.least_squares import compute_effective_resistance, fit_log_least_squares
from ahpkit.matrix.pair_indexing import get_pair_endpoints
from ahpkit.matrix.priorities import priorities
from ahpkit.matrix.random_index import RandomIndex
from ahpkit.matrix.scales import format_ratio
from ahpkit.matrix.validation import MatrixLike, validate_matrices
from ahpkit.repairing.constraints import TOLERANCE, validate_max_cr

_MAX_DISPLAYED_JUDGMENTS = 4


@dataclass(frozen=True)
class InconsistentJudgment:
    """A judgment, `a` over `b` by `value`, for which the other judgments imply `suggested`.

    `tied` is True if another judgment fits equally badly, so that the data cannot identify the error.
    """

    a: str
    b: str
    value: float
    suggested: float
    reason: str
    tied: bool

    def __str__(self) -> str:
        return f"{self.a} against {self.b}: {self.reason}"


def worst_answers(
    matrix: MatrixLike,
    items: Sequence[str] | None = None,
    *,
    count: int = 3,
    max_cr: float = CR_THRESHOLD,
    random_index: RandomIndex = "saaty",
) -> tuple[InconsistentJudgment, ...]:
    """Return the most inconsistent judgments of one matrix, in descending order.

    Each step removes the judgment whose removal most improves the log least-squares fit, so that it does
    not inflate the remaining residuals. The search ends after `count` judgments, or when the CR of the
    remainder is at most `max_cr`. This is a heuristic; `repair` proves which changes suffice.

    Examples
    --------
    >>> judgments = {"AB": 3, "BC": 2, "AC": 1 / 2, "AD": 3, "BD": 1, "DC": 2}
    >>> print(*worst_answers({tuple(pair): ratio for pair, ratio in judgments.items()}))
    A against C: You rated A 3 times as important as B and B 2 times as important as C, which suggests about 6, not 1/2.
    """
    validate_max_cr(max_cr)
    original, names, _ = validate_matrices(matrix, items)
    if original.ndim > 2:
        raise AhpError("`matrix` must be one matrix, not a stack. Use worst_answers(stack[k]).")
    remainder = original.copy()
    outliers: list[tuple[int, int, float, bool]] = []
    while len(outliers) < count and priorities(remainder, items=names, random_index=random_index).cr > max_cr:
        ties = _find_largest_residuals(remainder, names)
        outliers += [(i, j, suggested, len(ties) > 1) for i, j, suggested in ties]
        i, j, _ = ties[0]
        remainder[i, j] = remainder[j, i] = np.nan
        if len(ties) > 1:
            break  # The next outlier would depend on which of the tied judgments is removed.
    judgments = []
    for i, j, suggested, is_tied in outliers[:count]:
        path = find_contradicting_path(original, i, j, suggested, np.isnan(remainder))
        reason = describe_path(original, names, path)
        value = float(original[i, j])
        judgments.append(InconsistentJudgment(names[i], names[j], value, suggested, reason, is_tied))
    return tuple(judgments)


def _find_largest_residuals(matrix: Floats, names: Sequence[str]) -> list[tuple[int, int, float]]:
    """Return (i, j, leave-one-out ratio) for each judgment that ties for the worst fit, sorted by name."""
    rows, columns = get_pair_endpoints(len(matrix))
    log_weights = fit_log_least_squares(matrix)
    residuals = np.log(matrix[rows, columns]) - log_weights[rows] + log_weights[columns]
    variances = 1 - compute_effective_resistance(~np.isnan(matrix))[rows, columns]  # 1 - leverage
    is_redundant = ~np.isnan(residuals) & (variances > TOLERANCE)
    deleted_residuals = np.divide(residuals, variances, out=np.zeros_like(variances), where=is_redundant)
    gains = deleted_residuals**2 * variances
    ties = [
        (int(rows[k]), int(columns[k]), float(matrix[rows[k], columns[k]] * np.exp(-deleted_residuals[k])))
        for k in np.flatnonzero(is_redundant & (gains >= gains.max() * (1 - TOLERANCE)))
    ]
    return sorted(ties, key=lambda cell: sorted((names[cell[0]], names[cell[1]])))


def find_contradicting_path(matrix: Floats, i: int, j: int, target: float, is_suspect: Bools) -> list[int]:
    """Return a shortest path of items from i to j whose product differs from a_ij in the direction of `target`.

    A path without `is_suspect` judgments is preferred if it is no longer. The result may be empty.
    """
    logs = np.log(matrix)
    observed = logs[i, j]
    logs[i, j] = logs[j, i] = np.nan
    is_observed = ~np.isnan(logs)
    path_sets = [find_shortest_paths(edges, i, j) for edges in (is_observed & ~is_suspect, is_observed)]
    for paths in sorted(filter(None, path_sets), key=lambda paths: len(paths[0])):
        differences = np.array([logs[path[:-1], path[1:]].sum() for path in paths]) - observed
        indices = np.flatnonzero(differences * np.sign(math.log(target) - observed) > TOLERANCE)
        if len(indices):
            # Take the median path: the most extreme one would overstate the contradiction.
            ranked = indices[np.argsort(np.abs(differences[indices]), kind="stable")]
            return paths[ranked[(len(ranked) - 1) // 2]]
    return []


def find_shortest_paths(adjacency: Bools, start: int, end: int) -> list[list[int]]:
    """Return one shortest path through each neighbor of `end` that is nearest to `start`, breadth first."""
    is_unvisited = np.arange(len(adjacency)) != start
    paths = [[start]]
    while paths and not any(adjacency[path[-1], end] for path in paths):
        extended = []
        for path in paths:
            extended += [[*path, k] for k in np.flatnonzero(adjacency[path[-1]] & is_unvisited).tolist()]
            is_unvisited &= ~adjacency[path[-1]]
        paths = extended
    return [[*path, end] for path in paths if adjacency[path[-1], end]]


def describe_path(matrix: Floats, names: Sequence[str], path: list[int]) -> str:
    """State the ratio that the judgments along `path` imply for its endpoints."""
    if not path:
        return "No short chain of your other answers contradicts this one; it moves to fit the other changes."
    implied = math.exp(np.log(matrix[path[:-1], path[1:]]).sum())
    observed = float(matrix[path[0], path[-1]])
    conclusion = f"about {_format_approximate_ratio(implied, observed)}, not {format_ratio(observed)}."
    if len(path) - 1 > _MAX_DISPLAYED_JUDGMENTS:
        route = f"from {names[path[0]]} through {names[path[1]]} to {names[path[-1]]}"
        return f"Your chain of {len(path) - 1} answers {route} suggests {conclusion}"
    *leading, last = (_format_judgment(names[i], names[j], float(matrix[i, j])) for i, j in pairwise(path))
    return f"You rated {', '.join(leading)} and {last}, which suggests {conclusion}"


def _format_judgment(a: str, b: str, ratio: float) -> str:
    if math.isclose(ratio, 1):
        return f"{a} as important as {b}"
    if ratio < 1:
        return _format_judgment(b, a, 1 / ratio)
    if a[-1:].isdigit():  # "item 2 3 times" would be hard to read.
        return f"{a} as more important than {b} by a factor of {format_ratio(ratio)}"
    return f"{a} {format_ratio(ratio)} times as important as {b}"


def _format_approximate_ratio(ratio: float, observed: float) -> str:
    """Format `ratio` to about two significant figures, or more if it would round to `observed`."""
    magnitude = max(ratio, 1 / ratio)
    for decimals in range(0 if magnitude >= 3 else 1, 6):
        rounded = round(magnitude, decimals)
        if not math.isclose(rounded if ratio >= 1 else 1 / rounded, observed, rel_tol=1e-4):
            break
    return f"{rounded:g}" if ratio >= 1 or rounded == 1 else f"1/{rounded:g}"
