"""The report as a self-contained HTML file."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from ahpkit.formatting import RIGHT_TO_LEFT_RUN
from ahpkit.report import document
from ahpkit.report.builder import build_report
from ahpkit.report.charts import svg_renderer
from ahpkit.report.sensitivity_sliders import SliderPanel
from ahpkit.report.tables.spec import Table, format_text
from ahpkit.version import VERSION
lazy from ahpkit.analysis.results import Analysis

# The long tables share a budget of rows. The workbook has no such limit.
_ROW_BUDGET, _MIN_ROWS_PER_TABLE, _MAX_ROWS_PER_TABLE = 4000, 25, 200


def render_html(analysis: Analysis, *, show_ids: bool = False) -> str:
    """Return the report as an HTML document. The output is deterministic.

    `show_ids` shows respondents' IDs and the locations of the reader's notes. Both can hold personal names.

    >>> import ahpkit
    >>> study = ahpkit.Model.hierarchy("Trip", ["Cost", "Time"]).study({"Trip": {("Cost", "Time"): 3}})
    >>> "Cost ranks first" in render_html(ahpkit.analyze(study))
    True
    """
    return render_document(build_report(analysis, show_ids=show_ids))


def render_document(report: document.Report) -> str:
    long_table_count = sum(len(table) > _MIN_ROWS_PER_TABLE for table in report.tables)
    max_rows = max(_MIN_ROWS_PER_TABLE, min(_MAX_ROWS_PER_TABLE, _ROW_BUDGET // max(long_table_count, 1)))
    return _load_template().render(report=report, max_rows=max_rows).lstrip()


@cache
def build_content_security_policy() -> str:
    """Return the policy of every report, which allows its inline style and script and no network request."""

    def hash_asset(name: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(_read_asset(name).encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {hash_asset('report.css')}; script-src {hash_asset('report.js')}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )


def _read_asset(name: str) -> Markup:
    return Markup((files("ahpkit.report") / "static" / name).read_text(encoding="utf-8"))


def _escape_sentence(text: str) -> Markup:
    """Escape `text`, and isolate right-to-left names so that they do not reorder it."""
    escaped = escape(format_text(text))
    return escaped if text.isascii() else Markup(RIGHT_TO_LEFT_RUN.sub(r"<bdi>\g<0></bdi>", str(escaped)))


def _escape_name(text: str) -> Markup:
    """Escape a standalone name, and isolate its text direction."""
    return _escape_sentence(text) if text.isascii() else Markup("<bdi>{}</bdi>").format(format_text(text))


@cache
def _load_template() -> Template:
    environment = Environment(
        loader=PackageLoader("ahpkit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(sentence=_escape_sentence, name=_escape_name, single_line=format_text)
    environment.tests.update(instance=isinstance)
    environment.globals.update(
        svg=svg_renderer,
        document=document,
        Table=Table,
        SliderPanel=SliderPanel,
        version=VERSION,
        style=_read_asset("report.css"),
        script=_read_asset("report.js"),
        policy=Markup(build_content_security_policy()),
    )
    return environment.get_template("page.html")
