"""HTTP responses: pages, errors, redirects and downloads."""

from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from jinja2 import Environment, PackageLoader, StrictUndefined

from ahpkit.formatting import format_count, format_list
from ahpkit.messages import Message
from ahpkit.web import limits
from ahpkit.web.option_fields import FormValues, format_form_value
from ahpkit.web.option_labels import format_page_text, get_value_label
from ahpkit.web.result_query import select_result_values
from ahpkit.web.state import get_app_state

# Not from `mimetypes`, which reads the registry on Windows. A browser identifies any other download by its name.
_MEDIA_TYPES = frozendict(csv="text/csv", json="application/json", yaml="application/yaml", png="image/png")

_templates = Environment(
    loader=PackageLoader("ahpkit.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    finalize=lambda value: format_page_text(value) if isinstance(value, Message) else value,
)
_templates.globals.update(limits=limits, get_value_label=get_value_label)
_templates.filters.update(format_count=format_count, format_list=format_list, form_value=format_form_value)


def get_query_values(request: Request) -> FormValues:
    return tuple(request.query_params.multi_items())


def get_result_query(request: Request) -> str:
    """Return the query string, with its "?", that passes the controls of the results on to another URL."""
    values = select_result_values(get_query_values(request))
    return f"?{urlencode(values)}" if values else ""


def render_page(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    """Render `template`. Its variable `base_path` is None unless the request is the owner's."""
    state = get_app_state(request)
    base_path = state.credentials.base_path if state.is_owner(request) else None
    context |= {"base_path": base_path, "url_query": get_result_query(request) if base_path else ""}
    return HTMLResponse(_templates.get_template(template).render(context), status)


def render_error(request: Request, status: int, message: str) -> Response:
    """Render an error as JSON for an API request, and as a page otherwise."""
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if request.scope["path"].startswith("/api/") or request.headers.get("content-type") == "application/json":
        return JSONResponse({"error": format_page_text(message)}, status, headers)
    response = render_page(request, "signin.html" if status == 401 else "error.html", status, message=message)
    response.headers.update(headers)
    return response


def redirect_owner(request: Request, path: str = "/") -> RedirectResponse:
    """Redirect to `path`, which is relative to the owner's base path."""
    return RedirectResponse(get_app_state(request).credentials.base_path + path, 303)


def send_attachment(content: bytes | str, file_name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name, safe='')}"}
    media_type = _MEDIA_TYPES.get(file_name.rpartition(".")[2], "application/octet-stream")
    return Response(content, headers=headers, media_type=media_type)


def send_report(html: bytes, security_policy: str) -> Response:
    """Return a sandboxed HTML report, whose script has no access to the owner's origin."""
    policy = f"{security_policy.rstrip('; ')}; sandbox allow-scripts allow-modals; frame-ancestors 'none'"
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})
