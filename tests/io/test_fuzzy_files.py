"""Reading and writing fuzzy judgments. The files are invented, except where a test takes `data`."""

import io
import json

import numpy as np
import pytest

import ahpkit
from ahpkit import AhpError

ITEMS = ("Rent", "Light", "Noise")
JUDGMENTS = {
    ("Rent", "Light"): (1, 2, 3),
    ("Rent", "Noise"): (5, 6, 7),
    ("Noise", "Light"): (1 / 5, 1 / 4, 1 / 3),
}
EXPECTED = ahpkit.compute_fuzzy_priorities(JUDGMENTS)
CELLS = [
    ["1,1,1", "1,2,3", "5,6,7"],
    ["1/3,1/2,1", "1,1,1", "3,4,5"],
    ["1/7,1/6,1/5", "1/5,1/4,1/3", "1,1,1"],
]
HEADER = ",Rent,Light,Noise\n"
LONG_ROWS = "Rent,Light,1,2,3\nRent,Noise,5,6,7\nNoise,Light,0.2,0.25,0.333\n"
MODEL = "format: 2\ngoal: Flat\ncriteria: [Rent, Light, Noise]\njudgments:\n  Flat:\n"


def format_rows(format_cell, has_labels=True):
    rows = ([format_cell(cell, i, j) for j, cell in enumerate(row)] for i, row in enumerate(CELLS))
    return "".join(
        ",".join([item, *row] if has_labels else row) + "\n" for item, row in zip(ITEMS, rows, strict=True)
    )


def format_components(*titles, order=(0, 1, 2)):
    return "\n".join(
        title + HEADER + format_rows(lambda cell, *_, index=index: cell.split(",")[index])
        for title, index in zip(titles, order, strict=False)
    )


SPANNING_HEADER = ",Rent,,,Light,,,Noise,,\n"
BRACKETS = HEADER + format_rows(lambda cell, *_: f'"({cell})"')
THREE_COLUMNS = format_rows(lambda cell, *_: cell)
FILES = {
    "brackets": BRACKETS,
    "scale above": 'Term,Number,Reciprocal\nEqual,"(1,1,1)","(1,1,1)"\nWeak,"(1/2,1,3/2)","(2/3,1,2)"\nFair,"(1,3/2,2)","(1/2,2/3,1)"\n\n'
    + BRACKETS,
    "one triangle": HEADER
    + format_rows(lambda cell, i, j: f'"[{cell}]"' if i < j else "1" if i == j else ""),
    "decimal commas": ';Rent;Light;Noise\nRent;1;"(1; 2; 3)";"(5; 6; 7)"\nLight;;1;\nNoise;;"(0,2; 0,25; 0,33)";1\n',
    "fuzzy grades": HEADER + "Rent,1~,2~,6~\nLight,2*,1~,4~\nNoise,1/6~,4*,1~\n",
    "three columns": SPANNING_HEADER + THREE_COLUMNS,
    "centred names": ",,Rent,,,Light,,,Noise,\n" + THREE_COLUMNS,
    "subheader": "Flat,Rent,,,Light,,,Noise,,\n,l,m,u,l,m,u,l,m,u\n"
    + THREE_COLUMNS
    + "Sum,1.5,1.7,2.2,2.2,3.2,4.3,9,11,13\n",
    "no labels": format_rows(lambda cell, *_: cell, has_labels=False),
    "suffixes": "," + ",".join(f"{item} ({part})" for item in ITEMS for part in "LMU") + "\n" + THREE_COLUMNS,
    "three rows": HEADER
    + "".join(
        f"{item if k == 0 else ''}," + ",".join(cell.split(",")[k] for cell in row) + "\n"
        for item, row in zip(ITEMS, CELLS, strict=True)
        for k in range(3)
    ),
    "three matrices": format_components("Lower", "Middle", "Upper"),
    "three matrices in reverse": format_components("Upper", "Middle", "Lower", order=(2, 1, 0)),
    "unquoted": BRACKETS.replace('"', ""),
    "unquoted long": "a,b,value\nRent,Light,(1,2,3)\nRent,Noise,[5, 6, 7]\nNoise,Light,1/(3,4,5)\n",
    "semicolons": HEADER.replace(",", ";")
    + BRACKETS.removeprefix(HEADER).replace(',"', ";").replace('"', ""),
    "blank diagonal": SPANNING_HEADER + format_rows(lambda cell, i, j: ",," if i == j else cell),
    "single 1 on the diagonal": SPANNING_HEADER + format_rows(lambda cell, i, j: ",1," if i == j else cell),
    "triangle without diagonal": SPANNING_HEADER + format_rows(lambda cell, i, j: cell if i < j else ",,"),
    "long": "a,b,lower,middle,upper\n" + LONG_ROWS,
    "long with winner": 'first,second,preferred,value\nRent,Light,Rent,"(1,2,3)"\nRent,Noise,Rent,"(5,6,7)"\nNoise,Light,Light,"(3,4,5)"\n',
    "wide": 'id,Rent vs Light,Rent vs Noise,Noise vs Light\nr1,"(1,2,3)","(5,6,7)","1/(3,4,5)"\n',
    "wide with three columns": "id,Rent vs Light,,,Rent vs Noise,,,Light vs Noise,,\n,l,m,u,l,m,u,l,m,u\nr1,1,2,3,5,6,7,3,4,5\n",
    "model": MODEL
    + '    - [Rent, Light, [1, 2, 3]]\n    - [Rent, Noise, (5, 6, 7)]\n    - [Noise, Light, "(1/5, 1/4, 1/3)"]\n',
}
WORDS = {"weak": [1, 2, 3], "fair": [3, 4, 5], "strong": [5, 6, 7]}


