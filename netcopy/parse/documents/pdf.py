"""A PDF's text and links, through PDFium, and its scanned pages' text, through tesseract."""

import ctypes
import math
import re
import subprocess
from collections.abc import Iterator
from contextlib import closing, suppress

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from netcopy.parse.cleaning import clean_text, clean_title
from netcopy.parse.dates import parse_publication_date
from netcopy.parse.documents.messages import Part, Task
from netcopy.parse.links import RawLink
from netcopy.parse.page import Block, UnreadableError
from netcopy.parse.plain_text import paragraphs, title_line

_LOCKED = (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY)
# PDFium puts one of two marks in place of the line-end hyphens that it recognises.
_HYPHENATION = re.compile(r"[\x02\ufffe\xad](?:\r?\n)?|(?<=[^\W\d_])-\r?\n(?=[a-zß-ÿа-я])")
_DATE = re.compile(
    r"(?:D:)?(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)?([+-]\d\d)?'?(\d\d)?|(?:D:)?(\d{8})"
)
_SENTENCE_ENDS = tuple(".!?:。")
_STAMP_LENGTH = 40  # a scanner may add a page number or its own name as text
_DOTS_PER_POINT = 300 / 72
_MAX_PIXELS = 16_000_000


def read(task: Task) -> Iterator[Part]:
    """Its properties, then each page."""
    with closing(_open(task.body)) as document:
        dates = (_date(_property(document, name)) for name in ("CreationDate", "ModDate"))
        yield Part(
            title=_property(document, "Title"),
            published_at=next(filter(None, map(parse_publication_date, dates)), None),
            page_count=len(document),
        )
        for number in range(task.first_page, len(document) + 1):
            try:
                yield _read_page(document, number)
            except pdfium.PdfiumError:
                yield Part(page_number=number, error="the PDF is corrupt")


def recognize(task: Task, seconds: float) -> Part:
    with closing(_open(task.body)) as document, closing(document[task.first_page - 1]) as page:
        scale = min(_DOTS_PER_POINT, math.sqrt(_MAX_PIXELS / max(math.prod(page.get_size()), 1)))
        with closing(page.render(scale=scale, grayscale=True)) as bitmap:
            # A PGM image. Each row's padding counts as a few more pixels.
            image = b"P5 %d %d 255\n" % (bitmap.stride, bitmap.height) + bytes(bitmap.buffer)
    options = ("-l", task.ocr_languages, "--dpi", str(max(round(72 * scale), 70)))
    try:
        done = subprocess.run(
            ["nice", "tesseract", "-", "-", *options],
            input=image,
            capture_output=True,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise UnreadableError(f"tesseract takes more than {seconds:g} s") from None
    if done.returncode:
        said = clean_text(done.stderr.decode(errors="replace"))[-200:]
        raise UnreadableError(f"tesseract failed with the status {done.returncode}: {said}")
    return Part(blocks=paragraphs(_HYPHENATION.sub("", done.stdout.decode(errors="replace"))))


def _open(body: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(body)
    except pdfium.PdfiumError as error:
        reason = "is encrypted with a password" if error.err_code in _LOCKED else "is corrupt"
        raise UnreadableError(f"the PDF {reason}") from error


def _property(document: pdfium.PdfDocument, name: str) -> str:
    with suppress(UnicodeError):  # a lone surrogate
        return clean_title(document.get_metadata_value(name))
    return ""


def _date(written: str) -> str:
    """From `D:20140309100000+01'00'` to ISO 8601."""
    if not (found := _DATE.match(written)):
        return written
    year, month, day, hour, minute, second, zone, zone_minutes, bare = found.groups("")
    return (
        bare or f"{year}-{month}-{day}T{hour}:{minute}:{second or 0}{zone}{zone and zone_minutes}"
    )


def _read_page(document: pdfium.PdfDocument, number: int) -> Part:
    with closing(document[number - 1]) as page, closing(page.get_textpage()) as layer:
        text = _HYPHENATION.sub("", layer.get_text_range())
        return Part(
            heading=title_line(text),
            blocks=[Block(each, anchor=f"page={number}") for each in _paragraphs(text)],
            links=list(_links(document, page, layer)),
            page_number=number,
            is_scan=len(text.strip()) <= _STAMP_LENGTH and _has_image(page),
        )


def _has_image(page: pdfium.PdfPage) -> bool:
    return next(page.get_objects([pdfium_c.FPDF_PAGEOBJ_IMAGE]), None) is not None


def _links(
    document: pdfium.PdfDocument, page: pdfium.PdfPage, text: pdfium.PdfTextPage
) -> Iterator[RawLink]:
    position, link, box = ctypes.c_int(0), pdfium_c.FPDF_LINK(), pdfium_c.FS_RECTF()
    while pdfium_c.FPDFLink_Enumerate(page, position, link):
        action = pdfium_c.FPDFLink_GetAction(link)
        if not action or pdfium_c.FPDFAction_GetType(action) != pdfium_c.PDFACTION_URI:
            continue
        uri = ctypes.create_string_buffer(pdfium_c.FPDFAction_GetURIPath(document, action, None, 0))
        pdfium_c.FPDFAction_GetURIPath(document, action, uri, len(uri))
        pdfium_c.FPDFLink_GetAnnotRect(link, box)
        bottom, top = sorted((box.bottom, box.top))
        label = text.get_text_bounded(box.left, bottom, box.right, top)
        yield RawLink(uri.value.decode(errors="replace"), text=clean_text(label))


def _paragraphs(text: str) -> Iterator[str]:
    """A PDF has only lines. One that stops well short of the margin ends its paragraph."""
    lines = [line for line in map(clean_text, text.splitlines()) if line]
    # Not the longest line: two that shared a broken word are now one.
    full = sorted(map(len, lines))[len(lines) * 3 // 4] if lines else 0
    start = 0
    for end, line in enumerate(lines, start=1):
        share = 0.85 if line.endswith(_SENTENCE_ENDS) else 0.5
        if len(line) < share * full or end == len(lines):
            yield " ".join(lines[start:end])
            start = end
