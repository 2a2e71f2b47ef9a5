"""The registry of scoring methods, which combine criterion weights and priorities into scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ahpkit._typing import Floats
from ahpkit.citations import Citation
from ahpkit.decision import distance_methods, promethee
from ahpkit.decision.scaling import LeafPriorities, Scaling, build_priority_table
from ahpkit.errors import AhpError
from ahpkit.matrix.priority_methods import compute_softmax


@dataclass(frozen=True)
class WeightedMean:
    """A scoring function of the form ``to_scores(weights @ to_terms(priorities))``, whose scores sum to 1.

    Attributes
    ----------
    to_terms : an increasing elementwise function
    to_totals : its inverse, which turns the weighted sums into means
    to_scores : turns the weighted sums (..., m) into the means scaled to sum 1
    """

    to_terms: Callable[[Floats], Floats]
    to_totals: Callable[[Floats], Floats]
    to_scores: Callable[[Floats], Floats]

    def __call__(self, weights: Floats, priorities: Floats) -> Floats:
        return self.to_scores(np.vecmat(weights, self.to_terms(priorities)))


@dataclass(frozen=True)
class TwoStageScores:
    """A scoring function ``combine_terms(weights, to_terms(priorities))``. One table's terms serve all weights."""

    to_terms: Callable[[Floats], Floats]
    combine_terms: Callable[..., Floats]

    def __call__(self, weights: Floats, priorities: Floats) -> Floats:
        return self.combine_terms(weights, self.to_terms(priorities))


def _compute_shares(totals: Floats) -> Floats:
    """Scale the last axis to sum 1. Totals that are all 0 tie, as constant min-max criteria make them."""
    sums = totals.sum(axis=-1, keepdims=True)
    return totals / sums if sums.all() else _compute_shares(totals + (sums == 0))


ARITHMETIC_MEAN = WeightedMean(np.asarray, np.asarray, _compute_shares)
GEOMETRIC_MEAN = WeightedMean(np.log, np.exp, compute_softmax)
TOPSIS = TwoStageScores(distance_methods.compute_topsis_terms, distance_methods.combine_topsis_terms)
VIKOR = TwoStageScores(distance_methods.compute_vikor_terms, distance_methods.combine_vikor_terms)
PROMETHEE = TwoStageScores(promethee.compute_usual_flows, promethee.combine_flows)


@dataclass(frozen=True)
class ScoringMethod:
    """A value of the `synthesis` option. To add one, give `SCORING_METHODS` an entry with `compute_scores`.

    Attributes
    ----------
    compute_scores : maps the leaf criteria's weights (..., k), which sum to 1, and the alternatives'
        priorities (..., k, m) to scores (..., m). Leading axes broadcast. Scores are reported unscaled.
    description : completes "the alternatives were scored by"
    is_linear : whether each score is a weighted sum of one term for each criterion (for a `WeightedMean`,
        before `to_scores`). Break-even points are then exact; otherwise they are found by bisection, and
        there are no contributions.
    lower_is_better : whether the lowest score ranks first
    scaling : how each criterion's values become the priorities. A measurement where less is better is inverted
        for "sum" and "max", and otherwise negated.
    score_description : a sentence that tells a report's reader what a score is
    requires_positive_priorities : whether a priority of 0 is an error
    """

    compute_scores: Callable[[Floats, Floats], Floats]
    description: str = ""
    citation: Citation | None = None
    is_linear: bool = False
    lower_is_better: bool = False
    scaling: Scaling = "sum"
    score_description: str = ""
    requires_positive_priorities: bool = False

    @property
    def weighted_mean(self) -> WeightedMean | None:
        """`compute_scores` if it is a `WeightedMean`, which needs no table of priorities for each draw."""
        return self.compute_scores if isinstance(self.compute_scores, WeightedMean) else None

    @property
    def scores_are_shares(self) -> bool:
        """Whether the scores are known to be non-negative and to sum to 1."""
        return self.weighted_mean is not None

    @property
    def is_distributive(self) -> bool:
        """Whether each criterion's weight is divided among the alternatives, as a supermatrix divides it."""
        return self.weighted_mean == ARITHMETIC_MEAN and self.scaling == "sum"

    def compute_validated_scores(self, weights: Floats, priorities: Floats) -> Floats:
        """Call `compute_scores`, and raise AhpError unless it returns finite scores of the expected shape."""
        scores = np.asarray(self.compute_scores(weights, priorities), np.float64)
        shape = (*np.broadcast_shapes(weights.shape[:-1], priorities.shape[:-2]), priorities.shape[-1])
        if scores.shape != shape:
            raise AhpError(f"The scoring method returned scores of shape {scores.shape}; expected {shape}.")
        if not np.isfinite(scores).all():
            raise AhpError("The scoring method returned a score that is not finite. Use another synthesis.")
        return scores

    def bind_priorities(self, priorities: Floats) -> Callable[[Floats], Floats]:
        """Return the scores as a function of the weights alone, for many calls with the same `priorities`."""
        if isinstance(stages := self.compute_scores, TwoStageScores):
            return partial(stages.combine_terms, terms=stages.to_terms(priorities))
        return partial(self.compute_validated_scores, priorities=priorities)

    def orient_scores(self, scores: Floats) -> Floats:
        """Return `scores` with the sign that makes higher better."""
        return -scores if self.lower_is_better else scores


