"""Deciding which blocks belong to different respondents, and leaving out the blocks that aggregate them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

from ahpkit.formatting import format_list
from ahpkit.io.assembly.copies import drop_copies
from ahpkit.io.assembly.derived import (
    align_values,
    find_means,
    group_indices,
    is_within_range,
    skip_block,
)
from ahpkit.io.assembly.titles import find_name, find_respondent
from ahpkit.io.cells.numbers import is_on_scale
from ahpkit.io.context import ReadContext
from ahpkit.io.errors import Choice, ReadingQuestion
from ahpkit.io.keywords import NUMBERED_PERSON, is_summary_label, normalize_label
from ahpkit.io.layouts.base import JudgmentBlock
from ahpkit.io.layouts.summary_rows import is_summary
from ahpkit.io.privacy import contains_address
from ahpkit.io.sources.grid import Grid
from ahpkit.messages import Message
from ahpkit.study.names import normalize_name

# A comparison's name, its items, and its position among one owner's blocks that have both in common.
type ComparisonKey = tuple[str, frozenset[str], int]

_HONORIFIC = re.compile(r"(?:dr|mr|mrs|ms|prof|pak|bapak|ibu|sr|sra|herr|frau) \w.*")
_VERSION = re.compile(
    r".*\b(?:scenario|escenario|skenario|version|draft|old|new|revis\w+|copy|copia|variant)\b.*"
)
_MAX_DISPLAYED_SHEETS = 4


def assign_respondents(blocks: Sequence[JudgmentBlock], context: ReadContext) -> list[JudgmentBlock]:
    """Return the blocks that are not means or copies, each with its respondent's ID or ""."""
    blocks = [block._replace(respondent=block.override.respondent or block.respondent) for block in blocks]
    if context.options.pool is not False:
        blocks = _read_titled_respondents(blocks)
    blocks, averaged_grids = _drop_means(blocks, context)
    blocks = _drop_labelled_summaries(drop_copies(blocks, context, across_sheets=False), context)
    pool, result = context.options.pool, []
    files = [
        [blocks[index] for index in indices] for indices in group_indices(block.grid.file for block in blocks)
    ]
    counts = Counter(
        entry for file in files for entry in {(block.name, key) for block in file for key in block.item_keys}
    )
    is_by_file = pool is not False and any(count > 1 for count in counts.values())
    stems = Counter(PurePath(file[0].grid.file).stem for file in files)
    for file in files:
        sheet_ids = _identify_sheets(file, averaged_grids, context)
        name = file[0].grid.file
        prefix = (PurePath(name).stem if stems[PurePath(name).stem] == 1 else name) if is_by_file else ""
        if is_by_file and not sheet_ids:
            context.single_respondent_files.add(name)
        for block in file:
            parts = prefix, block.respondent or sheet_ids.get(block.grid, "")
            result.append(block._replace(respondent=": ".join(filter(None, parts))))
    result = drop_copies(result, context, across_sheets=True)
    return _drop_off_scale_means(_pool_repeats(result) if pool else result, context)


def _read_titled_respondents(blocks: Sequence[JudgmentBlock]) -> list[JudgmentBlock]:
    """Read titles such as "Expert 2" where a sheet has several. One covers the blocks below and right of it."""
    result = list(blocks)
    for indices in group_indices(block.grid for block in blocks):
        if len(indices) < 2 or any(blocks[index].respondent for index in indices):
            continue
        labels = {
            index: next(filter(None, map(find_respondent, blocks[index].titles)), "") for index in indices
        }
        if len(set(labels.values()) - {""}) < 2:
            continue
        headings: dict[int, tuple[int, str]] = {}  # The latest label in each column, with its row.
        for index in indices:
            region = blocks[index].region
            top, left = (region.box.top, region.box.left) if region else (0, 0)
            if labels[index]:
                headings[left] = top, labels[index]
            covering = [
                (row, column, label) for column, (row, label) in headings.items() if column <= left + 1
            ]
            result[index] = blocks[index]._replace(
                respondent=labels[index] or max(covering, default=(0, 0, None))[2]
            )
    return result


