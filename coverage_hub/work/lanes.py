"""The kinds of work, in lanes that do not wait for each other."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, TypeVar

from django.db import close_old_connections
from django.db.models import BooleanField, ExpressionWrapper, Q

from coverage_hub.work import leases
from coverage_hub.work.models import Work
from coverage_hub.work.outages import outage_of

MOST_ATTEMPTS = 5
_CONTENDED = 10  # Rows to try before looking again, when other workers are as quick.

W = TypeVar("W", bound=Work)
logger = logging.getLogger(__name__)


@dataclass
class WorkKind(Generic[W]):
    """Both functions end in `leases.completing`. `give_up` runs once a row has raised or crashed too often."""

    model: type[W]
    run: Callable[[W], None]
    give_up: Callable[[W], None]
    last_served: int = 0  # A repository's id.

    def step(self) -> bool:
        """Work on one due row, if there is one."""
        while leases.due(self.model).exists():
            if row := self._claim_next():
                self._attempt(row)
                return True
        return False

    def _claim_next(self) -> W | None:
        """Repositories take turns, so that one's flood does not starve the others."""
        had_its_turn = ExpressionWrapper(Q(repository_id__lte=self.last_served), BooleanField())
        waiting = leases.due(self.model).order_by(had_its_turn, "repository_id", "id")
        for row_id in waiting.values_list("id", flat=True)[:_CONTENDED]:
            if row := leases.claim(self.model, row_id):
                self.last_served = row.repository_id
                return row
        return None

    def _attempt(self, row: W) -> None:
        name, started = f"{self.model.__name__} {row.pk}", time.monotonic()
        try:
            with leases.holding(row):
                if row.attempts <= MOST_ATTEMPTS:
                    logger.debug("%s begins attempt %s", name, row.attempts)
                    self.run(row)
                    logger.info("%s took %.3f s", name, time.monotonic() - started)
                else:
                    logger.error("%s is given up after %s attempts", name, MOST_ATTEMPTS)
                    self.give_up(row)
        except leases.LeaseLostError:
            logger.info("%s went to another worker", name)
        except Exception as error:
            logger.exception("%s failed on attempt %s", name, row.attempts)
            close_old_connections()
            pause = timedelta(seconds=2 ** min(row.attempts, 8) / 4)
            leases.postpone(row, pause, counts=not outage_of(error))  # An outage is not the row's fault.


LANES: defaultdict[str, list[WorkKind[Any]]] = defaultdict(list)


def register(model: type[W], run: Callable[[W], None], give_up: Callable[[W], None]) -> None:
    LANES[model.lane].append(WorkKind(model, run, give_up))


def every_kind() -> list[WorkKind[Any]]:
    return [kind for kinds in LANES.values() for kind in kinds]


def step(lane: str) -> bool:
    """Work on one row of each kind in the lane. False if there was none."""
    worked = [kind.step() for kind in LANES[lane]]
    return any(worked)
