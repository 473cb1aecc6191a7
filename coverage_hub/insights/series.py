"""Covered and relevant lines at the start of a period and at the end of each of its days, as a row for each."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Series = NDArray[np.int64]

_STORED = np.dtype("<u4")


def pack(counts: Iterable[tuple[int, int]]) -> bytes:
    return np.array(list(counts), _STORED).tobytes()


def total(packed: Iterable[bytes | memoryview], days: int) -> Series:
    summed: Series = np.frombuffer(b"".join(packed), _STORED).reshape(-1, days + 1, 2).sum(axis=0, dtype=np.int64)
    return summed
