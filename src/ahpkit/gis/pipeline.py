"""From a decision's weights and its model's layers to a GeoTIFF file."""

import math
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import RasterioError

from ahpkit.analysis.results import Analysis
from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.gis.areas import compute_cell_areas
from ahpkit.gis.cell_scores import LayerScorer, compute_valid_range
from ahpkit.gis.classification import ClassTally, compute_class_breaks
from ahpkit.gis.output import MapOverwritePolicy, create_map
from ahpkit.gis.rasters import (
    GDAL_OPTIONS,
    RasterBand,
    format_crs,
    open_geotiff,
    require_same_grid,
)
from ahpkit.gis.result import EXCLUDED_VALUE, Overlay, ScoredLayer
from ahpkit.gis.weighted_sum import WeightedSum, build_class_scores
from ahpkit.gis.windows import WindowPlan
from ahpkit.io.atomic import check_output_path, write_files
from ahpkit.io.overwrite import OverwritePolicy
from ahpkit.messages import Message

_MAX_SCALE_RATIO = 1.5  # Between the highest scores of two layers.
_SQUARE_METRES_PER_KM2 = 1e6


def compute_overlay(
    analysis: Analysis, target: Path, policy: OverwritePolicy, class_breaks: Sequence[float] | None
) -> Overlay:
    """Write the map atomically. `analysis` must have a decision."""
    with rasterio.Env(**GDAL_OPTIONS), ExitStack() as stack:
        job = _OverlayJob(analysis, stack)
        policy = MapOverwritePolicy([*policy.inputs, *(band.path for band in job.bands)], policy.overwrite)
        check_output_path(target, policy)
        results = []

        def write_map(temporary_path: Path) -> None:
            try:
                score_range = job.write_bands(temporary_path)
                results.append(job.classify_map(temporary_path, *score_range, class_breaks))
            except RasterioError:
                raise AhpError(f"Cannot write {target}. Check that its directory has free space.") from None

        # The cache size is global to the process, and a nested rasterio.Env would not restore it.
        stack.callback(set_gdal_config, "GDAL_CACHEMAX", get_gdal_config("GDAL_CACHEMAX"))
        set_gdal_config("GDAL_CACHEMAX", job.windows.cache_bytes)
        write_files({target: write_map}, policy)
    [overlay] = results
    return replace(overlay, path=target, notes=(*overlay.notes, *_generate_sidecar_notes(target)))


