import errno
import json
import os
from bisect import bisect

import pytest

from netcopy.crawler.seeds import manage
from netcopy.reports.history import History
from netcopy.store import Store, StoreError, delta_chains
from netcopy.upkeep.check import check_integrity, drop_damaged, quarantine_orphans, refetch_damaged
from tests.support.page_store import corrupt, prose


def check(home):
    return check_integrity(home.conn, Store(home.settings))


def file_of(home, storage):
    [(path,)] = home.sql("SELECT min(path) FROM stored_file WHERE storage = %s", storage)
    return home.folder / path


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def test_an_intact_store_passes(home, site):
    done = home.run("check")
    assert (done.returncode, done.stdout) == (0, "")
    assert "11 versions verified, 0 damaged, 0 orphaned files" in done.stderr


@pytest.mark.parametrize("damage", [flip_a_bit, os.remove])
@pytest.mark.parametrize("storage", ["loose", "packed"])
def test_damage_is_named_and_fetching_again_repairs_it(home, site, all_versions, storage, damage):
    home.archive()
    before = all_versions(home)
    file = file_of(home, storage)
    damage(file)
    report = check(home)
    assert report.has_damage
    assert all(str(file) in finding.problem for finding in report.findings)

    assert refetch_damaged(home.conn, report) > 0
    home.up()
    gone = site.url("/2")  # which cannot be fetched again
    assert {f.url for f in check(home).damaged_versions.values()} <= {gone}
    drop_damaged(home.conn, check(home))
    home.configure(compressor__section_bytes=1000)
    home.compress()
    assert check(home).findings == []
    assert [v for v in all_versions(home) if v[1].url != gone] == [
        v for v in before if v[1].url != gone
    ]
    assert len(home.found("kiwi")) == 7


def test_damaged_history_can_only_be_dropped(home, site):
    file_of(home, "archived").write_bytes(b"junk")
    done = home.run("check", "--repair", "--json")
    assert done.returncode == 1
    assert [(row["kind"], row["url"]) for row in json.loads(done.stdout)] == [
        ("damaged", site.url("/1"))
    ]
    assert "1 version cannot be fetched again" in done.stderr
    assert "Gave up 1 version" in home.run("check", "--forget").stderr
    assert (check(home).verified, check(home).findings) == (10, [])


def test_orphans_are_quarantined_unless_their_rows_may_be_uncommitted(home, site):
    for name in ("old", "new"):
        (home.folder / "netcopy" / name).write_text(name)
    os.utime(home.folder / "netcopy" / "old", (0, 0))
    done = home.run("check", "--repair")  # the test's own connection counts as a process at work
    assert done.returncode == 0
    assert "no row names netcopy/new" in done.stdout
    assert [file.read_text() for file in home.folder.glob("lost+found/*/netcopy/*")] == ["old"]
    assert check(home).orphans == ["netcopy/new"]


def test_a_page_whose_current_version_is_dropped_has_the_one_before(home, page_store, serve):
    site = serve({"/": "plum"})
    home.add(site.url())
    home.crawl()
    site.pages["/"] = "pear"
    manage.recrawl(home.conn, home.settings, None)
    home.crawl()
    [(current,)] = home.sql("SELECT version_id FROM page WHERE role = 'page'")
    page_store.file_of(current).unlink()
    drop_damaged(home.conn, check(home))
    history = History(home.conn, home.settings, site.url())
    assert history.read(history.last_copy).body == b"plum"
    site.pages["/"] = "sloe"
    home.crawl()
    assert (check(home).verified, check(home).has_damage) == (2, False)


def test_a_disk_that_is_not_mounted_is_not_reported_as_damage(home, page_store, tmp_path):
    page_store.put("http://a.test/", b"plum")
    (home.folder / "netcopy").rename(tmp_path / "away")
    (home.folder / "netcopy").symlink_to(tmp_path / "disk")
    with pytest.raises(StoreError, match="is its disk mounted"):
        check(home)


def test_an_orphan_on_another_disk_is_quarantined(home, page_store, monkeypatch):
    def across_disks(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    os.utime(home.folder / page_store.store.save("http://a.test/stray", b"plum", b""), (0, 0))
    monkeypatch.setattr(os, "rename", across_disks)
    assert quarantine_orphans(home.conn, page_store.store, check(home)) == 1
    assert [file.read_text() for file in home.folder.glob("lost+found/**/stray")] == ["plum"]
    assert check(home).findings == []


def test_a_changed_byte_of_a_chain_costs_only_the_versions_from_there_on(home, page_store):
    for number in range(5):
        page_store.put("http://a.test/", prose(number, 20), days_ago=9 - number)
    home.archive()
    file = file_of(home, "archived")
    content, path = file.read_bytes(), str(file.relative_to(home.folder))
    deltas = [each.delta for each in delta_chains.read(page_store.store, path).entries]
    ends = [content.index(delta) + len(delta) for delta in deltas]
    ids = [row.id for row in home.sql("SELECT id FROM version WHERE place >= 0 ORDER BY place")]
    noticed = 0
    for position in range(len(content)):
        corrupt(file, position)
        report = check(home)
        corrupt(file, position)
        noticed += report.has_damage
        assert all(str(file) in finding.problem for finding in report.findings)
        in_signature = position < len(delta_chains.SIGNATURE)
        assert set(report.damaged_versions) <= set(
            ids[4 if in_signature else bisect(ends, position) :]
        )
    assert noticed > 0.95 * len(content)


def test_a_chain_with_a_damaged_index_is_written_anew(home, page_store):
    for number in range(3):
        page_store.put("http://a.test/", prose(number), days_ago=9 - number)
    home.archive()
    corrupt(file_of(home, "archived"), -12)
    assert home.run("check", "--repair").returncode == 1
    home.archive()
    assert check(home).findings == []
    page_store.assert_holds()

    corrupt(file_of(home, "archived"), -12)
    page_store.put("http://a.test/", prose(3))
    home.archive()
    page_store.assert_holds()
