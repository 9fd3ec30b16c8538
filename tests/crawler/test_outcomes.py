"""What errors, changes and deletions do to a page."""

import gzip
from datetime import timedelta

import pytest

from tests.crawler.sites import asked, in_turn, linked, page, prose
from tests.support.web import Reply, html, redirect

WALNUTS = html("Walnuts", f"{prose('walnuts', 80)} costs 10")


@pytest.fixture
def site(home, serve):
    """A crawled site with the page /a."""
    made = serve({"/": page("front", "/a"), "/a": Reply(WALNUTS, headers={"ETag": '"1"'})})
    home.up(made.url())
    return made


def changes(home, site):
    rows = home.sql(
        "SELECT change FROM versions WHERE url = %s ORDER BY fetched_at", site.url("/a")
    )
    return [change for (change,) in rows]


def revisit(home, site, answer):
    site.pages["/a"] = answer
    home.recrawl(site.url())
    return home.page(site.url("/a"))


@pytest.mark.usefixtures("short_pauses")
def test_no_error_replaces_a_good_copy(home, site):
    cut_short = Reply("<title>Oops", headers={"Content-Length": 99, "Connection": "close"})
    for answer in (Reply("Oops", 403), Reply("Oops", 404), Reply("Oops", 500), cut_short):
        assert "the last good copy is kept" in revisit(home, site, answer).reason
        assert (home.found("walnuts"), home.found("oops")) == (["/a"], [])
    site.close()
    assert "refused" in revisit(home, site, None).reason
    assert home.found("walnuts") == ["/a"]
    assert changes(home, site) == ["created"]


def test_a_time_out_keeps_the_copy(home, site):
    home.configure(crawler__timeout=1)
    stalled = revisit(home, site, Reply("<title>Oops", headers={"Content-Length": 99}))
    assert (stalled.state, stalled.title) == ("indexed", "Walnuts")
    assert "the last visit failed" in stalled.reason


@pytest.mark.parametrize("statuses", [[410], [404, 404]])
def test_a_deleted_page_leaves_the_index_and_may_return(home, site, statuses):
    for status in statuses:
        assert home.found("walnuts") == ["/a"]
        revisit(home, site, Reply("", status))
    assert (home.states()["/a"], home.found("walnuts")) == ("gone", [])
    revisit(home, site, Reply("", 404))
    assert revisit(home, site, WALNUTS).state == "indexed"
    assert changes(home, site) == ["created", "deleted", "created"]


def test_recrawling_one_page_confirms_its_404_at_once(home, site):
    for second, state in ((WALNUTS, "indexed"), (Reply("", 404), "gone")):
        site.pages["/a"] = in_turn(Reply("", 404), second)
        home.recrawl(site.url("/a"))
        assert home.states()["/a"] == state


def test_a_deletion_is_recorded_after_a_spell_as_a_redirect(home, site):
    for answer in (redirect("/"), Reply("", 410), redirect("/"), WALNUTS):
        revisit(home, site, answer)
    assert changes(home, site) == ["created", "deleted", "created"]


def test_a_revisit_is_conditional_and_a_304_confirms_the_copy(home, site):
    date = "Mon, 01 Jan 2024 00:00:00 GMT"
    before = revisit(home, site, Reply(WALNUTS, headers={"ETag": '"2"', "Last-Modified": date}))
    after = revisit(home, site, Reply("", 304))
    sent = [hit.headers for hit in site.hits if hit.path == "/a"][-1]
    assert (sent["If-None-Match"], sent["If-Modified-Since"]) == ('"2"', date)
    assert (after.state, after.changed_at) == ("indexed", before.changed_at)
    assert after.fetched_at > before.fetched_at
    assert changes(home, site) == ["created"]


def test_minor_and_major_updates(home, site):
    revisit(home, site, WALNUTS.replace("costs 10", "costs 11"))
    revisit(home, site, WALNUTS.replace("Walnuts", "Hazelnuts"))
    revisit(home, site, html("Hazelnuts", prose("other", 80)))
    assert changes(home, site) == ["created", "minor", "major", "major"]


def test_a_page_is_revisited_when_due_and_freshness_follows(home, site):
    first = home.page(site.url("/a"))
    assert (first.next_visit_at - first.fetched_at) == timedelta(hours=36)
    home.conn.execute("UPDATE page SET fetched_at = fetched_at - interval '7 days'")
    ((freshness, age),) = home.sql("SELECT freshness, age FROM sites")
    assert freshness == pytest.approx(0.368, abs=0.005)  # one change a week is the first guess
    assert age / timedelta(days=7) == pytest.approx(0.368, abs=0.005)

    home.conn.execute("UPDATE to_be_crawled SET due_at = now()")
    home.crawl()
    assert asked(site) == ["/", "/a"] * 2
    assert home.sql("SELECT freshness FROM sites")[0].freshness > 0.99


def test_broken_links_and_passing_errors(home, serve):
    site = serve(linked({"/": ["/missing", "/moved", "/denied", "/flaky", "/bomb", "/fine"]}))
    site.pages |= {
        "/missing": None,
        "/moved": redirect("/missing"),
        "/denied": Reply("", 401),
        "/flaky": in_turn(Reply("", 502), page("flaky")),
        "/bomb": Reply(gzip.compress(b" " * 10**6), headers={"Content-Encoding": "gzip"}),
    }
    home.configure(crawler__max_page_bytes=10_000)
    home.up(site.url())
    assert home.sql("SELECT source, target, text, http_status FROM broken_links ORDER BY 2") == [
        (site.url(), site.url("/missing"), "more", 404),
        (site.url(), site.url("/moved"), "more", 404),
    ]
    assert [home.states()[path] for path in ("/flaky", "/bomb")] == ["indexed", "failed"]
