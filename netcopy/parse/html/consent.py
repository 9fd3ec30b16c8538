"""Finds cookie-consent banners, which say nothing of the page that they cover.

In doubt it is no banner: an indexed banner does less harm than a lost section.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from netcopy.parse.html.elements import Attributes
from netcopy.parse.page import Block

_MAY_BE_BANNER = re.compile(
    "cookie|consent|gdpr|dialog|onetrust|didomi|usercentrics|truste|qc-cmp|osano|klaro|iubenda"
    "|termly|tarteaucitron|cc-window|cc-banner|cc-main"
)
# Names such as has-cookie-banner and tag-consent say something else of their element.
_STATE_OR_TAG = re.compile(r"(?<!\S)(has|with|no|show|tag|category|topic|page)[-_]\S*")
_NAMED_BANNER = re.compile(
    r"(cookies?|consent|gdpr|cc)[-_ ]*(banner|bar|notice|notification|popup|modal|dialog|window"
    r"|message|warning|alert|overlay|sdk)"
)
_SUBJECT = re.compile(r"(?i)cookie|consent|einwillig|куки|クッキー")
_DECLARATION = re.compile(
    r"(?i)\b(we|site|website|partners) (\w+ )?(uses?|stores?) (\w+ ){0,3}cookies"
    r"|\b(agree|consent) to (the|our) \w+ of cookies"
    r"|(verwende|nutz|benutz)\w+ (\w+ )?cookies|(utili[sz]|usa|gebruik)\w* (\w+ )?cookie"
)
_ACCEPT = re.compile(
    r"(?i)\b(accept|agree|allow|reject|decline|got it|understand|understood|ok|okay|akzeptieren"
    r"|zustimmen|ablehnen|einverstanden|verstanden|accepter?|refuser|aceptar|acepto|accetta"
    r"|accetto|aceitar|accepteren|akkoord|принять|согласен)\b|同意"
)
_MAX_BUTTON_TEXT = 50
_MAX_DECLARATION = 600
_MAX_BANNER_TEXT = 3000


class Region(NamedTuple):
    """An element that may be a banner, and the blocks in it."""

    label: str
    blocks: range


def banner_label(tag: str, attributes: Attributes) -> str:
    """An element's names, if they hint at a banner."""
    get = attributes.get
    label = f"{tag} {get('id', '')} {get('class', '')} {get('role', '')} {get('aria-label', '')}"
    return _hinting_label_cached(label) if len(label) < 200 else _hinting_label(label)


def _hinting_label(names: str) -> str:
    label = names.lower()
    if not _MAY_BE_BANNER.search(label):
        return ""
    label = _STATE_OR_TAG.sub("", label)
    return label if _MAY_BE_BANNER.search(label) else ""


_hinting_label_cached = lru_cache(maxsize=4096)(_hinting_label)  # a site has few class names


def is_button(tag: str, attributes: Attributes) -> bool:
    if tag == "input":
        return attributes.get("type", "").lower() in ("button", "submit")
    if tag == "button" or ("role" in attributes and attributes["role"].lower() == "button"):
        return True
    if tag == "a" and "class" in attributes:
        classes = attributes["class"].lower()
        if "btn" in classes or "button" in classes or "accept" in classes or "agree" in classes:
            return True
    return tag == "a" and attributes.get("href", "#") in ("#", "javascript:;", "javascript:void(0)")


def accepts(button_text: str) -> bool:
    """Whether a button answers a request for consent, either way."""
    return bool(_ACCEPT.search(button_text)) and len(button_text.strip()) <= _MAX_BUTTON_TEXT


def banner_blocks(blocks: Sequence[Block], regions: list[Region], buttons: set[int]) -> set[int]:
    """By number. `buttons` are the numbers of the blocks with a button that `accepts`."""
    found = {n for region in regions if _is_banner(region, blocks, buttons) for n in region.blocks}
    for last in buttons.intersection(range(len(blocks))) if buttons else ():
        # Without a telling name, it is a declaration that is followed by a button to accept it.
        before = range(max(last - 2, 0), last + 1)
        first = next((n for n in before if _is_declaration(blocks[n])), last + 1)
        if not any(block.heading for block in blocks[first + 1 : last + 1]):
            found.update(range(first, last + 1))
    return found if len(found) < len(blocks) else set()


def _is_declaration(block: Block) -> bool:
    return len(block.text) <= _MAX_DECLARATION and bool(_DECLARATION.search(block.text))


def _is_banner(region: Region, blocks: Sequence[Block], buttons: set[int]) -> bool:
    """A cookie policy, or a manual's section on consent, has such a name too."""
    if len(region.blocks) > _MAX_BANNER_TEXT:
        return False
    own = [blocks[number] for number in region.blocks]
    text, headings = " ".join(block.text for block in own), {block.heading for block in own} - {0}
    if len(text) > _MAX_BANNER_TEXT or 1 in headings or not _SUBJECT.search(text):
        return False
    if not buttons.isdisjoint(region.blocks):
        return True
    if len(text) > _MAX_DECLARATION:
        return False
    is_named, declares = bool(_NAMED_BANNER.search(region.label)), bool(_DECLARATION.search(text))
    if headings:
        return is_named and declares and not region.label.startswith("section")
    return is_named or (declares and "consent" in region.label)
