"""Structural rules of the source tree that neither ruff nor import-linter checks."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE_DIRECTORY = Path(__file__).parents[1] / "src"
MODULES = {
    ".".join(path.relative_to(SOURCE_DIRECTORY).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text(encoding="utf-8")
    )
    for path in SOURCE_DIRECTORY.rglob("*.py")
}
# These modules build command lines.
FLAG_MODULES = ("ahpkit.cli", "ahpkit.messages", "ahpkit.report.reproduction")


def find_imported_modules(tree):
    """Yield the modules that `tree` imports at run time, eagerly or lazily."""
    for node in tree.body:
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in MODULES else node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_import_graph_has_no_cycle():
    graph = {name: MODULES.keys() & find_imported_modules(tree) for name, tree in MODULES.items()}
    assert set(TopologicalSorter(graph).static_order()) == MODULES.keys()


def test_class_names_are_unique():
    nodes = (node for tree in MODULES.values() for node in ast.walk(tree))
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []


def test_library_strings_name_no_command_line_flag():
    violations = []
    for name, tree in MODULES.items():
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        violations += [
            f"{name}:{node.lineno}"
            for node in ast.walk(tree)
            if isinstance(node, ast.Constant)
            and isinstance(node.value, str)
            and node not in docstrings
            and not name.startswith(FLAG_MODULES)
            and re.search(r"(?<![\w-])--(?:[a-z]{2}|$)", node.value)
            and node.value != "--"
        ]
    assert violations == []
