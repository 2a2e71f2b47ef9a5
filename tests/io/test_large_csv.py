"""Text that pandas parses, including columns of distinct decimals."""

import numpy as np
import pandas as pd
import pytest

from ahpkit.errors import AhpError
from ahpkit.io.reader import read
from ahpkit.io.sources import decimals
from ahpkit.io.sources.csv import read_text_grid
from ahpkit.io.sources.grid import HEAD_ROWS
from tests.io.reading import force_large_parser, format_notes, read_text

VALUES = np.exp(np.random.default_rng(0).normal(size=(500, 3))).round(8)


@pytest.fixture(autouse=True)
def large_parser(monkeypatch):
    force_large_parser(monkeypatch)


def build_survey(changes=()):
    rows = [[f"r{index}", *map(str, row), "North"] for index, row in enumerate(VALUES)]
    for row, column, cell in changes:
        rows[row][column] = cell
    return "Title\n\nid,A vs B,A vs C,B vs C,Region\n" + "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.parametrize("marks", [",.", ";,"])
def test_read_decimal_columns_keeps_every_judgment(marks):
    changes = [(3, 1, "1/4"), (400, 2, "0.33"), (401, 1, "NA"), (402, 3, ""), (403, 4, "")]
    saved = (build_survey(changes) + "\nMean,1.5,1.5,1.5\n").translate(str.maketrans(",.", marks))
    assert isinstance(read_text_grid("", saved.encode(), None).columns[1], decimals.DecimalColumn)
    study = read_text(saved)
    expected = VALUES.copy()
    expected[3, 0], expected[400, 1], expected[401, 0], expected[402, 2] = 1 / 4, 1 / 3, np.nan, np.nan
    np.testing.assert_allclose(study.comparisons[0].panel.value, expected[~np.isnan(expected)], rtol=1e-15)
    assert study.respondents == [f"r{index}" for index in range(500)]
    assert study.attributes["Region"][402:404] == ["North", ""]
    assert "cell C404: Rounded" in format_notes(study)


def test_read_decimal_data_frame_keeps_every_judgment_and_leaves_it_unchanged():
    frame = pd.DataFrame(VALUES.copy(), columns=["A vs B", "A vs C", "B vs C"])
    frame.iloc[7] = np.nan
    before = frame.copy()
    study = read(frame)
    np.testing.assert_array_equal(study.comparisons[0].panel.value, np.delete(VALUES, 7, axis=0).ravel())
    pd.testing.assert_frame_equal(frame, before)


def test_read_long_table_of_decimals_keeps_every_judgment():
    rows = "".join(
        f"r{index},A,{b},{value}\n"
        for index, row in enumerate(VALUES)
        for b, value in zip("BCD", row, strict=True)
    )
    study = read_text("respondent,a,b,value\n" + rows)
    np.testing.assert_allclose(study.comparisons[0].panel.value, VALUES.ravel(), rtol=1e-15)


@pytest.mark.parametrize("cell", ["0", "-2.5", "inf", "lots"])
def test_read_invalid_cell_among_decimals_names_the_cell(cell):
    with pytest.raises(AhpError, match=f"cell C454 .*found '{cell}'"):
        read_text(build_survey([(450, 2, cell)]))


@pytest.mark.parametrize("repeated_id", ["r0", '"r0"', " r0"])
def test_read_repeated_id_adds_a_note(repeated_id):
    rows = [f"r{index},0.5,3,2" for index in range(1000)] + [f"{repeated_id},0.5,3,2"]
    study = read_text("id,A vs B,A vs C,B vs C\n" + "\n".join(rows))
    assert len(set(study.respondents)) == 1001
    assert [note.code for note in study.source.notes] == ["repeated_id_rows"]


# pandas reads 100 columns in chunks of 8,192 rows, and treats the first row of a chunk differently.
@pytest.mark.parametrize("row", [HEAD_ROWS, 500, HEAD_ROWS + 8192, HEAD_ROWS + 8193])
@pytest.mark.parametrize("extra_cells", [["x"], ["x", "y", "z"], ["", "", "z"]])
def test_read_text_grid_with_one_longer_row_keeps_its_cells(row, extra_cells):
    lines = [",".join("1" * 100)] * 8400
    lines[row] = ",".join([lines[row], *extra_cells])
    grid = read_text_grid("", "\n".join(lines).encode(), "utf-8")
    assert [column[row] for column in grid.columns[100:]] == list(filter(None, extra_cells))


@pytest.mark.parametrize(
    ("last_line", "message"),
    [('r,"1,1,1', "quotation mark"), ("x" * 200_000, "longer than"), ("," * 100_000, "columns")],
    ids=["unclosed quote", "long cell", "long row"],
)
def test_read_irregular_last_row_raises(last_line, message):
    with pytest.raises(AhpError, match=f"not a regular table.*{message}"):
        read_text(build_survey() + last_line)


@pytest.mark.parametrize("id_format", ["{}.{}", "{:03}.{:04}", "{:03}{:02}"])
def test_read_numeric_ids_keeps_their_spelling(id_format):
    ids = [id_format.format(*divmod(index, 20)) for index in range(500)]
    study = read_text(build_survey((row, 0, text) for row, text in enumerate(ids)), id_column="id")
    assert study.respondents == ids


def test_read_commas_that_may_group_thousands_raises():
    rows = ["\t".join(f"{value + 1:.3f}" for value in row).replace(".", ",") for row in VALUES]
    with pytest.raises(AhpError, match="decimals or thousands"):
        read_text("\n".join(["A vs B\tA vs C\tB vs C", *rows]))


def test_read_row_of_missing_decimals_shifts_no_serial_id():
    rows = [",".join(map(str, row)) for row in VALUES]
    rows[400] = "NA,NA,NA"
    study = read_text("\n".join(["A vs B,A vs C,B vs C", *rows]))
    assert study.respondents[399:401] == ["400", "402"]
    assert "row 402: Skipped" in format_notes(study)
