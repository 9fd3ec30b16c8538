import pytest

from netcopy.search import remote
from tests.cli.conftest import cli  # noqa: F401
from tests.support.opensearch import running_cluster
from tests.web.conftest import start  # noqa: F401


@pytest.fixture(scope="session")
def cluster():
    with running_cluster(2, heap="512m") as running:
        yield running


@pytest.fixture(autouse=True)
def _forget_back_offs():
    remote._retriever.cache_clear()
