"""Reduces a tree to what Markdown has a form for. It has none for a listing in a cell, say."""

import re
from collections import Counter
from collections.abc import Iterator

from netcopy.parse.html import elements
from netcopy.parse.html.elements import HEADINGS, names
from netcopy.parse.markdown.listings import language_of
from netcopy.parse.markdown.main_content import Node

LABEL = "bold line"  # the tag of a heading or term that starts no section
NAMES = frozenset({"dt", *HEADINGS})
WHOLE = names("blockquote hr ol pre table ul")  # each makes one block of Markdown
TABLE_PARTS = names("caption tbody td tfoot th thead tr")
BLOCKS = elements.BLOCKS | TABLE_PARTS | {"html", "body", LABEL}

_LISTINGS = names("pre listing xmp plaintext")
_HOLD_TEXT = names("caption td th")
_ASIDE = re.compile(r"(?i)admonition|callout|alert|note|tip|warning|caution|important|sidebar")
_HOLD_LISTINGS = names("article blockquote body dd div figure li main p section")
# The sign before each operand.
_FORMULAS = {
    "mfrac": ("", "/"),
    "msqrt": ("√",),
    "msub": ("", "_"),
    "msubsup": ("", "_", "^"),
    "msup": ("", "^"),
}
_MAX_PADDING = 10  # how many times its cells a table's grid may have


def simplify(node: Node, language: str = "", *, in_aside: bool = False) -> set[str]:
    """Returns the tags of the node and of those below it. A listing gets a `lang`."""
    language = language_of(node) or language
    in_aside = in_aside or node.tag == "aside" or any(map(_ASIDE.fullmatch, node.classes))
    _repair(node)
    below = set[str]().union(*(simplify(c, language, in_aside=in_aside) for c in node.elements))
    if node.tag in _LISTINGS:
        language = next(filter(None, map(language_of, node.elements)), language)
        node.tag, node.attributes, below = "pre", {**node.attributes, "lang": language}, set()
    elif (node.tag == "dt" and not any(node.anchors())) or (node.tag in HEADINGS and in_aside):
        node.tag = LABEL  # "Note" must not end the section that it is in
    elif node.tag == "table":
        holds_blocks = not below.isdisjoint({"pre", "table", *HEADINGS})
        if holds_blocks or _is_layout(node, below) or not _fill_grid(node):
            _unroll(node)
            below.add("table")
    elif not below.isdisjoint(NAMES if node.tag in WHOLE else () if node.tag in BLOCKS else BLOCKS):
        node.tag = "div"  # a list of sections, a link around a card, or a custom element
    return below | {node.tag}


def _repair(node: Node) -> None:
    """Rewrites markup that shows as something other than what its tags say."""
    if node.tag == "dt":
        _close_term(node)
    elif node.tag in ("ol", "ul"):
        _nest_lists(node)
    elif node.tag in _FORMULAS:
        _write_formula(node)
    elif node.tag == "code" and (link := _only_element(node)) and link.tag == "a":
        node.tag, link.tag = link.tag, node.tag  # a code span can hold no link
        node.attributes, link.attributes = link.attributes, node.attributes
    elif node.tag in _HOLD_LISTINGS and (code := _only_element(node)) and code.tag == "code":
        tags = {each.tag for each in code.walk() if isinstance(each, Node)}
        if tags & {"br", "div"} and tags.isdisjoint(_LISTINGS):
            code.tag = "pre"


def _only_element(node: Node) -> Node | None:
    filled = [each for each in node.children if isinstance(each, Node) or each.text.strip()]
    return filled[0] if len(filled) == 1 and isinstance(filled[0], Node) else None


def _nest_lists(node: Node) -> None:
    """Editors write a sublist after its item, and not in it."""
    children, item = node.children, None
    node.children = []
    for child in children:
        is_sublist = isinstance(child, Node) and child.tag in ("ol", "ul")
        (item if item and is_sublist else node).children.append(child)
        if isinstance(child, Node) and child.tag == "li":
            item = child


def _write_formula(node: Node) -> None:
    """MathML has no text for these operators, so a power would read as a longer number."""
    signs, operands = _FORMULAS[node.tag], node.elements
    if node.tag == "msqrt":
        operands = [Node("mrow", children=node.children)]
    if len(operands) != len(signs) or not (texts := list(node.texts())):
        return
    node.children = []
    for sign, operand in zip(signs, operands, strict=True):
        is_simple = operand.text().strip().isalnum() or not (sign or node.tag == "mfrac")
        before, after = (sign, "") if is_simple else (f"{sign}(", ")")
        node.children += [texts[0]._replace(text=before), operand, texts[0]._replace(text=after)]


def _is_layout(table: Node, below: set[str]) -> bool:
    """It says so, or it has no header and sets one row or column of paragraphs."""
    if table.attributes.get("role") in ("presentation", "none"):
        return True
    tags = Counter(each.tag for each in table.walk() if isinstance(each, Node))
    has_prose = tags["p"] > tags["td"] or not below.isdisjoint({"ul", "ol", "blockquote"})
    return has_prose and "th" not in below and tags["tr"] in (1, tags["td"])


def _close_term(term: Node) -> None:
    """libxml2 does not end a <dt> at the next one."""
    if term.elements and (last := term.elements[-1]).tag == "dt" and last is term.children[-1]:
        term.children = [Node("dt", term.attributes, term.children[:-1]), last]
        term.tag, term.attributes = "div", {}


def _unroll(node: Node) -> None:
    """A table's cells, one below the other."""
    node.tag = "div"
    for child in node.elements:
        if child.tag in TABLE_PARTS or child.tag == "div":  # a <form> around its rows, say
            _unroll(child)


def _fill_grid(table: Node) -> bool:
    """Puts empty cells where others span. False if it is no grid, or one of mostly gaps."""
    rows = [each for each in table.walk() if isinstance(each, Node) and each.tag == "tr"]
    cells = [[each for each in row.elements if each.tag in ("td", "th")] for row in rows]
    held = (each for row in [*cells, table.elements] for each in row if each.tag in _HOLD_TEXT)
    if len("".join(table.text().split())) != sum(len("".join(e.text().split())) for e in held):
        return False
    most = 1000 + _MAX_PADDING * sum(map(len, cells))
    grid, width = [], 0
    for line in _placed(cells, most // max(len(rows), 1)):
        grid.append(line)
        width = max(width, len(line))
    if len(grid) < len(rows):
        return False
    for row, line in zip(rows, grid, strict=True):
        row.children = [*line, *(Node("td") for _ in range(width - len(line)))]
    return True


def _placed(cells: list[list[Node]], max_width: int) -> Iterator[list[Node]]:
    """Each row with its gaps filled. It ends early at one that is too wide."""
    taken_until: dict[int, int] = {}  # for a column, the first row that no cell above reaches
    for number, row in enumerate(cells):
        line: list[Node] = []
        for cell in row:
            while taken_until.get(len(line), 0) > number:
                line.append(Node("td"))
            columns, end = cell.number("colspan") or 1, number + (cell.number("rowspan") or 1)
            if len(line) + columns > max_width:
                return
            taken_until |= dict.fromkeys(range(len(line), len(line) + columns), end)
            line += [cell, *(Node("td") for _ in range(columns - 1))]
        yield line
