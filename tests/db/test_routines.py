"""Functions and views are replaced from their sources, with no migration."""

import os
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from netcopy import db
from netcopy.db import connection, installation, sources
from netcopy.errors import NetcopyError
from tests.cli.processes import wait_for
from tests.support.home import Home
from tests.support.web import html

ROOT = Path(__file__).parents[2]
WEIGHTS, VIEWS, PARSER = "search/weights.sql", "reports/views.sql", "search/query_parser.sql"
EXTRA_TYPE = "\nCREATE TYPE extra AS (one integer);\n"  # cannot be replaced in place


class Checkout:
    """A copy of the SQL sources. Connecting through it is like running that netcopy."""

    def __init__(self, folder, home, monkeypatch):
        self.folder, self._home, self._monkeypatch = folder, home, monkeypatch
        others = shutil.ignore_patterns("*.py", "__pycache__", "web")
        shutil.copytree(ROOT / "netcopy", folder, ignore=others)

    def write(self, file, text):
        (self.folder / file).write_text(text)
        os.utime(self.folder / file, (time.time(),) * 2)  # finer than the file system's clock

    def append(self, file, text):
        self.write(file, (self.folder / file).read_text() + text)

    def set_answer(self, body):
        original = (ROOT / "netcopy" / WEIGHTS).read_text()
        self.write(WEIGHTS, f"{original}\nCREATE FUNCTION answer{body};\n")

    def raise_revision(self, by=1):
        revision, digest = (self.folder / sources.REVISION).read_text().split()
        self.write(sources.REVISION, f"{int(revision) + by} {digest}")

    def connect(self, **options):
        with self._monkeypatch.context() as patch:
            patch.setattr(sources, "PACKAGE", self.folder)
            patch.setattr(sources, "routines", sources.routines.__wrapped__)
            db.connect(self._home.settings, **options).close()


@pytest.fixture
def home(tmp_path, database_url):
    """With the real schema, unlike this folder's."""
    with closing(Home(tmp_path / "home", database_url)) as made:
        yield made


@pytest.fixture
def checkout(tmp_path, home, monkeypatch):
    return lambda name="edited": Checkout(tmp_path / name, home, monkeypatch)


def answer(home):
    return home.sql("SELECT answer()")[0][0]


def run_a_bot(home):
    home.sql(
        "WITH me AS (INSERT INTO bot (name, machine, pid) VALUES ('indexer', 'attic', 1)"
        " RETURNING id) SELECT pg_advisory_lock(bot_locks(), id) FROM me"
    )


def test_the_generated_files_are_current():
    hint = "run scripts/generate-schema"
    _, digest = (ROOT / "netcopy" / sources.REVISION).read_text().split()
    assert digest == sources.routines().digest, hint
    assert (ROOT / "schema.sql").read_text() == sources.schema(), hint


def test_every_definition_in_the_package_is_installed_and_has_its_own_signature():
    defining = {
        str(file.relative_to(sources.PACKAGE))
        for file in sources.PACKAGE.rglob("*.sql")
        if "\nCREATE " in "\n" + file.read_text().partition("-- name:")[0]
        and "migrations" not in file.parts
    }
    assert defining == {*sources.TABLES, *sources.ROUTINES}
    assert len(sources.routines().digests) == len(sources.routines().all)


def test_an_edited_ranking_constant_and_its_undoing_take_effect_beside_running_bots(
    home, publish, checkout
):
    publish({"/short": html("One", "plum"), "/long": html("Two", "plum " + "pear fig lime " * 9)})
    before = [result.score for result in home.search("plum")]
    run_a_bot(home)
    edited, original = checkout(), (ROOT / "netcopy" / WEIGHTS).read_text()

    edited.write(WEIGHTS, re.sub(r"(bm25_b\(\).*RETURN) [\d.]+", r"\1 0.9", original))
    edited.connect()
    assert [result.score for result in home.search("plum")] != before

    edited.write(WEIGHTS, original)
    edited.connect()
    assert [result.score for result in home.search("plum")] == before


