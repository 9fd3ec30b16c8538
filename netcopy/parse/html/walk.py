"""One pass over a page's elements, as the parser meets them.

No tree is built: hearing from the parser is faster than building one and walking it.
"""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from lxml import etree

from netcopy.parse.headers import Headers
from netcopy.parse.html.markup import (
    BLOCKS,
    FALSE_CONTAINERS,
    HEADINGS,
    LINK_ATTRIBUTES,
    NEVER_SHOWN,
    SPACED,
    SVG_NOTES,
    Attributes,
    Markup,
    is_permalink_sign,
    names,
    slices,
    with_end_tags_mended,
    without_colouring,
)
from netcopy.parse.html.metadata import METADATA_TAGS, Metadata
from netcopy.parse.html.navigation import LANDMARK_TAGS, Landmark, Navigation
from netcopy.parse.html.prose import Prose
from netcopy.parse.links import MAX_TEXT_LENGTH, Mention, Resolver, is_endorsed
from netcopy.parse.page import LinkKind
from netcopy.parse.text import as_title, tidy

Ending = Callable[[], object] | None  # what is left to do when an element ends

_FRAME = LinkKind.FRAME
_LINK_KINDS = {"a": LinkKind.ANCHOR, "area": LinkKind.AREA}
_NOTABLE_ATTRIBUTES = names("id hidden style role")
# A script unhides the whole page, where it is hidden at all.
_NEVER_HIDDEN = FALSE_CONTAINERS | names("html head body")
_DISPLAY_NONE = re.compile(r"(?:^|;)\s*display\s*:\s*none\s*(?:!\s*important\s*)?(?:;|$)", re.I)
_DEEPEST = 2048
_LONGEST_ROW = 1000  # characters; beyond that, the table is there to lay out the page


class _TooDeepError(Exception):
    pass


