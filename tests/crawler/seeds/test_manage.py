import pytest

from netcopy import db
from netcopy.crawler.seeds import manage
from netcopy.crawler.traps import trappers
from netcopy.errors import NetcopyError
from tests.crawler.sites import asked, linked, page, star
from tests.support.web import redirect

TREE = linked({"/": ["/a", "/docs/"], "/docs/": ["/docs/b", "/a"]})


def indexed(home):
    home.up()
    return sorted(path for path, state in home.states().items() if state == "indexed")


def test_adding_again_changes_only_the_options_given(home):
    (first,) = home.add("http://site.test/?utm_source=mail", "http://site.test/", max_pages=5)
    (again,) = home.add("https://www.site.test/", max_depth=2)
    assert (again.id, again.url) == (first.id, "https://www.site.test/")
    assert (again.options.max_pages, again.options.max_depth) == (5, 2)
    assert home.states() == {"/": "queued"}


def test_the_whole_web_needs_a_contact(home):
    with pytest.raises(NetcopyError, match=r"crawler\.contact"):
        home.add("http://site.test/", scope="web")


@pytest.mark.parametrize(
    ("path", "left"), [("/", []), ("/docs/", ["/", "/a"]), ("/a", ["/", "/docs/", "/docs/b"])]
)
def test_what_is_removed_stays_out_until_it_is_added(home, serve, path, left):
    site = serve(TREE)
    home.up(site.url())
    removed = manage.remove(home.conn, home.settings, site.url(path))
    site.hits.clear()
    home.recrawl()
    assert indexed(home) == sorted(asked(site)) == left
    assert removed.pages == len(TREE) - len(left)
    home.add(site.url(path))
    assert indexed(home) == sorted(TREE)
    assert len(home.sql("SELECT FROM versions")) == len(TREE)


def test_a_removal_stops_a_lease_that_is_under_way(home, serve):
    def remove(_hit):
        with db.connect(home.settings) as conn:
            manage.remove(conn, home.settings, site.url())
        return page("too late")

    site = serve({**star(80), "/p0": remove})
    home.add(site.url(), delay=0.1)
    assert indexed(home) == []
    assert len(asked(site)) < 80
    assert not list(home.folder.rglob("p0*"))


@pytest.mark.parametrize(
    ("path", "pages"), [("/", sorted(TREE)), ("/docs/", ["/docs/", "/docs/b"]), ("/a", ["/a"])]
)
def test_recrawl(home, serve, path, pages):
    site = serve(TREE)
    home.up(site.url())
    site.hits.clear()
    assert manage.recrawl(home.conn, home.settings, site.url(path)) == len(pages)
    home.crawl()
    assert sorted(asked(site)) == pages


def test_commands_on_unknown_urls_are_refused(home):
    for order in (manage.remove, manage.recrawl):
        with pytest.raises(NetcopyError, match=r"site\.test/ is not"):
            order(home.conn, home.settings, "http://site.test/")
    with pytest.raises(NetcopyError, match=r"no site is named site\.test"):
        trappers.set_verdict(home.conn, "site.test", "mark")


def test_a_trapper_is_neither_crawled_nor_found_until_it_is_unmarked(home, serve):
    site = serve({"/": "<title>Walnuts</title>"})
    home.up(site.url())
    manage.recrawl(home.conn, home.settings, None)
    trappers.set_verdict(home.conn, site.name, "mark")
    assert (indexed(home), home.found("walnuts"), asked(site)) == ([], [], ["/"])
    assert home.sql("SELECT kind, verdict FROM warnings") == [("editor", "trapper")]
    trappers.set_verdict(home.conn, site.url(), "unmark")
    assert (indexed(home), home.found("walnuts"), asked(site)) == (["/"], ["/"], ["/", "/"])
    assert home.sql("SELECT FROM warnings") == []


def test_a_warning_changes_nothing_and_can_be_dismissed(home, serve):
    site = serve({"/": page("front", "/more/more/more/")})
    home.add(site.url())
    assert indexed(home) == ["/"]
    assert home.sql("SELECT kind, verdict FROM warnings") == [("repeating path", None)]
    trappers.set_verdict(home.conn, site.name, "dismiss")
    assert home.sql("SELECT verdict FROM warnings") == [("dismissed",)]


@pytest.mark.parametrize("outer", ["/", "/index.html"])
def test_removing_a_seed_again_and_again_keeps_the_seeds_under_it(home, serve, outer):
    site = serve(TREE | {"/index.html": TREE["/"]})
    home.add(site.url("/docs/"), secrets={"Cookie": "a=b"})
    home.up(site.url(outer))
    for _ in range(2):
        removed = manage.remove(home.conn, home.settings, site.url(outer))
        manage.purge(home.conn, home.settings, removed)
        home.recrawl()
        assert indexed(home) == ["/docs/", "/docs/b"]
    assert home.sql("SELECT headers FROM seed_secret") == [({"Cookie": "a=b"},)]
    assert len(home.sql("SELECT FROM versions")) == 2


def test_a_folder_that_never_was_a_seed_takes_its_seeds_along(home, serve):
    site = serve(TREE)
    home.up(site.url("/docs/"))
    removed = manage.remove(home.conn, home.settings, site.url("/"))
    assert ([seed.url for seed in removed.seeds], indexed(home)) == ([site.url("/docs/")], [])


def test_a_seed_that_redirects_to_a_removed_one_is_kept(home, serve):
    site = serve(TREE | {"/team/": redirect("/", 302)})
    home.add(site.url("/team/"), secrets={"Cookie": "a=b"})
    home.up(site.url())
    for expected in ([site.url()], []):
        removed = manage.remove(home.conn, home.settings, site.url())
        assert [seed.url for seed in removed.seeds] == expected
        assert [seed.url for seed in removed.spared] == [site.url("/team/")]
    assert home.sql("SELECT headers FROM seed_secret") == [({"Cookie": "a=b"},)]


HOPS = linked({"/docs/intro": ["/docs/b", "/blog"]}) | {
    "/": redirect("/docs/"),
    "/docs/": redirect("/docs/intro"),
}


@pytest.mark.parametrize("path", ["/", "/docs/", "/docs/intro"])
def test_a_seed_is_purged_by_any_url_on_its_way(home, serve, path):
    site = serve(HOPS)
    for _ in range(2):
        home.up(site.url())
        removed = manage.remove(home.conn, home.settings, site.url(path))
        assert manage.purge(home.conn, home.settings, removed) == 2
        assert indexed(home) == []


def test_a_folder_does_not_take_a_wider_seed_that_redirects_into_it(home, serve):
    site = serve(HOPS)
    home.up(site.url(), scope="host")
    with pytest.raises(NetcopyError, match="redirects into that folder, but covers more"):
        manage.remove(home.conn, home.settings, site.url("/docs/"))
    assert indexed(home) == ["/blog", "/docs/b", "/docs/intro"]
