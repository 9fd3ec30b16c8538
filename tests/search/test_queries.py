"""The query language, on one small site."""

import unicodedata

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcopy.search import did_you_mean
from tests.search.sample_site import PAGES
from tests.support.corpus import filler, link, page


def test_queries_find_exactly_the_pages_that_they_should(home, publish):
    site = publish(PAGES)
    expected = {
        "fox": ["/1", "/2"],
        "JUMPING": ["/1"],
        '"quick brown"': ["/1"],
        "“brown and quick”": ["/2"],
        '"badger fox"': [],  # a phrase does not cross from one paragraph into the next
        '"brown fox': ["/1"],
        "brown -badger": ["/1"],
        'brown -"quick brown"': ["/2"],
        "-badger": [],
        "jumps OR badger": ["/2", "/1"],
        '"quick brown" OR otter': ["/1", "/3", "/4"],
        "intitle:fox": ["/1"],
        "brown -intitle:fox": ["/2"],
        '"to be or not to be"': ["/3"],
        '"postgresql server"': ["/16"],
        f"cafe site:{site.name}": ["/fr/5"],
        f"site:{site.url('/fr/')}": ["/fr/5", "/fr/6"],
        f"fox site:{site.address}": ["/1", "/2"],
        f"fox -site:{site.name}": [],
        "fox site:example.org": [],
        "lang:de": ["/9"],
        "fox lang:fr": [],
        "fox after:2001-02-03": ["/1", "/2"],
        "fox after:2999": [],
        "cheval": ["/fr/5"],
        "crème": ["/fr/6"],
        "creme brulee": ["/fr/6"],
        unicodedata.normalize("NFD", "café"): ["/fr/5"],
        "haus strasse": ["/9"],
        "КРАСНЫЙ": ["/10"],
        "図書館": ["/7"],
        "借": ["/7"],
        "": [],
    }
    assert {query: sorted(home.found(query)) for query in expected} == {
        query: sorted(paths) for query, paths in expected.items()
    }

    first = {
        "to be or not to be": "/3",
        "C++": "/11",
        "c#": "/12",
        "C": "/13",
        "max_retry_delay": "/14",
        "os.path.join": "/14",
        "path.join": "/14",
        "getelementbyid": "/14",
        "__init__": "/14",
        "init": "/15",
        "which animal of the forest is quick and jumps over things?": "/1",
        'what did the author of this little story mean by "lazy dog" when the fox jumps?': "/1",
    }
    assert {query: home.found(query)[0] for query in first} == first
    for parts in ("retry delay", "element by id", "join", "retry_max"):
        assert {"/14", "/15"} <= set(home.found(parts)), parts


def test_pages_with_all_the_words_lead_and_paging_agrees(home, publish):
    strong = {f"/{n}": page(n, "<h1>Plum</h1>plum plum", title="Plum") for n in range(7)}
    publish(
        {
            **strong,
            "/z": page("z", after="<p>plum<p>zqa zqb<p>sloe", size=900),
            "/y": page("y", "sloe"),
        }
    )
    everything = home.search("plum sloe")
    assert everything[0].url.endswith("/z")
    assert [r.rank for r in everything] == list(range(1, 10))
    assert home.search("plum sloe", limit=3, skip=4) == everything[4:7]
    with pytest.raises(psycopg.DataError, match="cannot be negative"):
        home.search("plum", limit=-1)


QUERY_PIECES = [
    *"\"-:()[]{}\\%_*?+#.|&^$'\0\ud800 ",
    "OR",
    " OR ",
    "site:",
    "after:",
    "intitle:",
    "fox",
]


