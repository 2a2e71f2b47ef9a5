"""Listing and plotting the figures of a result."""

lazy from matplotlib.figure import Figure

from ahpkit.errors import AhpError, require_choice, require_type
from ahpkit.report.charts.registry import get_charts
from ahpkit.result import Result
lazy from ahpkit.report.charts.matplotlib_renderer import render_figure


def kinds(result: Result) -> list[str]:
    """Return the kinds of figure that ``result.plot`` accepts, the default first."""
    require_type("result", result, Result, "ahpkit.priorities or ahpkit.analyze")
    return list(get_charts(result))


def plot_result(result: Result, kind: str | None = None) -> Figure:
    """Render a result's main figure, or the one that `kind` names.

    Examples
    --------
    >>> import ahpkit
    >>> result = ahpkit.priorities({("Cost", "Time"): 3})
    >>> kinds(result)
    ['weights', 'matrix']
    >>> plot_result(result).get_label()
    'Bar chart. Weights: Cost 75.0% and Time 25.0%.'
    """
    charts = get_charts(result)
    if not charts:
        raise AhpError(t"There is nothing to draw. {result.caption}")
    kind = next(iter(charts)) if kind is None else kind
    require_choice("kind of figure", kind, charts)
    return render_figure(charts[kind]())
