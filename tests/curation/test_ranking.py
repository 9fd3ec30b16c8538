"""Pins, synonyms, boosts and selectors, from the command line. None needs a new crawl."""

import json

import pytest

from tests.support.corpus import filler, link, page
from tests.support.web import redirect


def parts(home, query):
    """The first result's explanation, which must add up."""
    first = home.search(query)[0]
    assert sum(first.explanation.values()) == pytest.approx(first.score, abs=1e-6)
    return first.explanation


def test_a_pin_comes_first_for_its_words_however_they_are_put(home, cli, publish):
    pages = {f"/{n}": page(n, "<p>holiday policy", title="Holiday policy") for n in range(30)}
    site = publish({**pages, "/leave": page("l"), "/form": page("f"), "/old": redirect("/form")})
    cli("pin", "holiday policy", site.url("/leave"))
    cli("pin", "Policies on holidays", site.url("/old"))
    for query in ("holiday policy", "the POLICY, holidays", f"holiday policy site:{site.name}"):
        assert home.found(query)[:2] == ["/leave", "/form"], query
    assert (parts(home, "holiday policy")["pinned"], home.search("holiday policy")[0].weak) == (
        200,
        False,
    )
    paged = [path for skip in range(0, 40, 10) for path in home.found("holiday policy", skip=skip)]
    assert len(paged) == len(set(paged)) == 32
    for query in ("holiday", "holiday policy 2025", '"holiday policy"', "holiday policy lang:de"):
        assert "/leave" not in home.found(query), query

    assert "200.000 pinned" in cli("search", "holiday policy", "--explain").stdout
    assert "not in search" in cli("pin", "holidya", site.url("/later")).stderr
    cli("pin", "holidya", site.url("/leave"))
    assert home.found("holidya") == ["/leave"]
    cli("pin", "--remove", "holidya")
    cli("pin", "--remove", "holiday policy", site.url("/leave"))
    assert json.loads(cli("pin", "--json").stdout) == [
        {"query": "Policies on holidays", "url": site.url("/old"), "in_search": True}
    ]
    cli("remove", site.url("/form"))
    assert "/form" not in home.found("holiday policy")


def test_a_pinned_copy_or_old_version_is_the_one_shown(home, cli, publish):
    same = page("same", "<p>plum")
    site = publish(
        {"/a": same, "/copy": same, "/v1/b": page(1, "<p>plum"), "/v2/b": page(2, "<p>plum")}
    )
    for path in ("/copy", "/v1/b"):
        cli("pin", "plum", site.url(path))
    assert home.found("plum") == ["/copy", "/v1/b"]


def test_synonyms_find_each_other_below_the_word_itself(home, cli, publish):
    texts = {
        "/z": "holidays",
        "/b": "vacation",
        "/c": "paid time off",
        "/d": "time is paid, and off",
    }
    publish({path: page(path, f"<p>request {text}") for path, text in texts.items()})
    assert home.found("PTO") == []
    cli("synonyms", "add", "PTO", "holiday")
    cli("synonyms", "add", "pto,", "vacation,", "paid time off")
    assert json.loads(cli("synonyms", "--json").stdout) == [
        {"synonyms": ["PTO", "holiday", "vacation", "paid time off"]}
    ]
    assert sorted(home.found("PTO")) == ["/b", "/c", "/z"]
    assert home.found("holidays")[0] == "/z"
    assert home.found("request pto")[-1] == "/d"
    assert {"/b", "/z"} < set(home.found("paid time off"))
    assert home.found('"vacation"') == ["/b"]
    assert parts(home, "PTO")["synonyms"] > 0 == parts(home, "PTO")["text"]
    assert any("⟦holidays⟧" in result.snippet for result in home.search("PTO"))

    cli("synonyms", "add", "vacatoin", "holiday")
    assert home.found("vacatoin") == ["/z"]  # and is no typo
    cli("synonyms", "remove", "Holidays")
    assert cli("synonyms").stdout == "synonyms\nPTO, vacation, paid time off\n"


def test_a_boost_moves_a_seed_or_a_path_past_any_number_of_pages(home, cli, publish):
    old = publish(
        {f"/old/{n}": page(n, f"<h1>kiwi zq{n}</h1>") for n in range(150)}
        | {"/older": page("o", "<p>kiwi")}
    )
    new = publish({"/z": page("z", "<p>kiwi", size=200)})
    cli("boost", old.url("/old"), "-20")
    assert home.found("kiwi")[:2] == ["/older", "/z"]
    cli("add", new.url(), "--boost", 3)
    assert home.found("kiwi")[:2] == ["/z", "/older"]
    assert parts(home, "kiwi")["boost"] == pytest.approx(home.search("kiwi")[0].score * 2 / 3)
    cli("boost", old.url("/old/7"), 1)
    assert home.found("kiwi")[:3] == ["/z", "/old/7", "/older"]
    for path in ("/old", "/old/7"):
        cli("boost", old.url(path), "--remove")
    cli("add", new.url(), "--boost", 1)
    assert "boost" not in parts(home, "kiwi")


def test_selectors_choose_what_counts_without_a_request(home, cli, publish):
    body = f"""stray <div id=a>{link("/other", "around")}<div class=doc><p>inside {filler(1)}
        <p class=ad role=tabpanel>advert</p></div>trailing</div>"""
    site = publish({"/p": f"<title>Titled</title><body>{body}", "/other": page("o", "<p>whole")})
    asked = len(site.hits)

    def found():
        home.index()
        words = ("stray", "around", "inside", "advert", "trailing", "titled")
        return [word for word in words if "/p" in home.found(word, exact=True)]

    cli("add", site.url(), "--keep", ".doc", "--drop", ".ad")
    assert found() == ["inside", "titled"]
    assert home.sql("SELECT target FROM links WHERE source = %s", site.url("/p")) == [
        (site.url("/other"),)
    ]
    assert "nothing on it matches --keep" in home.page(site.url("/other")).reason
    assert "indexed under --keep .doc --drop .ad" in cli("search", "inside", "--explain").stdout
    assert cli("read", site.url("/p")).stdout == f"inside {filler(1)}\n"
    cli("add", site.url(), "--keep", "")
    assert found() == ["stray", "around", "inside", "trailing", "titled"]
    cli("add", site.url(), "--reset", "--delay", 0)
    assert "advert" in found()
    assert len(site.hits) == asked


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("pin", "plum"), "and a URL"),
        (("pin", "site:a.test", "http://a.test/"), "with a word"),
        (("pin", "a" * 201, "http://a.test/"), "200 characters"),
        (("synonyms", "add", "plum", "Plums"), "two synonyms"),
        (("synonyms", "add", "plum", "?"), "no word"),
        (("synonyms", "add", "plum", "a b c d e f"), "5 words"),
        (("boost", "http://a.test/", "0"), "from 0.01 to 10"),
        (("add", "http://a.test/", "--boost", "nan"), "from 0.01 to 10"),
        (("add", "http://a.test/", "--keep", "p >"), "not a CSS selector"),
    ],
)
def test_a_mistake_is_named(cli, arguments, message):
    assert message in cli(*arguments, exits=2).stderr
