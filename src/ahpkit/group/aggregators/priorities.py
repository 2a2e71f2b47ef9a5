"""Aggregation of individual priorities (AIP): the mean of the respondents' weights."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ahpkit._typing import Floats
from ahpkit.citations import Citation
from ahpkit.errors import AhpError
from ahpkit.group.aggregators.base import Aggregator, AggregatorOptions, GroupEstimate
from ahpkit.group.inference.covariance import (
    CorrectedInfluence,
    compute_degrees_of_freedom,
    compute_leverage_correction,
)
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priority_methods import compute_softmax, normalize_weights
from ahpkit.messages import Message

type Mean = Literal["arithmetic", "geometric"]

_CITATION = Citation(
    "Forman and Peniwati, 1998",
    "Forman, E., & Peniwati, K. (1998). Aggregating individual judgments and priorities with the analytic "
    "hierarchy process. European Journal of Operational Research, 108(1), 165–169.",
)


@dataclass(frozen=True, kw_only=True)
class PriorityMeanOptions(AggregatorOptions):
    """The options of AIP."""

    keywords = ("mean",)

    mean: Mean = "arithmetic"


def _fit_mean(panel: Panel, respondent_weights: Floats, options: PriorityMeanOptions) -> GroupEstimate:
    individual_weights = options.compute_individuals(panel).weights
    effective_weights = np.where(np.isnan(individual_weights[:, 0]), 0, respondent_weights)
    if not effective_weights.any():
        raise AhpError(
            "No respondent's judgments give weights for all items, so there are no priorities to average. "
            "Use the aggregation 'robust' or 'judgments', which pool the judgments."
        )
    effective_weights /= effective_weights.sum()
    individual_weights = np.where(effective_weights[:, None] > 0, individual_weights, 1.0)
    is_geometric = options.mean == "geometric"
    if is_geometric:
        logs = np.log(individual_weights)
        mean_logs = effective_weights @ logs
        weights, influence = compute_softmax(mean_logs), logs - mean_logs
    else:
        weights = normalize_weights(effective_weights @ individual_weights)
        influence = individual_weights / np.where(weights > 0, weights, 1) - 1
    influence -= influence.mean(axis=1, keepdims=True)
    correction = compute_leverage_correction(effective_weights, linear=is_geometric)
    influence *= (effective_weights * correction)[:, None]
    notes = []
    if count := np.count_nonzero(respondent_weights) - np.count_nonzero(effective_weights):
        text = (
            t"The answers of {count:,} of the respondents give no weights for all items on their own, so this "
            t"mean leaves them out. The aggregations 'robust' and 'judgments' use them."
        )
        notes.append(Message("respondents_excluded_from_mean", text))
    corrected = CorrectedInfluence(influence, compute_degrees_of_freedom(effective_weights))
    return GroupEstimate(weights, corrected, effective_weights, tuple(notes))


PRIORITIES_AGGREGATOR = Aggregator(
    fit=_fit_mean,
    options_type=PriorityMeanOptions,
    description="aggregation of individual priorities (AIP)",
    citation=_CITATION,
    requires_individual_weights=True,
    describe=lambda options: (
        f"aggregation of individual priorities (AIP; {options.mean} mean, {options.priority_method.description})"
    ),
    describe_for_methods=lambda options: (
        f"obtained by aggregation of individual priorities (AIP) as the {options.mean} mean of the respondents' own weights ({_CITATION.label}), "
        f"each {options.priority_method.methods_text}"
    ),
)
