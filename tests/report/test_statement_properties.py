"""Every conclusion, count and interval in a report's sentences agrees with its tables, on seeded random studies."""

import re
from dataclasses import replace

import numpy as np
import pytest

from ahpkit import Model, analyze
from ahpkit.formatting import format_percent, format_probability
from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_pair_endpoints
from ahpkit.matrix.scales import parse_scale
from ahpkit.report.builder import build_report
from ahpkit.report.document import Bullets, Collapsible, Heading, flatten_blocks

STUDY_COUNT = 300
CLEAR = "This lead is clear"
PERCENTAGE = r"(?:[\d.]+|~0)%"
PROBABILITY = r"(?:over |under )?\d+%"
NAME = r"[A-Z]\d"


def generate_noisy_matrices(rng, respondent_count, item_count, missing_rate):
    first, second = get_pair_endpoints(item_count)
    log_weights = rng.uniform(0, rng.choice([0.5, 2.5]), item_count)
    log_weights = log_weights + rng.normal(0, rng.choice([0.1, 0.4, 1]), (respondent_count, item_count))
    log_ratios = log_weights[:, first] - log_weights[:, second]
    noise = np.where(rng.random((respondent_count, 1)) < 0.15, 1.8, rng.choice([0.1, 0.5]))
    ratios = parse_scale("saaty").round(np.exp(log_ratios + noise * rng.normal(size=log_ratios.shape)))
    is_missing = rng.random(ratios.shape) < missing_rate
    # Every respondent keeps one judgment, and the first keeps a spanning tree.
    is_missing[:, 0] = is_missing[0, : item_count - 1] = False
    return build_reciprocal_matrices(np.where(is_missing, np.nan, ratios), item_count)


def generate_analysis(seed):
    rng = np.random.default_rng(seed)
    respondent_count = int(rng.choice([1, 2, 2, 3, 3, 4, 6, 12, 12, rng.integers(5, 41)]))
    shape = rng.choice(["single", "single", "single", "separate", "criteria", "alternatives"])
    criteria = {f"C{index}": [] for index in range(rng.integers(2, 7 if shape == "single" else 4))}
    if shape in ("separate", "criteria"):
        criteria["C0"] = ["S0", "S1", "S2"]
    alternatives = [f"A{index}" for index in range(rng.integers(2, 5))] if shape == "alternatives" else []
    model = Model.hierarchy("G0", criteria, alternatives)
    missing_rate = rng.choice([0, 0, 0.1, 0.4])
    study = model.study(
        {
            spec.name: generate_noisy_matrices(rng, respondent_count, len(spec.items), missing_rate)
            for spec in model.comparisons
        }
    )
    if shape in ("single", "separate"):
        comparisons = [
            replace(comparison, name=f"Q{index}") for index, comparison in enumerate(study.comparisons)
        ]
        study = replace(study, model=None, comparisons=tuple(comparisons))
    options = {"aggregate": str(rng.choice(["robust", "robust", "judgments", "priorities"]))}
    if respondent_count >= 6 and rng.random() < 0.6:
        study = replace(
            study, attributes={"team": [f"T{index % 2}" for index in rng.permutation(respondent_count)]}
        )
        options["by"] = "team"
    return analyze(study, **options if respondent_count > 1 else {})


def get_rows(report, name):
    """Return the rows of the table called `name` as dicts; none if the report lacks it."""
    return [
        dict(zip([column.heading for column in table.columns], cells, strict=True))
        for table in report.tables
        if table.name == name
        for cells in zip(*(column.get_cells() for column in table.columns), strict=True)
    ]


def get_text(report, comparison=None):
    """Return the sentences of the report's sections; with `comparison`, only those under its heading."""
    sentences = []
    for section in report.sections:
        heading = None
        for block in section.blocks:
            heading = block.text if isinstance(block, Heading) else heading
            if comparison in (None, block.title if isinstance(block, Collapsible) else heading):
                for part in flatten_blocks([block]):
                    if isinstance(part, str | Bullets):
                        sentences += [part] if isinstance(part, str) else part.entries
    return "\n".join(sentences)


def check_headline(headline, values):
    ranked = sorted(values.values(), reverse=True)
    if match := re.search(
        rf"({NAME}) ranks first, with ({PERCENTAGE}).* of ({NAME}) \(({PERCENTAGE})", headline
    ):
        assert values[match[1]] == ranked[0] > ranked[1] == pytest.approx(values[match[3]])
        assert (match[2], match[4]) == (format_percent(ranked[0]), format_percent(ranked[1]))
        return match[1], match[3]
    assert "share first place" in headline
    assert ranked[0] == pytest.approx(ranked[1])
    return None, None


