import os
import shutil
from contextlib import closing

import pytest

from netcopy.crawler.seeds import manage
from netcopy.errors import NetcopyError
from netcopy.store import Store, pack_format
from netcopy.store.versions import read_version
from netcopy.upkeep.backup import create_backup
from netcopy.upkeep.check import check_integrity
from netcopy.upkeep.recover import recover_from_store
from netcopy.upkeep.restore import restore_backup
from tests.support.home import Home
from tests.support.page_store import assert_no_missing_or_stray_file, corrupt
from tests.support.web import Reply


@pytest.fixture
def reborn(home, postgres, schema_template):
    """The same folder, with an empty database."""
    with (
        postgres.database(f"TEMPLATE {schema_template}") as url,
        closing(Home(home.folder, url)) as other,
    ):
        yield other


def recover(home):
    return recover_from_store(home.conn, Store(home.settings))


def histories(home):
    """Each page's bodies in order, with their types."""
    store, found = Store(home.settings), {}
    for row in home.sql("SELECT * FROM version WHERE digest IS NOT NULL ORDER BY fetched_at"):
        url, body, headers = read_version(home.conn, store, row.id)
        found.setdefault(url, []).append((body, dict(headers)["Content-Type"], row.change))
    return found


def test_one_command_rebuilds_pages_history_and_search(home, site, reborn):
    reborn.conn.close()  # which would count as another process
    done = reborn.run("recover")
    assert done.returncode == 0, done.stderr
    assert done.stdout == "Recovered 11 versions of 9 pages\n"
    assert reborn.run("recover").stdout == "Recovered 0 versions of 0 pages\n"
    with closing(Home(home.folder, reborn.settings.database.url)) as again:
        assert histories(again) == histories(home)
        assert set(again.found("kiwi")) == {*home.found("kiwi"), "/2"}
        assert check_integrity(again.conn, Store(again.settings)).findings == []
        packs = "SELECT path, kind, dead_bytes, dead_records FROM pack ORDER BY path"
        assert again.sql(packs) == home.sql(packs)


def test_a_recovered_home_goes_on_crawling_archiving_and_purging(home, site, reborn):
    recover(reborn)
    site.pages["/1"] += "<p>damson"
    reborn.up(site.url())
    reborn.recrawl()
    reborn.archive()
    assert reborn.found("damson") == ["/1"]
    assert [len(bodies) for _, bodies in sorted(histories(reborn).items())] == [
        *(1, 1, 3, 1, 2, 1, 1, 1, 1)
    ]
    manage.purge(
        reborn.conn, reborn.settings, manage.remove(reborn.conn, reborn.settings, site.url("/3"))
    )
    store = Store(reborn.settings)
    for (path,) in reborn.sql("SELECT path FROM pack"):
        assert site.url("/3") not in repr(pack_format.read_index(store, path))
    assert_no_missing_or_stray_file(reborn)


def test_files_that_were_due_for_deletion_add_no_version(home, site, reborn, monkeypatch):
    monkeypatch.setattr(Store, "discard", lambda *_: None)
    home.configure(compressor__section_bytes=1000, archiver__max_chain=3)
    first = site.pages["/1"]
    for edit in ("<p>one", "", "<p>two", ""):
        site.pages["/1"] = first + edit
        home.recrawl()
        home.compress()
        home.archive()
    monkeypatch.undo()
    before = histories(home)
    assert recover(reborn).problems == []
    reborn.index()
    reborn.archive()
    assert histories(reborn) == before


def test_what_a_crawl_has_fetched_since_the_loss_stays_current(home, site, reborn):
    site.pages["/1"] += "<p>damson"
    reborn.up(site.url("/1"), max_pages=1)
    recover(reborn)
    reborn.index()
    assert [change for *_, change in histories(reborn)[site.url("/1")]] == [
        *("created", "minor", "minor")
    ]
    assert reborn.found("damson") == ["/1"]


def test_a_file_without_a_label_comes_back_if_its_history_names_it(home, publish, reborn):
    site = publish({"/kept": "plum", "/other": "pear"})
    site.pages["/kept"] = "damson"
    home.recrawl()
    home.archive()
    for file in filter(lambda path: path.is_file(), (home.folder / "netcopy").rglob("*")):
        os.removexattr(file, "user.netcopy")
    done = recover(reborn)
    assert (done.versions, done.unlabelled, done.problems) == (2, 2, [])
    assert [body for body, *_ in histories(reborn)[site.url("/kept")]] == [b"plum", b"damson"]


def test_damage_is_named_and_the_rest_is_recovered(home, site, reborn):
    [(loose,)] = home.sql("SELECT path FROM version WHERE path IS NOT NULL")
    corrupt(home.folder / loose)
    (home.folder / "packs" / "junk.pack").write_text("junk")
    done = recover(reborn)
    assert done.versions == 10
    assert [problem.split()[0] for problem in done.problems] == [
        str(home.folder / path) for path in ("packs/junk.pack", loose)
    ]


def test_a_restored_page_has_its_label(home, publish, reborn, tmp_path, postgres, schema_template):
    latin = Reply("café".encode("latin-1"), headers={"Content-Type": "text/plain; charset=latin1"})
    publish({"/notes": latin})
    before = histories(home)
    backup = create_backup(home.conn, Store(home.settings), tmp_path / "backup.tar").file
    shutil.rmtree(home.folder / "netcopy")
    with (
        postgres.database(f"TEMPLATE {schema_template}") as url,
        closing(Home(home.folder, url)) as restored,
    ):
        restore_backup(restored.conn, Store(restored.settings), backup)
    recover(reborn)
    assert histories(reborn) == before


def test_it_refuses_to_run_beside_a_bot(home):
    with (
        closing(Home(home.folder, home.settings.database.url)),
        pytest.raises(NetcopyError, match="stop them first"),
    ):
        recover(home)
