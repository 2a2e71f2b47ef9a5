"""Reading the `subnetworks` of a model file. Each is a model of its own, under the name of its owner."""

from collections.abc import Callable
from typing import Any

from ahpkit.io.models import yaml_document as document
from ahpkit.io.models.study_builder import LineError
from ahpkit.io.models.yaml_document import YamlFields, read_mapping, read_names, read_scalar
from ahpkit.io.models.yaml_nodes import YamlMapping, YamlNode, YamlScalar, YamlSequence
from ahpkit.study.model import Model
from ahpkit.study.names import NameIndex, normalize_name
from ahpkit.study.subnetworks import PATH_SEPARATOR, attach_subnetworks, list_nodes

type ReadModel = Callable[[YamlNode, YamlFields], Model]

_STRUCTURE_KEYS = ("goal", "criteria", "clusters", "links")
_DATA_KEYS = ("measures", "scales", "ratings", "table")
_SUBNETWORK_KEYS = (*_STRUCTURE_KEYS, *_DATA_KEYS, "alternatives", "weights", "limit")


def _read_subnetwork_sections(sections: YamlFields) -> dict[YamlScalar, tuple[YamlNode, YamlFields]]:
    """Return each subnetwork's node and sections, with the default goal and the inherited alternatives."""
    subnetworks = {}
    for owner, node in read_mapping(sections.get("subnetworks"), "subnetworks").items():
        keys = (*_SUBNETWORK_KEYS, "description", "subnetworks", "judgments")
        fields = {"goal": owner} | document.read_fields(node, keys, f"the subnetwork of {owner!r}")
        if "subnetworks" in fields:
            fields["negative_merits"] = YamlSequence()  # Only the top level has merits.
        if "alternatives" in sections and ("table" not in fields or "subnetworks" in fields):
            fields.setdefault("alternatives", sections["alternatives"])
        subnetworks[owner] = node, fields
    return subnetworks


def read_nested_model(node: YamlNode, sections: YamlFields, read_model: ReadModel) -> Model:
    """Return the model of `sections`. `read_model` reads its control model and each of its subnetworks."""
    subnetworks: dict[str, Model] = {
        owner: read_model(*entry) for owner, entry in _read_subnetwork_sections(sections).items()
    }
    if not subnetworks:
        first = next(sections[key] for key in document.SUBNETWORK_SECTIONS if key in sections)
        raise LineError(
            "the model has no subnetworks. List one for each merit under 'subnetworks'.", first.line
        )
    owners = YamlSequence(subnetworks)
    owners.line = sections["subnetworks"].line
    excluded_keys = ("alternatives", *document.SUBNETWORK_SECTIONS)
    control = {key: value for key, value in sections.items() if key not in excluded_keys}
    if "clusters" not in control:
        control.setdefault("criteria", owners)
    structure = read_model(node, {key: control[key] for key in _STRUCTURE_KEYS if key in control})
    if structure.is_network or any(map(NameIndex(list_nodes(structure)).find, owners)):
        for key in control.keys() & _DATA_KEYS:
            problem = f"the alternatives are scored only inside subnetworks, so {key!r} has no effect here."
            raise LineError(f"{problem} Move it into a subnetwork of its criterion.", control[key].line)
    elif "table" not in control:
        control["alternatives"] = owners  # The criteria are strategic: they weight the owners.
    options: dict[str, Any] = {}
    if "bocr" in sections:
        options["bocr"] = normalize_name(read_scalar(sections["bocr"], "bocr"))
    if "negative_merits" in sections:
        merits = sections["negative_merits"]
        is_single = isinstance(merits, YamlScalar)
        options["negative_merits"] = [merits] if is_single else read_names(merits, "negative_merits")
    alternatives = sections.get("alternatives")
    # A scalar is the name of a cluster in each subnetwork.
    names = [] if isinstance(alternatives, YamlScalar) else read_names(alternatives, "alternatives")
    return attach_subnetworks(read_model(node, control), subnetworks, names, **options)


def collect_judgments(sections: YamlFields, path: tuple[str, ...] = ()) -> YamlMapping:
    """Return the judgments of `sections` and of their subnetworks, under the comparisons' full names."""
    judgments = YamlMapping()
    goal = NameIndex([sections["goal"]] if path[-1:] == (sections["goal"],) else [])
    for key, node in document.read_comparison_section(sections, "judgments").items():
        name = YamlScalar(PATH_SEPARATOR.join(path if goal.find(key) else (*path, key)))
        name.line = key.line
        judgments[name] = node
    for owner, (_, fields) in _read_subnetwork_sections(sections).items():
        for name, node in collect_judgments(fields, (*path, owner)).items():
            if judgments.setdefault(name, node) is not node:
                raise LineError(f"{name!r} has two sets of judgments. Merge them.", name.line)
    return judgments
