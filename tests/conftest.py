import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.corpus import with_front
from tests.support.home import Home
from tests.support.web import Site

pytest_plugins = ["tests.support.browser", "tests.support.postgres"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of other people's test suites, which is not part of this repository."""
    folder = os.environ.get("NETCOPY_TEST_DATA")
    if not folder:
        pytest.skip("NETCOPY_TEST_DATA does not name the folder of public test suites")
    return Path(folder)


@pytest.fixture
def serve():
    """Starts a `Site`, and stops it after the test."""
    sites = []

    def start(pages=None, **options):
        sites.append(Site(pages, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def home(tmp_path, database_url):
    made = Home(tmp_path / "home", database_url)
    yield made
    made.close()


@pytest.fixture
def publish(home, serve):
    """Serves pages, then crawls and indexes them."""

    def start(pages):
        site = serve(with_front(pages))
        home.up(site.url())
        return site

    return start
