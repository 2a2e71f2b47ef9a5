"""Which options apply to crisp, fuzzy and best-worst judgments, and the notes on the last two."""

from collections.abc import Iterator

import numpy as np

from ahpkit.analysis.options import Settings
from ahpkit.errors import AhpError
from ahpkit.group.aggregate import GroupPriorities
from ahpkit.messages import Message, Option
from ahpkit.study.study import Study
lazy from ahpkit.matrix.fuzzy import FUZZY_COMPLETION_NOTE, describe_zero_weights


def require_applicable_options(study: Study, settings: Settings) -> None:
    """Raise AhpError for an option that no comparison would use: the result would not be the one requested."""
    kinds = {comparison.panel.kind for comparison in study.comparisons}
    if settings.fuzzy_method != Settings.fuzzy_method and "fuzzy" not in kinds and not settings.fuzzify:
        raise AhpError(
            t"{Option('fuzzy_method')} is for fuzzy judgments, and there are none. Drop it, or add "
            t"{Option('fuzzify', True)}."
        )
    if settings.best_worst_model != Settings.best_worst_model and "best-worst" not in kinds:
        raise AhpError(
            t"{Option('best_worst_model')} is for best-worst judgments, and there are none. Drop it."
        )
    if settings.fuzzify and "crisp" not in kinds:
        raise AhpError(
            t"{Option('fuzzify', True)} is for crisp pairwise judgments, and there are none. Drop it."
        )
    # Buckley's method is the fuzzy form of the geometric one.
    is_method_used = settings.method == Settings.method or (
        settings.method == "geometric" and "fuzzy" in kinds
    )
    if kinds and "crisp" not in kinds and not is_method_used:
        option = Option("fuzzy_method" if "fuzzy" in kinds else "best_worst_model")
        raise AhpError(
            t"{Option('method')} is for crisp pairwise judgments, and there are none. Use {option}."
        )


def iter_kind_notes(group: GroupPriorities) -> Iterator[Message]:
    """Yield the notes on a fuzzy or best-worst estimate, for any number of respondents."""
    if (fuzzy := group.fuzzy) is not None:
        if np.isnan(fuzzy.matrix).any():
            yield FUZZY_COMPLETION_NOTE
        yield from describe_zero_weights(group.items, fuzzy.weights, fuzzy.buckley_weights)
    if group.best_worst is not None:
        individuals, total = group.individuals, group.panel.respondent_count
        is_unsolved = np.isnan(individuals.cr)
        if count := np.count_nonzero(is_unsolved):
            text = t"{count:,} of {total:,} left out too many ratings to have weights, so they do not count."
            yield Message("best_worst_unsolved", text)
        if count := np.count_nonzero(~is_unsolved & (individuals.answered < 2 * len(group.items) - 3)):
            scope = f" for {count:,} of {total:,}" if total > 1 else ""
            text = t"Missing ratings were completed consistently with the others{scope}, so CR is optimistic."
            yield Message("best_worst_ratings_completed", text)
