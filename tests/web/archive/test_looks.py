"""Copies in Chromium, with their sites stopped."""

import time

import pytest
from playwright.sync_api import expect

from tests.crawler.sites import plain, prose
from tests.support.web import Reply, html
from tests.web.serving import texts

pytestmark = pytest.mark.xdist_group("browser")

RED, BLUE = "rgb(255, 0, 0)", "rgb(0, 0, 255)"


def picture(width):
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="9"/>'
    return plain(svg, "image/svg+xml")


def colour(name):
    return plain(f"p {{ color: {name} }}", "text/css")


def test_what_scripts_and_plug_ins_would_load_is_shown(home, web, serve, tab):
    body = """
        <link rel=preload as=style href=/static/s.css onload="this.rel='stylesheet'">
        <img data-src=/static/1.svg><img data-srcset="/static/2.svg 1x">
        <object data=/static/3.svg>No plug-in</object><embed src=/static/4.svg>
        <svg><use href="/static/sprite.svg#box"/></svg>"""
    sprite = '<svg xmlns="http://www.w3.org/2000/svg"><rect id="box" width="33" height="9"/></svg>'
    site = serve(
        {f"/static/{width}.svg": picture(width) for width in (1, 2, 3, 4)}
        | {"/static/s.css": colour("red"), "/static/sprite.svg": plain(sprite, "image/svg+xml")}
        | {"/docs/": html("Docs", prose("docs") + body)}
    )
    home.up(site.url("/docs/"), assets=True)
    site.close()
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto(f"{web.origin}/web/{site.url('/docs/')}")
    expect(tab.locator("p")).to_have_css("color", RED)
    assert tab.locator("p img").evaluate_all("all => all.map(i => i.naturalWidth)") == [1, 2, 3, 4]
    assert tab.locator("use").bounding_box()["width"] == 33
    assert all(url.startswith(web.origin) for url in asked)


def test_each_version_has_the_look_and_the_links_of_its_time(home, web, serve, tab):
    def pages(word, paint, width):
        shown = "<link rel=stylesheet href=/s.css><img src=/i.svg>"
        return {
            "/": html("Front", f"{word} {prose('front')}{shown}", ["/next"]),
            "/next": html("Next", f"{word} {prose('next')}{shown}"),
            "/s.css": colour(paint),
            "/i.svg": picture(width),
        }

    def slowly(answer):
        return lambda _: time.sleep(0.4) or answer  # the crawl outlasts the page's own second

    site = serve(pages("sloe", "red", 1))
    home.up(site.url(), assets=True)
    home.sql("UPDATE version SET fetched_at = fetched_at - interval '1 min' RETURNING id")
    site.pages = {path: slowly(each) for path, each in pages("damson", "blue", 2).items()}
    home.recrawl(site.url())
    site.close()
    stamps = home.sql(
        "SELECT to_char(fetched_at AT TIME ZONE 'UTC', 'YYYYMMDDHH24MISS') FROM versions"
        " WHERE url = %s ORDER BY 1",
        site.url(),
    )
    for (stamp,), (word, paint, width) in zip(
        stamps, [("sloe", RED, 1), ("damson", BLUE, 2)], strict=True
    ):
        tab.goto(f"{web.origin}/web/{stamp}/{site.url()}")
        for title in ("Front", "Next"):
            expect(tab).to_have_title(title)
            expect(tab.locator("p")).to_contain_text(word)
            expect(tab.locator("p")).to_have_css("color", paint)
            expect(tab.locator("p img")).to_have_js_property("naturalWidth", width)
            if title == "Front":
                tab.get_by_role("link", name="more").click()


def test_a_new_style_sheet_alone_gives_the_latest_copy_a_new_look(home, web, serve, tab):
    site = serve({"/": html("Front", prose(1) + "<link rel=stylesheet href=/s.css>")})
    site.pages["/s.css"] = colour("red")
    home.up(site.url(), assets=True)
    home.sql("UPDATE version SET fetched_at = fetched_at - interval '1 min' RETURNING id")
    site.pages["/s.css"] = colour("blue")
    home.recrawl(site.url())
    tab.goto(f"{web.origin}/web/{site.url()}")
    expect(tab.locator("p")).to_have_css("color", BLUE)
    tab.goto(f"{web.origin}/web/2020/{site.url()}")
    expect(tab.locator("p")).to_have_css("color", RED)


def test_a_rendered_copy_is_what_the_browser_showed(home, web, serve, tab):
    site = serve({"/i.svg": picture(5)})
    site.pages["/"] = """<!doctype html><title>App</title><style>h1 { color: red }</style>
        <h1>Plum</h1><script>
        document.body.insertAdjacentHTML("beforeend", "<p>Made by a script <img src=/i.svg>");
        document.head.appendChild(document.createElement("style"))
            .sheet.insertRule("p { color: blue }");</script>"""
    done = home.run("up", "--once", "--delay", 0, "--render", "--assets", site.url())
    assert done.returncode == 0, done.stderr
    site.close()
    tab.goto(f"{web.origin}/web/{site.url()}")
    expect(tab.locator("h1")).to_have_css("color", RED)
    expect(tab.locator("p")).to_have_css("color", BLUE)
    expect(tab.locator("p img")).to_have_js_property("naturalWidth", 5)


@pytest.mark.parametrize("is_mobile", [False, True])
@pytest.mark.parametrize("viewport", ["", "<meta name=viewport content='width=device-width'>"])
def test_the_bar_stays_in_view_on_a_very_wide_page(
    shared_web, publish_shared, browser, is_mobile, viewport
):
    wide = f"{viewport}<div style='width: 5000px; height: 5000px'>{prose('wide')}</div>"
    site = publish_shared({"/wide": html("Wide", wide)})
    size = {"width": 400, "height": 700}
    with browser.new_context(viewport=size, is_mobile=is_mobile) as context:
        tab = context.new_page()
        tab.goto(f"{shared_web.origin}/web/{site.url('/wide')}")
        box = tab.get_by_role("navigation", name="Archive").bounding_box()
        width, height = tab.evaluate("[visualViewport.width, visualViewport.height]")
    assert 0 <= box["x"] < box["x"] + box["width"] <= width
    assert 0 <= box["y"] < box["y"] + box["height"] <= height


def test_a_deleted_page_is_confirmed_gone_and_keeps_its_title(home, web, publish):
    site = publish({"/plum": html("Greengage", prose("plum"))})
    site.pages["/plum"] = Reply(status=404)
    home.recrawl(site.url("/plum"))
    assert home.states()["/plum"] == "gone"
    assert texts(web.page(f"/web/*/{site.url('/plum')}"), "//h1") == ["Greengage"]
    assert texts(web.page("/changes"), "//ul[contains(@class, 'changes')]//a")[0] == "Greengage"
