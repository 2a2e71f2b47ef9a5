"""``ahpkit new`` and ``ahpkit questionnaire``: blank files for one decision maker, or for a survey."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ahpkit.cli.options import OverwriteFlag
from ahpkit.errors import AhpError
from ahpkit.formatting import format_count
from ahpkit.io.overwrite import MODEL_SUFFIXES
from ahpkit.messages import Option
from ahpkit.report.renderers.terminal import print_blocks
from ahpkit.survey.questionnaire import Questionnaire, VerbalScale
from ahpkit.survey.wording import Wording
lazy from ahpkit.io.models import is_model_file, load_model
lazy from ahpkit.io.sources.csv import decode_text
lazy from ahpkit.io.sources.loading import load_file
lazy from ahpkit.io.sources.workbook import is_workbook
lazy from ahpkit.io.writers.questionnaires import write_questionnaire
lazy from ahpkit.io.writers.study_writer import is_model_implied
lazy from ahpkit.study.model import Model
lazy from ahpkit.study.outline import DEFAULT_GOAL

_MIN_ITEMS_TO_SUGGEST_SHORT = 8
_OUTLINE_SUFFIXES = (".txt", ".md")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_NON_MODEL_SUFFIXES = ("", *_OUTLINE_SUFFIXES, *_TABLE_SUFFIXES)
_FILE_SUFFIXES = (*_OUTLINE_SUFFIXES, *_TABLE_SUFFIXES, ".yaml", ".yml", ".json", ".sdmod")
_DEFAULT_STEM = "questionnaire"
_INSTRUCTIONS = frozendict(
    {
        ".xlsx": "Send each person a copy. Name the files that come back as you want the people to be called.",
        ".html": "Open it in a browser and print it. Copy each person's marks into a copy of the workbook.",
        ".txt": "Import it into Qualtrics. Export the responses as labels or as numeric values.",
    }
)


@Parameter(name="*", group="Questions")
@dataclass(frozen=True, kw_only=True)
class QuestionnaireOptions:
    """The model, design and scale of a questionnaire.

    Parameters
    ----------
    goal
        What the items are compared for. It is also the title.
    alternatives
        The options to choose between, which are compared under each lowest criterion.
    short
        Ask a connected, balanced set of the pairs: 24 instead of 66 for twelve items.
    per_item
        Ask such a set, with each item in this many pairs.
    scale
        The available grades: 1 to 9 (saaty), 1 3 5 7 9 (saaty9) or 1 3 5 7 (saaty7).
    design
        Ask pairs; or the best and the worst item, and then 2n - 3 pairs in place of n(n - 1)/2.
    language
        The language that respondents read: en, es, pt, fr, de, tr, id, ru, zh, ja, ko, ar or fa.
    question
        Your own question for a pair of criteria, such as "Which is the greater risk?".
    alternatives_question
        Your own question for a pair of alternatives.
    grade_labels
        Your own words for the scale's grades: one for each, from 1 (equal) upwards.
    encoding
        The encoding of an outline or a model, such as cp1251. By default it is detected.
    """

    goal: str | None = None
    alternatives: Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)] = ()
    short: bool = False
    per_item: int | None = None
    scale: VerbalScale = "saaty"
    design: Literal["all-pairs", "best-worst"] = "all-pairs"
    language: str = "en"
    question: str | None = None
    alternatives_question: str | None = None
    grade_labels: Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)] = ()
    encoding: str | None = None

    def build_wording(self) -> Wording:
        grades = [1, *map(round, Questionnaire((), self.scale).grades)]
        if self.grade_labels and len(self.grade_labels) != len(grades):
            raise AhpError(
                t"{Option('grade_labels')} needs {len(grades)} labels, for the grades "
                t"{', '.join(map(str, grades))}; got {len(self.grade_labels)}."
            )
        questions = frozendict(important=self.question or "", preferable=self.alternatives_question or "")
        return Wording(self.language, questions, frozendict(zip(grades, self.grade_labels, strict=False)))


def _create_questionnaire(
    items: Sequence[str], options: QuestionnaireOptions | None, paths: Sequence[Path], overwrite: bool
) -> Questionnaire:
    """Build the questionnaire, write it to `paths`, and print its size."""
    options = options or QuestionnaireOptions()
    model = _read_model(items[0], options) if _is_file_argument(items) else _build_model(items, options)
    questionnaire = Questionnaire.of(
        model,
        short=options.short,
        per_item=options.per_item,
        scale=options.scale,
        design=options.design,
        wording=options.build_wording(),
    )
    write_questionnaire(questionnaire, paths, overwrite=overwrite)
    comparisons = questionnaire.comparisons
    pairs = format_count(questionnaire.pair_count, "pair")
    print_blocks(f"{model.goal}: {pairs} in {format_count(len(comparisons), 'comparison')}.")
    max_item_count = max(len(comparison.items) for comparison in comparisons)
    if questionnaire.design == "all-pairs" and max_item_count >= _MIN_ITEMS_TO_SUGGEST_SHORT:
        short_count = Questionnaire.of(model, short=True).pair_count
        print_blocks(f"That is a lot to answer. With --short it is {short_count:,}.")
    return questionnaire


def _print_analyze_command(response_files: str, items: Sequence[str], questionnaire: Questionnaire) -> None:
    """Print the command that analyses `response_files`, with the model file if it cannot be inferred."""
    command = f"Then run: ahpkit analyze {response_files}"
    items_by_comparison = {comparison.name: comparison.items for comparison in questionnaire.comparisons}
    if is_model_implied(questionnaire.get_model(), items_by_comparison):
        print_blocks(command)
    elif _is_file_argument(items) and Path(items[0]).suffix.lower() not in _NON_MODEL_SUFFIXES:
        print_blocks(f"{command} {shlex.quote(items[0])}")
        print_blocks("The model file adds what is not asked. Take any judgments of its own out of it first.")
    else:
        print_blocks(f"{command} model.yaml")
        print_blocks(
            "The answers do not tell the whole hierarchy. For that file, repeat this with --output model.yaml."
        )


def _is_file_argument(items: Sequence[str]) -> bool:
    """Return whether `items` is one path. A single argument with commas is a list, unless it has a suffix."""
    return len(items) == 1 and ("," not in items[0] or items[0].lower().endswith(_FILE_SUFFIXES))


def _parse_names(arguments: Sequence[str]) -> list[str]:
    """Accept one name for each argument, or a single comma-separated argument."""
    names = arguments[0].strip(", ").split(",") if len(arguments) == 1 else arguments
    return [name.strip() for name in names]


def _build_model(items: Sequence[str], options: QuestionnaireOptions) -> Model:
    if not items:
        raise AhpError(
            "Name the items to compare, such as Cost Time Risk, or give an outline or a model file."
        )
    names = _parse_names(items)
    for name in names:
        if name.lower().endswith(_FILE_SUFFIXES) and Path(name).is_file():
            raise AhpError(f"{name} is a file. Give either one file or the names of the items.")
        if name.endswith(","):
            raise AhpError(
                f"{name!r} ends in a comma. Put spaces between names, or the whole list in quotation marks."
            )
    return Model.hierarchy(options.goal or DEFAULT_GOAL, names, _parse_names(options.alternatives))


def _read_model(path: str, options: QuestionnaireOptions) -> Model:
    if path != "-" and not Path(path).suffix and not Path(path).exists():
        raise AhpError(f"{path!r} is not a file, and one item cannot be compared. Name at least two.")
    file = load_file(path)
    if is_model_file(file.name, file.data):
        if options.goal or options.alternatives:
            raise AhpError(f"{file.name} is a model, with its own goal and alternatives. Change them there.")
        if model := load_model(file, encoding=options.encoding).model:
            return model
    if is_workbook(file.data) or Path(path).suffix.lower() in _TABLE_SUFFIXES:
        raise AhpError(
            f"{file.name} is a table. Give an outline (.txt, one name a line) or a model file; "
            "`ahpkit convert FILE --output model.yaml` makes one from judgments."
        )
    try:
        text = decode_text(file.name, file.data, options.encoding)
        model = Model.from_outline(text, _parse_names(options.alternatives), goal=options.goal)
        return model.with_input_files((file.to_input_file(),))
    except AhpError as error:
        raise AhpError(t"In the outline {file.name}: {error.message}") from None


def run_new(
    *items: str,
    output: Path = Path("decision.xlsx"),
    overwrite: OverwriteFlag = False,
    options: QuestionnaireOptions | None = None,
) -> None:
    """Start a decision: write a workbook with drop-down answers, or a model file with blanks.

    Parameters
    ----------
    items
        The criteria to compare; or one file: an outline (a name a line, indented under its parent) or a model.
    output
        The file to create: .xlsx or .yaml.
    """
    suffix = output.suffix.lower()
    if suffix not in (".xlsx", *MODEL_SUFFIXES):
        raise AhpError(
            f"Cannot start a decision as {output.name}. End its name in .xlsx or .yaml; "
            "`ahpkit questionnaire` writes forms for paper and for Qualtrics."
        )
    questionnaire = _create_questionnaire(items, options, [output], overwrite)
    if suffix == ".xlsx":
        print_blocks(f"Wrote {output}. Answer in its yellow cells, and save it.")
        _print_analyze_command(shlex.quote(str(output)), items, questionnaire)
    else:
        is_best_worst = questionnaire.design == "best-worst"
        entry = "an item or a rating from 1 to 9" if is_best_worst else "a ratio such as 3 or 1/3"
        print_blocks(f"Wrote {output}. Put {entry} for each _ in it.")
        print_blocks(f"Then run: ahpkit analyze {shlex.quote(str(output))}")


def run_questionnaire(
    *items: str,
    output: tuple[Path, ...] = (Path(_DEFAULT_STEM),),
    overwrite: OverwriteFlag = False,
    options: QuestionnaireOptions | None = None,
) -> None:
    """Write a survey: a workbook with drop-down answers, a form to print, and a Qualtrics import file.

    Parameters
    ----------
    items
        The criteria to compare; or one file: an outline (a name a line, indented under its parent) or a model.
    output
        The name for all three files; or, ending in .xlsx, .html or .txt (Qualtrics), for that one alone.
        Repeat it for more.
    """
    paths = [path for name in output for path in _expand_output_path(name)]
    questionnaire = _create_questionnaire(items, options, paths, overwrite)
    for path in paths:
        print_blocks(f"Wrote {path}. {_INSTRUCTIONS.get(path.suffix.lower(), '')}")
    _print_analyze_command("FILES...", items, questionnaire)


def _expand_output_path(path: Path) -> list[Path]:
    stem = path / _DEFAULT_STEM if path.is_dir() else path
    has_suffix = stem.suffix[1:].isalpha()  # The ".2" of "survey-v1.2" is not a suffix.
    return [stem] if has_suffix else [Path(f"{stem}{suffix}") for suffix in _INSTRUCTIONS]
