"""A primary with two streaming replicas."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, closing
from types import SimpleNamespace

import psutil
import psycopg
import pytest

from netcopy import db, settings
from netcopy.access import restrictions
from netcopy.db import programs, replicas
from netcopy.errors import NetcopyError
from tests.cli.processes import wait_for
from tests.mcp.test_server import over_http, talk
from tests.support.corpus import page, with_front
from tests.support.home import Home
from tests.support.load import SEARCHERS, searching
from tests.support.postgres import Server
from tests.support.web import Site, new_network
from tests.web.serving import Web

pytestmark = pytest.mark.xdist_group("replicas")


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    primary, *standbys = (Server(tmp_path_factory.mktemp("server")) for _ in range(3))
    with ExitStack() as stack:
        for server in (primary, *standbys):
            stack.callback(server.cluster.stop)
        db.connect(primary.settings).close()
        address = f"{new_network()}.1"
        primary.execute(f"ALTER SYSTEM SET listen_addresses = '{address}'")
        with (primary.cluster.data / "pg_hba.conf").open("w") as rules:
            rules.write("local all all trust\nhost replication netcopy 127.0.0.0/8 trust\n")
        primary.cluster.stop()
        primary.cluster.start()
        for standby in standbys:
            _copy(primary, address, standby)
        home = stack.enter_context(closing(Home(primary.cluster.home, primary.cluster.url())))
        home.configure(search__replica_urls=json.dumps([each.cluster.url() for each in standbys]))
        site = stack.enter_context(closing(Site(with_front({"/plum": page(1, "<p>plum")}))))
        home.up(site.url(), collections=["Fruit"])
        yield SimpleNamespace(home=home, site=site, primary=primary, standbys=standbys)


def _copy(primary, address, standby):
    data, owner = standby.cluster.data, primary.cluster.data.stat()
    folder = programs.find_server(primary.settings.database.programs, None)
    program = (folder / "postgres").resolve().with_name("pg_basebackup")
    options = ("-h", address, "-U", "netcopy", "--write-recovery-conf", "--checkpoint=fast", "-N")
    subprocess.run([program, "-D", data, *options], check=True)
    with (data / "postgresql.auto.conf").open("a") as options:
        options.write("listen_addresses = ''\nhot_standby_feedback = on\n")
    for path in (data, *data.rglob("*")):
        shutil.chown(path, owner.st_uid, owner.st_gid)
    standby.cluster.start()


def on(server, statement):
    with psycopg.connect(server.cluster.url(), autocommit=True) as conn:
        return conn.execute(statement).fetchall()


def catch_up(servers):
    [(lsn,)] = on(servers.primary, "SELECT pg_current_wal_flush_lsn()")
    for standby in servers.standbys:
        standby.cluster.start()
        on(standby, "SELECT pg_wal_replay_resume()")
        replayed = f"SELECT WHERE pg_last_wal_replay_lsn() >= '{lsn}'"
        wait_for(lambda: on(standby, replayed))  # noqa: B023


@pytest.fixture
def web(servers):
    catch_up(servers)
    with closing(Web(servers.home, search__max_replica_lag=0.2)) as web:
        yield web


def who_answers(web, times=20):
    """Their numbers: 0 is the primary, and its standbys follow."""
    found = set()
    for _ in range(times):
        with web.app.state.services.search_pool.borrow() as conn:
            found.add(conn.info.host)
    urls = [web.home.settings.database.url, *web.home.settings.search.replica_urls]
    return {
        n for n, url in enumerate(urls) if psycopg.conninfo.conninfo_to_dict(url)["host"] in found
    }


def processes_of(server):
    postmaster = psutil.Process(
        int((server.cluster.data / "postmaster.pid").read_text().split()[0])
    )
    return [postmaster, *postmaster.children()]


def test_search_and_every_view_work_on_a_standby(servers, web):
    views = on(servers.primary, "SELECT viewname FROM pg_views WHERE schemaname = 'public'")
    calls = ["search('plum')", "search('plum sort:date')", "did_you_mean('pulm')"]
    assert len(views) > 10
    for source in [*(name for (name,) in views), *calls]:
        counted = f"SELECT count(*) FROM {source}"
        assert on(servers.standbys[0], counted) == on(servers.primary, counted)


def test_the_web_server_mcp_and_the_command_read_from_replicas(servers, web):
    assert who_answers(web) == {1, 2}
    assert "plum" in web.get("/search", q="plum").text
    result = talk(over_http(web), lambda client: client.call_tool("search", {"query": "plum"}))
    assert "/plum" in result.content[0].text
    with replicas.connect_for_search(servers.home.settings) as conn:
        assert conn.execute("SELECT pg_is_in_recovery()").fetchall() == [(True,)]
    assert "/plum" in servers.home.run("search", "plum").stdout


def test_one_that_is_behind_is_passed_over_until_it_has_caught_up(servers, web):
    on(servers.standbys[0], "SELECT pg_wal_replay_pause()")
    wait_for(lambda: servers.home.recrawl() or who_answers(web) == {2})
    assert (
        "replica 1: it is further behind"
        in web.get("/admin", {"Authorization": f"Bearer {web.secret()}"}).text
    )
    catch_up(servers)
    assert who_answers(web) == {1, 2}


def test_a_new_restriction_holds_before_any_replica_has_it(servers):
    catch_up(servers)
    with closing(Web(servers.home, search__max_replica_lag=3600)) as web:
        for standby in servers.standbys:
            on(standby, "SELECT pg_wal_replay_pause()")
            wait_for(lambda: on(standby, "SELECT WHERE pg_get_wal_replay_pause_state() = 'paused'"))  # noqa: B023
        restrictions.restrict(servers.home.conn, "Fruit", ["cooks"])
        assert web.get("/api/search", q="plum").json()["results"] == []
        restrictions.restrict(servers.home.conn, "Fruit", [])


def test_one_known_to_lack_a_restriction_stays_out_while_the_primary_is_away(servers, monkeypatch):
    def away(_):
        raise psycopg.OperationalError

    catch_up(servers)
    with closing(Web(servers.home, search__max_replica_lag=3600)) as web:
        stale = servers.standbys[0]
        on(stale, "SELECT pg_wal_replay_pause()")
        wait_for(lambda: on(stale, "SELECT WHERE pg_get_wal_replay_pause_state() = 'paused'"))
        restrictions.restrict(servers.home.conn, "Fruit", ["cooks"])
        try:
            wait_for(lambda: who_answers(web) == {2})
            monkeypatch.setattr(replicas, "read_position", away)
            assert who_answers(web) == {2}
        finally:
            restrictions.restrict(servers.home.conn, "Fruit", [])


def test_a_frozen_one_is_passed_over(servers, web):
    assert who_answers(web) == {1, 2}
    frozen = processes_of(servers.standbys[1])
    try:
        for process in frozen:
            process.suspend()
        assert who_answers(web) == {1}
    finally:
        for process in frozen:
            process.resume()


def test_killing_them_during_a_crawl_fails_only_the_searches_in_flight(servers, web, serve):
    site = serve(with_front({f"/{n}": page(n, "<p>quince") for n in range(40)}))
    servers.home.add(site.url(), delay=0.03)
    with searching(web, "plum") as answers:
        crawler = servers.home.start("crawler", "--once")
        for standby in servers.standbys:
            enough = len(answers) + 15
            wait_for(lambda: len(answers) > enough and site.hits)  # noqa: B023
            for process in processes_of(standby):
                os.kill(process.pid, signal.SIGKILL)
        assert crawler.wait(60) == 0
        servers.home.index()
    assert len(answers) - answers.count((200, 1)) <= 2 * SEARCHERS
    assert answers[-1] == (200, 1)
    assert len(web.get("/api/search", q="quince", limit=100).json()["results"]) == 40
    assert "/plum" in servers.home.run("search", "plum").stdout


def test_a_bad_url_is_refused_without_its_password(tmp_path):
    listed = {"NETCOPY_SEARCH__REPLICA_URLS": '["postgresql://me:hunter2@a/b@c/d"]'}
    with pytest.raises(NetcopyError, match=r"search\.replica_urls") as refused:
        replicas.connect_for_search(settings.load(tmp_path, listed))
    assert "hunter2" not in str(refused.value)
