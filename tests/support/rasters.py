"""Writing small GeoTIFF files for tests and benchmarks."""

import numpy as np
import rasterio

TRANSFORM = rasterio.Affine(30, 0, 500_000, 0, -30, 4_500_000)


def write_raster(path, values, **options):
    """Write `values` (rows, columns) or (bands, rows, columns), by default on a UTM grid of 30 m cells."""
    bands = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    profile = {"crs": "EPSG:32630", "transform": TRANSFORM, "driver": "GTiff"} | options
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", count=count, height=height, width=width, dtype=bands.dtype, **profile
    ) as dataset:
        dataset.write(bands)
    return path
