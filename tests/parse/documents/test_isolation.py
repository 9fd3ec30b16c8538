import os
import signal

import pytest

from netcopy.parse.documents import assembly, isolation
from netcopy.parse.page import UnreadableError
from netcopy.parse.reader import read
from tests.support.documents import pdf

URL = "http://a.test/plums.pdf"
SLOW = (
    "/Resources<</XObject<</X %d 0 R>>>>/Subtype/Form/BBox[0 0 9 9]/Length 70>>stream\n"
    + "/X Do  " * 10
)


@pytest.fixture(autouse=True)
def _new_workers():
    isolation.stop_idle()
    yield
    isolation.stop_idle()


def with_a_bomb_on_page_2():
    """Forms that each draw the next ten times."""
    forms = "".join(f"{n} 0 obj\n<<{SLOW % (n + 1)}\nendstream\nendobj\n" for n in range(20, 40))
    body = pdf(["Plums"], ["Pears) Tj ET /X Do BT ("], ["Sloes"])
    body = body.replace(b"/Resources<<", b"/Resources<</XObject<</X 20 0 R>>")
    return body.replace(b"trailer", forms.encode() + b"trailer")


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [("MAX_SECONDS", 3, "more than 3 s|MB of memory"), ("MAX_MEMORY", 120_000_000, "MB of memory")],
)
def test_a_page_that_exhausts_the_worker_loses_no_other(monkeypatch, limit, value, reason):
    monkeypatch.setattr(isolation, limit, value)
    page = read(URL, with_a_bomb_on_page_2(), [])
    assert page.text == "Plums\nSloes"
    [remark] = page.remarks
    assert remark.startswith("page 2 could not be read")
    assert any(each in remark for each in reason.split("|"))


def test_a_worker_that_hangs_ends_itself(monkeypatch, tmp_path):
    (tmp_path / "cmarkgfm.py").write_text("import time; time.sleep(100)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(isolation, "MAX_SECONDS", 1)
    with pytest.raises(UnreadableError, match="takes more than 1 s"):
        read("http://a.test/a.md", b"plums", [])


def test_a_worker_is_reused_and_one_that_was_killed_while_idle_blames_no_document():
    read(URL, pdf(["Plums"]), [])
    [worker] = isolation._idle
    worker.terminate()
    read(URL, pdf(["Plums"]), [])
    assert isolation._idle == [worker]
    worker.send_signal(signal.SIGKILL)
    worker.wait()
    assert read(URL, pdf(["Pears"]), []).text == "Pears"


def test_a_pdf_that_is_too_long_keeps_its_first_pages(monkeypatch):
    monkeypatch.setattr(assembly, "MAX_CHARACTERS", 7)
    page = read(URL, pdf(["Plums"], ["Pears"], ["Sloes"]), [])
    assert page.text == "Plums\nPears"
    assert page.remarks == ["it is too long, and only 2 of its 3 pages were read"]


def test_what_earlier_documents_leaked_is_not_blamed_on_a_later_one(monkeypatch):
    monkeypatch.setattr(isolation, "MAX_MEMORY", 200_000_000)
    body = b"*a* " * 100_000
    for _ in range(8):
        assert len(read("http://a.test/a.md", body, []).text) == 199_999
