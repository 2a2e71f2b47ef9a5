"""The weighted overlay of raster layers. Its result needs no rasterio, which is in the extra `gis`."""

# rasterio's wheel loads the system's libexpat. If that is older than Python's own, pyexpat cannot load after it.
import pyexpat  # noqa: F401
