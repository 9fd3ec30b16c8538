"""Template detection: finds the text that a site repeats without marking it as navigation.

A site's template is the set of blocks, known by their checksums, that many of its pages have.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple
from zlib import crc32

from netcopy.db import Connection, Queries, fetch_all, fetch_mapping, fetch_optional
from netcopy.parse import tokenizer
from netcopy.parse.page import Block, Page

_queries = Queries.beside(__file__)

_TITLE_SEPARATOR = re.compile(r"\s+(?:[-|–—·•»«]+|::)\s+")
_SAMPLE_PAGES = 200
_ENOUGH_PAGES = 50  # a template from this many is kept until `update_templates` replaces it
_MIN_PAGES = 4
_MIN_SHARE = 0.3
_MIN_SHARE_IF_SHORT = 0.7


class Checksums(NamedTuple):
    """Of one page."""

    heading: int  # the title and first headings, since some sites give all their pages one title
    prose: int  # the sentences, without headings, dates and other scraps
    blocks: Collection[int]  # each block, and segment or word of the title, that could be in one


class Sample(NamedTuple):
    """The stored pages from which a site's template will be made, once all are indexed."""

    site: int
    site_pages: int
    page_ids: list[int]


class _OutdatedSite(NamedTuple):
    site: int
    newest: int  # a document's id
    pages: int


def block_checksums(page: Page) -> list[int | None]:
    """One for each block; None for navigation."""
    return [None if block.navigation else block_checksum(block) for block in page.blocks]


def title_segments(title: str) -> list[tuple[str, int]]:
    """Each with its checksum."""
    return [(segment, _checksum(f"<title>{segment}")) for segment in _TITLE_SEPARATOR.split(title)]


def title_word(token: str) -> int:
    """Its checksum. A word such as `git` in `git-commit` may be in most of a site's titles."""
    return _checksum(f"<title word>{token.lower()}")


def page_checksums(page: Page, of_blocks: list[int | None]) -> Checksums:
    own = [block for block in page.blocks if not block.navigation]
    headings = [block for block in own if block.heading][:3] or own[:1]
    sentences = [block.text for block in own if not block.heading and len(block.text) > 20]
    segments = title_segments(page.title)
    in_title = {checksum for _, checksum in segments if len(segments) > 1}
    in_title.update(map(title_word, tokenizer.tokens(segments[0][0])))
    return Checksums(
        heading=_checksum("\n".join([page.title, *(block.text for block in headings)])),
        prose=_checksum("\n".join(sentences)),
        blocks=in_title | {each for each in of_blocks if each is not None},
    )


def find_template(pages: Iterable[Checksums]) -> list[int]:
    """Pages with one heading or one prose count once, or a much copied text would be a template."""
    pages = sorted(pages, key=lambda page: (page.heading, page.prose))
    heading_of = {page.prose: page.heading for page in pages if page.prose}
    by_heading: defaultdict[int, set[int]] = defaultdict(set)
    for page in pages:
        by_heading[heading_of.get(page.prose, page.heading)].update(page.blocks)
    counts = Counter(block for blocks in by_heading.values() for block in blocks)
    needed = max(_MIN_PAGES, _MIN_SHARE * len(by_heading))
    if_short = max(_MIN_PAGES + 1, _MIN_SHARE_IF_SHORT * len(by_heading))
    return sorted(block for block, n in counts.items() if n >= (if_short if block < 0 else needed))


def next_sample(conn: Connection) -> Sample | None:
    """Indexed before the rest of its site, it spares those from being indexed twice."""
    return fetch_optional(conn, Sample, _queries.next_sample, {"pages": _SAMPLE_PAGES})


def learn_from(conn: Connection, sample: Sample, parsed: Mapping[int, Checksums]) -> None:
    """`parsed` has those of the sample's pages that are about to be indexed."""
    others = [page_id for page_id in sample.page_ids if page_id not in parsed]
    indexed = fetch_all(conn, Checksums, _queries.checksums, (others,), binary=True)
    blocks = find_template([*parsed.values(), *indexed])
    conn.execute(_queries.save, {"site": sample.site, "blocks": blocks, "pages": sample.site_pages})


def templates_for(
    conn: Connection, batch: Mapping[int, Mapping[int, Checksums]]
) -> dict[int, set[int]]:
    """By site. A new site's template is taken from the batch, which saves indexing it twice."""
    enough = [min(len(pages), _ENOUGH_PAGES) for pages in batch.values()]
    templates = fetch_mapping(conn, int, set[int], _queries.templates, (list(batch), enough))
    for site, pages in batch.items():
        if site not in templates:
            blocks = find_template(pages.values())
            conn.execute(_queries.save, {"site": site, "blocks": blocks, "pages": len(pages)})
            templates[site] = set(blocks)
    return templates


def update_templates(conn: Connection, *, final: bool) -> None:
    """Find changed sites' templates afresh, and queue the pages that they affect."""
    for outdated in fetch_all(conn, _OutdatedSite, _queries.outdated_sites, {"final": final}):
        of_site = (outdated.site, _SAMPLE_PAGES)
        sample = fetch_all(conn, Checksums, _queries.sample, of_site, binary=True)
        arguments = outdated._asdict() | {"blocks": find_template(sample)}
        conn.execute(_queries.save, arguments)
        conn.execute(_queries.requeue_affected, arguments)


def _checksum(text: str) -> int:
    return crc32(text.encode()) >> 1


def block_checksum(block: Block) -> int:
    """Negative for a short block: pages can share a word or two by chance."""
    value = crc32(block.text.encode(), block.heading) >> 1
    return value if len(block.text) > 30 or block.text.count(" ") >= 2 else ~value
