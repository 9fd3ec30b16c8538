"""The SDK's own client, against both transports."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from netcopy.embedder.query_encoder import QueryEncoder
from netcopy.mcp import answers
from netcopy.mcp.quoting import NOTICE, quoted
from netcopy.reports.reading import PageReader
from netcopy.store import Store
from tests.support.corpus import page


def talk(server, conversation, **options):
    async def run():
        async with Client(server, **options) as client:
            return await conversation(client)

    with ThreadPoolExecutor(1) as thread:  # Playwright may have left an event loop in this one
        return thread.submit(anyio.run, run).result()


def over_http(web, secret=None):
    headers = {"Authorization": f"Bearer {secret}"} if secret else {}
    client = httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60)
    return streamable_http_client(f"{web.origin}/mcp", http_client=client)


@pytest.fixture
def ask(crawled):
    def one(tool, fails=False, **arguments):
        result = talk(over_http(crawled.web), lambda client: client.call_tool(tool, arguments))
        assert result.is_error == fails, result
        return result.content[0].text

    return one


@pytest.mark.parametrize("transport", ["stdio", "http", "legacy http"])
def test_searching_and_then_reading_the_section(crawled, private, transport):
    async def conversation(client):
        tools = (await client.list_tools()).tools
        found = (await client.call_tool("search", {"query": "ripens"})).content[0].text
        url = re.search(r"^1\. (\S+)", found, re.MULTILINE)[1]
        return tools, found, (await client.call_tool("read_page", {"url": url})).content[0].text

    server = StdioServerParameters(
        command=sys.executable, args=["-m", "netcopy", "mcp"], env=os.environ | crawled.home.environ
    )
    if transport != "stdio":
        server = over_http(private, private.secret("reader"))
    mode = "legacy" if "legacy" in transport else "auto"
    tools, found, section = talk(server, conversation, mode=mode)
    names = {tool.name for tool in tools if tool.annotations.read_only_hint}
    assert names == {"search", "read_page", "list_sites", "history"}
    day = f"{crawled.home.page(crawled.site.url('/pear')).changed_at:%Y-%m-%d}"
    assert f"{crawled.site.url('/pear#core')} ({day})\n> Pear › The core\n>\n> It ripens" in found
    assert section.endswith("> ## The core\n>\n> It ripens from within, this fruit, fibre.")


@pytest.mark.parametrize("max_tokens", [200, 600, 2000])
def test_a_search_keeps_to_its_size_and_quotes_all_that_was_crawled(ask, max_tokens):
    found = ask("search", query="fruit OR quince", max_tokens=max_tokens)
    assert max_tokens < len(found.encode()) <= 4 * max_tokens
    for line in found.splitlines():
        assert re.fullmatch(rf"|>.*|{re.escape(NOTICE)}|\d+\. http\S+ \([\d-]+\)", line), line


def test_a_passage_of_many_short_lines_is_shortened_and_not_dropped(home, publish):
    site = publish({"/a": page("a", "<h2>Sprayer</h2><pre>sprayer" + "\nx" * 400, title="A")})
    reader, encoder = PageReader(Store(home.settings)), QueryEncoder(home.settings.home)
    found = answers.search(home.conn, reader, encoder, "sprayer", "", 200)
    assert f"1. {site.url('/a')}" in found
    assert 600 < len(found.encode()) <= 800


def test_no_line_break_ends_a_quotation():
    assert quoted("a\u2028b\rc\x85\nd") == "> a\n> b\n> c\n>\n> d"


def test_a_search_says_when_it_is_weak_corrected_or_empty(ask, crawled):
    assert "The matches are weak" in ask("search", query="fibre broadband router prices")
    assert "weak" not in ask("search", query="plum")
    assert "results for: walnut" in ask("search", query="wlanut")
    assert ask("search", query="plum", site=crawled.other.name).startswith("No page matches.")
    assert "1,000 characters" in ask("search", fails=True, query="a" * 1001)


def test_a_passage_shows_nothing_that_is_marked_nosnippet(home, publish):
    html = "<h2 data-nosnippet>Unquoted</h2><p>The sprayer.<p data-nosnippet>Unquoted"
    publish({"/a": page("a", after=html, title="A")})
    reader, encoder = PageReader(Store(home.settings)), QueryEncoder(home.settings.home)
    found = answers.search(home.conn, reader, encoder, "sprayer", "", 2000)
    assert "The sprayer." in found
    assert "Unquoted" not in found


def test_a_noarchive_page_gives_only_its_snippet(ask, crawled):
    found, url = ask("search", query="medlar", max_tokens=5000), crawled.site.url("/secret")
    assert "medlar" in found
    assert len(found) < 600
    for tool in ("read_page", "history"):
        assert "noarchive" in ask(tool, fails=True, url=url)


def test_parts_sites_and_history(ask, crawled):
    plum, pear = map(crawled.site.url, ("/plum", "/pear"))
    assert "> - Pear #pear (part 2)\n>   - The core #core" in ask(
        "read_page", url=pear, max_tokens=200
    )
    assert "a blue fruit" in ask("read_page", url=plum, at="2023")
    assert f"{crawled.other.name}: " in ask("list_sites")

    assert "> - The plum is a blue fruit.\n> + The plum is a green" in ask("history", url=plum)
    assert "> - The plum is a red fruit.\n> + The plum is a green" in ask(
        "history", url=plum, since="2021"
    )
    assert re.findall(r"http\S+", ask("history", since="2023")) == [plum]
    assert ask("history", since="2023", site=crawled.other.name) == "Nothing has changed."
    assert "more did not fit" in ask("history", max_tokens=200)
    assert "not a time" in ask("history", fails=True, since="lately")
