"""Rows of a code table. They are made here, as a template would take a second over ten thousand."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape

from coverage_hub.builds import blobs
from coverage_hub.engine import wording
from coverage_hub.engine._missed_branches import missed_branches
from coverage_hub.engine.account import FileChange, Kind, LineChange

_NOTES = {
    Kind.LOST: '<span class="toned bad">lost</span>',
    Kind.GAINED: '<span class="toned good">gained</span>',
    Kind.UNMEASURED: '<span class="toned warn">unmeasured</span>',
    Kind.NEWLY_MEASURED: '<span class="toned plain">newly measured</span>',
    Kind.NO_LONGER_RELEVANT: '<span class="toned plain">no longer relevant</span>',
    Kind.NOTHING_TO_TEST: '<span class="toned plain">nothing to test</span>',
    Kind.REFORMATTED: '<span class="toned plain wide-only">reformatted</span>',
    Kind.FLAKY: '<span class="toned odd">flaky</span>',
}


@dataclass(frozen=True)
class Marks:
    """All that is known of one file's lines, by number."""

    hits: dict[int, int]
    branches: dict[int, tuple[int, int]]
    changes: dict[int, LineChange] = field(default_factory=dict)
    flaky: Collection[int] = ()
    missed: dict[int, list[str]] = field(default_factory=dict)  # Branches, in words.

    @classmethod
    def of(cls, report: str, path: str, changes: Iterable[LineChange] = (), flaky: Collection[int] = ()) -> "Marks":
        return cls(*_measured(report, (path,))[path], _by_line(changes), flaky, _missed(report, path))

    @classmethod
    def of_each(cls, report: str, files: Sequence[FileChange]) -> list["Marks"]:
        """Decodes the report once for all the files."""
        measured = _measured(report, tuple(file.path for file in files))
        return [cls(*measured[file.path], _by_line(file.lines)) for file in files]

    def row(
        self,
        number: int,
        html: str,
        url: str = "",
        *,
        added: bool = False,
        tests_url: str = "",
        is_marked: bool = False,
    ) -> str:
        """With a `url`, the row is part of an excerpt, and its number leads there. Its hits lead to `tests_url`."""
        hits, change = self.hits.get(number), self.changes.get(number)
        is_unreported = hits is None and change is not None and change.kind is Kind.NEW
        state = "hit" if hits else "miss" if hits == 0 or is_unreported else ""
        notes = ""
        if hits and number in self.branches:
            taken, outcomes = self.branches[number]
            if taken < outcomes:
                state, notes = "partial", f'<span class="toned warn">{taken} of {outcomes} branches</span>'
                if phrases := self.missed.get(number):
                    notes = f'<span class="missed">{escape(wording.some(phrases, most=2))}</span>{notes}'
        if change:
            state += f" changed {change.kind}"
            notes += _note(change)
            added |= change.kind is Kind.NEW
        if number in self.flaky and not (change and change.kind is Kind.FLAKY):
            notes += _NOTES[Kind.FLAKY]
        notes = notes and f'<span class="notes">{notes}</span>'
        anchor, href = ("", escape(url)) if url else (f' id="L{number}"', f"#L{number}")
        count = f'<a href="{escape(tests_url)}" title="Its tests">{_count(hits)}</a>' if tests_url else _count(hits)
        state += " marked" * is_marked
        return (
            f'<tr{anchor} class="{state}"><td><a href="{href}">{number}</a></td><td>{count}</td>'
            f"<td>{'+' if added else ''}</td><td>{html}{notes}</td></tr>"
        )


def removed_row(number: int, html: str, change: LineChange | None) -> str:
    """A line that only the base has."""
    was = "" if change is None else f"was {'covered' if change.was_covered else 'uncovered'}"
    note = was and f'<span class="notes"><span class="toned plain">{was}</span></span>'
    return f'<tr class="gone"><td>{number}</td><td></td><td>&minus;</td><td>{html}{note}</td></tr>'


def gap_row(words: str = "") -> str:
    return f'<tr class="gap"><td>&#8943;</td><td></td><td></td><td>{escape(words)}</td></tr>'


@lru_cache(maxsize=64)
def _measured(report: str, paths: tuple[str, ...]) -> dict[str, tuple[dict[int, int], dict[int, tuple[int, int]]]]:
    only = blobs.packed(report).only(*paths)
    return {path: (only.hits(path), only.branch_counts(path)) for path in paths}


@lru_cache(maxsize=64)
def _missed(report: str, path: str) -> dict[int, list[str]]:
    is_partial = any(taken < outcomes for taken, outcomes in _measured(report, (path,))[path][1].values())
    return missed_branches(blobs.packed(report).only(path), path) if is_partial else {}


def _by_line(changes: Iterable[LineChange]) -> dict[int, LineChange]:
    return {each.line: each for each in changes if each.line}


def _note(change: LineChange) -> str:
    note = _NOTES.get(change.kind, "")
    if change.kind is Kind.NEW:
        note = f'<span class="toned {"good" if change.covered else "bad"}">new</span>'
    if change.moved_from:
        note += f'<span class="toned plain" title="From {escape(change.moved_from)}:{change.base_line}">moved</span>'
    return note


def _count(hits: int | None) -> str:
    if hits is None:
        return ""
    if hits < 10_000:
        return str(hits)
    unit, size = next(each for each in (("G", 10**9), ("M", 10**6), ("k", 10**3)) if hits >= each[1])
    return f'<span title="{hits} hits">{hits // size}{unit}</span>'
