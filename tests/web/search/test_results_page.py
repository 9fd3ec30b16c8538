import xml.etree.ElementTree as ET
from collections import Counter
from urllib.parse import urlencode

import pytest

from netcopy.parse import urls
from tests.support.corpus import page
from tests.web.serving import main_text, texts

TITLES = "//li[@class='hit']/h2"


def test_a_result_has_its_marks_section_date_copy_and_explanation(crawled):
    url = crawled.site.url("/pear")
    hit = crawled.web.page("/search", q="ripens").xpath("//li[@class='hit']")[0]
    assert texts(hit, ".//mark") == ["ripens"]
    assert hit.xpath(".//a/@href") == [url, f"{url}#core", f"/web/{url}", f"/web/*/{url}"]
    assert texts(hit, ".//a[@class='section']/bdi") == ["The core"]
    assert hit.xpath(".//time/@datetime")[0] == crawled.home.page(url).changed_at.isoformat()
    *parts, score = map(float, texts(hit, ".//details//td[2]"))
    assert sum(parts) == pytest.approx(score, abs=0.005)
    assert score == round(crawled.home.search("ripens")[0].score, 3)


def test_the_pages_together_are_the_results_of_sql(crawled):
    first = crawled.web.page("/search", q="fruit")
    second = crawled.web.page(first.xpath("//a[@rel='next']/@href")[0])
    expected = [result.title for result in crawled.home.search("fruit", limit=50)]
    assert len(expected) == 15
    assert texts(first, TITLES) + texts(second, TITLES) == expected
    assert not second.xpath("//a[@rel='next']")
    assert "No more results" in main_text(crawled.web.page("/search", q="fruit", page=3))


def test_the_site_filter_holds_with_a_typo_and_an_open_quotation(crawled):
    links = crawled.web.page("/search", q="fruit").xpath("//nav[@class='sites']/a")
    address = next(each.get("href") for each in links if each.text == crawled.other.name)
    assert crawled.web.page(address).xpath(f"{TITLES}/a/@href") == [crawled.other.url("/fig")]

    found = crawled.web.get("/api/search", q='fruut "fig', site=crawled.other.name).json()
    assert (found["corrected"], len(found["results"])) == ('fruit "fig', 1)


def test_the_site_filter_takes_a_name_beyond_ascii(shared_web, serve):
    site = serve({"/": page("books", "<p>mirabelle")})
    shared_web.home.names["xn--pflaumenbume-ocb.test"] = [site.address]
    shared_web.home.up(urls.from_user(f"pflaumenbäume.test:{site.port}"))
    for name, count in (("Pflaumenbäume.test", 1), ("birnbäume.test", 0)):
        assert (
            len(shared_web.get("/api/search", q="mirabelle", site=name).json()["results"]) == count
        )


def test_a_rare_word_gets_a_suggestion(shared_web, publish_shared):
    web, words = shared_web, ["damsom"] + ["damson"] * 22
    publish_shared({f"/{n}": page(n, f"<p>{word}", size=9) for n, word in enumerate(words)})
    assert "Did you mean damson?" in main_text(web.page("/search", q="damsom"))
    assert "Showing results for damson" in main_text(web.page("/search", q="damsen"))


def test_a_correction_can_be_refused_on_every_page_of_results(shared_web, publish_shared):
    web = shared_web
    publish_shared({f"/{n}": page(n, "<p>greengage medlar", size=9) for n in range(12)})
    [instead] = web.page("/search", q="grengage medlar").xpath("//a[. = 'grengage medlar']/@href")
    assert instead == "/search?q=grengage+medlar&exact=1"
    exact = web.page("/search", q="grengage medlar", exact=1)
    assert "Showing results for" not in main_text(exact)
    assert all("exact=1" in href for href in exact.xpath("//a[contains(@href, 'page=2')]/@href"))
    assert web.get("/api/search", q="grengage", exact=1).json()["results"] == []


def test_the_empty_states_follow_the_crawl(home, serve, web):
    assert "Nothing has been crawled yet" in main_text(web.page("/"))
    home.add(serve({"/": page("one")}).url())
    assert "no bot is at work" in main_text(web.page("/search", q="plum"))
    crawler = "INSERT INTO bot (name, machine, pid) VALUES ('crawler', 'here', 1) RETURNING id"
    home.sql("SELECT pg_advisory_lock(bot_locks(), %s)", home.sql(crawler)[0].id)
    assert "A crawl is running" in main_text(web.page("/search", q="plum"))
    home.up()
    assert "No page matches plum Try other words" in main_text(web.page("/search", q="plum"))
    assert "1 page from 1 site" in main_text(web.page("/"))


