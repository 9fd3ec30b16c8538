"""`why`, for every way in which a URL can be out of search."""

from netcopy import reports
from netcopy.crawler.seeds import manage
from netcopy.crawler.traps import trappers
from tests.support.web import Reply, html, redirect

ESSAY = " ".join(f"Row{n} holds tree{n * 7} beside hedge{n * 3}." for n in range(60))


def check(home, url, state, words):
    answer = reports.why(home.conn, home.settings, url)[0]
    assert (answer.state, answer.in_search) == (state, state == "indexed"), answer
    assert words in answer.reason, answer


def test_every_end_of_a_crawl_is_explained(home, serve):
    expected = {
        "/d/essay": ("indexed", "at depth 1"),
        "/d/essay-copy": ("duplicate", "/d/essay, which is shown in its place"),
        "/d/noindex": ("excluded", "(noindex)"),
        "/d/private/a": ("excluded", "robots.txt disallows it"),
        "/d/draft": ("excluded", "--exclude draft*"),
        "/d/blocked": ("excluded", "crawler.blocklist"),
        "/d/photo.jpg": ("excluded", "crawler.skip_extensions"),
        "/d/" + "long" * 60: ("excluded", "crawler.max_url_length"),
        "/d/film": ("excluded", "video/mp4 is not in crawler.media_types"),
        "/d/loop/loop/loop/": ("excluded", "a trap"),
        "/d/soft": ("excluded", "a soft 404"),
        "/d/huge": ("failed", "larger than"),
        "/d/missing": ("failed", "HTTP 404"),
        "/d/locked": ("failed", "if it needs a login"),
        "/d/round": ("failed", "loop"),
        "/d/torn.pdf": ("failed", "could not be read"),
        "/d/moved": ("redirect", "it redirects to"),
        "/d/away": ("redirect", "out of scope; to crawl that, run: netcopy add"),
        "/outside": ("unknown", "outside the scope of every seed, though"),
    }
    never_linked = {
        "/d/deep": ("excluded", "--max-depth"),
        "/d/sponsor": ("unknown", "only nofollow links lead to it"),
        "/d/orphan": ("unknown", "no link or sitemap"),
        "/d/private/b": ("unknown", "robots.txt disallows it"),
        "/d/draft2": ("unknown", "--exclude draft*"),
        "/sitemap.xml": ("listing", "read for the URLs that it lists"),
    }
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /d/private/",
            "/sitemap.xml": "<urlset><url><loc>/d/</loc></url></urlset>",
            "/d/": html("Home", "<a rel=nofollow href=sponsor>A sponsor</a>", expected),
            "/d/essay": html("Survey", ESSAY, ["deep"]),
            "/d/essay-copy": html("Survey", ESSAY, ["deep"]),
            "/d/noindex": Reply(html("Hidden"), headers={"X-Robots-Tag": "noindex"}),
            "/d/film": Reply(b"\0\0\0\x18ftypmp42", headers={"Content-Type": "video/mp4"}),
            "/d/soft": html("Page not found", "Sorry."),
            "/d/huge": "plum " * 10_000,
            "/d/locked": Reply(status=401),
            "/d/round": redirect("/d/round"),
            "/d/torn.pdf": Reply(b"%PDF-1.4 torn", headers={"Content-Type": "application/pdf"}),
            "/d/moved": redirect("/d/essay"),
            "/d/away": redirect("/elsewhere"),
        }
    )
    home.configure(
        crawler__blocklist='["/d/blocked"]',
        crawler__max_url_length=200,
        crawler__max_page_bytes=20_000,
    )
    home.up(site.url("/d/"), exclude=("draft*",), max_depth=1)
    for path, (state, words) in (expected | never_linked).items():
        check(home, site.url(path), state, words)


def test_every_step_of_a_pages_life_is_explained(home, serve):
    site = serve({"/": html("Home", "Plums.", ["/a", "/b"]), "/a": html("A", "Apples.")})
    url = site.url()
    check(home, url, "unknown", f"run: netcopy add {url}")
    home.add(url, max_pages=2)
    check(home, url, "queued", "no crawler is running")
    home.crawl()
    check(home, url, "fetched", "waits for the indexer, which is not running")
    home.index()
    check(home, url, "indexed", "The next visit is due at")
    check(home, site.url("/b"), "excluded", "its limit of 2 pages")

    trappers.set_verdict(home.conn, url, "mark")
    check(home, url, "excluded", "trapper")
    check(home, site.url("/unseen"), "unknown", "trapper")
    trappers.set_verdict(home.conn, url, "unmark")

    del site.pages["/a"]
    home.recrawl(url)
    check(home, site.url("/a"), "indexed", "the last good copy is kept")
    home.recrawl(site.url("/a"))
    check(home, site.url("/a"), "gone", "deleted from the site (HTTP 404 Not Found)")
    manage.remove(home.conn, home.settings, url)
    check(home, url, "excluded", "it was removed")


def test_a_paused_host_is_explained(home, serve):
    site = serve({"/robots.txt": Reply(status=503, headers={"Retry-After": 3600})})
    home.up(site.url())
    check(home, site.url(), "queued", "Its host is paused until")


def test_a_private_address_that_nobody_named_is_explained(home, serve):
    inner = serve()
    site = serve({"/": html("Home", "Plums.", [inner.url()])})
    home.configure(crawler__contact="ada@example.org")
    home.up(site.url(), scope="web")
    check(home, inner.url(), "excluded", f"to allow it, run: netcopy add {inner.url()}")


def test_redirects_that_go_round_are_answered_once_each(home, serve):
    site = serve({"/": html("Home", "", ["/a", "/b"]), "/a": redirect("/b"), "/b": redirect("/a")})
    home.up(site.url())
    answers = reports.why(home.conn, home.settings, site.url("/a"))
    assert len({answer.url for answer in answers}) == len(answers)
    assert not any(answer.in_search for answer in answers)
