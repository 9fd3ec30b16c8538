"""Reads a response of any type as Markdown."""

from collections.abc import Mapping, Sequence
from html import escape

from netcopy.parse import filetypes, reader
from netcopy.parse.charset import decode
from netcopy.parse.headers import Headers
from netcopy.parse.markdown.conversion import fenced, to_blocks
from netcopy.parse.markdown.main_content import IsTemplate, main_content
from netcopy.parse.markdown.sections import MarkdownBlock, MarkdownPage
from netcopy.parse.media_types import HTML, XHTML, is_binary, media_type
from netcopy.parse.page import Block, place_in_words

_UTF8 = [("Content-Type", "text/html; charset=utf-8")]


def read(
    url: str,
    body: bytes,
    headers: Headers,
    recognized: Mapping[int, str] = {},
    is_template: IsTemplate = lambda _: False,
) -> MarkdownPage:
    """Raises UnreadableError. `recognized` has the text of a PDF's scanned pages."""
    kind = media_type(body, headers, url)
    if kind in (HTML, XHTML) and not is_binary(body):
        content = main_content(url, body, headers, is_template)
        return MarkdownPage(content.title, to_blocks(content), content.directives)
    page = reader.read(url, body, headers, recognized, with_html=True)
    if not filetypes.is_document(kind):  # the layout of plain text is all the structure that it has
        text = decode(body, headers)
        blocks = [MarkdownBlock(code, text=text) for code in [fenced(text)] if code]
        return MarkdownPage(page.title, blocks, page.directives)
    html = f"<main>{page.html or _as_html(page.blocks)}".encode(errors="replace")
    blocks = to_blocks(main_content(url, html, _UTF8, lambda _: False))
    return MarkdownPage(page.title, blocks, page.directives)


def _as_html(blocks: Sequence[Block]) -> str:
    """Of a document whose reader gives only paragraphs. Each page or slide gets a heading."""
    pieces, anchor = [], ""
    for block in blocks:
        if block.anchor != anchor and (place := place_in_words(anchor := block.anchor)):
            pieces.append(f'<h2 id="{escape(anchor)}">{escape(place)}</h2>')
        tag = "h3" if block.heading else "p"
        pieces.append(f"<{tag}>{escape(block.text)}</{tag}>")
    return "".join(pieces)
