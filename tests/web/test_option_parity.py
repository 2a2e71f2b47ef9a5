"""Each option of `analyze`, `repair` and reading has a control in the web app, or a stated reason to have none."""

import inspect
import re
from dataclasses import dataclass, fields, is_dataclass
from typing import Literal, get_args

import pytest

from ahpkit.cli.analyze import run_analyze
from ahpkit.cli.repair import RepairArguments, run_repair
from ahpkit.decision.scoring import SCORING_METHODS
from ahpkit.io import mapping
from ahpkit.web.mapping_form import MAPPING_SECTIONS
from ahpkit.web.option_fields import list_option_fields, parse_options
from ahpkit.web.result_query import list_result_fields
from tests.support.serving import extract_text
from tests.web.test_uploads import SURVEY

# Options whose control is a link or a button, with a pattern that finds it.
LINK_PATTERNS = {
    "exclude": 'name="excluded"',
    "figure_format": r"figures-pdf\.zip",
    "figures": r"figures-svg\.zip",
    "files": 'type="file" name="file"',
    "json": r"(report|repaired)\.json",
    "layout": "layout=wide",
    "output": r"repaired\.xlsx",
    "people": '/people"',
    "report": r"report\.xlsx",
    "table_format": r"tables-tex\.zip",
    "tables": r"tables-csv\.zip",
}
REASONS_FOR_NO_CONTROL = {
    "full": "It lengthens the terminal's output; the downloads always hold every change.",
    "overwrite": "The server writes no file, and the browser names each download.",
}


def list_control_names(command):
    """Yield the name that the control of each of the command's options has."""
    for name, parameter in inspect.signature(command).parameters.items():
        if options_type := next(filter(is_dataclass, get_args(parameter.annotation)), None):
            prefix = "repair_" if options_type is RepairArguments else ""
            yield from (prefix + field.name for field in fields(options_type))
        else:
            yield name


@pytest.fixture(scope="module")
def pages(server):
    path = server.upload_file("survey.csv", SURVEY)
    responses = [
        server.get(path + page) for page in ("", "/results", "/reading", "/people", "/repair", "/proposals")
    ]
    study = server.create_study()
    study.create_links("Ana")
    return [
        *responses,
        *map(server.get, ("/", "/new")),
        *map(study.get, ("", "/people", "/repair", "/results")),
    ]


@pytest.mark.parametrize("command", [run_analyze, run_repair])
def test_each_option_has_control_or_reason(pages, command):
    markup, names = "".join(page.text for page in pages), list(list_control_names(command))
    assert len(names) > 20
    for name in set(names) - set(REASONS_FOR_NO_CONTROL):
        assert re.search(LINK_PATTERNS.get(name, f'<(input|select|textarea) [^>]*name="{name}"'), markup), (
            name
        )


def test_no_page_names_a_flag(pages):
    for page in pages:
        assert page.status_code == 200 and not re.search(r"--[a-z]", extract_text(page)), page.url


def test_registered_method_becomes_a_choice(monkeypatch):
    monkeypatch.setitem(SCORING_METHODS, "new", SCORING_METHODS["ideal"])
    assert list_result_fields()["synthesis"].choices["new"] == "Ideal synthesis"


def test_new_option_gets_control_from_its_declaration():
    @dataclass
    class Options:
        """Options.

        Parameters
        ----------
        tie_rule
            What --max-cr does at a tie.
        """

        tie_rule: Literal["keep", "drop"] | None = None
        is_strict: bool = True
        cutoff: float | Literal["auto"] = "auto"

    tie_rule, *_ = option_fields = list_option_fields(Options).values()
    assert (tie_rule.label, tie_rule.help) == ("Tie rule", "What “CR limit” does at a tie.")
    assert list(tie_rule.choices) == ["", "keep", "drop"]
    values = (("tie_rule", ""), ("is_strict", "no"), ("cutoff", "0,5"))
    assert parse_options(option_fields, values) == {"is_strict": False, "cutoff": 0.5}


def test_mapping_form_has_every_section_and_region_key():
    assert set(MAPPING_SECTIONS) == set(mapping._SECTIONS) - {"format"}
    labels = [column.label.lower() for column in MAPPING_SECTIONS["regions"].columns]
    assert labels == ["region", *mapping.RegionOverride._fields]
