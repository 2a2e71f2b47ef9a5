"""Choosing, among the readings of one file, those that hold its judgments."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.io.assembly.derived import drop_transformed_tables
from ahpkit.io.assembly.table_selection import (
    drop_guessed_tables,
    get_min_score,
    has_values,
    is_declared,
    resolve_mixed_layouts,
)
from ahpkit.io.cells.ratios import format_judgment
from ahpkit.io.context import ReadContext
from ahpkit.io.errors import Choice, ReadingQuestion
from ahpkit.io.keywords import compile_keyword_pattern, normalize_label
from ahpkit.io.layouts.base import JudgmentBlock, Score
from ahpkit.io.layouts.engine import Reading
from ahpkit.io.layouts.matrix_region import PROPORTIONS, MatrixRegion
from ahpkit.io.layouts.wide import build_unknown_layout_error
from ahpkit.io.regions import Region
from ahpkit.io.sources.grid import Grid
from ahpkit.messages import Message
from ahpkit.study.names import normalize_name
from ahpkit.study.study import Study

_GUIDE = compile_keyword_pattern(
    r"guide\w*|guia|instruc\w+|instruksi|istruzion\w+|anleitung|read ?me|leeme|help|how to|petunjuk|panduan|"
    r"инструкция|(?:填写|填表|使用)?说明|(?:填寫)?說明|記入例|example|ejemplo|exemplo|exemple|beispiel|contoh|пример|示例"
)
_TEMPLATE = compile_keyword_pattern("template|blank|plantilla|modele|vorlage|шаблон|模板")
_MAX_DISPLAYED_ITEMS = 5


@dataclass
class Selection:
    """Tables with their own respondents, other tables' blocks, and matrices that have yet to be parsed."""

    tables: dict[Region, Study] = field(default_factory=dict)
    blocks: list[JudgmentBlock] = field(default_factory=list)
    matrices: list[MatrixRegion] = field(default_factory=list)
    descriptions: list[str] = field(default_factory=list)


def select_readings(
    grids: Sequence[Grid], readings: Sequence[Reading], selection: Selection, context: ReadContext
) -> None:
    """Add the judgments of the file with the sheets `grids` to `selection`, and a note for all that is left out."""
    matrices, tables, descriptions = [], [], {}
    for reading in readings:
        content = reading.parsed[0] if reading.parsed else None
        if isinstance(content, list) and content and isinstance(content[0], MatrixRegion):
            matrices += [_attach_region(matrix, reading.region) for matrix in content]
            descriptions[reading.region] = reading
        elif content:
            tables.append(reading)
        elif content is not None:
            reading.region.exclude("derived", "no judgments of its own")
            context.notes += reading.notes
        elif not reading.error:
            context.add_note("region_skipped", "Skipped, as the mapping says.", reading.region.location)
    if any(matrix.has_zero_corner and not matrix.doubt for matrix in matrices):
        matrices = [
            replace(matrix, is_zero_padded=True) if matrix.has_zero_corner and matrix.doubt else matrix
            for matrix in matrices
        ]
    _raise_plain_errors(readings, matrices)
    matrices = _drop_doubtful_matrices(matrices, bool(tables), context)
    matrices = _drop_crisp_sources(matrices, context)
    tables = drop_guessed_tables(tables, matrices, context)
    if tables and matrices:
        tables, matrices = resolve_mixed_layouts(tables, matrices, context)
    if not (tables or matrices):
        if error := next((reading.error for reading in readings if reading.error), None):
            raise error
        if any(reading.region.override.role for reading in readings):
            raise AhpError(
                f"{grids[0].file}: the mapping leaves out all its judgments. Give one region the role judgments."
            )
        raise build_unknown_layout_error(
            max(grids, key=lambda grid: grid.height * len(grid.columns)), context
        )
    selection.matrices += matrices
    for reading in (*tables, *(descriptions[matrix.region] for matrix in matrices if matrix.region)):
        content, description = reading.parsed or ([], "")
        context.notes += reading.notes
        selection.descriptions.append(description)
        if isinstance(content, Study):
            selection.tables[reading.region] = content
        else:
            selection.blocks += [
                block._replace(region=reading.region) for block in content if isinstance(block, JudgmentBlock)
            ]
    explained = {reading.region.grid for reading in readings if reading.region.role != "unreadable"}
    for grid in grids:
        if grid not in explained:
            text = "Skipped: a sheet in which no judgments were found."
            context.add_note("sheet_without_judgments_skipped", text, grid.format_location())
    for reading in readings:
        is_plausible = reading.score >= Score.LIKELY or reading.asks_for_codes
        if reading.error and is_plausible and reading.region.grid in explained:
            text = "Skipped: cells that resemble judgments, but could not be read as such."
            context.add_note("unreadable_region_skipped", text, reading.region.location)


def _raise_plain_errors(readings: Sequence[Reading], matrices: Sequence[MatrixRegion]) -> None:
    """Raise the error of the first region that plainly holds judgments."""
    matrices = [matrix for matrix in matrices if not matrix.doubt and has_values(matrix)]
    for reading in readings:
        region, error = reading.region, reading.error
        min_score = get_min_score(region, matrices) if error and not reading.asks_for_codes else Score.LIKELY
        if error and (reading.score >= min_score or is_declared(region)):
            raise error
        if error:
            region.exclude(
                "unreadable", error.problem if isinstance(error, ReadingQuestion) else error.message
            )


