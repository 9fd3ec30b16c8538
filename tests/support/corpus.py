"""Pages of made-up words, so that a test can vary one thing and hold all else equal."""

import random

from tests.support.web import Reply

_NOINDEX = '<meta name="robots" content="noindex">'


def filler(seed, size=80):
    """Words that no other seed shares, and that no stemmer or thesaurus knows."""
    chance = random.Random(seed)
    return " ".join("zq" + "".join(chance.choices("bcdfghjkmpvwx", k=7)) for _ in range(size))


def page(seed, before="", after="", *, title=None, head="", lang="en", size=80):
    title = filler(f"title {seed}", 2) if title is None else title
    body = f"{before}<p>{filler(seed, size)}</p>{after}"
    return (
        f"<!doctype html><html lang={lang}><meta charset=utf-8><title>{title}</title>{head}{body}"
    )


def link(url, text="", rel=""):
    return f'<a href="{url}" rel="{rel}">{text}</a>'


def with_front(pages):
    """Adds a front page that gives each page one vote and no text, and stays out of search."""
    return {"/": Reply(_NOINDEX + "".join(map(link, pages))), **pages}
