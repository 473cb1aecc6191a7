"""Everything that a verdict is made from. Reports and sources are named by digest, and held once in `Inputs`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property, partial
from typing import Protocol

from coverage_hub.engine.account import Lines
from coverage_hub.engine.compare import Patch
from coverage_hub.engine.config import Config
from coverage_hub.engine.flaky import Memory
from coverage_hub.engine.history import Entry
from coverage_hub.engine.jobs import Slot
from coverage_hub.engine.listing import Listing, same_content
from coverage_hub.engine.outline import Outline
from coverage_hub.engine.related import Related
from coverage_hub.engine.report import FileTable, Report
from coverage_hub.engine.syntax import Parser, no_parser
from coverage_hub.engine.testing.by_test import ByTest
from coverage_hub.engine.testing.changes import Changes
from coverage_hub.engine.testing.suite import Batch, Suite, merge
from coverage_hub.engine.totals import Totals
from coverage_hub.engine.verdict.claims import Waiver
from coverage_hub.engine.verdict.findings import Cause, Signature


class LineData(Protocol):
    """A report that is decoded only as far as it is asked: `packing.Packed`, or `Unpacked`."""

    @property
    def table(self) -> FileTable: ...
    def outline(self) -> Outline: ...
    def report(self) -> Report: ...


class Unpacked:
    """A report that is already in memory."""

    def __init__(self, report: Report) -> None:
        self._report = report

    @property
    def table(self) -> FileTable:
        return self._report.table

    def outline(self) -> Outline:
        return self._outline

    def report(self) -> Report:
        return self._report

    @cached_property
    def _outline(self) -> Outline:
        return Outline.of(self._report)


@dataclass(frozen=True)
class Job:
    id: int  # Rises in the order of arrival.
    slot: Slot
    report: str
    totals: Totals = field(default_factory=Totals)
    attempt: int = 1
    content: str = ""  # Equal for an upload that was sent twice.
    tests_failed: bool = False
    carried_from: int | None = None  # The build that measured it.
    listing: Listing = field(default_factory=Listing)  # What its files held. Only carrying it forward needs this.
    by_test: str = ""


@dataclass(frozen=True)
class Run:
    """What CI has sent for the build that is being judged."""

    jobs: Sequence[Job]  # The ones that count.
    report: Report  # Their merge.
    listing: Listing  # The commit's files, overlaid with what the reports say of them.
    tree: Listing = field(default_factory=Listing)  # The commit's files alone.
    replaced: Sequence[Job] = ()  # Earlier attempts.
    patch: Patch | None = None  # The change's own diff, if it is known.
    sends_sources: bool = False
    tests_failed: bool = False  # The finish call said so. A job can say so too.

    parallel: bool = False
    finished: bool = False
    codecov: bool = False
    deadline: datetime | None = None  # When it stops waiting for more jobs.
    had_ended: bool = False  # The build was not pending when it was last judged with these jobs.
    timed_out: bool = False  # It passed its deadline once, and a late job does not reopen it.

    results: Sequence[Batch] = ()  # Of every attempt.

    @cached_property
    def suite(self) -> Suite:
        """A job that ran again and sent no results has left its earlier ones behind."""
        oldest = {job.slot: job.attempt for job in sorted(self.jobs, key=lambda job: -job.attempt)}
        fresh = {each.slot for each in self.results if each.attempt is None or each.attempt >= oldest.get(each.slot, 0)}
        return merge(each for each in self.results if each.slot in fresh)


@dataclass(frozen=True)
class Judged:
    """Another build's stored result."""

    number: str
    report: str
    listing: Listing
    tree: Listing = field(default_factory=Listing)
    jobs: Sequence[Job] = ()  # With the totals that it showed for them.
    totals: Totals = field(default_factory=Totals)
    flags: Mapping[str, Totals] = field(default_factory=dict)
    memory: Memory = field(default_factory=list)
    doubted: Lines = field(default_factory=dict)  # See `Result.doubted`.
    parallel: bool = False
    finished: bool = False
    suite: Suite = field(default_factory=Suite)
    waived_minimum: Mapping[str, tuple[float, tuple[Signature, ...]]] = field(default_factory=dict)  # By scope.


@dataclass(frozen=True)
class Inputs:
    build: Entry
    run: Run
    config: Config
    now: datetime
    related: Related = field(default_factory=Related)
    judged: Mapping[int, Judged] = field(default_factory=dict)  # The related builds, by id.
    retired: Sequence[Slot] = ()  # Jobs of the base that a maintainer has retired.
    reports: Mapping[str, LineData] = field(default_factory=dict)
    sources: Mapping[str, bytes] = field(default_factory=dict)
    parser: Parser = no_parser
    by_test: Mapping[str, ByTest] = field(default_factory=dict)  # Of the base's jobs.
    waivers: Sequence[Waiver] = ()  # The waivers that apply to this build.
    no_losses: Cause | None = None  # Why this run cannot show that a line was lost. Only `check` says so.

    @property
    def base(self) -> Judged | None:
        return self.judged[self.related.choice.base.id] if self.related.choice else None

    @cached_property
    def tests(self) -> Changes:
        build, choice, base = self.build, self.related.choice, self.base
        if not (base and choice):
            return Changes(self.run.suite, Suite())
        own = {job.slot.flag for job in self.run.jobs} | self.run.suite.by_flag.keys()
        return Changes(
            self.run.suite,
            base.suite,
            same_code=build.has_code_of(choice.base),
            is_untouched=cache(partial(_is_untouched, base.tree, self.run.tree)),
            carried=sorted(self.related.donors.keys() - own),
        )

    @property
    def approximate(self) -> bool:
        return bool(self.related.choice and self.related.choice.approximate)


def _is_untouched(before: Listing, after: Listing, path: str) -> bool:
    """A test's path starts in its project's folder, which need not be the repository's."""
    is_path = path.endswith(".py") and path not in before.digests
    files = [each for each in before.digests if each.endswith(f"/{path}")] if is_path else [path]
    return bool(files) and all(same_content(before.digests.get(each), after.digests.get(each)) for each in files)
