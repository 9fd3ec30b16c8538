"""The indexer's full reading of an HTML page."""

from netcopy.parse.headers import Headers
from netcopy.parse.html.markup import prepare
from netcopy.parse.html.walk import Walk
from netcopy.parse.links import Resolver, gather
from netcopy.parse.page import Block, Page
from netcopy.parse.text import as_title


def read_html(url: str, body: bytes, headers: Headers) -> Page:
    markup = prepare(body, headers)
    walk = Walk(url, headers).over(markup)
    resolver = Resolver(url, walk.metadata.base, markup.encoding)
    directives = walk.metadata.directives()
    return Page(
        title=walk.title or _first_heading(walk.blocks),
        blocks=walk.blocks,
        links=gather(walk.mentions, resolver, nofollow=directives.nofollow),
        language=walk.metadata.language,
        canonical=walk.metadata.canonical(resolver),
        directives=directives,
    )


def _first_heading(blocks: list[Block]) -> str:
    """A menu's heading is the title only when there is no other."""
    headings = [block for block in blocks if block.heading]
    return as_title(min(headings, key=lambda block: block.navigation).text) if headings else ""
