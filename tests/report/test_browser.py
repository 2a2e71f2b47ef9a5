import numpy as np
import pytest

from ahpkit import analyze
from ahpkit.report.writer import write_report
from ahpkit.study.model import Model
from tests.browser import DESKTOP, PHONE
from tests.report.studies import (
    LONG_NAME,
    MARKUP_NAMES,
    NON_LATIN_NAMES,
    build_hierarchy,
    build_network,
    generate_study,
    generate_survey,
)

pytest_plugins = ["tests.browser"]

SHARED_CRITERION_MODEL = Model.hierarchy(
    "Laptop", {"Cost": ["Repairs", "Price"], "Quality": ["Repairs", "Screen"]}, ["X", "Y", "Z"]
)
# Returns each text that is outside the viewport, smaller than 11 px, or overlapping other text.
FIND_LAYOUT_DEFECTS = """() => {
  const defects = [];
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const boxes = [];
  while (walker.nextNode()) {
    const node = walker.currentNode, text = node.data.trim(), parent = node.parentElement;
    if (!text || !parent.checkVisibility() || parent.closest(".wide, .grid")) continue;
    if (parseFloat(getComputedStyle(parent).fontSize) < 11) defects.push(`small: ${text}`);
    const range = document.createRange();
    range.selectNode(node);
    for (const box of range.getClientRects()) {
      if (box.left < 0 || box.right > innerWidth) defects.push(`clipped: ${text}`);
      boxes.push({ box, node, text });
    }
  }
  boxes.sort((a, b) => a.box.top - b.box.top);
  boxes.forEach((a, i) => {
    for (let j = i + 1; j < boxes.length && boxes[j].box.top < a.box.bottom - 6; j++) {
      const b = boxes[j];
      const overlap = Math.min(a.box.right, b.box.right) - Math.max(a.box.left, b.box.left);
      if (a.node !== b.node && overlap > 1) defects.push(`overlap: ${a.text} / ${b.text}`);
    }
  });
  if (document.documentElement.scrollWidth > innerWidth) defects.push("the page scrolls horizontally");
  return defects;
}"""


@pytest.fixture
def open_report(new_tab, tmp_path):
    def write_and_open(analysis, **options):
        write_report(analysis, tmp_path / "report.html")
        tab = new_tab(**options)
        tab.page.goto((tmp_path / "report.html").as_uri())
        return tab

    return write_and_open


def get_displayed_scores(page):
    rows = page.locator(".outcome li").evaluate_all(
        "rows => rows.map(row => [row.querySelector('bdi').textContent, row.dataset.score, row.children[1].textContent])"
    )
    assert [float(text[:-1]) for *_, text in rows] == pytest.approx(
        [100 * float(row[1]) for row in rows], abs=0.051
    )
    return {name: float(score) for name, score, _ in rows}


def assert_scores_displayed(page, decision, scores):
    displayed = get_displayed_scores(page)
    assert displayed == pytest.approx(dict(zip(decision.alternatives, scores, strict=True)), abs=1e-7)
    assert list(displayed) == [decision.alternatives[index] for index in np.argsort(-scores)]
    assert page.get_by_role("status").inner_text() == f"{next(iter(displayed))} ranks first."


def get_slider(page, name):
    return page.get_by_role("slider", name=name, exact=True)


@pytest.mark.parametrize("synthesis", ["distributive", "ideal", "multiplicative"])
def test_sliders_match_python_scores(open_report, synthesis):
    analysis = analyze(generate_study(build_hierarchy(), seed=1), synthesis=synthesis)
    tab, decision = open_report(analysis), analysis.decision
    assert_scores_displayed(tab.page, decision, decision.scores)
    weights = {}
    for name, weight in ("Cost", 0.8), ("Screen", 0.1), ("Service", 0.15):
        get_slider(tab.page, name).fill(str(weight))
        weights[name] = weight
        assert_scores_displayed(tab.page, decision, decision.scores_with(weights))
    assert next(iter(get_displayed_scores(tab.page))) != decision.winner
    get_slider(tab.page, "Quality").press("End")
    assert_scores_displayed(tab.page, decision, decision.scores_with({"Quality": 1, "Screen": 0.1}))
    tab.page.get_by_role("button", name="Back to the real weights").click()
    assert_scores_displayed(tab.page, decision, decision.scores)
    assert (tab.requests, tab.errors) == ([tab.page.url], [])


def test_sliders_criterion_with_two_parents_sums_both_weights(open_report):
    analysis = analyze(generate_study(SHARED_CRITERION_MODEL, 1))
    page = open_report(analysis).page
    get_slider(page, "Repairs").last.fill("0.9")
    assert_scores_displayed(
        page, analysis.decision, analysis.decision.scores_with({("Repairs", "Quality"): 0.9})
    )


def test_sliders_network_match_python_scores(open_report):
    analysis = analyze(generate_study(build_network(), 1))
    tab = open_report(analysis)
    first = tab.page.get_by_role("slider").first
    first.fill("0.85")
    criterion = tuple(first.get_attribute("aria-label").split(", within "))
    assert_scores_displayed(tab.page, analysis.decision, analysis.decision.scores_with({criterion: 0.85}))
    assert tab.errors == []


def test_report_with_markup_in_names_executes_nothing(open_report):
    analysis = analyze(
        generate_study(build_hierarchy([f"{name} c" for name in MARKUP_NAMES], MARKUP_NAMES), 3)
    )
    tab = open_report(analysis)
    assert set(get_displayed_scores(tab.page)) == set(MARKUP_NAMES)
    assert (tab.requests, tab.errors) == ([tab.page.url], [])


def test_report_without_javascript_hides_only_sliders(open_report):
    page = open_report(analyze(generate_study(build_hierarchy(), 1)), java_script_enabled=False).page
    assert page.locator("figure[data-kind=sensitivity]").is_visible()
    assert not page.locator(".what-if").is_visible()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_report_layout_has_no_overlapping_clipped_or_small_text(open_report, viewport):
    names = [*NON_LATIN_NAMES, LONG_NAME, "unbroken_" * 9]
    for analysis in (
        analyze(generate_survey(names, 24, clustered=True, teams=NON_LATIN_NAMES[:2]), by="team"),
        analyze(generate_study(build_hierarchy(names[2:], [*names[:2], LONG_NAME.upper()]), 3)),
    ):
        page = open_report(analysis, viewport=viewport).page
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert "\n".join(dict.fromkeys(page.evaluate(FIND_LAYOUT_DEFECTS))) == ""