def test_an_older_netcopy_never_puts_its_routines_back(home, checkout, caplog):
    connection._warn_once.cache_clear()
    older, newer = checkout("older"), checkout("newer")
    older.set_answer("() RETURNS integer RETURN 1")
    newer.set_answer("() RETURNS integer RETURN 2")
    newer.connect()
    assert "newer" not in caplog.text
    older.connect()
    assert answer(home) == 2
    assert "keeps SQL functions that are newer" in caplog.text

    newer.raise_revision()
    newer.connect()
    older.set_answer("() RETURNS integer RETURN 1")  # an old release that was installed later
    older.connect()
    assert answer(home) == 2


def test_or_replace_may_be_written_out(home, checkout):
    edited, other = checkout(), "\nCREATE OR REPLACE FUNCTION other() RETURNS integer RETURN 0;\n"
    original = (ROOT / "netcopy" / WEIGHTS).read_text()
    for value in (1, 2):
        mine = f"\nCREATE OR REPLACE FUNCTION answer() RETURNS integer RETURN {value};"
        edited.write(WEIGHTS, original + mine + other)
        edited.connect()
        assert answer(home) == value


def test_an_upgrade_waits_for_an_open_transaction_and_holds_up_no_search(
    home, checkout, database_url, caplog, monkeypatch
):
    monkeypatch.setattr(installation, "_RETRY_SECONDS", 0.2)
    edited = checkout()
    edited.append(WEIGHTS, f"{EXTRA_TYPE}CREATE FUNCTION answer() RETURNS integer RETURN 1;\n")
    with ThreadPoolExecutor() as threads:
        with psycopg.connect(database_url) as analyst:
            analyst.execute("SELECT count(*) FROM pages")
            upgrade = threads.submit(edited.connect)
            wait_for(lambda: "waits for a long query" in caplog.text)
            assert home.search("plum") == []
        upgrade.result(60)
    assert answer(home) == 1


def test_what_an_administrator_upgrades_stays_its_owners(postgres, tmp_path, monkeypatch):
    with postgres.database("") as url, psycopg.connect(url, autocommit=True) as admin:
        owner = f"owner_of_{admin.info.dbname}"
        admin.execute(f"CREATE ROLE {owner}; ALTER DATABASE {admin.info.dbname} OWNER TO {owner}")
        admin.execute(f"SET ROLE {owner}; {sources.schema()}")
        with closing(Home(tmp_path / "owned", url)) as owned:
            edited = Checkout(tmp_path / "edited", owned, monkeypatch)
            edited.append(WEIGHTS, EXTRA_TYPE)
            edited.connect()
        assert admin.execute("SELECT (NULL::netcopy_private.extra).one").rowcount == 1
        assert admin.execute("SELECT * FROM pages, search('plum')").fetchall() == []


def test_a_reconnecting_bot_replaces_nothing(home, checkout):
    edited = checkout()
    edited.set_answer("() RETURNS integer RETURN 1")
    edited.connect(start=False)
    assert home.sql("SELECT to_regproc('answer')") == [(None,)]


@pytest.mark.parametrize("also", ["", EXTRA_TYPE], ids=["in place", "from scratch"])
def test_grants_and_users_views_survive(home, publish, checkout, also):
    publish({"/plum": html("Plum", "A stone fruit.")})
    home.conn.execute(
        "GRANT SELECT ON pages TO pg_monitor; REVOKE EXECUTE ON FUNCTION search FROM PUBLIC;"
        "CREATE VIEW public.mine AS"
        " SELECT title FROM search('stone') JOIN pages USING (url, title);"
        "CREATE MATERIALIZED VIEW public.kept AS TABLE keywords"
    )
    edited = checkout()
    views = (edited.folder / VIEWS).read_text()
    edited.write(VIEWS, views.replace("\nFROM page_view;", ", id\nFROM page_view;"))
    edited.append(PARSER, also)
    edited.connect()

    assert home.sql("SELECT count(id) FROM pages") == [(2,)]
    assert home.sql("TABLE mine") == [("Plum",)]
    home.conn.execute("REFRESH MATERIALIZED VIEW kept")
    assert home.sql("SELECT FROM kept WHERE keyword = 'stone'")
    assert home.sql(
        "SELECT has_table_privilege('pg_monitor', 'pages', 'SELECT'),"
        " has_function_privilege('pg_monitor', 'search'::regproc, 'EXECUTE') AS may_search"
    ) == [(True, False)]


