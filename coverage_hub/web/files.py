"""A report's files, as a list or folder by folder. Sorting and filtering are done on arrays."""

import posixpath
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coverage_hub.builds import blobs
from coverage_hub.engine import config
from coverage_hub.engine.account import Kind
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.report import FileTable, Ints, ints
from coverage_hub.engine.totals import Totals

Mask = NDArray[np.bool_]

_RELEVANT, _COVERED, _HITS, _BRANCHES, _COVERED_BRANCHES = _COLUMNS = range(5)
SORTS = ("change", "name", "coverage", "relevant", "missed", "hits")


class Entry(NamedTuple):
    path: str  # A folder's ends in a slash.
    figure: Figure

    @property
    def is_folder(self) -> bool:
        return self.path.endswith("/")


@dataclass(frozen=True)
class Entries:
    """Files and folders. Entry `i` holds the table's rows from `starts[i]` up to `ends[i]`."""

    paths: Sequence[str]
    starts: Ints
    ends: Ints
    now: Ints
    before: Ints
    count_branches: bool

    def __getitem__(self, index: int) -> Entry:
        now = Totals(int(self.ends[index] - self.starts[index]), *self.now[index].tolist())
        before = Totals(1, *self.before[index].tolist()) if self.before[index].any() else None
        return Entry(self.paths[index], Figure(now, before, self.count_branches))

    def holding(self, files: Mask) -> Mask:
        running = np.append(0, np.cumsum(files))
        return running[self.ends] > running[self.starts]

    def counting(self, files: Mask, flat: "Entries") -> "Entries":
        """With each folder's figures made of these files alone."""

        def summed(counts: Ints) -> Ints:
            running = np.cumsum(np.pad(counts * files[:, np.newaxis], ((1, 0), (0, 0))), axis=0)
            return np.asarray(running[self.ends] - running[self.starts])

        return replace(self, now=summed(flat.now), before=summed(flat.before))

    def order(self, sort: str) -> Ints:
        """Indices, with the end that deserves a look first, or the other end if `sort` starts with a minus.

        Entries with no figure to sort by come last either way. Ties stay in the order of their paths.
        """
        column, direction = sort.lstrip("-"), -1 if sort.startswith("-") else 1
        key = self._key(column)
        if column == "name":
            return np.argsort(key, kind="stable")[::direction]
        return np.lexsort((direction * key, ~np.isfinite(key), self.now[:, _RELEVANT] == 0))

    def _key(self, sort: str) -> Ints | NDArray[np.float64]:
        relevant = self.now[:, _RELEVANT]
        match sort:
            case "change":  # Falls, new files, rises, then the rest.
                delta = self._share(self.now) - self._share(self.before)
                return np.where(delta == 0, np.inf, np.where(relevant > 0, np.nan_to_num(delta), np.inf))
            case "coverage":
                return self._share(self.now)
            case "relevant":
                return -relevant
            case "missed":
                return self.now[:, _COVERED] - relevant
            case "hits":
                return -self.now[:, _HITS] / np.maximum(relevant, 1)
        return ints(not path.endswith("/") for path in self.paths)

    def _share(self, counts: Ints) -> NDArray[np.float64]:
        covered = counts[:, _COVERED] + counts[:, _COVERED_BRANCHES] * self.count_branches
        whole = counts[:, _RELEVANT] + counts[:, _BRANCHES] * self.count_branches
        return np.asarray(covered / np.where(whole > 0, whole, np.nan))


