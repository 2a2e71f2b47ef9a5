"""Building a Study from blocks: grouping them into comparisons, and naming these."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ahpkit.io.assembly.derived import drop_recomputed_matrices, group_indices
from ahpkit.io.assembly.legends import apply_legends
from ahpkit.io.assembly.linking import link_blocks
from ahpkit.io.assembly.mirrors import settle_mirrors
from ahpkit.io.assembly.ordering import suggest_links
from ahpkit.io.assembly.respondents import assign_respondents, get_comparison_keys
from ahpkit.io.assembly.titles import find_name, is_generic
from ahpkit.io.combine import JudgmentList, deduplicate_names, merge_judgments
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import JudgmentBlock
from ahpkit.io.privacy import is_personal_name
from ahpkit.messages import Option
from ahpkit.study.names import normalize_name
from ahpkit.study.study import DEFAULT_COMPARISON, Study

type _Group = Sequence[JudgmentBlock]

_MAX_DISPLAYED_ITEMS = 8
_MAX_DISPLAYED_ADDRESSES = 100


def build_study(
    blocks: Sequence[JudgmentBlock], context: ReadContext, other_items: Sequence[str] = ()
) -> Study:
    """Return the study of `blocks`. `other_items` are those of the tables that are read with them."""
    blocks = link_blocks(apply_legends(blocks, context) if len(blocks) > 1 else blocks, context, other_items)
    answered = []
    for block in blocks:
        if np.isnan(block.value).all():
            if block.region and block.region.value_box:
                block.region.exclude("skipped", "no judgments")
            context.add_note(
                "empty_comparison_skipped", "Skipped: a comparison without answers.", block.location
            )
        else:
            answered.append(_drop_placeholders(block, context))
    blocks = assign_respondents(drop_recomputed_matrices(answered, context), context)
    keys = get_comparison_keys(blocks, [block.respondent for block in blocks])
    groups = _join_similar_groups(
        [[blocks[index] for index in indices] for indices in group_indices(keys)], context
    )
    names = _name_groups(groups, context)
    _describe_regions(groups, names, (*context.parents, *other_items))
    is_unexplained = not suggest_links(groups, names, context) and context.options.pool is None
    settled = settle_mirrors(groups, context, _report_drafts(groups, context) if is_unexplained else ())
    _record_matrices(settled)
    respondents = {
        respondent: index
        for index, respondent in enumerate(dict.fromkeys(block.respondent for block in blocks))
    }
    comparisons = []
    for name, group in zip(names, settled, strict=True):
        parts = [
            JudgmentList(
                block.items,
                np.full(len(block.value), respondents[block.respondent]),
                block.first,
                block.second,
                block.value,
                block.bounds,
                block.roles,
            )
            for block in group
        ]
        comparisons.append(merge_judgments(name, parts, len(respondents)))
    ids = deduplicate_names([respondent or str(number) for number, respondent in enumerate(respondents, 1)])
    return Study(tuple(comparisons), ids)


def _drop_placeholders(block: JudgmentBlock, context: ReadContext) -> JudgmentBlock:
    """Leave out a template's last items, such as "Criterion 7", if they are numbered and have no judgments."""
    is_judged = ~np.isnan(block.value)
    n = int(max(block.first[is_judged].max(), block.second[is_judged].max())) + 1
    is_template = (
        all(item[-1].isdecimal() for item in block.items[n:]) and not block.items[n - 1][-1].isdecimal()
    )
    if (
        n == len(block.items)
        or not is_template
        or block.clashes
        or block.bounds is not None
        or not (block.region and block.region.value_box)
    ):
        return block
    context.add_note(
        "unused_items_skipped", "Skipped: a template's last items, which have no judgments.", block.location
    )
    is_used = np.maximum(block.first, block.second) < n
    return block._replace(
        items=block.items[:n],
        first=block.first[is_used],
        second=block.second[is_used],
        value=block.value[is_used],
    )


def _join_similar_groups(
    groups: list[list[JudgmentBlock]], context: ReadContext
) -> list[list[JudgmentBlock]]:
    """Join different respondents' groups that have the same name and mostly the same items."""
    joined: list[list[JudgmentBlock]] = []
    candidates: dict[str | None, list[list[JudgmentBlock]]] = defaultdict(list)
    for group in groups:
        block, respondents = group[0], {member.respondent for member in group}
        for other in candidates[block.name][-_MAX_DISPLAYED_ADDRESSES:] if block.respondent else ():
            shared = block.item_keys & other[0].item_keys
            is_similar = 2 * len(shared) > max(len(block.items), len(other[0].items)) or (
                block.name and shared
            )
            if is_similar and respondents.isdisjoint(member.respondent for member in other):
                if unshared := [
                    item for item in (*block.items, *other[0].items) if normalize_name(item) not in shared
                ]:
                    context.add_note(
                        "partly_compared_items",
                        t"Only some respondents compare {', '.join(map(repr, unshared[:_MAX_DISPLAYED_ITEMS]))}. If these "
                        t"are misspellings, correct them, or list them under 'names' in a mapping file.",
                        block.location,
                    )
                other += group
                break
        else:
            joined.append(group)
            candidates[block.name].append(group)
    return joined


