import os
import shutil
import threading
from contextlib import ExitStack, closing
from datetime import UTC, datetime

import pytest

from netcopy import db
from netcopy.crawler.seeds import manage
from netcopy.errors import NetcopyError
from netcopy.store import Store, delta_chains, digest, labels, pack_format
from netcopy.store.versions import read_version
from netcopy.upkeep.backup import create_backup
from netcopy.upkeep.check import check_integrity
from netcopy.upkeep.recover import recover_from_store
from netcopy.upkeep.restore import restore_backup
from tests.support.corpus import page, with_front
from tests.support.home import Home
from tests.support.page_store import assert_no_missing_or_stray_file, corrupt
from tests.support.web import Reply, redirect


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


def test_it_waits_for_a_process_that_is_about_to_end(home):
    threading.Timer(0.5, db.connect(home.settings).close).start()
    assert recover(home).problems == []


def test_it_refuses_to_run_beside_a_bot(home, monkeypatch):
    monkeypatch.setattr("netcopy.upkeep.check.WORKERS_STOP_SECONDS", 0)
    with (
        closing(Home(home.folder, home.settings.database.url)),
        pytest.raises(NetcopyError, match="stop them first"),
    ):
        recover(home)


def test_it_runs_after_a_crawler_was_killed(home, serve):
    asked, answer = threading.Event(), threading.Event()
    site = serve({"/": lambda _: (asked.set(), answer.wait(25), "plum")[-1]})
    home.configure(crawler__lease=3)
    home.add(site.url())
    crawler = home.start("crawler", "--once")
    assert asked.wait(60)
    crawler.kill()
    crawler.wait()
    answer.set()
    assert home.sql("SELECT count(*) FROM host_lease") == [(1,)]
    home.conn.close()
    done = home.run("recover")
    assert done.returncode == 0, done.stderr


@pytest.fixture
def snapshot(home, postgres):
    """Copies the database as it is. The copy shares the store."""
    with ExitStack() as stack:

        def take():
            [(name,)] = home.sql("SELECT current_database()")
            home.conn.close()
            url = stack.enter_context(postgres.database(f"TEMPLATE {name}"))
            home.conn = db.connect(home.settings)
            return stack.enter_context(closing(Home(home.folder, url)))

        yield take


def live(home, site, steps):
    """`c` compresses, `a` archives, and a digit is an edition that most pages change to."""
    home.configure(compressor__section_bytes=10**9 if "c" not in steps else 1)
    for step in steps:
        if step.isdigit():
            site.pages |= {f"/{n}": page(n, f"<p>kiwi {step}", size=100) for n in range(1, 4)}
            home.recrawl()
        else:
            {"a": home.archive, "c": home.compress}[step]()


def assert_keeps_all(recovered, expected):
    """Also once the bots have deleted what they take for garbage."""
    recovered.configure(compressor__section_bytes=1)
    for bot in (recovered.index, recovered.archive, recovered.compress):
        bot()
        assert histories(recovered) == expected
    assert check_integrity(recovered.conn, Store(recovered.settings)).findings == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("1", "c"),  # loose files are packed
        ("1c", "2ac"),  # a pack is rewritten
        ("12a", "3a"),  # a chain is rewritten
        ("12ac", "3ac4"),
        ("1", "2a3a"),  # a file's name is reused
        ("1", "2a1a"),  # and for the same bytes
        ("12a", "c"),  # a chain's base moves
    ],
)
@pytest.mark.parametrize("older_by", ["snapshot", "backup"])
def test_an_older_database_catches_up_with_the_store(
    home, publish, snapshot, reborn, tmp_path, before, after, older_by
):
    site = publish({f"/{n}": page(n, "<p>kiwi 1", size=100) for n in range(4)})
    live(home, site, before)
    if older_by == "snapshot":
        older = snapshot()
        live(home, site, after)
    else:
        backup = create_backup(home.conn, Store(home.settings), tmp_path / "backup").file
        live(home, site, after)
        restore_backup((older := reborn).conn, Store(older.settings), backup)
    expected = histories(home)
    done = recover(older)
    assert (done.problems, done.still_lost, done.unlabelled) == ([], 0, 0)
    assert recover(older).versions == 0
    assert_keeps_all(older, expected)


def test_an_older_database_does_not_delete_what_it_had_not_committed(home, site, snapshot):
    older = snapshot()
    live(home, site, "1c")
    for (path,) in home.sql("SELECT path FROM pack"):
        older.conn.execute("INSERT INTO unwanted_file (path, writer) VALUES (%s, 1)", (path,))
    expected = histories(home)
    recover(older)
    assert_keeps_all(older, expected)


def test_a_lost_version_takes_a_copy_with_another_time(home, publish, snapshot, reborn):
    publish({"/a": "plum"})
    expected, older = histories(home), snapshot()
    recover(reborn)  # whose times are the labels'
    reborn.configure(compressor__section_bytes=1)
    reborn.compress()
    done = recover(older)
    assert (done.versions, done.found_again) == (0, 2)
    assert_keeps_all(older, expected)


def test_what_the_store_has_lost_is_counted_and_a_purge_is_not_undone(home, publish, monkeypatch):
    site = publish({"/a": "plum", "/b": "pear"})
    with monkeypatch.context() as interrupted:
        interrupted.setattr("netcopy.store.purge.collect_garbage", lambda *_: True)
        manage.purge(
            home.conn, home.settings, manage.remove(home.conn, home.settings, site.url("/a"))
        )
    next((home.folder / "netcopy").rglob("b")).unlink()
    done = recover(home)
    assert (done.versions, done.still_lost) == (0, 1)


