"""Templates, in the visitor's language and theme."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from afterword.meetings.people.access import Caller

WEB = Path(__file__).parents[1]
LANGUAGES = ("en", "ru")

_templates = Environment(
    loader=FileSystemLoader(WEB / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


@cache
def catalogue(language: str) -> dict[str, str]:
    """From the English text to its translation. Templates and scripts share it."""
    return {} if language == "en" else json.loads((WEB / "pages" / f"{language}.json").read_bytes())


def language_of(request: Request) -> str:
    """The visitor's choice, or else the first language of their browser that we have."""
    accepted = (tag.strip()[:2].lower() for tag in request.headers.get("accept-language", "").split(","))
    return (
        next((code for code in (request.cookies.get("language"), *accepted) if code in LANGUAGES), None)
        or "en"
    )


def page(
    request: Request, name: str, caller: Caller | None = None, *, status: int = 200, **values: Any
) -> HTMLResponse:
    language = language_of(request)
    phrases = catalogue(language)
    html = _templates.get_template(f"{name}.html").render(
        t=lambda text: phrases.get(text, text),
        phrases=phrases,
        language=language,
        theme=request.cookies.get("theme", ""),
        path=request.scope["path"],
        member=caller if caller and caller.is_member else None,
        **values,
    )
    return HTMLResponse(html, status)


def go_to(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)
