"""Holds back a lease's changed pages until it is clear that they are not one interstitial.

As a rule the next page shows that, by being unchanged or by changing in its own way. Otherwise
control pages are asked for: stored pages of the host, whether due or not.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from netcopy.crawler.fetch_result import FetchResult
from netcopy.crawler.interstitial_signs import Signs
from netcopy.frontier.tasks import Task

_MAX_ALIKE = 3
_MAX_HELD = 10
_ENOUGH_CONTROLS = 2
_MAX_CONTROLS = 4


@dataclass
class InterstitialGuard:
    controls: Sequence[Task]
    ask: Callable[[Task], FetchResult | None]  # for a control page; None if that cannot be done
    accept: Callable[[FetchResult], None]
    reject: Callable[[FetchResult, Signs], None]
    held: list[FetchResult] = field(default_factory=list)
    found: Signs | None = None  # the interstitial that covers the whole host
    _partial: list[Signs] = field(default_factory=list)  # those that cover some of its pages
    _answers: dict[int, FetchResult | None] = field(default_factory=dict)  # of the controls

    def check_again(self) -> None:
        """For a host that had an interstitial: new pages have no copy that would show it."""
        for answer in self._control_answers(set()):
            if answer.signs and answer.signs.is_changed:
                self._is_interstitial([answer], answer.signs)
                return
            if not (answer.signs and answer.signs.is_known):  # a stored login page shows nothing
                return

    def take(self, result: FetchResult) -> None:
        """Sooner or later, each result is either accepted or rejected."""
        if result.signs or (result.task.has_good_copy and result.visit.confirmed):
            self._release_unlike(result)
        if self.found:
            self.reject(result, self.found)
        elif result.signs is None:
            self.accept(result)
        else:
            self.held.append(result)
            if len(self._held_like(result.signs)) >= _MAX_ALIKE:
                self._decide(result)
            elif len(self.held) > _MAX_HELD:
                self._decide(self.held[0])

    def settle(self) -> None:
        """Decide on all that is held."""
        while self.held:
            self._decide(self.held[0])

    def _release_unlike(self, witness: FetchResult) -> None:
        """A page of a known kind waits on, as its interstitial may spare some pages."""
        for result in list(self.held):
            signs = result.signs
            if signs is None or signs.is_known or _shows(witness, signs):
                continue
            if len(alike := self._held_like(signs)) > 1:
                self._decide(result)
            elif alike:
                self.held.remove(result)
                self.accept(result)

    def _held_like(self, signs: Signs) -> list[FetchResult]:
        return [each for each in self.held if _shows(each, signs)]

    def _decide(self, first: FetchResult) -> None:
        """On a held result, and on those that resemble it."""
        assert first.signs
        alike = self._held_like(first.signs)
        signs = max((each.signs or first.signs for each in alike), key=lambda it: it.is_certain)
        is_interstitial = self._is_interstitial(alike, signs)
        for result in list(self.held) if self.found else alike:
            self.held.remove(result)
            if is_interstitial:
                self.reject(result, self.found or result.signs or signs)
            else:
                self.accept(result)

    def _is_interstitial(self, alike: list[FetchResult], signs: Signs) -> bool:
        """One of an unknown kind must cover the host, since pages are also retired alike."""
        if any(map(signs.resembles, self._partial)):
            return True
        if len(alike) == 1 and not (signs.is_drastic or (signs.is_known and signs.is_short)):
            return False
        covered, is_open = list(alike), False
        for answer in self._control_answers({each.task.page_id for each in alike}):
            if not (answer.signs and _shows(answer, signs)):
                is_open = True
            elif answer.signs.is_changed:
                covered.append(answer)
            elif not signs.is_known and answer.task.depth == 0:
                is_open = True  # the front page stands in for retired ones
            if is_open and not signs.is_known:
                return False
            is_clear = signs.is_certain or _were_distinct(covered)
            if is_clear and (is_open or len(covered) - len(alike) >= _ENOUGH_CONTROLS):
                break
        if not (signs.is_certain or _were_distinct(covered)):
            return False
        if is_open:
            self._partial.append(signs)
        else:
            self.found = signs
        return True

    def _control_answers(self, seen: set[int]) -> Iterator[FetchResult]:
        """Each control is asked for once in a lease. An error shows nothing, and is left out."""
        unseen = [control for control in self.controls if control.page_id not in seen]
        for control in unseen[:_MAX_CONTROLS]:
            if control.page_id not in self._answers:
                self._answers[control.page_id] = self.ask(control)
            answer = self._answers[control.page_id]
            if answer and (answer.signs or answer.visit.confirmed or answer.redirect):
                yield answer


def _shows(result: FetchResult, signs: Signs) -> bool:
    return result.signs is not None and result.signs.resembles(signs)


def _were_distinct(results: list[FetchResult]) -> bool:
    """Copies of one page change together, and so do pages that differ only in numbers."""
    old_titles = {each.task.title for each in results}
    new_titles = {each.signs.title for each in results if each.signs}
    return len({each.task.fingerprint for each in results}) > 1 or len(old_titles) > len(new_titles)
