"""A guess at the encoding of bytes that are not Unicode and have no credible label."""

import codecs
import re

from netcopy.parse.encodings import WESTERN, codec

_CENTRAL = ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ")
# The letters beyond ASCII of each language that an encoding serves. A tie goes to the first.
_ALPHABETS = {
    WESTERN: (
        "àâçéèêëîïôœùûü",
        "äöüßé",
        "áéíñóúü",
        "áàâãçéêíóôõú",
        "àèéìòù",
        "àçéèíïòóúü",
        "åäöæøé",
        "áðéíóúýþæö",
    ),
    "windows-1250": _CENTRAL,
    "iso-8859-2": _CENTRAL,
    "windows-1254": ("âçğıİîöşü",),
    "windows-1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
}
_SIGNS = "\xa0\xad¡¿«»‘’‚“”„–—…•·§©®™°ºª£€×"
# What browsers are willing to guess. Rarer encodings win more wrong guesses than right ones.
_OTHER_SCRIPTS = (
    *("windows-1251", "koi8-r", "windows-1253", "windows-1255", "windows-1256", "windows-874"),
    *("gbk", "big5", "shift_jis", "euc-jp", "euc-kr"),
)
_SAMPLE = 16_384
_ASCII = bytes(range(128))
_HIGH_RUN = re.compile(rb"[\xc0-\xff][\x80-\xff]{3,}")
_TELLING_WORD = re.compile(rb"(?<![^\s<>])[^\s<>\x80-\xff]*+[\x80-\xff][^\s<>]*+")


def detect(body: bytes) -> str:
    if body.isascii():
        return "iso-2022-jp" if b"\x1b$B" in body else WESTERN
    # Markup and English would drown the evidence.
    sample = b" ".join(_TELLING_WORD.findall(body))
    if len(sample) > _SAMPLE:
        sample = sample[:_SAMPLE].rsplit(b" ", 1)[0]
    latin, fit = _best_latin(sample.translate(None, _ASCII))
    if fit >= 0.9 and not is_another_script(sample):
        return latin
    accents_are_sparse = 3 * len(sample.translate(None, _ASCII)) < len(sample)
    return WESTERN if accents_are_sparse else _best_other_script(sample) or WESTERN


def is_another_script(body: bytes) -> bool:
    """Latin words have an accent here and there. Read as Latin, others look like "Ïðèâåò"."""
    in_runs = sum(map(len, _HIGH_RUN.findall(body)))
    return in_runs >= 16 and 2 * in_runs >= len(body.translate(None, _ASCII))


def _best_latin(accents: bytes) -> tuple[str, float]:
    """The encoding in which most of these bytes are one language's letters, and their share.

    charset-normalizer tells scripts apart well, but takes short French for Czech.
    """
    fits = (
        (encoding, 1 - len(accents.translate(None, _bytes_of(alphabet, encoding))) / len(accents))
        for encoding, alphabets in _ALPHABETS.items()
        for alphabet in alphabets
    )
    return max(fits, key=lambda fit: fit[1]) if accents else (WESTERN, 1.0)


def _bytes_of(alphabet: str, encoding: str) -> bytes:
    return codec(encoding).encode(alphabet + alphabet.upper() + _SIGNS, "ignore")[0]


def _best_other_script(sample: bytes) -> str | None:
    import charset_normalizer  # slow to load, and few pages need it

    names = {codec(name).name: name for name in _OTHER_SCRIPTS}
    best = charset_normalizer.from_bytes(
        sample, cp_isolation=list(names), preemptive_behaviour=False
    ).best()
    return names.get(codecs.lookup(best.encoding).name) if best else None
