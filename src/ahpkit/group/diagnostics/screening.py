"""Each respondent's flags and reliability weight, and the pairs that many respondents contradict."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.formatting import format_count
from ahpkit.group.aggregate import GroupPriorities
from ahpkit.group.aggregators.registry import AGGREGATORS
from ahpkit.group.diagnostics import response_styles as styles
from ahpkit.matrix.pair_indexing import get_pair_endpoints
from ahpkit.matrix.panel import Panel
from ahpkit.messages import Message, join_messages
from ahpkit.result import Result

type Flag = Literal[
    "random-looking",
    "all-equal",
    "extremes-only",
    "same-answer",
    "one-sided",
    "possibly reversed",
    "unfinished",
]

# For each flag: the message code, the text about one respondent, and the predicate that follows a count.
_FLAG_TEXTS: frozendict[Flag, tuple[str, str, str]] = frozendict(
    {
        "random-looking": (
            "random_responses",
            "The judgments look random: they contradict each other and show no clear preferences.",
            "gave judgments that look random",
        ),
        "all-equal": (
            "all_equal_responses",
            "Every judgment is 'equal', which is perfectly consistent but may mean that no choice was made.",
            "answered 'equal' throughout",
        ),
        "extremes-only": (
            "extreme_responses",
            "Every judgment is at an end of the scale.",
            "used only the ends of the scale",
        ),
        "same-answer": (
            "constant_responses",
            "Every question got the same judgment.",
            "gave the same judgment to every question",
        ),
        "one-sided": (
            "one_sided_responses",
            "Every judgment favours the same side of the question, with grades that do not follow any priorities.",
            "kept to one side of the scale",
        ),
        "possibly reversed": (
            "reversed_responses",
            "The judgments mirror the group's: either a real opposite view, or the scale was read the wrong way "
            "round. Nothing is discounted for that.",
            "may have reversed the scale, or may just disagree; nothing is discounted for that",
        ),
        # A panel does not record whether a pair was skipped or was dropped in reading, so claim neither.
        "unfinished": (
            "incomplete_responses",
            "Incomplete: a usable judgment for {answered_count} of {expected_count} pairs.",
            "had fewer usable judgments than expected",
        ),
    }
)
# "unfinished" is the documented key, but a respondent who finished can lack pairs that the reader dropped.
FLAG_LABELS = frozendict({flag: "incomplete" if flag == "unfinished" else flag for flag in _FLAG_TEXTS})

# Reporting conventions for reliability weights. They select wording and lists, and affect no estimate.
REVIEW_WEIGHT_THRESHOLD = 0.8  # Respondents below this are listed for review.
_FULL_WEIGHT = 0.995  # Rounds to 100 %.
_NEAR_FULL_WEIGHT = 0.9
_HALF_WEIGHT = 0.5
_MIN_DISPLAYED_WEIGHT = 0.01
_DISPLAYED_FACTOR_PRECISION = 0.1
_FULL_WEIGHT_NOTE = Message("full_weight", "Full reliability weight.")


class FlaggedPair(NamedTuple):
    """Items `a` and `b`, the number of contradicting judgments of that pair, and the number tested."""

    a: str
    b: str
    contradiction_count: int
    tested_count: int

    @property
    def message(self) -> Message:
        return Message(
            "flagged_pair",
            t"On {self.a} against {self.b}, {self.contradiction_count:,} of {self.tested_count:,} respondents went against their own "
            t"other judgments. Check the wording of that question, and which way round it was coded.",
        )


@dataclass(frozen=True, eq=False, repr=False)
class Screening(Result):
    """Response quality by respondent and by pair. A flag changes no weight. Arrays are (respondents,).

    Attributes
    ----------
    flags : for each flag, an array of bool
    reliability_weights : from 0 to 1; each multiplies the respondent's weight
    downweighted_count : the number of judgments to which the robust estimator gave a weight below 0.5
    residual_factors : exp(residual SD) of the individual fit; NaN where no judgment is redundant
    answered, expected_pair_count : each respondent's number of answered pairs; the questionnaire's length
    scale_max : the largest grade in use
    """

    items: tuple[str, ...]
    aggregation: str
    flags: Mapping[Flag, Bools]
    reliability_weights: Floats
    downweighted_count: Ints
    residual_factors: Floats
    answered: Ints
    expected_pair_count: int
    flagged_pairs: tuple[FlaggedPair, ...]
    scale_max: float

    @cached_property
    def flagged(self) -> Bools:
        """Whether each respondent has any flag."""
        return np.any(list(self.flags.values()), axis=0)

    @property
    def needs_review(self) -> Bools:
        """Whether each respondent has a flag or a reliability weight below 0.8. Reports list these."""
        return self.flagged | (self.reliability_weights < REVIEW_WEIGHT_THRESHOLD)

    @property
    def inattentive(self) -> Bools:
        """Whether each respondent has a flag for random or mechanical responses."""
        flags: tuple[Flag, ...] = ("random-looking", "all-equal", "extremes-only", "same-answer")
        return np.any([self.flags[flag] for flag in flags], axis=0)

    @property
    def counts(self) -> dict[Flag, int]:
        """The number of respondents with each flag."""
        return {flag: int(np.count_nonzero(mask)) for flag, mask in self.flags.items()}

    @cached_property
    def individual_flags(self) -> tuple[tuple[Flag, ...], ...]:
        """Each respondent's flags."""
        flags: list[tuple[Flag, ...]] = [()] * len(self.reliability_weights)
        for flag, mask in self.flags.items():
            for row in np.flatnonzero(mask).tolist():
                flags[row] += (flag,)
        return tuple(flags)

    @property
    def descriptions(self) -> tuple[Message, ...]:
        """The result of `describe` for each respondent."""
        return tuple(map(self.describe, range(len(self.reliability_weights))))

    def describe(self, row: int) -> Message:
        """Describe the reliability weight and the flags of the respondent at index `row`."""
        notes = [self._describe_weight(row)]
        for flag in self.individual_flags[row]:
            code, template, _ = _FLAG_TEXTS[flag]
            text = template.format(answered_count=self.answered[row], expected_count=self.expected_pair_count)
            notes.append(Message(code, text))
        return join_messages(notes) if len(notes) > 1 else notes[0]

    @cached_property
    def _median_residual_factor(self) -> float:
        factors = self.residual_factors[~np.isnan(self.residual_factors)]
        return float(np.median(factors)) if len(factors) else np.nan

    def _describe_weight(self, row: int) -> Message:
        weight = float(self.reliability_weights[row])
        if not self.answered[row] and len(self.items) > 1:
            return Message("no_judgments", "Did not count: no usable judgments.")
        if weight == 0:
            alternative = ""
            if AGGREGATORS[self.aggregation].requires_individual_weights:
                alternative = " or the judgments give no priorities on their own"
            return Message("zero_weight", t"Did not count: the respondent weight is 0{alternative}.")
        if weight < _NEAR_FULL_WEIGHT:
            reason = "some judgments contradict the rest"
            if self.residual_factors[row] > self._median_residual_factor + _DISPLAYED_FACTOR_PRECISION:
                reason = (
                    f"the judgments contradict each other, typically by a factor of {self.residual_factors[row]:.1f} "
                    f"(the median respondent: {self._median_residual_factor:.1f})"
                )
            return Message(
                "reduced_weight", t"Reliability weight {max(weight, _MIN_DISPLAYED_WEIGHT):.0%}: {reason}."
            )
        extent = "Full reliability weight" if weight > _FULL_WEIGHT else f"Reliability weight {weight:.0%}"
        if count := int(self.downweighted_count[row]):
            judgments = format_count(count, "judgment that contradicts", "judgments that contradict")
            return Message("downweighted_judgments", t"{extent}, except for {judgments} the rest.")
        if weight > _FULL_WEIGHT:
            return _FULL_WEIGHT_NOTE
        return Message("near_full_weight", t"{extent}.")

    @property
    def summary(self) -> tuple[Message, ...]:
        """The findings, which identify no respondent. Empty if nothing is flagged."""
        total, findings = len(self.reliability_weights), []
        for flag, count in self.counts.items():
            code, _, predicate = _FLAG_TEXTS[flag]
            if count:
                findings.append(Message(f"{code}_count", t"{count:,} of {total:,} {predicate}."))
        weights = self.reliability_weights
        if count := int(np.count_nonzero((weights > 0) & (weights < _HALF_WEIGHT))):
            text = t"{count:,} of {total:,} have a reliability weight below 50%, as their judgments contradict each other."
            findings.append(Message("low_weight_count", text))
        return (*findings, *(pair.message for pair in self.flagged_pairs))

    @property
    def caption(self) -> str:
        return " ".join(self.summary) or "No respondent and no question is flagged."


