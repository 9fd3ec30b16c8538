import json

from netcopy import reports
from tests.support.web import Reply


def test_it_hears_once_of_each_outage_and_recovery_even_if_it_was_away(home, serve, site):
    hook = serve({"/secret": Reply("", 502)})
    home.configure(proctor__webhook=hook.url("/secret"))
    good, site.pages["/"] = site.pages["/"], Reply("", 500)
    home.proctor()
    home.proctor()
    site.pages["/"] = good
    home.proctor()
    assert reports.notes(home.conn) == [
        "proctor.webhook fails (HTTP 502 Bad Gateway); alerts waiting: 2"
    ]

    hook.hits.clear()
    hook.pages["/secret"] = "thanks"
    home.conn.execute("UPDATE alert SET due_at = now()")
    home.proctor()
    home.proctor()
    down, up = (json.loads(hit.body) for hit in hook.hits)
    assert (down["event"], down["site"], down["ended_at"]) == ("down", site.name, None)
    assert down["text"] == f"{site.name} is down: 5xx: HTTP 500 Internal Server Error"
    assert (up["event"], up["started_at"]) == ("up", down["started_at"])
    assert up["ended_at"] > up["started_at"]
    assert reports.notes(home.conn) == []
