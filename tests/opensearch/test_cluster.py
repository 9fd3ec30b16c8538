"""With a real cluster of two nodes. `scripts/test -m opensearch` runs these."""

import json

import psycopg
import pytest

from netcopy import db
from netcopy.access import restrictions
from netcopy.crawler.traps import trappers
from netcopy.indexer import opensearch_feed
from netcopy.opensearch import schema
from netcopy.reports import autocomplete
from netcopy.reports.search_filters import Filters, count_facets
from netcopy.search import did_you_mean
from tests.access.intranet import BEHIND_PROXY, SECRET, hr_pages, member_of, public_pages
from tests.cli.processes import wait_for
from tests.support.corpus import filler, link, page, with_front
from tests.support.load import SEARCHERS, searching

pytestmark = [pytest.mark.opensearch, pytest.mark.xdist_group("opensearch")]

NOWHERE = "http://127.0.0.1:9"
MENU = "<nav>" + link("/plum", "orchard menu") + "</nav>"
PAGES = {
    "/plum": page(
        "plum", MENU + "<h1>Plum</h1><p>A stone fruit that dries to a prune.", title="Plum"
    ),
    "/pear": page(
        "pear", MENU + "<p>This fruit has no stone, says os.path.join.", title="Pear tree"
    ),
    "/docs/health": page("health", "<p>Run a health check with java -jar.", title="Checks"),
    "/docs/links": page("links", link("/pear", "perry maker"), title="Links"),
    "/de": page("de", "<p>Der Urlaubsantrag für die Pflaume und die Birne", lang="de"),
    **{f"/apple{n}": page(n, "<p>apple " * (1 + n % 7) + "fruit", size=40 + n) for n in range(130)},
}
QUERIES = (
    *("plum", "fruit", "stone fruit", "what dries to a prune", "perry", "orchard", "os.path.join"),
    *('"stone fruit"', '"fruit stone"', '"orchard menu"', '"stone fruit" OR "no stone"', "pru*"),
    *(
        "stone -prune",
        'stone -"no stone"',
        "intitle:pear",
        'intitle:"pear tree"',
        "stone -intitle:plum",
    ),
    *(
        "healthcheck",
        "java -jar",
        "plum OR pear",
        "prnue",
        "antrag",
        "fruit lang:de",
        "birne lang:de",
    ),
    *(
        "stone since:2020",
        "stone before:2020",
        "stone -filetype:html",
        "stone sort:date",
        "lang:de",
    ),
    *(
        "stone in:fruit",
        "stone -in:fruit",
        "health site:{}/docs/",
        "stone -site:{}",
        "nothing",
        "the",
    ),
)


def answers(home, site):
    found = {
        query: [
            (r.url, r.score, r.snippet, r.explanation) for r in home.search(query.format(site.name))
        ]
        for query in QUERIES
    }
    found["deep"] = sorted(home.found("apple", limit=200))
    found["completions"] = [autocomplete.completions(home.conn, q) for q in ("pr", "stone fr")]
    found["facets"] = [
        c.results for f in count_facets(home.conn, "stone", Filters(), None) for c in f.choices
    ]
    return found | {"meant": did_you_mean(home.conn, '"frut"')}


def switch(home, **settings):
    """A connection keeps the settings that it was opened with."""
    home.configure(**{f"search__{name}": value for name, value in settings.items()})
    home.conn.close()
    home.conn = db.connect(home.settings)


def state(home):
    return opensearch_feed.read_state(home.conn)


@pytest.fixture
def alone(home, cluster):
    """A home whose postings are in OpenSearch alone, so that no search can fall back."""
    switch(home, opensearch_url=cluster.url, keep_postings=False)
    yield home
    cluster.call("DELETE", "/netcopy-*")


def test_each_back_end_gives_the_same_answers_and_each_step_can_be_undone(
    home, serve, cluster, cli
):
    site = serve(with_front(PAGES))
    home.up(site.url(), collections=["Fruit"])
    expected = answers(home, site)
    assert sum(map(bool, expected.values())) > 28
    for keeps in (True, False, True):
        switch(home, opensearch_url=cluster.url, keep_postings=keeps)
        home.index()
        assert answers(home, site) == expected
        assert bool(home.sql("SELECT FROM segment WHERE NOT of_counts AND postings > 0")) == keeps
        cli("check")
    assert cluster.call("GET", f"/{state(home).alias}/_stats")["_all"]["total"]["search"][
        "query_total"
    ]
    switch(home, opensearch_url="")
    cli("reindex")
    assert (state(home).alias, answers(home, site)) == (None, expected)


def test_plain_sql_says_what_to_use_instead(alone, serve, cli):
    alone.up(serve(with_front({"/plum": PAGES["/plum"]})).url())
    with pytest.raises(psycopg.Error, match="use `netcopy search`"):
        alone.sql("SELECT * FROM search('plum')")
    assert "/plum" in cli("search", "plum").stdout
    alone.configure(search__opensearch_url="")
    assert "search.opensearch_url" in cli("search", "plum", exits=1).stderr


