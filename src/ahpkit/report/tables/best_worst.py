"""Tables of best-worst ratings and their consistency."""

from collections.abc import Sequence

import numpy as np

from ahpkit._typing import Ints
from ahpkit.formatting import MISSING
from ahpkit.matrix.best_worst import BestWorstPriorities
from ahpkit.report.tables.spec import Column, Table
lazy from ahpkit.analysis.results import ComparisonResult


def build_vectors_table(best_worst: BestWorstPriorities, *, is_group: bool = False) -> Table:
    """Return a row for each item: its two ratings, its weight and, for the non-linear model, that weight's range."""
    items = best_worst.items
    columns = [
        Column("item", "Item", items),
        Column("best_to_others", "Best to others", best_worst.best_to_others, "ratio"),
        Column("others_to_worst", "Others to worst", best_worst.others_to_worst, "ratio"),
        Column("weight", "Weight", best_worst.weights, "weight"),
    ]
    note = f"Best: {items[best_worst.best_index]}. Worst: {items[best_worst.worst_index]}."
    if (ranges := best_worst.weight_ranges) is not None:
        columns.append(Column("minimum", "Minimum", ranges[:, 0], "weight"))
        columns.append(Column("maximum", "Maximum", ranges[:, 1], "weight"))
        note += " Minimum and maximum span the model's optima, not sampling error."
    title = "Geometric means of the best-worst vectors" if is_group else "Best-worst vectors"
    return Table("Best-worst vectors", title, columns, note)


def build_choice_columns(items: Sequence[str], individuals: BestWorstPriorities) -> list[Column]:
    """Return each respondent's threshold, best and worst item and, if inconsistent, the item to revisit."""
    names = np.array([*items, MISSING], object)  # The index -1 selects the last.

    def build_column(key: str, indices: Ints) -> Column:
        return Column(key, key.capitalize(), names[indices])

    return [
        Column("threshold", "Threshold", individuals.threshold, "decimal"),
        build_column("best", individuals.best_index),
        build_column("worst", individuals.worst_index),
        build_column("revisit", np.where(individuals.is_inconsistent, individuals.revisit_index, -1)),
    ]


def build_input_cr_table(results: Sequence[ComparisonResult]) -> Table:
    """Return a row for each best-worst comparison: its input-based CR or, for groups, their distribution."""
    respondent_counts = [len(result.respondent_indices) for result in results]
    columns = [
        Column("comparison", "Comparison", [result.name for result in results]),
        Column("items", "Items", [len(result.items) for result in results], "integer"),
    ]
    note = "Thresholds are published only for 3 to 9 items and best over worst from 3 to 9."
    if max(respondent_counts) > 1:
        note += " The percentage is of the respondents who have one."
        individuals = [result.individuals for result in results]
        columns += [
            Column("people", "Respondents", respondent_counts, "integer"),
            Column("median_cr", "Median CR", [entry.median_cr for entry in individuals], "decimal"),
            Column(
                "share_failing", "Above threshold", [entry.share_failing for entry in individuals], "percent"
            ),
        ]
    else:
        solutions = [result.best_worst for result in results if result.best_worst is not None]
        columns += [
            Column("xi", "Xi", [solution.xi for solution in solutions], "weight"),
            Column("cr", "CR", [solution.cr for solution in solutions], "decimal"),
            Column("threshold", "Threshold", [solution.threshold for solution in solutions], "decimal"),
        ]
    return Table("Input-based consistency", "Input-based consistency", columns, note)
