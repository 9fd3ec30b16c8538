import itertools
import shutil
import time

import pytest

from netcopy import settings
from netcopy.crawler.bot import Crawler
from netcopy.daemon import Daemon
from netcopy.errors import NetcopyError
from netcopy.store import (
    DamagedError,
    Store,
    StoreError,
    StoreUnavailableError,
    digest,
    s3_client,
    verify_store_id,
)
from netcopy.upkeep.backup import create_backup
from netcopy.upkeep.check import check_integrity
from netcopy.upkeep.recover import recover_from_store
from netcopy.upkeep.restore import restore_backup
from tests.support.home import Home
from tests.support.seaweed import KEYS, Seaweed, find_weed
from tests.support.web import Reply, html

_numbers = itertools.count()


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    if not find_weed():
        pytest.skip("SeaweedFS is missing; with micromamba or conda, `scripts/setup --dev` gets it")
    server = Seaweed(tmp_path_factory.mktemp("seaweed"))
    yield server
    server.close()


def use_bucket(home, url):
    keys = {f"store__{name}": value for name, value in KEYS.items()}
    home.configure(store__url=f"{url}/pages/folder-{next(_numbers)}", **keys)
    store = Store(home.settings)
    verify_store_id(home.conn, store)
    return store


@pytest.fixture
def store(home, seaweed):
    return use_bucket(home, seaweed.url)


@pytest.mark.xdist_group("seaweed")
class TestAgainstSeaweed:
    def test_a_label_can_be_added(self, store):
        path = store.put_back("netcopy/a/b.htm", b"plum", b"")
        assert store.write_label(path, b"label")
        assert (store.read_part(path), store.read_label(path)) == (b"plum", b"label")

    def test_no_url_overwrites_or_hides_another(self, store):
        paths = ("doc", "doc/a", "doc", "doc.page", "v1.2/a", "v1.2", "a.htm", "a.htm?b", "%2e/é!")
        bodies = [f"body {number}".encode() * number for number in range(len(paths))]
        saved = [
            store.save(f"http://www.ab.in/{path}", body, digest(body))
            for path, body in zip(paths, bodies, strict=True)
        ]
        assert saved[6] == "netcopy/www/a/b/dot/in/a.htm"
        assert sorted(store.all_paths()) == sorted(set(saved)) == sorted(saved)
        assert [store.read_part(path) for path in saved] == bodies
        assert [store.read_part(saved[1], *part) for part in [(1, 2), (4,), (4, 9), (9, 2)]] == [
            *(b"od", b" 1", b" 1", b"")
        ]

        store.discard(saved[0])
        store.quarantine(saved[5], "today")
        assert set(saved) - set(store.all_paths()) == {saved[0], saved[5]}
        assert (store.stamp(saved[0]), store.age(saved[1]) < 60) == ("", True)
        with pytest.raises(DamagedError, match="is missing"):
            store.read_part(saved[0])

    def test_bots_that_share_no_folder_keep_every_version(
        self, home, store, serve, postgres, schema_template, tmp_path
    ):
        paths = ["/doc", "/doc/a", "/v1.2/b", *(f"/{n}" for n in range(10))]
        pages = {path: html(f"Page {n}", f"plum{n} " * 20) for n, path in enumerate(paths)}
        site = serve({"/": html("Front", "fruit", paths), **pages})
        home.configure(compressor__section_bytes=1000)
        home.add(site.url())

        def step(*bots):
            for bot in bots:
                bot()
                shutil.rmtree(home.folder, ignore_errors=True)

        step(home.crawl, home.compress, home.index)
        site.pages["/doc"] += "<p>damson"
        site.pages["/v1.2/b"] += "<p>sloe"
        step(home.recrawl, home.archive)
        storage = dict(home.sql("SELECT storage, count(*) FROM versions GROUP BY 1"))
        assert storage == {"packed": 12, "archived": 2, "loose": 2}
        report = check_integrity(home.conn, store)
        assert (report.verified, report.findings) == (16, [])
        assert home.found("damson") == ["/doc"]

        with postgres.database(f"TEMPLATE {schema_template}") as url:
            without_database = Home(tmp_path / "recovered", url)
            assert recover_from_store(without_database.conn, store).versions == 16
            without_database.close()

        backup = create_backup(home.conn, store, tmp_path / "backup.tar").file
        with postgres.database(f"TEMPLATE {schema_template}") as url:
            on_disk = Home(tmp_path / "other", url)
            restore_backup(on_disk.conn, Store(on_disk.settings), backup)
            report = check_integrity(on_disk.conn, Store(on_disk.settings))
            on_disk.close()
        assert (report.verified, report.findings) == (16, [])

    def test_a_backup_from_a_disk_restores_into_a_bucket(
        self, home, seaweed, serve, postgres, schema_template, tmp_path
    ):
        home.up(
            serve({"/": html("A", "a", ["/doc", "/v1.2/b"]), "/doc": "b", "/v1.2/b": "c"}).url()
        )
        backup = create_backup(home.conn, Store(home.settings), tmp_path / "backup.tar").file
        with postgres.database(f"TEMPLATE {schema_template}") as url:
            other = Home(tmp_path / "other", url)
            restore_backup(other.conn, store := use_bucket(other, seaweed.url), backup)
            report = check_integrity(other.conn, store)
            other.close()
        assert (report.verified, report.findings) == (3, [])

    def test_an_unreachable_store_is_never_taken_for_a_damaged_one(
        self, home, store, serve, monkeypatch
    ):
        monkeypatch.setitem(s3_client._RETRIES, "max_retries", 0)
        path = store.save("http://ab.in/a.htm", b"plum", digest(b"plum"))
        closed = serve()
        closed.close()
        faults = {
            "signature": {"NETCOPY_STORE__SECRET_KEY": "wrong"},
            "bucket does not exist": {
                "NETCOPY_STORE__URL": store.locate("").replace("pages", "absent")
            },
            "does not answer": {"NETCOPY_STORE__URL": closed.url("/pages")},
            "404": {"NETCOPY_STORE__URL": serve().url("/pages")},  # a proxy that lost its way
        }
        for words, change in faults.items():
            unavailable = Store(settings.load(environ=home.environ | change))
            for part in [(), (1, 2)]:
                with pytest.raises(StoreUnavailableError, match=words):
                    unavailable.read_part(path, *part)
            with pytest.raises(StoreUnavailableError):
                unavailable.stamp(path)

    def test_wrong_keys_stop_each_bot_and_mark_nothing(self, home, store, serve):
        site = serve({"/": html("Front", "fruit", ["/plum"]), "/plum": html("Plum", "plum")})
        home.configure(compressor__section_bytes=1)
        home.add(site.url())

        def refused_at_first(bot):
            home.configure(store__secret_key="wrong")
            with pytest.raises(StoreUnavailableError):
                bot()
            home.configure(store__secret_key=KEYS["secret_key"])
            bot()

        for bot in (home.crawl, home.index, home.compress):
            refused_at_first(bot)
        site.pages["/plum"] += "<p>damson"
        home.recrawl()
        refused_at_first(home.archive)
        home.sql("INSERT INTO unwanted_file (path) VALUES (%s) RETURNING id", stray(store))
        refused_at_first(home.archive)

        storage = dict(home.sql("SELECT storage, count(*) FROM versions GROUP BY 1"))
        assert storage == {"packed": 1, "archived": 1, "loose": 1}
        assert check_integrity(home.conn, store).findings == []
        assert home.found("damson") == ["/plum"]


