"""Bytes to characters: by BOM, header, <meta>, XML declaration, then detection.

That is a browser's order, except that a declaration which the bytes plainly belie is passed over.
"""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from netcopy.parse.detection import detect, is_another_script
from netcopy.parse.encodings import UTF8, WESTERN, codec, encoding_named
from netcopy.parse.headers import Headers, header_values
from netcopy.parse.prescan import meta_encoding, xml_encoding

_BOMS = {codecs.BOM_UTF8: UTF8, codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
_HEADER_CHARSET = re.compile(r"""[;\s]charset\s*=\s*["']?([^\s;,"']+)""", re.IGNORECASE)


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(body: bytes, headers: Headers) -> str:
    """The text of a response. Bytes that make no sense become U+FFFD."""
    return decode_with_encoding(body, headers).text


def decode_with_encoding(body: bytes, headers: Headers) -> Decoded:
    for bom, encoding in _BOMS.items():
        if body.startswith(bom):
            return _decoded(body[len(bom) :], encoding)
    if utf16 := utf16_by_sight(body):
        return _decoded(body, utf16)
    as_utf8 = _decoded(body, UTF8)
    if _is_evidently_utf8(body, as_utf8.text):
        return as_utf8
    for encoding in filter(None, _declarations(body, headers)):
        decoded = as_utf8 if encoding == UTF8 else _decoded(body, encoding)
        if _is_credible(body, decoded):
            return decoded
    return _decoded(body, detect(body))


def utf16_by_sight(body: bytes) -> str | None:
    """UTF-16 shows itself by a BOM or, where the text opens in ASCII, by every other byte."""
    even, odd = body[0:16:2], body[1:16:2]
    if body.startswith(codecs.BOM_UTF16_LE) or (odd == bytes(8) and all(even)):
        return "utf-16le"
    if body.startswith(codecs.BOM_UTF16_BE) or (even == bytes(8) and all(odd)):
        return "utf-16be"
    return None


def _decoded(body: bytes, encoding: str) -> Decoded:
    return Decoded(codec(encoding).decode(body, "replace")[0], encoding)


def _declarations(body: bytes, headers: Headers) -> Iterator[str | None]:
    content_types = " ".join(header_values(headers, "content-type"))
    yield from map(encoding_named, reversed(_HEADER_CHARSET.findall(content_types)))
    if "text/plain" not in content_types.lower():  # where a tag is only a quotation
        yield meta_encoding(body)
        yield xml_encoding(body)


def _is_evidently_utf8(body: bytes, text: str) -> bool:
    """Other encodings form valid multi-byte sequences only now and then, by accident."""
    if text.isascii():
        return False
    if "\ufffd" not in text:
        return True
    errors = text.count("\ufffd") - body.count("\ufffd".encode())
    return _beyond_ascii(text) - errors >= 2 * errors


def _is_credible(body: bytes, decoded: Decoded) -> bool:
    text, encoding = decoded
    if encoding.startswith("utf-16"):
        return b"\0" in body or not body.lstrip()[:16].isascii()
    if text.isascii():
        return True
    if encoding == WESTERN:
        return not is_another_script(body)
    tolerance = 2 if encoding == UTF8 else 10  # UTF-8 is seldom valid by accident
    return tolerance * text.count("\ufffd") <= _beyond_ascii(text)


def _beyond_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))
