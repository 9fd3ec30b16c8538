import os
import shutil
import subprocess
import sys
import time

import pytest

from netcopy import reports
from netcopy.crawler.folders import tree
from netcopy.errors import InputError
from netcopy.parse import urls
from netcopy.store import Store
from netcopy.upkeep.check import check_integrity
from tests.cli.conftest import cli  # noqa: F401
from tests.support.corpus import filler


@pytest.fixture
def folder(tmp_path, home):
    top = tmp_path / "share"
    (top / "hr" / "old").mkdir(parents=True)
    for name in ("plum.txt", "hr/pear.txt", "hr/old/sloe.txt"):
        (top / name).write_text(f"{os.path.basename(name)[:4]} fruit {filler(name)}")  # noqa: PTH119
    time.sleep(0.03)  # a file that has only just changed is read once more
    home.up(urls.of_path(str(top)))
    return top


def names(home, query="fruit"):
    return sorted(urls.to_path(result.url).rpartition("/")[2] for result in home.search(query))


def test_a_second_run_reads_only_what_changed_and_notices_deletions(home, folder, monkeypatch):
    read, opened = tree.Tree.read, []
    monkeypatch.setattr(
        tree.Tree, "read", lambda *given: (opened.append(given[1].name), read(*given))[1]
    )
    home.up()
    assert opened == []

    was = (folder / "plum.txt").stat()
    (folder / "plum.txt").write_text((folder / "plum.txt").read_text().replace("plum", "lime"))
    os.utime(folder / "plum.txt", ns=(was.st_atime_ns, was.st_mtime_ns))
    (folder / "hr" / "fig.txt").write_text("fig fruit")
    shutil.move(folder / "hr" / "old", folder.parent / "old")
    home.up()
    assert sorted(opened) == ["fig.txt", "plum.txt", "sloe.txt"]
    assert (names(home), names(home, "lime")) == (["fig.txt", "pear.txt", "plum.txt"], ["plum.txt"])

    shutil.move(folder.parent / "old", folder / "hr" / "old")
    home.up()
    changes = "SELECT change FROM versions WHERE url LIKE '%sloe%' ORDER BY fetched_at"
    assert home.sql(changes) == [("created",), ("deleted",), ("created",)]


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unmounted_drive_is_an_outage(home, folder, mount_point_stays):
    away = folder.rename(folder.with_name("away"))
    if mount_point_stays:
        folder.mkdir()
    home.recrawl()
    home.proctor()
    assert len(names(home)) == 3
    [seed] = reports.seeds(home.conn, home.settings)
    assert "is its drive mounted?" in seed.trouble
    assert home.sql("SELECT site, ended_at FROM outages") == [("local files", None)]

    away.rename(folder)
    home.up()
    assert home.sql("SELECT ended_at IS NULL FROM outages") == [(False,)]
    assert home.sql("SELECT DISTINCT state, reason FROM pages") == [("indexed", None)]
    assert len(home.sql("SELECT FROM versions")) == 3


def test_a_drive_that_was_mounted_inside_the_folder_is_an_outage_too(home, folder):
    script = f"""mount -t tmpfs drive {folder}/hr/old && echo fig fruit > {folder}/hr/old/fig.txt &&
        exec "$@" """
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    command = [
        *unshare,
        "sh",
        "-c",
        script,
        "sh",
        sys.executable,
        "-m",
        "netcopy",
        "crawler",
        "--once",
    ]
    subprocess.run(command, env=os.environ | home.environ, check=True, capture_output=True)
    home.up()
    assert "fig.txt" in names(home)
    assert home.sql("SELECT cause FROM outages") == [
        (f"no drive is mounted at {folder}/hr/old any more",)
    ]


def test_no_link_leads_out_and_what_is_left_out_has_its_reason(home, folder, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    for file in (outside / "pear.txt", folder / ".env", folder / "~$plum.txt"):
        file.write_text("medlar")
    (folder / "to-file.txt").symlink_to(outside / "pear.txt")
    (folder / "to-folder").symlink_to(outside)
    shutil.rmtree(folder / "hr")
    (folder / "hr").symlink_to(outside)
    os.mkfifo(folder / "pipe")
    (folder / "photo.JPG").write_bytes(b"\xff\xd8\xff")
    (folder / "big.txt").write_text("medlar " * 1000)
    home.configure(crawler__max_page_bytes=5000)
    home.recrawl()
    assert home.search("medlar") == []
    for name, reason in {
        "to-file.txt": "symbolic link",
        "to-folder": "symbolic link",
        "hr/pear.txt": "no longer there",
        "pipe": "not a regular file",
        "photo.JPG": "skip_extensions",
        "big.txt": "larger than 5,000 bytes",
        ".env": "Hidden files",
    }.items():
        assert (
            reason
            in reports.why(home.conn, home.settings, urls.of_path(f"{folder}/{name}"))[0].reason
        )


def test_the_home_is_never_indexed(home, folder, tmp_path):
    home.up(urls.of_path(str(tmp_path)))
    assert len(home.sql("SELECT FROM pages")) == 3
    with pytest.raises(InputError, match="netcopy's own home"):
        home.add(urls.of_path(str(home.folder)))


@pytest.mark.parametrize(
    "name", ["a b#1?x=%41;(é).md", os.fsdecode(b"caf\xe9.md"), "line\nbreak.md"]
)
def test_any_name_is_kept_and_linked_to(home, folder, name):
    (folder / "hr" / name).write_text("# Quince")
    url = urls.of_path(f"{folder}/hr/{name}")
    (folder / "index.md").write_text(
        f"[greengage](hr/{url.rpartition('/')[2].replace('%28', '(').replace('%29', ')')})"
    )
    home.up()
    assert url in [result.url for result in home.search("greengage")]
    assert check_integrity(home.conn, Store(home.settings)).findings == []


def test_commands_take_paths(home, cli, folder, monkeypatch):  # noqa: F811
    monkeypatch.chdir(folder)
    assert cli("add", "hr").stdout.startswith(f"Added file://{folder}/hr/; scope: everything under")
    assert names(home, f"fruit site:{folder}/hr/") == ["pear.txt", "sloe.txt"]
    assert cli("cat", "plum.txt").stdout == (folder / "plum.txt").read_text()
    assert "indexed" in cli("why", folder / "hr" / "pear.txt").stdout
    assert "for web sites" in cli("add", ".", "--scope", "host", exits=2).stderr
    folder.rename(folder.with_name("gone"))
    assert "took 1 page" in cli("remove", folder).stdout
    assert names(home) == ["pear.txt", "sloe.txt"]


def test_a_file_without_a_date_of_its_own_goes_by_its_modification_time(home, folder):
    (folder / "minutes_1999.txt").write_text("\n\n" + "fruit " * 50)
    os.utime(folder / "minutes_1999.txt", (0, 930_000_000))
    home.up()
    [result] = home.search("fruit before:2000")
    assert (result.title, result.published_at) == ("minutes 1999", None)