def check_lead(text, weights, respondents, result):
    _, runner_up = check_headline(text, {row["Item"]: row["Weight"] for row in weights})
    first, rows_by_item = weights[0], {row["Item"]: row for row in weights}
    assert (CLEAR in text) == (first.get("Worst rank") == 1)
    assert ("cannot be told apart" in text) == (first.get("Worst rank", 1) > 1)
    assert (f"clear: {first['Item']} outweighs" in text) == (CLEAR in text)
    if match := re.search(
        rf"outweighs ({NAME}) with ({PROBABILITY}) confidence(?:, and every other item with at least ({PROBABILITY}))?",
        text,
    ):
        leader = result.items.index(first["Item"])
        probabilities = result.group.outranks[leader]
        assert match[1] == runner_up
        assert match[2] == format_probability(probabilities[result.items.index(runner_up)])
        assert (match[3] or match[2]) == format_probability(np.delete(probabilities, leader).min())
    if match := re.search(r"cannot be told apart from (.*?)(?: or (\d+) others)?\.", text):
        assert len(re.findall(NAME, match[1])) + int(match[2] or 0) == first["Worst rank"] - 1
    if match := re.search(r"Too close to tell apart: (.*)", text):
        for run in match[1].split(";"):
            tied = [rows_by_item[item] for item in re.findall(NAME, run)]
            assert max(row["Best rank"] for row in tied) < min(row["Worst rank"] for row in tied)
            assert CLEAR not in text or first not in tied
    if match := re.search(
        rf"From the (\d+) respondents who (\w+), the 95% confidence interval for the weight of ({NAME}) is (\S+) to (\S+%)",
        text,
    ):
        assert match.groups()[2:] == (
            first["Item"],
            format_percent(first["95% low"]),
            format_percent(first["95% high"]),
        )
        assert int(match[1]) == sum(
            row["Reliability weight"] > 0 or match[2] == "answered" for row in respondents
        )
    if "the same weight" in text:
        assert np.ptp([row[first["Item"]] for row in respondents if row["Reliability weight"]]) < 1e-9
    if CLEAR in text and len(respondents) <= 3:
        pair_count = len(weights) * (len(weights) - 1) // 2
        complete = [
            row for row in respondents if row["Reliability weight"] > 0.8 and row["Pairs"] == pair_count
        ]
        assert all(row[first["Item"]] >= row[runner_up] for row in complete)


def check_subgroups(text, weights, differences):
    weight = {(row["team"], row["Item"]): f"{row['Weight']:.1%}" for row in weights}
    expected = set()
    for row in differences:
        if row["95% low"] is not None:
            assert row["95% low"] <= row["Difference"] <= row["95% high"]
        if row["Clear"] == "yes":
            sign, item = int(np.sign(row["Difference"])), row["Item"]
            higher, lower = (row["Subgroup"], row["Minus"])[::sign]
            low, high = (100 * sign * row[bound] for bound in ("95% low", "95% high")[::sign])
            assert low > 0
            expected.add(
                f"{item} weighs more for {higher!r} ({weight[higher, item]}) than for {lower!r} "
                f"({weight[lower, item]}), by {low:.1f} to {high:.1f} points."
            )
    findings = set(re.findall(rf"{NAME} weighs more for .*", text))
    assert findings <= expected
    assert len(findings) == min(len(expected), 5)
    is_tested = any(row["95% low"] is not None for row in differences)
    assert ("No difference by team" in text) == (is_tested and not expected)
    assert (f"Clear differences in all: {len(expected)}." in text) == (len(expected) > 5)


def check_screening(text, respondents, screening, item_count):
    pair_count = item_count * (item_count - 1) // 2
    descriptions = " ".join(row["What stands out"] for row in screening)
    expected_counts = {
        "(\\d+) of (\\d+) gave judgments that look random": descriptions.count("look random"),
        "(\\d+) of (\\d+) answered 'equal' throughout": descriptions.count("Every judgment is 'equal'"),
        "(\\d+) of (\\d+) used only the ends": descriptions.count("at an end of the scale"),
        "(\\d+) of (\\d+) gave the same judgment": descriptions.count("got the same judgment"),
        "(\\d+) of (\\d+) may have reversed": descriptions.count("mirror the group's"),
        "(\\d+) of (\\d+) had fewer usable judgments": descriptions.count("Incomplete"),
        "(\\d+) of (\\d+) have a reliability weight below 50%": sum(
            0 < row["Reliability weight"] < 0.5 for row in respondents
        ),
        "(\\d+) of (\\d+) do not link all items": sum(row["CR"] is None for row in respondents),
        "the CR of (\\d+) of (\\d+) optimistic": sum(
            row["CR"] is not None and row["Pairs"] < pair_count for row in respondents
        ),
    }
    for pattern, count in expected_counts.items():
        assert re.findall(pattern, text) == ([(str(count), str(len(respondents)))] if count else []), pattern


