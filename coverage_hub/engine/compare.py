"""Put every line that differs between two reports into one class."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from coverage_hub.engine.account import Account, FileChange, Kind, LineChange
from coverage_hub.engine.diff import Diff, Side
from coverage_hub.engine.listing import changed_paths
from coverage_hub.engine.moves import Place
from coverage_hub.engine.outline import Outline, lines_of

# The inclusive ranges of lines that a change adds, by path.
Patch = Mapping[str, Sequence[tuple[int, int]]]

TEST_WORDS = frozenset({"test", "tests", "spec", "__tests__", "conftest"})


@dataclass(frozen=True)
class Scope:
    """What the two builds did not have in common, apart from their code."""

    measures: Callable[[str], bool] = lambda path: True  # False for a path that the head ignores.
    # The base as measured by only the jobs that the head has too; None if that is all of them.
    remeasured: Outline | None = None
    from_new_jobs: Collection[str] = ()  # Files that only jobs new in the head report.
    patch: Patch = field(default_factory=dict)
    only_patch_is_new: bool = False  # Other people's commits lie between base and head.


def compare(base: Side, head: Side, diff: Diff, scope: Scope | None = None) -> Account:
    return _Comparison(base, head, diff, scope or Scope()).account()


class _Sides(NamedTuple):
    """Whether each line is covered, by its number."""

    before: dict[int, bool]
    after: dict[int, bool]


class _Comparison:
    def __init__(self, base: Side, head: Side, diff: Diff, scope: Scope) -> None:
        self.base, self.head, self.diff, self.scope = base, head, diff, scope
        self.differing_lines = cache(self._differing_lines)
        self.remeasured_lines = cache((scope.remeasured or base.outline).lines)
        self.origins = {new: old for old, new in diff.moves.items()}
        self.lines: defaultdict[str, list[LineChange]] = defaultdict(list)
        self.paired: set[Place] = set()

    def account(self) -> Account:
        diff = self.diff
        differing = self.base.outline.differing_paths(self.head.outline)
        differing |= diff.edits.keys() | diff.unaligned | diff.renamed.keys()
        paths = sorted({diff.renamed.get(path, path) for path in differing})
        aligned = [path for path in paths if not self._is_unaligned(path)]
        for path in aligned:
            self._follow_base_lines(diff.base_paths.get(path, path), path)
        for path in aligned:
            self._add_head_lines(path)
        return Account([self._file(path) for path in paths], self._unmeasured_files())

    def _is_unaligned(self, path: str) -> bool:
        in_both = path in self.head.outline and self.diff.base_paths.get(path, path) in self.base.outline
        return in_both and path in self.diff.unaligned

    def _differing_lines(self, path: str) -> _Sides:
        """Most lines stay in their file as covered as they were. They cancel out here, and only the rest is walked."""
        before = self.base.outline.states(self.diff.base_paths.get(path, path))
        after = set(self.head.outline.states(path).tolist())
        edits = self.diff.edits.get(path)
        followed = (edits.follow_all(before >> 1) << 1 | before & 1 if edits else before).tolist()
        left = (state for state, there in zip(before.tolist(), followed, strict=True) if there not in after)
        return _Sides(lines_of(left), lines_of(after.difference(followed)))

    def _follow_base_lines(self, base_path: str, path: str) -> None:
        for base_line, was in self.differing_lines(path).before.items():
            place = self.diff.follow(base_path, base_line)
            if place is None:
                kind = self._kind_when_gone(base_path, base_line, path, was)
                self.lines[path].append(LineChange(kind, None, base_line, None, was))
                continue
            self.paired.add(place)
            now = self.differing_lines(place[0]).after.get(place[1])
            moved_from = base_path if place in self.origins else None
            kind = self._kind_when_kept(base_path, base_line, place[0], was, now)
            self.lines[place[0]].append(LineChange(kind, place[1], base_line, now, was, moved_from))

    def _kind_when_gone(self, base_path: str, base_line: int, path: str, was: bool) -> Kind:
        if path in self.diff.unaligned:  # The file is still there, but has left the report.
            return self._kind_when_kept(base_path, base_line, path, was, None)
        if base_path in self.diff.deleted and not self.head.listing.lacks(base_path):
            # With no file list, an absent file is removed, unless there is a plainer reason.
            if not self.scope.measures(base_path):
                return Kind.NO_LONGER_RELEVANT
            if base_line not in self.remeasured_lines(base_path):
                return Kind.UNMEASURED
        return Kind.REMOVED

    def _kind_when_kept(self, base_path: str, base_line: int, path: str, was: bool, now: bool | None) -> Kind:
        if now == was:
            return Kind.MOVED
        if now:
            return Kind.GAINED
        if not self.scope.measures(path):
            return Kind.NO_LONGER_RELEVANT
        remeasured = self.remeasured_lines(base_path).get(base_line)
        if remeasured is None or (was and not remeasured):
            return Kind.UNMEASURED
        dropped_out = path not in self.head.outline
        return Kind.LOST if was and (now is False or dropped_out) else Kind.NO_LONGER_RELEVANT

    def _add_head_lines(self, path: str) -> None:
        is_new = self._novelty(path)
        for line, covered in self.differing_lines(path).after.items():
            if (path, line) not in self.paired:
                moved_from, base_line = self.origins.get((path, line), (None, None))
                kind = Kind.NEW if not moved_from and is_new(line) else Kind.NEWLY_MEASURED
                self.lines[path].append(LineChange(kind, line, base_line, covered, None, moved_from))

    def _novelty(self, path: str) -> Callable[[int], bool]:
        """Tells which lines of a head file the change under review wrote."""
        ranges = self.scope.patch.get(path, ())

        def in_patch(line: int) -> bool:
            return any(first <= line <= last for first, last in ranges)

        if path in self.diff.edits:
            added = set(self.diff.edits[path].added())
            return lambda line: line in added and (not self.scope.only_patch_is_new or in_patch(line))
        if path in self.diff.added:
            # The base did not measure such a file, so only the patch can tell that it was there, or was renamed.
            may_be_old = path in self.scope.from_new_jobs and (path in self.scope.patch or not self.base.listing.whole)
            return in_patch if may_be_old or self.scope.only_patch_is_new else lambda line: True
        return in_patch if path in self.diff.unaligned else lambda line: False

    def _file(self, path: str) -> FileChange:
        base_path = self.diff.base_paths.get(path, path)
        return FileChange(
            path=path,
            base_path=None if path in self.diff.added else base_path,
            before=self.base.outline.table.get(base_path),
            after=self.head.outline.table.get(path),
            source_changed=self.diff.source_changed(path),
            lines=sorted(self.lines[path], key=lambda line: line.number),
            unaligned=self._is_unaligned(path),
        )

    def _unmeasured_files(self) -> list[str]:
        """Changed files, in a language that the reports measure, which the head's report does not have."""
        base, head = self.base.listing, self.head.listing
        if self.scope.only_patch_is_new:
            changed = set(self.scope.patch)
        elif base.whole and head.whole:
            changed = changed_paths(base, head)
        else:
            return []
        absent = [
            path for path in changed if path not in self.head.outline and not head.lacks(path) and not is_test(path)
        ]
        languages = set(map(_extension, (*self.base.outline.paths, *self.head.outline.paths))) if absent else ()
        return sorted(path for path in absent if _extension(path) in languages and self.scope.measures(path))


def _extension(path: str) -> str:
    return path.rpartition(".")[2]


def is_test(path: str) -> bool:
    """By its name alone. Most projects leave their tests out of the report."""
    *folders, name = path.lower().split("/")
    words = posixpath.splitext(name)[0].replace(".", "_").split("_")
    return not TEST_WORDS.isdisjoint([*folders, words[0], words[-1]])
