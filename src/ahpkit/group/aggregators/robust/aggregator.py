"""The robust estimator as an aggregator."""

import numpy as np

from ahpkit._typing import Floats
from ahpkit.group.aggregators.base import Aggregator, AggregatorOptions, GroupEstimate
from ahpkit.group.inference.covariance import correct_influence
from ahpkit.matrix.pair_indexing import get_pair_endpoints
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.priority_methods import compute_softmax
from ahpkit.messages import Message
lazy from ahpkit.group.aggregators.robust.batches import StudyPanel
lazy from ahpkit.group.aggregators.robust.fit import fit_robust

PAIR_BIAS_THRESHOLD = 0.5  # Posterior probability.
_METHODS_TEXT = (
    "estimated with ahpkit's robust estimator, which is the software's own method and has not been peer reviewed. "
    "It is the geometric mean of the intended judgments under a finite mixture of linear mixed models for the log "
    "judgments, fitted by variational EM, with censored end grades. It downweights inattentive respondents, "
    "inverted or stray judgments, and questions that misled all respondents. A respondent without contradiction "
    "keeps full weight"
)


def _fit_panel(panel: Panel, respondent_weights: Floats, options: AggregatorOptions) -> GroupEstimate:
    n, study = panel.item_count, options.study_fit
    if study is not None and study.rows is None:
        fit = study.fit
    else:
        [fit] = fit_robust(
            [StudyPanel(panel, respondent_weights, np.arange(panel.respondent_count))],
            rescale=options.rescale,
            compute_influence=options.compute_intervals,
            fixed_reliability=None if study is None else study.fit.counted[study.rows],
        )
    notes = []
    for row, column in np.column_stack(get_pair_endpoints(n))[fit.faulty > PAIR_BIAS_THRESHOLD]:
        row_item, column_item = options.items[row], options.items[column]
        text = (
            t"Taken over everybody, the answers on {row_item} against {column_item} contradict the other "
            t"answers, so they counted for little. Check how that question was worded and coded."
        )
        notes.append(Message("biased_pair", text))
    if not fit.converged:
        text = t"The answers leave it unclear which of them are slips, so the robust weights are less firm."
        notes.append(Message("robust_not_converged", text))
    weights, influence = compute_softmax(fit.log_weights), None
    if options.compute_intervals and fit.influence is not None:
        effective_weights = respondent_weights * fit.counted
        influence = correct_influence(fit.influence, panel, effective_weights, weights, linear=False)
    return GroupEstimate(weights, influence, notes=tuple(notes), converged=fit.converged, robust=fit)


ROBUST_AGGREGATOR = Aggregator(
    fit=_fit_panel,
    description="the robust estimator",
    weight_label="Robust weight",
    supports_single_respondent=False,
    describe_for_methods=lambda _options: _METHODS_TEXT,
)
