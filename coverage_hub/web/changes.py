"""A comparison's account, arranged for reading: lines in groups, and what each group did to the percentage."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from coverage_hub.builds import comparison
from coverage_hub.builds.caveats import may_lack_jobs
from coverage_hub.builds.models import Build
from coverage_hub.engine import config, shares
from coverage_hub.engine.account import Account, Effect, FileChange, Kind, LineChange
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.never_ran import NeverRan
from coverage_hub.engine.verdict.figures import files_of


class Group(NamedTuple):
    key: str
    label: str
    tone: str
    meaning: str
    unit: str = "line"


BRANCHES = "branches"


# The most pressing first: files are listed in this order too.
GROUPS = {
    group.key: group
    for group in (
        Group(Kind.LOST, "Lost coverage", "bad", "Existing lines that the base covered and this build does not."),
        Group("uncovered", "New, uncovered", "bad", "Added or edited lines that no test ran."),
        Group(Kind.UNALIGNED, "Compared by counts", "warn", "Changed files whose source the hub does not have."),
        Group(Kind.UNMEASURED, "Unmeasured", "warn", "Lines whose job is absent from this build."),
        Group(BRANCHES, "Branches", "plain", "Files in which more or fewer branches exist, or were taken.", "file"),
        Group(
            Kind.FLAKY, "Flaky", "odd", "Lines whose coverage is known to vary between runs. They never fail a build."
        ),
        Group("covered", "New, covered", "good", "Added or edited lines that a test ran."),
        Group(Kind.GAINED, "Gained coverage", "good", "Existing lines that this build covers and the base did not."),
        Group(Kind.MOVED, "Moved", "plain", "Lines that left one place and appear unchanged in another."),
        Group(Kind.REFORMATTED, "Reformatted", "plain", "Lines that changed in layout or names alone."),
        Group(Kind.NOTHING_TO_TEST, "Nothing to test", "plain", "Comments, lone brackets and abstract methods."),
        Group(Kind.REMOVED, "Removed", "plain", "Deleted or rewritten lines, numbered as in the base."),
        Group(Kind.NEWLY_MEASURED, "Newly measured", "plain", "Existing lines that the base did not report."),
        Group(Kind.NO_LONGER_RELEVANT, "No longer relevant", "plain", "Existing lines that only the base reported."),
        Group(Kind.NEW, "New", "info", "Added or edited lines."),
    )
}
_NEEDING_TESTS = (Kind.LOST, "uncovered")


@dataclass(frozen=True)
class ChangedFile:
    change: FileChange
    groups: dict[str, list[LineChange]]  # In the order of GROUPS. A line may be in several.
    points: Fraction = Fraction(0)  # Its share of the change in the total.

    @classmethod
    def of(cls, change: FileChange, figure: Figure | None = None) -> "ChangedFile":
        groups: dict[str, list[LineChange]] = defaultdict(list, {Kind.UNALIGNED: []} if change.unaligned else {})
        if figure and figure.count_branches and shares.branches_differ(change.before, change.after):
            groups[BRANCHES] = []
        for line in change.lines:
            groups[line.kind].append(line)
            if line.kind is Kind.NEW:
                groups["covered" if line.covered else "uncovered"].append(line)
            elif line.kind is not Kind.MOVED and line.moved_from and line.covered is not None:
                groups[Kind.MOVED].append(line)
        points = shares.points_of_file(change, figure) if figure else Fraction(0)
        return cls(change, {key: groups[key] for key in GROUPS if key in groups}, points)

    def listed(self) -> list[tuple[Group, list[LineChange]]]:
        """New lines are told as covered and uncovered ones."""
        return [(GROUPS[key], lines) for key, lines in self.groups.items() if lines and key != Kind.NEW]

    def urgency(self) -> list[int]:
        return [-max(len(self.groups[key]), 1) if key in self.groups else 0 for key in GROUPS]

    def needs_tests(self) -> bool:
        return any(key in self.groups for key in _NEEDING_TESTS) or (self.change.unaligned and self.change.missed_rose)


class Cause(NamedTuple):
    """One bar of "why it changed"."""

    group: Group
    lines: int
    points: Fraction


class Changes:
    def __init__(self, account: Account, figure: Figure | None = None, *, judged: bool = True) -> None:
        """Files that moved the `figure` most come first. Where a gate judges, those that need tests precede them."""
        self.account, self.change = account, account.change()
        self.files = sorted((ChangedFile.of(file, figure) for file in account.files), key=ChangedFile.urgency)
        self.files.sort(key=lambda file: (0, 0) if judged and file.needs_tests() else (1, -abs(file.points)))
        self.by_path = {file.change.path: file for file in self.files}
        self.by_group = {key: [file for file in self.files if key in file.groups] for key in GROUPS}
        self.counts = {key: sum(len(file.groups[key]) for file in files) for key, files in self.by_group.items()}

        self._effects = {kind.value: effect for kind, effect in account.effects().items()}
        self.counts[Kind.UNALIGNED] = self._effects[Kind.UNALIGNED].lines
        self.counts[BRANCHES] = len(self.by_group[BRANCHES])
        new = self._effects.pop(Kind.NEW)
        self._effects["covered"] = Effect(relevant=new.covered, covered=new.covered)
        self._effects["uncovered"] = Effect(relevant=new.relevant - new.covered)

    def groups(self) -> list[tuple[Group, int]]:
        """Those that have lines, with how many."""
        return [(GROUPS[key], self.counts[key]) for key in GROUPS if self.by_group[key] and key != Kind.NEW]

    def causes(self, figure: Figure) -> list[Cause]:
        """What each group did to the total. The points add up."""
        effects = self._effects | {BRANCHES: shares.branch_effect(figure.before, figure.totals)}
        return [Cause(group, lines, shares.points(effects[group.key], figure)) for group, lines in self.groups()]


def stored(build: Build, component: str = "") -> Changes:
    """Against its base: all of them, or those in one of its components."""
    return _stored(build, component, build.account, build.figure, _version(build))


@lru_cache(maxsize=16)
def _stored(build: Build, component: str, *_versions: object) -> Changes:
    account = comparison.as_judged(build)
    if component:
        renamed = {file.renamed_from: file.path for file in account.files if file.renamed_from}
        account = account.select(files_of(config.parse(build.config).components[component], renamed))
    return Changes(account, build.figure)


def between(base: Build, head: Build) -> Changes:
    return _between(base, head, _version(base), _version(head))


@lru_cache(maxsize=4)
def _between(base: Build, head: Build, *_versions: object) -> Changes:
    return Changes(comparison.between(base, head), comparison.figure_between(base, head), judged=False)


def never_ran(base: Build, head: Build) -> NeverRan:
    return _never_ran(base, head, between(base, head))


@lru_cache(maxsize=4)
def _never_ran(base: Build, head: Build, found: Changes) -> NeverRan:
    return comparison.functions_never_ran(base, head, found.account)


def _version(build: Build) -> object:
    """Differs whenever a comparison with the build may."""
    return build.report, build.listing, build.memory, build.config, build.revision, build.inputs, may_lack_jobs(build)
