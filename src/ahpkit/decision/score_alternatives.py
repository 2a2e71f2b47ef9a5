"""Scoring a table of measured alternatives, for one vector of weights or a batch of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any, Literal

import numpy as np

from ahpkit._typing import Floats, Ints
from ahpkit.decision import promethee
from ahpkit.decision.distance_methods import combine_vikor_terms
from ahpkit.decision.ranks import compute_ranks
from ahpkit.decision.scaling import LeafPriorities, Scaling, build_priority_table, orient_measurements
from ahpkit.decision.scoring import PROMETHEE, TOPSIS, VIKOR, TwoStageScores
from ahpkit.errors import AhpError, require_choice
from ahpkit.formatting import format_count, format_list
from ahpkit.result import Result

type Parameters = float | Sequence[float | None] | None

_MAX_MAGNITUDE = 1e100  # Squares of such values cannot overflow.
# Each method's name in captions, its scoring function, and its normalizations with the default first.
_METHODS: frozendict[str, tuple[str, TwoStageScores, tuple[Scaling, ...]]] = frozendict(
    {
        "topsis": ("TOPSIS", TOPSIS, ("vector", "min-max")),
        "vikor": ("VIKOR", VIKOR, ("min-max",)),
        "promethee": ("PROMETHEE II", PROMETHEE, ("none",)),
        "weighted-sum": ("a weighted sum", TwoStageScores(np.asarray, np.matmul), ("sum", "max", "min-max")),
    }
)


@dataclass(frozen=True, eq=False, repr=False)
class AlternativeScores(Result):
    """The result of `score_alternatives`. `scores` has shape (..., m), and its values are not shares."""

    alternatives: tuple[str, ...]
    scores: Floats
    method: str
    normalization: str

    @property
    def lower_is_better(self) -> bool:
        """Whether the lowest score ranks first, as in VIKOR."""
        return self.method == "vikor"

    @cached_property
    def ranks(self) -> Ints:
        """Each alternative's rank (..., m), from 1. Equal scores share the better rank."""
        return compute_ranks(-self.scores if self.lower_is_better else self.scores)

    def _get_named_values(self) -> tuple[Sequence[str], Floats]:
        return self.alternatives, self.scores

    @property
    def caption(self) -> str:
        normalization = "" if self.normalization == "none" else f" with {self.normalization} normalisation"
        return (
            f"Scores of {format_count(len(self.alternatives), 'alternative')} by {_METHODS[self.method][0]}"
            f"{normalization}; {'lower' if self.lower_is_better else 'higher'} is better."
        )


def score_alternatives(
    values: Any,
    weights: Any,
    method: Literal["topsis", "vikor", "promethee", "weighted-sum"] = "topsis",
    *,
    maximize: Any = True,
    normalization: Literal["vector", "min-max", "sum", "max"] | None = None,
    v: float = 0.5,
    preference: str | Sequence[str] = "usual",
    q: Parameters = None,
    p: Parameters = None,
    s: Parameters = None,
) -> AlternativeScores:
    """Score m alternatives that are measured on k criteria.

    Parameters
    ----------
    values : array or DataFrame (m, k)
    weights : array (..., k), such as ``group.draws()``; only their ratios count
        With a DataFrame of `values`, a dict, Series or DataFrame is matched to its columns by name.
    maximize : whether more is better: one bool, or one for each criterion
    normalization : for "topsis", "vector" (default) or "min-max"; for "weighted-sum", "sum" (default), "max"
        or "min-max". "sum" and "max" take the reciprocals of a criterion that is minimised.
    v : for "vikor", the weight of the total regret S against the maximum regret R
    preference, q, p, s : for "promethee", each one value or one for each criterion
        "usual", "u-shape" (indifference threshold q), "v-shape" (preference threshold p), "level" (q, p),
        "linear" (q, p) or "gaussian" (s). Thresholds are in the criterion's unit.

    Examples
    --------
    >>> risk_and_height = [[1, 3000], [2, 3750], [5, 4500]]
    >>> scored = score_alternatives(risk_and_height, [0.5, 0.5], "topsis", maximize=[False, True])
    >>> scored.scores.round(3).tolist(), scored.ranks.tolist()
    ([0.762, 0.722, 0.238], [1, 2, 3])
    """
    require_choice("method", method, _METHODS)
    _, stages, scalings = _METHODS[method]
    require_choice(f"normalization for {method}", scaling := normalization or scalings[0], scalings)
    if not (isinstance(v, Real) and 0 <= v <= 1) or (v != 0.5 and method != "vikor"):
        raise AhpError(f"`v` is a number from 0 to 1, for the method 'vikor'; got {v!r} for {method!r}.")
    has_preferences = not (isinstance(preference, str) and preference == "usual" and q is p is s is None)
    if has_preferences and method != "promethee":
        raise AhpError(f"`preference`, `q`, `p` and `s` are for the method 'promethee', not {method!r}.")
    table = _convert_array("values", values)
    if table.ndim != 2:
        raise AhpError(
            f"`values` needs a row for each alternative and a column for each criterion; got shape {table.shape}."
        )
    names = list(values.columns) if hasattr(values, "columns") else None
    criteria = names or list(range(table.shape[1]))
    weight_array = _validate_weights(_align_labels("weights", weights, names), len(criteria))
    columns = []
    for criterion, column, is_benefit in zip(
        criteria, table.T, _validate_directions(maximize, names, len(criteria)), strict=True
    ):
        if (oriented := orient_measurements(column, is_benefit, scaling)) is None:
            raise AhpError(
                f"Column {criterion!r} of `values` holds {column.min():g}, which has no ratio to the other "
                "values. Use normalization='min-max', which accepts 0 and negative values."
            )
        columns.append(LeafPriorities(oriented, scaling))
    scaled = build_priority_table(columns)
    if has_preferences:
        terms = _compute_preference_flows(scaled, names, preference=preference, q=q, p=p, s=s)
    else:
        terms = stages.to_terms(scaled)
    combine_terms = partial(combine_vikor_terms, v=v) if method == "vikor" else stages.combine_terms
    scores = combine_terms(weight_array.reshape(-1, len(criteria)), terms).reshape(
        *weight_array.shape[:-1], -1
    )
    labels = getattr(values, "index", None) if names else None
    alternatives = tuple(map(str, range(1, len(table) + 1) if labels is None else labels))
    return AlternativeScores(alternatives, scores, method, scaling)


