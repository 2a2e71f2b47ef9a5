"""Workbooks of several matrices: their hierarchy, derived regions, respondents, questions and overrides."""

import numpy as np
import pytest

import ahpkit
from ahpkit.errors import AhpError
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.mapping import parse_mapping
from ahpkit.io.options import ReadOptions
from ahpkit.io.reader import inspect_inputs, read
from tests.io.reading import (
    RESPONDENT_1,
    RESPONDENT_2,
    assert_judgments,
    build_text_file,
    build_workbook,
    catch_question,
    format_notes,
    get_judgments,
    read_text,
)

CRITERIA = ("Cost", "Time", "Risk")
# The upper triangles of RESPONDENT_1 and RESPONDENT_2, and of X, Y and Z under each criterion.
FIRST, SECOND = (3, 5, 1 / 2), (1 / 7, 1, 9)
ALTERNATIVES = [(2, 4, 3), (1 / 5, 1, 6), (7, 2, 1 / 4)]


def expand(upper):
    a, b, c = upper
    return np.array([[1, a, b], [1 / a, 1, c], [1 / b, 1 / c, 1]])


def format_matrix(values, items=CRITERIA, corner=""):
    """Return the lines of a matrix, or of an upper triangle's matrix. Without `items`, it has no labels."""
    rows = [list(map(str, row)) for row in (expand(values) if isinstance(values, tuple) else values).tolist()]
    if items:
        rows = [[corner, *items], *([item, *row] for item, row in zip(items, rows, strict=True))]
    return "".join(",".join(row) + "\n" for row in rows)


def format_hierarchy(titles, criteria=CRITERIA, legend=""):
    sections = [
        f"{title}\n{format_matrix(upper, 'XYZ')}" for title, upper in zip(titles, ALTERNATIVES, strict=True)
    ]
    return "\n".join([legend, format_matrix(FIRST, criteria), *sections])


def get_scores(source, **options):
    decision = ahpkit.analyze(source, intervals=False, **options).decision
    return decision and decision.scores.tolist()


def compute_eigenvector(upper):
    vector = np.linalg.matrix_power(expand(upper), 60).sum(axis=1)
    return vector / vector.sum()


SCORES = pytest.approx(compute_eigenvector(FIRST) @ list(map(compute_eigenvector, ALTERNATIVES)))
CODES = ("K1", "K2", "K3")
LINKED = {
    "sentences": format_hierarchy(f"Which one has the best {name.lower()}?" for name in CRITERIA),
    "numbered": format_hierarchy(["3.1. Cost", "3.2. Time", "3.3. Risk"]),
    "form": format_hierarchy(f"Author:,Ana\nCriterion:,{name}" for name in CRITERIA),
    "weight beside the title": format_hierarchy(["Cost,0.66", "Time,0.15", "Risk,0.19"]),
    "suffixes": format_hierarchy(["D1", "Time", "Risk (D3)"], ["Cost (D1)", "Time (D2)", "Risk (D3)"]),
    "prefixes": format_hierarchy(["C1", "Time", "C3: Risk"], ["C1 - Cost", "C2 - Time", "C3 - Risk"]),
    "legend of codes": format_hierarchy(CRITERIA, CODES, "K1,Cost\nK2,Time\nK3,Risk\n"),
    "legend with signs": format_hierarchy(CRITERIA, CODES, "Cost,=,K1\nTime,=,K2\nRisk,=,K3\n"),
    "legend in one cell": format_hierarchy(CRITERIA, CODES, "K1 = Cost; K2 = Time; K3 = Risk\n"),
    "legend of titles": format_hierarchy(["P", "Q", "R"], CRITERIA, "P = Cost\nQ = Time\nR = Risk\n"),
    "Cyrillic codes": format_hierarchy(["Матрица К1", "Матрица К2", "Матрица К3"], CODES),
    "ordinals": format_hierarchy(f"Criterion {number}" for number in "123"),
    "ordinals in two cells": format_hierarchy(f"Kriteria,{number}" for number in "123"),
    "inflections": format_hierarchy(
        ["по стоимости", "по надёжности", "по качеству"], ["Стоимость", "Надёжность", "Качество"]
    ),
    "captions": "\n".join(
        [
            format_matrix(FIRST),
            *(
                f"{format_matrix(upper, 'XYZ')}Table: {name}\n"
                for name, upper in zip(CRITERIA, ALTERNATIVES, strict=True)
            ),
        ]
    ),
    "an empty row under each title": format_matrix(FIRST)
    + "".join(
        f"{name}\n\n{format_matrix(upper, 'XYZ')}" for name, upper in zip(CRITERIA, ALTERNATIVES, strict=True)
    ),
    "all items numbered": "\n".join(
        format_matrix(upper, "123", corner)
        for upper, corner in zip((*ALTERNATIVES, FIRST), (*CODES, "Goal"), strict=True)
    ),
    "stale corners": "\n".join(
        [
            format_matrix(FIRST),
            *(
                f"{name}\n{format_matrix(upper, 'XYZ', 'Cost')}"
                for name, upper in zip(CRITERIA, ALTERNATIVES, strict=True)
            ),
        ]
    ),
    "criterion column": format_matrix(FIRST)
    + "\ncriterion,,X,Y,Z\n"
    + "".join(
        f"{name},{line}\n"
        for name, upper in zip(CRITERIA, ALTERNATIVES, strict=True)
        for line in format_matrix(upper, "XYZ").split()[1:]
    ),
    "no labels": "\n".join(
        [
            format_matrix(FIRST, ()),
            *(
                f"Criterion {number}\n{format_matrix(upper, ())}"
                for number, upper in enumerate(ALTERNATIVES, 1)
            ),
        ]
    ),
}


