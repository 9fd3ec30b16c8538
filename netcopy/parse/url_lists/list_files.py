"""The file in `netcopy add FILE`: a discovery file, or a list of URLs as people save them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from netcopy.errors import InputError
from netcopy.parse import urls
from netcopy.parse.charset import decode
from netcopy.parse.compression import gunzip
from netcopy.parse.sitemaps import MAX_ENTRIES, Sitemap, parse_xml_sitemap
from netcopy.parse.url_lists.cells import read_url
from netcopy.parse.url_lists.columns import unused_columns, url_cells

MAX_BYTES = 512 * 1024 * 1024

_NO_ORIGIN = "https://unknown.invalid"  # a base that gives relative URLs away
_WESTERN = "https://example.us/"  # a list has too few accents to tell Latin encodings apart
_SAVE_AS_TEXT = "save it as CSV, or as text with one URL a line"
_OTHER_FILES = {
    rb"PK\x03\x04": f"a zip archive, such as an Excel (xlsx) or Word file; {_SAVE_AS_TEXT}",
    rb"\xd0\xcf\x11\xe0": f"an Excel (xls) or Word file; {_SAVE_AS_TEXT}",
    rb"%PDF-": "a PDF; copy its URLs into a text file",
    rb"\{\\rtf": "rich text (RTF); save it as plain text",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "compressed, but not by gzip; unpack it",
}
_HTML_OPENING = r"(?is)(?=<).*<(?:!doctype\s+(?:html|netscape-)|(?:html|head|body|div|p|a)[\s>])"
_OTHER_TEXTS = {
    _HTML_OPENING: "HTML; to crawl a page, give its URL",
    r"<\?xml|<[\w:-]+(?:\s[^<>]*)?>\s*<": "XML, but no sitemap, ROR file or feed",
    r"""\{\s*"|\[\s*["{\[]""": f"JSON; {_SAVE_AS_TEXT}",
}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


@dataclass(frozen=True, slots=True)
class Problem:
    line: int  # counted from 1
    message: str


@dataclass(frozen=True, slots=True)
class UrlList:
    urls: list[str]
    problems: list[Problem]
    listings: list[str] = field(default_factory=list)  # discovery files that the file names
    unused_columns: list[str] = field(default_factory=list, compare=False)


def read_url_list(body: bytes) -> UrlList:
    """The file's distinct URLs, in order. Raises InputError when it is another kind of file."""
    content, complete = gunzip(body, MAX_BYTES)
    text = decode(content, url=_WESTERN)
    if listing := parse_xml_sitemap(f"{_NO_ORIGIN}/", text):
        return _from_listing(listing, text)
    if kind := _other_kind(content, text):
        raise InputError(f"the file is not a list of URLs: it is {kind}")
    # Files joined with `cat` keep their byte order marks, and DOS ended a file with Ctrl-Z.
    lines = re.split(r"\r*\n|\r", text.replace("\ufeff", "").rstrip("\x1a"))
    found = _from_cells(url_cells(lines if complete else lines[:-1]))
    found.unused_columns.extend(unused_columns(lines))
    if not complete:
        found.problems.append(Problem(len(lines), "the file is damaged or too large from here on"))
    return found


def _other_kind(content: bytes, text: str) -> str | None:
    head = text[:4096].lstrip()
    for signature, kind in _OTHER_FILES.items():
        if re.match(signature, content):
            return kind
    for opening, kind in _OTHER_TEXTS.items():
        if re.match(opening, head):
            return kind
    if len(_CONTROL_CHARACTER.findall(head)) > 1 + len(head) / 100:
        return f"binary data; {_SAVE_AS_TEXT}"
    return None


def _from_listing(listing: Sitemap, text: str) -> UrlList:
    found = UrlList([], [])
    relative = []
    for entry in listing.entries:
        if urls.origin(entry.url) == _NO_ORIGIN:
            relative.append(urls.target(entry.url))
        else:
            (found.listings if entry.is_listing else found.urls).append(entry.url)
    if relative:
        place = re.search(rf"""[\s>"'\[]/?{re.escape(relative[0][1:])}[\s<"'\]]""", text)
        message = f"URLs without a host were left out: {relative[0]!r} ({len(relative):,} in all)"
        found.problems.append(Problem(_line_at(text, place.end() - 1 if place else 0), message))
    if listing.cut_short:
        message = f"the {listing.format} breaks off, or goes beyond {MAX_ENTRIES:,} entries"
        found.problems.append(Problem(_line_at(text, len(text.rstrip())), message))
    return found


def _line_at(text: str, position: int) -> int:
    return 1 + max(text.count(line_end, 0, position) for line_end in "\r\n")


def _from_cells(cells: Iterable[tuple[int, str]]) -> UrlList:
    found: dict[str, None] = {}
    problems = []
    for line, cell in cells:
        try:
            found[read_url(cell)] = None
        except InputError as error:
            problems.append(Problem(line, str(error)))
    return UrlList(list(found), problems)
