from netcopy.reports.autocomplete import completions
from netcopy.search import did_you_mean
from tests.search.sample_site import PAGES
from tests.support.corpus import filler, page, with_front


def test_typos_are_corrected_from_the_words_of_the_index(home, publish):
    common = {f"/{n}": page(n, "<p>vacuum") for n in range(21)}
    publish({**common, "/typo": page("t", "<p>vaccum"), "/long": PAGES["/16"], "/fox": PAGES["/1"]})
    for typed, meant in {
        "Quikc fox": "quick fox",
        "borwn -badger": "brown -badger",
        "qick": "quick",
        "wuick": "quick",
        "intrnationalizaton": "internationalization",
    }.items():
        assert home.search(typed)[0].corrected == meant
    assert home.found('"quikc"') == home.found("xylophone") == []
    # A word that does match is searched as typed, and the commoner one only suggested.
    assert [(r.url[-5:], r.corrected) for r in home.search("vaccum")] == [("/typo", None)]
    assert did_you_mean(home.conn, "full vaccum") == "full vacuum"
    assert did_you_mean(home.conn, "quick vacuum") is None


def test_a_real_word_is_never_replaced(home, publish):
    publish({"/p": page(1, "<p>variation launch sharing locker batches planned")})
    for word in ("vacation", "lunch", "sharding", "docker", "patches", "planted"):
        assert (home.found(word), did_you_mean(home.conn, word)) == ([], None), word
    assert home.search("lanuch")[0].corrected == "launch"


def test_exact_corrects_nothing(home, publish):
    publish({"/p": page(1, "<p>quick fox")})
    assert home.search("quikc fox")[0].corrected == "quick fox"
    assert [result.corrected for result in home.search("quikc fox", exact=True)] == [None]
    assert home.found("quikc", exact=True) == []


def test_without_a_dictionary_only_a_slip_is_replaced_and_the_rest_suggested(home, publish):
    publish({"/p": page(1, "<p>Die Katze und die Datenbank", lang="de")})
    assert home.search("Datenbnak")[0].corrected == "datenbank"
    assert (home.found("Tatze"), did_you_mean(home.conn, "Tatze")) == ([], "katze")


def test_the_other_words_and_the_site_choose_corrections_and_completions(home, serve):
    many = {f"/{n}": page(n, f"<p>We reuse glass bottles, {filler(-n, 2)}.") for n in range(6)}
    glass = serve(with_front(many))
    git = serve({"/": page("g", "<h1>Rebase</h1><p>To rebase a branch", title="rebase")})
    home.up(glass.url(), git.url())
    for typed, meant in {
        "rebse branch": "rebase branch",
        "rebse bottles": "reuse bottles",
        f"rebse site:{git.name}": f"rebase site:{git.name}",
        f"rebse site:{glass.name}": f"reuse site:{glass.name}",
    }.items():
        assert did_you_mean(home.conn, typed) == meant
    assert home.search("rebse branch")[0].corrected == "rebase branch"
    assert completions(home.conn, "re", sites=[git.name]) == ["rebase"]
    assert completions(home.conn, f"site:{glass.name} re") == [f"site:{glass.name} reuse"]
    assert completions(home.conn, "branch re") == ["branch rebase"]


def test_a_short_name_is_not_taken_for_a_typo(home, publish):
    publish({"/p": page(1, "<p>Reds vote for the site with this kit and a log")})
    assert home.found("redis") == home.found("vite") == []
    assert (home.found("lgo"), did_you_mean(home.conn, "lgo")) == ([], "log")


def test_a_real_word_with_a_prefix_is_not_replaced(home, publish):
    publish({"/p": page(1, "<p>unmatched subset restarting release repository")})
    for word in ("unpatched", "subnet", "resharding"):
        assert home.found(word) == [], word
    assert did_you_mean(home.conn, "unpatched") == "unmatched"
    assert home.search("relase")[0].corrected == "release"
    assert home.search("repositery")[0].corrected == "repository"


def test_a_correction_passes_over_filters_but_not_over_a_word_before_a_colon(home, publish):
    publish({"/p": page(1, "<p>The commit failed")})
    assert home.search("comit: failed")[0].corrected == "commit: failed"
    assert home.search("comit -site:comit.example")[0].corrected == "commit -site:comit.example"


def test_a_rare_option_is_not_taken_for_a_typo(home, publish):
    common = {f"/{n}": page(n, "<p>find a name") for n in range(21)}
    publish({**common, "/option": page("o", "<p>find -name")})
    assert did_you_mean(home.conn, "find -name") is None


def test_a_name_near_a_rare_word_of_a_large_index_is_not_replaced(home, publish):
    common = {f"/{n}": page(n, f"<p>repository redo {filler(-n, 1)}") for n in range(12)}
    publish({**common, "/rare": page("r", "<p>pedantic redos")})
    home.conn.execute("UPDATE language SET documents = 5000 WHERE code = 'en'")
    assert (home.found("pydantic"), did_you_mean(home.conn, "pydantic")) == ([], "pedantic")
    assert (home.found("redis"), did_you_mean(home.conn, "redis")) == ([], "redos")
    assert home.search("pedatnic")[0].corrected == "pedantic"
    assert home.search("repositury")[0].corrected == "repository"


def test_a_spelling_is_common_though_another_form_leads_its_term(home, publish):
    operator = {f"/a{n}": page(n, f"<p>operator operator {filler(n, 1)}") for n in range(110)}
    publish(operator | {f"/b{n}": page(n, f"<p>operate {filler(-n, 2)}") for n in range(1, 9)})
    home.conn.execute("UPDATE language SET documents = 5000 WHERE code = 'en'")
    assert [result.corrected for result in home.search("operete", limit=1)] == ["operate"]


def test_three_letters_are_taken_for_a_stop_word_only_after_a_likely_slip(home, publish):
    publish({"/p": page(1, "<p>the commit, and an ans in the 4 th log")})
    assert did_you_mean(home.conn, "teh commit") == "the commit"
    assert did_you_mean(home.conn, "anf commit") is None
