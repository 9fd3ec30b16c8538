"""The source of a page, made ready for libxml2, and the kinds of element in it."""

import html
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from netcopy.parse.charset import Decoded, decode_with_encoding
from netcopy.parse.headers import Headers
from netcopy.parse.media import XHTML, media_type

Attributes = Mapping[str, str]


def names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = frozenset(HEADINGS) | names("""
    address article aside blockquote caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form header hgroup hr legend li listing main menu nav ol p plaintext
    pre search section summary table tr ul xmp
""")
# Elements that part words without ending the block.
SPACED = names(
    "area br button iframe img input label optgroup option select svg td text textarea th"
)
# Ruby readings (rt) are shown, but above the line: within it they would break up every word.
NEVER_SHOWN = names("""
    annotation annotation-xml audio datalist iframe noembed noframes rp rt script style template
    title video
""")
SVG_NOTES = names("desc metadata")
# libxml2 takes these void elements for containers of whatever follows them.
FALSE_CONTAINERS = names("bgsound embed keygen source track wbr")
LINK_ATTRIBUTES = {"a": "href", "area": "href", "iframe": "src", "frame": "src"}

# The private-use range holds the glyphs of icon fonts.
_PERMALINK_SIGN = re.compile("[¶#§⁋∞⚓🔗↩↑\ue000-\uf8ff][\ufe0e\ufe0f]?")
# Browsers ignore </body> and </html>, and part words at </br> and at a </p> that closes nothing.
_MISREAD_END_TAG = re.compile(rb"</(?:[pP]|[bB][rR]|(?i:body|html))\s*>")
_MENDED = {b"</p": b" </p>", b"</br": b"<br>"}
# Half of a manual's elements only colour a word. After `&` or `<`, text must stay apart.
_COLOURED = [
    re.compile(rb'<%s(?<![&<]<%s) class="[^"<>]*+">([^<]*+)(?<!&)</%s>' % (name, name, name))
    for name in (b"span", b"code")
]
_START_TAG = re.compile(
    rb"(?is)<!--.*?(?:-->|\Z)|<(script|style)[\s>].*?(?:</\1|\Z)|(?P<visible><[a-z])"
)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)


class Markup(NamedTuple):
    utf8: bytes
    encoding: str  # the one it was served in


def decoded(body: bytes, headers: Headers) -> Decoded:
    text, encoding = decode_with_encoding(body, headers)
    if media_type(body, headers) == XHTML:
        text = _CDATA.sub(lambda section: html.escape(section[1]), text)
    return Decoded(text.replace("\0", "") if b"\0" in body else text, encoding)


def prepare(body: bytes, headers: Headers) -> Markup:
    text, encoding = decoded(body, headers)
    return Markup(text.encode(errors="ignore"), encoding)


def with_end_tags_mended(utf8: bytes) -> bytes:
    return _MISREAD_END_TAG.sub(_mend, utf8)


def without_colouring(utf8: bytes) -> bytes:
    """The same text in fewer elements, each of which costs two calls from the parser."""
    for element in _COLOURED:
        utf8 = b"".join(element.split(utf8))
    return utf8


def slices(utf8: bytes, start_tags: int) -> Iterator[bytes]:
    """Cuts after every so many start tags, but never within a comment, a script or a style."""
    starts = [tag.start() for tag in _START_TAG.finditer(utf8) if tag["visible"]]
    cuts = [0, *starts[start_tags::start_tags], len(utf8)]
    return (utf8[start:end] for start, end in pairwise(cuts))


def is_permalink_sign(text: str) -> bool:
    return len(text) <= 2 and bool(_PERMALINK_SIGN.fullmatch(text))


def _mend(end_tag: re.Match[bytes]) -> bytes:
    return _MENDED.get(end_tag[0][:-1].rstrip().lower(), b"")
