"""A comparison's result, reordered to the model's item order."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.decision.resampling import RespondentInfluence
from ahpkit.matrix.panel import Panel
from ahpkit.study.alignment import reindex_items
lazy from ahpkit.group.aggregators.base import AggregatorOptions
lazy from ahpkit.group.aggregators.judgments import fit_pooled_judgments

if TYPE_CHECKING:
    from ahpkit.analysis.results import ComparisonResult


class AlignedResult(NamedTuple):
    """A view of `result` in which the model's item k is item `order[k]`."""

    result: ComparisonResult
    order: Ints | slice

    @property
    def weights(self) -> Floats:
        return self.result.weights[self.order]

    @property
    def intervals(self) -> Floats | None:
        intervals = self.result.intervals
        return None if intervals is None else intervals[self.order]

    @property
    def weighted_respondents(self) -> Ints:
        """The indices of the respondents whose weight is above 0."""
        group, indices = self.result.group, self.result.respondent_indices
        return indices if group is None else indices[group.respondent_weights > 0]

    @property
    def panel(self) -> Panel:
        return reindex_items(self.result.panel, np.argsort(np.arange(len(self.weights))[self.order]))

    @property
    def source_matrix(self) -> Floats | None:
        """The matrix (n, n) whose priorities are the weights; None if they were estimated another way."""
        if self.result.panel.kind != "crisp" or not np.allclose(
            self.result.weights, self.result.pooled.weights, rtol=1e-9, atol=0
        ):
            return None
        return self.result.matrix[self.order][:, self.order]

    def compute_influence(self) -> RespondentInfluence | None:
        """Return each respondent's influence; None unless at least two have a weight above 0."""
        group = self.result.group
        if group is None or len(self.weighted_respondents) < 2:
            return None
        influence, df = group.influence, group.df
        if influence is None:
            # Two respondents give one degree of freedom, however many pairs they judged.
            options = AggregatorOptions(method=group.method, rescale=group.rescale)
            corrected = fit_pooled_judgments(group.panel, group.respondent_weights, options).influence
            assert corrected is not None
            influence, df = corrected.influence, corrected.df
        return RespondentInfluence(self.result.respondent_indices, influence[:, self.order], df)

    def get_individual_weights(self, respondent_indices: Ints) -> Floats:
        """Return these respondents' individual weights (respondents, n), with NaN for those who have none."""
        result, available = self.result, self.result.respondent_indices
        rows = np.minimum(np.searchsorted(available, respondent_indices), len(available) - 1)
        weights = result.individuals.weights[rows] if len(available) > 1 else result.weights[None]
        return np.where((available[rows] == respondent_indices)[:, None], weights[:, self.order], np.nan)


type AlignedResults = Mapping[str, AlignedResult]