SCORING_METHODS: dict[str, ScoringMethod] = {
    "distributive": ScoringMethod(ARITHMETIC_MEAN, "distributive synthesis", is_linear=True),
    "ideal": ScoringMethod(ARITHMETIC_MEAN, "ideal synthesis", is_linear=True, scaling="max"),
    "multiplicative": ScoringMethod(
        GEOMETRIC_MEAN, "multiplicative synthesis", is_linear=True, requires_positive_priorities=True
    ),
    "topsis": ScoringMethod(
        TOPSIS,
        "TOPSIS",
        Citation(
            "Hwang and Yoon, 1981",
            "Hwang, C.-L., & Yoon, K. (1981). Multiple attribute decision making: Methods and applications. Springer.",
        ),
        scaling="vector",
        score_description="A score is the relative closeness to the ideal alternative, from 0 to 1. Higher is better.",
    ),
    "vikor": ScoringMethod(
        VIKOR,
        "VIKOR with v = 0.5",
        Citation(
            "Opricovic and Tzeng, 2004",
            "Opricovic, S., & Tzeng, G.-H. (2004). Compromise solution by MCDM methods: A comparative analysis of "
            "VIKOR and TOPSIS. European Journal of Operational Research, 156(2), 445–455.",
        ),
        lower_is_better=True,
        scaling="min-max",
        score_description="A score is VIKOR's index Q of total and maximum regret, from 0 to 1. Lower is better.",
    ),
    "promethee": ScoringMethod(
        PROMETHEE,
        "PROMETHEE II with the usual preference function",
        Citation(
            "Brans and Vincke, 1985",
            "Brans, J. P., & Vincke, P. (1985). A preference ranking organisation method: The PROMETHEE method for "
            "multiple criteria decision-making. Management Science, 31(6), 647–656.",
        ),
        is_linear=True,
        scaling="none",
        score_description="A score is the net outranking flow, from -1 to 1. Higher is better.",
    ),
}


def score_columns(
    method: ScoringMethod, weights: Floats, columns: Sequence[LeafPriorities]
) -> tuple[Floats, Floats]:
    """Return the totals and scores (..., m) for `weights` (..., k). They differ only for a `WeightedMean`."""
    mean = method.weighted_mean
    if mean is None:
        scores = method.compute_validated_scores(weights, build_priority_table(columns))
        return scores, scores
    sums: Any
    if all(column.values.ndim == 1 for column in columns):
        sums = weights @ mean.to_terms(build_priority_table(columns))
    else:
        # Accumulate by criterion: a table for each case would take k times the memory.
        sums = 0.0
        for index, column in enumerate(columns):
            terms = weights[..., index, None] * mean.to_terms(column.scale_values())
            sums += column.broadcast_levels(terms)
    return mean.to_totals(sums), mean.to_scores(sums)


def compute_contributions(method: ScoringMethod, weights: Floats, priorities: Floats) -> Floats | None:
    """Return each criterion's part (k, m) of each score, or None if the scores have no additive parts.

    Any `WeightedMean` is divided in the proportions of the arithmetic mean.
    """
    if method.weighted_mean is not None:
        parts = weights[:, None] * priorities
        parts = parts if parts.any() else parts + weights[:, None]
        sums = parts.sum(axis=0)
        return parts * (method.compute_scores(weights, priorities) / np.where(sums > 0, sums, 1))
    if method.is_linear:
        return weights[:, None] * method.compute_validated_scores(np.eye(len(weights)), priorities)
    return None
