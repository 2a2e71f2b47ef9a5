"""The figures of every type of result, and their rendering with Matplotlib."""

import importlib
import itertools
import pkgutil
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import ahpkit
from ahpkit import AhpError, analyze
from ahpkit.analysis.study_repair import repair_study
from ahpkit.experiments.favret_rodriguez_labat import CorrectorTrial
from ahpkit.experiments.kurata_hamada import simulate
from ahpkit.group.planning import Assumptions, plan
from ahpkit.matrix.completion import complete
from ahpkit.repairing import repair
from ahpkit.report.charts.matplotlib_renderer import render_figure, serialize_figure
from ahpkit.report.charts.registry import get_charts
from ahpkit.report.charts.spec import Bar, ErrorBar, Line, Point
from ahpkit.report.charts.text_style import find_font_families
from ahpkit.report.charts.weights import build_weights_chart
from ahpkit.report.figures import kinds
from ahpkit.report.writer import write_figures
from ahpkit.result import Result
from tests.published import HOUSE, HOUSE_ITEMS
from tests.report.studies import (
    LONG_NAME,
    MARKUP_NAMES,
    NON_LATIN_NAMES,
    build_hierarchy,
    generate_matrices,
    generate_study,
    generate_survey,
)

NAMES = [LONG_NAME, "unbroken_" * 9, *MARKUP_NAMES[:3]]
WIDE_NAMES = ["W" * 200, "MMM WWW " * 12, *NON_LATIN_NAMES[:3]]


@pytest.fixture(scope="module")
def comparison():
    return analyze(generate_survey(NAMES, 40, clustered=True), by="team", max_cr=0.3).comparisons[0]


@pytest.fixture(scope="module")
def decision():
    return analyze(
        generate_study(build_hierarchy(NAMES, ["Aero", "Brick", LONG_NAME.upper()]), 5, seed=1)
    ).decision


@pytest.fixture(scope="module")
def trial():
    rates = [np.array([[0.99], [0.97]])] * 7
    return CorrectorTrial(("svr", "mlp"), (4,), *rates, test_count=300, optimiser="fast", seed=0)


@pytest.fixture(scope="module")
def other_results(trial):
    batch = generate_matrices(300, 4, np.random.default_rng(0))
    incomplete = np.where(np.eye(8, k=3) + np.eye(8, k=-3), np.nan, HOUSE)
    return [
        *(ahpkit.priorities(batch), ahpkit.fit_dpm(batch), repair(HOUSE), complete(incomplete), trial),
        *(plan(Assumptions.for_items(3)), repair_study(generate_survey(NAMES, 6, seed=2), max_cr=0.03)),
        simulate(3, cases=["II", "V"], methods=["geometric", "eigenvector"], workers=1),
    ]


def get_marks(row, mark_type):
    return [mark for mark in row.marks if isinstance(mark, mark_type)]


def assert_text_is_legible(figure, dpi=100):
    """Assert that no text is cut off or overlaps other text, and that the legend is clear of the axes."""
    figure.set_dpi(dpi)
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw_without_rendering()
    texts = [text for text in dict.fromkeys(figure.findobj(Text)) if text.get_visible() and text.get_text()]
    boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-1)) for text in texts]
    assert len(boxes) > 3
    assert [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4] == []
    pairs = itertools.combinations(boxes, 2)
    assert [(a, b) for (a, a_box), (b, b_box) in pairs if a_box.overlaps(b_box)] == []
    for legend, axes in itertools.product(figure.legends, figure.axes):
        assert not legend.get_window_extent(renderer).overlaps(axes.bbox)
    assert figure.get_label()


def test_every_result_type_has_a_figure(comparison, decision, other_results, examples, tmp_path):
    for module in pkgutil.walk_packages(ahpkit.__path__, "ahpkit."):
        if module.name.split(".")[1] in ("matrix", "group", "repairing", "analysis"):
            importlib.import_module(module.name)
    diagnostics = [comparison.screening, comparison.consensus, comparison.factions, comparison.subgroups]
    analysis = analyze(generate_survey(list("ABC"), 1))
    results = [
        analysis,
        decision,
        comparison,
        comparison.group,
        comparison.cr_filter,
        comparison.method_ranks,
        *diagnostics,
        *other_results,
        ahpkit.compute_fuzzy_priorities([[(1, 1, 1), (2, 3, 4)], [(1 / 4, 1 / 3, 1 / 2), (1, 1, 1)]]),
        ahpkit.compute_best_worst_priorities([1, 2, 4], [4, 2, 1]),
        ahpkit.score_alternatives([[1, 2], [2, 1]], [0.6, 0.4]),
        ahpkit.write_overlay(analyze(examples / "solar-farm" / "model.yaml"), tmp_path / "map.tif"),
    ]
    for result_type in Result.__subclasses__():
        assert any(isinstance(result, result_type) and kinds(result) for result in results), result_type


