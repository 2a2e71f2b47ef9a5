"""The GeoTIFF file of an overlay: its format, and the rule for replacing one."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import rasterio
from rasterio.errors import RasterioError

from ahpkit.errors import AhpError
from ahpkit.gis.rasters import RasterBand, open_geotiff
from ahpkit.gis.result import EXCLUDED_VALUE
from ahpkit.gis.windows import TILE_SIZE
from ahpkit.io.overwrite import OverwritePolicy
from ahpkit.messages import Option
from ahpkit.version import VERSION

_SOFTWARE = "ahpkit"


class MapOverwritePolicy(OverwritePolicy):
    """By default a map replaces only an earlier map, since any other raster is the user's data."""

    def check_target(self, target: Path, replacement: Path | None = None) -> None:
        super().check_target(target, replacement)
        if target.exists() and not (self.overwrite or _is_own_map(target)):
            raise AhpError(
                t"{target} exists already and is not a map from ahpkit, so nothing was written. "
                t"Choose another name, or replace it with {Option('overwrite', True)}."
            )


def _is_own_map(path: Path) -> bool:
    with suppress(OSError, RasterioError), open_geotiff(path.resolve()) as dataset:
        return dataset.tags().get("TIFFTAG_SOFTWARE", "").startswith(_SOFTWARE)
    return False


def create_map(
    path: Path, sources: Sequence[RasterBand], descriptions: Sequence[str], *, is_tiled: bool
) -> Any:
    """Open a file with the grid of `sources`, and a band for each description. It is compressed if a source is."""
    grid = sources[0].dataset
    options: dict[str, Any] = {"interleave": "band", "bigtiff": "IF_SAFER"}
    if is_tiled:
        options |= {"tiled": True, "blockxsize": TILE_SIZE, "blockysize": TILE_SIZE}
    if any(source.dataset.compression for source in sources):
        options |= {"compress": "deflate", "zlevel": 1}
    shape = {"width": grid.width, "height": grid.height, "count": len(descriptions)}
    location = {"crs": grid.crs, "transform": grid.transform}
    dataset = rasterio.open(
        path, "w", "GTiff", dtype="float32", nodata=float("nan"), **shape, **location, **options
    )
    dataset.descriptions = tuple(descriptions)
    dataset.update_tags(TIFFTAG_SOFTWARE=f"{_SOFTWARE} {VERSION}", EXCLUDED_VALUE=f"{EXCLUDED_VALUE:g}")
    return dataset