def test_no_changed_byte_of_a_chain_becomes_history(home, publish, reborn):
    site = publish({"/p": "price 100"})
    for price in range(2):
        site.pages["/p"] = f"another price, {price}, is asked for it"
        home.recrawl()
    home.archive()
    good = {row.digest for row in home.sql("SELECT digest FROM version")}
    [(path,)] = home.sql("SELECT path FROM chain")
    file, kept = home.folder / path, set()
    oldest = delta_chains.read(Store(home.settings), path).entries[-1].delta
    end = file.read_bytes().index(oldest) + len(oldest)
    for position in range(len(delta_chains.SIGNATURE), end, 3):
        corrupt(file, position)
        with reborn.conn.transaction(force_rollback=True):
            problems = recover(reborn).problems
            found = {row.digest for row in reborn.sql("SELECT digest FROM version")}
        corrupt(file, position)
        assert found <= good
        assert bool(problems) == (found != good)
        kept.add(len(good - found))
    assert kept >= {1, 2}


def test_no_changed_byte_of_a_label_is_believed():
    label = labels.encode("http://a.test/", datetime.now(UTC), [], digest(b""))
    assert labels.decode(label, digest(b"")).url == "http://a.test/"
    for at, byte in enumerate(label):
        assert not labels.decode(label[:at] + bytes([byte ^ 1]) + label[at + 1 :], digest(b""))


@pytest.mark.parametrize("is_archived", [False, True])
def test_captures_of_one_second_keep_their_order(home, reborn, tmp_path, is_archived):
    bodies = [b"one", b"two", b"three", b"four"]
    with (warc := tmp_path / "a.warc").open("wb") as file:
        for body in bodies:
            file.write(
                b"WARC/1.0\r\nWARC-Type: resource\r\nWARC-Target-URI: http://a.test/p\r\n"
                b"WARC-Date: 2020-01-01T00:00:00Z\r\nContent-Type: text/plain\r\n"
                b"Content-Length: %d\r\n\r\n%b\r\n\r\n" % (len(body), body)
            )
    assert home.run("import", "--no-index", warc).returncode == 0
    if is_archived:
        home.archive()
    assert recover(reborn).problems == []
    assert [body for body, *_ in histories(reborn)["http://a.test/p"]] == bodies
    times = "SELECT fetched_at FROM version ORDER BY 1"
    assert reborn.sql(times) == home.sql(times)


def test_a_label_from_a_slow_clock_loses_no_history(home, publish, reborn):
    site = publish({"/a": "plum"})
    site.pages["/a"] = "damson"
    home.recrawl()
    home.archive()
    [new] = home.sql("SELECT * FROM version WHERE path IS NOT NULL AND url = %s", site.url("/a"))
    label = labels.encode(new.url, datetime(2020, 1, 1, tzinfo=UTC), new.headers, new.digest)
    Store(home.settings).write_label(new.path, label)
    assert recover(reborn).problems == []
    assert [body for body, *_ in histories(reborn)[new.url]] == [b"plum", b"damson"]


def test_a_seed_finds_out_that_an_unlinked_page_is_gone(home, publish, reborn):
    site = publish({"/a": page("a", "<p>plum"), "/secret": page("s", "<p>plum")})
    del site.pages["/secret"]
    site.pages["/"] = with_front({"/a": ""})["/"]
    recover(reborn)
    reborn.up()
    assert sorted(reborn.found("plum")) == ["/a", "/secret"]
    reborn.up(site.url())
    reborn.recrawl()
    assert reborn.found("plum") == ["/a"]


def test_a_seed_adopts_what_its_redirect_leads_to(home, publish, reborn):
    site = publish({"/secret": page("s", "<p>plum")})
    site.pages |= {"/": "front", "/old/": redirect("/"), "/secret": Reply(status=410)}
    recover(reborn)
    reborn.up(site.url("/old/"))
    reborn.up()
    assert reborn.found("plum") == []


def test_filters_apply_to_recovered_pages(home, publish, reborn):
    site = publish({path: page(path, "<p>plum", size=50) for path in ("/a", "/b", "/hr/pay")})

    def found():
        reborn.up()
        return sorted(reborn.found("plum"))

    reborn.configure(crawler__blocklist='["/hr/"]')
    recover(reborn)
    reborn.index()
    assert sorted(reborn.found("plum")) == ["/a", "/b"]
    reborn.configure(crawler__blocklist='["/b"]')
    assert found() == ["/a", "/hr/pay"]
    reborn.add(site.url(), exclude=("/a",))
    assert found() == ["/hr/pay"]
    reborn.add(site.url(), exclude=("/hr/*",))
    assert found() == ["/a"]


def test_a_repair_labels_the_loose_files_of_format_1(home, publish, reborn):
    publish({"/a": "plum"})
    for file in filter(lambda path: path.is_file(), (home.folder / "netcopy").rglob("*")):
        os.removexattr(file, "user.netcopy")
    assert "would miss 2 loose files" in home.run("check").stderr
    assert "Labelled 2 loose files" in home.run("check", "--repair").stderr
    recover(reborn)
    assert histories(reborn) == histories(home)
