"""Does to a page's markup what its scripts and plug-ins would have done to show it."""

import re
from collections.abc import Iterator, Sequence

from netcopy.parse.assets import LAZY_ATTRIBUTES
from netcopy.parse.html.tokens import EndTag, StartTag, Token

_IMAGE_FILE = re.compile(r"(?i)^data:image/|\.(?:svgz?|png|jpe?g|gif|webp|avif|bmp|ico)(?:[?#]|$)")
_SETS_MEDIA = re.compile(r"""\bmedia\s*=\s*(["'])(.*?)\1""")
# What lazysizes and vanilla-lazyload call an image before it has loaded, and after.
_LOADED_CLASSES = {"lazyload": "lazyloaded", "lazy": "lazy loaded"}


def apply(tokens: Sequence[Token]) -> Iterator[Token]:
    position = 0
    while position < len(tokens):
        token, position = tokens[position], position + 1
        if not isinstance(token, StartTag):
            yield token
        elif token.name in ("object", "embed") and (shown := _embedded(token)):
            yield from shown
            if token.name == "object" and not token.self_closing:
                position = _past_end(tokens, position, "object")  # its fallback
        else:
            if token.name == "link":
                _apply_style_sheet(token)
            elif token.name in ("img", "source", "video", "iframe") and _load_lazy(token):
                position = _past_noscript(tokens, position)
            yield token


def _apply_style_sheet(link: StartTag) -> None:
    """To load one without blocking, a page switches it on in its `onload`."""
    onload = link.attributes.get("onload", "")
    if "stylesheet" in onload:
        link.attributes["rel"] = "stylesheet"
    if media := _SETS_MEDIA.search(onload):
        link.attributes["media"] = media[2]


def _load_lazy(tag: StartTag) -> bool:
    given = tag.attributes
    loaded = {
        name: given[lazy]
        for name, lazy_names in LAZY_ATTRIBUTES.items()
        for lazy in reversed(lazy_names)
        if given.get(lazy)
    }
    if loaded and "class" in given:
        given["class"] = " ".join(_LOADED_CLASSES.get(c, c) for c in given["class"].split())
    if "src" in loaded and given.get("srcset", "").startswith("data:"):
        del given["srcset"]
    given.update(loaded)
    return bool(loaded)


def _embedded(tag: StartTag) -> list[Token]:
    """A sandbox loads no <object> or <embed>, but the same file as an image or a frame."""
    given = tag.attributes
    if not (source := given.get("data" if tag.name == "object" else "src")):
        return []
    kept = {name: value for name, value in given.items() if name not in ("data", "type")}
    if given.get("type", "").lower().startswith("image/") or _IMAGE_FILE.search(source):
        return [StartTag("img", kept | {"src": source})]
    return [StartTag("iframe", kept | {"src": source, "frameborder": "0"}), EndTag("iframe")]


def _past_noscript(tokens: Sequence[Token], position: int) -> int:
    """A lazy image is often followed by its twin for browsers without scripts."""
    for ahead, token in enumerate(tokens[position : position + 3], position + 1):
        if isinstance(token, StartTag) and token.name == "noscript":
            return _past_end(tokens, ahead, "noscript")
        if not isinstance(token, str) or token.strip():
            break
    return position


def _past_end(tokens: Sequence[Token], position: int, name: str) -> int:
    """Without an end tag nearby, nothing is skipped."""
    depth = 1
    for ahead, token in enumerate(tokens[position : position + 200], position + 1):
        if not isinstance(token, str) and token.name == name:
            depth += 1 if isinstance(token, StartTag) else -1
            if not depth:
                return ahead
    return position
