"""Reading a YAML model file as a Study, with its respondents and judgments. See docs/model-file.md."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.io.cells.numbers import is_missing, parse_number
from ahpkit.io.models import yaml_document as document
from ahpkit.io.models.study_builder import JudgmentRecord, JudgmentRecords, LineError, ModelFile, build_study
from ahpkit.io.models.yaml_data import AlternativesReader
from ahpkit.io.models.yaml_document import YamlFields, read_mapping, read_names, read_scalar, read_values
from ahpkit.io.models.yaml_judgment_kinds import is_best_worst_block, read_best_worst_block, read_fuzzy_value
from ahpkit.io.models.yaml_layers import read_layer_fields
from ahpkit.io.models.yaml_nodes import (
    YamlMapping,
    YamlNode,
    YamlScalar,
    YamlSequence,
    find_line,
    is_null,
    parse_yaml,
)
from ahpkit.io.models.yaml_subnetworks import collect_judgments, read_nested_model
from ahpkit.matrix.scales import MAX_RATIO, format_ratio
from ahpkit.matrix.validation import are_reciprocal
from ahpkit.messages import Message
from ahpkit.study.alignment import CONSENSUS_RESPONDENT_ID, DEFAULT_RESPONDENT_ID, resolve_comparison_name
from ahpkit.study.model import ComparisonSpec, Model
from ahpkit.study.model_validation import ModelError, NestedCriteria
from ahpkit.study.names import NameIndex, normalize_name
from ahpkit.study.study import Source, Study

_UNNAMED_RESPONDENT = "\0"
_parse_number_cached = lru_cache(parse_number)  # Judgments repeat the few values of a scale.


def read_yaml(file: ModelFile) -> Study:
    if (root := parse_yaml(file.text)) is None:
        raise AhpError("the file is empty. A model starts with 'format: 2' and 'goal:'.")
    sections = document.read_sections(root)
    if sections.get("repeats", "count") != "count":
        raise LineError("write 'repeats: count', or leave the line out.", sections["repeats"].line)
    data_readers: list[AlternativesReader] = []
    model = _ModelReader(file, data_readers, root, sections).read_model()
    declared_ids, weights = _read_respondents(sections.get("respondents"))
    judgment_reader, notes = _JudgmentReader(sections, declared_ids), []
    notes += [*data.build_notes() for data in data_readers]
    judgments = judgment_reader.read_judgments(model)
    notes += judgment_reader.notes
    for name, count in judgment_reader.blank_counts.items():
        if judgments[name]:
            text = t"{count} of the pairs of {name!r} {'is' if count == 1 else 'are'} left blank."
            notes.append(Message("pairs_blank", text, file.name))
    source = Source(
        "a model file", tuple(*data.table.files for data in data_readers if data.table), tuple(notes)
    )
    study = build_study(model, judgments, source, declared_ids)
    # Unnamed judgments are a single respondent's or, beside named ones, the group's consensus.
    fallback_id = DEFAULT_RESPONDENT_ID if len(study.respondents) == 1 else CONSENSUS_RESPONDENT_ID
    while fallback_id in study.respondents:
        fallback_id += "'"
    ids = tuple(fallback_id if name == _UNNAMED_RESPONDENT else name for name in study.respondents)
    attributes = _read_attributes(sections.get("attributes"), ids)
    respondent_weights = np.array([*weights, 1.0][: len(ids)]) if weights else None
    return replace(study, respondents=ids, attributes=attributes, respondent_weights=respondent_weights)


class _ModelReader:
    """Reads one model. The reader of each hierarchy's alternatives is appended to `data_readers`."""

    def __init__(
        self, file: ModelFile, data_readers: list[AlternativesReader], root: YamlNode, sections: YamlFields
    ) -> None:
        self._file, self._data_readers, self._root, self._sections = file, data_readers, root, sections
        self.data: AlternativesReader | None = None

    def read_model(self) -> Model:
        """Return the model, or raise an error that gives the line or the table's cell."""
        sections = self._sections
        entries = document.read_comparison_section(sections, "weights")
        goal, description = read_scalar(sections["goal"], "the goal"), ""
        weights = {name: read_values(node, repr(name)) for name, node in entries.items()}
        if "description" in sections:
            description = str(read_scalar(sections["description"], "description", allow_multiline=True))
        read = self._read_network if sections.keys() & document.NETWORK_SECTIONS else self._read_hierarchy
        try:
            if sections.keys() & document.SUBNETWORK_SECTIONS:
                return read_nested_model(self._root, sections, self._read_part)
            return read(goal, weights=weights, description=description)
        except ModelError as error:
            cell_error = self.data.locate_error(error) if self.data else None
            raise cell_error or LineError(error.message, find_line(self._root, error.path)) from None

    def _read_part(self, node: YamlNode, sections: YamlFields) -> Model:
        return _ModelReader(self._file, self._data_readers, node, sections).read_model()

    def _read_network(self, goal: str, **fields: Any) -> Model:
        for key in document.HIERARCHY_SECTIONS:
            if key in self._sections:
                raise ModelError(
                    f"a network has clusters and links, and no {key}. Remove one or the other.", key
                )
        node = self._sections.get("alternatives")
        alternatives = node if isinstance(node, YamlScalar) else read_names(node, "alternatives")
        clusters, links = self._read_groups("clusters"), self._read_groups("links")
        if "limit" in self._sections:
            fields["limit"] = normalize_name(read_scalar(self._sections["limit"], "limit"))
        return Model.network(goal, clusters, links, alternatives, **fields)

    def _read_groups(self, section: str) -> dict[str, Sequence[str]]:
        groups: dict[str, Sequence[str]] = {}
        for key, node in read_mapping(self._sections.get(section), section).items():
            is_single_link = section == "links" and isinstance(node, YamlScalar) and not node.is_null
            groups[key] = [node] if is_single_link else read_names(node, repr(key))
        return groups

    def _read_hierarchy(self, goal: str, **fields: Any) -> Model:
        self.data = AlternativesReader(self._file, self._sections)
        self._data_readers.append(self.data)
        directory = self._file.directory
        fields |= read_layer_fields(self._sections) | {"directory": directory and directory.absolute()}
        criteria = _read_criteria(self._sections.get("criteria"), "criteria")
        fields |= {section: self._read_groups(section) for section in ("scales", "classes")}
        fields |= self.data.read_model_fields(fields["scales"])
        return Model.hierarchy(goal, criteria, self.data.alternatives, **fields)


