"""Simulations of adaptive questions, for docs/adaptive.md: `python -m benchmarks.adaptive_checks`."""

import argparse

import numpy as np

from ahpkit import Questionnaire, analyze
from ahpkit.analysis.pair_selection import PairSelector
from ahpkit.progress import track_progress
from tests.support import adaptive

RESPONDENT_COUNT, BETWEEN_RESPONDENT_SD = 40, 0.45


def _format_ratio(pairs: np.ndarray) -> str:
    """Format the ratio of the means of two paired columns, with its standard error."""
    numerator, denominator = pairs.mean(axis=0)
    ratio = numerator / denominator
    error = np.std(pairs @ [1, -ratio]) / denominator / np.sqrt(len(pairs))
    return f"{numerator:.4f} / {denominator:.4f} = {ratio:.3f} (s.e. {error:.3f})"


def check_regret(run_count: int, seed: int) -> None:
    for shape in ((6, 5), (8, 8)):
        model, rng = adaptive.build_model(*shape), np.random.default_rng(seed)
        selector, regrets = PairSelector(model), []
        for _ in track_progress(range(run_count), f"regret, {shape}"):
            ratios = adaptive.draw_ratios(model, adaptive.draw_log_weights(model, rng), rng)
            half = adaptive.answer_adaptively(selector, ratios, len(ratios) // 2)
            complete = [(*pair, ratio) for pair, ratio in ratios.items()]
            regrets.append([adaptive.compute_expected_regret(model, rows, rng) for rows in (half, complete)])
        print(f"{shape}: regret {_format_ratio(np.array(regrets))}")


def check_stopping(run_count: int, seed: int) -> None:
    model, rng = adaptive.build_model(6, 5), np.random.default_rng(seed)
    selector = PairSelector(model)
    for residual_sd in (0.25, 0.45, 0.7):
        outcomes = []
        for _ in track_progress(range(run_count // 10), f"stopping, residual SD {residual_sd}"):
            log_weights = adaptive.draw_log_weights(model, rng)
            ratios, judgments, estimate = adaptive.draw_ratios(model, log_weights, rng, residual_sd), [], None
            while not (estimate and estimate.is_settled):
                [pair] = selector.select_pairs(judgments)
                judgments.append((*pair, ratios[pair]))
                estimate = selector.estimate_winner(judgments)
            true_winners = adaptive.draw_true_scores(model, judgments, rng, residual_sd).argmax(axis=1)
            final_winner = selector.estimate_winner([(*pair, ratio) for pair, ratio in ratios.items()]).winner
            correct_share = np.mean(true_winners == model.alternatives.index(estimate.winner))
            outcomes.append(
                (estimate.probability, correct_share, estimate.winner == final_winner, len(judgments))
            )
        stated, correct, unchanged, pair_count = np.mean(outcomes, axis=0)
        print(
            f"residual SD {residual_sd}: stopped at {pair_count:.0f} pairs; stated {stated:.1%}, "
            f"correct {correct:.1%}, unchanged by the other pairs {unchanged:.1%}"
        )


def check_surveys(run_count: int, seed: int) -> None:
    for shape in ((9, 0), (7, 4)):
        model, rng = adaptive.build_model(*shape), np.random.default_rng(seed)
        selector, shortened, outcomes = PairSelector(model), Questionnaire.of(model, short=True), []
        for run in track_progress(range(run_count * 3 // 20), f"surveys, {shape}"):
            log_weights, ratios, fixed = adaptive.draw_log_weights(model, rng), [], []
            for respondent in range(RESPONDENT_COUNT):
                effects = adaptive.draw_log_weights(model, rng, BETWEEN_RESPONDENT_SD)
                ratios.append(
                    adaptive.draw_ratios(model, list(map(np.add, log_weights, effects, strict=True)), rng)
                )
                prompts = shortened.list_respondent_prompts(f"{run} {respondent}")
                pairs = [(index, min(i, j), max(i, j)) for index, i, j in prompts]
                fixed.append([(*pair, ratios[-1][pair]) for pair in pairs])
            planned = adaptive.run_adaptive_survey(selector, ratios, shortened.pair_count, run)
            truth = adaptive.compute_outputs(log_weights)
            outcomes.append([_evaluate_survey(model, judgments, truth) for judgments in (planned, fixed)])
        (_, coverage, bias), (_, fixed_coverage, _) = np.mean(outcomes, axis=0)
        print(
            f"{shape}: error {_format_ratio(np.array(outcomes)[..., 0])}; coverage {coverage:.1%} "
            f"against {fixed_coverage:.1%}; bias of the true leader {bias:+.4f}"
        )


def _evaluate_survey(model, judgments, truth) -> tuple[float, float, float]:
    analysis = analyze(adaptive.build_study(model, judgments))
    result = analysis.decision if model.alternatives else analysis.comparisons[0]
    errors = (result.scores if model.alternatives else result.weights) - truth
    lower, upper = result.intervals.T
    return np.abs(errors).sum(), ((lower <= truth) & (truth <= upper)).mean(), errors[truth.argmax()]


CHECKS = {"regret": check_regret, "stopping": check_stopping, "surveys": check_surveys}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=CHECKS)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.names or CHECKS:
        CHECKS[name](options.runs, options.seed)
