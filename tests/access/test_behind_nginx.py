"""The recipe of docs/how-to/restrict-access.md, with a real nginx and Chromium."""

import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import tomllib
from contextlib import closing
from http.cookies import SimpleCookie
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urljoin, urlsplit

import httpx2
import lxml.html
import pytest
import trustme
from mcp.client.streamable_http import streamable_http_client

from netcopy.web.app import ROUTERS
from tests.access.intranet import SECRET, member_of
from tests.cli.processes import wait_for
from tests.mcp.test_server import talk
from tests.support.web import Reply, Site, redirect
from tests.web.serving import Web

pytestmark = pytest.mark.xdist_group("nginx")

RECIPE = (Path(__file__).parents[2] / "docs/how-to/restrict-access.md").read_text()
GROUPS = {"ola": "sales,search-editors", "ines": "hr", "root": "board,search-admins"}
QUERIES = (
    *("holiday", "lunch", "holiday sort:date", "lang:en", "-in:wiki", "in:wiki", "pay"),
    *("quo", "quok*", "holiday quo", "quokak", "wombta", "echidan", "echi*", "budgetign", "budg"),
)


def _block(language):
    return re.search(f"(?s)```{language}\n(.*?)```", RECIPE)[1]


def _sign_on(hit):
    """What nginx needs of oauth2-proxy."""
    if hit.path.startswith("/oauth2/start"):
        return Reply("<h1>Sign on</h1>")
    if hit.path.startswith("/oauth2/callback"):
        (user,) = parse_qs(urlsplit(hit.path).query)["user"]
        return redirect("/search/", 302, **{"Set-Cookie": f"sso={user}; Path=/; SameSite=Lax"})
    if not (cookie := SimpleCookie(hit.headers.get("Cookie", "")).get("sso")):
        return Reply("", 401)
    user = cookie.value
    return Reply("", 202, {"X-Auth-Request-User": user, "X-Auth-Request-Groups": GROUPS[user]})


