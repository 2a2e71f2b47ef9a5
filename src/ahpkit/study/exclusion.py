"""Excluding respondents from an analysis by their IDs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.messages import Option
from ahpkit.study.labels import get_respondent_labels
from ahpkit.study.names import NameIndex
from ahpkit.study.study import Study


def find_respondent_indices(study: Study, names: Sequence[str]) -> list[int]:
    """Return the ascending indices of the respondents that `names` identify, by ID or by label in reports."""
    if not names:
        return []
    labels = get_respondent_labels(study.respondents)
    indices = {name: index for column in (labels, study.respondents) for index, name in enumerate(column)}
    lookup, matches = NameIndex(indices), set()
    for name in names:
        if (match := lookup.find(name)) is None:
            suggestion = NameIndex(study.respondents).suggest_name(name)
            raise AhpError(t"{Option('exclude')}: there is no respondent {name!r}. {suggestion}")
        matches.add(indices[match])
    return sorted(matches)


def exclude_respondents(study: Study, names: Sequence[str]) -> Study:
    """Return `study` without the judgments and attributes of `names`.

    They remain in `Study.respondents`, so that every other respondent keeps their label.
    """
    if not (excluded := find_respondent_indices(study, names)):
        return study
    comparisons = []
    for comparison in study.comparisons:
        rows = np.flatnonzero(~np.isin(comparison.respondent_indices, excluded))
        if len(rows) < len(comparison.respondent_indices):
            if not len(rows):
                raise AhpError(
                    t"{Option('exclude')} would leave out everybody who judged {comparison.name!r}. Keep at least one."
                )
            indices = comparison.respondent_indices[rows]
            comparison = replace(comparison, panel=comparison.panel.take(rows), respondent_indices=indices)
        comparisons.append(comparison)
    excluded_set = set(excluded)
    attributes = {
        column: ["" if index in excluded_set else value for index, value in enumerate(values)]
        for column, values in study.attributes.items()
    }
    return replace(study, comparisons=tuple(comparisons), attributes=attributes)
