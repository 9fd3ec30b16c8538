"""The pages in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.corpus import page, with_front
from tests.web.serving import main_text

expect.set_options(timeout=30_000)

# One process then runs them all, and so only one starts a browser for them.
pytestmark = pytest.mark.xdist_group("browser")

RED = "20200309120000"


@pytest.fixture(scope="module")
def _shared_tab(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def tab(_shared_tab):
    """A new window costs more than most of these tests."""
    _shared_tab.context.clear_cookies()
    return _shared_tab


def sign_in(tab, web, role="operator"):
    tab.get_by_label("Secret").fill(web.secret(role))
    tab.get_by_role("button", name="Sign in").click()


def test_searching_by_keyboard(crawled, tab):
    tab.goto(crawled.web.origin)
    tab.get_by_role("combobox").press_sequentially("pear rip")
    expect(tab.get_by_role("option").first).to_have_text("pear ripens")
    tab.keyboard.press("ArrowDown")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    expect(tab).to_have_title("pear ripens · netcopy")
    tab.keyboard.press("j")
    expect(tab.get_by_role("link", name="Pear", exact=True)).to_be_focused()
    tab.keyboard.press("/")
    expect(tab.get_by_role("combobox")).to_be_focused()


def test_searching_on_a_dark_phone_without_javascript(crawled, browser):
    phone = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
    with browser.new_context(java_script_enabled=False, **phone) as context:
        tab = context.new_page()
        tab.goto(crawled.web.origin)
        tab.get_by_role("searchbox").fill("plum")
        tab.keyboard.press("Enter")
        tab.get_by_text("Why this result").first.click()
        expect(tab.get_by_text("Words in the text").first).to_be_visible()
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        assert tab.locator(".hit").first.bounding_box()["width"] > 300
        background = tab.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", background))) < 50


def test_an_old_version_looks_as_it_did_and_leads_to_a_diff(crawled, private, tab):
    """Behind a login, which is the harder case: the sandbox sends no cookie for the assets."""
    asked = len(crawled.site.hits)
    tab.goto(f"{private.origin}/web/*/{crawled.site.url('/plum')}")
    sign_in(tab, private, "reader")
    tab.get_by_role("link", name="9 Mar 2020 12:00").click()
    expect(tab.get_by_text("The plum is a red fruit.")).to_be_visible()
    expect(tab.get_by_role("heading")).to_have_css("color", "rgb(255, 0, 0)")
    expect(tab.locator("p img")).to_have_js_property("naturalWidth", 7)
    expect(tab.frame_locator("iframe").locator("pre")).to_have_text("café <b>notes</b>")
    assert tab.get_by_role("link", name="Pear").get_attribute("href") == (
        f"/web/{RED}/{crawled.site.url('/pear#core')}"
    )

    tab.get_by_role("link", name="Later version").click()
    expect(tab.get_by_role("heading")).to_have_css("color", "rgb(0, 0, 255)")
    tab.get_by_role("link", name="History").click()
    tab.get_by_label("Compare from 9 Mar 2020").check()
    tab.get_by_role("button", name="Compare").click()
    expect(tab.locator("del, ins")).to_have_text(["red", "green"])
    assert len(crawled.site.hits) == asked


def test_crawled_script_runs_nowhere_and_nothing_live_is_loaded(crawled, tab):
    origin, url = crawled.web.origin, crawled.site.url("/hostile?a=%27&b")
    tab.goto(f"{origin}/search?q=quince")
    expect(tab.get_by_text("<img src=x onerror=").first).to_be_visible()
    assert tab.title() != "ran"
    assert tab.locator("main img, main script").count() == 0

    tab.goto(f"{origin}/web/{crawled.site.url('/dot.svg')}")
    expect(tab.locator("main img")).to_have_js_property("naturalWidth", 7)
    assert tab.title() != "ran"

    tab.goto(f"{origin}/web/{url}")
    tab.get_by_text("Run", exact=True).click()
    assert tab.title().startswith("</title><img")
    assert tab.evaluate("window.origin") == "null"
    assert tab.evaluate("try { document.cookie } catch (error) { error.name }") == "SecurityError"
    assert crawled.live.hits == []


def test_the_sandbox_alone_would_stop_a_page_that_was_not_rewritten(crawled, tab, monkeypatch):
    url, ran = crawled.site.url("/hostile?a=%27&b"), "<script>document.title = 'ran'</script>"
    page = f"<title>quiet</title>{ran}<img src={crawled.live.url()}>"
    monkeypatch.setattr("netcopy.web.archive.sandbox.rewrite_html", lambda *_: page)
    tab.goto(f"{crawled.web.origin}/web/{url}")
    assert (tab.title(), crawled.live.hits) == ("quiet", [])


def test_adding_a_seed_and_marking_a_trapper(home, web, serve, tab):
    site = serve(with_front({"/plum": page("plum", "<p>greengage"), "/a/a/a/a/a/a/a/a/": ""}))
    tab.goto(f"{web.origin}/admin/seeds")
    sign_in(tab, web)
    tab.get_by_label("URLs").fill(site.url())
    tab.get_by_label("Delay").fill("0")
    tab.get_by_role("button", name="Add").click()
    expect(tab.get_by_role("status")).to_contain_text(f"Added {site.url()}")
    home.up()

    tab.get_by_role("link", name="Traps").click()
    expect(tab.locator(".evidence")).to_contain_text("/a/a/a/")
    assert home.found("greengage") == ["/plum"]
    tab.get_by_role("button", name="Mark as trapper").click()
    expect(tab.get_by_role("status")).to_contain_text("marked as a trapper")
    assert home.found("greengage") == []

    # The other buttons need no browser.
    operator = web.client("operator")
    for path, button, outcome, found in (
        ("/admin/traps", "Unmark", "back in the crawl", ["/plum"]),
        ("/admin/traps", "Dismiss", "dismissed", ["/plum"]),
        ("/admin/seeds", "Yes, remove it", f"Removed {site.url()}", []),
    ):
        assert outcome in main_text(operator.press(path, button))
        assert home.found("greengage") == found


def test_another_site_embeds_the_search(crawled, start, serve, tab):
    embedder = serve({"/": "<title>Elsewhere</title>"})
    allowing = start(crawled.home, web__cors_origins=f'["{embedder.origin}"]')
    ask = "url => fetch(url).then(r => r.json()).then(found => found.results[0].title, String)"
    tab.goto(embedder.url())
    assert tab.evaluate(ask, f"{allowing.origin}/api/search?q=plum") == "Plum"
    assert "Failed to fetch" in tab.evaluate(ask, f"{crawled.web.origin}/api/search?q=plum")


def test_back_shows_nothing_private_after_signing_out(private, tab):
    tab.goto(f"{private.origin}/search?q=plum")
    sign_in(tab, private, "reader")
    expect(tab.locator(".hit").first).to_be_visible()
    tab.get_by_role("button", name="Sign out").click()
    expect(tab.get_by_label("Secret")).to_be_visible()
    tab.go_back()
    expect(tab.get_by_label("Secret")).to_be_visible()
    assert tab.locator(".hit").count() == 0


def test_a_page_that_back_restores_has_its_own_query(crawled, tab):
    tab.goto(f"{crawled.web.origin}/search?q=plum")
    tab.get_by_role("combobox").fill("pear")
    # Playwright cannot drive a page that comes from the back/forward cache, so this is its event.
    tab.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    expect(tab.get_by_role("combobox")).to_have_value("plum")


def test_a_late_completion_does_not_replace_a_newer_one(crawled, tab):
    tab.goto(crawled.web.origin)
    tab.evaluate("""() => {
        const real = fetch;
        window.fetch = async (url) => {  // the first answer has arrived, and is slow to be read
            window.fetch = real;
            const answer = await (await real(url)).json();
            const json = () => new Promise((go) => (window.release = () => go(answer)));
            return { ok: true, json };
        };
    }""")
    tab.get_by_role("combobox").fill("wal")
    tab.wait_for_function("() => 'release' in window")
    tab.get_by_role("combobox").fill("ripe")
    expect(tab.get_by_role("option")).to_have_text(["ripens", re.compile("Pear")])
    tab.evaluate("async () => { release(); await new Promise(requestAnimationFrame) }")
    assert tab.get_by_role("option").first.text_content() == "ripens"


def test_the_overview_refreshes_and_one_confirmation_is_open_at_a_time(home, web, serve, browser):
    with browser.new_context() as context:
        tab = context.new_page()
        tab.clock.install()
        tab.goto(f"{web.origin}/admin")
        sign_in(tab, web)
        expect(tab.get_by_text("There is no seed yet")).to_be_visible()
        tab.wait_for_load_state()
        home.up(serve({"/": page("one")}).url(), serve({"/": page("two")}).url())
        tab.clock.fast_forward(10_000)
        expect(tab.get_by_text("from 2 sites; 2 in search")).to_be_visible()

        tab.get_by_role("link", name="Seeds").click()
        for row in (1, 0):
            tab.locator("summary").nth(row).click()
        expect(tab.locator("details[open]")).to_have_count(1)
