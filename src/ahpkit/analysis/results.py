"""The results of an analysis: one for each comparison, and the decision that combines them."""

from __future__ import annotations  # `inspect.signature` cannot resolve the type-only imports.

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ahpkit._typing import Floats, Ints
from ahpkit.analysis.options import Settings
from ahpkit.errors import build_choice_error
from ahpkit.group.aggregate import GroupPriorities
from ahpkit.matrix.consistency import CR_THRESHOLD
from ahpkit.matrix.individuals import IndividualPriorities
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priorities import Priorities
from ahpkit.matrix.scales import append_rescaling
from ahpkit.messages import Message, join_messages
from ahpkit.result import Result
from ahpkit.study.study import Study
lazy from ahpkit.analysis.method_ranks import REPORTED, MethodRanks, MethodVariant, build_method_ranks
lazy from ahpkit.analysis.weight_variants import compute_weight_variants
lazy from ahpkit.repairing import InconsistentJudgment, NoRepair, Repair, repair, worst_answers

# A dataclass resolves the lazy imports in its annotations, and one matrix needs none of these modules.
if TYPE_CHECKING:
    from ahpkit.analysis.decision.result import Decision
    from ahpkit.gis.result import Overlay
    from ahpkit.group.diagnostics.clusters import RespondentClusters
    from ahpkit.group.diagnostics.consensus import Consensus
    from ahpkit.group.diagnostics.cr_filter import CrFilter
    from ahpkit.group.diagnostics.screening import Screening
    from ahpkit.group.diagnostics.subgroups import Subgroups
    from ahpkit.group.dpm import DpmFit
    from ahpkit.matrix.best_worst import BestWorstPriorities
    from ahpkit.matrix.fuzzy import FuzzyPriorities

