"""Notification URLs and sending through apprise. Nothing that is returned gives a URL away."""

import re
from collections.abc import Callable
from urllib.parse import parse_qsl, unquote

from apprise import Apprise, NotifyBase, NotifyFormat

from netcopy.errors import InputError
from netcopy.notifier.messages import Message

_MAX_URL_LENGTH = 2000
_MAX_BODY_LENGTH = 30_000
_SCHEME = re.compile(r"(?i)[a-z][a-z0-9]{0,20}(?=://)")
# In other services' URLs, the place of the host is taken by a token or a topic.
_WITH_PLAIN_HOST = re.compile(r"(?i)(?:json|xml|form|mailto)s?")
_ADDRESS_PARAMETER = re.compile(r"[?&](?:to|from|cc|bcc|reply|user)=[^&]*")
_FILE_PARAMETER = re.compile("template|keyfile|subfile|pgp")
_PLAIN_HOST = re.compile(r"(?:[^/?#]*@)?([\w.-]+(?::\d+)?)(?:[/?#]|\Z)")


def checked(text: str) -> str:
    """The URL as apprise takes it. A web address of no service that it knows is sent JSON."""
    url = text.strip()
    if len(url) > _MAX_URL_LENGTH or not url.isprintable() or not _SCHEME.match(url):
        raise InputError("a notification URL looks like mailtos://user:password@example.org")
    if Apprise.instantiate(url):
        return url
    if plain := re.fullmatch(r"(?i)http(s?)://([^?]+)(?:\?(.*))?", url):
        query = "&".join(f"-{each}" for each in (plain[3] or "").split("&") if each)
        url = f"json{plain[1].lower()}://{plain[2]}{'?' * bool(query)}{query}"
        if Apprise.instantiate(url):
            return url
    raise InputError(
        f"apprise cannot send to {masked(url)}: the service is unknown, or a part that it needs "
        "is missing or malformed"
    )


def may_name_file(text: str) -> bool:
    """Some services read a template, a key or a list from a path or an address in their URL."""
    given = {
        name.lower().strip() for name, _ in parse_qsl(text.partition("?")[2].replace(";", "&"))
    }
    return any(map(_FILE_PARAMETER.search, given))


def masked(url: str) -> str:
    scheme, _, rest = _ADDRESS_PARAMETER.sub("?", url).partition("://")
    if scheme.lower() in ("http", "https") and (service := Apprise.instantiate(url)):
        scheme, rest = service.url().partition("://")[0], ""  # type: ignore[no-untyped-call]
    host = _WITH_PLAIN_HOST.fullmatch(scheme) and _PLAIN_HOST.match(rest)
    # A slash or a question mark in a password would pass for the end of the host.
    is_sure = host and "@" not in rest[host.end() :]
    return f"{scheme}://{host[1]}/***" if host and is_sure else f"{scheme}://***"


def send(url: str, write: Callable[[int], Message], timeout: float) -> str | None:
    """`write` is given the room that the service has. Returns what went wrong, if anything."""
    service: NotifyBase | None = Apprise.instantiate(url)
    if service is None:
        return "apprise no longer knows this kind of URL"
    message = write(min(service.body_maxlen or _MAX_BODY_LENGTH, _MAX_BODY_LENGTH))
    result = Apprise(service).notify(
        message.body, message.title, body_format=NotifyFormat.TEXT, timeout=timeout
    )
    if result:
        return None
    said = next((entry.message for entry in result.logs()), "it was not accepted in time")
    return _without_secrets(" ".join(said.split()), url)[:300].rstrip(".")


def _without_secrets(text: str, url: str) -> str:
    parts = set(re.findall(r"[^\s/:@?&=#,]{4,}", f"{url} {unquote(url)}"))
    shown = masked(url)
    for part in sorted(parts, key=len, reverse=True):
        text = text if part in shown else text.replace(part, "***")
    return text
