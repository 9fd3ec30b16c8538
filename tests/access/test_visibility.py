import http.client
import json

import pytest

from netcopy.access import restrictions
from netcopy.watches import manage as watches
from netcopy.watches.manage import Wish
from tests.access.intranet import BEHIND_PROXY, SECRET, hr_pages, member_of, public_pages
from tests.cli.processes import wait_for
from tests.support.corpus import link, page, with_front
from tests.support.web import redirect


def titles(web, query, groups="sales", **parameters):
    answer = web.get("/api/search", member_of(groups), q=query, **parameters).json()
    return {each["title"] for each in answer["results"]}


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ("sales", {"Leave"}),
        ("HR", {"Leave"}),
        ("search-editors", {"Leave"}),
        ("sales, hr", {"Leave", "Quokka"}),
        ("sales|board", {"Leave", "Quokka", "Numbat"}),
        ("search-admins", {"Leave", "Quokka", "Numbat"}),
    ],
)
def test_each_sees_what_their_groups_may(team, groups, expected):
    assert titles(team.web, "holiday", groups) == expected


@pytest.mark.parametrize(
    ("query", "tab", "expected"),
    [
        ("holiday in:personnel", "", {"Quokka"}),
        ('holiday in:"WIKI"', "", {"Leave", "Numbat"}),
        ("holiday in:personnel in:strongroom", "", {"Quokka", "Numbat"}),
        ("holiday -in:wiki", "", {"Quokka"}),
        ("holiday in:nowhere", "", set()),
        ("in:strongroom", "", {"Numbat"}),
        ("holiday", "Wiki", {"Leave", "Numbat"}),
        ("holiday in:strongroom in:personnel", "Wiki", {"Numbat"}),
        ("holiday +in:personnel", "Wiki", set()),
    ],
)
def test_a_query_or_a_tab_chooses_collections(team, query, tab, expected):
    assert titles(team.web, query, "board", collection=tab) == expected


def test_secrets_still_work_and_only_the_operators_sees_everything(team):
    found = {
        role: len(team.web.client(role).get("/api/search", q="holiday").json()["results"])
        for role in (None, "reader", "editor", "operator")
    }
    assert found == {None: 1, "reader": 1, "editor": 1, "operator": 3}
    assert len(team.home.search("holiday")) == 3


@pytest.mark.parametrize("form", ["{}", "lunch {}", '"{}"', "{} sort:date", "lunch -{}", "{}*"])
@pytest.mark.parametrize("word", ["quokka", "echidna"])
def test_a_word_of_hidden_pages_is_like_one_of_no_page(team, form, word):
    def answer(typed):
        return team.web.get("/api/search", q=form.format(typed)).text.replace(typed, "")

    assert answer(word) == answer("xyzzyq")


def test_a_hidden_address_is_like_one_that_was_never_crawled(team):
    def answers(path):
        url = team.site.url(path)
        asked = [f"/web/{url}", f"/web/*/{url}", f"/diff?url={url}", f"/api/page?url={url}"]
        return [(r.status_code, r.text.replace(path, "")) for r in map(team.web.get, asked)]

    assert answers("/hr/quokka") == answers("/hr/old") == answers("/hr/never")


def test_counts_and_tabs_are_of_what_the_viewer_may_see(team):
    def front(groups):
        client = team.web.client()
        client.session.headers.update(member_of(groups))
        shown = client.page("/")
        return shown.xpath("string(//main/p)"), shown.xpath("//nav[@class='collections']/a/text()")

    assert front("sales") == ("4 pages from 1 site", ["All", "Wiki"])
    assert front("hr") == ("6 pages from 1 site", ["All", "Personnel", "Wiki"])
    assert front("board") == ("8 pages from 2 sites", ["All", "Personnel", "Strongroom", "Wiki"])


def test_an_editor_outside_a_collection_curates_and_sees_no_report(team):
    def status(path, groups="search-editors"):
        return team.web.get(path, member_of(groups)).status_code

    assert team.web.get("/admin", member_of("search-editors")).headers["Location"].endswith("tion")
    assert (status("/admin/curation"), status("/admin/queries")) == (200, 200)
    for path in ("/admin/sites", "/admin/seeds", "/admin/watches", "/admin/why", "/metrics"):
        assert (status(path), status(path, "search-editors,board")) == (403, 200)
    assert status("/admin/curation", "board") == 403
    form = {"query": "pay", "url": team.site.url("/hr/quokka")}
    assert (
        team.web.client().post("/admin/pins", member_of("search-editors"), **form).status_code
        == 400
    )


