"""Reading files of any supported layout into one Study."""

import codecs
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from ahpkit.errors import AhpError
from ahpkit.formatting import format_count
from ahpkit.io.errors import Choice, ReadingQuestion
from ahpkit.io.models.formats import find_ahp_os_item_order, is_model_file, load_model
from ahpkit.io.options import ReadOptions
from ahpkit.io.sources.csv import detect_encoding, read_text_grid
from ahpkit.io.sources.grid import Grid
from ahpkit.io.sources.loading import InMemoryFile, flatten_sources, is_system_file, load_file, load_source
from ahpkit.io.sources.workbook import is_workbook, read_workbook_grids
from ahpkit.matrix.validation import MAX_JUDGMENTS
from ahpkit.messages import Message
from ahpkit.progress import track_progress
from ahpkit.study.names import normalize_name
from ahpkit.study.study import Source, Study
lazy from ahpkit.io.assembly.pipeline import read_grids
lazy from ahpkit.io.assembly.titles import find_respondent
lazy from ahpkit.io.attributes import join_attributes, load_attributes
lazy from ahpkit.io.combine import deduplicate_names
lazy from ahpkit.io.context import ReadContext
lazy from ahpkit.io.duplicates import Checksum
lazy from ahpkit.io.mapping import MappingContent, load_mapping
lazy from ahpkit.io.privacy import is_personal_name
lazy from ahpkit.io.regions import Region, describe_regions, find_unused_regions
lazy from ahpkit.io.shared_items import resolve_shared_items
lazy from ahpkit.io.sources.dataframe import read_frame_grid
lazy from ahpkit.study.alignment import merge_studies


def read(
    source: Any,
    *more: Any,
    negative: Literal["first", "second"] | None = None,
    codes: str | None = None,
    mapping: Any = None,
    encoding: str | None = None,
    sheet: str | None = None,
    matrix: str | None = None,
    pool: bool | None = None,
    triangle: Literal["upper", "lower", "mean"] | None = None,
    shared_items: Literal["alternatives", "classes"] | None = None,
    id_column: str | None = None,
    weight_column: str | None = None,
    keep_columns: str | Sequence[str] = (),
    attributes: Any = None,
    by: str | None = None,
) -> Study:
    """Read judgments as they were saved: matrices, a survey export, a list of pairs, or a model file.

    Parameters
    ----------
    source, *more : paths, "-" for standard input, open files, `InMemoryFile`s, DataFrames, or lists of these
        A DataFrame is one of pandas, Polars or any other library that Narwhals supports.
        Several sources are several respondents, or a model file and its survey.
    negative : for signed numbers, the item that a negative one favours
    codes : what numbers mean
        "ratios"; "proportions" (the first item's share, out of 1 or 100); positions, given by the codes at
        the first and the second item's end ("1-9", "17-1"); or, for signed numbers with a 0, "slider" (1 is
        twice as important) or "zero-equal" (1 is equal too).
    mapping : a mapping file, or the equivalent dict, for whatever cannot be inferred
    encoding : that of text files; by default it is detected
    sheet : read only this sheet of a workbook
    matrix : read only the matrix with this address ("B4", "Sheet1!B4") or title
    pool : whether matrices with the same items are respondents; by default only if the file shows it
    triangle : which of two mirror cells counts where they disagree: the upper, the lower, or their geometric mean
    shared_items : whether items that are compared under several criteria are alternatives, or each one's classes
    id_column, weight_column : the column (header or letter) of the respondents' IDs, and of their weights
        ``id_column="sheet-or-file"`` keeps the names of sheets and files as IDs, although they look personal.
    keep_columns : columns to keep as attributes although they look personal, or are a platform's own
    attributes : a table of background answers (a path, an open file or a DataFrame), joined by ID
    by : a column that will define subgroups; it is kept as an attribute even if it identifies respondents

    Raises
    ------
    ReadingQuestion
        If a file can be read in more than one way. It names the option that resolves it.

    Examples
    --------
    >>> import io
    >>> read(io.StringIO("id,Cost vs Time,Cost vs Risk,Time vs Risk\\nr1,3,5,2\\nr2,1/2,3,4"))
    Study: respondents 2, judgments 6
      criteria: Cost, Time, Risk
    """
    options = ReadOptions(
        negative=negative,
        codes=codes,
        mapping=mapping,
        encoding=encoding,
        sheet=sheet,
        matrix=matrix,
        pool=pool,
        triangle=triangle,
        shared_items=shared_items,
        id_column=id_column,
        weight_column=weight_column,
        keep_columns=keep_columns,
        attributes=attributes,
    )
    return read_study([source, *more], options, by=by)


