import numpy as np
import pytest

from ahpkit import AhpError
from ahpkit.analysis.study_repair import repair_study
from ahpkit.matrix.individuals import compute_individual_priorities
from ahpkit.matrix.panel import Panel
from ahpkit.repairing import NoRepair
from ahpkit.study.study import Comparison, Study

ITEMS = ["Cost", "Time", "Risk"]
TWO_LOCKS = [("cost", "TIME"), ("Time", "Risk")]


def build_study(*rows, respondents=("Ana", "Ben", "Cy", "Di")):
    panel = Panel.from_judgments(3, len(respondents), *map(np.array, zip(*rows, strict=True)))
    other = Comparison.from_panel(
        "pair", ["X", "Y"], Panel.from_matrices(np.array([[[1, 7.0], [1 / 7, 1]]] * len(respondents)))
    )
    comparisons = (Comparison.from_panel("criteria", ITEMS, panel), other)[: min(len(respondents), 2)]
    return Study(
        comparisons,
        respondents,
        {"team": ["a", "b", "a", "b"][: len(respondents)]},
        np.arange(1.0, len(respondents) + 1),
    )


@pytest.fixture
def study():
    consistent = [(1, 0, 1, 2.2), (1, 1, 2, 2), (1, 0, 2, 4)]
    repeats = [(2, 0, 1, 2), (2, 1, 0, 1 / 4.5), (2, 1, 2, 2), (2, 2, 0, 4), (2, 0, 2, 1)]
    return build_study(*consistent, *repeats, (3, 0, 1, 9))


def test_repair_study_changes_only_repaired_pair_and_all_its_repeats(study):
    result = repair_study(study, locked=TWO_LOCKS)
    before, after = study.to_frame(), result.study.to_frame()
    assert after.drop(columns="value").equals(before.drop(columns="value"))
    assert after[after.value != before.value][["respondent", "a", "value"]].to_numpy().tolist() == [
        ["Cy", "Risk", 1 / 3],
        ["Cy", "Cost", 3],
    ]
    assert np.array_equal(result.study.respondent_weights, study.respondent_weights)
    (row,) = result.to_frame().itertuples()
    assert (row.respondent, row.a, row.b, row.old, row.new) == ("Cy", "Cost", "Risk", pytest.approx(0.5), 3)
    assert compute_individual_priorities(result.study["criteria"].panel).cr[1] == pytest.approx(row.cr)


def test_repair_study_caption_counts_unrepaired_matrices(study):
    text = repair_study(study).caption
    assert "criteria: 1 of 2 matrices above CR 0.1; 1 repaired with 1 change." in text
    assert "do not link all items: 1." in text
    assert "more than once" in text
    assert (
        "no permitted repair exists: 1." in repair_study(study, locked=[*TWO_LOCKS, ("Cost", "Risk")]).caption
    )


def test_repair_study_with_unmatched_lock_raises_error(study):
    with pytest.raises(AhpError, match="Did you mean 'Time'"):
        repair_study(study, locked=[("Cost", "Tiem")])
    with pytest.raises(AhpError, match="two items of one comparison"):
        repair_study(study, locked=[("Cost", "X")])


def test_repair_study_with_single_unrepairable_matrix_raises_error():
    with pytest.raises(AhpError, match="compare Cost with Risk"):
        repair_study(build_study((0, 0, 1, 3), respondents=["Ana"]))
    cycle = build_study((0, 0, 1, 3), (0, 1, 2, 3), (0, 2, 0, 3), respondents=["Ana"])
    with pytest.raises(NoRepair):
        repair_study(cycle, locked=TWO_LOCKS, keep_direction=True)
