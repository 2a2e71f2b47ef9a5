"""The table of commands, and the translation of errors into messages and exit statuses."""

import errno
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cyclopts import App, CycloptsError, CycloptsPanel, Parameter

from ahpkit.errors import AhpError
from ahpkit.version import VERSION
lazy from ahpkit.report.renderers.terminal import format_terminal_text

# Given a function, Cyclopts evaluates its annotations at once, which would import every command for --help.
COMMANDS = frozendict(
    analyze="ahpkit.cli.analyze:run_analyze",
    inspect="ahpkit.cli.inspect:run_inspect",
    repair="ahpkit.cli.repair:run_repair",
    convert="ahpkit.cli.convert:run_convert",
    new="ahpkit.cli.questionnaire:run_new",
    questionnaire="ahpkit.cli.questionnaire:run_questionnaire",
    overlay="ahpkit.cli.overlay:run_overlay",
    simulate="ahpkit.cli.simulate:run_simulate",
    plan="ahpkit.cli.plan:run_plan",
    serve="ahpkit.cli.serve:run_serve",
)
EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130
_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)

app = App(
    name="ahpkit",
    help="Priorities that people can defend, from pairwise comparisons (the Analytic Hierarchy Process).",
    version=VERSION,
    default_parameter=Parameter(negative_bool=(), negative_iterable=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for _name, _import_path in COMMANDS.items():
    app.command(_import_path, name=_name)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # The console's encoding may lack a name's letters.
    try:
        if sys.stdout is None:
            raise AhpError("Standard output is closed. Redirect it to a file instead.")
        try:
            app(arguments, exit_on_error=False, print_error=False)
        finally:
            sys.stdout.flush()
    except CycloptsError as error:
        if isinstance(error.__cause__, AhpError):  # An options class rejected a value.
            _print_error(error.__cause__.message)
        else:
            app.error_console.print(CycloptsPanel(error))
        return EXIT_BAD_INPUT
    except AhpError as error:
        _print_error(error.message)
        return EXIT_BAD_INPUT
    except KeyboardInterrupt:
        _print_error("stopped.")
        return EXIT_INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, needs no more output.
        _discard_standard_output()
    except OSError as error:
        # Readers and writers translate their own errors, so one without a file name is from a standard stream.
        if error.errno not in _WRITE_ERRORS or error.filename is not None:
            raise
        _discard_standard_output()
        _print_error(f"Cannot write standard output: {error.strerror}. Free some space, or redirect it.")
        return EXIT_BAD_INPUT
    return 0


def _print_error(text: str) -> None:
    print(f"ahpkit: {format_terminal_text(text)}", file=sys.stderr)


def _discard_standard_output() -> None:
    """Redirect standard output to the null device, so that the flush at exit cannot fail again."""
    with suppress(io.UnsupportedOperation), Path(os.devnull).open("wb") as null_device:
        os.dup2(null_device.fileno(), sys.stdout.fileno())