class _OverlayJob:
    """The open layers of one overlay, and its weights."""

    def __init__(self, analysis: Analysis, stack: ExitStack) -> None:
        decision, intervals = analysis.decision, analysis.settings.intervals
        assert decision is not None
        model = decision.model
        counts = (np.count_nonzero(result.estimate.respondent_weights) for result in analysis.comparisons)
        self._respondent_count = int(max(counts, default=0))
        directory = Path(model.directory or ".").absolute()
        self._scorers = [
            LayerScorer(
                layer,
                RasterBand(f"the layer {leaf!r}", directory, layer.file, layer.band, layer.nodata, stack),
            )
            for leaf, layer in model.layers.items()
        ]
        self._exclusions = [
            RasterBand("the exclusion", directory, file, None, None, stack) for file in model.exclude
        ]
        self.bands = [*(scorer.band for scorer in self._scorers), *self._exclusions]
        require_same_grid(self.bands)
        self.windows = WindowPlan(self.bands)
        self._decision, self._band_count = decision, 2 if intervals else 1
        self._class_scores = [
            build_class_scores(
                layer,
                model.classes.get(leaf, ()),
                decision.class_weights.get(leaf),
            )
            for leaf, layer in model.layers.items()
        ]
        weight_draws, local_draws, self._resampling_description = decision.draw_weights()
        specs = model.comparison_specs
        self._exact_comparisons = [
            spec.name for spec in specs if len(spec.items) > 1 and spec.name not in local_draws
        ]
        score_draws = {
            index: build_class_scores(layer, model.classes[leaf], local_draws[leaf])
            for index, (leaf, layer) in enumerate(model.layers.items())
            if leaf in local_draws
        }
        self._sum = WeightedSum(decision.leaf_weights, self._class_scores, weight_draws, score_draws)

    def _describe_bands(self) -> list[str]:
        deviation = "Standard deviation from the uncertainty of the weights"
        if not self._resampling_description:
            deviation += " (0: they were taken as exact)"
        return ["Suitability (weighted sum)", deviation][: self._band_count]

    def write_bands(self, path: Path) -> tuple[float, float]:
        """Write the map, and return its lowest and highest score."""
        for scorer in self._scorers:
            if scorer.layer.better:
                with self.windows.map_windows(scorer.read_values, f"Scanning {scorer.band.label}") as results:
                    deque(results, maxlen=0)
        extremes: list[float] = []
        with (
            create_map(path, self.bands, self._describe_bands(), is_tiled=self.windows.is_tiled) as dataset,
            self.windows.map_windows(self._compute_window, "Writing the map") as windows,
        ):
            for window, (bands, score_range) in windows:
                extremes += map(float, score_range)
                for index, values in enumerate(bands, 1):
                    dataset.write(values[None], [index], window=window)
        for scorer in self._scorers:
            if scorer.minimum > scorer.maximum:
                raise scorer.band.build_error(
                    "has NoData in every cell. Check the file and its NoData value."
                )
        if not extremes:
            raise AhpError(
                "No cell has a score: each is NoData in some layer, or excluded. "
                "An exclusion removes the cells that are neither 0 nor NoData."
            )
        return min(extremes), max(extremes)

    def _compute_window(self, window: Any) -> tuple[list[np.ndarray], tuple[Any, ...]]:
        cells, is_missing = [], np.zeros((window.height, window.width), bool)
        is_excluded = np.zeros_like(is_missing)
        for scorer in self._scorers:
            scored = scorer.score_window(window)
            cells.append(scored.cells)
            is_missing |= scored.is_missing
            if scored.is_excluded is not None:
                is_excluded |= scored.is_excluded
        for band in self._exclusions:
            values, is_background = band.read_window(window)
            is_excluded |= (values != 0) & ~is_background
        bands = [self._sum.compute_scores(cells)]
        if self._band_count > 1:
            bands.append(self._sum.compute_deviations(cells))
        score_range = compute_valid_range(bands[0], is_missing | is_excluded)
        for mask, fill_value in ((is_excluded, EXCLUDED_VALUE), (is_missing, math.nan)):
            if mask.any():
                for values in bands:
                    np.copyto(values, fill_value, where=mask)
        return bands, score_range

    def classify_map(
        self, path: Path, minimum: float, maximum: float, inner_breaks: Sequence[float] | None
    ) -> Overlay:
        """Read the map back, since its range sets the classes. That also detects an incomplete file."""
        grid, has_draws = self.bands[0].dataset, bool(self._resampling_description)
        class_breaks = compute_class_breaks(minimum, maximum, inner_breaks)
        tally = ClassTally(grid.shape, class_breaks)
        lock = threading.Lock()

        def classify_window(window: Any) -> np.ndarray:
            with lock:
                bands = dataset.read([1, 2] if has_draws else [1], window=window)
            return tally.assign_codes(*bands)

        with (
            open_geotiff(path) as dataset,
            self.windows.map_windows(classify_window, "Measuring the classes") as windows,
        ):
            for window, codes in windows:
                tally.add_codes(window.row_off, window.col_off, codes)
        row_counts = tally.row_counts
        cell_areas, area_method = compute_cell_areas(grid.crs, grid.transform, grid.height)
        columns = (
            self._decision.leaves,
            self._decision.leaf_weights.tolist(),
            self._class_scores,
            self._scorers,
        )
        layers = tuple(
            ScoredLayer(leaf, scorer.layer, scorer.band.path, weight, scores, scorer.minimum, scorer.maximum)
            for leaf, weight, scores, scorer in zip(*columns, strict=True)
        )
        aspect_ratio = grid.width * grid.res[0] / (grid.height * grid.res[1])
        if grid.crs and grid.crs.is_geographic and cell_areas is not None:
            aspect_ratio *= math.cos(grid.crs.units_factor[1] * (grid.bounds.top + grid.bounds.bottom) / 2)
        return Overlay(
            path=path,
            layers=layers,
            exclusion_paths=tuple(band.path for band in self._exclusions),
            shape=grid.shape,
            crs=format_crs(grid.crs),
            cell_size=grid.res,
            band_count=self._band_count,
            class_breaks=class_breaks,
            has_given_breaks=inner_breaks is not None,
            cell_counts=row_counts.sum(axis=0),
            areas=None if cell_areas is None else cell_areas @ row_counts / _SQUARE_METRES_PER_KM2,
            area_method=area_method,
            uncertain_counts=tally.uncertain_counts if has_draws else None,
            resampling_description=self._resampling_description,
            respondent_count=self._respondent_count,
            preview=tally.preview[:: -1 if grid.transform.e > 0 else 1],
            aspect_ratio=aspect_ratio,
            notes=tuple(self._generate_notes(layers, area_method if cell_areas is None else "")),
        )

    def _generate_notes(self, layers: Sequence[ScoredLayer], area_problem: str) -> Iterator[Message]:
        ranges = {
            layer.criterion: layer.score_range for layer in layers if layer.layer.normalization != "sum"
        }
        maxima = [high for _, high in ranges.values()]
        if maxima and max(maxima) > _MAX_SCALE_RATIO * min(maxima):
            examples = (
                min(ranges, key=lambda name: ranges[name][1]),
                max(ranges, key=lambda name: ranges[name][1]),
            )
            narrow, wide = (
                f"{name} from {ranges[name][0]:.4g} to {ranges[name][1]:.4g}" for name in examples
            )
            text = (
                t"The layers are scored on different scales, such as {narrow} and {wide}. A layer with a wider "
                t"range has more influence than its weight says, so put them on one scale."
            )
            yield Message("layer_scales_differ", text)
        if constant := [layer.criterion for layer in layers if layer.minimum == layer.maximum]:
            names = format_list(constant, quote=True)
            yield Message("layer_constant", t"Every valid cell has the same value in {names}.")
        if self._resampling_description and self._exact_comparisons:
            names = format_list(self._exact_comparisons, quote=True)
            text = t"The local weights for {names} were taken as exact, so band 2 omits their uncertainty."
            yield Message("fixed_weights_exact", text)
        if area_problem:
            yield Message("areas_unknown", t"{area_problem}.")


def _generate_sidecar_notes(target: Path) -> Iterator[Message]:
    sidecars = (target.with_name(target.name + suffix) for suffix in (".ovr", ".aux.xml", ".msk"))
    if names := [path.name for path in sidecars if path.exists()]:
        text = t"Delete {format_list(names)}, or a GIS may show an earlier map's pyramids or statistics."
        yield Message("stale_sidecars", text)
