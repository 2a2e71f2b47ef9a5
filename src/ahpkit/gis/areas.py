"""The ground area of a grid's cells, row by row."""

import math
from typing import Any

import numpy as np
lazy from rasterio.warp import transform as transform_points

from ahpkit._typing import Floats

_SEMI_MAJOR_AXIS, _FLATTENING = 6_378_137.0, 1 / 298.257223563  # WGS 84
_ECCENTRICITY = math.sqrt(_FLATTENING * (2 - _FLATTENING))
_LATITUDE_TOLERANCE = 0.05  # In radians. A global grid with cell centres on the poles extends beyond them.


def compute_zone_areas(latitudes: Floats) -> Floats:
    """Return the ellipsoid's area in m² between successive `latitudes`, for one radian of longitude.

    >>> round(float(compute_zone_areas(np.radians([-90, 90]))[0] * 2 * np.pi / 1e6))
    510065622
    """
    sine = _ECCENTRICITY * np.sin(np.clip(latitudes, -np.pi / 2, np.pi / 2))
    factor = _SEMI_MAJOR_AXIS**2 * (1 - _ECCENTRICITY**2) / (2 * _ECCENTRICITY)
    return np.abs(np.diff(factor * (sine / (1 - sine**2) + np.arctanh(sine))))


def compute_cell_areas(crs: Any, transform: Any, height: int) -> tuple[Floats | None, str]:
    """Return the area in m² of one cell of each row, or None if it is unknown, and how it was measured."""
    if not crs or not (crs.is_geographic or crs.is_projected):
        return None, "Areas are unknown, because the layers have no CRS"
    # Mercator's planar areas are four times too large at 60°. Its rows, too, lie between parallels.
    if crs.is_projected and crs.to_dict().get("proj") not in ("merc", "webmerc", "eqc"):
        area = abs(transform.determinant) * crs.linear_units_factor[1] ** 2
        return np.full(height, area), "Areas were measured in the plane of the projection"
    if transform.b or transform.d:
        return None, "Areas are unknown, because the grid is rotated against the parallels"
    edges = transform.f + transform.e * np.arange(height + 1)
    if crs.is_geographic:
        latitudes, width = edges * crs.units_factor[1], transform.a * crs.units_factor[1]
    else:
        x = np.append(np.full(height + 1, transform.c), transform.c + transform.a)
        longitudes, latitudes = np.radians(transform_points(crs, "EPSG:4326", x, np.append(edges, edges[0])))
        latitudes, width = latitudes[:-1], math.remainder(longitudes[-1] - longitudes[0], 2 * math.pi)
    if not np.abs(latitudes).max() <= np.pi / 2 + _LATITUDE_TOLERANCE:
        return None, "Areas are unknown, because the coordinates are not valid in the layers' CRS"
    return abs(width) * compute_zone_areas(
        latitudes
    ), "Areas were measured on the WGS 84 ellipsoid, row by row"
