"""The command that reproduces a report, and its input's checksums, without directories or respondents' names."""

import re
import shlex
from collections.abc import Sequence
from itertools import count
from pathlib import PurePath
from typing import NamedTuple

from ahpkit.messages import Option, format_flag
from ahpkit.report.anonymity import classify_input_files
from ahpkit.study.exclusion import find_respondent_indices
from ahpkit.study.labels import get_respondent_labels
lazy from ahpkit.analysis.results import Analysis
lazy from ahpkit.study.study import InputFile

# The values of these options are often a respondent's name, unless they are only a sheet number and a cell address.
_PERSONAL_OPTIONS = ("sheet", "matrix")
_CELL_ADDRESS = re.compile(r"(sheet ?\d+!?)?([a-z]{1,2}\d+)?", re.IGNORECASE)


class Reproduction(NamedTuple):
    """A command, instructions for its placeholders, and each input's name and SHA-256 checksum."""

    command: str
    remarks: tuple[str, ...]
    checksums: tuple[tuple[str, str], ...]


def build_reproduction(
    analysis: Analysis, *, show_ids: bool = False, suffix: str = ".html"
) -> Reproduction | None:
    """Build the command that repeats `analysis`; None if its study was not read from a file."""
    source, files = analysis.study.source, classify_input_files(analysis.study)
    if source is None or all(file.indirect for file in files):
        return None
    numbers = count(1)
    names = [
        f"RESPONDENT-{next(numbers)}{file.path.suffix}" if file.personal and not show_ids else file.path.name
        for file in files
    ]
    arguments, remarks = _build_file_arguments(files, names, show_ids)
    options = dict(source.options)
    if "mapping" in options:
        options["mapping"] = mapping_name = PurePath(str(options["mapping"])).name
        if all(file.path.name != mapping_name for file in files):
            remarks.append(f"The mapping was given in Python. Save it as {mapping_name} first.")
    for name in _PERSONAL_OPTIONS:
        if not show_ids and name in options and not _CELL_ADDRESS.fullmatch(str(options[name])):
            options[name] = name.upper()
            remarks.append(f"{name.upper()} stands for a name that is left out, since it may be a person's.")
    options |= analysis.settings.get_non_defaults()
    if "exclude" in options and not show_ids:
        labels = get_respondent_labels(analysis.study.respondents)
        indices = find_respondent_indices(analysis.study, analysis.settings.exclude)
        options["exclude"] = [labels[index] for index in indices]
    if show_ids:
        options["show_ids"] = True
    if (overlay := analysis.overlay) is not None:
        options["output"] = "map.tif"
        if overlay.has_given_breaks:
            arguments += ["--class-breaks", *map(str, overlay.class_breaks[1:-1].tolist())]
    options["report"] = f"report{suffix}"
    arguments += [*_build_option_arguments(name, value) for name, value in options.items()]
    command = " ".join(map(_quote_argument, ["ahpkit", "overlay" if overlay else "analyze", *arguments]))
    checksums = tuple((name, file.sha256) for name, file in zip(names, files, strict=True))
    return Reproduction(command, tuple(remarks), checksums)


def _build_file_arguments(
    files: Sequence[InputFile], names: Sequence[str], show_ids: bool
) -> tuple[list[str], list[str]]:
    """Return the file arguments, and the remarks that explain them. `names` are the displayed names of `files`."""
    arguments = {
        file: f"./{name}" if re.match("-.", name) else name
        for file, name in zip(files, names, strict=True)
        if not file.indirect
    }
    values, remarks = list(arguments.values()), []
    if not show_ids and any(file.personal for file in arguments):
        remark = "RESPONDENT stands for one person's own file, which its checksum identifies."
        if pattern := _find_glob_pattern(files):
            values = [pattern if file.personal else name for file, name in arguments.items()]
            values = list(dict.fromkeys(values))
            target = "that file" if sum(file.personal for file in files) == 1 else "the respondents' files"
            remark += f" Run the command in a folder in which {pattern} matches {target} alone."
        remarks.append(remark)
    if "-" in values:
        remarks.append("The - stands for standard input: pipe in the data that has this checksum.")
    return values, remarks


def _find_glob_pattern(files: Sequence[InputFile]) -> str | None:
    """Return a pattern such as ``*.csv`` that expands to exactly the personal `files`, in order; or None."""
    names = [file.path.name for file in files if file.personal]
    suffixes = {PurePath(name).suffix for name in names}
    unusable_suffixes = {"", *(file.path.suffix for file in files if not file.personal)}
    if len(suffixes) == 1 and suffixes.isdisjoint(unusable_suffixes) and names == sorted(set(names)):
        return f"*{suffixes.pop()}"
    return None


def _build_option_arguments(name: str, value: object) -> list[str]:
    if isinstance(value, bool):
        return [format_flag(Option(name, value))]
    if isinstance(value, list | tuple):
        return [*_build_option_arguments(name, element) for element in value]
    flag, text = format_flag(Option(name)), str(value)
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def _quote_argument(argument: str) -> str:
    """Prefer double quotes, which Windows also accepts, unless a POSIX shell would expand something in them."""
    if re.fullmatch(r"[\w.=:+/-]+", argument):
        return argument
    return shlex.quote(argument) if re.search(r'["$`\\!]', argument) else f'"{argument}"'
