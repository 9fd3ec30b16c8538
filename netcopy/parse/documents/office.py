"""Word, Excel, PowerPoint, OpenDocument, RTF, EPUB and CSV, converted to Markdown by a library.

anydoc reads them all. undoc is preferred for Microsoft's formats, where it also gives the
properties, the slides' numbers and the cells' links, but it is not built for every machine.
"""

import io
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from difflib import SequenceMatcher

import anydoc
from lxml import etree

from netcopy.parse.charset import decode
from netcopy.parse.cleaning import clean_title
from netcopy.parse.dates import parse_publication_date
from netcopy.parse.documents import markdown
from netcopy.parse.documents.messages import Part, Task
from netcopy.parse.page import Block, UnreadableError

_MICROSOFT = ("doc", "docx", "xls", "xlsx", "ppt", "pptx")
# undoc's own words, which would make every presentation a result for "notes".
_UNDOC_LABELS = re.compile(r"(?m)(?<=^> )\*\*Notes:\*\*$|(?<=^> \*)(?:Header|Footer): ")
# Each cell takes hundreds of bytes in anydoc and again in cmark, so large tables are spared that.
_MAX_CELLS = 50_000
_CSV_SLICE = re.compile(r"(?s).{1,500000}[^\r\n]*")
_ROW = re.compile(r"(?m)^\|(?:((?: -{3,} \|)+)|.*\|)$")
_BAR = re.compile(r" ?(?<!\\)\| ?")
_SLIDE = re.compile(r"Slide (\d+)")
_H2 = re.compile(r"<h2>(.*?)(?=</h2>)")
_TAG = re.compile(r"<[^<>]*>")
_RTF_TITLE = re.compile(rb"\{\\title ([^\\{}]+)\}")
_RTF_DATE = re.compile(rb"\\creatim\\yr(\d+)\\mo(\d+)\\dy(\d+)")
_ODF = "urn:oasis:names:tc:opendocument:xmlns"
_NUMBER_SLIDE = f"""
    <page xmlns="{_ODF}:drawing:1.0" xmlns:p="{_ODF}:presentation:1.0"><frame p:class="title">
    <text-box><p xmlns="{_ODF}:text:1.0">Slide {{}}</p></text-box></frame></page>"""
_XML = etree.XMLParser(resolve_entities=False, huge_tree=True)


def read(task: Task) -> Part:
    kind = task.filetype
    text = (kind in _MICROSOFT and _by_undoc(task.body)) or _by_anydoc(task)
    part = markdown.from_text(_flatten_tables(text) if text.count("|") > _MAX_CELLS else text)
    if kind not in _MICROSOFT:
        title, *dates = _properties(task)
        part.title = clean_title(title)
        part.published_at = next(filter(None, map(parse_publication_date, dates)), None)
    if kind in ("ppt", "pptx", "odp"):
        part.blocks = _by_slide(
            _with_all_notes(part.blocks, task) if kind == "ppt" else part.blocks
        )
        part.heading = clean_title(next((b.text for b in part.blocks if b.heading), ""))
        # The HTML of a .ppt lacks some notes.
        part.html = "" if kind == "ppt" else _with_slide_anchors(part.html)
    elif kind in ("xls", "xlsx", "ods"):
        _anchor_sheets(part.blocks)
        part.html = _H2.sub(lambda h2: f'<h2 id="sheet={_TAG.sub("", h2[1])}">{h2[1]}', part.html)
        part.heading = ""  # a file's name says more than its first sheet's
    return part


def _by_undoc(body: bytes) -> str | None:
    """None leaves the file, and the reason for a failure, to anydoc."""
    with suppress(ImportError, OSError):
        import undoc

        with suppress(undoc.UndocError), undoc.parse_bytes(body) as document:
            text = document.to_markdown(
                frontmatter=True,
                max_heading_level=6,
                include_images=False,
                include_headers_footers=True,
                preserve_line_breaks=True,  # else the words on either side are joined
            )
            return _UNDOC_LABELS.sub("", text)
    return None


def _by_anydoc(task: Task) -> str:
    body, kind = task.body, task.filetype
    try:
        if kind == "csv":
            slices = _CSV_SLICE.findall(decode(body, task.headers))
            return "\n".join(anydoc.to_markdown_bytes(each.encode(), "csv") for each in slices)
        if edit := {"odp": _number_slides, "odt": _drop_comments}.get(kind):
            body = _with_edited_content(body, edit)
        return anydoc.to_markdown_bytes(body, anydoc.format_from_extension(kind))
    except anydoc.EncryptedError:
        raise UnreadableError("it is encrypted with a password") from None
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(f"it unpacks to too much, as a zip bomb does ({error})") from None
    except anydoc.ConvertError as error:
        raise UnreadableError(f"it is damaged, or no {kind} file ({error!s:.200})") from None