def test_kinds_lists_figures_in_documented_order(comparison, decision):
    group_kinds = ["weights", "people", "cr", "answers", "matrix"]
    assert kinds(comparison) == [*group_kinds, "factions", "subgroups", "filter", "flags"]
    assert kinds(decision) == ["scores", "hierarchy", "contributions", "ranks", "sensitivity", "diagram"]


def test_text_is_legible_in_every_kind_of_figure(comparison, decision, other_results):
    for result in comparison, comparison.consensus, decision, *other_results:
        for kind in kinds(result):
            assert_text_is_legible(result.plot(kind))


@pytest.mark.filterwarnings("ignore:Glyph")  # The system may have no CJK font.
@pytest.mark.parametrize("dpi", [72, 300])
def test_text_is_legible_when_glyphs_are_wide(dpi):
    analysis = analyze(generate_study(build_hierarchy(WIDE_NAMES, [name[1:] for name in WIDE_NAMES[:3]]), 3))
    for kind in kinds(analysis):
        assert_text_is_legible(analysis.plot(kind), dpi)
    chart = build_weights_chart(
        WIDE_NAMES[0], WIDE_NAMES, np.full(5, 0.2), baseline=(WIDE_NAMES[1], np.zeros(5))
    )
    assert_text_is_legible(render_figure(chart), dpi)


def test_text_is_legible_in_the_largest_matrix():
    matrix = generate_matrices(1, 16, np.random.default_rng(0))[0] ** 1.1
    items = [f"{index} {LONG_NAME}" for index in range(16)]
    assert_text_is_legible(ahpkit.priorities(matrix, items=items).plot("matrix"))


def test_matrix_chart_uses_short_names_as_column_labels():
    chart = get_charts(ahpkit.priorities({("B", "A"): 3}))["matrix"]()
    assert chart.row_labels == chart.column_labels == ["B", "A"]


def test_success_chart_includes_published_rates(trial):
    (subplot,) = get_charts(trial)["success"]().subplots
    assert [point.y for point in get_marks(subplot, Point)] == pytest.approx(
        [0.99, 0.980, 0.97, 0.923], abs=5e-4
    )


def test_weights_chart_places_marks_at_the_result_values(comparison):
    rows = get_charts(comparison)["weights"]().rows
    order = [comparison.items.index(row.label) for row in rows]
    assert [get_marks(row, Bar)[0].x_end for row in rows] == sorted(comparison.weights, reverse=True)
    assert [list(get_marks(row, ErrorBar)[0][:2]) for row in rows] == comparison.intervals[order].tolist()
    assert [get_marks(row, Point)[0].x for row in rows] == comparison.pooled.weights[order].tolist()
    bars = comparison.plot().axes[0].collections[0].get_paths()
    assert [bar.vertices[:, 0].max() for bar in bars] == comparison.weights[order].tolist()


def test_judgments_chart_places_bars_on_the_side_of_the_preferred_item():
    group = ahpkit.aggregate([{("Cost", "Time"): ratio} for ratio in (3, 3, 3, 1 / 5)], "judgments")
    (row,) = get_charts(group)["answers"]().rows
    assert (row.label, row.value) == ("Cost", "Time")
    heights = {
        round(np.exp((bar.x_start + bar.x_end) / 2), 3): bar.y_end - bar.y_start
        for bar in get_marks(row, Bar)
    }
    assert heights == pytest.approx({0.333: 0.8, 5: 0.8 / 3})
    assert get_marks(row, Point)[0].x == pytest.approx(-np.log(27 / 5) / 4)


def test_matrix_chart_frames_repaired_cells():
    cells = get_charts(repair(HOUSE, items=HOUSE_ITEMS))["matrix"]().cells
    framed = {
        (i, j): cell.text for i, row in enumerate(cells) for j, cell in enumerate(row) if cell.is_framed
    }
    assert framed == {(2, 6): "6 → 1", (6, 2): "1/6 → 1"}
    assert cells[2][6].intensity == max(cell.intensity for row in cells for cell in row)


def test_kernels_chart_matches_kurata_and_hamada():
    subplots = get_charts(ahpkit.fit_dpm(np.ones((3, 3)), scale="power(2,3)"))["kernels"]().subplots
    for subplot, ratio in zip(subplots, (1, 1 / 3, 10), strict=True):
        squared_distance = np.log(2.0 ** np.arange(-3, 4) / ratio) ** 2
        for line, kernel in zip(
            get_marks(subplot, Line),
            (np.exp(-squared_distance), 1 / (1 + squared_distance), 1 / (1 + squared_distance**2)),
            strict=True,
        ):
            assert line.y == pytest.approx(kernel / kernel.sum())


