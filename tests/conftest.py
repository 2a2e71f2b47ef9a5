import json
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from ahpkit.cli import main

ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The directory of public data sets, whose licences do not allow a copy in this repository."""
    directory = ROOT.parent / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return directory


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session", autouse=True)
def state_directory(tmp_path_factory):
    """Keep the record of written files out of the user's state directory."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


class CommandResult(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(
            self.out, parse_constant=lambda constant: pytest.fail(f"{constant} is not strict JSON")
        )


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: ``cli("analyze", path, "--json").json``."""

    def run_command(*arguments):
        status = main([str(argument) for argument in arguments])
        return CommandResult(status, *capsys.readouterr())

    return run_command
