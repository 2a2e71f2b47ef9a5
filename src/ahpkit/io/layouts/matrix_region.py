"""Where a matrix stands, and the arithmetic tests that tell its cells from other numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.io.cells.numbers import is_on_scale, is_text, parse_date_parts
from ahpkit.io.cells.proportions import is_proportion_matrix
from ahpkit.io.layouts.cell_index import PADDING, parse_matrix_cell
from ahpkit.io.regions import Region
from ahpkit.io.sources.grid import Grid
from ahpkit.matrix.panel import Panel
from ahpkit.messages import Message

# The index of the row or column that a printed triangle leaves out.
ABSENT = -1
NO_UNIT_DIAGONAL = "a matrix's labels, but no 1s on the diagonal"
PROPORTIONS = "proportions, not ratios"
# Three reciprocal pairs other than 1 do not occur by chance in a block that stands alone.
MIN_CONCLUSIVE_PAIRS = 3

# Wide enough for a reciprocal that was rounded to one decimal, such as 0.3 for 1/3.
_MIRROR_TOLERANCE = 0.15
_MAX_PLAUSIBLE_RATIO = 9.5


class MirrorCounts(NamedTuple):
    """The pairs of mirror cells that are reciprocal, those of them that are not 1, and those that disagree."""

    reciprocal: int
    informative: int
    clashing: int

    @property
    def is_mostly_reciprocal(self) -> bool:
        return self.reciprocal >= self.clashing


def count_mirrors(cells: Floats, mirrors: Floats) -> MirrorCounts:
    """Compare `cells` with `mirrors`. Zeros are padding, and -3 mirrors 3."""
    products = cells * mirrors
    is_reciprocal = (np.abs(products - 1) < _MIRROR_TOLERANCE) | ((cells == -mirrors) & (np.abs(cells) > 1))
    reciprocal_count = np.count_nonzero(is_reciprocal)
    informative_count = np.count_nonzero(is_reciprocal & (cells != mirrors))
    clash_count = np.count_nonzero(np.abs(products) > 0) - reciprocal_count
    return MirrorCounts(int(reciprocal_count), int(informative_count), int(clash_count))


def count_block_mirrors(block: Floats) -> MirrorCounts:
    is_upper = ~np.tri(len(block), dtype=bool)
    return count_mirrors(block[is_upper], block.T[is_upper])


@dataclass(frozen=True, eq=False)
class MatrixRegion:
    """A matrix on a sheet.

    Attributes
    ----------
    top, columns : indices into `grid` of the first row, and of each item's column
    address : the first cell, labels included
    titles, name, respondent, region : as in `JudgmentBlock`
    row_indices : each item's row, if the rows are not consecutive
    aliases : other names of the items as (alias, item), such as the codes in the header
    has_same_labels : whether most rows and columns have the same label, which is evidence besides the numbers
    is_zero_padded : whether a triangle of 0s is padding even though the other has only 1s
    problem : why the matrix cannot be read; it is raised only if the matrix is needed
    notes : added if the matrix is read
    panel : the judgments, if another layout has parsed the cells, as for fuzzy numbers
    """

    grid: Grid
    top: int
    columns: Sequence[int]
    items: tuple[str, ...]
    address: str
    titles: tuple[str, ...] = ("",)
    name: str | None = None
    respondent: str | None = None
    region: Region | None = None
    row_indices: Sequence[int] = ()
    aliases: tuple[tuple[str, str], ...] = ()
    has_same_labels: bool = True
    is_zero_padded: bool = False
    problem: str = ""
    notes: tuple[Message, ...] = ()
    panel: Panel | None = None

    @property
    def rows(self) -> Sequence[int]:
        return self.row_indices or range(self.top, self.top + len(self.items))

    @property
    def location(self) -> str:
        return self.grid.locate_addresses(self.address)

    def get_address(self, i: int, j: int) -> str:
        return self.grid.get_address(self.rows[i], self.columns[j])

    @cached_property
    def _cells(self) -> list[list[str]]:
        rows = self.grid.rows
        return [
            ["" if ABSENT in (row, column) else rows[row][column] for column in self.columns]
            for row in self.rows
        ]

    @property
    def has_zero_corner(self) -> bool:
        """Whether a corner off the diagonal is 0 while the diagonal is 1, as when zeros pad a triangle."""
        return self._cells[0][0] == "1" and "0" in (self._cells[0][-1], self._cells[-1][0])

    @cached_property
    def holds_proportions(self) -> bool:
        """Whether the cells are proportions, or wins and losses, instead of ratios."""
        return not self.is_zero_padded and is_proportion_matrix(self._cells)

    @cached_property
    def texts(self) -> list[list[str]]:
        """The cells, without the padding of the diagonal or of an unused triangle."""
        texts, n = [list(row) for row in self._cells], len(self.items)
        diagonal = [(i, i) for i in range(n)]
        is_padded = self.holds_proportions or all(PADDING.fullmatch(texts[i][i]) for i in range(n))
        padding = diagonal if is_padded else []
        lower = [(i, j) for i in range(n) for j in range(i)]
        upper = [(j, i) for i, j in lower]
        for unused, used in ((lower, upper), (upper, lower)):
            if not self.holds_proportions and all(PADDING.fullmatch(texts[i][j] or "0") for i, j in unused):
                numbers = {parse_matrix_cell(texts[i][j]) for i, j in used}
                # With nothing but 0 and 1, the cells are wins and losses.
                if 0 not in numbers and (
                    self.is_zero_padded or any(number > 0 and number != 1 for number in numbers)
                ):
                    padding = unused + [(i, i) for i in range(n) if PADDING.fullmatch(texts[i][i])]
        for i, j in padding:
            texts[i][j] = ""
        return texts

    @cached_property
    def numbers(self) -> Floats:
        """`texts` as numbers; NaN for any other cell."""
        lookup = {text: parse_matrix_cell(text) for text in {text for row in self.texts for text in row}}
        return np.array([[lookup[text] for text in row] for row in self.texts])

    @cached_property
    def doubt(self) -> str:
        """What suggests that the cells are not ratio judgments, or ""."""
        numbers, n = self.numbers, len(self.items)
        diagonal, mirrors = numbers.diagonal(), count_block_mirrors(numbers)
        if self.panel is not None:
            return ""
        if self.holds_proportions:
            return PROPORTIONS
        if not self.has_same_labels and not mirrors.is_mostly_reciprocal:
            return "1s on a diagonal, but no reciprocal mirror cells"
        if not self.has_same_labels and self.problem and mirrors.informative < MIN_CONCLUSIVE_PAIRS:
            return "part of a larger table"
        if mirrors.informative > mirrors.clashing and (mirrors.informative > 1 or (diagonal == 1).any()):
            return ""
        if 2 * np.count_nonzero(np.abs(diagonal - 1) > 0) > n:
            return NO_UNIT_DIAGONAL
        values = numbers[~np.eye(n, dtype=bool) & ~np.isnan(numbers)]
        cells = (text for i, row in enumerate(self.texts) for text in row[:i] + row[i + 1 :])
        if sum(is_text(text) and not parse_date_parts(text) for text in cells) > len(values):
            return "text, not numbers"
        if (values == 0).any() and np.isin(values, (0, 1)).all():
            return "only 0s and 1s"
        is_graded = is_on_scale(np.abs(values)).all()
        if not is_graded and np.abs(values).max() <= 1 and (mirrors.clashing or values.min() < 0 or n > 4):
            return "correlations, not ratios"
        if not (diagonal == 1).any() and not (is_graded and mirrors.is_mostly_reciprocal):
            return NO_UNIT_DIAGONAL
        return ""


def fill_mirrors(block: Floats) -> Floats:
    """Return `block` with each cell that is not positive replaced by its mirror's reciprocal, or by 1."""
    return np.where(block > 0, block, 1 / np.where(block.T > 0, block.T, 1))


