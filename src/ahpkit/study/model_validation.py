"""Converting the fields of a Model, as a user writes them, to canonical form. An invalid one raises ModelError."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.matrix.validation import MAX_ITEMS
from ahpkit.study.names import NameIndex

if TYPE_CHECKING:
    from ahpkit.study.model import Model


MAX_DEPTH = 50
_MAX_NODES = 5_000
_MAX_ALTERNATIVES = 2_000_000
MAX_MAGNITUDE = 1e100  # Ratios of such values cannot overflow.

type NameGroups = dict[str, tuple[str, ...]]
# Names, or a mapping from each name to its own nested criteria (None if it has none), or a list of both.
type NestedCriteria = Any


class ModelError(AhpError):
    """An invalid model. `path`, such as ("weights", "Cost"), locates the error in a model file."""

    def __init__(self, message: str, *path: str) -> None:
        super().__init__(message)
        self.path = path


def validate_names(values: Iterable[object], *path: str) -> tuple[str, ...]:
    """Return `values` as strings, or raise ModelError unless they are ordered, distinct and not blank."""
    if isinstance(values, str):
        raise ModelError(f"Give a list of names, not the single string {values!r}.", *path)
    if isinstance(values, set | frozenset) or not isinstance(values, Iterable):
        raise ModelError(f"Give {path[-1]!r} as a list of names, in a fixed order; got {values!r}.", *path)
    names = tuple(map(str, values))
    if len(set(names)) < len(names):
        [(duplicate, _)] = Counter(names).most_common(1)
        raise ModelError(
            f"{duplicate!r} is listed twice in {path[-1]!r}. Give each its own name.", *path, duplicate
        )
    if not all(map(str.strip, names)):
        raise ModelError(f"A name in {path[-1]!r} is empty. Fill it in or remove it.", *path)
    return names


def resolve_name(name: object, valid_names: NameIndex, expected: str, *path: str) -> str:
    """Return the model's spelling of `name`. `expected` describes `valid_names`, such as "a node"."""
    if (match := valid_names.find(text := str(name))) is None:
        raise ModelError(f"{text!r} is not {expected}. {valid_names.suggest_name(text)}", *path, text)
    return match


