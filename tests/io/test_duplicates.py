"""Respondents who are in two inputs count once, and different respondents with equal judgments count twice."""

import csv
import io
from itertools import combinations

import numpy as np
import pytest

from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.reader import read
from ahpkit.io.sources.loading import InMemoryFile
from tests.io.reading import build_text_file, build_workbook, format_notes

ITEMS = ["Cost", "Time", "Risk", "Size", "Style", "Noise"]
GRADES = ["1/9", "1/7", "1/5", "1/3", "1", "3", "5", "7", "9"]


def build_survey(respondent_count, item_count=3, seed=0, prefix="r"):
    """Return the lines of a wide table. With `prefix` None, it has no ID column."""
    pairs = [f"{a} vs {b}" for a, b in combinations(ITEMS[:item_count], 2)]
    cells = np.random.default_rng(seed).choice(GRADES, (respondent_count, len(pairs))).tolist()
    cells[0][0] = "1/3"
    if prefix is None:
        return [",".join(row) for row in (pairs, *cells)]
    return [
        ",".join(["id", *pairs]),
        *(",".join([f"{prefix}{index}", *row]) for index, row in enumerate(cells, 1)),
    ]


def build_matrix(item_count, seed):
    grades = np.random.default_rng(seed).choice(GRADES, (item_count, item_count)).tolist()
    rows = [[ITEMS[i], *[""] * i, "1", *grades[i][i + 1 :]] for i in range(item_count)]
    return "\n".join(",".join(row) for row in (["", *ITEMS[:item_count]], *rows))


def build_file_from_lines(lines, name):
    return build_text_file("\n".join(lines), name)


def assert_counted_once(study, respondent_count):
    assert len(study.respondents) == respondent_count
    assert "Skipped: a duplicate" in format_notes(study)


@pytest.mark.parametrize("prefix", ["r", None])
@pytest.mark.parametrize("respondent_count", [2, 12, 3000])
@pytest.mark.parametrize("step", [1, -1], ids=["same order", "reversed"])
def test_read_counts_a_copied_survey_once(prefix, respondent_count, step):
    header, *rows = lines = build_survey(respondent_count, prefix=prefix)
    original = build_file_from_lines(lines, "survey.csv")
    study = read(original, build_file_from_lines([header, *rows[::step]], "backup.csv"))
    assert_counted_once(study, respondent_count)
    assert study.to_frame().equals(read(original).to_frame())
    assert [file.path.name for file in study.source.files] == ["survey.csv", "backup.csv"]


@pytest.mark.parametrize("prefix", ["r", None])
@pytest.mark.parametrize("step", [1, -1], ids=["earlier first", "later first"])
def test_read_skips_an_earlier_partial_export(prefix, step):
    lines = build_survey(30, prefix=prefix)
    files = [build_file_from_lines(lines[:9], "monday.csv"), build_file_from_lines(lines, "friday.csv")]
    assert_counted_once(read(files[::step]), 30)


def test_read_asks_when_exports_overlap_partly():
    header, *rows = build_survey(30)
    files = [
        build_file_from_lines([header, *rows[:20]], "may.csv"),
        build_file_from_lines([header, *rows[10:]], "june.csv"),
    ]
    with pytest.raises(ReadingQuestion, match="count twice"):
        read(files)
    assert len(read(files, pool=True).respondents) == 40


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("layout", ["long", "wide", "matrices"])
@pytest.mark.parametrize("kind", ["table", "table without IDs", "files", "named files", "sheets"])
def test_read_counts_a_survey_and_its_converted_file_once(cli, tmp_path, kind, layout, suffix):
    names = (
        ["Ana Lopez", "Bo Chen", "Cy Diaz", "Di Evans"] if kind == "named files" else ["e1", "e2", "e3", "e4"]
    )
    matrices = {name: build_matrix(3, seed) for seed, name in enumerate(names)}
    if kind.startswith("table"):
        files = [
            build_file_from_lines(build_survey(4, prefix="r" if kind == "table" else None), "survey.csv")
        ]
    elif kind == "sheets":
        files = [build_workbook(matrices)]
    else:
        files = [build_text_file(text, f"{name}.csv") for name, text in matrices.items()]
    paths = [tmp_path / file.name for file in files]
    for path, file in zip(paths, files, strict=True):
        path.write_bytes(file.data)
    converted = tmp_path / f"all.{suffix}"
    assert cli("convert", *paths, "--output", converted, "--to", layout).status == 0
    assert_counted_once(read(*paths, converted), 4)
    assert_counted_once(read(converted, *paths), 4)


