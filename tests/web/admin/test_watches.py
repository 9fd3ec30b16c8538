from lxml import etree

from tests.support.web import html
from tests.web.serving import main_text

HOOK = "json://127.0.0.1:9/s3cretpath"


def test_from_a_timelines_button_to_the_feed(home, publish, web):
    site = publish({"/plum/": html("Plum", "green")})
    url, operator = site.url("/plum/"), web.client("operator")
    [button] = operator.page(f"/web/*/{url}").xpath("//a[. = 'Watch']/@href")
    assert "the page" in main_text(operator.press(button, "Watch"))
    site.pages["/plum/"] = html("Plum", "purple &lt;b>")
    home.recrawl()
    home.conn.execute(  # both versions in one second
        "UPDATE version SET fetched_at = date_trunc('second', now()) + id * interval '1 ms'"
    )
    home.notify()
    [feed] = operator.page("/admin/watches").xpath("//a[. = 'Its feed']/@href")
    for path in (feed, "/changes.atom"):
        entry = etree.fromstring(web.get(path).content).find("{*}entry")
        assert [line.text[2:] for line in entry.iterfind(".//{*}p")] == ["green", "purple <b>"]
        assert "purple" in main_text(web.page(entry.find("{*}link").get("href")[len(web.origin) :]))
    assert "0 watches" in main_text(operator.press("/admin/watches", "Yes, remove it"))
    assert web.get(feed).status_code == 404


def test_a_searchs_button_keeps_its_filters(home, publish, web):
    site, operator = publish({"/plum": html("Plum")}), web.client("operator")
    [button] = operator.page("/search", q="plum", site=site.name).xpath("//a[. = 'Watch']/@href")
    operator.press(button, "Watch")
    assert [row.query for row in home.sql("TABLE watches")] == [f'+site:"{site.name}" plum']


def test_no_page_shows_a_notification_url(home, web):
    operator, form = web.client("operator"), {"query": "plum", "topics": "changes", "notify": HOOK}
    refused = operator.send("/admin/watches", **form, selector="p >")
    assert (refused.status_code, "not a CSS selector" in refused.text) == (400, True)
    assert operator.send("/admin/watches", **form).status_code == 303
    listed = operator.get("/admin/watches").text
    assert "json://127.0.0.1:9/***" in listed
    assert "s3cretpath" not in refused.text + listed


def test_the_desk_reaches_no_file_and_only_operators_add(home, web, tmp_path):
    operator, form = web.client("operator"), {"query": "plum", "topics": "changes"}
    answers = [
        operator.send("/admin/watches", url=f"{tmp_path.as_uri()}/", topics="changes"),
        operator.send("/admin/watches", **form, notify=f"{HOOK}?Template={tmp_path}"),
        operator.post("/admin/watches", **form),
        web.client("editor").send("/admin/watches", **form),
    ]
    assert [answer.status_code for answer in answers] == [400, 400, 403, 403]
    assert home.sql("TABLE watches") == home.sql("TABLE seed") == []


def test_metrics_have_each_sites_health(home, publish, web):
    site = publish({"/plum": html("Plum")})
    home.proctor()
    assert f'netcopy_site_up{{site="{site.name}"}} 1.0' in web.get("/metrics").text