def walk(url: str, markup: Markup, headers: Headers) -> "Walk":
    utf8 = with_end_tags_mended(without_colouring(markup.utf8))
    try:
        return Walk(url, headers).over([utf8])
    except _TooDeepError:
        # libxml2 searches all open elements at each stray end tag, which could take hours.
        return Walk(url, headers).over(slices(utf8, _DEEPEST // 2))


class Walk:
    """A target for lxml's parser, which calls `start`, `end`, `data` and `close`."""

    def __init__(self, url: str, headers: Headers) -> None:
        self.title = ""
        self.metadata = Metadata(headers)
        self.mentions: list[Mention] = []
        self._prose = Prose()
        self.blocks = self._prose.blocks
        self._pieces = self._prose.pieces
        self.data = self._pieces.append
        self._space = partial(self.data, " ")
        self._navigation = Navigation(self.blocks, self.mentions)
        self._here = Resolver(url)
        self._endings: list[Ending] = []
        self._link: Mention | None = None
        self._link_start = 0
        self._link_label = ""
        self._hidden = False
        self._in_row = False
        self._in_template = False
        self._svg_depth = 0

    def over(self, documents: Iterable[bytes]) -> "Walk":
        target: Any = self  # lxml's stubs ask a target for more methods than lxml does
        for utf8 in documents:
            etree.fromstring(
                utf8, etree.HTMLParser(target=target, encoding="utf-8", huge_tree=True)
            )
        self._prose.end_block()
        self._navigation.mark()
        return self

    def start(self, tag: str, attributes: Attributes) -> None:
        if len(self._endings) > _DEEPEST:
            raise _TooDeepError
        if self._hidden or (attributes and not _NOTABLE_ATTRIBUTES.isdisjoint(attributes)):
            self._endings.append(self._start_with_care(tag, attributes))
        elif tag in _STARTS:
            self._endings.append(_STARTS[tag](self, tag, attributes or {}))
        else:
            self._endings.append(None)

    def end(self, tag: str) -> None:
        if ending := self._endings.pop():
            ending()

    def close(self) -> None:
        while self._endings:
            self.end("")

    def _start_with_care(self, tag: str, attributes: Attributes) -> Ending:
        """The slow path, for the few elements that are hidden, have an id or play a role."""
        if self._in_template:
            return None
        if tag in METADATA_TAGS:
            return self._start_metadata(tag, attributes)
        if self._hidden or tag in NEVER_SHOWN or _is_hidden(tag, attributes):
            return self._start_unseen(tag, attributes)
        if "role" in attributes and (landmark := self._navigation.landmark(tag, attributes)):
            ending = self._start_landmark(landmark)
        else:
            ending = _STARTS[tag](self, tag, attributes) if tag in _STARTS else None
        if "id" in attributes:
            is_link = "href" in attributes
            self._prose.anchors.offer(tag, attributes["id"], len(self._pieces), is_link=is_link)
        return ending

    def _start_metadata(self, tag: str, attributes: Attributes) -> Ending:
        self.metadata.add(tag, attributes)
        return None

    # Blocks

    def _start_block(self, tag: str, attributes: Attributes) -> Ending:
        self._break()
        return self._break

    def _start_container(self, tag: str, attributes: Attributes) -> Ending:
        if landmark := self._navigation.landmark(tag, attributes):
            return self._start_landmark(landmark)
        if tag == "td":
            return self._start_spaced(tag, attributes)
        if tag == "table":
            self._end_block()
            return self._end_block
        if tag == "dialog" and "open" not in attributes:
            return self._start_unseen(tag, attributes)
        self._break()
        if tag == "dl":
            return partial(self._end_definitions, self._prose.anchors.current)
        return self._break

    def _start_row(self, tag: str, attributes: Attributes) -> Ending:
        self._prose.end_block()
        self._in_row = True
        return self._end_block

    def _start_heading(self, tag: str, attributes: Attributes) -> Ending:
        prose = self._prose
        ending = partial(self._end_heading, prose.heading, prose.in_term)
        if tag == "dt":
            self._break()
            prose.in_term = True
        else:
            self._end_block()
            prose.heading = HEADINGS[tag]
        return ending

    def _break(self) -> None:
        """Paragraphs within a table row stay in the row's block."""
        if self._in_row and self._prose.block_length() < _LONGEST_ROW:
            self._space()
        else:
            self._in_row = False
            self._prose.end_block()

    def _end_block(self) -> None:
        self._in_row = False
        self._prose.end_block()

    def _end_heading(self, outer_heading: int, outer_term: bool) -> None:
        self._break()
        self._prose.heading, self._prose.in_term = outer_heading, outer_term

    def _end_definitions(self, outer_anchor: str) -> None:
        self._break()
        self._prose.anchors.current = outer_anchor or self._prose.anchors.current

    def _start_landmark(self, landmark: Landmark) -> Ending:
        self._end_block()
        self._navigation.enter(landmark)
        return partial(self._end_landmark, self._prose.anchors.current)

    def _end_landmark(self, outer_anchor: str) -> None:
        self._end_block()
        landmark = self._navigation.leave()
        anchors = self._prose.anchors
        if landmark in (Landmark.NAVIGATION, Landmark.NAMED_NAVIGATION):
            anchors.current, anchors.candidates = outer_anchor, []
        elif outer_anchor and not self.blocks[-1].heading:  # a bare heading labels what follows
            anchors.current = outer_anchor

    # Within a line

    def _start_spaced(self, tag: str, attributes: Attributes) -> Ending:
        self._space()
        return self._space

    def _start_bold(self, tag: str, attributes: Attributes) -> Ending:
        self._prose.start_bold()
        return self._prose.end_bold

    def _start_image(self, tag: str, attributes: Attributes) -> Ending:
        if self._link and len(self._link_label) < MAX_TEXT_LENGTH:
            self._link_label += " " + attributes.get("alt", "")
        return self._space

    def _start_svg(self, tag: str, attributes: Attributes) -> Ending:
        self._svg_depth += 1
        self._space()
        return self._end_svg

    def _end_svg(self) -> None:
        self._svg_depth -= 1
        self._space()

    # Links

    def _start_textless_link(self, tag: str, attributes: Attributes) -> Ending:
        self._mention(tag, attributes)
        return None

    def _start_link(self, tag: str, attributes: Attributes) -> Ending:
        if "name" in attributes:
            self._prose.anchors.offer(tag, attributes["name"], len(self._pieces))
        if "href" not in attributes:
            return None
        if self._link:
            self._end_link()  # links do not nest
        self._link = self._mention(tag, attributes)
        self._link_start, self._link_label = len(self._pieces), ""
        self._prose.start_link()
        return self._end_link

    def _end_link(self) -> None:
        if (link := self._link) is None:
            return
        self._link = None
        text = self._prose.end_link()
        if is_permalink_sign(text) and self._stays(link.reference):
            self._prose.erase_link(self._link_start, text)
        elif self._link_label and (label := tidy(self._link_label)) != text:
            link.text = f"{label} {text}".strip()
        else:
            link.text = text

    def _stays(self, reference: str) -> bool:
        return reference.startswith("#") or self._here.elsewhere(reference) is None

    def _mention(self, tag: str, attributes: Attributes) -> Mention | None:
        reference = attributes.get(LINK_ATTRIBUTES[tag])
        kind = _LINK_KINDS.get(tag, _FRAME)
        if reference is None or (kind is _FRAME and not reference.strip()):
            return None
        mention = Mention(
            reference, kind, "rel" not in attributes or is_endorsed(attributes["rel"])
        )
        if tag == "area" and not self._hidden:
            mention.text = tidy(attributes.get("alt", ""))
        self.mentions.append(mention)
        return mention

    # What is not shown

    def _start_unseen(self, tag: str, attributes: Attributes) -> Ending:
        """Its text is dropped, but its links stay: closed menus lead to real pages."""
        if tag == "template" and "shadowrootmode" in attributes:
            return None
        ending = partial(self._end_unseen, tag, len(self._pieces), self._hidden)
        self._hidden = True
        self._in_template = tag == "template"
        self._svg_depth += tag == "svg"
        if tag in LINK_ATTRIBUTES:
            self._mention(tag, attributes)
        return ending

    def _start_svg_note(self, tag: str, attributes: Attributes) -> Ending:
        return self._start_unseen(tag, attributes) if self._svg_depth else None

    def _end_unseen(self, tag: str, start: int, outer_hidden: bool) -> None:
        if tag == "title" and not (self.title or self._svg_depth):
            self.title = as_title(self._prose.since(start))
        del self._pieces[start:]
        self._hidden, self._in_template = outer_hidden, False
        self._svg_depth -= tag == "svg"
        if tag == "iframe":
            self._space()


# A later line overrides an earlier one. All other elements just let their text run on.
_STARTS: dict[str, Callable[[Walk, str, Attributes], Ending]] = {
    **dict.fromkeys(SPACED, Walk._start_spaced),
    **dict.fromkeys(BLOCKS, Walk._start_block),
    **dict.fromkeys([*LANDMARK_TAGS, "dialog"], Walk._start_container),
    **dict.fromkeys([*HEADINGS, "dt"], Walk._start_heading),
    **dict.fromkeys(["b", "strong"], Walk._start_bold),
    **dict.fromkeys(["area", "frame"], Walk._start_textless_link),
    **dict.fromkeys(METADATA_TAGS, Walk._start_metadata),
    **dict.fromkeys(NEVER_SHOWN, Walk._start_unseen),
    **dict.fromkeys(SVG_NOTES, Walk._start_svg_note),
    "a": Walk._start_link,
    "img": Walk._start_image,
    "svg": Walk._start_svg,
    "tr": Walk._start_row,
}


def _is_hidden(tag: str, attributes: Attributes) -> bool:
    hidden = "hidden" in attributes and attributes["hidden"].lower() != "until-found"
    undisplayed = "style" in attributes and bool(_DISPLAY_NONE.search(attributes["style"]))
    return (hidden or undisplayed) and tag not in _NEVER_HIDDEN
