"""The arguments that `add` and `up` share: URLs, files of them, options and credentials."""

import base64
import math
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import click
from click import FloatRange, IntRange, option

from netcopy.cli.output import echo_err
from netcopy.cli.url_argument import names_folder, parse_page_argument, parse_url_argument
from netcopy.crawler.seed import LoginForm, Options, checked_header
from netcopy.errors import InputError, NetcopyError
from netcopy.parse import filetypes
from netcopy.parse.durations import parse_duration
from netcopy.parse.url_lists import MAX_BYTES, read_url_list
from netcopy.settings import LABEL_PATTERN

_LOOKS_LIKE_A_FILE = re.compile(
    r"[./~].*|[^/]+\.(txt|csv|tsv|xml|gz|rss|atom|lst|xlsx?)|[^/.:]+/.*\.(txt|csv)"
)
_LOGIN = re.compile(r"(\w+://)([^/?#]*)@(.*)", re.DOTALL)


def reject_nan(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise click.BadParameter("it is not a number")
    return value


def _validate_label(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    if value and not re.match(LABEL_PATTERN, value):
        raise click.BadParameter("use up to 60 letters, digits, dots, hyphens and underscores")
    return value


def _parse_period(_: click.Context, __: click.Parameter, value: str | None) -> float | None:
    try:
        return None if value is None else parse_duration(value)
    except InputError as error:
        raise click.BadParameter(str(error)) from None


every_option = option(
    "--every",
    callback=_parse_period,
    metavar="TIME",
    help="How often the pages are visited, such as 15m, 1h or 7d.",
)
delay_option = option(
    "--delay",
    type=FloatRange(0, 86400),
    callback=reject_nan,
    metavar="SECONDS",
    help="The gap between requests to a host (1). Never less than a site's Crawl-delay.",
)
scope_option = option(
    "--scope",
    type=click.Choice(["page", "folder", "host", "domain", "web"]),
    help="How far links are followed (the seed's folder).",
)

_OPTIONS = (
    delay_option,
    every_option,
    scope_option,
    option("--include", multiple=True, metavar="GLOB", help="Fetch only URLs that match."),
    option("--exclude", multiple=True, metavar="GLOB", help="Fetch no URL that matches."),
    option("--max-pages", type=IntRange(1, 2**53), metavar="N", help="Stop at N pages (100,000)."),
    option("--max-depth", type=IntRange(0, 10**6), metavar="N", help="Go at most N links deep."),
    option(
        "--priority",
        "priorities",
        multiple=True,
        metavar="GLOB=N",
        help="Fetch URLs that match sooner; a negative N means later.",
    ),
    option(
        "--trap-limits/--no-trap-limits", default=None, help="Cut off what looks like a trap (yes)."
    ),
    option("--assets/--no-assets", default=None, help="Also keep styles, images and fonts (no)."),
    option("--render/--no-render", default=None, help="Run pages' scripts in Chromium first (no)."),
    option(
        "--focus",
        multiple=True,
        metavar="NAME:CATEGORY",
        help="Fetch pages on this subject first, by a classifier from `netcopy focus train`.",
    ),
    option(
        "--hard/--soft", default=None, help="With --focus: follow no link of an off-topic page."
    ),
    option(
        "--label",
        callback=_validate_label,
        metavar="NAME",
        help="Leave these sites to the crawlers whose crawler.label is NAME.",
    ),
    option(
        "--collection",
        "collections",
        multiple=True,
        metavar="NAME",
        help="Put the pages in this collection, in place of those given before; '' is none.",
    ),
    option("--boost", type=float, metavar="N", help="Multiply the pages' scores; 0.5 buries them."),
    option("--keep", multiple=True, metavar="CSS", help="Index only this part of each page."),
    option("--drop", multiple=True, metavar="CSS", help="Leave this part of each page out."),
    option(
        "--auth",
        metavar="USER[:PASSWORD]",
        help="Log in by Basic auth. A password that is left out is read from standard input.",
    ),
    option(
        "--header",
        "headers",
        multiple=True,
        metavar="'NAME: VALUE'",
        help="Send this header to the seed's origin. @FILE reads such lines from a file.",
    ),
    option("--cookie", "cookies", multiple=True, metavar="NAME=VALUE", help="Likewise, a cookie."),
    option("--login-url", metavar="URL", help="Sign in through the form on this page, as needed."),
    option(
        "--login-field",
        "login_fields",
        multiple=True,
        metavar="NAME[=VALUE]",
        help="What to fill in there. A value that is left out is read from standard input.",
    ),
    option(
        "--reset", is_flag=True, help="Forget earlier options and credentials, but not collections."
    ),
)


def seed_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for decorate in reversed(_OPTIONS):
        function = decorate(function)
    return click.argument("sources", nargs=-1, metavar="URL|FOLDER|FILE...")(function)


def options_from(params: dict[str, Any]) -> dict[str, Any]:
    """The fields of `Options` that the arguments set."""
    params = {**params, "priorities": tuple(map(_parse_priority, params["priorities"]))}
    for glob in (*params["include"], *params["exclude"], *(g for g, _ in params["priorities"])):
        if not glob.isprintable():
            raise InputError(f"the glob {glob!r} holds a character that no URL can")
    names = Options.__struct_fields__
    defaults = {name: getattr(Options(), name) for name in names} if params["reset"] else {}
    defaults.pop("collections", None)  # or a reset would open restricted pages
    return defaults | {name: params[name] for name in names if params[name] not in (None, ())}


def secret_headers(params: dict[str, Any]) -> dict[str, str] | None:
    """None leaves a seed's credentials as they are. No error repeats a secret."""
    headers = dict(map(checked_header, _header_lines(params["headers"])))
    if not all("=" in cookie and cookie.isprintable() for cookie in params["cookies"]):
        raise InputError("--cookie takes NAME=VALUE")
    if params["cookies"]:
        headers["Cookie"] = "; ".join(filter(None, (headers.get("Cookie"), *params["cookies"])))
    if login := params["auth"]:
        if ":" not in login:
            missing = "--auth needs a password: after a colon, or on standard input"
            login += ":" + _read_secret(f"Password for {login}", missing)
        headers |= basic_auth(login)
    return headers if headers or params["reset"] else None


def login_form(params: dict[str, Any]) -> LoginForm | None:
    if bool(params["login_url"]) != bool(params["login_fields"]):
        raise InputError("--login-url and --login-field go together")
    fields = {}
    for name, equals, value in (each.partition("=") for each in params["login_fields"]):
        missing = f"--login-field {name} needs a value: after =, or on standard input"
        fields[name] = value if equals else _read_secret(name, missing)
        if not (name and (name + fields[name]).isprintable()):
            raise InputError("--login-field takes NAME=VALUE, on one line")
    return LoginForm(parse_url_argument(params["login_url"]), fields) if fields else None


def _read_secret(prompt: str, if_missing: str) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(prompt, hide_input=True, err=True))
    if secret := sys.stdin.readline().rstrip("\r\n"):
        return secret
    raise InputError(if_missing)


def basic_auth(login: str) -> dict[str, str]:
    user, _, password = login.partition(":")
    token = base64.b64encode(f"{user}:{password}".encode(errors="surrogateescape")).decode()
    return {"Authorization": f"Basic {token}"}


def read_sources(sources: Sequence[str]) -> dict[str | None, list[str]]:
    """The URLs that the arguments name, by the login that was written into them, if any."""
    found: dict[str | None, list[str]] = {}
    for source in sources:
        if login := _LOGIN.fullmatch(source):
            found.setdefault(unquote(login[2]), []).append(parse_url_argument(login[1] + login[3]))
        elif source.lower().startswith("file:") or names_folder(source):
            found.setdefault(None, []).append(parse_page_argument(source))
        elif "://" not in source and (source == "-" or _is_file(source)):
            found.setdefault(None, []).extend(_read_file(source))
        else:
            found.setdefault(None, []).append(parse_url_argument(source))
    return found


def _is_file(source: str) -> bool:
    try:
        exists = Path(source).exists() and not Path(source).is_dir()
    except OSError:
        exists = False
    return exists or bool(_LOOKS_LIKE_A_FILE.fullmatch(source) and not source.startswith("//"))


def _read_file(name: str) -> list[str]:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            listed = read_url_list(file.read(MAX_BYTES + 1))  # the extra byte shows a cut
    except OSError as error:
        raise NetcopyError(f"cannot read {name}: {error.strerror}") from None
    except InputError as error:
        is_document = filetypes.by_file_name(name) in filetypes.DOCUMENTS
        hint = ". To index a document, add the folder that it is in" if is_document else ""
        raise NetcopyError(f"{name}: {error}{hint}") from None
    for problem in listed.problems:
        echo_err(f"{name}, line {problem.line}: {problem.message}")
    if listed.unused_columns:
        unused = ", ".join(listed.unused_columns)
        echo_err(
            f"{name}: only the URLs are read, and not the columns {unused}; "
            "give options such as --delay on the command line"
        )
    if not (listed.urls or listed.listings):
        raise NetcopyError(f"{name} holds no URLs")
    return listed.urls + listed.listings


def _header_lines(arguments: Sequence[str]) -> Iterator[str]:
    for argument in arguments:
        if argument.startswith("@"):
            text = Path(argument[1:]).read_text(encoding="utf-8-sig", errors="replace")
            yield from filter(None, map(str.strip, text.splitlines()))
        else:
            yield argument


def _parse_priority(argument: str) -> tuple[str, int]:
    glob, _, number = argument.rpartition("=")
    if not glob or not re.fullmatch(r"[+-]?[0-9]{1,3}", number):
        raise InputError(f"--priority takes GLOB=N, with N from -999 to 999, not {argument!r}")
    return glob, int(number)