def _read_criteria(node: YamlNode | None, parent: str) -> NestedCriteria:
    if isinstance(node, YamlMapping):
        return {key: _read_criteria(value, key) for key, value in node.items()}
    if isinstance(node, YamlSequence):
        return [
            _read_criteria(child, parent)
            if isinstance(child, YamlMapping)
            else read_scalar(child, "a criterion")
            for child in node
        ]
    if node is None or is_null(node):
        return None
    raise LineError(
        f"found {node!r} under {parent!r}. Write its criteria as a list, such as [Screen, Battery], or "
        "nothing if it has none. Numbers belong under 'weights'.",
        node.line,
    )


def _read_respondents(node: YamlNode | None) -> tuple[list[str], list[float]]:
    """Return the declared IDs, and their weights if `node` is a mapping."""
    if document.is_value_list(node):
        return list(dict.fromkeys(map(str, read_names(node, "respondents")))), []
    entries = read_mapping(node, "respondents")
    weights = document.read_numbers(entries.values())
    if node and weights and not (min(weights) >= 0 and 0 < max(weights) < np.inf):
        raise LineError("a respondent's weight is 0 or more, and at least one is above 0.", node.line)
    return list(map(str, entries)), weights


def _resolve_key(key: YamlScalar, valid_names: NameIndex, description: str = "the respondents") -> str:
    if (name := valid_names.find(key)) is None:
        raise LineError(f"{key!r} is not among {description}. {valid_names.suggest_name(key)}", key.line)
    return name


def _read_attributes(section: YamlNode | None, ids: Sequence[str]) -> dict[str, list[str]]:
    valid_ids, attributes = NameIndex(ids), {}
    for column, node in read_mapping(section, "attributes").items():
        values = dict.fromkeys(ids, "")
        for key, value in read_mapping(node, repr(column)).items():
            values[_resolve_key(key, valid_ids)] = str(read_scalar(value, "an attribute"))
        attributes[str(column)] = list(values.values())
    return attributes


