"""Writing a study as a long table, a wide table or matrices."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ahpkit.errors import AhpError, require_choice, require_type
from ahpkit.formatting import format_list
from ahpkit.io.atomic import StrPath, check_output_path, to_path, write_files
from ahpkit.io.overwrite import OverwritePolicy
from ahpkit.io.writers.round_trip_check import check_round_trip, compute_respondent_mask, sample_study
from ahpkit.io.writers.table_writers import TABLE_WRITERS, OutputSheet, write_csv
from ahpkit.io.writers.tables import TABLE_LAYOUTS, TableLayout, build_long_sheet
from ahpkit.messages import Message
from ahpkit.study.hierarchy_inference import infer_model
from ahpkit.study.model import Model
from ahpkit.study.study import Study


def write_study(
    study: Study,
    path: StrPath,
    *,
    layout: TableLayout = "long",
    inputs: Iterable[StrPath] = (),
    overwrite: bool = False,
) -> tuple[Message, ...]:
    """Write a study's judgments, attributes and respondent weights atomically.

    Parameters
    ----------
    path : a .csv, .tsv or .xlsx file
    layout : a row for each judgment, a row for each respondent, or square matrices
    inputs : files that must not be overwritten, besides those that the study was read from
    overwrite : replace an existing file even if it is not an unchanged report or table of ahpkit's

    Returns
    -------
    A note on each part of the study that reading the file will not restore, such as a model's fixed weights.

    Raises
    ------
    AhpError
        If the layout or the file format cannot hold every judgment.

    Examples
    --------
    >>> import io, pathlib, tempfile, ahpkit
    >>> study = ahpkit.read(io.StringIO("respondent,a,b,value\\nr1,Cost,Time,3\\nr2,Cost,Time,1/2"))
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     notes = write_study(study, path := pathlib.Path(directory, "wide.csv"), layout="wide")
    ...     print(path.read_text(encoding="utf-8"), end="")
    respondent,Cost vs Time
    r1,3
    r2,0.5
    """
    require_type("study", study, Study, "ahpkit.read")
    target = to_path(path)
    require_choice("layout", layout, TABLE_LAYOUTS)
    if (suffix := target.suffix.lower()) not in TABLE_WRITERS:
        suffixes = format_list(TABLE_WRITERS, conjunction="or")
        raise AhpError(f"Cannot write a table as {target.name}. End its name in {suffixes}.")
    policy = OverwritePolicy([*map(to_path, inputs), *study.input_files], overwrite)
    check_output_path(target, policy)
    sheet, notes = build_study_sheet(study, layout)

    def write_table(temporary_path: Path) -> None:
        with temporary_path.open("w+b") as file:
            TABLE_WRITERS[suffix](sheet, file)

    write_files({target: write_table}, policy)
    return notes


def build_study_sheet(study: Study, layout: TableLayout) -> tuple[OutputSheet, tuple[Message, ...]]:
    """Return the table for one of `TABLE_WRITERS`, and the notes that `write_study` returns."""
    comparisons = tuple(comparison for comparison in study.comparisons if len(comparison.panel.value))
    if not comparisons:
        raise AhpError("There are no judgments to put in a table. `ahpkit new` writes a workbook to fill in.")
    study = replace(study, comparisons=comparisons)
    sample = sample_study(study)
    for build_sheet in TABLE_LAYOUTS[layout](study):
        preserves_judgments, notes = check_round_trip(sample, build_sheet(sample))
        if preserves_judgments:
            break
    return build_sheet(study), (*notes, *_describe_omissions(study, layout))


def serialize_long_table(study: Study) -> bytes:
    """Return the long table as a CSV file, with the attributes and the respondent weights.

    Examples
    --------
    >>> from ahpkit import Model
    >>> serialize_long_table(Model.hierarchy("Trip", ["Cost", "Time"]).study({"Trip": {("Cost", "Time"): 3}}))
    b'respondent,comparison,a,b,value\\r\\n1,Trip,Cost,Time,3\\r\\n'
    """
    write_csv(build_long_sheet(study), file := io.BytesIO())
    return file.getvalue()


def is_model_implied(model: Model, items_by_comparison: Mapping[str, Sequence[str]]) -> bool:
    """Return whether `model` can be inferred from the comparisons' names and items alone."""
    if len(model.comparison_specs) == len(items_by_comparison) == 1 and not model.alternatives:
        return not model.is_network
    return infer_model(items_by_comparison)[0] == replace(model, description="")


def _describe_omissions(study: Study, layout: TableLayout) -> Iterator[Message]:
    if count := int(np.count_nonzero(~compute_respondent_mask(study))):
        text = t"Respondents who gave no answer ({count:,}) will not be read back."
        yield Message("empty_respondents_omitted", text)
    if layout != "matrices":
        for comparison in study.comparisons:
            is_compared = np.zeros(len(comparison.items), bool)
            is_compared[comparison.panel.row_index] = is_compared[comparison.panel.column_index] = True
            if not is_compared.all():
                items = format_list((comparison.items[i] for i in np.flatnonzero(~is_compared)), quote=True)
                text = t"The table omits {items} in {comparison.name!r}, which no respondent compared."
                yield Message("uncompared_items_omitted", text)
    items_by_comparison = {comparison.name: comparison.items for comparison in study.comparisons}
    if study.model and not is_model_implied(study.model, items_by_comparison):
        text = t"A table holds judgments only, and this model has more. Keep it as a model file (.yaml) too."
        yield Message("model_omitted", text)
