import pytest

from tests.support.corpus import page, with_front
from tests.support.documents import SAVED
from tests.support.web import Reply


def dated(seed, date, text="<p>greengage"):
    return page(seed, text, head=f"<meta property=article:published_time content={date}>")


def test_filters_by_date_and_type(home, publish):
    publish(
        {
            "/2023": dated(1, "2023-12-31T23:00Z"),
            "/2025": dated(2, "2025-06-01"),
            "/now": page(3, "<p>greengage"),
            "/2014.docx": Reply(SAVED["report.docx"]),
            "/2014.xls": Reply(SAVED["budget.xls"]),
        }
    )
    old, everything = {"/2014.docx", "/2014.xls"}, set(home.found("greengage"))
    for filters, expected in {
        "since:2024": {"/2025", "/now"},
        "before:2025-06": old | {"/2023"},
        "since:2023 before:2025-06-02": {"/2023", "/2025"},
        "-since:2015": old,
        "-before:2015": everything - old,
        "after:2025": everything,
        "-after:2025": set(),
        "-after:2999": everything,
        "filetype:.DOCX": {"/2014.docx"},
        "filetype:word OR filetype:excel": old,
        "-filetype:html": old,
        "filetype:docx filetype:xls +filetype:xls": {"/2014.xls"},
    }.items():
        assert set(home.found(f"greengage {filters}")) == set(home.found(filters)) == expected, (
            filters
        )
    assert (
        home.found("greengage sort:date")[:3]
        == home.found("sort:date")[:3]
        == ["/now", "/2025", "/2023"]
    )
    [result] = home.search("filetype:docx")
    assert (result.filetype, result.published_at.year) == ("docx", 2014)


@pytest.mark.parametrize("check_budget", [2000, 10])
def test_the_newest_come_first_however_weakly_they_match(home, publish, check_budget):
    home.conn.execute(
        f"CREATE OR REPLACE FUNCTION check_budget() RETURNS integer IMMUTABLE RETURN {check_budget}"
    )
    pages = {f"/{n}": dated(n, 1950 + n, "<p>sloe " + "kiwi " * (8 - n // 10)) for n in range(70)}
    publish(pages | {"/partial": dated("partial", 2025, "<p>sloe")})
    newest = [f"/{n}" for n in reversed(range(70))]
    assert home.found("kiwi sloe sort:date", limit=5) == newest[:5]
    if check_budget > 70:
        paged = [
            home.found("kiwi sloe sort:date", limit=10, skip=skip) for skip in range(0, 80, 10)
        ]
        assert [path for each in paged for path in each] == newest
        few, many = (home.search("kiwi sloe sort:date", limit=limit) for limit in (10, 70))
        assert [result.score for result in few] == [result.score for result in many[:10]]


def test_a_feed_dates_a_page_that_does_not_date_itself(home, serve):
    site = serve(with_front({"/a": page("a"), "/b": dated("b", "2020-01-02")}))
    home.up(site.url())
    items = (
        f"<item><link>{site.url(p)}</link><pubDate>9 Mar 2014</pubDate></item>"
        for p in ("/a", "/b")
    )
    site.pages["/feed"] = Reply(
        f"<rss><channel>{''.join(items)}", headers={"Content-Type": "text/xml"}
    )
    home.up(site.url("/feed"))
    assert [home.page(site.url(path)).published_at.year for path in ("/a", "/b")] == [2014, 2020]
