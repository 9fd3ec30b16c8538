"""What answers say of a site. Nothing here does any I/O."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from netcopy.fetch import Cause, FetchError, Response, status_in_words
from netcopy.parse import urls

_LABELS = {
    Cause.DNS: "DNS",
    Cause.REFUSED: "refused",
    Cause.UNREACHABLE: "unreachable",
    Cause.TLS: "TLS",
    Cause.TIMEOUT: "time-out",
    Cause.BROKEN: "broken answer",
}


class Health(StrEnum):
    UP = auto()
    DOWN = auto()
    UNKNOWN = auto()


class Connectivity(Enum):
    """What the references say of our own connection."""

    WORKING = auto()
    NO_ANSWER = auto()
    NO_REFERENCE = auto()


class Answer(NamedTuple):
    detail: str
    status: int | None = None
    cause: Cause | None = None
    latency: float | None = None
    retry_after: float | None = None
    redirects_to: str | None = None
    certificate_expires_at: float | None = None
    is_missing: bool = False  # a 404 or a 410, for a URL that must exist

    @classmethod
    def of(cls, response: Response, *, must_exist: bool = False) -> "Answer":
        status = response.status
        detail = f"5xx: {status_in_words(status)}" if status >= 500 else status_in_words(status)
        pause = response.retry_after if status in (429, 503) else None
        location = response.location if 300 <= status < 400 else None
        target = location and urls.resolve(location, response.url)
        expiry, is_missing = response.certificate_expires_at, must_exist and status in (404, 410)
        return cls(detail, status, None, response.latency, pause, target, expiry, is_missing)

    @classmethod
    def from_error(cls, error: FetchError) -> "Answer":
        label, words = _LABELS.get(error.cause, ""), str(error)
        return cls(words if label in words else f"{label}: {words}", cause=error.cause)

    @property
    def is_up(self) -> bool:
        """A server that turns us away (401, 403, 404, 429) is there to do so."""
        return self.status is not None and self.status < 500 and not self.is_missing

    @property
    def is_local_failure(self) -> bool:
        """Our own guard, proxy or demands on TLS stood in the way."""
        return self.cause is not None and self.cause not in _LABELS


class Verdict(NamedTuple):
    health: Health
    detail: str
    latency: float | None = None
    certificate_expires_at: float | None = None


def judge(answer: Answer, connectivity: Connectivity, *, through_proxy: bool) -> Verdict:
    """The verdict on the last try of a round."""
    if answer.is_up:
        return Verdict(Health.UP, answer.detail, answer.latency)
    if answer.is_missing:
        return Verdict(Health.DOWN, answer.detail)
    if answer.is_local_failure:
        return Verdict(Health.UNKNOWN, answer.detail)
    if connectivity is Connectivity.NO_ANSWER:
        return Verdict(Health.UNKNOWN, f"{answer.detail}, but no reference answered well either")
    # A proxy gives a 5xx of its own when it cannot get through.
    from_the_site = (answer.status or answer.cause == Cause.REFUSED) and not through_proxy
    if connectivity is Connectivity.NO_REFERENCE and not from_the_site:
        return Verdict(Health.UNKNOWN, f"{answer.detail}, and there is no reference to ask")
    return Verdict(Health.DOWN, answer.detail)
