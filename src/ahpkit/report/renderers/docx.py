"""The report as a Word document: native tables, and figures, with numbered captions."""

import io
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from ahpkit.citations import parse_reference
from ahpkit.formatting import RIGHT_TO_LEFT_RUN, format_count
from ahpkit.progress import track_progress
from ahpkit.report.charts.matplotlib_renderer import render_figure, serialize_figure
from ahpkit.report.charts.spec import Chart
from ahpkit.report.document import Block, Bullets, Collapsible, Heading, References, Report, Verbatim
from ahpkit.report.renderers.docx_table import TABLE_FONT_SIZE, TABLE_TEXT_STYLE, add_table, split_table
from ahpkit.report.tables.spec import Table, format_text
from ahpkit.version import VERSION

# A fixed date makes the output reproducible. The overwrite policy recognizes ahpkit's documents by it.
_CREATION_DATE = datetime(2000, 1, 1)
_PAGE_WIDTH, _PAGE_HEIGHT, _MARGIN = Mm(210), Mm(297), Mm(22)
_TEXT_WIDTH, _MAX_FIGURE_HEIGHT = Mm(166), Mm(220)
_FONT, _CODE_FONT = "Times New Roman", "Courier New"
_MAX_ROWS, _MAX_COLUMNS = 60, 40
_MAX_DETAIL_TABLES = 150  # In each section, of the tables that a browser does not print.
# Font size, space before and space after, in points.
_STYLE_METRICS = frozendict(
    {
        "Normal": (11, 0, 6),
        "Title": (20, 0, 4),
        "Heading 1": (15, 18, 6),
        "Heading 2": (12, 12, 4),
        "Caption": (10, 10, 4),
        "List Bullet": (11, 0, 6),
        "Headline": (14, 6, 6),
        "Note": (9, 3, 10),
        "Code": (9, 0, 6),
        "Bibliography": (11, 0, 4),
        TABLE_TEXT_STYLE: (TABLE_FONT_SIZE, 1.5, 1.5),
    }
)


def render_docx(report: Report) -> bytes:
    """Return the report as a docx file. Equal reports give equal bytes."""
    writer = _DocumentWriter(report.title)
    writer.add_summary_page(report)
    for index, section in enumerate(track_progress(report.sections, "Writing the Word document")):
        writer.add_paragraph(section.title, "Heading 1").paragraph_format.page_break_before = index == 0
        writer.add_section_blocks(section.blocks)
    writer.document.save(buffer := io.BytesIO())
    return _reset_timestamps(buffer)


