import io
import re
import zipfile

import anydoc
import pytest

from netcopy.parse.documents import office
from netcopy.parse.documents.messages import Task
from netcopy.parse.filetypes import name_of
from netcopy.parse.media_types import media_type
from netcopy.parse.page import UnreadableError
from netcopy.parse.reader import read
from tests.support.documents import LOCKED, SAVED

URL = "http://a.test/download?id=7"
TEXTS = ["report.doc", "report.docx", "report.odt", "report.rtf"]
SHEETS = ["budget.xls", "budget.xlsx", "budget.ods"]
SLIDES = ["talk.ppt", "talk.pptx", "talk.odp"]


def block_with(word, page):
    [found] = [block for block in page.blocks if word in block.text]
    return found


@pytest.mark.parametrize("name", TEXTS + SHEETS + SLIDES)
@pytest.mark.parametrize("called", ["application/octet-stream", "application/msword", "text/html"])
def test_type_title_date_and_links_whatever_the_server_calls_it(name, called):
    headers, (stem, extension) = [("Content-Type", called)], name.split(".")
    page = read(URL, SAVED[name], headers)
    assert name_of(media_type(SAVED[name], headers)) == extension
    assert page.title == f"Orchard {stem}"
    assert f"{page.published_at:%Y-%m-%d}" == "2014-03-09"
    assert [(link.url, link.descriptions) for link in page.links] == [
        ("http://nursery.test/catalogue", ["rootstock catalogue"])
    ]


@pytest.mark.parametrize("name", TEXTS)
def test_a_texts_headings_bold_words_tables_and_notes(name):
    page = read(URL, SAVED[name], [])
    assert [(b.heading, b.text) for b in page.blocks if b.heading] == [
        *((1, "Pruning in winter"), (2, "Yields"))
    ]
    assert block_with("watersprouts", page).bold == "watersprouts"
    assert (block_with("Greengage", page).text, block_with("Greengage", page).anchor) == (
        *("Greengage 41", "yields"),
    )
    assert "quince" in page.text
    assert "café" in page.text


@pytest.mark.parametrize("name", SHEETS)
def test_a_cell_is_anchored_to_its_sheet(name):
    page = read(URL, SAVED[name], [])
    assert block_with("Secateurs 4175", page).anchor == "sheet=Pruning"
    assert block_with("Greengage", page).anchor == "sheet=Yields"


@pytest.mark.parametrize("name", SLIDES)
def test_text_and_notes_are_anchored_to_their_slide(name):
    page = read(URL, SAVED[name], [])
    words = ("Pruning", "espalier", "Greengage", "medlar")
    assert [block_with(word, page).anchor for word in words] == [f"slide={n}" for n in (1, 2, 3, 3)]
    assert block_with("Pruning", page).heading == 2
    assert "Slide 1" not in page.text


@pytest.mark.parametrize("name", ["report.doc", "budget.xls", "talk.pptx"])
def test_microsofts_formats_are_read_where_undoc_is_missing(name, monkeypatch):
    monkeypatch.setattr(office, "_by_undoc", lambda _: None)
    assert block_with("Greengage", office.read(Task(name.split(".")[1], SAVED[name])))


@pytest.mark.parametrize(
    "body",
    [
        "Variety,Crates\nMirabelle é,41\n".encode(),
        "Our yields\r\n\r\nVariety;Crates\r\nMirabelle é;41\r\n".encode("utf-8-sig"),
        "Variety\tCrates\r\nMirabelle é\t41\r\n".encode("utf-16"),
        b'Variety,Crates\nSloe,"3 pots\nMirabelle \xc3\xa9,41\n',
    ],
)
@pytest.mark.parametrize("called", ["application/vnd.ms-excel", "application/octet-stream"])
def test_csv_as_people_save_it(body, called):
    saved_as = ("Content-Disposition", "attachment; filename*=UTF-8''Ernte_M%C3%A4rz.CSV")
    page = read(URL, body, [("Content-Type", called), saved_as])
    assert page.title == "Ernte März"
    assert "Mirabelle é 41" in page.text.replace(",", " ")


