"""Access tokens, and the owner's credentials."""

import hmac
import secrets
from dataclasses import dataclass
from functools import cached_property
from sqlite3 import Connection

from ahpkit.web.database import Database

_TOKEN_BYTES = 18


def generate_token() -> str:
    return secrets.token_hex(_TOKEN_BYTES)


def derive_token(secret: str, purpose: str) -> str:
    """Return a token that is determined by `secret` and `purpose`, and does not reveal `secret`."""
    return hmac.digest(secret.encode(), purpose.encode(), "sha256")[:_TOKEN_BYTES].hex()


def compare_tokens(provided: str, expected: str) -> bool:
    """Test for equality in constant time."""
    return hmac.compare_digest(provided.encode(errors="replace"), expected.encode())


@dataclass(frozen=True, repr=False)
class OwnerCredentials:
    """The owner's token, and the cookie and URL path that are derived from it."""

    token: str

    @classmethod
    def from_database(cls, database: Database, *, renew: bool = False) -> OwnerCredentials:
        """Load the stored token. Generate one if there is none, or if `renew` is set."""

        def get_or_create_token(db: Connection) -> str:
            if renew:
                db.execute("DELETE FROM owner")
            query = "INSERT INTO owner SELECT ? WHERE NOT EXISTS (SELECT 1 FROM owner)"
            db.execute(query, [generate_token()])
            return db.execute("SELECT token FROM owner").fetchone()[0]

        return cls(database.submit_write(get_or_create_token).result())

    @cached_property
    def cookie(self) -> str:
        return derive_token(self.token, "cookie")

    @cached_property
    def base_path(self) -> str:
        """The URL prefix of the owner's pages. It grants no access.

        Browsers send a cookie to every port of a host. An unguessable path hides it from other local servers.
        """
        return f"/owner/{derive_token(self.token, 'path')[:16]}"
