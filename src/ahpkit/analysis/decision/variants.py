"""A decision's scores under other aggregations, priority methods, normalisations and scoring methods."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ahpkit._typing import Floats
from ahpkit.analysis.decision.aligned_results import AlignedResults
from ahpkit.analysis.decision.solvers import HierarchySolver, LocalWeights
from ahpkit.analysis.decision.subnetwork_solver import JudgmentSolver, SubnetworkSolver
from ahpkit.analysis.method_ranks import MethodVariant
from ahpkit.analysis.weight_variants import WEIGHT_VARIANTS
from ahpkit.decision.scoring import SCORING_METHODS
from ahpkit.errors import AhpError

_DISTRIBUTIVE = MethodVariant("distributive", "Distributive", "distributive synthesis")
_IDEAL = MethodVariant("ideal", "Ideal", "ideal synthesis")
_MIN_MAX = MethodVariant("min-max", "Min-max", "a min-max weighted sum")
_RATIO = MethodVariant("ratio", "Ratio", "ratio normalisation")
# Each variant's synthesis, and the normalization that replaces that of the measures.
_SYNTHESIS_VARIANTS = ((_IDEAL, "ideal", "ratio"), (_DISTRIBUTIVE, "distributive", "ratio"))
_MEASURE_VARIANTS = (
    (_MIN_MAX, "ideal", "min-max"),
    (MethodVariant("multiplicative", "Product", "multiplicative synthesis"), "multiplicative", None),
    (MethodVariant("topsis", "TOPSIS", "TOPSIS"), "topsis", None),
    (MethodVariant("vikor", "VIKOR", "VIKOR"), "vikor", None),
    (MethodVariant("promethee", "PROMETHEE", "PROMETHEE II"), "promethee", None),
)


def compute_ranked_values(solver: JudgmentSolver, overrides: LocalWeights = frozendict()) -> Floats:
    """Return the scores or, without alternatives, the global weights of the leaves (network: of the nodes)."""
    if solver.model.alternatives:
        return solver.solve(overrides).scores
    if isinstance(solver, HierarchySolver):
        return solver.compute_leaf_weights(overrides)
    return solver.solve(overrides).global_weights


def _generate_scoring_variants(solver: HierarchySolver) -> Iterator[tuple[MethodVariant, Floats]]:
    """Yield the variants that the data allow, except those that repeat the reported or an earlier computation."""
    seen = {(solver.method.compute_scores, *solver.columns.scalings.values())}
    for variant, synthesis, normalization in _SYNTHESIS_VARIANTS + (
        _MEASURE_VARIANTS if solver.model.measures else ()
    ):
        method = SCORING_METHODS[synthesis]
        try:
            other = HierarchySolver(solver.model, method, solver.weights, solver.eligible, normalization)
        except AhpError:  # A 0 or a negative value has no ratio or logarithm.
            continue
        if (key := (method.compute_scores, *other.columns.scalings.values())) not in seen:
            seen.add(key)
            yield variant, method.orient_scores(other.solve().scores)


def _generate_normalization_variants(solver: SubnetworkSolver) -> Iterator[tuple[MethodVariant, Floats]]:
    """Yield the scores with every subnetwork's measures under each other normalization that the data allow."""
    measures = (measure for part in solver.model.parts.values() for measure in part.measures.values())
    normalizations = {measure.normalization for measure in measures if not measure.curve}
    for variant in _RATIO, _MIN_MAX:
        if normalizations - {variant.key}:
            with suppress(AhpError):  # A ratio, or the multiplicative formula, would divide by 0.
                yield (
                    variant,
                    SubnetworkSolver(solver.model, solver.weights, solver.formula, variant.key)
                    .solve()
                    .scores,
                )


def compute_decision_variants(solver: JudgmentSolver, results: AlignedResults) -> dict[MethodVariant, Floats]:
    """Return values for which higher is better, changing one choice at a time.

    A comparison to which a variant does not apply keeps its reported weights.
    """
    variants = {}
    # The weights of a criterion's classes do not affect the ranking of the criteria.
    results = {name: aligned for name, aligned in results.items() if name not in solver.model.classes}
    for variant in WEIGHT_VARIANTS:
        overrides = {
            name: np.asarray(weights[order])
            for name, (result, order) in results.items()
            if (weights := result.weight_variants.get(variant)) is not None
        }
        if overrides:
            values = compute_ranked_values(solver, overrides)
            variants[variant] = solver.method.orient_scores(values) if solver.model.alternatives else values
    if isinstance(solver, HierarchySolver) and solver.model.alternatives:
        variants |= _generate_scoring_variants(solver)
    elif isinstance(solver, SubnetworkSolver):
        variants |= _generate_normalization_variants(solver)
    return variants
