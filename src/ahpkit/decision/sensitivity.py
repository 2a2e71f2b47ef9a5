"""Kernels that find where the leader changes as a weight varies, and which pairs swap when an item is removed."""

from collections.abc import Callable, Iterator

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.decision.network import MarkovChain

_RELATIVE_TIE_TOLERANCE = 1e-10
_BISECTION_ITERATIONS = 32

# (t, the leader below t, the leader above t)
type LeadChange = tuple[float, int, int]


def find_linear_lead_changes(start: Floats, end: Floats) -> Iterator[LeadChange]:
    """Yield the breakpoints of the upper envelope of the lines ``(1 - t) start + t end``, for t from 0 to 1.

    >>> list(find_linear_lead_changes(np.array([0.75, 0.25]), np.array([0.25, 0.75])))
    [(0.5, 0, 1)]
    """
    tolerance = _RELATIVE_TIE_TOLERANCE * max(np.abs(start).max(), np.abs(end).max())
    tied = np.flatnonzero(start >= start.max() - tolerance)
    leader = int(tied[end[tied].argmax()])
    while len(candidates := np.flatnonzero(end > end[leader] + tolerance)):
        deficits = np.maximum(start[leader] - start[candidates], 0)
        crossings = deficits / (deficits + end[candidates] - end[leader])
        tied = candidates[crossings <= crossings.min() + _RELATIVE_TIE_TOLERANCE]
        next_leader = int(tied[end[tied].argmax()])
        yield float(crossings.min()), leader, next_leader
        leader = next_leader


def bisect_lead_changes(compute_scores: Callable[[Floats], Floats], grid: Floats) -> Iterator[LeadChange]:
    """Yield the lead changes of `compute_scores`, which maps t (count,) to scores (count, m).

    A lead that starts and ends between two points of `grid`, with the same leader at both, is not found.
    """
    grid_scores = compute_scores(grid)
    tolerance = _RELATIVE_TIE_TOLERANCE * np.abs(grid_scores).max()
    is_leading = grid_scores >= grid_scores.max(axis=1, keepdims=True) - tolerance
    # Among tied alternatives, take the one whose lead lasts longest: the end of a tie is no lead change.
    lead_lengths = np.zeros((len(grid) + 1, is_leading.shape[1]), np.intp)
    for index in reversed(range(len(grid))):
        lead_lengths[index] = np.where(is_leading[index], lead_lengths[index + 1] + 1, 0)
    leader = int(lead_lengths[0].argmax())
    for index in range(1, len(grid)):
        lower = grid[index - 1]
        while not is_leading[index, leader]:
            upper, upper_scores = grid[index], grid_scores[index]
            for _ in range(_BISECTION_ITERATIONS):
                middle = (lower + upper) / 2
                [scores] = compute_scores(np.array([middle]))
                if scores[leader] >= scores.max() - tolerance:
                    lower = middle
                else:
                    upper, upper_scores = middle, scores
            tied = np.flatnonzero(upper_scores >= upper_scores.max() - tolerance / 2)
            next_leader = int(tied[lead_lengths[index, tied].argmax()])
            yield float(upper), leader, next_leader
            leader, lower = next_leader, upper


class RankOneUpdate:
    """A network's priorities after a change to one column that preserves its sum and adds no link.

    By the Sherman-Morrison formula, one inverse gives the exact result of every such change.
    """

    def __init__(self, weighted: Floats, start_nodes: Ints) -> None:
        chain, identity = MarkovChain(weighted > 0), np.eye(len(weighted))
        start = identity[start_nodes].mean(axis=0)
        self.weighted = weighted
        # `_kernel` is the deviation matrix where a recurrent class is reached, else the fundamental matrix.
        if chain.reaches_recurrent_class[start_nodes].any():
            absorbing = weighted + np.diag(chain.is_sink)
            self._limit = MarkovChain(absorbing > 0).compute_limit(absorbing)
            self._kernel = np.linalg.inv(identity - absorbing + self._limit) - self._limit
            self._occupancy, self._transient_visits = self._limit @ start, self._kernel @ start
            self._priorities = self._occupancy
        else:
            self._limit = identity
            self._kernel = np.linalg.inv(identity - weighted * ~chain.reaches_recurrent_class)
            self._occupancy, self._transient_visits = self._kernel @ start, np.zeros(len(weighted))
            self._priorities = self._occupancy - start if len(start_nodes) == 1 else self._occupancy

    def compute_priorities(self, column: int, rows: Ints, changes: Floats) -> Floats:
        """Return the priorities (cases, nodes) after `changes` (cases, rows) are added to `column`.

        They are not scaled to sum 1, and so are linear in `changes`.
        """
        feedback = changes @ self._kernel[:, rows].T
        return (
            self._priorities * (1 - feedback[:, column, None])
            + self._occupancy[column] * feedback
            + self._transient_visits[column] * (changes @ self._limit[:, rows].T)
        )


def find_highest_swaps(original_scores: Floats, case_scores: Floats) -> Ints:
    """Return a row (case, originally ahead, now ahead) for the highest-ranked pair that each case reverses.

    `original_scores` (k,) is descending, and `case_scores` (cases, k) has NaN for a removed alternative.
    """
    tolerance = _RELATIVE_TIE_TOLERANCE * np.abs(original_scores).max()
    cases = np.flatnonzero((case_scores > np.fmin.accumulate(case_scores, axis=1) + tolerance).any(axis=1))
    was_ahead = original_scores[:, None] > original_scores + tolerance
    swaps, scores = np.full((len(cases), 2), -1), case_scores[cases]
    for rank in reversed(range(len(original_scores))):
        overtakes = was_ahead[rank] & (scores > scores[:, rank, None] + tolerance)
        has_swap = overtakes.any(axis=1)
        swaps[has_swap, 0] = rank
        swaps[has_swap, 1] = np.where(overtakes[has_swap], scores[has_swap], -np.inf).argmax(axis=1)
    return np.column_stack([cases, swaps])[swaps[:, 0] >= 0]
