"""Turns a page's main content into blocks of Markdown, each under its headings.

html-to-markdown writes each block. It is given plain HTML, with absolute links.
"""

import re
from collections.abc import Iterator
from html import escape
from urllib.parse import quote

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

from netcopy.parse.cleaning import clean_text
from netcopy.parse.html import elements
from netcopy.parse.html.elements import HEADINGS, names
from netcopy.parse.html.fragments import Slugs
from netcopy.parse.markdown.listings import code_of
from netcopy.parse.markdown.main_content import MainContent, Node, Text
from netcopy.parse.markdown.sections import TERM, Heading, MarkdownBlock
from netcopy.parse.markdown.simplification import BLOCKS, LABEL, NAMES, TABLE_PARTS, WHOLE, simplify

_OPTIONS = ConversionOptions(
    br_in_tables=True,
    compact_tables=True,
    extract_metadata=False,
    preprocessing=PreprocessingOptions(enabled=False),
)
_CODE = names("code kbd samp tt")
_EMPHASIS = names("b del em i s strong")
_KEPT = WHOLE | _EMPHASIS | names("caption li p td th tr")
# The library escapes the starts of lines and, if asked, all punctuation. Only what would be read as
# markup is escaped here, with a non-character for a backslash, which the library leaves alone.
_BACKSLASH = "\ufdd0"
_MARKUP = re.compile(
    r"[*`\[\]]|\\(?![^\W_])|<(?![\s=\d])|&(?=#?\w+;|\Z)|(?<![^\W_])_|_(?![^\W_])|~(?=\S|\Z)"
)
_EXPONENT = re.compile(r"[-−+]?\w+(?P<more> ?[-−+/.] ?\w+)*")
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufdd0]")


def fenced(code: str, language: str = "") -> str:
    code = _CONTROLS.sub("", code.replace("\r\n", "\n").replace("\r", "\n")).strip("\n").rstrip()
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{fence}{language}\n{code}\n{fence}" if code else ""


def to_blocks(content: MainContent) -> list[MarkdownBlock]:
    simplify(content.root)
    converter = _Converter(content)
    converter.add_children(content.root)
    return converter.blocks


