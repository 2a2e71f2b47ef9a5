"""The raster overlay, compared with rasterio reading the same layers and writing one."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import rasterio

import ahpkit
from benchmarks.measure import Row, build_time_ratio_row, measure_min_times
from tests.support.rasters import write_raster

_LAYER_COUNT, _SIZE = 8, 2_000
_BREAKS = ahpkit.Layer("", breaks=[20, 40, 60, 80], scores=[1, 2, 3, 4, 5])
_CATEGORIES = ahpkit.Layer("", categories={1: 5, 2: 4, 3: 3, 4: 2, 5: 1})
_COMPRESSED = {"compress": "deflate", "zlevel": 1, "tiled": True}
# Runs in a process of its own, since most of the memory is GDAL's, which tracemalloc does not see.
_SCALING_SCRIPT = """
import re, sys, time, ahpkit, ahpkit.gis.pipeline
analysis = ahpkit.analyze(sys.argv[1], intervals=False)
start = time.perf_counter()
ahpkit.write_overlay(analysis, sys.argv[2])
print(time.perf_counter() - start, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def _create_model(directory: Path, rule: ahpkit.Layer, row_count: int, options: dict[str, object]) -> Path:
    """Write noisy, spatially correlated layers with a NoData margin, and return the path of their model."""
    directory.mkdir()
    rng, layers = np.random.default_rng(0), {}
    for index in range(_LAYER_COUNT):
        waves = np.sin(np.arange(_SIZE)[:, None] / (90 + 9 * index)) * np.cos(np.arange(_SIZE) / 130 + index)
        values = (50 + 45 * waves + rng.uniform(-5, 5, waves.shape)).astype(np.float32)
        values = (1 + values // 20.01).astype(np.uint8) if rule.categories else values
        values[:, :50] = nodata = 255
        values = np.tile(values, (row_count // _SIZE, 1))
        write_raster(directory / f"{index}.tif", values, nodata=nodata, **options)
        layers[f"Layer {index}"] = ahpkit.Layer(**vars(rule) | {"file": f"{index}.tif"})
    ratios = np.arange(1, _LAYER_COUNT + 1)
    judgments = {
        (a, b): round(ratios[j] / ratios[i])
        for i, a in enumerate(layers)
        for j, b in enumerate(layers)
        if i < j
    }
    ahpkit.save_model(
        ahpkit.Model.hierarchy("Site", list(layers), layers=layers).study({"Site": judgments}),
        directory / "model.yaml",
    )
    return directory / "model.yaml"


def _copy_layers(directory: Path, scores: np.ndarray, options: dict[str, object]) -> None:
    """Read every layer, and write the precomputed `scores`."""
    for index in range(_LAYER_COUNT):
        with rasterio.open(directory / f"{index}.tif") as dataset:
            dataset.read(1)
    write_raster(directory / "copy.tif", scores, **options)


def _create_jobs(model: Path, options: dict[str, object]) -> list[Callable[[], object]]:
    """Return jobs that write band 1, that only read and write, and that write both bands."""
    output = model.with_name("map.tif")
    one_band, both_bands = (
        partial(ahpkit.write_overlay, ahpkit.analyze(model, intervals=intervals), output)
        for intervals in (False, True)
    )
    with rasterio.open(one_band().path) as dataset:
        return [one_band, partial(_copy_layers, model.parent, dataset.read(1), options), both_bands]


def _measure_process(model: Path) -> tuple[float, float]:
    """Return the seconds of the overlay, and the peak resident memory of its process in MB."""
    command = [sys.executable, "-c", _SCALING_SCRIPT, model, model.with_name("map.tif")]
    runs = [subprocess.check_output(command, text=True).split() for _ in range(2)]
    return min(float(seconds) for seconds, _ in runs), int(runs[0][1]) * 1024 / 1e6


def run() -> Iterator[Row]:
    cases = [
        ("float32 with breaks, compressed", _BREAKS, _COMPRESSED),
        ("float32 with breaks, uncompressed", _BREAKS, {}),
        ("bytes with categories, compressed", _CATEGORIES, _COMPRESSED),
        ("bytes with categories, uncompressed", _CATEGORIES, {}),
    ]
    with tempfile.TemporaryDirectory() as name:
        for index, (label, rule, options) in enumerate(cases):
            model = _create_model(Path(name, str(index)), rule, _SIZE, options)
            jobs = _create_jobs(model, options)
            seconds, baseline, *both = measure_min_times(*jobs[: 2 if index else 3], rounds=3)
            workload = f"Overlay of 8 layers of 2,000 x 2,000, {label}"
            yield build_time_ratio_row(
                f"{workload}, band 1", seconds, "reading them and writing one", baseline, 1.5
            )
            if both:
                yield build_time_ratio_row(f"{workload}, both bands", both[0], "band 1", seconds)
        small_seconds, small_memory = _measure_process(model)
        seconds, memory = _measure_process(_create_model(Path(name, "large"), rule, 10 * _SIZE, options))
    workload, ratio = "Overlay of 8 layers of 20,000 x 2,000", memory / small_memory
    yield build_time_ratio_row(workload, seconds, "a tenth of the cells", small_seconds, 12)
    baseline_text = f"a tenth of the cells: {small_memory:.0f} MB"
    yield Row(
        f"{workload}, peak memory",
        f"{memory:.0f} MB",
        baseline_text,
        f"{ratio:.3g}x the memory",
        "at most 1.5x",
        ratio <= 1.5,
    )
