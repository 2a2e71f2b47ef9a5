"""Group priorities by any registered aggregator, with confidence intervals."""

from __future__ import annotations  # `inspect.signature` cannot resolve the type-only imports.

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.formatting import format_count, format_list
from ahpkit.group.aggregators.base import Aggregator, AggregatorOptions, GroupEstimate
from ahpkit.group.aggregators.priorities import Mean
from ahpkit.group.aggregators.registry import CLASSICAL_AGGREGATION, build_aggregator_options, get_aggregator
from ahpkit.group.inference.covariance import (
    MIN_RESPONDENTS_FOR_INTERVALS,
    CorrectedInfluence,
    compute_jackknife_influence,
)
from ahpkit.group.inference.intervals import (
    SamplingDistribution,
    compute_rank_ranges,
    describe_interval_method,
    find_tied_pairs,
)
from ahpkit.group.pooling import Pool, compute_pools
from ahpkit.group.respondent_weights import compute_effective_sample_size
from ahpkit.matrix.best_worst_models import DEFAULT_BEST_WORST_MODEL
from ahpkit.matrix.fuzzy_methods import DEFAULT_FUZZY_METHOD
from ahpkit.matrix.graph import require_connected
from ahpkit.matrix.individuals import IndividualPriorities
from ahpkit.matrix.panel import Panel, validate_panel
from ahpkit.matrix.priorities import Priorities
from ahpkit.matrix.random_index import RandomIndex, describe_random_index
from ahpkit.matrix.scales import Rescaling, ScaleLike
from ahpkit.matrix.validation import MatrixLike
from ahpkit.messages import Message, Option, join_messages
from ahpkit.result import Result
lazy from ahpkit.group.aggregators.best_worst import solve_pooled_vectors

if TYPE_CHECKING:
    from ahpkit.group.aggregators.robust.fit import RobustFit
    from ahpkit.group.dpm import Alpha, Bandwidth, DpmFit, Kernel
    from ahpkit.matrix.best_worst import BestWorstPriorities
    from ahpkit.matrix.fuzzy import FuzzyPriorities


