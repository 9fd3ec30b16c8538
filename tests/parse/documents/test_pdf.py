import pytest

from netcopy.parse.page import Directives, Link, LinkKind, Skim, UnreadableError
from netcopy.parse.reader import read, skim
from tests.support.documents import pdf, scanned

URL = "https://example.org/papers/plums.pdf"
HEADERS = [("Content-Type", "application/pdf")]


def test_paragraphs_are_anchored_to_their_sheet_and_broken_words_are_joined():
    first = [
        "Plums",
        "The trees in the old orchard are har-",
        "vested in the first week of",
        "May.",
    ]
    page = read(URL, pdf(first, [], ["Pears"], title="Fruit report"), HEADERS)
    assert page.title == "Fruit report"
    assert [(block.anchor, block.text) for block in page.blocks] == [
        ("page=1", "Plums"),
        ("page=1", "The trees in the old orchard are harvested in the first week of May."),
        ("page=3", "Pears"),
    ]


@pytest.mark.parametrize("title", ["", "Untitled", "Microsoft Word - Document1", "draft2.doc"])
def test_the_first_line_stands_in_for_a_title(title):
    assert read(URL, pdf(["Plums", "and more"], title=title), []).title == "Plums"


@pytest.mark.parametrize("first", ["1", "- 2 -", "Page 1 of 3"])
def test_neither_a_scanners_title_nor_a_pages_number_is_a_title(first):
    assert read(URL, pdf([first, "and more"], title="Scanned Document"), []).title == "plums"


def test_link_annotations_are_links():
    body = pdf(["All about pears", "and more"], link="../pears")
    texts = ["All about pears"]
    assert read(URL, body, HEADERS).links == [
        Link("https://example.org/pears", LinkKind.ANCHOR, True, texts, texts)
    ]
    assert not read(URL, body, [("X-Robots-Tag", "nofollow")]).links[0].follow


def test_only_a_page_with_an_image_is_a_scan():
    assert read(URL, pdf([]), HEADERS).scans == []
    page = read(URL, scanned(["Plums"], ["Pears"]), HEADERS, {2: "Pears\nand more"})
    assert page.scans == [1, 2]
    assert [(block.anchor, block.text) for block in page.blocks] == [
        *(("page=2", "Pears"), ("page=2", "and more"))
    ]


def test_a_page_that_is_corrupt_loses_no_other():
    body = pdf(["Plums"], ["Pears"], ["Sloes"]).replace(b"[4 0 R 6 0 R", b"[4 0 R 99 0 R")
    page = read(URL, body, HEADERS)
    assert page.text == "Plums\nSloes"
    assert page.remarks == ["page 2 could not be read: the PDF is corrupt"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [("D:20140309100000+01'00'", "2014-03-09 09:00"), ("D:20140309", "2014-03-09 00:00")],
)
def test_the_date_of_creation(written, expected):
    body = pdf(["Plums"], title=f"Plums)/CreationDate({written}")
    assert f"{read(URL, body, HEADERS).published_at:%Y-%m-%d %H:%M}" == expected


@pytest.mark.parametrize("body", [b"", b"<html>Not found", pdf(["Plums"])[:60]])
def test_corrupt(body):
    with pytest.raises(UnreadableError, match="the PDF is corrupt"):
        read(URL, body, HEADERS)


def test_encrypted():
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
    with pytest.raises(UnreadableError, match="the PDF is encrypted"):
        read(URL, pdf(["Plums"], trailer=lock), HEADERS)


def test_a_skim_gives_only_what_the_headers_say():
    found = skim(URL, pdf(["Plums"], link="/pears"), [*HEADERS, ("X-Robots-Tag", "noindex")])
    assert found == Skim(directives=Directives(noindex=True))
