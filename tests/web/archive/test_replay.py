from urllib.parse import quote

import pytest

from netcopy.crawler.seeds import manage
from netcopy.crawler.traps import trappers
from netcopy.store.renderings import compress
from tests.support.corpus import page
from tests.support.documents.__init__ import pdf
from tests.support.page_store import corrupt
from tests.web.serving import AS_BROWSER, main_text, store_versions, texts

RED, BLUE = "20200309120000", "20220309120000"


@pytest.mark.parametrize(
    ("asked", "stamp"),
    [
        ("1999", RED),
        ("2021", RED),
        ("20220309115959", RED),
        ("2022", BLUE),
        ("2022-02", RED),
        ("2022-03-09T12:00:00Z", BLUE),
    ],
)
def test_a_time_leads_to_the_version_of_that_time(crawled, asked, stamp):
    url = crawled.site.url("/plum")
    response = crawled.web.get(f"/web/{asked}/{url}")
    assert (response.status_code, response.headers["Location"]) == (302, f"/web/{stamp}/{url}")


def test_addresses_are_taken_as_people_and_their_programs_write_them(crawled):
    web, url = crawled.web, crawled.site.url("/plum")
    for written in (quote(url, ""), url.replace("//", "/"), url.removeprefix("http://")):
        assert web.get(f"/web/2021/{written}").headers["Location"] == f"/web/{RED}/{url}"
    assert "3 versions" in main_text(web.page(f"/web/2021*/{url}"))
    for without_url in ("*", "*/", "2020", "2020/", "timemap/link/"):
        assert web.get(f"/web/{without_url}").headers["Location"] == "/web/"


def test_a_style_sheet_points_into_the_archive(crawled):
    site, asset = crawled.site, f"/web/{BLUE}im_/"
    imports = crawled.web.get(asset + site.url("/main.css")).text
    assert imports == f'@import "{asset}{site.url("/paint.css")}";'
    assert crawled.web.get(asset + site.url("/paint.css")).text == (
        f'h1 {{ color: blue; background: url("{asset}{site.url("/dot.svg")}") }}'
    )


def test_the_original_bytes_are_a_download_unless_harmless(crawled):
    for path, is_download in (("/pear", True), ("/dot.svg", True), ("/notes.txt", False)):
        served = crawled.site.pages[path]
        body = getattr(served, "body", served)
        response = crawled.web.get(f"/web/{RED}id_/{crawled.site.url(path)}")
        assert response.content == (body if isinstance(body, bytes) else body.encode())
        assert ("Content-Disposition" in response.headers) == is_download
        assert response.headers["Content-Security-Policy"].startswith("sandbox ")


def test_a_text_file_stays_text(crawled):
    shown = crawled.web.page(f"/web/{crawled.site.url('/notes.txt')}")
    assert texts(shown, "//pre") == ["café <b>notes</b>"]


def test_a_pdf_is_shown_and_compared_as_text(shared_web):
    home, web = shared_web.home, shared_web
    url, last = "http://archive.test/paper.pdf", pdf(["Plums are blue"])
    store_versions(home, url, pdf(["Plums are red"]), last, kind="application/pdf")
    assert set(texts(web.page("/diff", url=url), "//ins")) == {"blue"}
    assert "Plums are blue" in main_text(web.page(f"/web/{url}"))
    for_a_program = web.client().session.get(f"{web.origin}/web/{url}")
    assert for_a_program.content == last
    assert for_a_program.headers["Content-Disposition"].endswith("paper.pdf")


def test_a_rendered_page_is_shown_and_compared_as_its_scripts_left_it(shared_web):
    url, shell = "http://archive.test/app", b"<div></div><script src=app.js></script>"
    store_versions(shared_web.home, url, shell, shell)
    ids = shared_web.home.sql("SELECT id FROM version WHERE url = %s ORDER BY id", url)
    for (version,), text in zip(ids, (b"<p>Plums are red", b"<p>Plums are blue"), strict=True):
        row = (version, text, compress(text))
        shared_web.home.conn.execute("INSERT INTO rendering VALUES (%s, %s, %s)", row)
    shown = shared_web.page(f"/web/{url}")
    assert shown.findtext(".//p").strip() == "Plums are blue"
    assert "Rendered copy" in shown.text_content()
    assert texts(shared_web.page("/diff", url=url), "//del | //ins") == ["red", "blue"]
    assert (
        shared_web.client().session.get(f"{shared_web.origin}/web/2999id_/{url}").content == shell
    )


