"""An export, imported into an empty home, is the same archive."""

import json
import zipfile
from contextlib import closing
from hashlib import sha256
from io import BytesIO

import pytest
from warcio.archiveiterator import ArchiveIterator

from netcopy.crawler.traps import trappers
from tests.crawler.sites import page, plain
from tests.support.home import Home
from tests.support.web import Reply, html, redirect
from tests.web.serving import AS_BROWSER, Web

# Seeds and the store's layout belong to a home.
_PAGES = "SELECT to_jsonb(pages) - 'next_visit_at' - 'storage' FROM pages ORDER BY url"
_VERSIONS = "SELECT to_jsonb(versions) - 'storage' FROM versions ORDER BY url, fetched_at"


@pytest.fixture
def empty(tmp_path, postgres, schema_template):
    with (
        postgres.database(f"TEMPLATE {schema_template}") as url,
        closing(Home(tmp_path / "empty", url)) as home,
    ):
        yield home


def carry(home, empty, file):
    for each, command in ((home, "export"), (empty, "import")):
        done = each.run(command, file)
        assert done.returncode == 0, done.stderr


@pytest.fixture
def site(home, serve, cli):
    paths = ["/edited", "/deleted", "/back", "/moved", "/removed", "/never", "/alias"]
    site = serve({path: page(path) for path in paths[:5]} | {"/alias": redirect("/edited", 302)})
    site.pages["/"] = html("Front", "<link rel=stylesheet href=s.css>", paths)
    site.pages["/s.css"] = plain("p { color: red }", "text/css")
    home.up(site.url(), assets=True)
    site.pages |= {path: page(f"{path} anew") for path in ("/deleted", "/moved", "/removed")}
    home.recrawl()
    site.pages |= {"/edited": page("new"), "/moved": redirect("/")}
    site.pages |= dict.fromkeys(["/deleted", "/back"], Reply(status=410))
    home.recrawl()
    site.pages["/back"] = page("/back")
    home.recrawl(site.url("/back"))
    cli("remove", site.url("/removed"))
    home.index()
    return site


@pytest.mark.parametrize("name", ["all.warc.gz", "all.wacz"])
def test_pages_and_versions_are_the_same(home, empty, site, tmp_path, name):
    for _ in range(2):
        carry(home, empty, tmp_path / name)
        assert empty.sql(_PAGES) == home.sql(_PAGES)
        assert empty.sql(_VERSIONS) == home.sql(_VERSIONS)
    assert empty.run("check").returncode == 0
    with closing(Web(empty)) as web:
        assert web.get(f"/web/{site.url('/removed')}").status_code == 403
        assert web.get(f"/web/{site.url('/alias')}").headers["Location"].endswith("/edited")


@pytest.mark.parametrize("order", [1, -1])
def test_a_removal_holds_among_several_exports(home, empty, cli, publish, tmp_path, order):
    site = publish({"/plum": html("Plum", "greengage")})
    files = [tmp_path / "before.warc", tmp_path / "after.warc"]
    cli("export", files[0])
    cli("remove", site.url("/plum"))
    cli("export", files[1])
    assert empty.run("import", *files[::order]).returncode == 0
    assert (empty.states()["/plum"], empty.found("greengage")) == ("excluded", [])


def test_a_trappers_pages_stay_out_of_sight(home, empty, publish, tmp_path):
    site = publish({"/plum": html("Plum", "greengage")})
    trappers.set_verdict(home.conn, site.url(), "mark")
    carry(home, empty, tmp_path / "all.warc")
    assert empty.found("greengage") == []
    with closing(Web(empty)) as web:
        assert web.get(f"/web/{site.url('/plum')}").status_code == 403


def test_renderings_travel(home, empty, serve, tmp_path):
    site = serve({"/": "<title>App</title><body><script>document.write('green' + 'gage')</script>"})
    assert home.run("up", "--once", "--delay", 0, "--render", site.url()).returncode == 0
    carry(home, empty, tmp_path / "all.warc")
    assert empty.found("greengage") == ["/"]
    assert empty.run("cat", site.url()).stdout == site.pages["/"]
    with closing(Web(empty)) as web:
        copy = web.get(f"/web/{site.url()}").headers["Location"]
        assert "greengage" in web.get(copy, AS_BROWSER).text


def test_a_wacz_indexes_all_but_what_was_removed(cli, site, tmp_path):
    cli("export", tmp_path / "all.wacz")
    package = zipfile.ZipFile(tmp_path / "all.wacz")
    for listed in json.loads(package.read("datapackage.json"))["resources"]:
        assert listed["hash"] == f"sha256:{sha256(package.read(listed['path'])).hexdigest()}"
    assert package.getinfo("archive/data.warc.gz").compress_type == zipfile.ZIP_STORED
    warc, lines = package.read("archive/data.warc.gz"), package.read("indexes/index.cdx")
    entries = [json.loads(line.split(b" ", 2)[2]) for line in lines.splitlines()]
    for entry in entries:
        start, length = int(entry["offset"]), int(entry["length"])
        found = next(ArchiveIterator(BytesIO(warc[start : start + length])))
        assert found.rec_headers["WARC-Target-URI"] == entry["url"]
    assert {entry["url"].removeprefix(site.origin) for entry in entries} == (
        {*site.pages} - {"/removed"}
    )
    assert lines.splitlines() == sorted(lines.splitlines())
