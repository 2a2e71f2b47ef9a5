"""Limits on what the server accepts. docs/web.md states each of these."""

from ahpkit.errors import AhpError

MAX_UPLOAD_BYTES = 20_000_000
MAX_UPLOAD_FILES = 500
MAX_RETAINED_UPLOADS = 5
MAX_REQUEST_BYTES = 64_000  # For every client except the owner.

MAX_NAME_LENGTH = 200
MAX_INTRODUCTION_LENGTH = 5_000
MAX_OUTLINE_LENGTH = 20_000
MAX_MODEL_LENGTH = 200_000
MAX_BACKGROUND_QUESTIONS = 20
MAX_PAIRS = 2_000

MAX_RESPONDENTS = 20_000
MAX_JOINS_PER_MINUTE = 2_000
MAX_INVITATIONS_PER_REQUEST = 2_000

JOB_TIMEOUT_SECONDS = 600


def require_max_length(text: str, max_length: int, description: str) -> str:
    """Return `text`, or raise AhpError if it has more than `max_length` characters."""
    if len(text) > max_length:
        raise AhpError(f"{description} has {len(text):,} characters. Shorten it to {max_length:,}.")
    return text
