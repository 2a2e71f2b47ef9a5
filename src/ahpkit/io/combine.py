"""Merging the studies of several sheets or files into one."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.errors import AhpError
from ahpkit.matrix.fuzzy_judgments import get_bounds
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.validation import validate_items
from ahpkit.study.names import normalize_name
from ahpkit.study.study import Comparison, Study


class JudgmentList(NamedTuple):
    """Judgments whose `row_index` and `column_index` refer to `items`. See `Panel` for `bounds` and `roles`."""

    items: Sequence[str]
    respondent_index: Ints
    row_index: Ints
    column_index: Ints
    value: Floats
    bounds: Floats | None = None
    roles: Ints | None = None


def deduplicate_names(names: Sequence[str]) -> list[str]:
    """Append (2), (3) and so on to repeated names."""
    existing = set(names)
    if len(existing) == len(names):
        return list(names)
    counts: Counter[str] = Counter()
    unique_names = []
    for name in names:
        counts[name] += 1
        while counts[name] > 1 and f"{name} ({counts[name]})" in existing:
            counts[name] += 1
        unique_names.append(f"{name} ({counts[name]})" if counts[name] > 1 else name)
    return unique_names


def match_comparisons(studies: Sequence[Study]) -> list[list[tuple[int, Comparison]]]:
    """Group the comparisons of different studies that have the same name and share an item.

    Each comparison comes with the index of its study.
    """
    groups: list[list[tuple[int, Comparison]]] = []
    for index, study in enumerate(studies):
        earlier_groups = list(groups)
        for comparison in study.comparisons:
            keys = set(map(normalize_name, comparison.items))
            for group in earlier_groups:
                other = group[0][1]
                if group[-1][0] == index or normalize_name(other.name) != normalize_name(comparison.name):
                    continue
                if not keys.isdisjoint(map(normalize_name, other.items)):
                    group.append((index, comparison))
                    break
            else:
                groups.append([(index, comparison)])
    return groups


def combine_studies(studies: Sequence[Study], labels: Sequence[str]) -> Study:
    """Merge studies by respondent ID. If an ID occurs twice in one comparison, `labels` prefix all IDs."""
    if len(studies) == 1:
        return studies[0]
    groups = match_comparisons(studies)
    study_ids = [study.respondents for study in studies]
    group_ids = (
        [study_ids[i][row] for i, comparison in group for row in comparison.respondent_indices.tolist()]
        for group in groups
    )
    if any(len(set(ids)) < len(ids) for ids in group_ids):
        study_ids = [
            [label] if list(ids) == ["1"] else [f"{label}: {respondent}" for respondent in ids]
            for label, ids in zip(deduplicate_names(labels), study_ids, strict=True)
        ]
    lookup: dict[str, int] = {}
    new_indices = [
        np.array([lookup.setdefault(name, len(lookup)) for name in ids], np.int32) for ids in study_ids
    ]
    attributes: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(lookup), "", object))
    weights = np.full(len(lookup), np.nan)
    for study, indices in zip(studies, new_indices, strict=True):
        for name, texts in study.attributes.items():
            values = np.array(texts, object)
            attributes[name][indices[values != ""]] = values[values != ""]
        if study.respondent_weights is not None:
            weights[indices] = study.respondent_weights
    is_unweighted = np.isnan(weights)
    if is_unweighted.any() and not is_unweighted.all():
        raise AhpError(
            "Only some of the tables have respondent weights. Give weights in all tables or in none."
        )
    comparisons = []
    for name, group in zip(deduplicate_names([group[0][1].name for group in groups]), groups, strict=True):
        parts = [_list_judgments(comparison, new_indices[index]) for index, comparison in group]
        comparisons.append(merge_judgments(name, parts, len(lookup)))
    attribute_lists = {name: values.tolist() for name, values in attributes.items()}
    return Study(tuple(comparisons), list(lookup), attribute_lists, None if is_unweighted.any() else weights)


def _list_judgments(comparison: Comparison, new_indices: Ints) -> JudgmentList:
    panel = comparison.panel
    respondent_index = new_indices[comparison.respondent_indices][panel.respondent_index]
    judgments = panel.row_index, panel.column_index, panel.value, panel.bounds, panel.roles
    return JudgmentList(comparison.items, respondent_index, *judgments)


def merge_judgments(name: str, parts: Sequence[JudgmentList], respondent_count: int) -> Comparison:
    """Build one comparison from `parts`. Items are matched by `normalize_name`, and keep their first name."""
    names: dict[str, str] = {}
    for part in parts:
        for item in part.items:
            names.setdefault(normalize_name(item), item)
    items = validate_items(list(names.values()))
    lookup = {key: index for index, key in enumerate(names)}
    arrays = []
    for part in parts:
        indices = np.array([lookup[normalize_name(item)] for item in part.items])
        rows, columns = indices[part.row_index], indices[part.column_index]
        arrays.append((part.respondent_index, rows, columns, part.value))
    respondents, rows, columns, values = map(np.concatenate, zip(*arrays, strict=True))
    bounds = roles = None
    if any(part.bounds is not None for part in parts):
        bounds = np.concatenate([get_bounds(part.value, part.bounds) for part in parts])
    if role_arrays := [part.roles for part in parts if part.roles is not None]:
        if len(role_arrays) < len(parts):
            raise AhpError(
                f"Comparison {name!r} has both best-worst and other judgments. Analyse them separately."
            )
        roles = np.concatenate(role_arrays)
    panel = Panel.from_judgments(
        len(items), respondent_count, respondents, rows, columns, values, bounds, roles
    )
    return Comparison.from_panel(name, items, panel)


def rename_items(study: Study, names: Mapping[str, str]) -> Study:
    """Rename items and comparisons by `names`. Items that get the same name are merged."""
    comparisons = []
    for comparison in study.comparisons:
        new_names = [names.get(item, item) for item in comparison.items]
        items = tuple(dict.fromkeys(new_names))
        indices, panel = np.array([items.index(item) for item in new_names], np.int16), comparison.panel
        rows, columns = indices[panel.row_index], indices[panel.column_index]
        respondents = comparison.respondent_indices[panel.respondent_index]
        values = np.where(rows == columns, np.nan, panel.value)
        panel = Panel.from_judgments(
            len(items), len(study.respondents), respondents, rows, columns, values, panel.bounds, panel.roles
        )
        comparisons.append(Comparison.from_panel(names.get(comparison.name, comparison.name), items, panel))
    return replace(study, comparisons=tuple(comparisons))
