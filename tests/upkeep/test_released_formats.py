"""Every later netcopy must open these backups. Add one for each new format, and change none.

Each has loose, packed and archived versions, a pack of every codec, a deletion, a redirect, a
rendering, a login, a focus, an outage and traffic. The JSON file beside it holds what its home
then answered. `scripts/add-backup-fixture` makes the pair for a new format.

format_1_index.json.xz holds the index that the first release made of its backup, and its views.
"""

import hashlib
import json
import lzma
import tarfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
import zstandard

from netcopy.db import installation
from netcopy.indexer.bot import Indexer
from netcopy.store import Store
from netcopy.store.versions import read_version
from netcopy.upkeep.backup import create_backup
from netcopy.upkeep.check import check_integrity
from netcopy.upkeep.restore import restore_backup
from tests.support.home import Home

TESTS = Path(__file__).parents[1]
RELEASED = Path(__file__).with_name("released")
SHA256 = {
    "db/format_1.sql": ("ee09764aa103e9526aa35981713b3d20a7864e596bb90797a89523dcbb99b6d2"),
    "upkeep/released/format_1.json": (
        "98a5e45648d0aa885ce62b12a8a2ba22729034fb9184054d2a147d033f5a6817"
    ),
    "upkeep/released/format_1.tar.xz": (
        "d67bdf925ae4437bcbfaeaf6a17d44bc1866e9be374ba6ae7f333d44696f937d"
    ),
    "upkeep/released/format_1_index.json.xz": (
        "23c2826a279ca8f269013d594aa614469de5cdf912f67df0d626cd854b6c9890"
    ),
}


def assert_matches(home, expected_file):
    expected = json.loads(expected_file.read_text())
    store = Store(home.settings)
    assert check_integrity(home.conn, store).findings == []
    kept = home.sql("SELECT id FROM version WHERE digest IS NOT NULL")
    bodies = [read_version(home.conn, store, row.id).body for row in kept]
    assert sorted(hashlib.sha256(body).hexdigest() for body in bodies) == expected["bodies"]
    for statement, rows in expected["rows"].items():
        as_text = f"SELECT each::text FROM ({statement}) each"
        assert sorted(text for (text,) in home.sql(as_text)) == rows, statement
    for query, url in expected["first results"].items():
        assert home.search(query)[0].url == url


def make_format_1_home(url, folder):
    """Uses none of today's code. A backup has no index, so the pages are queued for the indexer."""
    with tarfile.open(RELEASED / "format_1.tar.xz") as archive:
        members = {each.name: archive.extractfile(each).read() for each in archive}
    for name, content in members.items():
        if name.startswith("home/"):
            file = folder / name.removeprefix("home/")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
    with psycopg.connect(url, autocommit=True) as conn:
        conn.execute((TESTS / "db/format_1.sql").read_bytes())
        conn.execute("SET search_path = netcopy_private, public")
        conn.execute("SET session_replication_role = replica")  # no triggers fire
        for table, columns in json.loads(members["manifest.json"])["columns"].items():
            rows = zstandard.ZstdDecompressor().stream_reader(members[f"tables/{table}.zst"])
            names = ", ".join(f'"{column}"' for column in columns)
            with conn.cursor().copy(f"COPY {table} ({names}) FROM STDIN") as copy:
                copy.write(rows.readall())
        conn.execute(
            "INSERT INTO ready_to_parse (page_id)"
            " SELECT id FROM page WHERE state = 'fetched' AND role = 'page' ORDER BY id"
        )
        assert conn.execute("SELECT format FROM installation").fetchall() == [(1,)]


def add_format_1_index(url, tables):
    with psycopg.connect(url, autocommit=True) as conn:
        conn.execute("SET search_path = netcopy_private")
        for table, rows in tables.items():
            conn.execute(f"DELETE FROM {table}")
            with conn.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                copy.write(rows)
        conn.execute("SELECT setval('document_id_seq', (SELECT max(id) FROM document))")
        conn.execute("DELETE FROM ready_to_parse")


@pytest.mark.parametrize("name", SHA256)
def test_a_released_fixture_is_unchanged(name):
    assert hashlib.sha256((TESTS / name).read_bytes()).hexdigest() == SHA256[name]


def test_the_current_format_has_its_backup():
    assert (RELEASED / f"format_{installation.FORMAT}.tar.xz").exists()


@pytest.mark.parametrize("backup", sorted(RELEASED.glob("*.tar.xz")), ids=lambda file: file.name)
def test_a_released_backup_restores_completely(home, backup):
    done = home.run("restore", backup)
    assert done.returncode == 0, done.stderr
    assert_matches(home, backup.with_name(backup.name.replace(".tar.xz", ".json")))


def test_a_format_1_database_upgrades_with_all_its_data(postgres, tmp_path):
    with postgres.database("") as url:
        make_format_1_home(url, tmp_path)
        with closing(Home(tmp_path, url)) as home:
            assert home.sql("SELECT format FROM installation") == [(installation.FORMAT,)]
            home.index()
            assert_matches(home, RELEASED / "format_1.json")


def test_a_format_1_index_answers_before_and_throughout_its_rebuild(
    postgres, tmp_path, monkeypatch
):
    index = json.loads(lzma.decompress((RELEASED / "format_1_index.json.xz").read_bytes()))
    first = json.loads((RELEASED / "format_1.json").read_text())["first results"]
    first |= dict.fromkeys(('"grow under glass"', "intitle:greenhouse"), first["tomatoes"])

    def check():
        assert {query: home.search(query)[0].url for query in first} == first
        assert home.search("tomatoes glass")[0].snippet == "⟦Tomatoes⟧ grow under ⟦glass⟧."
        assert home.found('"glass under"') == home.found("tomatoes -glass") == []
        assert len(home.search("harvest", limit=50)) == 13
        checked.append(home.sql("SELECT min(id) FROM document")[0][0])

    with postgres.database("") as url:
        make_format_1_home(url, tmp_path)
        add_format_1_index(url, index["tables"])
        with closing(Home(tmp_path, url)) as home:
            checked = []
            check()
            for statement, rows in index["rows"].items():
                assert list(map(list, home.sql(statement))) == rows, statement

            work = Indexer.work
            monkeypatch.setattr(Indexer, "work", lambda *given: (work(*given), check())[0])
            home.configure(indexer__batch_pages=4)
            home.index()
            assert len(set(checked)) > 3
            assert checked[-1] > 21  # every document is a new one
            assert_matches(home, RELEASED / "format_1.json")


def test_a_restore_that_was_killed_before_its_index_was_built_is_finished_by_the_next(home):
    backup = RELEASED / "format_1.tar.xz"
    restore_backup(home.conn, Store(home.settings), backup)
    home.conn.execute("UPDATE page SET visits = visits + 1")
    other = create_backup(home.conn, Store(home.settings), home.folder / "other.tar").file
    assert "has pages already" in home.run("restore", other).stderr
    assert home.run("restore", backup).returncode == 0
    assert_matches(home, RELEASED / "format_1.json")
    assert "has pages already" in home.run("restore", backup).stderr