def test_sensitivity_chart_marks_break_even_at_the_intersection(decision):
    nearest = decision.break_evens[0]
    subplot = get_charts(decision)["sensitivity"]().subplots[0]
    marker = next(point for point in get_marks(subplot, Point) if point.x == nearest.threshold)
    scores = sorted(np.interp(marker.x, line.x, line.y) for line in get_marks(subplot, Line)[1:])
    assert scores[-2:] == pytest.approx([marker.y, marker.y], abs=1e-6)


def test_cr_chart_includes_respondents_excluded_by_max_cr():
    study = generate_survey(list("ABCDE"))
    inconsistent_count = int((ahpkit.priorities(study.comparisons[0].panel.to_matrices()[0]).cr > 0.1).sum())
    assert inconsistent_count
    assert f"{inconsistent_count} of 30 are above 0.1" in analyze(study, max_cr=0.1).plot("cr").get_label()


def test_plot_lists_choices_when_kind_is_unknown():
    with pytest.raises(AhpError, match=r"Did you mean 'matrix'\? Choose from: weights, matrix"):
        ahpkit.priorities(HOUSE).plot("matrx")


@pytest.mark.parametrize("kind", ["weights", "matrix"])
def test_svg_keeps_names_as_text_when_usetex_is_enabled(kind):
    with matplotlib.rc_context({"text.usetex": True}):
        figure = ahpkit.priorities(np.ones((6, 6)), items=MARKUP_NAMES).plot(kind)
        root = ElementTree.fromstring(serialize_figure(figure, "svg"))
    labels = MARKUP_NAMES if kind == "weights" else map("{}. {}".format, "ABCDEF", MARKUP_NAMES, strict=True)
    assert set(labels) <= {element.text for element in root.iter()}
    assert root.find("{*}title").text == figure.get_label()
    assert kind != "weights" or figure.get_label().startswith(f"Bar chart. Weights: {MARKUP_NAMES[0]} 16.7%")


def test_svg_keeps_legend_labels_as_text_when_usetex_is_enabled():
    names = ["$x^2$", "_private", "50% & more"]
    decision = analyze(generate_study(build_hierarchy(alternatives=names), 1), intervals=False).decision
    with matplotlib.rc_context({"text.usetex": True}):
        root = ElementTree.fromstring(serialize_figure(decision.plot("sensitivity"), "svg"))
    assert set(names) <= {element.text for element in root.iter()}


@pytest.mark.parametrize("format", ["png", "pdf"])
def test_figure_has_glyphs_for_korean_and_arabic_names(format):
    if len(find_font_families("안")) == 1:
        pytest.skip("the system has no font for Korean")
    with warnings.catch_warnings(action="error"):  # Matplotlib warns of each glyph that it lacks.
        assert serialize_figure(ahpkit.priorities({("안전", "جودة الخدمة"): 3}).plot(), format, dpi=72)


def test_concurrent_rendering_gives_equal_bytes_and_preserves_rc_params():
    result, rc_params = ahpkit.priorities(HOUSE), dict(dict.items(matplotlib.rcParams))
    with ThreadPoolExecutor(4) as pool:
        outputs = set(pool.map(lambda _: serialize_figure(result.plot(), "svg"), range(4)))
    assert len(outputs) == 1
    assert dict(dict.items(matplotlib.rcParams)) == rc_params


@pytest.mark.parametrize("format", ["svg", "png", "pdf"])
def test_repeated_rendering_of_subplots_gives_equal_bytes(decision, format):
    assert len({serialize_figure(decision.plot("sensitivity"), format, dpi=50) for _ in range(2)}) == 1


def test_figure_has_png_representation_for_notebooks():
    assert ahpkit.priorities(HOUSE).plot()._repr_png_().startswith(b"\x89PNG")


def test_html_report_imports_no_matplotlib_and_figure_imports_no_pyplot():
    code = """
import sys, ahpkit
from ahpkit.report.renderers.html import render_html
analysis = ahpkit.analyze(ahpkit.Model.hierarchy("Trip", ["A", "B"]).study({"Trip": {("A", "B"): 3}}))
render_html(analysis)
assert not {"matplotlib", "sklearn", "ahpkit.experiments"} & sys.modules.keys()
analysis.plot()
assert not {"matplotlib.pyplot", "sklearn", "ahpkit.experiments"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("format", "signature"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_write_figures_creates_missing_directory(tmp_path, format, signature):
    paths = write_figures(
        analyze(generate_survey(list("ABC"), 1)), tmp_path / "new" / "figures", format=format
    )
    assert [path.name for path in paths] == [f"weights.{format}", f"matrix.{format}"]
    assert all(path.read_bytes().startswith(signature) for path in paths)
