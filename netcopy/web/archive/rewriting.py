"""Rewrites an archived page to point into the archive and to run nothing.

It works token by token and builds no tree, so the browser lays the page out as it did the original.
Every "<" of the output opens a tag that was written here. So however a browser's parse of the
markup differs from ours, it finds no other.
"""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from netcopy.parse import urls
from netcopy.parse.assets import replace_css_urls, replace_srcset_urls
from netcopy.parse.charset import decode
from netcopy.parse.html.elements import names
from netcopy.parse.html.parser import decode_source
from netcopy.parse.html.tokens import StartTag, Token, tokenize
from netcopy.parse.links import LinkResolver
from netcopy.parse.media_types import XHTML, media_type
from netcopy.store.versions import Version
from netcopy.web.archive import script_effects, sprites
from netcopy.web.archive_paths import escape_route

# It is kept to the letter, since even a typing error in it selects the browser's quirks mode.
_DOCTYPE = re.compile(rb"(?is)(?>\s+|<!--.*?-->|<\?[^>]*>)*?(<!doctype[^<>]*>)")
_NAME = re.compile(r"(?a)[a-z][\w:.-]*")
_LEADING_CONTROLS = re.compile(r"\A[\0- ]+")

_HIDDEN_TEXT = names("iframe noembed noframes script")
_DROPPED = names("applet base embed noembed noframes object param portal script")
_RENAMED = {"xmp": "pre", "plaintext": "pre"}
_VOID = names("area br col frame hr img input link meta source track wbr")
_DROPPED_ATTRIBUTES = names("""
    action attributionsrc crossorigin download formaction http-equiv imagesrcset integrity manifest
    ping referrerpolicy srcdoc target
""")
_ASSET_ATTRIBUTES = names("background href poster src xlink:href")
# No policy stops a browser from connecting to what a `preconnect` link names.
_KEPT_RELATIONS = names("alternate icon shortcut stylesheet")


class Prefixes(NamedTuple):
    """What goes before a URL, by what it is for."""

    link: str
    frame: str
    asset: str


def rewrite_css(version: Version, prefixes: Prefixes) -> str:
    rewriter = _Rewriter(LinkResolver(version.url), prefixes)
    return replace_css_urls(decode(version.body, version.headers), rewriter.asset)


def rewrite_html(
    version: Version, prefixes: Prefixes, read_asset: sprites.ReadAsset = lambda _: None
) -> str:
    utf8, encoding = decode_source(version.body, version.headers)
    tokens = list(script_effects.apply(tokenize(utf8)))
    bases = (tag.attributes for tag in tokens if isinstance(tag, StartTag) and tag.name == "base")
    base = next((attributes for attributes in bases if "href" in attributes), {})
    resolver = LinkResolver(version.url, base.get("href"), encoding, "data-rendered" in base)
    tokens = list(sprites.inline(tokens, resolver, read_asset))
    is_xml = media_type(version.body, version.headers) == XHTML
    rewriter = _Rewriter(resolver, prefixes, is_xml)
    doctype = _DOCTYPE.match(utf8)
    return (doctype[1].decode() if doctype else "") + "".join(rewriter.serialize(tokens))


@dataclass
class _Rewriter:
    _resolver: LinkResolver
    _prefixes: Prefixes
    _is_xml: bool = False

    def asset(self, reference: str) -> str:
        return self._rewrite_url(reference, self._prefixes.asset, also="data:") or "about:invalid"

    def serialize(self, tokens: Iterable[Token]) -> Iterator[str]:
        parent = ""  # of a text that directly follows a start tag, as raw text does
        for token in tokens:
            if isinstance(token, str):
                yield self._text(token, parent)
            elif isinstance(token, StartTag):
                yield self._start_tag(token) if _is_kept(token) else ""
            elif token.name not in _DROPPED and _NAME.fullmatch(token.name):
                yield f"</{_RENAMED.get(token.name, token.name)}>"
            parent = token.name if isinstance(token, StartTag) else ""

    def _start_tag(self, tag: StartTag) -> str:
        name = _RENAMED.get(tag.name, tag.name)
        values = {key: self._value(name, key, value) for key, value in tag.attributes.items()}
        if name in ("a", "area") and not (values.get("href") or "#").startswith("#"):
            values["target"] = "_top"  # out of any frame, to a page with the archive's bar
        attributes = "".join(
            f' {key}="{_escape(value)}"' for key, value in values.items() if value is not None
        )
        if not tag.self_closing:
            return f"<{name}{attributes}>"
        needs_end_tag = self._is_xml and name not in _VOID
        return f"<{name}{attributes}></{name}>" if needs_end_tag else f"<{name}{attributes}/>"

    def _text(self, text: str, parent: str) -> str:
        if parent == "style":
            css = html.unescape(text) if self._is_xml else text
            return replace_css_urls(css.replace("<!--", ""), self.asset).replace("<", "\\3c ")
        return "" if parent in _HIDDEN_TEXT else html.escape(text, quote=False)

    def _value(self, tag: str, key: str, value: str) -> str | None:
        if key in _DROPPED_ATTRIBUTES or key.startswith("on") or not _NAME.fullmatch(key):
            return None
        if tag in ("a", "area") and key in ("href", "xlink:href"):
            return self._rewrite_url(value, self._prefixes.link, also="mailto:")
        if tag in ("iframe", "frame") and key == "src":
            return self._rewrite_url(value, self._prefixes.frame, also="about:blank")
        if key in _ASSET_ATTRIBUTES:
            return self.asset(value)
        if tag == "link" and key == "rel":
            return " ".join(each for each in value.lower().split() if each in _KEPT_RELATIONS)
        if key == "srcset":
            return replace_srcset_urls(value, self.asset)
        return replace_css_urls(value, self.asset) if key == "style" else value

    def _rewrite_url(self, reference: str, prefix: str, *, also: str) -> str | None:
        """None for anything but the web, a place in this page, and the scheme that is `also`."""
        reference = _LEADING_CONTROLS.sub("", reference)
        if reference.lower().startswith(also):
            return reference
        url = self._resolver.resolve(reference)
        if url and "#" in url and prefix == self._prefixes.link:  # a route of a rendered page
            return prefix + escape_route(url)
        if reference.startswith("#"):
            return reference
        url = url and urls.without_route(url)
        return url and prefix + url + "".join(reference.partition("#")[1:])


def _is_kept(tag: StartTag) -> bool:
    match tag.name:
        case "link":
            return bool({"stylesheet", "icon"} & set(tag.attributes.get("rel", "").lower().split()))
        case "meta":
            return tag.attributes.get("name", "").lower() in ("viewport", "color-scheme")
        case "set" | "animate":
            return "href" not in tag.attributes.get("attributename", "")
    return tag.name not in _DROPPED and bool(_NAME.fullmatch(tag.name))


def _escape(value: str) -> str:
    return value.replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;")
