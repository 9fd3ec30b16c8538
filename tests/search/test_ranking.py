"""Each signal alone decides between two pages. Ties go by URL, so the winner is always /z."""

import pytest

from tests.support.corpus import filler, link, page, with_front
from tests.support.web import Reply

LADDER = {
    "heading 1": "<h1>kiwi zqa</h1>",
    "heading 2": "<h2>kiwi zqa</h2>",
    "heading 3": "<h3>kiwi zqa</h3>",
    "bold": "<p><b>kiwi</b> zqa</p>",
    "plain": "<p>kiwi zqa</p>",
}


def test_a_word_weighs_by_where_it_stands(home, publish):
    pages = {f"/{9 - n}": page(n, markup) for n, markup in enumerate(LADDER.values())}
    pages["/4"] = page("late", after="<p>kiwi zqa</p>")
    pages["/3"] = page("menu", "<nav>kiwi zqa</nav>")
    pages["/2"] = page("meta", head='<meta name="keywords" content="kiwi">')
    publish(pages)
    assert home.found("kiwi") == ["/9", "/8", "/7", "/6", "/5", "/4", "/3"]


def test_each_signal_decides_between_otherwise_equal_pages(home, publish):
    contests = {
        "apple": ({"before": "<p>apple zqa"}, {"before": "<p>apple apple"}),
        "banana": ({"before": "<p>banana", "size": 400}, {"before": "<p>banana"}),
        "cherry": ({"before": "<p>cherry"}, {"before": "<p>zqa", "title": "cherry zqb"}),
        "damson elder": (
            {"before": f"<p>damson {filler(1, 12)} elder"},
            {"before": f"<p>{filler(1, 6)} damson elder {filler(2, 6)}"},
        ),
        "fig grape": ({"before": "<p>grape fig"}, {"before": "<p>fig grape"}),
        "lemon": ({"title": "lemon zqa zqb", "size": 79}, {"title": "lemon", "size": 81}),
        "planting": ({"before": "<p>plants"}, {"before": "<p>planting"}),
        "mango": ({"before": "<dl><dt>mango()</dl>"}, {"before": "<dl><dt id=m>mango()</dl>"}),
    }
    pages = {}
    for number, (loser, winner) in enumerate(contests.values()):
        pages[f"/{number}/a"] = page(f"{number}a", **loser)
        pages[f"/{number}/z"] = page(f"{number}z", **winner)
    pages["/a-olive"], pages["/z-peach"] = page("u", "<p>peach"), page("v", "<p>peach")
    publish(pages)
    for number, query in enumerate(contests):
        assert home.found(query) == [f"/{number}/z", f"/{number}/a"], query
    assert home.found("peach") == ["/z-peach", "/a-olive"]


def test_a_rare_word_counts_for_more(home, publish):
    common = {f"/common{n}": page(n, "<p>pear") for n in range(5)}
    publish({**common, "/z": page("z", "<p>quince")})
    assert home.found("pear OR quince")[0] == "/z"


def test_link_text_weighs_more_from_another_site(home, serve):
    targets = {"/a": page("a"), "/m": page("m"), "/z": page("z")}
    site = serve(with_front({**targets, "/inside": page("i", after=link("/m", "kumquat"))}))
    other = serve({"/": page("o", after=link(site.url("/z"), "kumquat"))})
    home.up(site.url(), other.url())
    results = [r for r in home.search("kumquat") if r.explanation["link_text"]]
    assert [result.url for result in results] == [site.url("/z"), site.url("/m")]
    assert results[0].explanation["link_text"] > results[1].explanation["link_text"]


@pytest.mark.parametrize("source", ["internal links", "external links", "sitemap"])
def test_votes_decide_between_equal_pages(home, serve, source):
    site = serve(
        with_front({"/a": page("a", "<p>kiwi"), "/z": page("z", "<p>kiwi"), "/v": page(1)})
    )
    other = serve({"/": page("o")})
    if source == "internal links":
        site.pages["/v"] += link("/z")
    elif source == "external links":
        other.pages["/"] += link(site.url("/z"))
    else:
        entry = f"<url><loc>{site.url('/z')}</loc><priority>0.9</priority></url>"
        site.pages["/sitemap.xml"] = Reply(f"<urlset>{entry}</urlset>")
    home.up(site.url(), other.url())
    assert home.found("kiwi") == ["/z", "/a"]


def test_votes_do_not_lift_a_page_that_barely_matches(home, publish):
    voters = {f"/v{n}": page(n, after=link("/a")) for n in range(40)}
    publish({**voters, "/a": page("a", after="<p>kiwi"), "/z": page("z", "<h1>Kiwi</h1>kiwi")})
    assert home.found("kiwi") == ["/z", "/a"]


