import pytest

from netcopy.reports.instant_results import with_prefix
from tests.support.corpus import page


@pytest.fixture
def orchard(publish):
    return publish(
        {
            "/graft": page("a", "<p>grafting knives", title="Grafting"),
            "/grape": page("b", "<p>grapes and knives, grafts", title="Grapes"),
            "/api": page("c", "<h2>tree.prune_all</h2><p>Café"),
        }
    )


def test_a_star_matches_words_that_go_on(home, orchard):
    for query, expected in {
        "gra*": {"/graft", "/grape"},
        "(gra*),": {"/graft", "/grape"},
        "gra**": {"/graft", "/grape"},
        "GRAP* kni*": {"/grape", "/graft"},
        "knives -grap*": {"/graft"},
        "intitle:gra*": {"/graft", "/grape"},
        "intitle:grap*": {"/grape"},
        "grafti*": {"/graft", "/grape"},
        "tree.pru*": {"/api"},
        "other.pru*": {"/api"},
        "cafe*": {"/api"},
        "g*": set(),
        '"gra*"': set(),
        "*gra*": set(),
        "%*": set(),
        "*": set(),
    }.items():
        assert set(home.found(query, exact=True)) == expected, query
    first = home.search("grap* kni*")[0]
    assert first.snippet.startswith("⟦grapes⟧ and ⟦knives⟧")
    assert sum(first.explanation.values()) == pytest.approx(first.score, abs=1e-6)


@pytest.mark.parametrize("typed", ["a b", "intitle:ab", '"a b" c', "a OR b", "os.pa"])
def test_the_last_word_typed_is_a_prefix(typed):
    assert with_prefix(typed) == f"{typed}*"


@pytest.mark.parametrize("typed", ["", "ab ", "a -b", "site:a", '"a b', '"a"', "a OR", "a*", "a?"])
def test_what_is_finished_or_no_word_is_not(typed):
    assert with_prefix(typed) == typed
