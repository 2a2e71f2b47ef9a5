"""The examples in the README and the docs produce the output that they show, and every link resolves."""

import doctest
import re
import shlex
import shutil

import pytest

import ahpkit
from ahpkit.cli.application import COMMANDS
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DOCTEST_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def find_code_blocks(page):
    return re.findall(r"^```(pycon|console)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def find_commands(block):
    """Return the arguments and the displayed output of each command in a console block."""
    return re.findall(r"^\$ ahpkit (.*)\n((?:(?!\$ ).*\n)*)", block.replace("\\\n", ""), re.M)


def contains_excerpt(output, excerpt):
    """Return whether `output` contains `excerpt`, in which "..." matches any text."""
    # The spaces keep an excerpt's final full stop apart from the ellipsis, which then needs text to match.
    return doctest.OutputChecker().check_output(f"... {excerpt} ...", f"start {output} end", DOCTEST_FLAGS)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if find_code_blocks(page)], ids=lambda page: page.name
)
def test_page_examples_print_displayed_output(page, cli, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, block in find_code_blocks(page):
        if language == "pycon":
            failures = []
            test = doctest.DocTestParser().get_doctest(block, namespace, page.name, None, 0)
            runner = doctest.DocTestRunner(verbose=False, optionflags=DOCTEST_FLAGS)
            runner.run(test, out=failures.append, clear_globs=False)
            assert not failures, "".join(failures)
            namespace = test.globs
            continue
        for arguments, expected in find_commands(block):
            assert expected.replace("...", "").strip(), f"The page shows no output for: ahpkit {arguments}"
            result = cli(*shlex.split(arguments, comments=True))
            assert result.status == 0, f"ahpkit {arguments}: {result.err}"
            assert contains_excerpt(result.out, expected), f"ahpkit {arguments} prints:\n{result.out}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_links_resolve_to_files_and_headings(page):
    for target, heading in re.findall(
        r"\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert heading in [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]


def test_api_page_lists_every_public_name():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in ahpkit.__all__ if not re.search(rf"`{name}\b", page)] == ["__version__"]


@pytest.mark.parametrize("command", COMMANDS)
def test_command_reference_lists_every_option(command, cli):
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    section = page.split(f"## ahpkit {command}\n")[1].split("\n## ")[0]
    options = re.findall(r"^[│|] [* ]*(--[a-z-]+)", cli(command, "--help").out, re.M)
    assert options
    assert [option for option in options if not re.search(rf"{option}\b(?!-)", section)] == []


def test_decision_tutorial_contains_its_model_file(examples):
    model = (examples / "first-decision.yaml").read_text(encoding="utf-8").split("\n", 1)[1]
    assert model in (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
