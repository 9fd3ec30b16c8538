import gzip
from io import BytesIO

import pytest
from warcio.archiveiterator import ArchiveIterator

from netcopy.warc import warc_export
from netcopy.warc.warc_import import Importer
from tests.support.home import Home
from tests.support.web import Reply, html
from tests.warc.files import chunked, page

VERSIONS = """
    SELECT url, fetched_at, digest, bytes, change FROM versions WHERE url NOT LIKE '%private'
    ORDER BY fetched_at
"""


@pytest.fixture
def site(home, serve):
    wire = {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked", "Content-Length": None}
    site = serve(
        {
            "/": html("Front", "<img src=/a.png>", ["/plum", "/private"]),
            "/a.png": Reply(b"\x89PNG", headers={"Content-Type": "image/png"}),
            "/plum": Reply(
                chunked(gzip.compress(page("plum"))),
                headers={**wire, "Set-Cookie": "id=secret", "X-Name": "caf\xe9"},
            ),
            "/private": Reply(page("secret"), headers={"X-Robots-Tag": "noarchive"}),
        }
    )
    home.up(site.url(), assets=True, secrets={"Authorization": "secret"})
    return site


def test_an_export_is_valid_and_holds_every_version(
    home, cli, site, tmp_path, postgres, schema_template
):
    for answer in (page("pear"), Reply(status=410), page("plum")):
        site.pages["/plum"] = answer
        home.recrawl(site.url("/plum"))
    cli("archiver", "--once")
    result = cli("export", tmp_path / "all.warc.gz")
    assert result.stderr == "Exported 5 versions and 1 deletion; left out 1 for noarchive\n"
    data = (tmp_path / "all.warc.gz").read_bytes()
    assert b"secret" not in gzip.decompress(data)
    assert b"X-Name: caf\xe9\r\n" in gzip.decompress(data)
    bodies = []
    for record in ArchiveIterator(BytesIO(data), check_digests="raise"):
        body = record.content_stream().read()
        assert (record.rec_headers.protocol, record.digest_checker.passed) == ("WARC/1.1", True)
        if record.http_headers and record.rec_headers["WARC-Target-URI"] == site.url("/plum"):
            assert record.http_headers["Content-Length"] == str(len(body))
            bodies.append(body)
    assert bodies == [page("plum"), page("pear"), b"", page("plum")]

    assert "Imported 0 versions" in cli("import", "-", stdin=cli("export", "-").stdout_bytes).stdout
    with postgres.database(f"TEMPLATE {schema_template}") as url:
        empty = Home(tmp_path / "empty", url)
        importer = Importer(empty.conn, empty.settings)
        importer.read(BytesIO(data), pytest.fail)
        importer.finish()
        empty.index()
        assert empty.sql(VERSIONS) == home.sql(VERSIONS)
        assert empty.states() == {"/": "indexed", "/plum": "indexed"}
        empty.close()


def test_failures_are_named(home, cli, site, tmp_path):
    assert "No such file or directory" in cli("export", tmp_path / "no/a.warc", exits=1).stderr
    (stored,) = home.sql("SELECT path FROM version WHERE url = %s", site.url())
    (home.folder / stored.path).unlink()
    assert f"  {site.url()} of " in cli("export", tmp_path / "a.warc", exits=1).stderr
    assert page("plum") in (tmp_path / "a.warc").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.warc", "home"]


def test_a_version_that_is_dropped_during_an_export_is_no_damage(home, page_store):
    class Purging(BytesIO):
        def write(self, data):
            if b"plum" in data:
                home.conn.execute("DELETE FROM version WHERE url LIKE '%pear'")
            return super().write(data)

    page_store.put("http://a.test/plum", b"1")
    page_store.put("http://a.test/pear", b"2")
    assert warc_export.export(home.conn, home.settings, Purging(), gzipped=False) == (
        warc_export.Exported(versions=1)
    )
