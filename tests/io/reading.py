"""Helpers for the tests of reading. All tables in these tests are invented."""

import io
import textwrap

import pytest
import xlsxwriter

from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.reader import read
from ahpkit.io.sources import csv as csv_source
from ahpkit.io.sources.loading import InMemoryFile

# The judgments of the two respondents in most samples.
RESPONDENT_1 = {("Cost", "Time"): 3, ("Cost", "Risk"): 5, ("Time", "Risk"): 1 / 2}
RESPONDENT_2 = {("Cost", "Time"): 1 / 7, ("Cost", "Risk"): 1, ("Time", "Risk"): 9}


def build_text_file(text, name="answers.csv", encoding="utf-8"):
    return InMemoryFile(name, textwrap.dedent(text).lstrip("\n").encode(encoding))


def read_text(text, **options):
    return read(build_text_file(text), **options)


def catch_question(text, **options):
    with pytest.raises(ReadingQuestion) as raised:
        read_text(text, **options)
    return raised.value


def force_large_parser(monkeypatch):
    monkeypatch.setattr(csv_source, "MAX_SMALL_BYTES", -1)
    monkeypatch.setattr(csv_source, "MAX_SMALL_ROWS", -1)


def build_workbook(sheets, name="answers.xlsx", hidden=()):
    """Build a workbook from {sheet: rows}, or from {sheet: comma-separated text}."""
    stream = io.BytesIO()
    with xlsxwriter.Workbook(
        stream, {"strings_to_numbers": True, "default_date_format": "d-mmm"}
    ) as workbook:
        for title, rows in sheets.items():
            sheet = workbook.add_worksheet(title)
            if isinstance(rows, str):
                rows = [line.split(",") for line in textwrap.dedent(rows).lstrip("\n").splitlines()]
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
            if title in hidden:
                sheet.hide()
    return InMemoryFile(name, stream.getvalue())


def get_judgments(study, comparison=0, respondent=0):
    """Return one respondent's judgments as {(a, b): ratio}, with a before b in the alphabet."""
    selected = study.comparisons[comparison] if isinstance(comparison, int) else study[comparison]
    panel = selected.panel
    mask = selected.respondent_indices[panel.respondent_index] == respondent
    rows = zip(panel.row_index[mask], panel.column_index[mask], panel.value[mask], strict=True)
    return orient_pairs({(selected.items[a], selected.items[b]): value for a, b, value in rows})


def orient_pairs(judgments):
    return {
        tuple(sorted(pair)): value if pair[0] < pair[1] else 1 / value for pair, value in judgments.items()
    }


def assert_judgments(study, *respondents, comparison=0):
    assert len(study.respondents) == len(respondents)
    for respondent, expected in enumerate(respondents):
        assert get_judgments(study, comparison, respondent) == pytest.approx(orient_pairs(expected))


def format_notes(study):
    return "\n".join(note.prefix_location() for note in study.source.notes)