@dataclass(frozen=True, eq=False, repr=False)
class GroupPriorities(Result):
    """A group's weights, their uncertainty, and the classical result for comparison.

    Attributes
    ----------
    how : the aggregator that computed `weights`; "judgments" if "robust" was requested for one respondent
    weights : ndarray (n,)
    intervals : ndarray (n, 2) or None
        95 % confidence intervals for the weights that this aggregator would give in the population.
    outranks : ndarray (n, n) or None
        The probability that the row's item has a larger weight than the column's.
    influence : ndarray (respondents, n) or None
        Each respondent's influence on the log weights. ``influence.T @ influence`` is the covariance
        behind the intervals, on `df` degrees of freedom.
    respondent_weights : ndarray (respondents,)
        As used: they sum to 1, and are 0 for respondents without usable judgments.
    pooled : the priorities of the geometric-mean matrix
    panel : the original judgments
    fuzzy : for fuzzy judgments, the fuzzy weights behind `weights`, and the geometric-mean fuzzy matrix
    """

    items: tuple[str, ...]
    how: str
    options: AggregatorOptions
    weights: Floats
    intervals: Floats | None
    outranks: Floats | None
    influence: Floats | None
    df: float
    respondent_weights: Floats
    pooled: Priorities
    converged: bool
    notes: tuple[Message, ...]
    dpm: DpmFit | None
    robust: RobustFit | None
    panel: Panel
    method: str
    random_index: RandomIndex
    rescale: Rescaling
    seed: int
    fuzzy: FuzzyPriorities | None = None

    @property
    def aggregator(self) -> Aggregator[Any]:
        """The registry entry that `how` names."""
        return get_aggregator(self.how, self.panel.kind)

    @property
    def mean(self) -> Mean:
        """The mean that the aggregation of individual priorities takes."""
        return getattr(self.options, "mean", "arithmetic")

    @property
    def classical(self) -> Floats:
        """The weights (n,) of `matrix`, by `method`."""
        return self.pooled.weights

    @property
    def matrix(self) -> Floats:
        """The geometric mean (n, n) of the judgments."""
        return self.pooled.matrix

    @property
    def cr(self) -> float:
        """The CR of `matrix`. Averaging lowers it, so report ``individuals.median_cr`` too."""
        return float(self.pooled.cr)

    @cached_property
    def individuals(self) -> IndividualPriorities:
        """Each respondent's weights and CR."""
        return self.options.compute_individuals(self.panel, self.random_index)

    @cached_property
    def best_worst(self) -> BestWorstPriorities | None:
        """For best-worst judgments, the solution for the geometric means of the two vectors."""
        if self.panel.kind != "best-worst":
            return None
        return solve_pooled_vectors(
            self.panel, self.respondent_weights, self.items, self.options.best_worst_model
        )

    @property
    def uncertainty(self) -> SamplingDistribution | None:
        """The sampling distribution behind the intervals, for other levels and for covariances."""
        return None if self.influence is None else SamplingDistribution(self.weights, self.influence, self.df)

    @property
    def interval_method(self) -> str:
        """A sentence on the intervals for a methods paragraph; empty without intervals."""
        return "" if self.intervals is None else describe_interval_method(self.df)

    @cached_property
    def rank_ranges(self) -> Ints | None:
        """Each item's best and worst possible rank (n, 2); rank 1 has the largest weight."""
        return None if self.outranks is None else compute_rank_ranges(self.outranks)

    @property
    def ties(self) -> tuple[tuple[str, ...], ...]:
        """The maximal runs of items, by descending weight, with no significant difference. They may overlap."""
        if self.outranks is None:
            return ()
        order = np.argsort(-self.weights, kind="stable")
        is_tied = find_tied_pairs(self.outranks)[np.ix_(order, order)]
        runs, stop = [], 0
        for start in range(len(order)):
            previous_stop = stop = max(stop, start + 1)
            while stop < len(order) and is_tied[start:stop, stop].all():
                stop += 1
            if stop > previous_stop:
                runs.append(tuple(self.items[index] for index in order[start:stop]))
        return tuple(runs)

    def draws(self, count: int = 2000) -> Floats:
        """Draw weight vectors (count, n) from the sampling distribution, with the result's `seed`."""
        if (uncertainty := self.uncertainty) is None:
            raise AhpError("This result has no intervals to draw from. Its notes say why.")
        return uncertainty.sample_weights(count, np.random.default_rng(self.seed))

    @property
    def description(self) -> str:
        """The aggregator and its options, such as "the robust estimator"."""
        return self.aggregator.format_description(self.options)

    @property
    def caption(self) -> str:
        respondents = format_count(int(np.count_nonzero(self.respondent_weights)), "respondent")
        if self.panel.kind == "best-worst":
            consistency = f"Median input-based CR {self.individuals.median_cr:.3f}"
            return join_messages(
                [f"Priorities of {respondents} by {self.description}. {consistency}.", *self.notes]
            )
        consistency = f"CR of the aggregated matrix {self.cr:.3f}"
        if not np.isnan(median_cr := self.individuals.median_cr):
            consistency += (
                f"; median individual CR {median_cr:.3f}, {self.individuals.share_failing:.0%} above 0.1"
            )
        random_index = describe_random_index(len(self.items), self.random_index)
        summary = f"Priorities of {respondents} by {self.description}. {consistency}; {random_index}."
        return join_messages([summary, *self.notes])


