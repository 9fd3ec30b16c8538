"""Moves SVG sprites into the page that uses them.

A <use> loads only from its page's own origin, and a sandboxed page has none.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from netcopy.parse.html.parser import decode_source
from netcopy.parse.html.tokens import EndTag, StartTag, Token, tokenize
from netcopy.parse.links import LinkResolver
from netcopy.store.versions import Version

ReadAsset = Callable[[str], Version | None]

_MAX_SPRITES = 30  # for one page
_REFERENCES = ("href", "xlink:href")
_LOCAL_URL = re.compile(r"""(url\(\s*["']?#)""")
# Not display: none, under which a browser ignores gradients and clip paths.
_OUT_OF_SIGHT = {"style": "position: absolute; width: 0; height: 0", "aria-hidden": "true"}


def inline(tokens: Sequence[Token], resolver: LinkResolver, read: ReadAsset) -> Iterator[Token]:
    """The page with the sprites at its end. Their ids get a prefix, against clashes."""
    prefixes: dict[str, str] = {}
    for token in tokens:
        if isinstance(token, StartTag) and token.name == "use":
            for name in token.attributes.keys() & _REFERENCES:
                reference, _, fragment = token.attributes[name].partition("#")
                if reference and (url := resolver.resolve(reference)):
                    prefix = prefixes.setdefault(url, f"netcopy-sprite{len(prefixes)}-")
                    is_own = resolver.resolve_outlink(reference) is None
                    token.attributes[name] = f"#{'' if is_own else prefix}{fragment}"
        yield token
    for url, prefix in list(prefixes.items())[:_MAX_SPRITES]:
        if resolver.resolve_outlink(url) and (sprite := read(url)):
            own = tokenize(decode_source(sprite.body, sprite.headers)[0])
            yield StartTag("svg", _OUT_OF_SIGHT)
            yield from map(partial(_prefixed, prefix, LinkResolver(sprite.url)), own)
            yield EndTag("svg")


def _prefixed(prefix: str, resolver: LinkResolver, token: Token) -> Token:
    if isinstance(token, str):
        return _LOCAL_URL.sub(rf"\g<1>{prefix}", token)
    if isinstance(token, StartTag):
        for name, value in token.attributes.items():
            if name == "id":
                value = prefix + value
            elif name in _REFERENCES and value.startswith("#"):
                value = f"#{prefix}{value[1:]}"
            elif name in _REFERENCES:
                value = resolver.resolve(value) or value
            token.attributes[name] = _LOCAL_URL.sub(rf"\g<1>{prefix}", value)
    return token
