"""The style sheets, images and fonts that a page or a style sheet needs in order to be shown."""

import re
import sys
from collections.abc import Callable, Iterator

from lxml import etree

from netcopy.parse import urls
from netcopy.parse.charset import decode
from netcopy.parse.headers import Headers
from netcopy.parse.html.markup import Attributes, names, prepare
from netcopy.parse.links import Resolver
from netcopy.parse.media import HTML, XHTML, media_type

CSS = "text/css"

_ASSET_TYPE = re.compile(r"text/css|(image|font)/.*|application/.*font.*")
_RELATIONS = names("stylesheet icon apple-touch-icon mask-icon")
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


def assets_of(url: str, body: bytes, headers: Headers) -> list[str]:
    """Distinct URLs, in order. Takes any bytes, from any thread."""
    kind = media_type(body, headers)
    if kind in (HTML, XHTML):
        markup, found = prepare(body, headers), _Collector()
        parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, target=found)  # type: ignore[arg-type]
        etree.fromstring(markup.utf8 or b" ", parser)
        return Resolver(url, found.base, markup.encoding).targets(filter(None, found.references))
    if kind == CSS or urls.path(url).endswith(".css"):
        return Resolver(url).targets(filter(None, _in_css(decode(body, headers))))
    return []


def css_with(css: str, new_url: Callable[[str], str]) -> str:
    """The style sheet with each of its references replaced."""

    def quoted(written: str) -> str:
        return '"' + re.sub(r'["\\\n\r\f]', _escaped, new_url(_bare(written))) + '"'

    def option(found: re.Match[str]) -> str:
        return found[0].removesuffix(found[1]) + quoted(found[1])

    def token(found: re.Match[str]) -> str:
        if written := found["url"] or found["sheet"]:
            return found[0].removesuffix(written) + quoted(written)
        if options := found["set"]:
            return found[0].removesuffix(options) + _IMAGE_OPTION.sub(option, options)
        return found[0]

    return _CSS_TOKEN.sub(token, css)


def srcset_with(srcset: str, new_url: Callable[[str], str]) -> str:
    return _SRCSET.sub(lambda found: new_url(found[1]) + found[0][len(found[1]) :], srcset)


class _Collector:
    """A target for lxml's parser, which then builds no tree."""

    def __init__(self) -> None:
        self.base: str | None = None
        self.references: list[str | None] = []
        self._style: list[str] | None = None

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "base" and self.base is None:
            self.base = attributes.get("href")
        elif tag == "style":
            self._style = []
        self.references += _in_element(tag, attributes)

    def data(self, text: str) -> None:
        if self._style is not None:
            self._style.append(text)

    def end(self, tag: str) -> None:
        if self._style is not None:
            self.references += _in_css("".join(self._style))
            self._style = None

    def close(self) -> None:
        pass


def _in_element(tag: str, attributes: Attributes) -> Iterator[str | None]:
    if tag == "img" or (tag == "input" and attributes.get("type", "").lower() == "image"):
        yield attributes.get("src")
    if tag in ("img", "source"):
        yield from _SRCSET.findall(attributes.get("srcset", ""))
    elif tag == "link" and _RELATIONS.intersection(attributes.get("rel", "").lower().split()):
        yield attributes.get("href")
    elif tag == "video":
        yield attributes.get("poster")
    elif tag in ("body", "table", "td"):
        yield attributes.get("background")
    if style := attributes.get("style"):
        yield from _in_css(style)


def _in_css(css: str) -> Iterator[str]:
    for token in _CSS_TOKEN.finditer(css):
        for written in (token["url"] or token["sheet"], *_IMAGE_OPTION.findall(token["set"] or "")):
            if written:
                yield _bare(written)


def _bare(written: str) -> str:
    bare = written[1:].removesuffix(written[0]) if written[0] in "\"'" else written
    return _CSS_ESCAPE.sub(_unescaped, bare)


def _escaped(character: re.Match[str]) -> str:
    return f"\\{ord(character[0]):x} "


def _unescaped(escape: re.Match[str]) -> str:
    return chr(min(int(escape[1], 16), sys.maxunicode)) if escape[1] else escape[2] or ""
