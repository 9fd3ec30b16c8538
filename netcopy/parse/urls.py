"""URL parsing (WHATWG), canonicalization, and the parts of a URL.

Every function but `resolve`, `of_path` and those for users' text takes a URL that one of these
returned. A `file:` URL is always spelled as `of_path` spells it.
"""

import hashlib
import os
import re
from collections.abc import Collection
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote_to_bytes
from uuid import UUID

import ada_url

from netcopy.errors import InputError

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

FILE_ORIGIN = "file://"
LOCAL_FILES = "local files"  # their host and site; no real one has a space in its name
MAX_URL_LENGTH = 8192
MAX_HOST_LENGTH = 254
_SURROGATE = re.compile("[\ud800-\udfff]")
_TRACKING_PARAMETER = re.compile(
    r"""(?ix)
    (?: utm_\w+ | gclid | gclsrc | dclid | gbraid | wbraid | fbclid | msclkid | yclid | twclid
      | igshid | mc_cid | mc_eid | _ga | _gl | _hsenc | _hsmi | mkt_tok | pk_campaign | pk_kwd
      | phpsessid | jsessionid | aspsessionid\w* | cfid | cftoken | oscsid | zenid
    ) (?:=.*)?
    # These names also select content (?session=42), so only a token-like value gives them away.
    | (?: sid | sess | sessid | session | session_?id ) = (?=.*\d) (?!\d{1,11}\Z) [\w.%-]{8,}
    """
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)
_ROUTE = re.compile(r"(?:!/?+|/)[^#?]")
_ESCAPE = re.compile("%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")


def resolve(reference: str, base: str | None = None, keep_route: bool = False) -> str | None:
    """The absolute URL that a link leads to, without fragment or login.

    None when it does not parse, or leads anywhere but to http or https, or from a file to a file.
    A route is a fragment by which a script chooses the page to show, such as `#/guide`.
    """
    if not reference.isascii():
        reference = _SURROGATE.sub("\ufffd", reference)
    try:
        url = ada_url.join_url(base, reference) if base else ada_url.normalize_url(reference)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return of_path(to_path(url)) if base and is_file(base) and is_file(url) else None
    url, _, fragment = url.partition("#")
    if keep_route and _ROUTE.match(fragment):
        url += "#" + fragment.partition("#")[0]
    if "@" in url:
        scheme, _, authority, rest = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
    return url


def from_user(text: str) -> str:
    """A URL as someone types it. Without a scheme it is https, or http for a local server."""
    typed = text.strip()
    if not re.match(r"[a-zA-Z][\w+.-]*:(?!\d+(?:[/?#]|$))", typed):
        typed = _with_scheme(typed.removeprefix("//"))
    if url := resolve(typed, keep_route=True):
        return url
    raise InputError(f"{text!r} is not an http or https URL")


def page_from_user(text: str) -> str:
    """Like `from_user`, where a file of a folder may be meant too."""
    if not text.strip().lower().startswith("file:"):
        return from_user(text)
    if (url := resolve(text, f"{FILE_ORIGIN}/")) and "%00" not in url:
        return url
    raise InputError(f"{text!r} is not a file of this machine; write it as file:///PATH")


def without_login(text: str) -> str:
    return re.sub(r"\A(\w+://)?[^/?#]*@", r"\1", text)


def is_file(url: str) -> bool:
    return url.startswith("file:///")


def of_path(path: str) -> str:
    """For an absolute path. That of a folder ends in a slash."""
    return FILE_ORIGIN + quote(os.fsencode(path))


def to_path(url: str) -> str:
    return os.fsdecode(unquote_to_bytes(path(url)))


def origin(url: str) -> str:
    """`https://www.example.org:8443`"""
    return url[: url.index("/", 7 if url[0] == "f" else 8)]


def target(url: str) -> str:
    """The path and query."""
    return url[url.index("/", 7 if url[0] == "f" else 8) :]


def path(url: str) -> str:
    return without_route(target(url)).partition("?")[0]


def without_route(url: str) -> str:
    return url.partition("#")[0]


def folder(url: str) -> str:
    """The path up to its last slash."""
    return path(url).rpartition("/")[0] + "/"


def host(url: str) -> str:
    """The host's name or address, without the port. An IPv6 address keeps its brackets."""
    authority = url.split("/", 3)[2]
    return authority.rpartition(":")[0] if _has_port(url) else authority or LOCAL_FILES


def site(url: str) -> str:
    """The host, with its port unless that is the default, and without a leading `www.`."""
    return url.split("/", 3)[2].removeprefix("www.") or LOCAL_FILES


def domain(url: str) -> str:
    """The registrable domain. An address, or a name such as `localhost`, is its own."""
    return _registrable(host(url))


def is_address(host: str) -> bool:
    # A WHATWG host that ends in a number is always an IPv4 address.
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


def strip_tracking(url: str, also: Collection[str] = ()) -> str:
    """Drop tracking and session parameters, and those named in `also`. The rest stays as is."""
    if "?" not in url and ";" not in url:
        return url
    if "#" in url:
        return "#".join((strip_tracking(without_route(url), also), url.partition("#")[2]))
    address, _, query = url.partition("?")
    if _PATH_SESSION.search(address):  # what is left may be a dot segment
        address = resolve(origin(url) + _PATH_SESSION.sub("", path(url))) or address
    kept = "&".join(
        parameter
        for parameter in query.split("&")
        if not _TRACKING_PARAMETER.fullmatch(parameter) and parameter.partition("=")[0] not in also
    )
    return f"{address}?{kept}" if kept else address


def identity(url: str) -> str:
    """The canonical form: no scheme, `www.`, tracking parameters or needless escapes."""
    rest = target(strip_tracking(url))
    return site(url) + (_ESCAPE.sub(_normalize_escape, rest) if "%" in rest else rest)


def key(url: str) -> UUID:
    """The identity's digest, by which the database knows a page."""
    return UUID(bytes=hashlib.blake2b(identity(url).encode(), digest_size=16).digest())


def _with_scheme(bare: str) -> str:
    """Empty for what is rather a file's name, a mail address or a phrase."""
    authority = re.split("[/?#]", bare)[0]
    plain = resolve(f"http://{bare}")
    if plain is None or bare[:1] in "/." or " " in bare or "@" in authority:
        return ""
    if re.search(r":\d+$", authority):
        return f"https://{bare}" if authority.endswith(":443") else plain
    return plain if is_address(name := host(plain)) or "." not in name else f"https://{bare}"


def _has_port(url: str) -> bool:
    authority = url.split("/", 3)[2]
    return ":" in authority and not authority.endswith("]")


def _normalize_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()


@lru_cache(maxsize=4096)
def _registrable(name: str) -> str:
    if is_address(name) or name == LOCAL_FILES:
        return name
    return str(_suffix_list().privatesuffix(name) or name)


@cache
def _suffix_list() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList  # 50 ms to load, and addresses never need it

    return PublicSuffixList()


def is_fetchable(url: str) -> bool:
    """Whether DNS and servers could take this URL. Others are not even listed as excluded."""
    return len(url) <= MAX_URL_LENGTH and len(host(url)) <= MAX_HOST_LENGTH


def is_same_server(one: str, other: str) -> bool:
    """Whether two URLs' hosts differ in no more than their ports and `www.`."""
    return host(one).removeprefix("www.") == host(other).removeprefix("www.")