def _reset_timestamps(package: io.BytesIO) -> bytes:
    with ZipFile(package) as source, ZipFile(buffer := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return buffer.getvalue()


def _create_document(title: str) -> Any:
    document: Any = Document()
    properties = document.core_properties
    properties.title, properties.author = format_text(title)[:255], ""  # The format's maximum length.
    properties.comments, properties.last_modified_by = f"Written by ahpkit {VERSION}", ""
    properties.created = properties.modified = _CREATION_DATE
    (page,) = document.sections
    page.page_width, page.page_height = _PAGE_WIDTH, _PAGE_HEIGHT
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
    (footer,) = page.footer.paragraphs
    footer.alignment = 1  # Centered.
    _add_field(footer, "PAGE", "1")
    styles = document.styles
    for name, (size, space_before, space_after) in _STYLE_METRICS.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.element.get_or_add_rPr()._remove_rFonts()  # The template's theme fonts override a font name.
        style.font.name = _CODE_FONT if name == "Code" else _FONT
        style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        layout = style.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing = Pt(space_before), Pt(space_after), 1
    styles["Headline"].font.bold = True
    styles["Bibliography"].paragraph_format.left_indent = Mm(10)
    styles["Bibliography"].paragraph_format.first_line_indent = Mm(-10)
    return document


def _add_field(paragraph: Any, instruction: str, text: str) -> None:
    """Append a field that displays `text` until Word updates it."""
    field = OxmlElement("w:fldSimple", {qn("w:instr"): instruction})
    field.append(paragraph.add_run(text)._r)
    paragraph._p.append(field)


def _format_sentence(text: str) -> str:
    """Keep right-to-left names from reordering the sentence, and an equation on one line."""
    return RIGHT_TO_LEFT_RUN.sub("\u200e\\g<0>\u200e", format_text(text)).replace(" = ", "\xa0=\xa0")


class _DocumentWriter:
    """Appends blocks to a document, and numbers their captions."""

    def __init__(self, title: str) -> None:
        self.document = _create_document(title)
        # python-docx searches all styles each time that a paragraph is given one by name.
        self._style_ids = {name: self.document.styles[name].style_id for name in _STYLE_METRICS}
        self._caption_counts = Counter[str]()
        self._detail_table_count = self._omitted_table_count = 0

    def add_paragraph(self, text: str, style: str = "Normal") -> Any:
        paragraph = self.document.add_paragraph(_format_sentence(text))
        paragraph._p.style = self._style_ids[style]
        return paragraph

    def add_summary_page(self, report: Report) -> None:
        summary = report.summary
        self.add_paragraph(report.title, "Title")
        self.add_paragraph(report.subtitle, "Note")
        self.add_paragraph(summary.headline, "Headline")
        self.add_paragraph(summary.certainty)
        if summary.warnings:
            self._add_blocks([Heading("Worth a second look"), Bullets(summary.warnings)])
        for block in report.overview:
            if isinstance(block, Chart):
                self._add_picture(block)
            else:
                self._add_blocks([block])

    def add_section_blocks(self, blocks: Iterable[Block]) -> None:
        self._detail_table_count = self._omitted_table_count = 0
        self._add_blocks(blocks)
        if self._omitted_table_count:
            tables = format_count(self._omitted_table_count, "further table")
            self.add_paragraph(f"Omitted for length: {tables}, which the xlsx report has.", "Note")

    def _add_blocks(self, blocks: Iterable[Block], *, is_detail: bool = False) -> None:
        """Append `blocks`. If `is_detail`, omit the charts, and everything after `_MAX_DETAIL_TABLES` tables."""
        for block in blocks:
            is_omitted = is_detail and self._detail_table_count >= _MAX_DETAIL_TABLES
            match block:
                case Collapsible(title, children, is_printed):
                    if block.has_text and not is_omitted:
                        self.add_paragraph(title, "Heading 2")
                    self._add_blocks(children, is_detail=is_detail or not is_printed)
                case Table() if is_omitted or len(block.columns) > _MAX_COLUMNS:
                    self._omitted_table_count += 1
                case _ if is_omitted:
                    pass
                case Table():
                    self._detail_table_count += is_detail
                    self._add_table(block)
                case Chart() if not is_detail:
                    self._add_figure(block)
                case str():
                    self.add_paragraph(block)
                case Heading(text):
                    self.add_paragraph(text, "Heading 2")
                case References(entries):
                    for entry in entries:
                        self._add_reference(entry)
                case Bullets(entries):
                    for entry in entries:
                        self.add_paragraph(entry, "List Bullet")
                case Verbatim(text):
                    self.add_paragraph("", "Code").add_run(format_text(text))

    def _add_caption(self, label: str, title: str) -> Any:
        """Append a caption whose number is a SEQ field, which Word renumbers and can cross-reference."""
        self._caption_counts[label] += 1
        paragraph = self.add_paragraph(f"{label} ", "Caption")
        _add_field(paragraph, rf"SEQ {label} \* ARABIC", str(self._caption_counts[label]))
        paragraph.add_run(f". {_format_sentence(title)}").bold = False
        return paragraph

    def _add_table(self, table: Table) -> None:
        note = table.note
        if (rows := table.get_excerpt_rows(_MAX_ROWS)) is not None:
            note += f" {len(rows)} of {len(table):,} rows are shown. The xlsx report has them all."
            table = table.take(rows)
        self._add_caption("Table", table.title).paragraph_format.keep_with_next = True
        for index, part in enumerate(split_table(table, _TEXT_WIDTH.pt)):
            if index:
                continuation = self.add_paragraph(
                    f"Table {self._caption_counts['Table']} (continued)", "Note"
                )
                continuation.paragraph_format.keep_with_next = True
            add_table(self.document, part, _TEXT_WIDTH.pt, self._style_ids[TABLE_TEXT_STYLE])
        self.add_paragraph(note.strip(), "Note")

    def _add_figure(self, chart: Chart) -> None:
        self._add_picture(replace(chart, title="", note="")).paragraph_format.keep_with_next = True
        caption = self._add_caption("Figure", f"{chart.title}. {chart.note}".strip())
        caption.paragraph_format.space_before, caption.paragraph_format.space_after = Pt(0), Pt(12)

    def _add_picture(self, chart: Chart) -> Any:
        figure = render_figure(chart, width=_TEXT_WIDTH.pt)
        width = min(_TEXT_WIDTH, int(_MAX_FIGURE_HEIGHT * figure.get_figwidth() / figure.get_figheight()))
        paragraph = self.add_paragraph("")
        picture = paragraph.add_run().add_picture(io.BytesIO(serialize_figure(figure, "png")), width=width)
        picture._inline.docPr.set("descr", format_text(chart.alt_text))
        return paragraph

    def _add_reference(self, text: str) -> None:
        """Append a reference with the journal and volume, or the book's title, in italics."""
        italic = ""
        if reference := parse_reference(text):
            italic = f"{reference.source}, {reference.volume}" if reference.volume else reference.title
        before, italic, after = text.rpartition(italic) if italic else (text, "", "")
        paragraph = self.add_paragraph(before, "Bibliography")
        paragraph.add_run(format_text(italic)).italic = True
        paragraph.add_run(format_text(after))
