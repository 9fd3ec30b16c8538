"""A login, challenge or maintenance page must not take the place of a site's pages."""

import itertools
import secrets
from contextlib import closing
from urllib.parse import quote

import pytest

from netcopy import reports
from netcopy.store import Store
from tests.support.corpus import filler
from tests.support.web import Reply, html, redirect
from tests.web.serving import Web

FRUITS = ("apple", "cherry", "damson", "medlar", "quince", "sloe")
LOGIN_FORM = '<form><input name=user><input type="password" name=pw><button>Go</button></form>'
LOGIN = html("Orchard wiki", f"Please log in to continue {LOGIN_FORM}")
NUMBERS = itertools.count(4312, 7)
ANIMALS = itertools.cycle(["otter", "badger", "heron", "newt", "stoat", "vole", "wren"])


def orchard(title="{}", extra=""):
    pages = {
        f"/{each}": html(title.format(each), f"{each} {filler(each, 30)}{extra}") for each in FRUITS
    }
    return {"/": html(title.format("Orchard"), f"trees{extra}", list(pages))} | pages


def by_path(special, otherwise):
    return lambda hit: special.get(hit.path.partition("?")[0]) or otherwise(hit)


def by_way_of(folder, answer, status=302):
    """Each page redirects to a target of its own."""
    return lambda hit: (
        answer if hit.path.startswith(folder) else redirect(folder + secrets.token_hex(8), status)
    )


def as_json(hit):
    return Reply('{"error":"login required"}', headers={"Content-Type": "application/json"})


WALLS = {
    "challenge": (
        "challenge",
        lambda hit: html(
            "Just a moment...", f"Checking your browser. Ray ID: 1{secrets.token_hex(8)}"
        ),
    ),
    "login form": ("login", lambda hit: html("Sign in", LOGIN_FORM)),
    "login form in Finnish": ("login", lambda hit: html("Kirjaudu", f"{hit.path} {LOGIN_FORM}")),
    "maintenance": ("maintenance", lambda hit: html("Orchard", "We are down for maintenance.")),
    "any one page": ("unknown", lambda hit: html("Huolto", f"Palaamme pian {hit.at:.0f}ms")),
    "an empty page": ("unknown", lambda hit: ""),
    "redirect to a login": (
        "login",
        by_path(
            {"/login": html("Sign in", LOGIN_FORM)},
            lambda hit: redirect(f"/login?next={quote(hit.path)}", 302),
        ),
    ),
    "redirect to another host's login": (
        "login",
        lambda hit: redirect(f"https://id.test/start?SAMLRequest={secrets.token_hex(8)}", 302),
    ),
    "refresh to a login": (
        "login",
        lambda hit: '<meta http-equiv=refresh content="0; url=/users/sign_in">',
    ),
    "permanent redirect to a 503": (
        "maintenance",
        by_path({"/sorry": Reply("", 500)}, lambda hit: redirect("/sorry")),
    ),
    "403": ("challenge", lambda hit: Reply("", 403, {"cf-mitigated": "challenge"})),
}
MORE_WALLS = {
    "301 to a login": ("login", by_path({"/login": LOGIN}, lambda hit: redirect("/login"))),
    "301 to another host's login": ("login", lambda hit: redirect("https://id.test/login")),
    "301 to a notice": (
        "maintenance",
        by_path({"/m.html": html("Down for maintenance")}, lambda hit: redirect("/m.html")),
    ),
    "own targets with 500": ("maintenance", by_way_of("/err/", Reply("", 500))),
    "own targets with 503": ("maintenance", by_way_of("/err/", Reply("", 503))),
    "own targets with a challenge": ("challenge", by_way_of("/_c/", html("Just a moment…"), 301)),
    "own targets with one page": ("unknown", by_way_of("/h/", html("Huolto", "Palaamme pian"))),
    "a number": ("unknown", lambda hit: html("Queue", f"You are number {next(NUMBERS)} in line")),
    "a word": ("unknown", lambda hit: html("Jono", f"Odota hetki, olet {next(ANIMALS)}")),
    "a riddle": (
        "login",
        lambda hit: html("Wiki", f"{LOGIN_FORM} Is {next(NUMBERS)} a {next(ANIMALS)} or a number?"),
    ),
    "JSON": ("login", as_json),
}


def cover(site, answer):
    site.pages, site.fallback = {"/robots.txt": Reply("", 404)}, answer


def blocked(home):
    counts = reports.metrics.collect_metrics(home.conn, Store(home.settings)).interstitials
    return [kind for kind, count in counts.items() if count]


