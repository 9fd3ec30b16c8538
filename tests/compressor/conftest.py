from tests.support.shelf import shelf  # noqa: F401
