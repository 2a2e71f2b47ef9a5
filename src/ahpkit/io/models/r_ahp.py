"""The .ahp files of the R package ahp, versions 1.0 and 2.0. Their R functions are never evaluated."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.io.cells.numbers import parse_number, restore_exact_reciprocals
from ahpkit.io.models.study_builder import JudgmentRecord, LineError, ModelFile, build_study
from ahpkit.io.models.yaml_nodes import YamlMapping, YamlNode, YamlScalar, YamlSequence, is_null, parse_yaml
from ahpkit.matrix.priorities import priorities
from ahpkit.matrix.scales import MAX_RATIO
from ahpkit.messages import Message, Option
from ahpkit.study.alignment import DEFAULT_RESPONDENT_ID
from ahpkit.study.model import Model
from ahpkit.study.names import NameIndex
from ahpkit.study.study import Source, Study

_FUNCTION_KINDS = frozenset({"pairwiseFunction", "scoreFunction", "preferenceFunction"})
_KINDS = _FUNCTION_KINDS | {"pairwise", "priority", "score"}


class _Preference(NamedTuple):
    respondent: str
    kind: str
    content: Any


@dataclass(eq=False)
class _Node:
    """A node of the tree. `label` is the file's key, and `name` is unique among the criteria."""

    label: str
    name: str
    content: YamlMapping
    children: list[_Node] = field(default_factory=list)

    def traverse(self) -> Iterator[_Node]:
        yield self
        for child in self.children:
            yield from child.traverse()


def read_r_ahp(file: ModelFile) -> Study:
    document = parse_yaml(file.text) if "Goal" in file.text else None
    if not isinstance(document, YamlMapping) or not isinstance(goal := document.get("Goal"), YamlMapping):  # type: ignore[call-overload]
        raise AhpError(
            "there is no section 'Goal', as the R package ahp writes it. A model of Expert Choice cannot be read."
        )
    content: Any = goal
    root = _build_tree(str(content.get("name") or "Goal"), goal)
    parents = [node for node in root.traverse() if node.children]
    alternatives = _find_alternatives(parents, has_section="Alternatives" in document)
    _qualify_repeated_names(parents, alternatives)
    respondent_weights = (
        _read_numbers(content["decision-makers"]) if not is_null(content.get("decision-makers")) else {}
    )
    judgments, weights, pending, averaged = {}, {}, [], []
    for node in parents:
        if len(node.children) < 2 or not (preferences := _list_preferences(node)):
            continue
        if any(preference.kind in _FUNCTION_KINDS for preference in preferences):
            pending.append(node.name)
        elif all(preference.kind == "pairwise" for preference in preferences):
            judgments[node.name] = [
                record for preference in preferences for record in _read_judgments(node, preference)
            ]
        else:
            weights[node.name] = _average_priorities(node, preferences, respondent_weights)
            averaged += [node.name] * (len(preferences) > 1)
    children = {
        node.name: tuple(child.name for child in node.children)
        for node in parents
        if not alternatives or node.children[0].children
    }
    model = Model(
        root.name, children, alternatives, weights, description=str(content.get("description") or "").strip()
    )
    study = build_study(model, judgments, Source("a model of the R package ahp"))
    notes = _build_notes(pending, averaged, is_group=len(study.respondents) > 1)
    study = replace(study, source=Source("a model of the R package ahp", notes=tuple(notes)))
    if respondent_weights and len(study.respondents) > 1:
        study = replace(
            study, respondent_weights=np.array(_select_weights(respondent_weights, study.respondents))
        )
    return study


def _build_notes(pending: list[str], averaged: list[str], *, is_group: bool) -> Iterator[Message]:
    if pending:
        names = format_list(pending, quote=True)
        text = t"Awaiting judgments: {names}, given by R functions, which are never evaluated. Convert the file to a model file, and add judgments or measures."
        yield Message("r_functions_skipped", text)
    if averaged:
        names = format_list(averaged, quote=True)
        text = t"Some decision makers gave scores for {names}, so the mean of everybody's priorities is a fixed weight there."
        yield Message("scores_averaged", text)
    if is_group:
        yield Message(
            "method_in_file", t"{Option('aggregate', 'priorities')} combines the decision makers as R does."
        )


def _build_tree(label: str, content: Any) -> _Node:
    content = content if isinstance(content, YamlMapping) else YamlMapping()
    children: Any = content.get("children")
    if not is_null(children) and not isinstance(children, YamlMapping):
        raise LineError(f"the children of {label!r} must be lines of the form 'name:'.", children.line)
    entries = () if is_null(children) else children.items()
    return _Node(label, label, content, [_build_tree(str(key), value) for key, value in entries])


def _find_alternatives(parents: list[_Node], *, has_section: bool) -> tuple[str, ...]:
    """Return the leaves if they are the same under every lowest criterion, or () if they are criteria."""
    lowest = [node for node in parents if not all(child.children for child in node.children)]
    leaf_sets = {frozenset(child.label for child in node.children) for node in lowest}
    has_only_leaves = not any(child.children for node in lowest for child in node.children)
    if len(leaf_sets) == 1 and has_only_leaves and (has_section or len(lowest) > 1):
        return tuple(child.label for child in lowest[0].children)
    if has_section and lowest:
        node = min(
            lowest, key=lambda node: (not any(child.children for child in node.children), len(node.children))
        )
        raise AhpError(
            f"the children of {node.label!r} are not those of the other lowest criteria. Give each 'children: *alternatives'."
        )
    return ()


