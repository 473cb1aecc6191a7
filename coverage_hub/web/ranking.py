"""What the ranked tables share: their controls, and sparklines on one scale."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil
from typing import Self

from django.http import HttpRequest

from coverage_hub.insights.models import PERIODS
from coverage_hub.insights.ranking import FILTERS, SORTS, Standing
from coverage_hub.web import query

_DEFAULT_DAYS = 30


@dataclass(frozen=True)
class Controls:
    days: int
    sort: str
    show: str
    search: str

    periods = PERIODS
    filters = FILTERS

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        days = query.choice(request, "days", [str(each) for each in (_DEFAULT_DAYS, *PERIODS)])
        sort = query.choice(request, "sort", [*SORTS, *(f"-{each}" for each in SORTS)])
        return cls(int(days), sort, query.choice(request, "show", FILTERS), query.text(request, "q"))


class Scale:
    """Each line starts in the middle, and the same height is the same number of points in every row."""

    def __init__(self, standings: Iterable[Standing]) -> None:
        moves = (abs(value - each.percents[0]) for each in standings for value in each.percents)
        self.points = ceil(max(moves, default=0)) or 1

    def line(self, standing: Standing) -> str:
        """For a box of 100 by 100."""
        values = standing.percents
        step, height = 100 / (len(values) - 1), 50 / self.points
        return " ".join(f"{n * step:.1f},{50 - (value - values[0]) * height:.1f}" for n, value in enumerate(values))