def read_study(inputs: Sequence[Any], options: ReadOptions | None = None, *, by: str | None = None) -> Study:
    """Read `inputs` as `read` does, with the options in one object."""
    return _read_inputs(inputs, ReadContext(options or ReadOptions(), by=by))


class Inspection(NamedTuple):
    """How the inputs were read. Exactly one of `study` and `error` is None; `error` may be a `ReadingQuestion`."""

    grids: list[Grid]
    regions: list[Region]
    study: Study | None
    error: AhpError | None
    mapping: MappingContent  # The provided mapping, with the decision for each region added.


def inspect_inputs(
    inputs: Sequence[Any], options: ReadOptions | None = None, *, by: str | None = None
) -> Inspection:
    """Read `inputs` as `read_study` does, and return the regions even if reading ends in an error."""
    context = ReadContext(options or ReadOptions(), by=by)
    study, error = None, None
    try:
        study = _read_inputs(inputs, context)
    except AhpError as raised:
        error = raised
    regions_by_grid: dict[Grid, list[Region]] = {grid: [] for grid in context.grids}
    for region in context.regions:
        regions_by_grid[region.grid].append(region)
    for grid, known_regions in regions_by_grid.items():
        context.regions += find_unused_regions(grid, known_regions)
    order = {grid: index for index, grid in enumerate(context.grids)}
    regions = sorted(context.regions, key=lambda region: (order[region.grid], region.box))
    return Inspection(
        context.grids,
        regions,
        study,
        error,
        context.mapping.build_template(regions=describe_regions(regions)),
    )


def _read_inputs(inputs: Sequence[Any], context: ReadContext) -> Study:
    options = context.options
    attributes = None
    if options.attributes is not None:
        attributes, context.options = load_attributes(options)
    mapping_files = []
    if isinstance(options.mapping, Mapping):
        context.mapping = load_mapping(options.mapping)
    elif options.mapping is not None:
        mapping_files.append(load_file(options.mapping))
        context.mapping = load_mapping(mapping_files[0])
    sources, notes = _load_sources(inputs)
    encodings = _detect_encodings(sources, options.encoding)
    model, sources = _extract_model(sources, context)
    if model is None:
        study = resolve_shared_items(_read_tables(sources, encodings, context), options.shared_items)
    else:
        study = merge_studies(model, _read_tables(sources, encodings, context)) if sources else model
    if attributes:
        study = join_attributes(study, attributes, context.original_ids, context.by)
    origin = study.source or Source("a model")
    model_tables = [
        load_file(file.resolved_path) for file in origin.files if file.indirect and file.resolved_path
    ]
    encodings |= _detect_encodings(model_tables, options.encoding) | _detect_encodings(mapping_files)
    codec_names = {codecs.lookup(name).name for name in encodings.values()} - {"ascii", "utf-8", "utf-8-sig"}
    layout = f"{origin.layout} (encoding {', '.join(sorted(codec_names))})" if codec_names else origin.layout
    files = (*origin.files, *(replace(file.to_input_file(), indirect=True) for file in mapping_files))
    origin = replace(origin, layout=layout, files=files, notes=(*notes, *origin.notes))
    return replace(study, source=replace(origin, options=options.to_keywords()))


def _detect_encodings(sources: Sequence[Any], encoding: str | None = None) -> dict[InMemoryFile, str]:
    files = filter(_is_text_file, sources)
    return {file: encoding or detect_encoding(file.name, file.data) for file in files}


def _is_text_file(source: Any) -> bool:
    return isinstance(source, InMemoryFile) and not is_workbook(source.data)


def _load_sources(inputs: Sequence[Any]) -> tuple[list[Any], tuple[Message, ...]]:
    """Return the InMemoryFiles and DataFrames to read, and a note if system files were skipped."""
    sources, skipped = [], []
    for source in flatten_sources(inputs):
        if is_system_file(source):
            skipped.append(source.name if isinstance(source, InMemoryFile) else str(source))
        else:
            sources.append(load_source(source))
    if skipped and not sources:
        raise AhpError(f"{skipped[0]} is a lock or metadata file, not a table. Give the data file itself.")
    if not sources:
        raise AhpError("There is nothing to read. Name at least one file.")
    if not skipped:
        return sources, ()
    text = t"Skipped: {format_count(len(skipped), 'lock or metadata file')}."
    return sources, (Message("system_files_skipped", text, ", ".join(skipped)),)


