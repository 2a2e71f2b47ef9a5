"""Run the benchmarks: all of them, or the modules named on the command line."""

import argparse
import os
import pkgutil
import platform
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.measure import Row

BENCHMARK_DIRECTORY = Path(__file__).parent
PAGE_PATH = BENCHMARK_DIRECTORY.parent / "docs" / "benchmarks.md"
HEADER = "| Work | ahpkit | Against | Result | Target |\n|---|---|---|---|---|\n"
_ROW_WITH_BASELINE = re.compile(r"^\| [^|]+\|[^|]+\| [^| ].*\n", re.MULTILINE)
INTRODUCTION = """\
# Benchmarks

This page is written by one command, best run on an idle machine:

```sh
pip install ".[peers,test]"
python -m benchmarks --write
```

It lists the comparisons with a peer, a baseline or a smaller input; the command also prints plain times, peak memory
and simulated coverage. Each row's two sides were measured in the same run, with ahpkit's input checks on. Inputs are
synthetic, from fixed seeds. A target that was not reached is marked **miss**. `python -m benchmarks NAME` runs one module
of `benchmarks/`; with `--write` it renews that module's rows. Accuracy, with its misses, is measured under
[groups](groups.md#measured-accuracy), [the DPM](dpm.md#reproducing-the-paper) and
[repair](repair.md#tables-1-and-2).

Machine: {machine}.

"""


def format_row(row: Row) -> str:
    status = {None: "", True: ": met", False: ": **miss**"}[row.is_met]
    return f"| {row.workload} | {row.measurement} | {row.baseline} | {row.result} | {row.target}{status} |"


def list_benchmark_modules() -> list[str]:
    names = [module.name for module in pkgutil.iter_modules([str(BENCHMARK_DIRECTORY)]) if not module.ispkg]
    return [
        name
        for name in names
        if "\ndef run(" in (BENCHMARK_DIRECTORY / f"{name}.py").read_text(encoding="utf-8")
    ]


def write_page(names: list[str]) -> None:
    """Measure these modules again, and keep the page's rows for the others."""
    page = PAGE_PATH.read_text(encoding="utf-8") if PAGE_PATH.exists() else ""
    sections = dict(re.findall(r"^\| \*\*(\w+)\*\* .*\n((?:\| (?!\*\*).*\n)*)", page, re.MULTILINE))
    for name in names:
        # A process for each, so that none inherits another's memory or warm caches.
        command = [sys.executable, "-X", "utf8", "-m", "benchmarks", name]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
        print(output, end="", flush=True)
        sections[name] = output
    rows = ""
    for name in list_benchmark_modules():
        if comparisons := _ROW_WITH_BASELINE.findall(sections.get(name, "")):
            rows += f"| **{name}** | | | | |\n{''.join(comparisons)}"
    machine = f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}, Python {platform.python_version()}"
    PAGE_PATH.write_text(INTRODUCTION.format(machine=machine) + HEADER + rows, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(list_benchmark_modules())}")
    parser.add_argument("--write", action="store_true", help="put the rows into docs/benchmarks.md")
    options = parser.parse_args()
    if options.write:
        write_page(options.names or list_benchmark_modules())
    else:
        for name in options.names or list_benchmark_modules():
            for row in import_module(f"benchmarks.{name}").run():
                print(format_row(row), flush=True)
