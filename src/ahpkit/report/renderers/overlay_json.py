"""An Overlay as built-in types for JSON."""

from typing import Any

from ahpkit.gis.result import CLASS_NAMES, EXCLUDED_CODE, EXCLUDED_VALUE, NODATA_CODE, Overlay
from ahpkit.messages import format_flag, render_text
from ahpkit.study.layers import EXCLUDE


def serialize_overlay(overlay: Overlay) -> dict[str, Any]:
    """Return the value of the key "overlay"."""

    def serialize_size(code: int) -> dict[str, Any]:
        area = None if overlay.areas is None else float(overlay.areas[code])
        return {"cells": int(overlay.cell_counts[code]), "area_km2": area}

    breaks, uncertain_counts = overlay.class_breaks.tolist(), overlay.uncertain_counts
    classes = [
        {
            "name": name,
            "from": breaks[code],
            "to": breaks[code + 1],
            **serialize_size(code),
            "share": float(overlay.shares[code]),
            "uncertain_cells": None if uncertain_counts is None else int(uncertain_counts[code]),
        }
        for code, name in enumerate(CLASS_NAMES)
    ]
    layers = [
        {
            "criterion": scored.criterion,
            "file": scored.layer.file,
            "weight": scored.weight,
            "minimum": scored.minimum,
            "maximum": scored.maximum,
            "class_scores": [
                None if given == EXCLUDE else score
                for given, score in zip(scored.layer.class_scores, scored.class_scores.tolist(), strict=True)
            ]
            or None,
        }
        for scored in overlay.layers
    ]
    return {
        "file": str(overlay.path),
        "crs": overlay.crs,
        "rows": overlay.shape[0],
        "columns": overlay.shape[1],
        "cell_size": list(overlay.cell_size),
        "bands": overlay.band_count,
        "layers": layers,
        "classes": classes,
        "excluded": {**serialize_size(EXCLUDED_CODE), "value": EXCLUDED_VALUE},
        "nodata": serialize_size(NODATA_CODE),
        "uncertain_share": overlay.uncertain_share,
        "uncertainty": overlay.resampling_description or None,
        "notes": [render_text(note, format_flag) for note in overlay.notes],
    }
