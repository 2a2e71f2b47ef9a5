"""The Decision of a model with subnetworks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ahpkit._typing import Floats
from ahpkit.analysis.decision.result import Decision
from ahpkit.analysis.decision.reversals import Reversal, compute_reduced_scores, list_reversals
from ahpkit.analysis.decision.sensitivity import check_size_limits
from ahpkit.analysis.decision.subnetwork_solver import PartSolver, SubnetworkSolver
from ahpkit.analysis.decision.variants import compute_decision_variants
from ahpkit.analysis.method_ranks import REPORTED, MethodRanks, MethodVariant, build_method_ranks
from ahpkit.decision.bocr import BOCR_FORMULAS
from ahpkit.decision.ranks import MAX_TRACKED_RANKS
from ahpkit.messages import Message

_MAX_REMOVED_ALTERNATIVES = 200
_MIN_PRIORITY = 1e-100


@dataclass(frozen=True, eq=False, repr=False)
class SubnetworkDecision(Decision):
    """A Decision whose `model` is the hierarchy of the nodes that own a subnetwork.

    Its `leaves` are the decision subnetworks, and `leaf_priorities` holds their ideal priorities. Sensitivity
    varies the weights of that hierarchy; intervals cover the judgments of every subnetwork.
    """

    _nested_solver: SubnetworkSolver

    @property
    def _judgment_solver(self) -> SubnetworkSolver:
        return self._nested_solver

    @property
    def formula(self) -> str | None:
        """The BOCR formula behind `scores`; None if no merit is negative."""
        return self._nested_solver.formula

    @property
    def merits(self) -> tuple[str, ...]:
        """The top-level owners of subnetworks, such as Benefits and Costs."""
        return self.model.children[self.goal]

    @property
    def negative_merits(self) -> tuple[str, ...]:
        """The merits under which a high priority is bad."""
        return tuple(self.merits[index] for index in np.flatnonzero(self._nested_solver.merits.is_negative))

    @cached_property
    def merit_weights(self) -> Floats:
        """The weights (merits,), b, o, c and r."""
        return self._solver.weights[self.goal]

    @cached_property
    def merit_scores(self) -> Floats:
        """B, O, C and R (merits, alternatives): the weighted sums of the ideal priorities under each merit."""
        return self._nested_solver.compute_merit_scores()

    @cached_property
    def formula_scores(self) -> Mapping[str, Floats]:
        """The scores (alternatives,) under each BOCR formula that is defined for this model."""
        merits, names = self._nested_solver.merits, BOCR_FORMULAS if self.formula else ()
        scores = {
            name: BOCR_FORMULAS[name].compute_scores(merits, self.leaf_weights, self.leaf_priorities)
            for name in names
        }
        return {name: values for name, values in scores.items() if np.isfinite(values).all()}

    @property
    def has_strategic_criteria(self) -> bool:
        """Whether the merits were weighted by scoring them on strategic criteria."""
        return bool(self._nested_solver.model.control.alternatives)

    @property
    def uses_superdecisions_limit(self) -> bool:
        return any(part.limit for part in self._nested_solver.model.parts.values())

    @cached_property
    def method_ranks(self) -> MethodRanks | None:
        variants = compute_decision_variants(self._nested_solver, self._results)
        # The probabilistic formula is the additive one plus a constant, so it ranks alike.
        other = "additive" if self.formula == "multiplicative" else "multiplicative"
        if other in self.formula_scores:
            variant = MethodVariant(f"bocr_{other}", other.capitalize(), f"the {other} BOCR formula")
            variants[variant] = self.formula_scores[other]
        return build_method_ranks(self.alternatives, {REPORTED: self.scores, **variants})

    @cached_property
    def smallest_change(self) -> str:
        """As in `Decision`, for the weights of the nodes that own a subnetwork."""
        sentence = super().smallest_change
        if isinstance(sentence, Message) and sentence.code == "no_break_even":
            text = t"{self.winner} stays first whatever weight any one subnetwork is given; the weights within them were not varied."
            return Message(sentence.code, text)
        return sentence

    @cached_property
    def _decision_parts(self) -> list[PartSolver]:
        return [part for part in self._nested_solver.parts if not part.owners]

    @property
    def has_sensitivity(self) -> bool:
        is_small = not any(check_size_limits(part.solver) for part in self._decision_parts)
        return is_small and 1 < len(self.alternatives) <= _MAX_REMOVED_ALTERNATIVES

    @cached_property
    def reversals(self) -> tuple[Reversal, ...]:
        """As in `Decision`; every decision subnetwork is solved again without each alternative."""
        if not self.has_sensitivity or len(self.alternatives) < 3:
            return ()
        ideals = []
        for part in self._decision_parts:
            reduced = compute_reduced_scores(part.solver, part.select_own(self._results), part.indices)[1]
            reduced = np.maximum(reduced[part.indices], _MIN_PRIORITY)
            np.fill_diagonal(reduced, _MIN_PRIORITY)
            ideals.append(reduced / reduced.max(axis=1, keepdims=True))
        scores = self.scoring_method.compute_scores(self.leaf_weights, np.stack(ideals, axis=1))
        leaders = self.ranking[:MAX_TRACKED_RANKS]
        return list_reversals(self._solver, leaders, self.scores[leaders], scores[:, leaders])

    @property
    def method_description(self) -> str:
        return self.scoring_method.description
