import pytest

from netcopy.crawler import bot
from netcopy.crawler.rendering.browsers import Browsers
from netcopy.crawler.rendering.finding import NoBrowserError, find_browser
from netcopy.settings import RenderingSettings


@pytest.fixture(scope="session")
def _started():
    try:
        find_browser(RenderingSettings())
    except NoBrowserError as error:
        pytest.skip(str(error))
    started = []
    yield started
    for browsers in started:
        Browsers.close(browsers)


@pytest.fixture
def browser(_started, monkeypatch):
    """Crawlers in this process share their browsers, which take a second to start."""

    def shared(settings):
        if not _started:
            _started.append(Browsers(settings))
            _started[0].close = lambda: None
        return _started[0]

    monkeypatch.setattr(bot, "Browsers", shared)