def aggregate(
    panel: Panel | MatrixLike,
    how: str = "robust",
    *,
    method: str = "eigenvector",
    mean: Mean = "arithmetic",
    respondent_weights: ArrayLike | None = None,
    intervals: bool = True,
    items: Sequence[str] | None = None,
    random_index: RandomIndex = "saaty",
    rescale: Rescaling = "linear",
    alpha: Alpha | None = None,
    kernel: Kernel | None = None,
    scale: ScaleLike | None = None,
    spread: Bandwidth | None = None,
    fuzzy_method: str | None = None,
    best_worst_model: str | None = None,
    seed: int = 0,
) -> GroupPriorities:
    """Combine the comparisons of many respondents into one set of weights.

    Parameters
    ----------
    panel : array (respondents, n, n), a list of DataFrames or of {(a, b): ratio}, or a Panel
        NaN is missing. The pooled comparison graph must be connected; one respondent's need not be.
        For the other kinds, pass what `compute_fuzzy_priorities` or `compute_best_worst_priorities` returns.
    how : {"robust", "dpm", "judgments", "priorities"}
        "robust" downweights inconsistent judgments and respondents, but not consistent disagreement.
        "dpm" is Kurata and Hamada's (2018) discrete probabilistic model. "judgments" takes the weights
        of the geometric-mean matrix (AIJ). "priorities" averages the individual weights (AIP).
    method : the priority method
        It always computes `classical` and the individual weights. "robust" and "dpm" fit the judgments
        directly, so their `weights` do not depend on it.
    mean : {"arithmetic", "geometric"}, for "priorities" only
    respondent_weights : one non-negative number for each respondent; only their ratios matter
    intervals : False skips the intervals and the rank probabilities
    items : names for the rows of an unlabelled array
    random_index : the table by which CI is divided
    rescale : a transformation of the 1 to 9 scale
        "judgments" rescales the geometric mean, as AHP-OS does; "robust" and "priorities" rescale each
        judgment. "dpm" rejects it, since its `scale` defines the grades.
    alpha, kernel, scale, spread : for "dpm" only, as in `fit_dpm`
    fuzzy_method, best_worst_model : replace `method` for those kinds; by default, that of the result passed
    seed : for the result's `draws`. Weights and intervals use no random numbers.

    Examples
    --------
    >>> respondents = [{("Cost", "Time"): ratio} for ratio in (2, 3, 3, 4, 5)]
    >>> group = aggregate(respondents, "judgments")
    >>> group.weights.round(2).tolist(), group.intervals[0].round(2).tolist()
    ([0.76, 0.24], [0.68, 0.83])
    """
    judgments, names = validate_panel(panel, items)
    if judgments.kind == "fuzzy":
        fuzzy_method = fuzzy_method or getattr(panel, "method", None)
    elif judgments.kind == "best-worst":
        best_worst_model = best_worst_model or getattr(panel, "model", None)
    options = build_aggregator_options(
        Option("how", how),
        method,
        rescale,
        mean,
        fuzzy_method=fuzzy_method or DEFAULT_FUZZY_METHOD,
        best_worst_model=best_worst_model or DEFAULT_BEST_WORST_MODEL,
        alpha=alpha,
        kernel=kernel,
        scale=scale,
        spread=spread,
    )
    options = replace(options, items=names, compute_intervals=intervals)
    [pool] = compute_pools([(judgments, names, respondent_weights)], options, random_index)
    return aggregate_pool(how, pool, options, seed)


