import pytest

from netcopy.crawler.logout_links import is_logout_url
from tests.support.web import Reply, html, redirect


@pytest.mark.parametrize(
    "target",
    [
        "/logout",
        "/users/sign_out",
        "/Log-Off.aspx",
        "/?action=logout",
        "/w/Special:UserLogout",
        "/abmelden/",
        "/j_spring_security_logout",
        "/LogoutServlet",
        "/appLogout.do",
    ],
)
def test_a_url_that_logs_out(target):
    assert is_logout_url(f"http://wiki.test{target}")


@pytest.mark.parametrize(
    "target", ["/docs/how-to-log-out", "/logout-api.html", "/catalogout", "/How_to_logout", "/"]
)
def test_a_url_that_does_not(target):
    assert not is_logout_url(f"http://logout.test{target}")


def test_only_a_crawl_with_credentials_avoids_logging_out(home, serve):
    front = html("Wiki", '<a href="/bye">Sign out (ann)</a>', ["/logout", "/hop", "/page"])
    pages = {"/": front, "/hop": redirect("/account/signout", 302), "/page": html("Page")}
    private, public = serve(pages), serve(pages)
    home.add(private.url(), secrets={"Cookie": "id=1"})
    home.up(public.url())
    risky = {"/logout", "/bye", "/account/signout"}
    assert (risky & set(private.paths), risky & set(public.paths)) == (set(), risky)
    assert "/page" in private.paths
    assert "log out" in home.page(private.url("/logout")).reason


def test_a_link_logs_out_by_any_of_its_labels_also_when_read_again(home, serve):
    links = """<a href=/a>Sign out</a> <a href=/b aria-label="Log out"><svg></svg></a>
        <a href=/c title=Logout></a> <a href=/d><img alt="Log out"></a> <a href=/e>Log out ann</a>
        <span hidden><a href=/f>Sign&nbsp;out</a></span>
        <a href=/release>Sign-off</a> <a href=/api>Logout API</a>"""
    site = serve({"/": html("Wiki", links)})
    for options in ({"max_depth": 3}, {"max_depth": 9, "scope": "host"}):
        home.up(site.url(), secrets={"Cookie": "id=1"}, **options)
        assert set(home.states()) == {"/", "/release", "/api"}


def test_a_live_search_does_not_log_out_either(home, serve, cli):
    site = serve({"/": html("Wiki", "plum <a href=/bye>Sign out</a>", ["/logout", "/page"])})
    home.add(site.url(), secrets={"Cookie": "id=1"})
    cli("live", "plum", "--from", site.url(), "--delay", 0)
    assert set(site.paths) == {"/robots.txt", "/", "/page"}


def test_a_renewed_session_cookie_replaces_the_seeds(home, serve):
    session = [0]

    def answer(hit):
        if hit.headers["Cookie"] != f"theme=dark; sid={session[0]}":
            return Reply("", 403)
        session[0] += 1
        renewed = {"Set-Cookie": f"sid={session[0]}; Path=/; HttpOnly"}
        if hit.path == "/moved":
            return redirect("/d", 302, **renewed)
        return Reply(html(hit.path, "plum", ["/a", "/b", "/moved"]), headers=renewed)

    site = serve(dict.fromkeys(["/", "/a", "/b", "/moved", "/d"], answer))
    home.add(site.url(), secrets={"Cookie": "theme=dark; sid=0"})
    home.up()
    home.recrawl()
    assert home.sql("SELECT DISTINCT http_status FROM pages ORDER BY 1") == [(200,), (302,)]
    assert session[0] >= 10


@pytest.mark.parametrize("attribute", ["Path=/other", "Secure", "Max-Age=0"])
def test_a_cookie_that_does_not_apply_replaces_nothing(home, serve, attribute):
    front = Reply(html("Wiki", "", ["/a"]), headers={"Set-Cookie": f"sid=2; {attribute}"})
    site = serve({"/": front, "/a": html("A")})
    home.add(site.url(), secrets={"Cookie": "sid=1"})
    home.up()
    assert {hit.headers["Cookie"] for hit in site.hits} == {"sid=1"}
