"""Run ahpkit, or its tests, from a clone on a machine that has only Python.

    python run.py analyze examples/park-survey.csv
    python run.py test

The first run installs what it needs into .venv, or into the directory that AHPKIT_VENV names.
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV_DIRECTORY = Path(os.environ.get("AHPKIT_VENV", ROOT / ".venv")).absolute()
PYTHON = VENV_DIRECTORY / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install_project(*, with_tests: bool) -> None:
    """Install the clone, unless it was installed from here with these dependencies."""
    marker_path = VENV_DIRECTORY / ("ahpkit-test.stamp" if with_tests else "ahpkit.stamp")
    digest = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).digest()
    if marker_path.exists() and marker_path.read_bytes() == digest:
        return
    print(f"Installing into {VENV_DIRECTORY}; this happens once.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV_DIRECTORY, with_pip=True)
    command = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[test]" if with_tests else "."]
    if subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(f"The installation failed; see pip's message above. To reinstall, delete {VENV_DIRECTORY}.")
    marker_path.write_bytes(digest)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 15):  # noqa: UP036
        sys.exit("ahpkit needs Python 3.15 or later.")
    is_test_run = arguments[:1] == ["test"]
    install_project(with_tests=is_test_run)
    command = ["pytest", "-q", "-n", "auto", *arguments[1:]] if is_test_run else ["ahpkit", *arguments]
    process = subprocess.Popen([PYTHON, "-m", *command], cwd=ROOT if is_test_run else None)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The child process also receives SIGINT, and handles it.
    signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    return process.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
