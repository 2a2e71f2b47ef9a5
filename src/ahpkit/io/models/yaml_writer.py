"""Writing a study as an editable YAML model file.

The lines are formatted here because PyYAML's emitter is much slower on a survey's judgments.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations, starmap
from typing import Any

import numpy as np

from ahpkit.errors import AhpError, require_type
from ahpkit.io.atomic import StrPath, check_output_path, to_path, write_files
from ahpkit.io.models.number_parsing import disambiguate_decimal
from ahpkit.io.models.yaml_document import BLANK_JUDGMENT, FORMAT_VERSION, LAYER_KEYS
from ahpkit.io.models.yaml_judgment_kinds import CHOICE_KEYS, VECTOR_KEYS
from ahpkit.io.models.yaml_nodes import MAX_NODE_COUNT
from ahpkit.io.overwrite import OverwritePolicy
from ahpkit.io.sources.grid import normalize_cell
from ahpkit.matrix.best_worst_judgments import BestWorstVectors
from ahpkit.matrix.fuzzy_judgments import FuzzyCells
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import SAATY_MAX
from ahpkit.messages import join_messages
from ahpkit.study.alignment import DEFAULT_RESPONDENT_ID, align_comparison
from ahpkit.study.hierarchy_inference import infer_model
from ahpkit.study.layers import Layer
from ahpkit.study.model import ComparisonSpec, Constraint, Measure, Model
from ahpkit.study.names import normalize_name_set
from ahpkit.study.study import Comparison, Study
from ahpkit.study.subnetworks import NestedModel, find_negative_merits

type PairsByComparison = Mapping[str, Sequence[tuple[int, int]]]

_MAX_LINE_LENGTH = 100
_MAX_LISTED_ALTERNATIVES = 50
_MAX_ITEMS_WITH_BLANK_PAIRS = 15
_MAX_SURVEY_NODES = 0.9 * MAX_NODE_COUNT  # The rest is reserved for the model.
_MAX_DECIMAL_LENGTH = 8
_PLAIN_SCALAR = re.compile(r"[^\W_](?:[\w ./&()'+%-]*[\w.)'+%])?")
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f\x7f-\xa0\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]')
# Other YAML parsers would read these as booleans, null or numbers.
_NON_STRING_SCALAR = re.compile(r"y|n|yes|no|on|off|true|false|null|[\d._e+-]+|0[xob]\w+", re.IGNORECASE)


def save_model(
    study: Study, path: StrPath, *, inputs: Iterable[StrPath] = (), overwrite: bool = False
) -> None:
    """Write a study as a model file, atomically.

    Parameters
    ----------
    inputs : files that must not be overwritten, besides those that the study was read from
    overwrite : replace an existing model file whose content differs
    """
    require_type("study", study, Study, "Model.study or ahpkit.read")
    target = to_path(path)
    policy = OverwritePolicy([*map(to_path, inputs), *study.input_files], overwrite)
    check_output_path(target, policy)
    write_files({target: serialize_model(study).encode()}, policy)


def serialize_model(
    study: Study, *, blanks: PairsByComparison = frozendict(), is_best_worst: bool = False
) -> str:
    """Return the model file of a study. Without a model, its comparisons' names must form a hierarchy.

    A comparison without judgments lists blank pairs: those in `blanks`, by default all of them up to 15 items.
    With `is_best_worst`, it has a blank best-worst block instead.
    """
    respondent_node_count = 2 * len(study.respondents) * (1 + len(study.attributes) + len(study.comparisons))
    fuzzy_node_count = sum(
        3 * len(comparison.panel.value)
        for comparison in study.comparisons
        if comparison.panel.kind == "fuzzy"
    )
    if 4 * study.judgment_count + fuzzy_node_count + respondent_node_count > _MAX_SURVEY_NODES:
        raise AhpError(
            f"{study.judgment_count:,} judgments are too many for a model file. Write a long table (.csv)."
        )
    study, model = _ensure_model(study)
    lines = chain(
        _format_model(model),
        _format_respondents(study),
        _format_judgments(study, model, blanks, is_best_worst),
    )
    return "\n".join([f"format: {FORMAT_VERSION}", *lines]) + "\n"


def _ensure_model(study: Study) -> tuple[Study, Model]:
    if study.model is not None:
        return study, study.model
    if len(study.comparisons) == 1:
        [comparison] = study.comparisons
        goal = f"{comparison.name} (goal)" if comparison.name in comparison.items else comparison.name
        renamed = replace(study, comparisons=(replace(comparison, name=goal),))
        return renamed, Model.hierarchy(goal, comparison.items)
    model, notes = infer_model({comparison.name: comparison.items for comparison in study.comparisons})
    if model is None:
        problem = "A model file needs a hierarchy; a long table can hold any study."
        raise AhpError(join_messages([problem, *notes]))
    return study, model


def _quote_scalar(text: str) -> str:
    if _PLAIN_SCALAR.fullmatch(text) and not _NON_STRING_SCALAR.fullmatch(text):
        return text
    escaped = _NEEDS_ESCAPE.sub(
        lambda match: f"\\{match[0]}" if match[0] in '"\\' else f"\\u{ord(match[0]):04x}", text
    )
    return f'"{escaped}"'


def _format_decimal(value: float) -> str:
    return disambiguate_decimal(repr(float(value)).removesuffix(".0"))


def _format_number(value: float) -> str:
    """Format `value` losslessly, as 1/k if it is a reciprocal on Saaty's scale or has a long decimal expansion."""
    decimal = _format_decimal(value)
    is_unit_fraction = 1e-12 < value < 1 and 1 / (denominator := round(1 / value)) == value
    if is_unit_fraction and (denominator <= SAATY_MAX or len(decimal) > _MAX_DECIMAL_LENGTH):
        return f"1/{denominator}"
    return decimal