def test_what_is_taken_out_is_gone_while_the_index_lags(alone, serve, start, cluster, cli):
    site, trap = (
        serve(public_pages() | hr_pages("Wombat")),
        serve(with_front({"/t": page(1, "<p>trap")})),
    )
    alone.up(site.url(), trap.url())
    web = start(alone, **BEHIND_PROXY)
    alone.configure(search__opensearch_url=NOWHERE)  # for the indexer
    site.pages["/leave"] = page("leave", "<p>Nothing is left.", title="Leave")
    alone.recrawl()
    restrictions.restrict(alone.conn, "Personnel", ["hr"])
    alone.add(site.url("/hr/"), collections=["Personnel"])
    trappers.set_verdict(alone.conn, trap.url(), "mark")
    cli("remove", site.url("/guide/"))
    for url in (NOWHERE, NOWHERE, cluster.url):
        for query in (
            "holiday",
            "holiday sort:date",
            "echidna",
            "echidna sort:date",
            "trap",
            "guide",
            "quokak",
        ):
            answer = web.get("/api/search", q=query).json()
            assert (answer["results"], answer["did_you_mean"]) == ([], None), query
        assert not SECRET.search(web.get("/api/suggest", q="quo").text)
        assert web.get("/api/search", member_of("hr"), q="holiday").json()["results"]
        alone.configure(search__opensearch_url=url)
        alone.index()
    assert alone.found("left") == ["/leave"]
    cli("check")


def test_reindex_moves_the_alias_while_searches_go_on(alone, serve, start, cluster, cli):
    alone.up(serve(with_front(PAGES)).url())
    before = state(alone).live_index
    with searching(start(alone), "prune") as results:
        wait_for(lambda: results)
        cli("reindex")
    assert set(results) == {(200, 1)}
    assert (
        list(cluster.call("GET", f"/{state(alone).alias}-*"))
        == [state(alone).live_index]
        != [before]
    )


def test_check_finds_each_kind_of_difference_and_repairs_it(alone, serve, cluster, cli):
    site = serve(with_front({f"/{n}": page(n, "<p>plum") for n in range(3)}))
    alone.up(site.url())
    first, second = (row.page_id for row in alone.sql("SELECT page_id FROM fed_state LIMIT 2"))
    index = state(alone).live_index
    cluster.call("DELETE", f"/{index}/_doc/{first}")
    for number in (second, 999):
        cluster.call("PUT", f"/{index}/_doc/{number}", {"page": number, "state": 1})
    problems = {each["problem"] for each in json.loads(cli("check", "--json", exits=1).stdout)}
    assert len(problems) == 3
    cli("check", "--repair", exits=1)
    alone.index()
    cli("check")
    assert len(alone.found("plum")) == 3


@pytest.mark.parametrize("has_work", [False, True])
def test_an_index_that_is_lost_is_filled_again(alone, serve, cluster, cli, has_work):
    alone.up(serve(with_front({"/plum": PAGES["/plum"]})).url())
    cluster.call("DELETE", f"/{state(alone).live_index}")
    assert "lost" in cli("search", "plum", exits=1).stderr
    if has_work:
        alone.add(serve(with_front({"/pear": PAGES["/pear"]})).url())
    alone.up()
    assert alone.found("prune") == ["/plum"]
    cli("check")


def test_an_alias_that_is_lost_is_put_back(alone, serve, cluster):
    alone.up(serve(with_front({"/plum": PAGES["/plum"]})).url())
    cluster.call("DELETE", f"/{state(alone).live_index}/_alias/{state(alone).alias}")
    alone.index()
    assert alone.found("prune") == ["/plum"]


def test_a_shard_that_no_node_has_is_a_failure(alone, serve, cluster, cli):
    alone.up(serve(with_front({"/plum": PAGES["/plum"]})).url())
    index = state(alone).live_index
    cluster.call("DELETE", f"/{index}")
    body = schema.definition(index, shards=3)
    body["settings"]["routing.allocation.total_shards_per_node"] = 1
    body["aliases"][state(alone).alias] = {}
    cluster.call("PUT", f"/{index}?timeout=2s", body)
    assert "all its shards" in cli("search", "plum", exits=1).stderr
    assert "all its shards" in cli("check", exits=1).stdout


def test_killing_a_node_during_a_crawl_loses_no_page(alone, serve, start, cluster, cli):
    alone.up(serve(with_front({"/plum": PAGES["/plum"]})).url())
    cluster.wait_until_whole()
    site = serve(with_front({f"/{n}": page(n, "<p>quince") for n in range(200)}))
    alone.add(site.url(), delay=0.1)
    indexer = alone.start("indexer")
    try:
        with searching(start(alone), "prune") as results:
            wait_for(lambda: len(results) > 20)
            crawler = alone.start("crawler", "--once")  # only now, or it may end before the kill
            wait_for(lambda: alone.found("quince"))
            cluster.nodes[1].kill()
            assert crawler.poll() is None
            assert crawler.wait(120) == 0
        indexer.terminate()
        assert indexer.wait(60) == 0
        alone.index()
        assert len(results) - results.count((200, 1)) <= SEARCHERS
        assert all(alone.found(filler(n, 1)) == [f"/{n}"] for n in range(200))
    finally:
        cluster.nodes[1].start()
        cluster.wait_until_whole()
    cli("check")
