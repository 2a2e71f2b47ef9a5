import asyncio
import re

import httpx
import pytest
from fastapi.routing import APIRoute

from ahpkit import AhpError
from ahpkit.web import limits
from ahpkit.web.app import create_app
from ahpkit.web.middleware import normalize_origin
from ahpkit.web.state import COOKIE_NAME, AppState
from ahpkit.web.tokens import OwnerCredentials
from tests.support.serving import TRIP_FORM, ServerProcess, build_judgment_body

PUBLIC_ROUTES = {("GET", "/"), ("GET", "/answer"), ("GET", "/static/{name}"), ("GET", "/api/messages")}


def list_routes():
    """Return every route of the app, so that a new one is tested automatically."""
    app = create_app(AppState(database=None, credentials=None))
    operations = [
        (method.upper(), path) for path, methods in app.openapi()["paths"].items() for method in methods
    ]
    # Newer versions of FastAPI keep an included router as one route.
    routers = [getattr(route, "original_router", None) for route in app.routes]
    declared_routes = [
        inner_route
        for route, router in zip(app.routes, routers, strict=True)
        for inner_route in (router.routes if router else [route])
    ]
    assert (
        all(isinstance(route, APIRoute) for route in declared_routes)
        and len(declared_routes) == len(operations) > 40
    )
    return operations


@pytest.fixture(scope="module")
def populated_study(server):
    """A study with two respondents and an upload, and the path parameters that address them."""
    study = server.create_study(goal="Secret goal", background="Town", review="yes")
    ana, ben = study.add_respondent(), study.add_respondent()
    ana.send_judgment(ana.questions[0], 5)
    ana.post("background", answers={"Town": "Secret town"}, stamp=1)
    upload_response = server.post("/files", files={"file": ("secret.csv", b"a,b,value\nSecret,B,3\n")})
    base_path, _, key = upload_response.headers["location"].partition("/files/")
    path_params = {
        "cookie_scope": base_path.rpartition("/")[2],
        "study_id": study.path.rpartition("/")[2],
        "key": key,
    }
    path_params |= {"collection": "files", "suffix": "csv", "stem": "weights", "format": "svg"}
    return study, ana, ben, path_params | {"number": 1, "new_state": "closed", "name": "base.css"}


@pytest.mark.parametrize(("method", "route"), list_routes())
def test_route_without_matching_token_returns_401_and_no_private_data(server, populated_study, method, route):
    study, ana, ben, path_params = populated_study
    path, link_token = route.format(**path_params), study.link_token
    if route == "/api/finish":
        ben.complete_survey(lambda *_: 1)
    initial_payload = ana.get_payload() | {"now": 0}
    body = {
        "/api/answer": build_judgment_body(ben.payload, ana.questions[0], -1),
        "/api/background": {"answers": {"Town": "Elsewhere"}, "stamp": 9},
        "/api/join": {"nonce": "n" * 32},
        "/api/extremes": {
            "comparison": 0,
            "best": 0,
            "worst": 1,
            "fingerprint": ben.payload["fingerprint"],
            "stamp": 9,
        },
    }.get(route, {})
    allowed_tokens = (
        {link_token} if route == "/api/join" else {ben.token} if route.startswith("/api/") else set()
    )
    allowed_tokens |= {link_token} if route == "/api/survey" else set()

    for token in (None, "", "0" * 36, server.token[:-1], ben.token, link_token):
        content = (
            {"json": body} if route.startswith("/api/") else {"data": TRIP_FORM | {"token": token or ""}}
        )
        headers = {"Cookie": f"{COOKIE_NAME}={token}"} if token else {}
        response = server.request(
            token or None, method, path, headers, **(content if method == "POST" else {})
        )
        allowed_status = 422 if route == "/api/extremes" else 200  # The study's design has no best and worst.
        is_allowed = (method, route) in PUBLIC_ROUTES or token in allowed_tokens
        assert response.status_code == (allowed_status if is_allowed else 401)
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert response.headers["cache-control"] == "no-store"
        assert "set-cookie" not in response.headers
        for secret in ("Secret town", ana.token, server.token, path_params["cookie_scope"]):
            assert secret not in response.text
        assert token in allowed_tokens or "Secret" not in response.text
    assert ana.get_payload() | {"now": 0} == initial_payload
    assert study.link_token == link_token