def _drop_means(
    blocks: Sequence[JudgmentBlock], context: ReadContext
) -> tuple[list[JudgmentBlock], set[Grid]]:
    """Leave out the means of other blocks. These are thereby respondents; also return their sheets, if they differ."""
    result, grids = list(blocks), set[Grid]()
    means = find_means(blocks)
    peer_sets = {tuple(peers): blocks[index] for index, (_, peers) in means.items()}
    counts = Counter(mean.item_keys for mean in peer_sets.values())
    for index, (statistic, _) in sorted(means.items()):
        skip_block(
            blocks[index],
            "summary_matrix_skipped",
            f"a summary of the other matrices, their {statistic}",
            context,
        )
    for peers, mean in peer_sets.items() if context.options.pool is not False else ():
        is_by_sheet = len({blocks[peer].grid for peer in peers}) > 1
        name = mean.name or next(filter(None, (blocks[peer].name for peer in peers)), None)
        if not (name or is_by_sheet) and counts[mean.item_keys] > 1:
            name = mean.grid.qualify_address(mean.address)  # Keeps the peers of different means apart.
        for number, peer in enumerate(peers, 1):
            respondent = blocks[peer].respondent or (None if is_by_sheet else str(number))
            result[peer] = blocks[peer]._replace(name=name, respondent=respondent)
            grids |= {blocks[peer].grid} if is_by_sheet else set()
    return [block for index, block in enumerate(result) if index not in means], grids


def _drop_labelled_summaries(blocks: Sequence[JudgmentBlock], context: ReadContext) -> list[JudgmentBlock]:
    """Leave out a block that is labelled as the summary of two or more others, if its values allow that."""
    skipped = set()
    for group in group_indices((block.name, block.item_keys) for block in blocks):
        labels = {index: _find_summary_label(blocks[index]) for index in group} if len(group) > 2 else {}
        is_labelled = np.array([bool(label) for label in labels.values()], bool)
        if not is_labelled.any() or np.count_nonzero(~is_labelled) < 2:
            continue
        values = align_values([blocks[index] for index in group])
        for (index, label), row in zip(labels.items(), values, strict=True):
            if label in blocks[index].titles:
                is_confirmed = is_within_range(row, values[~is_labelled])
            else:
                is_confirmed = is_summary(label, row, values[~is_labelled])
            if label and is_confirmed and not blocks[index].override.role:
                skip_block(
                    blocks[index], "summary_matrix_skipped", "a summary of the other matrices", context
                )
                skipped.add(index)
    return [block for index, block in enumerate(blocks) if index not in skipped]


def _find_summary_label(block: JudgmentBlock) -> str:
    labels = (block.respondent or "", block.grid.sheet, PurePath(block.grid.file).stem, *block.titles[:2])
    return next((label for label in labels if label != block.name and is_summary_label(label)), "")


def _drop_off_scale_means(blocks: Sequence[JudgmentBlock], context: ReadContext) -> list[JudgmentBlock]:
    """Leave out a last matrix of decimals that lies within the others' grades, as a weighted mean does."""
    skipped = set()
    for group in group_indices((block.name, block.item_keys) for block in blocks):
        last = blocks[group[-1]]
        if (
            len({blocks[index].respondent for index in group[:-1]}) < 2
            or len(last.value) < 3
            or last.override.role
        ):
            continue
        if (
            last.region
            and last.region.value_box
            and 2 * np.count_nonzero(is_on_scale(last.value)) < len(last.value)
        ):
            values = align_values([blocks[index] for index in group])
            if (is_on_scale(values[:-1]) | np.isnan(values[:-1])).all() and is_within_range(
                values[-1], values[:-1]
            ):
                skip_block(
                    last,
                    "summary_matrix_skipped",
                    "a summary of the other matrices, between their grades",
                    context,
                )
                skipped.add(group[-1])
    return [block for index, block in enumerate(blocks) if index not in skipped]


def get_comparison_keys(blocks: Sequence[JudgmentBlock], owners: Sequence[object]) -> list[ComparisonKey]:
    """Return what each block compares. An owner's blocks with the same items differ by title, or by position."""
    keys: dict[int, ComparisonKey] = {}
    for group in group_indices(
        (owner, block.name, block.item_keys) for block, owner in zip(blocks, owners, strict=True)
    ):
        titles = (
            [normalize_name(find_name(blocks[index].titles)) for index in group] if len(group) > 1 else [""]
        )
        has_distinct_titles = len(set(titles)) == len(titles)
        for position, (index, title) in enumerate(zip(group, titles, strict=True)):
            name = normalize_name(blocks[index].name or "")
            keys[index] = (
                (title, blocks[index].item_keys, 0)
                if has_distinct_titles and not name
                else (name, blocks[index].item_keys, position)
            )
    return [keys[index] for index in range(len(blocks))]


