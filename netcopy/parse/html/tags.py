"""Cuts HTML into its text and the few tags that a crawler needs, without building a tree.

One regular expression does the work, in time linear in the page. A tree costs three times as much,
and most of its elements are only there to colour a word.
"""

import html
import re
from functools import lru_cache
from html.entities import html5
from typing import Any, NamedTuple

from netcopy.parse.html.markup import Attributes

_LONGEST_CACHED = 300
_TAGS_AT_ONCE = 50_000  # other threads stand still while the expression runs
_OF_INTEREST = "a | area | base | frame | html | link | meta | /?h[1-6] | /?svg | /?template"
# A quotation mark opens a value only after an equals sign.
_WITH_BARE = r"""[^>=]*+ (?: = \s*+ (?: "[^"]*+"? | '[^']*+'? | {} ) [^>=]*+ | (?!))*+"""
ATTRIBUTES = _WITH_BARE.format(r"[^\s>]*+")
_TO_ITS_END = f"{ATTRIBUTES} >?"
# The slash of `src=/a/>` is part of the value.
_CLOSING_ITSELF = _WITH_BARE.format(r"[^\s>]*+(?!>)") + "(?<=/)>"


def _with_contents(names: str) -> str:
    """Within these elements, what looks like a tag is none."""
    pattern = r"{0} (?=[\s/>]) (?: {1} | {2} .*? (?= </{0}[\s/>] | \Z ) )"
    return "|".join(pattern.format(name, _CLOSING_ITSELF, _TO_ITS_END) for name in names.split())


_MARKUP = re.compile(
    rf"""(?asx) < (?:
        /span> (?: <span[ ]class="[^"]*+"> | ) | span[ ]class="[^"]*+">  # three short cuts
      | /[^hHsStT>] [^>]*+ >?
      | (?: code | div | em | p | li | d[dt] | t[dr] ) (?=[ >]) {_TO_ITS_END}
      | /(?!(?i: h[1-6] | svg | template )) [^>]*+ >?
      | (?=[a-zA-Z/]) (?:
            ((?i: (?: {_OF_INTEREST} ) (?=[\s/>]) {_TO_ITS_END}
                | {_with_contents("title iframe textarea xmp")} ))
          | (?i: {_with_contents("script style noframes noembed")} )
          | {_TO_ITS_END} )
      | !-- (?: -?> | .*? (?: --!?> | \Z ) )
      | [!?] [^>]*+ >?
    )"""
)
_TAG = re.compile(rf"(?asx) (/?[^\s/>]*+) ({_TO_ITS_END}) (.*)")
_TEMPLATE = re.compile(
    rf"(?aix) < (?: (/) template [\s/>] | template (?=[\s/>]) (?!{_CLOSING_ITSELF}) )"
)
_ATTRIBUTE = re.compile(
    r"""(?ax) ([^\s/>][^\s/>=]*+) (?: \s*+=\s*+ (?: "([^"]*+) "? | '([^']*+) '? | ([^\s>]*+) ) )?"""
)
_REFERENCE = re.compile(r"&(#[xX]?[0-9a-fA-F]{1,20}+;?|[a-zA-Z0-9]{1,32}+(?:;|(?![=a-zA-Z0-9])))")


class Pieces(NamedTuple):
    """`tags[n]` stands between `texts[n]` and `texts[n + 1]`, and is None if of no interest."""

    texts: list[str]  # still escaped
    tags: list[str | None]  # without the opening bracket
    distinct_tags: list[str]


class Tag(NamedTuple):
    name: str
    attributes: Attributes
    contents: str  # of a title, a text area or the like


def cut(source: str) -> Pieces:
    parts: list[Any] = [source]
    while len(more := _MARKUP.split(parts.pop(), _TAGS_AT_ONCE)) > 1:
        parts += more
    parts += more
    pieces = _pieces(parts[::2], parts[1::2])
    has_templates = _TEMPLATE.search("<".join(["", *pieces.distinct_tags]))
    return _without_templates(pieces) if has_templates else pieces


def _pieces(texts: list[str], tags: list[str | None]) -> Pieces:
    return Pieces(texts, tags, list(dict.fromkeys(filter(None, tags))))


def _without_templates(pieces: Pieces) -> Pieces:
    """Only a template that is a shadow root is shown. One that never ends is not believed."""
    texts, depth, shown = pieces.texts[:1], 0, 0
    tags: list[str | None] = []
    for tag, text in zip(pieces.tags, pieces.texts[1:], strict=True):
        if tag and (template := _TEMPLATE.match(f"<{tag}")):
            if not depth:
                shown = len(tags)
            if not template[1]:
                depth += bool(depth or "shadowrootmode" not in parse(tag).attributes)
            elif (depth := max(depth - 1, 0)) == 0:
                del tags[shown:], texts[shown + 1 :]
        tags.append(tag)
        texts.append(text)
    return _pieces(texts, tags)


def parse(tag: str) -> Tag:
    return _parse_cached(tag) if len(tag) <= _LONGEST_CACHED else _parse(tag)


def _parse(tag: str) -> Tag:
    name, written, contents = _TAG.findall(tag)[0]
    attributes = {
        key.lower(): unescape(double or single or bare)
        for key, double, single, bare in reversed(_ATTRIBUTE.findall(written))  # the first counts
    }
    return Tag(name.lower(), attributes, contents)


_parse_cached = lru_cache(maxsize=4096)(_parse)  # a site's pages share most of their heads


def unescape(text: str) -> str:
    """`&copy=1` and `&copyright` are left alone, as in a browser's attributes."""
    if "&" not in text:
        return text
    parts = _REFERENCE.split(text)
    parts[1::2] = map(_character, parts[1::2])
    return "".join(parts)


@lru_cache(maxsize=1024)
def _character(name: str) -> str:
    return html.unescape(f"&{name}") if name[0] == "#" else html5.get(name, f"&{name}")
