import re
from dataclasses import replace

import numpy as np
import pytest

from ahpkit import analyze
from ahpkit.report.renderers.html import render_html
from ahpkit.study.model import Measure, Model
from tests.published import HOUSE, HOUSE_ITEMS
from tests.report.pages import ParsedPage
from tests.report.studies import (
    MARKUP_NAMES,
    NON_LATIN_NAMES,
    build_hierarchy,
    build_network,
    generate_study,
    generate_survey,
)

ITEMS = list("ABCDE")


def render_page(study, **options):
    return ParsedPage(render_html(analyze(study, **options)))


@pytest.mark.parametrize(
    ("study", "sections"),
    [
        (generate_survey(ITEMS, 1), ["Priorities", "Data quality", "Sensitivity", "Methods"]),
        (generate_survey(ITEMS), ["Priorities", "Data quality", "Agreement", "Sensitivity", "Methods"]),
        (generate_study(build_network(), 1), ["Priorities", "Data quality", "Sensitivity", "Methods"]),
        (
            generate_study(build_hierarchy()),
            ["Priorities", "Data quality", "Agreement", "Sensitivity", "Methods"],
        ),
    ],
)
def test_render_html_omits_inapplicable_sections(study, sections):
    assert [title for title in render_page(study).headings if title != "Worth a second look"] == sections


def test_render_html_without_judgments_omits_quality_section():
    measures = {"Cost": Measure([3, 1], "less"), "Size": Measure([2, 1])}
    weights = {"Goal": {"Cost": 3, "Size": 1}}
    model = Model.hierarchy("Goal", ["Cost", "Size"], ["X", "Y"], measures=measures, weights=weights)
    page = render_page(model.study())
    assert page.headings == ["Priorities", "Sensitivity", "Methods"]
    assert page.get_column("Scores", "Score") == {"Y": f"{0.75 * 0.75 + 0.25 / 3:.4f}", "X": "0.3542"}


def test_render_html_lists_figures_in_order():
    assert render_page(generate_survey(ITEMS, 40, clustered=True), by="team", max_cr=0.2).figures == [
        *("overview", "weights", "cr", "filter", "answers", "people", "factions", "subgroups")
    ]
    figures = render_page(generate_study(build_hierarchy())).figures
    assert figures[2:7] + figures[-1:] == [
        "scores",
        "ranks",
        "diagram",
        "hierarchy",
        "contributions",
        "sensitivity",
    ]


def test_render_html_inconsistent_matrix_shows_repair_and_original_weights():
    page = render_page(Model.hierarchy("House", HOUSE_ITEMS).study({"House": HOUSE}))
    assert "Change c against g from 6 to 1." in page.text
    assert page.tables[None][3][7] == "6 → 1"
    assert page.get_column("Weights", "Weight")["c"].startswith("0.188")


def test_render_html_network_shows_supermatrices():
    analysis = analyze(generate_study(build_network(), 1))
    weighted = ParsedPage(render_html(analysis)).get_column("Weighted supermatrix", "Cost")
    assert [weighted[route] for route in analysis["Cost"].items] == [
        f"{weight:.3f}" for weight in analysis["Cost"].weights
    ]


def test_render_html_escapes_markup_in_names():
    baseline = render_page(generate_study(build_hierarchy(alternatives=list("XYZUVW"))))
    page = render_page(generate_study(build_hierarchy([f"{name} c" for name in MARKUP_NAMES], MARKUP_NAMES)))
    assert (page.tags, page.attributes) == (baseline.tags, baseline.attributes)
    assert set(page.get_column("Scores", "Score")) == set(MARKUP_NAMES)


def test_render_html_isolates_right_to_left_names():
    html = render_html(analyze(generate_survey(NON_LATIN_NAMES)))
    assert "<bdi>التكلفة الإجمالية 2024</bdi>" in html
    assert set(ParsedPage(html).get_column("Weights", "Weight")) == set(NON_LATIN_NAMES)


def test_render_html_references_no_external_resource():
    html = render_html(analyze(generate_study(build_hierarchy())))
    assert {link[0] for link in re.findall(r'(?:src|href)="([^"]*)"', html.replace('href="data:,"', ""))} == {
        "#"
    }
    assert "url(" not in html
    assert "style" not in ParsedPage(html).attributes


def test_render_html_many_respondents_truncates_tables():
    small_html, large_html = (
        render_html(analyze(generate_survey(ITEMS, respondent_count))) for respondent_count in (250, 2500)
    )
    assert len(large_html) < 1.3 * len(small_html)
    assert "200 of 2,500 rows are shown" in ParsedPage(large_html).text


def test_render_html_many_alternatives_stays_small():
    rng, criteria = np.random.default_rng(0), ["Cost", "Size", "Age"]
    measures = {name: Measure(rng.uniform(1, 9, 20_000)) for name in criteria}
    model = Model.hierarchy("Goal", criteria, [f"Site {index}" for index in range(20_000)], measures=measures)
    analysis = analyze(generate_study(model, 1), intervals=False)
    html = render_html(analysis)
    assert len(html) < 1_000_000
    assert f"{analysis.decision.winner} ranks first" in html
    scores = ParsedPage(html).get_column("Scores", "Score")
    assert float(scores[analysis.decision.winner]) == pytest.approx(analysis.decision.scores.max(), rel=1e-3)


@pytest.mark.parametrize("aggregate", ["robust", "dpm", "judgments", "priorities"])
@pytest.mark.parametrize(
    ("items", "respondent_count"), [("AB", 1), ("AB", 2), ("ABC", 3), ("ABCDEFGHIJKLMNOPQ", 1)]
)
def test_render_html_degenerate_study_shows_no_nan(items, respondent_count, aggregate):
    html = render_html(
        analyze(generate_survey(list(items), respondent_count), aggregate=aggregate, by="team")
    )
    assert not re.search(r"\b(nan|inf|None)\b", html.partition("</style>")[2].partition("<script>")[0])


def test_render_html_without_individual_weights_omits_weight_columns():
    study = generate_survey(ITEMS)
    (comparison,) = study.comparisons
    panel = comparison.panel
    is_retained = (panel.pair_index + panel.respondent_index) % 5 == 0
    sparse = panel.from_judgments(
        5,
        30,
        *(
            column[is_retained]
            for column in (panel.respondent_index, panel.row_index, panel.column_index, panel.value)
        ),
    )
    page = render_page(replace(study, comparisons=(replace(comparison, panel=sparse),)))
    assert page.tables["Respondents"][0] == ["Respondent", "Pairs", "CR", "Reliability weight"]
    assert page.figures == ["overview", "weights", "answers"]
    assert "Agreement" not in page.headings
