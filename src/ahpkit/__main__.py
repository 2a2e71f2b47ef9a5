"""Run the command line as ``python -m ahpkit``."""

from ahpkit.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
