"""Write the invented layers of this example: a valley of 4.8 by 3.6 km, with a lake and a road."""

from pathlib import Path

import numpy as np
import rasterio
from scipy.ndimage import distance_transform_edt, gaussian_filter

CELL_SIZE, SHAPE, NODATA = 30, (120, 160), 255


def write_layer(name, values):
    transform = rasterio.Affine(CELL_SIZE, 0, 500_000, 0, -CELL_SIZE, 4_500_000)
    grid = {"height": SHAPE[0], "width": SHAPE[1], "crs": "EPSG:32630", "transform": transform}
    options = {"count": 1, "dtype": "uint8", "nodata": NODATA, "compress": "deflate", "predictor": 2}
    with rasterio.open(Path(__file__).with_name(name), "w", "GTiff", **grid, **options) as dataset:
        dataset.write(np.rint(values).astype(np.uint8), 1)


rng = np.random.default_rng(3)
row, column = np.indices(SHAPE)
hills, vegetation = (gaussian_filter(rng.normal(size=SHAPE), 9) for _ in range(2))
valley_distance = np.abs(row - 60 - 18 * np.sin(column / 28))
elevation = 45 * hills / hills.std() + 0.07 * valley_distance**2
southward_rise, eastward_rise = np.gradient(elevation, CELL_SIZE)
slope = np.degrees(np.arctan(np.hypot(southward_rise, eastward_rise)))
is_outside = ((row - 60) / 66) ** 4 + ((column - 80) / 86) ** 4 > 1

write_layer("slope.tif", np.where(is_outside, NODATA, slope))
write_layer("sunshine.tif", 160 - 45 * np.tanh(2 * southward_rise))
write_layer("land-use.tif", 1 + np.digitize(vegetation / vegetation.std() + slope / 15, [0.3, 1.4]))
write_layer(
    "road-distance.tif", distance_transform_edt(np.abs(row - 85 + 0.3 * column) > 0.6) * CELL_SIZE / 100
)
write_layer("lake.tif", ((row - 46) / 9) ** 2 + ((column - 122) / 17) ** 2 < 1)