def _format_collection(key: str, entries: list[str], depth: int, brackets: str, bullet: str) -> list[str]:
    """Use flow style if it fits on one line, and otherwise block style."""
    prefix = f"{'  ' * depth}{_quote_scalar(key)}:"
    line = f"{prefix} {brackets[0]}{', '.join(entries)}{brackets[1]}"
    if len(line) <= _MAX_LINE_LENGTH or not entries:
        return [line]
    return [prefix, *(f"{'  ' * (depth + 1)}{bullet}{entry}" for entry in entries)]


def _format_names(key: str, names: Iterable[str], depth: int = 0) -> list[str]:
    return _format_collection(key, list(map(_quote_scalar, names)), depth, "[]", "- ")


def _format_value(value: str | float | None) -> str:
    return (
        "null" if value is None else _quote_scalar(value) if isinstance(value, str) else _format_number(value)
    )


def _format_mapping(
    key: str, names: Iterable[str], values: Iterable[str | float | None], depth: int = 0
) -> list[str]:
    entries = [
        f"{_quote_scalar(name)}: {_format_value(value)}" for name, value in zip(names, values, strict=True)
    ]
    return _format_collection(key, entries, depth, "{}", "")


def _format_section(key: str, entries: Iterable[list[str]]) -> list[str]:
    lines = list(chain.from_iterable(entries))
    return ["", f"{key}:", *lines] if lines else []


def _format_groups(key: str, groups: Mapping[str, Sequence[str]]) -> list[str]:
    return _format_section(key, (_format_names(name, members, 1) for name, members in groups.items()))


def _build_table(model: Model) -> dict[str, Sequence[str]] | None:
    """Return the columns of a CSV table, if the model has data for many alternatives and CSV preserves it."""
    data: list[tuple[str, Any]] = [
        *model.measures.items(),
        *model.ratings.items(),
        *model.constraints.items(),
    ]
    data = [(name, entry.values) for name, entry in data if entry.values is not None]
    headings = ["name", *(name for name, _ in data)]
    if len(model.alternatives) <= _MAX_LISTED_ALTERNATIVES or not data:
        return None
    if len(normalize_name_set(headings)) < len(headings):
        return None
    columns: dict[str, Sequence[str]] = {"name": model.alternatives}
    for name, values in data:
        columns[name] = [
            _format_decimal(value) if isinstance(value, float) else value or "" for value in values
        ]
    texts = chain(headings, *map(set, columns.values()), *model.scales.values())
    return columns if all(normalize_cell(text) == text and text.isprintable() for text in texts) else None


def _format_table(columns: Mapping[str, Sequence[str]]) -> list[str]:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    return ["", "table: |", "  sep=,", *(f"  {row}" for row in text.getvalue().splitlines())]


def _format_value_function(measure: Measure) -> list[str]:
    if measure.curve:
        points = (f"{_format_decimal(x)}: {_format_decimal(y)}" for x, y in measure.curve.items())
        return [f"curve: {{{', '.join(points)}}}"]
    normalization = [] if measure.normalization == "ratio" else [f"normalization: {measure.normalization}"]
    return [f"better: {measure.better}", *normalization]


