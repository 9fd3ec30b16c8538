import pytest

from netcopy.indexer.postings import segments
from tests.support.corpus import filler, page

RETRIEVED = """
    SELECT substring(url FROM '/[^/]*$') AS path, round(impact_sum::numeric, 6), has_all
    FROM parse_query(%s) q, retrieve_candidates(q, q.terms, %s::integer[], %s, 9999)
    JOIN document USING (id) JOIN page ON page.id = page_id
"""


@pytest.fixture
def orchard(home, publish, monkeypatch):
    """Common words, in a segment with dense lists and in a later one without."""
    monkeypatch.setattr(segments, "_MIN_DENSE_SIZE", 231)

    def text(n):
        pears, plum = "pear " * (n % 3 + 1), "plum" * (n % 9 > 0)
        return f"<p>{pears} {filler(n, 1)} can fig {filler(-n, 1)} {plum}"

    pages = {f"/{n}": page(n, text(n), size=5 + n % 40) for n in range(1, 500)}
    pages["/menu"] = page("menu", "<p>pear fig", after="<nav>plum</nav>")
    pages["/phrase"] = page("phrase", after="<p>a pear can", size=300)
    site = publish(pages)
    home.conn.execute("UPDATE segment SET stale = true")
    home.index()
    site.pages["/late"] = page("late", "<p>pear can and plum or fig")
    home.add(site.url("/late"))
    home.up()
    assert home.sql("SELECT FROM dense_list")

    def retrieved(query, budget, among=None):
        return {row.path: row[1:] for row in home.sql(RETRIEVED, query, among, budget)}

    return retrieved


def test_sums_are_whole_though_few_postings_are_read(home, orchard):
    some, every = orchard("pear plum", 300), orchard("pear plum", 9999)
    assert 0 < len(some) < 300 < len(every)
    assert some.items() <= every.items()

    listed = [row.id for row in home.sql("SELECT id FROM document ORDER BY id DESC")]
    assert orchard("pear plum", 100, listed) == every
    assert every["/menu"][1] is False


def test_an_excluded_word_turns_pages_away_in_retrieval(home, orchard):
    without_plum = {"/phrase", *(f"/{n}" for n in range(9, 500, 9))}
    assert orchard("pear -plum", 9999).keys() - {"/late"} == without_plum
    assert set(home.found("pear -plum", limit=999)) == without_plum
    assert len(home.found("pear -plum OR -quince", limit=999)) == 502


def test_a_phrases_stop_word_turns_pages_away_in_retrieval(home, orchard):
    retrieved = orchard('"pear can"', 9999)
    assert {"/phrase", "/late"} <= retrieved.keys()
    assert len(retrieved) < 30
    assert set(home.found('"pear can"')) == {"/phrase", "/late"}


def test_a_term_that_two_words_share_counts_alike_in_blocks_and_dense_lists(orchard):
    assert orchard("pear OR pears plum", 300).items() <= orchard("pear OR pears plum", 9999).items()


def test_a_page_is_found_past_a_budget_whose_postings_were_all_excluded(home, orchard):
    home.conn.execute("UPDATE document SET dated_at = now() + interval '1 day' WHERE length > 250")
    for budget in (60, 120, 240, 470):
        home.conn.execute(
            f"CREATE OR REPLACE FUNCTION posting_budget() RETURNS integer RETURN {budget}"
        )
        for query in ("pear -fig", '"pear" -fig'):
            assert home.found(query) == ["/phrase"], (budget, query)
        assert home.found("pear -plum sort:date")[0] == "/phrase", budget