def test_a_page_of_frames_is_framed_so_that_it_has_the_bar(shared_web):
    url = "http://archive.test/frames"
    store_versions(shared_web.home, url, b"<FRAMESET cols=*><frame src=a></FRAMESET>")
    outer = shared_web.page(f"/web/{url}")
    assert outer.xpath("//netcopy-bar")
    assert not outer.xpath("//frameset")
    assert shared_web.page(outer.xpath("//iframe/@src")[0]).xpath("//frameset/frame")


def test_redirects_stay_in_the_archive_and_loops_end(crawled):
    for prefix in (f"/web/{RED}/", "/web/", "/web/*/", "/web/timemap/link/"):
        response = crawled.web.get(prefix + crawled.site.url("/moved"))
        assert response.headers["Location"] == prefix + crawled.site.url("/plum")
        assert crawled.web.get(prefix + crawled.site.url("/loop")).status_code == 404
    for path in ("/diff", "/history"):
        response = crawled.web.get(path, url=crawled.site.url("/moved"))
        assert response.headers["Location"] == f"/web/*/{crawled.site.url('/plum')}"


def ways_to(url):
    prefixes = ("/web/", "/web/*/", "/web/timemap/link/", "/diff?url=", "/history?url=")
    return [prefix + url for prefix in (*prefixes, "/web/2999id_/", "/web/2999im_/")]


def test_noarchive_leaves_no_copy_and_no_history(crawled):
    operator, url = crawled.web.client("operator"), crawled.site.url("/secret")
    assert {operator.get(path).status_code for path in ways_to(url)} == {403}
    assert crawled.web.page("/search", q="medlar").xpath("//li//a/@href") == [url]
    assert crawled.web.get("/api/search", q="medlar").json()["results"][0]["cached_url"] is None


@pytest.mark.parametrize("how", ["removed", "trapper"])
def test_what_left_search_is_for_editors_only(shared_web, publish_shared, how):
    home, web = shared_web.home, shared_web
    site = publish_shared({"/plum": page(how, "<p>greengage", title="Reine Claude")})
    url = site.url("/plum")
    assert web.get("/api/suggest", q="green").json()[1] == ["greengage"]
    assert "Reine Claude" in web.get("/changes.atom").text
    if how == "removed":
        manage.remove(home.conn, home.settings, url)
    else:
        trappers.set_verdict(home.conn, site.name, "mark")

    assert {web.get(path).status_code for path in ways_to(url)} == {403}
    assert "Reine Claude" not in web.get("/changes.atom").text
    assert web.get("/api/suggest", q="green").json()[1] == []
    assert web.client("editor").page(f"/web/{url}").findtext(".//p") == "greengage"


def test_a_damaged_copy_is_reported_without_its_path(shared_web):
    home, web = shared_web.home, shared_web
    corrupt(store_versions(home, "http://archive.test/", b"<p>plum" * 20))
    shown = main_text(web.page("/web/http://archive.test/", status=500))
    assert "netcopy check" in shown
    assert str(home.folder) not in shown


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/web/http://archive.test/never", 404),
        ("/web/20201399/http://archive.test/", 400),
        ("/web/2020/javascript:alert(1)", 400),
        ("/web/http://archive.test/%00%0a%ff", 404),
        ("/web/?url=%00", 400),
        ("/diff", 400),
        ("/nowhere", 404),
    ],
)
def test_a_bad_address_gets_a_page_that_says_so(crawled, path, status):
    response = crawled.web.get(path, AS_BROWSER)
    assert response.status_code == status
    assert "<h1>" in response.text
