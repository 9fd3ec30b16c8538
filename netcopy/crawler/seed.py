"""A seed: where a crawl starts, how far it reaches, and the operator's options for it."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal

import msgspec

from netcopy.errors import InputError
from netcopy.parse import urls
from netcopy.parse.durations import format_duration

ScopeKind = Literal["page", "folder", "host", "domain", "web"]

_MAX_BOOST = 1000  # the queue's bands have room for no more
MIN_FACTOR, MAX_FACTOR = 0.01, 10
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+): *([^\r\n\0]*)", re.ASCII)
_RESERVED_HEADERS = {"user-agent", "host", "connection", "content-length", "accept-encoding"}


def boost_factor(given: float) -> float:
    """A negative number divides, so -2 is 0.5."""
    factor = round(-1 / given, 4) if given <= -1 else given
    if not MIN_FACTOR <= factor <= MAX_FACTOR:
        raise InputError(
            f"a boost is a factor from {MIN_FACTOR} to {MAX_FACTOR}; 1 changes nothing"
        )
    return float(factor)


def checked_header(line: str) -> tuple[str, str]:
    """A header of a seed's own. No error repeats its value."""
    if not (header := _HEADER.fullmatch(line)) or not header[2].isprintable():
        raise InputError("--header takes 'Name: value' on one line")
    if header[1].lower() in _RESERVED_HEADERS:
        raise InputError(f"--header cannot set {header[1]}; netcopy always sends its own")
    return header[1].title(), header[2]


class Options(msgspec.Struct, frozen=True, omit_defaults=True):
    delay: float | None = None
    scope: ScopeKind = "folder"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_pages: int | None = None
    max_depth: int | None = None
    priorities: tuple[tuple[str, int], ...] = ()
    trap_limits: bool = True
    assets: bool = False
    focus: tuple[str, ...] = ()  # each is NAME:CATEGORY, all with one name
    hard: bool = False
    render: bool = False
    label: str = ""
    every: float | None = None  # seconds between visits
    boost: float | None = None  # what its pages' scores are multiplied by
    keep: tuple[str, ...] = ()  # CSS selectors of the part of a page that counts,
    drop: tuple[str, ...] = ()  # and of what does not
    collections: tuple[str, ...] = ()

    def as_flags(self) -> Iterator[str]:
        """Those that are not at their defaults, as `netcopy add` takes them."""
        for name, value in msgspec.to_builtins(self).items():
            flag = name.replace("_", "-")
            if name == "priorities":
                flag, value = "priority", tuple(f"{glob}={number}" for glob, number in value)
            if name == "collections":
                flag = "collection"
            if name == "every":
                value = format_duration(value)
            if isinstance(value, bool):
                yield f"--{'' if value else 'no-'}{flag}"
            else:
                for each in value if isinstance(value, tuple) else [value]:
                    yield f"--{flag} {shlex.quote(str(each))}"


@dataclass(frozen=True)
class LoginForm:
    url: str
    fields: dict[str, str] = field(repr=False)

    def check_origin(self, seed_url: str) -> None:
        if urls.origin(self.url) != urls.origin(seed_url):
            raise InputError(
                f"the login form must be on the seed's origin, {urls.origin(seed_url)}; "
                "for a sign-on elsewhere, give the session with --cookie"
            )


@dataclass(frozen=True)
class Seed:
    id: int
    url: str
    start_url: str  # where its redirects lead
    options: Options = field(default_factory=Options)
    added_at: float = 0
    secret_headers: dict[str, str] = field(default_factory=dict, repr=False)
    login_form: LoginForm | None = None

    @property
    def is_folder(self) -> bool:
        return urls.is_file(self.url)

    @cached_property
    def start(self) -> str:
        return urls.identity(self.start_url)

    @cached_property
    def folder(self) -> str:
        return urls.folder(self.start_url) if self.options.scope in ("page", "folder") else "/"

    @cached_property
    def prefix(self) -> str:
        """What the identities of its pages begin with, unless its scope is wider than a host."""
        return urls.identity(urls.origin(self.start_url) + self.folder)

    @property
    def scope_in_words(self) -> str:
        match self.options.scope:
            case "page":
                return "that page alone"
            case "folder" | "host":
                return f"everything under {urls.origin(self.start_url)}{self.folder}"
            case "domain":
                return f"{urls.domain(self.start_url)} and its subdomains"
            case "web":
                return "the whole web"

    def delay(self, usual: float) -> float:
        return usual if self.options.delay is None else self.options.delay

    def headers_for(self, url: str) -> dict[str, str]:
        """Credentials go to the origin that they were given for, and to no other."""
        return dict(self.secret_headers) if urls.origin(url) == urls.origin(self.url) else {}

    def has_credentials_for(self, url: str) -> bool:
        has_any = bool(self.secret_headers or self.login_form)
        return has_any and urls.origin(url) == urls.origin(self.url)

    def matches(self, url: str, glob: str) -> bool:
        """A glob may describe the whole URL, its path, or the path below the seed's folder."""
        target = urls.target(url)
        forms = (url, url.partition("//")[2], target, target.removeprefix(self.folder))
        return any(fnmatchcase(form, glob) for form in forms)

    def boost(self, url: str) -> int:
        """The priority of the last glob that matches."""
        given = reversed(self.options.priorities)
        boost = next((priority for glob, priority in given if self.matches(url, glob)), 0)
        return min(max(boost, -_MAX_BOOST), _MAX_BOOST)
