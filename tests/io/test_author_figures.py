"""The author's figures are computed here with plain NumPy, as a spreadsheet would."""

import numpy as np
import pytest

import ahpkit
from ahpkit.errors import AhpError
from ahpkit.io.reader import inspect_inputs, read
from ahpkit.report.renderers.inspection import list_draft_models
from tests.io.reading import build_text_file, build_workbook

ITEMS = ["Cost", "Time", "Risk", "Size"]
MATRIX = np.array([[1, 3, 7, 1 / 2], [1 / 3, 1, 5, 2], [1 / 7, 1 / 5, 1, 1 / 3], [2, 1 / 2, 3, 1]])


def normalize(values):
    return values / values.sum()


def compute_eigenpair(matrix):
    values, vectors = np.linalg.eig(matrix)
    return values.real.max(), normalize(vectors[:, values.real.argmax()].real)


LAMBDA_MAX, EIGENVECTOR = compute_eigenpair(MATRIX)
COLUMN_MEANS = (MATRIX / MATRIX.sum(0)).mean(1)


def build_rows(title, items, matrix, weights=None, heading="Weight"):
    extra = [[]] * len(items) if weights is None else [["", weight] for weight in weights.tolist()]
    rows = [[item, *row, *cells] for item, row, cells in zip(items, matrix.tolist(), extra, strict=True)]
    return [[title, *items, *([] if weights is None else ["", heading])], *rows, []]


def read_figure_notes(rows, **options):
    notes = read(build_workbook({"AHP": rows}), **options).source.notes
    return [note for note in notes if note.code.startswith("author_")]


@pytest.mark.parametrize(
    ("weights", "text"),
    [
        (EIGENVECTOR, "agree with ours"),
        (COLUMN_MEANS, "method='column'"),
        (np.round(100 * COLUMN_MEANS, 1), "method='column'"),
        (np.round(normalize(MATRIX.prod(1) ** 0.25), 3), "method='geometric'"),
        (normalize(MATRIX.sum(1)), "normalised row sums"),
    ],
)
def test_read_names_the_method_that_reproduces_the_weights(weights, text):
    [note] = read_figure_notes(build_rows("Goal", ITEMS, MATRIX, weights, heading="?"))
    assert (note.code, note.location) == ("author_weights_reproduced", "answers.xlsx, cell AHP!G2")
    assert text in note


def test_read_reports_the_cell_of_weights_that_no_method_reproduces():
    rows = build_rows("Goal", ITEMS, MATRIX, EIGENVECTOR + np.array([-0.02, -0.02, 0.06, -0.02]))
    [note] = read_figure_notes(rows)
    assert note.code == "author_weights_differ"
    assert "G4 has 0.117 for 'Risk'" in note
    assert not read_figure_notes(rows, mapping={"regions": {"G2": {"role": "skipped"}}})


def test_read_ignores_shares_that_are_not_labelled_as_weights():
    assert not read_figure_notes(build_rows("Goal", ITEMS, MATRIX, np.array([0.1, 0.2, 0.3, 0.4]), "Budget"))


@pytest.mark.parametrize(
    ("lambda_max", "random_index", "text"),
    [
        (LAMBDA_MAX, 0.9, "agrees with ours."),
        (LAMBDA_MAX, 0.8286, "random_index='donegan-dodd'"),
        (MATRIX.sum(0) @ COLUMN_MEANS, 0.9, "estimated"),
        (LAMBDA_MAX, 1.12, "No usual formula"),
    ],
)
def test_read_explains_the_consistency_ratio(lambda_max, random_index, text):
    rows = [*build_rows("Goal", ITEMS, MATRIX, COLUMN_MEANS), ["CR", (lambda_max - 4) / 3 / random_index]]
    [note] = [note for note in read_figure_notes(rows) if "_cr_" in note.code]
    assert (text in note, note.location) == (True, "answers.xlsx, cell AHP!B7")


@pytest.mark.parametrize(("scores", "code"), [([0.35, 0.65], "reproduced"), ([0.57, 0.43], "differ")])
def test_read_checks_the_scores_in_any_order(scores, code):
    rows = [
        *build_rows("Trip", ["Cost", "Time"], np.array([[1, 3], [1 / 3, 1]])),
        *build_rows("Cost", ["Bus", "Train"], np.array([[1, 4], [1 / 4, 1]])),
        *build_rows("Time", ["Bus", "Train"], np.array([[1, 1 / 4], [4, 1]])),
        ["", "Final score"],
        *zip(["Train", "Bus"], scores, strict=True),
    ]
    assert [note.code for note in read_figure_notes(rows)] == [f"author_scores_{code}"]


DATA = [["Van", "Cost (EUR)", "Time"], ["Alpha", 200, 4], ["Beta", 600, 12], ["Max", 600, 12]]


@pytest.mark.parametrize("table", [DATA, list(zip(*DATA, strict=True))], ids=["rows", "columns"])
def test_inspect_drafts_a_model_that_needs_only_the_directions(table):
    workbook = build_workbook(
        {"Goal": build_rows("Van", ["Cost", "Time"], np.array([[1, 4], [1 / 4, 1]])), "Data": table}
    )
    inspection = inspect_inputs([workbook])
    assert "data_table_found" in [note.code for note in inspection.study.source.notes]
    [draft] = list_draft_models(inspection)
    with pytest.raises(AhpError, match="whether more or less is better"):
        read(build_text_file(draft, "model.yaml"))
    model = build_text_file(draft.replace("TODO", "less", 1).replace("TODO", "more"), "model.yaml")
    assert ahpkit.analyze(read(model)).decision.scores == pytest.approx([0.65, 0.35])


def test_inspect_does_not_take_local_priorities_for_data():
    table = [["", "Cost", "Time"], ["Alpha", 0.3, 0.6], ["Beta", 0.7, 0.4]]
    workbook = build_workbook(
        {"Goal": [*build_rows("Van", ["Cost", "Time"], np.array([[1, 4], [1 / 4, 1]])), *table]}
    )
    assert "data" not in [region.role for region in inspect_inputs([workbook]).regions]
