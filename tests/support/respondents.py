"""Simulated respondents with known response styles, for the screening tests and their measured error rates."""

import numpy as np

from ahpkit.group.aggregate import aggregate
from ahpkit.group.diagnostics.clusters import find_respondent_clusters
from ahpkit.group.diagnostics.screening import screen_respondents
from ahpkit.matrix.pair_indexing import count_pairs, get_pair_endpoints
from ahpkit.matrix.panel import Panel
from ahpkit.matrix.scales import parse_scale

SAATY = parse_scale("saaty")


def build_log_weights(n, span=6.0):
    """Return evenly spaced log priorities, whose first weight is `span` times the last."""
    return np.linspace(0.5, -0.5, n) * np.log(span)


def generate_ratios(rng, log_weights, *, residual_sd=0.5, scale="saaty"):
    """Return judgments (respondents, pairs) of `log_weights` (respondents, n), with errors, on `scale`."""
    rows, columns = get_pair_endpoints(log_weights.shape[1])
    log_ratios = log_weights[:, rows] - log_weights[:, columns]
    return parse_scale(scale).round(np.exp(log_ratios + rng.normal(0, residual_sd, log_ratios.shape)))


def generate_attentive(rng, size, n, *, respondent_sd=0.4, span=6.0, **options):
    log_weights = build_log_weights(n, span) + rng.normal(0, respondent_sd, (size, n))
    return generate_ratios(rng, log_weights, **options)


def generate_random(rng, size, n):
    return rng.choice(SAATY.grades, (size, count_pairs(n)))


def generate_two_clusters(rng, size, n, *, minority_share=0.3, respondent_sd=0.3):
    """Return a majority's judgments, then those of a minority with the opposite priorities."""
    signs = np.where(np.arange(size) < round(size * (1 - minority_share)), 1, -1)
    return generate_ratios(
        rng, signs[:, None] * build_log_weights(n) + rng.normal(0, respondent_sd, (size, n))
    )


def build_panel(ratios):
    n = round((1 + np.sqrt(1 + 8 * ratios.shape[1])) / 2)
    return Panel.from_columns(n, *get_pair_endpoints(n), ratios)


def build_subset_aggregator(panel, aggregation="judgments", **options):
    return lambda rows: aggregate(panel.take(rows), aggregation, **options)


def screen_ratios(ratios, aggregation="judgments"):
    panel = build_panel(ratios)
    return screen_respondents(panel, aggregate(panel, aggregation, intervals=False))


def cluster_ratios(ratios, aggregation="judgments"):
    panel = build_panel(ratios)
    group = aggregate(panel, aggregation, intervals=False)
    aggregate_subset = build_subset_aggregator(panel, aggregation, intervals=False)
    return find_respondent_clusters(group, screen_respondents(panel, group), aggregate_subset)


def _build_generator(draw_effects, **options):
    return lambda rng, size, n: generate_ratios(
        rng, build_log_weights(n) + draw_effects(rng, size, n), **options
    )


def _build_mixture_generator(generate_others, share):
    def generate(rng, size, n):
        count = round(share * size)
        attentive = generate_attentive(rng, size - count, n, span=9, respondent_sd=0.3)
        return np.vstack([attentive, generate_others(rng, count, n)])

    return generate


# Generators (rng, size, n) of panels without clusters. The keys are the row labels in docs/screening.md.
SINGLE_CLUSTER_GENERATORS = {
    "same taste": _build_generator(lambda rng, size, n: np.zeros((size, n))),
    "taste spread 0.4": _build_generator(lambda rng, size, n: rng.normal(0, 0.4, (size, n))),
    "taste spread 0.8": _build_generator(lambda rng, size, n: rng.normal(0, 0.8, (size, n))),
    "taste spread 1.5, often capped": _build_generator(lambda rng, size, n: rng.normal(0, 1.5, (size, n))),
    "correlated tastes": _build_generator(
        lambda rng, size, n: (
            rng.normal(0, 0.8, (size, 1)) * rng.normal(size=n) + rng.normal(0, 0.2, (size, n))
        )
    ),
    "skewed tastes": _build_generator(lambda rng, size, n: rng.exponential(0.8, (size, n))),
    "skewed along one line": _build_generator(
        lambda rng, size, n: -rng.exponential(1, (size, 1)) * build_log_weights(n)
    ),
    "heavy-tailed tastes": _build_generator(lambda rng, size, n: 0.5 * rng.standard_t(3, (size, n))),
    "grades 1, 3, 5, 7, 9": _build_generator(
        lambda rng, size, n: rng.normal(0, 0.6, (size, n)), residual_sd=0.2, scale="saaty9"
    ),
    "20 % random": _build_mixture_generator(generate_random, 0.2),
    "30 % all equal": _build_mixture_generator(lambda rng, size, n: np.ones((size, count_pairs(n))), 0.3),
}
