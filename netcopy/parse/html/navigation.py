"""Detects menus, sidebars, banners and footers, by ARIA landmarks and class names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate

from netcopy.parse.html.elements import Attributes, names
from netcopy.parse.links import RawLink
from netcopy.parse.page import Block

_ROLES = names("navigation banner contentinfo search menu menubar doc-toc doc-pagelist")
_NAMES = names("""
    nav navbar navigation navheader navfooter navlinks nav-links navmenu nav-menu topnav top-nav
    subnav sub-nav sidenav side-nav site-nav main-nav docnav menu menubar mainmenu main-menu
    submenu sub-menu dropdown-menu breadcrumb breadcrumbs toc table-of-contents tableofcontents
    pagination pager skip-link skip-links sphinxsidebar
""")
# Within an article, these are the article's own.
_PAGE_LEVEL_NAMES = _NAMES | names("""
    sidebar side-bar footer site-footer page-footer site-header masthead topbar top-bar
""")
_CONTAINERS = names("aside center details div dl footer form header menu ol section table td ul")
_MIN_CONTENT_LENGTH = 400  # characters outside links


class Landmark(Enum):
    MAIN = auto()
    ARTICLE = auto()
    SECTION = auto()
    NAVIGATION = auto()
    NAMED_NAVIGATION = auto()  # by class or id, which is only a hint


_BY_TAG = {
    "main": Landmark.MAIN,
    "article": Landmark.ARTICLE,
    "nav": Landmark.NAVIGATION,
    "search": Landmark.NAVIGATION,
}
LANDMARK_TAGS = frozenset(_BY_TAG) | _CONTAINERS


@dataclass(slots=True)
class _Region:
    landmark: Landmark
    first_block: int
    first_link: int
    mains_before: int
    in_content: bool
    in_section: bool
    end_block: int = 0
    end_link: int = 0
    holds_main: bool = False


class NavigationDetector:
    """Follows the landmarks as they open and close, and at the end marks their blocks and links."""

    def __init__(self, blocks: Sequence[Block], raw_links: Sequence[RawLink]) -> None:
        self._blocks = blocks
        self._raw_links = raw_links
        self._open: list[_Region] = []
        self._regions: list[_Region] = []
        self._mains = 0
        self._in_content = False
        self._in_section = False

    @property
    def is_in_content(self) -> bool:
        """Inside <main> or <article>, and no menu."""
        menus = (Landmark.NAVIGATION, Landmark.NAMED_NAVIGATION)
        return self._in_content and not any(each.landmark in menus for each in self._open[-5:])

    def landmark(self, tag: str, attributes: Attributes) -> Landmark | None:
        if "role" in attributes and (landmark := self._by_role(attributes["role"].lower().split())):
            return landmark
        if tag in _BY_TAG:
            return _BY_TAG[tag]
        if tag not in _CONTAINERS:
            return None
        if not self._in_content and (
            tag == "aside" or (tag in ("header", "footer") and not self._in_section)
        ):
            return Landmark.NAVIGATION
        conventional = _NAMES if self._in_content else _PAGE_LEVEL_NAMES
        if attributes and _has_class_or_id(tag, attributes, conventional):
            return Landmark.NAMED_NAVIGATION
        return Landmark.SECTION if tag == "section" else None

    def enter(self, landmark: Landmark) -> None:
        start = len(self._blocks), len(self._raw_links), self._mains
        region = _Region(landmark, *start, self._in_content, self._in_section)
        self._open.append(region)
        if landmark is Landmark.SECTION:
            self._in_section = True
        elif landmark in (Landmark.MAIN, Landmark.ARTICLE):
            self._in_content = True
            self._mains += landmark is Landmark.MAIN
        else:
            self._regions.append(region)

    def leave(self) -> Landmark:
        region = self._open.pop()
        region.end_block, region.end_link = len(self._blocks), len(self._raw_links)
        region.holds_main = self._mains > region.mains_before
        self._in_content, self._in_section = region.in_content, region.in_section
        return region.landmark

    def mark(self) -> None:
        blocks_done = links_done = 0  # regions nest, and nothing is marked twice
        for region in self._without_wrappers():
            for block in self._blocks[max(region.first_block, blocks_done) : region.end_block]:
                block.navigation = True
            start = max(region.first_link, links_done)
            for raw_link in self._raw_links[start : region.end_link]:
                raw_link.navigation = True
            blocks_done = max(blocks_done, region.end_block)
            links_done = max(links_done, region.end_link)

    def _by_role(self, roles: list[str]) -> Landmark | None:
        if "main" in roles:
            return Landmark.MAIN
        if "article" in roles:
            return Landmark.ARTICLE
        if not _ROLES.isdisjoint(roles) or ("complementary" in roles and not self._in_content):
            return Landmark.NAVIGATION
        return None

    def _without_wrappers(self) -> Iterator[_Region]:
        """A misleading name or a missing end tag must not turn the content into navigation."""
        text_lengths = [0, *accumulate([len(block.text) - block.linked for block in self._blocks])]
        titles = [0, *accumulate([block.heading == 1 for block in self._blocks])]
        for region in self._regions:
            first, end = region.first_block, region.end_block
            held = text_lengths[end] - text_lengths[first]
            beside_main = self._mains > 0 and not region.in_content
            looks_like_a_page = held >= _MIN_CONTENT_LENGTH or (
                region.landmark is Landmark.NAMED_NAVIGATION
                and (titles[end] > titles[first] or end - first == len(self._blocks))
            )
            holds_content = not beside_main and 2 * held > text_lengths[-1] and looks_like_a_page
            if not (region.holds_main or holds_content):
                yield region


def _has_class_or_id(tag: str, attributes: Attributes, conventional: frozenset[str]) -> bool:
    given = attributes["class"].lower().split() if "class" in attributes else []
    # A section's id is made from its heading: "Navigation" is then a subject.
    if "id" in attributes and tag != "section" and "section" not in given:
        given.append(attributes["id"].lower())
    return not conventional.isdisjoint(given)
