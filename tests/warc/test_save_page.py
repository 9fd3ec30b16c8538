from contextlib import closing

import pytest

from netcopy.fetch import address_guard
from tests.crawler.sites import asked, plain, prose
from tests.support.web import html, redirect
from tests.web.serving import AS_BROWSER, Web, main_text


@pytest.fixture
def site(home, serve):
    home.configure(crawler__delay=0, crawler__network_gap=0)
    shown = "<link rel=stylesheet href=/s.css><img src=/lost.png><img src=/no.png>"
    return serve(
        {
            "/robots.txt": plain("User-agent: *\nDisallow: /no"),
            "/old": redirect("/plum"),
            "/plum": html("Plum", f"greengage {prose('plum')}{shown}", ["/pear"]),
            "/s.css": plain("p { background: url(i.png) }", "text/css"),
            "/i.png": plain("i", "image/png"),
            "/shy": html("Shy", "<meta name=robots content=noarchive>"),
            "/account": redirect("/login?next=/account", 302),
        }
    )


def test_one_page_is_saved_with_its_assets_and_no_seed(home, cli, site):
    result = cli("save", site.url("/old"))
    assert result.stderr.splitlines()[:3] == [
        f"Saved {site.url('/plum')}, with 2 assets",
        f"Missing {site.url('/lost.png')}: HTTP 404 Not Found",
        f"Missing {site.url('/no.png')}: the site's robots.txt disallows it",
    ]
    assert sorted(asked(site)) == ["/i.png", "/lost.png", "/old", "/plum", "/s.css"]
    assert home.found("greengage") == ["/plum"]
    assert home.sql("SELECT FROM seed") == home.sql("SELECT FROM to_be_crawled") == []
    with closing(Web(home)) as web:
        path = result.stdout.strip().partition("/web/")[2]
        assert "greengage" in web.get(f"/web/{path}", AS_BROWSER).text

    assert "No change in" in cli("save", site.url("/plum")).stderr
    site.pages["/plum"] = html("Plum", f"damson {prose('plum')}")
    cli("save", site.url("/plum"))
    assert (home.found("damson"), home.found("greengage")) == (["/plum"], [])


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/no", "robots.txt"), ("/lost", "404"), ("/shy", "noarchive"), ("/account", "login")],
)
def test_what_cannot_be_saved_is_explained(home, cli, site, path, cause):
    assert cause in cli("save", site.url(path), exits=1).stderr
    assert home.sql("SELECT FROM versions") == []


def test_saving_a_crawled_page_leaves_it_to_its_seed(home, cli, site):
    home.up(site.url("/plum"))
    site.pages["/plum"] = html("Plum", f"damson {prose('plum')}")
    cli("save", site.url("/plum"))
    assert home.found("damson") == ["/plum"]
    assert home.page(site.url("/plum")).next_visit_at is not None


def test_a_removed_page_comes_back_when_it_is_saved_again(home, cli, site):
    cli("save", site.url("/plum"))
    cli("remove", site.url("/plum"))
    assert home.found("greengage") == []
    cli("save", site.url("/plum"))
    assert home.found("greengage") == ["/plum"]


def test_a_page_can_be_saved_as_its_scripts_leave_it(home, site):
    site.pages["/app"] = "<title>App</title><body><script>document.write('mira' + 'belle')</script>"
    done = home.run("save", "--render", site.url("/app"))
    assert done.returncode == 0, done.stderr
    assert home.found("mirabelle") == ["/app"]


def test_the_button_is_for_operators_and_opens_the_copy(home, site):
    with closing(Web(home)) as web:
        missing = f"/web/{site.url('/plum')}"
        assert "Save page now" not in main_text(web.page(missing, 404))
        assert web.client("editor").send("/admin/save", url=site.url("/plum")).status_code == 403
        operator = web.client("operator")
        assert "Save page now" in main_text(operator.page(missing, 404))
        answer = operator.send("/admin/save", url=site.url("/plum"))
        assert "greengage" in operator.page(answer.headers["Location"]).text_content()
        refused = operator.send("/admin/save", url=site.url("/no"))
        assert (refused.status_code < 500, "robots.txt" in refused.text) == (True, True)


@pytest.fixture
def public(site, serve, monkeypatch):
    """A second site, whose address the guard takes for a public one."""
    other = serve(
        {"/far": html("Far", f"quetsch {prose('far')}"), "/i.png": plain("i", "image/png")}
    )
    monkeypatch.setattr(address_guard, "is_public", lambda address: str(address) == other.address)
    return other


