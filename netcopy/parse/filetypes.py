"""The formats that netcopy reads: their short names, media types and extensions."""

import email.message
from typing import NamedTuple
from urllib.parse import unquote

from netcopy.parse.headers import Headers, header_values


class FileType(NamedTuple):
    name: str  # as `filetype:` takes it, and its usual extension
    media_type: str
    other_extensions: str = ""


_OOXML = "application/vnd.openxmlformats-officedocument"
_ODF = "application/vnd.oasis.opendocument"
TEXTS = (
    FileType("html", "text/html", "htm shtml"),
    FileType("html", "application/xhtml+xml", "xhtml"),
    FileType("txt", "text/plain", "text"),
)
# These are read in a child process.
DOCUMENTS = (
    FileType("pdf", "application/pdf"),
    FileType("md", "text/markdown", "markdown mdx"),
    FileType("csv", "text/csv", "tsv"),
    FileType("rtf", "application/rtf"),
    FileType("epub", "application/epub+zip"),
    FileType("doc", "application/msword", "dot"),
    FileType("xls", "application/vnd.ms-excel", "xlt"),
    FileType("ppt", "application/vnd.ms-powerpoint", "pps pot"),
    FileType("docx", f"{_OOXML}.wordprocessingml.document", "docm dotx"),
    FileType("xlsx", f"{_OOXML}.spreadsheetml.sheet", "xlsm xlsb xltx"),
    FileType("pptx", f"{_OOXML}.presentationml.presentation", "pptm ppsx potx"),
    FileType("odt", f"{_ODF}.text", "ott"),
    FileType("ods", f"{_ODF}.spreadsheet", "ots"),
    FileType("odp", f"{_ODF}.presentation", "otp"),
)

BY_MEDIA_TYPE = {each.media_type: each for each in (*TEXTS, *DOCUMENTS)}
BY_EXTENSION = {
    extension: each
    for each in reversed((*TEXTS, *DOCUMENTS))
    for extension in (each.name, *each.other_extensions.split())
}


def is_document(media_type: str) -> bool:
    return BY_MEDIA_TYPE.get(media_type) in DOCUMENTS


def name_of(media_type: str) -> str | None:
    """Every other kind of text is read as plain text."""
    if known := BY_MEDIA_TYPE.get(media_type):
        return known.name
    return "txt" if media_type.startswith("text/") else None


def file_name(url: str, headers: Headers) -> str:
    """What a browser would save it as."""
    for value in header_values(headers, "content-disposition"):
        message = email.message.Message()
        message["Content-Disposition"] = value.encode("latin-1", "replace").decode(errors="replace")
        if name := message.get_filename():
            return unquote(name).replace("\\", "/").rpartition("/")[2]
    return unquote(url.partition("#")[0].partition("?")[0].rpartition("/")[2])


def by_file_name(name: str) -> FileType | None:
    stem, _, extension = name.rpartition(".")
    return BY_EXTENSION.get(extension.lower()) if stem else None
