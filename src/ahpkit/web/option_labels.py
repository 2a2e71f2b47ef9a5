"""How the owner's pages word options and their values. An option that is not listed gets a label from its name."""

import re
from typing import Any

from ahpkit.analysis.options import SETTING_REGISTRIES
from ahpkit.io.options import parse_code_range
from ahpkit.messages import Option, render_text

REPAIR_PREFIX = "repair_"  # Repair and analysis have options of the same name, and share one URL.

_LABELS = frozendict(
    aggregate="Aggregation",
    answers="Which answers",
    attributes="File of background answers",
    best_worst_model="Best-worst model",
    bocr="BOCR formula",
    budget="Search steps",
    by="Compare groups by",
    codes="Meaning of numbers",
    encoding="Encoding of a text file",
    exclude="Leave out",
    figure_dpi="Figure resolution (dpi)",
    fuzzify="Fuzzify crisp judgments",
    id_column="Column of IDs",
    intervals="Confidence intervals",
    json="Downloads: the report as JSON",
    keep_columns="Columns to keep",
    lock="Answers that must stay",
    matrix="Only this matrix",
    max_cr="CR limit",
    mean="Mean of priorities",
    method="Priority method",
    negative="A negative number favours",
    people="Whose answers",
    pool="Matrices are respondents",
    repair_method="Repair method",
    rescale="Rescaling",
    sheet="Sheet of a workbook",
    show_ids="IDs in reports",
    synthesis="Scoring method",
    triangle="Triangle to read",
    weight_column="Column of respondent weights",
)
_VALUE_LABELS = frozendict(
    {
        ("aggregate", "judgments"): "AIJ: geometric mean of judgments",
        ("aggregate", "priorities"): "AIP: mean of priorities",
        ("answers", "revised"): "After the review",
        ("answers", "first"): "As first given",
        ("codes", "proportions"): "Proportions",
        ("codes", "ratios"): "Ratios",
        ("negative", "first"): "The first item",
        ("negative", "second"): "The second item",
        ("people", "all"): "Everybody",
        ("people", "finished"): "Those who finished",
    }
)
_COMMAND_LABELS = frozendict(
    repair="the Repair tab", convert="the download of the judgments", inspect="the Reading tab"
)
_FLAG = re.compile(r"(?<![\w-])--([a-z][a-z-]+)")
_COMMAND = re.compile(r"`ahpkit (\w+)[^`]*`")


def get_option_label(name: str) -> str:
    base_name = name.removeprefix(REPAIR_PREFIX)
    return _LABELS.get(name) or _LABELS.get(base_name) or base_name.replace("_", " ").capitalize()


def get_value_label(name: str, value: object) -> str:
    """Return the label of one choice: from the list above, from the option's registry, or the value itself."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    text = str(value)
    if name == "codes" and (code_range := parse_code_range(text)):
        return "Positions from {} (first item) to {} (second item)".format(*code_range)
    registry: Any = SETTING_REGISTRIES.get(name, {})
    entry = registry.get(text)
    description = getattr(entry, "description", "").removeprefix("the ")
    return _VALUE_LABELS.get((name, text)) or description[:1].upper() + description[1:] or text


def format_form_field(option: Option) -> str:
    """Format an option as the label of its control, with the choice to make there."""
    label = f"“{get_option_label(option.name)}”"
    return label if option.value is None else f"{label} set to “{get_value_label(option.name, option.value)}”"


def format_page_text(text: str) -> str:
    """Render a `Message` for a page, which names controls and tabs in place of options and commands."""
    text = render_text(text, format_form_field)
    return _COMMAND.sub(lambda match: _COMMAND_LABELS.get(match[1], match[0]), text)


def format_help(text: str) -> str:
    """Reword the help of a command-line option for a form."""
    return _FLAG.sub(
        lambda match: f"“{get_option_label(match[1].replace('-', '_'))}”", " ".join(text.split())
    )
