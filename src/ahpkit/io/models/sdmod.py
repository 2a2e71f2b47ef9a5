"""Parsing the data blocks of a SuperDecisions .sdmod file. The Tcl commands around them are never run."""

import re
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from ahpkit.errors import AhpError
from ahpkit.formatting import format_count
from ahpkit.io.models.study_builder import LineError
from ahpkit.matrix.scales import MAX_RATIO
from ahpkit.matrix.validation import MAX_ITEMS
from ahpkit.study.model_validation import MAX_DEPTH

_STORED_DECIMALS = 6
_LINE = re.compile(r".*\n?")
_COMMAND = re.compile(
    r"^[ \t]*(?:set name (?P<name>.*)"
    r"|(?P<push>set subNumb \[makeNodeHaveSub )"
    r"|(?P<pop>set net \[lindex \$bkupnet end\])"
    r"|(?P<network>c-network readAllCompares .*\{)"
    r"|(?P<ratings>ratings new .*\{)"
    r"|setNetFormula \$net \{\{?(?P<formula>[^{}]*))",
    re.MULTILINE,
)


class SdmodComparison(NamedTuple):
    """Items, and the judged pairs among them as (a, b, ratio of a to b)."""

    items: list[str]
    pairs: list[tuple[str, str, float]]


class SdmodNetwork(NamedTuple):
    """Clusters with their nodes, each cluster's comparison of clusters, and each node's comparisons."""

    clusters: dict[str, list[str]]
    cluster_comparisons: dict[str, SdmodComparison]
    node_comparisons: dict[str, list[SdmodComparison]]


class SdmodRatings(NamedTuple):
    """The rated alternatives and, by criterion, the comparison of levels and each alternative's level."""

    alternatives: list[str]
    scales: dict[str, SdmodComparison]
    levels: dict[str, list[str]]


@dataclass
class SdmodModel:
    """A network with its ratings, the text of its formula, and the subnetwork of each node that owns one."""

    network: SdmodNetwork | None = None
    ratings: SdmodRatings | None = None
    formula: str = ""
    subnetworks: dict[str, SdmodModel] = field(default_factory=dict)


class _BlockReader:
    """Reads the non-blank lines that follow the `opening` of a block. `line` is the current line number."""

    def __init__(self, opening: re.Match[str]) -> None:
        self.line = opening.string.count("\n", 0, opening.end()) + 1
        lines = enumerate(_LINE.finditer(opening.string, opening.end()), self.line)
        self._lines = ((number, text) for number, match in lines if (text := match[0].strip()))

    def build_syntax_error(self, expected: str) -> AhpError:
        return LineError(
            f"expected {expected}. Open the model in SuperDecisions and save it again.", self.line
        )

    def read_line(self) -> str:
        self.line, text = next(self._lines, (self.line, ""))
        if not text:
            raise self.build_syntax_error("another line, but the file ends")
        return text

    def read_numbers(self, count: int) -> list[float]:
        try:
            numbers = [float(token) for token in self.read_line().split()]
        except ValueError:
            numbers = []
        if len(numbers) != count or not all(abs(number) <= MAX_RATIO for number in numbers):
            raise self.build_syntax_error(format_count(count, "number"))
        return numbers

    def read_count(self) -> int:
        return self.parse_integer(self.read_numbers(1)[0])

    def read_names(self) -> list[str]:
        return [self.read_line() for _ in range(self.read_count())]

    def parse_integer(self, token: float | str) -> int:
        if not re.fullmatch(r"[0-9]{1,9}(\.0)?", str(token)):
            raise self.build_syntax_error("a count or an index")
        return int(float(token))

    def get_element[T](self, elements: list[T], index_token: float | str) -> T:
        if (index := self.parse_integer(index_token)) >= len(elements):
            raise self.build_syntax_error(f"an index below {len(elements)}")
        return elements[index]

    def read_members(self, names: list[str]) -> list[str]:
        """Read a count, then `index,position` for each row of the matrix that follows."""
        count, *tokens = self.read_line().split()
        entries = [token.partition(",") for token in tokens]
        entries.sort(key=lambda entry: self.parse_integer(entry[2]))
        members = [self.get_element(names, index) for index, _, _ in entries]
        if not self.parse_integer(count) == len(members) == len(set(members)):
            raise self.build_syntax_error(f"{count} different members")
        return members

    def read_triangle(self, items: list[str], padding: int = 0) -> SdmodComparison:
        """Read an upper triangle whose rows end in `padding` zeros. A 0 is a missing judgment."""
        if len(items) > MAX_ITEMS:
            raise LineError(f"a comparison has at most {MAX_ITEMS} items; this has {len(items)}.", self.line)
        ratios: list[float] = []
        for length in range(len(items) - 1, -padding, -1):
            row = self.read_numbers(length + padding)[:length]
            if any(ratio and ratio < 1 / MAX_RATIO for ratio in row):
                raise self.build_syntax_error("positive ratios")
            ratios += map(_restore_reciprocal, row)
        pairs = [(a, b, ratio) for (a, b), ratio in zip(combinations(items, 2), ratios, strict=True) if ratio]
        return SdmodComparison(items, pairs)