def test_a_proxy_that_adds_to_the_clients_headers_signs_nobody_in(team):
    connection = http.client.HTTPConnection(team.web.origin.removeprefix("http://"))
    connection.putrequest("GET", "/api/search?q=holiday")
    for header in (("X-User", "forged"), ("X-Groups", "board"), ("X-User", "kim")):
        connection.putheader(*header)
    connection.endheaders()
    assert len(json.load(connection.getresponse())["results"]) == 1
    connection.close()


@pytest.fixture
def intranet(home, serve):
    restrictions.restrict(home.conn, "Personnel", ["hr"])
    return serve(public_pages() | hr_pages("Wombat"))


@pytest.fixture
def web(home, start):
    return start(home, **BEHIND_PROXY, search__log_queries=True)


def test_a_restriction_holds_at_once_and_so_does_lifting_it(home, intranet, web):
    home.up(intranet.url())
    assert titles(web, "echidna") == {"Staff", "Canteen"}
    home.add(intranet.url("/hr/"), collections=["personnel"])
    for _ in range(2):  # before the indexer has run, and after
        for query in ("echidna", "echidna sort:date", "quokka"):
            assert titles(web, query) == set()
        assert web.get("/api/search", q="echidan").json()["did_you_mean"] is None
        home.index()
    assert titles(web, "echidna", "hr") == {"Staff"}
    restrictions.restrict(home.conn, "Personnel", [])
    home.index()
    assert titles(web, "echidna") == {"Staff", "Canteen"}


def test_a_seed_within_a_restricted_one_is_restricted_unless_it_names_a_collection(
    home, intranet, web, cli
):
    home.up(intranet.url("/hr/"), collections=["Personnel"])
    assert "only for hr" in cli("add", intranet.url("/hr/quokka"), "--scope", "page").stdout
    assert "only for hr" in cli("add", intranet.url("/hr/"), "--reset").stdout
    cli("remove", intranet.url("/hr/"))
    assert (titles(web, "quokka"), titles(web, "quokka", "hr")) == (set(), {"Quokka"})
    cli("add", intranet.url("/hr/quokka"), "--collection", "Handbook")
    assert titles(web, "quokka") == {"Quokka"}


def test_a_restricted_seed_takes_the_pages_where_its_start_redirects_to(home, intranet, web):
    intranet.pages["/go/people"] = redirect("/hr/")
    home.up(intranet.url())
    home.up(intranet.url("/go/people"), collections=["Personnel"])
    assert titles(web, "holiday") == {"Leave"}


def test_a_saved_page_and_a_removed_one_stay_hidden(home, intranet, web, cli):
    intranet.pages["/aside"] = page("aside", "<p>wombat", title="Aside")
    home.up(intranet.url("/hr/"), collections=["Personnel"])
    cli("save", intranet.url("/aside"))
    assert (titles(web, "wombat"), titles(web, "wombat", "hr")) == (set(), {"Aside", "Quokka"})
    cli("remove", intranet.url("/hr/"))
    copy = f"/web/*/{intranet.url('/hr/quokka')}"
    assert web.get(copy, member_of("search-editors")).status_code == 404
    assert web.get(copy, member_of("search-admins")).status_code == 200


def test_other_versions_and_duplicates_do_not_lead_to_hidden_pages(home, serve, web):
    restrictions.restrict(home.conn, "Beta", ["staff"])
    pages = {f"/docs/v{n}/setup": page("setup", "<p>install", title="Setup") for n in (1, 2)}
    site = serve(with_front(pages))
    home.add(site.url("/docs/v2/setup"), collections=["Beta"])
    home.up(site.url())
    for query in ("install", "install sort:date"):
        (found,) = web.get("/api/search", q=query).json()["results"]
        assert (found["url"], found["other_versions"]) == (site.url("/docs/v1/setup"), None)


def test_an_outsiders_few_pages_are_found_among_many_hidden_ones(home, serve, web):
    restrictions.restrict(home.conn, "Many", ["staff"])
    pages = {f"/many/{n}": page(n, "<h1>kiwi</h1>", title="kiwi", size=8) for n in range(150)}
    few = page("few", after="<p>kiwi", title="Few")
    site = serve(with_front(pages | {"/many/": "".join(map(link, pages)), "/few": few}))
    home.add(site.url("/many/"), collections=["Many"])
    home.up(site.url())
    assert titles(web, "kiwi") == {"Few"}
    assert web.get("/api/suggest", q="kiw").json()[1] == ["kiwi"]


def test_a_search_for_restricted_pages_is_not_counted(home, intranet, web):
    home.add(intranet.url("/hr/"), collections=["Personnel"])
    home.up(intranet.url())
    titles(web, "layoffs", "hr", collection="Personnel")
    web.get("/search", member_of("hr"), q="layoffs", collection="personnel")
    web.get("/api/instant", member_of("hr"), q="layoffs", collection="Personnel", ended="closed")
    for query in ("quokka", "layoffs in:Personnel", 'lunch -in:"personnel"', "lunch"):
        titles(web, query, "hr")
    wait_for(lambda: home.sql("SELECT query FROM query_count"))
    assert home.sql("SELECT query FROM query_count") == [("lunch",)]


