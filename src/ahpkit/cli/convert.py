"""``ahpkit convert``: from any readable layout to a native one."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from ahpkit.cli.options import InputPaths, OverwriteFlag, ReadArguments
from ahpkit.errors import AhpError
from ahpkit.formatting import format_count
from ahpkit.io.atomic import check_output_path
from ahpkit.io.options import SHEET_OR_FILE
from ahpkit.io.overwrite import MODEL_SUFFIXES, TABLE_SUFFIXES, OverwritePolicy
from ahpkit.messages import Message, Option
from ahpkit.report.renderers.terminal import print_blocks
lazy from ahpkit.cli.study_view import print_study_summary
lazy from ahpkit.io.models import save_model
lazy from ahpkit.io.privacy import are_given_names
lazy from ahpkit.io.reader import read_study
lazy from ahpkit.io.respondent_columns import generate_serial_ids
lazy from ahpkit.io.writers.study_writer import write_study
lazy from ahpkit.io.writers.tables import TableLayout, choose_default_layout
lazy from ahpkit.report.anonymity import get_comparison_labels, rename_comparisons
lazy from ahpkit.study.study import Study

_LAYOUT_DESCRIPTIONS = frozendict(
    long="a long table, with a row for each judgment",
    wide="a wide table, with a row for each respondent",
    matrices="matrices",
    model="a model file",
)


def run_convert(
    files: InputPaths,
    /,
    *,
    output: Path,
    to: Literal["long", "wide", "matrices", "model"] | None = None,
    overwrite: OverwriteFlag = False,
    read_options: ReadArguments | None = None,
) -> None:
    """Write judgments as a long table, a wide table, matrices or a model file.

    Parameters
    ----------
    files
        Any input of analyze: matrices, a survey export, completed questionnaires, or a model.
    output
        The file to write: .csv, .tsv or .xlsx, or .yaml for a model file. It must not be an input.
    to
        The layout. By default the long table or, for a .yaml file, the model.
    """
    suffix = output.suffix.lower()
    layout = to or ("model" if suffix in MODEL_SUFFIXES else "long")
    description = _LAYOUT_DESCRIPTIONS[layout]
    if suffix not in (MODEL_SUFFIXES if layout == "model" else TABLE_SUFFIXES):
        raise AhpError(
            f"Cannot write {output.name} as {description}. "
            "The name of a table or of matrices ends in .csv, .tsv or .xlsx, and that of a model file in .yaml."
        )
    study = read_study(files, read_options)
    check_output_path(output, OverwritePolicy(study.input_files, overwrite))
    print_study_summary(study)
    notes = save_study(study, output, None if layout == "model" else layout, overwrite)
    judgments = format_count(study.judgment_count, "judgment")
    print_blocks(f"Wrote {output}: {judgments} as {description}.", style="bold")
    print_blocks(*(Message(note.code, t"- {note}") for note in notes))


def save_study(
    study: Study, path: Path, layout: TableLayout | None, overwrite: bool, original: Study | None = None
) -> list[Message]:
    """Write a model file or a table, as the suffix of `path` selects, and return notes on what it holds.

    If `study` is a modified copy, `original` has the read options that determine which titles are hidden.
    """
    notes: list[Message] = []
    # A written title would be read back as a declared comparison, which reports do not hide.
    if labels := get_comparison_labels(original or study):
        study = rename_comparisons(study, labels)
        text = t"Titles of matrices are left out, since they may name people. {Option('pool', False)} keeps them."
        notes.append(Message("titles_replaced", text))
    id_column = source.options.get("id_column") if (source := (original or study).source) else None
    if not id_column and study.model is None and are_given_names(study.respondents):
        study = replace(study, respondents=generate_serial_ids(len(study.respondents)))
        text = t"The IDs may be people's names, so the respondents are numbered. {Option('id_column')} with their column, or with {SHEET_OR_FILE}, keeps them."
        notes.append(Message("ids_replaced", text))
    if path.suffix.lower() in MODEL_SUFFIXES:
        save_model(study, path, overwrite=overwrite)
    else:
        notes += write_study(study, path, layout=layout or choose_default_layout(study), overwrite=overwrite)
    return notes
