"""Conversions between the two vectors of the best-worst method and the judgments of a `Panel`.

`Panel.roles` holds bit flags. The row item of a `BEST_TO_OTHER` judgment is the respondent's best item, and
the column item of an `OTHER_TO_WORST` judgment is their worst. Best over worst has both flags, unless the
vectors give it two values. The best and worst items thus survive any reordering or merging of judgments.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.matrix.panel import Panel

BEST_TO_OTHER, OTHER_TO_WORST = 1, 2
BEST_TO_WORST = BEST_TO_OTHER | OTHER_TO_WORST


class BestWorstVectors(NamedTuple):
    """Two vectors (..., n), NaN where missing, and two item indices (...), -1 if unknown."""

    best_to_others: Floats
    others_to_worst: Floats
    best_index: Ints
    worst_index: Ints

    @property
    def is_best(self) -> Bools:
        """The mask (..., n) of the best item."""
        return np.equal.outer(self.best_index, np.arange(self.best_to_others.shape[-1]))

    @property
    def is_worst(self) -> Bools:
        """The mask (..., n) of the worst item."""
        return np.equal.outer(self.worst_index, np.arange(self.best_to_others.shape[-1]))

    def fill_missing(self) -> BestWorstVectors:
        """Give each missing rating the value that is consistent with the item's other rating and best over worst.

        If that is missing too, it is the geometric mean of the products of the other items' ratings. A respondent
        whose ratings cannot all be filled gets only NaN.
        """
        b, o, best_index, worst_index = self
        log_products = np.log(b * o)
        if (is_observed := ~np.isnan(log_products)).all():
            return self
        is_direct = is_observed & (self.is_best | self.is_worst)
        is_used = np.where(is_direct.any(axis=-1, keepdims=True), is_direct, is_observed)
        counts = is_used.sum(axis=-1, keepdims=True)
        ratio = np.exp(
            log_products.sum(axis=-1, where=is_used, keepdims=True) / np.where(counts, counts, np.nan)
        )
        b, o = np.where(np.isnan(b), ratio / o, b), np.where(np.isnan(o), ratio / b, o)
        is_unsolved = np.isnan(b * o).any(axis=-1, keepdims=True)
        return BestWorstVectors(
            np.where(is_unsolved, np.nan, b), np.where(is_unsolved, np.nan, o), best_index, worst_index
        )

    def to_panel(self) -> Panel:
        """Return each respondent's 2n - 3 judgments, and one more if best over worst has two values."""
        count, n = np.size(self.best_index), self.best_to_others.shape[-1]
        respondents, items = np.arange(count), np.broadcast_to(np.arange(n), (count, n))
        best, worst = (np.broadcast_to(np.reshape(index, (-1, 1)), (count, n)) for index in self[2:])
        values = np.concatenate(self[:2], axis=-1, dtype=np.float64).reshape(count, 2 * n)
        roles = np.tile(np.repeat([BEST_TO_OTHER, OTHER_TO_WORST], n), (count, 1))
        first, second = (respondents, worst[:, 0]), (respondents, n + best[:, 0])
        values[first] = np.where(np.isnan(values[first]), values[second], values[first])
        has_one_value = np.isnan(values[second]) | (values[first] == values[second])
        roles[first] = np.where(has_one_value, BEST_TO_WORST, BEST_TO_OTHER)
        values[second] = np.where(has_one_value, np.nan, values[second])
        rows, columns = np.hstack([best, items]), np.hstack([items, worst])
        values[(rows == columns) | (rows < 0) | (columns < 0)] = np.nan
        judgments = respondents.repeat(2 * n), rows.ravel(), columns.ravel(), values.ravel()
        return Panel.from_judgments(n, count, *judgments, roles=roles.ravel())

    @classmethod
    def from_panel(cls, panel: Panel) -> BestWorstVectors:
        """Return the vectors of a best-worst panel. Of repeated judgments, the last is used."""
        assert panel.roles is not None
        vectors = np.full((2, panel.respondent_count, panel.item_count), np.nan)
        indices = np.full((2, panel.respondent_count), -1)
        sides = (panel.row_index, panel.column_index)
        for side, flag in enumerate((BEST_TO_OTHER, OTHER_TO_WORST)):
            mask = (panel.roles & flag) > 0
            respondents, references = panel.respondent_index[mask], sides[side][mask]
            vectors[side, respondents, sides[1 - side][mask]] = panel.value[mask]
            vectors[side, respondents, references] = 1
            indices[side, respondents] = references
        return cls(*vectors, *indices)


def find_role_conflicts(respondent_index: Ints, row_index: Ints, column_index: Ints, roles: Ints) -> Bools:
    """Return the mask of the judgments without a role, or with another best or worst item than the respondent's first."""
    is_conflicting = roles == 0
    references = np.full((2, respondent_index.max() + 1), [[-1], [-2]])
    for side, (flag, items) in enumerate(((BEST_TO_OTHER, row_index), (OTHER_TO_WORST, column_index))):
        mask = (roles & flag) > 0
        references[side, respondent_index[mask][::-1]] = items[mask][::-1]
        is_conflicting |= mask & (items != references[side, respondent_index])
    return is_conflicting | np.equal(*references)[respondent_index]


def mark_best_worst(panel: Panel, best_index: ArrayLike, worst_index: ArrayLike) -> Panel:
    """Return `panel` as a best-worst panel, given each respondent's best and worst item.

    A judgment may have either orientation, and any may be missing. Each must involve the best or the worst item.
    """
    best, worst = (np.asarray(index)[panel.respondent_index] for index in (best_index, worst_index))
    is_reversed = (panel.column_index == best) | (panel.row_index == worst)
    rows = np.where(is_reversed, panel.column_index, panel.row_index)
    columns = np.where(is_reversed, panel.row_index, panel.column_index)
    roles = ((rows == best) * BEST_TO_OTHER + (columns == worst) * OTHER_TO_WORST).astype(np.int8)
    if not roles.all() or (best == worst).any():
        raise AhpError(
            "A best-worst judgment compares the best item with another, or another with the worst item, and "
            "the best and worst items differ. Correct the judgments, or the choice of best and worst."
        )
    values = np.where(is_reversed, 1 / panel.value, panel.value)
    return replace(panel, row_index=rows, column_index=columns, value=values, roles=roles)