def _convert_array(name: str, data: Any) -> Floats:
    try:
        array = np.asarray(data, np.float64)
    except TypeError, ValueError:
        raise AhpError(
            f"`{name}` must be a rectangular array of numbers; put labels in a DataFrame's index."
        ) from None
    if not array.size:
        raise AhpError(f"`{name}` is empty.")
    if not (is_valid := np.abs(array) < _MAX_MAGNITUDE).all():
        indices = format_list((str(tuple(index)) for index in np.argwhere(~is_valid).tolist()), 20)
        raise AhpError(f"`{name}` is blank or not finite at {indices}. Fill in each, or drop its row.")
    return array


def _align_labels(name: str, data: Any, criteria: list[Any] | None) -> Any:
    """Return a dict, Series or DataFrame in the order of `criteria`; anything else unchanged."""
    if not hasattr(data, "keys"):
        return data
    if criteria is None:
        if isinstance(data, dict):
            raise AhpError(
                f"`{name}` is a dict, but `values` has no column names. Give a list, or a DataFrame."
            )
        return data
    if set(data.keys()) != set(criteria):
        expected, actual = (format_list(map(str, keys), quote=True) for keys in (criteria, data.keys()))
        raise AhpError(
            f"`{name}` names {actual}, but the columns of `values` are {expected}. Use the same names."
        )
    return data[criteria] if hasattr(data, "columns") else [data[criterion] for criterion in criteria]


def _validate_weights(weights: Any, criterion_count: int) -> Floats:
    array = _convert_array("weights", weights)
    if array.shape[-1:] != (criterion_count,):
        raise AhpError(
            f"`weights` has shape {array.shape}, but `values` has {criterion_count} columns. Give one for each."
        )
    totals = array @ np.ones(criterion_count)
    if array.min() < 0 or not totals.all():
        raise AhpError("`weights` must be 0 or more, and not all 0. For a cost, use `maximize`.")
    return array / totals[..., None]


def _expand_option(name: str, option: Any, criteria: list[Any] | None, count: int) -> list[Any]:
    """Return one value of `option` for each criterion."""
    values = np.asarray(_align_labels(name, option, criteria), object)
    if values.shape not in ((), (count,)):
        raise AhpError(f"`{name}` takes one value, or one for each of the {count} criteria; got {option!r}.")
    return list(np.broadcast_to(values, count))


def _validate_directions(maximize: Any, criteria: list[Any] | None, count: int) -> list[bool]:
    directions = _expand_option("maximize", maximize, criteria, count)
    # Other libraries write a cost as -1 or "min", which are both truthy.
    if not all(direction in (True, False) for direction in directions):
        raise AhpError(
            f"`maximize` takes True where more is better and False where less is; got {maximize!r}."
        )
    return directions


def _compute_preference_flows(scaled: Floats, criteria: list[Any] | None, **options: Any) -> Floats:
    expanded = [_expand_option(name, option, criteria, len(scaled)) for name, option in options.items()]
    flows = []
    for row, preference, *parameters in zip(scaled, *expanded, strict=True):
        require_choice("preference", preference, promethee.PREFERENCE_FUNCTIONS)
        provided = dict(zip("qps", parameters, strict=True))
        required = {name: provided[name] for name in promethee.PREFERENCE_FUNCTIONS[preference][1]}
        is_valid = all(isinstance(value, Real) and 0 <= float(value) < np.inf for value in required.values())
        if not is_valid or required.get("p", np.inf) <= required.get("q", 0) or required.get("s") == 0:
            raise AhpError(
                f"The {preference} preference needs {format_list(required)}, with 0 <= q < p and s > 0; got {required}."
            )
        flows.append(promethee.compute_flows(row, preference, *parameters))
    if set(expanded[0]) == {"usual"} and any(
        value is not None for values in expanded[1:] for value in values
    ):
        raise AhpError(
            "The usual preference has no thresholds. Set `preference`, such as 'linear', to use them."
        )
    return np.array(flows)