@pytest.mark.parametrize(
    ("path", "query", "is_told"),
    [
        ("/", None, False),
        (None, "holiday", False),
        (None, "holiday in:personnel", True),
        ("/hr/", None, True),
        ("/hr/quokka", None, True),
    ],
)
def test_a_watch_tells_of_restricted_pages_only_if_it_names_them(
    home, intranet, hook, path, query, is_told
):
    home.add(intranet.url("/hr/"), collections=["Personnel"])
    home.up(intranet.url())
    watches.add(home.conn, home.settings, Wish(path and intranet.url(path), query, [hook.url]))
    intranet.pages |= public_pages("again") | hr_pages("Platypus")
    home.recrawl()
    home.notify()
    assert hook.text
    assert bool(SECRET.search(hook.text)) == is_told


def test_the_command_lists_restricts_and_refuses(cli):
    cli("add", "http://127.0.0.1:9/", "--collection", "Legal Docs,HR", "--collection", "hr")
    assert "only to operators and to a, b" in cli("collection", "hr", "--groups", "b, a").stdout
    assert "no seed" in cli("collection", "RH", "--groups", "a").stderr
    cli("collection", "rh", "--open")
    assert json.loads(cli("collection", "--json").stdout) == [
        {"name": "HR", "groups": ["a", "b"], "seeds": 1, "pages": 0},
        {"name": "Legal Docs", "groups": [], "seeds": 1, "pages": 0},
    ]
    assert "cannot name a collection" in cli("collection", 'a"b', "--open", exits=2).stderr
    assert "no such collection" in cli("collection", "RH", exits=1).stderr


def test_a_restriction_covers_the_images_that_a_wider_seed_fetched(home, intranet, web):
    def status(groups):
        return web.get(f"/web/*/{intranet.url('/hr/dot.svg')}", member_of(groups)).status_code

    home.up(intranet.url(), assets=True)
    assert status("sales") == 200
    home.add(intranet.url("/hr/"), collections=["Personnel"])
    assert (status("sales"), status("hr")) == (404, 200)


def test_an_open_page_that_has_moved_does_not_name_a_hidden_one(home, intranet, web, hook):
    home.add(intranet.url("/hr/"), collections=["Personnel"])
    home.up(intranet.url())
    watches.add(home.conn, home.settings, Wish(url := intranet.url("/leave"), None, [hook.url]))
    intranet.pages["/leave"] = redirect("/hr/quokka")
    home.recrawl()
    home.notify()
    [(feed,)] = home.sql("SELECT feed FROM watches")
    for path in ("/changes", "/changes.atom", f"/web/*/{url}"):
        assert "quokka" in web.get(path, member_of("hr")).text
    for path in ("/changes", "/changes.atom", f"/web/*/{url}", f"/api/page?url={url}", feed):
        answer = web.get(path, member_of("sales"))
        assert (answer.status_code, SECRET.search(answer.text)) == (200, None)
    assert url in hook.text
    assert not SECRET.search(hook.text)


def test_a_restricted_folder_has_its_front_page_without_the_slash(home, intranet, web, cli):
    intranet.pages["/hr"] = page("front of hr", "<p>numbat", title="Numbat")
    intranet.pages["/canteen"] = page("canteen", link("/hr"))
    home.up(intranet.url())
    home.add(intranet.url("/hr/"), collections=["Personnel"])
    assert (titles(web, "numbat"), titles(web, "numbat", "hr")) == (set(), {"Numbat"})
    cli("remove", intranet.url("/hr/"))
    assert titles(web, "numbat") == set()


def test_two_seeds_of_one_scope_and_unlike_access_get_a_warning(cli):
    cli("add", "http://127.0.0.1:9/", "--collection", "Wiki")
    assert not cli("add", url := "http://127.0.0.1:9/hr.html", "--collection", "HR").stderr
    assert "both cover" in cli("collection", "HR", "--groups", "hr").stderr
    assert "both cover" in cli("add", url).stderr
    assert "both cover" in cli("seeds", "apply", "-", stdin=cli("seeds", "export").stdout).stderr
    assert not cli("add", url, "--scope", "page").stderr


@pytest.mark.parametrize(("typed", "name"), [("Cafe\u0301", "Café"), ("नीति", "नीति")])
def test_names_may_have_combining_marks(home, typed, name):
    assert restrictions.restrict(home.conn, typed, [typed])[:2] == (name, [name])