def _properties(task: Task) -> list[str]:
    """The title, and then dates in order of preference."""
    if task.filetype == "rtf":
        title, date = _RTF_TITLE.search(task.body), _RTF_DATE.search(task.body)
        found = (title[1] if title else b"", b"-".join(date.groups()) if date else b"")
        return [each.decode("latin-1") for each in found]
    with suppress(zipfile.BadZipFile, StopIteration, etree.XMLSyntaxError):
        package = zipfile.ZipFile(io.BytesIO(task.body))
        name = next(
            each for each in package.namelist() if each == "meta.xml" or each.endswith(".opf")
        )
        root = etree.fromstring(package.read(name), _XML)
        paths = ("title", "creation-date", "date", "meta[@property='dcterms:modified']")
        return [root.findtext(f".//{{*}}{path}") or "" for path in paths]
    return [""]


def _with_edited_content(body: bytes, edit: Callable[[etree._Element], None]) -> bytes:
    """An OpenDocument package, less its pictures. If it is damaged, anydoc will say how."""
    with suppress(zipfile.BadZipFile, KeyError, etree.XMLSyntaxError, RuntimeError):
        package, edited = zipfile.ZipFile(io.BytesIO(body)), io.BytesIO()
        edit(root := etree.fromstring(package.read("content.xml"), _XML))
        with zipfile.ZipFile(edited, "w") as copy:
            copy.writestr("content.xml", etree.tostring(root))
            for name in {*package.namelist()} - {"content.xml"}:
                if name.endswith(("mimetype", ".xml")):
                    copy.writestr(name, package.read(name))
        return edited.getvalue()
    return body


def _number_slides(root: etree._Element) -> None:
    """anydoc runs slides together, so one that has only a number is put before each."""
    for number, slide in enumerate(root.findall(".//{*}presentation/{*}page"), start=1):
        slide.addprevious(etree.fromstring(_NUMBER_SLIDE.format(number)))


def _drop_comments(root: etree._Element) -> None:
    """anydoc joins a comment, its author and its date to the word that it is on."""
    etree.strip_elements(root, f"{{{_ODF}:office:1.0}}annotation", with_tail=False)


def _flatten_tables(text: str) -> str:
    """Each row becomes a paragraph. After a character reference, no cell can start a list."""
    return _ROW.sub(lambda row: "" if row[1] else f"\n&#32;{_BAR.sub(' ', row[0])}\n", text)


def _with_all_notes(blocks: list[Block], task: Task) -> list[Block]:
    """undoc misses notes that are in a plain text box. Each goes where anydoc has it."""
    with suppress(UnreadableError):
        others = markdown.from_text(_by_anydoc(task)).blocks
        ours, theirs = ([block.text for block in each] for each in (blocks, others))
        known = " ".join(ours)
        for _, _, end, first, last in reversed(SequenceMatcher(None, ours, theirs).get_opcodes()):
            blocks[end:end] = [block for block in others[first:last] if block.text not in known]
    return blocks


def _by_slide(blocks: list[Block]) -> list[Block]:
    """Each slide's number becomes its anchor, and its title a heading of the second rank."""
    kept, number = [], 0
    for block in blocks:
        if (
            block.heading == 2
            and (found := _SLIDE.fullmatch(block.text))
            and int(found[1]) > number
        ):
            number = int(found[1])
            continue
        block.anchor = f"slide={number}" if number else block.anchor
        block.heading = block.heading and max(block.heading, 2)
        kept.append(block)
    return kept


def _with_slide_anchors(html: str) -> str:
    """All other headings go below those of the slides."""
    html = re.sub(r"(?<=<h)[12](?=>)|(?<=</h)[12](?=>)", "3", html)
    return re.sub(r"<h3>Slide (\d+)</h3>", r'<h2 id="slide=\1">Slide \1</h2>', html)


def _anchor_sheets(blocks: list[Block]) -> None:
    anchor = ""
    for block in blocks:
        block.anchor = anchor = f"sheet={block.text[:100]}" if block.heading == 2 else anchor