class _Converter:
    def __init__(self, content: MainContent) -> None:
        self.blocks: list[MarkdownBlock] = []
        self._content = content
        self._path: tuple[Heading, ...] = ()
        self._anchors: set[str] = set()  # those that lead to the next block
        self._slugs = Slugs()
        self._definitions = 0

    def add_children(self, node: Node) -> None:
        run: list[Node | Text] = []
        for child in node.children:
            if isinstance(child, Node) and child.tag in BLOCKS:
                self._add(Node("p", children=run))
                self._add_element(child)
                run = []
            else:
                run.append(child)
        self._add(Node("p", children=run))

    def _add_element(self, node: Node) -> None:
        if node.tag in HEADINGS:
            self._add(node, HEADINGS[node.tag])
        elif node.tag == "dt":
            self._add(node, TERM + self._definitions - 1)
        elif node.tag in WHOLE or node.tag == LABEL:
            self._add(node)
        else:
            self._anchors.update(node.own_anchors())
            self._definitions += node.tag == "dl"
            outer = self._path
            self.add_children(node)
            self._definitions -= node.tag == "dl"
            if node.tag == "dl" and self._path[: len(outer)] == outer:
                self._path = outer

    def _add(self, node: Node, level: int = 0) -> None:
        self._anchors.update(node.anchors())
        if node.tag == "pre":
            markdown = fenced(code_of(node), node.attributes["lang"])
        elif node.children or node.tag == "hr":
            markdown = _written(self._html(node))
        else:
            return
        if not markdown.strip("# "):
            return
        known = self._content.blocks
        numbers = {each.block for each in node.texts() if each.text.strip()}
        sources = [known[n] for n in sorted(numbers) if n < len(known)]
        text = clean_text(node.text())
        nosnippet = any(each.nosnippet for each in sources)
        if is_heading := bool(level and text):
            self._enter(level, text, sources[0].anchor if sources else "", nosnippet)
        self._anchors.update(each.anchor for each in sources)
        block = MarkdownBlock(markdown, self._path, is_heading, text, self._anchors, nosnippet)
        self.blocks.append(block)
        self._anchors = set()

    def _enter(self, level: int, text: str, anchor: str, nosnippet: bool) -> None:
        last = self.blocks[-1] if self.blocks else None
        if level >= TERM and last and last.is_heading and last.path[-1].level == level:
            return  # terms in a row share their definition
        is_new = not (last and anchor in last.anchors) and all(
            h.anchor != anchor for h in self._path
        )
        slug = self._slugs.take(text)
        heading = Heading(level, text, anchor if anchor and is_new else slug, nosnippet)
        self._path = (*(each for each in self._path if each.level < level), heading)

    def _html(self, node: Node | Text, *, is_plain: bool = False) -> str:
        """With `is_plain`, links and emphasis are left out."""
        if isinstance(node, Text):
            return _escaped_html(node.text)
        tag, attributes = node.tag, node.attributes
        if tag == "pre":
            language = f' class="language-{attributes["lang"]}"' if attributes["lang"] else ""
            return f"<pre><code{language}>{escape(_CONTROLS.sub('', code_of(node)))}</code></pre>"
        if tag in _CODE:
            return f"<code>{escape(_CONTROLS.sub('', code_of(node)))}</code>"
        if tag == "img":
            alt = clean_text(attributes.get("alt", ""))
            url = self._url(attributes.get("data-src")) or self._url(attributes.get("src"))
            return f'<img alt="{escape(alt)}" src="{escape(url)}">' if alt and url else " "
        if tag == "input" and attributes.get("type") == "checkbox" and "disabled" in attributes:
            return "[x] " if "checked" in attributes else "[ ] "  # of a task list
        if tag in ("br", "hr"):
            return " " if is_plain else f"<{tag}>"
        is_name = tag in NAMES or tag == LABEL
        children = _without_emphasis_in_words(node.children)
        inner = "".join(self._html(each, is_plain=is_plain or is_name) for each in children)
        if is_plain:
            return f" {inner} " if tag in BLOCKS else inner
        return self._element(node, inner)

    def _element(self, node: Node, inner: str) -> str:
        tag, attributes = node.tag, node.attributes
        if tag in ("dt", LABEL):
            return f"<p><b>{inner.strip()}</b></p>"
        if tag == "a" and inner.strip() and (url := self._url(attributes.get("href"))):
            return f'<a href="{escape(url)}">{inner}</a>'
        if tag == "sup" and (power := _EXPONENT.fullmatch(inner.strip())):
            return f"^({inner})" if power["more"] else f"^{inner}"
        if tag == "ol" and (start := node.number("start")) is not None:
            return f'<ol start="{start}">{inner}</ol>'
        if tag in _KEPT or tag in HEADINGS:
            return f"<{tag}>{inner}</{tag}>"
        if tag in BLOCKS and tag not in TABLE_PARTS:
            return f"<div>{inner}</div>"
        return f" {inner} " if tag in elements.WORD_SEPARATORS else inner

    def _url(self, reference: str | None) -> str | None:
        if reference is None:
            return None
        if reference.lower().startswith(("mailto:", "tel:", "ftp://")):
            return quote(reference, "/@:?&=%+,", errors="replace")
        url = self._content.resolver.resolve(reference)
        if url and "#" not in url and (fragment := reference.partition("#")[2].strip()):
            url += "#" + quote(fragment, "/?:@!$&'*+,;=%", errors="replace")
        return url and url.replace("|", "%7C")


def _without_emphasis_in_words(children: list[Node | Text]) -> Iterator[Node | Text]:
    """Markdown would often show its asterisks there."""
    texts = ["", *(each.text if isinstance(each, Text) else "" for each in children), ""]
    for before, child, after in zip(texts, children, texts[2:], strict=False):
        is_in_word = before[-1:].isalnum() or after[:1].isalnum()
        if is_in_word and isinstance(child, Node) and child.tag in _EMPHASIS:
            child = Node("span", children=child.children)
        yield child


def _escaped_html(text: str) -> str:
    text = _MARKUP.sub(_BACKSLASH + r"\g<0>", _CONTROLS.sub(" ", text).replace("\n", " "))
    return escape(text.replace("\\", _BACKSLASH), quote=False)


def _written(html: str) -> str:
    html = html.replace("!<a ", f"{_BACKSLASH}!<a ")  # or the link would be an image
    return (convert(html, _OPTIONS).content or "").replace(_BACKSLASH, "\\").strip()
