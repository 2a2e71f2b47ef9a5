"""Writing blank questionnaires, in the format that each path's suffix selects."""

from collections.abc import Iterable
from os import PathLike

lazy from jinja2 import Environment, PackageLoader, StrictUndefined

from ahpkit.errors import AhpError, require_type
from ahpkit.io.atomic import StrPath, check_output_path, to_path, write_files
from ahpkit.io.overwrite import OverwritePolicy
from ahpkit.io.sources.grid import normalize_cell
from ahpkit.io.writers.answer_sheet import render_answer_sheet
from ahpkit.io.writers.qualtrics import render_qualtrics_survey
from ahpkit.survey.questionnaire import Questionnaire
from ahpkit.survey.translation import get_text_direction
lazy from ahpkit.io.models import serialize_model


def _render_form(questionnaire: Questionnaire) -> bytes:
    """Return a self-contained, printable HTML form. Its rows are numbered as in the workbook."""
    environment = Environment(
        loader=PackageLoader("ahpkit.io.writers", "."),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    wording, grades = questionnaire.wording, [round(grade) for grade in questionnaire.grades]
    page = environment.get_template("form.html").render(
        gettext=wording.translations.gettext,
        questionnaire=questionnaire,
        direction=get_text_direction(wording.language),
        grades=grades,
    )
    return page.encode(errors="replace")


def _render_model_file(questionnaire: Questionnaire) -> bytes:
    names = [comparison.name for comparison in questionnaire.comparisons]
    blanks = dict(zip(names, questionnaire.pairs, strict=True))
    study, is_best_worst = questionnaire.get_model().study(), questionnaire.design == "best-worst"
    return serialize_model(study, blanks=blanks, is_best_worst=is_best_worst).encode()


_RENDERERS = frozendict(
    {
        ".xlsx": render_answer_sheet,
        ".html": _render_form,
        ".txt": render_qualtrics_survey,
        ".yaml": _render_model_file,
        ".yml": _render_model_file,
    }
)


def write_questionnaire(
    questionnaire: Questionnaire, paths: StrPath | Iterable[StrPath], *, overwrite: bool = False
) -> None:
    """Write a blank questionnaire to each path, or to none if any exists, since it may contain responses.

    The suffix selects a workbook (.xlsx), a printable form (.html), a Qualtrics import file (.txt),
    or a model file with blanks (.yaml). `overwrite` replaces existing files, except those that are
    read-only or that the model was read from.
    """
    require_type("questionnaire", questionnaire, Questionnaire, "Questionnaire.of(model)")
    if questionnaire.design == "adaptive":
        raise AhpError("A file cannot choose its questions adaptively. Use the web app, or another design.")
    questionnaire.validate_names(normalize_cell)
    if isinstance(paths, str | PathLike) or not isinstance(paths, Iterable):
        paths = [paths]
    output_paths = list(dict.fromkeys(map(to_path, paths)))
    policy = OverwritePolicy(questionnaire.get_model().input_files, overwrite, is_template=True)
    for path in output_paths:
        if path.suffix.lower() not in _RENDERERS:
            raise AhpError(
                f"Cannot write a questionnaire as {path.name}. End its name in .xlsx (a workbook), "
                ".html (a form to print), .txt (for Qualtrics) or .yaml (a model file)."
            )
        check_output_path(path, policy)
    write_files({path: _RENDERERS[path.suffix.lower()](questionnaire) for path in output_paths}, policy)
