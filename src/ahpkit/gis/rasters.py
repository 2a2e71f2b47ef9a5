"""Opening a model's GeoTIFF files, and reading them in windows. GDAL reads no other file and no other format."""

import math
import operator
import threading
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from ahpkit._typing import Bools
from ahpkit.errors import AhpError, find_nearest_name
from ahpkit.io.sources.loading import resolve_model_path

# With these, GDAL ignores sidecar files (.aux.xml, .msk, .ovr, .tfw), which can refer to other files and URLs.
GDAL_OPTIONS = frozendict(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GDAL_PAM_ENABLED="NO")

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_MAX_CELLS = 20_000_000_000
_MAX_BLOCK_BYTES = 2_000_000_000
_MAX_SIDECAR_BYTES = 1 << 20
_GRID_TOLERANCE = 0.01  # In cells, at any corner of the extent.
_EXPORT_HINT = "Export the layer as a new GeoTIFF file."


def _open_dataset(path: Path, *, direct_io: bool) -> Any:
    with (
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        rasterio.Env(GTIFF_DIRECT_IO=direct_io),
    ):
        return rasterio.open(path, driver="GTiff", GEOREF_SOURCES="INTERNAL", OVERVIEW_LEVEL="NONE")


def _has_complete_strips(dataset: Any, file_size: int) -> bool:
    """Tell whether the file is one band of consecutive uncompressed strips that end within `file_size`."""
    if dataset.count != 1 or dataset.dtypes[0].startswith("complex"):
        return False
    (strip_rows, strip_columns), row_bytes = (
        dataset.block_shapes[0],
        dataset.width * np.dtype(dataset.dtypes[0]).itemsize,
    )
    last_index = (dataset.height - 1) // strip_rows
    first, last = (
        int(dataset.get_tag_item(f"BLOCK_OFFSET_0_{index}", "TIFF", 1) or 0) for index in (0, last_index)
    )
    is_consecutive = first > 0 and last - first == last_index * strip_rows * row_bytes
    return bool(
        strip_columns == dataset.width and is_consecutive and first + dataset.height * row_bytes <= file_size
    )


def open_geotiff(path: Path) -> Any:
    """Open a file, with direct I/O where that is safe: it is twice as fast, but does not detect truncation."""
    dataset = _open_dataset(path, direct_io=True)
    # GDAL ignores the option for a compressed file.
    if dataset.compression or _has_complete_strips(dataset, path.stat().st_size):
        return dataset
    dataset.close()
    return _open_dataset(path, direct_io=False)