@pytest.mark.parametrize("more_arguments", ["", ", size integer DEFAULT 0"])
@pytest.mark.parametrize("has_view", [True, False])
def test_a_public_function_can_gain_columns_and_arguments(home, checkout, more_arguments, has_view):
    edited = checkout()

    def define(arguments, columns, values):
        function = f"public.fruit(name text{arguments}) RETURNS TABLE (label text{columns})"
        body = f"LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT {values}; END $$"
        original = (ROOT / "netcopy" / VIEWS).read_text()
        edited.write(VIEWS, f"{original}\nCREATE FUNCTION {function} {body};\n")
        edited.connect()

    define("", "", "'old ' || name")
    home.conn.execute("REVOKE ALL ON FUNCTION fruit FROM PUBLIC")
    home.conn.execute("GRANT EXECUTE ON FUNCTION fruit TO pg_monitor")
    if has_view:
        home.conn.execute("CREATE VIEW public.mine AS SELECT * FROM fruit('plum')")
    define(more_arguments, ", ripe boolean", "'new ' || name, true")

    assert home.sql("SELECT * FROM fruit('pear')") == [("new pear", True)]
    assert home.sql(
        "SELECT has_function_privilege(role, 'fruit'::regproc, 'EXECUTE')"
        " FROM unnest('{pg_monitor, pg_signal_backend}'::name[]) role"
    ) == [(True,), (False,)]
    assert len(home.sql("SELECT FROM pg_proc WHERE proname ~ '^fruit'")) == 1 + has_view
    if has_view:
        assert home.sql("TABLE mine") == [("new plum",)]


@pytest.mark.parametrize(
    "changed", ["() RETURNS text RETURN 'new'", "(text DEFAULT 'new') RETURNS text RETURN $1"]
)
def test_another_signature_replaces_the_old_one_once_the_bots_have_stopped(home, checkout, changed):
    edited = checkout()
    edited.set_answer("() RETURNS integer RETURN 1")
    edited.connect()
    run_a_bot(home)
    edited.set_answer(changed)
    with pytest.raises(NetcopyError, match=r"\(indexer on attic\); stop them first"):
        edited.connect()
    assert answer(home) == 1

    home.sql("SELECT pg_advisory_unlock_all()")
    edited.connect()
    assert answer(home) == "new"


@pytest.mark.parametrize("also", ["", EXTRA_TYPE], ids=["in place", "from scratch"])
def test_a_mistake_names_its_file_and_changes_nothing(home, checkout, also):
    edited = checkout()
    edited.set_answer("() RETURNS integer RETURN 1")
    edited.append(VIEWS, f"{also}\nCREATE VIEW wrong AS SELECT nonsense FROM page;")
    with pytest.raises(NetcopyError, match=r'views.sql.*VIEW wrong: column "nonsense" does not'):
        edited.connect()
    assert home.sql("SELECT to_regproc('answer')") == [(None,)]
    assert home.search("plum") == home.sql("TABLE pages") == []


def test_a_users_view_of_something_private_is_never_dropped(home, checkout):
    home.conn.execute("CREATE VIEW public.mine AS TABLE stored_file")
    edited = checkout()
    edited.append(PARSER, EXTRA_TYPE)
    with pytest.raises(NetcopyError, match=r"objects of yours .*\(view public.mine\)"):
        edited.connect()
    assert home.sql("TABLE mine") == []


def test_schema_sql_builds_a_database_that_needs_no_upgrade(postgres, home):
    with postgres.database("") as url, psycopg.connect(url, autocommit=True) as conn:
        conn.execute((ROOT / "schema.sql").read_bytes())
        written = "SELECT xmin::text FROM netcopy_private.installed_routines"
        before = conn.execute(written).fetchall()
        home.environ["NETCOPY_DATABASE_URL"] = url
        db.connect(home.settings).close()
        assert conn.execute(written).fetchall() == before