def check_decision(report, text):
    scores = {row["Alternative"]: row for row in get_rows(report, "Scores")}
    winner, runner_up = check_headline(text, {name: row["Score"] for name, row in scores.items()})
    probabilities = {row["Alternative"]: row["1st"] for row in get_rows(report, "Rank chances")}
    assert all(row["95% low"] <= row["Score"] <= row["95% high"] for row in scores.values())
    match = re.search(rf"({NAME}) ranks first in ({PROBABILITY})", text)
    assert scores[match[1]]["Rank"] == 1
    assert match[2] == format_probability(probabilities[match[1]])
    others = [row for row in get_rows(report, "Ranks by method") if row["Reported"] > 1]
    has_challenger = any(1 in row.values() for row in others)
    assert ("depends on the method" in text) == has_challenger
    assert (CLEAR in text) == (probabilities[match[1]] >= 0.975 and not has_challenger)
    assert ("not settled" in text) == (probabilities[match[1]] < 0.745)
    competitors = {name: stated for stated, name in re.findall(rf"({PROBABILITY}) for ({NAME})", text)}
    assert competitors == {name: format_probability(probabilities[name]) for name in competitors}
    assert not (competitors and runner_up) or runner_up in competitors
    individual_scores = get_rows(report, "Own scores")
    if CLEAR in text and len(individual_scores) == 2:
        assert {max(scores, key=row.get) for row in individual_scores} == {winner}
    break_evens = get_rows(report, "Break-even points")
    assert ("stays first whatever" in text) == bool(winner and not break_evens)
    if match := re.search(rf"({NAME}) would overtake {NAME} if the weight of ({NAME}).* to ([\d.]+)%", text):
        assert (match[1], match[2]) == (break_evens[0]["New first"], break_evens[0]["Criterion"])
        assert float(match[3]) == pytest.approx(100 * break_evens[0]["Break-even"], abs=0.051)


def check_criteria(report, text, analysis):
    rows = {row["Criterion"]: row for row in get_rows(report, "Criteria")}
    weights = {leaf: rows[leaf]["Global weight"] for leaf in analysis.decision.leaves}
    leader, runner_up = check_headline(text, weights)
    if leader is None:
        return
    competitors = [row for name, row in rows.items() if name in weights and name != leader]
    if all(row["95% high"] < rows[leader]["95% low"] for row in competitors):
        assert CLEAR in text
    assert (f"clear: {leader} outweighs {runner_up}" in text) == (CLEAR in text)
    parent = rows[leader]["Parent"]
    siblings = [row for row in get_rows(report, f"Weights: {parent}") if row["Item"] in weights]
    if len(siblings) == len(analysis[parent].items) and "Worst rank" in siblings[0]:
        # The summary and the comparison's paragraph give one conclusion on two siblings.
        unresolved = re.search("cannot be told apart from (.*)", text.partition(" Of the main")[0])
        names_sibling = unresolved and any(row["Item"] in unresolved[1] for row in siblings)
        assert bool(names_sibling) == (siblings[0]["Worst rank"] > 1) or "others" in unresolved[1]


def check_warnings(text, respondents, screening):
    listed_count = len({row["Respondent"] for row in screening})
    assert re.findall(r"The judgments of (\d+) \w+ stand out", text) == (
        [str(listed_count)] if screening else []
    )
    if match := re.search(r"stand out: (\d+) as .*?, and (\d+) for", text):
        assert int(match[1]) + int(match[2]) == listed_count
    ratios = [row["CR"] for row in respondents if row["CR"] is not None]
    inconsistent_count = sum(ratio > 0.1 for ratio in ratios)
    expected = [(str(inconsistent_count), str(len(ratios)))] if inconsistent_count else []
    assert re.findall(r"(\d+) of (\d+) (?:respondents|matrices) were less consistent", text) == expected


@pytest.mark.parametrize("seed", range(STUDY_COUNT))
def test_report_sentences_agree_with_tables_for_random_study(seed):
    analysis = generate_analysis(seed)
    report = build_report(analysis)
    summary = f"{report.summary.headline} {report.summary.certainty}"
    is_single = len(analysis.comparisons) == 1
    rated_respondents, listed_respondents = [], []
    for result in analysis.comparisons:
        suffix = "" if is_single else f": {result.name}"
        text = f"{summary}\n{get_text(report)}" if is_single else get_text(report, result.name)
        weights, respondents, screening, subgroups, differences = (
            get_rows(report, name + suffix)
            for name in ("Weights", "Respondents", "Screening", "Subgroups", "Differences")
        )
        check_lead(text, weights, respondents, result)
        check_subgroups(text, subgroups, differences)
        check_screening(text, respondents, screening, len(weights))
        rated_respondents += respondents if len(weights) > 2 else []
        listed_respondents += screening
        if not is_single and analysis.decision is None:
            is_clear = re.search(rf"lead is clear for [^.]*{result.name}", summary) is not None
            assert is_clear == (weights[0].get("Worst rank") == 1)
            assert f"({format_percent(weights[0]['Weight'])}) for {result.name}" in summary
    check_warnings(
        " ".join(report.summary.warnings + report.summary.additional_warnings),
        rated_respondents,
        listed_respondents,
    )
    if analysis.decision is not None and analysis.decision.alternatives:
        check_decision(report, summary)
    elif analysis.decision is not None:
        check_criteria(report, summary, analysis)
