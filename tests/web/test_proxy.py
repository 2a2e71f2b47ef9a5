"""The server behind a real nginx with HTTPS on loopback, configured as docs/web.md says."""

import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import suppress

import httpx
import pytest

from ahpkit.web import limits
from tests.support.serving import (
    TRIP_FORM,
    RespondentClient,
    ServerProcess,
    extract_text,
    make_ratio_function,
)

NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {{ listen 127.0.0.1:{port} ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem; {location} }}
}}
"""
STARTUP_TIMEOUT_SECONDS = 20


def find_executable(name):
    if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{name} is not installed, and CI must run the proxy test")
    pytest.skip(f"{name} is not installed")


def wait_until_listening(process, port):
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            return socket.create_connection(("127.0.0.1", port)).close()
        time.sleep(0.05)
    pytest.fail("nginx did not start")


@pytest.fixture
def proxied_server(tmp_path, examples):
    """A server whose `client` reaches it through nginx, and sends the headers that a browser would."""
    nginx, openssl = find_executable("nginx"), find_executable("openssl")
    arguments = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem"
    )
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([openssl, *arguments.split(), *subject], cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    origin = f"https://localhost:{port}"
    with ServerProcess(tmp_path / "data", "--url", origin) as server:
        manual = (examples.parent / "docs" / "web.md").read_text(encoding="utf-8")
        location = re.search(r"location / \{[^}]+\}", manual)[0].replace(":8000", f":{server.port}")
        (tmp_path / "nginx.conf").write_text(NGINX_CONFIG.format(port=port, location=location))
        with subprocess.Popen(
            [nginx, "-e", "stderr", "-p", tmp_path, "-c", tmp_path / "nginx.conf"]
        ) as process:
            try:
                wait_until_listening(process, port)
                server.client.close()
                server.client = httpx.Client(
                    base_url=origin,
                    headers={"Origin": origin, "Sec-Fetch-Site": "same-origin"},
                    verify=ssl.create_default_context(cafile=tmp_path / "certificate.pem"),
                    trust_env=False,
                    timeout=120,
                )
                yield server, origin
            finally:
                process.kill()
        assert server.stderr == ""


def test_owner_and_respondent_work_through_https_proxy(proxied_server):
    server, origin = proxied_server
    client = server.client
    assert server.sign_in_link == f"{origin}/#{server.token}"
    response = client.post("/signin", data={"token": server.sign_in_link})
    assert response.headers["server"].startswith("nginx") and "Secure" in response.headers["set-cookie"]
    home_path = response.headers["location"]

    # From here the owner has only the cookie.
    study_path = client.post(f"{home_path}new", data=TRIP_FORM | {"outline": "Cost\nTime"}).headers[
        "location"
    ]
    page = client.post(f"{study_path}/state/open", follow_redirects=True)
    assert str(page.url).startswith(origin) and "only on this computer" in page.text  # The host is localhost.
    link_token = re.search(rf"{origin}/answer#(\w+)", page.text)[1]
    token = server.request(link_token, "POST", "/api/join", json={"nonce": "n" * 32}).json()["token"]
    RespondentClient(server, token).complete_survey(make_ratio_function(Cost=3, Time=1))
    assert "Cost 75.0%" in extract_text(client.get(f"{study_path}/results"))

    largest_file = ("large.csv", bytes(limits.MAX_UPLOAD_BYTES))
    assert client.post(f"{home_path}files", files={"file": largest_file}).status_code == 303
    plain_origin = {"Origin": origin.replace("https:", "http:")}
    assert client.post(f"{study_path}/state/closed", headers=plain_origin).status_code == 403
