import itertools
import re
from urllib.parse import parse_qs

import pytest

from tests.support.corpus import link, page
from tests.support.web import Reply, redirect

FORM = """<title>Sign in</title><form action=/find><input name=q></form>
    <form method=post action=session><input type=hidden name=csrf value={}><input name=user>
    <input type=password name=pass><input type=checkbox name=stay checked>
    <button name=do value=in>In</button><button name=do value=help>Help</button></form>"""
PAGES = 70


class Wiki:
    """A session ends after twenty requests."""

    def __init__(self, wall):
        self.wall, self.left, self.numbers, self.posts = wall, {}, itertools.count(), 0

    def __call__(self, hit):
        cookies = dict(re.findall(r"(\w+)=(\w+)", hit.headers.get("Cookie", "")))
        if hit.path == "/robots.txt":
            return None
        if hit.path.startswith("/login"):
            token = f"t{next(self.numbers)}"
            return Reply(FORM.format(token), headers={"Set-Cookie": f"csrf={token}"})
        if hit.method == "POST":
            self.posts += 1
            sent = {name: value for name, [value] in parse_qs(hit.body.decode()).items()}
            if sent != {
                "csrf": cookies["csrf"],
                "user": "ada",
                "pass": "é&=1",
                "stay": "on",
                "do": "in",
            }:
                return redirect("/login?failed", 303)
            self.left[session := f"s{next(self.numbers)}"] = 20
            return redirect("/", 303, **{"Set-Cookie": f"id={session}; HttpOnly"})
        if self.left.get(cookies.get("id"), 0) <= 0:
            return self.wall
        self.left[cookies["id"]] -= 1
        if hit.path == "/":
            return page("front", "".join(link(f"/{n}") for n in (*range(PAGES), "logout")))
        return page(hit.path, "<p>damson") if hit.path[1:].isdigit() else None


def add(cli, site, *fields, **how):
    options = [part for field in fields for part in ("--login-field", field)]
    return cli("add", site.url(), "--delay", 0, "--login-url", site.url("/login"), *options, **how)


@pytest.mark.parametrize(
    "wall",
    [redirect("/login?next=/", 302), Reply("", 401), Reply(FORM.format("old"))],
    ids=["redirect", "401", "form"],
)
def test_a_site_whose_session_ends_every_20_requests_is_crawled_whole(home, cli, serve, wall):
    site = serve(fallback=(wiki := Wiki(wall)))
    add(cli, site, "user=ada", "pass", stdin="é&=1\n")
    home.up()
    assert len(home.search("damson", limit=99)) == PAGES
    home.recrawl()
    assert home.sql("SELECT count(*) FROM versions") == [(PAGES + 1,)]
    assert 8 <= wiki.posts <= 12
    assert "/logout" not in site.paths

    exported = cli("seeds", "export").stdout
    assert (f'login_url = "{site.url("/login")}"' in exported, "Cookie" in exported) == (
        True,
        False,
    )
    assert "é&=1" not in exported + cli("status").stdout + str(home.sql("TABLE seeds"))
    assert cli("seeds", "apply", "-", stdin=exported).stdout == "Nothing to change\n"


@pytest.mark.parametrize(
    ("fields", "cause", "posts"),
    [
        (("user=ada", "pass=wrong"), "the password is wrong", 1),
        (("name=ada", "pass=é&=1"), "no field name, but user, pass, stay", 0),
    ],
)
def test_a_failure_pauses_the_site_until_it_is_mended(home, cli, serve, fields, cause, posts):
    site = serve(fallback=(wiki := Wiki(Reply("", 401))))
    add(cli, site, *fields)
    home.up()
    home.up()
    assert (cause in cli("status").stdout, wiki.posts) == (True, posts)
    add(cli, site, "user=ada", "pass=é&=1")
    home.up()
    assert home.found("damson")


def test_the_form_must_be_on_the_seeds_origin_and_have_fields(home, cli):
    seed = ("add", "http://127.0.0.1:9/")
    elsewhere = ("--login-url", "http://127.0.0.2:9/in", "--login-field", "a=b")
    assert "origin" in cli(*seed, *elsewhere, exits=2).stderr
    assert "go together" in cli(*seed, *elsewhere[:2], exits=2).stderr
    assert home.sql("TABLE seeds") == []
