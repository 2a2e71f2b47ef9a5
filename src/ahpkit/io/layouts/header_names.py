"""Separating two names from the wording around them, given all headers split at their separator.

One header does not suffice. All together do: an item occurs on the left in some and on the right in others,
whereas the wording keeps its side.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ahpkit.study.names import normalize_name

MAX_WORDS = 20
_BREAK = r"[?？:：\]]\s*|\s[-–—|>]\s|\s*\[|\s\((?![^()]*\))"
_ENUMERATOR = (
    r"^\(?(?:(?i:question |pair |q|p|no\.? ?)?\d+(?:[._]\d+)*[a-z]?[.):_ ]\s?|[A-Za-z][.)]\s|[A-Z]\d+[.)]\s)"
)
_SUFFIX = r"\s?\([^()]*\)(?=\.?$|\s?[-–?:\]])|\.\d+$|[.!]\s+(?=[A-Z])|\s(?:wrt|w\.r\.t\.|with respect to|in terms of|regarding)\s"
STRIPPED_CHARACTERS = ' "“”„«»*¿?,;:_-–—[]'
_WORD_BOUNDARY = re.compile(r"[\s_./-]+")

# The text before and after a separator.
type Halves = tuple[str, str]


class HeaderPair(NamedTuple):
    """A header, split into the two names and the text around them."""

    before: str
    first: str
    second: str
    after: str

    @property
    def items(self) -> tuple[str, str]:
        """The keys of the two names."""
        return normalize_name(self.first), normalize_name(self.second)

    @property
    def key(self) -> frozenset[str]:
        """The unordered pair."""
        return frozenset(self.items)


def find_common_prefix(texts: Sequence[str]) -> str:
    """Return the longest run of words with which at least 80 % of `texts` start."""
    median = sorted(texts)[len(texts) // 2]
    prefixes = [median[: match.end()] for match in _WORD_BOUNDARY.finditer(median)][: 5 * MAX_WORDS]
    common = (
        prefix
        for prefix in prefixes[::-1]
        if sum(text.startswith(prefix) for text in texts) >= 0.8 * len(texts)
    )
    return next(common, "")


@lru_cache(maxsize=4096)
def list_first_names(text: str, joiner: str) -> tuple[str, ...]:
    """Return the names in which the text before a separator may end, the longest first."""
    breaks = re.finditer("|".join(filter(None, (_ENUMERATOR, _BREAK, joiner))), text)
    return _strip_names(text[start:] for start in (0, *(match.end() for match in breaks)))


@lru_cache(maxsize=4096)
def list_second_names(text: str, joiner: str) -> tuple[str, ...]:
    """Return the names with which the text after a separator may start, the longest first."""
    stops = [match.start() for match in re.finditer("|".join(filter(None, (_BREAK, _SUFFIX, joiner))), text)]
    return _strip_names(text[:stop] for stop in (len(text), *reversed(stops)))


def _strip_names(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_strip_name, texts)))) or ("",)


def _strip_name(text: str) -> str:
    name = text.strip(STRIPPED_CHARACTERS)
    if name.count("(") != name.count(")") or (name[:1] == "(" and name.find(")") == len(name) - 1):
        name = name.strip("()" + STRIPPED_CHARACTERS)
    if name.count("[") > name.count("]") and f"{name}]" in text:
        name += "]"
    return name[1:-1] if len(name) > 2 and name[0] + name[-1] in ("''", "‘’") else name


def extract_pairs(halves: Mapping[int, Halves], joiner: str) -> dict[int, HeaderPair]:
    lefts = {left: list_first_names(left, joiner) for left, _ in halves.values()}
    rights = {right: list_second_names(right, joiner) for _, right in halves.values()}
    firsts = _select_names(lefts, rights, Counter(left for left, _ in halves.values()))
    seconds = _select_names(rights, lefts, Counter(right for _, right in halves.values()))
    firsts, seconds = _remove_wording(firsts, seconds)
    if (restored := _restore_parentheses(firsts, seconds, halves.values())) != seconds:
        firsts, seconds = _remove_wording(
            firsts, restored
        )  # A restored name may be the only one on both sides.
    first_keys = set(map(normalize_name, firsts.values()))
    are_sentences = all(right.endswith(".") for right in rights)
    pairs = {}
    for column, (left, right) in halves.items():
        first, second = firsts[left], seconds[right]
        if are_sentences and normalize_name(second) not in first_keys:
            second = second.removesuffix(".")
        if first and second and normalize_name(first) != normalize_name(second):
            pairs[column] = HeaderPair(left[: left.rfind(first)], first, second, right.partition(second)[2])
    return pairs


def _select_names(
    candidates: Mapping[str, tuple[str, ...]],
    opposite: Mapping[str, tuple[str, ...]],
    counts: Mapping[str, int],
) -> dict[str, str]:
    """Select each text's name: the longest that `opposite` has too, or else one that is trimmed as those are."""
    opposite_keys = {normalize_name(name) for names in opposite.values() for name in names}
    shared = {
        text: name
        for text, names in candidates.items()
        if (name := next((name for name in names if normalize_name(name) in opposite_keys), ""))
    }
    depth_counts = Counter(
        len(candidates[text]) - candidates[text].index(name) for text, name in shared.items()
    )
    depth = max(depth_counts, key=lambda depth: (depth_counts[depth], -depth), default=1)
    shortest_counts = Counter(names[-1] for names in candidates.values())
    templates = {text.replace(name, "\0", 1) for text, name in shared.items() if name != candidates[text][0]}

    def select_unshared_name(text: str, names: tuple[str, ...]) -> str:
        if matches := [name for name in names if text.replace(name, "\0", 1) in templates]:
            return matches[0]
        is_whole = shared and not templates and counts[text] > 1 and shortest_counts[names[-1]] == 1
        return names[0] if is_whole else names[-min(depth, len(names))]

    return {text: shared.get(text) or select_unshared_name(text, names) for text, names in candidates.items()}