@pytest.mark.parametrize("wall", WALLS)
@pytest.mark.parametrize("due", ["/", "/damson"], ids=["all due", "one due"])
def test_the_pages_outlast_an_interstitial(home, serve, wall, due):
    kind, answer = WALLS[wall]
    site = serve(orchard())
    home.up(site.url())
    before = home.sql("SELECT url, digest FROM versions ORDER BY url")
    cover(site, answer)
    for _ in range(2):
        home.recrawl(site.url(due))
        assert home.sql("SELECT url, digest FROM versions ORDER BY url") == before
        assert [home.found(each) for each in FRUITS] == [[f"/{each}"] for each in FRUITS]
        if wall == "maintenance" and due != "/":
            continue
        assert blocked(home) == [kind]
        assert (
            kind.replace("unknown", "login")
            in reports.why(home.conn, home.settings, site.url("/sloe"))[0].reason
        )

    site.pages, site.fallback = orchard(extra=" ripe"), None
    home.recrawl()
    assert (len(home.found("ripe")), blocked(home)) == (7, [])
    assert len([file for file in (home.folder / "netcopy").rglob("[!.]*") if file.is_file()]) == 14


def test_status_the_desk_and_the_metrics_tell_of_it(home, serve):
    site = serve(orchard())
    home.up(site.url())
    cover(site, WALLS["login form"][1])
    home.recrawl()
    asked = len(site.hits)
    home.up()
    assert len(site.hits) == asked  # it is paused
    assert "the site is behind a login" in home.run("status").stdout
    with closing(Web(home)) as server:
        web = server.client("editor")
        for path in ("/admin", "/admin/seeds", f"/admin/sites/{site.name}"):
            assert "site is behind a login" in web.get(path).text, path
        assert 'netcopy_sites_blocked{by="login"} 1' in web.get("/metrics").text


def test_no_new_page_is_stored_while_it_lasts(home, serve):
    site = serve(orchard())
    home.up(site.url())
    cover(site, WALLS["any one page"][1])
    home.recrawl()
    home.up(site.url("/new"))
    assert home.states()["/new"] == "queued"


def test_a_challenge_is_not_stored_as_a_new_page(home, serve):
    site = serve(fallback=WALLS["challenge"][1])
    home.up(site.url())
    assert home.page(site.url())[2:4] == ("failed", "it is behind a challenge for bots")


def test_a_login_for_one_part_of_a_site_holds_up_no_other(home, serve):
    site = serve(orchard())
    home.up(site.url())
    site.pages = orchard(extra=" ripe") | {"/sloe": redirect("/login?next=/sloe", 302)}
    home.recrawl()
    assert (len(home.found("ripe")), home.found("sloe"), blocked(home)) == (6, ["/sloe"], [])
    assert "behind a login" in home.page(site.url("/sloe")).reason


@pytest.mark.parametrize("title", ["{} | New look", "New look", "Sign in for more on {}"])
def test_a_redesign_comes_through(home, serve, title):
    site = serve(orchard())
    home.up(site.url())
    site.pages = orchard(title, f" ripe {LOGIN_FORM} {filler('menu', 200)}")
    home.recrawl()
    assert (home.sql("SELECT count(*) FROM versions")[0][0], blocked(home)) == (14, [])


@pytest.mark.parametrize(
    "answer",
    [
        lambda hit: redirect(f"https://new.test{hit.path}"),
        lambda hit: redirect(f"https://new.test{hit.path}", 302),
        lambda hit: redirect("https://new.test/"),
        by_path({"/home": html("New", "all in one")}, lambda hit: redirect("/home")),
    ],
)
def test_a_move_comes_through(home, serve, answer):
    site = serve(orchard())
    home.up(site.url())
    cover(site, answer)
    home.recrawl()
    assert {home.states()[f"/{each}"] for each in FRUITS} == {"redirect"}
    assert blocked(home) == []


def test_pages_that_are_retired_alike_come_through(home, serve):
    site = serve(orchard())
    home.up(site.url())
    site.pages |= {f"/{each}": html("Retired", "We no longer grow it") for each in FRUITS[:3]}
    site.pages |= {f"/{each}": redirect("/", 302) for each in FRUITS[3:5]}
    home.recrawl()
    assert [each for each in FRUITS if home.search(f'"{each} {filler(each, 1)}"')] == ["sloe"]


def kept(home):
    return [each for each in FRUITS if home.search(f'"{each} {filler(each, 1)}"')]


@pytest.mark.parametrize("wall", MORE_WALLS)
def test_an_interstitial_is_known_in_disguise(home, serve, short_pauses, wall):
    kind, answer = MORE_WALLS[wall]
    site = serve(orchard())
    home.up(site.url())
    cover(site, answer)
    home.recrawl()
    assert (kept(home), home.states()["/"], blocked(home)) == (list(FRUITS), "indexed", [kind])


