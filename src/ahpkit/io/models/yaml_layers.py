"""Reading the `layers` and `exclude` sections of a model file. No raster is opened here."""

from typing import Any

from ahpkit.io.models import yaml_document as document
from ahpkit.io.models.study_builder import LineError
from ahpkit.io.models.yaml_document import YamlFields, read_mapping, read_names, read_scalar
from ahpkit.io.models.yaml_nodes import YamlNode, YamlScalar, YamlSequence
from ahpkit.study.layers import Layer
from ahpkit.study.names import normalize_name


def _read_list(node: YamlNode, label: str) -> list[str]:
    if not isinstance(node, YamlSequence):
        raise LineError(f"{label} should be a list, such as [10, 20].", node.line)
    return [read_scalar(child, f"an entry of {label}") for child in node]


def _read_option(key: str, node: YamlNode, leaf: str) -> Any:
    """Return the value of one key. Numbers stay text, since a class can be named "1"; `Model` converts them."""
    label = f"the {key} of {leaf!r}"
    if key in ("breaks", "scores"):
        return _read_list(node, label)
    if key in ("categories", "curve"):
        return {value: read_scalar(score, label) for value, score in read_mapping(node, label).items()}
    text = str(read_scalar(node, label))
    if key == "band" and text.isascii() and text.isdecimal():
        return int(text[:9])
    return normalize_name(text) if key in ("better", "normalization", "nodata") else text


def read_layer_fields(sections: YamlFields) -> dict[str, Any]:
    """Return the keywords `layers` and `exclude` of `Model`. `Slope: a.tif` is short for `{file: a.tif}`."""
    layers = {}
    for leaf, node in read_mapping(sections.get("layers"), "layers").items():
        is_file_name = isinstance(node, YamlScalar)
        entries = (
            {"file": node} if is_file_name else document.read_fields(node, document.LAYER_KEYS, repr(leaf))
        )
        if not entries.get("file"):
            raise LineError(f"the layer {leaf!r} needs 'file: NAME.tif'.", leaf.line)
        layers[leaf] = Layer(**{key: _read_option(key, value, leaf) for key, value in entries.items()})
    files = sections.get("exclude")
    return {
        "layers": layers,
        "exclude": files if isinstance(files, YamlScalar) else read_names(files, "exclude"),
    }
