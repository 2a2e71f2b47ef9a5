"""The ranks under other methods on the terminal."""

import numpy as np

from ahpkit.report.renderers.terminal import print_blocks, render_table
from ahpkit.report.tables.spec import Column, Table
lazy from ahpkit.analysis.method_ranks import MethodRanks

_MIN_ITEMS, _MAX_ITEMS = 4, 6


def print_method_ranks(ranks: MethodRanks | None) -> None:
    """Print the finding and, if first place depends on the method, the leaders' ranks under each."""
    if ranks is None or not ranks.caption:
        return
    if not ranks.challengers:
        print_blocks(ranks.caption)
        return
    # Methods are the rows, because a terminal has no room for a column for each.
    challengers = [ranks.items.index(name) for name in ranks.challengers]
    leaders = range(min(len(ranks.items), _MIN_ITEMS))
    indices = np.sort(list(dict.fromkeys([0, *challengers, *leaders]))[:_MAX_ITEMS])
    columns = [Column("method", "Rank under", [method.heading for method in ranks.methods])]
    columns += [Column("", ranks.items[index], ranks.ranks[:, index], "integer") for index in indices]
    print_blocks("", render_table(Table("Ranks by method", "", columns)), ranks.caption)