@pytest.mark.parametrize("text", LINKED.values(), ids=LINKED)
def test_analyze_links_matrices_to_their_parents(text):
    assert get_scores(build_text_file(text)) == SCORES


def test_read_links_items_by_the_prefix_of_their_codes():
    matrices = [
        format_matrix(upper, [f"{code}.{number}" for number in "123"])
        for code, upper in zip(CODES, ALTERNATIVES, strict=True)
    ]
    study = read_text("\n".join([*matrices[::-1], format_matrix(FIRST, CODES)]))
    assert [comparison.name for comparison in study.comparisons] == ["K3", "K2", "K1", "criteria"]


def test_read_links_a_title_with_a_path_to_its_last_item():
    sections = [("", CRITERIA), ("Cost", ("Fuel", "Tax", "Fee")), ("Cost > Tax", "XYZ")]
    study = read_text("\n".join(f"{title}\n{format_matrix(FIRST, items)}" for title, items in sections))
    assert [comparison.name for comparison in study.comparisons] == ["criteria", "Cost", "Tax"]


def test_read_skips_a_blank_template_and_a_mean_with_other_labels():
    mean = format_matrix((expand(FIRST) * expand(SECOND)) ** 0.5, CODES)
    sheets = {
        "Template": format_matrix((1, 1, 1)),
        "Ana": format_matrix(FIRST),
        "Bo": format_matrix(SECOND),
        "End": mean,
    }
    study = read(build_workbook(sheets))
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert len(study.comparisons) == 1


def test_read_takes_no_matrix_from_the_constant_columns_of_a_survey():
    header = "id,X vs Y" + "".join(f",q{number}" for number in range(12))
    assert (
        len(read_text(header + "".join(f"\nr{number},0.5{',1' * 12}" for number in range(12))).respondents)
        == 12
    )


def test_read_takes_no_title_from_a_neighbouring_table():
    weights = "Time,0.15\nRisk,0.19\nCost,0.66"
    study = read_text(format_hierarchy([weights, "", ""]))
    assert not {comparison.name for comparison in study.comparisons} & set(CRITERIA)


@pytest.mark.parametrize("has_labels", [True, False])
def test_read_offers_a_working_mapping_where_only_the_order_suggests_the_tree(has_labels):
    text = (
        format_hierarchy([""] * 3)
        if has_labels
        else "".join(format_matrix(upper, ()) for upper in (FIRST, *ALTERNATIVES))
    )
    assert get_scores(build_text_file(text)) is None
    [note] = [note for note in read_text(text).source.notes if note.code == "order_suggests_hierarchy"]
    assert get_scores(build_text_file(text), mapping=parse_mapping(note.partition("\n\n")[2])) == SCORES


def test_analyze_offers_working_names_lines_for_a_misspelt_parent():
    file = build_text_file(format_hierarchy(["Cost", "Tmie", "Risk"]))
    [note] = [note for note in ahpkit.analyze(file).notes if note.code == "comparison_without_parent"]
    assert get_scores(file, mapping=parse_mapping(note[note.index("names:") :])) == SCORES


WEIGHTS = compute_eigenvector(FIRST)
DERIVED = {
    "a copy": expand(FIRST),
    "a normalised or weighted copy": expand(FIRST) / expand(FIRST).sum(axis=0),
    "a power": expand(FIRST) @ expand(FIRST) / 3,
    "the ratios of the weights": np.outer(WEIGHTS, 1 / WEIGHTS),
    "the residuals": expand(FIRST) * np.outer(1 / WEIGHTS, WEIGHTS),
    "a cell-wise power": expand(FIRST) ** (1 / 3),
}