def is_total_line(block: Floats, *, may_be_graded: bool = False) -> bool:
    """Tell whether the last row or column of `block` holds the sums or the weights of the others.

    A column sum times a weight is close to 1, and the weights sum to 1, so these can pass for one more item.
    Sums that are all grades may equally be an item's judgments, so they count only with `may_be_graded`.
    """
    for cells in (block, block.T):
        line = cells[-1, :-1]
        body = cells[:-1, :-1]
        sums = np.array([np.nansum(body, axis=0), fill_mirrors(body).sum(axis=0)])
        is_sum = (np.abs(sums - line) < 0.06).all(axis=1).any()
        is_weights = len(line) > 1 and abs(line.sum() - 1) < 0.011
        if (is_sum or (is_weights and np.isnan(cells[:-1, -1]).all())) and (
            may_be_graded or not is_on_scale(line).all()
        ):
            return True
    return False


def is_item_line(block: Floats, has_diagonal: bool) -> bool:
    """Tell whether the last row and column of `block` are an item's. `has_diagonal`: they meet in a diagonal cell."""
    row, column = block[-1, :-1], block[:-1, -1]
    mirrors = count_mirrors(row, column)
    if not has_diagonal:  # A typing error on the diagonal must not cut the matrix short.
        return mirrors.informative > 1 and not mirrors.clashing and not is_total_line(block)
    values = [abs(value) for value in (*row.tolist(), *column.tolist()) if value and not math.isnan(value)]
    if not values:
        return False
    body = block[:-1, :-1] > 0
    # A matrix of one triangle does not continue on the other side of its diagonal.
    for line, used in ((row, body), (column, body.T)):
        if (
            np.triu(used, 1).any()
            and not np.tril(used, -1).any()
            and (line > 0).sum() > max(mirrors.reciprocal + mirrors.clashing, 1)
        ):
            return False
    # Beside one triangle, a line that is filled on both sides is no item.
    is_triangle = mirrors.reciprocal > 0 and not any(count_block_mirrors(block[:-1, :-1]))
    if len(block) > 2 and is_total_line(block, may_be_graded=is_triangle):
        return False
    return (
        mirrors.is_mostly_reciprocal
        or 1 / _MAX_PLAUSIBLE_RATIO < min(values) <= max(values) < _MAX_PLAUSIBLE_RATIO
    )


def holds_judgments(line: Floats, block: Floats) -> bool:
    """Tell a line of judgments beside the rows of `block` from their sums, products, weights or ranks."""
    values = np.abs(line[~np.isnan(line)])
    if 2 * len(values) <= len(line) or not (is_on_scale(values) | np.isin(values, np.arange(1.5, 9))).all():
        return False
    filled = fill_mirrors(block)
    statistics = [
        np.nansum(block, axis=1),
        filled.sum(axis=1),
        filled.mean(axis=1),
        np.full(len(line), len(line)),
    ]
    for logs in (np.log(filled).mean(axis=1), -np.log(filled).mean(axis=1)):
        means = np.exp(logs)
        if np.abs(line - means / means.sum()).max() < 0.03:
            return False
        ranks = 1 + (logs[:, None] < logs - 1e-3).sum(axis=1)
        is_ranking = np.array_equal(np.sort(line), np.arange(1, len(line) + 1))
        if is_ranking and np.abs(line - ranks).max() <= (len(line) > 3):
            return False
        statistics += [means, np.exp(np.clip(logs * len(line), -99, 99)), ranks]
    return not (np.abs(np.array(statistics) - line) <= 0.01 * np.abs(line)).all(axis=1).any()
