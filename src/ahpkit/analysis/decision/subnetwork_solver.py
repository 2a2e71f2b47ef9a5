"""Solving a model with subnetworks: each subnetwork on its own, then the hierarchy of their owners."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.analysis.decision.solvers import HierarchySolver, LocalWeights, NetworkSolver, Solution, Solver
from ahpkit.decision.bocr import BOCR_FORMULAS, MeritStructure
from ahpkit.decision.scoring import SCORING_METHODS, ScoringMethod
from ahpkit.errors import AhpError
from ahpkit.matrix.priority_methods import normalize_weights
from ahpkit.messages import Option
from ahpkit.study.model import Measure, Model
from ahpkit.study.names import NameIndex
from ahpkit.study.subnetworks import PATH_SEPARATOR, NestedModel, OwnerPath, qualify_name

_DESCRIPTION = "the weighted sum of the subnetworks' ideal priorities"


def _reverse_measure(measure: Measure) -> Measure:
    """Under costs and risks the worse alternative has the higher priority, while `better` keeps its meaning."""
    if measure.curve:
        return replace(measure, curve={point: 1 - value for point, value in measure.curve.items()})
    return replace(measure, better="less" if measure.better == "more" else "more")


class PartSolver:
    """Solves one control model or decision subnetwork, which supplies the local weights of `node` in the outline.

    Attributes
    ----------
    qualified_names : the full name of each of its comparisons
    indices : of its owners, or of the model's alternatives, among its rows or alternatives
    """

    def __init__(
        self, model: NestedModel, path: OwnerPath, weights: LocalWeights, normalization: str | None
    ) -> None:
        part, self.node, self.label = model.parts[path], model.node_names[path], PATH_SEPARATOR.join(path)
        self.qualified_names = {
            spec.name: qualify_name(path, part, spec.name) for spec in part.comparison_specs
        }
        if part.measures and not set(path[:1]).isdisjoint(model.negative_merits):
            part = replace(
                part, measures={leaf: _reverse_measure(data) for leaf, data in part.measures.items()}
            )
        arguments = part, SCORING_METHODS["distributive"], self.select_own(weights)
        self.solver: Solver = (
            NetworkSolver(*arguments)
            if part.is_network
            else HierarchySolver(*arguments, normalization=normalization)
        )
        self.owners = [other[-1] for other in model.parts if other and other[:-1] == path]
        self.indices: Ints = np.empty(0, np.intp)
        if part.alternatives:
            names, positions = (
                NameIndex(part.alternatives),
                {name: i for i, name in enumerate(part.alternatives)},
            )
            items = self.owners or model.alternatives
            self.indices = np.array([positions[names.find(item) or item] for item in items])
        # A criterion with several parents has several rows.
        self._row_sums = np.array(
            [[name == owner for owner in self.owners] for name, _, _ in self.solver.rows]
        )
        if not self._select_values(self.solver.solve()).sum() > 0:
            raise AhpError("no node that owns a subnetwork has a weight above 0. Give one of them a weight.")

    def select_own[T](self, by_qualified_name: Mapping[str, T]) -> dict[str, T]:
        """Return the entries of this part's comparisons, under its own names for them."""
        names = self.qualified_names.items()
        return {
            name: by_qualified_name[qualified] for name, qualified in names if qualified in by_qualified_name
        }

    def _select_values(self, solution: Solution) -> Floats:
        return (
            solution.scores[..., self.indices]
            if len(self.indices)
            else solution.global_weights @ self._row_sums
        )

    def compute_local_weights(self, overrides: LocalWeights) -> Floats:
        return normalize_weights(self._select_values(self.solver.solve(self.select_own(overrides))))


class SubnetworkSolver:
    """Maps the local weights of all subnetworks to scores.

    `formula` replaces the model's BOCR formula, and `normalization` that of its measures.

    Attributes
    ----------
    outline : the solver of the owners' hierarchy, whose leaves are the decision subnetworks
    merits : its top level
    """

    def __init__(
        self,
        model: NestedModel,
        weights: LocalWeights,
        formula: str | None = None,
        normalization: str | None = None,
    ) -> None:
        self.model, self.weights, self.alternatives = model, weights, model.alternatives
        self.formula, self.parts = formula or model.bocr, list[PartSolver]()
        for path in model.parts:
            try:
                self.parts.append(PartSolver(model, path, weights, normalization))
            except AhpError as error:
                raise AhpError(t"In {PATH_SEPARATOR.join(path) or model.goal!r}: {error.message}") from None
        paths = {name: path for path, name in model.node_names.items()}
        self.merits = MeritStructure(
            np.array(
                [[paths[leaf][0] == owner for leaf in model.leaves] for owner in model.subnetworks],
                np.float64,
            ),
            np.array([owner in model.negative_merits for owner in model.subnetworks]),
        )
        self.method, self.rows = self.build_method(self.formula), model.rows
        outline = Model(model.goal, model.children, model.alternatives, description=model.description)
        outline_weights = {part.node: part.compute_local_weights({}) for part in self.parts}
        self.outline = HierarchySolver(outline, self.method, outline_weights)
        self.batch_size = min(self.outline.batch_size, *(part.solver.batch_size for part in self.parts))
        if self.formula == "multiplicative":
            self._require_positive_divisors()

    def build_method(self, formula: str | None) -> ScoringMethod:
        if formula is None:
            return replace(SCORING_METHODS["ideal"], description=_DESCRIPTION)
        return BOCR_FORMULAS[formula].to_scoring_method(formula, self.merits)

    def compute_merit_scores(self) -> Floats:
        """Return B, O, C and R (merits, m): each merit's weighted sum of ideal priorities."""
        outline = self.outline
        leaf_weights = outline.compute_leaf_weights({self.model.goal: np.eye(len(self.merits.is_negative))})
        return leaf_weights @ outline.leaf_priorities

    def _require_positive_divisors(self) -> None:
        for merit, index in np.argwhere(
            (self.compute_merit_scores() == 0) & self.merits.is_negative[:, None]
        ):
            raise AhpError(
                t"{self.alternatives[index]!r} has the priority 0 under {list(self.model.subnetworks)[merit]!r}, "
                t"and the multiplicative formula divides by it. Use {Option('bocr', 'additive')}."
            )

    def solve(self, overrides: LocalWeights = frozendict()) -> Solution:
        parts = (part for part in self.parts if part.select_own(overrides))
        return self.outline.solve({part.node: part.compute_local_weights(overrides) for part in parts})

    def compute_comparison_weights(self) -> dict[str, float]:
        """Return the priority that each comparison distributes, times the global weight of its subnetwork."""
        node_weights = self.outline.compute_comparison_weights()
        return {
            part.qualified_names[name]: node_weights[part.node] * weight
            for part in self.parts
            for name, weight in part.solver.compute_comparison_weights().items()
            if name in part.qualified_names
        }


# A solver whose `overrides` are the weights of a study's comparisons.
type JudgmentSolver = Solver | SubnetworkSolver