def _format_requirement(constraint: Constraint) -> list[str]:
    if constraint.equals is not None:
        return [f"equals: [{', '.join(map(_quote_scalar, constraint.equals))}]"]
    bounds = ("min", constraint.min), ("max", constraint.max)
    return [f"{key}: {_format_decimal(bound)}" for key, bound in bounds if bound is not None]


def _format_flow(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{_format_flow(key)}: {_format_flow(item)}' for key, item in value.items())}}}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_format_flow, value))}]"
    return _quote_scalar(value) if isinstance(value, str) else _format_decimal(value)


def _format_layer(leaf: str, layer: Layer) -> list[str]:
    entries = [
        f"{key}: {_format_flow(value)}" for key in LAYER_KEYS if (value := getattr(layer, key)) is not None
    ]
    return _format_collection(leaf, entries, 1, "{}", "")


def _format_nested_model(model: NestedModel, is_top_level: bool) -> Iterator[str]:
    # The alternatives of strategic criteria are the keys of `subnetworks`, unless a table lists them.
    yield from _format_sections(model.control, lists_alternatives=False)
    yield from ["", *_format_names("alternatives", model.alternatives)]
    if model.bocr:
        yield f"bocr: {model.bocr}"
    if is_top_level and model.negative_merits != (find_negative_merits(model.subnetworks) or ()):
        yield from _format_names("negative_merits", model.negative_merits)
    yield from ["", "subnetworks:"]
    for owner, subnetwork in model.subnetworks.items():
        yield f"  {_quote_scalar(owner)}:"
        yield from (f"    {line}" for line in _format_model(subnetwork, is_top_level=False) if line)


def _format_model(model: Model, *, is_top_level: bool = True) -> Iterator[str]:
    yield f"goal: {_quote_scalar(model.goal)}"
    if model.description:
        yield f"description: {_quote_scalar(model.description)}"
    yield from (
        _format_nested_model(model, is_top_level)
        if isinstance(model, NestedModel)
        else _format_sections(model)
    )


def _format_sections(model: Model, *, lists_alternatives: bool = True) -> Iterator[str]:
    table = _build_table(model)

    def format_data(name: str, settings: list[str], values: Iterable[str | float | None] | None) -> list[str]:
        if table or values is None:
            return _format_collection(name, settings, 1, "{}", "")
        values_lines = _format_mapping("values", model.alternatives, values, 2)
        return [f"  {_quote_scalar(name)}:", *(f"    {setting}" for setting in settings), *values_lines]

    if model.is_network:
        yield from _format_groups("clusters", model.clusters) + _format_groups("links", model.children)
    if model.limit:
        yield f"limit: {model.limit}"
    criteria = ([f"{'  ' * depth}{_quote_scalar(name)}:"] for name, _, depth in model.rows)
    yield from _format_section("criteria", criteria)
    yield from _format_groups("classes", model.classes)
    if model.alternatives and lists_alternatives and not table:
        yield from ["", *_format_names("alternatives", model.alternatives)]
    weights = (_format_mapping(name, fixed, fixed.values(), 1) for name, fixed in model.weights.items())
    measures = (
        format_data(leaf, _format_value_function(data), data.values) for leaf, data in model.measures.items()
    )
    ratings = (
        format_data(leaf, [f"scale: {_quote_scalar(data.scale)}"], data.values)
        for leaf, data in model.ratings.items()
    )
    constraints = (
        format_data(name, _format_requirement(data), data.values) for name, data in model.constraints.items()
    )
    yield from _format_section("weights", weights) + _format_section("measures", measures)
    yield from _format_groups("scales", model.scales) + _format_section("ratings", ratings)
    yield from _format_section("constraints", constraints)
    yield from _format_section("layers", starmap(_format_layer, model.layers.items()))
    if model.exclude:
        yield from _format_names("exclude", model.exclude)
    if model.blanks:
        yield from ["", f"blanks: {model.blanks}"]
    if table:
        yield from _format_table(table)


def _format_respondents(study: Study) -> Iterator[str]:
    ids = study.respondents
    if study.respondent_weights is not None:
        yield from ["", *_format_mapping("respondents", ids, study.respondent_weights.tolist())]
    elif list(ids) not in ([], [DEFAULT_RESPONDENT_ID]):
        yield from ["", *_format_names("respondents", ids)]
    columns = (_format_mapping(name, ids, values, 1) for name, values in study.attributes.items())
    yield from _format_section("attributes", columns)


def _has_repeated_pairs(comparison: Comparison) -> bool:
    panel = comparison.panel
    keys = panel.respondent_index.astype(np.int64) * count_pairs(panel.item_count) + panel.pair_index
    return panel.kind != "best-worst" and len(np.unique(keys)) < len(keys)


def _format_judgments(
    study: Study, model: Model, blanks: PairsByComparison, is_best_worst: bool
) -> Iterator[str]:
    if any(map(_has_repeated_pairs, study.comparisons)):
        yield from ["", "repeats: count"]
    if model.comparisons:
        legend = "# [A, B, 3] says that A is 3 times as important as B; for the reverse, write 1/3."
        if is_best_worst or {comparison.panel.kind for comparison in study.comparisons} == {"best-worst"}:
            legend = "# Name the best and the worst item. Rate best over each item, and each item over worst, from 1 to 9."
        yield from ["", legend, "judgments:"]
    remaining = {comparison.name: comparison for comparison in study.comparisons}
    for spec in model.comparisons:
        yield f"  {_quote_scalar(spec.name)}:"
        if spec.name in remaining:
            yield from _format_comparison(align_comparison(remaining.pop(spec.name), spec), study.respondents)
        elif is_best_worst:
            blank_vector = ", ".join(f"{_quote_scalar(item)}: {BLANK_JUDGMENT}" for item in spec.items)
            yield from (f"    {key}: {BLANK_JUDGMENT}" for key in CHOICE_KEYS)
            yield from (f"    {key}: {{{blank_vector}}}" for key in VECTOR_KEYS)
        else:
            yield from _format_blank_pairs(spec, blanks.get(spec.name))
    if remaining:
        name = next(iter(remaining))
        raise AhpError(f"The model has no comparison {name!r}. Add it, or remove its judgments.")


def _format_blank_pairs(spec: ComparisonSpec, pairs: Iterable[tuple[int, int]] | None) -> list[str]:
    names = list(map(_quote_scalar, spec.items))
    if pairs is None:
        pairs = combinations(range(len(names)), 2) if len(names) <= _MAX_ITEMS_WITH_BLANK_PAIRS else []
    return [f"    - [{names[a]}, {names[b]}, {BLANK_JUDGMENT}]" for a, b in pairs]


def _format_comparison(comparison: Comparison, respondents: Sequence[str]) -> Iterator[str]:
    panel, names = comparison.panel, list(map(_quote_scalar, comparison.items))
    indentation = "      " if len(respondents) > 1 else "    "
    for position, respondent_index in enumerate(comparison.respondent_indices):
        if len(respondents) > 1:
            yield f"    {_quote_scalar(respondents[respondent_index])}:"
        if panel.kind != "crisp":
            format_lines = _format_fuzzy_judgments if panel.kind == "fuzzy" else _format_best_worst_block
            yield from (
                indentation + line
                for line in format_lines(panel.take(np.array([position])), comparison.items)
            )
            continue
        rows = slice(panel.offsets[position], panel.offsets[position + 1])
        columns = panel.row_index[rows], panel.column_index[rows], panel.value[rows].tolist()
        for a, b, ratio in zip(*columns, strict=True):
            yield f"{indentation}- [{names[a]}, {names[b]}, {_format_number(ratio)}]"


def _format_fuzzy_judgments(panel: Panel, items: Sequence[str]) -> Iterator[str]:
    _, rows, columns, numbers = FuzzyCells.from_panel(panel)
    for a, b, number in zip(rows, columns, numbers.tolist(), strict=True):
        yield f"- [{_quote_scalar(items[a])}, {_quote_scalar(items[b])}, [{', '.join(map(_format_number, number))}]]"


def _format_best_worst_block(panel: Panel, items: Sequence[str]) -> Iterator[str]:
    vectors = BestWorstVectors.from_panel(panel)
    yield from (
        f"{key}: {_quote_scalar(items[index])}"
        for key, [index] in zip(CHOICE_KEYS, vectors[2:], strict=True)
        if index >= 0
    )
    for key, [ratings] in zip(VECTOR_KEYS, vectors[:2], strict=True):
        indices = np.flatnonzero(ratings > 0).tolist()
        yield from _format_mapping(key, [items[index] for index in indices], ratings[indices].tolist())
