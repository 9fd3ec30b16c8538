import pytest

from tests.support.corpus import page, with_front


def call(web, method, path, role="operator", **how):
    headers = {"Authorization": f"Bearer {web.secret(role)}"} if role else {}
    return web.client().session.request(method, web.origin + path, headers=headers, **how)


def test_a_docs_build_adds_refreshes_and_removes_its_site(home, web, serve):
    site = serve(with_front({"/a": page("a", "<p>damson"), "/print": page("b", "<p>damson")}))
    new = {"url": site.url(), "delay": 0, "exclude": ["/print"], "every": "1d"}
    added = call(web, "POST", "/api/seeds", json=new).json()
    assert added["options"] == ["--delay 0.0", "--exclude /print", "--every 1d"]
    home.up()
    assert home.found("damson") == ["/a"]
    [listed] = call(web, "GET", "/api/seeds").json()["seeds"]
    assert (listed["url"], listed["pages"], listed["trouble"]) == (site.url(), 2, None)

    site.pages["/a"] = page("a", "<p>bullace")
    assert call(web, "POST", "/api/recrawl", json={"url": site.url()}).json()["pages"] == 2
    home.up()
    assert home.found("bullace") == ["/a"]

    site.pages["/a"] = page("a", "<p>mirabelle")
    saved = call(web, "POST", "/api/save", params={"url": site.url("/a")}).json()
    assert saved["changed"]
    assert "mirabelle" in web.client().session.get(saved["cached_url"]).text
    home.index()
    assert home.found("mirabelle") == ["/a"]

    assert call(web, "DELETE", "/api/seeds", params={"url": site.url()}).json()["pages"] == 2
    assert call(web, "DELETE", "/api/seeds", json={"url": site.url()}).status_code == 404
    assert home.found("mirabelle") == []


def test_only_the_operator_writes(crawled):
    paths = crawled.web.get("/openapi.json").json()["paths"]
    writing = [(m, p) for p in ("/api/seeds", "/api/save", "/api/recrawl") for m in paths[p]]
    assert len(writing) == 5
    for role, status in ((None, 401), ("reader", 403), ("editor", 403)):
        for method, path in writing:
            body = {"url": crawled.site.url()}
            assert call(crawled.web, method, path, role, json=body).status_code == status


def test_another_site_cannot_use_an_operators_cookie(crawled):
    session, url = crawled.web.client("operator").session, f"{crawled.web.origin}/api/seeds"
    how = {"headers": {"Origin": "http://elsewhere.test"}, "json": {"url": crawled.site.url()}}
    assert {session.request(method, url, **how).status_code for method in ("POST", "DELETE")} == {
        403
    }


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"json": {}}, "`url` is missing"),
        ({"json": {"url": "http://127.0.0.1:1/", "dellay": 1}}, "`dellay` is unknown"),
        ({"json": {"url": "http://127.0.0.1:1/", "exclude": "a"}}, "`exclude` must be a list"),
        ({"json": {"url": "http://127.0.0.1:1/", "exclude": ["\0"]}}, "`exclude` is not valid"),
        ({"json": {"url": "http://127.0.0.1:1/", "every": "5"}}, "with its unit"),
        ({"json": {"url": "http://a:b@127.0.0.1:1/"}}, "netcopy add --auth"),
        ({"json": {"url": "/etc"}}, "crawler.folders"),
        ({"data": {"url": "http://127.0.0.1:1/"}}, "Content-Type: application/json"),
    ],
)
def test_a_bad_seed_is_refused_with_the_cause(shared_web, how, message):
    response = call(shared_web, "POST", "/api/seeds", **how)
    assert response.status_code in (400, 409)
    assert message in response.json()["detail"]
