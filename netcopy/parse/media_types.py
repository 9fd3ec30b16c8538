"""A response's media type: declared, sniffed from its bytes, or told by its file name."""

import re
from contextlib import suppress

from w3lib.encoding import read_bom

from netcopy.parse import filetypes
from netcopy.parse.charset import decode
from netcopy.parse.compression import GZIP_MAGIC
from netcopy.parse.documents import isolation
from netcopy.parse.documents.messages import IDENTIFY, Task
from netcopy.parse.headers import Headers, header_values
from netcopy.parse.page import UnreadableError

HTML = "text/html"
XHTML = "application/xhtml+xml"
PDF = "application/pdf"
UNKNOWN = "application/octet-stream"

_SNIFF_BYTES = 2048
_TYPE = re.compile(r"\s*([a-z][a-z0-9.+-]*/[a-z0-9][a-z0-9!#$&^_.+-]{0,126})\s*(?:[;,]|\Z)")
_EXCEL = "application/vnd.ms-excel"
# These say only that it is a file, or name a container that documents use.
_GENERIC_TYPE = re.compile(
    r"""(?x) \w+ / (?: x- )? (?: octet-?stream | unknown | binary | (?: force- | ms )? download
    | file | attachment | zip (?: -compressed )? | ole-storage | cdfv2 | cfb | vnd\.ms-office
    | ms-? (?: excel | powerpoint ) | vnd\.ms-word | excel | powerpoint | docx? | xlsx? | pptx?
    | vnd\.ms-\w+\..*macroenabled.* | vnd\.(?: openxml | oasis ) .* (?: template | slideshow ) )"""
)
_ALIASES = {
    **dict.fromkeys(("text/x-markdown", "text/x-web-markdown"), "text/markdown"),
    **dict.fromkeys(("application/csv", "text/x-csv", "text/tab-separated-values"), "text/csv"),
    **dict.fromkeys(("text/rtf", "application/x-rtf"), "application/rtf"),
    "text/comma-separated-values": "text/csv",
    "application/x-pdf": PDF,
}
_OLE = b"\xd0\xcf\x11\xe0"
_DOCUMENT_SIGNATURES = (b"%PDF-", b"PK\x03\x04", _OLE, b"{\\rtf")
_HTML_START = re.compile(
    rb"""(?isx) \s*+ (?: <\?xml [^>]*+ > \s*+ )? (?: <!-- .*? --> \s*+ | (?!))*+
    < (?: !doctype \s+ html | html | head | body | meta | title | link | base | script | style
        | iframe | frameset | h[1-6] | div | font | table | center | main | nav | ul | a | br? | p
      ) [\s/>]"""
)
_XML_START = re.compile(rb"\s*<(?:\?xml|(?:urlset|sitemapindex|rss|feed|rdf:RDF)[\s>])")
_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x1B), *range(0x1C, 0x20)])
_BINARY_SIGNATURES = (GZIP_MAGIC, b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"PK\x03\x04")


def media_type(body: bytes, headers: Headers, url: str = "") -> str:
    """A document's signature decides, as servers call documents anything. Otherwise it is the
    declared type without its parameters or, if that is generic, the sniffed one."""
    if body.startswith(_DOCUMENT_SIGNATURES) and (found := _by_signature(body)):
        return found
    kind = _declared(headers) or _sniff(body)
    if kind == _EXCEL and not is_binary(body):  # Windows calls CSV that, and old reports HTML
        kind = HTML if _sniff(body) == HTML else "text/csv"
    if kind in ("text/plain", UNKNOWN):
        # Markdown and CSV have no signature, and a damaged or encrypted document may lack its own.
        named = filetypes.by_file_name(filetypes.file_name(url, headers))
        if named in filetypes.DOCUMENTS and (kind == UNKNOWN) != (named.name in ("md", "csv")):
            return named.media_type
    return kind


def may_be_document(declared_type: str) -> bool:
    """Whether only the bytes can tell."""
    kind = _ALIASES.get(declared_type, declared_type)
    return kind != declared_type or kind == "" or bool(_GENERIC_TYPE.fullmatch(kind))


def _declared(headers: Headers) -> str | None:
    for value in reversed(header_values(headers, "content-type")):
        if (declared := _TYPE.match(value.lower())) and not _GENERIC_TYPE.fullmatch(declared[1]):
            return _ALIASES.get(declared[1], declared[1])
    return None


def _by_signature(body: bytes) -> str | None:
    if body.startswith(b"%PDF-"):
        return PDF
    name = ""
    with suppress(UnreadableError):  # even the parts that name a package's type may be a zip bomb
        [answer] = isolation.extract(Task(IDENTIFY, body))
        name = answer.filetype
    if name == "xlsx" and body.startswith(_OLE):
        name = "xls"
    return filetypes.BY_EXTENSION[name].media_type if name else None


def is_binary(body: bytes) -> bool:
    """Text may hold a few stray control characters; compressed data is one tenth of them."""
    if body.startswith(_BINARY_SIGNATURES):
        return True
    sample = _sample(body)
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return controls > 4 + len(sample) // 25 and not _HTML_START.match(sample)


def _sniff(body: bytes) -> str:
    sample = _sample(body)
    if sample.lstrip().startswith(b"%PDF-"):
        return PDF
    if body.startswith(GZIP_MAGIC):
        return "application/gzip"
    if _HTML_START.match(sample):
        return HTML
    if _XML_START.match(sample):
        return "application/xml"
    if sample.lstrip().startswith(b"<!--"):  # longer than the sample, or before an unusual tag
        return HTML
    return UNKNOWN if is_binary(body) else "text/plain"


def _sample(body: bytes) -> bytes:
    """The first bytes, in an encoding where ASCII is ASCII."""
    sample = body[:_SNIFF_BYTES]
    return decode(sample).encode() if read_bom(sample)[0] else sample
