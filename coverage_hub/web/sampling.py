"""Thinning a long series for a chart, without losing a dip, a peak or a failure."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MOST_POINTS = 60
_BUCKETS = MOST_POINTS // 2


def sample(values: NDArray[np.float64], failures: Sequence[int] = ()) -> list[int]:
    """The indexes of both ends, of each bucket's lowest and highest value, and of the failures.

    If the failures alone would crowd the chart, each bucket keeps its lowest one.
    """
    if len(values) <= MOST_POINTS:
        return list(range(len(values)))
    failed = np.zeros(len(values), bool)
    failed[list(failures)] = True
    kept = {0, len(values) - 1, *(failures if len(failures) <= MOST_POINTS else ())}
    for bucket in np.array_split(np.arange(len(values)), _BUCKETS):
        kept |= {bucket[values[bucket].argmin()], bucket[values[bucket].argmax()]}
        if len(among := bucket[failed[bucket]]):
            kept.add(among[values[among].argmin()])
    return sorted(map(int, kept))
