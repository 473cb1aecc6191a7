from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from django.utils import timezone

from coverage_hub.web.trend import round_ticks


class DailyChart:
    """A percentage for each day up to today. Places are in percent of the plot, as in `trend.Chart`."""

    def __init__(self, values: Sequence[float]) -> None:
        self.last_day = timezone.now().date()
        self.first_day = self.last_day - timedelta(len(values) - 1)
        ticks = round_ticks(min(values), max(values))
        self._values, self._low, self._high = values, ticks[0], ticks[-1]
        self.ticks = [(f"{tick:g}%", self._y(tick)) for tick in ticks]
        self.width = round(100 / len(values), 2)
        places = [(round(100 * (n + 0.5) / len(values), 2), self._y(value)) for n, value in enumerate(values)]
        self.line = " ".join(f"{x},{y}" for x, y in places)
        self.area = f"{places[0][0]},100 {self.line} {places[-1][0]},100"

    @property
    def days(self) -> Iterator[tuple[date, str, float]]:
        """Each with its percentage in words, and where its column starts."""
        for n, value in enumerate(self._values):
            yield self.first_day + timedelta(n), f"{value:.2f}%", round(100 * n / len(self._values), 2)

    def _y(self, value: float) -> float:
        return round(100 * (self._high - value) / (self._high - self._low), 2)
