"""`status`, `why`, `cat`, `broken` and `copies`."""

import gzip
import json

from tests.support.web import Reply, html, redirect

ESSAY = " ".join(f"Row{n} holds tree{n * 7} beside hedge{n * 3}." for n in range(60))


def test_status_tells_of_seeds_and_queues(home, cli, orchard):
    assert "Seeds   none; add one with `netcopy up URL`\n" in cli("status").stdout
    home.add(orchard.url(), max_pages=2)
    home.crawl()
    shown = cli("status").stdout
    assert f"Seeds   {orchard.url()}: 2 pages; scope: everything under {orchard.url()}\n" in shown
    assert "Pages   2 fetched, 1 excluded\nQueues  0 to crawl, 2 to index; the next" in shown
    assert "its limit of 2 pages (--max-pages); URLs left out: 1\n" in shown
    now = json.loads(cli("status", "--json").stdout)
    assert (now["pages"], now["last_hour"]) == ({"fetched": 2, "excluded": 1}, 2)


def test_why_follows_redirects(home, cli, orchard):
    orchard.pages["/pear"] = redirect("/plum")
    home.up(orchard.url())
    lines = cli("why", orchard.url("/pear")).stdout.splitlines()
    assert lines[0] == f"{orchard.url('/pear')} is not in search (redirect)."
    assert lines[1].startswith(f"  It redirects to {orchard.url('/plum')}")
    assert lines[2] == f"{orchard.url('/plum')} is in search (indexed)."
    answers = json.loads(cli("why", f"{orchard.name}/pear", "--json").stdout)
    assert [each["in_search"] for each in answers] == [False, True]


def test_cat_gives_the_bytes_as_served(home, cli, orchard):
    body = b"<title>Caf\xe9</title>\r\n<p>Plums and more plums\x00\x1b\xff\r"
    orchard.pages["/plum"] = Reply(gzip.compress(body), headers={"Content-Encoding": "gzip"})
    orchard.pages["/pear"] = redirect("/plum")
    home.up(orchard.url())
    assert cli("cat", orchard.url("/plum?utm_source=x#top")).stdout_bytes == body
    assert cli("cat", orchard.url("/pear")).stdout_bytes == body


def test_cat_says_why_it_has_nothing_to_show(home, cli, orchard):
    orchard.pages["/plum"] = Reply(html("Plum"), headers={"X-Robots-Tag": "noarchive"})
    del orchard.pages["/pear"]
    home.up(orchard.url())
    assert "(noarchive)" in cli("cat", orchard.url("/plum"), exits=1).stderr
    assert "no copy" in cli("cat", orchard.url("/pear"), exits=1).stderr
    (stored,) = home.sql("SELECT path FROM version WHERE url = %s", orchard.url())
    (home.folder / stored.path).write_text("edited")
    assert cli("cat", orchard.url(), exits=1).stdout == ""


def test_broken_exits_1_only_when_there_are_broken_links(home, cli, orchard):
    home.up(orchard.url())
    assert cli("broken").stderr == "No broken links.\n"
    assert cli("broken", "--csv").stdout == "source,target,text,http_status,reason\n"
    orchard.pages["/pear"] = html("Pear", "Related to <a href=/quince>the quince</a>.")
    home.recrawl()
    assert json.loads(cli("broken", "--json", exits=1).stdout) == [
        {
            "source": orchard.url("/pear"),
            "target": orchard.url("/quince"),
            "text": "the quince",
            "http_status": 404,
            "reason": "HTTP 404 Not Found",
        }
    ]


def test_copies_tells_who_had_the_text_first(home, cli, serve):
    author, copier = (serve({"/": html("Survey", ESSAY)}) for _ in range(2))
    home.up(author.url())
    assert cli("copies", author.url()).stderr == "No other page has its text.\n"
    home.up(copier.url())
    listed = json.loads(cli("copies", copier.url(), "--json").stdout)
    assert [(c["url"], c["first"], c["in_search"], c["similarity"]) for c in listed] == [
        (author.url(), True, True, 1),
        (copier.url(), False, False, 1),
    ]