def _is_respondent_sheet(sheet: str) -> bool:
    label = normalize_label(sheet)
    return bool(
        find_respondent(sheet)
        or NUMBERED_PERSON.fullmatch(label)
        or _HONORIFIC.fullmatch(label)
        or contains_address(sheet)
    )


def _identify_sheets(
    blocks: Sequence[JudgmentBlock], averaged_grids: set[Grid], context: ReadContext
) -> dict[Grid, str]:
    """Return the ID of each sheet of one file that is a respondent's."""
    pool, blocks = context.options.pool, [block for block in blocks if not block.respondent]
    contents: dict[Grid, dict[ComparisonKey, JudgmentBlock]] = defaultdict(dict)
    for block, key in zip(blocks, get_comparison_keys(blocks, [block.grid for block in blocks]), strict=True):
        contents[block.grid][key] = block
    sheet_ids = {grid: grid.sheet for grid in contents}
    if (
        pool is False
        or len(contents) < 2
        or len({key for keys in contents.values() for key in keys}) == len(blocks)
    ):
        return {}
    labels = {grid: find_respondent(grid.sheet) for grid in contents}
    if 1 < len(set(labels.values()) - {""}) < sum(map(bool, labels.values())):
        return labels  # Each respondent has several sheets, such as "Expert 1 Cost".
    signatures = {next(filter(None, map(find_respondent, block.titles)), "") for block in blocks} - {""}
    named_count = sum(grid in averaged_grids or _is_respondent_sheet(grid.sheet) for grid in contents)
    if pool or max(named_count, len(signatures)) > 1:
        return sheet_ids
    usual_keys, count = Counter(map(frozenset, contents.values())).most_common(1)[0]
    if (
        count < 2
        or 2 * count <= len(contents)
        or not all(keys.keys() <= usual_keys for keys in contents.values())
    ):
        return {}
    values = {
        (key, np.round(block.value, 2).tobytes()) for keys in contents.values() for key, block in keys.items()
    }
    if len(values) == len(usual_keys):
        return {}  # The sheets are copies.
    has_matrices = any(block.region and block.region.value_box for block in blocks)
    if has_matrices and len(usual_keys) == 1:
        # A title of its own on each sheet names a criterion, unless it only repeats the sheet's name.
        corners = {
            normalize_name(find_name(block.titles[:1]))
            for block in blocks
            if block.titles[0] != block.grid.sheet
        }
        if len(corners - {""}) == len(contents):
            return {}
    elif not any(_VERSION.fullmatch(normalize_label(grid.sheet)) for grid in contents):
        return sheet_ids
    sheets = format_list([grid.sheet for grid in contents], _MAX_DISPLAYED_SHEETS, quote=True)
    problem = Message(
        "sheets_ambiguous",
        t"{blocks[0].grid.file}: {len(contents):,} sheets compare the same items "
        t"({format_list(blocks[0].items, _MAX_DISPLAYED_SHEETS)}), and nothing says whether they are respondents or criteria.",
    )
    choices = [
        Choice(True, f"{sheets} are respondents: aggregate their judgments"),
        Choice(False, f"{sheets} are criteria or versions: analyse each by itself"),
    ]
    raise ReadingQuestion(problem, "pool", choices)


def _pool_repeats(blocks: Sequence[JudgmentBlock]) -> list[JudgmentBlock]:
    """Make each repetition of a comparison another respondent's, unless the owner's titles separate them."""
    result = list(blocks)
    for owned in group_indices(block.respondent for block in blocks):
        members = [blocks[index] for index in owned]
        groups = group_indices((block.name, block.item_keys) for block in members)
        # A known respondent's repeats beside other comparisons are the alternatives under unnamed criteria.
        if len(groups) == len(owned) or (members[0].respondent and min(map(len, groups)) == 1):
            continue
        for group in groups:
            titles = [find_name(members[position].titles) for position in group]
            counts, numbers = Counter(titles), Counter[str]()
            if members[0].respondent and len(counts) == len(titles) > 1:
                continue
            are_criteria = len(counts) > 1 and min(counts.values()) > 1 and all(counts)
            for position, title in zip(group, titles, strict=True):
                block = members[position]
                name = block.name or (title if are_criteria else None)
                numbers[name or ""] += 1
                respondent = f"{block.respondent} {numbers[name or '']}".lstrip()
                result[owned[position]] = block._replace(
                    name=name, respondent=respondent, titles=block.titles if len(counts) == 1 else ("",)
                )
    return result
