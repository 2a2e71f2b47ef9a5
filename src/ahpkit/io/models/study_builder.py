"""The input and the output that the model readers share: a decoded file, and a Study of judgment records."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.io.sources.loading import InMemoryFile
from ahpkit.matrix.panel import Panel
from ahpkit.messages import Message
from ahpkit.study.study import Comparison, Source, Study
lazy from ahpkit.matrix.fuzzy_judgments import FuzzyCells
lazy from ahpkit.study.model import Model


class ModelFile(NamedTuple):
    """A decoded model file. `directory` is None if it must not open other files.

    `companions` are the files that were given with it, among which it can name its table.
    `triangle` is the reading option, for a format that stores whole matrices.
    """

    name: str
    text: str
    directory: Path | None = None
    encoding: str | None = None
    companions: Sequence[InMemoryFile] = ()
    triangle: str | None = None


class LineError(AhpError):
    """An error on one `line` of a model file. `read_model_file` prefixes the file name and the line."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


class JudgmentRecord(NamedTuple):
    """To `respondent`, `a` is `value` times as important as `b`.

    A fuzzy judgment has a lower and an upper bound, and a best-worst one a `role` as in `Panel.roles`.
    """

    respondent: str
    a: str
    b: str
    value: float
    bounds: tuple[float, float] | None = None
    role: int = 0
    line: int = 0


type JudgmentRecords = Mapping[str, Sequence[JudgmentRecord]]


def build_study(
    model: Model, judgments: JudgmentRecords, source: Source, respondents: Iterable[str] = ()
) -> Study:
    """Build a Study from `judgments` by comparison name. All names must be spelled as in `model`."""
    judging_ids = (record.respondent for records in judgments.values() for record in records)
    ids = {id_: index for index, id_ in enumerate(dict.fromkeys([*respondents, *judging_ids]))}
    comparisons = []
    for spec in model.comparisons:
        if records := judgments.get(spec.name):
            item_index = {item: index for index, item in enumerate(spec.items)}
            rows = ((ids[id_], item_index[a], item_index[b], value) for id_, a, b, value, *_ in records)
            panel, notes = _build_panel(
                len(spec.items), len(ids), list(map(np.array, zip(*rows, strict=True))), records
            )
            source = replace(source, notes=(*source.notes, *notes))
            comparisons.append(Comparison.from_panel(spec.name, spec.items, panel))
    return Study(tuple(comparisons), tuple(ids), model=model, source=source)


def _build_panel(
    n: int, respondent_count: int, arrays: list[np.ndarray], records: Sequence[JudgmentRecord]
) -> tuple[Panel, list[Message]]:
    respondents, rows, columns, values = arrays
    if any(roles := [record.role for record in records]):
        if not all(roles):
            text = "this comparison has both best-worst and other judgments. Give all respondents one kind."
            raise LineError(text, records[roles.index(0)].line)
        return Panel.from_judgments(
            n, respondent_count, respondents, rows, columns, values, roles=np.array(roles)
        ), []
    if not any(record.bounds for record in records):
        return Panel.from_judgments(n, respondent_count, respondents, rows, columns, values), []
    lower, upper = np.transpose([record.bounds or (record.value, record.value) for record in records])
    cells = FuzzyCells(respondents, rows, columns, np.column_stack([lower, values, upper]))
    notes = cells.validate(n, lambda index: f"line {records[index].line}")
    return cells.to_panel(n, respondent_count), notes
