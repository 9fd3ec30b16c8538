"""A page is scored by its best passage, and having every word is a signal, not a wall."""

from tests.support.corpus import filler, page

QUESTION = "reclaim disk space after deleting rows"


def sections(*texts):
    return "".join(
        f"<h2 id=s{n}>{filler(n, 2)}</h2><p>{text} {filler(text, 100)}"
        for n, text in enumerate(texts)
    )


def test_an_answer_that_lacks_a_word_beats_a_page_that_has_each_somewhere(home, publish):
    scattered = sections("reclaim", "disk", "space", "deleting", "rows")
    answer = sections("one", "two", "Vacuum frees the disk space of rows after deleting.", "x", "y")
    others = {f"/{n}": page(n, f"<p>{word}") for n, word in enumerate(QUESTION.split())}
    publish({"/a": page("a", scattered), "/z": page("z", answer), **others})
    best, second, *_ = home.search(QUESTION)
    assert (best.url[-2:], second.url[-2:]) == ("/z", "/a")
    assert best.explanation["missing_words"] < 0 == second.explanation["missing_words"]
    assert best.anchor == "s2"
    assert best.snippet.startswith("Vacuum frees the ⟦disk space⟧ of ⟦rows⟧ after ⟦deleting⟧.")


def test_a_passage_has_the_words_of_the_headings_above_it(home, publish):
    def manual(seed, first, second):
        below = f"<h3>{filler(1, 1)}</h3><p>{filler(seed, 100)}<h3>{filler(2, 1)}</h3><p>"
        parts = sections("a", "b", "c") + f"<h2>{first}</h2>{below}limits<h2>{second}</h2>{below}zq"
        return page(seed, parts)

    publish({"/a": manual("a", "Storks", "Herons"), "/z": manual("z", "Herons", "Storks")})
    assert (home.found("heron limits"), home.found("stork limits")) == (["/z", "/a"], ["/a", "/z"])


def test_every_phrase_of_a_long_paragraph_is_found_and_shown(home, publish):
    words = filler(1, 500).split()
    publish({"/p": page(2, f"<p>{' '.join(words)}")})
    for start in range(0, 496, 3):
        assert home.found(f'"{" ".join(words[start : start + 5])}"') == ["/p"], start
    assert f"⟦{words[400]} {words[401]}⟧" in home.search(f'"{words[400]} {words[401]}"')[0].snippet
    assert home.found(f'"{words[401]} {words[400]}"') == []


def test_a_snippet_may_cross_chunks_and_a_page_have_more_terms_than_fit_below_surrogates(
    home, publish
):
    words = [f"w{n}x" for n in range(60_000)]
    text = " ".join(words)
    site = publish({"/p": f"<p>{text}"})
    assert home.page(site.url("/p")).text == text
    at_the_cut = text[:32_000].count(" ")
    for n in (at_the_cut, *range(0, 60_000, 3001)):
        [result] = home.search(f'"{words[n]} {words[n + 1]}"')
        assert words[n] in result.snippet
        assert result.snippet.translate({ord(c): None for c in "⟦⟧…"}).strip() in text


def test_a_listing_of_source_code_ranks_below_the_guide(home, publish):
    code = "".join(
        f"def paginator_{n}(self, page): return paginator.page(number={n}, zq{n}=[page])\n"
        for n in range(40)
    )
    guide = "<h1>Splitting lists</h1><p>A paginator gives one page at a time."
    publish({"/a": page("a", f"<h1>Source</h1><pre>{code}</pre>", size=0), "/z": page("z", guide)})
    first, second = home.search("paginator page")
    assert first.url.endswith("/z")
    assert second.explanation["listing"] < 0 == first.explanation["listing"]


def test_a_word_of_all_a_sites_titles_does_not_dilute_them(home, publish):
    pages = {f"/{name}": page(name, title=f"tool-{name}(1)") for name in filler(1, 5).split()}
    pages["/import"] = page("i", "<h2>commit</h2><p>commit commit", title="tool-import(1)")
    pages["/tool"] = page("t", "<p>tool", title="tool(1)")
    publish({**pages, "/z": page("z", "<p>commit", title="tool-commit(1)")})
    assert (home.found("commit")[0], home.found("tool")[0]) == ("/z", "/tool")


def test_results_are_weak_when_no_page_has_much_of_the_question(home, publish):
    publish({"/p": page(1, "<p>Vacuum frees disk space."), "/q": page(2, "<p>A form has fields.")})
    for query in ("vacuum", "disk space", "free disk space with vacuum", '"frees disk"'):
        assert [result.weak for result in home.search(query)] == [False], query
    for query in ("parental leave form", "parking space for visitors"):
        assert [result.weak for result in home.search(query)] == [True], query


def test_a_word_of_most_of_a_pages_headings_does_not_dilute_them(home, publish):
    words = ["timeout", *filler(1, 4).split()]
    reference = "".join(f"<h2 id={w}>{w} directive</h2><p>{filler(w, 400)}" for w in words)
    mentions = {f"/{n}": page(n, "<p>timeout " * 3) for n in range(30)}
    publish({**mentions, "/a": page("a", "<h2>timeout handling</h2>"), "/z": page("z", reference)})
    assert home.found("timeout")[:2] == ["/z", "/a"]
    [directive] = home.search("directive")
    assert directive.explanation["name"] < home.search("timeout")[0].explanation["name"] * 0.6


def test_a_name_counts_most_with_the_ending_that_was_typed(home, publish):
    publish({"/a": page("a", title="Cafés"), "/z": page("z", "<h1>Café</h1>", title="Menu")})
    assert [result.explanation["name"] for result in home.search("cafe")] == [1.4, 1.05]


def test_a_phrase_gives_no_proximity_for_a_word_that_the_page_lacks(home, publish):
    publish({"/a": page("a", "<p>red kite nests"), "/b": page("b", "<p>red kite")})
    with_all, without = (each.explanation["proximity"] for each in home.search('"red kite" nests'))
    [alone, *_] = home.search('"red kite"')
    assert without < with_all
    assert without < alone.explanation["proximity"]
