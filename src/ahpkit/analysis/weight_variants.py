"""One comparison's weights under other aggregations and priority methods. All are point estimates."""

from collections.abc import Iterator
from dataclasses import fields, replace

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.analysis.method_ranks import MethodVariant
from ahpkit.errors import AhpError
from ahpkit.group.aggregate import GroupPriorities
from ahpkit.group.aggregators.base import AggregatorOptions
from ahpkit.group.aggregators.registry import DEFAULT_AGGREGATION, get_aggregator
from ahpkit.group.inference.covariance import MIN_RESPONDENTS_FOR_INTERVALS
from ahpkit.group.pooling import compute_pools
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.priority_methods import PRIORITY_METHODS, compute_weights, normalize_weights

# Somebody who chose another aggregation for a larger survey would wait longer for this fit than for the result.
MAX_REFITTED_JUDGMENTS = 200_000
_MIN_AIP_COVERAGE = 0.5  # The share of the respondent weight that must have individual weights.

ROBUST = MethodVariant("robust", "Robust", "the robust estimator")
AIJ = MethodVariant("judgments", "AIJ", "aggregation of individual judgments (AIJ)")
AIP = MethodVariant("priorities", "AIP", "aggregation of individual priorities (AIP)")
CR_FILTER = MethodVariant("cr_filter", "CR filter", f"a CR filter at {CR_THRESHOLD:g}")
PRIORITY_VARIANTS = (
    MethodVariant("eigenvector", "Eigenvector", "the eigenvector method"),
    MethodVariant("geometric", "Geom. mean", "the row geometric mean"),
    MethodVariant("column", "Col. mean", "the mean of normalised columns"),
)
# Extent analysis is not among them: its weights of 0 make it no reasonable alternative.
FUZZY_VARIANTS = (
    MethodVariant("buckley", "Buckley", "Buckley's geometric mean with the centroid"),
    MethodVariant("buckley-graded-mean", "Graded mean", "Buckley's geometric mean with the graded mean"),
)
MIDDLE_VALUES = MethodVariant("middle_values", "Crisp", "the eigenvector of the middle values")
BEST_WORST_VARIANTS = (
    MethodVariant("linear", "Linear", "the linear best-worst model"),
    MethodVariant("nonlinear", "Nonlinear", "the nonlinear best-worst model"),
)
WEIGHT_VARIANTS = (
    ROBUST,
    AIJ,
    AIP,
    CR_FILTER,
    *PRIORITY_VARIANTS,
    *FUZZY_VARIANTS,
    MIDDLE_VALUES,
    *BEST_WORST_VARIANTS,
)

type Variants = Iterator[tuple[MethodVariant, Floats | None]]


def _compute_pooled_weights(
    group: GroupPriorities, options: AggregatorOptions, rows: Ints | None = None
) -> Floats | None:
    """Return AIJ of the respondents `rows`, by default all; None if their judgments give no weights."""
    panel, respondent_weights = group.panel, group.respondent_weights
    if rows is not None:
        panel, respondent_weights = panel.take(rows), respondent_weights[rows]
    try:
        [pool] = compute_pools([(panel, group.items, respondent_weights)], options, group.random_index)
    except AhpError:
        return None
    return pool.priorities.weights


def _generate_aggregations(group: GroupPriorities, options: AggregatorOptions) -> Variants:
    if group.how == DEFAULT_AGGREGATION:
        yield ROBUST, group.weights
    elif len(group.panel.value) <= MAX_REFITTED_JUDGMENTS and not options.uses_extent_analysis:
        robust = get_aggregator(DEFAULT_AGGREGATION, options.kind)
        yield ROBUST, robust.fit(group.panel, group.respondent_weights, options).weights
    yield AIJ, group.classical
    individual_weights, is_counted = group.individuals.weights, group.respondent_weights > 0
    if group.respondent_weights[~np.isnan(individual_weights[:, 0])].sum() >= _MIN_AIP_COVERAGE:
        yield AIP, normalize_weights(group.respondent_weights @ np.nan_to_num(individual_weights))
    if options.kind == "best-worst":  # Its CR has other thresholds.
        return
    rows = np.flatnonzero(is_counted & ~(group.individuals.cr > CR_THRESHOLD))
    if len(rows) == np.count_nonzero(is_counted):
        yield CR_FILTER, group.classical
    elif len(rows) >= MIN_RESPONDENTS_FOR_INTERVALS:
        yield CR_FILTER, _compute_pooled_weights(group, options, rows)


def _generate_priority_methods(group: GroupPriorities, options: AggregatorOptions) -> Variants:
    """Apply the other methods for this kind of judgments to the aggregated judgments."""
    counts = group.panel.pool_judgments(group.respondent_weights)[1]
    if options.kind == "crisp":
        for variant in PRIORITY_VARIANTS:
            # With one respondent, the selected method is an alternative only to the DPM.
            is_other = variant.key != group.method or (
                group.dpm is not None and group.panel.respondent_count == 1
            )
            if is_other and (PRIORITY_METHODS[variant.key].supports_missing or not group.pooled.optimistic):
                yield variant, compute_weights(group.matrix, variant.key, counts)
    elif options.kind == "best-worst":
        for variant in BEST_WORST_VARIANTS:
            if variant.key != options.best_worst_model:
                yield variant, _compute_pooled_weights(group, replace(options, best_worst_model=variant.key))
    else:
        for variant in FUZZY_VARIANTS:
            if variant.key != options.fuzzy_method:
                yield variant, _compute_pooled_weights(group, replace(options, fuzzy_method=variant.key))
        yield MIDDLE_VALUES, compute_weights(group.matrix, "eigenvector", counts)


def compute_weight_variants(
    estimate: GroupPriorities, full_sample: GroupPriorities
) -> dict[MethodVariant, Floats]:
    """Return the weights under each alternative to `estimate`. `full_sample` is the estimate before any CR filter."""
    if len(estimate.items) < 2:
        return {}
    shared_options = {
        field.name: getattr(estimate.options, field.name) for field in fields(AggregatorOptions)
    }
    options = replace(AggregatorOptions(**shared_options), compute_intervals=False)
    is_group = np.count_nonzero(full_sample.respondent_weights) > 1
    variants = dict(_generate_aggregations(full_sample, options)) if is_group else {}
    variants |= _generate_priority_methods(full_sample, options)
    reported_key = estimate.how if estimate is full_sample and estimate.mean == "arithmetic" else None
    return {
        variant: weights
        for variant, weights in variants.items()
        if weights is not None and variant.key != reported_key
    }
