"""Tells a listing of source code from a page that explains code, by how rare prose is in it."""

import re

_MIN_CHARACTERS = 1000
_CODE_SIGN = re.compile(r"[=;]|\):|\.[a-z_]")  # prose about code has underscores and brackets too
_MIN_SIGN_DENSITY = 0.008  # for each character of a block that is code
_MIN_CODE_SHARE = 0.75  # of the page's characters
_MIN_RUN = 120  # characters; a reference page has much code too, but in short blocks


def is_listing(own_text: str) -> bool:
    """`own_text` has a line for each block, and no boilerplate."""
    if len(own_text) < _MIN_CHARACTERS:
        return False
    long_blocks = [block for block in own_text.split("\n") if len(block) >= _MIN_RUN]
    spare = sum(map(len, long_blocks)) - _MIN_CODE_SHARE * len(own_text)
    for block in long_blocks:
        if spare < 0:
            break
        if len(_CODE_SIGN.findall(block)) < _MIN_SIGN_DENSITY * len(block):
            spare -= len(block)
    return spare >= 0
