from types import SimpleNamespace

from netcopy import db
from netcopy.crawler.seeds import manage
from netcopy.indexer.bot import Indexer
from tests.support.corpus import page, with_front


def test_several_indexers_share_the_work_and_take_over_from_a_dead_one(home, serve):
    home.configure(indexer__batch_pages=5)
    home.add(serve(with_front({f"/{n}": page(n, f"<p>kiwi {n}") for n in range(60)})).url())
    home.crawl()
    home.conn.execute(
        "UPDATE ready_to_parse SET holder = -1, attempts = 1, leased_until = now() + '1 day'"
        " WHERE page_id < 9"
    )
    for process in [home.start("indexer", "--once") for _ in range(2)]:
        process.communicate(timeout=120)
        assert process.returncode == 0
    assert len(home.search("kiwi", limit=99)) == 60
    assert home.sql("SELECT max(id) FROM document") == [(61,)]  # none was read twice


def test_what_a_ranking_put_off_is_done_though_the_last_visits_gave_nothing_to_index(home, publish):
    site = publish({f"/{n}": page(n, "<p>kiwi") for n in range(4)})
    site.pages["/1"] = page("other", "<p>kiwi")
    manage.recrawl(home.conn, home.settings, None)
    home.crawl()
    home.add(site.url("/nothing/here"))

    running = Indexer(home.settings, SimpleNamespace(once=False, bot_id=1))
    with db.connect(home.settings) as conn:
        running.prepare(conn)
        conn.execute("UPDATE corpus SET rank_after = now()")
        assert running._index_batch(conn)
        running.work(conn)
    frequency = "SELECT (look_up_word('kiwi')).doc_freq"
    assert home.sql(frequency) == [(5,)]  # with the replaced document
    home.up()
    assert home.sql(frequency) == [(4,)]
