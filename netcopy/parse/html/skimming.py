"""The crawler's quick reading of an HTML page."""

import re

from netcopy.parse.headers import Headers
from netcopy.parse.html import tags
from netcopy.parse.html.markup import HEADINGS, LINK_ATTRIBUTES, decoded, is_permalink_sign
from netcopy.parse.html.metadata import METADATA_TAGS, Metadata
from netcopy.parse.links import Resolver, is_endorsed
from netcopy.parse.page import Skim
from netcopy.parse.text import as_title, tidy

_SHORT_TEXT = 4000  # characters; of a longer one, only the set of its words is of interest
_MOST_PIECES = 100  # of a heading, since an unclosed one may hold the whole page
# Most links need no parsing: they have no `rel`, and nothing in them is escaped.
_PLAIN_LINK = re.compile(
    r'a (?:class="[^"]*+" )?href="([^"#&]*+(?:#|(?=")))[^"]*+"(?: (?!rel)[a-z]++="[^"]*+")*>'
)


def skim_html(url: str, body: bytes, headers: Headers) -> Skim:
    source, encoding = decoded(body, headers)
    pieces = tags.cut(source)
    metadata, references, title = Metadata(headers), [], _title(pieces)
    headings: dict[str, str] = {}  # the first start tag of each level
    texts = list(filter(None, map(str.strip, filter(None, pieces.texts))))
    for written in pieces.distinct_tags:
        if plain := _PLAIN_LINK.fullmatch(written):
            references.append(plain[1])
            continue
        name, attributes, contents = tags.parse(written)
        if name in LINK_ATTRIBUTES:
            if is_endorsed(attributes.get("rel")):
                references.append(attributes.get(LINK_ATTRIBUTES[name], ""))
        elif name in METADATA_TAGS:
            metadata.add(name, attributes)
        elif name in HEADINGS:
            headings.setdefault(name, written)
        elif name in ("textarea", "xmp"):
            texts.append(contents)

    text = " ".join(filter(None, (title, tags.unescape(" ".join(texts)))))
    resolver = Resolver(url, metadata.base, encoding)
    directives = metadata.directives()
    refresh, refresh_delay = metadata.refresh(resolver)
    return Skim(
        title=title or next(filter(None, (_heading(pieces, h) for h in headings.values())), ""),
        heading=_heading(pieces, headings["h1"]) if "h1" in headings else "",
        text=tidy(text) if len(text) <= _SHORT_TEXT else text,
        links=[] if directives.nofollow else resolver.targets(filter(None, references)),
        listings=resolver.targets(metadata.listings),
        refresh=refresh,
        refresh_delay=refresh_delay,
        directives=directives,
    )


def _title(pieces: tags.Pieces) -> str:
    svg_depth = 0
    for written in filter(None, pieces.tags):
        name, _, contents = tags.parse(written)
        opens_svg = name == "svg" and not written.endswith("/>")
        svg_depth = max(svg_depth + opens_svg - (name == "/svg"), 0)
        if name == "title" and not svg_depth and (title := as_title(tags.unescape(contents))):
            return title
    return ""


def _heading(pieces: tags.Pieces, start_tag: str) -> str:
    start = pieces.tags.index(start_tag)
    texts = []
    for before in range(start, min(start + _MOST_PIECES, len(pieces.tags))):
        tag, text = pieces.tags[before] or "", tags.unescape(pieces.texts[before + 1])
        if tag.startswith(("/h", "/H")):
            break
        if not (tag.startswith("a ") and is_permalink_sign(text)):
            texts.append(text)
    return as_title("".join(texts))
