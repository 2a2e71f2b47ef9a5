"""Table 3 of Kurata and Hamada (2018): each method's estimation error on panels with known priorities."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
lazy from joblib import Parallel, cpu_count, delayed

from ahpkit._typing import Floats
from ahpkit.errors import AhpError, require_choice
from ahpkit.experiments.kurata_hamada_cases import CASES, SCALE, Case, compute_estimation_error, draw_case
from ahpkit.group.aggregate import aggregate
from ahpkit.group.aggregators.registry import AGGREGATORS, DEFAULT_AGGREGATION
from ahpkit.group.dpm import fit_dpm
from ahpkit.matrix.priority_methods import PRIORITY_METHODS, compute_weights
from ahpkit.matrix.validation import require_valid_seed
from ahpkit.messages import Option
from ahpkit.progress import track_progress
from ahpkit.result import Result

_MAX_RUNS = 100_000
_MAX_RESPONDENT_SD = 3.0
_BATCH_SIZE = 25  # The runs that share a random stream. It is fixed, so results do not depend on `workers`.

_DPM_VARIANTS: frozendict[str, dict[str, Any]] = frozendict(
    {f"dpm-{alpha:g}": {"alpha": alpha} for alpha in (0, 0.01, 0.1, 0.2, 0.3, 0.4, 0.5)}
) | {"dpm-auto": {"alpha": "auto"}, "dpm-fitted": {"spread": "fitted"}}
# The rows of the paper's Table 3, followed by ahpkit's additions.
DEFAULT_METHODS = ("eigenvector", "geometric", "harmonic", "ppm", *_DPM_VARIANTS, DEFAULT_AGGREGATION)


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Result):
    """Each method's error on the same simulated panels.

    Attributes
    ----------
    run_errors : ndarray (methods, cases, runs)
        The summed absolute error of the priorities, with the first fixed at 1.
    """

    methods: tuple[str, ...]
    cases: tuple[Case, ...]
    run_errors: Floats
    taste: float
    seed: int

    @property
    def runs(self) -> int:
        """The number of panels drawn for each case."""
        return self.run_errors.shape[-1]

    @property
    def errors(self) -> Floats:
        """The mean error (methods, cases): the paper's Table 3."""
        return self.run_errors.mean(axis=-1)

    @property
    def standard_errors(self) -> Floats:
        """The standard error (methods, cases) of each mean."""
        return self.run_errors.std(axis=-1, ddof=1) / np.sqrt(self.runs)

    @property
    def caption(self) -> str:
        taste = (
            f", with a between-respondent standard deviation of {self.taste:g} in logs" if self.taste else ""
        )
        return f"Mean summed absolute error over {self.runs:,} runs of each case{taste}; seed {self.seed}."


def simulate(
    runs: int = 200,
    *,
    cases: Sequence[Case] | None = None,
    methods: Sequence[str] | None = None,
    taste: float = 0.0,
    seed: int = 0,
    workers: int | None = None,
) -> Simulation:
    """Repeat the simulation of Kurata and Hamada (2018), section 3.2, with its methods and ahpkit's.

    A case's panels depend only on `seed` and `taste`, whichever other cases, methods and workers are used.

    Parameters
    ----------
    runs : panels drawn for each case; the paper has 200
    cases : any of "I" to "VIII"; all by default
    methods : by default the paper's rows, "dpm-auto", "dpm-fitted" and "robust"
        A priority method is applied to the geometric-mean matrix, and an aggregator runs with its defaults.
        "dpm-0", "dpm-0.01" and "dpm-0.1" to "dpm-0.5" are the paper's model at that alpha. "dpm-auto"
        selects alpha, and "dpm-fitted" fits the bandwidth at alpha 0.2.
    taste : the between-respondent standard deviation of the log priorities
    workers : processes to use; by default, one for each core

    Examples
    --------
    >>> table = simulate(25, cases=["VI"], methods=["geometric", "dpm-0.2"])
    >>> table.errors.shape, bool(table.errors[1, 0] < table.errors[0, 0])
    ((2, 1), True)
    """
    case_names = _resolve_names("case", tuple(CASES) if cases is None else cases, CASES)
    valid_methods = [*PRIORITY_METHODS, *_DPM_VARIANTS, *AGGREGATORS]
    method_names = _resolve_names("method", DEFAULT_METHODS if methods is None else methods, valid_methods)
    if not (isinstance(runs, Integral) and 2 <= int(runs) <= _MAX_RUNS):
        raise AhpError(f"A simulation has 2 to {_MAX_RUNS:,} runs; got {runs!r}. The paper has 200.")
    if not (isinstance(taste, Real) and 0 <= float(taste) <= _MAX_RESPONDENT_SD):
        raise AhpError(
            t"{Option('taste')} must be a standard deviation from 0 to {_MAX_RESPONDENT_SD:g}; got {taste!r}."
        )
    require_valid_seed(seed)
    if not (workers is None or (isinstance(workers, Integral) and int(workers) >= 1)):
        raise AhpError(t"{Option('workers')} must be at least 1; got {workers!r}. Omit it to use every core.")
    batches = [(case, start) for case in case_names for start in range(0, runs, _BATCH_SIZE)]
    jobs = Parallel(min(workers or cpu_count(), cpu_count(), len(batches)), return_as="generator")(
        delayed(_run_batch)(case, start, min(_BATCH_SIZE, runs - start), method_names, taste, seed)
        for case, start in batches
    )
    errors = np.hstack(list(track_progress(jobs, "Simulating", len(batches))))
    run_errors = errors.reshape(len(method_names), len(case_names), runs)
    return Simulation(method_names, case_names, run_errors, float(taste), seed)


def _resolve_names[Name: str](
    kind: str, requested: Sequence[Name], valid_names: Collection[Name]
) -> tuple[Name, ...]:
    names: Any = [requested] if isinstance(requested, str) else requested
    for name in names:
        require_choice(kind, name, valid_names)
    if not len(names):
        raise AhpError(f"There is no {kind} to simulate. Choose from: {', '.join(valid_names)}.")
    return tuple(dict.fromkeys(names))


def _run_batch(case: Case, start: int, count: int, methods: Sequence[str], taste: float, seed: int) -> Floats:
    rng = np.random.default_rng([seed, list(CASES).index(case), start])
    panels = draw_case(case, _BATCH_SIZE, rng, taste=taste)[:count]
    return np.array([compute_estimation_error(_estimate_weights(method, panels)) for method in methods])


def _estimate_weights(method: str, panels: Floats) -> Floats:
    if method in PRIORITY_METHODS:
        return compute_weights(np.exp(np.log(panels).mean(axis=1)), method)
    if method in _DPM_VARIANTS:
        return np.array([fit_dpm(panel, scale=SCALE, **_DPM_VARIANTS[method]).weights for panel in panels])
    options: dict[str, Any] = {"scale": SCALE} if "scale" in AGGREGATORS[method].options_type.keywords else {}
    return np.array([aggregate(panel, method, intervals=False, **options).weights for panel in panels])
