"""The formulas that combine benefits, opportunities, costs and risks (BOCR) into scores."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats
from ahpkit.decision.scoring import ScoringMethod


class MeritStructure(NamedTuple):
    """`membership` (merits, k) is 1 where a decision subnetwork is under a merit. Costs and risks are negative."""

    membership: Floats
    is_negative: Bools

    @property
    def signs(self) -> Floats:
        """The sign (k,) of each decision subnetwork."""
        return np.where(self.is_negative, -1.0, 1.0) @ self.membership


def compute_additive_scores(merits: MeritStructure, weights: Floats, ideals: Floats) -> Floats:
    """Return bB + oO - cC - rR (..., m) from global `weights` (..., k) and `ideals` (..., k, m)."""
    return np.vecmat(weights * merits.signs, ideals)


def compute_probabilistic_scores(merits: MeritStructure, weights: Floats, ideals: Floats) -> Floats:
    """Return bB + oO + c(1 - C) + r(1 - R)."""
    negative_weight = weights @ (merits.signs < 0)
    return compute_additive_scores(merits, weights, ideals) + np.asarray(negative_weight)[..., None]


def compute_multiplicative_scores(merits: MeritStructure, weights: Floats, ideals: Floats) -> Floats:
    """Return BO / (CR), which is not finite where C or R is 0. A merit with the weight 0 is omitted."""
    control_weights = weights[..., None, :] * merits.membership
    merit_weights = control_weights.sum(axis=-1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        merit_scores = np.where(merit_weights > 0, control_weights @ ideals / merit_weights, 1)
        return np.where(merits.is_negative[:, None], 1 / merit_scores, merit_scores).prod(axis=-2)


class BocrFormula(NamedTuple):
    """A value of the `bocr` option."""

    compute_scores: Callable[[MeritStructure, Floats, Floats], Floats]
    expression: str
    is_linear: bool
    score_description: str

    def to_scoring_method(self, name: str, merits: MeritStructure) -> ScoringMethod:
        return ScoringMethod(
            partial(self.compute_scores, merits),
            f"the {name} BOCR formula, {self.expression}",
            is_linear=self.is_linear,
            scaling="max",
            score_description=self.score_description,
        )


BOCR_FORMULAS = frozendict(
    additive=BocrFormula(
        compute_additive_scores,
        "bB + oO - cC - rR",
        True,
        "Scores are signed, and are not shares: below 0, the costs and risks outweigh the rest.",
    ),
    multiplicative=BocrFormula(
        compute_multiplicative_scores,
        "BO / (CR)",
        False,
        "Scores are ratios, and are not shares. The weights of the merits do not affect them.",
    ),
    probabilistic=BocrFormula(
        compute_probabilistic_scores,
        "bB + oO + c(1 - C) + r(1 - R)",
        True,
        "Scores are from 0 to 1, and are not shares.",
    ),
)
