"""The tokenizer for pages. search/tokenizer.sql splits queries by the same rules.

Letters are given by code point, so that no locale or Unicode version can make the two differ.
"""

import re
import unicodedata
from functools import partial

_LETTERS = (
    "0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af\u0300-\u0373\u0386\u0388-\u0556\u0560-\u0588"
    "\u0591-\u05bd\u05d0-\u05f2\u0620-\u0669\u066e-\u06d3\u06d5-\u0963\u0966-\u0dff\u0f40-\u0fbc"
    "\u10a0-\u135f\u13a0-\u166c\u1800-\u1fff\u2c00-\u2dff\ua000-\uabff\U00010000-\U0001cfff"
)
# Scripts that put no spaces between words.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
)
_WORD_TEMPLATE = (
    r"[_{0}][_{0}]*+(?:(?=[.+#])(?:\.[_{0}]++)*(?:\+\+(?=[0-9])|(?:\+\+|#)(?![_{0}])|)|)"
)
# The dash of a command's option, as in `rebase -i`, is part of the token.
_OPTION_DASH = r"""-(?<![^\s(\[|,"'`‘“]-)(?=[A-Za-z])"""
_WORD = f"(?:{_OPTION_DASH})?{_WORD_TEMPLATE.format(_LETTERS)}"
_has_option = re.compile(_OPTION_DASH).search
_find_words = re.compile(_WORD).findall
# Most text is ASCII without `+`, `#` or an option. Its tokens are what is left between spaces once
# all signs are blanked, but for the dots within words. That is faster than the pattern.
_blank_outer_dots = partial(re.compile(r"(?a)\.(?:(?!\w)|(?<!\w\.))").sub, " ")
_BLANK_SIGNS = "".join(c if c.isalnum() or c in "._" else " " for c in map(chr, range(128)))
_find_runs_and_words = re.compile(f"([{_UNSPACED}]+)|({_WORD})").findall
_has_unspaced = re.compile(f"[{_UNSPACED}]").search
_split_identifier = re.compile(
    r"[._-]|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
).split

_NUMBERED = re.compile(r"([A-Za-z]{3,})(?:[0-9]{1,4}|([0-9]+(?:\.[0-9]+)+))")

_MAX_TOKEN_LENGTH = 80
_MAX_SEGMENTS = 10
_MAX_PARTS = 40


def tokens(text: str) -> list[str]:
    """Words and identifiers as written. A run without spaces gives character bigrams."""
    if text.isascii() and not ("+" in text or "#" in text or ("-" in text and _has_option(text))):
        return (_blank_outer_dots(text) if "." in text else text).translate(_BLANK_SIGNS).split()
    text = unicodedata.normalize("NFKC", text)
    if not _has_unspaced(text):
        return _find_words(text)
    found = []
    for run, word in _find_runs_and_words(text):
        found += [run[i : i + 2] for i in range(max(len(run) - 1, 1))] if run else [word]
    return found


def separate(found: list[str]) -> list[str]:
    """Tokens as the words that a reader would count: identifiers come apart, bigrams halve."""
    pairs = [token for token in found if _has_unspaced(token)]
    spaced = [token for token in found if not _has_unspaced(token)]
    return [word for token in spaced for word in _split_identifier(token) if word] + pairs[::2]


def spelling(token: str) -> str:
    return token.lower()[:_MAX_TOKEN_LENGTH]


def parts(token: str) -> list[str]:
    """The other spellings that find a token: `os.path.join` has `join`, `os.path` and more."""
    if not token.isascii() and _has_unspaced(token):
        return list(token) if len(token) > 1 else []
    if (token.isalpha() and token[1:].islower()) or token.isdigit():
        return []
    segments = token.removeprefix("-").split(".")
    found = []
    if token.strip("0123456789."):  # 3.14 is not about 14
        found += _split_identifier(token) + segments
    if len(segments) <= _MAX_SEGMENTS:
        for cut in range(2, len(segments)):
            found += [".".join(segments[:cut]), ".".join(segments[-cut:])]
    if numbered := _NUMBERED.fullmatch(token):  # iPhone15, python3.11
        found += numbered.groups("")
    if set(map(len, segments)) == {1} and token[0].isalpha():  # U.S.A.
        found.append("".join(segments))
    if len(bare := token.rstrip("+#")) > 2:  # Notepad++ is a Notepad, but C++ is not C
        found.append(bare)
    distinct = dict.fromkeys(["", spelling(token), *map(spelling, found)])
    return list(distinct)[2 : 2 + _MAX_PARTS]