def aggregate_pool(aggregation: str, pool: Pool, options: AggregatorOptions, seed: int) -> GroupPriorities:
    """Aggregate the judgments of any number of respondents, with validated `options`."""
    panel, normalized_weights, pooled, _, study_fit = pool
    notes = []
    if panel.kind != "crisp":
        options = replace(options, kind=panel.kind, method=pooled.method)
    if options.compute_intervals and options.uses_extent_analysis:
        text = (
            t"Extent analysis measures overlap and can give weights of 0, so it has no confidence intervals."
        )
        notes.append(Message("extent_without_intervals", text))
        options = replace(options, compute_intervals=False)
    aggregator = get_aggregator(aggregation, panel.kind)
    is_supported = aggregator.supports_single_respondent or np.count_nonzero(normalized_weights) > 1
    if not is_supported and panel.item_count > 1:
        estimator = aggregator.description[0].upper() + aggregator.description[1:]
        text = t"{estimator} needs at least two respondents, so this is the classical result."
        notes.append(Message("classical_fallback", text))
        aggregation = CLASSICAL_AGGREGATION
    fit_options = options if study_fit is None else replace(options, study_fit=study_fit)
    estimate = _fit_estimate(
        get_aggregator(aggregation, panel.kind), panel, normalized_weights, fit_options, pooled
    )
    notes += estimate.notes
    if estimate.respondent_weights is not None:
        normalized_weights = estimate.respondent_weights

    uncertainty = None
    count = np.count_nonzero(normalized_weights)
    if options.compute_intervals and count < MIN_RESPONDENTS_FOR_INTERVALS:
        actual = "is 1" if count == 1 else f"are {count}"
        text = t"An interval needs at least {MIN_RESPONDENTS_FOR_INTERVALS} respondents; there {actual}."
        notes.append(Message("too_few_respondents_for_intervals", text))
    elif options.compute_intervals and estimate.influence is not None:
        influence, df, low_support_items = estimate.influence
        uncertainty = SamplingDistribution(estimate.weights, influence, df)
        if low_support_items:
            names = format_list([options.items[index] for index in low_support_items], 4, conjunction="")
            text = t"One or two people had nearly all the say on {names}, so the intervals there are rough."
            notes.append(Message("low_support_items", text))
    return GroupPriorities(
        items=options.items,
        how=aggregation,
        options=options,
        weights=estimate.weights,
        intervals=uncertainty.intervals() if uncertainty else None,
        outranks=uncertainty.compute_outranking_probabilities() if uncertainty else None,
        influence=uncertainty.influence if uncertainty else None,
        df=uncertainty.df if uncertainty else compute_effective_sample_size(normalized_weights) - 1,
        respondent_weights=normalized_weights,
        pooled=pooled,
        converged=estimate.converged,
        notes=tuple(notes),
        dpm=estimate.dpm,
        robust=estimate.robust,
        panel=panel,
        method=options.method,
        random_index=pooled.random_index,
        rescale=options.rescale,
        seed=seed,
        fuzzy=estimate.fuzzy and replace(estimate.fuzzy, random_index=pooled.random_index),
    )


def _fit_estimate(
    aggregator: Aggregator[Any],
    panel: Panel,
    respondent_weights: Floats,
    options: AggregatorOptions,
    pooled: Priorities,
) -> GroupEstimate:
    """Fit the aggregator, and add the jackknife influence if it is needed and the fit returns none."""
    respondent_count = np.count_nonzero(respondent_weights)
    if panel.item_count == 1:
        influence = CorrectedInfluence(np.zeros((panel.respondent_count, 1)), respondent_count - 1.0)
        return GroupEstimate(pooled.weights, influence)
    point_options = replace(options, compute_intervals=False) if options.compute_intervals else options
    if respondent_count < MIN_RESPONDENTS_FOR_INTERVALS or not options.compute_intervals:
        if aggregator.is_classical and panel.kind == "crisp":
            return GroupEstimate(pooled.weights)
        return aggregator.fit(panel, respondent_weights, point_options)
    estimate = aggregator.fit(panel, respondent_weights, options)
    if estimate.influence is not None:
        return estimate

    def fit_weights(subset: Panel, subset_weights: Floats) -> Floats:
        require_connected(subset.pool_judgments()[1] > 0, options.items)
        return aggregator.fit(subset, subset_weights, point_options).weights

    if estimate.respondent_weights is not None:
        respondent_weights = estimate.respondent_weights
    try:
        influence = compute_jackknife_influence(fit_weights, panel, respondent_weights)
    except AhpError:
        text = t"There are no intervals: the fit fails without one of the respondents."
        return estimate._replace(notes=(*estimate.notes, Message("jackknife_failed", text)))
    return estimate._replace(influence=influence)
