"""The code and the language of a listing, in the markup of the common highlighters."""

import re

from netcopy.parse.html.elements import names
from netcopy.parse.markdown.main_content import Node, Text

_LINE_TAGS = names("div li p tr")
_LINE_CLASSES = names("line code-line token-line")
_NAME = r"(?!default|none)([\w+#-]{1,20})(?![\w+#-])"
_IN_CLASS = re.compile(
    rf"(?<!\S)(?:language-|highlight-(?:source-)?|brush: ?|sourceCode (?!numberSource)){_NAME}"
)
_IN_OWN_CLASS = re.compile(rf"(?<!\S)lang-{_NAME}")


def code_of(node: Node) -> str:
    """Highlighters end lines with <br>, or drop the line ends and give each line an element."""
    has_line_ends = "\n" in _text_outside_blank_lines(node).strip()

    def code(each: Node | Text) -> str:
        if isinstance(each, Text):
            return each.text
        inner = "".join(map(code, each.children))
        is_line = each.tag in _LINE_TAGS or not _LINE_CLASSES.isdisjoint(each.classes)
        if is_line and inner == "\n\n":  # a blank line with both a line end and a <br>
            return "\n"
        if each.tag == "br" or (is_line and not has_line_ends):
            return inner.removesuffix("\n") + "\n"
        return inner

    return code(node)


def _text_outside_blank_lines(node: Node | Text) -> str:
    """The element of a blank line may hold a line end only to give it a height."""
    if isinstance(node, Text):
        return node.text
    text = "".join(map(_text_outside_blank_lines, node.children))
    return "" if text == "\n" else text


def language_of(node: Node) -> str:
    """Further out than the listing, `lang` is more often a human language."""
    classes = node.attributes.get("class", "")
    found = _IN_CLASS.search(classes)
    if not found and node.tag in ("pre", "code"):
        given = node.attributes.get("data-language") or node.attributes.get("data-lang", "")
        found = _IN_OWN_CLASS.search(classes) or re.fullmatch(_NAME, given)
    return found[1] if found else ""