def analyze_text(text, **options):
    return ahpkit.analyze(io.StringIO(text), **options)


@pytest.mark.parametrize("layout", FILES)
def test_layout_gives_same_fuzzy_weights(layout):
    [result] = analyze_text(FILES[layout]).comparisons
    assert result.fuzzy.fuzzy_weights == pytest.approx(EXPECTED.fuzzy_weights)
    assert result.weights == pytest.approx(EXPECTED.weights)
    assert layout == "no labels" or result.items == ITEMS


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (HEADER + "Rent,1,Weak,strong\nLight,1/weak,1,fair\nNoise,,,1\n", "answers"),
        ("id,Rent vs Light,Rent vs Noise,Noise vs Light\nr1,weak,strong,1/fair\n", "answers"),
        ("a,b,value\nRent,Light,weak\nRent,Noise,strong\nLight,Noise,fair\n", "answers"),
        (
            "a,b,winner,strength\nRent,Light,Rent,weak\nRent,Noise,Rent,strong\nNoise,Light,Light,fair\n",
            "strengths",
        ),
    ],
)
def test_mapping_gives_each_word_a_triangular_number(text, key):
    [result] = analyze_text(text, mapping={"format": 2, key: WORDS}).comparisons
    assert result.fuzzy.fuzzy_weights == pytest.approx(EXPECTED.fuzzy_weights)


def test_titled_matrices_are_respondents():
    second = THREE_COLUMNS.replace("1,2,3,5", "2,3,4,5").replace("1/3,1/2,1,", "1/4,1/3,1/2,")
    text = "\n".join(
        f"Expert {k}\n,Rent,,,Light,,,Noise,,\n{rows}" for k, rows in enumerate([THREE_COLUMNS, second], 1)
    )
    [result] = analyze_text(text, aggregate="judgments").comparisons
    assert result.fuzzy.matrix[0, 1] == pytest.approx(np.sqrt([2, 6, 12]))


def test_column_for_each_respondent_gives_group():
    text = 'a,b,Expert 1,Expert 2\nRent,Light,"(1,2,3)","(2,3,4)"\nNoise,Light,"(3,4,5)","1/(1,2,3)"\n'
    [result] = analyze_text(text, aggregate="judgments").comparisons
    assert result.fuzzy.matrix[[0, 2], 1] == pytest.approx(np.sqrt([[2, 6, 12], [1, 2, 5]]))


