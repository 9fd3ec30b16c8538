"""Markdown with its front matter. Office files are read by way of it too."""

import re
import tomllib
from contextlib import suppress

import cmarkgfm
import yaml

from netcopy.parse.charset import decode
from netcopy.parse.cleaning import clean_title
from netcopy.parse.dates import parse_publication_date
from netcopy.parse.documents.messages import MAX_CHARACTERS, Part, Task
from netcopy.parse.headers import primary_language
from netcopy.parse.html.extractor import extract
from netcopy.parse.html.fragments import Slugs
from netcopy.parse.page import Block

_FRONT_MATTER = re.compile(
    r"(?s)\s*(---|\+\+\+)[ \t]*\r?\n(.{0,50000}?)\n(?:\1|\.\.\.)[ \t]*\r?$", re.M
)
_DATE_KEYS = ("date", "published", "published_at", "publishdate", "pubdate", "created", "modified")
_OPTIONS = cmarkgfm.Options.CMARK_OPT_UNSAFE  # raw HTML is kept, as it is only parsed


def read(task: Task) -> Part:
    return from_text(decode(task.body, task.headers))


def from_text(text: str) -> Part:
    fields, text = _split_front_matter(text)
    html = cmarkgfm.markdown_to_html_with_extensions(
        text[:MAX_CHARACTERS], _OPTIONS, ["table", "autolink", "strikethrough", "tagfilter"]
    )
    page = extract("http://document.invalid/", html.encode(errors="replace"), ())
    _anchor_headings(page.blocks)
    dates = (parse_publication_date(fields.get(key, "")) for key in _DATE_KEYS)
    return Part(
        title=clean_title(fields.get("title", "")),
        heading=page.first_heading(),
        published_at=next(filter(None, dates), None),
        language=primary_language(fields.get("lang") or fields.get("language", "")),
        blocks=page.blocks,
        links=page.raw_links,
        html=html,
        is_cut_short=len(text) > MAX_CHARACTERS,
    )


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Text between two rules that is no mapping is not front matter."""
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    fields: object = None
    with suppress(yaml.YAMLError, tomllib.TOMLDecodeError):
        is_toml = found[1] == "+++"
        fields = tomllib.loads(f"{found[2]}\n") if is_toml else yaml.load(found[2], yaml.BaseLoader)
    if fields is None:  # as with `title: Plums: a guide`, which many generators let pass
        fields = dict(re.findall(r"(?m)^(\w+) *[:=] *(.*)", found[2])) or None
    if not isinstance(fields, dict):
        return {}, text
    scalars = {k.lower(): str(v) for k, v in fields.items() if not isinstance(v, list | dict)}
    return scalars, text[found.end() :]


def _anchor_headings(blocks: list[Block]) -> None:
    anchor, slugs = "", Slugs()
    for block in blocks:
        if block.heading:
            anchor = slugs.take(block.text)
        block.anchor = anchor or block.anchor
