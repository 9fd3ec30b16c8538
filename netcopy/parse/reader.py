"""Parses a response of any type: `skim` for the crawler, `read` for the indexer."""

from collections.abc import Mapping

from netcopy.parse import filetypes, plain_text, titles, urls
from netcopy.parse.charset import decode
from netcopy.parse.cleaning import clean_text
from netcopy.parse.documents.assembly import read_document
from netcopy.parse.headers import Headers, content_language
from netcopy.parse.html.extractor import read_html
from netcopy.parse.html.skimmer import skim_html
from netcopy.parse.media_types import HTML, XHTML, is_binary, media_type
from netcopy.parse.page import Page, Skim, UnreadableError
from netcopy.parse.robots_meta import directives


def read(
    url: str,
    body: bytes,
    headers: Headers,
    recognized: Mapping[int, str] = {},
    *,
    with_html: bool = False,
) -> Page:
    """Parses an HTML page, a text file or a document in full. Else raises `UnreadableError`.

    `recognized` has the text of a PDF's scanned pages, by their numbers.
    """
    kind = media_type(body, headers, url)
    filetype = filetypes.name_of(kind)
    if filetype and filetypes.is_document(kind) and not (_is_text(kind) and is_binary(body)):
        page = read_document(filetype, url, body, headers, recognized, with_html)
    elif not _is_text(kind):
        raise UnreadableError(f"{kind} is not a type that netcopy reads")
    elif is_binary(body):
        raise UnreadableError(f"binary data was served as {kind}")
    elif kind in (HTML, XHTML):
        page = read_html(url, body, headers)
    else:
        text = decode(body, headers)
        page = Page(
            plain_text.title_line(text), plain_text.paragraphs(text), directives=directives(headers)
        )
    if not page.title and urls.is_file(url):
        page.title = titles.from_file_name(filetypes.file_name(url, headers))
    page.language = page.language or content_language(headers)
    return page


def skim(url: str, body: bytes, headers: Headers) -> Skim:
    """A response's outlinks and rough text. Takes any bytes, from any thread.

    A binary document is left unopened.
    """
    kind = media_type(body, headers, url)
    if not _is_text(kind) or is_binary(body):
        return Skim(directives=directives(headers))
    if kind in (HTML, XHTML):
        return skim_html(url, body, headers)
    text = decode(body, headers)
    return Skim(
        title=plain_text.title_line(text), text=clean_text(text), directives=directives(headers)
    )


def _is_text(kind: str) -> bool:
    return kind == XHTML or kind.startswith("text/")
