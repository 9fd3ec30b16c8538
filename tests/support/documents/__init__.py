"""Documents for tests. `scripts/save-test-documents` has LibreOffice save the three sources."""

import io
import tarfile
from pathlib import Path

import pypdfium2 as pdfium

with tarfile.open(Path(__file__).with_name("saved.tar.xz")) as _archive:
    SAVED = {each.name: _archive.extractfile(each).read() for each in _archive}
LOCKED = SAVED.pop("locked.docx")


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


def scanned(*sheets):
    """A PDF that has only a picture of each sheet."""
    source, scan, saved = pdfium.PdfDocument(pdf(*sheets)), pdfium.PdfDocument.new(), io.BytesIO()
    for sheet in source:
        image, page = pdfium.PdfImage.new(scan), scan.new_page(306, 200)
        image.set_bitmap(sheet.render(scale=3, crop=(0, 592, 306, 0)))
        image.set_matrix(pdfium.PdfMatrix().scale(306, 200))
        page.insert_obj(image)
        page.gen_content()
    scan.save(saved)
    return saved.getvalue()
