"""The format-independent structure of a report: sections of blocks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ahpkit.messages import join_messages
from ahpkit.report.charts.spec import Chart
from ahpkit.report.sensitivity_sliders import SliderPanel
from ahpkit.report.summary import Summary
from ahpkit.report.tables.spec import Table

_MAX_PRINTED_COLUMNS = 12

type Block = str | Heading | Bullets | Verbatim | Collapsible | Table | Chart | SliderPanel


class Heading(NamedTuple):
    text: str


class Bullets(NamedTuple):
    entries: Sequence[str]


class References(Bullets):
    """Bibliography entries."""


class Verbatim(NamedTuple):
    """Text to be copied exactly, such as a command."""

    text: str


class Collapsible(NamedTuple):
    """Blocks that HTML initially hides. Unless `is_printed`, a browser prints them only when expanded."""

    title: str
    blocks: Sequence[Block]
    is_printed: bool = True

    @property
    def has_text(self) -> bool:
        """Whether the contents need `title` as a heading. Tables and charts have their own titles."""
        return any(isinstance(child, str | Bullets | Verbatim) for child in self.blocks)


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    """`overview` completes the first printed page, and repeats content of the `sections`."""

    title: str
    subtitle: str
    summary: Summary
    sections: Sequence[Section]
    overview: Sequence[Block] = ()

    def _find_blocks[BlockType](self, block_type: type[BlockType]) -> list[BlockType]:
        blocks = flatten_blocks(block for section in self.sections for block in section.blocks)
        return [block for block in blocks if isinstance(block, block_type)]

    @property
    def summary_section(self) -> Section:
        """The title, subtitle and summary as a section, for formats without a layout of their own."""
        summary = self.summary
        blocks: list[Block] = [self.subtitle, join_messages([summary.headline, summary.certainty])]
        return Section(self.title, [*blocks, Bullets(summary.warnings)] if summary.warnings else blocks)

    @property
    def tables(self) -> list[Table]:
        return self._find_blocks(Table)

    @property
    def charts(self) -> list[Chart]:
        return self._find_blocks(Chart)


def flatten_blocks(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield `blocks` in reading order, with each Collapsible replaced by its contents."""
    for block in blocks:
        if not isinstance(block, Collapsible):
            yield block
            continue
        if block.has_text:
            yield Heading(block.title)
        yield from flatten_blocks(block.blocks)


def collapse_table(title: str, table: Table, *, max_printed_rows: int = 50) -> Collapsible:
    """Wrap `table` in a Collapsible, which is printed by default only if the table is small enough."""
    is_printed = len(table) <= max_printed_rows and len(table.columns) <= _MAX_PRINTED_COLUMNS
    return Collapsible(title, [table], is_printed)
