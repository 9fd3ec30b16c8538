import gzip
import threading

import pytest

from netcopy import daemon, db
from netcopy.crawler.seeds import manage
from netcopy.errors import NetcopyError
from netcopy.store import Store
from netcopy.upkeep import backup_format
from netcopy.upkeep.backup import create_backup
from netcopy.upkeep.check import check_integrity
from netcopy.upkeep.restore import restore_backup
from tests.store.test_s3_client import Bucket
from tests.support.corpus import page, with_front
from tests.support.home import Home
from tests.support.page_store import corrupt, files, prose

# fmt: off
DERIVED_OR_TRANSIENT = {
    "installation", "installed_routines", "bot", "host_lease", "unwanted_file",
    "ready_to_parse", "ready_to_rank", "corpus",
    "language", "word", "compound", "dictionary", "document", "term_vector", "token_stream",
    "scanned_page",
    "outline", "text_chunk", "signature", "lsh_bucket", "association", "thesaurus_word", "template",
    "changed_text",
    "segment", "posting_block", "dense_list", "link", "top_terms", "inlink_summary",
    "ready_to_embed", "embedding_model", "page_vector", "centroid", "word_vector",
    "visitor_key", "hit", "ready_to_count",
    "web_secret", "web_session", "web_ticket", "opensearch", "ready_to_feed", "sample",
}
# fmt: on


@pytest.fixture
def other(tmp_path, postgres, schema_template):
    with postgres.database(f"TEMPLATE {schema_template}") as url:
        made = Home(tmp_path / "other", url)
        yield made
        made.close()


def test_every_table_is_saved_or_known_to_need_no_saving(home):
    tables = home.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'netcopy_private'")
    assert {name for (name,) in tables} == {*backup_format.SAVED_TABLES, *DERIVED_OR_TRANSIENT}


def test_a_restored_home_has_everything_and_goes_on(home, site, other, all_versions, tmp_path):
    (home.folder / "netcopy.toml").write_text("[crawler]\ncontact = 'ops@example.org'\n")
    file = tmp_path / "backup.tar"
    assert home.run("backup", file).returncode == 0
    assert file.stat().st_mode & 0o777 == 0o600
    done = other.run("restore", file)
    assert done.returncode == 0, done.stderr

    assert all_versions(other) == all_versions(home)
    for view in ("pages", "versions", "links", "keywords"):
        statement = f"SELECT * FROM {view} ORDER BY 1, 2"
        assert other.sql(statement) == home.sql(statement)
    assert other.search("kiwi") == home.search("kiwi")
    assert other.settings.crawler.contact == "ops@example.org"
    assert "has pages already" in other.run("restore", file).stderr

    site.pages["/4"] += '<p>sloe <a href="/new"></a>'
    site.pages["/new"] = page("new", "<p>sloe")
    other.recrawl()
    other.archive()
    assert sorted(other.found("sloe")) == ["/4", "/new"]
    assert check_integrity(other.conn, Store(other.settings)).findings == []


