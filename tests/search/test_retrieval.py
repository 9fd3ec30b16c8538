from netcopy.crawler.traps import trappers
from tests.support.corpus import filler, page, with_front


def test_filters_and_phrases_reach_past_the_best_candidates(home, serve):
    crowd = serve(
        with_front({f"/{n}": page(n, "<h1>Pear zqa plum</h1>", size=5) for n in range(260)})
    )
    lone = serve({"/": page("lone", after="<p>plum pear", lang="de", size=300)})
    home.up(crowd.url(), lone.url())
    for query in (f"pear site:{lone.name}", "pear lang:de", '"plum pear"', "pear -zqa"):
        assert [result.url for result in home.search(query)] == [lone.url()], query
    assert len(home.search("pear", limit=500)) == 261


def test_a_wider_retrieval_keeps_the_pages_that_the_narrower_one_found(home, publish):
    for budget in ("check_budget", "candidate_budget"):
        home.conn.execute(f"CREATE OR REPLACE FUNCTION {budget}() RETURNS integer RETURN 1")
    crowd = {f"/{n}": page(n, f"<h2>Pear zqa {n}</h2>", size=5) for n in range(80)}
    first, last = page("first", title="Pear", size=5), page("last", after="<p>pear", size=300)
    publish(crowd | {"/first": first, "/last": last})
    assert home.found("pear -zqa") == ["/first", "/last"]


def test_a_crowd_that_has_left_search_hides_no_other_page(home, serve):
    home.conn.execute(
        "CREATE OR REPLACE FUNCTION candidate_budget() RETURNS integer IMMUTABLE RETURN 2"
    )
    crowd = serve(with_front({f"/{n}": page(n, "<h1>Pear</h1>", size=5) for n in range(20)}))
    lone = serve({"/": page("lone", after="<p>pear", size=300)})
    home.up(crowd.url(), lone.url())
    trappers.set_verdict(home.conn, crowd.name, "mark")
    assert [result.url for result in home.search("pear", limit=1)] == [lone.url()]


def test_common_words_are_found_together_where_neither_stands_out(home, publish):
    home.conn.execute(
        "CREATE OR REPLACE FUNCTION posting_budget() RETURNS integer IMMUTABLE RETURN 128"
    )
    crowd = {f"/{n}": page(n, f"<h1>{('Pear', 'Sloe')[n % 2]}</h1>", size=5) for n in range(128)}
    publish(crowd | {"/both": page("both", after="<p>pear and sloe", size=300)})
    assert home.search("pear sloe")[0].url.endswith("/both")


def test_paging_through_hundreds_of_ties_goes_by_url(home, publish):
    paths = [f"/{n:03}" for n in range(330)]
    publish({path: page(path, "<p>kiwi", size=5) for path in reversed(paths)})
    assert [
        p for skip in range(0, 330, 55) for p in home.found("kiwi", limit=55, skip=skip)
    ] == paths


def test_the_pages_that_tie_with_the_last_candidate_are_all_scored(home, publish):
    titled = {f"/t{n}": page(f"t{n}", "<p>kiwi", title="Kiwi") for n in range(35)}
    tied = {f"/{n}": page(n, "<p>kiwi") for n in range(15)}
    publish(titled | tied | {f"/long{n}": page(-n, after="<p>kiwi", size=900) for n in range(1, 6)})
    chosen = "SELECT chosen FROM parse_query('kiwi') q, select_candidates(q, q.terms, 10)"
    assert len(home.sql(chosen)[0].chosen) == 50


def test_a_phrase_reads_few_of_the_pages_that_have_its_words_apart(home, publish):
    apart = {
        f"/{n}": page(n, f"<p>plum {filler(n, 1)} pear {filler(-n, 1)}") for n in range(1, 150)
    }
    publish(apart | {"/z": page("z", after="<p>plum pear")})
    retrieved = home.sql(
        "SELECT FROM parse_query(%s) q, retrieve_candidates(q, q.terms, NULL, 9999, 9999)",
        '"plum pear"',
    )
    assert 1 <= len(retrieved) < 15
    assert home.found('"plum pear"') == ["/z"]


def test_filters_and_phrases_find_a_page_whose_postings_lie_past_the_budget(home, serve):
    home.conn.execute(
        "CREATE OR REPLACE FUNCTION posting_budget() RETURNS integer IMMUTABLE RETURN 30"
    )
    crowd = {f"/{n}": page(n, "<h1>Pear zqa plum</h1>", size=5) for n in range(500)}
    lone = serve({"/": page("lone", after="<p>plum pear", lang="xx", size=300)})
    home.up(serve(with_front(crowd)).url(), lone.url())
    for query in (f"pear site:{lone.name}", "pear lang:xx", '"plum pear"'):
        assert [result.url for result in home.search(query)] == [lone.url()], query


def test_paging_neither_repeats_nor_skips_where_votes_overturn_the_retrieval(home, publish):
    home.conn.execute(
        "CREATE OR REPLACE FUNCTION candidate_budget() RETURNS integer IMMUTABLE RETURN 2"
    )
    paths = [f"/{n:03}" for n in range(300)]
    publish({path: page(path, "<p>kiwi", size=5 + n) for n, path in enumerate(paths)})
    home.conn.execute(
        "UPDATE inlink_summary SET votes = 1000 FROM page WHERE id = page_id AND url ~ '[37]$'"
    )
    paged = [
        result for skip in range(0, 300, 10) for result in home.search("kiwi", limit=10, skip=skip)
    ]
    assert len({result.url for result in paged}) == 300
    assert paged == home.search("kiwi", limit=300)


def test_a_phrases_rarest_word_brings_its_pages_in(home, publish):
    home.conn.execute(
        "CREATE OR REPLACE FUNCTION posting_budget() RETURNS integer IMMUTABLE RETURN 16"
    )
    crowd = {f"/{n}": page(n, "<h1>Pear</h1>", size=5) for n in range(200)}
    publish(crowd | {"/z": page("z", after="<p>perry pear", size=300)})
    [(chosen,)] = home.sql(
        "SELECT chosen FROM parse_query(%s) q, select_candidates(q, q.terms, 1)", '"perry pear"'
    )
    assert len(chosen) == 1
    assert home.found('"perry pear"') == ["/z"]


def test_a_page_with_a_lone_word_in_a_heading_is_scored_before_those_that_repeat_it(home, publish):
    crowd = {f"/{n}": page(n, f"<p>kiwi {filler(n, 3)} " * 4, size=20 + n) for n in range(1, 70)}
    publish(crowd | {"/z": page("z", after="<h3>Kiwi</h3><p>Green", size=900)})
    assert home.found("kiwi")[0] == "/z"