def test_spam_loses_to_an_honest_page(home, publish):
    fifteen = "-".join(["widgets", *filler("url", 14).split()])
    publish(
        {
            "/a": page(
                "a", "<h1>Cheap widgets</h1>" + "cheap widgets " * 150, title="Cheap widgets"
            ),
            f"/{fifteen}.html": page("b", "<p>widgets"),
            f"/{fifteen}-zqextra.html": page("c", "<p>widgets"),
            "/z": page("z", "<p>Our widgets are cheap, as widgets go."),
        }
    )
    assert home.found("cheap widgets")[:2] == ["/z", "/a"]
    found = home.found("widgets")
    assert found[:2] == [f"/{fifteen}.html", "/z"]
    assert home.found("zqextra") == []


def test_the_parts_of_a_score_add_up_to_it(home, publish):
    publish(
        {
            "/1": page(1, "<h1>Red kite nests</h1><p>A red kite builds nests high."),
            "/2": page(2, "<h2>Red kite</h2><p>kite kite", after=link("/1", "kite nests")),
            "/3": page(3, "<p>high nests, red, and a kite"),
        }
    )
    results = home.search("red kite nests high")
    assert len(results) == 3
    assert [r.score for r in results] == sorted((r.score for r in results), reverse=True)
    for result in results:
        assert sum(result.explanation.values()) == pytest.approx(result.score, abs=1e-6)
    used = {part for result in results for part, value in result.explanation.items() if value}
    assert used >= {"text", "prominence", "link_text", "name", "proximity", "feedback", "votes"}


def test_a_long_question_favours_pages_like_its_best_answers(home, publish):
    best = {
        f"/best{n}": page(n, "<p>lift drag wing stall vortex vortex", size=20) for n in range(4)
    }
    others = {f"/other{n}": page(f"o{n}", size=20) for n in range(10)}
    rivals = {"/a": page("a", "<p>lift zqa", size=20), "/z": page("z", "<p>lift vortex", size=20)}
    publish(best | others | rivals)
    assert home.found("lift drag wing stall")[4:6] == ["/z", "/a"]
    assert home.found("lift")[-2:] != ["/z", "/a"]


def test_the_url_and_link_text_stand_with_the_headings_of_their_rank(home, serve):
    pages = {f"/h{n}": page(n, f"<h{n}>Kiwi</h{n}>") for n in (1, 2, 3)}
    pages |= {"/kiwi": page("u", after="<p>kiwi"), "/inside": page("i"), "/outside": page("o")}
    site = serve(with_front(pages | {"/source": page("s", after=link("/inside", "kiwi"))}))
    home.up(site.url(), serve({"/": page("x", after=link(site.url("/outside"), "kiwi"))}).url())
    found = home.found("kiwi")
    assert (set(found[:3]), set(found[3:5])) == ({"/h1", "/kiwi", "/outside"}, {"/h2", "/inside"})
    assert found[5] == "/h3"


def test_a_word_that_repeats_itself_gets_no_room_in_a_short_text(home, publish):
    honest = page("z", "<h1>Growing kiwis at home</h1><p>A kiwi needs sun.", size=250)
    chants = {f"/{n}": page(n, "<h1>Kiwi</h1>" + "kiwi " * 20, size=n) for n in (100, 150)}
    camel = "/" + "".join(word.title() for word in ["kiwi", *filler(1, 16).split()])
    publish({**chants, camel: page("c"), "/z": honest})
    assert home.found("kiwi") == ["/z", "/100", "/150"]


def test_a_changed_weight_takes_effect_in_a_session_that_has_searched(home, publish):
    publish({"/p": page(1, "<h1>Kiwi</h1>")})
    assert home.search("kiwi")[0].explanation["name"] == 1.4
    home.conn.execute("CREATE OR REPLACE FUNCTION name_weight() RETURNS float8 IMMUTABLE RETURN 2")
    assert home.search("kiwi")[0].explanation["name"] == 2


def test_a_name_in_capitals_prefers_that_spelling(home, publish):
    setting = page("z", "<h2>PLUMS</h2><p>A list.", title="Settings")
    publish({"/a": page("a", "<h2>Plums</h2><p>A list.", title="Fruit"), "/z": setting})
    assert home.found("PLUMS") == ["/z", "/a"]


def test_so_does_one_with_an_accent(home, publish):
    setting = page("z", "<h2>ÜberAll</h2><p>A list.", title="Settings")
    publish({"/a": page("a", "<h2>Überall</h2><p>A list.", title="Fruit"), "/z": setting})
    assert home.found("ÜberAll") == ["/z", "/a"]
