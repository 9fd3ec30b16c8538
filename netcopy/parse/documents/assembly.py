"""Makes a `Page` of the parts that the extraction worker sends."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import groupby

from netcopy.parse import filetypes, plain_text, titles
from netcopy.parse.documents import isolation
from netcopy.parse.documents.messages import MAX_CHARACTERS, Part, Task
from netcopy.parse.headers import Headers
from netcopy.parse.links import LinkResolver, merge_links
from netcopy.parse.page import Block, Page, UnreadableError
from netcopy.parse.robots_meta import directives

MAX_PDF_SECONDS = 120


def read_document(
    filetype: str,
    url: str,
    body: bytes,
    headers: Headers,
    recognized: Mapping[int, str],
    with_html: bool = False,
) -> Page:
    """`recognized` has what OCR made of some of a PDF's pages."""
    whole, *pages = parts = list(_parts(Task(filetype, body, list(headers), with_html=with_html)))
    failed = [page for page in pages if page.error]
    if whole.error or (failed and len(failed) == len(pages)):
        raise UnreadableError(whole.error or failed[0].error)
    for page in pages:
        if page.is_scan and (text := recognized.get(page.page_number)):
            anchor = f"page={page.page_number}"
            page.blocks = [Block(line, anchor=anchor) for line in text.split("\n")]
            page.heading = plain_text.title_line(text)
    offered = (whole.title, next((part.heading for part in parts if part.heading), ""))
    usable = (each for each in offered if not titles.is_placeholder(each, of_document=True))
    asked = directives(headers)
    raw_links = (link for part in parts for link in part.links)
    return Page(
        title=next(filter(None, usable), titles.from_file_name(filetypes.file_name(url, headers))),
        blocks=[block for part in parts for block in part.blocks],
        links=merge_links(raw_links, LinkResolver(url), nofollow=asked.nofollow),
        language=whole.language,
        directives=asked,
        published_at=whole.published_at,
        scans=[page.page_number for page in pages if page.is_scan],
        html=whole.html,
        remarks=list(_remarks(whole, pages, failed)),
    )


def recognize(body: bytes, page_number: int, languages: Sequence[str]) -> str:
    """A scanned page's paragraphs, a line for each. Raises UnreadableError."""
    task = Task("pdf", body, first_page=page_number, ocr_languages="+".join(languages))
    [part] = isolation.extract(task)
    if part.error:
        raise UnreadableError(part.error)
    return "\n".join(block.text for block in part.blocks)


def pages_in_words(numbers: Sequence[int]) -> str:
    """`page 2`, or `pages 2 to 4, 7`"""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    listed = [f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs]
    return (
        f"page{'s' * (len(numbers) > 1)} {', '.join(listed[:10])}{' and more' * bool(listed[10:])}"
    )


def _parts(task: Task) -> Iterator[Part]:
    """If a page of a PDF kills the worker, another goes on from the next."""
    give_up_at, characters, whole = time.monotonic() + MAX_PDF_SECONDS, 0, None
    while whole is None or task.first_page <= whole.page_count:
        try:
            with closing(isolation.extract(task)) as parts:
                for part in parts:
                    if part.page_number:
                        task.first_page = part.page_number + 1
                        characters += sum(len(block.text) for block in part.blocks)
                        yield part
                    elif whole is None:
                        yield (whole := part)
                    elif part.error:
                        raise UnreadableError(part.error)
                    if characters > MAX_CHARACTERS or time.monotonic() > give_up_at:
                        return
            return
        except UnreadableError as error:
            if whole is None:
                raise
            yield Part(page_number=task.first_page, error=str(error))
            task.first_page += 1
            if time.monotonic() > give_up_at:
                return


def _remarks(whole: Part, pages: list[Part], failed: list[Part]) -> Iterator[str]:
    if failed:
        numbers = [page.page_number for page in failed]
        yield f"{pages_in_words(numbers)} could not be read: {failed[0].error}"
    if len(pages) < whole.page_count:
        yield f"it is too long, and only {len(pages):,} of its {whole.page_count:,} pages were read"
    if whole.is_cut_short:
        read = sum(len(block.text) for block in whole.blocks)
        yield f"it is too long, and only its first {read:,} characters were read"
