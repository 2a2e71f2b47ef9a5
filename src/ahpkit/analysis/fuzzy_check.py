"""The fuzzy check of a crisp analysis: the same analysis of fuzzified judgments, beside it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ahpkit._typing import Floats
from ahpkit.analysis.options import Settings
from ahpkit.analysis.results import Analysis, ComparisonResult
from ahpkit.formatting import argsort_descending, format_list
from ahpkit.group.aggregate import aggregate_pool
from ahpkit.group.aggregators.registry import CLASSICAL_AGGREGATION
from ahpkit.group.pooling import compute_pools
from ahpkit.matrix.fuzzy import describe_zero_weights
from ahpkit.matrix.fuzzy_methods import FUZZY_METHODS
from ahpkit.matrix.fuzzy_scales import fuzzify_panel, parse_fuzzy_scale
from ahpkit.messages import Message
lazy from ahpkit.analysis.decision.pipeline import compute_decision
lazy from ahpkit.analysis.decision.result import Decision


def add_fuzzy_check(result: ComparisonResult, settings: Settings) -> ComparisonResult:
    """Return a crisp `result` with the weights that its fuzzified judgments give, and a note that compares them."""
    estimate = result.estimate
    panel = fuzzify_panel(result.panel, parse_fuzzy_scale(settings.fuzzy_scale))
    options = replace(estimate.options, compute_intervals=False)
    is_default_for_extent = (
        settings.aggregate is None and not FUZZY_METHODS[settings.fuzzy_method].is_geometric
    )
    [pool] = compute_pools(
        [(panel, result.items, estimate.respondent_weights)], options, settings.random_index
    )
    aggregation = CLASSICAL_AGGREGATION if is_default_for_extent else estimate.how
    if (fuzzy := aggregate_pool(aggregation, pool, options, settings.seed).fuzzy) is None:
        return result
    notes = (
        _describe_change("weight", result.items, result.weights, fuzzy.weights),
        *describe_zero_weights(result.items, fuzzy.weights, fuzzy.buckley_weights),
    )
    return replace(result, fuzzy=fuzzy, notes=(*result.notes, *notes))


def add_fuzzy_decision(analysis: Analysis) -> Analysis:
    """Return a fuzzified `analysis` with the decision that the fuzzy weights give, and a note that compares them."""
    if (decision := analysis.decision) is None:
        return analysis
    results = {
        result.name: result if result.fuzzy is None else replace(result, weights=result.fuzzy.weights)
        for result in analysis.comparisons
    }
    fuzzy_decision = compute_decision(
        analysis.study, results, synthesis=decision.synthesis, bocr=analysis.settings.bocr, intervals=False
    )[0]
    assert fuzzy_decision is not None
    notes = tuple(_describe_decision_change(decision, fuzzy_decision))
    return replace(analysis, fuzzy_decision=fuzzy_decision, notes=(*analysis.notes, *notes))


def _describe_decision_change(decision: Decision, fuzzy_decision: Decision) -> Iterator[Message]:
    if len(decision.alternatives) > 1:
        sign = -1 if decision.scoring_method.lower_is_better else 1
        yield _describe_change(
            "score", decision.alternatives, sign * decision.scores, sign * fuzzy_decision.scores
        )
    elif len(decision.model.comparisons) > 1:
        weights = decision.global_weights, fuzzy_decision.global_weights
        yield _describe_change("global weight", decision.criteria, *weights)


def _describe_change(quantity: str, names: tuple[str, ...], crisp: Floats, fuzzy: Floats) -> Message:
    before, after = argsort_descending(crisp), argsort_descending(fuzzy)
    ranking = "the ranking is the same"
    if before[0] != after[0]:
        ranking = f"{names[after[0]]} ranks first instead of {names[before[0]]}"
    elif (before != after).any():
        ranking = f"the ranks of {format_list(names[index] for index in before[before != after])} change"
    difference = np.nanmax(np.abs(fuzzy - crisp))
    text = t"With fuzzified judgments, {ranking}; the largest change in a {quantity} is {difference:.4f}."
    return Message("fuzzy_check", text)
