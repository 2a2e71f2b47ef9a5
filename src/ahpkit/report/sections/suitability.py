"""The Suitability section of an overlay's report."""

from collections.abc import Iterator

from ahpkit.gis.result import EXCLUDED_VALUE, Overlay
from ahpkit.report.charts.maps import get_map_charts
from ahpkit.report.charts.registry import build_charts
from ahpkit.report.document import Block
from ahpkit.report.tables.overlays import build_layers_table, build_suitability_table


def build_suitability_section(overlay: Overlay) -> Iterator[Block]:
    charts = get_map_charts(overlay)
    yield from build_charts(charts, "map")
    yield build_suitability_table(overlay)
    yield from build_charts(charts, "map-uncertainty")
    yield build_layers_table(overlay)
    bands = (
        "the score (band 1) and its standard deviation (band 2)" if overlay.band_count > 1 else "the score"
    )
    yield f"{overlay.path.name} holds {bands}. Excluded cells hold {EXCLUDED_VALUE:g}, and NoData is NaN."
