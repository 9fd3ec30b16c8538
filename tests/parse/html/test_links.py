import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcopy.parse.links import MAX_TEXT_LENGTH, MAX_TEXTS
from netcopy.parse.page import Link, LinkKind
from netcopy.parse.reader import read, skim

SITE = "https://example.org"
URL = f"{SITE}/docs/page?v=1"
HTML = ("Content-Type", "text/html")


def both(markup, *headers, codec="utf-8"):
    response = URL, markup.encode(codec), [HTML, *headers]
    return read(*response), skim(*response)


def targets(markup, codec="utf-8"):
    page, found = both(markup, codec=codec)
    assert [link.url for link in page.links if link.follow] == found.links
    return [url.removeprefix(SITE) for url in found.links]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<a href='http://[fill in'></a><a href=/40%-off></a><a href=tel:1></a>", "/40%-off"),
        ("<a href=/why%3F/a%2Fb></a><a href='/s?a=1;b=2'></a>", "/why%3F/a%2Fb /s?a=1;b=2"),
        ("<a href='?a&copy=1&amp;utm_source=x'></a>", "/docs/page?a&copy=1&utm_source=x"),
        ("<a href=a#1></a><a href=' ./a#2'></a><a href='b #3'></a>", "/docs/a /docs/b%20"),
        ("<a href=''></a><a href=#a/b></a><a href='page?v=1#x'></a><a href=https:></a>", ""),
        (
            "<!-- <base href=/no/> --><base target=t><base href=/b/><base href=/c/><a href=a>",
            "/b/a",
        ),
        ("<a href=a></a><a href=#x></a><base href=../b/>", "/b/a /b/"),
        ("<base href='http://['><a href=a>", "/docs/a"),
        ("<template><base href=/no/><a href=no></a></template><a href=a>", "/docs/a"),
        ("<template><template></template><a href=no></template><a href=a>", "/docs/a"),
        ("<svg><template></svg><a href=a></a><template></template>", "/docs/a"),
        ("<template><a href=no></a></template/><a href=a>", "/docs/a"),
        ("<template data-x=/a/><base href=/no/></template><a href=a>", "/docs/a"),
        ("<script src=//x/>'<!--'</script><a href=a>", "/docs/a"),
        ('<template id="t"/><a href=a></a><template></template>', "/docs/a"),
        ("<template shadowRootMode=open><a href=a></a></template>", "/docs/a"),
        ("<script async/><a href=a>", "/docs/a"),
        ("<script>'<a href=no>'</script><ul hidden><a href=/a></a></ul>", "/a"),
        ("<frameset><frame src=/a><frame src=/b></frameset>", "/a /b"),
        ("<noscript><a href=/a></a></noscript></body></html><a href=/b>", "/a /b"),
        ("<a href=/a rel='x NoFollow'></a><a href=/b rel=ugc></a><a href=/c rel=next>", "/c"),
    ],
)
def test_links_resolve_as_in_a_browser(markup, expected):
    assert targets(markup) == expected.split()


TAG_SOUP = (
    '<a href="/a">', '<A\nHREF = /b>', "<a title='>' href='/c#x'>", '<a href="/d" rel="nofollow">',
    '<a class="k" href="/e?x=1&amp;y=2&copy=3">', '<a href="/f" href="/no">', "</a>", "<abbr>",
    '<p title="<a href=/no>">', "<p title=it's>", '<span class="k">', "</span>", "<div>", "</div>",
    "<!--", "-->", "<!-->", "<!x>", "<?", "<", ">", '"', "&", " plum ", "<area href=/g>",
    "<script>", "</script>", "<STYLE>", "</style>", "<textarea>", "</textarea>", "<title>",
    "</title>", "<iframe src=/h>", "</iframe>", "<base href=//example.org:1/>",
    "<a href=/i?q='>", "<script src=//x/>", "<script async/>",
)  # fmt: skip


@settings(max_examples=500)
@given(st.lists(st.sampled_from(TAG_SOUP), max_size=12).map("".join))
def test_the_crawler_finds_the_links_that_the_indexer_does(markup):
    page, found = both(f"<!doctype html><body>{markup}")
    assert {link.url for link in page.links if link.follow} == set(found.links)


def test_links_are_found_among_any_number_of_tags():
    assert targets("<a href=/a></a>" + "<br>" * 60_000 + "<a href=/b></a>") == ["/a", "/b"]


def test_the_crawler_reads_the_title_that_the_indexer_does():
    page, found = both("<SVG><title>No</title></SVG><title>a &amp;lt; b</title>c &copy=1 &lt")
    assert page.title == found.title == "a &lt; b"
    assert found.text == "a &lt; b c ©=1 <"


