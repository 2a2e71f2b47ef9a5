"""``ahpkit serve``: the web app."""

import sys
from pathlib import Path

from ahpkit.report.renderers.terminal import format_terminal_text
lazy from ahpkit.web.middleware import is_loopback
lazy from ahpkit.web.server import run_server


def run_serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    data: Path = Path("ahpkit-data"),
    url: str | None = None,
    new_token: bool = False,
) -> None:
    """Collect answers and read reports in a browser.

    Parameters
    ----------
    host
        The address to listen on. By default only this computer can connect.
    port
        The port to listen on; 0 picks a free one.
    data
        The directory for the database, which holds all studies and answers.
    url
        The address at which respondents reach the server through a proxy, such as https://survey.example.org.
    new_token
        Replace the owner's sign-in link, which signs out every browser.
    """

    def print_startup_message(link: str, address: str, port: int) -> None:
        # Rich would wrap or style the link, which could then not be copied.
        print(f"Open this link to sign in, and keep it to yourself:\n\n    {link}\n")
        print(f"Studies are kept in {format_terminal_text(str(data.expanduser().resolve()))}.")
        print(f"Listening on {address}, port {port}. Ctrl-C stops the server.")
        if not is_loopback(address) and not link.startswith("https:"):
            print("Other computers can connect, and nothing is encrypted. Use HTTPS for a real survey.")
        sys.stdout.flush()

    run_server(data.expanduser(), host, port, url, new_token, print_startup_message)