@pytest.mark.parametrize("kind", DERIVED)
def test_inspect_recognises_a_derived_matrix_by_recomputing_it(kind):
    inspection = inspect_inputs(
        [build_text_file(f"{format_matrix(FIRST)}\n{format_matrix(DERIVED[kind].round(3))}")]
    )
    assert_judgments(inspection.study, RESPONDENT_1)
    assert [region.role for region in inspection.regions] == ["judgments", "derived"]
    assert kind in inspection.regions[1].evidence[-1]


@pytest.mark.parametrize(
    "mean",
    [(expand(FIRST) * expand(SECOND)) ** 0.5, (expand(FIRST) + expand(SECOND)) / 2],
    ids=["geometric", "arithmetic"],
)
def test_read_takes_the_sources_of_a_mean_for_respondents(mean):
    study = read_text("\n".join(map(format_matrix, (mean.round(2), FIRST, SECOND))))
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)


def test_read_pooled_matrices_skips_their_weighted_mean():
    mean = expand(FIRST) ** 0.3 * expand(SECOND) ** 0.7
    assert_judgments(
        read_text("\n".join(map(format_matrix, (FIRST, SECOND, mean))), pool=True), RESPONDENT_1, RESPONDENT_2
    )


def test_read_keeps_a_matrix_that_is_only_titled_as_a_mean():
    text = "\n".join(
        [format_matrix(FIRST), format_matrix(SECOND), f"Geometric mean\n{format_matrix((9, 9, 9))}"]
    )
    assert len(read_text(text).comparisons) == 3


@pytest.mark.parametrize("titles", [CRITERIA, ("", "", "")], ids=["linked", "in order"])
def test_read_keeps_criteria_with_equal_judgments(titles):
    uppers = ALTERNATIVES[0], ALTERNATIVES[0], ALTERNATIVES[1]
    sections = [
        f"{title}\n{format_matrix(upper, 'XYZ')}" for title, upper in zip(titles, uppers, strict=True)
    ]
    assert len(read_text("\n".join([format_matrix(FIRST), *sections])).comparisons) == 4


def test_read_numbered_experts_over_their_matrices_gives_respondents():
    text = "".join(
        f"Pakar {number}\n{format_matrix(upper)}\nCost\n{format_matrix(ALTERNATIVES[0], 'XYZ')}\n"
        for number, upper in enumerate((FIRST, SECOND), 1)
    )
    study = read_text(text)
    assert_judgments(study, RESPONDENT_1, RESPONDENT_2)
    assert (study.respondents, len(study["Cost"].respondent_indices)) == (["Pakar 1", "Pakar 2"], 2)


def test_read_asks_whether_sheets_are_criteria_or_respondents():
    workbook = build_workbook({"Price": format_matrix(FIRST), "Looks": format_matrix(SECOND)})
    with pytest.raises(ReadingQuestion, match="'Price' and 'Looks' are respondents") as raised:
        read(workbook)
    assert (raised.value.option, [choice.value for choice in raised.value.choices]) == ("pool", [True, False])
    assert_judgments(read(workbook, pool=True), RESPONDENT_1, RESPONDENT_2)
    assert [comparison.name for comparison in read(workbook, pool=False).comparisons] == ["Price", "Looks"]


CLASHING = ",Cost,Time,Risk\nCost,1,4,5\nTime,1/9,1,2\nRisk,1/5,2,1\n"


def test_read_lists_all_disagreeing_mirror_cells_in_one_question():
    question = catch_question(f"{CLASHING}\nCost\n{format_matrix(FIRST, 'XYZ')}")
    assert question.option == "triangle"
    assert "cells C2, B3" in question.problem and "cells D3, C4" in question.problem
    assert len({choice.meaning for choice in question.choices}) == 3


@pytest.mark.parametrize(
    ("triangle", "cost_time", "risk_time"), [("upper", 4, 1 / 2), ("lower", 9, 2), ("mean", 6, 1)]
)
def test_read_triangle_option_settles_mirror_cells(triangle, cost_time, risk_time):
    study = read_text(CLASHING, triangle=triangle)
    assert_judgments(study, {("Cost", "Time"): cost_time, ("Cost", "Risk"): 5, ("Risk", "Time"): risk_time})
    assert "2 pairs disagree" in format_notes(study)


