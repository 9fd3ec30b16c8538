import re
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "netcopy"


def test_every_possessive_group_ends_in_a_branch_that_fails():
    """Without `|(?!)`, Python 3.11.2, which Debian 12 has, keeps what a failed round had matched.

    https://github.com/python/cpython/issues/106052
    """
    unguarded = re.compile(r"(?<!\(\?!\))(?<!\()\)[*+?]\+")
    assert unguarded.search("(?:ab)*+")
    lines = [line for file in SOURCE.rglob("*.py") for line in file.read_text().splitlines()]
    assert [line for line in lines if unguarded.search(line)] == []
