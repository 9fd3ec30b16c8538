"""What netcopy adds to a WARC file so that it holds a whole archive. Other tools ignore it."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from netcopy.frontier.tasks import Cause, State

# Fields of a response record.
DUE_DATE = "Netcopy-Due-Date"  # see `version.due_at`
REPEATS = "Netcopy-Repeats-Payload"  # a version of its own, though the last had the same bytes

# Before the URL of a resource record that holds the rendering of the next response. Under the
# page's own URL, replay tools would take it for a capture.
RENDERING = "urn:rendered:"

WARC_FIELDS = "application/warc-fields"  # the one type of metadata that replay tools do not index
_PAGE_FIELD = b"netcopy-page: "

_Time = Annotated[datetime, Meta(tz=True)]
_Text = Annotated[str, Meta(pattern="^[^\0]*$")]
_Share = Annotated[float, Meta(ge=0, le=1)]


class PageState(Struct, omit_defaults=True):
    """What is known of a page besides its versions. It travels in a metadata record."""

    state: State
    as_of: _Time | None = None  # its last capture
    role: Literal["page", "asset"] | None = None
    cause: Cause | None = None
    reason: _Text | None = None
    http_status: Annotated[int, Meta(ge=0, le=999)] | None = None
    depth: Annotated[int, Meta(ge=0, le=1_000_000)] | None = None
    sitemap_priority: _Share | None = None
    listed_publication: _Time | None = None
    fetched_at: _Time | None = None
    changed_at: _Time | None = None
    redirect_url: _Text | None = None
    redirect_is_permanent: bool | None = None
    redirected_at: _Time | None = None
    category: _Text | None = None
    relevance: _Share | None = None
    trapper: bool = False

    def to_block(self) -> bytes:
        return _PAGE_FIELD + msgspec.json.encode(self) + b"\r\n"

    @classmethod
    def from_block(cls, block: bytes) -> "PageState | None":
        """None for other tools' metadata. Raises ValueError."""
        if not block.startswith(_PAGE_FIELD):
            return None
        return msgspec.json.decode(block.removeprefix(_PAGE_FIELD), type=cls)
