"""The text and links of a PDF, through PDFium."""

import ctypes
import re
import threading
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from netcopy.parse.links import Mention, Resolver, gather
from netcopy.parse.page import Block, Directives, Page, UnreadableError
from netcopy.parse.plain import title_line
from netcopy.parse.text import as_title, tidy

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_LOCKED = (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY)
# PDFium puts one of two marks in place of the line-end hyphens that it recognises.
_BROKEN_WORD = re.compile(r"[\x02\ufffe\xad](?:\r?\n)?|(?<=[^\W\d_])-\r?\n(?=[a-zß-ÿа-я])")
_PLACEHOLDER_TITLE = re.compile(r"(?i)\(?(?:untitled|unknown|anonymous)\)?|.*\.(?:docx?|dvi|indd)")
_SENTENCE_ENDS = tuple(".!?:。")


def read_pdf(url: str, body: bytes, directives: Directives) -> Page:
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(body)) as document:
            title = _title(document)
            sheets = [_read_sheet(document, index) for index in range(len(document))]
    except pdfium.PdfiumError as error:
        reason = "is encrypted" if error.err_code in _LOCKED else "is corrupt"
        raise UnreadableError(f"the PDF {reason}") from error
    blocks = [
        Block(paragraph, anchor=f"page={number}")
        for number, (text, _) in enumerate(sheets, start=1)
        for paragraph in _paragraphs(text)
    ]
    mentions = (mention for _, mentions in sheets for mention in mentions)
    return Page(
        title=title or next((title_line(text) for text, _ in sheets if text.strip()), ""),
        blocks=blocks,
        links=gather(mentions, Resolver(url), nofollow=directives.nofollow),
        directives=directives,
    )


def _title(document: pdfium.PdfDocument) -> str:
    try:
        title = as_title(document.get_metadata_value("Title"))
    except UnicodeError:  # a lone surrogate
        return ""
    return "" if _PLACEHOLDER_TITLE.fullmatch(title) else title


def _read_sheet(document: pdfium.PdfDocument, index: int) -> tuple[str, list[Mention]]:
    with closing(document[index]) as sheet, closing(sheet.get_textpage()) as text:
        return _BROKEN_WORD.sub("", text.get_text_range()), list(_links(document, sheet, text))


def _links(
    document: pdfium.PdfDocument, sheet: pdfium.PdfPage, text: pdfium.PdfTextPage
) -> Iterator[Mention]:
    position, link, box = ctypes.c_int(0), pdfium_c.FPDF_LINK(), pdfium_c.FS_RECTF()
    while pdfium_c.FPDFLink_Enumerate(sheet, position, link):
        action = pdfium_c.FPDFLink_GetAction(link)
        if not action or pdfium_c.FPDFAction_GetType(action) != pdfium_c.PDFACTION_URI:
            continue
        uri = ctypes.create_string_buffer(pdfium_c.FPDFAction_GetURIPath(document, action, None, 0))
        pdfium_c.FPDFAction_GetURIPath(document, action, uri, len(uri))
        pdfium_c.FPDFLink_GetAnnotRect(link, box)
        bottom, top = sorted((box.bottom, box.top))
        label = text.get_text_bounded(box.left, bottom, box.right, top)
        yield Mention(uri.value.decode(errors="replace"), text=tidy(label))


def _paragraphs(text: str) -> Iterator[str]:
    """A PDF has only lines. One that stops well short of the margin ends its paragraph."""
    lines = [line for line in map(tidy, text.splitlines()) if line]
    # Not the longest line: two that shared a broken word are now one.
    full = sorted(map(len, lines))[len(lines) * 3 // 4] if lines else 0
    start = 0
    for end, line in enumerate(lines, start=1):
        share = 0.85 if line.endswith(_SENTENCE_ENDS) else 0.5
        if len(line) < share * full or end == len(lines):
            yield " ".join(lines[start:end])
            start = end
