"""The crawler's quick scan of an HTML page: outlinks, directives and rough text.

frostwork matches selectors as it tokenizes, with no tree and without the GIL. It nests elements as
lxml does, so the crawler and the indexer see the same links.
"""

import re
from collections import Counter

import frostwork

from netcopy.parse.cleaning import clean_text, clean_title
from netcopy.parse.headers import Headers
from netcopy.parse.html.elements import LINK_ATTRIBUTES
from netcopy.parse.html.extractor import extract
from netcopy.parse.html.metadata import CRAWLED_ATTRIBUTES, Metadata
from netcopy.parse.html.parser import decode_source, slices
from netcopy.parse.links import is_followable
from netcopy.parse.page import Skim

_SHORT_TEXT = 4000  # characters; of a longer one, only the set of its words is of interest
# A scan can take time that is quadratic in the number of tags, so a larger page goes in slices.
_MAX_TAGS, _SLICE_TAGS = 16_384, 4096

_TEXT = ":not(iframe, noembed, noframes, script, style, title)::text"
_TEMPLATE = "template:not([shadowrootmode])"
_MAY_HAVE_TEMPLATE = re.compile(rb"<[tT](?i:emplate)")


class _Scanner:
    """For each name, the values of its selectors in the page's order."""

    def __init__(self, **selectors: list[str]) -> None:
        self._schema = frostwork.Page()
        for name, alternatives in selectors.items():
            self._schema.field_all(name, ", ".join(alternatives))

    def __call__(self, utf8: bytes) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {name: [] for name in self._schema.field_names}
        for part in [utf8] if utf8.count(b"<") <= _MAX_TAGS else slices(utf8, _SLICE_TAGS):
            for name, values in self._schema.extract(part, encoding="utf-8").to_dict().items():
                found[name] += values
        return found


def _link_selectors(within: str = "") -> dict[str, list[str]]:
    """The last two give parallel lists."""
    kinds = [(f"{within} {tag}".strip(), name) for tag, name in LINK_ATTRIBUTES.items()]
    return {
        "links": [f"{tag}::attr({name})" for tag, name in kinds],
        "links_with_rel": [f"{tag}[rel]::attr({name})" for tag, name in kinds],
        "rels": [f"{tag}[{name}]::attr(rel)" for tag, name in kinds],
    }


_scan = _Scanner(
    headings=["normalize-space(//h1)"],
    titles=["title::text"],
    svg_titles=["svg title::text"],
    texts=[_TEXT],
    metadata=list(CRAWLED_ATTRIBUTES),
    **_link_selectors(),
)
# No selector can leave out what a template holds, so it is subtracted.
_scan_templates = _Scanner(
    titles=[f"{_TEMPLATE} title::text"],
    texts=[f"{_TEMPLATE}::text", f"{_TEMPLATE} {_TEXT}"],
    metadata=[f"{_TEMPLATE} {tag}" for tag in CRAWLED_ATTRIBUTES],
    **_link_selectors(_TEMPLATE),
)
_metadata_schema = frostwork.Page()
for _tag, _names in CRAWLED_ATTRIBUTES.items():
    _metadata_schema.many(_tag, _tag, {name: f"::attr({name})" for name in _names})


def skim_html(url: str, body: bytes, headers: Headers) -> Skim:
    utf8, encoding = decode_source(body, headers)
    found = _followed_only(_scan(utf8))
    if _MAY_HAVE_TEMPLATE.search(utf8):
        inert = _followed_only(_scan_templates(utf8))
        found |= {name: _without(found[name], values) for name, values in inert.items()}
    titles = map(clean_title, _without(found["titles"], found["svg_titles"]))
    title = next(filter(None, titles), "")
    passages = list(filter(None, map(str.strip, [title, *found["texts"]])))
    text = " ".join(passages)
    metadata = _metadata(found["metadata"], headers)
    resolver, directives = metadata.resolver(url, encoding), metadata.directives()
    references = [] if directives.nofollow else found["links"]
    refresh, refresh_delay = metadata.refresh(resolver)
    return Skim(
        title=title or extract(url, utf8, headers).first_heading(),
        heading=clean_title(next(filter(None, found["headings"]), "")),
        text=clean_text(text) if len(text) <= _SHORT_TEXT else text,
        passages=passages,
        links=resolver.targets(filter(None, references)),
        listings=resolver.targets(metadata.listings),
        refresh=refresh,
        refresh_delay=refresh_delay,
        directives=directives,
    )


def _followed_only(found: dict[str, list[str]]) -> dict[str, list[str]]:
    rels = zip(found.pop("links_with_rel"), found.pop("rels"), strict=True)
    unfollowed = [link for link, rel in rels if not is_followable(rel)]
    return found | {"links": _without(found["links"], unfollowed)}


def _metadata(tags: list[str], headers: Headers) -> Metadata:
    metadata = Metadata(headers)
    for tag, elements in _metadata_schema.extract("".join(tags)).to_dict().items():
        for given in elements:
            metadata.add(tag, {name: value for name, value in given.items() if value is not None})
    return metadata


def _without(values: list[str], unwanted: list[str]) -> list[str]:
    """Each unwanted value takes away one of its equals."""
    if not unwanted:
        return values
    left, kept = Counter(unwanted), []
    for value in values:
        if left.get(value):
            left[value] -= 1
        else:
            kept.append(value)
    return kept
