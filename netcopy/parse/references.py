"""What a link checker needs of a page: its anchors, its links to anchors, and what it loads."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from netcopy.parse.assets import css_references, element_references
from netcopy.parse.headers import Headers
from netcopy.parse.html.elements import Attributes
from netcopy.parse.html.parser import Target, decode_source, parse_events
from netcopy.parse.links import MAX_TEXT_LENGTH, LinkResolver

_LOADS_SRC = ("script", "audio", "video", "source", "track")
# The top of the page, which needs no anchor, or else a route or parameters for a script.
_NEEDS_NO_ANCHOR = re.compile(r"(?is)top|[/!?].*|.*=.*|")
_TEXT_DIRECTIVE = ":~:"
_ADDED_PREFIX = "user-content-"  # by GitHub and its like, whose scripts then find the anchor


class Reference(NamedTuple):
    url: str
    fragment: str | None  # decoded; None for an asset
    text: str


class References(NamedTuple):
    anchors: set[str]
    found: list[Reference]


def read_references(url: str, body: bytes, headers: Headers) -> References:
    utf8, encoding = decode_source(body, headers)
    page = parse_events(utf8, _Collector)
    resolver = LinkResolver(url, page.base, encoding)
    found = []
    for href, text in page.links.items():
        fragment = href.partition("#")[2].partition(_TEXT_DIRECTIVE)[0]
        if not _NEEDS_NO_ANCHOR.fullmatch(fragment) and (target := resolver.resolve(href)):
            found.append(Reference(target, _decoded(fragment), text))
    for source, text in page.assets.items():
        if target := resolver.resolve_outlink(source):
            found.append(Reference(target, None, text))
    anchors = set(map(_decoded, page.anchors))
    return References(anchors | {name.removeprefix(_ADDED_PREFIX) for name in anchors}, found)


def _decoded(name: str) -> str:
    return unquote(name).replace("\0", "\ufffd")


def _shortened(text: str) -> str:
    return " ".join(text.split())[:MAX_TEXT_LENGTH]


class _Collector(Target):
    def __init__(self) -> None:
        super().__init__()
        self.base: str | None = None
        self.anchors: set[str] = set()
        self.links: dict[str, str] = {}  # as written, with their first text
        self.assets: dict[str, str] = {}
        self._text: list[str] = []
        self.data = self._text.append

    def open(self, tag: str, attributes: Attributes) -> Callable[[], None] | None:
        if not attributes and tag != "style":
            return None
        self.anchors.add(attributes.get("id", ""))
        if tag == "a":
            self.anchors.add(attributes.get("name", ""))
        elif tag == "base" and self.base is None:
            self.base = attributes.get("href")
        own = attributes.get("src") if tag in _LOADS_SRC else None
        for source in filter(None, (own, *element_references(tag, attributes))):
            self.assets.setdefault(source, _shortened(attributes.get("alt", "")))
        if tag in ("a", "area") and "#" in (href := attributes.get("href", "").strip()):
            return partial(self._end_link, href, len(self._text))
        return partial(self._end_style, len(self._text)) if tag == "style" else None

    def _end_link(self, href: str, start: int) -> None:
        self.links.setdefault(href, _shortened("".join(self._text[start : start + 50])))

    def _end_style(self, start: int) -> None:
        for source in filter(None, css_references("".join(self._text[start:]))):
            self.assets.setdefault(source, "")