def test_reciprocal_matrices_titled_lower_middle_and_upper_stay_crisp():
    text = "\n".join(
        f"{title} basin{HEADER}Rent,1,{x},{y}\nLight,1/{x},1,2\nNoise,1/{y},1/2,1\n"
        for title, x, y in (("Lower", 2, 4), ("Middle", 3, 5), ("Upper", 4, 7))
    )
    assert [comparison.panel.kind for comparison in ahpkit.read(io.StringIO(text)).comparisons] == [
        "crisp"
    ] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BRACKETS.replace("(5,6,7)", "(7,6,5)"), r"cell D2: found \(7, 6, 5\).*out of order"),
        (BRACKETS.replace("(5,6,7)", "(2,3,4)"), r"cell D2: .*mirror cell \(B4\)"),
        (BRACKETS.replace("(5,6,7)", "(5,six,7)"), "cell D2: .*three numbers"),
        (FILES["three columns"].replace("5,6,7", "6,9,7"), "cell H2: .*out of order"),
        (FILES["three columns"].replace("5,6,7", "5,,7"), "cell H2: .*three numbers"),
        (FILES["three columns"].replace("1/3,1,1,1", "1/3,1,2,3"), "cell H4: .*diagonal"),
        (format_components("Upper", "Middle", "Lower"), "cell C7: .*out of order"),
        (format_components("Lower", "Middle", "Uper"), "no upper bounds"),
        (format_components("Lower", "Upper", order=(0, 2)), "Interval"),
        (FILES["three matrices"].replace("Noise", "Nose", 2), "different items"),
        (FILES["long"].replace("5,6,7", "7,6,5"), "cell C3: .*out of order"),
        (FILES["long"] + "Light,Rent,1,2,3\n", "cell C2: .*mirror cell"),
        (FILES["wide"].replace("(5,6,7)", "(7,6,5)"), "cell C2: .*out of order"),
        (FILES["model"].replace("[1, 2, 3]", "[3, 2, 1]"), "line 6: .*out of order"),
        (FILES["model"].replace("[1, 2, 3]", "[1, 2, 3, 4]"), "line 6: Trapezoidal"),
        (',A,B\nA,"(1,1,1,1)","(1,2,3,4)"\nB,"(1/4,1/3,1/2,1)","(1,1,1,1)"\n', "Trapezoidal"),
        (",A,,,,B,,,\nA,1,1,1,1,1,2,3,4\nB,1/4,1/3,1/2,1,1,1,1,1\n", "Trapezoidal"),
        ("a,b,l,m1,m2,u\nA,B,1,2,3,4\nB,C,2,3,4,5\n", "Trapezoidal"),
        (',A,B\nA,1,"[2, 4]"\nB,"[1/4, 1/2]",1\n', "Interval"),
        (",A,,B,\nA,1,1,2,4\nB,1/4,1/2,1,1\n", "Interval"),
        ("a,b,lower,upper\nA,B,2,4\nB,C,3,5\n", "Interval"),
    ],
)
def test_invalid_or_unsupported_judgment_raises_error_with_cell(text, message):
    with pytest.raises(AhpError, match=message):
        analyze_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "a,b,value,lower,upper\nA,B,3,2,4\nB,C,1/2,0.4,0.7\n",
        'id,a,b,score,uses\nr1,A,B,3,"1,2,3"\nr1,B,C,1/2,"1,2,3"\n',
        ",L,M,U\nL,1,1/3,1/5\nM,3,1,1/3\nU,5,3,1\n",
        ",BO,OW,X\nBO,1,3,5\nOW,1/3,1,2\nX,1/5,1/2,1\n",
        "id,Low vs Medium,Low vs High,Medium vs High\nr1,1/3,1/5,1/3\nr2,1/2,1/7,1/2\n",
        "1,1,1,2,3,4\n1,1,1,1,1,1\n1,1,1,1,1,1\n1/2,1,1,1,1,1\n1/3,1,1,1,1,1\n1/4,1,1,1,1,1\n",
    ],
)
def test_crisp_file_that_resembles_another_kind_stays_crisp(text):
    assert [comparison.panel.kind for comparison in ahpkit.read(io.StringIO(text)).comparisons] == ["crisp"]


