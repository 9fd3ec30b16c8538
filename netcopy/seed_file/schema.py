"""What the file may hold, and reading and writing it."""

import re
import tomllib
from typing import Annotated, Any

import msgspec
import tomli_w
from msgspec import Meta, Struct

from netcopy.crawler.seed import LoginForm, Options, ScopeKind, boost_factor
from netcopy.errors import InputError
from netcopy.parse import urls
from netcopy.parse.charset import decode
from netcopy.parse.durations import format_duration, parse_duration
from netcopy.settings import LABEL_PATTERN, MB
from netcopy.watches.manage import Topic

MAX_BYTES = 10 * MB
_UTF8 = [("Content-Type", "text/plain; charset=utf-8")]  # unless it has a BOM
CHANGES: tuple[Topic, ...] = ("changes",)  # msgspec leaves out only this very object

_LINE = r"\A[^\x00-\x1f\x7f]+\Z"
Line = Annotated[str, Meta(pattern=_LINE)]

_PLAINER = {
    f"`str` matching regex {_LINE!r}": "one line of text that is not empty",
    "Object missing": "it lacks the",
    "Object": "it",
}


class _Entry(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class SeedEntry(_Entry):
    """The options of `netcopy add`. One that is left out has its default."""

    url: Line
    scope: ScopeKind = "folder"
    delay: Annotated[float, Meta(ge=0, le=86400)] | None = None
    every: str | None = None
    include: list[Line] = []
    exclude: list[Line] = []
    max_pages: Annotated[int, Meta(ge=1, le=2**53)] | None = None
    max_depth: Annotated[int, Meta(ge=0, le=10**6)] | None = None
    priority: list[tuple[Line, Annotated[int, Meta(ge=-999, le=999)]]] = []
    trap_limits: bool = True
    assets: bool = False
    render: bool = False
    focus: list[Line] = []
    hard: bool = False
    label: Annotated[str, Meta(pattern=LABEL_PATTERN)] = ""
    collections: list[Line] = []
    boost: float | None = None
    keep: list[Line] = []
    drop: list[Line] = []
    login_url: Line | None = None
    login_fields: dict[Line, Line] = {}
    headers: dict[str, Line] = {}

    @classmethod
    def of(
        cls, url: str, options: Options, headers: dict[str, str], form: LoginForm | None
    ) -> "SeedEntry":
        fields: dict[str, Any] = msgspec.to_builtins(options)
        fields["priority"] = fields.pop("priorities", [])
        fields["every"] = options.every and format_duration(options.every)
        if form:  # its Cookie is only the latest session's
            headers = {name: value for name, value in headers.items() if name != "Cookie"}
            fields |= {"login_url": form.url, "login_fields": dict(sorted(form.fields.items()))}
        return msgspec.convert(fields | {"url": url, "headers": dict(sorted(headers.items()))}, cls)

    def login_form(self) -> LoginForm | None:
        if bool(self.login_url) != bool(self.login_fields):
            raise InputError("`login_url` and `login_fields` go together")
        return (
            LoginForm(urls.from_user(self.login_url), self.login_fields) if self.login_url else None
        )

    def options(self) -> Options:
        fields = msgspec.structs.asdict(self) | {
            "priorities": self.priority,
            "every": self.every and parse_duration(self.every),
            "boost": None if self.boost in (None, 1) else boost_factor(self.boost or 0),
        }
        return msgspec.convert(fields, Options)


class CollectionEntry(_Entry):
    name: Line
    groups: list[Line] = []


class PinEntry(_Entry):
    query: Line
    urls: list[Line]


class SynonymsEntry(_Entry):
    words: list[Line]


class BoostEntry(_Entry):
    url: Line
    factor: float


class WatchEntry(_Entry):
    """The options of `netcopy watch add`."""

    url: Line | None = None
    query: Line | None = None
    page: bool = False
    on: tuple[Topic, ...] = CHANGES
    selector: Line | None = None
    ignore: list[Line] = []
    every: str | None = None
    notify: list[Line] = []


class SeedFile(_Entry):
    collection: list[CollectionEntry] = []
    seed: list[SeedEntry] = []
    pin: list[PinEntry] = []
    synonyms: list[SynonymsEntry] = []
    boost: list[BoostEntry] = []
    watch: list[WatchEntry] = []


def parse(content: bytes) -> SeedFile:
    if len(content) > MAX_BYTES:
        raise InputError(f"it has more than {MAX_BYTES // MB} MB")
    try:
        tables = tomllib.loads(decode(content, _UTF8))
        return msgspec.convert(_as_named(tables), SeedFile)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"it is not TOML: {error}") from None
    except msgspec.ValidationError as error:
        problem = re.sub(r"`\$\.(\w+)\[(\d+)\]\.?([^`]*)`", _place_in_words, str(error))
        for said, meant in _PLAINER.items():
            problem = problem.replace(said, meant)
        raise InputError(problem) from None


def _as_named(tables: dict[str, Any]) -> dict[str, Any]:
    """People also write [[Seeds]], and `max-pages` as the option is spelled."""
    names = {form: name for name in SeedFile.__struct_fields__ for form in _forms(name)}
    merged: dict[str, Any] = {}
    for typed, entries in tables.items():
        merged.setdefault(names.get(typed.lower(), typed), []).extend(
            dict(map(_as_field, entry.items())) if isinstance(entry, dict) else entry
            for entry in (entries if isinstance(entries, list) else [entries])
        )
    return merged


def _as_field(item: tuple[str, Any]) -> tuple[str, Any]:
    key, value = item[0].lower().replace("-", "_"), item[1]
    key = {"collection": "collections", "group": "groups"}.get(key, key)
    return key, [value] if key in ("collections", "groups") and isinstance(value, str) else value


def _forms(name: str) -> tuple[str, ...]:
    return name, name.removesuffix("s"), f"{name}s", f"{name}es"


def _place_in_words(place: re.Match[str]) -> str:
    return f"{f'`{place[3]}` of ' if place[3] else ''}{place[1]} {int(place[2]) + 1}"


def write(file: SeedFile) -> str:
    """Each entry is a table of its own, which makes for short diffs."""
    return "\n".join(
        f"[[{name}]]\n" + re.sub(r"(?m)^\n\[(?=\w+\]$)", f"[{name}.", tomli_w.dumps(entry))
        for name, entries in msgspec.to_builtins(file).items()
        for entry in entries
    )
