"""Reading sheets into one Study: regions, selection, the blocks' study, the tables' studies, and duplicates."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from ahpkit.errors import AhpError
from ahpkit.formatting import format_count, format_list
from ahpkit.io.assembly.alternatives import declare_alternatives
from ahpkit.io.assembly.comparisons import build_study
from ahpkit.io.assembly.derived import group_indices
from ahpkit.io.assembly.leftovers import report_unread_grades
from ahpkit.io.assembly.selection import Selection, pick_matrices, select_readings
from ahpkit.io.author_figures import check_author_figures
from ahpkit.io.combine import combine_studies, match_comparisons, rename_items
from ahpkit.io.context import ReadContext
from ahpkit.io.data_table import mark_data_tables
from ahpkit.io.duplicates import Checksum, Origin, find_duplicates
from ahpkit.io.errors import Choice, ReadingQuestion
from ahpkit.io.layouts.base import JudgmentBlock, Layout, Score
from ahpkit.io.layouts.engine import read_sheet
from ahpkit.io.layouts.matrices import read_matrices
from ahpkit.io.layouts.registry import LAYOUTS
from ahpkit.io.options import SHEET_OR_FILE
from ahpkit.io.privacy import is_personal_name
from ahpkit.io.regions import Region, get_region_keys
from ahpkit.io.respondent_columns import anonymize_ids, generate_serial_ids
from ahpkit.io.sources.grid import Grid
from ahpkit.io.typo_detection import add_misspelling_notes
from ahpkit.messages import Message, Option
from ahpkit.progress import track_progress
from ahpkit.study.names import normalize_name
from ahpkit.study.study import DEFAULT_COMPARISON, Study

_MAX_DISPLAYED_NAMES = 12


def read_grids(
    grids: Sequence[Grid], context: ReadContext, checksums: Mapping[str, Checksum]
) -> tuple[Study, str]:
    """Return the study that `grids` hold, and a description of its layout."""
    note_count, skipped_regions = len(context.notes), list(context.regions)
    selection = _select_judgments(grids, context)
    tables, blocks = _name_tables(selection.tables, context), selection.blocks
    _check_options(selection, context)
    _check_repeated_tables(tables, context)
    if selection.matrices:
        blocks += read_matrices(selection.matrices, context)
    used_grids = [*(region.grid for region in tables), *(block.grid for block in blocks)]
    studies, labels = list(tables.values()), _get_labels(region.grid for region in tables)
    has_several_inputs = len({(grid.file, grid.sheet) for grid in used_grids}) > 1
    if blocks:
        items = [item for study in studies for comparison in study.comparisons for item in comparison.items]
        studies.append(build_study(blocks, context, items))
        labels.append(_get_labels(used_grids)[len(tables)])
    for study, grid in zip(studies, used_grids, strict=False):
        if tables and has_several_inputs and len(study.respondents) == 1:
            is_blocks = blocks and study is studies[-1]
            context.single_respondent_files.update(
                {block.grid.file for block in blocks} if is_blocks else {grid.file}
            )
    if has_several_inputs and (
        duplicates := _find_duplicates(studies, labels, list(tables), blocks, context, checksums)
    ):
        # IDs, names and notes depend on which inputs there are, so the remaining ones are read again.
        del context.notes[note_count:]
        reason = "a duplicate of judgments in another file or sheet; they count once"
        for origin in duplicates:
            context.add_note("duplicate_input_skipped", t"Skipped: {reason}.", str(origin))
        origins = set(duplicates)
        remaining = [
            grid for grid in grids if origins.isdisjoint([Origin(grid.file), Origin(grid.file, grid.sheet)])
        ]
        dropped_grids = set(grids) - set(remaining)
        context.regions[:] = [
            *skipped_regions,
            *(region for region in context.regions if region.grid in dropped_grids),
        ]
        for region in context.regions[len(skipped_regions) :]:
            region.exclude("derived", reason)
        return read_grids(remaining, context, checksums)
    study = _drop_unanswered(combine_studies(studies, labels), grids[0].file, context)
    id_sources = [*labels, *(studies[-1].respondents if blocks else ())] if blocks or len(studies) > 1 else []
    context.original_ids = study.respondents
    study = replace(study, respondents=_hide_personal_ids(study.respondents, id_sources, context))
    mark_data_tables(study, context)
    check_author_figures(context)
    report_unread_grades(context)
    return declare_alternatives(study, context), _describe_layouts(selection)


def _select_judgments(grids: Sequence[Grid], context: ReadContext) -> Selection:
    layouts: Mapping[str, Layout[Any]] = LAYOUTS
    if context.mapping.pairs or {"a", "b"} <= context.mapping.columns.keys():
        layouts = {name: layout for name, layout in LAYOUTS.items() if layout.max_score == Score.MAPPED}
    elif context.options.matrix is not None:
        layouts = {
            name: layout
            for name, layout in LAYOUTS.items()
            if "matri" in name or layout.max_score >= Score.SIGNATURE
        }
    readings = {grid: read_sheet(grid, layouts, context) for grid in track_progress(grids, "Finding regions")}
    context.regions += (reading.region for entries in readings.values() for reading in entries)
    _check_region_keys(context)
    selection = Selection()
    for indices in group_indices(grid.file for grid in grids):
        sheets = [grids[index] for index in indices]
        select_readings(
            sheets, [reading for grid in sheets for reading in readings[grid]], selection, context
        )
    if context.options.matrix is not None and selection.matrices:
        selection.matrices = pick_matrices(selection.matrices, context.options.matrix)
    return selection


def _check_region_keys(context: ReadContext) -> None:
    """Raise AhpError if the mapping reads a region that does not exist."""
    if not context.mapping.regions or context.options.sheet or context.options.matrix:
        return
    used_keys = {context.mapping.find_region_key(region.grid, region.box) for region in context.regions}
    for key, override in context.mapping.regions.items():
        if key not in used_keys and override.role in (None, "judgments"):
            keys = format_list(get_region_keys(context.regions), _MAX_DISPLAYED_NAMES)
            raise AhpError(
                f"The mapping names the region {key!r}, but none starts at that cell. Give a matrix's whole range, "
                f"such as B4:F8, with the role judgments{f', or one of: {keys}' if keys else ''}."
            )


def _name_tables(tables: Mapping[Region, Study], context: ReadContext) -> dict[Region, Study]:
    """Name a table's only comparison as the mapping says, or after the item that its sheet or file is called."""
    items = (
        item for study in tables.values() for comparison in study.comparisons for item in comparison.items
    )
    items_by_key = {normalize_name(item): item for item in (*context.parents, *items)}
    named = dict(tables)
    for region, study in tables.items():
        if len(study.comparisons) != 1:
            continue
        [comparison] = study.comparisons
        other_keys = items_by_key.keys() - set(map(normalize_name, comparison.items))
        name = region.override.parent or region.override.name or comparison.name
        if name == DEFAULT_COMPARISON:
            keys = map(normalize_name, (region.sheet, PurePath(region.file).stem))
            name = next((items_by_key[key] for key in keys if key in other_keys), name)
        named[region] = replace(study, comparisons=(replace(comparison, name=name),))
        region.name, region.items = name, comparison.items
        region.parent = name if normalize_name(name) in other_keys else ""
    return named