def _require_depth(name: str, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ModelError(f"A hierarchy has at most {MAX_DEPTH} levels; {name!r} is deeper.", "criteria", name)


def flatten_criteria(goal: str, criteria: NestedCriteria) -> NameGroups:
    children: NameGroups = {}

    def visit(parent: str, nested: NestedCriteria, depth: int) -> None:
        _require_depth(parent, depth)
        entries = _list_child_entries(parent, nested)
        names = tuple(name for name, _ in entries)
        if names and children.setdefault(parent, names) != names:
            problem = f"{parent!r} appears twice, with different criteria under it."
            remedy = "Comparisons are named after their parents, so give each its own name."
            raise ModelError(f"{problem} {remedy}", "criteria", parent)
        for name, subcriteria in entries:
            if subcriteria is not None:
                visit(name, subcriteria, depth + 1)

    if criteria is not None:
        visit(goal, criteria, 0)
    return children


def _list_child_entries(parent: str, criteria: NestedCriteria) -> list[tuple[str, NestedCriteria]]:
    if isinstance(criteria, set | frozenset) or not isinstance(criteria, Iterable):
        problem = f"Found {criteria!r} under {parent!r}. Give its criteria as a list or a dict"
        raise ModelError(f"{problem}; numbers belong in weights.", "criteria", parent)
    entries: list[tuple[str, NestedCriteria]] = []
    for entry in [criteria] if isinstance(criteria, Mapping | str) else criteria:
        if isinstance(entry, Mapping):
            entries += [(str(name), subcriteria) for name, subcriteria in entry.items()]
        elif isinstance(entry, list | tuple | set):
            problem = f"{entry!r}, under {parent!r}, has no parent of its own."
            raise ModelError(f"{problem} Write {{'Parent': {list(entry)!r}}}.", "criteria", parent)
        else:
            entries.append((str(entry), None))
    return entries


def traverse_hierarchy(goal: str, children: Mapping[str, Sequence[str]]) -> tuple[tuple[str, str, int], ...]:
    """List (criterion, parent, depth) in preorder. A criterion with several parents is expanded once."""
    rows: list[tuple[str, str, int]] = []
    expanded = {goal}

    def visit(path: tuple[str, ...]) -> None:
        _require_depth(path[-1], len(path) - 1)
        for name in children.get(path[-1], ()):
            if name in path:
                remedy = "Rename one of the two or, for feedback, use a network."
                raise ModelError(f"{name!r} is its own ancestor. {remedy}", "criteria", name)
            rows.append((name, path[-1], len(path)))
            if name in children and name not in expanded:
                expanded.add(name)
                visit((*path, name))

    visit((goal,))
    return tuple(rows)


def validate_clusters(clusters: Mapping[str, Sequence[str]]) -> NameGroups:
    """Return each cluster's nodes, or raise ModelError if a cluster is empty or a node is in two."""
    members: NameGroups = {}
    for name, nodes in zip(validate_names(clusters, "clusters"), clusters.values(), strict=True):
        members[name] = validate_names(nodes, "clusters", name)
        if not members[name]:
            raise ModelError(f"The cluster {name!r} has no nodes. List them, or remove it.", "clusters", name)
    node_count = len(validate_names((node for nodes in members.values() for node in nodes), "clusters"))
    if node_count > _MAX_NODES:
        raise ModelError(f"A network has at most {_MAX_NODES:,} nodes; this has {node_count:,}.", "clusters")
    return members


def add_goal_cluster(clusters: NameGroups, goal: str, link_sources: Iterable[str]) -> NameGroups:
    """Give `goal` its own cluster if it has links but is neither a node nor a cluster."""
    names = NameIndex([*clusters, *(node for nodes in clusters.values() for node in nodes)])
    if clusters and names.find(goal) is None and NameIndex(map(str, link_sources)).find(goal):
        return {goal: (goal,), **clusters}
    return clusters


def expand_clusters(
    clusters: NameGroups, links: Mapping[str, Sequence[str]], alternatives: str | Sequence[str]
) -> tuple[NameGroups, tuple[str, ...]]:
    """Replace cluster names in `links` and `alternatives` by their nodes. A node's name takes precedence."""
    if not clusters:
        raise ModelError("A network needs clusters, each with its nodes.", "clusters")
    nodes_by_name = clusters | {node: (node,) for nodes in clusters.values() for node in nodes}
    valid_names, expected = NameIndex(nodes_by_name), "a node or a cluster"
    children: dict[str, dict[str, None]] = {}
    for source, targets in links.items():
        source_nodes = nodes_by_name[resolve_name(source, valid_names, expected, "links")]
        for target in [targets] if isinstance(targets, str) else targets:
            name = resolve_name(target, valid_names, expected, "links", str(source))
            for node in source_nodes:
                target_nodes = [other for other in nodes_by_name[name] if other != node or name == node]
                children.setdefault(node, {}).update(dict.fromkeys(target_nodes))
    if isinstance(alternatives, str):
        alternatives = clusters[resolve_name(alternatives, NameIndex(clusters), "a cluster", "alternatives")]
    else:
        names = validate_names(alternatives, "alternatives")
        matches = [resolve_name(name, valid_names, expected, "alternatives") for name in names]
        alternatives = [node for match in matches for node in nodes_by_name[match]]
    return {node: tuple(targets) for node, targets in children.items()}, tuple(alternatives)


def _validate_groups(groups: Mapping[str, Iterable[str]], section: str) -> NameGroups:
    return {str(name): validate_names(members, section, str(name)) for name, members in groups.items()}


def validate_children(model: Model) -> NameGroups:
    """Order the parents as in an outline or, in a network, as in the supermatrix."""
    section = "links" if model.is_network else "criteria"
    groups = _validate_groups(model.children, section)
    children = {parent: items for parent, items in groups.items() if items}
    if model.is_network:
        return _validate_links(model, children)
    rows = traverse_hierarchy(model.goal, children)
    if len(rows) > _MAX_NODES:
        raise ModelError(f"A hierarchy has at most {_MAX_NODES:,} criteria; this has {len(rows):,}.", section)
    reachable = dict.fromkeys([model.goal, *(name for name, _, _ in rows)])
    for parent in children:
        if parent not in reachable:
            hint = NameIndex(reachable).suggest_name(parent)
            raise ModelError(f"{parent!r} is not under the goal. {hint}", section, parent)
    return {parent: children[parent] for parent in reachable if parent in children}


def _validate_links(model: Model, links: NameGroups) -> NameGroups:
    if not links:
        raise ModelError("A network needs links: for each node, the nodes that are compared for it.", "links")
    node_index = {node: index for index, node in enumerate(model.cluster_by_node)}
    for source, targets in links.items():
        for node in (source, *targets):
            if node not in node_index:
                hint = NameIndex(node_index).suggest_name(node)
                raise ModelError(f"{node!r} is not a node. {hint}", "links", source, node)
    get_index = node_index.__getitem__
    return {node: tuple(sorted(links[node], key=get_index)) for node in sorted(links, key=get_index)}


def validate_alternatives(model: Model) -> tuple[str, ...]:
    names = validate_names(model.alternatives, "alternatives")
    if model.is_network:
        nodes = NameIndex(model.cluster_by_node)
        matches = [resolve_name(name, nodes, "a node", "alternatives") for name in names]
        return validate_names(matches, "alternatives")
    if len(names) > _MAX_ALTERNATIVES:
        raise ModelError(f"A model has at most {_MAX_ALTERNATIVES:,} alternatives.", "alternatives")
    if not names and not model.children:
        raise ModelError("The model has no criteria and no alternatives. List one or both.", "goal")
    return names


def resolve_leaf_keys[T](
    model: Model, section: str, entries: Mapping[str, T], entry_type: type[T]
) -> dict[str, T]:
    """Return the measures or ratings in `entries`, keyed by the model's spelling of each leaf criterion."""
    if not entries:
        return {}
    if not all(isinstance(entry, entry_type) for entry in entries.values()):
        raise ModelError(f"Give each criterion in {section} as an ahpkit.{entry_type.__name__}.", section)
    if model.is_network or not model.alternatives:
        raise ModelError(f"{section.capitalize()} need a hierarchy with alternatives.", section)
    leaves = NameIndex(model.leaves)
    names = [resolve_name(leaf, leaves, "a leaf criterion", section) for leaf in entries]
    return dict(zip(validate_names(names, section), entries.values(), strict=True))


def validate_scales(model: Model) -> NameGroups:
    scales = _validate_groups(model.scales, "scales")
    names, ratings = NameIndex(scales), model.ratings
    used = {resolve_name(ratings[leaf].scale, names, "a scale", "ratings", leaf) for leaf in ratings}
    for scale, levels in scales.items():
        if not levels:
            raise ModelError(f"The scale {scale!r} has no levels. List them.", "scales", scale)
        if scale not in used:
            raise ModelError(
                f"Nothing is rated on the scale {scale!r}. Use it, or remove it.", "scales", scale
            )
    return scales


def order_values(values: Any, items: tuple[str, ...], *path: str, allow_missing: bool = False) -> list[Any]:
    """Return one value for each of `items`, from a mapping by name or a sequence in their order.

    With `allow_missing`, an item that the mapping omits gets None.
    """
    owner = path[-1]
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        expected = format_list(items, quote=True)
        raise ModelError(f"{owner!r} needs a value for each of {expected}; got {values!r}.", *path)
    if not hasattr(values, "items"):
        ordered = values.tolist() if hasattr(values, "tolist") else list(values)
        if len(ordered) != len(items):
            problem = f"{owner!r} has {len(ordered):,} values"
            raise ModelError(f"{problem}, but needs one for each of {format_list(items, quote=True)}.", *path)
        return ordered
    valid_names, values_by_item = NameIndex(items), {}
    for name, value in values.items():
        item = resolve_name(name, valid_names, f"among the items of {owner!r}", *path)
        if item in values_by_item:
            raise ModelError(f"{owner!r} has two values for {item!r}. Keep one.", *path, str(name))
        values_by_item[item] = value
    if len(values_by_item) < len(items) and not allow_missing:
        missing = format_list((item for item in items if item not in values_by_item), quote=True)
        raise ModelError(f"{owner!r} has no value for {missing}. Give one for each.", *path)
    return [values_by_item.get(item) for item in items]


def _validate_numbers(values: Any, items: tuple[str, ...], *path: str) -> tuple[float, ...]:
    numbers = []
    for item, value in zip(items, order_values(values, items, *path), strict=True):
        try:
            number = float(value)
        except TypeError, ValueError:
            number = math.nan
        if not (number == 0 or 1 / MAX_MAGNITUDE < number < MAX_MAGNITUDE):
            remedy = "Priorities are ratios, so give a number of 0 or more."
            raise ModelError(f"{path[-1]!r} has {value!r} for {item!r}. {remedy}", *path, item)
        numbers.append(number)
    if not any(numbers):
        raise ModelError(f"All the values of {path[-1]!r} are 0. At least one must be above 0.", *path)
    return tuple(numbers)


def validate_classes(model: Model) -> NameGroups:
    """Return each leaf criterion's own classes, in the order given."""
    if not model.classes:
        return {}
    if model.is_network or model.alternatives:
        remedy = "To classify alternatives, use scales and ratings."
        raise ModelError(f"Classes need a hierarchy without alternatives. {remedy}", "classes")
    leaves, groups = NameIndex(model.leaves), _validate_groups(model.classes, "classes")
    names = validate_names(
        (resolve_name(key, leaves, "a leaf criterion", "classes") for key in groups), "classes"
    )
    for key, classes in groups.items():
        if len(classes) < 2:
            raise ModelError(f"{key!r} needs at least two classes. List them, or remove it.", "classes", key)
    classes_by_leaf = dict(zip(names, groups.values(), strict=True))
    return {leaf: classes_by_leaf[leaf] for leaf in model.leaves if leaf in classes_by_leaf}


def validate_weights(model: Model) -> dict[str, dict[str, float]]:
    """Key the fixed weights by comparison and item, and check the comparisons' names and sizes."""
    items_by_name: NameGroups = {}
    for name, items, kind, _ in model.comparison_specs:
        if name in items_by_name:
            section = "scales" if kind == "levels" else "criteria"
            raise ModelError(f"Two comparisons would be named {name!r}. Rename one of them.", section, name)
        items_by_name[name] = items
    valid_names, weights = NameIndex(items_by_name), {}
    for key, values in model.weights.items():
        name = resolve_name(key, valid_names, "a comparison of this model", "weights")
        if name in weights:
            raise ModelError(f"{name!r} has two sets of weights. Keep one.", "weights", str(key))
        items = items_by_name[name]
        weights[name] = dict(zip(items, _validate_numbers(values, items, "weights", str(key)), strict=True))
    for name, items in items_by_name.items():
        if len(items) > MAX_ITEMS and name not in weights:
            problem = f"{name!r} would compare {len(items):,} items in pairs, and the limit is {MAX_ITEMS}."
            remedy = "Give it measures, ratings or weights, or split the items into groups."
            raise ModelError(f"{problem} {remedy}", "criteria", name)
    return weights
