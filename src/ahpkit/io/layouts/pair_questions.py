"""Grouping the columns that ask about one pair: a whole judgment, or a side and its strength."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ahpkit.io.cells.numbers import is_missing, is_number, parse_number
from ahpkit.io.cells.proportions import MAX_CODE
from ahpkit.io.cells.verbal_judgments import find_grades, find_numbers, parse_side, replace_item_names
from ahpkit.io.keywords import compile_keyword_pattern, normalize_label
from ahpkit.io.layouts.headers import HeaderPair
from ahpkit.io.privacy import is_free_text_header
from ahpkit.io.table import InputTable
from ahpkit.study.names import normalize_name

_SAMPLE_TOKENS, _MAX_STRENGTH_LENGTH = 40, 200
_SIDE_CODES = {-1, 0, 1, 2, 3}
_MAX_METADATA_WORDS = 11
_RESPONSE_METADATA = compile_keyword_pattern(
    r"confiden\w+|certain\w*|sure|timing|seconds|(?:first|last) click|page submit|click count"
)

# One question's columns. Editing a form while it is open duplicates a column, and each row fills one copy.
type QuestionColumns = tuple[int, ...]


class PairColumnGroup(NamedTuple):
    """A pair, the columns of its judgment or side, and zero, one or (one for each side) two strengths.

    If each item has its own number, `answer` is the first item's and `divisor` the second's.
    """

    comparison: str
    first: str
    second: str
    answer: QuestionColumns
    strengths: Sequence[QuestionColumns] = ()
    divisor: int | None = None

    @property
    def columns(self) -> list[int]:
        columns = [column for columns in (self.answer, *self.strengths) for column in columns]
        return columns if self.divisor is None else [*columns, self.divisor]


def group_pair_columns(table: InputTable, pairs: Mapping[int, HeaderPair]) -> list[PairColumnGroup]:
    """Group the columns in `pairs`, and the strengths that follow them under other headers."""
    questions_by_pair: dict[frozenset[str], list[QuestionColumns]] = defaultdict(list)
    for column, pair in pairs.items():
        questions = questions_by_pair[pair.key]
        is_copy = questions and questions[-1][-1] == column - 1 and _duplicates_previous_column(table, column)
        questions.append((*questions.pop(), column) if is_copy else (column,))
    side_columns = _find_side_columns(
        table, pairs, {questions[0][0] for questions in questions_by_pair.values()}
    )
    groups: list[PairColumnGroup] = []
    for questions in questions_by_pair.values():
        are_sides = [not side_columns.isdisjoint(columns) for columns in questions]
        step = -1 if are_sides[-1] and not are_sides[0] and 2 * sum(are_sides) == len(are_sides) else 1
        follows_side = False
        for columns, is_side in zip(questions[::step], are_sides[::step], strict=True):
            if follows_side and not is_side and len(groups[-1].strengths) < 2:
                groups[-1] = groups[-1]._replace(strengths=(*groups[-1].strengths, columns))
            else:
                groups.append(PairColumnGroup("", pairs[columns[0]].first, pairs[columns[0]].second, columns))
                follows_side = is_side
    completed = [
        group
        if group.strengths or side_columns.isdisjoint(group.answer)
        else group._replace(strengths=find_strength_columns(table, group.answer[-1], pairs))
        for group in groups
    ]
    # If only the last pair has such a neighbour, it is a background question.
    is_majority = 2 * sum(bool(group.strengths) for group in completed) > len(completed)
    return sorted(completed if is_majority else groups, key=lambda group: group.answer)


def is_response_metadata(label: str) -> bool:
    """Tell whether a normalized header names a property of a response, such as its confidence or its duration."""
    return bool(_RESPONSE_METADATA.search(label)) and len(label.split()) <= _MAX_METADATA_WORDS


def sample_responses(table: InputTable, column: int) -> list[str]:
    """Return the first few distinct responses in `column`."""
    return [token for token in table[column].tokens[:_SAMPLE_TOKENS] if not is_missing(token)]


def find_strength_columns(
    table: InputTable, side_column: int, pair_columns: Collection[int]
) -> list[QuestionColumns]:
    """Return the columns of strengths that follow `side_column` and name no pair: one, or one for each side."""
    columns = []
    for column in range(side_column + 1, min(side_column + 3, table.width)):
        texts = (token[:_MAX_STRENGTH_LENGTH] for token in sample_responses(table, column))
        are_grades = all(
            find_grades(text) or any(0 < number <= 9 for number in find_numbers(text)) for text in texts
        )
        if column in pair_columns or not are_grades or is_free_text_header(table.header[column]):
            break
        columns.append(column)
    if len(columns) == 2 and not (sample_responses(table, columns[1]) and _are_exclusive(table, *columns)):
        columns.pop()
    return [(column,) for column in columns]


def _find_side_columns(
    table: InputTable, pairs: Mapping[int, HeaderPair], first_columns: set[int]
) -> set[int]:
    """Return the columns that select an item and give no strength. `first_columns` has one for each pair."""
    certain, possible = set(), set()
    for column, pair in pairs.items():
        tokens = sample_responses(table, column)
        # A number too large for a grade, such as a year, may be an item's name.
        numeric_names = {name for name in (pair.first, pair.second) if (parse_number(name) or 0) > MAX_CODE}
        if any(is_number(token) for token in tokens if token not in numeric_names):
            continue
        patterns = [replace_item_names(token, pair.first, pair.second) for token in tokens]
        if graded := [pattern for pattern in patterns if set(find_grades(pattern)) - {1}]:
            if any(map(parse_side, graded)):
                return set()  # The responses are whole phrases, although some columns may hold only ties.
        elif any(map(parse_side, patterns)):
            certain.add(column)
        elif not any(map(find_numbers, patterns)):
            possible.add(column)  # Only ties, unknown words, or nothing.
    if not certain:
        coded = {
            column
            for column in range(table.width)
            if set(map(parse_number, sample_responses(table, column))) <= _SIDE_CODES
        }
        next_columns = {column + 1 for column in first_columns}
        have_neighbours = table.width not in next_columns and next_columns.isdisjoint(first_columns)
        if have_neighbours and first_columns <= coded and not next_columns <= coded:
            certain, possible = first_columns, coded & pairs.keys()
        else:
            candidates = possible & first_columns
            certain = {
                column for column in candidates if set(map(parse_side, sample_responses(table, column))) - {0}
            }
    wordings = {_get_wording(pairs[column]) for column in certain}

    def precedes_strength(column: int) -> bool:
        """Under another criterion the wording differs, but the same pair follows."""
        return (
            column + 1 in pairs
            and pairs[column + 1].key == pairs[column].key
            and bool(sample_responses(table, column))
        )

    return certain | {
        column
        for column in possible
        if _get_wording(pairs[column]) in wordings or (certain and precedes_strength(column))
    }


def _get_wording(pair: HeaderPair) -> str:
    return normalize_name(re.sub(r"\d+|\b\w\b", "", normalize_label(f"{pair.before} {pair.after}")))


def _duplicates_previous_column(table: InputTable, column: int) -> bool:
    has_same_header = re.sub(r"\.\d+$", "", table.header[column]) == table.header[column - 1]
    return has_same_header and _are_exclusive(table, column - 1, column)


def _are_exclusive(table: InputTable, first: int, second: int) -> bool:
    return not (table[first].filled & table[second].filled).any()
