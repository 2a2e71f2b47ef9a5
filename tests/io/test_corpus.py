"""Public workbooks and reduced cases, read against their labels: weights, parents and remarks."""

import json

import pytest

import ahpkit
from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.reader import read
from ahpkit.messages import format_flag
from ahpkit.study.names import normalize_name

TOLERANCE = 0.003


def parse_options(arguments, directory):
    """Convert a case's command-line arguments to the keywords of `read`."""
    options = {}
    for argument, following in zip(arguments, [*arguments[1:], "--"], strict=False):
        if argument.startswith("--") and argument != "--aggregate":
            options[argument[2:].replace("-", "_")] = following.startswith("--") or following
    return options | ({"mapping": directory / options["mapping"]} if "mapping" in options else {})


def find_problem(case, directory):
    """Return how the reading of `case` contradicts its label, or None. A question contradicts nothing."""
    try:
        study = read(directory / case["file"], **parse_options(case["options"], directory))
    except ReadingQuestion as question:
        return None if case.get("question", "") in question.message.render(format_flag) else question.problem
    if case.get("comparison_count", len(case["comparisons"])) not in (None, len(study.comparisons)):
        return f"{len(study.comparisons)} comparisons"
    item_keys = {normalize_name(item) for comparison in study.comparisons for item in comparison.items}
    weights = {
        comparison: sorted(ahpkit.priorities(comparison.panel.pool_judgments()[0]).weights)
        for comparison in study.comparisons
    }
    for label in case["comparisons"]:
        names = [
            normalize_name(comparison.name)
            for comparison, actual in weights.items()
            if actual == pytest.approx(sorted(label["weights"]), abs=TOLERANCE)
            and label.get("respondent_count") in (None, len(comparison.respondent_indices))
        ]
        if not names:
            return f"no comparison matches {label.get('location')}"
        # A parent that the label takes from the order need not be found, but no other may be.
        parent = normalize_name(str(label.get("parent")))
        is_excused = "defects" in case or (
            case.get("parent_basis") == "order" and not item_keys.issuperset(names)
        )
        # Criteria that are numbered like the alternatives are renamed.
        if parent in item_keys and {parent, f"criterion{parent}"}.isdisjoint(names) and not is_excused:
            return f"{label['location']} is not under {label['parent']!r}"
    return None


@pytest.mark.parametrize("name", ["corpus", "reader-cases"])
def test_read_labelled_files_gives_their_weights_and_parents(data, name):
    cases = json.loads((data / name / "expected.json").read_text("utf-8"))
    assert cases
    assert {case["file"]: problem for case in cases if (problem := find_problem(case, data / name))} == {}


def test_analyze_does_not_take_the_rows_of_a_data_table_for_subcriteria(data):
    analysis = ahpkit.analyze(data / "reader-cases/alternatives-as-subcriteria.xlsx")
    assert (analysis.study.model.alternatives, analysis.decision) == (("Attic", "Loft", "Villa"), None)


@pytest.mark.parametrize(
    ("file", "options", "names"),
    [
        ("section-heading-ignored.xlsx", {}, ["Benefit", "Effort"]),
        ("dropped-as-summary.xlsx", {}, ["North", "East", "South", "West"]),
        ("pooled-names-lost.xlsx", {"pool": True}, ["criteria", "Rent"]),
        ("draft-matrix-disconnects.xlsx", {}, ["criteria", "Rent", "Light", "Noise"]),
    ],
)
def test_read_reduced_case_names_its_comparisons(data, file, options, names):
    study = read(data / "reader-cases" / file, **options)
    assert [comparison.name for comparison in study.comparisons] == names


def test_read_sheets_that_reuse_codes_gives_each_its_own_items(data):
    scales = read(data / "corpus/selection-rating-scales.xlsx")
    assert [comparison.name for comparison in scales.comparisons[1:]] == ["C1", "C2", "C3", "C5", "C4"]
    assert scales["C1"].items == ("Kurang", "Cukup", "Lengkap")
