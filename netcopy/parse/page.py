"""The results of parsing a page, whatever its format."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from netcopy.errors import NetcopyError


class UnreadableError(NetcopyError):
    """The bytes are not what their media type promised, or are locked."""


class LinkKind(StrEnum):
    ANCHOR = "a"
    FRAME = "iframe"
    AREA = "area"


@dataclass(frozen=True, slots=True)
class Directives:
    """What the page's owner asks of robots, in meta tags and `X-Robots-Tag`."""

    noindex: bool = False
    nofollow: bool = False
    noarchive: bool = False
    nosnippet: bool = False
    # Not in the repr, from which the digests of stored renderings were made.
    unavailable_after: datetime | None = field(default=None, repr=False)


class Block(Struct, gc=False):
    """Text that a browser sets apart from its neighbours: a paragraph, a heading, a table row."""

    text: str
    heading: int = 0  # 1 to 6
    bold: str = ""  # the whole words of `text` that are bold
    anchor: str = ""  # the fragment that leads here, or to the nearest place above
    defines: bool = False  # a term that can be linked to: a <dt> with an id
    navigation: bool = False  # inside a menu, a sidebar, or the page's banner or footer
    linked: int = 0  # how many characters of `text` are link text
    nosnippet: bool = False  # some of it is marked data-nosnippet


@dataclass(slots=True)
class Link:
    """All of a page's links to one URL."""

    url: str
    kind: LinkKind
    follow: bool  # False when every one of them is nofollow, ugc or sponsored
    texts: list[str] = field(default_factory=list)  # distinct, in the page's order
    # The anchor texts that say what the whole target is about: from a followed link that is
    # outside navigation and has no fragment.
    descriptions: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Page:
    """The indexer's full parse."""

    title: str
    blocks: list[Block]
    links: list[Link] = field(default_factory=list)
    language: str = ""  # as declared: a lower-case primary subtag such as "pt"
    canonical: str | None = None
    directives: Directives = Directives()
    published_at: datetime | None = None
    scans: list[int] = field(default_factory=list)  # a PDF's pages that are only images
    remarks: list[str] = field(default_factory=list)  # on what could not be read
    html: str = ""  # of a document, if it was asked for and its reader can give it

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)

    @property
    def lines(self) -> list[str]:
        """What a diff compares: the title, then each block."""
        return [f"Title: {self.title}"] * bool(self.title) + [block.text for block in self.blocks]


@dataclass(slots=True)
class Skim:
    """The crawler's quick parse: outlinks, and enough text to detect a trap."""

    title: str = ""
    heading: str = ""  # the first <h1>
    text: str = ""  # rough: without scripts and styles, and cleaned only if short
    passages: list[str] = field(default_factory=list)  # that text, divided at its tags
    links: list[str] = field(default_factory=list)  # distinct, without the nofollow ones
    listings: list[str] = field(default_factory=list)  # feeds, sitemaps and ROR named by <link>
    refresh: str | None = None  # where a meta refresh or Refresh header leads
    refresh_delay: float = 0.0
    directives: Directives = Directives()


def place_in_words(anchor: str) -> str | None:
    """`Slide 3`, for the anchor of a document's page, slide or sheet."""
    kind, _, name = anchor.partition("=")
    return f"{kind.capitalize()} {name}" if name and kind in ("page", "slide", "sheet") else None
