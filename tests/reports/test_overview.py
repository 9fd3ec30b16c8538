from netcopy import reports
from netcopy.reports import Progress
from tests.support.web import Reply, html, redirect


def troubles(home):
    return [seed.trouble for seed in reports.seeds(home.conn, home.settings)]


def test_progress_follows_the_queues(home, serve):
    site = serve({"/": html("Home", "Plums.", ["/a"]), "/a": html("A", "Apples.")})
    home.add(site.url())
    assert reports.progress(home.conn) == Progress(0, 0, to_crawl=1, to_index=0, seconds_of_gaps=0)
    home.crawl()
    assert reports.progress(home.conn) == Progress(2, 0, to_crawl=0, to_index=2, seconds_of_gaps=0)
    home.index()
    assert reports.progress(home.conn) == Progress(2, 2, to_crawl=0, to_index=0, seconds_of_gaps=0)
    stored = sum(map(len, site.pages.values()))
    assert reports.status(home.conn, home.settings).store_bytes == stored


def test_a_seeds_scope_is_where_its_redirects_end(home, serve):
    site = serve({"/docs": redirect("/docs/"), "/docs/": html("Docs", "Plums.")})
    home.up(site.url("/docs"))
    (seed,) = reports.seeds(home.conn, home.settings)
    assert (seed.scope, seed.trouble) == (f"everything under {site.url('/docs/')}", None)


def test_a_seed_that_redirects_to_an_error_has_that_trouble(home, serve):
    home.up(serve({"/": redirect("/new/")}).url())
    assert troubles(home) == ["HTTP 404 Not Found"]


def test_a_sitemap_makes_up_for_a_missing_start_page(home, serve):
    site = serve({"/a": html("A", "Apples.")})
    site.pages["/robots.txt"] = f"Sitemap: {site.url('/map.xml')}"
    site.pages["/map.xml"] = f"<urlset><url><loc>{site.url('/a')}</loc></url></urlset>"
    home.up(site.url())
    assert troubles(home) == [None]


def test_a_site_that_has_stopped_answering_is_a_trouble(home, serve):
    site = serve({"/": html("Home", "Plums.")})
    home.up(site.url())
    site.pages["/robots.txt"] = Reply(status=503, headers={"Retry-After": 3600})
    home.recrawl()
    assert "503" in troubles(home)[0]
    assert reports.notes(home.conn)[0].startswith(f"{site.origin} is paused until")
