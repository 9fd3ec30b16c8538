"""Servers that bend the rules, and that browsers put up with."""

import gzip
from datetime import UTC, datetime

import pytest

from netcopy import reports
from netcopy.parse.robots import Robots
from tests.support.web import Reply, html


def sitemap(*urls, extra=""):
    listed = "".join(f"<url><loc>{url}</loc>{extra}</url>" for url in urls)
    return Reply(f"<urlset>{listed}</urlset>", headers={"Content-Type": "text/xml", "ETag": '"s"'})


@pytest.mark.parametrize("known_as", ['"x"', '"x-gzip"'])
def test_an_etag_with_its_coding_gets_a_304(home, serve, known_as):
    statuses = []

    def answer(hit):
        statuses.append(
            304 if known_as in hit.headers.get("If-None-Match", "").split(", ") else 200
        )
        return Reply(html("Plum"), statuses[-1], {"ETag": '"x-gzip"'})

    home.up(serve({"/": answer}).url())
    home.recrawl()
    assert statuses == [200, 304]


def test_a_bare_date_in_a_sitemap_hides_no_edit_later_that_day(home, serve):
    site = serve({"/": html("Front"), "/p": html("Page", "green")})
    listing = sitemap(site.url("/p"), extra=f"<lastmod>{datetime.now(UTC):%Y-%m-%d}</lastmod>")
    site.pages["/sitemap.xml"] = lambda hit: (
        Reply("", 304) if hit.headers["If-None-Match"] else listing
    )
    home.up(site.url())
    assert site.paths.count("/p") == 1
    site.pages["/p"] = html("Page", "ripe")
    home.recrawl(site.url("/sitemap.xml"))
    assert home.found("ripe") == ["/p"]


def test_a_sitemap_of_another_hosts_urls_is_reported(home, serve):
    site = serve(
        {
            "/": html("Preview"),
            "/sitemap.xml": sitemap("https://live.test/a", "https://live.test/b"),
        }
    )
    home.up(site.url())
    [note] = reports.notes(home.conn)
    assert note.startswith(site.url("/sitemap.xml"))
    assert note.endswith("netcopy add https://live.test/")
    assert home.looked_up == []


def test_a_sitemap_of_two_other_hosts_is_reported(home, serve):
    listed = sitemap("https://live.test/a", "https://live.test/b", "https://blog.live.test/")
    home.up(serve({"/": html("Preview"), "/sitemap.xml": listed}).url())
    [note] = reports.notes(home.conn)
    assert note.endswith("netcopy add https://live.test/ https://blog.live.test/")


def test_a_sitemap_on_another_host_is_reported(home, serve):
    robots = Reply("Sitemap: https://live.test/map.xml", headers={"Content-Type": "text/plain"})
    home.up(serve({"/": html("Preview"), "/robots.txt": robots}).url())
    [note] = reports.notes(home.conn)
    assert note.endswith("netcopy add https://live.test/map.xml")
    assert home.looked_up == []


@pytest.mark.parametrize("between", ["\n", "", "# next\n"])
def test_a_crawl_delay_ends_its_group(between):
    robots = Robots(
        f"User-agent: *\nCrawl-delay: 5\n{between}User-agent: other\nDisallow: /".encode()
    )
    assert (robots.allows("http://site.test/a"), robots.crawl_delay) == (True, 5)


TEXT = html("Plum", "ripe " * 500).encode()


@pytest.mark.parametrize(
    "reply",
    [
        Reply(TEXT, headers={"Content-Encoding": "aws-chunked"}),
        Reply(gzip.compress(TEXT), headers={"Content-Encoding": "gzip, aws-chunked"}),
        Reply(
            gzip.compress(TEXT), headers={"Content-Encoding": "gzip", "Content-Length": len(TEXT)}
        ),
    ],
)
def test_a_mislabelled_body_is_read(home, serve, reply):
    home.configure(crawler__timeout=3)
    home.up(serve({"/": reply}).url())
    assert home.sql("SELECT bytes FROM versions") == [(len(TEXT),)]
