import pytest

from netcopy import reports
from netcopy.crawler.seeds import manage
from netcopy.reports.history import History
from tests.crawler.sites import asked, plain, prose
from tests.support.web import Reply, html, redirect

KEPT = {"/d/s.css", "/d/more.css", "/d/f.woff", "/d/a.png", "/d/photo", "/d/own.png"}


@pytest.fixture
def site(serve):
    images = ["a.png", "photo", "moved.png", "hidden.png", "page", "/out.png", "//far.test/x.png"]
    shown = "<link rel=stylesheet href=s.css>" + "".join(f"<img src={each}>" for each in images)
    return serve(
        {
            "/robots.txt": plain("User-agent: *\nDisallow: /d/hidden"),
            "/d/": html("Front", shown, ["a.png", "photo", "b"]),
            "/d/b": html("B", f"{prose('b')} damson <img src=own.png><img src=a.png>"),
            "/d/page": html("Page", prose("page")),
            "/d/s.css": plain("@import 'more.css';", "text/css"),
            "/d/more.css": plain("@font-face { src: url(f.woff) }", "text/css"),
            "/d/f.woff": plain("wOFF"),
            "/d/moved.png": redirect("/d/a.png"),
            **{f"/d/{n}": plain(n, "image/png") for n in ("a.png", "photo", "own.png")},
        }
    )


def kept(home, site):
    rows = home.sql(
        "SELECT url FROM page WHERE role = 'asset' AND state = 'fetched' AND version_id IS NOT NULL"
    )
    return {row.url.removeprefix(site.origin) for row in rows}


@pytest.mark.parametrize("later", [False, True])
def test_assets_are_kept_but_are_no_pages(home, site, later):
    if later:
        home.up(site.url("/d/"))
        assert asked(site) == ["/d/", "/d/photo", "/d/b"]
    home.up(site.url("/d/"), assets=True)
    assert kept(home, site) == KEPT
    assert home.states() == dict.fromkeys(["/d/", "/d/b", "/d/page"], "indexed")
    assert home.sql("SELECT pages FROM seed") == [(3,)]
    assert "/d/hidden.png" not in site.paths
    assert (site.paths.count("/d/b"), set(home.looked_up)) == (1, {"far.test"})
    (answer,) = reports.why(home.conn, home.settings, site.url("/d/hidden.png"))
    assert (answer.state, "robots.txt disallows it" in answer.reason) == ("asset", True)


def test_assets_have_versions_and_follow_the_option(home, site):
    home.up(site.url("/d/"), assets=True)
    site.pages["/d/a.png"] = plain("new", "image/png")
    site.pages["/d/own.png"] = Reply(status=410)
    site.pages["/d/s.css"] = html("Log in")
    home.recrawl()

    def past(path):
        history = History(home.conn, home.settings, site.url(path))
        return [entry.digest and history.read(entry).body for entry in history.entries]

    assert past("/d/a.png") == [b"a.png", b"new"]
    assert past("/d/own.png") == [b"own.png", None]
    assert past("/d/s.css") == [b"@import 'more.css';"]
    home.up(site.url("/d/"), assets=False)
    assert kept(home, site) == set()
    home.up(site.url("/d/"), assets=True)
    assert kept(home, site) == KEPT - {"/d/own.png", "/d/s.css"}


def test_a_purge_takes_the_assets_that_no_other_page_needs(home, site):
    def purge(path):
        removed = manage.remove(home.conn, home.settings, site.url(path))
        return manage.purge(home.conn, home.settings, removed)

    home.up(site.url("/d/"), assets=True)
    assert purge("/d/b") == 2
    manage.remove(home.conn, home.settings, site.url("/d/page"))
    home.up()
    assert kept(home, site) == KEPT - {"/d/own.png"}
    manage.remove(home.conn, home.settings, site.url("/d/"))
    assert purge("/d/") == 7
    assert [path for path in home.folder.rglob("*") if path.is_file()] == []


def test_a_seed_that_was_removed_before_can_be_purged(home, site):
    home.up(site.url("/d/b"))
    site.pages["/d/b"] = html("B", prose("b"), ["page"])
    home.recrawl()
    for _ in range(2):
        removed = manage.remove(home.conn, home.settings, site.url("/d/b"))
    assert manage.purge(home.conn, home.settings, removed) == 3


@pytest.mark.parametrize("later", [False, True])
def test_a_pages_assets_are_kept_wherever_they_lie(home, serve, later):
    cdn = serve(
        {
            "/robots.txt": plain("User-agent: *\nDisallow: /no"),
            "/s.css": plain("p { background: url(i.png) }", "text/css"),
            "/i.png": plain("i", "image/png"),
            "/no.png": plain("no", "image/png"),
            "/page": html("Not an asset", prose("far"), ["/further"]),
        }
    )
    shown = f"<link rel=stylesheet href={cdn.url('/s.css')}><img src=/static/a.png>"
    shown += f"<img src={cdn.url('/no.png')}><img src={cdn.url('/page')}>"
    site = serve({"/d/": html("Front", shown, ["/out"]), "/static/a.png": plain("a", "image/png")})
    if later:  # until a seed names it, the address guard refuses the other host
        home.up(site.url("/d/"), assets=True, secrets={"Authorization": "secret"})
        assert cdn.hits == []
        (answer,) = reports.why(home.conn, home.settings, cdn.url("/s.css"))
        assert "is not a public address" in answer.reason
    else:
        home.add(site.url("/d/"), assets=True, secrets={"Authorization": "secret"})
    home.up(cdn.url("/elsewhere/"))
    assert kept(home, site) == {"/static/a.png", cdn.url("/s.css"), cdn.url("/i.png")}
    assert sorted(asked(cdn)) == ["/elsewhere/", "/i.png", "/page", "/s.css"]
    assert not any(hit.headers["Authorization"] for hit in cdn.hits)
    assert home.states() == {"/d/": "indexed", "/elsewhere/": "failed"}
