"""Settling the mirror cells that disagree."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from ahpkit.formatting import format_count
from ahpkit.io.cells.ratios import format_judgment
from ahpkit.io.context import ReadContext
from ahpkit.io.errors import Choice, ReadingQuestion
from ahpkit.io.layouts.base import JudgmentBlock, MirrorClash
from ahpkit.matrix.scales import format_ratio
from ahpkit.messages import Message, Option

_MAX_LISTED_CLASHES = 200
TRIANGLE_DESCRIPTIONS = frozendict(
    upper="the upper cell", lower="the lower cell", mean="their geometric mean"
)


def select_mirror_ratio(triangle: str, upper: float, lower: float) -> float:
    """Return the ratio for the upper cell of two mirror cells, by the `triangle` option."""
    return {"upper": upper, "lower": 1 / lower, "mean": math.sqrt(upper / lower)}[triangle]


def settle_mirrors(
    groups: Sequence[Sequence[JudgmentBlock]], context: ReadContext, draft_indices: Collection[int]
) -> list[list[JudgmentBlock]]:
    """Apply the `triangle` option to the blocks of each comparison.

    Without it, a pair is left out where other respondents' blocks remain, or in the groups at `draft_indices`,
    on which no ranking rests. Otherwise reading stops and asks.
    """
    clashes = [(block, clash) for group in groups for block in group for clash in block.clashes]
    triangle, count = context.options.triangle, format_count(len(clashes), "pair")
    if not clashes:
        return list(map(list, groups))
    if triangle is None and any(
        all(block.clashes for block in group)
        for index, group in enumerate(groups)
        if index not in draft_indices
    ):
        raise _build_question(clashes)
    locations = "; ".join(
        block.grid.locate_addresses(*clash.addresses) for block, clash in clashes[:_MAX_LISTED_CLASHES]
    )
    if triangle is None:
        text = t"Left out: {count} whose mirror cells disagree. {Option('triangle')} says which cell counts instead."
        context.add_note("judgments_left_out", text, locations)
    else:
        used = TRIANGLE_DESCRIPTIONS[triangle]
        context.add_note(
            "mirror_cells_settled", t"The mirror cells of {count} disagree; {used} was used.", locations
        )
    return [
        [_apply_triangle(block, triangle) if block.clashes else block for block in group] for group in groups
    ]


def _apply_triangle(block: JudgmentBlock, triangle: str | None) -> JudgmentBlock:
    values = block.value.copy()
    for clash in block.clashes:
        values[clash.position] = (
            select_mirror_ratio(triangle, clash.upper, clash.lower) if triangle else np.nan
        )
    return block._replace(value=values, clashes=())


def _get_pair(block: JudgmentBlock, clash: MirrorClash) -> tuple[str, str]:
    return block.items[block.first[clash.position]], block.items[block.second[clash.position]]


def _build_question(clashes: Sequence[tuple[JudgmentBlock, MirrorClash]]) -> ReadingQuestion:
    lines = [
        f"{block.grid.locate_addresses(*clash.addresses)}: {' against '.join(_get_pair(block, clash))} is "
        f"{format_ratio(clash.upper)}, but its mirror cell holds {format_ratio(clash.lower)} instead of "
        f"{format_ratio(1 / clash.upper)}."
        for block, clash in clashes[:_MAX_LISTED_CLASHES]
    ]
    if len(clashes) > len(lines):
        lines.append(f"So do the cells of {len(clashes) - len(lines):,} more pairs.")
    listing = "\n".join(lines)
    problem = Message("mirror_cells_disagree", t"{listing}\nCorrect the cells, or say which triangle counts.")
    block, clash = clashes[0]
    choices = [
        Choice(
            name,
            format_judgment(*_get_pair(block, clash), select_mirror_ratio(name, clash.upper, clash.lower)),
        )
        for name in TRIANGLE_DESCRIPTIONS
    ]
    return ReadingQuestion(problem, "triangle", choices)
