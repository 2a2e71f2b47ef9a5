"""Lists as people type them: with indentation, dashes or numbers."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from ahpkit.errors import AhpError

_MARKER = re.compile(
    r"(?P<bullet>[-*•◦▪·–—])(?:\s+|(?=[^\W\d]))"
    r"|\(?(?P<ordinal>\d{1,3}(?:\.\d{1,3})*|[A-Za-z])(?P<closer>[.)]?)(?:\s+|(?<=[.)])(?=[^\W\d]))"
)


class ListEntry(NamedTuple):
    """A line without its marker. `depth` is 0 at the top level."""

    depth: int
    text: str


def parse_list(text: str) -> list[ListEntry]:
    """Return the entries of `text`. A deeper indentation or another style of marker begins a nested level.

    >>> [tuple(entry) for entry in parse_list("1. Cost\\n- Fuel\\n- Tolls\\n2. Time")]
    [(0, 'Cost'), (1, 'Fuel'), (1, 'Tolls'), (0, 'Time')]
    """
    levels: list[tuple[int, str]] = []  # The indentation and the style of each open level.
    entries = []
    for number, indentation, style, name in _split_markers(text):
        is_outdented = bool(levels) and indentation < levels[-1][0]
        levels = [level for level in levels if level[0] <= indentation]
        aligned = [index for index, level in enumerate(levels) if level[0] == indentation]
        if is_outdented and not aligned:
            raise AhpError(
                f"Line {number}: {name!r} lines up with nothing above it, so its parent is unclear. "
                "Give it the same indentation as its siblings."
            )
        if (indentation, style) in levels:
            del levels[levels.index((indentation, style)) :]
        elif aligned and (is_outdented or not style):
            del levels[aligned[0] :]
        levels.append((indentation, style))
        entries.append(ListEntry(len(levels) - 1, name))
    return entries


def parse_flat_list(text: str) -> list[str]:
    """Return each line without its indentation and marker."""
    return [name for *_, name in _split_markers(text)]


def _split_markers(text: str) -> list[tuple[int, int, str, str]]:
    """Return the number, the indentation, the marker's style ("" for none) and the text of each non-empty line."""
    lines = {number: line.expandtabs(4) for number, line in enumerate(text.splitlines(), 1) if line.strip()}
    matches = {number: match for number, line in lines.items() if (match := _MARKER.match(line.strip()))}
    numbers_by_style = defaultdict(list)
    for number, match in matches.items():
        numbers_by_style[_get_style(match)].append(number)
    # An ordinal such as 2.1 is a marker only below the ordinal 2, which is then one too.
    ordinals = {match["ordinal"] for match in matches.values() if match["ordinal"]}
    parent_ordinals = {ordinal.rpartition(".")[0] for ordinal in ordinals} & ordinals
    has_plain_sibling = any(number not in matches and not line[0].isspace() for number, line in lines.items())
    styles = {
        number: style
        for style, numbers in numbers_by_style.items()
        if _is_list_style([matches[number] for number in numbers], parent_ordinals, has_plain_sibling)
        for number in numbers
    }
    return [
        (
            number,
            len(line) - len(line.lstrip()),
            styles.get(number, ""),
            line.strip()[matches[number].end() if number in styles else 0 :],
        )
        for number, line in lines.items()
    ]


def _get_style(match: re.Match[str]) -> str:
    """Return a key that the markers of one level share, such as "1.1" for 2.3, or "a" for (c)."""
    ordinal = match["ordinal"] or ""
    style = re.sub(r"[A-Z]", "A", re.sub(r"[a-z]", "a", re.sub(r"\d+", "1", ordinal)))
    return match["bullet"] or (style if match["closer"] or "." in ordinal else f"{style} ")


def _is_list_style(matches: list[re.Match[str]], parent_ordinals: set[str], has_plain_sibling: bool) -> bool:
    """Tell whether `matches` of one style are markers, and not the start of names such as "2 rooms" or "J. Smith"."""
    first = matches[0]
    if first["bullet"]:
        return len(matches) > 1 or first[0][-1].isspace()
    ordinals = [match["ordinal"] for match in matches]
    if "." in ordinals[0]:
        return all(ordinal.rpartition(".")[0] in parent_ordinals for ordinal in ordinals)
    if ordinals[0].isdecimal() and not parent_ordinals.isdisjoint(ordinals):
        return True
    if not first["closer"] or (len(matches) == 1 and (has_plain_sibling or ordinals != ["1"])):
        return False
    codes = [ord(ordinal.lower()[0]) - ord("a") for ordinal in ordinals]
    return ordinals[0].isdecimal() or all(
        code in (0, previous + 1) for previous, code in pairwise([-1, *codes])
    )