def _check_options(selection: Selection, context: ReadContext) -> None:
    options = context.options
    if (selection.blocks or selection.matrices) and (
        options.weight_column or options.id_column_name or options.keep_columns
    ):
        raise AhpError(
            "The options that name a column need a table with a column of respondents, but these judgments have none. "
            "Leave them out, or use `ahpkit convert` to make such a table."
        )
    if options.matrix is not None and not selection.matrices:
        raise AhpError(
            t"{Option('matrix')} picks one of several matrices, but these judgments are a table. Leave it out."
        )


def _check_repeated_tables(tables: Mapping[Region, Study], context: ReadContext) -> None:
    """Ask if two tables of one file answer the same pairs: they may be two groups of respondents, or a copy."""
    regions = list(tables)
    for group in match_comparisons(list(tables.values())) if not context.options.pool else ():
        surveys = [regions[index] for index, comparison in group if len(comparison.respondent_indices) > 1]
        for file, count in Counter(region.file for region in surveys).items():
            if count > 1:
                problem = Message(
                    "possible_sheet_copy",
                    t"{file}: several tables answer the same pairs, and one may be a copy of another. "
                    t"If they hold different people, add {Option('pool', True)}.",
                )
                repeats = [region for region in surveys if region.file == file]
                if len({region.sheet for region in repeats}) < count:
                    roles = {
                        region.key: {"role": "skipped" if index else "judgments"}
                        for index, region in enumerate(repeats)
                    }
                    raise ReadingQuestion(
                        problem, "mapping", template=context.mapping.build_template(regions=roles)
                    )
                choices = [
                    Choice(region.sheet, _describe_table(region, tables[region])) for region in repeats
                ]
                raise ReadingQuestion(problem, "sheet", choices)


