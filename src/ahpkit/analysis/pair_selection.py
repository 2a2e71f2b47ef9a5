"""Adaptive questions for a model: which pairs to ask next, and how certain the winner is so far."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from numbers import Integral
from typing import NamedTuple

import numpy as np

from ahpkit._typing import Floats
from ahpkit.analysis.decision.pipeline import build_solver
from ahpkit.errors import AhpError, require_type
from ahpkit.matrix.graph import label_components
from ahpkit.study.alignment import align_comparison
from ahpkit.study.hierarchy_inference import infer_model
from ahpkit.study.model import Model
from ahpkit.study.study import Study
from ahpkit.survey import design
from ahpkit.survey.adaptive import GreedyDesign, PairIndex, compute_output_variances, weight_rivals
from ahpkit.survey.posterior import Posterior, sum_judgments

type Judgment = tuple[int, int, int, float]  # (comparison, i, j, ratio)
type PooledJudgment = tuple[int, int, int, float, float]  # (comparison, i, j, mean log ratio, count)

MAX_ADAPTIVE_CELLS = 5_000  # The number of comparisons times the largest item count.
MAX_ADAPTIVE_ITEMS = 200
SETTLED_PROBABILITY = 0.95
# With fewer redundant judgments, the stated probability depends on the prior of the error variance.
_MIN_RESIDUAL_DF = 10
_DRAW_COUNT = 1_000
_FINITE_DIFFERENCE_STEP = 1e-5
_MAX_RIVALS = 50
# For one respondent the weights' variance only breaks ties, as when no alternative has been judged yet.
_TIE_BREAK_SHARE = 1e-6
_SURVEY_WEIGHTS_SHARE = 0.75


class WinnerEstimate(NamedTuple):
    """The leading alternative so far.

    Attributes
    ----------
    probability : the posterior probability that it has the highest score without response error
    is_settled : whether it would stay first with `SETTLED_PROBABILITY`, if all other pairs were judged
    """

    winner: str
    probability: float
    is_settled: bool


class PairSelector:
    """Chooses pairs for one model. Comparisons and items are indices into ``model.comparisons``."""

    def __init__(self, model: Model) -> None:
        self._names = [spec.name for spec in model.comparisons]
        self._item_counts = sizes = [len(spec.items) for spec in model.comparisons]
        if not sizes:
            raise AhpError(
                f"There is nothing to ask about {model.goal!r}. Give at least two items to compare."
            )
        if max(sizes) > MAX_ADAPTIVE_ITEMS or len(sizes) * max(sizes) > MAX_ADAPTIVE_CELLS:
            raise AhpError(
                f"Adaptive questions take up to {MAX_ADAPTIVE_ITEMS} items in a comparison, and up to "
                f"{MAX_ADAPTIVE_CELLS:,} for comparisons times items; got {len(sizes):,} comparisons of up to "
                f"{max(sizes):,} items. Use the shortened design."
            )
        self._is_item = np.arange(max(sizes)) < np.array(sizes)[:, None]
        self._solver = build_solver(model, self._compute_local_weights(np.zeros(self._is_item.shape)))
        self.max_pair_count = sum(n * (n - 1) // 2 for n in sizes)
        self.min_pair_count = sum(len(design.select_balanced_pairs(n, 2)) for n in sizes)

    def _compute_local_weights(self, log_weights: Floats) -> dict[str, Floats]:
        # The floor keeps every link of a network.
        weights = np.exp(np.clip(log_weights, -30, 30)) * self._is_item
        weights /= weights.sum(axis=-1, keepdims=True)
        entries = enumerate(zip(self._names, self._item_counts, strict=True))
        return {name: weights[..., index, :n] for index, (name, n) in entries}

    def _find_winners(self, log_weights: Floats) -> np.ndarray:
        batches = np.array_split(log_weights, 1 + len(log_weights) // (self._solver.batch_size + 1))
        solutions = (self._solver.solve(self._compute_local_weights(batch)) for batch in batches)
        return np.concatenate([solution.scores.argmax(axis=-1) for solution in solutions])

    def _linearize(self, log_weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the leading scores, their gradients and the global weights' (comparisons, n, outputs)."""
        cells, batch_size = np.flatnonzero(self._is_item), min(self._solver.batch_size, 256)
        score_slopes, weight_slopes = [], []
        for start in range(0, len(cells), batch_size):
            batch = cells[start : start + batch_size]
            cases = np.tile(log_weights.ravel(), (len(batch) + 1, 1))  # The last case is not perturbed.
            cases[np.arange(len(batch)), batch] += _FINITE_DIFFERENCE_STEP
            solution = self._solver.solve(self._compute_local_weights(cases.reshape(-1, *log_weights.shape)))
            weights, scores = solution.global_weights, solution.scores
            scores = scores[:, np.argsort(-scores[-1], kind="stable")[:_MAX_RIVALS]]
            score_slopes.append(scores[:-1] - scores[-1])
            weight_slopes.append(weights[:-1] - weights[-1])

        def pad_slopes(slopes: list[Floats]) -> Floats:
            gradients = np.zeros((*log_weights.shape, slopes[0].shape[1]))
            gradients[self._is_item] = np.concatenate(slopes) / _FINITE_DIFFERENCE_STEP
            return gradients

        return scores[-1], pad_slopes(score_slopes), pad_slopes(weight_slopes)

    def _build_objective(self, log_weights: Floats, covariance: Floats, weights_share: float) -> Floats:
        """Return the gradients of the outputs whose total variance the questions should reduce.

        The weights and scores have `weights_share` of that variance, and the winner's margins the rest.
        """
        scores, score_gradients, weight_gradients = self._linearize(log_weights)
        terms = [(np.concatenate([weight_gradients, score_gradients], axis=-1), weights_share)]
        if len(scores) > 1:
            terms.append((weight_rivals(scores, score_gradients, covariance), 1 - weights_share))
        scaled = [
            gradients * np.sqrt(share / compute_output_variances(gradients, covariance).sum())
            for gradients, share in terms
        ]
        return np.concatenate(scaled, axis=-1)

    def _fit_posterior(self, rows: Sequence[PooledJudgment] | Floats) -> Posterior:
        totals = sum_judgments(np.array(rows, np.float64).reshape(-1, 5), self._item_counts)
        return Posterior(totals, self._item_counts)

    def select_pairs(
        self, judgments: Sequence[Judgment] | Floats, count: int = 1, skipped: Iterable[PairIndex] = ()
    ) -> list[PairIndex]:
        """Return one respondent's next `count` pairs (i < j), or fewer if no more are unjudged and unskipped."""
        rows = _convert_judgments(judgments)
        return self._select(rows, count, chain(rows[:, :3].astype(np.intp).tolist(), skipped))

    def _select(self, rows: Floats, count: int, excluded: Iterable[PairIndex]) -> list[PairIndex]:
        posterior = self._fit_posterior(rows)
        greedy = GreedyDesign(self._item_counts, posterior.compute_covariance(), posterior.error_variance)
        greedy.exclude_pairs(excluded)
        gradients = self._build_objective(posterior.mean, greedy.covariance, _TIE_BREAK_SHARE)
        pairs = greedy.generate_pairs(gradients)
        if not posterior.is_linked:
            comparison, i, j = np.nonzero(posterior.totals.counts)
            offsets = comparison * self._is_item.shape[1]
            components = label_components(offsets + i, offsets + j, self._is_item.size)
            pairs = chain(greedy.generate_links(gradients, components.reshape(self._is_item.shape)), pairs)
        return list(islice(pairs, min(count, self.max_pair_count)))

    def plan_respondent(
        self, pooled: Sequence[PooledJudgment], pair_count: int, seed: str
    ) -> list[PairIndex]:
        """Return all pairs for a survey's next respondent, from the other respondents' `pooled` judgments.

        A respondent's own judgments never choose their pairs: a pair would be judged more often by those who
        favour its items, which biases its mean. The list has a cycle through every comparison's items, for CR
        and screening, even if `pair_count` is smaller.
        """
        prior = self._fit_posterior([])
        greedy = GreedyDesign(self._item_counts, prior.compute_covariance(), prior.error_variance)
        pairs = [
            (comparison, i, j)
            for comparison, n in enumerate(self._item_counts)
            for i, j in design.permute_design(n, design.select_balanced_pairs(n, 2), f"{seed} {comparison}")
        ]
        for pair in pairs:
            greedy.add_pair(pair)
        # A draw, not the mean: before any judgment, all alternatives tie and the criteria seem irrelevant.
        rng = np.random.default_rng(zlib.crc32(seed.encode()))
        [log_weights] = self._fit_posterior(pooled).draw_log_weights(1, rng)
        gradients = self._build_objective(log_weights, greedy.covariance, _SURVEY_WEIGHTS_SHARE)
        pairs += islice(greedy.generate_pairs(gradients), max(pair_count - len(pairs), 0))
        return sorted(pairs)

    def estimate_winner(self, judgments: Sequence[Judgment] | Floats) -> WinnerEstimate | None:
        """Return one respondent's winner so far; None without two alternatives, or before all items are linked."""
        alternatives, posterior = (
            self._solver.alternatives,
            self._fit_posterior(_convert_judgments(judgments)),
        )
        if len(alternatives) < 2 or not posterior.is_linked:
            return None
        rng = np.random.default_rng(0)
        draws = posterior.draw_log_weights(_DRAW_COUNT, rng)
        [winner] = self._find_winners(posterior.least_squares[None])
        stability = np.mean(self._find_winners(posterior.draw_final_estimates(draws, rng)) == winner)
        probability = float(np.mean(self._find_winners(draws) == winner))
        max_residual_df = self.max_pair_count - sum(self._item_counts) + len(self._item_counts)
        has_enough_df = posterior.residual_df >= min(_MIN_RESIDUAL_DF, max_residual_df // 4)
        is_settled = bool(has_enough_df and stability >= SETTLED_PROBABILITY)
        return WinnerEstimate(alternatives[winner], probability, is_settled)


def _convert_judgments(judgments: Sequence[Judgment] | Floats) -> Floats:
    """Return rows for `sum_judgments`."""
    rows = np.array(judgments, np.float64).reshape(-1, 4)
    return np.column_stack([rows[:, :3], np.log(rows[:, 3]), np.ones(len(rows))])


def select_next_pairs(study: Study, count: int = 1) -> list[tuple[str, str, str]]:
    """Return the `count` pairs that are most worth asking next, each as (comparison, a, b).

    Pairs that link each comparison's items come first. Then, for a decision, come those most likely to change
    the winner; for weights alone, those that narrow the confidence intervals most. Several respondents'
    judgments are pooled. A pair that every respondent has judged is never returned, so the list can be shorter.

    Examples
    --------
    >>> model = Model.hierarchy("Trip", ["Cost", "Time", "Comfort"])
    >>> select_next_pairs(model.study({"Trip": {("Cost", "Time"): 3}}))
    [('Trip', 'Cost', 'Comfort')]
    """
    require_type("study", study, Study, "Model.study or ahpkit.read")
    if not isinstance(count, Integral) or count < 0:
        raise AhpError(f"count must be a whole number, 0 or more; got {count!r}.")
    model = study.model or _infer_model(study)
    specs = model.comparisons
    if not specs:
        return []
    index_by_name = {spec.name: index for index, spec in enumerate(specs)}
    tables, excluded = [np.empty((0, 4))], []
    for comparison in study.comparisons:
        index = index_by_name[comparison.name]
        panel = align_comparison(comparison, specs[index], allow_subset=True).panel
        indices = np.full(len(panel.value), index), panel.row_index, panel.column_index
        tables.append(np.column_stack([*indices, panel.value]))
        respondent_counts = sum((batch.to_matrices()[1] > 0).sum(axis=0) for _, batch in panel.iter_batches())
        excluded += [(index, i, j) for i, j in np.argwhere(respondent_counts == len(study.respondents))]
    pairs = PairSelector(model)._select(_convert_judgments(np.concatenate(tables)), count, excluded)
    return [(specs[index].name, specs[index].items[i], specs[index].items[j]) for index, i, j in pairs]


def _infer_model(study: Study) -> Model:
    items_by_name = {comparison.name: comparison.items for comparison in study.comparisons}
    if len(items_by_name) == 1:
        return Model(study.comparisons[0].name, items_by_name)
    if (model := infer_model(items_by_name)[0]) is None:
        raise AhpError(
            "The comparisons do not form a hierarchy. Read them with a model file, or use Model.study."
        )
    return model
