"""Priorities for each value of a respondent attribute, with confidence intervals for the differences."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np
lazy import pandas as pd
lazy from scipy.special import stdtrit

from ahpkit._typing import Bools, Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.group.aggregate import GroupPriorities
from ahpkit.group.inference.covariance import MIN_RESPONDENTS_FOR_INTERVALS
from ahpkit.group.inference.intervals import CONFIDENCE_LEVEL, SamplingDistribution
from ahpkit.labels import normalize_case_and_spacing
from ahpkit.messages import Message, join_messages
from ahpkit.result import Result

# Limits on the size of the output, with no statistical meaning.
_MAX_SUBGROUPS = 30
_MAX_FINDINGS = 5
_ZERO_TOLERANCE = 1e-9
_MIN_VARIANCE = 1e-100  # Keeps Welch's degrees of freedom finite for unanimous subgroups.


@dataclass(frozen=True, eq=False, repr=False)
class Subgroups(Result):
    """Each subgroup's priorities, and their pairwise differences.

    Attributes
    ----------
    names, groups, sizes : each subgroup's label, aggregate and number of weighted respondents, largest first
    membership : ndarray (respondents,), each respondent's index in `names`, or -1
    pairs : each pair of subgroups, as indices in `names`
    differences : ndarray (pairs, n), the first subgroup's weights minus the second's
    difference_intervals : ndarray (pairs, n, 2), unadjusted 95 % intervals; NaN where a subgroup has none
    is_significant : ndarray (pairs, n), whether the interval excludes 0 after a Bonferroni correction
    """

    column: str
    items: tuple[str, ...]
    names: tuple[str, ...]
    groups: tuple[GroupPriorities, ...]
    sizes: Ints
    membership: Ints
    pairs: tuple[tuple[int, int], ...]
    differences: Floats
    difference_intervals: Floats
    is_significant: Bools
    notes: tuple[Message, ...]

    @property
    def weights(self) -> Floats:
        """Each subgroup's priorities (subgroups, n)."""
        return np.array([group.weights for group in self.groups]).reshape(-1, len(self.items))

    @property
    def intervals(self) -> Floats:
        """The 95 % confidence intervals (subgroups, n, 2); NaN for a subgroup that has none."""
        missing = np.full((len(self.items), 2), np.nan)
        intervals = [missing if group.intervals is None else group.intervals for group in self.groups]
        return np.array(intervals).reshape(-1, *missing.shape)

    @property
    def findings(self) -> tuple[Message, ...]:
        """The largest significant differences, or one message that there are none."""
        if np.isnan(self.difference_intervals).all():
            return ()
        cells = sorted(np.argwhere(self.is_significant), key=lambda cell: -abs(self.differences[*cell]))
        if not cells:
            text = t"No difference by {self.column} is larger than chance could make, given how many were compared."
            return (Message("no_subgroup_difference", text),)
        findings = [self._describe_difference(*cell) for cell in cells[:_MAX_FINDINGS]]
        if len(cells) > _MAX_FINDINGS:
            text = t"Clear differences in all: {len(cells):,}."
            findings.append(Message("subgroup_difference_count", text))
        return tuple(findings)

    def _describe_difference(self, pair: int, item: int) -> Message:
        sign = 1 if self.differences[pair, item] > 0 else -1
        higher, lower = self.pairs[pair][::sign]
        low, high = np.sort(sign * self.difference_intervals[pair, item]) * 100
        return Message(
            "subgroup_difference",
            t"{self.items[item]} weighs more for {self.names[higher]!r} ({self.weights[higher, item]:.1%}) than "
            t"for {self.names[lower]!r} ({self.weights[lower, item]:.1%}), by {low:.1f} to {high:.1f} points.",
        )

    @property
    def caption(self) -> str:
        sizes = ", ".join(f"{name} ({size:,})" for name, size in zip(self.names, self.sizes, strict=True))
        return join_messages([f"By {self.column}: {sizes or 'no subgroups'}.", *self.findings, *self.notes])

    def differences_frame(self) -> pd.DataFrame:
        """Return a row for each pair of subgroups and each item."""
        return self.to_frame("differences")


def compare_subgroups(
    labels: Sequence[str],
    aggregate_subset: Callable[[Ints], GroupPriorities],
    items: Sequence[str],
    *,
    column: str = "subgroup",
) -> Subgroups:
    """Aggregate the respondents who share each label, and compare every pair of these subgroups.

    `labels` has one entry for each respondent; case and spacing are ignored, and a blank is in no subgroup.
    `aggregate_subset` takes respondent indices. `column` names the attribute in messages.

    >>> from ahpkit.group.aggregate import aggregate
    >>> group = aggregate([{("Cost", "Time"): ratio} for ratio in (4, 5, 6, 5, 1, 1 / 2, 1, 1)])
    >>> aggregate_subset = lambda rows: aggregate(group.panel.take(rows), "judgments")
    >>> result = compare_subgroups(["buyer"] * 4 + ["user"] * 4, aggregate_subset, group.items)
    >>> result.names, result.differences[0].round(2).tolist(), len(result.findings)
    (('buyer', 'user'), [0.38, -0.38], 2)
    """
    label_names, codes, notes = _factorize_labels(labels, column)
    names: list[str] = []
    groups: list[GroupPriorities] = []
    membership = np.full(len(codes), -1)
    for code, name in enumerate(label_names):
        try:
            groups.append(aggregate_subset(np.flatnonzero(codes == code)))
        except AhpError as error:
            text = t"{name!r} has no priorities of its own. {error.message}"
            notes.append(Message("subgroup_failed", text))
            continue
        membership[codes == code] = len(names)
        names.append(name)
    sizes = np.array([np.count_nonzero(group.respondent_weights) for group in groups], np.intp)
    quoted_names = [Message("subgroup_label", t"{name!r}") for name in names]
    if small_names := join_messages(compress(quoted_names, sizes < MIN_RESPONDENTS_FOR_INTERVALS), ", "):
        text = t"An interval takes {MIN_RESPONDENTS_FOR_INTERVALS} respondents, so none for {small_names}."
        notes.append(Message("subgroups_too_small", text))
    if len(groups) == 1:
        notes.append(Message("single_subgroup", "There is only one subgroup, so nothing to compare."))
    pairs = tuple(combinations(range(len(groups)), 2))
    intervals, is_significant = _test_differences(groups, pairs, len(items))
    return Subgroups(
        column=column,
        items=tuple(items),
        names=tuple(names),
        groups=tuple(groups),
        sizes=sizes,
        membership=membership,
        pairs=pairs,
        differences=np.reshape([groups[a].weights - groups[b].weights for a, b in pairs], (-1, len(items))),
        difference_intervals=intervals,
        is_significant=is_significant,
        notes=(*notes, *build_fit_notes(quoted_names, groups)),
    )


