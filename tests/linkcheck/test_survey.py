import json
import time

import pytest

from netcopy.fetch import Resolver
from netcopy.linkcheck.survey import Survey
from netcopy.reports import broken_links
from tests.cli.conftest import cli  # noqa: F401
from tests.support.web import Reply, html, redirect


@pytest.fixture
def check(home):
    """Runs the checks that are named, and gives each target's verdict."""
    home.configure(crawler__delay=0, crawler__timeout=1)

    def run(*kinds, allow_private=True):
        chosen = {kind: kind in kinds for kind in ("external", "fragments", "images")}
        survey = Survey(home.conn, home.settings, None, **chosen)
        survey.run(lambda *_: None, allow_private=allow_private, resolver=Resolver(home.look_up))
        return {
            link.target: verdict
            for verdict in ("broken", "unchecked")
            for link in broken_links.find(home.conn, None, verdict, **chosen)
        }

    return run


def test_outside_links_are_asked_for_once_and_not_kept(home, serve, publish, check):
    other = serve({"/robots.txt": "User-agent: *\nDisallow: /no", "/ok": html("Quince")})
    other.pages |= {
        "/moved": redirect("/lost"),
        "/loop": redirect("/loop"),
        "/gone": Reply("", 410),
    }
    other.pages |= {"/wall": Reply("", 403), "/odd": Reply("", 999), "/ill": Reply("", 500)}
    other.pages["/slow"] = lambda _: time.sleep(2)
    broken, unchecked = (
        ["/404", "/gone", "/moved", "/loop"],
        ["/wall", "/odd", "/ill", "/no", "/slow"],
    )
    links = [other.url(path) for path in ("/ok", "/ok#part", *broken, *unchecked)]
    publish({"/a": html("A", "", [*links, "http://nowhere.test/"]), "/b": html("B", "", links)})
    assert check() == {}
    assert other.hits == []
    assert check("external") == {
        "http://nowhere.test/": "broken",
        **dict.fromkeys(map(other.url, broken), "broken"),
        **dict.fromkeys(map(other.url, unchecked), "unchecked"),
    }
    assert (other.paths.count("/ok"), other.paths.count("/no")) == (1, 0)
    assert home.sql("SELECT FROM pages WHERE site = %s", other.name) == []
    other.pages["/404"] = "mended"
    assert other.url("/404") not in check("external")


def test_an_outside_server_is_broken_only_after_days(home, serve, publish, check):
    stopped, walled = serve(), serve(fallback=Reply("", 403))
    stopped.close()
    dead = [stopped.url(f"/{number}") for number in range(5)]
    publish({"/a": html("A", "", [*dead, walled.url()])})
    assert set(check("external").values()) == {"unchecked"}
    home.conn.execute("UPDATE failed_link SET failing_since = now() - interval '4 days'")
    home.conn.execute("UPDATE host SET paused_until = NULL")
    assert check("external") == dict.fromkeys(dead, "broken") | {walled.url(): "unchecked"}


def test_a_resolver_that_knows_nothing_is_not_believed(publish, check):
    publish({"/a": html("A", "", [f"http://{name}.test/" for name in "abc"])})
    assert list(check("external").values()) == ["unchecked"] * 3


def test_the_address_guard_the_blocklist_and_logins_hold(home, serve, check):
    other = serve({"/": "fine"})
    home.configure(crawler__blocklist='["barred.test"]')
    page = html("A", "<img src=i.png>", [other.url(), "http://barred.test/"])
    site = serve({"/": page, "/i.png": redirect(other.url("/"))})
    home.up(site.url(), secrets={"Authorization": "Bearer hunter2"})
    assert set(check("external", "images", allow_private=False).values()) == {"unchecked"}
    assert other.hits == []
    assert check("external", "images") == {}
    assert site.hits[-1].headers["Authorization"] == "Bearer hunter2"
    assert not any(hit.headers["Authorization"] for hit in other.hits)
    assert "barred.test" not in home.looked_up


def test_fragments(home, publish, check):
    target = "<h1 id=été>Summer</h1><a name='old name'></a><p id=user-content-usage><i name=no>"
    sound = ["b#été", "b#%C3%A9t%C3%A9", "b#old%20name", "b#usage", "b#", "b#TOP", "#own", "r#été"]
    sound += ["b#:~:text=Sum", "b#/route", "b#page=2", "app#anything", "t.txt#L5"]
    site = publish(
        {
            "/a": html("A", "<b id=own>", [*sound, "b#Été", "b#no", "#lost", "r#lost"]),
            "/b": html("B", target),
            "/r": redirect("/b"),
            "/app": "<title>App</title><div id=root></div><script src=app.js></script>",
            "/t.txt": Reply("text", headers={"Content-Type": "text/plain"}),
        }
    )
    site.hits.clear()
    missing = ["/b#Été", "/b#no", "/a#lost", "/r#lost"]
    assert check("fragments") == dict.fromkeys(map(site.url, missing), "broken")
    assert site.hits == []
    site.pages["/b"] = html("B", target + "<p id=no>")
    home.recrawl()
    assert [row.target for row in home.sql("TABLE link_problems")] == [site.url("/a#lost")]


def test_images_scripts_and_styles(serve, publish, check):
    other = serve()
    body = (
        "<img src=ok.png><img src=1.png srcset='2.png 2x'><script src=3.js></script>"
        "<link rel=stylesheet href=4.css><style>p { background: url(5.png) }</style>"
        f"<img src='data:,'><img src=''><img src={other.url('/6.png')}>"
    )
    site = publish({"/a": html("A", body), "/b": html("B", body + "bee")})
    site.pages["/ok.png"] = Reply(b"x", headers={"Content-Type": "image/png"})
    missing = [site.url(f"/{name}") for name in ("1.png", "2.png", "3.js", "4.css", "5.png")]
    assert check("images") == dict.fromkeys(missing, "broken")
    assert (site.paths.count("/ok.png"), other.hits) == (1, [])
    assert set(check("images", "external")) == {*missing, other.url("/6.png")}
    assert set(check("images")) == set(missing)


@pytest.mark.parametrize("status", [401, 403, 429, 500, 503])
def test_a_passing_failure_sets_no_exit_code(home, publish, cli, status):  # noqa: F811
    site = publish({"/a": html("A", "", ["/b"]), "/b": html("B")})
    site.pages["/b"] = Reply("", status)
    home.recrawl(site.url("/b"))
    assert "could not be checked" in cli("broken", site.name).stderr
    listed = json.loads(cli("broken", site.url(), "--unchecked", "--json").stdout)
    assert {row["target"] for row in listed} == {site.url("/b")}
    home.conn.execute("UPDATE page SET failing_since = failing_since - interval '4 days'")
    cli("broken", exits=1 if status >= 500 else 0)


def test_broken_takes_one_site(publish, cli):  # noqa: F811
    bad, good = publish({"/a": html("A", "", ["#lost"])}), publish({"/a": html("B")})
    assert "#lost" in cli("broken", bad.name, "--fragments", exits=1).stdout
    cli("broken", good.name, "--fragments")
    cli("broken", bad.name)
    assert "has not been crawled" in cli("broken", "unknown.test", exits=1).stderr