def edited(name, part, old, new):
    source, packed = zipfile.ZipFile(io.BytesIO(SAVED[name])), io.BytesIO()
    assert old.encode() in source.read(part)
    with zipfile.ZipFile(packed, "w") as package:
        for each in source.namelist():
            data = source.read(each)
            package.writestr(each, data.replace(old.encode(), new.encode(), each == part))
    return packed.getvalue()


COMMENT = "<office:annotation><dc:creator>Ann</dc:creator><text:p>Why?</text:p></office:annotation>"


@pytest.mark.parametrize(
    ("name", "part", "markup"),
    [
        ("report.docx", "word/document.xml", "</w:t><w:br/><w:t>"),
        ("report.odt", "content.xml", "<text:line-break/>"),
        ("report.odt", "content.xml", f" {COMMENT}"),
    ],
)
def test_a_line_break_or_a_comment_joins_no_words(name, part, markup):
    page = read(URL, edited(name, part, "the harvest", f"the{markup}harvest"), [])
    assert "opens after the harvest." in page.text


@pytest.mark.parametrize("name", SLIDES)
def test_notes_get_no_label(name):
    assert block_with("medlar", read(URL, SAVED[name], [])).text == "Mention the medlar."


def test_notes_that_one_library_misses_are_taken_from_the_other(monkeypatch):
    whole, by_undoc = office.read(Task("ppt", SAVED["talk.ppt"])), office._by_undoc
    monkeypatch.setattr(office, "_by_undoc", lambda body: by_undoc(body).partition("\n>")[0])
    assert office.read(Task("ppt", SAVED["talk.ppt"])).blocks == whole.blocks
    assert block_with("medlar", whole).anchor == "slide=3"


def test_an_ebook_without_a_date_of_publication_has_that_of_its_last_edit():
    opf = zipfile.ZipFile(io.BytesIO(SAVED["report.epub"])).read("OEBPS/content.opf").decode()
    [written] = re.findall(r'"dcterms:modified">([^<]+)', opf)
    body = edited("report.epub", "OEBPS/content.opf", written, "2015-06-07T08:00:00Z")
    assert f"{read(URL, body, []).published_at:%Y-%m-%d}" == "2015-06-07"


def test_a_csv_file_of_a_million_cells_is_read_to_its_end():
    rows = "1.,2,3,4,5,6,7,8,9,10\n" * 100_000 + '# Sloe,a|b,"c, d",,http://nursery.test/\n'
    page = read("http://a.test/yields.csv", rows.encode(), [])
    assert [block.text for block in page.blocks] == [
        *["1. 2 3 4 5 6 7 8 9 10"] * 100_000,
        "# Sloe a|b c, d http://nursery.test/",
    ]
    assert [link.url for link in page.links] == ["http://nursery.test/"]


@pytest.mark.parametrize("name", SHEETS)
def test_a_large_spreadsheet_reads_as_a_small_one_does(name, monkeypatch):
    task = Task(name.split(".")[1], SAVED[name])
    expected = office.read(task).blocks
    monkeypatch.setattr(office, "_MAX_CELLS", 0)
    assert office.read(task).blocks == expected


def bomb(part="word/document.xml"):
    source, packed = zipfile.ZipFile(io.BytesIO(SAVED["report.docx"])), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        for name in source.namelist():
            with package.open(name, "w") as member:
                member.write(source.read(name))
                for _ in range(500 * (name == part)):
                    member.write(b" " * 2**20)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: LOCKED, "encrypted with a password"),
        (lambda: SAVED["report.docx"][:3000], "it is damaged"),
        (bomb, "zip bomb|more than 450 MB"),
    ],
)
def test_a_bad_file_fails_alone_and_with_its_reason(make, reason):
    with pytest.raises(UnreadableError, match=reason):
        read("http://a.test/report.docx", make(), [])
    assert read(URL, SAVED["report.docx"], []).title == "Orchard report"


def test_a_package_is_not_even_identified_outside_the_worker(monkeypatch):
    monkeypatch.delattr(anydoc, "format_from_bytes")
    assert name_of(media_type(bomb("[Content_Types].xml"), [], "http://a.test/a.docx")) == "docx"
    assert name_of(media_type(SAVED["talk.odp"], [])) == "odp"
