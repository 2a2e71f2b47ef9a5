"""Finding one contradiction that a respondent can follow: a short cycle of their own judgments."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.matrix.least_squares import compute_effective_resistance, fit_log_least_squares
from ahpkit.repairing.diagnostics import find_shortest_paths

type ContradictionKind = Literal["circle", "tie", "strength"]

_MAX_CYCLE_LENGTH = 8  # A longer list of judgments cannot be checked by eye.
_MAX_CANDIDATE_PAIRS = 50
_TOLERANCE = 1e-9


class Contradiction(NamedTuple):
    """The judgments along `cycle` imply `suggested`, not the given ratio, for its first item over its last.

    Attributes
    ----------
    kind : "circle" if each item is preferred to the next, and the last to the first; "tie" if no ranking
        fits because some are judged equal; "strength" if a ranking fits and only the grades conflict
    suggested : the grade that is nearest to the product of the judgments along `cycle`
    gain : the decrease in the residual sum of squares of the log ratios, if the suggestion is accepted
    """

    cycle: tuple[int, ...]
    kind: ContradictionKind
    suggested: float
    gain: float

    @property
    def priority(self) -> tuple[bool, float]:
        """A sort key. A circle is the easiest to see."""
        return self.kind == "circle", round(self.gain, 9)


def find_contradiction(
    matrix: Floats, grades: Sequence[float], is_usable: Bools, is_allowed_winner: Bools | None = None
) -> Contradiction | None:
    """Return the contradiction with the highest priority among those whose suggestion improves the fit.

    Parameters
    ----------
    matrix : (n, n), connected, with NaN for a missing judgment
    grades : the scale's grades above 1
    is_usable : (n, n), symmetric; the judgments that the cycle may contain
    is_allowed_winner : (n, n); whether a suggestion may prefer the row's item to the column's

    Examples
    --------
    >>> matrix = np.array([[1, 2, 1 / 5], [1 / 2, 1, 2], [5, 1 / 2, 1]])
    >>> find_contradiction(matrix, range(2, 10), np.ones((3, 3), bool))[:3]
    ((0, 1, 2), 'circle', 4.0)
    """
    logs, log_weights = np.log(matrix), fit_log_least_squares(matrix)
    ratios = np.array([1.0, *grades, *(1 / grade for grade in grades)])
    is_observed = ~np.isnan(logs) & ~np.eye(len(matrix), dtype=bool)
    redundancy = 1 - compute_effective_resistance(is_observed)
    residuals = logs - np.subtract.outer(log_weights, log_weights)
    is_usable = is_usable & is_observed
    rows, columns = np.nonzero(np.triu(is_usable & (redundancy > _TOLERANCE)))
    order = np.argsort(-(residuals[rows, columns] ** 2) / redundancy[rows, columns], kind="stable")
    candidates = []
    for i, j in np.column_stack([rows, columns])[order[:_MAX_CANDIDATE_PAIRS]].tolist():
        # The cycle starts at the item that lost, so that a circle reads in the order of preference.
        a, b = (i, j) if logs[i, j] <= 0 else (j, i)
        predicted = logs[a, b] - residuals[a, b] / redundancy[a, b]  # From all the other judgments.
        adjacency = is_usable.copy()
        adjacency[a, b] = adjacency[b, a] = False
        for path in (
            *find_shortest_paths(adjacency & (logs > 0), a, b),
            *find_shortest_paths(adjacency, a, b),
        ):
            steps = logs[path[:-1], path[1:]]
            suggested = float(ratios[np.abs(np.log(ratios) - steps.sum()).argmin()])
            gain = redundancy[a, b] * ((logs[a, b] - predicted) ** 2 - (np.log(suggested) - predicted) ** 2)
            is_allowed = (
                is_allowed_winner is None
                or suggested == 1
                or is_allowed_winner[(a, b) if suggested > 1 else (b, a)]
            )
            if gain > _TOLERANCE and is_allowed and len(path) <= _MAX_CYCLE_LENGTH:
                kind = _classify_cycle(np.append(steps, logs[b, a]))
                candidates.append(Contradiction(tuple(path), kind, suggested, float(gain)))
    return max(candidates, key=lambda candidate: candidate.priority, default=None)


def _classify_cycle(log_ratios: Floats) -> ContradictionKind:
    if (log_ratios > 0).all():
        return "circle"
    return "tie" if (log_ratios >= 0).all() or (log_ratios <= 0).all() else "strength"
