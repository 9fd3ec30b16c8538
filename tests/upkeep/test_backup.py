import gzip
import threading

import pytest

from netcopy.errors import NetcopyError
from netcopy.store import Store
from netcopy.upkeep import bundle, checking
from netcopy.upkeep.backing_up import back_up
from netcopy.upkeep.restoring import restore
from tests.support.corpus import page, with_front
from tests.support.home import Home

# fmt: off
DERIVED_OR_PASSING = {
    "installation", "bot", "turn", "unwanted_file", "ready_to_parse", "ready_to_rank", "corpus",
    "language", "term", "word", "document", "vocabulary", "content", "likeness", "bucket", "gist",
    "association", "thesaurus_word", "template", "segment", "posting", "link", "standing",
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
    assert {name for (name,) in tables} == {*bundle.SAVED_TABLES, *DERIVED_OR_PASSING}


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
    assert checking.check(other.conn, Store(other.settings)).findings == []


def test_a_bad_backup_is_refused_and_a_good_one_can_follow(home, site, other, tmp_path):
    file = tmp_path / "backup"
    back_up(home.conn, Store(home.settings), file)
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
            restore(other.conn, Store(other.settings), file)
        assert other.sql("SELECT count(*) FROM page") == [(0,)]
    file.write_bytes(gzip.compress(good))
    assert restore(other.conn, Store(other.settings), file).versions == 11


def test_a_backup_made_while_the_bots_run_is_consistent(home, serve, other, tmp_path):
    home.configure(compressor__section_bytes=5000)
    site = serve(with_front({f"/{n}": page(n, size=300) for n in range(150)}))
    halfway, saved = threading.Event(), threading.Event()
    held = site.pages["/75"]
    site.pages["/75"] = lambda _: (halfway.set(), saved.wait(25), held)[-1]
    process = home.start("up", "--once", "--delay", "0", site.url())
    assert halfway.wait(60)
    file, versions = tmp_path / "backup", 0
    while versions < 75:
        versions, problems = back_up(home.conn, Store(home.settings), file)
        assert problems == []
    saved.set()
    while process.poll() is None:  # now the compressor is moving files, too
        assert back_up(home.conn, Store(home.settings), tmp_path / "later").problems == []
    process.communicate()
    assert (process.returncode, versions < 151) == (0, True)
    restore(other.conn, Store(other.settings), file)
    report = checking.check(other.conn, Store(other.settings))
    assert (report.verified, report.findings) == (versions, [])
    other.up()  # although the backup was taken in the middle of a crawler's turn
    assert list(other.states().values()).count("indexed") == 150
