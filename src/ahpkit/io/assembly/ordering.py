"""The tree that only the order of the matrices suggests. It is offered as a mapping, and never assumed."""

from collections import Counter, deque
from collections.abc import Sequence
from typing import Any

from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import JudgmentBlock
from ahpkit.io.mapping import format_mapping
from ahpkit.io.privacy import is_personal_name
from ahpkit.io.regions import get_region_keys
from ahpkit.matrix.validation import get_default_items
from ahpkit.messages import Option
from ahpkit.study.names import normalize_name

_MAX_COMPARISONS = 200


def suggest_links(
    groups: Sequence[Sequence[JudgmentBlock]], names: Sequence[str], context: ReadContext
) -> bool:
    """Add a note with the mapping that links the comparisons level by level. Return whether their counts fit one."""
    blocks = [group[0] for group in groups]
    if not 2 < len(blocks) <= _MAX_COMPARISONS or not all(
        block.region and block.region.value_box for block in blocks
    ):
        return False
    keys = frozenset().union(*(block.item_keys for block in blocks))
    parents = {
        index: name
        for index, name in enumerate(names)
        if normalize_name(name) in keys - blocks[index].item_keys
    }
    for root in (0, len(blocks) - 1):
        entries = (
            None
            if root in parents or len(parents) == len(blocks) - 1
            else _assign_parents(blocks, root, parents)
        )
        if entries is None:
            continue
        regions = {
            block.region: entries[index]
            for index in sorted(entries)
            for block in groups[index]
            if block.region and entries[index]
        }
        region_keys = dict(zip(context.regions, get_region_keys(context.regions), strict=True))
        mapping = context.mapping.build_template(
            regions={region_keys[region]: entry for region, entry in regions.items()}
        )
        text = t"Only their order suggests how the matrices form a hierarchy, so they are not linked. "
        # A note goes into shared reports, and the keys hold the names of sheets and files.
        if (
            any(block.respondent and block.grid.sheet for block in blocks)
            or any(is_personal_name(block.grid.sheet) for block in blocks)
            or len({region.file for region in regions}) > 1
        ):
            text += t"Give each its parent under 'regions' in a mapping file ({Option('mapping')})."
        else:
            text += (
                t"If this is right, save it as mapping.yaml and add {Option('mapping', 'mapping.yaml')}:\n\n"
            )
            text += t"{format_mapping(mapping)}"
        context.add_note("order_suggests_hierarchy", text)
        return True
    return False


def _assign_parents(
    blocks: Sequence[JudgmentBlock], root: int, parents: dict[int, str]
) -> dict[int, dict[str, Any]] | None:
    """Give each block the next item in breadth-first order. Return the mapping's entries, or None if counts differ."""
    entries: dict[int, dict[str, Any]] = {}
    pending = deque(index for index in range(len(blocks)) if index != root)
    item_set_counts = Counter(block.item_keys for block in blocks)
    free_items: deque[str] = deque()
    linked_keys = set(map(normalize_name, parents.values()))
    has_alternatives = False

    def add_block(index: int, parent: str | None, prefix: str) -> None:
        items = blocks[index].items
        entries[index] = {"parent": parent} if parent and index not in parents else {}
        if items == get_default_items(len(items)):
            items = entries[index]["items"] = tuple(
                f"{prefix}{number}" for number in range(1, len(items) + 1)
            )
        if not has_alternatives:
            free_items.extend(items)

    if item_set_counts[blocks[root].item_keys] > 1 and blocks[root].items != get_default_items(
        len(blocks[root].items)
    ):
        return None
    add_block(root, None, "C")
    while pending:
        if not has_alternatives and len({blocks[index].item_keys for index in pending}) == 1 < len(pending):
            has_alternatives = len(pending) == len(free_items)
        block = blocks[index := pending.popleft()]
        is_repeated = item_set_counts[block.item_keys] > 1 and block.items != get_default_items(
            len(block.items)
        )
        candidates = [item for item in free_items if normalize_name(item) not in linked_keys]
        if index in parents:
            candidates = [
                item for item in free_items if normalize_name(item) == normalize_name(parents[index])
            ]
        if not candidates or (is_repeated and not has_alternatives):
            return None
        free_items.remove(candidates[0])
        add_block(index, candidates[0], "A" if has_alternatives else f"{candidates[0]}.")
    return entries if has_alternatives or len(blocks) == len(blocks[root].items) + 1 else None
