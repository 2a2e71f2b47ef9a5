"""Grouping a survey's columns into comparisons, and naming these."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ahpkit.io.assembly.titles import ItemIndex, is_generic
from ahpkit.io.combine import deduplicate_names
from ahpkit.io.context import ReadContext
from ahpkit.io.keywords import normalize_label
from ahpkit.io.layouts.headers import HeaderPair
from ahpkit.io.table import InputTable
from ahpkit.matrix.graph import group_edges_by_component
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.study.names import normalize_name
from ahpkit.study.study import DEFAULT_COMPARISON

type _Texts = Mapping[int, str]
type _PairKeys = Mapping[int, tuple[str, str]]

_MAX_NAME_LENGTH = 60
_MAX_TITLE_WORDS = 4
# Where a header names its comparison. A null character stands for the pair.
_LABEL_PATTERNS = (
    re.compile(
        r"\b(?:with respect to|wrt|regarding|in terms of|with regard to|under) ([^,:?()\[\]]+)", re.IGNORECASE
    ),
    re.compile(r"^(?!\w{0,2}\d+[.:])([^?]+?)(?::\s| \[|\s\|\s)\s*(?:\w{0,2}\d+[.)]\s*)?\0"),
    re.compile(r"^\[([^\]]+)\]\s*\0"),
    re.compile(r"\0\s*[(\[]([^()\[\]]+)[)\]]$"),
)


def name_column_groups(
    table: InputTable, pairs: Mapping[int, HeaderPair], context: ReadContext
) -> dict[int, str]:
    """Return the comparison of each column. Repeated pairs are never pooled within one respondent."""
    keys = {column: pair.items for column, pair in pairs.items()}
    index = ItemIndex(
        (*context.parents, *(name for pair in pairs.values() for name in (pair.first, pair.second)))
    )
    headings = _get_headings(table, list(pairs))
    labels = {column: _find_label(pair) for column, pair in pairs.items()}
    questions = {column: f"{pair.before} {pair.after}" for column, pair in pairs.items()}
    wordings = {column: normalize_label(text) for column, text in questions.items()}
    hints = (
        {column: re.sub(r"\b\w?\d+\b|\b\w\b", "", text).strip() for column, text in wordings.items()},
        wordings,
        {column: re.split(r"[_#.\[]", table.upper_header[column])[0] for column in pairs},
    )
    groups: list[list[int]] = []
    names: list[str] = []
    for component in group_edges_by_component(keys):
        own_keys = {key for column in component for key in keys[column]}
        texts = {column: (labels[column], headings[column], questions[column]) for column in component}
        parents = {entry: _find_parent(*entry, index, own_keys) for entry in set(texts.values())}
        statements = ({column: parents[entry] for column, entry in texts.items()}, headings, labels)
        parts = _split_component(table, component, keys, statements, hints)
        for part in parts:
            sources = (*statements, *hints[1:]) if len(parts) > 1 else statements
            shared = (
                source[part[0]]
                for source in sources
                if len({normalize_name(source[column]) for column in part}) == 1
            )
            names.append(next((text for text in shared if 0 < len(text) <= _MAX_NAME_LENGTH), ""))
        groups += parts
    counts = Counter(names)
    names = deduplicate_names([name if name and counts[name] == 1 else DEFAULT_COMPARISON for name in names])
    return {column: name for group, name in zip(groups, names, strict=True) for column in group}


def _find_label(pair: HeaderPair) -> str:
    matches = (pattern.search(f"{pair.before}\0{pair.after}") for pattern in _LABEL_PATTERNS)
    return next((match[1].strip(" .\0") for match in matches if match), "")


def _find_parent(label: str, heading: str, question: str, index: ItemIndex, own_keys: set[str]) -> str:
    """Return the one item that a column's label or heading mentions or, if it has no short one, its question."""
    has_title = any(0 < len(text.split()) <= _MAX_TITLE_WORDS for text in (label, heading))
    for text in (label, heading) if has_title else (label, heading, question):
        keys, is_exact = index.find_mentions(text)
        # A short title such as "Air quality" is a name of its own, not a mention of "Quality".
        is_mention = (
            is_exact
            or len(text.split()) > _MAX_TITLE_WORDS
            or not has_title
            or any(map(is_generic, text.split()))
        )
        if is_mention and len(keys - own_keys) == 1:
            return index.names[min(keys - own_keys)]
    return ""


def _get_headings(table: InputTable, columns: Sequence[int]) -> dict[int, str]:
    """Return the heading over each column, if the row above names groups of them and is not a title."""
    headings, text = {}, ""
    for column in range(columns[0], columns[-1] + 1):
        headings[column] = text = table.upper_header[column] or text
    if not headings[columns[0]] or (columns[0] == 0 and len(set(headings.values())) == 1):
        return dict.fromkeys(headings, "")
    return headings


def _split_component(
    table: InputTable,
    component: list[int],
    keys: _PairKeys,
    statements: Sequence[_Texts],
    hints: Sequence[_Texts],
) -> list[list[int]]:
    """Split columns that share items by the first of the texts that gives each part each pair once."""
    columns_by_pair = defaultdict(list)
    for column in component:
        columns_by_pair[frozenset(keys[column])].append(column)
    repeats = list(columns_by_pair.values())
    max_count = max(map(len, repeats))
    for position, texts in enumerate((*statements, *hints) if max_count > 1 else statements):
        parts = defaultdict(list)
        for column in component:
            parts[normalize_name(texts[column])].append(column)
        if len(parts) == 1 or not all(
            _is_one_comparison(part, keys, is_complete=max_count == 1) for part in parts.values()
        ):
            continue
        if (position < len(statements) and len(parts) < len(component)) or len(parts) == max_count:
            return list(parts.values())
    # Pairs that recur, but never for the same respondent, are versions of one questionnaire.
    filled_counts = (
        np.sum([table[column].filled for column in columns], axis=0)
        for columns in repeats
        if len(columns) > 1
    )
    if all(counts.max(initial=0) <= 1 for counts in filled_counts):
        return [component]
    if all(len(columns) == 2 and keys[columns[0]] == keys[columns[1]][::-1] for columns in repeats):
        return [component]  # A whole matrix in one row.
    rounds = [
        sorted(columns[number] for columns in repeats if len(columns) > number) for number in range(max_count)
    ]
    # A few pairs that are asked again, as a check, are further judgments.
    return [component] if 2 * len(rounds[1]) < len(rounds[0]) else rounds


def _is_one_comparison(columns: Sequence[int], keys: _PairKeys, *, is_complete: bool) -> bool:
    pairs = {frozenset(keys[column]) for column in columns}
    if (
        len(pairs) < len(columns)
        or len(group_edges_by_component({column: keys[column] for column in columns})) > 1
    ):
        return False
    return not is_complete or len(pairs) == count_pairs(len(frozenset().union(*pairs)))
