"""`netcopy read` and `mcp`: stored pages as Markdown, for a shell or an assistant."""

from contextlib import closing
from functools import partial
from pathlib import Path

import click

from netcopy.cli.context import command, connect, get_settings
from netcopy.cli.output import echo, echo_err, print_json, printable
from netcopy.cli.url_argument import parse_page_argument
from netcopy.parse.timestamps import parse_timestamp
from netcopy.reports.reading import MAX_TOKENS, MIN_TOKENS, PageReader, split_anchor
from netcopy.store import Store

_PART_TOKENS = 10_000
_MCP_CONNECTIONS = 3


@command
@click.argument("url", metavar="URL[#ANCHOR]")
@click.option("--at", metavar="TIME", help="As it was then: 2024-03-09, or 20240309143000 (UTC).")
@click.option("--outline", is_flag=True, help="Print only its headings, with their anchors.")
@click.option("--part", type=click.IntRange(1), metavar="N", help="Print only this part.")
@click.option(
    "--max-tokens",
    type=click.IntRange(MIN_TOKENS, MAX_TOKENS),
    metavar="N",
    help=f"The size of a part ({_PART_TOKENS:,}), at four bytes for each token.",
)
@click.option("--json", "as_json", is_flag=True, help="As JSON, with its title and outline.")
def read(
    url: str, at: str | None, outline: bool, part: int | None, max_tokens: int | None, as_json: bool
) -> None:
    """Print a stored page or document as Markdown, or one section of it."""
    is_file_name = "#" in url and len(url) < 250 and Path(url).exists()
    url, anchor = (url, "") if is_file_name else split_anchor(url)
    reading = PageReader(Store(get_settings())).read(
        connect(),
        parse_page_argument(url),
        anchor,
        at=None if at is None else parse_timestamp(at),
        part=part or 1,
        max_tokens=max_tokens or (_PART_TOKENS if part else None),
        as_editor=True,
    )
    if as_json:
        print_json(reading._asdict() | {"outline": [each._asdict() for each in reading.outline]})
    elif outline:
        for depth, heading, anchor, number in reading.outline:
            place = f" (part {number})" if reading.parts > 1 else ""
            echo(f"{'  ' * (depth - 1)}- {heading} #{anchor}{place}")
    else:
        for line in reading.markdown.split("\n"):
            print("\t".join(map(printable, line.split("\t"))))
        if reading.parts > 1:
            echo_err(f"Part {reading.part} of {reading.parts}")
    if reading.deleted and not at:
        echo_err("The page has been deleted; this is its last copy")


@command
def mcp() -> None:
    """Serve search to an assistant, by the Model Context Protocol on standard input and output."""
    from netcopy.db.pool import Pool
    from netcopy.db.replicas import SearchPool
    from netcopy.embedder.query_encoder import QueryEncoder
    from netcopy.mcp.server import create_server

    settings = get_settings()
    connect().close()  # starts the private cluster
    reading = partial(Pool, size=_MCP_CONNECTIONS, read_seconds=settings.web.timeout)
    with closing(reading(settings)) as pool, closing(SearchPool(settings, pool, reading)) as spread:
        reader, encoder = PageReader(Store(settings)), QueryEncoder(settings.home)
        create_server(settings.web, pool, spread, reader, encoder).run("stdio")
