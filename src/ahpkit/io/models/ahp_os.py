"""AHP-OS: the hierarchy text, and the project file that holds it with all participants' judgments."""

import json
import re
from itertools import combinations
from typing import Any

from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.io.cells.numbers import parse_number
from ahpkit.io.models.study_builder import JudgmentRecord, JudgmentRecords, ModelFile, build_study
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.messages import Message
from ahpkit.study.model import Model
from ahpkit.study.names import NameIndex
from ahpkit.study.study import Source, Study

_WEIGHT_SUM_TOLERANCE = 1e-3

# Each parent's children, with their fixed weights or None.
type Statements = dict[str, dict[str, float | None]]


def is_project_text(text: str) -> bool:
    return text.lstrip().startswith("{") or '"project_hText"' in text


def read_ahp_os(file: ModelFile) -> Study:
    if is_project_text(file.text):
        return _read_project(file.text)
    statements = _parse_statements(file.text)
    model = _build_model(statements, weights=_get_fixed_weights(statements))
    return build_study(model, {}, Source("an AHP-OS hierarchy text"))


def _strip_markup(name: str) -> str:
    return " ".join(re.sub(r"<[A-Za-z/][^<>]*>", "", name).replace("~", " ").split())


def _parse_statements(text: str) -> Statements:
    statements: Statements = {}
    end_line = 1
    for statement in text.split(";"):
        end_line += statement.count("\n")
        line = end_line - statement.lstrip().count("\n")
        if not statement.strip():
            continue
        if statement.count(":") != 1:
            raise AhpError(
                f"line {line} should read 'Parent: child, child;'. Check its colon and its semicolon."
            )
        parent, child_list = map(_strip_markup, statement.split(":"))
        if statements:
            nodes = NameIndex(child for children in statements.values() for child in children)
            if (match := nodes.find(parent)) is None:
                hint = nodes.suggest_name(parent)
                raise AhpError(f"{parent!r}, on line {line}, is not a child of anything above it. {hint}")
            parent = match
        if parent in statements:
            raise AhpError(f"{parent!r} has a second statement on line {line}. Merge the two.")
        statements[parent] = {}
        for entry in child_list.split(","):
            child, equals, number = map(str.strip, entry.partition("="))
            weight = parse_number(number) if equals else None
            if not child or child.isdecimal() or child in statements[parent] or (equals and weight is None):
                raise AhpError(
                    f"cannot use {child + equals + number!r} in the statement on line {line}. Name each child "
                    "once, and write a priority with a decimal point, as in Cost=0.25."
                )
            statements[parent][child] = weight
    if not statements:
        raise AhpError("the hierarchy is empty. Write it as 'Goal: Cost, Quality;'.")
    return statements


def _get_fixed_weights(statements: Statements) -> dict[str, dict[str, float]]:
    """Return the weights of each statement that gives any. AHP-OS gives 1/n to a child without one."""
    fixed = {}
    for parent, children in statements.items():
        missing = [child for child, weight in children.items() if weight is None]
        if len(missing) < len(children):
            fixed[parent] = {
                child: 1 / len(children) if weight is None else weight for child, weight in children.items()
            }
            if missing and abs(sum(fixed[parent].values()) - 1) > _WEIGHT_SUM_TOLERANCE:
                names = format_list(missing, quote=True)
                raise AhpError(f"under {parent!r}, {names} lack a priority. Give all or none.")
    return fixed


def _build_model(statements: Statements, **fields: Any) -> Model:
    children = {parent: tuple(children) for parent, children in statements.items()}
    return Model(next(iter(statements)), children, **fields)


def get_stored_item_order(hierarchy_text: str) -> dict[str, list[str]]:
    """Return each parent's children as AHP-OS stores them: leaves first, then in the order of their statements."""
    statements = _parse_statements(hierarchy_text)
    return {
        parent: [child for child in children if child not in statements]
        + [node for node in statements if node in children]
        for parent, children in statements.items()
    }


def _get_records(content: Any, key: str, *fields: str) -> list[list[str]]:
    try:
        return [[str(record[field]) for field in fields] for record in content.get(key) or []]
    except AttributeError, KeyError, TypeError:
        expected = format_list(fields, quote=True)
        raise AhpError(f"each entry of {key!r} needs {expected}. Export the project again.") from None


def _read_project(text: str) -> Study:
    try:
        content = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise AhpError(f"this is not valid JSON ({error}). Export the project again.") from None
    projects = _get_records(content, "pj", "project_hText")
    if len(projects) != 1:
        raise AhpError(f"the file holds {len(projects)} projects. Export one project to a file.")
    [[hierarchy_text]] = projects
    statements, items_by_node = _parse_statements(hierarchy_text), get_stored_item_order(hierarchy_text)
    alternatives = tuple(_strip_markup(name) for [name] in _get_records(content, "alt", "alt"))
    if alternatives:
        leaves = (child for children in statements.values() for child in children if child not in statements)
        items_by_node |= {leaf: list(alternatives) for leaf in leaves}
    judgments = _read_judgments(content, items_by_node)
    weights = {name: fixed for name, fixed in _get_fixed_weights(statements).items() if name not in judgments}
    unweighted = [parent for parent in statements if parent not in judgments and parent not in weights]
    notes = []
    if alternatives and unweighted:
        weights |= {name: dict.fromkeys(statements[name], 1 / len(statements[name])) for name in unweighted}
        parents = format_list(unweighted, quote=True)
        note = t"The criteria under {parents} have no priorities, so they count equally, as in AHP-OS."
        notes.append(Message("equal_weights_assumed", note))
    description = str(content["pj"][0].get("project_description") or "")
    model = _build_model(statements, weights=weights, alternatives=alternatives, description=description)
    return build_study(model, judgments, Source("an AHP-OS project", notes=tuple(notes)))


def _read_judgments(content: Any, items_by_node: dict[str, list[str]]) -> JudgmentRecords:
    nodes, judged_nodes = NameIndex(items_by_node), set()
    judgments: dict[str, list[JudgmentRecord]] = {}
    records = _get_records(content, "pwc", "pwc_part", "pwc_node", "pwc_ab", "pwc_intense")
    for number, (respondent, name, sides, intensities) in enumerate(records, 1):
        entry = f"entry {number} of 'pwc'"
        if (node := nodes.find(name)) is None:
            raise AhpError(f"{entry} is for {name!r}, which is not a node. {nodes.suggest_name(name)}")
        pair_count = count_pairs(len(items_by_node[node]))
        sides = sides.zfill(pair_count)  # Stored as a number, it loses its leading zeros.
        is_well_formed = re.fullmatch("[01]+,[1-9]+", f"{sides},{intensities}")
        if not (is_well_formed and len(sides) == len(intensities) == pair_count):
            raise AhpError(
                f"{entry} should hold {pair_count} sides (0 or 1) and {pair_count} intensities (1 to 9) "
                f"for {node!r}. The hierarchy may have changed since; export the project again."
            )
        if (respondent, node) in judged_nodes:
            raise AhpError(f"{entry} repeats a participant's judgments for {node!r}. Delete one.")
        judged_nodes.add((respondent, node))
        pairs = combinations(items_by_node[node], 2)
        judgments.setdefault(node, []).extend(
            JudgmentRecord(respondent, a, b, intensity if side == "0" else 1 / intensity)
            for (a, b), side, intensity in zip(pairs, sides, map(int, intensities), strict=True)
        )
    return judgments
