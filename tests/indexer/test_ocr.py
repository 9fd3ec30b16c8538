import threading

from netcopy import reports
from netcopy.daemon import Daemon
from netcopy.indexer import ocr, rebuild
from netcopy.indexer.bot import Indexer
from netcopy.reports.history import History
from tests.support.corpus import page
from tests.support.documents import scanned
from tests.support.web import Reply

LEASE = Reply(
    scanned(["Lease of the orchard"], ["The tenant prunes the damsons."]),
    headers={"Content-Type": "application/pdf"},
)


def test_a_scan_is_found_by_its_words_on_their_page(home, publish, monkeypatch):
    site = publish({"/lease.pdf": LEASE})
    [result] = home.search("tenant prunes")
    assert (result.title, result.anchor) == ("Lease of the orchard", "page=2")
    assert home.page(result.url).reason is None
    history = History(home.conn, home.settings, site.url("/lease.pdf"))
    assert "The tenant prunes the damsons." in history.lines(history.last_copy)

    monkeypatch.delattr(ocr, "recognize")
    rebuild.start(home.conn, home.settings)
    home.index()
    assert home.found("damsons") == ["/lease.pdf"]


def test_why_says_what_to_install_and_then_the_scan_is_read(home, publish, monkeypatch):
    with monkeypatch.context() as without:
        without.setenv("PATH", "/nowhere")
        site = publish({"/lease.pdf": LEASE})
    [answer] = reports.why(home.conn, home.settings, site.url("/lease.pdf"))
    assert "pages 1 to 2 are scans; for OCR, install tesseract" in answer.reason
    for setting in (
        {"indexer__ocr": False},
        {"indexer__ocr": True, "indexer__ocr_languages": '["zz"]'},
    ):
        home.configure(**setting)
        home.index()
        assert home.found("damsons") == []
    home.configure(indexer__ocr_languages='["eng"]')
    home.index()
    assert home.found("damsons") == ["/lease.pdf"]


def test_other_pages_are_indexed_while_ocr_runs(home, serve, monkeypatch):
    started, finish = threading.Event(), threading.Event()
    monkeypatch.setattr(ocr, "recognize", lambda *_: (started.set(), finish.wait(60), "sloe")[-1])
    indexer = Indexer(home.settings, Daemon(once=False))
    home.add(serve({"/": LEASE}).url())
    home.crawl()
    indexer.prepare(home.conn)
    while not started.wait(0.01):
        indexer.work(home.conn)
    home.add(serve({"/": page("later", "<p>quince")}).url())
    home.crawl()
    indexer.work(home.conn)
    assert (home.found("quince"), home.found("sloe")) == (["/"], [])
    finish.set()
