"""``ahpkit inspect``: the regions of the input files, and the decision taken for each."""

from pathlib import Path
from typing import Annotated

from ahpkit.cli.options import OUTPUT_GROUP, InputPaths, JsonFlag, ReadArguments
from ahpkit.errors import AhpError
from ahpkit.io.atomic import write_files
from ahpkit.io.overwrite import OverwritePolicy
from ahpkit.messages import Message, Option, join_messages
from ahpkit.report.renderers.terminal import format_terminal_text, print_blocks, print_json, render_table
lazy from ahpkit.cli.study_view import print_study_summary
lazy from ahpkit.io.mapping import format_mapping
lazy from ahpkit.io.reader import Inspection, inspect_inputs
lazy from ahpkit.io.regions import Region
lazy from ahpkit.report.renderers.inspection import (
    MAX_LISTED_REGIONS,
    format_region_addresses,
    list_draft_models,
    render_inspection_html,
    to_inspection_json,
)
lazy from ahpkit.report.tables.spec import Column, Table


def run_inspect(
    files: InputPaths,
    /,
    *,
    read_options: ReadArguments | None = None,
    json: Annotated[JsonFlag, OUTPUT_GROUP] = False,
    report: Annotated[Path | None, OUTPUT_GROUP] = None,
) -> None:
    """Show how files are read: each region with its role, name, parent and evidence, and the mapping to change them.

    Parameters
    ----------
    files
        Any input of analyze. The regions are listed even if reading stops at a question.
    report
        Draw the sheets, with the regions coloured and labelled, in this .html file.
    """
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise AhpError(
            f"Cannot write {report.name}: the sheets are drawn as HTML, so the name must end in .html."
        )
    inspection = inspect_inputs(files, read_options)
    if inspection.error and not inspection.grids:
        raise inspection.error
    if report:
        inputs = inspection.study.input_files if inspection.study else list(map(Path, files))
        write_files({report: render_inspection_html(inspection).encode()}, OverwritePolicy(inputs))
    if json:
        print_json(to_inspection_json(inspection))
        return
    _print_inspection(inspection)
    if report:
        print_blocks("", f"Wrote {report}")


def _print_inspection(inspection: Inspection) -> None:
    if inspection.regions:
        print_blocks(
            render_table(_build_region_table(inspection.regions), max_aligned_rows=MAX_LISTED_REGIONS), ""
        )
    if inspection.study:
        print_study_summary(inspection.study)
    if inspection.mapping.get("regions"):
        option = Option("mapping", "mapping.yaml")
        text = Message(
            "mapping_hint", t"To change a decision, save this as mapping.yaml, edit it, and add {option}:"
        )
        print_blocks("", text, "")
        # Wrapped lines would not be valid YAML.
        print(format_terminal_text(format_mapping(inspection.mapping)), end="")
    for draft in list_draft_models(inspection):
        print_blocks(
            "",
            "To rank the alternatives by their data, save this as model.yaml, replace each TODO, and analyze it:",
            "",
        )
        print(format_terminal_text(draft), end="")
    if inspection.error:
        print_blocks("", "Reading stopped:", style="bold")
        print_blocks(inspection.error.message)


def _build_region_table(regions: list[Region]) -> Table:
    columns = [
        Column("address", "Cells", format_region_addresses(regions)),
        Column("role", "Role", [region.role for region in regions]),
        Column("name", "Name", [region.name for region in regions]),
        Column("parent", "Parent", [region.parent for region in regions]),
        Column("respondent", "Respondent", [region.respondent for region in regions]),
        Column("evidence", "Evidence", [join_messages(region.evidence, "; ") for region in regions]),
    ]
    return Table("regions", "Regions", tuple(column for column in columns if any(column.values)))
