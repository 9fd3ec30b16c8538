"""The tokens of a page's URL."""

import re
from urllib.parse import unquote

from netcopy.parse import filetypes, tokenizer, urls

_EXTENSIONS = "|".join([*filetypes.BY_EXTENSION, "php", "aspx?", "jsp"])
_FILE_NAME_NOISE = re.compile(rf"(/(index|default))?\.({_EXTENSIONS})$")


def of_whole(url: str) -> list[str]:
    """The words that someone chose: not the public suffix, extension or parameter names."""
    if urls.is_file(url):  # a whole path would soon be taken for keyword stuffing
        return tokenizer.tokens(unquote(" ".join(_FILE_NAME_NOISE.sub("", url).split("/")[-3:])))
    host = urls.host(url).removeprefix("www.")
    if urls.is_address(host):
        host = ""
    elif "." in (domain := urls.domain(url)):
        host = host.removesuffix(domain[domain.index(".") :])
    path, _, query = urls.target(url).partition("?")
    values = re.sub(r"[^&;=]*=|\+", " ", query)
    text = unquote(f"{host.replace('.', ' ')} {_FILE_NAME_NOISE.sub('', path)} {values}")
    return tokenizer.tokens(text)


def of_last_segment(url: str) -> list[str]:
    path = _FILE_NAME_NOISE.sub("", urls.path(url)).rstrip("/")
    return tokenizer.tokens(unquote(path.rpartition("/")[2]))
