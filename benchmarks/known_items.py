"""How often the page for a known command, module, function or setting comes first.

Queries and answers are taken from the manuals' own indexes, which are kept out of the crawl, since
their link text would give the answers away. Each query falls in the tuning or the reporting half by
its digest. The sites must be served from this machine.
"""

import argparse
import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

import lxml.html
from harness import add_home_options, crawled

from netcopy.fetch import Client, Request
from netcopy.parse import urls
from netcopy.search import search
from netcopy.settings import CrawlerSettings

PER_KIND = 80
INDEX_PAGES = (
    *("bookindex.html", "sql-commands.html", "reference.html"),  # PostgreSQL
    *("genindex*", "py-modindex.html"),  # Python and Django
    *("c3ref/funclist.html", "keyword_index.html", "doc_*crossref.html"),  # SQLite
    *("mod/directives.html", "mod/quickreference.html", "mod/overrides.html"),  # Apache
)

Link = lxml.html.HtmlElement


class Kind(NamedTuple):
    name: str
    site: str
    index_page: str
    query_of: Callable[[Link], str | None]


def text_where(pattern: str) -> Callable[[Link], str | None]:
    """The link's text, if its target matches."""
    return lambda link: link.text_content() if re.match(pattern, link.get("href")) else None


def fragment_after(prefix: str, text: str = "") -> Callable[[Link], str | None]:
    """Sphinx names an entry in full only in its fragment."""

    def query_of(link: Link) -> str | None:
        _, found, name = link.get("href").partition(f"#{prefix}")
        return unquote(name) if found and text in link.text_content() else None

    return query_of


def postgres_setting(link: Link) -> str | None:
    entry = re.match(r"(\S+) configuration parameter", link.getparent().text or "")
    return entry and entry[1]


KINDS = (
    Kind("SQL commands", "postgres", "sql-commands.html", text_where(r"sql-(?!commands)")),
    Kind("PostgreSQL settings", "postgres", "bookindex.html", postgres_setting),
    Kind("Python modules", "python", "py-modindex.html", fragment_after("module-")),
    Kind("Python functions", "python", "genindex-all.html", fragment_after("", "() (in module")),
    Kind("Django settings", "django", "genindex.html", fragment_after("std-setting-")),
    Kind("Django classes", "django", "genindex.html", fragment_after("", "(class in")),
    Kind(
        "SQLite functions",
        "sqlite",
        "c3ref/funclist.html",
        text_where(r"\.\./c3ref/(?!\w*list|intro)"),
    ),
    Kind("Apache directives", "apache", "mod/directives.html", text_where(r"\w+\.html#\w")),
)


def questions(kind: Kind, seed: str, half: int) -> Iterator[tuple[str, set[str]]]:
    """Queries with the pages that the index gives for them."""
    url = urls.resolve(kind.index_page, seed) or seed
    with Client(CrawlerSettings()) as client:
        body = client.get(Request(url, allow_private=True)).body
    if not body:
        raise SystemExit(f"{url} is missing")
    answers = defaultdict(set)
    for link in lxml.html.fromstring(body).iterfind(".//a[@href]"):
        if (query := kind.query_of(link)) and (target := urls.resolve(link.get("href"), url)):
            answers[query.strip()].add(target)
    shuffled = sorted(answers, key=lambda query: hashlib.sha256(query.encode()).digest())
    for query in shuffled[half:PER_KIND:2]:
        yield query, answers[query]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="+", metavar="NAME=URL", help="a manual and its first page")
    parser.add_argument(
        "--tuning", action="store_true", help="use the tuning half, and list misses"
    )
    add_home_options(parser)
    arguments = parser.parse_args()
    seeds = dict(site.split("=", 1) for site in arguments.sites)
    excluded = [f"--exclude={page}" for page in INDEX_PAGES]

    print(f"{'kind':22}{'queries':>8}{'first':>8}{'top 3':>8}")
    everything = []
    with crawled(
        [*seeds.values(), *excluded], arguments.keep, on_opensearch=arguments.opensearch
    ) as conn:
        for kind in (kind for kind in KINDS if kind.site in seeds):
            ranks = []
            for query, answers in questions(kind, seeds[kind.site], 0 if arguments.tuning else 1):
                found = [result.url for result in search(conn, query, 3)]
                ranks.append(next((n for n, url in enumerate(found, 1) if url in answers), None))
                if arguments.tuning and ranks[-1] != 1:
                    print(f"    {query}: {min(answers)} is at {ranks[-1]}, behind {found[:1]}")
            _print_row(kind.name, ranks)
            everything += ranks
    _print_row("all", everything)


def _print_row(name: str, ranks: list[int | None]) -> None:
    first, found = ranks.count(1) / len(ranks), 1 - ranks.count(None) / len(ranks)
    print(f"{name:22}{len(ranks):8}{first:8.1%}{found:8.1%}")


if __name__ == "__main__":
    main()
