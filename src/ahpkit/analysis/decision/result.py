"""A Decision: global weights and scores, with their uncertainty and sensitivity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from numbers import Real

import numpy as np
lazy import pandas as pd

from ahpkit._typing import Floats, Ints
from ahpkit.analysis.decision import respondents, sensitivity
from ahpkit.analysis.decision.aligned_results import AlignedResults
from ahpkit.analysis.decision.reversals import Reversal, find_reversals
from ahpkit.analysis.decision.sensitivity import BreakEven, SensitivityCurves, SensitivityParameter
from ahpkit.analysis.decision.solvers import HierarchySolver, NetworkSolver, Solution, Solver, Supermatrices
from ahpkit.analysis.decision.subnetwork_solver import JudgmentSolver
from ahpkit.analysis.decision.superdecisions_curves import SuperDecisionsCurves
from ahpkit.analysis.decision.uncertainty import (
    DecisionIntervals,
    WeightDraws,
    compute_decision_intervals,
    draw_leaf_weights,
)
from ahpkit.analysis.decision.variants import compute_decision_variants, compute_ranked_values
from ahpkit.analysis.method_ranks import REPORTED, MethodRanks, build_method_ranks
from ahpkit.decision.hierarchy import replace_weights
from ahpkit.decision.ranks import compute_ranks
from ahpkit.decision.scoring import ARITHMETIC_MEAN, ScoringMethod, compute_contributions
from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.matrix.priorities import Priorities
from ahpkit.matrix.random_index import get_random_index
from ahpkit.messages import Message
from ahpkit.result import Result
from ahpkit.study.model import ComparisonSpec, Model
from ahpkit.study.names import NameIndex

_CURVE_POINT_COUNT = 101
_WEIGHT_SUM_TOLERANCE = 1e-6
_MAX_DISPLAYED_WINNERS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Decision(Result):
    """Global weights and scores. Intervals, sensitivity and individual results are computed on first use.

    Attributes
    ----------
    synthesis : the name of the scoring method
    inferred : whether the hierarchy was inferred from the comparisons' names
    criteria, parents, depths : one row for each criterion under each of its parents, in outline order.
        In a network: each node that is neither the goal nor an alternative, with its cluster.
    local_weights, global_weights : ndarray (criteria,)
        In a network: each node's share of its cluster, and of the whole limit.
    scores : ndarray (alternatives,)
        They sum to 1 if ``scoring_method.scores_are_shares``. Empty if the model has no alternatives.
    totals : ndarray (alternatives,)
        The scores before they are scaled to sum 1; with ratings, 1 is the best level on every criterion.
    """

    model: Model
    synthesis: str
    seed: int
    inferred: bool
    criteria: tuple[str, ...]
    parents: tuple[str, ...]
    depths: tuple[int, ...]
    local_weights: Floats
    global_weights: Floats
    totals: Floats
    scores: Floats
    notes: tuple[Message, ...]
    _solver: Solver
    _results: AlignedResults
    _compute_intervals: bool

    @property
    def _judgment_solver(self) -> JudgmentSolver:
        """The solver that takes the local weights of `_results`."""
        return self._solver

    @property
    def goal(self) -> str:
        """The model's goal."""
        return self.model.goal

    @property
    def alternatives(self) -> tuple[str, ...]:
        """The labels of `scores`: the model's alternatives, except those in ``model.exclusions``."""
        return self._solver.alternatives

    @property
    def leaves(self) -> tuple[str, ...]:
        """The criteria of a hierarchy that have no subcriteria."""
        return self.model.leaves

    @property
    def scoring_method(self) -> ScoringMethod:
        """The registry entry that `synthesis` names."""
        return self._solver.method

    @cached_property
    def ranks(self) -> Ints:
        """Each alternative's rank, from 1. Equal scores share the better rank."""
        if not self.alternatives:
            return np.empty(0, np.intp)
        return compute_ranks(self.scoring_method.orient_scores(self.scores))

    @cached_property
    def ranking(self) -> Ints:
        """The indices of the alternatives, best first."""
        return np.argsort(self.ranks, kind="stable")

    @cached_property
    def winners(self) -> tuple[str, ...]:
        """The alternatives of rank 1: one, unless there is a tie."""
        return tuple(self.alternatives[index] for index in np.flatnonzero(self.ranks == 1))

    @property
    def winner(self) -> str | None:
        """The first of `winners`; None if the model has no alternatives."""
        return self.winners[0] if self.winners else None

    @property
    def ranked_items(self) -> tuple[str, ...]:
        """What the decision ranks: the alternatives or, without them, `leaves` (in a network, `criteria`)."""
        return self.alternatives or self.leaves or self.criteria

    @cached_property
    def ranked_values(self) -> Floats:
        """The scores, or else the global weights, of `ranked_items`."""
        return self.scores if self.alternatives else compute_ranked_values(self._solver)

    @cached_property
    def ranked_order(self) -> Ints:
        """The indices of `ranked_items`, best first."""
        return (
            self.ranking
            if self.alternatives
            else np.argsort(compute_ranks(self.ranked_values), kind="stable")
        )

    @cached_property
    def method_ranks(self) -> MethodRanks | None:
        """The ranks of `ranked_items` under the other reasonable methods; None if there is no other."""
        reported = self.scoring_method.orient_scores(self.scores) if self.alternatives else self.ranked_values
        variants = compute_decision_variants(self._solver, self._results)
        return build_method_ranks(self.ranked_items, {REPORTED: reported, **variants})

    @cached_property
    def classical(self) -> Solution | None:
        """The global weights and scores from the aggregation of individual judgments; None if those are reported."""
        results = self._results.items()
        overrides = {
            name: result.pooled.weights[order] for name, (result, order) in results if not result.is_classical
        }
        return self._judgment_solver.solve(overrides) if overrides else None

    def _get_named_values(self) -> tuple[Sequence[str], Floats]:
        weights = dict.fromkeys(self.criteria, 0.0)
        for name, weight in zip(self.criteria, self.global_weights.tolist(), strict=True):
            weights[name] += weight
        return (*self.alternatives, *weights), np.concatenate([self.scores, list(weights.values())])

    @cached_property
    def class_weights(self) -> Mapping[str, Floats]:
        """The local weights of each criterion's own classes, in the order of ``model.classes``."""
        return {leaf: self._solver.weights[leaf] for leaf in self.model.classes}

    @property
    def scalings(self) -> Mapping[str, str]:
        """How each leaf's values became `leaf_priorities`: "sum", "max", "vector", "min-max" or "none"."""
        return frozendict(self._solver.columns.scalings if isinstance(self._solver, HierarchySolver) else {})

    @cached_property
    def leaf_weights(self) -> Floats:
        """The global weights of `leaves`."""
        return np.empty(0) if isinstance(self._solver, NetworkSolver) else self._solver.compute_leaf_weights()

    @cached_property
    def leaf_priorities(self) -> Floats:
        """The alternatives' priorities (leaves, alternatives), scaled for the scoring method."""
        return self._solver.leaf_priorities

    @cached_property
    def contributions(self) -> Floats | None:
        """Each leaf's part (leaves, alternatives) of each score; None unless ``scoring_method.is_linear``.

        Columns sum to the scores. A multiplicative score is divided as its weighted sum would be.
        """
        if not self.leaf_priorities.size:
            return self.leaf_priorities
        return compute_contributions(self.scoring_method, self.leaf_weights, self.leaf_priorities)

    @property
    def _matrix_priorities(self) -> dict[str, Priorities]:
        # The input-based CR of best-worst judgments is not comparable with Saaty's.
        return {
            name: result.pooled for name, (result, _) in self._results.items() if result.best_worst is None
        }

    @cached_property
    def cr(self) -> float:
        """Saaty's overall CR: the comparisons' CIs over their random indexes, each summed by global weight."""
        if self._results and not self._matrix_priorities:
            return np.nan  # Best-worst ratings have no CI.
        weights = self._judgment_solver.compute_comparison_weights()
        total_ci = total_random_index = 0.0
        for name, pooled in self._matrix_priorities.items():
            total_ci += weights[name] * float(pooled.ci)
            total_random_index += weights[name] * get_random_index(len(pooled.items), pooled.random_index)
        return float(total_ci / total_random_index) if total_random_index else 0.0

    @property
    def has_aggregated_matrices(self) -> bool:
        """Whether `cr` comes from aggregated matrices, whose CR understates the respondents' inconsistency."""
        return any(aligned.result.group is not None for aligned in self._results.values())

    @property
    def worst_cr(self) -> tuple[str, float] | None:
        """The name and CR of the comparison with the highest CR."""
        ratios = ((name, float(pooled.cr)) for name, pooled in self._matrix_priorities.items())
        return max(ratios, key=lambda entry: entry[1], default=None)

    @cached_property
    def _resampled(self) -> DecisionIntervals:
        if not self._compute_intervals:
            return DecisionIntervals()
        estimate = Solution(self.local_weights, self.global_weights, self.totals, self.scores)
        return compute_decision_intervals(self._judgment_solver, self._results, estimate, self.seed)

    def draw_weights(self) -> WeightDraws:
        """Return the draws of a hierarchy's weights from which its intervals come; none if it has no intervals."""
        if isinstance(self._solver, NetworkSolver) or not self._compute_intervals:
            return WeightDraws()
        return draw_leaf_weights(self._solver, self._results, self.seed)

    @property
    def local_intervals(self) -> Floats | None:
        """95 % intervals (criteria, 2) on the local weights; None if no weight is uncertain."""
        return self._resampled.local_intervals

    @property
    def global_intervals(self) -> Floats | None:
        """95 % intervals (criteria, 2) on the global weights."""
        return self._resampled.global_intervals

    @property
    def intervals(self) -> Floats | None:
        """95 % intervals (alternatives, 2) on the scores."""
        return self._resampled.intervals

    @property
    def rank_probabilities(self) -> Floats | None:
        """Each alternative's probability of each rank (alternatives, ranks), for the first 20 ranks."""
        return self._resampled.rank_probabilities

    @property
    def lead_probabilities(self) -> Floats | None:
        """Without alternatives: the probability that the top one of `leaves` (network: `criteria`) outweighs each."""
        return self._resampled.lead_probabilities

    @property
    def resampling_description(self) -> str:
        """The draws behind the intervals, as a noun phrase: "4,000 draws (seed 0) that ..."; empty without them."""
        return self._resampled.description

    @property
    def uncertainty(self) -> str:
        """A sentence on how the intervals and rank probabilities were computed; empty without them."""
        if draws := self.resampling_description:
            return Message(
                "resampling_method",
                t"The 95 % confidence intervals and rank probabilities come from {draws}.",
            )
        return ""

    @cached_property
    def individuals(self) -> respondents.IndividualDecisions | None:
        """Each respondent's individual global weights and scores."""
        return respondents.compute_individual_decisions(self._judgment_solver, self._results)

    @cached_property
    def subgroups(self) -> tuple[respondents.SubgroupDecision, ...]:
        """The global weights and scores of each subgroup, if the analysis was run with `by`."""
        return respondents.compute_subgroup_decisions(self._judgment_solver, self._results, self.seed)

    @property
    def uses_superdecisions_limit(self) -> bool:
        """Whether a network's limit is that of SuperDecisions, in which a sink retains no priority."""
        return self.model.limit is not None

    @cached_property
    def network(self) -> Supermatrices | None:
        """The unweighted, weighted and limit supermatrices of a network."""
        return self._solver.build_supermatrices() if isinstance(self._solver, NetworkSolver) else None

    @cached_property
    def _curves(self) -> SensitivityCurves:
        return (SuperDecisionsCurves if self.model.limit else SensitivityCurves)(self._solver)

    @property
    def has_sensitivity(self) -> bool:
        """Whether `break_evens` are computed: for two or more alternatives or leaves, up to a model size."""
        is_varied = len(sensitivity.get_varied_items(self._solver)) > 1
        return is_varied and sensitivity.check_size_limits(self._solver) is None

    @cached_property
    def break_evens(self) -> tuple[BreakEven, ...]:
        """Every local weight at which the leader changes, the smallest change first."""
        return self._curves.find_break_evens() if self.has_sensitivity else ()

    @cached_property
    def movable(self) -> tuple[SensitivityParameter, ...]:
        """The weights that `sensitivity` can vary, in descending order of their effect on the winner's score."""
        return self._curves.rank_parameters(int(self.ranked_order[0])) if self.has_sensitivity else ()

    @cached_property
    def smallest_change(self) -> str:
        """A sentence on the smallest change to one criterion's weight that changes the winner."""
        is_first = (
            compute_ranks(self.ranked_values) == 1 if self.has_sensitivity and not self.alternatives else ()
        )
        leaders = self.winners or tuple(compress(self.ranked_items, is_first))
        if len(leaders) > 1:
            names = format_list(leaders, _MAX_DISPLAYED_WINNERS, quote=True)
            return Message("winners_tied", t"{names} tie for first place.")
        if not (self.has_sensitivity and sensitivity.find_adjustable_specs(self.model)):
            return ""
        if not self.break_evens:
            return Message(
                "no_break_even", t"{leaders[0]} stays first whatever weight any one criterion is given."
            )
        return sensitivity.format_break_even(self.break_evens[0], self.goal)

    @cached_property
    def reversals(self) -> tuple[Reversal, ...]:
        """The alternatives whose removal swaps two of the leading 20, the highest-ranked swaps first."""
        return find_reversals(self._solver, self._results, self.ranking) if self.has_sensitivity else ()

    def _resolve_criterion(self, criterion: str | tuple[str, str]) -> tuple[ComparisonSpec, int]:
        """Return the comparison that holds a criterion or (criterion, parent), and its index there."""
        name, parent = criterion if isinstance(criterion, tuple) else (str(criterion), None)
        if not (self.alternatives or self.leaves):
            raise AhpError("The network has no alternatives, so it has no scores to vary.")
        specs = sensitivity.find_adjustable_specs(self.model)
        criteria = NameIndex(item for spec in specs for item in spec.items)
        if (item := criteria.find(name)) is None:
            hint = criteria.suggest_name(name)
            raise AhpError(f"{name!r} is not a criterion with an adjustable weight. {hint}")
        specs_by_parent = {spec.name: spec for spec in specs if item in spec.items}
        if parent:
            parent = NameIndex(specs_by_parent).find(parent)
        elif len(specs_by_parent) == 1:
            [parent] = specs_by_parent
        if not parent:
            parents = format_list(specs_by_parent, quote=True)
            raise AhpError(f"{item!r} is a child of {parents}. Give one of them as its parent.")
        return specs_by_parent[parent], specs_by_parent[parent].items.index(item)

    def sensitivity(
        self, criterion: str, parent: str | None = None, *, alternatives: Sequence[int] | Ints | None = None
    ) -> tuple[Floats, Floats]:
        """Return local weights (101,) from 0 to 1 for one criterion, and the scores (101, alternatives) at each.

        `alternatives` selects columns by index; the scores are still computed among all alternatives.
        Without alternatives, this and `scores_with` give the global weights of `leaves`.
        """
        spec, item_index = self._resolve_criterion((criterion, parent) if parent else criterion)
        grid = np.linspace(0, 1, _CURVE_POINT_COUNT)
        columns = slice(None) if alternatives is None else np.asarray(alternatives, np.intp)
        endpoints = self._curves.compute_endpoints(spec, item_index)
        return grid, self._curves.compute_scores(endpoints, grid, columns)

    def scores_with(self, weights: Mapping[str | tuple[str, str], float]) -> Floats:
        """Return the scores (alternatives,) if these criteria had these local weights.

        The other criteria under the same parent keep their ratios and share the remainder. A criterion
        with several parents is named as (criterion, parent).
        """
        replacements: dict[str, dict[int, float]] = {}
        for criterion, weight in weights.items():
            spec, item_index = self._resolve_criterion(criterion)
            if not (isinstance(weight, Real) and 0 <= weight <= 1):
                raise AhpError(f"A weight must be between 0 and 1; got {weight!r} for {criterion!r}.")
            replacements.setdefault(spec.name, {})[item_index] = weight
        new_weights = dict(self._solver.weights)
        for name, weights_by_index in replacements.items():
            new_weights[name] = replace_weights(new_weights[name], weights_by_index)
            if abs((total := new_weights[name].sum()) - 1) > _WEIGHT_SUM_TOLERANCE:
                raise AhpError(f"The weights under {name!r} would sum to {total:.4g}; they must sum to 1.")
        if self.model.is_network:  # A weight of 0 removes a link, so a network needs a new solver.
            return NetworkSolver(self.model, self.scoring_method, new_weights).solve().scores
        return compute_ranked_values(self._solver, new_weights)

    @property
    def method_description(self) -> str:
        """The method that combined the local weights, as a noun phrase."""
        if isinstance(self._solver, NetworkSolver):
            return f"{"SuperDecisions'" if self.model.limit else 'the'} limit of the weighted supermatrix"
        if not self.alternatives:
            return "local weights multiplied down the hierarchy"
        method, columns = self.scoring_method, self._solver.columns
        if method.weighted_mean == ARITHMETIC_MEAN and columns.has_value_functions:
            return "a weighted sum of values from 0 to 1"
        if method.is_distributive and columns.default_scaling == "max":
            return "ratings against the best level of each scale"
        if method.scaling == "vector":
            return f"{method.description} with {columns.default_scaling} normalisation"
        return method.description or f"{self.synthesis} synthesis"

    @property
    def caption(self) -> str:
        clauses = [f"{self.goal}, by {self.method_description}"]
        if self.alternatives:
            clauses.append(f"first: {format_list(self.winners, _MAX_DISPLAYED_WINNERS, quote=True)}")
        if self._matrix_priorities:
            clauses.append(f"overall CR {self.cr:.3f}")
        return " ".join([f"{'; '.join(clauses)}.", *self.notes])

    def criteria_frame(self) -> pd.DataFrame:
        """Return a row for each criterion: its parent, local weight, global weight and that weight's interval."""
        return self.to_frame("criteria")