def build_fit_notes(names: Sequence[str], groups: Sequence[GroupPriorities]) -> list[Message]:
    """Return warnings that name the `groups` whose fit is penalized or did not converge."""
    notes, is_penalized = [], [group.dpm is not None and group.dpm.penalised for group in groups]
    if subsets := join_messages(compress(names, is_penalized), ", "):
        text = t"The model's best fit is at infinity for {subsets}, so the largest ratios there say which way, not how far."
        notes.append(Message("subset_fit_penalized", text))
    if subsets := join_messages(compress(names, (not group.converged for group in groups)), ", "):
        text = t"The fit did not settle for {subsets}, so the weights there are less firm."
        notes.append(Message("subset_fit_not_converged", text))
    return notes


def _factorize_labels(labels: Sequence[str], column: str) -> tuple[list[str], Ints, list[Message]]:
    """Return the distinct labels, most frequent first; each respondent's index among them, or -1; and notes."""
    counts = Counter(labels)
    variants_by_key: dict[str, list[str]] = {}
    for label, _ in counts.most_common():
        variants_by_key.setdefault(normalize_case_and_spacing(label), []).append(label)
    blank_count = sum(counts[label] for label in variants_by_key.pop("", []))
    if len(variants_by_key) > _MAX_SUBGROUPS:
        raise AhpError(
            f"The column {column!r} has {len(variants_by_key):,} different values, and at most {_MAX_SUBGROUPS} "
            "subgroups can be compared. Add a column that sorts them into a few classes, such as age bands."
        )
    ordered = sorted(
        variants_by_key.values(),
        key=lambda variants: (-sum(counts[label] for label in variants), variants[0]),
    )
    names = [" ".join(variants[0].split()) for variants in ordered]
    codes = {label: index for index, variants in enumerate(ordered) for label in variants}
    notes = [
        Message("labels_merged", t"Labels that differ from {name!r} only in case or spacing were read as it.")
        for name, variants in zip(names, ordered, strict=True)
        if len(variants) > 1
    ]
    if blank_count:
        verb = "is" if blank_count == 1 else "are"
        text = t"{blank_count:,} of {len(labels):,} gave no {column} and {verb} in no subgroup."
        notes.append(Message("blank_labels", text))
    return names, np.array([codes.get(label, -1) for label in labels], dtype=np.intp), notes


def _test_differences(
    groups: Sequence[GroupPriorities], pairs: Sequence[tuple[int, int]], n: int
) -> tuple[Floats, Bools]:
    intervals, is_significant = np.full((len(pairs), n, 2), np.nan), np.zeros((len(pairs), n), bool)
    tested = [
        (index, first, second)
        for index, (a, b) in enumerate(pairs)
        if (first := groups[a].uncertainty) and (second := groups[b].uncertainty)
    ]
    # Bonferroni correction. Two weights that sum to 1 are one test, not two.
    adjusted_level = 1 - (1 - CONFIDENCE_LEVEL) / max(len(tested) * (n if n > 2 else 1), 1)
    for index, first, second in tested:
        intervals[index] = _compute_difference_interval(first, second, CONFIDENCE_LEVEL)
        low, high = _compute_difference_interval(first, second, adjusted_level).T
        is_significant[index] = (low > _ZERO_TOLERANCE) | (high < -_ZERO_TOLERANCE)
    return intervals, is_significant


def _compute_difference_interval(a: SamplingDistribution, b: SamplingDistribution, level: float) -> Floats:
    """Combine two asymmetric intervals (MOVER), each at the critical value for Welch's degrees of freedom.

    Only that critical value depends on `level`, so the interval at a higher level contains the one at a lower.
    """
    variance_a, variance_b = (
        np.maximum((side.weights * (1 - side.weights) * side.log_odds_errors) ** 2, _MIN_VARIANCE)
        for side in (a, b)
    )
    df = (variance_a + variance_b) ** 2 / (variance_a**2 / a.df + variance_b**2 / b.df)
    critical_values = stdtrit(df, (1 + level) / 2)
    margins_a, margins_b = (side.compute_bounds(critical_values) - side.weights[:, None] for side in (a, b))
    margins = np.hypot(margins_a, margins_b[:, ::-1])
    return np.clip((a.weights - b.weights)[:, None] + margins * [-1, 1], -1, 1)
