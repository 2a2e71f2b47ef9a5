"""The fuzzy judgments and the best-worst blocks of a model file."""

import numpy as np

from ahpkit.io.cells.best_worst_ratings import FUZZY_BEST_WORST_REFUSAL
from ahpkit.io.cells.fuzzy_numbers import Numbers, parse_number_list
from ahpkit.io.cells.numbers import is_missing, parse_number
from ahpkit.io.models.study_builder import JudgmentRecord, LineError
from ahpkit.io.models.yaml_document import (
    BLANK_JUDGMENT,
    is_value_list,
    read_fields,
    read_mapping,
    read_scalar,
)
from ahpkit.io.models.yaml_nodes import YamlMapping, YamlNode, YamlScalar, YamlSequence
from ahpkit.matrix.best_worst_judgments import BestWorstVectors
from ahpkit.matrix.best_worst_validation import validate_best_worst_vectors
from ahpkit.matrix.fuzzy_validation import describe_unsupported_number
from ahpkit.matrix.scales import MAX_RATIO
from ahpkit.messages import Message
from ahpkit.study.model import ComparisonSpec
from ahpkit.study.names import NameIndex

CHOICE_KEYS = ("best", "worst")
VECTOR_KEYS = ("best_to_others", "others_to_worst")


def read_fuzzy_value(judgment: YamlNode) -> Numbers | None:
    """Parse what follows the two items of a judgment, if it is `[2, 3, 4]` or `(2, 3, 4)`, quoted or not."""
    nodes = judgment[2:] if isinstance(judgment, YamlSequence) else []
    match nodes:
        case [YamlSequence() as parts]:
            numbers = parse_number_list(f"({'; '.join(map(str, parts))})")
        case [YamlScalar() as first, *_] if first.startswith("("):
            numbers = parse_number_list(", ".join(map(str, nodes)))
        case _:
            return None
    if numbers and (refusal := describe_unsupported_number(len(numbers))):
        raise LineError(refusal, judgment.line)
    return numbers


def is_best_worst_block(node: YamlNode) -> bool:
    """Tell a best-worst block from a mapping of respondents."""
    return isinstance(node, YamlMapping) and any(map(NameIndex(VECTOR_KEYS).find, node))


def _is_blank(scalar: YamlScalar) -> bool:
    return scalar == BLANK_JUDGMENT or scalar.is_null or is_missing(scalar)


def read_best_worst_block(
    node: YamlNode, spec: ComparisonSpec, respondent: str, notes: list[Message]
) -> list[JudgmentRecord]:
    """Return the judgments of one respondent's block, and append notes on its defects to `notes`."""
    fields = read_fields(node, (*CHOICE_KEYS, *VECTOR_KEYS), "a best-worst block")
    items, valid_names = spec.items, NameIndex(spec.items)

    def find_index(name: YamlScalar) -> int:
        if (item := valid_names.find(name)) is None:
            raise LineError(
                f"{name!r} is not among the items of {spec.name!r}. {valid_names.suggest_name(name)}",
                name.line,
            )
        return items.index(item)

    names = [read_scalar(fields[key], key) if key in fields else None for key in CHOICE_KEYS]
    indices = np.array(
        [
            [-1 if name is None or (_is_blank(name) and name not in items) else find_index(name)]
            for name in names
        ]
    )
    ratings = np.full((2, 1, len(items)), np.nan)
    for vector, key in enumerate(VECTOR_KEYS):
        if is_value_list(values := fields.get(key)):
            if len(fields[key]) != len(items):
                raise LineError(
                    f"{key} needs {len(items)} ratings, in the order of the items, or their names.",
                    fields[key].line,
                )
            entries = list(enumerate(fields[key]))
        else:
            entries = [(find_index(name), value) for name, value in read_mapping(values, key).items()]
        for index, value in entries:
            ratings[vector, 0, index] = _read_rating(value)
    if np.isnan(ratings).all():
        return []
    vectors = BestWorstVectors(*ratings, *indices)
    # A respondent who stopped after the first vector has no worst item, and no weights of their own.
    is_unfinished = (
        np.isnan(ratings).all(axis=(1, 2)).tolist() == (indices[:, 0] < 0).tolist() != [False, False]
    )
    if not is_unfinished:
        vectors, block_notes = validate_best_worst_vectors(
            vectors, items, lambda _, vector, _item: f"line {fields.get(VECTOR_KEYS[vector], node).line}"
        )
        notes += block_notes
    panel = vectors.to_panel()
    assert panel.roles is not None
    judgments = zip(
        panel.row_index, panel.column_index, panel.value.tolist(), panel.roles.tolist(), strict=True
    )
    return [
        JudgmentRecord(respondent, items[a], items[b], value, None, role, node.line)
        for a, b, value, role in judgments
    ]


def _read_rating(node: YamlNode) -> float:
    if not isinstance(node, YamlScalar) or node.startswith("("):
        raise LineError(FUZZY_BEST_WORST_REFUSAL, node.line)
    if _is_blank(node):
        return np.nan
    if not 0 < (rating := parse_number(node) or 0) <= MAX_RATIO:
        raise LineError(f"found {node!r}. A best-worst rating is a ratio such as 1 to 9.", node.line)
    return rating
