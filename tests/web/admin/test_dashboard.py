import pytest

from netcopy.reports import activity
from tests.support.corpus import page
from tests.web.serving import main_text, texts


def shares(shown, heading):
    rows = f"//section[starts-with(h3, '{heading}')]//tr"
    return dict(zip(texts(shown, f"{rows}/th"), texts(shown, f"{rows}/td[2]"), strict=True))


def test_a_sites_page_has_its_states_and_broken_links(crawled, admin):
    assert set(texts(admin.page("/admin/sites"), "//td[1]")) == {
        crawled.site.name,
        crawled.other.name,
        crawled.live.name,  # which holds assets
    }
    address = f"/admin/sites/{crawled.site.name}"
    shown = admin.page(address)
    counts = "SELECT initcap(state), count(*)::text FROM pages WHERE site = %s GROUP BY 1"
    assert shares(shown, "Pages by state") == dict(crawled.home.sql(counts, crawled.site.name))
    for listing in (shown, admin.page(f"{address}/broken")):
        [of_page] = texts(listing, "//tbody[contains(tr/th, '/linking')]")
        assert "/missing" in of_page
        assert of_page.endswith("HTTP 404 Not Found")
    assert "/missing HTTP 404" in main_text(admin.page(f"{address}/pages", state="failed"))
    spotless = main_text(admin.page(f"/admin/sites/{crawled.other.name}"))
    assert "None was found" in spotless
    assert "Not checked in this time" in spotless
    admin.page("/admin/sites/no%00such", 404)


def test_a_sites_page_has_its_uptime_traffic_and_disk(home, publish, web):
    site = publish({f"/{n}": page(n, "<p>the same old words " * 200) for n in range(5)})
    home.configure(compressor__section_bytes=1)
    home.compress()
    home.conn.execute("""
        INSERT INTO check_day SELECT id, current_date - ago, up, down, 0, 0
        FROM site, (VALUES (0, 5, 0), (1, 3, 1), (2, 0, 4)) days (ago, up, down);
        INSERT INTO outage SELECT id, now() - interval '3 h', now(), 'HTTP 502' FROM site;
        INSERT INTO page_traffic
        SELECT site_id, current_date, now(), id, kind::visitor_kind, region, 1, views, 1
        FROM page, (VALUES ('human', 'FR/Paris', 7), ('human', '', 2), ('bot', 'US', 30))
            visited (kind, region, views)
        WHERE url LIKE '%/0'""")
    shown = web.client("editor").page(f"/admin/sites/{site.name}")

    assert shown.xpath("//ol[@class='strip']/li/@class")[-4:] == ["", "bad", "warn", "good"]
    assert "3 hours HTTP 502" in main_text(shown)
    assert "Not checked in this time" not in main_text(shown)
    assert "9 by humans, 30 by bots and 0 by copying tools" in main_text(shown)
    assert shares(shown, "Humans") == {"FR/Paris": "7", "Unknown": "2"}
    served = sum(row.bytes for row in home.sql("SELECT bytes FROM versions"))
    stored = sum(file.stat().st_size for file in home.folder.rglob("*.pack"))
    assert f"Disk saved{(served - stored) / 1000:.1f} kB" in main_text(shown)


def test_why_follows_redirects_and_takes_any_text(crawled, admin):
    answers = texts(admin.page("/admin/why", url=crawled.site.url("/moved")), "//section/h2")
    assert answers == ["Not in search Redirect", "In search Indexed"]
    assert "outside the scope" in main_text(admin.page("/admin/why", url="http://elsewhere.test/"))
    assert "not an http or https URL" in main_text(admin.page("/admin/why", 400, url="<b>no url"))


def test_the_overview_charts_the_crawl_and_the_queues(home, publish, web):
    site = publish({"/plum": page("plum"), "/pear": page("pear")})
    operator = web.client("operator")
    operator.send("/admin/recrawl", url=site.url("/plum"))
    activity.take_sample(home.conn)
    activity.take_sample(home.conn)
    for span, minutes in (("hour", 1), ("day", 30), ("week", 180)):
        points = activity.time_series(home.conn, span)
        assert sum(point["pages_per_minute"] for point in points) * minutes == pytest.approx(3)
        assert {point["to_crawl"] for point in points} == {None, 1}
        assert "1 to crawl · 0 to index" in main_text(operator.page("/admin", span=span))


def test_every_screen_counts_pages_alike(home, publish, web):
    site = publish({"/plum": page("plum"), "/copy": page("plum"), "/pear": page("pear")})
    operator = web.client("operator")
    assert "4 pages from 1 site" in main_text(operator.page("/"))
    for address in ("/admin/seeds", "/admin/sites"):
        assert texts(operator.page(address), "//td[@class='figure']")[0] == "4"
    for address in ("/admin", f"/admin/sites/{site.name}"):
        [tile] = operator.page(address).xpath("//dt[. = 'Pages']/../dd")
        assert tile.text == "4"
        assert "2 in search" in tile.text_content()
