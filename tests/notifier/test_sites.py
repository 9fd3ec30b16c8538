import datetime
import json
import ssl

import pytest
import trustme

from netcopy.reports.metrics import collect_health
from tests.proctor.conftest import home, reference  # noqa: F401
from tests.support.web import Reply, html, new_network


def test_an_outage_and_its_end(home, publish, reference, watch, hook):  # noqa: F811
    site = publish({"/plum": html("Plum")})
    watch(site.url(), topics=["outages"])
    front = site.pages["/"]
    for answer in (Reply("", 502), Reply("", 502), front):
        site.pages["/"] = answer
        home.proctor()
        home.notify()
    assert hook.titles == [f"Down: {site.name}", f"Up again: {site.name}"]


@pytest.mark.parametrize("status", [404, 500])
def test_a_named_url_must_exist(home, serve, publish, watch, hook, cli, status):  # noqa: F811
    site, alerts = publish({"/plum": html("Plum")}), serve({"/": ""})
    home.configure(proctor__webhook=alerts.url())
    url = site.url("/healthz")
    watch(url, topics=["outages"])
    for answer, up in ((Reply("", status), 0), (Reply("", status), 0), ("ok", 1)):
        site.pages["/healthz"] = answer
        home.proctor()
        home.notify()
        assert {row.name: row.up for row in collect_health(home.conn)} == {site.name: 1, url: up}
    assert hook.titles == [f"Down: {url}", f"Up again: {url}"]
    assert [json.loads(hit.body)["event"] for hit in alerts.hits] == ["down", "up"]
    listed = {row["site"]: row["outages"] for row in json.loads(cli("uptime", "--json").stdout)}
    assert listed == {site.name: 0, url: 1}
    assert home.page(url) is None


def test_a_certificates_days_left(home, serve, watch, tmp_path):  # noqa: F811
    authority, address = trustme.CA(), f"{new_network()}.1"
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    home.configure(crawler__ca_file=tmp_path / "ca.pem")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    expiry = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=10)
    authority.issue_cert(address, not_after=expiry).configure_cert(tls)
    site = serve({"/": html("Plum")}, address=address, tls=tls)
    home.up(site.url())
    watch(site.url("/x"), topics=["outages"])
    home.proctor()
    assert [round(row.certificate_days_left, 1) for row in collect_health(home.conn)] == [10, 10]


def test_a_login_wall(publish, watch, hook, revisit):
    site = publish(
        {f"/{name}": html(name, f"All about the {name}") for name in ("fig", "yam", "nut")}
    )
    watch(site.url(), topics=["changes", "logins"])
    form = "<title>Sign in</title><form><input name=user><input type=password name=pw></form>"
    site.pages = dict.fromkeys(site.pages, form)
    revisit()
    assert hook.titles == [f"Behind a login or challenge: {site.name}"]


def test_only_new_broken_links_are_told(publish, watch, hook, revisit):
    site = publish({"/a": html("A", "", ["/old", "/b", "/c"]), "/b": html("B"), "/c": html("C")})
    watch(site.url(), topics=["links"])
    site.pages |= {"/b": Reply(status=410), "/c": Reply(status=403)}
    revisit()
    revisit()
    assert "Broken links: A" in hook.text
    assert len(hook.messages) == 1
    assert f"{site.url('/b')}: HTTP 410" in hook.text
    assert not any(site.url(path) in hook.text for path in ("/old", "/c"))
