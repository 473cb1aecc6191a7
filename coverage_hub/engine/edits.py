"""How one text became another, as git would report it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pygit2 import Patch
from pygit2.enums import DiffOption


class Hunk(NamedTuple):
    removed: range
    added: range


@dataclass(frozen=True)
class Edits:
    old: list[bytes]
    new: list[bytes]
    hunks: list[Hunk]

    @classmethod
    def between(cls, before: bytes, after: bytes) -> "Edits":
        old, new = split_lines(before), split_lines(after)
        patch = Patch.create_from(
            b"\n".join([*old, b""]),
            b"\n".join([*new, b""]),
            flag=DiffOption.INDENT_HEURISTIC | DiffOption.FORCE_TEXT,
            context_lines=0,
        )
        hunks = [
            Hunk(_span(hunk.old_start, hunk.old_lines), _span(hunk.new_start, hunk.new_lines)) for hunk in patch.hunks
        ]
        return cls(old, new, hunks)

    def follow(self, old_line: int) -> int | None:
        """Where a line of the old text is in the new one; None if it was removed or edited."""
        before = bisect_right(self.hunks, old_line, key=lambda hunk: hunk.removed.start)
        if not before:
            return old_line
        removed, added = self.hunks[before - 1]
        return None if old_line in removed else old_line - removed.stop + added.stop

    def follow_all(self, old_lines: NDArray[np.integer]) -> NDArray[np.int64]:
        """As `follow`, with 0 for None."""
        rows = [(0, 0, 0), *((old.start, old.stop, new.stop - old.stop) for old, new in self.hunks)]
        starts, stops, shifts = np.array(rows).T
        hunk = starts.searchsorted(old_lines, "right") - 1
        return np.where(old_lines < stops[hunk], 0, old_lines + shifts[hunk])

    def added(self) -> Iterator[int]:
        return (line for hunk in self.hunks for line in hunk.added)


def split_lines(source: bytes) -> list[bytes]:
    """A file's lines, whatever its line ends and with no byte order mark."""
    return source.removeprefix(b"\xef\xbb\xbf").splitlines()


def _span(start: int, count: int) -> range:
    # An empty side of a hunk names the line before it.
    return range(start, start + count) if count else range(start + 1, start + 1)
