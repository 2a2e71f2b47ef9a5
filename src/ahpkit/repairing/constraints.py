"""The options of a repair: its CR target, its objective, and the judgments that it may change."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, get_args

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.errors import AhpError, build_choice_error, require_choice
from ahpkit.matrix.consistency import compute_consistency_ratio
from ahpkit.matrix.pair_indexing import count_pairs, get_pair_index, get_upper_triangle
from ahpkit.matrix.priorities import compute_weights_and_lambda
from ahpkit.matrix.random_index import RandomIndex, get_random_index
from ahpkit.matrix.scales import Scale
from ahpkit.messages import Option

type RepairMethod = Literal["exact", "svr", "mlp"]
type Objective = Literal["fewest", "smallest"]
type LockedPairs = Iterable[tuple[str | int, str | int]]

DEFAULT_BUDGET = 750_000_000
TOLERANCE = 1e-9  # Ratios, totals and CRs that differ by less are equal up to rounding error.


def validate_max_cr(max_cr: float) -> None:
    if isinstance(max_cr, bool) or not isinstance(max_cr, Real) or not 0 <= float(max_cr) <= 1:
        raise AhpError(
            t"{Option('max_cr')} must be a number from 0 to 1; got {max_cr!r}. For 10 %, give 0.1."
        )


@dataclass(frozen=True, eq=False)
class RepairOptions:
    """The validated options of `repair`. `locked` is a mask in pair order."""

    items: tuple[str, ...]
    max_cr: float
    objective: Objective
    keep_direction: bool
    locked: Bools
    scale: Scale
    random_index: RandomIndex
    budget: int

    def __post_init__(self) -> None:
        validate_max_cr(self.max_cr)
        require_choice("objective", self.objective, get_args(Objective.__value__))
        if not isinstance(self.budget, Real) or not 1 <= self.budget < math.inf:
            raise AhpError(
                t"{Option('budget')} must be a positive number of steps; got {self.budget!r}. "
                t"The default is {DEFAULT_BUDGET:,}."
            )

    @property
    def max_lambda(self) -> float:
        """The principal eigenvalue at which CR equals `max_cr`."""
        n = len(self.items)
        return n + self.max_cr * get_random_index(n, self.random_index) * (n - 1)

    def compute_weights_and_cr(self, matrices: Floats) -> tuple[Floats, Floats]:
        """Return the eigenvector weights (..., n) and CR (...), as `priorities` computes them."""
        complete = not np.isnan(matrices).any()
        weights, lambda_max = compute_weights_and_lambda(matrices, "eigenvector", complete=complete)
        return weights, compute_consistency_ratio(lambda_max, len(self.items), self.random_index)


def find_changed_pairs(original: Floats, repaired: Floats) -> Bools:
    """Return a mask, in pair order, of the judgments that differ."""
    before = get_upper_triangle(original)
    return (before != get_upper_triangle(repaired)) & ~np.isnan(before)


def build_lock_mask(locked: LockedPairs, items: Sequence[str]) -> Bools:
    """Return a mask, in pair order, of the `locked` pairs of item names or indices."""
    mask = np.zeros(count_pairs(len(items)), bool)
    pairs = locked if isinstance(locked, Iterable) else [locked]
    for pair in pairs:
        if isinstance(pair, str) or not isinstance(pair, Collection) or len(pair) != 2:
            raise AhpError(f"Cannot lock {pair!r}. Give a list of pairs, as in locked=[('Cost', 'Time')].")
        i, j = (_resolve_item_index(item, items) for item in pair)
        if i == j:
            raise AhpError(f"Cannot lock {items[i]!r} against itself. Name two different items.")
        mask[get_pair_index(np.array(i), np.array(j), len(items))] = True
    return mask


def _resolve_item_index(item: object, items: Sequence[str]) -> int:
    if not isinstance(item, Integral):
        if item not in items:
            raise build_choice_error("item", item, items)
        return items.index(item)
    index = int(item)
    if str(index) in items and items.index(str(index)) != index:
        raise AhpError(f"The locked item {index} may be a name or an index. For the name, give '{index}'.")
    if not 0 <= index < len(items):
        raise AhpError(f"Cannot lock item {index}: indices run from 0 to {len(items) - 1}.")
    return index
