"""Parsing the pair in each column's header: "Cost vs Time", "cost_time", "Rate cost and time, please"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from ahpkit.io.layouts.header_names import (
    MAX_WORDS,
    STRIPPED_CHARACTERS,
    Halves,
    extract_pairs,
    find_common_prefix,
    list_first_names,
    list_second_names,
)
from ahpkit.io.layouts.header_names import HeaderPair as HeaderPair
from ahpkit.matrix.graph import group_edges_by_component
from ahpkit.matrix.pair_indexing import count_pairs
from ahpkit.study.names import normalize_name

_MAX_HEADER_LENGTH, _MAX_SPLITS = 1500, 12

_VERSUS = re.compile(
    r"[\s_.-]{0,3}(?:(?<![^\W\d_])(?i:versus|v\.?s|v/s)(?![^\W\d_])|(?<=\w)[Vv]s(?=[A-Z])|(?<=[^\x00-\u2dff])(?i:vs)|↔|⟷|<-+>|<=>)"
    r"(?:\.|[\s_-]{0,3})\s?"
)
_COMPARED_WITH = (
    r"(?:is |are )?(?:more \w+|better|preferable) (?:than|to)|(?:as |when )?compared (?:to|with)|"
    r"in comparison (?:to|with)|relative to|against|frente a|dibanding\w*"
)
_REFERENCE_FIRST = re.compile(
    r"(?P<before>|.{0,200}?[.:,)?\]-] )(?:when |as )?(?:compared (?:to|with)|in comparison (?:to|with)|relative to) "
    r"(?P<reference>[^,?]{1,200}),? (?:how [\w ]{1,40}? (?:is|are|do you (?:find|rate|consider)) |(?<=, )(?!how |which |what ))"
    r"(?P<subject>[^,?:]{1,200}?)(?: (?:is|are))?[?:.… ]*",
    re.IGNORECASE,
)
# Each is tried separately, since one language's "or" is part of a name in another.
_CONJUNCTIONS = "or and & v v. x × over to with than o u ou oder of y e et und en contra gegen или и"
_PUNCTUATION = (
    r"\s*[:：]\s*",
    r"\s*/\s*",
    r"\s*\|\s*",
    r"\s+[-–—]+\s+",
    r"\s*(?:与|和|と|对|対|还是)\s*",
    r",\s*",
)
_JOINERS = (r"_+", r"[-–]", r"\.", r" ")  # These also occur within a name, so a name may end at any of them.
_COMMON_SEPARATORS = (r",\s*", r"\.", r" ")  # These count only if the pairs form a cycle.
_CONCATENATED_CODES = (r"([A-Za-z])", r"([A-Za-z]{1,3}\d{1,2})", r"([A-Z][a-z]+)")


class HeaderReading(NamedTuple):
    """One way to parse a row of headers. `cyclic` is from `find_cyclic_columns`; `is_explicit` marks "vs"."""

    pairs: dict[int, HeaderPair]
    cyclic: set[int]
    is_explicit: bool = False


@lru_cache(maxsize=256)  # A workbook often repeats one sheet for each respondent.
def find_header_readings(headers: tuple[str, ...], *, split_codes: bool = True) -> list[HeaderReading]:
    """Return the ways in which `headers` may name pairs, the best first. `split_codes` also tries "AB".

    >>> best = find_header_readings(("id", "Rate cost and time", "Rate cost and risk", "Rate time and risk"))[0]
    >>> [(pair.first, pair.second) for pair in best.pairs.values()]
    [('cost', 'time'), ('cost', 'risk'), ('time', 'risk')]
    """
    texts = {
        index: _put_subject_first(text)
        for index, text in enumerate(headers)
        if 1 < len(text) <= _MAX_HEADER_LENGTH
    }
    readings = [
        HeaderReading(pairs, find_cyclic_columns(pairs), True) for pairs in _split_headers(texts, _VERSUS)
    ]

    def add_readings(candidates: Iterable[dict[int, HeaderPair]], *, needs_cycle: bool) -> None:
        for pairs in candidates:
            if (cyclic := find_cyclic_columns(pairs)) or not needs_cycle:
                readings.append(HeaderReading(pairs, cyclic))

    if not any(reading.cyclic for reading in readings):
        for separator in _list_separators(texts.values()):
            candidates = _split_headers(
                texts, re.compile(separator), separator if separator in _JOINERS else ""
            )
            add_readings(candidates, needs_cycle=separator in _COMMON_SEPARATORS)
        if split_codes:
            add_readings((_split_codes(texts, code) for code in _CONCATENATED_CODES), needs_cycle=True)
    if not any(
        reading.cyclic for reading in readings
    ):  # In any language, the word for "or" is in every header.
        word_counts = Counter(word for text in texts.values() for word in dict.fromkeys(text.split()[1:-1]))
        for word in (word for word, count in word_counts.most_common(MAX_WORDS) if count > 2):
            add_readings(_split_headers(texts, re.compile(rf"\s{re.escape(word)}\s")), needs_cycle=True)
    return sorted((reading for reading in readings if reading.pairs), key=_score_reading, reverse=True)


def contains_versus(text: str) -> bool:
    return bool(_VERSUS.search(text))


def find_cyclic_columns(pairs: Mapping[int, HeaderPair]) -> set[int]:
    """Return the columns whose connected component has a triangle of pairs or is a ring, as chance rarely gives."""
    edges = {column: pair.items for column, pair in pairs.items()}
    neighbours = defaultdict(set)
    for first, second in edges.values():
        neighbours[first].add(second)
        neighbours[second].add(first)
    cyclic: set[int] = set()
    for component in group_edges_by_component(edges):
        firsts, seconds = zip(*map(edges.__getitem__, component), strict=True)
        is_ring = len(set(firsts)) > 2 and set(firsts) == set(seconds)
        if is_ring or any(neighbours[a] & neighbours[b] for a, b in zip(firsts, seconds, strict=True)):
            cyclic.update(component)
    return cyclic


def _put_subject_first(text: str) -> str:
    """Rewrite "Compared with Time, how important is Cost?" as "Cost vs Time"."""
    match = _REFERENCE_FIRST.fullmatch(text)
    if not match or contains_versus(text) or re.search(r" (?:or|than) ", match["subject"]):
        return text
    return f"{match['before']}{match['subject']} vs {match['reference']}"


def _list_separators(texts: Iterable[str]) -> list[str]:
    words = {word for text in texts for word in re.split(r"[\s_-]|\.(?! )", text.casefold())}
    conjunctions = (_COMPARED_WITH, *(re.escape(word) for word in _CONJUNCTIONS.split() if word in words))
    return [*(rf"(?i)\s(?:{word})\s|[_.-](?:{word})[_.-]" for word in conjunctions), *_PUNCTUATION, *_JOINERS]


def _score_reading(reading: HeaderReading) -> int:
    """Count the cyclic columns, with a weight of 4 for those of a comparison that has all its pairs."""
    score = 0
    for component in group_edges_by_component(
        {column: reading.pairs[column].items for column in reading.cyclic}
    ):
        keys = {reading.pairs[column].key for column in component}
        score += len(component) * (4 if len(keys) == count_pairs(len(frozenset().union(*keys))) else 1)
    return score


def _split_codes(texts: Mapping[int, str], code: str) -> dict[int, HeaderPair]:
    """Split two codes that have no separator, as in "Comp AB", and return the cyclic columns."""
    pattern = re.compile(rf"(?<![^\W\d_]){code}{code}(?![^\W\d_])")
    pairs = {
        column: HeaderPair(text[: match.start()], match[1], match[2], text[match.end() :])
        for column, text in texts.items()
        if (match := pattern.search(text)) and normalize_name(match[1]) != normalize_name(match[2])
    }
    return {column: pairs[column] for column in sorted(find_cyclic_columns(pairs))}


def _split_headers(
    texts: Mapping[int, str], separator: re.Pattern[str], joiner: str = ""
) -> Iterator[dict[int, HeaderPair]]:
    """Split each header at its best, its last and its first `separator`. Names may also end at `joiner`."""
    splits = {}
    for column, text in texts.items():
        candidates = [(text[: match.start()], text[match.end() :]) for match in separator.finditer(text)]
        candidates = [
            halves for halves in candidates if all(half.strip(STRIPPED_CHARACTERS) for half in halves)
        ]
        if 0 < len(candidates) <= _MAX_SPLITS:
            splits[column] = candidates
    if all(len(candidates) == 1 for candidates in splits.values()):
        halves_by_column = {column: halves for column, [halves] in splits.items()}
        yield (pairs := extract_pairs(halves_by_column, joiner))
        if len(splits) > 2 and not find_cyclic_columns(pairs):
            # Words may follow every first name: "Cost for you" compared with "Time".
            suffix = find_common_prefix([left[::-1] for left, _ in halves_by_column.values()])[::-1]
            trimmed = {
                column: (left.removesuffix(suffix), right) for column, [(left, right)] in splits.items()
            }
            if suffix and find_cyclic_columns(pairs := extract_pairs(trimmed, joiner)):
                yield pairs
        return
    prefix = find_common_prefix([texts[column] for column in splits])

    def get_keys(halves: Halves) -> list[str]:
        names = list_first_names(halves[0].removeprefix(prefix), ""), list_second_names(halves[1], "")
        return [normalize_name(candidates[-1]) for candidates in names]

    counts = Counter(
        key for candidates in splits.values() for halves in candidates for key in get_keys(halves)
    )

    def count_keys(halves: Halves) -> list[int]:
        return sorted(counts[key] for key in get_keys(halves))

    yield extract_pairs(
        {column: max(candidates, key=count_keys) for column, candidates in splits.items()}, joiner
    )
    for index in (-1, 0):
        yield extract_pairs({column: candidates[index] for column, candidates in splits.items()}, joiner)
