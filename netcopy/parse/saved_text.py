"""Text files that come with no trustworthy label: their compression and their encoding."""

import codecs
import gzip
import io
import re
import zlib

import webencodings

_GZIP_MAGIC = b"\x1f\x8b"
_MOST_GZIP_LAYERS = 2  # a .gz file that the server compressed once more
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, with which it begins
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_STRAY_BYTES_AS_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)
}


def unzip(body: bytes, limit: int) -> tuple[bytes, bool]:
    """At most `limit` bytes of the content, gzipped or not, and whether that is all of it."""
    whole = True
    for _ in range(_MOST_GZIP_LAYERS):
        if body.startswith(_GZIP_MAGIC):
            body, intact = _gunzip(body, limit)
            whole = whole and intact
    return body[:limit], whole and len(body) <= limit


def to_unicode(body: bytes, *, keep_stray_bytes: bool = False) -> str:
    """Decode UTF-8, 16 or 32, or what an XML declaration names.

    Bytes that fit none are read as Windows-1252, or kept as surrogate escapes.
    """
    if wide := _wide_encoding(body):
        return body.decode(wide, "replace")
    text = body.decode("utf-8-sig", "surrogateescape")
    if keep_stray_bytes or text.isascii() or not _STRAY_BYTE.search(text):
        return text
    declared = _XML_ENCODING.match(body[:200])
    encoding = declared and webencodings.lookup(declared[1].decode())
    if encoding and not encoding.name.startswith("utf-"):
        return str(encoding.codec_info.decode(body, "replace")[0])
    return text.translate(_STRAY_BYTES_AS_WINDOWS_1252)


def _gunzip(body: bytes, limit: int) -> tuple[bytes, bool]:
    content = io.BytesIO()
    with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
        try:
            while content.tell() <= limit and (chunk := file.read1(io.DEFAULT_BUFFER_SIZE)):
                content.write(chunk)
        except gzip.BadGzipFile as error:
            # Caches append comments to what they serve; the content before those is sound.
            return content.getvalue(), str(error).startswith("Not a gzipped file")
        except (EOFError, zlib.error):
            return content.getvalue(), False
    return content.getvalue(), content.tell() <= limit


def _wide_encoding(body: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if body.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each ASCII character.
    head = body[:4096]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if abs(even - odd) > len(head) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None
