"""Excluding respondents whose CR exceeds a limit, and the effect of that on the priorities."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.group.aggregate import GroupPriorities
from ahpkit.messages import Option
from ahpkit.result import Result

_CR_TOLERANCE = 1e-12
_WEIGHT_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class CrFilter(Result):
    """The respondents that `max_cr` excludes, and the priorities with and without them.

    Attributes
    ----------
    retained_indices, excluded_indices : respondent indices in the panel
    unconnected_indices : the retained respondents who have no CR, as their judgments do not connect all items
    all_equal_count : the number of retained respondents whose judgments are all 1, which gives CR 0
    group, unfiltered : the aggregates of the retained respondents and of the full sample
    """

    max_cr: float
    retained_indices: Ints
    excluded_indices: Ints
    unconnected_indices: Ints
    all_equal_count: int
    group: GroupPriorities
    unfiltered: GroupPriorities

    @property
    def items(self) -> tuple[str, ...]:
        return self.group.items

    @property
    def weights(self) -> Floats:
        """The priorities of the retained respondents."""
        return self.group.weights

    @property
    def weights_unfiltered(self) -> Floats:
        """The priorities of the full sample."""
        return self.unfiltered.weights

    @property
    def caption(self) -> str:
        prefix, excluded_count = f"The limit of CR {self.max_cr:g} leaves out", len(self.excluded_indices)
        lines = [f"{prefix} nobody."]
        if excluded_count:
            before, after = self.weights_unfiltered, self.weights
            item = int(np.abs(after - before).argmax())
            was_ahead = before[:, None] - before > _WEIGHT_TOLERANCE
            is_reordered = (was_ahead & (after[:, None] - after < _WEIGHT_TOLERANCE)).any()
            lines = [
                f"{prefix} {excluded_count:,} of {len(self.retained_indices) + excluded_count:,} respondents. "
                f"That moves {self.items[item]} most, from {before[item]:.1%} to {after[item]:.1%}, and "
                f"{'changes' if is_reordered else 'keeps'} the order of the items."
            ]
            if count := self.all_equal_count:
                lines.append(f"Of those kept, {count:,} answered 'equal' throughout, which has CR 0.")
        if count := len(self.unconnected_indices):
            lines.append(f"It keeps {count:,} with too few judgments for a CR.")
        return " ".join(lines)


def filter_by_cr(cr: Floats, max_cr: float, aggregate_subset: Callable[[Ints], GroupPriorities]) -> CrFilter:
    """Aggregate with and without the respondents whose CR exceeds `max_cr`.

    A respondent whose `cr` is NaN is retained. `aggregate_subset` takes respondent indices.

    >>> from ahpkit.group.aggregate import aggregate
    >>> pairs = ("Cost", "Time"), ("Cost", "Risk"), ("Time", "Risk")
    >>> group = aggregate([dict(zip(pairs, ratios)) for ratios in [(2, 4, 2), (3, 5, 2), (9, 1, 9)]])
    >>> result = filter_by_cr(group.individuals.cr, 0.1, lambda rows: aggregate(group.panel.take(rows)))
    >>> result.excluded_indices.tolist()
    [2]
    """
    if not 0 <= max_cr < np.inf:
        raise AhpError(t"{Option('max_cr')} must be a number of at least 0, such as 0.1; got {max_cr:g}.")
    is_excluded = cr > max_cr + _CR_TOLERANCE
    if is_excluded.all():
        raise AhpError(
            t"Nobody has a CR of at most {max_cr:g}; the lowest is {cr.min():.3g}. Raise {Option('max_cr')}, or "
            t"omit it: the robust aggregation downweights inconsistent judgments and excludes no respondent."
        )
    retained, excluded = np.flatnonzero(~is_excluded), np.flatnonzero(is_excluded)
    group = unfiltered = aggregate_subset(np.arange(len(cr)))
    if len(excluded):
        try:
            group = aggregate_subset(retained)
        except AhpError as error:
            raise AhpError(
                t"The limit of CR {max_cr:g} leaves {len(retained):,} of {len(cr):,} respondents, which is not "
                t"enough. Raise {Option('max_cr')} or omit it. {error.message}"
            ) from None
    panel = group.panel
    unequal_counts = np.bincount(panel.respondent_index[panel.value != 1], minlength=panel.respondent_count)
    all_equal_count = int(np.count_nonzero((unequal_counts == 0) & ~np.isnan(cr[retained])))
    unconnected = np.flatnonzero(np.isnan(cr))
    return CrFilter(max_cr, retained, excluded, unconnected, all_equal_count, group, unfiltered)