def screen_respondents(panel: Panel, group: GroupPriorities) -> Screening:
    """Test each respondent and each pair. No respondent is excluded, and no weight changes.

    `panel` holds the judgments before any rescaling, and `group` is their aggregate by any method.

    >>> from ahpkit.group.aggregate import aggregate
    >>> rows = [(2, 4, 2), (3, 5, 2), (2, 6, 3), (1, 1, 1)]
    >>> pairs = ("Cost", "Time"), ("Cost", "Risk"), ("Time", "Risk")
    >>> group = aggregate([dict(zip(pairs, ratios)) for ratios in rows], "judgments")
    >>> screen_respondents(group.panel, group).summary
    ("1 of 4 answered 'equal' throughout.",)
    """
    if (panel.respondent_count, panel.item_count) != (group.panel.respondent_count, group.panel.item_count):
        raise AhpError("`group` was computed from another panel. Pass `group.panel`.")
    max_log_ratio = styles.estimate_max_log_ratio(panel)
    statistics = styles.compute_response_statistics(panel, np.log(group.weights), max_log_ratio)
    pair_count = int(np.count_nonzero(np.bincount(panel.pair_index)))
    expected_count, is_incomplete = styles.detect_incomplete_responses(group.individuals.answered, pair_count)
    is_testable, residual_df = statistics.judgment_counts >= styles.MIN_JUDGMENTS, statistics.residual_df
    is_random = is_testable & styles.detect_random_responses(statistics, max_log_ratio)
    has_preference = ~statistics.is_all_equal
    may_be_reversed = is_testable & ~is_random & has_preference
    flags: dict[Flag, Bools] = {
        "random-looking": is_random & ~statistics.is_constant,
        "all-equal": is_testable & statistics.is_all_equal,
        "extremes-only": is_testable & statistics.is_all_extreme,
        "same-answer": (residual_df >= styles.MIN_RESIDUAL_DF) & statistics.is_constant & has_preference,
        "one-sided": styles.detect_one_sided_responses(statistics),
        "possibly reversed": styles.detect_reversed_responses(statistics, may_be_reversed),
        "unfinished": is_incomplete,
    }
    reliability_weights = (group.respondent_weights > 0).astype(np.float64)
    is_downweighted = np.zeros(len(panel.value), bool)
    if group.robust is not None:
        reliability_weights *= group.robust.counted
        is_downweighted = group.robust.answer_weights < _HALF_WEIGHT
    rows, columns = get_pair_endpoints(panel.item_count)
    tested, contradictions = statistics.tested_counts, statistics.contradiction_counts
    flagged_pairs = tuple(
        FlaggedPair(group.items[rows[k]], group.items[columns[k]], int(contradictions[k]), int(tested[k]))
        for k in np.flatnonzero(styles.detect_biased_pairs(tested, contradictions))
    )
    residual_sd = np.sqrt(statistics.residual_ss / np.maximum(residual_df, 1))
    return Screening(
        items=group.items,
        aggregation=group.how,
        flags=flags,
        reliability_weights=reliability_weights,
        downweighted_count=np.bincount(panel.respondent_index[is_downweighted], minlength=len(is_random)),
        residual_factors=np.where(residual_df > 0, np.exp(residual_sd), np.nan),
        answered=group.individuals.answered,
        expected_pair_count=expected_count,
        flagged_pairs=flagged_pairs,
        scale_max=float(np.exp(max_log_ratio)),
    )
