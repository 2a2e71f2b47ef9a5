"""`score_alternatives`, compared with pymcdm and with published examples."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pymcdm import methods, normalizations

from ahpkit import AhpError, score_alternatives

METHODS = ("topsis", "vikor", "promethee", "weighted-sum")
ORACLES = [
    ("topsis", {}, lambda: methods.TOPSIS(normalizations.vector_normalization)),
    ("topsis", {"normalization": "min-max"}, methods.TOPSIS),
    ("vikor", {}, methods.VIKOR),
    ("vikor", {"v": 0.2}, lambda: methods.VIKOR(v=0.2)),
    ("promethee", {}, lambda: methods.PROMETHEE_II("usual")),
    ("promethee", {"preference": "v-shape", "p": 4}, lambda: methods.PROMETHEE_II("vshape", p=[4] * 5)),
    (
        "promethee",
        {"preference": "level", "q": 1, "p": 4},
        lambda: methods.PROMETHEE_II("level", [4] * 5, [1] * 5),
    ),
    ("weighted-sum", {}, methods.WSM),
    ("weighted-sum", {"normalization": "min-max"}, lambda: methods.WSM(normalizations.minmax_normalization)),
]
# Opricovic and Tzeng (2004), as quoted by pymcdm: risk, of which less is better, and height.
MOUNTAINS = [[1, 3000], [2, 3750], [5, 4500]]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("method", "options", "create_oracle"), ORACLES)
def test_scores_match_pymcdm_on_random_tables(method, options, create_oracle):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        values = rng.integers(1, 10, (9, 5)).astype(float) if seed % 2 else rng.uniform(1, 10, (9, 5))
        weights, maximize = rng.dirichlet(np.ones(5), (2, 2)), rng.random(5) < 0.5
        scored = score_alternatives(values, weights, method, maximize=maximize, **options)
        for index in np.ndindex(2, 2):
            oracle = create_oracle()
            expected = oracle(values, weights[index], np.where(maximize, 1, -1))
            assert_allclose(scored.scores[index], expected, atol=1e-12)
            assert scored.ranks[index][oracle.rank(expected).argmin()] == 1


def test_topsis_and_vikor_match_opricovic_and_tzeng():
    topsis = score_alternatives(MOUNTAINS, [1, 1], maximize=[False, True], normalization="min-max")
    assert_allclose(topsis.scores, [0.5, 0.617, 0.5], atol=5e-4)
    vikor = score_alternatives(MOUNTAINS, [1, 1], "vikor", maximize=[False, True])
    assert_allclose(vikor.scores, [1, 0, 1])
    assert topsis.ranks.tolist() == vikor.ranks.tolist() == [2, 1, 2]


@pytest.mark.parametrize(
    "name", ["topsis_vector_unit_dependence", "vikor_yang_wu", "promethee_zhao", "promethee_six_functions"]
)
def test_scores_match_published_examples(name, data):
    document = json.loads((data / "method-examples.json").read_text(encoding="utf-8"))
    [example] = [entry for entry in document["examples"] if entry["id"] == name]
    inputs, options = example["inputs"], {}
    if functions := inputs.get("functions"):
        options = {key: [function.get(key) for function in functions] for key in "qps"}
        kinds = [function["kind"] for function in functions]
        options["preference"] = [f"{kind}-shape" if len(kind) == 1 else kind for kind in kinds]
    method = name.partition("_")[0]
    scored = score_alternatives(
        inputs["matrix"], inputs["weights"], method, maximize=inputs["is_benefit"], **options
    )
    assert_allclose(scored.scores, next(iter(example["expected"].values())), atol=example["tolerance"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("constant", [0, 7, -2])
def test_constant_column_leaves_ranks_unchanged(method, constant):
    values = np.random.default_rng(0).uniform(1, 9, (6, 3))
    expected = score_alternatives(values, [3, 2, 1], method)
    actual = score_alternatives(np.column_stack([values, np.full(6, constant)]), [3, 2, 1, 9], method)
    assert actual.ranks.tolist() == expected.ranks.tolist()
    if method in ("topsis", "vikor"):
        assert_allclose(actual.scores, expected.scores)


@pytest.mark.parametrize(("method", "score"), [("topsis", 0.5), ("vikor", 0), ("promethee", 0)])
@pytest.mark.parametrize("values", [[[2, 0.3], [2, 0.1 + 0.2]], [[2, 5]], [[0, 1], [1, 0]]])
def test_full_tie_gives_defined_scores_and_rank_1(method, score, values):
    scored = score_alternatives(values, [0.3, 0.1 + 0.2], method)
    assert_allclose(scored.scores, score, atol=1e-12)
    assert (scored.ranks == 1).all()


def test_labelled_weights_and_directions_are_matched_by_name():
    frame = pd.DataFrame(MOUNTAINS, ["Low", "Middle", "High"], ["Risk", "Height"])
    expected = score_alternatives(MOUNTAINS, [0.2, 0.8], maximize=[False, True])
    weights, maximize = pd.Series({"Height": 0.8, "Risk": 0.2}), {"Height": True, "Risk": False}
    scored = score_alternatives(frame, weights, maximize=maximize)
    assert scored.to_frame()["score"].to_dict() == pytest.approx(
        dict(zip(frame.index, expected.scores, strict=True))
    )
    assert "Middle" in repr(scored) and scored.plot().axes
    with pytest.raises(AhpError, match="Use the same names"):
        score_alternatives(frame, {"Risk": 1, "Cost": 1})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"values": [[1, np.nan], [np.nan, 2]]}, r"blank or not finite at \(0, 1\) and \(1, 0\)"),
        ({"values": [1, 2]}, "a row for each alternative"),
        ({"values": [["a", 1]]}, "array of numbers"),
        ({"weights": [1, 2, 3]}, "has 2 columns"),
        ({"weights": [1, -1]}, "0 or more"),
        ({"maximize": [1, -1]}, "True where more is better"),
        ({"maximize": [True]}, "one for each"),
        ({"method": "topsys"}, "topsis"),
        ({"method": "vikor", "normalization": "vector"}, "min-max"),
        ({"v": 0.3}, "vikor"),
        ({"q": 1}, "promethee"),
        ({"method": "promethee", "q": 1}, "no thresholds"),
        ({"method": "promethee", "preference": "linear", "q": 2, "p": 1}, "q < p"),
        ({"method": "weighted-sum", "values": [[0, 1], [1, 2]], "maximize": False}, "min-max"),
    ],
)
def test_invalid_input_is_rejected(arguments, message):
    with pytest.raises(AhpError, match=message):
        score_alternatives(**({"values": MOUNTAINS, "weights": [1, 1]} | arguments))
