"""The layouts that compete for the cells of a sheet. Their order only breaks ties."""

from typing import Any

from ahpkit.io.layouts.ahp_os import AHP_OS_LAYOUT
from ahpkit.io.layouts.base import Layout
from ahpkit.io.layouts.best_worst_forms import BEST_WORST_LAYOUTS
from ahpkit.io.layouts.fuzzy_tables import FUZZY_LAYOUTS
from ahpkit.io.layouts.matrix_detection import MATRIX_LAYOUTS
from ahpkit.io.layouts.table_layouts import TABLE_LAYOUTS

LAYOUTS: dict[str, Layout[Any]] = {
    **FUZZY_LAYOUTS,
    **BEST_WORST_LAYOUTS,
    **TABLE_LAYOUTS,
    "AHP-OS export": AHP_OS_LAYOUT,
    **MATRIX_LAYOUTS,
}
