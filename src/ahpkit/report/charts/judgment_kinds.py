"""Charts of fuzzy weights and of best-worst ratings."""

import numpy as np

from ahpkit.formatting import argsort_descending, format_list, format_percent
from ahpkit.matrix.best_worst import BestWorstPriorities
from ahpkit.matrix.fuzzy import FuzzyPriorities
from ahpkit.matrix.fuzzy_methods import FUZZY_METHODS
from ahpkit.matrix.scales import SAATY_MAX, format_ratio
from ahpkit.report.charts import spec
from ahpkit.report.charts.axis import build_axis, build_percent_axis
from ahpkit.report.charts.spec import BLUE, ORANGE, PALE_BLUE, ChartRow, LegendEntry, Mark, RowChart
from ahpkit.report.charts.weights import format_truncation_note
from ahpkit.report.tables.fuzzy import FUZZY_BOUNDS_NOTE

_MAX_ROWS, _MAX_ALT_TEXT_ITEMS = 30, 5
_TRIANGLE_BASE, _TRIANGLE_APEX = 0.85, 0.12  # Fractions of a row's height, from its top.


def build_triangles_chart(title: str, fuzzy: FuzzyPriorities) -> RowChart:
    """Build a row for each item, with the membership function of its fuzzy weight and its defuzzified weight."""
    order = argsort_descending(fuzzy.weights)[:_MAX_ROWS]
    rows, descriptions = [], []
    for index in order:
        (lower, middle, upper), weight = fuzzy.fuzzy_weights[index].tolist(), fuzzy.weights[index]
        heights = _TRIANGLE_BASE, _TRIANGLE_APEX, _TRIANGLE_BASE, _TRIANGLE_BASE
        marks: list[Mark] = [
            spec.Line((lower, middle, upper, lower), heights, BLUE, width=1.5),
            spec.Point(weight, _TRIANGLE_BASE, ORANGE, "diamond", 3.5),
        ]
        rows.append(ChartRow(fuzzy.items[index], marks, format_percent(weight)))
        descriptions.append(f"{fuzzy.items[index]} ({lower:.3f}, {middle:.3f}, {upper:.3f})")
    label = "Fuzzy weight" if FUZZY_METHODS[fuzzy.method].is_geometric else "Fuzzy synthetic extent"
    return RowChart(
        title=title,
        alt_text=f"Triangular membership functions. {title}: {format_list(descriptions, _MAX_ALT_TEXT_ITEMS)}.",
        note="Each triangle runs from the lower to the upper bound, and peaks at the middle value. "
        f"{FUZZY_BOUNDS_NOTE}{format_truncation_note(len(order), len(fuzzy.items))}",
        legend=[LegendEntry(label, BLUE, "line"), LegendEntry("Defuzzified weight", ORANGE, "diamond")],
        axis=build_percent_axis(max(fuzzy.fuzzy_weights[order].max(), fuzzy.weights.max())),
        rows=rows,
        row_height=38,
        has_separators=True,
    )


def build_vectors_chart(title: str, best_worst: BestWorstPriorities) -> RowChart:
    """Build a row for each item, with a bar for each of its two ratings."""
    items, order = best_worst.items, argsort_descending(best_worst.weights)[:_MAX_ROWS]
    ratings = np.column_stack([best_worst.best_to_others, best_worst.others_to_worst])
    best, worst = items[best_worst.best_index], items[best_worst.worst_index]
    styles = (PALE_BLUE, 0.14, 0.48), (ORANGE, 0.52, 0.86)
    rows = []
    for index in order:
        values = ratings[index].tolist()
        marks = [spec.Bar(0, value, *style) for value, style in zip(values, styles, strict=True) if value > 0]
        text = " | ".join(format_ratio(value) if value > 0 else "?" for value in values)
        rows.append(ChartRow(items[index], marks, text))
    descriptions = format_list([f"{row.label} {row.value}" for row in rows], _MAX_ALT_TEXT_ITEMS)
    return RowChart(
        title=title,
        alt_text=f"Bar chart of best to others and others to worst. {title}: {descriptions}.",
        note="For consistent ratings, the product of the two is the same in every row."
        + format_truncation_note(len(order), len(items)),
        legend=[
            LegendEntry(f"Best ({best}) over the item", PALE_BLUE),
            LegendEntry(f"The item over worst ({worst})", ORANGE),
        ],
        axis=build_axis(max(float(np.nanmax(ratings)), SAATY_MAX), "times as important"),
        rows=rows,
        row_height=34,
        has_separators=True,
    )
