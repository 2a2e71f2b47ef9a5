"""Maps of an overlay: the suitability classes, and the cells whose class is uncertain."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ahpkit.formatting import format_list, format_percent
from ahpkit.gis.result import CLASS_NAMES, EXCLUDED_CODE, NODATA_CODE, UNCERTAIN_OFFSET, Overlay
from ahpkit.report.charts.spec import GRID_COLOR, PALE_BLUE, SERIES_COLORS, Chart, LegendEntry, MapChart

# ColorBrewer's YlGnBu, whose lightness keeps the order in grayscale.
_CLASS_COLORS = ("#ffffcc", "#a1dab4", "#41b6c4", "#2c7fb8", "#253494")
_EXCLUDED_COLOR, _NODATA_COLOR = "#8c7b6e", GRID_COLOR
_CERTAIN_COLOR, _UNCERTAIN_COLOR = PALE_BLUE, SERIES_COLORS[3]


def get_map_charts(overlay: Overlay) -> dict[str, Callable[[], Chart]]:
    charts: dict[str, Callable[[], Chart]] = {"map": partial(build_suitability_map, overlay)}
    if overlay.uncertain_share is not None:
        charts["map-uncertainty"] = partial(build_uncertainty_map, overlay, overlay.uncertain_share)
    return charts


def _build_map(
    overlay: Overlay,
    title: str,
    alt_text: str,
    legend: Sequence[LegendEntry],
    colors: Sequence[str],
    uncertain_colors: Sequence[str],
) -> MapChart:
    unscored = {
        EXCLUDED_CODE: LegendEntry("Excluded", _EXCLUDED_COLOR),
        NODATA_CODE: LegendEntry("NoData", _NODATA_COLOR),
    }
    palette = [*colors, _EXCLUDED_COLOR, _NODATA_COLOR, *uncertain_colors]
    assert len(palette) == UNCERTAIN_OFFSET + len(CLASS_NAMES)
    (rows, columns), (width, height) = overlay.shape, overlay.cell_size
    note = f"{columns:,} × {rows:,} cells of {width:.6g} × {height:.6g}, {overlay.crs}."
    if overlay.preview.shape != overlay.shape:
        note += f" The picture is a regular sample of the cells; {overlay.path.name} has them all."
    return MapChart(
        title=title,
        alt_text=alt_text,
        note=note,
        legend=[*legend, *(entry for code, entry in unscored.items() if overlay.cell_counts[code])],
        pixels=np.array([list(bytes.fromhex(color[1:])) for color in palette], np.uint8)[overlay.preview],
        aspect_ratio=overlay.aspect_ratio,
    )


def build_suitability_map(overlay: Overlay) -> MapChart:
    shares = [
        f"{name.lower()} {format_percent(share)}"
        for name, share in zip(CLASS_NAMES, overlay.shares, strict=True)
    ]
    legend = list(map(LegendEntry, CLASS_NAMES, _CLASS_COLORS, strict=True))
    alt_text = f"Map of the suitability classes: {format_list(shares)}."
    return _build_map(overlay, "Suitability", alt_text, legend, _CLASS_COLORS, _CLASS_COLORS)


def build_uncertainty_map(overlay: Overlay, uncertain_share: float) -> MapChart:
    legend = [
        LegendEntry("Interval within one class", _CERTAIN_COLOR),
        LegendEntry("Class uncertain", _UNCERTAIN_COLOR),
    ]
    alt_text = f"Map of the {format_percent(uncertain_share)} of the scored cells whose class is uncertain."
    colors = ([entry.color] * len(CLASS_NAMES) for entry in legend)
    return _build_map(overlay, "Where the class is uncertain", alt_text, legend, *colors)
