"""Recognizing each criterion's own classes, such as Low, Medium and High, in a survey without a model."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from ahpkit.study.hierarchy_inference import infer_model
from ahpkit.study.model import Model
from ahpkit.study.names import NameIndex, normalize_name, normalize_name_set

type Comparisons = Mapping[str, Sequence[str]]

_ORDINAL_WORDS = frozendict(
    (word, position)
    for position, words in {
        -4: "none nil",
        -1: "low poor bad weak small near unsuitable bajo baja baixo baixa faible niedrig gering rendah düşük 低",
        0: "medium moderate mid middle average fair medio media médio média moderado moderada moyen moyenne mittel "
        "sedang orta 中",
        1: "high good strong large far suitable alto alta élevé élevée fort forte hoch tinggi yüksek 高",
        4: "excellent extreme",
    }.items()
    for word in words.split()
)
_INTENSIFIERS = frozendict(very=2, muy=2, muito=2, très=2, sehr=2, sangat=2, çok=2, highly=2, extremely=3)
_NUMBER = r"-?\d+(?:[.,]\d+)*"
_UNIT = r" ?[^\d\s<>]{0,8}"
_OPEN_BAND = re.compile(rf"([<>≤≥])=? ?({_NUMBER}){_UNIT}|({_NUMBER}){_UNIT} ?\+")
_CLOSED_BAND = re.compile(rf"({_NUMBER}){_UNIT}? ?(?:[-–—~]|to) ?{_NUMBER}{_UNIT}")


def _parse_bound(text: str) -> float:
    """Parse a band's bound only to order it, so a comma before three digits groups thousands."""
    digits = re.sub(r"(?<=[1-9]),(?=\d{3})|(?<=\d0),(?=\d{3})", "", text).replace(",", ".")
    return float(digits.replace(".", "") if digits.count(".") > 1 else digits)


def get_class_position(name: str) -> tuple[float, int] | None:
    """Return a key that orders an ordinal word or a numeric band; None for any other name.

    >>> sorted([">1000 m", "<500 m", "500-1000 m"], key=get_class_position), get_class_position("Bus")
    (['<500 m', '500-1000 m', '>1000 m'], None)
    """
    if match := _OPEN_BAND.fullmatch(name):
        return _parse_bound(match[2] or match[3]), -1 if match[1] in ("<", "≤") else 1
    if match := _CLOSED_BAND.fullmatch(name):
        return _parse_bound(match[1]), 0
    match re.split(r"[\s_-]+", name.casefold()):
        case [word] if word in _ORDINAL_WORDS:
            return _ORDINAL_WORDS[word], 0
        case [intensifier, word] if intensifier in _INTENSIFIERS and word in _ORDINAL_WORDS:
            return _INTENSIFIERS[intensifier] * _ORDINAL_WORDS[word], 0
    return None


def are_classes(items: Sequence[str]) -> bool:
    """Tell whether every one of `items` is an ordinal word or a numeric band."""
    return all(map(get_class_position, items))


def find_lowest_comparisons(comparisons: Comparisons) -> dict[str, Sequence[str]]:
    """Return the comparisons that are named after an item, and after whose items no comparison is named."""
    parents, all_items = (
        NameIndex(comparisons),
        NameIndex(item for items in comparisons.values() for item in items),
    )
    return {
        name: items
        for name, items in comparisons.items()
        if all_items.find(name) and not any(map(parents.find, items))
    }


def find_sharing_comparisons(comparisons: Comparisons) -> list[str]:
    """Return the names of those `comparisons` that have an item in common with another."""
    counts = Counter(key for items in comparisons.values() for key in normalize_name_set(items))
    return [
        name
        for name, items in comparisons.items()
        if any(counts[normalize_name(item, for_lookup=True)] > 1 for item in items)
    ]


def infer_class_model(comparisons: Comparisons, class_names: Collection[str]) -> Model | None:
    """Return the hierarchy in which the comparisons `class_names` hold classes; None if they form no hierarchy.

    So do the lowest comparisons beside them: land use, say, whose classes have no order.
    """
    lowest = find_lowest_comparisons(comparisons)
    # Distinct placeholders keep the classes from being inferred to be alternatives.
    placeholders = {name: [f"{index}\0", f"{index}\0\0"] for index, name in enumerate(lowest)}
    if (outline := infer_model({**comparisons, **placeholders})[0]) is None:
        return None
    classes: dict[str, Sequence[str]] = {}
    for siblings in outline.children.values():
        if any(name in class_names for name in siblings):
            classes |= {name: lowest[name] for name in siblings if name in lowest}
    for name, items in classes.items():
        classes[name] = (
            sorted(items, key=lambda item: get_class_position(item) or ()) if are_classes(items) else items
        )
    children = {
        name: tuple(lowest.get(name, items))
        for name, items in outline.children.items()
        if name not in classes
    }
    return Model(outline.goal, children, classes={name: tuple(items) for name, items in classes.items()})