def _extract_model(sources: list[Any], context: ReadContext) -> tuple[Study | None, list[Any]]:
    """Return the study of the model file, if any, and the other sources. Record its structure in `context`."""
    files = [file for file in filter(_is_text_file, sources) if is_model_file(file.name, file.data)]
    if len(files) > 1:
        raise AhpError(f"{files[0].name} and {files[1].name} are both model files. Give one at a time.")
    if not files:
        return None, sources
    file, encoding = files[0], context.options.encoding
    others = [source for source in sources if source is not file]
    companions = [source for source in others if isinstance(source, InMemoryFile)]
    study = load_model(file, encoding=encoding, companions=companions, triangle=context.options.triangle)
    if study.model:
        context.parents = tuple(comparison.name for comparison in study.model.comparisons)
    context.ahp_os_items = find_ahp_os_item_order(file.name, file.data, encoding)
    # A table that the model refers to is part of the model, not a survey.
    checksums = {record.sha256 for record in study.input_files if record.indirect}
    tables = [table for table in companions if checksums and table.to_input_file().sha256 in checksums]
    return study, [source for source in others if not any(source is table for table in tables)]


def _read_tables(
    sources: Sequence[Any], encodings: Mapping[InMemoryFile, str], context: ReadContext
) -> Study:
    named_sources = dict(zip(_build_source_names(sources), sources, strict=True))
    files = {name: source for name, source in named_sources.items() if isinstance(source, InMemoryFile)}
    for path, count in Counter(file.path.resolve() for file in files.values() if file.path).items():
        if count > 1:
            raise AhpError(
                f"{path.name} is given {count} times, so its judgments would count twice. Give it once."
            )
    grids = context.grids
    for name, source in track_progress(list(named_sources.items()), "Reading"):
        grids += _load_grids(name, source, encodings, context)
    records = {name: file.to_input_file() for name, file in files.items()}
    checksums = {name: Checksum(records[name].sha256, is_workbook(file.data)) for name, file in files.items()}
    study, layout = read_grids(grids, context, checksums)
    if study.judgment_count > MAX_JUDGMENTS:
        raise AhpError(
            f"There are {study.judgment_count:,} judgments; the limit is {MAX_JUDGMENTS:,}. Take a sample."
        )
    for name, record in records.items():
        stem = record.path.stem
        is_named_after_respondent = bool(find_respondent(stem)) or (
            len(study.respondents) == 1 and is_personal_name(stem)
        )
        is_personal = name in context.single_respondent_files or is_named_after_respondent
        records[name] = replace(record, personal=is_personal)
    for name, frame in named_sources.items():
        # Without a record of the DataFrames, the files alone would seem to reproduce the study.
        if files and name not in files:
            records[name] = InMemoryFile(f"{name}.csv", frame.to_csv(index=False).encode()).to_input_file()
    notes = tuple(dict.fromkeys(context.notes))
    titles = frozenset(context.titles - set(context.mapping.names.values()))
    return replace(study, source=Source(layout, tuple(records.values()), notes, titles=titles))


def _build_source_names(sources: Sequence[Any]) -> list[str]:
    """Return a unique name for each source, for messages. Equal file names are prefixed with their directory."""
    counts = Counter(source.name for source in sources if isinstance(source, InMemoryFile))
    names = []
    for number, source in enumerate(sources, 1):
        if not isinstance(source, InMemoryFile):
            names.append(f"table {number}" if len(sources) > 1 else "the table")
        elif counts[source.name] > 1 and source.path:
            names.append(f"{source.path.resolve().parent.name} {source.name}")
        else:
            names.append(source.name)
    return deduplicate_names(names)


def _load_grids(
    name: str, source: Any, encodings: Mapping[InMemoryFile, str], context: ReadContext
) -> list[Grid]:
    if not isinstance(source, InMemoryFile):
        grids = [read_frame_grid(name, source)]
    elif is_workbook(source.data):
        grids = _select_sheets(name, *read_workbook_grids(name, source.data), context)
    else:
        grids = [read_text_grid(name, source.data, encodings[source])] if source.data else []
    if not (grids := [grid for grid in grids if grid.height]):
        raise AhpError(f"{name} is empty. Give a file with a comparison matrix or a table of judgments.")
    return grids


def _select_sheets(name: str, visible: list[Grid], hidden: list[Grid], context: ReadContext) -> list[Grid]:
    if (sheet := context.options.sheet) is None:
        for grid in hidden:
            context.add_note("hidden_sheet_skipped", "Skipped: a hidden sheet.", grid.format_location())
        return visible
    if selected := [grid for grid in visible + hidden if normalize_name(grid.sheet) == normalize_name(sheet)]:
        return selected
    choices = [Choice(grid.sheet, f"{grid.height:,} rows") for grid in visible + hidden]
    raise ReadingQuestion(Message("unknown_sheet", t"{name} has no sheet {sheet!r}."), "sheet", choices)
