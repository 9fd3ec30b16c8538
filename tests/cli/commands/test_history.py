import gzip
import json
import re

import click
import pytest

from netcopy.cli import diff_view
from netcopy.parse.text_diff import compare
from tests.support.web import Reply, html, redirect
from tests.warc.files import URL, response

RED = html("Plum", "First.<p>The plum is red.<p>Last.").encode()
BLUE = html("Plum", "First.<p>The plum is blue.<p>Last.").encode()
RESTYLED = BLUE + b"<!-- the same text -->"


@pytest.fixture
def past(cli):
    days = [response(RED, 1), response(BLUE, 3), response(b"", 5, status=410)]
    cli("import", "-", stdin=b"".join([*days, response(RESTYLED, 7)]))


@pytest.mark.usefixtures("past")
def test_history_and_cat(home, cli):
    listed = json.loads(cli("history", URL, "--json").stdout)
    assert [each["change"] for each in listed] == ["created", "minor", "deleted", "created"]
    assert list(listed[0]) == list(home.sql("SELECT * FROM versions")[0]._fields)
    assert cli("history", URL, "--csv").stdout.count("\n") == 5
    times = {"2020-01-01": RED, "20200103115959": RED, "20200103120000": BLUE, "2020": RESTYLED}
    for time, body in times.items():
        assert cli("cat", URL, "--at", time).stdout_bytes == body
    assert "its first is of 2020-01-01 12:00" in cli("cat", URL, "--at", "2019", exits=1).stderr
    assert "deleted at 2020-01-05 12:00" in cli("cat", URL, "--at", "20200106", exits=1).stderr
    assert "is not a time" in cli("cat", URL, "--at", "01/02/2020", exits=2).stderr


def test_each_time_that_history_prints_finds_its_version(cli):
    moments = {"2020-01-01T12:00:00.1Z": RED, "2020-01-01T12:00:00.7Z": BLUE}
    cli("import", "-", stdin=b"".join(response(body, at) for at, body in moments.items()))
    printed = [line.split()[0] for line in cli("history", URL).stdout.splitlines()[1:]]
    assert [cli("cat", URL, "--at", time).stdout_bytes for time in printed] == [RED, BLUE]


@pytest.mark.usefixtures("past")
def test_diff(cli):
    change = ["@@", " First.", "-The plum is red.", "+The plum is blue.", " Last."]
    assert cli("diff", URL, "2020-01-02", "2020-01-04").stdout.splitlines()[2:] == change
    assert cli("diff", URL, "2020-01-02").stdout.splitlines()[2:] == change
    assert cli("diff", URL).stderr == "The text is the same; the bytes differ.\n"


def test_a_terminal_gets_marked_words_and_no_escapes_of_the_page():
    runs = compare(["a " * 500 + "red plum"], ["a " * 500 + "blue\x1b plum"])
    _, line = map(click.unstyle, diff_view.lines(runs, by_words=True))
    assert re.fullmatch(r"[a ]{81} … [a ]{80}\[-red-\]\{\+blue \+\} plum", line)


def test_a_noarchive_page_is_found_but_has_no_past(home, cli, serve):
    site = serve({"/": RED})
    home.up(site.url())
    assert cli("diff", site.url()).stderr == "It has had only one version.\n"
    site.pages["/"] = Reply(BLUE, headers={"X-Robots-Tag": "noarchive"})
    home.recrawl()
    assert home.found("blue") == ["/"]
    for command in (["history"], ["diff"], ["cat", "--at", "2999"]):
        assert "(noarchive)" in cli(*command, site.url(), exits=1).stderr
    assert b"plum" not in cli("export", "-").stdout_bytes


def test_cat_gives_the_bytes_as_served(home, cli, fruit_site):
    body = b"<title>Caf\xe9</title>\r\n<p>Plums and more plums\x00\x1b\xff\r"
    fruit_site.pages["/plum"] = Reply(gzip.compress(body), headers={"Content-Encoding": "gzip"})
    fruit_site.pages["/pear"] = redirect("/plum")
    home.up(fruit_site.url())
    assert cli("cat", fruit_site.url("/plum?utm_source=x#top")).stdout_bytes == body
    assert cli("cat", fruit_site.url("/pear")).stdout_bytes == body


def test_cat_says_why_it_has_nothing_to_show(home, cli, fruit_site):
    fruit_site.pages["/plum"] = Reply(html("Plum"), headers={"X-Robots-Tag": "noarchive"})
    del fruit_site.pages["/pear"]
    home.up(fruit_site.url())
    assert "(noarchive)" in cli("cat", fruit_site.url("/plum"), exits=1).stderr
    assert "no copy" in cli("cat", fruit_site.url("/pear"), exits=1).stderr
    (stored,) = home.sql("SELECT path FROM version WHERE url = %s", fruit_site.url())
    (home.folder / stored.path).write_text("edited")
    assert cli("cat", fruit_site.url(), exits=1).stdout == ""
