"""The weighted supermatrix that SuperDecisions exports as text, read as a network with fixed weights."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ahpkit._typing import Floats
from ahpkit.errors import AhpError
from ahpkit.io.models.study_builder import LineError, ModelFile
from ahpkit.io.models.superdecisions import find_alternatives
from ahpkit.study.model import SPLIT_SUFFIX, Model
from ahpkit.study.names import NameIndex
from ahpkit.study.study import Source, Study

_COLUMN_SUM_TOLERANCE = 5e-3


def read_supermatrix(file: ModelFile) -> Study:
    """Return the study of an export: two rows and two columns of labels, then a column for each node."""
    stem = Path(file.name).stem
    if "limit" in stem.casefold().rpartition(".")[2].replace("_", " ").split():
        raise AhpError("by its name, this is a limit supermatrix, which is a result. Give the weighted one.")
    clusters, nodes, matrix = _parse_supermatrix(file.text)
    for node, total in zip(nodes, matrix.sum(axis=0), strict=True):
        if total > 0 and abs(total - 1) > _COLUMN_SUM_TOLERANCE:
            raise AhpError(
                f"the column of {node!r} sums to {total:.4g}, so the cluster weights are missing. "
                "Give the weighted supermatrix, or the .sdmod file."
            )
    model = _build_network(stem.removesuffix(".weighted"), clusters, nodes, matrix)
    return Study((), (), model=model, source=Source("a SuperDecisions supermatrix"))


def _parse_supermatrix(text: str) -> tuple[dict[str, list[str]], list[str], Floats]:
    lines = enumerate(text.splitlines(), 1)
    _, (_, header), *body = [(number, line.rstrip().split("\t")) for number, line in lines if line.strip()]
    nodes = [name.strip() for name in header[2:]]
    if len(body) != len(nodes):
        raise AhpError(f"the supermatrix has {len(nodes)} columns but {len(body)} rows. Export it again.")
    clusters: dict[str, list[str]] = {}
    cluster, rows = "", []
    for node, (line, cells) in zip(nodes, body, strict=True):
        try:
            row = [float(cell.replace(",", ".")) for cell in cells[2:]]
        except ValueError:
            row = []
        is_valid = len(row) == len(nodes) and all(0 <= cell <= 1 for cell in row)
        if not (is_valid and NameIndex([node]).find(cells[1]) is not None):
            raise LineError(f"expected the row of {node!r}, with {len(nodes)} priorities from 0 to 1.", line)
        cluster = cells[0].strip() or cluster
        clusters.setdefault(cluster, []).append(node)
        rows.append(row)
    return clusters, nodes, np.array(rows)


def _build_network(goal: str, clusters: dict[str, list[str]], nodes: list[str], matrix: Floats) -> Model:
    columns = {
        node: {nodes[row]: float(column[row]) for row in np.flatnonzero(column)}
        for node, column in zip(nodes, matrix.T, strict=True)
    }
    links = {node: list(column) for node, column in columns.items()}
    model = Model.network(goal, clusters, links, find_alternatives(clusters))
    weights: dict[str, dict[str, float]] = {}
    splits: dict[str, dict[str, float]] = {}
    for spec in model.comparison_specs:
        if spec.kind == "nodes":
            total = sum(columns[spec.parent][item] for item in spec.items)
            weights[spec.name] = {item: columns[spec.parent][item] / total for item in spec.items}
            splits.setdefault(spec.parent, {})[model.cluster_by_node[spec.items[0]]] = total
    weights |= {node + SPLIT_SUFFIX: split for node, split in splits.items() if len(split) > 1}
    return replace(model, weights=weights)
