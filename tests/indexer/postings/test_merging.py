import numpy as np
import pytest

from netcopy.indexer import arrays, rebuild
from netcopy.indexer.postings import merging, segments
from tests.support.corpus import filler, link, page
from tests.support.web import Reply


@pytest.mark.parametrize("step", [300, 10**6])
def test_edits_and_merges_leave_the_index_as_a_rebuild_does(home, publish, monkeypatch, step):
    monkeypatch.setattr(merging, "_MERGE_FACTOR", 4)
    monkeypatch.setattr(merging, "_STEP_POSTINGS", step)
    home.configure(indexer__batch_pages=3)
    site = publish({f"/{n}": page(n, f"<p>kiwi {'sloe ' * (n % 4)}") for n in range(30)})
    for n in range(25):
        site.pages[f"/{n}"] = page(n, "<p>kiwi plum", size=50 + n) if n % 5 else Reply("", 410)
    home.recrawl()

    def everything():
        queries = ("kiwi", "sloe", "plum kiwi", filler(0, 1), filler(1, 1))
        return [[(r.url, round(r.score, 5)) for r in home.search(q, limit=50)] for q in queries]

    merged = everything()
    assert [len(each) for each in merged] == [25, 4, 25, 0, 1]
    assert home.sql("SELECT count(*) FROM segment")[0][0] < 4
    rebuild.start(home.conn, home.settings)
    assert everything() == merged
    home.index()
    assert everything() == merged


def test_a_merge_sums_what_link_text_has_added_to_a_word(home, publish):
    def posted():
        return home.sql(
            "SELECT impact_of(posting) FROM posting_blocks(term_of('kiwi', 'en'), 100),"
            " read_block(address, start, size) WHERE of_anchors"
        )

    site = publish({"/p": page(1, "<p>kiwi"), "/q": page(2, after=link("/p", "kiwi"))})
    [(first,)] = posted()
    for number in range(9):
        site.pages[f"/more{number}"] = page(number + 3, after=link("/p", "kiwi"))
        home.add(site.url(f"/more{number}"))
    home.up()
    total = sum(impact for (impact,) in posted())
    assert total > first
    home.conn.execute("UPDATE segment SET stale = true")
    home.index()
    assert posted() == [(total,)]


def test_long_and_short_lists_survive_blocks_and_merges(home, monkeypatch):
    monkeypatch.setattr(merging, "_STEP_POSTINGS", 500)
    arrays.register(home.conn)
    home.conn.execute(
        "INSERT INTO document (page_id, version_id, site_id, verdict)"
        " SELECT n, n, 1, 'indexed' FROM generate_series(1, 900) n"
    )
    chance, expected = np.random.default_rng(1), {}
    terms = [*(chance.integers(-(2**57), 2**57, 60) << 6).tolist(), 2**63 - 64, -(2**63) + 64]
    for first in (1, 501):  # documents past 900 are dead
        lists = {
            term: chance.integers(1, 500, size) << segments.IMPACT_SHIFT | first + np.arange(size)
            for term in terms
            if (size := chance.choice([0, 1, 2, 30, 229, 230, 231, 460, 461]))
        }
        owners = np.repeat(list(lists), list(map(len, lists.values())))
        postings = segments.Postings(owners, np.concatenate(list(lists.values())))
        segments.add(home.conn, postings, of_anchors=False)
        for term, values in lists.items():
            expected.setdefault(term, []).extend(values.tolist())

    def stored():
        read = "SELECT posting FROM posting_blocks(%s, 9999), read_block(address, start, size)"
        return {term: [row.posting for row in home.sql(read, term)] for term in expected}

    before = stored()
    assert {t: sorted(each) for t, each in before.items()} == {
        t: sorted(each) for t, each in expected.items()
    }
    home.conn.execute("UPDATE segment SET stale = true")
    for _ in range(3):  # search is right in the middle of a merge
        assert merging.step(home.conn)
    assert stored() == before
    while merging.step(home.conn):
        pass
    assert stored() == {
        term: sorted((value for value in values if value % 2**31 <= 900), reverse=True)
        for term, values in expected.items()
    }


def test_withdrawn_anchor_text_leaves_the_postings(home, publish):
    def linking(round_):
        return page("source", link("/target", filler(round_, 10)))

    site = publish({"/source": linking(0), "/target": page("target")})
    for round_ in range(1, 5):
        site.pages["/source"] = linking(round_)
        home.recrawl()
    assert home.sql("SELECT sum(postings) FROM segment WHERE of_anchors") == [(10,)]
    assert set(home.found(filler(4, 1))) == {"/source", "/target"}