def _qualify_repeated_names(parents: list[_Node], alternatives: tuple[str, ...]) -> None:
    """In R, equal names under different parents are different criteria, so append the parent's name."""
    edges = [
        (node, child) for node in parents for child in node.children if child.children or not alternatives
    ]
    counts = Counter([*(node.label for node in parents[:1]), *(child.label for _, child in edges)])
    for node, child in edges:
        if counts[child.label] > 1:
            child.name = f"{child.label} ({node.name})"


def _list_preferences(node: _Node) -> list[_Preference]:
    content: Any = node.content
    value = content.get("preferences")
    if "preferenceFunction" in content:
        return [_Preference(DEFAULT_RESPONDENT_ID, "preferenceFunction", None)]
    if is_null(value):
        return []
    is_single = not isinstance(value, YamlMapping) or not _KINDS.isdisjoint(value)
    preferences = []
    for respondent, entry in ({DEFAULT_RESPONDENT_ID: value} if is_single else value).items():
        if isinstance(entry, YamlSequence):  # Version 1.0 has only pairwise judgments.
            preferences.append(_Preference(str(respondent), "pairwise", entry))
        elif isinstance(entry, YamlMapping) and len(entry) == 1 and _KINDS.issuperset(entry):
            preferences += [_Preference(str(respondent), kind, entries) for kind, entries in entry.items()]
        else:
            raise LineError(
                f"the preferences of {node.label!r} need exactly one of {', '.join(sorted(_KINDS))}.",
                entry.line,
            )
    return preferences


def _find_child(node: _Node, label: YamlScalar) -> str:
    names = {child.label: child.name for child in node.children}
    if (match := NameIndex(names).find(label)) is None:
        raise LineError(
            f"{str(label)!r} is not a child of {node.label!r}. {NameIndex(names).suggest_name(label)}",
            label.line,
        )
    return names[match]


def _parse_value(node: YamlNode, min_value: float) -> float:
    number = parse_number(node) if isinstance(node, YamlScalar) else None
    if number is None or not min_value <= number < (MAX_RATIO if min_value else np.inf):
        raise LineError(
            "expected a number such as 3 or 1/3. Other R expressions are never evaluated.", node.line
        )
    return number


def _read_judgments(node: _Node, preference: _Preference) -> list[JudgmentRecord]:
    records = []
    for entry in preference.content if isinstance(preference.content, YamlSequence) else [preference.content]:
        if not (
            isinstance(entry, YamlSequence)
            and len(entry) == 3
            and all(isinstance(part, YamlScalar) for part in entry)
        ):
            raise LineError("write each judgment as '- [Cost, Time, 3]'.", entry.line)
        first, second = (_find_child(node, label) for label in entry[:2])
        [ratio] = restore_exact_reciprocals(np.array([_parse_value(entry[2], 1 / MAX_RATIO)]))
        if first != second:
            records.append(JudgmentRecord(preference.respondent, first, second, ratio))
        elif ratio != 1:
            raise LineError(f"{first!r} is compared with itself. Correct one of the names.", entry.line)
    return records


def _read_numbers(content: Any) -> dict[YamlScalar, float]:
    """Parse a list of 'name: number' entries."""
    entries = content if isinstance(content, YamlSequence) else [content]
    if not all(isinstance(entry, YamlMapping) for entry in entries):
        raise LineError("write each entry as '- name: number'.", content.line)
    numbers = {label: _parse_value(value, 0) for entry in entries for label, value in entry.items()}
    if not any(numbers.values()):
        raise LineError("at least one of these numbers must be above 0.", content.line)
    return numbers


def _select_weights(weights: dict[Any, float], respondents: Any) -> list[float]:
    if missing := [respondent for respondent in respondents if respondent not in weights]:
        raise AhpError(
            f"'decision-makers' gives no weight to {format_list(missing, quote=True)}. List everybody."
        )
    if not any(selected := [weights[respondent] for respondent in respondents]):
        raise AhpError(
            "in 'decision-makers', everybody with preferences has the weight 0. Give one a weight above 0."
        )
    return selected


def _average_priorities(
    node: _Node, preferences: list[_Preference], weights: dict[Any, float]
) -> dict[str, float]:
    """Return the weighted arithmetic mean of the respondents' priorities, which is the package's rule."""
    names, rows = [child.name for child in node.children], []
    for preference in preferences:
        if preference.kind == "pairwise":
            result = priorities(
                {(record.a, record.b): record.value for record in _read_judgments(node, preference)}
            )
            values = dict(zip(result.items, result.weights.tolist(), strict=True))
        else:
            values = {
                _find_child(node, label): value for label, value in _read_numbers(preference.content).items()
            }
        if missing := [name for name in names if name not in values]:
            raise LineError(
                f"the preferences of {node.label!r} omit {format_list(missing, quote=True)}.",
                preference.content.line,
            )
        rows.append([values[name] / sum(values.values()) for name in names])
    respondents = [preference.respondent for preference in preferences]
    mean = np.average(
        rows, axis=0, weights=_select_weights(weights, respondents) if weights and len(rows) > 1 else None
    )
    return dict(zip(names, mean.tolist(), strict=True))
