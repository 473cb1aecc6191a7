"""The diff with coverage marks: each changed file's telling lines, with a little context."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from django.utils.safestring import mark_safe

from coverage_hub.builds import blobs, sources
from coverage_hub.builds.models import Build, Job
from coverage_hub.engine import wording
from coverage_hub.engine.account import FileChange, Kind, LineChange
from coverage_hub.engine.edits import Edits
from coverage_hub.engine.figure import Figure
from coverage_hub.web import code, syntax
from coverage_hub.web.changes import BRANCHES, GROUPS, ChangedFile, Group
from coverage_hub.web.links import source_url

CONTEXT = 3
_MOST_REMOVED = 6  # Of one hunk, unless removed lines are what was asked for.
_MOST_HIGHLIGHTED_BYTES = 100_000  # A page has many excerpts, and each needs all the text above it lexed.


class Span(NamedTuple):
    label: str
    url: str


class Listed(NamedTuple):
    """One group's lines in one file, as ranges."""

    group: Group
    spans: list[Span]
    more: int


@dataclass(frozen=True)
class Excerpt:
    change: FileChange
    figure: Figure
    url: str
    listed: list[Listed]
    rows: str
    cut: bool
    source_unknown: bool
    points: Fraction = Fraction(0)  # Its share of the change in the total.
    branches_differ: bool = False

    @property
    def deleted(self) -> bool:
        return _is_deleted(self.change)


