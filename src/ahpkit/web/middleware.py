"""Checks of each request's host, origin and size, and the security headers of each response."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ahpkit.errors import AhpError
from ahpkit.messages import Option
from ahpkit.web import limits
from ahpkit.web.responses import render_error
from ahpkit.web.state import AppState

MAX_OWNER_BODY_BYTES = limits.MAX_UPLOAD_BYTES + 1_000_000  # The margin is for multipart headers.
SECURITY_HEADERS = frozendict(
    {
        "content-security-policy": (
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
            "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
        ),
        # With no-referrer, browsers would post our forms with "Origin: null". No requested URL holds a token.
        "referrer-policy": "same-origin",
        "x-content-type-options": "nosniff",
        "x-frame-options": "DENY",
        "cross-origin-resource-policy": "same-origin",
        "x-robots-tag": "noindex",
        "cache-control": "no-store",
    }
)
_DEFAULT_PORTS = frozendict(http=80, https=443)


def normalize_origin(url: str) -> str:
    """Validate the server's public `url`, and return it in the form of an Origin header."""
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        parts, host, port = urlsplit(""), "", None
    if parts.scheme not in _DEFAULT_PORTS or not host or parts.path.strip("/") or parts.query:
        raise AhpError(
            t"Cannot serve at {url!r}. Give {Option('url')} a scheme and a host with no path, "
            t"such as https://survey.example.org."
        )
    origin = f"{parts.scheme}://{format_url_host(host)}"
    return origin if port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{origin}:{port}"


def format_url_host(host: str) -> str:
    """Enclose an IPv6 address in brackets."""
    return f"[{host}]" if ":" in host else host


def get_hostname(origin: str) -> str:
    """Return the host of `origin` without its port, or "" if it is malformed."""
    try:
        return urlsplit(origin).hostname or ""
    except ValueError:
        return ""


def is_loopback(host: str) -> bool:
    address = _parse_ip_address(host)
    return host == "localhost" if address is None else address.is_loopback


def _parse_ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


@dataclass
class SecurityMiddleware:
    """ASGI middleware. It ignores X-Forwarded-* headers, which any client can set.

    Against DNS rebinding, it accepts only IP addresses and the host names in `allowed_hosts`.
    """

    app: ASGIApp
    allowed_hosts: frozenset[str]
    state: AppState

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope)
        remaining_bytes = MAX_OWNER_BODY_BYTES if self.state.is_owner(request) else limits.MAX_REQUEST_BYTES

        async def receive_with_limit() -> Message:
            nonlocal remaining_bytes
            message = await receive()
            remaining_bytes -= len(message.get("body", b""))
            if remaining_bytes < 0:
                raise HTTPException(413, "That is too large for this server, so nothing was changed.")
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        violation = self._find_violation(request)
        app = render_error(request, *violation) if violation else self.app
        return await app(scope, receive_with_limit, send_with_headers)

    def _find_violation(self, request: Request) -> tuple[int, str] | None:
        """Return the status and message with which to reject `request`, if any."""
        host = request.headers.get("host", "").lower()
        hostname = get_hostname(f"//{host}")
        if hostname not in self.allowed_hosts and _parse_ip_address(hostname) is None:
            return 400, "This host name is not allowed. To allow it, start the server with its public URL."
        if request.method in ("GET", "HEAD"):
            return None
        # A client that is not a browser sends neither header, and has no cookie that CSRF could use.
        public_origin = self.state.public_origin
        allowed_origins = [None, public_origin]
        # If the public origin uses HTTPS, its host over HTTP is a different origin.
        if not public_origin or public_origin.partition("://")[2] != host:
            allowed_origins.append(f"http://{host}")
        is_cross_site = request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if is_cross_site or request.headers.get("origin") not in allowed_origins:
            return 403, (
                "This request came from another site, so nothing was changed. "
                "Behind a proxy, the server must be started with its public URL."
            )
        return None
