"""Inferring the hierarchy of a survey whose comparisons are named after their parents."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from ahpkit.errors import AhpError, find_nearest_name
from ahpkit.formatting import format_list
from ahpkit.messages import Message
from ahpkit.study.model import Model
from ahpkit.study.names import NameIndex, normalize_name_set

_MAX_NOTES = 8
_MIN_TYPO_SIMILARITY = 0.75
_CONSEQUENCE = "so only local weights are given"

type Children = Mapping[str, tuple[str, ...]]


def infer_model(comparisons: Mapping[str, Sequence[str]]) -> tuple[Model | None, tuple[Message, ...]]:
    """Return the hierarchy that the comparisons' names and items form, or else notes with the reason.

    The model spells each parent as its comparison does, so that the judgments match it by name.

    >>> model, notes = infer_model({"Trip": ["Cost", "Time"], "cost": ["Bus", "Car"], "Time": ["Car", "Bus"]})
    >>> model.leaves, model.alternatives
    (('cost', 'Time'), ('Bus', 'Car'))
    """
    if len(comparisons) < 2:
        return None, ()
    parents = NameIndex(comparisons)
    children: dict[str, tuple[str, ...]] = {}
    for name, items in comparisons.items():
        matches = {item: parents.find(item) or item for item in items}
        children[name] = tuple(item if matches[item] in (name, *items) else matches[item] for item in items)
    non_roots = {item for name, items in children.items() for item in items if item != name}
    roots = [name for name in children if name not in non_roots]
    if not roots:
        text = (
            f"The comparisons refer to each other in a circle, {_CONSEQUENCE}. A network needs a model file."
        )
        return None, (Message("comparisons_cyclic", text),)
    if len(roots) > 1:
        return None, _explain_extra_roots(children, roots)
    terminal = {name: items for name, items in children.items() if children.keys().isdisjoint(items)}
    item_sets = {name: normalize_name_set(items) for name, items in terminal.items()}
    alternatives: tuple[str, ...] = ()
    if _has_alternatives(list(item_sets.values())):
        [(commonest, _)] = Counter(item_sets.values()).most_common(1)
        leaves = [name for name, keys in item_sets.items() if keys == commonest]
        alternatives = children[leaves[0]]
        children = {name: items for name, items in children.items() if name not in leaves}
        if note := _check_alternatives(children, terminal, leaves):
            return None, (note,)
    try:
        return Model(roots[0], children, alternatives), ()
    except AhpError as error:
        reason = t"The comparisons form no hierarchy, {_CONSEQUENCE}. {error.message}"
        return None, (Message("hierarchy_invalid", reason),)


def _has_alternatives(item_sets: list[frozenset[str]]) -> bool:
    """Tell whether two of `item_sets` are equal, or all are variants of the first, rather than subcriteria."""
    if len(item_sets) < 2:
        return False
    first, *others = item_sets

    def is_variant(keys: frozenset[str]) -> bool:
        are_typos = all(get_close_matches(key, first - keys, 1, _MIN_TYPO_SIMILARITY) for key in keys - first)
        return 2 * len(keys & first) > len(first) or (bool(keys & first) and are_typos)

    return len(set(item_sets)) < len(item_sets) or all(map(is_variant, others))


def _check_alternatives(children: Children, terminal: Children, leaves: list[str]) -> Message | None:
    """Return a note unless every leaf criterion compares the same alternatives, as `leaves` do."""
    alternatives = NameIndex(terminal[leaves[0]])
    for name, items in terminal.items():
        unknown = [item for item in items if alternatives.find(item) is None]
        if name not in leaves and len(unknown) < len(items):
            detail = "It lacks some."
            if unknown:
                nearest = find_nearest_name(unknown[0], terminal[leaves[0]])
                hint = (
                    _format_rename(unknown[0], nearest)
                    if nearest
                    else f" {alternatives.suggest_name(unknown[0])}"
                )
                detail = f"{unknown[0]!r} is not among them.{hint}"
            return Message(
                "alternatives_differ",
                t"{name!r} does not compare the same alternatives as {leaves[0]!r}, {_CONSEQUENCE}. {detail}",
            )
    criteria = (item for items in children.values() for item in items)
    if uncompared := [item for item in criteria if item not in children and item not in leaves]:
        return Message(
            "alternatives_uncompared",
            t"The alternatives are compared for {format_list(leaves, quote=True)} but not for "
            t"{format_list(uncompared, quote=True)}, {_CONSEQUENCE}. Add those comparisons, or give a model file.",
        )
    return None


def _format_rename(name: str, nearest: str) -> str:
    """Return the sentence that offers the two lines of a mapping file that correct `name`. JSON strings are YAML."""
    entry = ": ".join(json.dumps(text, ensure_ascii=False) for text in (name, nearest))
    return f" Did you mean {nearest!r}? Then these lines in a mapping file correct it:\nnames:\n  {entry}"


def _explain_extra_roots(children: Children, roots: list[str]) -> tuple[Message, ...]:
    leaves = dict.fromkeys(item for items in children.values() for item in items if item not in children)
    subtree_counts = {root: sum(item in children for item in children[root]) for root in roots}
    roots = sorted(roots, key=lambda root: -subtree_counts[root])
    nearest = {
        root: find_nearest_name(root, (item for item in leaves if item not in children[root]))
        for root in roots[: _MAX_NOTES + 1]
    }
    # The goal is the root with the most comparisons under it or, among equals, one that resembles no item.
    del nearest[max(nearest, key=lambda root: (subtree_counts[root], not nearest[root]))]
    if len(roots) == len(children) and not any(nearest.values()):
        note = Message(
            "comparisons_unrelated",
            t"No comparison is named after an item of another ({format_list(roots, quote=True)}), {_CONSEQUENCE}. "
            t"For global weights, name each after its parent, or give a model file.",
        )
        return (note,)
    hints = {root: _format_rename(root, item) if item else "" for root, item in nearest.items()}
    return tuple(
        Message(
            "comparison_without_parent",
            t"The comparison {root!r} is named after no item, {_CONSEQUENCE}. "
            t"Name it after its parent, or give a model file.{hint}",
        )
        for root, hint in hints.items()
    )
