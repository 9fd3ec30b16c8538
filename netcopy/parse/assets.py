"""Finds and replaces the URLs of style sheets, images and fonts in HTML and CSS."""

import re
import sys
from collections.abc import Callable, Iterator

from netcopy.parse import urls
from netcopy.parse.charset import decode
from netcopy.parse.headers import Headers
from netcopy.parse.html.elements import Attributes, names
from netcopy.parse.html.parser import Target, decode_source, parse_events
from netcopy.parse.links import LinkResolver
from netcopy.parse.media_types import HTML, XHTML, is_binary, media_type

CSS = "text/css"

_ASSET_TYPE = re.compile(r"text/css|(image|font)/.*|application/.*font.*")
_FONT_SIGNATURES = (b"wOFF", b"wOF2", b"OTTO", b"true", b"ttcf", b"\0\1\0\0")
_RELATIONS = names("stylesheet icon apple-touch-icon mask-icon")
_PRELOADED = names("style image font")
# Where the usual scripts for lazy loading keep the value that an attribute is to get.
LAZY_ATTRIBUTES = {
    "src": ("data-src", "data-lazy-src", "data-original"),
    "srcset": ("data-srcset", "data-lazy-srcset"),
    "poster": ("data-poster",),
}
_URL_ATTRIBUTES = {
    **dict.fromkeys(("img", "embed"), ("src", *LAZY_ATTRIBUTES["src"])),
    **dict.fromkeys(("use", "image", "feimage"), ("href", "xlink:href")),
    **dict.fromkeys(("body", "table", "tr", "td", "th"), ("background",)),
    "video": ("poster", *LAZY_ATTRIBUTES["poster"]),
    "object": ("data",),
}
# A URL may hold commas, so only white space or a final comma ends it.
_SRCSET = re.compile(r"([^\s,]\S*?)(?:,++(?!\S)|\s[^,]*+|\Z)")
_STRING = r"""(?: "(?:[^"\\\n]|\\.|(?!))*+"? | '(?:[^'\\\n]|\\.|(?!))*+'? )"""
# Comments and other strings are matched too, so that nothing is found within them.
_CSS_TOKEN = re.compile(
    rf"""(?isx) /\* .*? (?: \*/ | \Z )
    | @namespace [^;]*+
    | (?<![\w-]) url\( \s*+ (?P<url> {_STRING} | (?:[^)\s\\]|\\[0-9a-f]{{1,6}}\s?|\\.|(?!))*+ )
    | @import \s*+ (?P<sheet> {_STRING} )
    | image-set\(
      (?P<set> (?: \s*+ {_STRING} [^,()"']*+ (?: \( [^()]*+ \) [^,()]*+ )? ,? | (?!))++ )
    | {_STRING}"""
)
_IMAGE_OPTION = re.compile(rf"(?x) (?: \A | , ) \s*+ ({_STRING})")
_CSS_ESCAPE = re.compile(r"(?is)\\(?:([0-9a-f]{1,6})\s?|\n|(.))")


def is_asset_type(kind: str) -> bool:
    return bool(_ASSET_TYPE.fullmatch(kind))


def is_font(body: bytes) -> bool:
    """Servers call fonts anything."""
    return body.startswith(_FONT_SIGNATURES) and is_binary(body)


def is_style_sheet(url: str, kind: str) -> bool:
    return kind == CSS or (kind == "text/plain" and urls.path(url).endswith(".css"))


def is_asset(url: str, kind: str, body: bytes) -> bool:
    return is_asset_type(kind) or is_style_sheet(url, kind) or is_font(body)


def assets_of(url: str, body: bytes, headers: Headers) -> list[str]:
    """Distinct URLs, in order. Takes any bytes, from any thread."""
    kind = media_type(body, headers)
    if kind in (HTML, XHTML):
        utf8, encoding = decode_source(body, headers)
        found = parse_events(utf8, _AssetCollector)
        return LinkResolver(url, found.base, encoding).targets(filter(None, found.references))
    if kind == CSS or urls.path(url).endswith(".css"):
        return LinkResolver(url).targets(filter(None, css_references(decode(body, headers))))
    return []