@pytest.mark.parametrize("padding", [" " * 600_000, "<div>" * 3000, "</html x>"], ids=range(3))
def test_a_large_deep_or_broken_page_is_skimmed_all_the_same(padding):
    markup = "<title>T</title><base href=/b/><h1>H</h1>{}<a href=a>plum</a><a href=no rel=ugc></a>"
    assert both(markup.format(padding))[1] == both(markup.format(""))[1]


def test_a_flood_of_attributes_takes_linear_time():
    flood = " ".join(f"a{number}" for number in range(300_000))
    assert targets(f"<a {flood} href=/a></a>") == ["/a"]


def test_a_huge_link_costs_nothing():
    letters = "qwerty" * 1000
    assert targets(f"<a href=/{letters}></a><a href=/a></a>") == [f"/{letters}", "/a"]


def test_a_query_is_sent_in_the_encoding_of_its_page():
    markup = "<meta charset=windows-1251><a href='/я?q=я&#22259;#я'>"
    assert targets(markup, "cp1251") == ["/%D1%8F?q=%FF%26%2322259%3B"]


def test_kinds_and_their_texts():
    page, _ = both(
        "<a href=/a><img alt=Ripe> <h2>plum</h2>tree</a><iframe src=/b>no</iframe>"
        "<map><area href=/c alt=Pear></map>"
    )
    assert [(link.kind, link.texts) for link in page.links] == [
        (LinkKind.ANCHOR, ["Ripe plum tree"]),
        (LinkKind.FRAME, []),
        (LinkKind.AREA, ["Pear"]),
    ]


def test_only_a_followed_link_in_the_content_to_the_whole_page_describes_it():
    page, _ = both(
        "<nav><a href=/a>Next</a></nav><a href=/a#x>Part</a><a href=/a rel=sponsored>Buy</a>"
        "<a href=/a>Plums</a><a href=/a>Plums</a>"
    )
    texts = ["Next", "Part", "Buy", "Plums"]
    assert page.links == [Link(f"{SITE}/a", LinkKind.ANCHOR, True, texts, ["Plums"])]


def test_texts_are_bounded():
    parts = "".join(f"<a href=/a#{number}>{number}</a>" for number in range(50))
    (link,) = both(f"{parts}<a href=/a>{'x' * 999}</a>")[0].links
    assert link.descriptions == ["x" * MAX_TEXT_LENGTH]
    assert link.texts == [*map(str, range(MAX_TEXTS)), *link.descriptions]


@pytest.mark.parametrize(
    ("meta", "header", "follow"),
    [
        ("<META NAME=Robots CONTENT='index, NOFOLLOW'>", "", False),
        ("<meta name=netcopy content=none>", "", False),
        ("<meta name=otherbot content=none>", "", True),
        ("", "netcopy: nofollow", False),
    ],
)
def test_nofollow_for_the_whole_page(meta, header, follow):
    page, found = both(f"<a href=/a>Plums</a>{meta}", ("X-Robots-Tag", header))
    assert page.directives == found.directives
    assert page.links[0].follow == bool(page.links[0].descriptions) == bool(found.links) == follow


@pytest.mark.parametrize(
    ("content", "target", "delay"),
    [
        ("0;url=next", "/b/next", 0),
        (" 5.9 , URL = 'a b' junk", "/b/a%20b", 5),
        ("3 /next", "/next", 3),
        ("0; url='/next", "/next", 0),
        ("0; urgent.html", "/b/urgent.html", 0),
        ("30", None, 0),
        ("30; url=/docs/page?v=1", None, 0),
        ("url=/next", None, 0),
        ("0;url=javascript:go()", None, 0),
    ],
)
def test_meta_refresh(content, target, delay):
    _, found = both(f'<base href=/b/><meta http-equiv=Refresh content="{content}">')
    assert (found.refresh, found.refresh_delay) == (target and SITE + target, delay)


def test_a_refresh_header_comes_first():
    header = ("Refresh", "1; url=/é".encode().decode("latin-1"))
    _, found = both("<meta http-equiv=refresh content='0;url=/no'>", header)
    assert (found.refresh, found.refresh_delay) == (f"{SITE}/%C3%A9", 1)


def test_listings():
    _, found = both(
        "<link rel=alternate type=application/rss+xml href=/rss>"
        "<link rel=Alternate type='application/atom+xml; charset=utf-8' href=/atom>"
        "<link rel=alternate type=application/xml title=ROR href=/ror><link rel=sitemap href=/map>"
        "<link rel=alternate hreflang=fr href=/fr><link rel=stylesheet href=/css>"
    )
    assert found.listings == [f"{SITE}/{name}" for name in ("rss", "atom", "ror", "map")]


def test_canonical():
    assert both("<link rel=canonical href=page>")[0].canonical == f"{SITE}/docs/page"
    header = ("Link", '</style>; rel=preload, </a>; rel="canonical"')
    assert both("<p>", header)[0].canonical == f"{SITE}/a"