def _restore_parentheses(
    firsts: Mapping[str, str], seconds: Mapping[str, str], halves: Iterable[Halves]
) -> dict[str, str]:
    """Return `seconds` with "(net)" restored to "Price", if it follows no other name and is not itself an item."""
    matches = {
        text: re.match(r"\s?\([^()]*\)", text[text.find(name) + len(name) :])
        for text, name in seconds.items()
    }
    entries = {text: (seconds[text], match[0] if match else "") for text, match in matches.items()}
    name_counts, suffix_counts = (
        Counter(entry[index] for entry in set(entries.values())) for index in (0, 1)
    )
    first_keys = set(map(normalize_name, firsts.values()))
    item_keys = first_keys | set(map(normalize_name, seconds.values()))
    self_pairs = {entries[right] for left, right in halves if firsts[left] == seconds[right]}

    def belongs_to_name(name: str, suffix: str) -> bool:
        is_exclusive = name_counts[name] == suffix_counts[suffix] == 1 < len(suffix_counts)
        is_ambiguous = normalize_name(name) in first_keys or normalize_name(suffix.strip(" ()")) in item_keys
        return (name, suffix) in self_pairs or (is_exclusive and not is_ambiguous)

    return {text: "".join(entry) if belongs_to_name(*entry) else entry[0] for text, entry in entries.items()}


def _remove_wording(firsts: dict[str, str], seconds: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Remove unpunctuated words before the first names and after the second, if that reduces the item count."""
    first_splits = {name: _split_wording(name, is_first=True) for name in firsts.values()}
    second_splits = {name: _split_wording(name, is_first=False) for name in seconds.values()}
    lefts, rights = _trim_names(first_splits, second_splits), _trim_names(second_splits, first_splits)
    if len(set(map(normalize_name, (*lefts.values(), *rights.values())))) >= len(
        set(map(normalize_name, (*lefts, *rights)))
    ):
        return firsts, seconds
    return {text: lefts[name] for text, name in firsts.items()}, {
        text: rights[name] for text, name in seconds.items()
    }


def _split_wording(name: str, *, is_first: bool) -> list[Halves]:
    """Return each (wording, name) that a split between two words gives, the longest name first."""
    matches = list(_WORD_BOUNDARY.finditer(name))
    if is_first:
        splits = [(name[: match.end()], name[match.end() :]) for match in matches[-MAX_WORDS:]]
    else:
        splits = [(name[match.start() :], name[: match.start()]) for match in reversed(matches[:MAX_WORDS])]
    return [
        ("", name),
        *((_mask_numbers(wording), rest) for wording, text in splits if (rest := _strip_name(text))),
    ]


def _mask_numbers(text: str) -> str:
    return re.sub(r"\d+", "0", text.casefold())


def _trim_names(
    splits: Mapping[str, Collection[Halves]], opposite: Mapping[str, Collection[Halves]]
) -> dict[str, str]:
    """Remove wording that occurs beside several names, one of which `opposite` has too."""
    opposite_keys = {normalize_name(name) for entries in opposite.values() for _, name in entries}
    support = Counter(
        next((wording for wording, name in entries if normalize_name(name) in opposite_keys), "")
        for entries in splits.values()
    )
    distinct = {(wording, normalize_name(name)) for entries in splits.values() for wording, name in entries}
    name_counts = Counter(wording for wording, _ in distinct)
    opposite_names = list(map(_mask_numbers, opposite))
    wordings = {
        wording
        for wording in support
        if wording and name_counts[wording] > 1
        if not any(name.startswith(wording) or name.endswith(wording) for name in opposite_names)
    }
    return {
        text: max(
            (entry for entry in entries if entry[0] in wordings),
            key=lambda entry: support[entry[0]],
            default=("", text),
        )[1]
        for text, entries in splits.items()
    }