_WEIGHT_TOLERANCE = 1e-12
_REPAIR_BUDGET = 1_000_000  # Search steps; few enough to run without JIT compilation.


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonResult(Result):
    """The priorities of one comparison, with its diagnostics. A field that does not apply is None.

    Attributes
    ----------
    respondent_indices : for each respondent of `panel`, the index in ``Study.respondents``
    pooled : the priorities and consistency indices of `matrix`
    dpm : the fit of the discrete probabilistic model, if it was requested
    estimate : the aggregate, for any number of respondents
    group : `estimate`, if the comparison has several respondents
    cr_filter : the respondents that `max_cr` excluded, and the effect on the weights
    fuzzy : the fuzzy weights and matrix of fuzzy judgments; with `fuzzify`, the check beside the crisp `weights`
    """

    name: str
    items: tuple[str, ...]
    weights: Floats
    panel: Panel
    respondent_indices: Ints
    pooled: Priorities
    dpm: DpmFit | None
    estimate: GroupPriorities
    notes: tuple[Message, ...]
    group: GroupPriorities | None = None
    screening: Screening | None = None
    consensus: Consensus | None = None
    factions: RespondentClusters | None = None
    subgroups: Subgroups | None = None
    cr_filter: CrFilter | None = None
    fuzzy: FuzzyPriorities | None = None

    @property
    def best_worst(self) -> BestWorstPriorities | None:
        """For best-worst judgments, the solution for the only respondent, or for the group's geometric means."""
        return self.estimate.best_worst

    @property
    def individuals(self) -> IndividualPriorities:
        """Each respondent's weights and CR."""
        return self.estimate.individuals

    @property
    def is_classical(self) -> bool:
        """Whether `weights` are those of `pooled`."""
        return self._is_priority_method if self.group is None else self.group.aggregator.is_classical

    @property
    def method_description(self) -> str:
        """The estimator, as a noun phrase."""
        if self.group is None and self._is_priority_method:
            article = "the " if self.panel.kind == "crisp" else ""
            return append_rescaling(
                article + self.estimate.options.priority_method.description, self.pooled.rescale
            )
        return self.estimate.description

    @property
    def methods_text(self) -> str:
        """The clause that completes "Weights were" in a methods paragraph."""
        if self._is_priority_method:
            return self.estimate.options.priority_method.methods_text
        return self.estimate.aggregator.format_methods_text(self.estimate.options)

    @property
    def _is_priority_method(self) -> bool:
        # For one respondent, most aggregators reduce to the priority method.
        max_difference = float(abs(self.weights - self.pooled.weights).max())
        return len(self.respondent_indices) <= 1 and self.dpm is None and max_difference < _WEIGHT_TOLERANCE

    @property
    def cr(self) -> float:
        """The CR of `matrix`. Averaging lowers a group's, so report ``individuals.median_cr`` too."""
        return float(self.pooled.cr)

    @property
    def matrix(self) -> Floats:
        """The only respondent's matrix, or the geometric mean of the group's; NaN where missing."""
        return self.pooled.matrix

    @cached_property
    def suspects(self) -> tuple[InconsistentJudgment, ...]:
        """The most inconsistent judgments of a single respondent whose CR is above its threshold."""
        if self.group is None and (best_worst := self.best_worst) is not None:
            return (_find_best_worst_suspect(best_worst),) if best_worst.is_inconsistent else ()
        if self.group is not None or not self.cr > CR_THRESHOLD:
            return ()
        # Use the original judgments, since `matrix` may be rescaled.
        matrix = self.panel.to_matrices()[0][0]
        return worst_answers(matrix, self.items, random_index=self.pooled.random_index)

    @cached_property
    def repair(self) -> Repair | None:
        """A proposal for a single respondent's inconsistent matrix. It does not change `weights`."""
        if not self.suspects or self.best_worst is not None:
            return None
        matrix, random_index = self.panel.to_matrices()[0][0], self.pooled.random_index
        try:
            return repair(matrix, items=self.items, random_index=random_index, budget=_REPAIR_BUDGET)
        except NoRepair:
            return None

    @cached_property
    def weight_variants(self) -> Mapping[MethodVariant, Floats]:
        """The weights under the other aggregations and priority methods."""
        return compute_weight_variants(
            self.estimate, self.cr_filter.unfiltered if self.cr_filter else self.estimate
        )

    @cached_property
    def method_ranks(self) -> MethodRanks | None:
        """The ranks of `items` under those methods; None if there is no other."""
        return build_method_ranks(self.items, {REPORTED: self.weights, **self.weight_variants})

    @property
    def intervals(self) -> Floats | None:
        """95 % confidence intervals (n, 2), with the respondent as the sampling unit."""
        return None if self.group is None else self.group.intervals

    @property
    def caption(self) -> str:
        source = self.group or self.dpm or self.best_worst or self.estimate.fuzzy or self.pooled
        parts = [f"{self.name}:", source.caption]
        if source is self.dpm:
            parts.append(f"CR {self.cr:.3f}.")
        elif source is self.pooled and not self.is_classical:
            parts[1] = f"Priorities by {self.method_description}; CR {self.cr:.3f}."
        parts += [note for note in self.notes if note not in source.notes]
        if self.cr_filter:
            parts.append(self.cr_filter.caption)
        return join_messages(parts)


def _find_best_worst_suspect(result: BestWorstPriorities) -> InconsistentJudgment:
    """Return the rating of the item to revisit over the worst. Its rating against the best fits equally badly."""
    b, o, _, worst = result.vectors.fill_missing()
    index, items = result.revisit_index, result.items
    suggested = float(b[worst] / b[index])
    return InconsistentJudgment(
        items[index], items[worst], float(o[index]), suggested, result.revisit_advice, True
    )


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """The result of ``ahpkit.analyze``. ``analysis[name]`` is one comparison's result.

    If there is only one comparison, ``analysis[item]`` is that item's weight.

    With `fuzzify`, `fuzzy_decision` is the decision from the fuzzy weights.
    """

    study: Study
    settings: Settings
    comparisons: tuple[ComparisonResult, ...]
    decision: Decision | None = None
    notes: tuple[Message, ...] = ()
    fuzzy_decision: Decision | None = None
    overlay: Overlay | None = None  # Set only for the report of `write_overlay`.

    def __getitem__(self, name: str) -> Any:
        for result in self.comparisons:
            if result.name == name:
                return result
        if len(self.comparisons) == 1 and name in self.comparisons[0].items:
            return self.comparisons[0][name]
        raise build_choice_error("comparison", name, [result.name for result in self.comparisons])

    @property
    def caption(self) -> str:
        return join_messages([*(result.caption for result in self.comparisons), *self.notes], "\n")

    def __repr__(self) -> str:
        comparisons = super().__repr__()
        return comparisons if self.decision is None else f"{self.decision!r}\n\n{comparisons}".rstrip()

    def _repr_html_(self) -> str:
        return ("" if self.decision is None else self.decision._repr_html_()) + super()._repr_html_()