class RasterBand:
    """One band of a GeoTIFF file below `directory`. `label` names it in errors, and `stack` closes it."""

    def __init__(
        self,
        label: str,
        directory: Path,
        file: str,
        band: int | None,
        nodata: float | str | None,
        stack: ExitStack,
    ) -> None:
        self.label, self.band, self.declares_nodata = f"{label} ({file})", band or 1, nodata is not None
        self.lock = threading.Lock()  # A GDAL dataset is not thread-safe.
        self._subject = self.label[0].upper() + self.label[1:]
        self.path = resolve_model_path(directory, file, self._subject)
        try:
            self._require_tiff()
            self.dataset = dataset = stack.enter_context(open_geotiff(self.path.resolve()))
        except (OSError, RasterioError) as error:
            raise self._build_read_error(error) from None
        if dataset.count < self.band or (band is None and dataset.count > 1):
            remedy = "Select one with 'band:' in its layer, or export a file with one band."
            raise self.build_error(f"has {dataset.count} band{'s' if dataset.count > 1 else ''}. {remedy}")
        index = self.band - 1
        if dataset.dtypes[index].startswith("complex"):
            raise self.build_error("holds complex numbers. Export real values.")
        if dataset.transform.is_identity or dataset.transform.is_degenerate:
            raise self.build_error(
                f"has no georeferencing of its own, and a world file is not read. {_EXPORT_HINT}"
            )
        self.dtype, self.block_shape = np.dtype(dataset.dtypes[index]), dataset.block_shapes[index]
        self.cell_bytes = self.dtype.itemsize * dataset.count
        block_bytes = math.prod(self.block_shape) * self.cell_bytes
        if dataset.width * dataset.height > _MAX_CELLS or block_bytes > _MAX_BLOCK_BYTES:
            limits = f"{_MAX_CELLS:,} cells, in blocks of {_MAX_BLOCK_BYTES / 1e9:g} GB"
            raise self.build_error(f"exceeds the limit of {limits}. Resample it, and save it with tiles.")
        self.scale, self.offset = dataset.scales[index], dataset.offsets[index]
        tagged = dataset.nodatavals[index]
        self._nodata = [
            *self._convert_nodata(value) for value in {tagged, nodata} if isinstance(value, float)
        ]
        self._has_mask = MaskFlags.per_dataset in dataset.mask_flag_enums[index]
        self._require_no_sidecar(has_nodata=tagged is not None or self.declares_nodata)

    def build_error(self, problem: str) -> AhpError:
        return AhpError(f"{self._subject} {problem}")

    def _build_read_error(self, error: Exception) -> AhpError:
        reason = getattr(error, "strerror", None) or "the file is damaged or incomplete"
        return self.build_error(f"cannot be read: {reason}. {_EXPORT_HINT}")

    def _require_tiff(self) -> None:
        if not self.path.is_file():
            siblings = (path.name for path in self.path.parent.glob("*.[tT][iI][fF]*") if path.is_file())
            nearest = find_nearest_name(self.path.name, siblings)
            hint = f"Did you mean {nearest!r}?" if nearest else "Paths are relative to the model file."
            raise self.build_error(f"is not a file. {hint}")
        with self.path.open("rb") as stream:
            if not stream.read(4).startswith(_TIFF_SIGNATURES):
                raise self.build_error("is not a GeoTIFF file. Convert it, for example with gdal_translate.")

    def _convert_nodata(self, value: float) -> list[Any]:
        """Return `value` in the band's type; nothing if no cell can equal it."""
        if self.dtype.kind == "f":
            limit = float(np.finfo(self.dtype).max)
            # Programs write float32's limit with too few digits, such as -3.40282e+38.
            extremes = [math.copysign(limit, value)] if math.isclose(abs(value), limit, rel_tol=1e-5) else []
            return list({self.dtype.type(x) for x in (value, *extremes) if abs(x) <= limit or math.isinf(x)})
        return [int(value)] if value.is_integer() else []

    def _require_no_sidecar(self, *, has_nodata: bool) -> None:
        """Ignoring a sidecar that changes the meaning of cells would give a plausible, wrong map."""
        mask, metadata = (self.path.with_name(self.path.name + suffix) for suffix in (".msk", ".aux.xml"))
        if mask.exists(follow_symlinks=False) and not self._has_mask:
            raise self.build_error(f"keeps its mask in {mask.name}, which is not read. {_EXPORT_HINT}")
        if not has_nodata and metadata.is_file(follow_symlinks=False):
            with metadata.open("rb") as stream:
                if b"<NoDataValue" in stream.read(_MAX_SIDECAR_BYTES):
                    problem = f"keeps its NoData value in {metadata.name}, which is not read."
                    raise self.build_error(
                        f"{problem} Give it as 'nodata:' in its layer, or export it again."
                    )

    def read_window(self, window: Window) -> tuple[np.ndarray, Bools]:
        """Return the values, with the band's scale and offset applied, and the mask of missing cells."""
        try:
            with self.lock:
                values = self.dataset.read(self.band, window=window)
                mask = self.dataset.read_masks(self.band, window=window) if self._has_mask else None
        except (OSError, RasterioError) as error:
            raise self._build_read_error(error) from None
        masks = [values == nodata for nodata in self._nodata]
        if self.dtype.kind == "f":
            masks.append(np.isnan(values))
        if mask is not None:
            masks.append(mask == 0)
        is_missing = reduce(operator.ior, masks) if masks else np.zeros(values.shape, bool)
        if (self.scale, self.offset) != (1, 0):
            values = values.astype(np.float64) * self.scale + self.offset
        return values, is_missing

    def format_location(self, window: Window, flat_index: int) -> str:
        """Return the map coordinates of one cell of `window`."""
        row, column = divmod(int(flat_index), window.width)
        x, y = self.dataset.transform @ (window.col_off + column + 0.5, window.row_off + row + 0.5)
        return f"x {x:.9g}, y {y:.9g}"


def format_crs(crs: Any) -> str:
    if not crs:
        return "no CRS"
    return ":".join(authority) if (authority := crs.to_authority()) else crs.to_proj4() or "a local CRS"


def _describe_difference(dataset: Any, reference: Any) -> tuple[str, str] | None:
    """Return the first property in which the grids differ, as it is in each; None if they are the same grid."""
    if dataset.crs != reference.crs:
        own, other = format_crs(dataset.crs), format_crs(reference.crs)
        # One CRS has several spellings, such as ESRI's, which resolve to the same authority code.
        if own != other or not dataset.crs.to_authority():
            return (f"the CRS {own}" if dataset.crs else own), other
    to_cells = ~reference.transform @ dataset.transform
    corners = np.array([(0, 0), (dataset.width, 0), (0, dataset.height), (dataset.width, dataset.height)])
    shifts = np.array([to_cells @ tuple(corner) for corner in corners]) - corners
    if np.abs(shifts).max() <= _GRID_TOLERANCE and dataset.shape == reference.shape:
        return None
    if np.abs(np.divide(dataset.res, reference.res) - 1).max() * max(dataset.shape) > _GRID_TOLERANCE:
        sizes = ["{:.10g} x {:.10g}".format(*grid.res) for grid in (dataset, reference)]
        return f"the cell size {sizes[0]}", sizes[1]
    extents = [
        "x {0:.10g} to {2:.10g}, y {1:.10g} to {3:.10g}".format(*grid.bounds) for grid in (dataset, reference)
    ]
    return f"the extent {extents[0]}", extents[1]


def require_same_grid(bands: Sequence[RasterBand]) -> None:
    """Raise AhpError for a band whose CRS, cell size or extent differs from that of most bands."""

    def count_matches(reference: RasterBand) -> int:
        return sum(_describe_difference(band.dataset, reference.dataset) is None for band in bands)

    if count_matches(bands[0]) == len(bands):
        return
    reference = max(bands, key=count_matches)
    for band in bands:
        if difference := _describe_difference(band.dataset, reference.dataset):
            raise band.build_error(
                f"has {difference[0]}, but {reference.label} has {difference[1]}. Align all layers to one grid, "
                "for example with gdalwarp or QGIS's Align rasters; use nearest neighbour for classes."
            )
