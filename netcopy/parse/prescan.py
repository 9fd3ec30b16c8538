"""The encodings that a document names for itself, found before it is decoded.

https://html.spec.whatwg.org/multipage/parsing.html#prescan-a-byte-stream-to-determine-its-encoding
"""

import re
from collections.abc import Iterator

from netcopy.parse.encodings import encoding_named

_PRESCAN_BYTES = 1024
_ATTRIBUTE = re.compile(
    rb"""[\s/]*+ ([^\s/>][^\s/>=]*+) (?: \s*+=\s*+ ("[^"]*+"?|'[^']*+'?|[^\s>]*+) )?""", re.VERBOSE
)
_MARKUP = re.compile(
    rb"""<!(?=--) .*? (?: --> | \Z )
    | < (?P<tag> /?[a-z][^\s/>]*+ ) (?P<attributes> (?:%s)* ) [\s/]*+ (?P<closed> > )?
    | <[!/?] [^>]*+"""
    % _ATTRIBUTE.pattern,
    re.VERBOSE | re.DOTALL,
)
_RAW_TEXT = {b"script", b"style", b"title", b"textarea", b"xmp", b"iframe", b"noframes"}
_CHARSET = re.compile(rb"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*)|)""")
_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([^"'>]+)["']""")
# A declaration that could be read as ASCII cannot be in UTF-16.
_MEANT = {"utf-16le": "utf-8", "utf-16be": "utf-8", "x-user-defined": "windows-1252"}


def meta_encoding(body: bytes) -> str | None:
    """The encoding of the first <meta> that names one, however late it comes."""
    return next(filter(None, map(_encoding_of_meta, _metas(body))), None)


def xml_encoding(body: bytes) -> str | None:
    declaration = _XML_DECLARATION.match(body, 0, _PRESCAN_BYTES)
    return _self_declared(declaration[1]) if declaration else None


def _metas(body: bytes) -> Iterator[bytes]:
    """The attributes of each <meta>, in lower case."""
    body = body.lower()
    position, last_hope = 0, body.rfind(b"charset")
    while (markup := _MARKUP.search(body, position)) and markup.start() < last_hope:
        position, tag = markup.end(), markup["tag"]
        if tag == b"meta" and markup["closed"]:
            yield markup["attributes"]
        elif tag in _RAW_TEXT:
            # The prescan looks inside scripts; the parser, which meets the late tags, does not.
            end = body.find(b"</" + tag, position)
            if end < 0 and position > _PRESCAN_BYTES:
                return
            if end > _PRESCAN_BYTES:
                position = end


def _encoding_of_meta(markup: bytes) -> str | None:
    attributes: dict[bytes, bytes] = {}
    for name, value in _ATTRIBUTE.findall(markup):
        attributes.setdefault(name, value[1:-1] if value.startswith((b'"', b"'")) else value)
    if b"charset" in attributes:
        return _self_declared(attributes[b"charset"])
    if attributes.get(b"http-equiv") == b"content-type" and (
        charset := _CHARSET.search(attributes.get(b"content", b""))
    ):
        return _self_declared(b"".join(charset.groups(b"")))
    return None


def _self_declared(label: bytes) -> str | None:
    name = encoding_named(label.decode("latin-1"))
    return name and _MEANT.get(name, name)