class _JudgmentReader:
    """Reads the `judgments` section, and counts each comparison's blank pairs in `blank_counts`."""

    def __init__(self, sections: YamlFields, declared_ids: Sequence[str]) -> None:
        self._sections, self._declared_ids = sections, declared_ids
        self.blank_counts, self.notes = Counter[str](), list[Message]()

    def read_judgments(self, model: Model) -> JudgmentRecords:
        specs = {spec.name: spec for spec in model.comparisons}
        valid_names, valid_ids = NameIndex(specs), NameIndex(self._declared_ids)
        judgments: dict[str, list[JudgmentRecord]] = {}
        ids_by_key: dict[str, str] = {}
        for key, node in collect_judgments(self._sections).items():
            with document.locate_errors(key):
                name = resolve_comparison_name(model, key, valid_names)
            if name in judgments:
                raise LineError(f"{name!r} has two sets of judgments. Merge them.", key.line)
            first_node = node[0] if isinstance(node, YamlSequence) and node else node
            if not isinstance(first_node, YamlMapping) or is_best_worst_block(node):
                respondent = self._declared_ids[0] if len(self._declared_ids) == 1 else _UNNAMED_RESPONDENT
                judgments[name] = self._read_records(node, specs[name], respondent)
                continue
            judgments[name] = []
            for id_key, records in read_mapping(node, repr(key)).items():
                if self._declared_ids:
                    respondent = _resolve_key(id_key, valid_ids)
                else:
                    respondent = ids_by_key.setdefault(normalize_name(id_key, for_lookup=True), str(id_key))
                judgments[name] += self._read_records(records, specs[name], respondent)
        return judgments

    def _read_records(self, node: YamlNode, spec: ComparisonSpec, respondent: str) -> list[JudgmentRecord]:
        if is_null(node):
            return []
        if is_best_worst_block(node):
            return read_best_worst_block(node, spec, respondent, self.notes)
        items, description, records = NameIndex(spec.items), f"the items of {spec.name!r}", []
        first_by_pair: dict[frozenset[str] | tuple[str, str], tuple[JudgmentRecord, int]] = {}
        for entry in node if isinstance(node, YamlSequence) else [node]:
            if (record := _read_record(entry, items, description, respondent)) is None:
                self.blank_counts[spec.name] += 1
                continue
            # The bounds of a fuzzy mirror judgment may differ, so `build_study` compares the two.
            pair = (record.a, record.b) if record.bounds else frozenset((record.a, record.b))
            first, line = first_by_pair.setdefault(pair, (record, entry.line))
            if first is record or "repeats" in self._sections:
                records.append(record)
            elif not are_reciprocal(first.value, record.value if first.a == record.b else 1 / record.value):
                raise LineError(
                    f"line {line} already says that {first.a!r} is {format_ratio(first.value)} times {first.b!r}. "
                    "Keep one of the two or, to count both, add the line 'repeats: count' to the file.",
                    entry.line,
                )
        return records


def _read_record(
    node: YamlNode, items: NameIndex, description: str, respondent: str
) -> JudgmentRecord | None:
    """Parse `[a, b, ratio]` or `[a, b, [lower, middle, upper]]`; None if the ratio is blank."""
    match node:
        case [YamlScalar() as first, YamlScalar() as second, *_] if number := read_fuzzy_value(node):
            a, b = _resolve_key(first, items, description), _resolve_key(second, items, description)
            return JudgmentRecord(respondent, a, b, number[1], (number[0], number[2]), line=node.line)
        case [YamlScalar() as first, YamlScalar() as second, YamlScalar() as token]:
            a, b = _resolve_key(first, items, description), _resolve_key(second, items, description)
        case _:
            raise LineError(
                "write a judgment as '- [A, B, 3]', for A three times as important as B. Use a decimal point, "
                "and quote a name that holds a comma or a colon.",
                node.line,
            )
    if a == b:
        raise LineError(f"{a!r} is compared with itself. Name the other item.", node.line)
    if token == document.BLANK_JUDGMENT or token.is_null or is_missing(token):
        return None
    ratio = _parse_number_cached(str(token))
    if ratio is None or not 1 / MAX_RATIO <= ratio <= MAX_RATIO:
        example = f"3 if {a!r} is three times as important as {b!r}, and 1/3 for the reverse"
        raise LineError(f"found {token!r}. A judgment is a positive ratio: {example}.", token.line)
    return JudgmentRecord(respondent, a, b, ratio, line=node.line)
