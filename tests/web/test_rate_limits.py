from fastapi import HTTPException

from netcopy.web import rate_limits

BEHIND_A_PROXY = {"tracker__trusted_proxies": '["127.0.0.1"]'}


def sent_by(address):
    return {"X-Forwarded-For": address}


def test_each_client_has_its_own_searches_and_completions(crawled, start):
    web = start(crawled.home, web__searches_per_minute=2, **BEHIND_A_PROXY)

    def statuses(headers, *paths):
        return [web.get(path, headers, q="plum").status_code for path in paths]

    searches = ("/search", "/api/search", "/search", "/api/search")
    assert statuses(sent_by("2001:db8::1"), *searches) == [200, 200, 429, 429]
    assert statuses(sent_by("2001:db8::2"), "/api/suggest", "/search") == [200, 429]
    assert statuses(sent_by("192.0.2.1"), *searches) == [200, 200, 429, 429]
    assert statuses({}, *searches) == [200] * 4
    refused = web.get("/api/search", sent_by("192.0.2.1"), q="plum")
    assert 0 < int(refused.headers["Retry-After"]) <= 30
    assert "Too many searches" in refused.json()["detail"]


def test_a_client_that_guesses_secrets_is_stopped_and_others_are_not(crawled, start):
    web = start(crawled.home, web__wrong_secrets_per_minute=2, web__private=True, **BEHIND_A_PROXY)
    guesser, right = sent_by("192.0.2.1"), web.secret()

    def by_form(headers, secret):
        return web.client().post("/login", headers, secret=secret).status_code

    def by_bearer(headers, secret):
        return web.get("/metrics", headers | {"Authorization": f"Bearer {secret}"}).status_code

    assert [by_form(guesser, right) for _ in range(3)] == [303] * 3
    for _ in range(2):
        assert (by_form(guesser, "wrong"), by_bearer(guesser, "0" * 32)) == (403, 401)
    assert (by_form(guesser, right), by_bearer(guesser, right)) == (429, 429)
    assert by_form(sent_by("192.0.2.2"), right) == 303


def test_a_proxys_own_bearer_token_blocks_neither_search_nor_signing_in(crawled, start):
    web = start(crawled.home, web__wrong_secrets_per_minute=2)
    for token, without_login in (("a.b.c", 401), ("0" * 32, 429)):
        headers = {"Authorization": f"Bearer {token}"}
        assert [web.get("/search", headers, q="plum").status_code for _ in range(4)] == [200] * 4
        assert web.get("/admin/why", headers).status_code == without_login
        assert web.client().post("/login", headers, secret=web.secret()).status_code == 303


def test_the_allowance_comes_back_evenly(monkeypatch):
    limit = rate_limits.RateLimit(600, "searches")

    def allowed_at(seconds):
        monkeypatch.setattr(rate_limits.time, "monotonic", lambda: seconds)
        for taken in range(1000):
            try:
                limit.take("192.0.2.1")
            except HTTPException:
                return taken
        return None

    assert [allowed_at(seconds) for seconds in (5, 5, 6, 1000)] == [600, 0, 10, 600]
