"""The options that docs/other-tools.md gives for matching other tools."""

import json

import numpy as np
import pytest

import ahpkit
from tests.support.panels import load_city200


@pytest.mark.parametrize("mean", ["arithmetic", "geometric"])
@pytest.mark.parametrize(
    ("ahpsurvey_method", "method"),
    [("eigen", "eigenvector"), ("arithmetic", "column"), ("geometric", "geometric")],
)
def test_aggregate_priorities_of_city200_matches_ahpsurvey(data, ahpsurvey_method, method, mean):
    panel = load_city200(data)
    results = json.loads((data / "ahpsurvey/expected_aggregates.json").read_text(encoding="utf-8"))
    expected = np.array(list(results["aggpref"][ahpsurvey_method][mean].values()))
    group = ahpkit.aggregate(panel, "priorities", method=method, mean=mean)
    assert group.weights == pytest.approx(expected / expected.sum(), abs=1e-6)


def test_complete_with_missing_pair_matches_ahpy():
    ahpy = pytest.importorskip("ahpy")
    judgments = {("a", "b"): 3, ("b", "c"): 2, ("c", "d"): 5, ("a", "d"): 2, ("a", "c"): 4}
    expected = ahpy.Compare("criteria", judgments)
    result = ahpkit.priorities(ahpkit.complete(judgments).matrix, random_index="donegan-dodd")
    assert result.weights == pytest.approx([expected.local_weights[item] for item in "abcd"], abs=1e-4)
    assert result.cr == pytest.approx(expected.consistency_ratio, abs=1e-4)
