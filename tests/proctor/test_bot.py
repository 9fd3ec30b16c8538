import ssl
import threading
import time
from itertools import pairwise

import pytest
import trustme

from netcopy.crawler.seeds import manage
from netcopy.crawler.traps import trappers
from netcopy.errors import NetcopyError
from netcopy.fetch import sockets
from tests.support.web import Reply, html, redirect

BROKEN = Reply("sorry", 500)


def test_an_outage_costs_100_votes_however_many_checks_it_spans(home, watch, reference, uptime_of):
    sites = watch("plum and cherry", "plum and damson")
    home.index()
    home.proctor()
    first, second = sorted(sites, key=lambda site: site.url())
    before = home.search("plum")
    assert [result.url for result in before] == [first.url(), second.url()]
    assert before[0].score == before[1].score
    assert reference.hits == []

    good, first.pages["/"] = first.pages["/"], BROKEN
    for _ in range(3):
        home.proctor()
    first.pages["/"] = good
    home.proctor()

    assert uptime_of(first) == ("up", 0.4, 40, 100)
    assert uptime_of(second) == ("up", 1, 100, 0)
    [outage] = home.sql("SELECT * FROM outages")
    assert (outage.site, outage.cause) == (first.name, "5xx: HTTP 500 Internal Server Error")
    assert outage.started_at < outage.ended_at
    counts = "SELECT sum(up) AS up, sum(down) AS down FROM checks WHERE site = %s"
    assert home.sql(counts, first.name) == [(2, 3)]
    after = home.search("plum")
    assert [result.url for result in after] == [second.url(), first.url()]
    assert after[0].explanation["uptime"] > 0 > after[1].explanation["uptime"]


def test_a_site_that_is_always_down_sinks_but_stays_above_an_irrelevant_page(home, watch, serve):
    flaky = serve({"/": html("Plum", "The plum is a stone fruit. Plum trees bear plums.")})
    home.add(flaky.url())
    watch("Apples, pears, figs, quinces, medlars and one plum. " + "Other words follow. " * 50)
    home.index()
    home.proctor()
    home.sql(
        "INSERT INTO outage SELECT id, at, at, 'refused' FROM site,"
        " generate_series(now() - interval '100 days 1 hour', now(), '1 day') at"
        " WHERE name = %s RETURNING 1",
        flaky.name,
    )
    home.proctor()
    assert home.sql("SELECT max(downtime_votes) FROM sites") == [(90 * 100,)]
    assert home.search("plum")[0].url == flaky.url()


def test_one_failure_is_not_an_outage(home, site, reference, uptime_of):
    answers = [html("Fruit"), BROKEN]
    site.pages["/"] = lambda hit: answers.pop()
    home.proctor()
    assert (uptime_of(site), reference.hits) == (("up", 1, 100, 0), [])


def test_with_the_references_down_too_nobody_loses_a_vote(home, watch, reference, uptime_of):
    sites = watch("plum", "pear")
    home.proctor()
    for site in (*sites, reference):
        site.close()
    home.proctor()
    assert [uptime_of(site) for site in sites] == [("unknown", 1, 100, 0)] * 2
    assert home.sql("SELECT * FROM outages") == []


def test_a_site_is_not_blamed_for_a_fault_of_ours_that_has_just_passed(
    home, site, reference, uptime_of
):
    site.pages["/"] = lambda hit: "back" if reference.hits else BROKEN
    home.proctor()
    assert (uptime_of(site)[0], len(site.hits)) == ("up", 3)


