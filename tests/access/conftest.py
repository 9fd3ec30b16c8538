from contextlib import closing
from types import SimpleNamespace

import pytest

from netcopy.access import restrictions
from netcopy.curation import boosts, pins
from netcopy.watches import manage as watches
from netcopy.watches.manage import Wish
from tests.access.intranet import BEHIND_PROXY, hr_pages, public_pages
from tests.cli.conftest import cli  # noqa: F401
from tests.notifier.conftest import hook  # noqa: F401
from tests.support.corpus import page, with_front
from tests.support.web import Site
from tests.web.conftest import served_home, start  # noqa: F401
from tests.web.serving import Web


@pytest.fixture(scope="session")
def team(served_home):  # noqa: F811
    """An open site with a restricted folder, and a restricted site. Tests change nothing."""
    site = Site(public_pages() | hr_pages("Wombat"))
    vault = Site(with_front({"/minutes": page("minutes", "<p>holiday numbat", title="Numbat")}))
    with served_home() as plain, closing(site), closing(vault):
        home = plain.home
        restrictions.restrict(home.conn, "Personnel", ["hr", "board"])
        restrictions.restrict(home.conn, "Strongroom", ["board"])
        home.add(site.url(), collections=["Wiki"], assets=True)
        home.add(site.url("/hr/"), collections=["Personnel"], assets=True)
        home.up(vault.url(), collections=["Strongroom", "Wiki"])
        for wish in (Wish(site.url()), Wish(query="holiday"), Wish(site.url("/hr/quokka"))):
            watches.add(home.conn, home.settings, wish)
        site.pages |= public_pages("again") | hr_pages("Platypus")
        home.recrawl()
        home.notify()
        pins.add(home.conn, "holiday", site.url("/hr/quokka"))
        boosts.set_factor(home.conn, site.url("/hr/quokka"), 2)
        with closing(Web(home, **BEHIND_PROXY)) as web:
            yield SimpleNamespace(home=home, web=web, site=site, vault=vault)
