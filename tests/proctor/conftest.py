import json

import pytest

from tests.support.web import html


@pytest.fixture(autouse=True)
def quick(home, monkeypatch):
    monkeypatch.setattr("netcopy.proctor.references._GAP", 0)
    monkeypatch.setattr("netcopy.proctor.references.WELL_KNOWN", ())  # no test may reach those
    home.configure(proctor__retry_gap=0, proctor__timeout=5)


@pytest.fixture
def watched(home, serve):
    """Serves a site of one page, and crawls it."""

    def start(text="plum", **options):
        site = serve({"/": html("Fruit", text)}, **options)
        home.add(site.url())
        home.crawl()
        site.hits.clear()
        return site

    return start


@pytest.fixture
def reference(home, serve):
    site = serve({"/": "always here"})
    home.configure(proctor__references=json.dumps([site.url()]))
    return site


@pytest.fixture
def standing(home):
    def read(site):
        statement = "SELECT health, uptime, uptime_votes, downtime_votes FROM sites WHERE site = %s"
        return tuple(home.sql(statement, site.name)[0])

    return read
