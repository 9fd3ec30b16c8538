import pytest

from tests.cli.conftest import cli  # noqa: F401
from tests.support.corpus import page, with_front
from tests.support.home import Home
from tests.support.web import Site

_TABLES = (
    "visitor_key", "hit", "ready_to_count", "log_digest", "page_traffic", "site_traffic",
    "site_rating", "average_rating", "page_rating", "warning",
)  # fmt: skip


@pytest.fixture(scope="session")
def crawl(tmp_path_factory, postgres, schema_template):
    """Three indexed sites. On each, /a and /b are equally about kiwis; the first has more pages."""
    sites = [
        Site(with_front({f"/{name}": page(f"{n}{name}", "<p>kiwi") for name in "ab"} | more))
        for n, more in enumerate([{f"/{n}": page(n) for n in range(40)}, {}, {}])
    ]
    with postgres.database(f"TEMPLATE {schema_template}") as url:
        home = Home(tmp_path_factory.mktemp("tracker"), url)
        home.up(*(site.url() for site in sites))
        yield home, sites
        home.close()
    for site in sites:
        site.close()


@pytest.fixture
def home(crawl):
    """The crawl's home, with no traffic and the default settings."""
    shared = crawl[0]
    environ = dict(shared.environ)
    yield shared
    shared.environ = environ
    shared.conn.execute("; ".join(f"DELETE FROM {table}" for table in _TABLES))


@pytest.fixture
def sites(crawl):
    return crawl[1]


@pytest.fixture
def site(sites):
    return sites[0]


@pytest.fixture
def cities(home, public_data):
    home.configure(tracker__geoip_database=public_data / "geoip" / "GeoLite2-City-Test.mmdb")