def _name_groups(groups: Sequence[_Group], context: ReadContext) -> list[str]:
    """Name each comparison after its parent, its title, its sheet or, where these do not differ, its address."""
    # A title that also stands over a linked matrix names the author or the study, not the comparison.
    shared_titles = {title for group in groups if group[0].name for title in group[0].titles}
    item_keys = frozenset().union(*(group[0].item_keys for group in groups))

    def get_title(block: JudgmentBlock) -> str:
        # Apart from the corner, an item's name that was not accepted as the parent is part of something else.
        others = (
            text
            for text in block.titles[1:]
            if text not in shared_titles and normalize_name(text) not in item_keys
        )
        corner = "" if block.titles[0] in shared_titles else block.titles[0]
        return find_name([corner, *others] if len(groups) > 1 else [corner])

    titles = []
    for group in groups:
        texts = set(map(get_title, group))
        titles.append(group[0].name or (min(texts) if len(set(map(normalize_name, texts))) == 1 else ""))
    title_counts = Counter(normalize_name(title or DEFAULT_COMPARISON) for title in titles)
    twin_counts = Counter(group[0].item_keys for group in groups if not group[0].name)
    sheet_counts = Counter((group[0].grid.file, group[0].grid.sheet) for group in groups)
    sheet_numbers = {key: number for number, key in enumerate(sheet_counts, 1)}
    file_numbers = {
        file: number for number, file in enumerate(dict.fromkeys(file for file, _ in sheet_counts), 1)
    }
    names, is_title = [], []
    for title, group in zip(titles, groups, strict=True):
        block = group[0]
        file, sheet, address = block.grid.file, block.grid.sheet, block.address
        is_repeated = title_counts[normalize_name(title or DEFAULT_COMPARISON)] > 1
        is_twin = not block.name and twin_counts[block.item_keys] > 1
        if (
            not block.respondent
            and is_twin
            and context.options.pool is not False
            and any(map(is_personal_name, title.split(":")))
        ):
            title = ""
        if not is_repeated and (title or not is_twin):
            names.append(title or DEFAULT_COMPARISON)
            is_title.append(bool(title) and not block.name)
            continue
        is_one_sheet = all(member.grid.sheet == sheet and member.grid.file == file for member in group)
        is_sheet_name = bool(sheet) and is_one_sheet and sheet_counts[file, sheet] == 1 and not block.name
        if sheet and is_one_sheet:
            # These names go into shared reports, and a sheet or a file may be called after its author.
            if is_personal_name(sheet) or not (is_sheet_name or is_generic(sheet)):
                sheet = f"sheet {sheet_numbers[file, sheet]}"
            address = sheet if is_sheet_name else f"{sheet}!{address}"
        if len(file_numbers) > 1 and not block.respondent:
            address = f"file {file_numbers[file]} {address}"
        names.append(f"{title} ({address})" if title and not is_sheet_name else address)
        is_title.append(not block.name and bool(title or is_sheet_name))
    names = deduplicate_names(names)
    context.titles.update(name for name, flag in zip(names, is_title, strict=True) if flag)
    return names


def _describe_regions(groups: Sequence[_Group], names: Sequence[str], other_items: Sequence[str]) -> None:
    item_keys = frozenset(map(normalize_name, other_items)).union(*(group[0].item_keys for group in groups))
    block_counts = Counter(block.region for group in groups for block in group)
    for name, group in zip(names, groups, strict=True):
        for block in group:
            if block.region and block_counts[block.region] == 1:
                key = normalize_name(block.name or name)
                block.region.parent = (
                    block.name or name if key in item_keys and key not in block.item_keys else ""
                )
                block.region.name, block.region.respondent, block.region.items = (
                    name,
                    block.respondent or "",
                    block.items,
                )


def _record_matrices(groups: Sequence[_Group]) -> None:
    for block in (block for group in groups for block in group):
        if block.region and block.region.value_box and block.bounds is None and block.roles is None:
            matrix = block.region.matrix = np.eye(len(block.items))
            matrix[block.first, block.second], matrix[block.second, block.first] = (
                block.value,
                1 / block.value,
            )


def _report_drafts(groups: Sequence[_Group], context: ReadContext) -> set[int]:
    """Add a note for the groups that repeat another's items and parent, and return their indices."""
    twins = group_indices((group[0].name, group[0].item_keys) for group in groups)
    draft_indices = sorted(index for indices in twins if len(indices) > 1 for index in indices)
    repeats = [groups[index][0] for index in draft_indices]
    if repeats:
        addresses = [
            block.grid.qualify_address(block.address) for block in repeats[:_MAX_DISPLAYED_ADDRESSES]
        ]
        context.add_note(
            "repeated_matrices",
            t"{len(repeats)} matrices repeat the same items. They may be drafts, criteria or respondents, so each "
            t"is analysed by itself. {Option('matrix', repeats[0].address)} or {Option('sheet')} picks some; "
            t"{Option('pool', True)} reads them as respondents.",
            ", ".join(addresses),
        )
    return set(draft_indices)