def test_read_counts_once_when_one_input_splits_the_comparisons():
    rows = [["respondent", "comparison", "a", "b", "value"]]
    for respondent, seed in ("r1", 1), ("r2", 2):
        grades = iter(np.random.default_rng(seed).choice(GRADES, 6))
        for name, items in ("goal", ITEMS[:3]), ("Cost", ITEMS[3:]):
            rows += [[respondent, name, a, b, next(grades)] for a, b in combinations(items, 2)]

    def build_file_for_comparisons(file_name, *names):
        stream = io.StringIO()
        csv.writer(stream).writerows(row for row in rows if row[1] in ("comparison", *names))
        return build_text_file(stream.getvalue(), file_name)

    files = (
        build_file_for_comparisons("a.csv", "goal"),
        build_file_for_comparisons("b.csv", "Cost"),
        build_file_for_comparisons("c.csv", "goal", "Cost"),
    )
    assert_counted_once(study := read(files), 2)
    assert study.judgment_count == 12


def test_read_skips_a_workbook_with_the_bytes_of_another():
    first, second = (build_workbook({"Sheet1": build_matrix(3, index)}, f"r{index}.xlsx") for index in (1, 2))
    assert_counted_once(read(first, second, InMemoryFile("r3.xlsx", first.data)), 2)


def test_read_skips_a_copied_sheet():
    sheets = {"e1": build_matrix(6, 1), "e2": build_matrix(6, 2), "e1 (2)": build_matrix(6, 1)}
    assert_counted_once(study := read(build_workbook(sheets)), 2)
    assert list(study.respondents) == ["e1", "e2"]


@pytest.mark.parametrize(("item_count", "name"), [(3, "e1 (2)"), (6, "e3")])
def test_read_asks_when_only_the_name_or_only_the_judgments_suggest_a_copy(item_count, name):
    file = build_workbook(
        {title: build_matrix(item_count, seed) for title, seed in (("e1", 1), ("e2", 2), (name, 1))}
    )
    with pytest.raises(ReadingQuestion, match="count twice"):
        read(file)
    assert len(read(file, pool=True).respondents) == 3


@pytest.mark.parametrize("item_count", [2, 3, 4])
def test_read_keeps_two_respondents_with_the_same_few_judgments(item_count):
    matrix, lines = build_matrix(item_count, 1), build_survey(1, item_count, prefix=None)
    assert len(read(build_workbook({"e1": matrix, "e2": matrix})).respondents) == 2
    for text in (matrix, "\n".join(lines)):
        assert (
            len(read(build_text_file(text, "ana.csv"), build_text_file(text + "\n", "ben.csv")).respondents)
            == 2
        )


@pytest.mark.parametrize("text", [build_matrix(3, 1), "a,b,value\nCost,Time,1"], ids=["matrix", "one tie"])
def test_read_asks_when_small_text_files_have_the_same_bytes(text):
    files = [build_text_file(text, "ana.csv"), build_text_file(text, "backup.csv")]
    with pytest.raises(ReadingQuestion, match="count twice"):
        read(files)
    assert len(read(files, pool=True).respondents) == 2


def test_read_keeps_two_straight_liners():
    text = "\n".join(["a,b,value", *(f"{a},{b},1" for a, b in combinations(ITEMS, 2))])
    assert (
        len(read(build_text_file(text, "ana.csv"), build_text_file(text + "\n", "ben.csv")).respondents) == 2
    )


@pytest.mark.parametrize("prefix", ["r", None])
@pytest.mark.parametrize("sizes", [(2, 2), (3, 2000), (40, 40), (400, 400), (60, 8000)])
@pytest.mark.parametrize("seed", range(3))
def test_read_keeps_independent_surveys_whose_rows_coincide(prefix, sizes, seed):
    files = [
        build_file_from_lines(build_survey(size, 3, (seed, index), prefix), f"site{index}.csv")
        for index, size in enumerate(sizes)
    ]
    assert len(read(files).respondents) == sum(sizes)