def test_list_of_numbers_in_attribute_leaves_survey_crisp():
    study = ahpkit.read(io.StringIO('id,A vs B,A vs C,B vs C,uses\nr1,3,5,2,"1,2,3"\nr2,1/2,3,4,"2,3,5"\n'))
    assert study.comparisons[0].panel.kind == "crisp"
    assert list(study.attributes["uses"]) == ["1,2,3", "2,3,5"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "yaml"])
def test_irregular_cells_are_used_as_given_listed_and_converted(suffix, cli, tmp_path):
    source, target = tmp_path / "source.csv", tmp_path / f"target.{suffix}"
    source.write_text(BRACKETS.replace("(1,1,1)", "(1,1,3)").replace("(1/3,1/2,1)", "(1/4,1/2,1)"))
    matrix = EXPECTED.matrix.copy()
    matrix[range(3), range(3), 2], matrix[1, 0, 0] = 3, 1 / 4
    assert cli("convert", source, "--output", target).status == 0
    for analysis in map(ahpkit.analyze, [source, target]):
        assert analysis.comparisons[0].fuzzy.matrix == pytest.approx(matrix)
        assert analysis.comparisons[0].weights == pytest.approx(
            ahpkit.compute_fuzzy_priorities(matrix).weights
        )
        assert {"fuzzy_bounds_not_reciprocal", "fuzzy_diagonal_not_reciprocal"} <= {
            note.code for note in analysis.study.source.notes
        }


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "text",
    [
        BRACKETS.replace("(1,1,1)", "(1,1,3)"),
        'id,site,Rent vs Light,Rent vs Noise,Noise vs Light\nr1,north,"(1,2,3)",,"1/(3,4,5)"\nr2,south,"(2,3,4)",5,"(1,2,3)"\n',
    ],
)
def test_matrices_layout_keeps_fuzzy_judgments(text, suffix, tmp_path):
    study, path = ahpkit.read(io.StringIO(text)), tmp_path / f"matrices.{suffix}"
    assert not ahpkit.write_study(study, path, layout="matrices")
    original, converted = (ahpkit.analyze(source, aggregate="judgments") for source in (study, path))
    assert converted.comparisons[0].fuzzy.matrix == pytest.approx(original.comparisons[0].fuzzy.matrix)
    assert list(converted.study.attributes) == list(study.attributes)


def test_wide_layout_refuses_fuzzy_judgments(tmp_path):
    with pytest.raises(AhpError, match="long table"):
        ahpkit.write_study(ahpkit.read(io.StringIO(BRACKETS)), tmp_path / "wide.csv", layout="wide")


def test_labelled_public_files_give_their_weights(data, cli):
    directory = data / "corpus-fuzzy-bwm"
    for case in json.loads((directory / "expected.json").read_bytes()):
        comparisons = cli("analyze", directory / case["file"], "--json", *case["options"]).json["comparisons"]
        actual = [weight for comparison in comparisons for weight in comparison["weights"].values()]
        assert actual == pytest.approx(
            [weight for entry in case["comparisons"] for weight in entry["weights"]], abs=5e-4
        ), case["file"]


def test_public_long_table_and_workbook_give_their_weights(data):
    [result] = ahpkit.analyze(data / "fuzzy-long-table" / "pairs.csv", aggregate="judgments").comparisons
    assert result.weights == pytest.approx([0.349216018, 0.299911469, 0.200330986, 0.150541526], abs=1e-8)
    result = ahpkit.analyze(data / "fuzzy-three-columns" / "FAHP.xlsx", sheet="Trang tính2").comparisons[0]
    assert result.weights == pytest.approx(
        [0.379559, 0.279318, 0.176692, 0.084452, 0.046671, 0.033307], abs=1e-6
    )
