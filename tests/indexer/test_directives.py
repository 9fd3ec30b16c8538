"""What pages ask of search engines, beyond noindex, and what is no change of text."""

from datetime import UTC, datetime, timedelta

import pytest

from netcopy.parse.robots_meta import directives
from netcopy.reports.changes import recent_changes
from tests.support.corpus import page
from tests.support.web import Reply


def test_text_marked_nosnippet_is_searched_but_never_shown(home, publish):
    publish({"/p": page(1, "<p>The plum is ripe.</p><p data-nosnippet>Its price is secret.</p>")})
    for query in ("plum", "price", '"price is secret"'):
        [result] = home.search(query)
        assert "secret" not in result.snippet


@pytest.mark.parametrize(
    "rule",
    [
        "unavailable_after: 2010-06-25T23:00:00Z",
        "noarchive, unavailable_after: 25 Jun 2010 15:00:00 PST, nofollow",
        "netcopy: unavailable_after: Friday, 25-Jun-10 23:00:00 GMT",
    ],
)
def test_the_date_of_unavailable_after(rule):
    assert directives([], [rule]).unavailable_after == datetime(2010, 6, 25, 23, tzinfo=UTC)


@pytest.mark.parametrize(
    "rule", ["otherbot: unavailable_after: 2010-06-25", "unavailable_after: soon"]
)
def test_an_unavailable_after_that_is_void(rule):
    assert directives([], [rule]).unavailable_after is None


def test_a_page_leaves_search_when_it_becomes_unavailable(home, publish):
    def until(name, days):
        rule = f"unavailable_after: {datetime.now(UTC) + timedelta(days):%Y-%m-%d}"
        return Reply(page(name, "<p>offer"), headers={"X-Robots-Tag": rule})

    site = publish({"/past": until("a", -2), "/future": until("b", 2)})
    assert home.found("offer") == ["/future"]
    assert "unavailable_after" in home.page(site.url("/past")).reason
    home.conn.execute("UPDATE document SET expires_at = now() WHERE expires_at IS NOT NULL")
    assert home.found("offer") == []
    home.index()  # reads the page again, and finds its real date
    assert home.found("offer") == ["/future"]


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        (
            "<input type=hidden name=csrf value=a1>",
            "<input type=hidden name=csrf value=b2>",
            "none",
        ),
        ("Generated at 12:01:07", "Generated at 18:22:59", "none"),
        (
            "Page rendered on Mon, 4 May 2026 in 0.03 s",
            "Page rendered on Tue, 5 May 2026 in 1.2 s",
            "none",
        ),
        ("2026-05-04T12:01:07Z", "2026-05-05T09:00:00Z", "none"),
        ("Request ID: 9f8e7d6c5b", "Request ID: 1a2b3c4d5e", "none"),
        ("We meet at 12:00", "We meet at 13:00", "minor"),
        ("Built for 3 users", "Built for 5 users", "minor"),
    ],
)
def test_what_a_server_writes_anew_each_time_is_no_change(home, publish, before, after, change):
    site = publish({"/p": page(1, after=f"<p>{before}")})
    [(between,)] = home.sql("SELECT clock_timestamp()")
    site.pages["/p"] = page(1, after=f"<p>{after}")
    home.recrawl()
    versions = home.sql("SELECT change FROM versions WHERE url LIKE '%/p' ORDER BY fetched_at")
    assert versions == [("created",), (change,)]
    assert len(recent_changes(home.conn, None)) == 1 + (change != "none")
    assert (home.page(site.url("/p")).changed_at < between) == (change == "none")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("iso-8859-5", "Съешь же ещё этих мягких французских булок"),
        ("iso-8859-6", "مرحبا بكم في موقعنا على الشبكة العالمية"),
    ],
)
def test_an_undeclared_encoding_is_detected(home, publish, encoding, text):
    publish({"/p": f"<p>{text}".encode(encoding)})
    assert home.found(text.split()[-1]) == ["/p"]