def stray(store):
    return store.save("http://ab.in/stray", b"plum", digest(b"plum"))


def test_a_crawler_asks_a_store_that_was_unavailable_before_it_asks_a_site_again(home, serve):
    site = serve({"/": html("Front", "fruit")})
    gateway = serve(fallback=lambda hit: Reply(status=403))
    home.configure(store__url=gateway.url("/pages"))
    home.add(site.url())
    crawler = Crawler(home.settings, Daemon(once=False))
    crawler.prepare(home.conn)

    def is_paused():
        try:
            crawler.work(home.conn)
        except StoreUnavailableError:
            return True
        return False

    while not is_paused():
        time.sleep(0.01)
    while not any(path.endswith("store.id") for path in gateway.paths):
        assert is_paused()
    assert is_paused()
    assert site.paths.count("/") == 1

    gateway.pages["/pages/store.id"] = Reply(b"1", headers={"ETag": '"1"'})
    assert [is_paused(), is_paused()] == [True, False]
    crawler.finish(None)


def test_a_store_that_would_overwrite_is_refused(home, serve):
    overwriting = serve(fallback=lambda hit: Reply(headers={"ETag": '"1"'}))
    with pytest.raises(StoreError, match="ignores If-None-Match"):
        use_bucket(home, overwriting.origin)


@pytest.mark.parametrize("url", ["pages", "gs://pages", "https://host", "https://a:b@host/pages"])
def test_a_bad_url_is_named(home, url):
    home.configure(store__url=url)
    with pytest.raises(NetcopyError, match=r"invalid setting store\.url"):
        Store(home.settings)
