import pytest

from netcopy.parse.page import Directives, Link, LinkKind, Skim, UnreadableError
from netcopy.parse.reader import read, skim

URL = "https://example.org/papers/plums.pdf"
HEADERS = [("Content-Type", "application/pdf")]


def pdf(*sheets, title="", link="", trailer=""):
    """A PDF with these lines on each sheet, and a link over each first line."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    annotation = f"/Annots[<</Subtype/Link/Rect[40 695 500 712]/A<</S/URI/URI({link})>>>>]"
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(sheets)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(sheets)}>>",
        f"<</Title({title})>>",
    ]
    for lines in sheets:
        stream = "BT /F 12 Tf 50 700 Td 16 TL " + " ".join(f"({x}) Tj T*" for x in lines) + " ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{font}"
            f"/Contents {len(objects) + 2} 0 R{annotation if link else ''}>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 3 0 R{trailer}>>\n%%EOF".encode()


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


@pytest.mark.parametrize("title", ["", "Untitled", "Microsoft Word - draft2.doc"])
def test_the_first_line_stands_in_for_a_title(title):
    assert read(URL, pdf(["Plums", "and more"], title=title), []).title == "Plums"


def test_link_annotations_are_links():
    body = pdf(["All about pears", "and more"], link="../pears")
    texts = ["All about pears"]
    assert read(URL, body, HEADERS).links == [
        Link("https://example.org/pears", LinkKind.ANCHOR, True, texts, texts)
    ]
    assert not read(URL, body, [("X-Robots-Tag", "nofollow")]).links[0].follow


def test_a_scan_has_no_blocks():
    assert read(URL, pdf([]), HEADERS).blocks == []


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