CLUTTER = {
    "guide": {"Instructions": format_matrix(SECOND, ("Apple", "Pear", "Plum"))},
    "scale": {"Scale": "Grade,1,3,5\nInverse,1,0.33,0.2\n\n1,Equal\n3,Moderate\n5,Strong"},
    "correlations": {"Data": ",P,Q,R\nP,1,0.42,-0.1\nQ,0.42,1,0.77\nR,-0.1,0.77,1"},
    "distances": {"Data": ",P,Q,R\nP,0,12,30\nQ,12,0,25\nR,30,25,0"},
    "identity": {"Data": "1,0,0\n0,1,0\n0,0,1"},
    "ratings": {"Data": ",Cost,Time,Risk\nX,1,4,2\nY,3,1,5\nZ,2,2,1"},
    "empty template": {"Next": ",P,Q,R\nP,1,,\nQ,#DIV/0!,1,\nR,#DIV/0!,#DIV/0!,1"},
}


@pytest.mark.parametrize("sheets", CLUTTER.values(), ids=CLUTTER)
def test_read_skips_a_sheet_that_only_resembles_judgments_with_a_note(sheets):
    study = read(build_workbook({**sheets, "AHP": format_matrix(FIRST)}))
    assert_judgments(study, RESPONDENT_1)
    assert len(study.comparisons) == 1 and f"sheet {next(iter(sheets))!r}" in format_notes(study)


def test_read_notes_grades_that_form_no_matrix():
    study = read_text(f"{format_matrix(FIRST)}\nCost,X,,Z\nX,1,,4\nY,0.5,,3\nZ,0.25,,1")
    assert "rows 8, 9: Skipped: grades that form no matrix" in format_notes(study)


def test_read_stops_at_a_bad_cell_in_one_of_several_matrices():
    with pytest.raises(AhpError, match="found 'four'"):
        read_text(format_hierarchy(CRITERIA).replace("4.0", "four", 1))


def test_inspect_prints_a_mapping_that_reproduces_the_reading():
    file = build_workbook(
        {"A 1": LINKED["legend of codes"], "Work": format_matrix(DERIVED["a power"], CODES)}
    )
    inspection = inspect_inputs([file])
    assert [(region.key, region.role, region.parent) for region in inspection.regions] == [
        ("A 1!A1", "legend", ""),
        ("A 1!A5", "judgments", ""),
        ("A 1!A11", "judgments", "K1"),
        ("A 1!A17", "judgments", "K2"),
        ("A 1!A23", "judgments", "K3"),
        ("Work!A1", "derived", ""),
    ]
    assert get_scores(file, mapping=inspection.mapping) == SCORES


def test_inspect_lists_the_regions_when_reading_ends_in_a_question():
    inspection = inspect_inputs([build_text_file(f"{CLASHING}\n12,40\n13,41")], ReadOptions())
    assert (inspection.study, inspection.error.option) == (None, "triangle")
    assert [(region.address, region.role) for region in inspection.regions] == [
        ("A1:D4", "judgments"),
        ("A6:B7", "skipped"),
    ]


def test_read_mapping_overrides_role_name_parent_and_respondent():
    text = "\n".join(
        [
            format_matrix(FIRST),
            format_matrix(FIRST),
            format_matrix(SECOND),
            CLASHING,
            format_matrix(FIRST, "XYZ", "Cost"),
        ]
    )
    regions = {
        "A1": {"name": "Trip", "respondent": "p"},
        "A6": {"role": "judgments", "name": "Trip", "respondent": "q"},
        "A11": {"name": "Draft", "respondent": "p"},
        "A16": {"role": "skipped"},
        "A21": {"parent": "risk", "respondent": "p"},
    }
    study = read_text(text, mapping={"regions": regions})
    assert_judgments(study, RESPONDENT_1, RESPONDENT_1)
    assert [comparison.name for comparison in study.comparisons] == ["Trip", "Draft", "Risk"]


def test_read_mapping_declares_a_matrix_by_its_range():
    study = read_text(
        "2,7,4,4\n3,,3,5\n5,,,1/2\n6,,,",
        mapping={"regions": {"B2:D4": {"role": "judgments", "items": CRITERIA}}},
    )
    assert get_judgments(study)["Cost", "Time"] == 3


@pytest.mark.parametrize(
    ("regions", "message"),
    [
        ({"Z9": {"name": "Trip"}}, "none starts at that cell.*A1"),
        ({"first": {"name": "Trip"}}, "by its first cell"),
        ({"A1": {"role": "skiped"}}, "Did you mean 'skipped'"),
        ({"A1": {"parent": "Cost"}}, "no item of another comparison"),
        ({"A1": {"items": ["X", "Y"]}}, "3 different items"),
        ({"A1": {"role": "skipped"}}, "leaves out all"),
    ],
)
def test_read_invalid_region_override_raises_with_the_reason(regions, message):
    with pytest.raises(AhpError, match=message):
        read_text(format_matrix(FIRST), mapping={"regions": regions})
