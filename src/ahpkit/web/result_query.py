"""The controls of the results, which are the query string of every page and download that shows results."""

from dataclasses import dataclass
from typing import Literal

from ahpkit.analysis.options import Settings
from ahpkit.report.charts.export import DEFAULT_DPI, FigureFormat, FigureOptions
from ahpkit.web.option_fields import FormValues, OptionField, list_option_fields, parse_options


@dataclass(frozen=True, kw_only=True)
class ResultQuery:
    """The options that only the web app has, or that the command line has for its output.

    Parameters
    ----------
    people
        Whether unfinished surveys count.
    answers
        Whether changes that were made in the review step count.
    show_ids
        Show respondents' IDs and the titles of matrices in reports, instead of numbers.
    figure_width
        In millimetres, such as 90 for one column of a journal.
    figure_dpi
        The resolution of PNG and TIFF figures.
    figure_title
        Draw each figure's title. A journal wants it in the caption instead.
    """

    people: Literal["all", "finished"] = "all"
    answers: Literal["revised", "first"] = "revised"
    show_ids: bool = False
    figure_width: float | None = None
    figure_dpi: int = DEFAULT_DPI
    figure_title: bool = True

    def build_figure_options(self, format: FigureFormat) -> FigureOptions:
        return FigureOptions(format, self.figure_width, self.figure_dpi, self.figure_title)


def list_result_fields() -> dict[str, OptionField]:
    """Return the controls by name. `exclude` has none here, since the People tab stores it."""
    option_fields = list_option_fields(ResultQuery) | list_option_fields(Settings)
    return {name: field for name, field in option_fields.items() if name != "exclude"}


def select_result_values(values: FormValues) -> FormValues:
    """Return those of `values` that set a control of the results to something other than its default."""
    defaults = {name: field.default_text for name, field in list_result_fields().items()} if values else {}
    return tuple(
        (name, text) for name, text in values if name in defaults and text not in ("", defaults[name])
    )


def parse_result_values(values: FormValues) -> tuple[ResultQuery, Settings]:
    values = select_result_values(values)
    query = ResultQuery(**parse_options(list_option_fields(ResultQuery).values(), values))
    return query, Settings(**parse_options(list_option_fields(Settings).values(), values))
