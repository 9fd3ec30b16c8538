import xml.etree.ElementTree as ET

from tests.crawler.sites import prose
from tests.support.web import html, redirect
from tests.web.serving import main_text, store_versions, texts


def test_a_sites_changes_are_found_by_any_spelling_of_its_name(shared_web):
    store_versions(shared_web.home, url := "http://xn--bcher-kva.test/", b"<p>plum")
    for name in ("xn--bcher-kva.test", "Bücher.test", "www.bücher.test"):
        feed = ET.fromstring(shared_web.get(f"/changes/{name}/feed.atom").content)
        assert feed.findtext("{*}id") == f"{shared_web.origin}/changes/xn--bcher-kva.test/feed.atom"
        assert "Changes on xn--bcher-kva.test" in main_text(shared_web.page(f"/changes/{name}"))
    assert shared_web.get(f"/web/*/{url}").text == shared_web.get("/web/*/http://bücher.test/").text


def test_the_feed_lists_a_sites_changes_as_text(crawled):
    feed = ET.fromstring(crawled.web.get(f"/changes/{crawled.site.name}/feed.atom").content)
    entries = feed.findall("{*}entry")
    summaries = [entry.findtext("{*}summary") for entry in entries]
    assert summaries[:2] == [f"Minor change: {crawled.site.url('/plum')}"] * 2
    assert all(crawled.site.origin in each and "/secret" not in each for each in summaries)
    assert len({entry.findtext("{*}id") for entry in entries}) == len(entries)
    assert any(entry.findtext("{*}title").startswith("</title><img") for entry in entries)
    newest = entries[0].find("{*}link").get("href").removeprefix(crawled.web.origin)
    assert texts(crawled.web.page(newest), "//ins") == ["green"]

    assert crawled.other.origin in crawled.web.get("/changes.atom").text
    assert crawled.web.get("/changes/no%00such/feed.atom").status_code == 404


def test_a_pager_reaches_every_change(web, publish):
    publish({f"/p{number}": html(f"Page {number}", prose(number)) for number in range(60)})
    first = web.page("/changes")
    (onward,) = first.xpath("//a[@rel='next']/@href")
    second = web.page(onward)
    shown = [texts(each, "//ul[contains(@class, 'changes')]//p") for each in (first, second)]
    assert (len(shown[0]), len({*shown[0], *shown[1]})) == (50, 60)
    assert second.xpath("//a[@rel='next']") == []


def test_a_page_that_becomes_a_redirect_is_a_change(home, web, publish):
    site = publish({"/old": html("Old", prose("old")), "/new": html("New", prose("new"))})
    site.pages["/old"] = redirect("/new")
    for _ in range(2):
        home.recrawl(site.url("/old"))
    said = f"Redirects: {site.url('/old')} to {site.url('/new')}"
    assert web.get("/changes.atom").text.count(said) == 1
    assert texts(web.page("/changes"), "//ul[contains(@class, 'changes')]//a")[0] == "Old"
