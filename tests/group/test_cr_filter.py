import numpy as np
import pytest

from ahpkit.errors import AhpError
from ahpkit.group.diagnostics.cr_filter import filter_by_cr
from ahpkit.matrix.individuals import compute_individual_priorities
from tests.support.respondents import build_panel, build_subset_aggregator

CYCLE, UNCONNECTED = [1 / 9, 9, 1 / 9], [2, np.nan, np.nan]


def filter_ratios(ratios, max_cr=0.1):
    panel = build_panel(np.array(ratios, float))
    return filter_by_cr(compute_individual_priorities(panel).cr, max_cr, build_subset_aggregator(panel))


def test_filter_by_cr_reports_exclusions_and_their_effect():
    result = filter_ratios([[4, 16, 4], CYCLE, [1, 1, 1], UNCONNECTED, [1 / 9, 1, 9 * 81]])
    assert (
        result.retained_indices.tolist(),
        result.excluded_indices.tolist(),
        result.unconnected_indices.tolist(),
    ) == (
        [0, 2, 3],
        [1, 4],
        [3],
    )
    assert result.weights == pytest.approx(np.array([4, 2, 1]) / 7)
    assert result.weights_unfiltered[1] > result.weights_unfiltered[0]
    for message in ("leaves out 2 of 5", "changes the order", "1 answered 'equal'", "keeps 1 with too few"):
        assert message in result.caption


def test_filter_by_cr_with_zero_limit_retains_consistent_respondents():
    result = filter_ratios([[2, 6, 3], [3, 9, 3]], 0)
    assert result.caption == "The limit of CR 0 leaves out nobody."
    assert not result.to_frame()["change"].any()


@pytest.mark.parametrize(
    ("ratios", "max_cr", "message"),
    [
        ([CYCLE, CYCLE], 0.1, "Nobody has a CR of at most 0.1"),
        ([CYCLE, UNCONNECTED], 0.1, "leaves 1 of 2 respondents"),
        ([CYCLE], -1, "at least 0"),
        ([CYCLE], np.nan, "at least 0"),
    ],
)
def test_filter_by_cr_with_unusable_limit_raises_error(ratios, max_cr, message):
    with pytest.raises(AhpError, match=message):
        filter_ratios(ratios, max_cr)


def test_filter_by_cr_that_ties_all_items_reports_changed_order():
    assert "changes the order" in filter_ratios([[9, 3, 9], [1, 1, 1]]).caption
