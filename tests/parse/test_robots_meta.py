from datetime import UTC, datetime

import pytest

from netcopy.parse.page import Directives
from netcopy.parse.robots_meta import directives


@pytest.mark.parametrize(
    ("value", "asked"),
    [
        ("NOINDEX", "noindex"),
        ("noarchive,nosnippet", "noarchive nosnippet"),
        ("noindex nofollow", "noindex nofollow"),
        ("None", "noindex nofollow"),
        ("index, follow", ""),
        ("NetCopy: noindex, nofollow", "noindex nofollow"),
        ("otherbot: noindex, nofollow", ""),
        ("copy: noindex", ""),
        ("noarchive, otherbot: none, netcopy: nofollow", "noarchive nofollow"),
        ("max-image-preview: none, noarchive", "noarchive"),
        ("max-snippet:0, nofollow", "nosnippet nofollow"),
        ("max-snippet:-1, nofollow", "nofollow"),
    ],
)
def test_x_robots_tag(value, asked):
    assert directives([("X-ROBOTS-TAG", value)]) == Directives(**dict.fromkeys(asked.split(), True))


def test_a_rule_may_follow_a_bare_date_without_a_comma():
    asked = directives([], ["unavailable_after: 2020-09-21 noarchive"])
    assert asked == Directives(noarchive=True, unavailable_after=datetime(2020, 9, 21, tzinfo=UTC))


@pytest.mark.parametrize(
    "date", ["25 Jun 2090 15:00:00 PST", "Sun, 25 Jun 2090 23:00:00 GMT", "2090-06-25T23:00:00Z"]
)
@pytest.mark.parametrize("separator", [", ", " ", ",", "; "])
def test_unavailable_after(date, separator):
    asked = directives([("X-Robots-Tag", f"unavailable_after: {date}{separator}noarchive")])
    expiry = datetime(2090, 6, 25, 23, tzinfo=UTC)
    assert asked == Directives(noarchive=True, unavailable_after=expiry)


def test_an_agent_governs_only_its_own_header_and_the_strictest_wins():
    headers = [("x-robots-tag", "otherbot: noindex"), ("x-robots-tag", "nofollow")]
    assert directives(headers, ["follow, nosnippet"]) == Directives(nofollow=True, nosnippet=True)
