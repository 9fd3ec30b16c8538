import gzip
import hashlib
import io
import shutil
import subprocess
import zipfile

import pytest

from tests.support.web import Reply, html
from tests.warc.files import URL, chunked, page, record, response, revisit, zipped

PLUM, PEAR, FIG = page("plum"), page("pear"), page("fig")


@pytest.fixture
def take(cli, tmp_path):
    """Imports files with these contents, in one call."""

    def run(*contents, exits=0):
        paths = [tmp_path / f"{number}.warc" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        return cli("import", *paths, exits=exits)

    return run


def timeline(home, url=URL):
    bodies = {hashlib.sha256(body).hexdigest(): body for body in (PLUM, PEAR, FIG)}
    rows = home.sql("SELECT * FROM versions WHERE url = %s ORDER BY fetched_at", url)
    return [(row.fetched_at.day, bodies.get(row.digest, row.digest)) for row in rows]


def test_captures_in_any_order_make_one_history_however_often(home, cli, take):
    first = revisit(PLUM, 5) + response(b"", 6, status=410) + response(PLUM, 1) + response(PLUM, 2)
    second = zipped(response(FIG, 7), response(PEAR, 3), revisit(FIG, 8, URL + "2"))
    assert "Imported 5 versions and 1 deletion; 1 capture said" in take(first, second).stdout
    assert "Imported 0 versions; 7 captures" in take(second, first).stdout
    assert timeline(home) == [(1, PLUM), (3, PEAR), (5, PLUM), (6, None), (7, FIG)]
    assert timeline(home, URL + "2") == [(8, FIG)]
    changes = [row.change for row in home.sql("SELECT change FROM versions ORDER BY fetched_at")]
    assert changes == ["created", "major", "major", "deleted", "created", "created"]
    assert len(home.found("fig")) == 1
    assert "came from a WARC file" in cli("why", URL).stdout
    assert home.sql("SELECT * FROM to_be_crawled") == []


def test_a_later_import_fits_between_captures_and_finds_earlier_originals(home, take):
    take(response(PLUM, 1) + response(PLUM, 9))
    result = take(response(PEAR, 4) + revisit(PLUM, 3, URL + "2", Refers_To_Target_URI=URL))
    assert "Skipped" not in result.stdout
    assert timeline(home) == [(1, PLUM), (4, PEAR), (9, PLUM)]
    assert timeline(home, URL + "2") == [(3, PLUM)]
    assert "in none of the files" in take(revisit(FIG, 10)).stdout


def test_two_bodies_of_one_second_are_both_kept(home, cli, take):
    for _ in range(2):
        take(response(PLUM) + response(PEAR))
    assert timeline(home) == [(1, PLUM), (1, PEAR)]


def test_what_is_no_good_copy_is_counted_and_left_out(home, cli, take):
    encoded = "Transfer-Encoding: chunked\r\nContent-Encoding: gzip\r\nSet-Cookie: a=b\r\nX: \0\xe9"
    records = [
        response(chunked(gzip.compress(PLUM)), 1, f"<{URL}>", head=encoded),
        response(PEAR, 2, status=301),
        response(PEAR, 3, status=500),
        response(PEAR, 4, status=404),
        response(PEAR, 5, Truncated="length"),
        response(PEAR, 6, Record_ID="<urn:1>"),
        record("request", b"POST /plum HTTP/1.1\r\n\r\n", 6, Concurrent_To="<urn:1>"),
        response(PEAR, "2999-01-01T00:00:00Z"),
        response(PEAR, "soon"),
        record("resource", PEAR, 7, "dns:archive.test"),
    ]
    assert take(b"".join(records)).stdout.splitlines() == [
        "Imported 1 version",
        "Skipped 2 records: an error response",
        "Skipped 1 record: a redirect to the same page, or to none",
        "Skipped 1 record: the body was cut short when it was captured",
        "Skipped 1 record: the answer to a request other than GET",
        "Skipped 1 record: dated in the future",
        "Skipped 1 record: no valid WARC-Date",
        "Skipped 1 record: not an http or https URL",
    ]
    assert (cli("cat", URL).stdout_bytes, home.found("plum")) == (PLUM, ["/plum"])
    assert "a=b" not in str(home.sql("SELECT headers FROM version"))
    take(response(b"", 8, status=404) + response(b"", 9, status=404))
    assert (timeline(home), home.states()) == ([(1, PLUM), (9, None)], {"/plum": "gone"})


def test_bad_files_are_named_and_the_rest_goes_in(home, take):
    cut = response(PLUM) + response(PEAR, 2, URL + "2")[:-30]
    errors = take(b"<html>", b"", cut, exits=1).stderr
    assert "0.warc: after 0 whole records: this is not a WARC record" in errors
    assert "1.warc: it is empty" in errors
    assert f"2.warc: after 1 whole record ({URL}2): the file ends in the middle" in errors
    assert home.states() == {"/plum": "indexed"}


@pytest.mark.parametrize("crawl_first", [True, False])
def test_imports_merge_with_a_crawl_and_outlast_its_scope(home, cli, take, serve, crawl_first):
    site = serve({"/": html("Front", links=["/a"]), "/a": html("A", "quince", ["/b"]), "/b": FIG})
    if crawl_first:
        home.up(site.url())
    take(response(PLUM, 1, site.url("/a")) + response(PEAR, 1, site.url("/lost")))
    home.up(site.url())
    assert cli("cat", site.url("/a"), "--at", "2021").stdout_bytes == PLUM
    assert (home.found("quince"), home.found("fig"), home.found("plum")) == (["/a"], ["/b"], [])
    assert home.sql("SELECT * FROM versions WHERE change IS NULL") == []
    home.up(site.url(), exclude=("/a", "/b", "/lost"))
    home.recrawl()
    assert "/lost" not in site.paths
    assert home.states() == {"/": "indexed", "/a": "indexed", "/b": "excluded", "/lost": "indexed"}


def test_imported_pages_are_removed_by_folder_and_can_come_back(home, cli, take):
    both = response(PLUM, 1, "http://archive.test/a/1") + response(PEAR, 1, "http://archive.test/b")
    take(both)
    home.configure(crawler__max_url_length=99)
    home.crawl()
    assert "took 1 page out" in cli("remove", "http://archive.test/a/").stdout
    home.index()
    assert (home.found("plum"), home.found("pear"), home.looked_up) == ([], ["/b"], [])
    take(both)
    assert home.found("plum") == ["/a/1"]
    assert "Erased 2 stored versions" in cli("remove", "--purge", "http://archive.test/").stdout
    take(both)
    assert home.found("plum") == ["/a/1"]


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is not installed")
def test_a_capture_by_wget(home, cli, serve, tmp_path):
    site = serve(
        {
            "/": html("Front", "<img src=/a.png>", ["/plum", "/missing"]),
            "/plum": Reply(
                chunked(PLUM), headers={"Transfer-Encoding": "chunked", "Content-Length": None}
            ),
            "/a.png": Reply(b"\x89PNG", headers={"Content-Type": "image/png"}),
        }
    )
    wget = ["wget", "--no-config", "--no-proxy", "-qr", site.url()]
    for options in (["--warc-file=a", "--warc-cdx"], ["--warc-file=b", "--warc-dedup=a.cdx"]):
        subprocess.run([*wget, *options], cwd=tmp_path, timeout=60, check=False)
    result = cli("import", tmp_path / "b.warc.gz", tmp_path / "a.warc.gz")
    assert "Imported 3 versions; 3 captures said nothing new" in result.stdout
    assert home.states() == {"/": "indexed", "/plum": "indexed"}
    assert cli("cat", site.url("/plum")).stdout_bytes == PLUM
    assert cli("cat", site.url("/a.png")).stdout_bytes == b"\x89PNG"


def test_public_files(home, cli, public_data):
    result = cli("import", *sorted((public_data / "warc").iterdir()))
    assert "Skipped 3 records: the answer to a request other than GET" in result.stdout
    assert "none of the files" not in result.stdout
    assert [hit.url for hit in home.search("illustrative")] == ["http://example.com/"]
    assert cli("cat", "example.com", "--at", "2017-03-06").stdout.startswith("<!doctype html>")
    assert cli("cat", "iana.org").stdout.rstrip().endswith("</html>")


def test_an_older_capture_of_the_same_bytes_dates_the_version_back(home, cli, take):
    take(response(PLUM, 9))
    take(response(PLUM, 2))
    assert timeline(home) == [(2, PLUM)]
    take(response(PEAR, 5))
    assert timeline(home) == [(2, PLUM), (5, PEAR), (9, PLUM)]
    cli("check")


def test_another_tools_redirects_are_kept(home, take):
    take(response(b"", 1, URL + "2", 301, "Location: /plum") + response(PLUM))
    assert home.states() == {"/plum": "indexed", "/plum2": "redirect"}


def package(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as made:
        for name, content in members.items():
            made.writestr(name, content)
    return file.getvalue()


def arc_record(url, block):
    return f"{url} 127.0.0.1 20200103120000 text/html {len(block)}\n".encode() + block + b"\n"


_ARC = (
    arc_record("filedesc://a.arc", b"1 0 a\nURL IP-address Archive-date Content-type Length\n"),
    arc_record(URL, b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + PLUM),
)
_WACZ = package(**{"archive/a.warc.gz": zipped(response(PLUM, 3)), "datapackage.json": "{}"})


@pytest.mark.parametrize(
    "content",
    [b"".join(_ARC), zipped(*_ARC), _WACZ, package(**{"crawl.wacz": _WACZ})],
    ids=["arc", "arc.gz", "wacz", "nested wacz"],
)
def test_other_containers_are_read_whatever_their_names(home, take, content):
    assert take(content).stdout == "Imported 1 version\n"
    assert timeline(home) == [(3, PLUM)]


def test_bad_containers_are_named(take):
    errors = take(_WACZ[:-30], package(notes="x"), b"".join(_ARC)[:-30], exits=1).stderr
    assert "0.warc: this ZIP or WACZ file is damaged, or cut short" in errors
    assert "1.warc: this ZIP file holds no WARC file" in errors
    assert "2.warc: after 1 whole record: the file ends in the middle" in errors
