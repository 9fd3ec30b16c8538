"""The indexer's full parse of an HTML page: title, text blocks and links, in one pass."""

import re
from collections.abc import Callable
from functools import partial

from netcopy.parse.cleaning import clean_text, clean_title
from netcopy.parse.headers import Headers
from netcopy.parse.html import consent, elements, visibility
from netcopy.parse.html.blocks import BlockBuilder
from netcopy.parse.html.elements import HEADINGS, LINK_ATTRIBUTES, Attributes, names
from netcopy.parse.html.metadata import METADATA_TAGS, Metadata
from netcopy.parse.html.navigation import LANDMARK_TAGS, Landmark, NavigationDetector
from netcopy.parse.html.parser import Target, decode_source, parse_events
from netcopy.parse.links import MAX_TEXT_LENGTH, LinkResolver, RawLink, is_followable, merge_links
from netcopy.parse.page import LinkKind, Page
from netcopy.parse.titles import is_placeholder

OnEnd = Callable[[], object] | None  # what is left to do when an element ends

_FRAME = LinkKind.FRAME
_JSON_LD = "script with JSON-LD"
_LINK_KINDS = {"a": LinkKind.ANCHOR, "area": LinkKind.AREA}
_SLOW_PATH_ATTRIBUTES = names("id hidden style role data-nosnippet")
# Half of a manual's elements only colour a word, and each costs two calls from the parser.
# After `&` or `<` they stay, so that no reference or tag is formed.
_SYNTAX_HIGHLIGHTING = [
    re.compile(rb'<%s(?<![&<]<%s) class="[^"<>]*+">([^<]*+)(?<!&)</%s>' % (name, name, name))
    for name in (b"span", b"code")
]
_MAX_ROW_LENGTH = 1000  # characters; beyond that, the table is there to lay out the page
_MAX_BUTTON_PIECES = 20
_MAX_CONSENT_BUTTONS = 100


def read_html(url: str, body: bytes, headers: Headers) -> Page:
    utf8, encoding = decode_source(body, headers)
    page = extract(url, utf8, headers)
    resolver = page.metadata.resolver(url, encoding)
    directives = page.metadata.directives()
    for block in page.blocks if "#" in url else ():
        block.anchor = ""  # its route has taken the fragment
    return Page(
        title=page.best_title(),
        blocks=page.blocks,
        links=merge_links(page.raw_links, resolver, nofollow=directives.nofollow),
        language=page.metadata.language,
        canonical=page.metadata.canonical(resolver),
        directives=directives,
        published_at=page.metadata.dates.published_at(),
    )


def extract(url: str, utf8: bytes, headers: Headers, *, scripting: bool = False) -> "Extractor":
    """With `scripting`, <noscript> is hidden, as in a browser that runs scripts."""
    for element in _SYNTAX_HIGHLIGHTING:
        utf8 = b"".join(element.split(utf8))
    utf8 = visibility.with_streamed_rows_shown(utf8)
    panels = visibility.tab_panels(utf8)
    extractor = parse_events(utf8, partial(Extractor, url, headers, scripting, panels))
    extractor.finish()
    return extractor


