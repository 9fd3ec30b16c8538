"""Reads a request from the JSON logs of Caddy, nginx and Traefik."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from netcopy.tracker import log_line
from netcopy.tracker.log_line import LogLine

Fields = dict[str, Any]

# Names in lower case, the best first. nginx has no fixed ones: operators use those of its
# variables, or shorten them.
_CLIENT = ("client_ip", "remote_ip", "remote_addr", "clienthost", "client", "ip")
_TIME = ("ts", "startutc", "time_iso8601", "time_local", "msec", "@timestamp", "timestamp", "time")
_METHOD = ("request_method", "requestmethod", "method")
_TARGET = ("request_uri", "requestpath", "uri", "url", "path", "request")
_STATUS = ("status", "downstreamstatus", "response_status", "status_code")
_HOST = ("host", "http_host", "requesthost", "vhost")
_QUERY = ("args", "query_string")
_REFERRER = ("http_referer", "http_referrer", "request_referer", "referer", "referrer")
_AGENT = ("http_user_agent", "request_user-agent", "user-agent", "user_agent", "useragent", "agent")
_FORWARDED = ("http_x_forwarded_for", "request_x-forwarded-for", "x-forwarded-for")

_COMMON_TIME = re.compile(log_line.TIME, re.ASCII)
# Caddy's `time_format wall`, which is in UTC unless `time_local` is set.
_WALL_TIME = re.compile(r"(\d{4})/(\d\d)/(\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?)", re.ASCII)
# Its `format console` puts the time before the first tab, in any of its formats.
_CONSOLE_TIME = re.compile(r"(?:^|\s)((?:[\d/]{10} )?\S+(?: [+-]\d{4})?)\t", re.ASCII)
# nginx's server_name may be a pattern, or what its packaged configuration has.
_NAMES_ONE_HOST = re.compile(r"(?!localhost$)[\w-][\w.-]*", re.ASCII)
_YEAR_5000 = 1e11


def decode(text: str) -> Fields | None:
    """The object that ends a line. A prefix such as syslog's may come before it."""
    prefix, brace, rest = text.partition("{")
    if '"' in prefix:
        return None
    try:
        fields = msgspec.json.decode(brace + rest, type=Fields)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    is_console = isinstance(fields.get("request"), dict) and "ts" not in fields
    time = _CONSOLE_TIME.search(prefix[:500]) if is_console else None
    return fields | {"ts": time[1]} if time else fields


def read(fields: Fields) -> LogLine | None:
    request = fields.get("request")
    if isinstance(request, dict) and isinstance(headers := request.get("headers"), dict):  # Caddy
        fields = fields | request | {"user-agent": "-"} | _known_headers(headers)
    texts = {
        name.lower(): str(value) or "-"
        for name, value in fields.items()
        if isinstance(value, str | int | float)
    }

    def first(names: tuple[str, ...]) -> str | None:
        return next((texts[name] for name in names if name in texts), None)

    client, status, at = first(_CLIENT), first(_STATUS) or "", _timestamp(first(_TIME) or "")
    method, target = first(_METHOD), first(_TARGET)
    if " " in texts.get("request", ""):
        method, target = log_line.method_and_target(texts["request"])
    if not (client and at and method and target and re.fullmatch("[0-9]{3}", status)):
        return None
    if "?" not in target and (query := first(_QUERY) or "-") != "-":
        target += f"?{query}"
    server = texts.get("server_name", "")
    host = log_line.without_port(
        first(_HOST) or (server if _NAMES_ONE_HOST.fullmatch(server) else "-")
    )
    return LogLine(
        None if host in ("-", "_") else host,  # "_" is nginx's usual name for any host
        log_line.without_port(client),
        *(at, method, target, int(status)),
        *(first(_REFERRER), first(_AGENT), first(_FORWARDED) or "-"),
    )


def _known_headers(headers: Fields) -> Fields:
    """Only these, since a visitor could send a header called Status."""
    return {
        name.lower(): ", ".join(map(str, values))
        for name, values in headers.items()
        if name.lower() in ("referer", "user-agent", "x-forwarded-for") and isinstance(values, list)
    }


def _timestamp(text: str) -> float | None:
    if found := _COMMON_TIME.fullmatch(text):
        return log_line.timestamp(*found.groups())
    if found := _WALL_TIME.fullmatch(text):
        text = found.expand(r"\1-\2-\3T\4Z")
    with suppress(ValueError):
        seconds = float(text)
        while _YEAR_5000 < seconds < 1e20:  # milliseconds or nanoseconds
            seconds /= 1000
        return seconds if 0 < seconds <= _YEAR_5000 else None
    with suppress(ValueError, OverflowError):
        return max(datetime.fromisoformat(text).timestamp(), 0)
    return None
