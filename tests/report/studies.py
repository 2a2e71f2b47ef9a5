"""Synthetic studies and models for the report tests."""

from dataclasses import replace

import numpy as np

from ahpkit.matrix.pair_indexing import build_reciprocal_matrices, get_pair_endpoints
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import parse_scale
from ahpkit.study.model import Model
from ahpkit.study.study import Comparison, Study

MARKUP_NAMES = [
    "<script>alert(1)</script>",
    "=SUM(A1)",
    "$x^2$",
    "50% & more_",
    '"><img src=x>',
    "<r>x!A1</r>",
]
NON_LATIN_NAMES = [
    "비용 절감과 장기적인 유지 관리의 효율성",
    "جودة الخدمة",
    "안전",
    "التكلفة الإجمالية 2024",
    "環境への影響",
]
LONG_NAME = "The total cost of ownership over ten years, including maintenance, training and final disposal"


def generate_matrices(respondent_count, n, rng, *, between_respondent_sd=0.4, residual_sd=0.4):
    """Generate matrices on Saaty's scale around one random priority vector."""
    i, j = get_pair_endpoints(n)
    log_weights = rng.uniform(0, 1.5, n) + rng.normal(0, between_respondent_sd, (respondent_count, n))
    log_ratios = (
        log_weights[:, i] - log_weights[:, j] + rng.normal(0, residual_sd, (respondent_count, len(i)))
    )
    return build_reciprocal_matrices(parse_scale("saaty").round(np.exp(log_ratios)), n)


def _build_respondent_ids(count):
    return [f"Secret Person {index}" for index in range(count)]


def generate_survey(
    items, respondent_count=30, *, name="criteria", seed=0, clustered=False, teams=("North", "South")
):
    """Generate a study with one comparison. If `clustered`, every third respondent's judgments are inverted."""
    rng = np.random.default_rng(seed)
    matrices = generate_matrices(
        respondent_count, len(items), rng, between_respondent_sd=0.1 if clustered else 0.4
    )
    if clustered:
        matrices[::3] = 1 / matrices[::3]
    comparison = Comparison.from_panel(name, items, Panel.from_matrices(matrices))
    attributes = {"team": [teams[index % len(teams)] for index in range(respondent_count)]}
    return Study((comparison,), _build_respondent_ids(respondent_count), attributes)


def generate_study(model, respondent_count=12, *, seed=0):
    """Generate judgments for every comparison of `model`."""
    rng = np.random.default_rng(seed)
    judgments = {
        comparison.name: generate_matrices(respondent_count, len(comparison.items), rng)
        for comparison in model.comparisons
    }
    return replace(model.study(judgments), respondents=_build_respondent_ids(respondent_count))


def build_hierarchy(
    names=("Cost", "Quality", "Screen", "Battery", "Service"), alternatives=("Aero", "Brick", "Comet")
):
    """Build a hierarchy of three criteria, of which the second has two subcriteria."""
    cost, quality, screen, battery, service = names[:5]
    return Model.hierarchy("Laptop", {cost: [], quality: [screen, battery], service: []}, alternatives)


def build_network():
    """Build a network of two mutually dependent clusters."""
    clusters = {"Criteria": ["Cost", "Speed", "Comfort"], "Routes": ["Bus", "Train", "Bike"]}
    return Model.network("Commute", clusters, {"Criteria": ["Routes"], "Routes": ["Criteria"]}, "Routes")
