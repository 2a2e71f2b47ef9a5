"""Linking each block to its parent: the item of another comparison that its titles, sheet or file refer to."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from ahpkit.errors import AhpError
from ahpkit.io.assembly.derived import group_indices
from ahpkit.io.assembly.titles import ItemIndex, find_common_prefix, find_ordinal, tokenize
from ahpkit.io.context import ReadContext
from ahpkit.io.layouts.base import JudgmentBlock
from ahpkit.matrix.validation import get_default_items
from ahpkit.study.names import NameIndex, normalize_name

# Titles that name this many different items are a list of the items, not titles.
_MIN_LIST_LENGTH = 3
_HIERARCHICAL_CODE = re.compile(r"[^\W\d]{0,3}\d*(?:[._-]?\d)+")


def link_blocks(
    blocks: Sequence[JudgmentBlock], context: ReadContext, other_items: Sequence[str] = ()
) -> list[JudgmentBlock]:
    """Name each block after its parent, where there is evidence for one. `other_items` may be parents too."""
    linker = _Linker(blocks, context.parents, other_items)
    linker.apply_overrides()
    linker.link_mentions(is_exact=True)
    linker.link_mentions(is_exact=False)
    linker.link_ordinals()
    linker.link_inflections(context)
    linker.link_code_prefixes()
    return linker.blocks


class _Linker:
    """The blocks, and the links between their sets of items so far. Stronger evidence is applied first."""

    def __init__(
        self, blocks: Sequence[JudgmentBlock], model_items: Sequence[str], other_items: Sequence[str]
    ) -> None:
        self.blocks = list(blocks)
        self.item_sets = [block.item_keys for block in blocks]
        items = (*model_items, *other_items, *(item for block in blocks for item in block.items))
        self.index = ItemIndex(items, dict.fromkeys(pair for block in blocks for pair in block.aliases))
        self.children: dict[str, set[frozenset[str]]] = defaultdict(set)
        self.model_keys = set(map(normalize_name, model_items))
        self.external_keys = self.model_keys | set(map(normalize_name, other_items))
        self.sets_by_key: dict[str, set[frozenset[str]]] = defaultdict(set)
        for keys in set(self.item_sets):
            for key in keys:
                self.sets_by_key[key].add(keys)
        self._mentions: dict[str, tuple[set[str], bool]] = {}
        self.sources = self._order_sources()

    def _find_mentions(self, title: str) -> tuple[set[str], bool]:
        if title not in self._mentions:
            self._mentions[title] = self.index.find_mentions(title)
        return self._mentions[title]

    def _order_sources(self) -> list[tuple[str, ...]]:
        """Return each block's texts in the order in which they are trusted."""
        file_count = len({block.grid.file for block in self.blocks})
        sources = []
        for block, keys in zip(self.blocks, self.item_sets, strict=True):
            titles = block.titles
            listed = [
                mentions - keys for mentions, is_exact in map(self._find_mentions, titles[1:]) if is_exact
            ]
            if len(set().union(*listed)) >= _MIN_LIST_LENGTH:
                titles = titles[:1]
            sources.append(
                (*titles, block.grid.sheet, PurePath(block.grid.file).stem if file_count > 1 else "")
            )
        # A copied matrix often keeps its corner or title. The order that separates the most siblings is right.
        for family in group_indices(self.item_sets):
            variants = [
                [sources[index] for index in family],
                [(*sources[index][1:], sources[index][0]) for index in family],
                [(sources[index][-2], *sources[index]) for index in family],
            ]
            keys = self.item_sets[family[0]]
            best = max(
                variants,
                key=lambda variant: len(
                    {self._find_first_mention(texts, keys) for texts in variant} - {None}
                ),
            )
            for index, texts in zip(family, best, strict=True):
                sources[index] = tuple(filter(None, texts))
        return sources

    def _find_first_mention(self, texts: Sequence[str], own_keys: frozenset[str]) -> str | None:
        candidates = (self._find_mentions(text)[0] - own_keys for text in texts)
        return next((min(keys) for keys in candidates if len(keys) == 1), None)

    def _list_unlinked(self) -> Iterator[int]:
        return (index for index, block in enumerate(self.blocks) if not block.name)

    def _can_link(self, index: int, key: str, *, is_exact: bool) -> bool:
        """Tell whether the item `key` can be the parent. Weak evidence needs a parent without other children."""
        keys = self.item_sets[index]
        if key in keys or (not is_exact and self.children[key] - {keys}):
            return False
        if (
            not is_exact
            and key not in self.external_keys
            and all(2 * len(keys & other) > len(other) for other in self.sets_by_key[key])
        ):
            return False
        if is_exact and key in self.model_keys:
            return True  # A model file may describe a network, which has cycles.
        pending, visited = list(keys), set(keys)
        while pending:  # The parent must not be a descendant.
            for child in frozenset().union(*self.children.get(pending.pop(), ())) - visited:
                visited.add(child)
                pending.append(child)
        return key not in visited

    def _link(self, index: int, key: str, evidence: str) -> None:
        block = self.blocks[index] = self.blocks[index]._replace(name=self.index.names[key])
        self.children[key].add(self.item_sets[index])
        if block.region and block.region.value_box:
            block.region.evidence.append(evidence)

    def apply_overrides(self) -> None:
        names = NameIndex(self.index.names.values())
        for index, block in enumerate(self.blocks):
            if parent := block.override.parent:
                if (item := names.find(parent)) is None or normalize_name(item) in self.item_sets[index]:
                    others = NameIndex(
                        name for key, name in self.index.names.items() if key not in self.item_sets[index]
                    )
                    raise AhpError(
                        f"{block.location}: the mapping gives it the parent {parent!r}, which is no item of "
                        f"another comparison. {others.suggest_name(parent)}"
                    )
                self._link(index, normalize_name(item), "parent from the mapping")
            elif name := block.override.name or block.name:
                self.blocks[index] = block._replace(name=name)
                self.children[normalize_name(name)].add(self.item_sets[index])

    def link_mentions(self, *, is_exact: bool) -> None:
        """Link the blocks whose nearest title that mentions an item is that item's name, or else contains it."""
        # Items that several matrices compare are alternatives, which a title may mention in passing.
        names_by_set = defaultdict(set)
        for block, keys in zip(self.blocks, self.item_sets, strict=True):
            names_by_set[keys].add(block.name)
        alternatives = frozenset().union(
            *(keys for keys, names in names_by_set.items() if len(names - {None}) > 1)
        )
        for index in self._list_unlinked():
            block = self.blocks[index]
            for text in self.sources[index]:
                mentions, is_name = self._find_mentions(text)
                # A sheet's name covers all its matrices, of which only one set of items can be under it.
                is_strong = is_name and text in block.titles
                candidates = [key for key in mentions if self._can_link(index, key, is_exact=is_strong)]
                candidates = candidates if is_name else [key for key in candidates if key not in alternatives]
                if len(candidates) == 1 and (is_name or not is_exact):
                    self._link(index, candidates[0], f"parent named by {text!r}")
                if candidates:
                    break

    def link_ordinals(self) -> None:
        """Link "Criterion 3" to the third item of the only comparison that has neither a parent nor an ordinal."""
        ordinals = {
            index: next(filter(None, map(find_ordinal, self.sources[index])), 0)
            for index in self._list_unlinked()
        }
        numbered = {index: ordinal for index, ordinal in ordinals.items() if ordinal}
        numbered_sets = {self.item_sets[index] for index in numbered}
        roots = [index for index in ordinals if index not in numbered]
        roots = [index for index in roots if self.item_sets[index] not in numbered_sets] or roots
        if len({self.item_sets[index] for index in roots}) != 1 or len(set(numbered.values())) < 2:
            return
        items = self.blocks[roots[0]].items
        if max(numbered.values()) > len(items):
            return
        # Where criteria and alternatives are both only numbered, the criteria need other names.
        is_serial = items == tuple(map(str, range(1, len(items) + 1))) and len(set(numbered.values())) == len(
            items
        )
        if items == get_default_items(len(items)) or (
            is_serial and self.item_sets[roots[0]] in numbered_sets
        ):
            items = tuple(f"criterion {number}" for number in range(1, len(items) + 1))
            self.index.names |= {normalize_name(item): item for item in items}
            self.external_keys |= set(map(normalize_name, items))
            for index in roots:
                self.blocks[index] = self.blocks[index]._replace(items=items)
                self.item_sets[index] = self.blocks[index].item_keys
        keys = {index: normalize_name(items[ordinal - 1]) for index, ordinal in numbered.items()}
        if all(self._can_link(index, key, is_exact=False) for index, key in keys.items()):
            for index, key in keys.items():
                self._link(index, key, f"parent by its number, {numbered[index]}")

    def link_inflections(self, context: ReadContext) -> None:
        """Link a title to the only childless item that it inflects or abbreviates, if no other title does."""
        claims = defaultdict(list)
        for index in self._list_unlinked():
            for text in self.sources[index]:
                keys = [key for key in self.index.find_inflected(text) if not self.children[key]]
                if keys := [key for key in keys if self._can_link(index, key, is_exact=False)]:
                    claims[keys[0] if len(keys) == 1 else ""].append((index, text))
                    break
        claims.pop("", None)
        for key, entries in claims.items():
            if len({tokenize(text) for _, text in entries}) == 1 and self._can_link(
                entries[0][0], key, is_exact=False
            ):
                for index, text in entries:
                    self._link(index, key, f"parent resembles {text!r}")
                note = t"A title was read as another form of {self.index.names[key]!r}, and its matrix linked to that."
                context.add_note("parent_matched_by_stem", note, self.blocks[entries[0][0]].location)

    def link_code_prefixes(self) -> None:
        """Link items such as C21 and C22 to C2, if at least two sets of items are coded in that way."""
        links = {}
        for index in self._list_unlinked():
            codes = self.blocks[index].items
            if all(map(_HIERARCHICAL_CODE.fullmatch, codes)):
                key = normalize_name(find_common_prefix(*codes).rstrip("._-"))
                if key in self.index.names and self._can_link(index, key, is_exact=False):
                    links[index] = key
        if len(set(links.values())) > 1:
            for index, key in links.items():
                self._link(index, key, "parent by the prefix of its items' codes")