def _describe_table(region: Region, study: Study) -> str:
    return f"{region.sheet}!{region.address}: {format_count(len(study.respondents), 'respondent')}"


def _get_labels(grids: Iterable[Grid]) -> list[str]:
    """Return what distinguishes each of `grids`: its sheet if all are in one file, otherwise its file."""
    grids = list(grids)
    is_one_file = len({grid.file for grid in grids}) == 1
    return [grid.sheet if is_one_file else PurePath(grid.file).stem for grid in grids]


def _find_duplicates(
    studies: Sequence[Study],
    labels: Sequence[str],
    table_regions: Sequence[Region],
    blocks: Sequence[JudgmentBlock],
    context: ReadContext,
    checksums: Mapping[str, Checksum],
) -> list[Origin]:
    """Find the duplicate inputs. `studies` are those of the tables and then, if there are any, of `blocks`."""
    studies, origins = list(studies), []
    for index, region in enumerate(table_regions):
        origins.append([Origin(region.file, region.sheet)] * len(studies[index].respondents))
        # A table without IDs calls its only respondent "1"; a converted file has the table's label instead.
        if list(studies[index].respondents) == ["1"]:
            studies[index] = replace(studies[index], respondents=[labels[index]])
    if blocks:  # Their respondents have the IDs "file", "sheet" or "file: sheet".
        sheets = {Origin(block.grid.file, block.grid.sheet) for block in blocks}
        files = {name: file for file, _ in sheets for name in (file, PurePath(file).stem)}
        is_one_file = len(set(files.values())) == 1
        origins.append([])
        for respondent in studies[-1].respondents:
            stem, _, sheet = respondent.partition(": ")
            file = files.get(stem, blocks[0].grid.file)
            origin = Origin(file, respondent if is_one_file else sheet)
            origins[-1].append(origin if origin in sheets else Origin(file))
    if context.mapping.names:
        studies = [rename_items(study, context.mapping.names) for study in studies]
    return find_duplicates(studies, origins, checksums, pool=bool(context.options.pool))


def _drop_unanswered(study: Study, file: str, context: ReadContext) -> Study:
    study = rename_items(study, context.mapping.names) if context.mapping.names else study
    for comparison in study.comparisons:
        if not len(comparison.respondent_indices):
            context.add_note(
                "unanswered_comparison_skipped",
                t"Skipped: nobody answered the comparison {comparison.name!r}.",
            )
        add_misspelling_notes(comparison, context)
    answered = tuple(comparison for comparison in study.comparisons if len(comparison.respondent_indices))
    if not answered:
        raise AhpError(f"{file} has no answers in it. Fill in the comparisons, and save it again.")
    return replace(study, comparisons=answered)


def _hide_personal_ids(ids: Sequence[str], sources: Sequence[str], context: ReadContext) -> Sequence[str]:
    """Number the respondents whose ID is a name or an address. It comes last, since IDs join their judgments."""
    names = {part for source in sources for part in source.split(": ") if is_personal_name(part)}
    has_personal_ids = names and any(not names.isdisjoint(respondent.split(": ")) for respondent in ids)
    if has_personal_ids and not context.options.uses_titles_as_ids:
        context.add_note(
            "private_titles_left_out",
            t"Left out for privacy: the names of sheets or files, so respondents are numbered in their order. "
            t"{Option('id_column', SHEET_OR_FILE)} admits the names.",
        )
        return generate_serial_ids(len(ids))
    return anonymize_ids(ids, context) if context.private_id_files else ids


def _describe_layouts(selection: Selection) -> str:
    descriptions = list(dict.fromkeys(filter(None, selection.descriptions)))
    count = sum(
        matrix.region is not None and matrix.region.role == "judgments" and matrix.panel is None
        for matrix in selection.matrices
    )
    if count:
        descriptions.append("a matrix" if count == 1 else f"{count:,} matrices")
    return "; ".join(descriptions)