@pytest.mark.parametrize("query", ["\0", "a\ud7ff\ufffe", '"', "<script>", "%s'; --", "site:", " "])
def test_any_query_is_answered(crawled, query):
    assert crawled.web.get("/api/search", q=query, site=query, region=query).status_code == 200
    assert not crawled.web.page("/search", q=query, site=query).xpath("//body//script")


def test_the_opensearch_templates_work(crawled):
    description = ET.fromstring(crawled.web.get("/opensearch.xml").content)
    templates = [url.get("template") for url in description.iterfind("{*}Url")]
    assert len(templates) == 4
    for template in templates:
        path = template.replace("{searchTerms}", "plum").removeprefix(crawled.web.origin)
        assert crawled.web.get(path).status_code == 200


def test_the_region_is_that_of_the_address_that_a_trusted_proxy_gives(crawled, start, public_data):
    places = {"tracker__geoip_database": public_data / "geoip" / "GeoLite2-City-Test.mmdb"}
    from_london = {"X-Forwarded-For": "81.2.69.142"}
    direct = start(crawled.home, **places)
    proxied = start(crawled.home, **places, tracker__trusted_proxies='["127.0.0.1"]')
    assert direct.get("/api/search", from_london, q="plum").json()["region"] is None
    assert proxied.get("/api/search", from_london, q="plum").json()["region"] == "GB/London"
    assert "searchers in GB/London" in proxied.get("/search", from_london, q="plum").text


def test_a_typed_site_narrows_the_chosen_ones(crawled):
    one, other = crawled.site.name, crawled.other.name

    def sites_found(query, *chosen):
        address = "?" + urlencode({"q": query, "site": chosen, "limit": 50}, doseq=True)
        results = crawled.web.get(f"/api/search{address}").json()["results"]
        shown = crawled.web.page(f"/search{address}")
        assert shown.xpath(f"{TITLES}/a/@href") == [each["url"] for each in results[:10]]
        assert shown.xpath("//input[@name='site']/@value") == list(chosen)
        return Counter(each["site"] for each in results)

    assert sites_found(f"fruit site:{one}", other) == {}
    assert sites_found(f"fruit +site:{one}", other) == {}
    assert sites_found(f'"fruit"+SITE:{one}/pear', one) == {one: 1}
    assert sites_found(f"fruit site:{one}/pear", one) == {one: 1}
    assert (
        sites_found("fruit", one, other) == sites_found("fruut", other, one) == {one: 14, other: 1}
    )
    assert sites_found(f"fruit site:{other}", one, other) == {other: 1}
    following = crawled.web.page("/search", q="fruit", site=[one, other]).xpath("//a[@rel='next']")
    assert following[0].get("href").count("site=") == 2
    assert "Too many sites" in main_text(
        crawled.web.page("/search", 400, q="a", site=[f"{n}.test" for n in range(99)])
    )


def test_every_site_can_be_chosen(home, serve, web):
    sites = [serve({"/": page(n, "<p>plum")}) for n in range(14)]
    home.up(*(site.url() for site in sites))
    for start in (web.page("/"), web.page("/search", q="plum")):
        listed = web.page(start.xpath("//nav/a[. = 'More…']/@href")[0])
        assert texts(listed, "//main//li/a") == sorted(site.name for site in sites)
    [address] = web.page("/sites", q="plum", name=sites[-1].name).xpath("//main//li/a/@href")
    assert web.page(address).xpath(f"{TITLES}/a/@href") == [sites[-1].url()]


def test_a_bad_parameter_is_explained_in_words(crawled):
    shown = main_text(crawled.web.page("/search", 400, q="plum", page="two"))
    assert "The parameter page must be a whole number." in shown


def test_every_page_of_results_says_that_a_crawl_is_running(home, publish, serve, web):
    publish({f"/{n}": page(n, "<p>plum", size=5) for n in range(11)})
    home.add(serve().url())
    crawler = "INSERT INTO bot (name, machine, pid) VALUES ('crawler', 'here', 1) RETURNING id"
    home.sql("SELECT pg_advisory_lock(bot_locks(), %s)", home.sql(crawler)[0].id)
    for number in (1, 2):
        assert "A crawl is running" in main_text(web.page("/search", q="plum", page=number))