@pytest.mark.parametrize(
    "answer",
    [lambda hit: LOGIN, by_path({"/login": LOGIN}, lambda hit: redirect("/login?next=x", 302))],
    ids=["form", "redirect"],
)
def test_a_stored_login_page_does_not_show_that_the_site_is_open(home, serve, answer):
    pages = orchard()
    site = serve(pages | {"/": html("Orchard", "trees", ["/login", *pages]), "/login": LOGIN})
    home.up(site.url())
    cover(site, answer)
    for _ in range(2):
        home.recrawl()
        assert (kept(home), blocked(home)) == (list(FRUITS), ["login"])


@pytest.mark.parametrize(
    "answer",
    [
        lambda hit: LOGIN,
        lambda hit: html("Orchard wiki", LOGIN_FORM + filler("menu", 400)),
        lambda hit: html(hit.path[1:], "Sign in with your company's account"),
        by_path({"/account": LOGIN}, lambda hit: redirect(f"/account?next={hit.path}", 302)),
        as_json,
    ],
    ids=["form", "form among menus", "own title", "redirect", "JSON"],
)
@pytest.mark.parametrize("due", ["/", "/damson"], ids=["all due", "one due"])
def test_a_public_front_page_lets_no_login_through(home, serve, answer, due):
    site = serve(orchard())
    home.up(site.url())
    cover(site, by_path({"/": orchard()["/"]}, answer))
    home.recrawl(site.url(due))
    assert (kept(home), blocked(home)) == (list(FRUITS), [])
    assert "behind a login" in home.page(site.url("/damson")).reason


def test_a_redirect_out_of_the_seeds_folder_is_looked_at(home, serve):
    site = serve({"/docs/": html("Docs", "plum")})
    home.up(site.url("/docs/"))
    cover(site, by_way_of("/_c/", html("Just a moment…")))
    home.recrawl()
    assert (home.found("plum"), blocked(home)) == (["/docs/"], ["challenge"])


def test_a_site_of_one_page_outlasts_a_notice_under_its_own_title(home, serve):
    site = serve({"/": html("Plums", f"ripe {filler('plum', 100)}")})
    home.up(site.url())
    cover(site, lambda hit: html("Plums", "We are down for maintenance"))
    home.recrawl()
    assert (home.found("ripe"), blocked(home)) == (["/"], ["maintenance"])


def test_a_known_sitemap_outlasts_an_interstitial(home, serve):
    site = serve(orchard())
    listed = f"<urlset><url><loc>{site.url('/sloe')}</loc></url></urlset>"
    site.pages["/sitemap.xml"] = Reply(listed, headers={"Content-Type": "text/xml"})
    home.up(site.url())
    site.pages["/sitemap.xml"] = LOGIN
    home.recrawl(site.url("/sitemap.xml"))
    assert home.sql("SELECT state FROM page WHERE url LIKE '%/sitemap.xml'") == [("fetched",)]


def test_pages_about_interstitials_are_none(home, serve):
    titles = {"/a": "Checking your browser version", "/b": "Human verification API"}
    pages = {path: html(title, f"kiwi {filler(title, 5)}") for path, title in titles.items()}
    pages |= {"/security": html("Security", "old"), "/keys": html("Keys", "older")}
    site = serve(pages | {"/": html("Docs", "", list(pages))})
    home.up(site.url())
    site.pages |= dict.fromkeys(["/security", "/keys"], redirect("/guide/auth/", 302))
    site.pages["/guide/auth/"] = html("Authentication", "new")
    home.recrawl()
    assert sorted(home.found("kiwi")) == ["/a", "/b"]
    assert (home.found("old"), home.found("new")) == ([], ["/guide/auth/"])


def test_pages_that_differ_only_in_numbers_may_change_together(home, serve):
    def sensors(word):
        return {f"/{n}": html(f"Sensor {n}", f"{word} at {n}0 {LOGIN_FORM}") for n in range(1, 5)}

    site = serve(sensors("cold") | {"/": html("Sensors", "", list(sensors("")))})
    home.up(site.url())
    site.pages |= sensors("warm")
    home.recrawl()
    assert (home.sql("SELECT count(*) FROM versions")[0][0], blocked(home)) == (9, [])


def test_a_move_within_the_site_comes_through(home, serve):
    site = serve(orchard())
    home.up(site.url())
    moved = {f"/new{path}": page for path, page in orchard(extra=f" ripe {LOGIN_FORM}").items()}
    site.pages = moved | {path: redirect(f"/new{path}", 302) for path in orchard()}
    home.recrawl()
    assert (sorted(home.found("ripe")), blocked(home)) == (sorted(moved), [])
