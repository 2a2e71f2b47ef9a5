"""Wrong arguments and a broken environment give a result or a clear error, never a traceback."""

import inspect
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import ahpkit

MATRIX = np.array([[1, 2, 1 / 2], [1 / 2, 1, 2], [2, 1 / 2, 1]])
MODEL = ahpkit.Model.hierarchy("Goal", ["A", "B", "C"])
FUNCTION_NAMES = [
    name for name in ahpkit.__all__ if inspect.isfunction(getattr(ahpkit, name)) and name != "simulate"
]
SECOND_ARGUMENTS = {
    "attach_subnetworks": ({"A": MODEL},),
    "compute_best_worst_priorities": ([4, 2, 1],),
    "score_alternatives": ([0.5, 0.3, 0.2],),
}


@pytest.mark.parametrize("name", FUNCTION_NAMES)
def test_public_function_with_any_first_argument_raises_only_ahp_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = MODEL.study({"Goal": MATRIX})
    objects = [ahpkit.priorities(MATRIX), ahpkit.repair_study(study), ahpkit.analyze(study), study, MODEL]
    has_output = name.startswith(("write_", "save_"))
    other_arguments = SECOND_ARGUMENTS.get(name, ())
    for index, value in enumerate(
        [*objects, "a.csv", Path("a.csv"), b"a", None, 3, MATRIX, [study], {"a": 1}]
    ):
        for output in [(f"{index}.xlsx",), (None,), (study,)] if has_output else [other_arguments]:
            with suppress(ahpkit.AhpError):
                getattr(ahpkit, name)(value, *output)


@pytest.mark.parametrize("has_name_column", [False, True])
@pytest.mark.parametrize("is_lazy", [False, True])
def test_matrix_functions_with_polars_frame_match_array(has_name_column, is_lazy):
    polars = pytest.importorskip("polars")
    columns = dict(zip("ABC", MATRIX.T.tolist(), strict=True))
    columns["A"][2] = None
    if has_name_column:
        columns = {"item": list("ABC"), **dict(reversed(columns.items()))}
    frame = (polars.LazyFrame if is_lazy else polars.DataFrame)(columns)
    assert ahpkit.priorities(frame).items == ("A", "B", "C")
    for function in (ahpkit.priorities, ahpkit.repair):
        np.testing.assert_allclose(function(frame).weights, function(MATRIX).weights)
    for function in (ahpkit.aggregate, ahpkit.fit_dpm):
        np.testing.assert_allclose(function([frame] * 3).weights, function([MATRIX] * 3).weights)
    np.testing.assert_allclose(ahpkit.complete(frame).matrix, MATRIX)
    assert MODEL.study({"Goal": frame})["Goal"].panel.value.tolist() == [2, 0.5, 2]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    "arguments", ["--help", "--version", "analyze --help", "analyze -", "analyze - --json", "repair - --json"]
)
def test_command_with_full_standard_output_reports_one_error(arguments):
    with Path("/dev/full").open("wb") as full_device:
        process = subprocess.run(
            [sys.executable, "-m", "ahpkit", *arguments.split()],
            input="a,b,value\nCost,Time,3\n",
            stdout=full_device,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
    assert process.returncode == 2
    [message] = process.stderr.splitlines()
    assert message.startswith("ahpkit: Cannot write standard output: No space left")


def test_compile_with_corrupt_cache_rebuilds_cache(tmp_path):
    (tmp_path / "kernel.py").write_text("def search(values):\n    values[0] = 7\n")
    script = """
import glob, numpy, pathlib, kernel
from ahpkit.repairing.exact import jit
jit.kernels = kernel
jit._compile_search((numpy.zeros(1),))
for pattern, content in [("*.nbi", b""), ("*.nbi", b"garbage"), ("*.nbc", b"")]:
    [path] = pathlib.Path("cache").rglob(pattern)
    path.write_bytes(content)
    values = numpy.zeros(1)
    jit._compile_search((values,))(values)
    assert values[0] == 7 and path.read_bytes() != content
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
