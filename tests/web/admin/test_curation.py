import json
import time

import pytest
from playwright.sync_api import expect

from tests.support.corpus import page
from tests.web.serving import main_text, texts


def counted(home, searches):
    """The log is written after the answer has gone."""
    deadline = time.monotonic() + 30
    while home.sql("SELECT coalesce(sum(searches), 0) FROM query_count") != [(searches,)]:
        assert time.monotonic() < deadline, home.sql("TABLE query_count")
        time.sleep(0.02)


def test_an_editor_goes_from_an_unanswered_query_to_a_pin_or_a_synonym(home, start, publish):
    site = publish({"/leave": page("l", "<p>holiday"), "/plum": page("p", "<p>plum")})
    start(home).get("/search", q="unlogged")
    web = start(home, search__log_queries=True)
    for query in ("PTO", "pto ", "<b>plum", "holiday"):
        web.get("/search", q=query)
    web.get("/search", q="holiday", page=2)
    web.get("/api/search", q="plum")
    web.get("/api/instant", q="plu")
    counted(home, 5)
    web.client().post("/clicked", q="Holiday")

    editor = web.client("editor")
    lists = editor.page("/admin/queries")
    shown = {kind: texts(lists, f"//*[@id='{kind}']//td[1]") for kind in ("top", "unclicked")}
    assert shown == {"top": ["pto", "<b>plum", "holiday", "plum"], "unclicked": ["<b>plum"]}
    unanswered = json.loads(home.run("queries", "--kind", "unanswered", "--json").stdout)
    assert unanswered[0] == {"query": "pto", "searches": 2, "empty": 2, "weak": 0, "clicks": 0}

    address = lists.xpath("//*[@id='unanswered']//a[. = 'Synonym']/@href")[0]
    [phrases] = editor.page(address).xpath("//input[@name='phrases']/@value")
    assert editor.send("/admin/synonyms", phrases=f"{phrases}holiday").status_code == 303
    assert home.found("pto") == ["/leave"]
    assert editor.send("/admin/pins", query="pto", url=site.url("/plum")).status_code == 303
    assert editor.send("/admin/boosts", prefix=site.url("/leave"), factor="0,5").status_code == 303
    results = main_text(web.page("/search", q="pto"))
    assert all(label in results for label in ("Pinned", "Synonyms", "Editor’s boost"))
    assert "must be a number" in editor.send("/admin/boosts", prefix=site.url(), factor="x").text

    for _ in range(3):
        form = editor.page("/admin/curation").xpath("//form[contains(@action, '/remove')]")[0]
        [button] = form.xpath(".//button")
        editor.post(
            form.action,
            **dict(form.form_values()),
            **{button.get("name", "_"): button.get("value")},
        )
    assert editor.page("/admin/curation").xpath("//table") == []


@pytest.mark.xdist_group("browser")
def test_clicks_are_counted_on_the_page_and_in_the_search_box(home, start, publish, tab):
    site = publish({"/plum": page("p", "<p>plum tree", title="Plum")})
    web = start(home, search__log_queries=True, web__cors_origins=f'["{site.origin}"]')
    tab.goto(f"{web.origin}/search?q=plum")
    tab.get_by_role("link", name="Plum", exact=True).click()
    site.pages["/host"] = f"<script src={web.origin}/widget.js></script>"
    tab.goto(site.url("/host"))
    for query, key in (("plum tree", "Escape"), ("tree", "Enter")):
        tab.keyboard.press("/")
        with tab.expect_response(
            lambda response, q=query: response.url.endswith(q.replace(" ", "+"))
        ):
            tab.keyboard.type(query)
        expect(tab.get_by_role("option")).to_contain_text(["plum tree"])
        tab.keyboard.press(key)
    counted(home, 3)
    clicks = dict(home.sql("SELECT query, clicks FROM query_count"))
    assert clicks == {"plum": 1, "plum tree": 0, "tree": 1}