def test_each_cause_is_told_in_plain_words(home, serve, watch, reference, tmp_path):
    refusing, silent = watch("plum", "pear")
    named = serve({"/": "plum"})
    home.names["wiki.test"] = [named.address]
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority = trustme.CA()
    authority.issue_cert("other.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    home.configure(crawler__ca_file=tmp_path / "ca.pem")
    untrusted = serve({"/": "plum"}, tls=context)
    home.add(f"http://wiki.test:{named.port}/")
    home.crawl()
    home.add(untrusted.url())

    del home.names["wiki.test"]
    refusing.close()
    over = threading.Event()
    silent.pages["/"] = lambda hit: over.wait(30) and None
    home.configure(proctor__timeout=1, proctor__tries=2)
    home.proctor()
    over.set()
    causes = dict(home.sql("SELECT site, cause FROM outages"))
    assert causes.pop(untrusted.name).startswith("TLS: bad certificate")
    assert causes.pop(silent.name).startswith("time-out: ")
    assert causes == {
        refusing.name: "connection refused",
        f"wiki.test:{named.port}": "DNS: the name does not resolve",
    }


def test_an_unknown_authority_is_no_outage(home, cli, serve, reference, uptime_of):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    site = serve({"/": "plum"}, address="127.0.0.1", tls=context)
    home.add(site.url())
    home.crawl()
    home.proctor()
    assert (uptime_of(site)[0], home.sql("SELECT * FROM outages")) == ("unknown", [])
    assert "crawler.ca_file" in cli("why", site.url()).output


@pytest.mark.parametrize(("end", "health"), [(BROKEN, "down"), (html("Fruit"), "up")])
def test_a_redirect_counts_by_where_it_ends(home, site, reference, uptime_of, end, health):
    site.pages |= {"/": redirect("/next", 302), "/next": redirect("/end", 302), "/end": end}
    home.proctor()
    assert uptime_of(site)[0] == health


def test_the_crawler_leaves_a_site_alone_while_it_is_down(home, cli, site):
    good, site.pages["/"] = site.pages["/"], BROKEN
    home.proctor()
    site.hits.clear()
    home.recrawl()
    assert site.hits == []
    assert "its site is down: 5xx" in cli("status").stdout

    site.pages["/"] = good + "damson"
    assert home.run("up", "--once").returncode == 0
    assert home.found("damson") == ["/"]


def test_a_dead_proctor_does_not_keep_the_crawler_away_for_good(home, site):
    good, site.pages["/"] = site.pages["/"], BROKEN
    home.proctor()
    [(minutes,)] = home.sql("SELECT ceil(extract(epoch FROM down_until - now()) / 60) FROM site")
    assert minutes == 15
    home.sql("SELECT pause_site(id, down_until - interval '15 min') FROM site")
    site.pages["/"] = good + "damson"
    home.recrawl()
    assert home.found("damson") == ["/"]


def test_retry_after_is_obeyed_and_confirms_the_outage(home, site, reference, uptime_of):
    site.pages["/"] = Reply("maintenance", 503, {"Retry-After": 3600})
    home.proctor()
    home.proctor()
    assert (uptime_of(site), len(site.hits)) == (("down", 0, 0, 100), 1)


def test_only_sites_that_seeds_lead_to_are_asked_and_without_credentials(home, serve, watch):
    removed, trapper, imported = watch("plum", "pear", "fig")
    home.proctor()
    manage.remove(home.conn, home.settings, removed.url())
    trappers.set_verdict(home.conn, trapper.url(), "mark")
    as_imported = "UPDATE page SET imported = true, seed_id = NULL WHERE url = %s"
    home.conn.execute(as_imported, (imported.url(),))
    home.conn.execute("DELETE FROM seed WHERE url = %s", (imported.url(),))
    never_crawled = serve({"/": "plum"})
    home.add(never_crawled.url(), secrets={"Authorization": "Basic secret"})
    home.proctor()
    assert [len(site.hits) for site in (removed, trapper, imported)] == [1, 1, 1]
    [hit] = never_crawled.hits
    assert (hit.path, hit.headers["Authorization"]) == ("/robots.txt", None)
    assert hit.headers["User-Agent"].startswith("netcopy/")


def test_a_site_that_nobody_named_may_not_lead_to_a_private_address(home, site, uptime_of):
    home.conn.execute("UPDATE seed SET key = gen_random_uuid()")  # as if only a link had led there
    home.proctor()
    assert (uptime_of(site)[0], site.hits) == ("unknown", [])


def test_sites_are_checked_side_by_side(home, watch):
    together = threading.Barrier(5, timeout=4)
    for site in watch(*["plum"] * 5):
        site.pages["/"] = lambda hit: str(together.wait())
    home.proctor()
    assert home.sql("SELECT health, count(*) FROM sites GROUP BY 1") == [("up", 5)]


def test_checks_keep_their_schedule_and_every_gap_beside_a_crawler(home, serve):
    gap = 0.05
    pages = {f"/{n}": html(f"Page {n}", f"w{n}x", [f"/{n + 1}"]) for n in range(25)}
    server = serve(pages)
    sites = [server, serve(pages, address=server.address + "0")]
    home.add(*(site.url("/0") for site in sites), delay=gap)
    home.configure(proctor__interval=1)
    proctor = home.start("proctor")
    while not home.sql("SELECT FROM checks"):
        assert proctor.poll() is None, proctor.stderr.read()
        time.sleep(0.05)
    home.crawl()
    proctor.terminate()
    assert proctor.wait(30) == 0

    hits = sorted((hit for site in sites for hit in site.hits), key=lambda hit: hit.at)
    assert min(after.at - before.at for before, after in pairwise(hits)) >= gap
    assert all(site.paths.count("/0") > 1 for site in sites)  # the crawler asks once
    assert home.sql("SELECT sum(pages) FROM sites") == [(50,)]


@pytest.mark.parametrize("name", ["references", "webhook"])
def test_a_bad_url_in_the_settings_is_named(home, name):
    home.configure(**{f"proctor__{name}": '["example.org"]'})
    with pytest.raises(NetcopyError, match=f"proctor.{name}"):
        home.proctor()


def test_a_site_that_is_slow_to_connect_is_checked_once(
    home, site, reference, uptime_of, monkeypatch
):
    connect, calls = sockets.connect, []

    def slowly(*arguments):
        calls.append(arguments)
        time.sleep(2.2 if len(calls) <= 3 else 0)
        return connect(*arguments)

    monkeypatch.setattr(sockets, "connect", slowly)
    home.proctor()
    assert (len(calls), len(site.hits), uptime_of(site)[0]) == (1, 1, "up")
