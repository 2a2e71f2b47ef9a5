"""Tables of an overlay: its layers, and the area of each suitability class."""

from itertools import pairwise

import numpy as np

from ahpkit._typing import Floats
from ahpkit.gis.result import CLASS_NAMES, EXCLUDED_CODE, Overlay, ScoredLayer
from ahpkit.report.tables.spec import Column, Table
from ahpkit.study.layers import EXCLUDE


def _label_classes(scored: ScoredLayer) -> list[str]:
    layer = scored.layer
    limits = [f"{value:.10g}" for value in layer.breaks or layer.categories or ()]
    if layer.categories:
        return limits
    intervals = [f"{lower} to {upper}" for lower, upper in pairwise(limits)]
    has_outer_limits = len(limits) > len(layer.class_scores)
    return intervals if has_outer_limits else [f"below {limits[0]}", *intervals, f"{limits[-1]} and above"]


def _describe_rule(scored: ScoredLayer) -> str:
    layer = scored.layer
    if layer.better:
        worst, best = sorted([scored.minimum, scored.maximum], reverse=layer.better == "less")
        return f"Min-max, from {worst:.6g} (0) to {best:.6g} (1)"
    if layer.curve:
        return f"Linear between {'; '.join(f'{x:.10g}: {y:g}' for x, y in layer.curve.items())}"
    if not layer.class_scores:
        return "The cell values are the scores"
    entries = []
    for label, given, score in zip(
        _label_classes(scored), layer.class_scores, scored.class_scores, strict=True
    ):
        name = f" ({given})" if isinstance(given, str) else ""
        entries.append(f"{label}: excluded" if given == EXCLUDE else f"{label}{name}: {score:.3g}")
    return "; ".join(entries)


def build_layers_table(overlay: Overlay) -> Table:
    layers = overlay.layers
    columns = [
        Column("criterion", "Layer", [scored.criterion for scored in layers]),
        Column("file", "File", [scored.layer.file for scored in layers]),
        Column("weight", "Global weight", [scored.weight for scored in layers], "weight"),
        Column("range", "Scores", ["{:.3g} to {:.3g}".format(*scored.score_range) for scored in layers]),
        Column("rule", "Cell value: score", list(map(_describe_rule, layers))),
    ]
    return Table("Layers", "Layers and their scores", columns, "A break belongs to the class above it.")


def build_suitability_table(overlay: Overlay) -> Table:
    """Return a row for each class, the highest first, then for the excluded cells and for NoData."""

    def pad_classes(values: Floats) -> Floats:
        return np.append(values, [np.nan, np.nan])

    columns = [
        Column("class", "Suitability", [*CLASS_NAMES, "Excluded", "NoData"]),
        Column("from", "From", pad_classes(overlay.class_breaks[:-1]), "decimal"),
        Column("to", "To", pad_classes(overlay.class_breaks[1:]), "decimal"),
        Column("cells", "Cells", overlay.cell_counts, "integer"),
    ]
    if overlay.areas is not None:
        columns.append(
            Column("area", "Area (km²)", overlay.areas, "decimal" if overlay.areas.max() > 1 else "weight")
        )
    columns.append(Column("share", "Share", pad_classes(overlay.shares), "percent"))
    note = f"A share is of the scored {'cells' if overlay.areas is None else 'area'}."
    if overlay.uncertain_counts is not None:
        counts = overlay.cell_counts[:EXCLUDED_CODE]
        uncertain = pad_classes(overlay.uncertain_counts / np.where(counts > 0, counts, np.nan))
        columns.append(Column("uncertain", "Uncertain", uncertain, "percent"))
        note += " Uncertain is the part of a class's cells whose 95 % interval reaches another class."
    return Table("Suitability", "Suitability classes", columns, note).take([4, 3, 2, 1, 0, 5, 6])
