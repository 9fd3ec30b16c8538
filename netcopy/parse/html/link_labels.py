"""All that a page's links are called: also by tooltips and icons, and in closed menus."""

from collections.abc import Callable, Iterator

from netcopy.parse.cleaning import clean_text
from netcopy.parse.headers import Headers
from netcopy.parse.html.elements import Attributes
from netcopy.parse.html.metadata import Metadata
from netcopy.parse.html.parser import Target, decode_source, parse_events

_LABELS = ("aria-label", "title", "alt")


def link_labels(url: str, body: bytes, headers: Headers) -> Iterator[tuple[str, str]]:
    """Pairs of a target and a label."""
    utf8, encoding = decode_source(body, headers)
    found = parse_events(utf8, lambda: _Labels(Metadata(headers)))
    resolver = found.metadata.resolver(url, encoding)
    for reference, label in found.labels:
        if (label := clean_text(label)) and (target := resolver.resolve_outlink(reference)):
            yield target, label


class _Labels(Target):
    def __init__(self, metadata: Metadata) -> None:
        super().__init__()
        self.metadata = metadata
        self.labels: list[tuple[str, str]] = []
        self._reference: str | None = None
        self._pieces: list[str] = []

    def open(self, tag: str, attributes: Attributes) -> Callable[[], None] | None:
        if tag in ("base", "meta"):
            self.metadata.add(tag, attributes)
        if is_link := tag in ("a", "area") and "href" in attributes:
            self._end_link()  # links do not nest
            self._reference = attributes["href"]
        if self._reference is not None:
            self.labels += [(self._reference, attributes[n]) for n in _LABELS if n in attributes]
        return self._end_link if is_link else None

    def data(self, text: str) -> None:
        if self._reference is not None:
            self._pieces.append(text)

    def _end_link(self) -> None:
        if self._reference is not None:
            # Each piece too, since an icon font's ligature or a user's name may stand beside it.
            texts = {"".join(self._pieces), *self._pieces}
            self.labels += [(self._reference, text) for text in texts]
        self._reference, self._pieces = None, []