def test_no_text_is_a_syntax_error(home, publish):
    publish({"/1": PAGES["/1"], "/7": PAGES["/7"]})

    @given(st.lists(st.sampled_from(QUERY_PIECES) | st.text(max_size=5), max_size=12).map("".join))
    def check(query):
        assert set(home.found(query)) <= {"/1", "/7"}
        assert did_you_mean(home.conn, query) != query

    check()
    for query in ("fox " * 5000, filler(1, 300), f'"{filler(2, 100)}"', "図" * 500, "a_b" * 900):
        assert set(home.found(query)) <= {"/1", "/7"}


def test_headings_that_are_links_or_on_every_page_name_nothing(home, publish):
    sidebar = "<div><h3>Newsletter</h3></div>"
    pages = {f"/{n}": page(n, after=sidebar) for n in range(5)}
    pages["/blog"] = page(
        "blog", f"<h3>{link('http://elsewhere.test/', 'Newsletter archive')}</h3>"
    )
    publish({**pages, "/z": page("z", "<p>Our newsletter has an archive.", sidebar)})
    assert home.found("newsletter")[0] == home.found("newsletter archive")[0] == "/z"


def test_a_few_foreign_pages_do_not_make_a_keyword_a_stop_word(home, publish):
    german = {f"/de{n}": page(n, "<p>Es war kalt und der Hund auch", lang="de") for n in range(3)}
    english = {f"/en{n}": page(f"e{n}", "<h1>Cold</h1>") for n in range(5)}
    publish({**german, **english, "/z": page("z", "<p>The cold war")})
    assert home.found("cold war")[0] == "/z"
    assert home.search("der Hund")[0].snippet.startswith("Es war kalt und der ⟦Hund⟧")


def test_paths_spellings_and_late_phrases(home, publish):
    scattered = " ".join(f"<p>apple {filler(n, 12)} pear {filler(-n, 12)}" for n in range(1, 120))
    site = publish(
        {
            "/docs/a": page(1, "<p>iPhone15 from the U.S.A. in C++17"),
            "/docs-old/a": page(2, "<p>Plain C, edition 17"),
            "/caf%C3%A9/a": page(3, scattered, "<p>An apple pear."),
        }
    )
    assert home.found(f"site:{site.name}/docs/") == ["/docs/a"]
    assert home.found(f"site:{site.name}/café/") == ["/caf%C3%A9/a"]
    assert [home.found(query)[0] for query in ("iphone", "usa", "c++17")] == ["/docs/a"] * 3
    assert home.search('"apple pear"')[0].snippet == "An ⟦apple pear⟧."


def test_a_phrase_of_stop_words_is_required_beside_a_keyword(home, publish):
    publish({"/a": page(1, "<p>Who is in the band"), "/z": page(2, "<p>The Who, a band")})
    assert home.found('"the who" band') == ["/z"]


def test_a_word_may_stand_in_two_or_groups(home, publish):
    publish({"/a": page(1, "<p>pear"), "/b": page(2, "<p>plum")})
    missing = {
        r.url[-2:]: r.explanation["missing_words"] for r in home.search("plum OR pear sloe OR pear")
    }
    assert missing["/a"] == 0 > missing["/b"]


def test_a_word_of_the_menu_does_not_count_as_being_on_the_page(home, publish):
    menu = "<nav><a href=/0>Holidays</a></nav>"
    pages = {f"/{n}": page(n, menu + "<h1>Expenses policy</h1>" * (n == 1)) for n in range(12)}
    publish(pages | {"/z": page("z", menu, "<p>Our policy on holidays")})
    missing = {r.url[-2:]: r.explanation["missing_words"] for r in home.search("holidays policy")}
    assert missing["/z"] == 0 > missing["/1"]


@pytest.mark.parametrize(
    "query", ['"pear can" can OR be', 'the of the OR of "of pear"', 'can intitle:can* "plum"']
)
def test_a_word_that_is_typed_again_in_another_role_loses_no_page(home, publish, query):
    publish(
        {
            "/a": page(1, "<p>pear can plum of pear", title="Candle"),
            "/b": page(2, "<p>be apple can the"),
        }
    )
    assert home.found(query) == ["/a"]
