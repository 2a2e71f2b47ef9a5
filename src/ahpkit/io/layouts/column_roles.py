"""Assigning roles to the other columns of a table with one row for each pair."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ahpkit._typing import Ints
from ahpkit.formatting import format_list
from ahpkit.io.cells.numbers import is_missing, is_number, parse_number, parse_number_or_nan
from ahpkit.io.cells.verbal_judgments import find_grades, find_numbers, parse_side, replace_item_names
from ahpkit.io.context import ReadContext
from ahpkit.io.errors import Choice, ReadingQuestion
from ahpkit.io.keywords import (
    COMPARISON,
    IDENTIFIER,
    LESS,
    NUMBERED_PERSON,
    PERSON,
    SUMMARY_LABEL,
    compile_keyword_pattern,
    normalize_label,
)
from ahpkit.io.layouts.base import MalformedLayoutError
from ahpkit.io.layouts.item_columns import VALUE, PairColumns, get_opposite_label
from ahpkit.io.layouts.pair_questions import is_response_metadata
from ahpkit.io.layouts.summary_rows import is_statistic, may_be_judgments
from ahpkit.io.layouts.tick_scale import find_tick_columns
from ahpkit.io.mapping import MappingContent
from ahpkit.io.privacy import is_background_header, is_free_text_header
from ahpkit.io.respondent_columns import MIN_DESCRIPTIVE_ID_LENGTH, find_attribute_columns, find_id_column
from ahpkit.io.sources.grid import GridColumn
from ahpkit.messages import Message

SAMPLE_SIZE = 200
_WINNER = compile_keyword_pattern(
    "choice|chosen|winner|loser|preferred|(?:more|less) important|a or b|better"
)
_POSSIBLE_WINNER = compile_keyword_pattern("preference|which|side")
_SHARE = re.compile("scores?|points|values?|importance|intensity|strength|share")
_MAX_SIDE_TOKENS = 4  # The first item, the second, a tie, and an empty cell.
_MAX_SIDE_LENGTH = 40
_SIDE_CODES = {-1, 0, 1, 2}
_SYMBOL = re.compile(r"[-+<>=]+|E|[AB] ?\d|\d ?[AB]")


@dataclass
class ColumnRoles:
    """The roles of the columns besides the two items.

    Attributes
    ----------
    comparisons : the columns whose values together name a row's comparison
    values : several if they are a scale with ticks, or one for each respondent
    divisor : the second item's share, if each item has its own
    ignored : the columns that an option or the mapping gives another purpose
    """

    pairs: PairColumns
    respondent: int | None = None
    comparisons: list[int] = field(default_factory=list)
    winner: int | None = None
    values: list[int] = field(default_factory=list)
    has_ticks: bool = False
    divisor: int | None = None
    ignored: set[int] = field(default_factory=set)

    @property
    def used(self) -> set[int]:
        optional = (column for column in (self.respondent, self.winner, self.divisor) if column is not None)
        return {*self.pairs.used, *self.values, *self.comparisons, *optional}

    @property
    def unassigned(self) -> list[int]:
        """The non-empty columns without a role."""
        table, assigned = self.pairs.table, self.used | self.ignored
        return [
            column for column in range(table.width) if column not in assigned and any(table[column].tokens)
        ]

    def build_template(self, context: ReadContext, **overrides: int) -> MappingContent:
        """Return a mapping template with these roles and `overrides`."""
        roles = {"respondent": self.respondent, "comparison": next(iter(self.comparisons), None)}
        if not self.has_ticks:
            roles |= dict(zip("ab", self.pairs.used, strict=True)) if len(self.pairs.used) == 2 else {}
            roles |= {"winner": self.winner, "value": self.values[-1] if self.divisor is None else None}
        get_reference = self.pairs.table.get_column_reference
        columns = {
            role: get_reference(column) for role, column in (roles | overrides).items() if column is not None
        }
        return context.mapping.build_template(columns=columns)


def assign_roles(pairs: PairColumns, context: ReadContext) -> ColumnRoles:
    """Assign roles by the mapping, then by header, then by content."""
    table, labels = pairs.table, pairs.table.labels
    mapped = {role: table.require_column(name) for role, name in context.mapping.columns.items()}
    roles = ColumnRoles(pairs, winner=mapped.get("winner"), ignored=find_attribute_columns(table, context))
    roles.ignored.update(column for role, column in mapped.items() if role == "repeat")
    if "value" in mapped:
        roles.values = [mapped["value"]]
    elif tick_columns := find_tick_columns(pairs):
        roles.values, roles.has_ticks = tick_columns, True
    elif shares := _find_share_columns(labels, roles.unassigned):
        roles.values, roles.divisor = [shares[0]], shares[1]
    else:
        matches = [column for column in roles.unassigned if VALUE.fullmatch(labels[column])]
        roles.values = sorted(
            matches, key=lambda column: (labels[column] != "value", not holds_responses(table[column]))
        )[:1]
    id_name = context.options.id_column_name
    id_column = table.find_column(id_name) if id_name else mapped.get("respondent")
    matches = [
        column for column in roles.unassigned if column != id_column and COMPARISON.fullmatch(labels[column])
    ]
    roles.comparisons = [mapped["comparison"]] if "comparison" in mapped else matches[:1]
    row_number_columns = [
        column
        for column in roles.unassigned
        if len(table[column].tokens) >= table.body.height > 1
        and len(labels[column]) < MIN_DESCRIPTIVE_ID_LENGTH
    ]
    roles.respondent = find_id_column(table, {*roles.used, *row_number_columns}, context)
    # Values on both sides of 1 already give the direction, so a column that names the winner only repeats it.
    numbers = [
        parse_number(token) or 1
        for column in roles.values[:1]
        for token in table[column].tokens[:SAMPLE_SIZE]
    ]
    are_ratios = 0 < min(numbers, default=0) < 1 < max(numbers)
    if roles.winner is None and not (roles.has_ticks or are_ratios or {"a", "value"} <= mapped.keys()):
        roles.winner = next((column for column in roles.unassigned if _is_winner_column(roles, column)), None)
    if not roles.values:
        _assign_value_columns(roles, context)
    return roles


def holds_responses(column: GridColumn) -> bool:
    """Tell whether most tokens are numbers, grades or symbols, and do not merely number the rows."""
    tokens = [token for token in column.tokens[:SAMPLE_SIZE] if not is_missing(token)]
    numbers = [number for token in tokens if (number := parse_number(token)) is not None]
    is_row_number = len(numbers) == len(column) > 3 and (np.diff(sorted(numbers)) == 1).all()
    verbal_count = sum(bool(find_grades(token) or _SYMBOL.fullmatch(token)) for token in tokens)
    return 2 * (len(numbers) + verbal_count) > len(tokens) and not is_row_number


def _find_share_columns(labels: Sequence[str], columns: Sequence[int]) -> tuple[int, int] | None:
    """Find a number for each of the two items, such as "score a" and "score b"."""
    by_label = {labels[column]: column for column in columns if len(labels[column].split()) == 2}
    for label, column in by_label.items():
        for index in (0, 1):
            if (
                _SHARE.fullmatch(label.split()[1 - index])
                and (opposite := get_opposite_label(label.split(), index)) in by_label
            ):
                return column, by_label[opposite]
    return None


def _is_winner_column(roles: ColumnRoles, column: int) -> bool:
    """Tell whether `column` selects the preferred item. One whose header says so is never passed over."""
    table, a, b = roles.pairs[:3]
    cells, label = table[column], table.labels[column]
    rows = [row for row in range(min(len(cells), SAMPLE_SIZE)) if b[row] and not is_missing(cells[row])]
    patterns = [replace_item_names(cells[row], a[row] or "?", b[row]) for row in rows]
    sides = list(map(parse_side, patterns))
    are_sides = 4 * sides.count(None) < len(rows) and any(sides)
    if (
        are_sides
        and (_WINNER.search(label) or any("{" in text for text in patterns))
        and not is_free_text_header(label)
    ):
        return True
    is_labelled = _WINNER.search(label) or _POSSIBLE_WINNER.search(label)
    if not (are_sides or all(map(is_number, patterns)) or _WINNER.search(label)) and is_attribute_column(
        roles, column, min_rows=1
    ):
        return False
    if is_attribute_column(roles, column) and (
        not is_labelled or "value" in map(table.header.__getitem__, roles.values)
    ):
        return False
    if is_labelled:
        return bool(rows) and not is_free_text_header(label)
    return (
        are_sides
        and column > min(roles.pairs.used)
        and not is_background_header(label)
        and not any(map(find_numbers, patterns))
    )


def check_for_side_column(roles: ColumnRoles, context: ReadContext) -> None:
    """Raise ReadingQuestion if no value is below 1, and a column without a role may select the side."""
    table = roles.pairs.table
    has_direction = roles.winner is not None or roles.divisor is not None or roles.has_ticks
    if has_direction or "value" in context.mapping.columns or len(roles.values) > 1:
        return
    if any((parse_number(token) or 1) < 1 for token in table[roles.values[0]].tokens[: 5 * SAMPLE_SIZE]):
        return
    for column in roles.unassigned:
        if _may_hold_sides(roles, column):
            text = t"{table.body.locate_columns([column])} may say which item wins. If it does not, delete its line."
            template = roles.build_template(context, winner=column)
            raise ReadingQuestion(Message("possible_side_column", text), "mapping", template=template)


def _may_hold_sides(roles: ColumnRoles, column: int) -> bool:
    """The words for a side may be in any language, so any few words count unless they have another purpose."""
    table = roles.pairs.table
    tokens, label = set(table[column].tokens[:10]), table.labels[column]
    codes = {parse_number(token) for token in tokens if token}
    if _WINNER.search(label) and codes <= _SIDE_CODES:
        return True
    if (
        is_background_header(label)
        or is_free_text_header(label)
        or is_response_metadata(label)
        or PERSON.fullmatch(label)
        or is_attribute_column(roles, column)
        or any(is_function_of(table[column].codes, table[key].codes) for key in roles.comparisons)
    ):
        return False
    if codes != {None}:
        return column > min(roles.pairs.used) and len(codes) > 1 and codes <= _SIDE_CODES
    if len(tokens) < 2 or max(map(len, tokens)) >= _MAX_SIDE_LENGTH:
        return False
    if any(LESS.search(normalize_label(token)) for token in tokens):
        return True
    names_grades = all(find_grades(token) and not parse_side(token) for token in tokens if token)
    may_be_attribute = roles.respondent is not None and len(tokens) >= table.body.height
    return len(tokens) <= _MAX_SIDE_TOKENS and not (names_grades or may_be_attribute)


def is_attribute_column(roles: ColumnRoles, column: int, min_rows: int = 2) -> bool:
    """Tell whether `column` is constant for each respondent, of whom at least one has `min_rows` rows."""
    table = roles.pairs.table
    if roles.respondent is None or (
        min_rows > 1 and len(table[roles.respondent].tokens) >= table.body.height
    ):
        return False
    return is_function_of(table[column].codes, table[roles.respondent].codes)


def is_function_of(values: Ints, keys: Ints) -> bool:
    lookup = np.zeros(int(keys.max()) + 1, values.dtype)
    lookup[keys] = values
    return bool((lookup[keys] == values).all())


def _assign_value_columns(roles: ColumnRoles, context: ReadContext) -> None:
    """Find the judgments by content. Several columns are respondents if their headers, their mean or `pool` say so."""
    table, labels = roles.pairs.table, roles.pairs.table.labels
    columns = [column for column in roles.unassigned if holds_responses(table[column])]
    columns = [
        column
        for column in columns
        if not (IDENTIFIER.fullmatch(labels[column]) or SUMMARY_LABEL.fullmatch(labels[column]))
    ]
    roles.values = [column for column in columns if column > min(roles.pairs.used)] or columns[-1:]
    if not roles.values and roles.winner is not None:
        roles.values, roles.winner = [roles.winner], None
    elif (
        len(roles.values) == 2
        and roles.winner is None
        and not any(map(is_number, table[roles.values[0]].tokens))
    ):
        roles.winner = roles.values.pop(0)  # Symbols such as "<", and then a strength.
    if len(roles.values) < 2:
        return
    may_be_respondents = roles.respondent is None and roles.winner is None
    numbered = [column for column in roles.values if starts_with_respondent(labels[column])]
    numbers = np.array([table[column].map_tokens(parse_number_or_nan, float) for column in roles.values])
    # Only respondents are averaged, so a column with their mean shows what the preceding ones are.
    off_scale = (index for index in range(2, len(numbers)) if not may_be_judgments(numbers[index]))
    mean_index = next((index for index in off_scale if is_statistic(numbers[index], numbers[:index])), None)
    location = table.body.locate_columns(roles.values)
    if may_be_respondents and (len(numbered) > 1 or mean_index):
        roles.values = numbered if len(numbered) > 1 else roles.values[:mean_index]
    elif len(roles.values) > 2 and max(roles.values) < max(roles.pairs.used):
        raise MalformedLayoutError(
            f"{location}: a scale between two items needs its strengths in the header, and one tick in each row. "
            "Counts of respondents, and choices that are marked by colour, cannot be read."
        )
    elif not may_be_respondents or context.options.pool is None:
        problem = Message("several_value_columns", t"{location}: each could hold the judgments.")
        names = format_list(map(table.get_column_reference, roles.values), 3, quote=True)
        choices = [
            Choice(True, f"{names} are respondents"),
            Choice(False, f"{names} are separate comparisons"),
        ]
        option, choices = ("pool", choices) if may_be_respondents else ("mapping", [])
        raise ReadingQuestion(problem, option, choices, roles.build_template(context))


def starts_with_respondent(label: str) -> bool:
    """Tell whether `label` is like "r1" or "expert 2 finance"."""
    words = label.split()
    return any(NUMBERED_PERSON.fullmatch(" ".join(words[:count])) for count in (1, 2, 3))