@pytest.mark.parametrize("how", ["status", "refresh"])
def test_a_short_link_is_followed_to_another_site(home, cli, site, public, how):
    far = public.url("/far")
    stub = f"<meta http-equiv=refresh content='0; url={far}'>"
    site.pages["/short"] = redirect(far) if how == "status" else stub
    assert cli("save", site.url("/short")).stdout.strip().endswith(far)
    assert home.found("quetsch") == ["/far"]
    assert home.states() == {"/short": "redirect", "/far": "indexed"}


def test_a_redirect_does_not_lead_into_a_private_network(home, cli, site, serve):
    inside = serve({"/": html("Inside", prose("inside"))})
    home.add(inside.url("/docs/"))
    site.pages["/short"] = redirect(inside.url())
    assert "not a public address" in cli("save", site.url("/short"), exits=1).stderr
    assert inside.hits == []


def test_refreshes_in_a_circle_end(cli, site):
    for one, other in ("ab", "ba"):
        site.pages[f"/{one}"] = f"<meta http-equiv=refresh content='0; url=/{other}'>"
    assert "without end" in cli("save", site.url("/a"), exits=1).stderr


def test_only_the_site_that_was_named_gets_its_credentials(home, cli, site, public):
    home.add(public.url("/docs/"), secrets={"Authorization": "theirs"})
    home.add(site.url("/docs/"), secrets={"Authorization": "ours"})
    site.pages["/plum"] += f"<img src={public.url('/i.png')}>"
    site.pages["/short"] = redirect(public.url("/far"))
    cli("save", site.url("/plum"))
    cli("save", site.url("/short"))
    sent = {hit.path: hit.headers["Authorization"] for hit in site.hits + public.hits}
    assert [sent[path] for path in ("/s.css", "/i.png", "/far")] == ["ours", None, None]


def test_what_was_removed_or_excluded_does_not_come_back_with_a_page(home, cli, site):
    cli("save", site.url("/plum"))
    cli("remove", site.url("/i.png"))
    home.add(site.url("/docs/"), exclude=["/lost*"])
    site.hits.clear()
    said = cli("save", site.url("/plum")).stderr
    assert f"Missing {site.url('/i.png')}: it was removed" in said
    assert sorted(asked(site)) == ["/plum", "/s.css"]
    with closing(Web(home)) as web:
        assert web.get(f"/web/{site.url('/i.png')}").status_code == 403


def test_a_page_of_a_removed_site_comes_back_with_its_assets(cli, site):
    cli("save", site.url("/plum"))
    cli("remove", site.url())
    assert "with 2 assets" in cli("save", site.url("/plum")).stderr


def test_frames_on_the_pages_site_are_saved(home, cli, site, public):
    site.pages["/set"] = f"<frameset><frame src=/old><frame src={public.url('/far')}></frameset>"
    said = cli("save", site.url("/set")).stderr
    assert f"Missing {public.url('/far')}: it is a frame from another site" in said
    assert (home.found("greengage"), public.hits) == (["/plum"], [])
    assert "/i.png" in site.paths


def test_a_redirect_to_what_is_not_kept_leaves_no_page(home, cli, site):
    site.pages["/lost.png"] = redirect("/shy")
    cli("save", site.url("/plum"))
    assert home.states() == {"/plum": "indexed"}


@pytest.mark.parametrize("is_crawled", [False, True])
def test_a_file_that_is_saved_is_a_page_though_another_embeds_it(home, cli, site, is_crawled):
    site.pages["/d/"] = html("Notes", f"{prose('notes')}<object data=/terms.txt></object>")
    site.pages["/terms.txt"] = plain(f"sloe {prose('sloe')}")
    if is_crawled:
        home.up(site.url("/d/"), assets=True)
    else:
        cli("save", site.url("/d/"))
    cli("save", site.url("/terms.txt"))
    assert home.found("sloe") == ["/terms.txt"]
    site.pages["/terms.txt"] = plain(f"bullace {prose('bullace')}")
    cli("save", site.url("/d/"))
    home.recrawl()
    assert home.found("bullace") == ["/terms.txt"]
    cli("check")


def test_an_empty_shell_is_pointed_out(cli, site):
    site.pages["/app"] = "<title>App</title><div id=root></div><script src=/app.js></script>"
    assert "--render" in cli("save", site.url("/app")).stderr
    assert "--render" not in cli("save", site.url("/plum")).stderr