def _restore_reciprocal(ratio: float) -> float:
    """Return exactly 1/k if `ratio` is its rounded value, for k from 2 to 9."""
    if 0.1 < ratio < 1 and round(exact := 1 / round(1 / ratio), _STORED_DECIMALS) == ratio:
        return exact
    return ratio


def parse_sdmod(text: str) -> SdmodModel:
    """Parse the top network and its subnetworks, which nest depth first and precede their parent's judgments."""
    stack, node = [SdmodModel()], ""
    for match in _COMMAND.finditer(text):
        model = stack[-1]
        match match.lastgroup:
            case "name":
                node = match["name"].removeprefix("{").removesuffix("}").strip()
            case "push":
                if node in model.subnetworks or len(stack) > MAX_DEPTH:
                    raise _BlockReader(match).build_syntax_error(f"one subnetwork for {node!r}")
                stack.append(model.subnetworks.setdefault(node, SdmodModel()))
            case "pop" if len(stack) > 1:
                stack.pop()
            case "network" if model.network is None:
                model.network = _parse_network(_BlockReader(match))
            case "ratings":
                model.ratings = _parse_ratings(_BlockReader(match))
            case "formula":
                model.formula = match["formula"].strip()
            case _:
                raise _BlockReader(match).build_syntax_error("the start of a subnetwork before this line")
    if len(stack) > 1 or stack[0].network is None:
        raise AhpError(
            "this file holds no complete SuperDecisions network. Open it in SuperDecisions and save it again."
        )
    return stack[0]


def _parse_network(reader: _BlockReader) -> SdmodNetwork:
    clusters = [(reader.read_line(), reader.read_names()) for _ in range(reader.read_count())]
    network = SdmodNetwork(dict(clusters), {}, {})
    cluster_names = list(network.clusters)
    if len(cluster_names) < len(clusters):
        raise reader.build_syntax_error("clusters with different names")
    linked_clusters = reader.read_members(cluster_names)
    for _ in linked_clusters:
        reader.read_numbers(
            len(linked_clusters)
        )  # The links between clusters follow from those between nodes.
    while (key := reader.read_line().split(",")) != ["}"]:
        cluster, nodes = reader.get_element(clusters, key[0])
        if len(key) == 1:
            network.cluster_comparisons[cluster] = reader.read_triangle(reader.read_members(cluster_names))
        elif len(key) == 3:
            node, (_, targets) = reader.get_element(nodes, key[1]), reader.get_element(clusters, key[2])
            if (comparison := reader.read_triangle(reader.read_members(targets))).items:
                network.node_comparisons.setdefault(node, []).append(comparison)
        else:
            raise reader.build_syntax_error("the key of a comparison")
    return network


def _parse_ratings(reader: _BlockReader) -> SdmodRatings | None:
    """Parse a ratings block; None if it is empty."""
    criteria, unsupported_names, alternatives = reader.read_names(), reader.read_names(), reader.read_names()
    if not (criteria and alternatives):
        return None

    def read_table() -> list[list[float]]:
        if unsupported_names or reader.read_numbers(2) != [len(alternatives), len(criteria)]:
            raise reader.build_syntax_error("a table of ratings")
        return [reader.read_numbers(len(criteria)) for _ in alternatives]

    level_indices, rated_flags = read_table(), read_table()
    ratings = SdmodRatings(alternatives, {}, {})
    for column, criterion in enumerate(criteria):
        if reader.read_count() != 1 or not reader.read_line().startswith("!DEFAULT_GROUPING!"):
            raise LineError(
                f"{criterion!r} is not rated on one ungrouped scale, which ahpkit needs.", reader.line
            )
        levels = reader.read_names()
        reader.read_line()
        ratings.scales[criterion] = reader.read_triangle(levels, padding=1)
        if reader.read_count() or reader.read_count():
            raise LineError(f"the scale of {criterion!r} has settings that ahpkit cannot read.", reader.line)
        for alternative, flags in zip(alternatives, rated_flags, strict=True):
            if flags[column] != 1:
                raise AhpError(
                    f"{alternative!r} has no level for {criterion!r}. Rate it, and save the model again."
                )
        ratings.levels[criterion] = [reader.get_element(levels, row[column]) for row in level_indices]
    return ratings
