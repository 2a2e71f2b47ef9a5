"""Dividing a grid into windows, and processing them on several threads in bounded memory."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from rasterio.windows import Window

from ahpkit.gis.rasters import RasterBand
from ahpkit.progress import track_progress

TILE_SIZE = 256

_MAX_TILE_SIZE = 1024
_WINDOW_CELLS = 1 << 18
_MIN_CACHE_BYTES = 8 << 20
_MAX_THREADS = 4


class WindowPlan:
    """Windows that follow the blocks of the bands, and the size of a cache with which no block is read twice."""

    def __init__(self, bands: Sequence[RasterBand]) -> None:
        self._height, self._width = bands[0].dataset.shape
        tiles = [band.block_shape for band in bands if band.block_shape[1] < self._width]
        self.is_tiled = bool(tiles)
        if tiles:
            size = min(TILE_SIZE * math.ceil(max(map(max, tiles)) / TILE_SIZE), _MAX_TILE_SIZE)
            self._shape = size, size * max(_WINDOW_CELLS // size**2, 1)
        else:
            self._shape = max(_WINDOW_CELLS // self._width, 1), self._width
        self.cache_bytes = _MIN_CACHE_BYTES + sum(map(self._compute_cache_bytes, bands))

    def _compute_cache_bytes(self, band: RasterBand) -> int:
        (rows, columns), (block_rows, block_columns) = self._shape, band.block_shape
        if rows % block_rows == 0 and columns % block_columns == 0:
            return 0  # No block is in two windows.
        return int(min(2 * (rows + block_rows), self._height) * self._width * band.cell_bytes)

    @contextmanager
    def map_windows[T](
        self, function: Callable[[Window], T], description: str
    ) -> Iterator[Iterator[tuple[Window, T]]]:
        """Yield an iterator of each window with its result, in order. On exit, no thread is still reading."""
        rows, columns = self._shape
        windows = [
            Window(left, top, min(columns, self._width - left), min(rows, self._height - top))
            for top in range(0, self._height, rows)
            for left in range(0, self._width, columns)
        ]
        thread_count = min(os.process_cpu_count() or 1, _MAX_THREADS)
        with ThreadPoolExecutor(thread_count) as executor:
            results = executor.map(function, windows, buffersize=thread_count + 1)
            yield track_progress(zip(windows, results, strict=True), description, len(windows))
