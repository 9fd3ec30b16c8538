"""One parser under atheris: `parsers.py TARGET [libFuzzer's arguments]`."""

import io
import sys
from contextlib import suppress
from types import SimpleNamespace
from unittest.mock import patch

import atheris

with atheris.instrument_imports(include=["netcopy"]):
    from netcopy.crawler import interstitial_signs, logout_links
    from netcopy.crawler.traps import fingerprint, url_patterns
    from netcopy.errors import InputError
    from netcopy.fetch import FetchError, Response, cookies
    from netcopy.fetch.lenient_response import LenientResponse
    from netcopy.indexer import change_detection
    from netcopy.indexer.dedupe import docs_versions
    from netcopy.ip import client_ip
    from netcopy.parse import (
        assets,
        dates,
        durations,
        needs_js,
        reader,
        references,
        robots_meta,
        timestamps,
        tokenizer,
        urls,
    )
    from netcopy.parse.documents import office
    from netcopy.parse.documents.messages import Task
    from netcopy.parse.html import forms
    from netcopy.parse.markdown import reader as markdown_reader
    from netcopy.parse.markdown import sections
    from netcopy.parse.page import UnreadableError
    from netcopy.parse.robots import Robots
    from netcopy.parse.sitemaps import parse_sitemap
    from netcopy.parse.url_lists import read_url_list
    from netcopy.settings import CrawlerSettings
    from netcopy.store.versions import Version
    from netcopy.tracker import log_parser
    from netcopy.warc import captures, containers, http_message
    from netcopy.web.archive import rewriting

URL = "http://a.test/a/b"
LIMIT = 1 << 20


def storable(*texts: str | None) -> None:
    """PostgreSQL's text holds neither NUL nor a surrogate."""
    assert b"\0" not in "".join(filter(None, texts)).encode(), texts


def page(data: bytes) -> None:
    """The first line is the Content-Type."""
    kind, _, body = data.replace(b"%PDF", b"").partition(b"\n")  # PDFium is not ours
    version = Version(URL, body, [("Content-Type", kind.replace(b"\0", b"").decode("latin-1"))])
    skim = reader.skim(*version)
    storable(*skim.links, *skim.listings, skim.refresh, *assets.assets_of(*version))
    fingerprint.of_page(URL, body, skim)
    interstitial_signs.is_challenge(skim)
    logout_links.by_text(version, skim)
    forms.login_form(*version, ["user"])
    needs_js.needs_js(body, version.headers)
    anchors, found = references.read_references(*version)
    storable(*anchors, *(text for reference in found for text in reference))
    with suppress(UnreadableError):
        read = reader.read(*version)
        storable(read.title, read.text, read.canonical, *(link.url for link in read.links))
        change_detection.classify(read, read, 0.1)
        markdown = markdown_reader.read(*version)
        parts = [sections.join(part) for part in sections.into_parts(markdown.blocks, 100)]
        storable(*parts)
        assert max(map(sections.size_of, parts)) <= 100, parts
        markdown.passage("a", read.text[-20:], 120)


def documents(data: bytes) -> None:
    """The first line is a file type, and the rest what a library made of the file: Markdown."""
    kind, _, text = data.decode(errors="replace").partition("\n")
    with patch.multiple(office, _by_undoc=lambda _: text, _by_anydoc=lambda _: text, _MAX_CELLS=20):
        part = office.read(Task(kind, data))
    storable(part.title, part.heading, part.language, *(link.text for link in part.links))
    storable(*(text for block in part.blocks for text in (block.text, block.anchor)))


def archive(data: bytes) -> None:
    prefixes = rewriting.Prefixes("/web/1/", "/web/1if_/", "/web/1im_/")
    rewriting.rewrite_css(Version(URL, data, [("Content-Type", "text/css")]), prefixes)
    rewriting.rewrite_html(Version(URL, data, [("Content-Type", "text/html")]), prefixes)


def robots(data: bytes) -> None:
    """The first line is a URL to ask about."""
    path, _, body = data.partition(b"\n")
    Robots(body).allows(urls.resolve(path.decode(errors="replace"), URL) or URL)


def listings(data: bytes) -> None:
    if sitemap := parse_sitemap(URL, data):
        storable(*(entry.url for entry in sitemap.entries))
    with suppress(InputError):
        storable(*read_url_list(data).urls)


def values(data: bytes) -> None:
    text = data.decode(errors="replace")
    dates.parse_date(text)
    robots_meta.directives([], [text])
    client_ip.client_address("127.0.0.1", text, ["127.0.0.1"])
    for token in tokenizer.tokens(text):
        tokenizer.parts(token)
        tokenizer.spelling(token)
    for parse in (timestamps.parse_timestamp, durations.parse_duration, urls.from_user):
        with suppress(InputError):
            parse(text)
    if url := urls.resolve(text, URL, keep_route=True):
        storable(url, urls.site(url), urls.domain(url), urls.folder(url), urls.strip_tracking(url))
        urls.key(url)
        docs_versions.parse(url)
        url_patterns.repetition(url)
        url_patterns.token(url)
        logout_links.is_logout_url(url)


def http(data: bytes) -> None:
    head = LenientResponse(SimpleNamespace(makefile=lambda _: io.BufferedReader(io.BytesIO(data))))
    with suppress(FetchError):
        head.begin()
        response = Response(URL, head.status, head.getheaders(), None, "127.0.0.1", 0, 0)
        storable(response.location, *(value for _, value in response.headers))
        assert (response.retry_after or 0) >= 0
        cookies.cookie_header(cookies.updated_cookies((), response, "a.test"), URL)
        robots_meta.directives(response.headers)
    with suppress(http_message.UnusableError):
        http_message.decoded_body(http_message.read_message(data), LIMIT)


def warc(data: bytes) -> None:
    records = containers.records_of(io.BytesIO(data), LIMIT, on_damage=lambda _: None)
    for record, method in captures.with_methods(records):
        with suppress(http_message.UnusableError):
            if record.type == "metadata":
                found = captures.read_state(record, CrawlerSettings())
            else:
                found = captures.read_capture(record, method, CrawlerSettings())
            if isinstance(found, captures.Capture):
                storable(found.url, found.payload_digest, *found.identifiers)
                storable(*sum(found.headers, ()))
            elif found:
                url, state = found
                storable(url, state.reason, state.redirect_url, state.category)


def logs(data: bytes) -> None:
    log_parser.parse(data.decode(errors="replace"))


TARGETS = {
    each.__name__: each
    for each in (page, documents, archive, robots, listings, values, http, warc, logs)
}

if __name__ == "__main__":
    atheris.Setup(sys.argv, TARGETS[sys.argv.pop(1)])
    atheris.Fuzz()
