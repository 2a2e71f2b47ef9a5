"""The judgments of all comparisons of one size, cut into rectangular batches that fit the processor's cache."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.group.aggregators.robust.designs import build_design
from ahpkit.group.aggregators.robust.response_scale import grade_judgments
from ahpkit.group.inference.covariance import FULL_LEVERAGE_THRESHOLD
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import Scale

_BATCH_JUDGMENTS = 30_000
_BATCH_CELLS = 1 << 21
_MAX_PADDED_JUDGMENTS = 1 << 12  # Up to here, padding costs less than the calls for another batch.
# Above this, single precision halves the time, and its error is far below the sampling error.
_MAX_DOUBLE_PRECISION_JUDGMENTS = 1 << 17


class StudyPanel(NamedTuple):
    """One comparison's judgments, its normalized respondent weights, and its respondents' indices in the study."""

    panel: Panel
    respondent_weights: Floats
    respondent_indices: Ints

    def get_weighted_logs(self) -> Floats:
        """Return the log ratios of the respondents with a positive weight."""
        panel, weights = self.panel, self.respondent_weights
        return panel.log_ratio if weights.all() else panel.log_ratio[weights[panel.respondent_index] > 0]


class Stack(NamedTuple):
    """Panels of n items, concatenated. A matrix is one respondent's judgments in one panel.

    `log_ratios`, `pairs` and `is_reversed` are by judgment, and the other arrays by matrix. Logs are divided by
    `unit`. `weights` sum to each panel's effective sample size, so that priors can be counted in respondents.
    """

    item_count: int
    scale: Scale
    unit: float
    log_ratios: Floats
    pairs: Ints
    is_reversed: Bools
    lengths: Ints
    panel_indices: Ints
    respondent_indices: Ints
    weights: Floats


def stack_panels(panels: Sequence[StudyPanel], scale: Scale, unit: float) -> Stack:
    """Concatenate panels of one size."""

    def get_arrays(index: int) -> tuple[NDArray[Any], ...]:
        panel, weights, respondent_indices = panels[index]
        logs = panel.log_ratio if unit == 1 else panel.log_ratio / unit
        by_judgment = logs, panel.pair_index, panel.row_index > panel.column_index
        indices = np.full(panel.respondent_count, index), respondent_indices
        return *by_judgment, np.diff(panel.offsets), *indices, weights / (weights @ weights)

    fields = zip(*map(get_arrays, range(len(panels))), strict=True)
    arrays = (np.concatenate(parts) if len(parts) > 1 else parts[0] for parts in fields)
    return Stack(panels[0].panel.item_count, scale, unit, *arrays)


class Batch:
    """Matrices with similar numbers of judgments. Arrays are (judgments, matrices), or broadcast to that.

    Attributes
    ----------
    matrices, judgments : indices in the stack
    is_observed : False where a shorter matrix is padded, with log ratios of 0
    cells : each judgment's flat index in an array (panels, pairs)
    is_redundant : whether the judgment lies on a cycle, so that others of its matrix can contradict it
    is_consistent : whether some priorities round to all judgments of the matrix
    censored : the flat indices of the end grades, which are given from the absolute log ratio `threshold`
    grade_counts : (grades from 1 up, matrices), counting a grade and its reciprocal together
    inattentive_log_likelihoods : (3, matrices), for random grades, one grade, and random end grades
    """

    def __init__(self, stack: Stack, matrices: Ints, starts: Ints) -> None:
        self.matrices, self.lengths, self.weights = matrices, stack.lengths[matrices], stack.weights[matrices]
        self.panels, self.respondents = stack.panel_indices[matrices], stack.respondent_indices[matrices]
        rows, is_padded = np.arange(self.lengths[0])[:, None], self.lengths[-1] < self.lengths[0]
        self.is_observed = rows < (self.lengths if is_padded else self.lengths[:1])
        judgments = starts + np.minimum(rows, self.lengths - 1)
        pairs = stack.pairs[judgments]
        if not is_padded and (pairs != pairs[:, :1]).any():  # Pairs in another order are the same design.
            judgments = np.take_along_axis(judgments, pairs.argsort(axis=0, kind="stable"), axis=0)
            pairs = stack.pairs[judgments]
        self.judgments, self.design = (
            judgments.astype(np.int32),
            build_design(pairs, self.is_observed, stack.item_count),
        )
        self.is_redundant = self.is_observed & (self.design.leverage < FULL_LEVERAGE_THRESHOLD)
        self.rank = self.design.leverage.sum(axis=0).round()
        self._is_padded, self._is_one_panel = is_padded, bool((self.panels == self.panels[0]).all())
        self.shape = int(stack.panel_indices[-1]) + 1, count_pairs(stack.item_count)
        self.cells = self.design.pairs + self.shape[1] * (
            self.panels[:1] if self._is_one_panel else self.panels
        )

        scale = self.scale = stack.scale
        dtype: Any = np.float64 if len(stack.pairs) <= _MAX_DOUBLE_PRECISION_JUDGMENTS else np.float32
        logs: Floats = stack.log_ratios[judgments].astype(dtype)
        self.leverage: Floats = self.design.leverage.astype(dtype)
        is_constant = np.ptp(np.where(stack.is_reversed[judgments], -logs, logs), axis=0) < 1e-6
        grades, lower, upper, is_censored, log_density = grade_judgments(logs, scale)
        self.log_ratios: Floats = logs * self.is_observed
        self.is_consistent = self.design.is_feasible(self.log_ratios, lower, upper)
        self.censored = np.flatnonzero(is_censored & self.is_observed)
        self.scale_end, self.threshold = float(scale.logs[-1]), float(scale.logs[-2:].mean())
        grade_count, bins = len(scale.logs), grades * len(matrices) + np.arange(len(matrices))
        counts = np.bincount(
            (bins[self.is_observed] if is_padded else bins).ravel(),
            minlength=(grade_count // 2 + 1) * len(matrices),
        )
        self.grade_counts = counts.reshape(-1, len(matrices)).astype(np.float32)
        random = (log_density * self.is_observed).sum(axis=0)
        ratios = (self.lengths - 1) * np.log(grade_count), self.lengths * np.log(grade_count / 2)
        styles = np.where([is_constant, is_censored.all(axis=0)], random + ratios, -np.inf)
        self.inattentive_log_likelihoods = np.vstack([random, styles])

    def clip(self, log_ratios: Floats) -> Floats:
        """Limit `log_ratios` to the scale."""
        return log_ratios.clip(-self.scale_end, self.scale_end)

    def gather(self, values: Floats) -> Floats:
        """Return each judgment's element of `values` (..., panels * pairs)."""
        return values.take(self.cells, axis=-1).astype(self.leverage.dtype, copy=False) * self.is_observed

    def scatter(self, output: Floats, values: Floats) -> None:
        """Write each judgment's element of `values` to its index in `output`."""
        mask = self.is_observed if self._is_padded else ...
        output[self.judgments[mask]] = values[mask]

    def transform(self, operators: Floats, vectors: Floats) -> Floats:
        """Multiply each matrix's row of `vectors` (matrices, n) by its panel's element of `operators`."""
        if self._is_one_panel:
            return np.asarray(vectors @ operators[self.panels[0]].T)
        return np.asarray(np.matvec(operators[self.panels], vectors))

    def add_by_respondent(self, totals: Floats, values: NDArray[Any]) -> None:
        """Add each matrix's column of `values` to its respondent's column of `totals`."""
        for total, row in zip(totals, values.astype(totals.dtype, copy=False), strict=True):
            np.add.at(total, self.respondents, row)

    def sum_by_cell(self, terms: Sequence[NDArray[Any]], weights: Floats) -> Floats:
        """Sum each of `terms` with a weight for each matrix: (terms, panels, pairs)."""
        products = np.empty((len(terms), *self.cells.shape))
        if self.cells.shape[1] > 1:
            weights = weights * self.is_observed
        for product, term in zip(products, terms, strict=True):
            if self.cells.shape[1] > 1:
                np.multiply(term, weights, out=product)
            else:
                product[:, 0] = term @ weights if term.shape[-1] > 1 else term[..., 0] * weights.sum()
        size = self.shape[0] * self.shape[1]
        cells = np.arange(len(terms))[:, None] * size + self.cells.ravel()
        return np.asarray(
            np.bincount(cells.ravel(), products.ravel(), len(terms) * size), np.float64
        ).reshape(-1, *self.shape)


def split_stack(stack: Stack) -> Iterator[Batch]:
    """Yield batches that hold every matrix with at least one judgment, the longest first."""
    order = np.argsort(-stack.lengths, kind="stable")[: np.count_nonzero(stack.lengths)]
    starts, keys, start = np.cumsum(stack.lengths) - stack.lengths, -stack.lengths[order], 0
    while start < len(order):
        length = -int(keys[start])
        cell_count = min(stack.item_count, 2 * length) ** 2 + stack.item_count
        size = max(int(keys.searchsorted(-length, "right")) - start, _MAX_PADDED_JUDGMENTS // length)
        matrices = order[
            start : start + max(1, min(size, _BATCH_JUDGMENTS // length, _BATCH_CELLS // cell_count))
        ]
        yield Batch(stack, matrices, starts[matrices])
        start += len(matrices)
