"""The search box on a page of another origin, and results as you type, in headless Chromium."""

import gzip
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.corpus import page, with_front
from tests.support.web import Reply, Site
from tests.web.serving import Web

pytestmark = pytest.mark.xdist_group("browser")

AXE = Path(sys.prefix, "node_modules/axe-core/axe.min.js")
HOSTILE_STYLES = """
    html { font-size: 3px } body { direction: rtl; text-transform: uppercase }
    body :not(main, h1) {
        display: none !important; color: red !important; visibility: hidden !important }"""
PRUNING = """<h1>Pruning</h1><h2 id=tools>Pruning tools</h2><p>Keep the secateurs sharp.
    <h2 id=sharpening>Sharpening secateurs</h2><p>Use a stone."""


@pytest.fixture(scope="module")
def docs(served_home):
    site = Site(
        with_front(
            {
                "/v2/pruning": page("two", after=PRUNING, title="Pruning"),
                "/v1/pruning": page("one", after=PRUNING, title="Pruning"),
                "/shop/list": page("shop", "<p>secateurs &lt;img src=x&gt;", title="&lt;b&gt;Shop"),
            }
        )
    )
    with served_home() as closed:
        closed.home.up(site.url())
        web = Web(closed.home, web__cors_origins=f'["{site.origin}"]')
        yield SimpleNamespace(site=site, web=web, closed=closed)
        web.close()
    site.close()


def embed(docs, tab, attributes="", styles="", web=None):
    origin = (web or docs.web).origin
    docs.site.pages["/host.css"] = Reply(styles, headers={"Content-Type": "text/css"})
    docs.site.pages["/host"] = Reply(
        "<!doctype html><html lang=en><title>Host</title><link rel=stylesheet href=/host.css>"
        f"<main><h1>Host</h1><script src={origin}/widget.js {attributes}></script></main>",
        headers={"Content-Security-Policy": f"default-src 'self' {origin}"},
    )
    tab.goto(docs.site.url("/host"))


def violations(tab):
    assert AXE.exists(), "`scripts/setup --dev` installs axe-core"
    tab.evaluate(AXE.read_text())
    found = tab.evaluate("axe.run({ preload: false })")
    assert len(found["passes"]) > 10
    return [(each["id"], [node["html"] for node in each["nodes"]]) for each in found["violations"]]


def test_the_widget_is_small(docs):
    assert len(gzip.compress(docs.web.get("/widget.js").content)) < 15_000


def test_by_keyboard_alone_under_hostile_styles(docs, tab):
    embed(docs, tab, styles=HOSTILE_STYLES)
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("combobox")).to_be_focused()
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("button", name="Search")).to_be_focused()

    tab.keyboard.press("Control+k")
    tab.keyboard.type("secat")
    pruning = tab.get_by_role("group", name="Pruning").get_by_role("option")
    expect(pruning).to_have_text([re.compile("^Sharpening secateurs"), "v1"])
    expect(tab.get_by_role("group", name="<b>Shop")).to_contain_text("secateurs <img src=x>")
    for name, value in {"font-size": "15px", "text-transform": "none", "direction": "ltr"}.items():
        expect(pruning.first).to_have_css(name, value)

    tab.keyboard.press("Control+a")
    tab.keyboard.type("pruning sharp")
    expect(tab.get_by_role("group")).to_have_count(1)
    expect(pruning.first).to_have_attribute("aria-selected", "true")
    tab.keyboard.press("ArrowUp")
    expect(pruning.last).to_have_attribute("aria-selected", "true")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(docs.site.url("/v1/pruning"))


def test_limited_to_a_folder_and_opened_before_the_answer_has_come(docs, tab):
    embed(docs, tab, "data-site=/shop/")
    tab.keyboard.press("/")
    tab.keyboard.type("secateurs\n")
    expect(tab).to_have_url(docs.site.url("/shop/list"))


def test_all_results_keeps_the_prefix_and_a_drag_leaves_it_open(docs, tab):
    embed(docs, tab)
    tab.keyboard.press("/")
    tab.keyboard.type("secat")
    link = tab.get_by_role("link", name="All results")
    expect(link).to_have_attribute("href", f"{docs.web.origin}/search?q=secat*")
    tab.get_by_role("combobox").hover()
    tab.mouse.down()
    tab.mouse.move(2, 2)
    tab.mouse.up()
    expect(tab.get_by_role("dialog")).to_be_visible()
    tab.mouse.click(2, 2)
    expect(tab.get_by_role("dialog")).to_be_hidden()


def test_run_twice_it_opens_once_and_follows_the_pages_theme(docs, tab):
    embed(docs, tab)
    tab.add_script_tag(url=f"{docs.web.origin}/widget.js")
    tab.evaluate("document.body.dataset.mdColorScheme = 'slate'")
    expect(tab.get_by_role("button").first).to_have_css("color-scheme", "dark")
    tab.keyboard.press("Control+k")
    expect(tab.locator("dialog[open]")).to_have_count(1)


def test_it_names_the_setting_that_it_needs(docs, tab):
    embed(docs, tab, "data-button=h1", web=docs.closed)
    tab.get_by_role("heading").click()
    tab.keyboard.type("a")
    expect(tab.get_by_role("status")).to_contain_text(f"web.cors_origins lacks {docs.site.origin}")


def test_a_page_lists_its_sections_that_match(docs):
    [found] = docs.web.get("/api/instant", q="pruning too").json()["results"][:1]
    assert found["sections"][0]["link"] == docs.site.url("/v2/pruning#tools")
    [found] = docs.web.get("/api/instant", q="prun").json()["results"]
    assert [each["heading"] for each in found["sections"]] == [None, "⟦Pruning⟧ tools"]


def test_our_own_page_shows_results_as_you_type(docs, tab):
    tab.goto(docs.web.origin)
    tab.keyboard.type("sharpen")
    expect(tab.get_by_role("option").last).to_contain_text("Pruning › Sharpening secateurs")
    tab.keyboard.press("ArrowUp")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(docs.site.url("/v2/pruning#sharpening"))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_violation(docs, tab, scheme):
    tab.emulate_media(color_scheme=scheme)
    embed(docs, tab)
    assert violations(tab) == []
    tab.keyboard.press("/")
    assert violations(tab) == []
    tab.keyboard.type("secat")
    expect(tab.get_by_role("group")).to_have_count(2)
    background = tab.get_by_role("dialog").evaluate("d => getComputedStyle(d).backgroundColor")
    assert (background == "rgb(255, 255, 255)") == (scheme == "light")
    assert violations(tab) == []

    for path in ("/", "/search?q=nothing", "/search?q=secateurs"):
        tab.goto(docs.web.origin + path)
        assert violations(tab) == []
    tab.get_by_role("link", name="v1", exact=True).wait_for()
    tab.get_by_text("Why this result").first.click()
    tab.get_by_role("combobox").fill("secat")
    expect(tab.get_by_role("option").first).to_be_visible()
    tab.keyboard.press("ArrowDown")
    assert violations(tab) == []