class Files:
    """One report's files beside its base's. A `partial` report is one of several that the account speaks of."""

    def __init__(self, report: str, base_report: str, account: str, config_text: str, *, partial: bool = False) -> None:
        self.config = config.parse(config_text)
        self.table, self._base = (self._measured(each) for each in (report, base_report))
        changes = {file.path: file for file in blobs.account(account).files}
        paths = self.table.paths

        base_paths = (changes[path].base_path if path in changes else path for path in paths)
        base_rows = ints(self._base.index.get(path or "", -1) for path in base_paths)
        before = np.vstack([self._base.counts, np.zeros(len(_COLUMNS), np.int64)])[base_rows]
        rows = np.arange(len(paths))
        self.flat = Entries(paths, rows, rows + 1, self.table.counts, before, self.config.count_branches)

        flips = () if partial else (Kind.LOST, Kind.GAINED, Kind.FLAKY)
        flipped = {path for path, file in changes.items() if any(line.kind in flips for line in file.lines)}
        counts_differ = np.delete(self.table.counts != before, _HITS, axis=1).any(axis=1)
        self.has_base = bool(self._base.paths)
        self.source_changed = self._among({path for path, f in changes.items() if f.source_changed or f.renamed_from})
        self.coverage_changed: Mask = (counts_differ | self._among(flipped)) & self.has_base

        # Caches of the instance's own, so that they go when it does.
        self.children = lru_cache(maxsize=32)(self._children)
        self.in_component = lru_cache(maxsize=32)(self._in_component)

    @property
    def root(self) -> str:
        """The deepest folder that holds every file."""
        return _common_folder(self.table.paths[0], self.table.paths[-1]) if self.table.paths else ""

    def has_folder(self, folder: str) -> bool:
        return folder.endswith("/") and len(_rows_under(self.table, folder)) > 0

    def under(self, folder: str) -> Mask:
        rows, mask = _rows_under(self.table, folder), np.zeros(len(self.table.paths), np.bool_)
        mask[rows.start : rows.stop] = True
        return mask

    def named(self, part: str) -> Mask:
        part = part.lower()
        return np.fromiter((part in path.lower() for path in self.table.paths), np.bool_)

    def _children(self, folder: str) -> Entries:
        """A folder that holds only another is shown as that one."""
        all_paths, rows = self.table.paths, _rows_under(self.table, folder)
        paths, bounds, before = [], [rows.start], []
        while (start := bounds[-1]) < rows.stop:
            path, end, was = all_paths[start], start + 1, self.flat.before[start]
            if (slash := path.find("/", len(folder))) >= 0:
                end = _rows_under(self.table, path[: slash + 1]).stop
                path = _common_folder(path, all_paths[end - 1])
                base_rows = _rows_under(self._base, path)
                was = self._base.counts[base_rows.start : base_rows.stop].sum(axis=0)
            paths.append(path)
            bounds.append(end)
            before.append(was)
        starts, ends = ints(bounds[:-1]), ints(bounds[1:])
        now = np.add.reduceat(self.table.counts[: rows.stop], starts)
        return Entries(paths, starts, ends, now, np.array(before).reshape(now.shape), self.config.count_branches)

    def _in_component(self, name: str) -> Mask:
        if name not in self.config.components:
            return self._among(set())
        return np.fromiter(map(self.config.components[name].owns, self.table.paths), np.bool_)

    def _among(self, paths: set[str]) -> Mask:
        return np.fromiter((path in paths for path in self.table.paths), np.bool_)

    def _measured(self, report: str) -> FileTable:
        table = blobs.packed(report).table
        return table.select(self.config.measures) if self.config.ignore else table


files_of = lru_cache(maxsize=16)(Files)


def trail(folder: str) -> list[tuple[str, str]]:
    """The name and path of each folder on the way down to this one."""
    names = folder.split("/")[:-1]
    return [(name, "/".join([*names[: depth + 1], ""])) for depth, name in enumerate(names) if name]


def _rows_under(table: FileTable, folder: str) -> range:
    if not folder:
        return range(len(table.paths))
    # Paths are sorted, and "0" is the character after the slash.
    return range(bisect_left(table.paths, folder), bisect_left(table.paths, folder[:-1] + "0"))


def _common_folder(first: str, last: str) -> str:
    shared = posixpath.commonprefix([first, last])
    return shared[: shared.rfind("/") + 1]
