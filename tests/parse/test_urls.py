import json
import re
from collections import Counter

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from netcopy.errors import InputError
from netcopy.parse import urls

BASE = "https://example.org/a/b.html?q=1"
PIECES = [*"/\\?#@:;&=%.[] \té\0\ud800ab1", "..", "%2e", "%2F", "%41", "%25", "//", "http:", "www."]
NOISE = ["utm_source=x", ";jsessionid=1", "sid=a1b2c3d4e5"]
references = st.lists(st.sampled_from(PIECES + NOISE), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("reference", "url"),
    [
        ("../c", "https://example.org/c"),
        ("#top", BASE),
        (" //EXAMPLE.com:443\\x\n", "https://example.com/x"),
        ("http://ann:secret@example.com/@ann", "http://example.com/@ann"),
        ("http://bücher.example/ü", "http://xn--bcher-kva.example/%C3%BC"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("/\ud800", "https://example.org/%EF%BF%BD"),
        ("/40%-off", "https://example.org/40%-off"),
        ("/why%3F/a%2Fb", "https://example.org/why%3F/a%2Fb"),
        ("/s?a=1;b=2", "https://example.org/s?a=1;b=2"),
        ("http://[fill in", None),
        ("mailto:ann@example.org", None),
        ("javascript:go()", None),
    ],
)
def test_resolve(reference, url):
    assert urls.resolve(reference, BASE) == url


@given(references)
@example("//;jsessionid=1")
@example(".;jsessionid=1")
def test_normalising_twice_changes_nothing(reference):
    if url := urls.resolve(reference, BASE):
        assert urls.resolve(url) == url
        quiet = urls.strip_tracking(url)
        assert urls.resolve(quiet) == urls.strip_tracking(quiet) == quiet
        assert urls.identity(quiet) == urls.identity(url)
        assert urls.origin(url) + urls.target(url) == url


def test_a_space_before_the_fragment_survives_a_second_pass():
    assert urls.resolve("/a #b", BASE) == "https://example.org/a%20"


def test_whatwg_suite(public_data):
    """Deliberate differences: other schemes lead nowhere, and logins and fragments are dropped."""
    outcomes = Counter()
    for case in json.loads((public_data / "urls/urltestdata.json").read_bytes()):
        if isinstance(case, str):
            continue
        if case.get("failure"):
            outcome, expected = "invalid", None
        elif case["protocol"] not in ("http:", "https:"):
            outcome, expected = "other scheme", None
        else:
            outcome, expected = "web", re.sub(r"^(\w+://)[^/]*@|#.*", r"\1", case["href"])
        found = urls.resolve(case["input"], case["base"])
        is_between_files = urls.is_file(case["base"] or "") and urls.is_file(found or "")
        assert found == expected or (is_between_files and outcome == "other scheme"), case
        outcomes[outcome] += 1
    assert outcomes == {"web": 247, "invalid": 267, "other scheme": 377}


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" example.org/docs ", "https://example.org/docs"),
        ("//example.org", "https://example.org/"),
        ("HTTP://Example.org", "http://example.org/"),
        ("localhost:8000/a", "http://localhost:8000/a"),
        ("wiki", "http://wiki/"),
        ("127.0.0.1", "http://127.0.0.1/"),
        ("[::1]:8000", "http://[::1]:8000/"),
        ("example.org:8080", "http://example.org:8080/"),
        ("example.org:80", "http://example.org/"),
        ("example.org:443/a", "https://example.org/a"),
    ],
)
def test_from_user(typed, url):
    assert urls.from_user(typed) == url


@pytest.mark.parametrize(
    "typed", ["", "two words", "./urls.txt", "/etc", "ftp://a.org", "http://", "ann@example.org"]
)
def test_from_user_refuses(typed):
    with pytest.raises(InputError, match="not an http or https URL"):
        urls.from_user(typed)


def test_parts():
    url = "https://www.example.org:8443/a/b.html?next=/c/d"
    assert urls.origin(url) == "https://www.example.org:8443"
    assert urls.host(url) == "www.example.org"
    assert urls.site(url) == "example.org:8443"
    assert urls.target(url) == "/a/b.html?next=/c/d"
    assert (urls.path(url), urls.folder(url)) == ("/a/b.html", "/a/")
    assert urls.origin("http://a/") == "http://a"


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("www.catabatic.co.in", "catabatic.co.in"),
        ("a.github.io", "a.github.io"),
        ("docs.b.github.io", "b.github.io"),
        ("github.io", "github.io"),
        ("127.0.0.1:8000", "127.0.0.1"),
        ("[::1]", "[::1]"),
        ("[::1]:8000", "[::1]"),
        ("localhost", "localhost"),
    ],
)
def test_domain(host, domain):
    assert urls.domain(f"http://{host}/") == domain


@pytest.mark.parametrize(
    ("target", "kept"),
    [
        ("/?utm_source=a&id=3&fbclid=b", "/?id=3"),
        ("/?PHPSESSID=abc", "/"),
        ("/cart;jsessionid=A1B2?x=1", "/cart?x=1"),
        ("/?sid=9f86d081884c7d65", "/"),
        ("/?session=42&sid=keynotes", "/?session=42&sid=keynotes"),
        ("/s?b=2;a=1&c=%2f", "/s?b=2;a=1&c=%2f"),
    ],
)
def test_without_noise(target, kept):
    assert urls.strip_tracking(f"http://a.org{target}") == f"http://a.org{kept}"


def test_the_operator_names_more_noise():
    assert urls.strip_tracking("http://a.org/?sort=up&p=2", {"sort"}) == "http://a.org/?p=2"


def test_spellings_of_one_page_share_an_identity():
    spellings = ["http://a.org/~ann/a%2fb", "https://www.a.org/%7Eann/a%2Fb?utm_medium=mail"]
    assert {urls.identity(url) for url in spellings} == {"a.org/~ann/a%2Fb"}
    assert len({urls.key(url) for url in spellings}) == 1


def test_different_pages_do_not():
    pages = ["a.org/a/b", "a.org/a%2Fb", "a.org/a/b/", "a.org/A/b", "a.org:81/a/b", "a.org/a/b?c"]
    assert len({urls.key(f"http://{page}") for page in pages}) == len(pages)
