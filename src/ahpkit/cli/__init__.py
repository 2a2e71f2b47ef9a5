"""The command line."""

from ahpkit.cli.application import app, main

__all__ = ["app", "main"]
