import pytest

from netcopy.parse.reader import read

JSON_LD = "<script type='application/ld+json'>{}</script>".format
TIME = "<time datetime=20{}-03-09>then</time>".format


@pytest.mark.parametrize(
    ("html", "year"),
    [
        (JSON_LD('{"@graph": [{}, {"datePublished": "2014-03-09T10:00+01:00"}]}'), 2014),
        (JSON_LD('{"review": [{"datePublished": "2014-03-09"}]}'), None),
        (JSON_LD("{broken") + "<meta property=article:published_time content=2014-03-09>", 2014),
        ("<meta name=date content=2020-01-02><meta name=DC.Date.Issued content=2014>", 2014),
        ("<meta name=citation_date content=2014/3/9>", 2014),
        (f"<article>Updated {TIME(20)}, written {TIME(14)}</article>", 2014),
        ("<p><time class='entry-date published'>March 9, 2014</time>", 2014),
        (f"<main>{TIME(14)} {TIME(15)} {TIME(16)}</main>", None),
        (f"<footer>Built {TIME(14)}</footer>", None),
        ("<meta name=date content=1970-01-01T00:00:00Z>", None),
        ("<meta name=date content=2999-01-01>", None),
        ("<meta name=date content=01/02/2014>", None),
    ],
)
def test_the_date_of_publication(html, year):
    page = read("http://a.test/", html.encode(), [("Content-Type", "text/html")])
    assert (page.published_at and page.published_at.year) == year
    assert "datePublished" not in page.text


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("Untitled Document", "Plums"),
        ("Untitled Goose Game", "Untitled Goose Game"),
        ("a.pdf", "a.pdf"),
    ],
)
def test_a_programs_default_title_gives_way_to_the_heading(title, shown):
    assert read("http://a.test/", f"<title>{title}</title><h1>Plums".encode(), []).title == shown
