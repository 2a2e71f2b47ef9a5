import subprocess
import sys

import pytest

from ahpkit.analysis.options import SETTING_REGISTRIES

REGISTRY_OPTIONS = [
    ("analyze", "method"),
    ("analyze", "aggregate"),
    ("analyze", "synthesis"),
    ("plan", "aggregate"),
]


@pytest.mark.parametrize(("command", "option"), REGISTRY_OPTIONS)
def test_option_with_name_registered_after_first_call_lists_and_accepts_it(
    cli, examples, monkeypatch, command, option
):
    registry = SETTING_REGISTRIES[option]
    arguments = (command, examples / "park-survey.csv", f"--{option}", "custom")
    rejected = cli(*arguments)
    assert (rejected.status, rejected.out) == (2, "")
    assert all(name in rejected.err for name in registry)
    monkeypatch.setitem(registry, "custom", next(iter(registry.values())))
    assert cli(*arguments).status == 0
    help_text = cli(command, "--help").out
    assert all(name in help_text for name in registry)


def test_help_imports_no_command_module():
    code = "import sys; from ahpkit.cli import main; main(['--help']); print(*sys.modules, file=sys.stderr)"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert [name for name in process.stderr.split() if name.startswith("ahpkit.cli.")] == [
        "ahpkit.cli.application"
    ]
