"""Running an errand, and deciding when to try it again."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache, cached_property
from typing import TypeVar

from django.utils import timezone

from coverage_hub.forges import links
from coverage_hub.forges.models import Errand, Link
from coverage_hub.forges.remote.api import Api
from coverage_hub.forges.remote.errors import ForgeError, OutageError, TemporaryError
from coverage_hub.work import lanes, leases

LONGEST_DELAY = timedelta(minutes=10)
TWO_DAYS_OF_TRIES = 300

E = TypeVar("E", bound=Errand)


class Visit:
    """One errand's dealings with the forge, which is not called until there is something to ask."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.reached = False
        self.pull = cache(lambda number: self.api.pull(number))

    @cached_property
    def api(self) -> Api:
        api = links.reach(self.link)
        self.reached = True
        return api


def register(
    model: type[E],
    run: Callable[[E, Visit], object],
    *,
    tries: int = TWO_DAYS_OF_TRIES,
    then: Callable[[E], None] = lambda row: None,
) -> None:
    """An outage uses up no `tries`. `then` runs in the transaction that ends the errand, however that went."""

    def attempt(row: E) -> None:
        if not (link := links.link_of(row.repository)):
            return conclude(row)
        visit = Visit(link)
        try:
            run(row, visit)
        except TemporaryError as error:
            until = error.until if isinstance(error, OutageError) else None
            if not visit.reached:
                return conclude(row, str(error), row.failures, until)
            if isinstance(error, OutageError):
                until = links.pause(link.forge, error)
            if row.failures + 1 >= tries:
                return conclude(row, str(error), row.failures + 1)
            soonest = timezone.now() + links.backoff(row.failures, LONGEST_DELAY)
            return conclude(row, str(error), row.failures + 1, max(soonest, until or soonest))
        except ForgeError as error:
            return conclude(row, str(error))
        return conclude(row)

    def conclude(row: E, error: str = "", failures: int = 0, again_at: datetime | None = None) -> None:
        with leases.completing(row, again_at=again_at):
            model._default_manager.filter(pk=row.pk).update(error=error, failures=failures)
            if again_at is None:
                then(row)

    lanes.register(
        model, attempt, lambda row: conclude(row, "The hub tried this several times and failed. Its log says why.")
    )