@pytest.fixture(scope="module")
def proxy(team, tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("nginx"), trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "tls")
    settings = {
        f"web__{name}": value if isinstance(value, str) else json.dumps(value)
        for name, value in tomllib.loads(_block("toml"))["web"].items()
    }
    with (
        closing(Web(team.home, **settings)) as web,
        closing(Site(fallback=_sign_on)) as sign_on,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        server = re.sub(r"/etc/ssl/[\w.]+", str(folder / "tls"), _block("nginx"))
        server = server.replace("443", address).replace("http://127.0.0.1:4180", sign_on.origin)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http { access_log off; "
            + "".join(f"{kind}_temp_path {folder};" for kind in kinds)
            + server.replace("http://127.0.0.1:8400", web.origin)
            + "}"
        )
        program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "nginx is missing; `scripts/setup --dev` installs it"
        listener.close()
        nginx = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        wait_for(lambda: nginx.poll() is not None or (folder / "nginx.pid").exists())
        assert nginx.poll() is None
        yield SimpleNamespace(origin=f"https://{address}", authority=authority, web=web)
        nginx.terminate()
        nginx.wait()


def client_of(proxy, user, kind=httpx2.Client):
    context = ssl.create_default_context()
    proxy.authority.configure_trust(context)
    headers = {"Cookie": f"sso={user}"} if user else {}
    return kind(
        base_url=f"{proxy.origin}/search/", headers=headers, verify=context, trust_env=False
    )


@pytest.fixture
def tab_of(browser, proxy):
    contexts = []

    def signed_in(user):
        contexts.append(browser.new_context(ignore_https_errors=True))
        tab = contexts[-1].new_page()
        tab.goto(f"{proxy.origin}/search/")
        assert tab.inner_text("h1") == "Sign on"
        tab.goto(f"{proxy.origin}/oauth2/callback?user={user}")
        return tab

    yield signed_in
    for context in contexts:
        context.close()


def search(tab, query):
    tab.fill("#q", query)
    with tab.expect_navigation():
        tab.press("#q", "Enter")
    return sorted(tab.locator(".hit h2 a").all_inner_texts())


def test_two_users_get_different_results_and_a_restricted_copy_has_its_look(tab_of):
    assert search(tab_of("ola"), "holiday") == ["Leave"]
    tab, failed = tab_of("ines"), []
    tab.on("response", lambda response: response.status >= 400 and failed.append(response.url))
    tab.fill("#q", "quok")
    tab.wait_for_selector("#completions .page")
    assert search(tab, "holiday") == ["Leave", "Quokka"]
    tab.click(".collections >> text=Personnel")
    assert search(tab, "holiday") == ["Quokka"]
    with tab.expect_navigation():
        tab.click("text=Cached")
    assert tab.locator("h1").evaluate("h => getComputedStyle(h).color") == "rgb(0, 128, 0)"
    assert tab.locator("p img").evaluate("image => image.naturalWidth") == 7
    tab.click("text=What changed")
    assert "Platypus" in tab.inner_text("main")
    assert failed == []


def test_an_editor_sends_a_form(tab_of, proxy):
    tab = tab_of("ola")
    tab.click("text=Desk")
    tab.fill("[name=phrases]", "tuck shop, cafeteria")
    tab.press("[name=phrases]", "Enter")
    assert "Each now finds" in tab.inner_text("[role=status]")
    assert tab.url == f"{proxy.origin}/search/admin/curation"


def walk(client, team):
    """The answers of every route that takes GET, for each query and URL. None names a secret."""
    urls = [team.site.url(path) for path in ("/", "/hr/", "/hr/old", "/moved", "/hr/dot.svg")]
    asked = [{"q": query} for query in QUERIES] + [{"url": url} for url in urls]
    tokens = [str(token) for (token,) in team.home.sql("SELECT feed_token FROM subscription")]
    sites = [team.site.name, team.vault.name]
    copies = [
        mode + url for mode in ("", "*/", "2100/", "2100id_/", "timemap/link/") for url in urls
    ]
    fillings = {"site": sites, "name": sites, "token": tokens, "_:path": copies}
    for route in (route for router in ROUTERS for route in router.routes if "GET" in route.methods):
        takes = {field.alias for field in route.dependant.query_params}
        blank = re.search("{(.*)}", route.path)
        for path in (
            [route.path.replace(blank[0], f) for f in fillings[blank[1]]] if blank else [route.path]
        ):
            for parameters in [{}, *(each for each in asked if each.keys() <= takes)]:
                answer = client.get(path[1:], params=parameters or None, follow_redirects=True)
                assert answer.status_code < 500, answer.url
                yield route.path, f"{answer.url} {answer.headers} {answer.text}"


def test_the_outsider_meets_no_restricted_word_on_any_route(proxy, team):
    with client_of(proxy, "root") as insider:
        telling = {path for path, text in walk(insider, team) if SECRET.search(text)}
    with client_of(proxy, "ola") as outsider:
        answers = list(walk(outsider, team))
        assert [(path, found[0]) for path, text in answers if (found := SECRET.search(text))] == []
        for path, methods in outsider.get("openapi.json").json()["paths"].items():
            assert "get" not in methods or path in telling
            for method in methods.keys() - {"get"}:
                refused = outsider.request(method, path[1:], json={"url": team.site.url("/hr/")})
                assert (refused.status_code, SECRET.search(refused.text)) == (403, None)
    assert {"/changes.atom", "/watches/{token}/feed.atom", "/diff", "/admin/curation"} < telling
    listing = [text for path, text in answers if path in ("/", "/sites", "/changes", "/metrics")]
    assert not any(team.vault.name in text for text in listing)


@pytest.mark.parametrize("user", ["ola", "root"])
def test_only_the_insider_meets_one_in_the_tools_of_mcp(proxy, team, user):
    urls = [{"url": team.site.url(path)} for path in ("/hr/", "/hr/old", "/moved")]
    asked = {
        "search": [{"query": query} for query in QUERIES],
        "read_page": urls,
        "history": [{}, *urls],
        "list_sites": [{}],
    }

    async def use_all(client):
        telling = set()
        for tool in (await client.list_tools()).tools:
            for arguments in asked[tool.name]:
                text = (await client.call_tool(tool.name, arguments)).content[0].text
                if SECRET.search(text) or team.vault.name in text:
                    telling.add(tool.name)
        return telling

    http = client_of(proxy, user, httpx2.AsyncClient)
    server = streamable_http_client(f"{proxy.origin}/search/mcp", http_client=http)
    assert talk(server, use_all) == (set(asked) if user == "root" else set())


def test_a_forged_header_gets_nothing(proxy):
    forged = member_of("board,search-admins") | {"X-Forwarded-For": "127.0.0.1"}
    with client_of(proxy, "ola") as client:
        assert not SECRET.search(client.get("api/search?q=holiday", headers=forged).text)
    with client_of(proxy, None) as client:  # on the paths that are exempt from the sign-on
        made_up = f"web/20240101000000im_{'0' * 32}/http://a/"
        assert client.get(made_up, headers=forged).status_code == 401
    for address, status in (("127.0.0.2", 401), ("127.0.0.1", 200)):
        with httpx2.Client(transport=httpx2.HTTPTransport(local_address=address)) as client:
            direct = client.get(f"{proxy.web.origin}/search/api/search?q=holiday", headers=forged)
            assert direct.status_code == status


def test_every_link_of_every_page_and_feed_stays_under_the_base_path(proxy, team):
    base = f"{proxy.origin}/search/"
    waiting, seen = [base, f"{base}search?q=holiday", f"{base}admin/"], set()
    with client_of(proxy, "root") as client:
        while waiting:
            answer = client.get(url := waiting.pop(), headers={"Accept": "text/html"})
            is_copy = re.search(r"/web/(\d|http)", url)  # it may link to what was never crawled
            assert answer.status_code < 400 or is_copy, url
            links = [answer.headers[name] for name in ("Location",) if name in answer.headers]
            if re.search("html|xml", answer.headers.get("Content-Type", "")) and answer.content:
                links += lxml.html.fromstring(answer.content).xpath("//@href | //@src")
                actions = lxml.html.fromstring(answer.content).xpath("//@action | //@template")
                assert all(urljoin(url, each).startswith(base) for each in actions), url
            for link in (urljoin(url, each).partition("#")[0] for each in links):
                kind = re.sub(r"=[^&]*|\d+", "", link)  # one of each is enough
                if link.startswith(proxy.origin) and kind not in seen:
                    assert link.startswith(base), url
                    seen.add(kind)
                    waiting.append(link)
    assert len(seen) > 50