def _attach_region(matrix: MatrixRegion, region: Region) -> MatrixRegion:
    rows, columns = ([line for line in lines if line >= 0] for lines in (matrix.rows, matrix.columns))
    region.value_box = matrix.grid.get_box(rows[0], min(columns), rows[-1], max(columns))
    items = region.override.items or matrix.items
    if len(set(map(normalize_name, items))) != len(matrix.items) and region.override.items:
        raise AhpError(
            f"{region.location}: the mapping must give {len(matrix.items)} different items for this matrix."
        )
    region.items = items
    return replace(matrix, region=region, items=items)


def _drop_doubtful_matrices(
    matrices: list[MatrixRegion], has_tables: bool, context: ReadContext
) -> list[MatrixRegion]:
    """Leave out what only resembles a matrix, and a guide's example, unless the file has nothing else."""

    def get_doubt(matrix: MatrixRegion) -> str:
        is_explained = context.options.codes == "proportions" if matrix.doubt == PROPORTIONS else False
        is_explained |= bool(context.mapping.answers and np.isnan(matrix.numbers).mean() > 0.3)
        return "" if is_explained or is_declared(matrix.region) else matrix.doubt

    if context.options.matrix is not None:
        return matrices
    matrices = drop_transformed_tables(matrices, context)
    doubts = {matrix: get_doubt(matrix) for matrix in matrices}
    for matrix, doubt in doubts.items():
        labels = (normalize_label(text) for text in (matrix.grid.sheet, *matrix.titles[:2]))
        if not doubt and not is_declared(matrix.region) and any(map(_GUIDE.fullmatch, labels)):
            doubts[matrix] = "the heading of a guide or an example"
        elif (
            not doubt
            and not is_declared(matrix.region)
            and not has_values(matrix)
            and _TEMPLATE.search(normalize_label(matrix.grid.sheet))
        ):
            doubts[matrix] = "only 1s on a template's sheet"
    # A guide's example is kept if nothing else is filled in, or if the other matrices compare under its items.
    retained = [matrix for matrix in matrices if not doubts[matrix] and has_values(matrix)]
    titles = {normalize_name(text) for matrix in retained for text in (matrix.grid.sheet, *matrix.titles)}
    for matrix in matrices:
        is_needed = not (retained or has_tables) or not titles.isdisjoint(map(normalize_name, matrix.items))
        if doubts[matrix] and not get_doubt(matrix) and is_needed:
            doubts[matrix] = ""
    if not has_tables and all(doubts.values()):
        # Parsing explains what is wrong. Proportions come first, since an option makes them readable.
        return [matrix for matrix in matrices if matrix.doubt == PROPORTIONS] or matrices
    for matrix, doubt in doubts.items():
        if doubt:
            code = "proportion_matrices_skipped" if doubt == PROPORTIONS else "derived_tables_skipped"
            context.skip_region(
                matrix.region,
                "skipped",
                code,
                "matrices of proportions" if doubt == PROPORTIONS else f"a table with {doubt}",
                doubt,
            )
    return [matrix for matrix in matrices if not doubts[matrix]]


def _drop_crisp_sources(matrices: list[MatrixRegion], context: ReadContext) -> list[MatrixRegion]:
    """Leave out the crisp matrices whose items a fuzzy one compares too."""
    fuzzy_items = {
        frozenset(map(normalize_name, matrix.items)) for matrix in matrices if matrix.panel is not None
    }
    retained = []
    for matrix in matrices:
        is_source = matrix.panel is None and frozenset(map(normalize_name, matrix.items)) in fuzzy_items
        if is_source and not is_declared(matrix.region) and context.options.matrix is None:
            context.skip_region(
                matrix.region, "skipped", "crisp_source_skipped", "a crisp matrix of a fuzzy one's items"
            )
        else:
            retained.append(matrix)
    return retained


def pick_matrices(matrices: Sequence[MatrixRegion], reference: str) -> list[MatrixRegion]:
    """Return the matrices whose address or title is `reference`."""
    key = normalize_name(reference.replace("'!", "!").lstrip("'"))
    picked = []
    for matrix in matrices:
        addresses = [matrix.address]
        if matrix.region and matrix.region.value_box:
            addresses += [matrix.region.address, matrix.region.value_box.first_address]
        names = (*addresses, *map(matrix.grid.qualify_address, addresses), matrix.name or "", *matrix.titles)
        if key and key in map(normalize_name, names):
            picked.append(matrix)
    if not picked:
        choices = [
            Choice(matrix.grid.qualify_address(matrix.address), _describe_matrix(matrix))
            for matrix in matrices
            if not matrix.doubt
        ]
        raise ReadingQuestion(
            Message("unknown_matrix", t"No matrix has the address or title {reference!r}."), "matrix", choices
        )
    # A title may stand over the matrix and over its normalised copy.
    picked = [matrix for matrix in picked if not matrix.doubt] or picked
    for matrix in set(matrices) - set(picked):
        if matrix.region:
            matrix.region.exclude("skipped", "another matrix was picked")
    return picked


def _describe_matrix(matrix: MatrixRegion) -> str:
    title = next((f"{title}: " for title in matrix.titles if title), "")
    ratio = matrix.numbers[0, 1]
    example = f" ({format_judgment(matrix.items[0], matrix.items[1], ratio)})" if 0 < ratio < np.inf else ""
    return f"{title}{format_list(matrix.items, _MAX_DISPLAYED_ITEMS)}{example}"
