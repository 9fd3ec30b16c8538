from tests.web.conftest import crawled, private, served_home  # noqa: F401