@dataclass(frozen=True)
class Excerpter:
    base: Build
    head: Build
    group: str = ""  # A key of GROUPS, or "" for every change.
    most_rows: int = 40
    on_request: bool = False  # The base is a visitor's choice, so links to the head's files have to name it.

    def of(self, files: Sequence[ChangedFile]) -> list[Excerpt]:
        if not files:
            return []
        # A listing can be large, and the base's is only needed to show edits.
        before = blobs.listing(self.base.listing).digests if any(file.change.source_changed for file in files) else {}
        after = blobs.listing(self.head.listing).digests
        digests = [(before.get(file.change.base_path or "", ""), after.get(file.change.path, "")) for file in files]
        known = sources.load(self.head.repository_id, (digest for pair in digests for digest in pair))
        marks = code.Marks.of_each(self.head.report, [file.change for file in files])
        return [
            self._one(file, with_lost_lines(its_marks), known.get(old), known.get(new))
            for file, its_marks, (old, new) in zip(files, marks, digests, strict=True)
        ]

    def listed(self, file: ChangedFile, key: str) -> Listed:
        change, lines = file.change, file.groups[key]
        in_head = {line.number: line.line is not None for line in lines}
        ranges = wording.line_ranges(in_head)
        firsts = {label: int(label.partition("-")[0]) for label in ranges[: self.most_rows // 8]}
        spans = [Span(label, self._url(change, first, in_head=in_head[first])) for label, first in firsts.items()]
        return Listed(GROUPS[key], spans, len(ranges) - len(spans))

    def _one(self, file: ChangedFile, marks: code.Marks, old: bytes | None, new: bytes | None) -> Excerpt:
        change = file.change
        old = b"" if change.base_path is None else old
        new = b"" if _is_deleted(change) and old is not None else new
        rows = []
        if new is not None and not syntax.is_binary(new) and (self.group or not _is_deleted(change)):
            edits = _edits(old, new) if old is not None and change.source_changed else None
            rows = list(islice(self._rows(file, marks, new, edits), self.most_rows + 1))
        keys = [self.group] if self.group else [group.key for group, _ in file.listed()]
        return Excerpt(
            change=change,
            figure=Figure(change.after or Figure().totals, change.before, self.head.figure.count_branches),
            url=self._url(change, 0, in_head=not _is_deleted(change)),
            listed=[self.listed(file, key) for key in keys if file.groups[key]],
            rows=mark_safe("".join(rows[: self.most_rows])),
            cut=len(rows) > self.most_rows,
            source_unknown=new is None and not _is_deleted(change),
            points=file.points,
            branches_differ=BRANCHES in file.groups,
        )

    def _rows(self, file: ChangedFile, marks: code.Marks, new: bytes, edits: Edits | None) -> Iterator[str]:
        change = file.change
        added = set(edits.added()) if edits else set()
        removed_above = {hunk.added.start: hunk.removed for hunk in edits.hunks if hunk.removed} if edits else {}
        gone = {line.base_line: line for line in change.lines if line.line is None}
        branching = self._branching_lines(change, marks, edits) if BRANCHES in file.groups else set()
        focus = self._focus(file, added, removed_above, branching)
        numbers = list(islice(_with_context(focus), self.most_rows + 1))
        text = syntax.Text(change.path, new, _MOST_HIGHLIGHTED_BYTES, last_shown=max(numbers, default=0))

        for shown, number in pairwise([0, *numbers]):
            if number > len(text) + 1:  # One past the last line stands for what was removed from the end.
                return
            if shown and number > shown + 1:
                yield code.gap_row()
            if edits and number in removed_above:
                yield from self._removed_rows(edits, removed_above[number], gone)
            if number <= len(text):
                url = self._url(change, number, in_head=True)
                yield marks.row(number, text.html(number), url, added=number in added)

    def _branching_lines(self, change: FileChange, marks: code.Marks, edits: Edits | None) -> set[int]:
        """The head's lines whose branches differ from the base's."""
        if change.unaligned:
            return set()
        before = (
            code.Marks.of(self.base.report, change.base_path).branches if change.before and change.base_path else {}
        )
        followed = {edits.follow(line) if edits else line: counts for line, counts in before.items()}
        return {
            line for line in {*followed, *marks.branches} if line and followed.get(line) != marks.branches.get(line)
        }

    def _focus(
        self, file: ChangedFile, added: set[int], removed_above: dict[int, range], branching: set[int]
    ) -> list[int]:
        """The head's lines to show. Where not every change would fit, those that need a test."""
        if self.group == BRANCHES:
            return sorted(branching)
        if self.group:
            lines = file.groups[self.group]
            gone = {line.base_line for line in lines if line.line is None}
            places = {number for number, removed in removed_above.items() if not gone.isdisjoint(removed)}
            return sorted(places | {line.line for line in lines if line.line})
        everything = added | branching | removed_above.keys() | {line.line for line in file.change.lines if line.line}
        pressing = {line.line for key in (Kind.LOST, "uncovered") for line in file.groups.get(key, ()) if line.line}
        return sorted(pressing if pressing and len(everything) > self.most_rows // 2 else everything)

    def _removed_rows(self, edits: Edits, removed: range, gone: dict[int | None, LineChange]) -> Iterator[str]:
        shown = removed if self.group == Kind.REMOVED else removed[:_MOST_REMOVED]
        for number in shown:
            yield code.removed_row(number, syntax.plain(edits.old[number - 1]), gone.get(number))
        if rest := len(removed) - len(shown):
            yield code.gap_row(f"{wording.count(rest, 'more line')} removed")

    def _url(self, change: FileChange, line: int, *, in_head: bool) -> str:
        if (in_head and not _is_deleted(change)) or is_numbered_as_base(change):
            return compared_url(self.head, self.base if self.on_request else None, change.path, line)
        return source_url(self.base, change.base_path or change.path, line)


def compared_url(measured_by: Build | Job, base: Build | None, path: str, line: int = 0, test: str = "") -> str:
    """A source page whose marks compare it with this `base` or, if that is None, with its own."""
    url = source_url(measured_by, path, line, test)
    return url.replace("?", f"?base={base.pk}&", 1) if base else url


def has_left_the_report(change: FileChange) -> bool:
    return change.before is not None and change.after is None and not _is_deleted(change)


def is_numbered_as_base(change: FileChange) -> bool:
    """Whether a file that has left the report could not be followed, so that only the base's text fits its lines."""
    return has_left_the_report(change) and all(line.line is None for line in change.lines)


def with_lost_lines(marks: code.Marks) -> code.Marks:
    """A file that has left the report has no hits, and its lost lines must still look uncovered."""
    if marks.hits:
        return marks
    return replace(marks, hits={number: 0 for number, line in marks.changes.items() if line.kind is Kind.LOST})


def _with_context(lines: list[int]) -> Iterator[int]:
    """These sorted lines and their neighbours, each once."""
    start = 1
    for line in lines:
        yield from range(max(line - CONTEXT, start), line + CONTEXT + 1)
        start = line + CONTEXT + 1


def _is_deleted(change: FileChange) -> bool:
    """As opposed to a file that is still there, but has left the report."""
    gone = all(line.line is None and line.kind is Kind.REMOVED for line in change.lines)
    return change.after is None and change.source_changed and gone


_edits = lru_cache(maxsize=32)(Edits.between)