def test_a_bad_backup_is_refused_and_a_good_one_can_follow(home, site, other, tmp_path):
    file = tmp_path / "backup"
    create_backup(home.conn, Store(home.settings), file)
    good = file.read_bytes()
    for content, cause in {
        good[: good.rindex(b"././@PaxHeader")]: "cut short",
        good[: len(good) // 2]: "damaged|cut short",
        good.replace(b"<p>edited", b"<p>EDITED"): "is damaged",
        b"hello": "no backup",
        b"": "no backup",
    }.items():
        file.write_bytes(content)
        with pytest.raises(NetcopyError, match=cause):
            restore_backup(other.conn, Store(other.settings), file)
        assert other.sql("SELECT count(*) FROM page") == [(0,)]
    with pytest.raises(NetcopyError, match=f"cannot restore {tmp_path}: Is a directory"):
        restore_backup(other.conn, Store(other.settings), tmp_path)
    file.write_bytes(gzip.compress(good))
    assert restore_backup(other.conn, Store(other.settings), file).versions == 11


def test_a_backup_made_while_the_bots_run_is_consistent(
    home, serve, other, all_versions, tmp_path, monkeypatch
):
    """It begins in the middle of a crawler's lease, and files of each kind then lose their rows."""
    home.configure(compressor__section_bytes=1000)
    site = serve(with_front({f"/{n}": page(n, size=300) for n in range(8)}))
    home.add(site.url())
    home.crawl()
    for _ in range(2):
        home.archive()
        home.compress()
        site.pages["/1"] += "<p>edited"
        manage.recrawl(home.conn, home.settings, site.url("/1"))
        home.crawl()
    before = all_versions(home)
    named = dict(home.sql("SELECT path, storage FROM stored_file"))

    asked, answer, add = threading.Event(), threading.Event(), backup_format.add
    site.pages["/2"] = lambda _: (asked.set(), answer.wait(25), page("new"))[-1]
    manage.recrawl(home.conn, home.settings, site.url("/2"))
    crawler = home.start("crawler", "--once")
    assert asked.wait(60)

    def add_after_the_bots(*member):
        if not answer.is_set():  # the snapshot is taken, and nothing is copied yet
            answer.set()
            assert crawler.wait() == 0
            home.archive()
            home.compress()
        add(*member)

    monkeypatch.setattr(backup_format, "add", add_after_the_bots)
    assert create_backup(home.conn, Store(home.settings), tmp_path / "backup").problems == []
    home.compress()
    assert {named[path] for path in named.keys() - files(home)} == {"loose", "packed", "archived"}

    restore_backup(other.conn, Store(other.settings), tmp_path / "backup")
    assert all_versions(other) == before
    assert check_integrity(other.conn, Store(other.settings)).findings == []
    other.crawl()  # the interrupted lease is taken again
    assert [v for _, v in all_versions(other)][-1].body == page("new").encode()


def test_a_backup_of_a_damaged_pack_says_so_and_spares_the_last_one(home, page_store, tmp_path):
    version = page_store.put("http://a.test/", prose(1))
    home.compress()
    good = create_backup(home.conn, page_store.store, tmp_path / "backup").file.read_bytes()
    corrupt(pack := page_store.file_of(version))
    made = create_backup(home.conn, Store(home.settings), tmp_path / "backup")
    assert made == (tmp_path / "backup.damaged", 1, [f"the pack {pack} is damaged"])
    assert (tmp_path / "backup").read_bytes() == good


def test_an_interrupted_restore_into_a_bucket_can_be_repeated(
    home, publish, serve, other, all_versions, tmp_path
):
    paths = ("/about", "/about.page", "/v1.2/x.html", "/v1_2/x.html", "/z")
    publish({path: page(path) for path in paths})
    backup = create_backup(home.conn, Store(home.settings), tmp_path / "backup").file
    (cut := tmp_path / "cut").write_bytes(backup.read_bytes().rpartition(b"././@PaxHeader")[0])
    url = serve(fallback=(bucket := Bucket())).url("/pages")
    other.configure(store__url=url, store__access_key="a", store__secret_key="b")
    with pytest.raises(NetcopyError, match="cut short"):
        restore_backup(other.conn, Store(other.settings), cut)
    restore_backup(other.conn, Store(other.settings), backup)
    assert all_versions(other) == all_versions(home)
    assert len(bucket.objects) == len(files(home))


def test_a_restore_is_not_taken_for_unfinished_once_the_home_is_in_use(
    home, publish, other, tmp_path
):
    site = publish({"/a": page("a")})
    backup = create_backup(home.conn, Store(home.settings), tmp_path / "backup").file
    restore_backup(other.conn, Store(other.settings), backup)
    manage.remove(other.conn, other.settings, site.url("/a"))
    with pytest.raises(NetcopyError, match="has pages already"):
        restore_backup(other.conn, Store(other.settings), backup)


def test_a_command_indexes_though_a_killed_ones_worker_still_lingers(home, publish):
    site = publish({"/p": "<p>plum"})
    with db.connect(home.settings) as lingering:
        lingering.execute(daemon._queries.register, ("indexer", "here", 1))
        assert home.run("remove", "--purge", site.url("/p")).returncode == 0
    assert home.sql("TABLE ready_to_parse") == []