@pytest.mark.parametrize("route", [route for method, route in list_routes() if method == "POST"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_post_from_another_origin_returns_403(server, populated_study, route, headers):
    assert (
        server.request(server.token, "POST", route.format(**populated_study[3]), headers).status_code == 403
    )


def test_survey_payload_excludes_other_respondents_judgments(server):
    study = server.create_study()
    ana, ben = study.add_respondent(), study.add_respondent()
    ana.send_judgment(ana.questions[0], 3)
    assert not any("lead" in question for question in ben.get_payload()["questions"])
    assert server.request(study.link_token, "GET", "/api/survey").json().keys() == {
        "title",
        "introduction",
        "pairs",
        "design",
    }


def test_cookie_differs_from_token_and_has_unguessable_path(server):
    response = server.request(None, "POST", "/signin", data={"token": server.sign_in_link})
    server.client.cookies.clear()
    cookie, base_path = response.headers["set-cookie"], response.headers["location"]
    assert re.fullmatch(r"/owner/[0-9a-f]{16}/", base_path)
    assert {f"Path={base_path[:-1]}", "HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    assert server.token not in cookie + base_path
    assert server.request(None, "GET", base_path, {"Cookie": cookie.partition(";")[0]}).status_code == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("rebound.example", 400),
        ("127.0.0.1.example:80", 400),
        ("[", 400),
        ("localhost:9", 200),
        ("[::1]", 200),
    ],
)
def test_host_header_is_accepted_only_if_allowed(server, host, status):
    assert server.get("/", headers={"Host": host}).status_code == status


def test_server_by_default_listens_on_loopback(server):
    assert "Listening on 127.0.0.1," in server.startup_output


def test_oversized_request_returns_413(server):
    respondent = server.create_study().add_respondent()
    chunks = iter([b" " * limits.MAX_REQUEST_BYTES, b"{}"])
    assert server.request(respondent.token, "POST", "/api/answer", content=chunks).status_code == 413
    assert (
        server.request(None, "POST", "/signin", data={"token": "x" * limits.MAX_REQUEST_BYTES}).status_code
        == 413
    )
    response = server.post("/files", files={"file": ("big.csv", b"1" * (limits.MAX_UPLOAD_BYTES + 1))})
    assert response.status_code == 413 and "20 MB" in response.text


def test_large_upload_is_not_spooled_to_disk(monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", None)
    state = AppState(database=None, credentials=OwnerCredentials("token"))
    client = httpx.AsyncClient(
        transport=httpx.ASGITransport(create_app(state)), headers={"Authorization": "Bearer token"}
    )
    request = client.post("http://localhost/owner/-/files", files={"file": ("big.csv", b"1" * 3_000_000)})
    assert asyncio.run(request).status_code == 303


def test_server_behind_proxy_uses_public_origin(tmp_path):
    public_origin = "https://survey.example.org"
    with ServerProcess(tmp_path, "--url", "HTTPS://Survey.example.org:443/") as server:
        assert server.sign_in_link.startswith(f"{public_origin}/#")
        study = server.create_study()
        response = study.get(
            headers={"X-Forwarded-Host": "elsewhere.example", "X-Forwarded-For": "192.0.2.7"}
        )
        assert f"{public_origin}/answer#" in response.text and "elsewhere" not in response.text
        form = {"token": server.token}
        for host in ("survey.example.org", f"127.0.0.1:{server.port}"):  # A proxy may keep it or rewrite it.
            response = server.request(
                None, "POST", "/signin", {"Host": host, "Origin": public_origin}, data=form
            )
            assert "Secure" in response.headers["set-cookie"]
            assert response.headers["location"].startswith("/owner/")
        http_headers = {"Host": "survey.example.org", "Origin": "http://survey.example.org"}
        assert server.request(None, "POST", "/signin", http_headers, data=form).status_code == 403

        join_body = {"nonce": "n" * 32}
        server.request(
            study.link_token, "POST", "/api/join", {"X-Forwarded-For": "192.0.2.7"}, json=join_body
        )
        stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
        assert b"192.0.2.7" not in stored and b"127.0.0.1" not in stored
        server.process.terminate()
        assert "GET" not in server.process.stdout.read() and server.stderr == ""


@pytest.mark.parametrize(
    "url", ["survey.example.org", "https://example.org/survey", "ftp://x", "https://x:port"]
)
def test_normalize_origin_with_invalid_url_raises(url):
    with pytest.raises(AhpError, match="a scheme and a host with no path"):
        normalize_origin(url)


def test_unexpected_error_response_hides_exception_text():
    state = AppState(database=None, credentials=OwnerCredentials("token"))
    transport = httpx.ASGITransport(create_app(state), raise_app_exceptions=False)
    response = asyncio.run(httpx.AsyncClient(transport=transport).get("http://localhost/api/survey"))
    assert response.status_code == 500 and "NoneType" not in response.text
    assert "default-src 'none'" in response.headers["content-security-policy"]
