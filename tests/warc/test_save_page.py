from contextlib import closing

import pytest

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
