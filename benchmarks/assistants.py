"""What assistants and the search box get from real manuals. Exits 1 if a check fails.

For each file of questions (see questions.py), the SDK's client searches over both transports and
reads the best section. Random pages of the same sites are then compared with their Markdown, and
keystrokes are timed against plain searches.
"""

import argparse
import http.client
import json
import random
import re
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import urlencode

import anyio
import cmarkgfm
import lxml.html
import questions
import realweb
import tokenizers
from harness import NETCOPY, clean_environment, crawled_home, report, web_server
from mcp import Client, StdioServerParameters

from netcopy import db
from netcopy.embedder import model_files
from netcopy.settings import Settings

_TOKENS = 2000
_PAGES = 50
_RESULT = re.compile(r"(?m)^\d+\. (\S+)")
_IGNORED = re.compile(r"[\s^()]")  # in cells: white space, and the marks of a superscript
# Each manual's own marks of its main text, so that the check does not rest on netcopy's guess.
_MAIN = "//*[@role='main' or @id='yui-main']"
_MENUS = (
    "//*[@class='navheader' or @class='navfooter' or @class='toc' or @class='fancy_toc'"
    " or @class='nosearch' or @class='linenos' or @class='headerlink' or self::script]"
)

Get = Callable[..., dict]


async def ask_all(
    server: str | StdioServerParameters, asked: Sequence[questions.Question], model: Path
) -> tuple[str, int]:
    """The share answered, and how many sections could not be read."""
    tokenizer = tokenizers.Tokenizer.from_file(model).compile()
    answered, within, unread, seconds = 0, 0, 0, []
    async with Client(server) as client:
        for question in asked:
            started = time.perf_counter()
            arguments = {"query": question.text, "max_tokens": _TOKENS}
            text = (await client.call_tool("search", arguments)).content[0].text
            seconds.append(time.perf_counter() - started)
            found = list(_RESULT.finditer(text))
            ends = [*(each.start() for each in found[1:]), len(text)]
            right = [
                e
                for f, e in zip(found, ends, strict=False)
                if f[1].split("#")[0] in question.answers
            ]
            if right:
                answered += 1
                ids = tokenizer.encode(text[: right[0]], padding=None, truncation=None).ids
                within += len(ids) <= _TOKENS
            if found:
                unread += (await client.call_tool("read_page", {"url": found[0][1]})).is_error
    shares = f"{answered / len(asked):.1%} answered ({within / len(asked):.1%} by WordPiece tokens)"
    return f"{shares}; median {1000 * statistics.median(seconds):.0f} ms", unread


def listings_and_cells(root: lxml.html.HtmlElement) -> tuple[Counter[str], list[str]]:
    """A listing has its line ends and indentation. A cell is compared without white space."""
    for br in root.xpath(".//pre//br"):
        br.tail = f"\n{br.tail or ''}"
    listings = (re.sub(r"(?m)[^\S\n]+$", "", pre.text_content()) for pre in root.iter("pre"))
    cells = ("".join(cell.text_content().split()) for cell in root.iter("td", "th"))
    return Counter(filter(None, (each.strip("\n") for each in listings))), list(filter(None, cells))


def compare_markdown(get: Get, pages: dict[str, Path]) -> Iterator[tuple[str, int]]:
    totals, lost = Counter[str](), Counter[str]()
    for url, file in pages.items():
        page = lxml.html.fromstring(
            file.read_bytes(), parser=lxml.html.HTMLParser(encoding="utf-8")
        )
        for menu in page.xpath(_MENUS):
            menu.drop_tree()
        listings, cells = listings_and_cells(next(iter(page.xpath(_MAIN)), page))
        markdown = get("/api/page", url=url, max_tokens=10**6)["markdown"]
        html = cmarkgfm.github_flavored_markdown_to_html(markdown)
        ours = lxml.html.fragment_fromstring(html, create_parent=True)
        text = _IGNORED.sub("", ours.text_content())
        missing = {
            "listings": list((listings - listings_and_cells(ours)[0]).elements()),
            "table cells": [cell for cell in cells if _IGNORED.sub("", cell) not in text],
        }
        totals.update({"listings": listings.total(), "table cells": len(cells)})
        for kind, texts in missing.items():
            lost[kind] += len(texts)
            for each in texts[:2]:
                print(f"    {url} lacks {each[:200]!r}")
    for kind, total in totals.items():
        yield f"of {total:,} {kind} on {len(pages)} pages, lost", lost[kind]


def time_keystrokes(get: Get, titles: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Each query is typed letter by letter, and is searched for as often, by turns."""
    times: dict[str, list[float]] = {"/api/instant": [], "/api/search": []}
    for title in titles:
        query = " ".join(re.findall(r"[^\W\d]\w+", title.lower())[:3])
        for typed in (query[:length] for length in range(1, len(query) + 1)):
            for path, text in zip(times, (typed, query), strict=True):
                started = time.perf_counter()
                get(path, q=text)
                times[path].append(1000 * (time.perf_counter() - started))
    for name, at in (("median", 9), ("p95", 18)):
        ours, plain = (statistics.quantiles(each, n=20)[at] for each in times.values())
        yield (
            f"a keystroke is slower than a search ({name} {ours:.1f} and {plain:.1f} ms)",
            ours > plain,
        )


def trial(chosen: Settings, sites: list[str], asked: list[questions.Question], pages: int) -> bool:
    wrong: dict[str, int] = {}
    model = model_files.find(chosen.embedder.model, chosen.home, download=False).tokenizer
    program, *arguments = (*NETCOPY, "mcp", "--home", str(chosen.home))
    stdio = StdioServerParameters(command=program, args=arguments, env=clean_environment())
    with web_server(chosen.home) as origin, db.connect(chosen) as conn:
        for name, server in (("standard input", stdio), ("HTTP", f"{origin}/mcp")):
            outcome, wrong[f"sections not read by {name}"] = anyio.run(
                ask_all, server, asked, model
            )
            print(f"{len(asked)} questions by {name}: {outcome}")
        client = http.client.HTTPConnection(origin.removeprefix("http://"))

        def get(path: str, **parameters: object) -> dict:
            client.request("GET", f"{path}?{urlencode(parameters)}")
            if (response := client.getresponse()).status != 200:
                raise SystemExit(f"{path} {parameters}: {response.read()}")
            return json.load(response)

        query = (
            "SELECT url, title FROM pages WHERE state = 'indexed' AND url ~ 'html$' ORDER BY url"
        )
        titles = dict(conn.execute(query))
        sample = random.Random(1).sample(list(titles), min(pages, len(titles)))
        folders = {realweb.address_of(site): realweb.folder_of(site) for site in sites}
        places = {url: re.fullmatch(r"http://(.*?):\d+/(.*)", url).groups() for url in sample}
        wrong.update(compare_markdown(get, {u: folders[at] / p for u, (at, p) in places.items()}))
        wrong.update(time_keystrokes(get, [titles[url] for url in sample[:30]]))
    return report(wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE.tsv")
    parser.add_argument("--pages", type=int, default=_PAGES, help="to compare with their Markdown")
    parser.add_argument("--keep", type=Path, help="keep the homes here, and crawl only once")
    arguments = parser.parse_args()
    passed = True
    for file in arguments.files:
        asked = questions.read(file)
        sites = sorted({question.site for question in asked})
        kept_home = arguments.keep and arguments.keep / "-".join(sites)
        print(f"\n{file.name}")
        with realweb.served(sites) as web, crawled_home([*web.seeds.values()], kept_home) as chosen:
            passed &= trial(chosen, sites, asked, arguments.pages)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
