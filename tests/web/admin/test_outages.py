"""What the desk and the search page show of outages, and of searchers' regions."""

import ssl
import threading

import pytest
import trustme
from lxml import html

from tests.proctor.conftest import home, reference  # noqa: F401
from tests.support.corpus import page
from tests.support.web import Reply
from tests.tracker.logs import import_logs, visitors
from tests.web.serving import main_text, texts


@pytest.mark.usefixtures("reference")
@pytest.mark.parametrize("cause", ["5xx", "time-out", "DNS", "TLS"])
def test_an_outage_shows_with_its_cause_and_ends(home, serve, web, tmp_path, cause):  # noqa: F811
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    home.configure(crawler__ca_file=tmp_path / "ca.pem", proctor__tries=2)
    site, over = serve(tls=context), threading.Event()
    name = f"wiki.test:{site.port}"

    def mend():
        site.pages["/"] = page("front", "<p>plum")
        home.names["wiki.test"] = [site.address]
        authority.issue_cert("wiki.test").configure_cert(context)
        home.configure(proctor__timeout=5)

    mend()
    home.up(f"https://{name}/")
    home.proctor()
    match cause:
        case "5xx":
            site.pages["/"] = Reply("sorry", 502)
        case "time-out":
            site.pages["/"] = lambda hit: over.wait(30) and None
            home.configure(proctor__timeout=0.5)
        case "DNS":
            home.names.clear()
        case "TLS":
            authority.issue_cert("other.test").configure_cert(context)
    home.proctor()
    over.set()

    editor = web.client("editor")
    assert f"{name} Down" in main_text(editor.page("/admin/sites"))
    assert f"Still down {cause}" in main_text(editor.page(f"/admin/sites/{name}"))
    assert f"Its site is down: {cause}" in main_text(editor.page("/admin/seeds"))
    assert f"{name} has been down since" in main_text(editor.page("/admin"))
    [hit] = web.page("/search", q="plum").xpath("//li[@class='hit']")
    assert float(texts(hit, ".//tr[th = 'Site’s uptime']/td[2]")[0]) < 0
    assert "plum" in web.client().session.get(web.origin + hit.xpath(".//a/@href")[1]).text

    mend()
    home.proctor()
    assert f"{name} Up" in main_text(editor.page("/admin/sites"))
    shown = main_text(editor.page(f"/admin/sites/{name}"))
    assert cause in shown
    assert "Still down" not in shown


def test_behind_a_proxy_each_searcher_gets_the_page_that_their_region_reads(
    home,  # noqa: F811
    publish,
    start,
    public_data,
):
    home.configure(tracker__geoip_database=public_data / "geoip" / "GeoLite2-City-Test.mmdb")
    site = publish({path: page(path, "<p>kiwi") for path in ("/a", "/b")})
    import_logs(home, site, visitors("/a", 5, "81.2.69", 192), visitors("/b", 50, "89.160.20", 128))
    web = start(home, tracker__trusted_proxies='["127.0.0.1"]')
    for hops, region, leader in (
        ("81.2.69.142", "GB/London", "/a"),
        ("89.160.20.128", "SE/Linköping", "/b"),
        ("81.2.69.142, 89.160.20.128", "SE/Linköping", "/b"),  # the first hop is the client's claim
    ):
        shown = html.fromstring(web.get("/search", {"X-Forwarded-For": hops}, q="kiwi").text)
        assert f"Ranked for searchers in {region}" in main_text(shown)
        assert shown.xpath("//li[@class='hit']/h2/a/@href")[0] == site.url(leader)
    assert "GB/London" in main_text(web.client("editor").page(f"/admin/sites/{site.name}"))


def test_unknown_is_explained(home, publish, web):  # noqa: F811
    site = publish({"/p": page("p")})
    home.proctor()
    home.sql("UPDATE watch SET health = 'unknown', detail = 'no reference answers' RETURNING 1")
    for path in ("/admin/sites", f"/admin/sites/{site.name}"):
        assert "“Unknown” means" in main_text(web.client("editor").page(path))
