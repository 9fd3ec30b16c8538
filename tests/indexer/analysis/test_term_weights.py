import pytest

from tests.support.corpus import filler, link, page, with_front


def keywords(home, url):
    rows = home.sql("SELECT keyword, tier, weight FROM keywords WHERE url = %s", url)
    return {row.keyword: (row.tier, row.weight) for row in rows if row.tier != "tertiary"}


def test_tiers_and_weights_follow_where_a_word_stands(home, serve):
    body = (
        "<h1>Apples</h1><h2>Bananas</h2><h3>Cherries</h3>"
        f"<p>The <b>damsons</b> and elders. {'Figs, ' * 10} A grape."
    )
    path = "/grape-haws.html"
    inside = page(
        "i", after=link(path, "Limes") + link(path, "Next") + link(path, "no", "nofollow")
    )
    site = serve(with_front({path: page(1, body, title="Kiwis", size=300), "/inside": inside}))
    other = serve({"/": page("o", after=link(site.url(path), "the Mangoes"))})
    home.up(site.url(), other.url())

    found = {
        word: rest for word, rest in keywords(home, site.url(path)).items() if word[:2] != "zq"
    }
    assert {word for word, (tier, _) in found.items() if tier == "secondary"} == {
        "damsons",
        "elders",
        "haws",
    }
    assert {word for word, (tier, _) in found.items() if tier == "primary"} == {
        *("apples", "bananas", "cherries", "figs", "grape", "kiwis", "limes", "mangoes")
    }
    weight = {word: value for word, (_, value) in found.items()}
    assert weight["apples"] == weight["kiwis"] == pytest.approx(weight["mangoes"], abs=0.015)
    assert weight["bananas"] == pytest.approx(weight["limes"], abs=0.015)
    assert weight["grape"] - weight["elders"] == pytest.approx(weight["apples"], abs=0.05)
    ladder = [
        weight[word] for word in ("apples", "bananas", "cherries", "damsons", "elders", "haws")
    ]
    assert ladder == sorted(set(ladder), reverse=True)
    assert home.found("haws") == [path]


def test_a_word_stops_gaining_past_the_spam_threshold_and_counts_once_far_past_it(home, publish):
    def stuffed(times):
        text = filler(times, 1000 - times).split()
        for at in range(times):
            text.insert(at * 1000 // times, "kiwi")
        return page(times, f"<p>{' '.join(text)}", size=0)

    reference = (
        "<h1>DROP PUBLICATION</h1><p>DROP PUBLICATION removes a publication. Only its owner "
    )
    reference += "can drop a publication.<p>DROP PUBLICATION name; DROP PUBLICATION mine;"
    site = publish(
        {f"/{n}": stuffed(n) for n in (50, 100, 115, 300)} | {"/r": page(0, reference, size=5)}
    )
    kiwi = {n: keywords(home, site.url(f"/{n}"))["kiwi"] for n in (50, 100, 115, 300)}
    assert [tier for tier, _ in kiwi.values()] == ["primary", "primary", "spam", "spam"]
    assert kiwi[100][1] == pytest.approx(2 * kiwi[50][1], rel=0.02)
    assert kiwi[115][1] == pytest.approx(kiwi[100][1], rel=0.02)
    assert kiwi[300][1] == 1
    assert keywords(home, site.url("/r"))["publication"][0] == "primary"


def test_every_identifier_is_a_keyword_wherever_it_stands(home, publish):
    body = (
        "<nav>only_in_menu</nav><h2>in_heading</h2><dl><dt id=pkg.mod.run>run()</dl>"
        "<p>Call os.path.join, with -x (or C++) on an iPhone15. Ｗｉｄｅ＿１ is 3.14."
    )
    site = publish({"/in_url": page(1, body, title="in_title 2031")})
    assert {word for word in keywords(home, site.url("/in_url")) if not word.isalpha()} == {
        *("only_in_menu", "in_heading", "pkg.mod.run", "pkg.mod", "mod.run", "in_url", "in_title"),
        *("os.path.join", "os.path", "path.join", "-x", "c++", "iphone15", "phone15", "wide_1"),
        *("1", "3.14", "2031"),
    }
