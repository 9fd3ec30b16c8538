"""Documents over HTTP and in folders, from the crawl to search."""

import pytest

from netcopy import reports
from netcopy.parse import urls
from netcopy.reports.history import History
from tests.support.corpus import link, page, with_front
from tests.support.documents import LOCKED, SAVED
from tests.support.web import Reply


def download(name, called="application/x-download"):
    headers = {"Content-Type": called, "Content-Disposition": f'attachment; filename="{name}"'}
    return Reply(SAVED.get(name, LOCKED), headers=headers)


@pytest.mark.parametrize("source", ["http", "folder"])
def test_each_format_is_found_by_a_heading_a_cell_and_a_note(home, publish, tmp_path, source):
    if source == "http":
        publish({f"/get?id={n}": download(name) for n, name in enumerate([*SAVED, "locked.docx"])})
    else:
        (folder := tmp_path / "share").mkdir()
        for name, body in (SAVED | {"locked.docx": LOCKED}).items():
            (folder / name).write_bytes(body)
        home.up(urls.of_path(str(folder)))
    for name in SAVED:
        stem, filetype = name.split(".")
        words = ["secateurs"] if filetype == "csv" else ["pruning", "greengage"]
        for word in words + ["medlar"] * (stem == "talk"):
            assert [each.filetype for each in home.search(f"{word} filetype:{filetype}")] == [
                filetype
            ]
    assert home.sql("SELECT filetype, reason FROM pages WHERE state = 'failed'") == [
        ("docx", "it could not be read: it is encrypted with a password")
    ]


def test_a_documents_links_vote_and_describe(home, publish, serve):
    home.names["nursery.test"] = []
    site = publish(
        {
            "/notes.md": Reply(
                "See the [rootstock list](/list).", headers={"Content-Type": "text/plain"}
            ),
            "/list": page("list"),
            "/other": page("other"),
        }
    )
    assert "/list" in home.found("rootstock")
    assert home.page(site.url("/list")).votes > home.page(site.url("/other")).votes


def test_a_document_has_a_history_and_a_diff(home, publish):
    site = publish({"/file": download("report.docx")})
    site.pages["/file"] = download("report.odt")
    home.recrawl()
    site.pages["/file"] = download("talk.pptx")
    home.recrawl()
    history = History(home.conn, home.settings, site.url("/file"))
    assert [entry.change for entry in history.entries][::2] == ["created", "major"]
    assert "Greengage 41" in history.lines(history.entries[0])


def test_a_home_picks_up_the_documents_that_it_had_skipped(home, serve):
    called = "application/vnd.oasis.opendocument.text"
    site = serve(
        with_front({"/a": download("report.odt", called), "/b.epub": download("report.epub")})
    )
    before = dict(home.environ)
    home.configure(crawler__media_types='["text/html"]', crawler__skip_extensions='["epub"]')
    home.up(site.url())
    assert home.found("greengage") == []
    home.environ = before
    home.up()
    assert [len(home.found(f"greengage filetype:{each}")) for each in ("odt", "epub")] == [1, 1]


def test_nothing_on_the_web_leads_to_a_file(home, serve, tmp_path):
    (folder := tmp_path / "share").mkdir()
    (folder / "secret.txt").write_text("medlar")
    secret = urls.of_path(str(folder / "secret.txt"))
    home.up(urls.of_path(str(folder)))
    site = serve(
        {
            "/": f'<base href="{secret}">'
            + link(secret, "damson")
            + link("secret.txt")
            + link("/go"),
            "/go": Reply(status=302, headers={"Location": secret}),
            "/sitemap.xml": f"<urlset><url><loc>{secret}2</loc></url></urlset>",
        }
    )
    home.up(site.url())
    assert home.sql("SELECT url, votes FROM pages WHERE url LIKE 'file:%'") == [(secret, 1)]
    assert home.sql("SELECT FROM links WHERE target LIKE 'file:%'") == []
    assert reports.why(home.conn, home.settings, site.url("/go"))[-1].state == "failed"
