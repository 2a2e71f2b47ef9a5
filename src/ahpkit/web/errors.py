"""The web app's exceptions."""

from string.templatelib import Template

from ahpkit.errors import AhpError


class RequestError(AhpError):
    """A request that is rejected with the HTTP status `status`."""

    def __init__(self, status: int, message: str | Template) -> None:
        super().__init__(message)
        self.status = status


class StorageError(Exception):
    """A write was not committed to the disk."""