def frames_of(url: str, body: bytes, headers: Headers) -> list[str]:
    """Likewise."""
    if media_type(body, headers) not in (HTML, XHTML):
        return []
    utf8, encoding = decode_source(body, headers)
    found = parse_events(utf8, _AssetCollector)
    return LinkResolver(url, found.base, encoding).targets(filter(None, found.frames))


def replace_css_urls(css: str, new_url: Callable[[str], str]) -> str:
    """The style sheet with each of its references replaced."""

    def quoted(literal: str) -> str:
        return '"' + re.sub(r'["\\\n\r\f]', _escaped, new_url(_unquote_css(literal))) + '"'

    def option(found: re.Match[str]) -> str:
        return found[0].removesuffix(found[1]) + quoted(found[1])

    def token(found: re.Match[str]) -> str:
        if literal := found["url"] or found["sheet"]:
            return found[0].removesuffix(literal) + quoted(literal)
        if options := found["set"]:
            return found[0].removesuffix(options) + _IMAGE_OPTION.sub(option, options)
        return found[0]

    return _CSS_TOKEN.sub(token, css)


def replace_srcset_urls(srcset: str, new_url: Callable[[str], str]) -> str:
    return _SRCSET.sub(lambda found: new_url(found[1]) + found[0][len(found[1]) :], srcset)


class _AssetCollector(Target):
    def __init__(self) -> None:
        super().__init__()
        self.base: str | None = None
        self.references: list[str | None] = []
        self.frames: list[str | None] = []
        self._text: list[str] = []  # since the last start tag
        self.data = self._text.append

    def open(self, tag: str, attributes: Attributes) -> Callable[[], None] | None:
        if tag == "base" and self.base is None:
            self.base = attributes.get("href")
        elif tag in ("iframe", "frame"):
            self.frames += map(attributes.get, ("src", *LAZY_ATTRIBUTES["src"]))
        self.references += element_references(tag, attributes)
        self._text.clear()
        return self._end_style if tag == "style" else None

    def _end_style(self) -> None:
        self.references += css_references("".join(self._text))


def element_references(tag: str, attributes: Attributes) -> Iterator[str | None]:
    yield from map(attributes.get, _URL_ATTRIBUTES.get(tag, ()))
    if tag in ("img", "source"):
        for name in ("srcset", *LAZY_ATTRIBUTES["srcset"]):
            yield from _SRCSET.findall(attributes.get(name, ""))
    elif tag == "input" and attributes.get("type", "").lower() == "image":
        yield attributes.get("src")
    elif tag == "link":
        relations = attributes.get("rel", "").lower().split()
        is_preloaded = "preload" in relations and attributes.get("as", "").lower() in _PRELOADED
        if is_preloaded or _RELATIONS.intersection(relations):
            yield attributes.get("href")
            yield from _SRCSET.findall(attributes.get("imagesrcset", ""))
    if style := attributes.get("style"):
        yield from css_references(style)


def css_references(css: str) -> Iterator[str]:
    for token in _CSS_TOKEN.finditer(css):
        for literal in (token["url"] or token["sheet"], *_IMAGE_OPTION.findall(token["set"] or "")):
            if literal:
                yield _unquote_css(literal)


def _unquote_css(literal: str) -> str:
    bare = literal[1:].removesuffix(literal[0]) if literal[0] in "\"'" else literal
    return _CSS_ESCAPE.sub(_unescaped, bare)


def _escaped(character: re.Match[str]) -> str:
    return f"\\{ord(character[0]):x} "


def _unescaped(escape: re.Match[str]) -> str:
    return chr(min(int(escape[1], 16), sys.maxunicode)) if escape[1] else escape[2] or ""
