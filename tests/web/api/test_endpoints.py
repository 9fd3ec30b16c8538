import pytest


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("ripe", ["ripens"]),
        ("pear RIP", ["pear ripens"]),
        ('fruit -"wal', ['fruit -"walnut']),
        ("site:wal", []),
        ("w", []),
        ("%_", []),
        ("ripe ", []),
        ("\0\\", []),
    ],
)
def test_completions(crawled, typed, expected):
    assert crawled.web.get("/api/suggest", q=typed).json() == [typed, expected]


def test_the_earlier_words_choose_the_completion(crawled):
    assert crawled.web.get("/api/suggest", q="ripens fi").json()[1] == ["ripens fibre"]
    assert crawled.web.get("/api/suggest", q="tree fi").json()[1] == ["tree fig"]


def test_the_api_gives_what_sql_gives_and_what_its_description_says(crawled):
    found = crawled.web.get("/api/search", q="fruit", limit=4, skip=2).json()
    expected = crawled.home.search("fruit", limit=4, skip=2)
    for name in ("rank", "url", "title", "snippet", "score", "explanation", "anchor", "site"):
        assert [each[name] for each in found["results"]] == [getattr(e, name) for e in expected]
    assert found["next_skip"] == 6

    described = crawled.web.get("/openapi.json").json()
    assert all(path.startswith("/api/") for path in described["paths"])
    assert set(described["components"]["schemas"]["Result"]["required"]) == {*found["results"][0]}


def test_the_apis_html_snippet_is_escaped(crawled):
    result = crawled.web.get("/api/search", q="quince script").json()["results"][0]
    assert "&lt;<mark>script</mark>&gt;" in result["snippet_html"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"q": "a" * 1001}, "1,001 characters, and the limit is 1,000"),
        ({"q": "a", "limit": 101}, "The parameter `limit` must be at most 100."),
        ({"q": "a", "skip": "many"}, "`skip` must be a whole number"),
        ({}, "`q` is missing"),
        ({"q": "a", "exact": "maybe"}, "`exact` must be 1 or 0"),
        ({"q": "a", "site": "a" * 301}, "`site` may have at most 300 characters"),
    ],
)
def test_a_bad_parameter_is_named(crawled, parameters, message):
    response = crawled.web.get("/api/search", **parameters)
    assert response.status_code == 400
    assert message in response.json()["detail"]
