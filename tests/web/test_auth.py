import subprocess

import pytest

from netcopy.access import logins
from netcopy.web.app import ROUTERS
from tests.web.serving import AS_BROWSER, texts

OPEN_TO_ALL = {"/login", "/logout", "/healthz", "/opensearch.xml", "/robots.txt", "/favicon.ico"}
OPEN_TO_ALL |= {"/widget.js"}


def routes():
    """The method and a path of every route."""
    for router in ROUTERS:
        for route in router.routes:
            yield *route.methods, route.path.replace("{", "").replace("}", "")


def test_no_secret_exists_until_it_is_asked_for(web):
    for guess in ("", "admin", "netcopy", "\0é"):
        assert web.client().post("/login", secret=guess).status_code == 403
    assert web.home.sql("SELECT * FROM web_secret") == []
    assert len(web.secret()) == 32
    assert web.secret() == web.secret() != web.secret("editor")


def test_every_admin_route_needs_an_editor(crawled):
    admin = [(method, path) for method, path in routes() if path.startswith("/admin")]
    assert len(admin) >= 12
    for role, status in ((None, 401), ("reader", 403)):
        session = crawled.web.client(role).session
        for method, path in admin:
            assert session.request(method, crawled.web.origin + path).status_code == status, path
    assert crawled.web.get("/admin", AS_BROWSER).headers["Location"] == "/login?next=%2Fadmin"


def test_a_private_server_shows_nothing_without_a_login(crawled, private):
    web = private
    session = web.client().session
    for method, path in routes():
        if path not in OPEN_TO_ALL:
            assert session.request(method, web.origin + path).status_code == 401, path
    copy = f"/web/2999im_{'0' * 32}/{crawled.site.url('/main.css')}"
    assert web.get(copy).status_code == 401
    assert web.get("/healthz").json() == {"status": "ok"}

    assert web.client("reader").get("/search", q="plum").status_code == 200
    for secret, status in ((web.secret("reader"), 200), ("wrong", 401)):
        bearer = {"Authorization": f"Bearer {secret}"}
        assert web.get("/api/search", bearer, q="plum").status_code == status


def test_a_form_needs_its_own_sessions_token_and_our_origin(shared_web):
    web = shared_web
    operator, seed = web.client("operator"), {"urls": "http://127.0.0.1:1/"}
    token, other = (
        each.page("/").xpath("string(//input[@name='token']/@value)")
        for each in (operator, web.client("operator"))
    )
    for headers, given in (
        ({}, ""),
        ({}, other),
        ({"Origin": "http://elsewhere.test"}, token),
        ({"Origin": "null"}, token),
        ({"Sec-Fetch-Site": "same-site"}, token),
    ):
        assert operator.post("/admin/seeds", headers, token=given, **seed).status_code == 403
    assert operator.post("/admin/seeds", token=token, urls="a" * 300_000).status_code == 413
    assert web.client("editor").send("/admin/seeds", **seed).status_code == 403
    assert web.home.sql("SELECT FROM seed WHERE url = %s", seed["urls"]) == []
    own = {"Origin": web.origin}
    assert operator.post("/admin/seeds", own, token=token, **seed).status_code == 303
    assert operator.send("/admin/seeds/remove", url=seed["urls"]).status_code == 303


def test_servers_share_sessions_until_these_end(shared_web, start):
    home, one, two = shared_web.home, shared_web, start(shared_web.home)
    behind_a_balancer = {"Host": "localhost"}

    def sign_in():
        response = one.client().post("/login", behind_a_balancer, secret=one.secret())
        assert "HttpOnly" in response.headers["Set-Cookie"]
        return behind_a_balancer | {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}

    for end in (
        lambda: logins.get_secret(home.conn, logins.Role.operator, renew=True),
        lambda: home.conn.execute("UPDATE web_session SET expires_at = now()"),
    ):
        headers = sign_in()
        assert two.get("/admin/why", headers).status_code == 200
        end()
        assert two.get("/admin/why", headers).status_code == 401

    client = one.client("operator")
    cookies = client.session.cookies.copy()
    client.send("/logout")
    client.session.cookies = cookies
    assert client.get("/admin/why").status_code == 401


@pytest.mark.parametrize("elsewhere", ["//a.test", "/\\a.test", "http://a.test", "/\t/a.test"])
def test_a_login_leads_nowhere_else(crawled, elsewhere):
    response = crawled.web.client().post("/login", secret=crawled.web.secret(), next=elsewhere)
    assert response.headers["Location"] == "/admin"


def test_a_login_from_nowhere_leads_to_a_page_that_the_role_may_see(private):
    for role, address in (("reader", "/"), ("editor", "/admin")):
        form = dict(private.page("/login").forms[0].form_values())
        response = private.client().post("/login", **form | {"secret": private.secret(role)})
        assert response.headers["Location"] == address


def test_an_old_tab_signs_out(shared_web):
    client = shared_web.client("operator")
    assert client.post("/logout", {"Origin": "http://elsewhere.test"}).status_code == 403
    assert client.get("/admin/why").status_code == 200
    cookies = client.session.cookies.copy()
    client.post("/logout", token="of an earlier session")
    client.session.cookies = cookies
    assert client.get("/admin/why").status_code == 401


def test_the_hint_prints_this_homes_secret_and_is_shown_on_this_machine_only(shared_web):
    [hint] = texts(shared_web.page("/login"), "//main//code")
    environ = {"NETCOPY_DATABASE_URL": shared_web.home.settings.database.url, "PATH": "/bin"}
    done = subprocess.run(hint, shell=True, env=environ, capture_output=True, text=True)
    assert done.stdout == shared_web.secret() + "\n"
    assert f"--home {shared_web.home.folder} " in hint
    for headers in ({"X-Forwarded-For": "192.0.2.1"}, {"Host": "192.0.2.2"}):
        assert str(shared_web.home.folder) not in shared_web.get("/login", headers).text


def test_nothing_of_a_private_archive_is_stored_by_the_browser(home, publish, start):
    url = publish({"/a": "plum"}).url("/a")
    web = start(home, web__private=True)
    reader = web.client("reader")
    [(ticket,)] = home.sql("SELECT ticket FROM web_session")
    for client, mode in ((reader, "im_"), (web, f"im_{ticket}"), (web, f"if_{ticket}")):
        response = client.get(f"/web/2030{mode}/{url}")
        assert (response.status_code, response.headers["Cache-Control"]) == (200, "no-store")
