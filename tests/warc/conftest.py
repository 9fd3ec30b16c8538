from tests.cli.conftest import cli
from tests.support.shelf import shelf

__all__ = ["cli", "shelf"]