class Extractor(Target):
    def __init__(self, url: str, headers: Headers, scripting: bool, tab_panels: set[str]) -> None:
        super().__init__()
        self._tab_panels = tab_panels
        self._scripting = scripting
        self.title = ""
        self.metadata = Metadata(headers)
        self.raw_links: list[RawLink] = []
        self._builder = BlockBuilder()
        self.blocks = self._builder.blocks
        self._pieces = self._builder.pieces
        self.data = self._pieces.append
        self._space = partial(self.data, " ")
        self._navigation = NavigationDetector(self.blocks, self.raw_links)
        self._resolver = LinkResolver(url)
        self._link: RawLink | None = None
        self._link_start = 0
        self._link_label = ""
        self.is_hidden = False
        self._in_row = False
        self._in_template = False
        self._svg_depth = 0
        self._banners: list[consent.Region] = []
        self._buttons: set[int] = set()  # the numbers of the blocks with a button for consent
        self._articles = 0  # begun so far, with <main>

    def open(self, tag: str, attributes: Attributes) -> OnEnd:
        if self.is_hidden or (attributes and not _SLOW_PATH_ATTRIBUTES.isdisjoint(attributes)):
            return self._start_slow_path(tag, attributes)
        return _START_HANDLERS[tag](self, tag, attributes) if tag in _START_HANDLERS else None

    def finish(self) -> None:
        self._builder.end_block()
        self._navigation.mark()
        if banner := consent.banner_blocks(self.blocks, self._banners, self._buttons):
            self.blocks = [block for n, block in enumerate(self.blocks) if n not in banner]

    def best_title(self) -> str:
        return self.title if self.title and not is_placeholder(self.title) else self.first_heading()

    def first_heading(self) -> str:
        """A menu's heading counts only when there is no other."""
        headings = [block for block in self.blocks if block.heading]
        first = min(headings, key=lambda block: block.navigation, default=None)
        return clean_title(first.text) if first else ""

    def _start_slow_path(self, tag: str, attributes: Attributes) -> OnEnd:
        """For the few elements that are hidden, have an id or play a role."""
        if self._in_template:
            return None
        if tag in METADATA_TAGS:
            return self._start_metadata(tag, attributes)
        is_hidden = self.is_hidden or visibility.is_hidden(tag, attributes, self._tab_panels)
        if is_hidden or tag in elements.NOT_RENDERED:
            return self._start_hidden(tag, attributes)
        if "role" in attributes and (landmark := self._navigation.landmark(tag, attributes)):
            on_end = self._watch_for_banner(tag, attributes, self._start_landmark(landmark))
        else:
            on_end = _START_HANDLERS[tag](self, tag, attributes) if tag in _START_HANDLERS else None
        if "role" in attributes and tag not in ("a", "button", "input"):
            on_end = self._watch_for_button(tag, attributes, on_end)
        if "id" in attributes:
            is_link = "href" in attributes
            self._builder.fragments.add_candidate(
                tag, attributes["id"], len(self._pieces), is_link=is_link
            )
        if "data-nosnippet" in attributes:
            return partial(self._end_nosnippet, len(self._pieces), on_end)
        return on_end

    def _end_nosnippet(self, start: int, on_end: OnEnd) -> None:
        self._builder.forbid_snippets(start)
        if on_end:
            on_end()

    def _watch_for_banner(self, tag: str, attributes: Attributes, on_end: OnEnd) -> OnEnd:
        if not (label := attributes and consent.banner_label(tag, attributes)):
            return on_end
        if tag in ("main", "article") or attributes.get("role") in ("main", "article"):
            return on_end
        return partial(self._end_banner, str(label), len(self.blocks), self._articles, on_end)

    def _end_banner(self, label: str, first: int, articles_before: int, on_end: OnEnd) -> None:
        if on_end:
            on_end()
        if self._articles == articles_before:
            self._banners.append(consent.Region(label, range(first, len(self.blocks))))

    def _watch_for_button(self, tag: str, attributes: Attributes, on_end: OnEnd) -> OnEnd:
        if not consent.is_button(tag, attributes):
            return on_end
        label = attributes.get("value" if tag == "input" else "aria-label", "")
        return partial(self._end_button, label, len(self._pieces), on_end)

    def _end_button(self, label: str, start: int, on_end: OnEnd) -> None:
        text = "".join(self._pieces[start : start + _MAX_BUTTON_PIECES]).strip()
        if len(self._buttons) < _MAX_CONSENT_BUTTONS and consent.accepts(text or label):
            self._buttons.add(self._builder.last_block_with_text())
        if on_end:
            on_end()

    def _start_metadata(self, tag: str, attributes: Attributes) -> OnEnd:
        self.metadata.add(tag, attributes)
        return None

    # Blocks

    def _start_block(self, tag: str, attributes: Attributes) -> OnEnd:
        self._break()
        if attributes and tag == "p":
            return self._watch_for_banner(tag, attributes, self._break)
        return self._break

    def _start_container(self, tag: str, attributes: Attributes) -> OnEnd:
        if landmark := self._navigation.landmark(tag, attributes):
            return self._watch_for_banner(tag, attributes, self._start_landmark(landmark))
        if tag == "td":
            return self._start_separator(tag, attributes)
        if tag == "table":
            self._end_block()
            return self._end_block
        if tag == "dialog" and "open" not in attributes:
            return self._start_hidden(tag, attributes)
        self._break()
        if tag == "dl":
            return partial(self._end_definitions, self._builder.fragments.current)
        return self._watch_for_banner(tag, attributes, self._break)

    def _start_row(self, tag: str, attributes: Attributes) -> OnEnd:
        self._builder.end_block()
        self._in_row = True
        return self._end_block

    def _start_heading(self, tag: str, attributes: Attributes) -> OnEnd:
        builder = self._builder
        on_end = partial(self._end_heading, builder.heading, builder.in_term)
        if tag == "dt":
            self._break()
            builder.in_term = True
        else:
            self._end_block()
            builder.heading = HEADINGS[tag]
        return on_end

    def _break(self) -> None:
        """Paragraphs within a table row stay in the row's block."""
        if self._in_row and self._builder.block_length() < _MAX_ROW_LENGTH:
            self._space()
        else:
            self._in_row = False
            self._builder.end_block()

    def _end_block(self) -> None:
        self._in_row = False
        self._builder.end_block()

    def _end_heading(self, outer_heading: int, outer_term: bool) -> None:
        self._break()
        self._builder.heading, self._builder.in_term = outer_heading, outer_term

    def _end_definitions(self, outer_fragment: str) -> None:
        self._break()
        self._builder.fragments.current = outer_fragment or self._builder.fragments.current

    def _start_landmark(self, landmark: Landmark) -> OnEnd:
        self._end_block()
        self._navigation.enter(landmark)
        self._articles += landmark in (Landmark.MAIN, Landmark.ARTICLE)
        return partial(self._end_landmark, self._builder.fragments.current)

    def _end_landmark(self, outer_fragment: str) -> None:
        self._end_block()
        landmark = self._navigation.leave()
        fragments = self._builder.fragments
        if landmark in (Landmark.NAVIGATION, Landmark.NAMED_NAVIGATION):
            fragments.current, fragments.candidates = outer_fragment, []
        elif outer_fragment and not self.blocks[-1].heading:  # a bare heading labels what follows
            fragments.current = outer_fragment

    # Inline elements

    def _start_separator(self, tag: str, attributes: Attributes) -> OnEnd:
        self._space()
        return self._space

    def _start_button(self, tag: str, attributes: Attributes) -> OnEnd:
        return self._watch_for_button(tag, attributes, self._start_separator(tag, attributes))

    def _start_bold(self, tag: str, attributes: Attributes) -> OnEnd:
        self._builder.start_bold()
        return self._builder.end_bold

    def _start_time(self, tag: str, attributes: Attributes) -> OnEnd:
        return partial(self._end_time, attributes, len(self._pieces))

    def _end_time(self, attributes: Attributes, start: int) -> None:
        text, is_own = self._builder.since(start), self._navigation.is_in_content
        self.metadata.dates.add_time(attributes, text, in_article=is_own)

    def _start_image(self, tag: str, attributes: Attributes) -> OnEnd:
        if self._link and len(self._link_label) < MAX_TEXT_LENGTH:
            self._link_label += " " + attributes.get("alt", "")
        return self._space

    def _start_svg(self, tag: str, attributes: Attributes) -> OnEnd:
        self._svg_depth += 1
        self._space()
        return self._end_svg

    def _end_svg(self) -> None:
        self._svg_depth -= 1
        self._space()

    # Links

    def _start_textless_link(self, tag: str, attributes: Attributes) -> OnEnd:
        self._add_link(tag, attributes)
        return None

    def _start_link(self, tag: str, attributes: Attributes) -> OnEnd:
        if "name" in attributes:
            self._builder.fragments.add_candidate(tag, attributes["name"], len(self._pieces))
        if "href" not in attributes:
            return self._watch_for_button(tag, attributes, None)
        if self._link:
            self._end_link()  # links do not nest
        self._link = self._add_link(tag, attributes)
        self._link_start, self._link_label = len(self._pieces), ""
        self._builder.start_link()
        return self._watch_for_button(tag, attributes, self._end_link)

    def _end_link(self) -> None:
        if (link := self._link) is None:
            return
        self._link = None
        text = self._builder.end_link()
        if elements.is_permalink_sign(text) and self._is_same_page(link.reference):
            self._builder.erase_link(self._link_start, text)
        elif self._link_label and (label := clean_text(self._link_label)) != text:
            link.text = f"{label} {text}".strip()
        else:
            link.text = text

    def _is_same_page(self, reference: str) -> bool:
        return reference.startswith("#") or self._resolver.resolve_outlink(reference) is None

    def _add_link(self, tag: str, attributes: Attributes) -> RawLink | None:
        reference = attributes.get(LINK_ATTRIBUTES[tag])
        kind = _LINK_KINDS.get(tag, _FRAME)
        if reference is None or (kind is _FRAME and not reference.strip()):
            return None
        raw_link = RawLink(reference, kind, is_followable(attributes.get("rel")))
        if tag == "area" and not self.is_hidden:
            raw_link.text = clean_text(attributes.get("alt", ""))
        self.raw_links.append(raw_link)
        return raw_link

    # Hidden elements

    def _start_hidden(self, tag: str, attributes: Attributes) -> OnEnd:
        """Its text is dropped, but its links stay: closed menus lead to real pages."""
        if tag == "template" and "shadowrootmode" in attributes:
            return None
        if tag == "script" and "ld+json" in attributes.get("type", "").lower():
            tag = _JSON_LD
        on_end = partial(self._end_hidden, tag, len(self._pieces), self.is_hidden)
        self.is_hidden = True
        self._in_template = tag == "template"
        self._svg_depth += tag == "svg"
        if tag in LINK_ATTRIBUTES:
            self._add_link(tag, attributes)
        return on_end

    def _start_svg_metadata(self, tag: str, attributes: Attributes) -> OnEnd:
        return self._start_hidden(tag, attributes) if self._svg_depth else None

    def _start_noscript(self, tag: str, attributes: Attributes) -> OnEnd:
        return self._start_hidden(tag, attributes) if self._scripting else None

    def _end_hidden(self, tag: str, start: int, outer_hidden: bool) -> None:
        if tag == "title" and not (self.title or self._svg_depth):
            self.title = clean_title(self._builder.since(start))
        elif tag == _JSON_LD:
            self.metadata.dates.add_json_ld(self._builder.since(start))
        del self._pieces[start:]
        self.is_hidden, self._in_template = outer_hidden, False
        self._svg_depth -= tag == "svg"
        if tag == "iframe":
            self._space()


# A later line overrides an earlier one. All other elements just let their text run on.
_START_HANDLERS: dict[str, Callable[[Extractor, str, Attributes], OnEnd]] = {
    **dict.fromkeys(elements.WORD_SEPARATORS, Extractor._start_separator),
    **dict.fromkeys(elements.BLOCKS, Extractor._start_block),
    **dict.fromkeys([*LANDMARK_TAGS, "dialog"], Extractor._start_container),
    **dict.fromkeys([*HEADINGS, "dt"], Extractor._start_heading),
    **dict.fromkeys(["b", "strong"], Extractor._start_bold),
    **dict.fromkeys(["area", "frame"], Extractor._start_textless_link),
    **dict.fromkeys(METADATA_TAGS, Extractor._start_metadata),
    **dict.fromkeys(elements.NOT_RENDERED, Extractor._start_hidden),
    **dict.fromkeys(elements.SVG_METADATA, Extractor._start_svg_metadata),
    "a": Extractor._start_link,
    "button": Extractor._start_button,
    "img": Extractor._start_image,
    "input": Extractor._start_button,
    "noscript": Extractor._start_noscript,
    "svg": Extractor._start_svg,
    "time": Extractor._start_time,
    "tr": Extractor._start_row,
}
