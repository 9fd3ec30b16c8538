"""Bytes to characters: by BOM, header, <meta>, XML declaration, then detection.

That is a browser's order, except that a declaration which the bytes plainly belie is passed over.
Encodings go by their WHATWG names.
"""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

import webencodings

from netcopy.parse.headers import Headers, header_values
from netcopy.parse.prescan import encoding_named, meta_encoding, xml_encoding

UTF8 = "utf-8"
WESTERN = "windows-1252"

_BOMS = {codecs.BOM_UTF8: UTF8, codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
_HEADER_CHARSET = re.compile(r"""[;\s]charset\s*=\s*["']?([^\s;,"']+)""", re.IGNORECASE)
# Python's codecs of the same names lack characters that browsers decode.
_WIDER_CODECS = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}
# What browsers are willing to guess. Rarer encodings win more wrong guesses than right ones.
_DETECTABLE = (
    *(WESTERN, "windows-1250", "iso-8859-2", "windows-1251", "koi8-r", "windows-1253"),
    *("windows-1254", "windows-1255", "windows-1256", "windows-1257", "windows-874"),
    *("gbk", "big5", "shift_jis", "euc-jp", "euc-kr"),
)
_SAMPLE = 16_384
_ASCII = bytes(range(128))
_HIGH_RUN = re.compile(rb"[\xc0-\xff][\x80-\xff]{3,}")
_TAG = re.compile(rb"<[^<>]*>")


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
    return _decoded(body, _detect(body) or WESTERN)


def codec(encoding: str) -> codecs.CodecInfo:
    if encoding in _WIDER_CODECS:
        return codecs.lookup(_WIDER_CODECS[encoding])
    found: codecs.CodecInfo = webencodings.lookup(encoding).codec_info
    return found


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
        # Western words have an accent here and there; other scripts come out as "Ïðèâåò".
        in_runs = sum(map(len, _HIGH_RUN.findall(body)))
        return in_runs < 16 or 2 * in_runs < len(body.translate(None, _ASCII))
    tolerance = 2 if encoding == UTF8 else 10  # UTF-8 is seldom valid by accident
    return tolerance * text.count("\ufffd") <= _beyond_ascii(text)


def _beyond_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _detect(body: bytes) -> str | None:
    if body.isascii():
        return "iso-2022-jp" if b"\x1b$B" in body else None
    import charset_normalizer  # slow to load, and few pages need it

    # Markup and English would drown the evidence.
    telling = b" ".join(run for run in _TAG.split(body) if not run.isascii()) or body
    sample = telling if len(telling) <= _SAMPLE else telling[:_SAMPLE].rsplit(b" ", 1)[0]
    names = {codec(name).name: name for name in _DETECTABLE}
    guesses = charset_normalizer.from_bytes(
        sample, cp_isolation=list(names), preemptive_behaviour=False
    )
    best = guesses.best()
    return names.get(codecs.lookup(best.encoding).name) if best else None
