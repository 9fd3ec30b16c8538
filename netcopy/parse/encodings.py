"""Encodings by their WHATWG names."""

import codecs

import webencodings

UTF8 = "utf-8"
WESTERN = "windows-1252"

# Python's codecs of the same names lack characters that browsers decode.
_WIDER_CODECS = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}


def encoding_named(label: str) -> str | None:
    """The name for a label: `gbk` for `gb2312`, `windows-1252` for `latin1`."""
    encoding = webencodings.lookup(label) if label.isascii() else None
    # Browsers refuse to show the "replacement" encodings; detection may yet make sense of them.
    return str(encoding.name) if encoding and encoding.name != "replacement" else None


def codec(encoding: str) -> codecs.CodecInfo:
    if encoding in _WIDER_CODECS:
        return codecs.lookup(_WIDER_CODECS[encoding])
    found: codecs.CodecInfo = webencodings.lookup(encoding).codec_info
    return found
