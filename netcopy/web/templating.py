"""The Jinja environment and its filters. All output is escaped, and loses unsafe characters."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from functools import cache, partial
from typing import Any
from urllib.parse import quote, unquote, urlencode

import jinja2
from fastapi import Request
from fastapi.responses import Response

from netcopy.access.logins import Role, Session
from netcopy.parse import filetypes, urls
from netcopy.parse.page import place_in_words
from netcopy.web import archive_paths

# Control characters, bidirectional overrides, surrogates and non-characters.
_UNSAFE_CHARACTERS = re.compile(
    "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_TIME_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def render(
    request: Request, template: str, code: int = 200, mime: str = "text/html", **values: Any
) -> Response:
    return Response(render_to_string(request, template, **values), code, media_type=mime)


def render_to_string(request: Request, template: str, **values: Any) -> str:
    web = request.app.state.services.settings.web
    return (
        _environment(web.root_path)
        .get_template(template)
        .render(
            request=request,
            origin=request_origin(request),
            web=web,
            viewer=getattr(request.state, "viewer", Session()),
            **values,
        )
    )


def paginate(rows: Sequence[object], page: int, size: int) -> dict[str, Any]:
    """Template values for rows that start on this page, and may run past it."""
    return {"rows": rows[:size], "page": page, "has_next": len(rows) > size}


def request_origin(request: Request) -> str:
    """With web.base_path."""
    return str(request.base_url).removesuffix("/")


def link_to(url: str, anchor: str | None = None, origin: str = "") -> str:
    """Browsers refuse to go from a web page to a file, so a file's link leads to its copy."""
    page = origin + archive_paths.memento_path(url) if urls.is_file(url) else url
    return f"{page}#{_fragment(anchor)}" if anchor else page


def _fragment(anchor: str) -> str:
    return quote(anchor, "/?:@!$&'()*+,;=%")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _link(base: str, path: str, /, **parameters: object) -> str:
    given = {name: value for name, value in parameters.items() if value}
    return f"{base}{path}?{urlencode(given, doseq=True)}" if given else base + path


def _size(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if abs(count) < 999.5:
            return f"{count:.{0 if unit == 'bytes' or abs(count) >= 100 else 1}f} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def _duration(length: timedelta | float) -> str:
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    unit, size = next((each for each in _TIME_UNITS if seconds >= 2 * each[1]), _TIME_UNITS[-1])
    return counted(max(round(seconds / size), 0), unit)


def _date(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _day(moment: datetime) -> str:
    return _date(moment.astimezone(UTC))


def _replace_unsafe(value: object) -> object:
    return _UNSAFE_CHARACTERS.sub(" ", value) if type(value) is str else value


@cache
def _environment(base: str) -> jinja2.Environment:
    """`link()` and `openable` put web.base_path before a path. Any other needs `{{ base }}`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=_replace_unsafe,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(paths=archive_paths, base=base, link=partial(_link, base), Role=Role)
    environment.tests.update(file=urls.is_file)
    environment.filters.update(
        counted=counted,
        number=lambda number: f"{number:,.{1 if 0 < number < 10 and number % 1 else 0}f}",
        size=_size,
        duration=_duration,
        percent=lambda share: "–" if share is None else f"{int(share * 10_000) / 100:g}%",
        date=_date,
        day=_day,
        minute=lambda moment: f"{_day(moment)}, {moment.astimezone(UTC):%H:%M} UTC",
        place=place_in_words,
        filetype=lambda kind: (filetypes.name_of(kind) or "").upper() or kind,
        openable=partial(link_to, origin=base),
        fragment=_fragment,
        display_url=lambda url: unquote(url.partition("//")[2]),
        # Messages are written for the terminal too, with `commands` between backticks.
        split_backticks=lambda message: message.split("`"),
    )
    return environment
