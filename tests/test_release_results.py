"""The examples and the stored files of release 0.1.0 give the numbers that release 0.1.0 gave."""

import json
from pathlib import Path

import pytest

import ahpkit

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests/fixtures/release-0.1.0"
EXAMPLES = ROOT / "examples"

# Each key names a file in FIXTURES/results that holds the output of `to_json_data` in release 0.1.0.
# Groups use the aggregation "judgments", because the robust estimator has changed since.
CASES = {
    "commute-signed": (EXAMPLES / "commute-signed.csv", {"negative": "first", "aggregate": "judgments"}),
    "commute": (EXAMPLES / "commute.yaml", {}),
    "first-decision": (EXAMPLES / "first-decision.yaml", {}),
    "laptop-criteria": (EXAMPLES / "laptop-criteria.csv", {}),
    "laptop": (EXAMPLES / "laptop.yaml", {}),
    "park-survey-judgments": (EXAMPLES / "park-survey.csv", {"aggregate": "judgments"}),
    "suppliers": (EXAMPLES / "suppliers.yaml", {}),
    "venue-criteria": (EXAMPLES / "venue-criteria.csv", {}),
    "model": (FIXTURES / "model.yaml", {"intervals": False}),
    "mapping": (
        FIXTURES / "mapped-survey.csv",
        {"mapping": FIXTURES / "mapping.yaml", "aggregate": "judgments"},
    ),
}
# These keys hold sentences or the version, which may change between releases.
PROSE_KEYS = {
    "version",
    "notes",
    "note",
    "how",
    "method",
    "layout",
    "reason",
    "interval_method",
    "uncertainty",
}


def flatten_json(value, path=()):
    if isinstance(value, dict):
        for key in value.keys() - PROSE_KEYS:
            yield from flatten_json(value[key], (*path, key))
    elif isinstance(value, list | tuple):
        yield (*path, "length"), len(value)
        for index, element in enumerate(value):
            yield from flatten_json(element, (*path, index))
    else:
        yield path, value


@pytest.mark.parametrize("name", CASES)
def test_analyze_with_release_input_returns_release_values(name):
    path, options = CASES[name]
    expected = dict(flatten_json(json.loads((FIXTURES / f"results/{name}.json").read_text(encoding="utf-8"))))
    if name == "laptop":  # Two comparisons have the same CR, and release 0.1.0 chose one by rounding error.
        del expected["decision", "worst_cr", "comparison"]
    actual = dict(flatten_json(ahpkit.to_json_data(ahpkit.analyze(path, **options))))
    assert {key: actual[key] for key in expected} == pytest.approx(expected, abs=1e-9)
